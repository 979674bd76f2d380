//! The words for what `doctor` and `relocate` report about OpenCode's data.

use super::{phrase, text};
use crate::agents::opencode::doctor::facts::{DatabaseOption, DoctorFact, GiantContent};
use crate::model::text::shell_word;
use crate::model::{Fact, Phrase, Text};
use crate::sqlite::SqliteFact;

impl Fact for DoctorFact {
    fn text(&self) -> Text {
        match self {
            Self::FileIsEmpty => text!("opencode-doctor-file-is-empty"),
            Self::Damaged { database, sessions, may_touch_more } => {
                text!("opencode-doctor-damaged", database, sessions, may_touch_more)
            }
            Self::DamagedToUnknownExtent { database, cause } => {
                text!("opencode-doctor-damaged-to-unknown-extent", database, cause)
            }
            Self::LookalikeIsDamaged { database, named_by } => {
                let hint = match named_by {
                    DatabaseOption::Variable(name) => phrase!("opencode-doctor-check-by-variable", name),
                    DatabaseOption::Flag(path) => {
                        phrase!("opencode-doctor-check-by-flag", path = shell_word(&path.to_string_lossy()))
                    }
                };
                Text::new(phrase!("opencode-doctor-lookalike-is-damaged", database)).hint(hint)
            }
            Self::ReadPastCorruption { database } => text!("opencode-doctor-read-past-corruption", database)
                .hint(SqliteFact::AdviceOnCorruption.text().message),
            Self::UnparsableValues { database, values } => text!("opencode-doctor-unparsable-values", values, database),
            Self::OverwrittenRows { database, sessions } => {
                text!("opencode-doctor-overwritten-rows", sessions, database)
            }
            Self::SessionsOnlyInEventLog { database, sessions } => {
                text!("opencode-doctor-sessions-only-in-event-log", database, sessions)
            }
            Self::MessagesOnlyInEventLog { database, sessions } => {
                text!("opencode-doctor-messages-only-in-event-log", database, sessions)
            }
            Self::SessionsOnlyInOldTables { database, sessions } => {
                text!("opencode-doctor-sessions-only-in-old-tables", database, sessions)
            }
            Self::SessionsOnlyInLegacyJson { sessions } => {
                text!("opencode-doctor-sessions-only-in-legacy-json", sessions)
            }
            Self::GiantRows { database, sessions, over, content, is_importing } => {
                let kind = match content {
                    GiantContent::Attachments => "attachments",
                    GiantContent::StoredPatches => "patches",
                    GiantContent::Text => "text",
                };
                let mut sentences = vec![phrase!("opencode-doctor-giant-rows", sessions, database, over, kind)];
                if *is_importing {
                    sentences.push(phrase!("opencode-doctor-giant-row-waits-for-import"));
                } else if *content == GiantContent::Text {
                    sentences.push(phrase!("opencode-doctor-giant-text-stays-readable"));
                }
                Text::new(Phrase::join(sentences, " "))
            }
            Self::FolderHasMoved { sessions, old, new } => {
                text!("opencode-doctor-folder-has-moved", sessions, old, new)
            }
            Self::MigrationIsNotListed { database, migration } => {
                text!("opencode-doctor-migration-is-not-listed", database, migration)
            }
            Self::ImportStandsStill { database, days, is_at_session: true } => {
                text!("opencode-doctor-import-stands-at-session", database, days)
            }
            Self::ImportStandsStill { database, days, is_at_session: false } => {
                text!("opencode-doctor-import-stands-still", database, days)
            }
            Self::ProjectHasChanged { agent, sessions, folder } => {
                text!("opencode-doctor-project-has-changed", agent, sessions, folder)
            }
            Self::HomeOfOtherMachine { sessions, old, new } => {
                text!("opencode-doctor-other-machine", sessions, old, new)
            }
            Self::PathsOfOtherSystem { sessions, example } => text!("opencode-doctor-other-system", sessions, example),
            Self::StaleLock { agent, lock } => text!("opencode-doctor-stale-lock", agent, lock),
            Self::ParentOfOtherUser { agent, parent, folder, user } => {
                text!("opencode-doctor-parent-of-other-user", agent, parent, folder, user = user.to_string())
            }
            Self::UnusedWorktree { worktree } => text!("opencode-doctor-unused-worktree", worktree),
            Self::WrongOwner { agent, files, folder, user, example, example_owner } => {
                text!("opencode-doctor-wrong-owner", agent, files, folder, user, example, example_owner)
            }
            Self::RedoRestoresNoFilesAfterMove { session } => {
                text!("opencode-doctor-redo-restores-no-files-after-move", session)
            }
            Self::UndoLeavesFilesAfterMove => text!("opencode-doctor-undo-leaves-files-after-move"),
            Self::ProjectInListOfSessions => text!("opencode-doctor-project-in-list-of-sessions"),
        }
    }
}
