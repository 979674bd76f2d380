opencode-schema-no-session-table = its schema is not one that this release knows: it has no table of sessions
    .hint = a newer opencode-janitor may know it
opencode-schema-missing-columns =
    its schema is not one that this release knows: it has no table { $table } with the columns { $columns }
    .hint = a newer opencode-janitor may know it
opencode-schema-import-unfinished = OpenCode 2 has not finished importing the 1.x sessions
    .hint = let OpenCode run until the import is done
opencode-schema-unmarked-compactions =
    { $count ->
        [one] compaction { $first_number } lacks the marks by which OpenCode knows a completed one; it is read as
            completed
       *[other] compaction { $first_number } lacks the marks by which OpenCode knows a completed one; it is read as
            completed, as are the others like it
    }
opencode-schema-shared = it is shared
opencode-schema-bound-to-workspace = it is bound to a workspace
opencode-schema-work-ahead = it has work ahead of it
