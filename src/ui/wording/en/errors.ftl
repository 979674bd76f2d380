errors-held-open = another program has it open
errors-content-rules-held-back = the content rules are held back: { $doubt }

## Hints for errors of the system.

errors-run-as-owner = run as the owner of that file
errors-mount-writable = mount the home without `:ro`
errors-free-some-space = free some space on that disk, and run again

## The common errors of the system. English reports have the system's own words in their place.

errors-not-found = No such file or directory (os error { $code })
errors-permission-denied = Permission denied (os error { $code })
errors-already-exists = File exists (os error { $code })
errors-not-adirectory = Not a directory (os error { $code })
errors-is-adirectory = Is a directory (os error { $code })
errors-directory-not-empty = Directory not empty (os error { $code })
errors-read-only-filesystem = Read-only file system (os error { $code })
errors-storage-full = No space left on device (os error { $code })
errors-quota-exceeded = Disk quota exceeded (os error { $code })
errors-file-too-large = File too large (os error { $code })
errors-resource-busy = Device or resource busy (os error { $code })

## SQLite's own words hold the details, so a translation adds to them.

errors-sqlite-not-adatabase = { $words }
errors-sqlite-database-corrupt = { $words }
errors-sqlite-database-busy = { $words }
errors-sqlite-disk-full = { $words }
errors-sqlite-cannot-open = { $words }
errors-sqlite-read-only = { $words }
errors-sqlite-system-io-failure = { $words }
