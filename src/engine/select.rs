//! Finding the session that the user means.

use anyhow::{Result, bail};

use crate::model::text::{clipped, counted};
use crate::model::{Change, Notice, Problem, SessionInfo, units};

const CANDIDATES_SHOWN: usize = 10;
const SUGGESTIONS_SHOWN: usize = 3;
/// The share of its letters that a mistyped title has right.
const LIKENESS: f32 = 0.7;

/// By id, else by the start of an id or an exact title. `where_to_look` names the command that lists them.
pub fn session<'a>(
    wanted: &str,
    among: impl IntoIterator<Item = &'a SessionInfo>,
    where_to_look: &str,
) -> Result<&'a SessionInfo> {
    let among = Vec::from_iter(among);
    the_only(wanted, named(wanted, &among), &among, where_to_look)
}

/// A command that only reads also takes a part of a title, in any case.
pub fn to_read<'a>(
    wanted: &str,
    among: impl IntoIterator<Item = &'a SessionInfo>,
    where_to_look: &str,
) -> Result<&'a SessionInfo> {
    let among = Vec::from_iter(among);
    let mut matches = named(wanted, &among);
    if matches.is_empty() && !wanted.trim().is_empty() {
        let part = wanted.to_lowercase();
        matches.extend(among.iter().filter(|session| session.title.to_lowercase().contains(&part)));
    }
    the_only(wanted, matches, &among, where_to_look)
}

fn named<'a>(wanted: &str, among: &[&'a SessionInfo]) -> Vec<&'a SessionInfo> {
    let is_named = |session: &&SessionInfo| session.id.starts_with(wanted) || session.title == wanted;
    match among.iter().find(|session| session.id == wanted) {
        Some(exact) => vec![exact],
        None => among.iter().copied().filter(|session| !wanted.is_empty() && is_named(session)).collect(),
    }
}

fn the_only<'a>(
    wanted: &str,
    mut matches: Vec<&'a SessionInfo>,
    among: &[&SessionInfo],
    where_to_look: &str,
) -> Result<&'a SessionInfo> {
    matches.sort_by_key(|session| &session.id);
    matches.dedup_by_key(|session| &session.id);
    match matches[..] {
        [only] => Ok(only),
        [] => {
            let hint = match lines(&near(wanted, among)) {
                near if near.is_empty() => format!("`{where_to_look}` lists them"),
                near => format!("these are close:{near}"),
            };
            bail!(Problem::new(format!("no session has the id or title \"{wanted}\"")).hint(hint))
        }
        _ => {
            let problem = Problem::new(format!("\"{wanted}\" could mean {}", counted(matches.len(), "session")));
            matches.truncate(CANDIDATES_SHOWN);
            bail!(problem.hint(format!("name one by its id:{}", lines(&matches))))
        }
    }
}

/// For a command that has not found the session among those that the agent has.
pub fn in_archive(janitor: &super::Janitor, wanted: &str) -> Option<Notice> {
    let (entries, _) = janitor.archive.standing().ok()?;
    let deleted = entries.iter().filter(|entry| entry.change == Change::DeleteSession);
    let deleted: Vec<_> = deleted.map(|entry| &entry.session).collect();
    let mut found = Some(named(wanted, &deleted)).filter(|it| !it.is_empty()).unwrap_or_else(|| near(wanted, &deleted));
    found.truncate(SUGGESTIONS_SHOWN);
    let problem = Problem::new("it may have been deleted already").hint(format!("the archive has:{}", lines(&found)));
    (!found.is_empty()).then(|| Notice::note(problem))
}

/// Those whose title has all the words, or is spelled nearly so. The closest comes first.
fn near<'a>(wanted: &str, among: &[&'a SessionInfo]) -> Vec<&'a SessionInfo> {
    let wanted = clipped(wanted, 200).to_lowercase();
    let likeness = |session: &SessionInfo| {
        let title = clipped(&session.title, 200).to_lowercase();
        let has_words = !wanted.trim().is_empty() && wanted.split_whitespace().all(|word| title.contains(word));
        if has_words { 1.0 } else { similar::TextDiff::from_chars(&wanted, &title).ratio() }
    };
    let mut near: Vec<_> = among.iter().map(|it| (likeness(it), *it)).filter(|(like, _)| *like >= LIKENESS).collect();
    near.sort_by(|(a, one), (b, other)| {
        b.total_cmp(a).then((other.last_active, &one.id).cmp(&(one.last_active, &other.id)))
    });
    near.dedup_by_key(|(_, session)| &session.id);
    near.into_iter().take(SUGGESTIONS_SHOWN).map(|(_, session)| session).collect()
}

fn lines(sessions: &[&SessionInfo]) -> String {
    let line = |it: &&SessionInfo| format!("\n  {}  {}  {}", it.id, units::day(it.last_active), clipped(&it.title, 30));
    sessions.iter().map(line).collect()
}
