pick-review-in-short-steps =
    { $count ->
        [one]
            { $waiting ->
                [0] { $agents } is running, so the work is done in short steps.
                [one] { $agents } is running, so the work is done in short steps, and { $waiting } item must wait.
               *[other] { $agents } is running, so the work is done in short steps, and { $waiting } items must wait.
            }
       *[other]
            { $waiting ->
                [0] { $agents } are running, so the work is done in short steps.
                [one] { $agents } are running, so the work is done in short steps, and { $waiting } item must wait.
               *[other] { $agents } are running, so the work is done in short steps, and { $waiting } items must wait.
            }
    }
pick-review-trim-sessions =
    { $count ->
        [one] Trim { $count } session of the history that resume no longer reads
       *[other] Trim { $count } sessions of the history that resume no longer reads
    }
pick-review-delete-sessions =
    { $count ->
        [one]
            { $subagents ->
                [0] Delete { $count } session
                [one] Delete { $count } session, with { $subagents } subagent
               *[other] Delete { $count } session, with { $subagents } subagents
            }
       *[other]
            { $subagents ->
                [0] Delete { $count } sessions
                [one] Delete { $count } sessions, with { $subagents } subagent
               *[other] Delete { $count } sessions, with { $subagents } subagents
            }
    }
pick-review-has-to-wait =
    { $count ->
        [one] Has to wait: { $count } item
       *[other] Has to wait: { $count } items
    }
pick-review-title = Clean, and free about { $size }?
pick-review-all-waits = All of it has to wait
pick-review-other-conversation-data = Other conversation data
pick-review-other-data = Other data, not archived
pick-review-archives-expire =
    { $expiring ->
        [one] The conversations in { $expiring } archive file go for good, and cannot be restored.
       *[other] The conversations in { $expiring } archive files go for good, and cannot be restored.
    }
pick-review-no-archive = With --no-archive, what goes cannot be brought back.
pick-review-archived-first =
    Conversations are archived first. To bring one back, use the Archive tab or `opencode-janitor restore SESSION`.
pick-review-no-conversation = No conversation is removed.
pick-review-snapshots-off = With snapshots off, Undo takes back messages but no longer file changes.
pick-review-shared-sessions =
    { $count ->
        [one] { $count } shared session will stay public, and lose the key for unsharing.
       *[other] { $count } shared sessions will stay public, and lose the key for unsharing.
    }
pick-review-although-protected = ◆ although protected: { $why }
pick-review-why = Why: { $reason }.
pick-review-restore-title =
    { $count ->
        [one] Restore { $count } session?
       *[other] Restore { $count } sessions?
    }
pick-review-restore-effect = All that the archive has of them is put back, and no rule takes them for 30 days.
pick-review-restore = Restore

## One action. The target is a session, a database or a file.

pick-review-action-remove-files = Remove files in { $target }
pick-review-action-compress = Compress { $target }
pick-review-action-rotate = Rotate { $target }
pick-review-action-turn-snapshots-off = Turn snapshots off in { $target }
pick-review-action-turn-snapshots-on = Turn snapshots on in { $target }
pick-review-action-block-redundant-events = Block redundant events in { $target }
pick-review-action-store-all-events-again = Store all events again in { $target }
pick-review-action-clean = Clean { $target }
pick-review-action-back-up = Back up { $target }
pick-review-action-prune-the-event-log = Prune the event log of { $target }
pick-review-action-make-undo-harmless = Make Undo harmless in { $target }
pick-review-action-give-undo-back = Give Undo back in { $target }
pick-review-action-shrink = Shrink { $target }
pick-review-action-delete = Delete { $target }
pick-review-action-trim = Trim { $target }
pick-review-action-old-copy = The old copy of { $target }
pick-review-action-large-patches = The large patches of { $target }
pick-review-action-large-attachments = The large attachments of { $target }
pick-review-action-relocate = Relocate { $target }
pick-review-action-events = The events of { $target }
pick-review-action-undo-lists = The Undo lists of { $target }
pick-review-action-remove = Remove { $target }
