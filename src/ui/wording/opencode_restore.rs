//! The words for what is reported while sessions or backups of OpenCode's are restored.

use crate::agents::opencode::restore::facts::RestoreFact;
use crate::model::text::counted;
use crate::model::{AgentId, Fact, Text};

const HOW_TO_STOP_2X: &str = "; `opencode service stop` ends the background service of 2.x";

impl Fact for RestoreFact {
    fn text(&self) -> Text {
        match self {
            Self::AgentIsRunning { agent_title } => {
                let service = if *agent_title == AgentId::OPENCODE.title { HOW_TO_STOP_2X } else { "" };
                Text::new(format!("{agent_title} is running; stop it, or add --live{service}"))
            }
            Self::TooLargeBesideAgent { limit, agent_title } => {
                Text::new(format!("over {limit}, too much to restore while {agent_title} runs; stop it"))
            }

            Self::MovedBeforeUpgrade => {
                Text::new("it was moved before the upgrade to 2.x").hint("`relocate NEW OLD` moves it back")
            }
            Self::OtherVersionIsHere => {
                Text::new("it was archived in another home, and this one has its own version of it")
                    .hint("restore it in that home, or into one that does not have it")
            }
            Self::GenerationDiffers { archived, present } => Text::new(format!(
                "it was archived from a {archived} database, and this one is {present}, which would not read its rows"
            ))
            .hint("restore it into a home of that generation; `show`, `search` and `export` still read it"),
            Self::RestOfSessionIsGone { id } => Text::new("the rest of the session is no longer in the database")
                .hint(format!("`show {id} --dump --all` reads what the archive has")),
            Self::NoDatabase => {
                Text::new("there is no database to put it into").hint("start OpenCode once to create it")
            }

            Self::RedoNeedsSnapshots { id, agent } => {
                Text::new(format!("{id} has a pending revert, and its Redo fails if snapshots are off"))
                    .hint(format!("run `clean{} --snapshots enable` before you Redo", agent.flag()))
            }
            Self::UndoOfConvertedTurnsIsDisarmed => {
                Text::new("Undo of the turns that come from 1.x leaves your files as they are")
            }
            Self::UnreadableRowsAreLeftOut { id, rows } => {
                Text::new(format!("{id} is back without {} whose JSON cannot be read", counted(*rows, "row")))
            }
            Self::LegacyFilesAreFlawed { id, flaw } => Text::new(format!("{id}: {flaw}")),

            Self::BackupDoesNotReadBack { cause, saved } => {
                let text = Text::new(format!("the backup was put in place, but does not read back: {}", cause.message));
                match saved {
                    Some(saved) => text.hint(format!("run `doctor`; what it replaced is in {}", saved.display())),
                    None => text.hint("run `doctor`"),
                }
            }
            Self::RowsDifferFromBackup { table } => Text::new(format!("the rows of {table} are not the backup's")),

            Self::Restoring => Text::new("restoring"),
            Self::ReadingBack => Text::new("reading back"),
        }
    }
}
