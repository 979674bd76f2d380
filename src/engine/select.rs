//! Finding the session that the user means.

use std::cmp::Reverse;

use anyhow::{Result, bail};

use super::Janitor;
use super::facts::{ListedBy, SelectFact};
use crate::model::text::clipped;
use crate::model::{Change, Notice, Problem, SessionInfo};

const CANDIDATES_SHOWN: usize = 10;
const SUGGESTIONS_SHOWN: usize = 3;
/// The share of its letters that a mistyped title has to have right in order to be suggested.
const LEAST_SIMILARITY: f32 = 0.7;
/// Comparing takes quadratic time, so only this much of a title is compared.
const COMPARED_COLUMNS: usize = 200;

/// The session with this id or, failing that, the only one with this start of an id or this exact title.
/// If there is none, the error names the command of `listed_by`.
pub fn session<'a>(
    wanted: &str,
    among: impl IntoIterator<Item = &'a SessionInfo>,
    listed_by: ListedBy,
) -> Result<&'a SessionInfo> {
    let among: Vec<_> = among.into_iter().collect();
    the_only(wanted, named(wanted, &among), &among, listed_by)
}

/// Like [`session`], for a command that only reads. That also takes a part of a title, in upper or lower case.
pub fn to_read<'a>(
    wanted: &str,
    among: impl IntoIterator<Item = &'a SessionInfo>,
    listed_by: ListedBy,
) -> Result<&'a SessionInfo> {
    let among: Vec<_> = among.into_iter().collect();
    let mut matches = named(wanted, &among);
    if matches.is_empty() && !wanted.trim().is_empty() {
        let part = wanted.to_lowercase();
        matches.extend(among.iter().filter(|session| session.title.to_lowercase().contains(&part)));
    }
    the_only(wanted, matches, &among, listed_by)
}

/// For a command that has not found the session in the agent's own files: a note if the archive may have it.
pub fn in_archive(janitor: &Janitor, wanted: &str) -> Option<Notice> {
    let (entries, _) = janitor.archive.standing().ok()?;
    let deletions = entries.iter().filter(|entry| entry.change == Change::DeleteSession);
    let deleted: Vec<_> = deletions.map(|entry| &entry.session).collect();
    let mut found = named(wanted, &deleted);
    if found.is_empty() {
        found = similar_to(wanted, &deleted);
    }
    if found.is_empty() {
        return None;
    }
    let similar = found.into_iter().take(SUGGESTIONS_SHOWN).cloned().collect();
    Some(Notice::note(Problem::of(SelectFact::MayBeArchived { similar })))
}

/// The session with this very id or, if there is none, all with this start of an id or this exact title.
fn named<'a>(wanted: &str, among: &[&'a SessionInfo]) -> Vec<&'a SessionInfo> {
    if let Some(exact) = among.iter().find(|session| session.id == wanted) {
        return vec![exact];
    }
    if wanted.is_empty() {
        return Vec::new();
    }
    among.iter().copied().filter(|session| session.id.starts_with(wanted) || session.title == wanted).collect()
}

/// Fails unless the matches are all one session. The archive may have several entries of it.
fn the_only<'a>(
    wanted: &str,
    mut matches: Vec<&'a SessionInfo>,
    among: &[&SessionInfo],
    listed_by: ListedBy,
) -> Result<&'a SessionInfo> {
    matches.sort_by_key(|session| &session.id);
    matches.dedup_by_key(|session| &session.id);
    let fact = match matches[..] {
        [only] => return Ok(only),
        [] => {
            let similar = similar_to(wanted, among).into_iter().cloned().collect();
            SelectFact::NoSuchSession { wanted: wanted.into(), similar, listed_by }
        }
        _ => {
            let first = matches.iter().take(CANDIDATES_SHOWN).copied().cloned().collect();
            SelectFact::Ambiguous { wanted: wanted.into(), count: matches.len(), first }
        }
    };
    bail!(Problem::of(fact))
}

/// The few sessions whose title is closest to the wanted one. Of equally close ones, the newest comes first.
fn similar_to<'a>(wanted: &str, among: &[&'a SessionInfo]) -> Vec<&'a SessionInfo> {
    // A title that was copied from a table may have been cut off there.
    let wanted = clipped(wanted.trim_end_matches('…'), COMPARED_COLUMNS).to_lowercase();
    let mut scored: Vec<(f32, &SessionInfo)> =
        among.iter().map(|session| (similarity(&wanted, &session.title), *session)).collect();
    scored.retain(|(score, _)| *score >= LEAST_SIMILARITY);
    // The second sort keeps the order of the first among equal scores.
    scored.sort_by_key(|(_, session)| (Reverse(session.last_active), &session.id));
    scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    scored.dedup_by_key(|(_, session)| &session.id);
    scored.into_iter().take(SUGGESTIONS_SHOWN).map(|(_, session)| session).collect()
}

/// From 0 to 1. A title that has all the wanted words counts as the same. `wanted` is in lower case.
fn similarity(wanted: &str, title: &str) -> f32 {
    let title = clipped(title, COMPARED_COLUMNS).to_lowercase();
    let has_all_words = !wanted.trim().is_empty() && wanted.split_whitespace().all(|word| title.contains(word));
    if has_all_words { 1.0 } else { similar::TextDiff::from_chars(wanted, title.as_str()).ratio() }
}
