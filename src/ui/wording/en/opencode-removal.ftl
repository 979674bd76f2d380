opencode-removal-session-is-back = its session is back
opencode-removal-session-is-gone = it is gone already
opencode-removal-session-was-used = it has been used since the survey
opencode-removal-new-subagent = it has a new subagent
opencode-removal-not-imported = OpenCode 2 has not imported it
opencode-removal-parts-without-message = it has parts without a message, which the import skips
opencode-removal-new-tables-lack-content = the 2.x tables lack some of message { $message_id }
opencode-removal-database-lacks-content = the database lacks some of message { $message_id }
