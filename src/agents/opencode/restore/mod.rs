//! Putting archived rows and files back.

pub mod backups;
mod carry_over;
mod conversion;
pub mod strays;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::types::ValueRef;

use self::carry_over::{carry_over, old_rows};
use crate::agents::Restored;
use crate::agents::opencode::config::setting;
use crate::agents::opencode::events::{self, event_block};
use crate::agents::opencode::install::Install;
use crate::agents::opencode::removal::ATTACHMENT_NOTE;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::agents::opencode::schema::turns;
use crate::agents::opencode::schema::undo_rows::{UndoRows, undo_other_edit};
use crate::agents::opencode::snapshots::{self, StoreHistory, swept};
use crate::agents::opencode::undo::bookmark::{self, UnsavedBookmarks};
use crate::agents::opencode::undo::restored;
use crate::archive::{Archive, Archived, Changed, FileReturn, Record, StoredRow};
use crate::model::{Change, Problem, Refusal, busy};
use crate::sqlite::rows::{Misfits, Twin, insert_missing};
use crate::sqlite::{self, Groups, LARGEST_LIVE_CHANGE, Needs, Writer, explained, quoted};
use crate::sys;
use crate::sys::progress::Progress;

pub fn restore_sessions(
    install: &Install,
    archive: &Archive,
    unsaved_bookmarks: &UnsavedBookmarks,
    sessions: &[Vec<Archived>],
    run: crate::agents::RunContext,
    done: &mut dyn FnMut(Restored),
) {
    let mut settled = 0;
    let mut restore_all = || -> Result<()> {
        let are_snapshots_off = setting::are_snapshots_off(install);
        let writer = open_for_restoring(install, &install.database_for(&sessions[0][0])?, run)?;
        bookmark::reset_bookmarks(install, unsaved_bookmarks)?;
        let (db, history) = (Db::recognise(&writer.connection)?, snapshots::store_history(install, archive));
        let mut progress = Progress::start(&"restoring", sessions.len() as u64);
        let mut groups = Groups::of(&writer, sessions.iter().map(|entries| bytes_of(entries)));
        while settled < sessions.len() {
            writer.require_small_wal()?;
            let mut remarks = Vec::new();
            let put = |at: usize| {
                remarks.truncate(at - settled);
                let mut restored = restore_session(install, &writer, &db, &sessions[at], &history)?;
                if are_snapshots_off {
                    let warning = restored::disarm_restored_session(install, &db, &sessions[at][0].session.id)?;
                    if let Ok(warnings) = &mut restored {
                        warnings.extend(warning);
                    }
                }
                remarks.push(restored);
                Ok(())
            };
            let Some((group, tried)) = groups.next(put, || Ok(())) else { break };
            match tried.and_then(|transaction| transaction.commit()) {
                Ok(()) => remarks.into_iter().for_each(&mut *done),
                Err(error) => group.clone().for_each(|_| done(Err(copy_of(&error)))),
            }
            settled = group.end;
            progress.reach(settled as u64);
            // The sessions are back, whatever becomes of the checkpoint.
            let _ = writer.let_others_write();
        }
        // The rows are durable in the WAL either way.
        let _ = writer.truncate_wal();
        Ok(())
    };
    if let Err(error) = restore_all() {
        sessions[settled..].iter().for_each(|_| done(Err(copy_of(&error))));
    }
}

pub fn open_for_restoring(install: &Install, path: &Path, run: crate::agents::RunContext) -> Result<Writer> {
    let live = run.policy.mode.live;
    let could_be_live = !live && sys::untrusted_locks(path).is_none();
    ensure!(
        !(could_be_live && install.is_running()),
        busy(format!("{} is running; stop it, or add --live", install.title()))
    );
    let open = || {
        let mut writer =
            sqlite::open_for_writing(run.lock, path, install, Needs { beside_agent: live, ..Needs::default() })?;
        writer.require_sound(Some(events::TABLE))?;
        Ok(writer)
    };
    open().map_err(|error| explained(error, path))
}

pub fn require_small_if_live(install: &Install, writer: &Writer, bytes: u64) -> Result<()> {
    ensure!(
        bytes <= LARGEST_LIVE_CHANGE.0 || !writer.is_open_elsewhere()?,
        busy(format!("over {LARGEST_LIVE_CHANGE}, too much to restore while {} runs; stop it", install.title()))
    );
    Ok(())
}

/// Inside the caller's transaction. Returns how it will have gone once that commits.
fn restore_session(
    install: &Install,
    writer: &Writer,
    db: &Db,
    entries: &[Archived],
    history: &StoreHistory,
) -> Result<Restored> {
    require_small_if_live(install, writer, bytes_of(entries))?;
    let (mut misfits, mut warnings) = (Misfits::default(), Vec::new());
    put_entries(install, db, entries, history, &mut misfits, &mut warnings)?;
    Ok(misfits.verdict().map(|more| warnings.into_iter().chain(more).collect()))
}

fn put_entries(
    install: &Install,
    db: &Db,
    entries: &[Archived],
    history: &StoreHistory,
    misfits: &mut Misfits,
    warnings: &mut Vec<Problem>,
) -> Result<()> {
    require_no_other_version(db, &entries[0])?;
    let id = &entries[0].session.id;
    for entry in entries {
        let is_old = is_before_upgrade(db, entry);
        if is_old && entry.change == Change::Relocate {
            bail!(Problem::new("it was moved before the upgrade to 2.x").hint("`relocate NEW OLD` moves it back"));
        } else if !is_old {
            require_fit(db, entry)?;
        }
        // The turns since the move have their snapshots under the new path. The earlier ones get their lists back.
        if entry.change == Change::Relocate && !is_in_place(install, db, entry)? {
            turns::disarm_restored(db, id, None)?;
        }
        let mut files = FileReturn::to(&install.data);
        entry.read(|record| match record {
            Record::Row(row) if is_old && row.table != "project" => Ok(()),
            Record::Row(row) => {
                put_row(db, &row, misfits).with_context(|| format!("cannot put a row back into {}", row.table))
            }
            Record::File(head) if !head.file.starts_with("storage/") => {
                bail!("the archive names a file outside storage/: {}", head.file)
            }
            of_a_file => files.take(of_a_file),
        })?;
        files.finish()?;
        let (project, since) = (&entry.session.project_id, Some(&*entry.run).filter(|_| entry.stranger.is_none()));
        let is_store_gone = !history.has_snapshots(project, since) || history.has_moved(id, &entry.run);
        // What was disarmed stays so if its snapshots are gone. All else comes back as it was.
        let would_arm = matches!(entry.change, Change::DisarmUndo | Change::Relocate) && !is_store_gone;
        let swept = if would_arm { swept::find(db, &install.data, Some(id), drop)?.into_values().next() } else { None };
        let trees = swept.as_ref().and_then(|sessions| sessions.get(id));
        if (is_store_gone || trees.is_some()) && turns::disarm_restored(db, id, trees)? {
            warnings.push(snapshots::undo_is_disarmed(&entry.session.project));
        }
        if entry.pending_revert && !is_old && install.edition.reverts_in(db.current()).redo_needs_snapshots {
            let what = format!("{} has a pending revert, and its Redo fails if snapshots are off", entry.session.id);
            let hint = format!("run `clean{} --snapshots enable` before you Redo", install.edition.id.flag());
            warnings.push(Problem::new(what).hint(hint));
        }
    }
    let old: Vec<_> = entries.iter().filter(|entry| is_before_upgrade(db, entry)).collect();
    if !old.is_empty() {
        warnings.extend(carry_over(db, id, &old_rows(db, id, &old)?)?);
    }
    Ok(())
}

/// Of entries from one database. It is opened once, because each opening reads all of a WAL that was left behind.
pub fn are_in_place(install: &Install, entries: &[Archived]) -> Result<Vec<Result<bool>>> {
    let path = entries.first().and_then(|entry| install.database_of(entry)).context("its database is not here")?;
    sqlite::read(&path, |connection| {
        let db = Db::recognise(connection)?;
        Ok(entries.iter().map(|entry| is_in_place(install, &db, entry)).collect())
    })
}

fn is_in_place(install: &Install, db: &Db, entry: &Archived) -> Result<bool> {
    let mut is_in_place = true;
    entry.read(|record| {
        is_in_place &= match record {
            Record::Row(row) => row.note.shared || state_of(db, &row)? == RowState::Present,
            Record::File(head) => install.data.join(head.file).item()?.is_some(),
            Record::Bytes { .. } => true,
        };
        Ok(())
    })?;
    Ok(is_in_place)
}

fn bytes_of(entries: &[Archived]) -> u64 {
    entries.iter().map(|entry| entry.bytes).fold(0, u64::saturating_add)
}

fn copy_of(error: &anyhow::Error) -> anyhow::Error {
    if Refusal::behind(error).is_some() { busy(error.to_string()) } else { Problem::from(error).into() }
}

/// Clones of one home have the same sessions, and go on with them in their own ways. Of another home's messages,
/// only those fit that come before all that are here.
fn require_no_other_version(db: &Db, entry: &Archived) -> Result<()> {
    let Some(generation) = db.generation_of(&entry.session.id)?.filter(|_| entry.stranger.is_some()) else {
        return Ok(());
    };
    let sql = format!("SELECT min(time_created) FROM {} WHERE session_id = ?1", generation.messages);
    let first = sqlite::count(db.connection, &sql, [&entry.session.id])?.cast_signed();
    entry.read(|record| match record {
        Record::Row(row) if row.table == generation.messages && state_of(db, &row)? == RowState::Missing => {
            let problem = Problem::new("it was archived in another home, and this one has its own version of it");
            let is_earlier = row.get("time_created").and_then(|time| time.as_i64().ok()) <= Some(first);
            ensure!(is_earlier, problem.hint("restore it in that home, or into one that does not have it"));
            Ok(())
        }
        _ => Ok(()),
    })
}

/// Fails where the rows would land in tables that OpenCode does not read, or hang from a session that is gone.
fn require_fit(db: &Db, entry: &Archived) -> Result<()> {
    let id = &entry.session.id;
    let current = db.current();
    if ![current.name, current.name_after_upgrade].contains(&&*entry.layout) && entry.change != Change::DropImported {
        let problem = Problem::new(format!(
            "it was archived from a {} database, and this one is {}, which would not read its rows",
            entry.layout,
            db.name()
        ));
        bail!(problem.hint("restore it into a home of that generation; `show`, `search` and `export` still read it"));
    }
    let needs_rest = matches!(entry.change, Change::TrimSession | Change::StripDiffs | Change::StripAttachments);
    ensure!(!needs_rest || db.generation_of(id)?.is_some(), rest_is_gone(id));
    Ok(())
}

pub fn rest_is_gone(id: &str) -> Problem {
    Problem::new("the rest of the session is no longer in the database")
        .hint(format!("`show {id} --dump --all` reads what the archive has"))
}

/// Whether 1.x had it, and a later generation works in the database now.
fn is_before_upgrade(db: &Db, entry: &Archived) -> bool {
    let is_conversation = !matches!(entry.change, Change::DropImported | Change::RemoveOrphanEvents);
    is_conversation && entry.layout == GENERATIONS[0].name && db.current() != GENERATIONS[0]
}

#[derive(PartialEq, Eq)]
enum RowState {
    Missing,
    /// There, just as our edit left it.
    Edited,
    Present,
}

fn state_of(db: &Db, row: &StoredRow) -> Result<RowState> {
    if !db.schema.has_table(&row.table) {
        return Ok(RowState::Missing);
    }
    if let Some(changed) = &row.note.changed
        && twin(db, row, true)?.get(&db.schema, &quoted(&changed.column), |now| changed.has_left(now))? == Some(true)
    {
        // A row with the old key may have been made anew.
        let is_taken = changed.key.is_some() && twin(db, row, false)?.get(&db.schema, "1", |_| ())?.is_some();
        return Ok(if is_taken { RowState::Present } else { RowState::Edited });
    }
    if with_present_undo(db, row)?.is_some() {
        return Ok(RowState::Edited);
    }
    Ok(twin(db, row, false)?.get(&db.schema, "1", |_| RowState::Present)?.unwrap_or(RowState::Missing))
}

/// The archived `data` of a row that is as our edit left it, but for having been disarmed or armed again since.
fn with_present_undo(db: &Db, row: &StoredRow) -> Result<Option<Vec<u8>>> {
    let archived = row.get("data").and_then(|data| data.as_bytes().ok());
    let Some((changed, archived)) = row.note.changed.as_ref().zip(archived) else { return Ok(None) };
    if changed.column != "data" || UndoRows::of_table(&row.table).is_none() {
        return Ok(None);
    }
    let undo = |now: ValueRef| match now.as_bytes() {
        Ok(bytes) if !changed.has_left(now) => undo_other_edit(changed, archived, bytes),
        _ => None,
    };
    Ok(twin(db, row, false)?.get(&db.schema, "data", undo)?.flatten())
}

/// The row with the same key, or with the key that our edit gave it.
fn twin<'a>(db: &Db, row: &'a StoredRow, is_edited: bool) -> Result<Twin<'a>> {
    let mut columns = row.columns();
    if let Some(Changed { column, key: Some(key), .. }) = row.note.changed.as_ref().filter(|_| is_edited) {
        columns.iter_mut().filter(|(name, _)| name == column).for_each(|(_, value)| *value = key.as_str().into());
    }
    Ok(Twin::of(&row.table, db.schema.table(&row.table)?, &columns))
}

/// Never overwrites anything newer.
fn put_row(db: &Db, row: &StoredRow, misfits: &mut Misfits) -> Result<()> {
    match row.note.changed.as_ref().and_then(|changed| Some((&changed.column, row.get(&changed.column)?))) {
        Some((column, value)) if state_of(db, row)? == RowState::Edited => {
            let adjusted = with_present_undo(db, row)?;
            twin(db, row, true)?.set(&db.schema, column, adjusted.as_deref().map_or(value, ValueRef::Text))
        }
        Some((column, archived)) => {
            let has_note = |value: ValueRef| value.as_str().is_ok_and(|it| it.contains(ATTACHMENT_NOTE));
            if !has_note(archived) && db.schema.has_table(&row.table) {
                misfits.rewritten +=
                    u64::from(twin(db, row, false)?.get(&db.schema, &quoted(column), has_note)? == Some(true));
            }
            Ok(())
        }
        None => {
            let mut insert = || insert_missing(&db.schema, &row.table, row.rowid, &row.columns(), misfits);
            if row.table == events::TABLE { event_block::lifted(db, insert) } else { insert() }
        }
    }
}
