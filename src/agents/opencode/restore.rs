//! Putting archived rows and files back.

use anyhow::{Context, Result, bail, ensure};

use super::database::Db;
use super::generations::GENERATIONS;
use super::removal::Removal;
use super::snapshots::{self, StoreHistory};
use super::{OpenCode, event_block, events, swept};
use crate::agents::{Agent, Restored};
use crate::archive::{Archived, Changed, FileReturn, Record, StoredRow};
use crate::model::{Change, Problem, Refusal, busy};
use crate::sqlite::rows::{Misfits, Twin, insert_missing};
use crate::sqlite::{self, Access, Groups, LARGEST_LIVE_CHANGE, Writer, explained, quoted};
use crate::sys;
use crate::sys::progress::Progress;

impl OpenCode {
    pub(super) fn restore_sessions(&self, sessions: &[Vec<Archived>], live: bool, done: &mut dyn FnMut(Restored)) {
        let mut settled = 0;
        let mut restore_all = || -> Result<()> {
            let writer = self.open_for_restoring(&sessions[0][0], live)?;
            let (db, history) = (Db::recognise(&writer.connection)?, self.store_history());
            let mut progress = Progress::start("restoring", sessions.len() as u64);
            let mut groups = Groups::of(&writer, sessions.iter().map(|entries| bytes_of(entries)));
            while settled < sessions.len() {
                writer.require_small_wal()?;
                let mut remarks = Vec::new();
                let put = |at: usize| {
                    remarks.truncate(at - settled);
                    self.restore_session(&writer, &db, &sessions[at], &history).map(|said| remarks.push(said))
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

    fn open_for_restoring(&self, entry: &Archived, live: bool) -> Result<Writer> {
        let path = self.database_for(entry)?;
        sqlite::unseen_wal(&path).map_or(Ok(()), Err)?;
        let is_trusted = sys::untrusted_locks(&path).is_none();
        let is_running = self.is_running();
        ensure!(
            !is_running || is_trusted,
            busy("OpenCode is running, and locks cannot be trusted on this mount; stop it")
        );
        ensure!(!is_running || live, busy("OpenCode is running; stop it, or add --live"));
        let open = || {
            let mut writer = Writer::open(&path, if live && is_trusted { Access::Guest } else { Access::Exclusive })?;
            writer.require_sound(Some(events::TABLE))?;
            Ok(writer)
        };
        open().map_err(|error| explained(error, &path))
    }

    /// Inside the caller's transaction. Returns how it will have gone once that commits.
    fn restore_session(
        &self,
        writer: &Writer,
        db: &Db,
        entries: &[Archived],
        history: &StoreHistory,
    ) -> Result<Restored> {
        ensure!(
            bytes_of(entries) <= LARGEST_LIVE_CHANGE.0 || !writer.is_open_elsewhere()?,
            busy(format!("over {LARGEST_LIVE_CHANGE}, too much to restore while OpenCode runs; stop it"))
        );
        let (mut misfits, mut warnings) = (Misfits::default(), Vec::new());
        self.put_entries(db, entries, history, &mut misfits, &mut warnings)?;
        Ok(misfits.verdict().map(|more| warnings.into_iter().chain(more).collect()))
    }

    fn put_entries(
        &self,
        db: &Db,
        entries: &[Archived],
        history: &StoreHistory,
        misfits: &mut Misfits,
        warnings: &mut Vec<Problem>,
    ) -> Result<()> {
        require_no_other_version(db, &entries[0])?;
        for entry in entries {
            require_fit(db, entry)?;
            let mut files = FileReturn::to(&self.data);
            entry.read(|record| match record {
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
            let (id, is_store_gone) = (&entry.session.id, !history.has_snapshots(project, since));
            // What was disarmed stays so if its snapshots are gone. All else comes back as it was.
            let would_arm = entry.change == Change::DisarmUndo && !is_store_gone;
            let swept =
                if would_arm { swept::find(db, &self.data, Some(id), drop)?.into_values().next() } else { None };
            let trees = swept.as_ref().and_then(|sessions| sessions.get(id));
            if (is_store_gone || trees.is_some()) && Removal::disarm_restored(db, id, trees)? {
                warnings.push(snapshots::undo_is_disarmed(&entry.session.project));
            }
            if entry.pending_revert && db.current().redo_needs_snapshots {
                let what =
                    format!("{} has a pending revert, and its Redo fails if snapshots are off", entry.session.id);
                warnings.push(Problem::new(what).hint("set \"snapshot\": true in OpenCode's config before you Redo"));
            }
        }
        Ok(())
    }

    /// Of entries from one database. It is opened once, because each opening reads all of a WAL that was left behind.
    pub(super) fn are_in_place(&self, entries: &[Archived]) -> Result<Vec<Result<bool>>> {
        let path = entries.first().and_then(|entry| self.database_of(entry)).context("its database is not here")?;
        sqlite::read(&path, |connection| {
            let db = Db::recognise(connection)?;
            Ok(entries.iter().map(|entry| self.is_in_place(&db, entry)).collect())
        })
    }

    fn is_in_place(&self, db: &Db, entry: &Archived) -> Result<bool> {
        let mut is_in_place = true;
        entry.read(|record| {
            is_in_place &= match record {
                Record::Row(row) => row.note.shared || state_of(db, &row)? == RowState::Present,
                Record::File(head) => self.data.join(head.file).item()?.is_some(),
                Record::Bytes { .. } => true,
            };
            Ok(())
        })?;
        Ok(is_in_place)
    }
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
        let way_over = if entry.layout == GENERATIONS[0].name {
            format!(
                "\n  To resume it, let OpenCode convert it in a spare home: `export {id} -o old.json`, `opencode import \
                 old.json` with 1.x there, start 2.x there, `opencode session export`, then `opencode session import` here"
            )
        } else {
            String::new()
        };
        bail!(problem.hint(format!(
            "OpenCode imports only exports of its own generation; `show`, `search` and `export` still read it.{way_over}"
        )));
    }
    if matches!(entry.change, Change::TrimSession | Change::StripDiffs) && db.generation_of(id)?.is_none() {
        bail!(
            Problem::new("the rest of the session is no longer in the database")
                .hint(format!("`show {id} --dump --all` reads what the archive has"))
        );
    }
    Ok(())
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
    let twin = Twin::of(&row.table, db.schema.table(&row.table)?, &row.columns());
    let state = match &row.note.changed {
        Some(changed) => twin.get(&db.schema, &quoted(&changed.column), |now| {
            if Changed::new(&changed.column, now) == *changed { RowState::Edited } else { RowState::Present }
        }),
        None => twin.get(&db.schema, "1", |_| RowState::Present),
    };
    Ok(state?.unwrap_or(RowState::Missing))
}

/// Never overwrites anything newer.
fn put_row(db: &Db, row: &StoredRow, misfits: &mut Misfits) -> Result<()> {
    match row.note.changed.as_ref().and_then(|changed| Some((&changed.column, row.get(&changed.column)?))) {
        Some((column, value)) if state_of(db, row)? == RowState::Edited => {
            Twin::of(&row.table, db.schema.table(&row.table)?, &row.columns()).set(&db.schema, column, value)
        }
        Some(_) => Ok(()),
        None => {
            let mut insert = || insert_missing(&db.schema, &row.table, row.rowid, &row.columns(), misfits);
            if row.table == events::TABLE { event_block::lifted(db, insert) } else { insert() }
        }
    }
}
