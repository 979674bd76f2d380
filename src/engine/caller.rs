//! Which session the agent is in that has started this process.

use std::time::Duration;

use anyhow::{Result, bail};

use crate::agents::Conversations;
use crate::model::units::{self, HOUR};
use crate::model::{Problem, SessionInfo};
use crate::sys;

/// What stands for it in the place of a session's name.
pub const CURRENT: &str = "current";
/// OpenCode stores a call at about the moment that it makes it.
const LOOKS: u32 = 10;
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

/// OpenCode 2.x names it. 1.x only shows that it is the caller, and its session is the one that is waiting for us.
pub fn session(known: &[(&dyn Conversations, SessionInfo)]) -> Result<String> {
    let unknown =
        |why| Problem::new(format!("cannot tell which session is `{CURRENT}`: {why}")).hint("`sessions` lists them");
    if let Some(id) = sys::variable("OPENCODE_SESSION_ID") {
        return Ok(id.to_string_lossy().into_owned());
    }
    if ["OPENCODE_PID", "KILO_PID"].into_iter().all(|name| sys::variable(name).is_none()) {
        bail!(unknown("this is not OpenCode's shell tool"));
    }
    let since = units::now() - HOUR;
    for _ in 0..LOOKS {
        let mut waiting = Vec::new();
        for (agent, session) in known.iter().filter(|(_, session)| session.last_active > since) {
            let mut is_waiting = false;
            agent.read(&session.id)?.each(|_, message| {
                // A prompt that the user has queued comes after the call.
                if message.role == crate::transcript::Role::Assistant {
                    is_waiting =
                        message.tool_calls().any(|call| call.status == "running" && call.runs_janitor_with(CURRENT));
                }
            })?;
            waiting.extend(is_waiting.then_some(&session.id));
        }
        waiting.sort();
        waiting.dedup();
        match waiting[..] {
            [] => std::thread::sleep(BETWEEN_LOOKS),
            [only] => return Ok(only.clone()),
            _ => bail!(unknown("several are running such a command; try again")),
        }
    }
    bail!(unknown("none has a running command with that word"))
}
