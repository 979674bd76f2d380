//! What is said about a move that is not complete.

use crate::engine::relocate::RelocationFact;
use crate::model::text::shell_word;
use crate::model::{Fact, Text};
use crate::ui::wording::text;

impl Fact for RelocationFact {
    fn text(&self) -> Text {
        match self {
            Self::AgentIsLeftOut(agent) => text!("relocate-agent-is-left-out", agent),
            Self::CannotReadBack { cause } => text!("relocate-cannot-read-back", cause),
            Self::StillInOldFolder => text!("relocate-still-in-old-folder"),
            Self::NotListed { agent, sessions, folder } => {
                text!("relocate-not-listed", agent, sessions, folder = shell_word(folder), flag = agent.flag())
            }
            Self::RestoredHaveFollowed { sessions, relocation, run } => {
                text!("relocate-restored-have-followed", sessions, run, old = relocation.old, new = relocation.new)
            }
            Self::RestoredHaveNotFollowed { relocation, cause } => {
                let (old, new) = (shell_word(&relocation.old), shell_word(&relocation.new));
                text!("relocate-restored-have-not-followed", old, new, cause)
            }
        }
    }
}
