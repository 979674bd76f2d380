wait-agent-running = { $program } is running
wait-recently-active = active in the last day, and this is a live pass
wait-parent-in-use = its parent is in use
wait-untrusted-locks = locks cannot be trusted on { $mount }
wait-cannot-shrink-beside-agent = they are reused, but the file cannot shrink while { $agent } runs
wait-transcript-open = { $agent } has it open
wait-side-database-in-use = { $agent } may be using it
wait-held-open-elsewhere = a container or WSL has the database open, and its locks do not reach here
wait-held-open-on-mac =
    a container has the database open, and its locks do not reach here; stop it, and if this message remains, quit
    Docker Desktop, whose virtual machine keeps files open
wait-started-elsewhere =
    { $agent } was started where its locks cannot be seen, with { $config }, and may still run; stop it, and if this
    message remains, pass --assume-stopped
wait-cannot-be-ruled-out =
    { $agent } may be running on the other side of this shared folder ({ $mount }); stop it, and if this message
    remains, pass --assume-stopped
