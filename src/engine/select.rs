//! Finding the session that the user means.

use anyhow::{Result, bail};

use crate::model::text::{clipped, counted};
use crate::model::{Problem, SessionInfo, units};

const CANDIDATES_SHOWN: usize = 10;

/// By id, else by the start of an id or an exact title. `where_to_look` names the command that lists them.
pub fn session<'a>(
    wanted: &str,
    among: impl IntoIterator<Item = &'a SessionInfo>,
    where_to_look: &str,
) -> Result<&'a SessionInfo> {
    let mut matches: Vec<&SessionInfo> = among
        .into_iter()
        .filter(|session| !wanted.is_empty() && (session.id.starts_with(wanted) || session.title == wanted))
        .collect();
    if let Some(exact) = matches.iter().find(|session| session.id == wanted) {
        return Ok(exact);
    }
    matches.sort_by_key(|session| &session.id);
    matches.dedup_by_key(|session| &session.id);
    match matches[..] {
        [only] => Ok(only),
        [] => bail!(
            Problem::new(format!("no session has the id or title \"{wanted}\""))
                .hint(format!("`{where_to_look}` lists them"))
        ),
        _ => {
            let line = |session: &&SessionInfo| {
                format!("\n  {}  {}  {}", session.id, units::day(session.last_active), clipped(&session.title, 60))
            };
            let candidates: String = matches.iter().take(CANDIDATES_SHOWN).map(line).collect();
            let problem = Problem::new(format!("\"{wanted}\" could mean {}", counted(matches.len(), "session")));
            bail!(problem.hint(format!("name one by its id:{candidates}")))
        }
    }
}
