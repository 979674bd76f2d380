errors-held-open = another program has it open
errors-content-rules-held-back = the content rules are held back: { $doubt }

## Hints for errors of the system.

errors-run-as-owner = run as the owner of that file
errors-mount-writable = mount the home without `:ro`
errors-free-some-space = free some space on that disk, and run again
