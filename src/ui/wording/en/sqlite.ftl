sqlite-corrupt = { $path } is corrupt, and is left untouched: { $cause }
    .hint = `doctor` says what it touches; `doctor --repair` saves the rest
sqlite-advice-on-corruption = `doctor` says what it touches; `doctor --repair` saves the rest
sqlite-interrupted-transaction = a transaction was interrupted, and its -journal file has the way back
    .hint = keep that file; `clean`, or the agent's next start, rolls the transaction back
sqlite-mounted-without-folder = { $path } is mounted without its folder, so its WAL cannot be seen and it is left alone
    .hint = mount the folder, or clean with `run` in the agent's own container
sqlite-agent-is-running =
    { $agent ->
        [OpenCode] { $agent } is running; stop it first (in 2.x, with `opencode service stop`)
       *[other] { $agent } is running; stop it first
    }
sqlite-agent-is-running-on-untrusted-mount = { $agent } is running, and locks cannot be trusted on { $mount }; stop it
sqlite-agent-is-starting = `run` has just started the agent
sqlite-opened-by-another-process = another process has opened the database
sqlite-opened-during-rebuild = another process opened the database, so the rebuild was rolled back
sqlite-opened-during-replacement = the agent has opened the database meanwhile
sqlite-changed-during-rebuild = the database changed during the rebuild
sqlite-kept-busy = another process keeps the database busy
sqlite-transaction-takes-too-long = it takes too long for one transaction beside the agent
sqlite-reader-blocks-checkpoint = a reader keeps { $wal } of WAL from being folded in
sqlite-reader-may-need-free-pages = a reader may still need the free pages
sqlite-write-would-fill-disk = up to { $needed } would nearly fill the disk
sqlite-rebuild-would-fill-disk = a rebuild would nearly fill the disk
sqlite-disk-too-full-beside-agent = the disk is too full to write beside the agent
sqlite-too-little-room-to-shrink = shrinking needs { $needed } free in { $folder }, which has { $free }
    .hint =
        { $has_scratch_dir ->
            [yes] free that much
           *[no] free that much, or put the working copy on another disk with --scratch-dir
        }
sqlite-tables-are-gone = it is back without { $rows }, for which the database has no table
    .hint = the archive keeps them, and the session stays listed there
sqlite-rows-were-rewritten =
    { $rows ->
        [one] { $rows } row changed since, and cannot take back what was removed
       *[other] { $rows } rows changed since, and cannot take back what was removed
    }
    .hint = the archive keeps it, and the session stays listed there
sqlite-columns-are-gone = the database no longer has { $columns }, so only the archive has those values
sqlite-copying-what-stays = copying what stays
sqlite-writing-back = writing it back
sqlite-removing-rows = removing rows
sqlite-giving-pages-back = giving pages back
sqlite-reading-every-page = reading every page
sqlite-rows-of-table =
    { $rows ->
        [one] { $rows } row of { $table }
       *[other] { $rows } rows of { $table }
    }
