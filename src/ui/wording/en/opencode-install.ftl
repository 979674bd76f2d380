opencode-install-no-data = found no OpenCode data in { $looked_in }
opencode-install-no-database-to-restore-into = there is no database { $source }
    .hint = start { $agent } once to create it, or name it with --db
opencode-install-wal-without-database = { $wal } is the WAL of a database that is not here
opencode-install-sessions-may-be-hidden = { $place } is a link or a mount, and may hide sessions
opencode-install-file-unreadable = it is not known which sessions are pinned
    .hint = pin a session in { $agent }, which writes that file anew, or remove it
opencode-install-named-folder-missing = the pins cannot be seen, because --state-dir { $folder } is not a folder
    .hint = check that { $agent }'s state folder is mounted there
opencode-install-named-folder-is-another =
    the pins cannot be seen, because --state-dir { $folder } has none of { $title }'s state
    .hint = name the folder that is .local/state/{ $name } for { $title }
opencode-install-state-folder-not-mounted =
    the pins cannot be seen, because { $title }'s data is here without its state folder
    .hint =
        { $is_fork ->
            [yes] mount a volume at .local/state/{ $name }, for { $title } and for the janitor
           *[no] mount a volume at .local/state/{ $name }, for { $title } and for the janitor, or name that folder with
                --state-dir
        }
opencode-install-tool-output = tool output
opencode-install-download-cache = download cache
opencode-install-leaked-library = leaked library
opencode-install-worktrees = may hold uncommitted work
opencode-install-repositories = holds repositories that sessions refer to
opencode-install-tools = holds tools that cannot be fetched again offline
opencode-install-settings = holds your settings and their plugins
opencode-install-packages = holds packages that cannot be fetched again offline
opencode-install-unnamed-database = { $shown } is an OpenCode database of { $size }, and is left alone
opencode-install-clean-by-flag = to clean it too, add --db { $path }
opencode-install-clean-by-variable = to clean it too, set { $name }={ $path } and leave out --home
opencode-install-is-data-folder =
    this is OpenCode's data folder: name it with --data-dir, or mount the home above .local
opencode-install-is-local-share = this is .local/share: mount the home two levels above it
opencode-install-is-local = this is .local: mount the home above it
opencode-install-is-config-or-project = this is OpenCode's config folder or a project: mount the home
opencode-install-home-is-below = the home is one level down: use --home { $home }
opencode-install-before-first-start =
    that is normal before OpenCode's first start; otherwise mount the folder that holds .local/share/opencode

opencode-install-superseded-package = superseded package
opencode-install-unfinished-install = unfinished install of a package
opencode-install-java-index = index of a Java language server
opencode-install-extension-tasks = holds the extension's tasks, which you can delete in its history
