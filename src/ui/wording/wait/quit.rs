//! What is said about `--quit-agent`.

use crate::engine::wait::quit::QuitFact;
use crate::model::{AgentId, Fact, Process, Text};
use crate::ui::wording::text;

impl Fact for QuitFact {
    fn text(&self) -> Text {
        match self {
            Self::Asking { agent, process: Process { name, id, .. } } => {
                text!("quit-asking", agent, name, id = id.to_string())
            }
            Self::WouldAsk { agent, process: Process { name, id, .. } } => {
                text!("quit-would-ask", agent, name, id = id.to_string())
            }
            Self::HasQuit { agent } => text!("quit-has-quit", agent),
            Self::StillRunning { agent, cause } if *agent == AgentId::OPENCODE => {
                text!("quit-opencode-still-running", cause).hint_of(cause)
            }
            Self::StillRunning { agent, cause } => text!("quit-still-running", agent, cause).hint_of(cause),
            Self::TurnsAreUnknown => text!("quit-turns-are-unknown"),
            Self::NoProcessInSight => text!("quit-no-process-in-sight"),
            Self::HeldByOtherProgram(Process { name, id, .. }) => {
                text!("quit-held-by-other-program", name, id = id.to_string())
            }
            Self::MayWorkElsewhere(Process { name, id, .. }) => {
                text!("quit-may-work-elsewhere", name, id = id.to_string())
            }
            Self::IsOurAncestor(Process { name, id, .. }) => text!("quit-is-our-ancestor", name, id = id.to_string()),
            Self::IsSuspended(Process { name, id, .. }) => text!("quit-is-suspended", name, id = id.to_string()),
            Self::IsInTurn { session } => text!("quit-is-in-turn", session),
            Self::CannotAsk(Process { name, id, .. }) => text!("quit-cannot-ask", name, id = id.to_string()),
            Self::HasNotQuit { process: Process { name, id, .. }, seconds } => {
                text!("quit-has-not-quit", name, id = id.to_string(), seconds)
            }
            Self::RunsAgain => text!("quit-runs-again"),
        }
    }
}
