//! Arming turns again from the archive, where their snapshots are still there.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Result, ensure};

use super::bookmark::{self, UnsavedBookmarks};
use super::disarming::taken_from;
use crate::agents::opencode::config::setting;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::sessions;
use crate::agents::opencode::schema::turns::Turn;
use crate::agents::opencode::snapshots::{self, StoreHistory, swept};
use crate::archive::{Archive, Archived, Record, Status};
use crate::model::text::counted;
use crate::model::{Change, Notice, Problem, SNAPSHOTS_LAST, SnapshotSetting, busy, outdated, units};
use crate::sqlite::{self, Groups, Writer};
use crate::sys;

/// What one entry of the archive can do for the turns that are disarmed now.
#[derive(Default)]
struct Rearming {
    /// Each with its `data` once it is armed.
    turns: Vec<(Turn, Vec<u8>)>,
    /// Whether others stay disarmed for good.
    has_lost_turns: bool,
    /// Why others stay disarmed for now.
    doubt: Option<Problem>,
}

/// How many sessions have turns that can be armed again.
pub fn count_rearmable(
    install: &Install,
    archive: &Archive,
    unsaved_bookmarks: &UnsavedBookmarks,
    db: &Db,
    path: &Path,
    setting: SnapshotSetting,
    notices: &mut Vec<Notice>,
) -> Result<u64> {
    let is_turned_on_now = setting == SnapshotSetting::OnOnceEdited;
    let mut bookmark = bookmark::bookmark(install, unsaved_bookmarks, path);
    if !is_turned_on_now && bookmark.is_fully_armed(db, path)? {
        return Ok(0);
    }
    let mut doubts = Vec::new();
    let entries = entries_with_undo(install, archive, path, &mut doubts)?;
    if entries.is_empty() && doubts.is_empty() && !archive.folder().exists() {
        return Ok(0);
    }
    let history = snapshots::store_history(install, archive);
    let (mut rearmable, mut lost) = (BTreeSet::new(), BTreeSet::new());
    for entry in &entries {
        let rearming = rearming(install, db, entry, &history)?;
        if !rearming.turns.is_empty() {
            rearmable.insert(&entry.session.id);
        }
        if rearming.has_lost_turns {
            lost.insert(&entry.session.id);
        }
        if let Some(doubt) = rearming.doubt
            && !doubts.contains(&doubt)
        {
            doubts.push(doubt);
        }
    }
    if rearmable.is_empty() && doubts.is_empty() {
        bookmark.set_fully_armed(db, path)?;
        bookmark::propose_bookmark(install, unsaved_bookmarks, path, bookmark);
    }
    if is_turned_on_now && !lost.is_empty() {
        let sessions = counted(lost.len(), "session");
        doubts.push(Problem::new(format!(
                "Undo of some earlier turns in {sessions} still leaves the files as they are: their snapshots are gone, or were not archived"
            )));
    }
    notices.extend(doubts.into_iter().map(Notice::note));
    Ok(rearmable.len() as u64)
}

/// `edited` is the config file in which this pass was to turn snapshots on first.
pub fn rearm(
    install: &Install,
    archive: &Archive,
    unsaved_bookmarks: &UnsavedBookmarks,
    writer: &Writer,
    edited: Option<&Path>,
) -> Result<()> {
    ensure!(edited.is_none_or(setting::turns_snapshots_on), outdated("snapshots are still off"));
    // One that runs may have loaded the config while they were off, and its Undo could then not be redone.
    ensure!(!writer.is_open_elsewhere()? && !install.has_log_open(), busy(format!("{} is running", install.title())));
    bookmark::reset_bookmarks(install, unsaved_bookmarks)?;
    let db = Db::recognise(&writer.connection)?;
    let entries = entries_with_undo(install, archive, writer.path(), &mut Vec::new())?;
    let history = snapshots::store_history(install, archive);
    let arm = |at: usize| {
        let rearming = rearming(install, &db, &entries[at], &history)?;
        rearming.turns.iter().try_for_each(|(turn, data)| turn.set_data(&db, data))
    };
    let mut groups = Groups::of(writer, entries.iter().map(|entry| entry.bytes));
    while let Some((_, transaction)) = groups.next(arm, || Ok(())) {
        transaction?.commit()?;
        writer.let_others_write()?;
    }
    Ok(())
}

/// This database's entries that have what Undo works from: what disarming took, and rows that were restored, and so
/// may have been disarmed on their way back.
fn entries_with_undo(
    install: &Install,
    archive: &Archive,
    path: &Path,
    doubts: &mut Vec<Problem>,
) -> Result<Vec<Archived>> {
    let (mut entries, errors) = archive.entries()?;
    doubts.extend(errors.into_iter().map(|error| Problem::from(&error.context("some turns may stay disarmed"))));
    let mut is_this_database: HashMap<String, bool> = HashMap::new();
    entries.retain(|entry| {
        let ask = || install.database_of(entry).is_some_and(|source| sys::identity(&source) == sys::identity(path));
        entry.agent == install.edition.id.name
            && entry.stranger.is_none()
            && *is_this_database.entry(entry.source.clone()).or_insert_with(ask)
    });
    // A turn that was taken after a move has its snapshots under a path that the session has left again.
    let mut moves_undone: HashMap<String, String> = HashMap::new();
    for entry in entries.iter().filter(|entry| entry.change == Change::Relocate && entry.status == Status::Restored) {
        moves_undone.entry(entry.session.id.clone()).or_insert_with(|| entry.run.clone());
    }
    entries.retain(|entry| {
        let has_undo = entry.change == Change::DisarmUndo || entry.status == Status::Restored;
        has_undo && moves_undone.get(&entry.session.id).is_none_or(|moved| entry.run <= *moved)
    });
    Ok(entries)
}

fn rearming(install: &Install, db: &Db, entry: &Archived, history: &StoreHistory) -> Result<Rearming> {
    let then = &entry.session;
    let Some(now) = sessions::info(db, &then.id)? else { return Ok(Rearming::default()) };
    if entry.content.is_none() {
        return Ok(Rearming { has_lost_turns: entry.change == Change::DisarmUndo, ..Rearming::default() });
    }
    let turns = match armed_as_archived(db, entry) {
        Ok(turns) if turns.is_empty() => return Ok(Rearming::default()),
        Ok(turns) => turns,
        Err(error) if sqlite::is_corruption(&error) => return Err(error),
        Err(error) => {
            let doubt = Problem::from(&error.context(format!("the turns of {} stay disarmed", then.id)));
            return Ok(Rearming { doubt: Some(doubt), ..Rearming::default() });
        }
    };
    let has_same_store = (&now.project_id, &now.project) == (&then.project_id, &then.project)
        && history.has_snapshots(&then.project_id, Some(&entry.run))
        && !history.has_moved(&then.id, &entry.run);
    if !has_same_store {
        return Ok(Rearming { has_lost_turns: true, ..Rearming::default() });
    }
    if setting::project_turns_snapshots_off(install, Path::new(&now.project)) {
        let doubt = Problem::new(format!("turns in {} stay disarmed: its own config turns snapshots off", now.project));
        return Ok(Rearming { doubt: Some(doubt), ..Rearming::default() });
    }
    with_their_trees(install, db, &then.project_id, turns)
}

/// Leaves out the turns whose trees the store does not have.
fn with_their_trees(install: &Install, db: &Db, project: &str, turns: Vec<(Turn, Vec<u8>)>) -> Result<Rearming> {
    let trees = turns.iter().flat_map(|(turn, data)| turn.rows.trees_of(data)).collect();
    let missing = swept::missing(&install.data, project, trees);
    let mut rearming = Rearming::default();
    for (turn, data) in turns {
        match &missing {
            Ok(missing) if turn.rows.trees_of(&data).iter().any(|tree| missing.contains(tree)) => {
                rearming.has_lost_turns = true;
            }
            // A store may borrow from a project that is not mounted here. Only an old turn can have been swept.
            Err(error) if may_be_swept(db, &turn)? => {
                let cause = Problem::from(error);
                let message = format!("old turns of the snapshot store {project} stay disarmed: {}", cause.message);
                rearming.doubt = Some(Problem { message, ..cause });
            }
            _ => rearming.turns.push((turn, data)),
        }
    }
    Ok(rearming)
}

/// The entry's turns that are disarmed in the database, each with its `data` once it is armed.
fn armed_as_archived(db: &Db, entry: &Archived) -> Result<Vec<(Turn, Vec<u8>)>> {
    let tables = db.undo_rows()?;
    let mut turns = Vec::new();
    entry.read(|record| {
        let Record::Row(row) = record else { return Ok(()) };
        let Some(rows) = tables.iter().find(|rows| rows.table == row.table) else { return Ok(()) };
        let taken = match row.get("data") {
            Some(whole) => rows.disarm(whole.as_bytes().unwrap_or_default()).map(|(_, taken)| taken),
            None => taken_from(&row),
        };
        let id = row.get("id").and_then(|id| id.as_str().ok());
        let Some((taken, id)) = taken.zip(id) else { return Ok(()) };
        let turn = Turn { rows, id: id.into() };
        if let Some(armed) = turn.data(db)?.and_then(|data| rows.arm(&data, &taken)) {
            turns.push((turn, armed));
        }
        Ok(())
    })?;
    Ok(turns)
}

fn may_be_swept(db: &Db, turn: &Turn) -> Result<bool> {
    let sql = format!("SELECT CAST(time_created AS INTEGER) FROM {} WHERE id = ?1", turn.rows.table);
    let created = sqlite::count(db.connection, &sql, [&turn.id])?.cast_signed();
    Ok(SNAPSHOTS_LAST.has_passed(created, units::now()))
}
