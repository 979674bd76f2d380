//! Finding the session whose agent has started this process, for a command that names it as `current`.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, bail};

use super::facts::SelectFact;
use crate::agents::Conversations;
use crate::model::units::{self, HOUR};
use crate::model::{Problem, SessionInfo};
use crate::sys;
use crate::transcript::Role;

/// The word that stands for that session in the place of a name.
pub const CURRENT: &str = "current";
/// OpenCode stores a tool call at about the moment that it starts us, so the call may not be there at first.
const ATTEMPTS: u32 = 10;
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(100);

/// Returns the session's id. OpenCode 2.x names it in a variable. 1.x only shows that it is the caller, and its session
/// is then the one that has a running call of this program.
pub fn session(known: &[(&dyn Conversations, SessionInfo)]) -> Result<String> {
    if let Some(id) = sys::variable("OPENCODE_SESSION_ID") {
        return Ok(id.to_string_lossy().into_owned());
    }
    if sys::variable("OPENCODE_PID").is_none() && sys::variable("KILO_PID").is_none() {
        bail!(Problem::of(SelectFact::NotCalledByOpenCode));
    }
    let an_hour_ago = units::now() - HOUR;
    for _ in 0..ATTEMPTS {
        let mut callers = BTreeSet::new();
        for (agent, session) in known.iter().filter(|(_, session)| session.last_active > an_hour_ago) {
            if is_calling_us(*agent, &session.id)? {
                callers.insert(&session.id);
            }
        }
        if callers.len() > 1 {
            bail!(Problem::of(SelectFact::SeveralCallers));
        }
        if let Some(id) = callers.pop_first() {
            return Ok(id.clone());
        }
        std::thread::sleep(BETWEEN_ATTEMPTS);
    }
    bail!(Problem::of(SelectFact::NoCaller))
}

/// Whether the session's last reply has a running call of this program with the word `current`.
fn is_calling_us(agent: &dyn Conversations, session: &str) -> Result<bool> {
    let mut is_calling = false;
    agent.read(session)?.each(|_, message| {
        // A prompt that the user has queued may come after that reply.
        if message.role == Role::Assistant {
            is_calling = message.tool_calls().any(|call| call.status == "running" && call.runs_janitor_with(CURRENT));
        }
    })?;
    Ok(is_calling)
}
