//! Takes a restored session through the moves that were made while it was in the archive.
//!
//! Without that it would come back in a folder that is gone, and OpenCode would not list it.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail};

use super::{Movers, RelocationFact, make_move, plan};
use crate::archive::HomeState;
use crate::engine::Janitor;
use crate::model::{Change, Notice, Outcome, Problem, Relocation};

/// When a session was deleted, and from which database.
#[derive(Debug)]
pub struct Deletion {
    pub run: String,
    pub source: String,
}

/// A move that was made, and has not been undone.
struct Move {
    run: String,
    relocation: Relocation,
    /// The databases in which it has moved something.
    sources: HashSet<String>,
    /// The ids of the sessions and projects that it has moved.
    moved: HashSet<String>,
}

/// Moves the sessions whose `deletions` have just been undone, and says what came of that.
pub fn follow(janitor: &Janitor, deletions: &BTreeMap<String, Deletion>) -> Vec<Notice> {
    let mut notices = Vec::new();
    if deletions.is_empty() {
        return notices;
    }
    let moves = standing_moves(janitor);
    for (position, made) in moves.iter().enumerate() {
        let Move { run, relocation, sources, .. } = made;
        let later = &moves[position + 1..];
        let has_missed = |deletion: &Deletion| deletion.run < *run && sources.contains(&deletion.source);
        let ids = deletions.iter().filter(|(_, deletion)| has_missed(deletion)).map(|(id, _)| id).collect();
        match move_only(janitor, made, later, &ids) {
            Ok(None) => {}
            Ok(Some(done)) => notices.push(Notice::note(Problem::of(done))),
            Err(error) => {
                let relocation = with_later_moves(relocation, later);
                let fact = RelocationFact::RestoredHaveNotFollowed { relocation, cause: Problem::from(&error) };
                notices.push(Notice::warning(Problem::of(fact)));
            }
        }
    }
    notices
}

/// The moves, oldest first. The state has their folders, and the archive shows whether they have happened. What cannot
/// be read has been reported by the restore, and moves nothing.
fn standing_moves(janitor: &Janitor) -> Vec<Move> {
    let recorded = HomeState::load(&janitor.home.own).unwrap_or_default().moves;
    if recorded.is_empty() {
        return Vec::new();
    }
    let (mut entries, _) = janitor.archive.removed().unwrap_or_default();
    entries.retain(|entry| entry.change == Change::Relocate);
    let mut moves = Vec::new();
    for (run, relocation) in recorded {
        let of_run = entries.iter().filter(|entry| entry.run == run);
        let (sources, moved): (HashSet<_>, HashSet<_>) =
            of_run.map(|entry| (entry.source.clone(), entry.session.id.clone())).unzip();
        if !sources.is_empty() {
            moves.push(Move { run, relocation, sources, moved });
        }
    }
    moves
}

/// Whether the database is as it was before the move, as it is once an older backup has been put back.
///
/// That shows in something that it has moved being in the old folder again, unless a move has put it there.
fn is_taken_back(janitor: &Janitor, made: &Move, later: &[Move]) -> Result<bool> {
    let Relocation { old, new } = &made.relocation;
    if way_into(old, new).is_some() {
        return Ok(false);
    }
    let has_moved_only_then = |id: &&String| later.iter().all(|other| !other.moved.contains(*id));
    let witnesses = made.moved.iter().filter(has_moved_only_then).collect();
    Ok(!plan(janitor, &made.relocation, Movers::Only(&witnesses))?.actions.is_empty())
}

/// Moves those of the sessions that are in the old folder. Returns `None` if there are none, or the move no longer stands.
fn move_only(janitor: &Janitor, made: &Move, later: &[Move], ids: &HashSet<&String>) -> Result<Option<RelocationFact>> {
    if ids.is_empty() || is_taken_back(janitor, made, later)? {
        return Ok(None);
    }
    let relocation = &made.relocation;
    let planned = plan(janitor, relocation, Movers::Only(ids))?.actions;
    if planned.is_empty() {
        return Ok(None);
    }
    let pass = make_move(janitor, relocation, Movers::Only(ids), &planned)?;
    if let Some(failure) = pass.first_failure() {
        bail!(failure.clone());
    }
    if let Some(obstacle) = pass.outcomes().find_map(Outcome::obstacle) {
        bail!(obstacle);
    }
    let (sessions, run) = (pass.actions.len(), pass.run.unwrap_or_default());
    Ok(Some(RelocationFact::RestoredHaveFollowed { sessions, relocation: relocation.clone(), run }))
}

/// The one move that takes a folder to where the `later` moves have left it.
fn with_later_moves(first: &Relocation, later: &[Move]) -> Relocation {
    let mut whole = first.clone();
    for Move { relocation, .. } in later {
        if let Some(rest) = way_into(&whole.new, &relocation.old) {
            whole.new = format!("{}{rest}", relocation.new);
        }
    }
    whole
}

/// What `folder` has after `top`, with its separator, if it is `top` or lies in it.
fn way_into<'a>(folder: &'a str, top: &str) -> Option<&'a str> {
    let rest = folder.strip_prefix(top)?;
    (rest.is_empty() || rest.starts_with(['/', '\\'])).then_some(rest)
}
