//! Arming turns again from the archive, where their snapshots are still there.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Result, ensure};

use super::bookmark::{self, Bookmarks};
use super::disarming::taken_from;
use super::facts::UndoFact;
use crate::agents::opencode::config::setting;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::sessions;
use crate::agents::opencode::schema::turns::Turn;
use crate::agents::opencode::snapshots::{self, StoreHistory, swept};
use crate::archive::{Archive, Archived, Record, Status};
use crate::model::{Change, Notice, Problem, SNAPSHOTS_LAST, SnapshotSetting, busy, outdated, units};
use crate::sqlite::{self, Groups, Writer};
use crate::sys;

/// What one entry of the archive can do for the turns that are disarmed now.
#[derive(Default)]
struct Rearming {
    turns: Vec<RearmedTurn>,
    /// Whether other turns stay disarmed for good.
    has_lost_turns: bool,
    /// Why other turns stay disarmed for now.
    doubt: Option<Problem>,
}

impl Rearming {
    fn in_doubt(fact: UndoFact) -> Self {
        Self { doubt: Some(Problem::of(fact)), ..Self::default() }
    }
}

/// A turn that is disarmed now, with the `data` that its row has once it is armed.
struct RearmedTurn {
    turn: Turn,
    data: Vec<u8>,
}

/// How many sessions have turns that can be armed again.
pub fn count_rearmable(
    install: &Install,
    archive: &Archive,
    bookmarks: &Bookmarks,
    db: &Db,
    path: &Path,
    setting: SnapshotSetting,
    notices: &mut Vec<Notice>,
) -> Result<u64> {
    let is_turned_on_now = setting == SnapshotSetting::OnOnceEdited;
    let mut bookmark = bookmarks.get(install, path).unwrap_or_default();
    if !is_turned_on_now && bookmark.is_fully_armed(db, path)? {
        return Ok(0);
    }
    let mut doubts = Vec::new();
    let entries = entries_with_undo(install, archive, path, &mut doubts)?;
    if entries.is_empty() && doubts.is_empty() && !archive.folder().exists() {
        return Ok(0);
    }
    let history = snapshots::store_history(install, archive);
    let mut rearmable = BTreeSet::new();
    let mut lost = BTreeSet::new();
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
        bookmarks.propose(install, path, bookmark);
    }
    if is_turned_on_now && !lost.is_empty() {
        doubts.push(Problem::of(UndoFact::SnapshotsAreGone { sessions: lost.len() }));
    }
    notices.extend(doubts.into_iter().map(Notice::note));
    Ok(rearmable.len() as u64)
}

/// Arms every turn that can be armed again. `edited` is the config file in which this pass was to turn snapshots on
/// first.
pub fn rearm(
    install: &Install,
    archive: &Archive,
    bookmarks: &Bookmarks,
    writer: &Writer,
    edited: Option<&Path>,
) -> Result<()> {
    ensure!(edited.is_none_or(setting::turns_snapshots_on), outdated(UndoFact::SnapshotsAreStillOff));
    // A running agent may have loaded the config while snapshots were off, and its Undo could then not be redone.
    let is_running = writer.is_open_elsewhere()? || install.has_log_open();
    ensure!(!is_running, busy(UndoFact::AgentIsRunning { agent: install.edition.id }));
    bookmark::reset_all(install, bookmarks)?;
    let db = Db::recognise(&writer.connection)?;
    let entries = entries_with_undo(install, archive, writer.path(), &mut Vec::new())?;
    let history = snapshots::store_history(install, archive);
    let arm = |index: usize| {
        for RearmedTurn { turn, data } in rearming(install, &db, &entries[index], &history)?.turns {
            turn.set_data(&db, &data)?;
        }
        Ok(())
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
    for error in errors {
        doubts.push(Problem::of(UndoFact::ArchiveIsPartlyUnreadable { cause: Problem::from(&error) }));
    }
    entries.retain(|entry| entry.agent == install.edition.id.name && entry.stranger.is_none());
    // Many entries name the same source, which is looked up only once.
    let mut is_this_database: HashMap<String, bool> = HashMap::new();
    entries.retain(|entry| {
        let look_up = || install.database_of(entry).is_some_and(|source| sys::identity(&source) == sys::identity(path));
        *is_this_database.entry(entry.source.clone()).or_insert_with(look_up)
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

/// Works out which turns of one entry of the archive can be armed again.
fn rearming(install: &Install, db: &Db, entry: &Archived, history: &StoreHistory) -> Result<Rearming> {
    let archived = &entry.session;
    let Some(current) = sessions::info(db, &archived.id)? else { return Ok(Rearming::default()) };
    if entry.content.is_none() {
        return Ok(Rearming { has_lost_turns: entry.change == Change::DisarmUndo, ..Rearming::default() });
    }
    let turns = match armed_as_archived(db, entry) {
        Ok(turns) if turns.is_empty() => return Ok(Rearming::default()),
        Ok(turns) => turns,
        Err(error) if sqlite::is_corruption(&error) => return Err(error),
        Err(error) => {
            let cause = Problem::from(&error);
            return Ok(Rearming::in_doubt(UndoFact::EntryIsUnreadable { session: archived.id.clone(), cause }));
        }
    };
    let has_same_store = current.project_id == archived.project_id
        && current.project == archived.project
        && history.has_snapshots(&archived.project_id, Some(&entry.run))
        && !history.has_moved(&archived.id, &entry.run);
    if !has_same_store {
        return Ok(Rearming { has_lost_turns: true, ..Rearming::default() });
    }
    if setting::project_turns_snapshots_off(install, Path::new(&current.project)) {
        return Ok(Rearming::in_doubt(UndoFact::ProjectTurnsSnapshotsOff { folder: current.project }));
    }
    with_their_trees(install, db, &archived.project_id, turns)
}

/// Leaves out the turns whose git trees the project's snapshot store does not have.
fn with_their_trees(install: &Install, db: &Db, project: &str, turns: Vec<RearmedTurn>) -> Result<Rearming> {
    let trees = turns.iter().flat_map(|RearmedTurn { turn, data }| turn.rows.trees_of(data)).collect();
    let missing = swept::missing(&install.data, project, trees);
    let mut rearming = Rearming::default();
    for RearmedTurn { turn, data } in turns {
        match &missing {
            Ok(missing) if turn.rows.trees_of(&data).iter().any(|tree| missing.contains(tree)) => {
                rearming.has_lost_turns = true;
            }
            // A store may borrow from a project that is not mounted here. Only an old turn can have been swept.
            Err(error) if may_be_swept(db, &turn)? => {
                let fact = UndoFact::StoreIsUnreadable { project: project.into(), cause: Problem::from(error) };
                rearming.doubt = Some(Problem::of(fact));
            }
            _ => rearming.turns.push(RearmedTurn { turn, data }),
        }
    }
    Ok(rearming)
}

/// The entry's turns that are disarmed in the database.
fn armed_as_archived(db: &Db, entry: &Archived) -> Result<Vec<RearmedTurn>> {
    let tables = db.undo_rows()?;
    let mut turns = Vec::new();
    entry.read(|record| {
        let Record::Row(row) = record else { return Ok(()) };
        let Some(rows) = tables.iter().find(|rows| rows.table == row.table) else { return Ok(()) };
        let taken = match row.get("data") {
            Some(whole) => rows.disarm(whole.as_bytes().unwrap_or_default()).map(|(_, taken)| taken),
            None => taken_from(&row),
        };
        let Some(taken) = taken else { return Ok(()) };
        let Some(id) = row.get("id").and_then(|id| id.as_str().ok()) else { return Ok(()) };
        let turn = Turn { rows, id: id.into() };
        if let Some(armed) = turn.data(db)?.and_then(|data| rows.arm(&data, &taken)) {
            turns.push(RearmedTurn { turn, data: armed });
        }
        Ok(())
    })?;
    Ok(turns)
}

/// Whether the turn is old enough for OpenCode to have swept its snapshots out of the store.
fn may_be_swept(db: &Db, turn: &Turn) -> Result<bool> {
    let sql = format!("SELECT CAST(time_created AS INTEGER) FROM {} WHERE id = ?1", turn.rows.table);
    let created = sqlite::count(db.connection, &sql, [&turn.id])?.cast_signed();
    Ok(SNAPSHOTS_LAST.has_passed(created, units::now()))
}
