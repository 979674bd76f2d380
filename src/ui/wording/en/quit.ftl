quit-asking = Asking { $agent } ({ $name }, process { $id }) to quit.
quit-would-ask = --quit-agent would ask { $agent } ({ $name }, process { $id }) to quit
quit-has-quit = { $agent } has quit; start it again when you need it
quit-still-running = { $agent } is still running: { $cause }
    .hint = quit it yourself, and run this again
quit-opencode-still-running = OpenCode is still running: { $cause }
    .hint = quit it yourself, and run this again; `opencode service stop` ends the background service of 2.x

# Each of these is the cause in one of the two messages above.
quit-turns-are-unknown = it is not known whether it is in the middle of a turn
quit-no-process-in-sight = its process cannot be seen from here, and may be in another container or another user's
quit-held-by-other-program = { $name } (process { $id }) has the database open, and is not known to be the agent
    .hint = close that program, and run this again
quit-may-work-elsewhere = { $name } (process { $id }) may be working in another database
quit-is-our-ancestor = this command runs inside it ({ $name }, process { $id })
    .hint = run it from another terminal, or use --live
quit-is-suspended = { $name } (process { $id }) is suspended
    .hint = resume it with `fg` in its terminal, and run this again
quit-is-in-turn = it is in the middle of a turn in { $session }
    .hint = run this again once that turn has ended
quit-cannot-ask = { $name } (process { $id }) cannot be asked to quit
quit-has-not-quit = { $name } (process { $id }) has not quit within { $seconds } seconds, and is never killed
quit-runs-again = it has been started again, or has a process that cannot be seen from here
    .hint = stop whatever restarts it, such as its container or its systemd unit
