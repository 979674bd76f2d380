//! Finds the turns whose snapshots are gone ("swept") although their store is not.
//!
//! A snapshot is a git tree. OpenCode 1.x runs `git gc`, which removes each tree after seven days, and Undo of that
//! turn then deletes the user's files.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use super::facts::SnapshotFact;
use super::git_objects::{is_object_name, keep_only_missing};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::{GENERATIONS, Generation};
use crate::model::{Place, Problem, SNAPSHOTS_LAST, units};
use crate::sqlite::{collect, lossy};

/// The names of git trees, by project id and then by session id.
pub type Swept = BTreeMap<String, BTreeMap<String, BTreeSet<String>>>;

/// A turn whose Undo is armed. A field is `None` where the row lacks it.
struct ArmedTurn {
    project: Option<String>,
    session: Option<String>,
    tree: Option<String>,
}

/// Finds the trees that armed turns refer to and that are gone, in all sessions or in `only_session`.
///
/// If a store cannot be read whole, none of its trees counts as gone, and `report_doubt` is told why.
pub fn find(db: &Db, data: &Place, only_session: Option<&str>, mut report_doubt: impl FnMut(Problem)) -> Result<Swept> {
    let mut swept = Swept::new();
    let stores = data.join("snapshot");
    // Without that folder, the stores may only be out of sight.
    if !stores.path().is_dir() {
        return Ok(swept);
    }
    // Only 1.x prunes its stores.
    let pruning_generation = GENERATIONS[0];
    if !db.has(pruning_generation) {
        return Ok(swept);
    }
    for (project_id, mut sessions) in trees_of_old_turns(db, pruning_generation, only_session)? {
        let mut gone: BTreeSet<String> = sessions.values().flatten().cloned().collect();
        if let Err(error) = keep_only_missing(&stores.join(&project_id), &mut gone) {
            let error = error.context(Problem::of(SnapshotFact::CannotTellWhichTurnsAreSwept { project_id }));
            report_doubt(Problem::from(&error));
            continue;
        }
        for trees in sessions.values_mut() {
            trees.retain(|tree| gone.contains(tree));
        }
        sessions.retain(|_, trees| !trees.is_empty());
        if !sessions.is_empty() {
            swept.insert(project_id, sessions);
        }
    }
    Ok(swept)
}

/// Lists the trees of the armed turns that are old enough to have been pruned.
fn trees_of_old_turns(db: &Db, generation: &Generation, only_session: Option<&str>) -> Result<Swept> {
    let scope = if only_session.is_some() { "session_id = ?2" } else { "?2 IS NULL" };
    let sql = format!(
        "SELECT (SELECT project_id FROM {} WHERE id = session_id), session_id, data ->> 'hash' FROM {}
         WHERE {scope} AND time_created < ?1 AND {}",
        generation.sessions,
        generation.undo_rows.table,
        generation.undo_rows.is_armed()
    );
    let pruned_before = units::now() - SNAPSHOTS_LAST.0;
    let turns: Vec<ArmedTurn> = collect(db.connection, &sql, (pruned_before, only_session), |row| {
        Ok(ArmedTurn { project: lossy(row, 0)?, session: lossy(row, 1)?, tree: lossy(row, 2)? })
    })?;
    let mut trees = Swept::new();
    for turn in turns {
        if let ArmedTurn { project: Some(project), session: Some(session), tree: Some(tree) } = turn
            && is_object_name(&tree)
        {
            trees.entry(project).or_default().entry(session).or_default().insert(tree);
        }
    }
    Ok(trees)
}

/// Returns those of the `trees` that the project's store certainly does not have. Fails if that cannot be told.
pub fn missing(data: &Place, project: &str, mut trees: BTreeSet<String>) -> Result<BTreeSet<String>> {
    let stores = data.join("snapshot");
    ensure!(stores.path().is_dir(), Problem::of(SnapshotFact::StoresAreOutOfSight));
    ensure!(trees.iter().all(|tree| is_object_name(tree)), Problem::of(SnapshotFact::SnapshotNameIsInvalid));
    keep_only_missing(&stores.join(project), &mut trees)?;
    Ok(trees)
}
