opencode-survey-named-database-is-missing = --db { $path } does not exist
opencode-survey-database-is-empty = { $path } is empty (zero bytes), and is left as it is
opencode-survey-database-is-locked = { $path } is locked by another process, and could not be read
opencode-survey-source-is-no-database = it is no database
opencode-survey-undo-is-left-alone = Undo of the turns in { $database } is left as it is: { $cause }
opencode-survey-nothing-counts-as-unused = no snapshot store or diff counts as unused: { $cause }
opencode-survey-legacy-json-is-only-copy =
    { $sessions ->
        [one] the legacy JSON of { $sessions } session stays: it is in no database, so it is the only copy
       *[other] the legacy JSON of { $sessions } sessions stays: it is in no database, so it is the only copy
    }
opencode-survey-only-changes = this start looks only at what has changed
opencode-survey-abandoned-pack = abandoned git pack
opencode-survey-stale-lock = git lock that blocks snapshots,
opencode-survey-rest-of-removed-store = rest of a removed store

## The age of the file follows this in a report.

opencode-survey-orphan-diff = diff of a session that is gone,
