opencode-reading-source-is-unreadable = some of it may be missing: { $cause }
opencode-reading-archived-run-is-unreadable =
    what run { $run } removed is missing, and indexes count only what is left: { $cause }
opencode-reading-rows-are-unreadable =
    { $rows ->
        [one] the JSON of { $rows } row cannot be read
       *[other] the JSON of { $rows } rows cannot be read
    }
opencode-reading-messages-removed-during-read = some of its messages were removed while it was being read
    .hint = try again
opencode-reading-only-messages-are-archived = the archive has some of its messages, but the session itself is gone
    .hint = --format markdown writes what there is
opencode-reading-old-messages-are-left-out =
    { $messages ->
        [one] left out { $messages } message trimmed before the upgrade, in a form that 2.x cannot import; `restore`
            converts them
       *[other] left out { $messages } messages trimmed before the upgrade, in a form that 2.x cannot import; `restore`
            converts them
    }
opencode-reading-export-is-cut-off =
    { $complete_messages ->
        [one] the export is cut off after { $complete_messages } complete message; write it with `> FILE`, since a pipe
            can lose its end
       *[other] the export is cut off after { $complete_messages } complete messages; write it with `> FILE`, since a
            pipe can lose its end
    }
opencode-reading-export-is-cut-off-at-start = it is cut off before its first message
opencode-reading-json-follows-export = more JSON follows the end of the export, and is not read
opencode-reading-export-has-unknown-message =
    it is not an OpenCode export: message { $index } has neither `info` nor a `type`
    .hint = `opencode export` writes one in 1.x, and `opencode session export` in 2.x
opencode-reading-export-has-no-session = it is not an OpenCode export: it has no session and no messages
    .hint = `opencode export` writes one in 1.x, and `opencode session export` in 2.x
