system-dead-link = { $link } is a link to { $target }, which is not there
    .hint = mount the volume that has it at that path; nothing was created in its place
system-home-is-no-folder = the home { $home } is not a folder
    .hint = check that path, and that the agent's home is mounted there
system-no-home = no home to work on: { $variable } is not set
    .hint = name the agent's home with --home
system-locks-are-unsupported =
    its file system does not support locks, as with SMB and some NFS volumes, so nothing was changed
    .hint = run this on the machine that has the disk, or keep the agent's folders on a local disk
system-database-has-no-locks =
    the file system of { $path } does not support locks, so the agent counts as running whether or not it is
    .hint = run this on the machine that has the disk, or keep the database on a local disk
system-waiting-for-home-lock = waiting for another opencode-janitor to finish
system-would-vanish-with-container =
    { $saved ->
        [archive] { $destination } is on the container's own disk, so the archive would vanish with it
        [backup] { $destination } is on the container's own disk, so the backup would vanish with it
        [database] { $destination } is on the container's own disk, so the copy of the present database would vanish
            with it
        [export] { $destination } is on the container's own disk, so the export would vanish with it
       *[page] { $destination } is on the container's own disk, so the page would vanish with it
    }
system-would-vanish-with-memory =
    { $saved ->
        [archive] { $destination } is in memory, so the archive would vanish with it
        [backup] { $destination } is in memory, so the backup would vanish with it
        [database] { $destination } is in memory, so the copy of the present database would vanish with it
        [export] { $destination } is in memory, so the export would vanish with it
       *[page] { $destination } is in memory, so the page would vanish with it
    }
system-save-archive-elsewhere =
    give --archive-dir a folder on a disk or volume that stays, or mount a volume at { $path }
system-save-backup-elsewhere = name a folder on a disk or volume that stays, or mount a volume at { $path }
system-save-before-repair-elsewhere =
    give --backup-dir a folder on a disk or volume that stays, or mount a volume at { $path }
system-save-before-restore-elsewhere = mount a volume at { $path }
system-save-export-elsewhere = write it to a mounted folder, or redirect stdout, where it goes without --output
system-save-page-elsewhere = write it to a mounted folder, or redirect the output of `--html -`
system-foreign-link = { $link } is a link to another user's files
    .hint = run as the user that the agent runs as, or give the link to the owner of those files
system-foreign-path = { $settings_file } names { $path }, which is another user's
    .hint = run as the user that the agent runs as

## These four say why a leftover is not removed, so "it" is that file or folder.

system-holds-archive-or-backup = it holds an archive or a backup
system-partly-unreadable = some of it cannot be read
system-still-being-written = it is still being written
system-changed-since-survey = it has changed since the survey
system-several-owners = { $home } has files of user { $first_user } and of user { $second_user }
    .hint = `chown -R` it to the user that the agent runs as

## In these two, "it" is the folder that the janitor was about to give to the home's owner.

system-folder-is-taken = it belongs to user { $user }
    .hint = move it away, or `chown -R` it if it is this home's
system-folder-has-foreign-file = it holds { $name }, which is not the janitor's
    .hint = name a folder that is only for the janitor
system-cannot-switch-user = cannot work as user { $user }: { $error }
    .hint = let the janitor keep the capabilities SETUID and SETGID, or run it as that user with --home
system-unreachable = user { $user }, who owns the home, cannot reach { $path }
    .hint = let users pass through { $closed_folder }, as with `chmod go+x`
system-grant-access = give user { $this_user } access to that file
system-change-mode = { $path } is this user's own, but its mode forbids it: `chmod u+rwX` it
system-run-as-owner =
    { $path } belongs to { $user }:{ $group }, and this is user { $this_user }: run as the owner, with `user:
    "{ $user }:{ $group }"` or `--user { $user }:{ $group }`
system-change-owner =
    { $path } belongs to { $user }:{ $group }, and this is user { $this_user }; the home has several owners, so `chown
    -R` it to the user that the agent runs as
system-inspect-access-list = run as the user that the agent runs as; `icacls FILE` shows who may use a file
system-perhaps-out-of-memory = was killed by signal { $signal }, perhaps for lack of memory
system-killed = was killed by signal { $signal }
system-crashed = crashed
system-crashed-with-status = crashed with status { $status }
