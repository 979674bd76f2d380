pick-chores-events = A copy of every change to every message. Resume never reads it, and no conversation is removed.
pick-chores-cold-transcripts = Compresses transcripts that have long been quiet. Their agent reads them just the same.
pick-chores-logs = Removes or compresses the logs that are over the limits.
pick-chores-output = Tool output and other leftovers once they are over the limits, and superseded releases.
pick-chores-unused-snapshots =
    Stores that no session refers to, week-old ones while snapshots are off, and what git left half written.
pick-chores-disable-snapshots = Stops their growth. Undo then takes back messages, but no longer file changes.
pick-chores-caches =
    Downloads, which are fetched again; abandoned clones, crash dumps, old task output and config copies.
pick-chores-media = Browser recordings and temporary images older than 7 days.
pick-chores-purge-snapshots =
    Removes the stores behind Undo, for good. Undo of earlier turns then leaves the files as they are.
pick-chores-old-copies = Sessions as an older release stored them, where the newer store has all their content.
pick-chores-patches =
    Stored patches and file copies above --max-diff-size, or 10 kB without it. The model never sees them.
pick-chores-old-archives = Archives over --archive-max-age or --archive-max-size. What they hold is gone for good.

pick-chores-none = There is nothing else to clean.
pick-chores-column-what = WHAT
pick-chores-column-frees = FREES
pick-chores-column-note = NOTE
pick-chores-and-more = and { $count } more
pick-chores-has-to-wait = Has to wait: { $reason }. { $description }
