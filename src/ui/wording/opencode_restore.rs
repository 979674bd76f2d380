//! The words for what is reported while sessions or backups of OpenCode's are restored.

use super::{phrase, text};
use crate::agents::opencode::restore::facts::RestoreFact;
use crate::model::{Fact, Text};

impl Fact for RestoreFact {
    fn text(&self) -> Text {
        match self {
            Self::AgentIsRunning { agent_title } => text!("opencode-restore-agent-is-running", agent_title),
            Self::TooLargeBesideAgent { limit, agent_title } => {
                text!("opencode-restore-too-large-beside-agent", limit, agent_title)
            }

            Self::MovedBeforeUpgrade => text!("opencode-restore-moved-before-upgrade"),
            Self::OtherVersionIsHere => text!("opencode-restore-other-version-is-here"),
            Self::GenerationDiffers { archived, present } => {
                text!("opencode-restore-generation-differs", archived, present)
            }
            Self::RestOfSessionIsGone { id } => text!("opencode-restore-rest-of-session-is-gone", id),
            Self::NoDatabase => text!("opencode-restore-no-database"),

            Self::RedoNeedsSnapshots { id, agent } => {
                text!("opencode-restore-redo-needs-snapshots", id, agent_flag = agent.flag())
            }
            Self::UndoOfConvertedTurnsIsDisarmed => text!("opencode-restore-undo-of-converted-turns-is-disarmed"),
            Self::UnreadableRowsAreLeftOut { id, rows } => {
                text!("opencode-restore-unreadable-rows-are-left-out", id, rows)
            }
            Self::LegacyFilesAreFlawed { id, flaw } => text!("opencode-restore-legacy-files-are-flawed", id, flaw),

            Self::BackupDoesNotReadBack { cause, saved } => {
                let text = Text::new(phrase!("opencode-restore-backup-does-not-read-back", cause = cause.message));
                match saved {
                    Some(saved) => text.hint(phrase!("opencode-restore-run-doctor-with-saved", saved)),
                    None => text.hint(phrase!("opencode-restore-run-doctor")),
                }
            }
            Self::RowsDifferFromBackup { table } => text!("opencode-restore-rows-differ-from-backup", table),

            Self::Restoring => text!("opencode-restore-restoring"),
            Self::ReadingBack => text!("opencode-restore-reading-back"),
        }
    }
}
