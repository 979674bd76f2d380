//! The words for what `doctor` and `relocate` report about OpenCode's data.

use crate::agents::opencode::doctor::facts::{DatabaseOption, DoctorFact, GiantContent};
use crate::model::text::{counted, shell_word};
use crate::model::{Fact, Text};
use crate::sqlite::SqliteFact;

impl Fact for DoctorFact {
    fn text(&self) -> Text {
        match self {
            Self::FileIsEmpty => Text::new("the file is empty")
                .hint("`restore --backup` puts a backup in its place; else OpenCode starts afresh in it"),
            Self::Damaged { database, sessions, may_touch_more } => {
                let sessions = if *sessions == 0 { "no session".into() } else { counted(*sessions, "session") };
                if *may_touch_more {
                    Text::new(format!("{database} is damaged, and that touches {sessions} that can be named."))
                } else {
                    Text::new(format!("{database} is damaged, and that touches {sessions}."))
                }
            }
            Self::DamagedToUnknownExtent { database, cause } => {
                Text::new(format!("{database} is damaged, and what it touches cannot be told: {cause}."))
            }
            Self::LookalikeIsDamaged { database, named_by } => {
                let hint = match named_by {
                    DatabaseOption::Variable(name) => format!("to check it, name it in {name} and leave out --home"),
                    DatabaseOption::Flag(path) => {
                        format!("to check or repair it, add --db {}", shell_word(&path.to_string_lossy()))
                    }
                };
                Text::new(format!("{database} is damaged, and nothing shows that an agent uses it")).hint(hint)
            }
            Self::ReadPastCorruption { database } => {
                Text::new(format!("{database} is corrupt; this is what can be read"))
                    .hint(SqliteFact::AdviceOnCorruption.text().message)
            }
            Self::UnparsableValues { database, values } => {
                Text::new(format!("OpenCode cannot parse {} in {database}.", counted(*values, "value")))
            }
            Self::OverwrittenRows { database, sessions } => {
                let sessions = counted(*sessions, "session");
                Text::new(format!(
                    "In {sessions} of {database}, a row or its copy in the event log has been overwritten."
                ))
            }
            Self::SessionsOnlyInEventLog { database, sessions } => {
                Text::new(format!("Only the event log of {database} still has {}.", counted(*sessions, "session")))
            }
            Self::MessagesOnlyInEventLog { database, sessions } => {
                let sessions = counted(*sessions, "session");
                Text::new(format!("Only the event log of {database} still has some messages or parts of {sessions}."))
            }
            Self::SessionsOnlyInOldTables { database, sessions } => {
                let sessions = counted(*sessions, "session");
                Text::new(format!(
                    "Only the 1.x tables of {database} have {sessions}, which OpenCode 2 does not show. That is so of \
                     what 1.x wrote after the upgrade, and of what was deleted in OpenCode 2."
                ))
            }
            Self::SessionsOnlyInLegacyJson { sessions } => {
                let sessions = counted(*sessions, "session");
                Text::new(format!("Only legacy JSON has {sessions}, which OpenCode no longer reads."))
            }
            Self::GiantRows { database, sessions, over, content, is_importing } => {
                let sessions = counted(*sessions, "session");
                let what = match content {
                    GiantContent::Attachments => "attachments",
                    GiantContent::StoredPatches => "stored patches",
                    GiantContent::Text => "text",
                };
                let mut message = format!(
                    "In {sessions} of {database}, a row with over {over} of {what} can take more memory than OpenCode \
                     has."
                );
                if *is_importing {
                    message += " It can be taken out once OpenCode 2 has had the memory to finish its import.";
                } else if *content == GiantContent::Text {
                    message += " A deleted session can still be read in the archive.";
                }
                Text::new(message)
            }
            Self::FolderHasMoved { sessions, old, new } => {
                let sessions = counted(*sessions, "session");
                Text::new(format!("The folder of {sessions} is {old}, but the project is in {new}."))
            }
            Self::UnusedWorktree { worktree } => {
                Text::new(format!("No session uses the worktree {worktree}. It may hold work of yours."))
            }
            Self::WrongOwner { agent, files, folder, user, example, example_owner } => {
                let files = counted(*files, "file");
                Text::new(format!(
                    "{agent} may be unable to write {files} in {folder}, which user {user} does not own. For one, \
                     {example} belongs to user {example_owner}."
                ))
            }
            Self::RedoRestoresNoFilesAfterMove { session } => {
                Text::new(format!("after the move, Redo in {session} restores no files"))
                    .hint("to get the files of its undone turns, Redo in the old folder first")
            }
            Self::UndoLeavesFilesAfterMove => {
                Text::new("Undo of a turn from before the move will leave your files as they are")
            }
            Self::ProjectInListOfSessions => Text::new("(the project)"),
        }
    }
}
