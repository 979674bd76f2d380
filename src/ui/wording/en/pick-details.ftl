pick-details-protected = ◆ Protected:
pick-details-archived = Archived by run { $run }; { $tokens } tokens, { $cost }.
pick-details-delete-frees =
    { $subagents ->
        [0] Deleting it frees { $size }; there is nothing to trim.
        [one] Deleting it with { $subagents } subagent frees { $size }; there is nothing to trim.
       *[other] Deleting it with { $subagents } subagents frees { $size }; there is nothing to trim.
    }
pick-details-delete-or-trim-frees =
    { $subagents ->
        [0] Deleting it frees { $size }; a trim frees { $trimmed }.
        [one] Deleting it with { $subagents } subagent frees { $size }; a trim frees { $trimmed }.
       *[other] Deleting it with { $subagents } subagents frees { $size }; a trim frees { $trimmed }.
    }
pick-details-messages =
    { $count ->
        [one] { $count } message
       *[other] { $count } messages
    }
pick-details-keys-in-archive = space marks all its sessions.
pick-details-keys = d and t mark all its sessions but the protected ones.
pick-details-has-to-wait = Has to wait: { $reason }.
pick-details-not-archived = Removed by run { $run }; the archive does not hold it.
