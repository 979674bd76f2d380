//! Restores one session from its archive entries, after checking that they fit the database as it is now.

use anyhow::{Context, Result, bail, ensure};

use super::carry_over::{EarlierEntries, carry_over, old_rows_with};
use super::facts::RestoreFact;
use super::numbering::{self, Numbers};
use super::rows::{self, RowReturn, RowState};
use crate::agents::Restored;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::projects::Projects;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::agents::opencode::schema::turns;
use crate::agents::opencode::snapshots::{self, StoreHistory, swept};
use crate::agents::opencode::undo::restored::ArmedBefore;
use crate::archive::{ArchiveFact, Archived, FileReturn, Record};
use crate::model::{Change, Failure, Problem};
use crate::sqlite;
use crate::sqlite::rows::Misfits;

/// The home and the database into which sessions are restored.
pub struct Destination<'a> {
    pub install: &'a Install,
    pub db: &'a Db<'a>,
    pub history: &'a StoreHistory,
    pub projects: &'a Projects,
    pub earlier: &'a EarlierEntries<'a>,
}

impl Destination<'_> {
    /// Puts back the entries of one session, which come newest first, inside the caller's transaction.
    ///
    /// The outer error means that the transaction has to be rolled back. The inner one means that some rows no longer
    /// fit the database, while the others are back.
    pub fn restore(&self, entries: &[Archived]) -> Result<Restored> {
        let db = self.db;
        let id = &entries[0].session.id;
        require_no_other_version(db, &entries[0])?;

        let mut obstacle = None;
        let mut usable = Vec::new();
        for entry in entries {
            match obstacle_to(db, entry) {
                Some(problem) => obstacle = obstacle.or(Some(problem)),
                None => usable.push(entry),
            }
        }
        let is_absent = db.generation_of(id)?.is_none();
        let base = usable.iter().position(|entry| is_absent && entry.change == Change::DeleteSession);
        if let Some(base) = base {
            // A backup or a repair may have left nothing of the session for the later entries to go back into.
            usable[..=base].rotate_right(1);
        } else if is_absent && let Some(obstacle) = obstacle {
            bail!(obstacle);
        }

        let mut misfits = Misfits::default();
        let mut warnings = Vec::new();
        let mut steps: [Vec<&Archived>; 2] = [Vec::new(), Vec::new()];
        // Entries of 1.x are converted together: first if the session itself comes from there, and otherwise last.
        let is_converted_first = base.is_some() && is_from_before_upgrade(db, usable[0]);
        for entry in usable {
            let is_later = is_from_before_upgrade(db, entry) != is_converted_first;
            steps[usize::from(is_later)].push(entry);
        }
        for step in &steps {
            for entry in step {
                self.restore_entry(id, entry, &mut misfits, &mut warnings)?;
            }
            if step.first().is_some_and(|entry| is_from_before_upgrade(db, entry)) {
                warnings.extend(self.convert(id, step)?);
            }
        }
        // This comes last, because an older entry may mend a row that a newer one could not.
        for entry in steps.iter().flatten() {
            misfits.rewritten.extend(rows_without_attachment(db, entry)?);
        }

        // Undoing a move puts the session back exactly as it was.
        if entries.iter().all(|entry| entry.change != Change::Relocate) {
            warnings.extend(self.projects.list_restored(db, id)?);
        }
        if let Some(obstacle) = obstacle {
            return Ok(Err(obstacle.into()));
        }
        match misfits.verdict() {
            Ok(Some(warning)) => warnings.push(warning),
            Ok(None) => {}
            Err(error) => return Ok(Err(error)),
        }
        Ok(Ok(warnings))
    }

    /// Brings the messages of these 1.x entries into the tables of 2.x. Returns warnings.
    fn convert(&self, id: &str, entries: &[&Archived]) -> Result<Vec<Problem>> {
        // A session that is converted whole must not get back what was restored once and has been taken back since.
        let has_session = self.db.holds_in(self.db.current(), id)?;
        let earlier = if has_session { self.earlier.of(entries[0])? } else { &[] };
        carry_over(self.db, id, &old_rows_with(self.db, id, entries, earlier)?)
    }

    fn restore_entry(
        &self,
        id: &str,
        entry: &Archived,
        misfits: &mut Misfits,
        warnings: &mut Vec<Problem>,
    ) -> Result<()> {
        let db = self.db;
        let needs_conversion = is_from_before_upgrade(db, entry);
        if needs_conversion {
            ensure!(entry.change != Change::Relocate, Problem::of(RestoreFact::MovedBeforeUpgrade));
        } else {
            require_rest_of_session(db, entry)?;
        }
        // The turns since a move have their snapshots under the new path, so they are disarmed. The earlier turns are
        // armed again by the entry's rows.
        if entry.change == Change::Relocate && !is_in_place(self.install, db, entry)? {
            turns::disarm_restored(db, id, None)?;
        }
        let armed_before = if self.has_store_of(entry) { None } else { Some(ArmedBefore::find(db, id)?) };
        self.put_records(entry, needs_conversion, misfits)?;

        let has_disarmed = match armed_before {
            Some(armed_before) => armed_before.disarm_others(db)?,
            None => self.disarm_pruned_turns(id, entry)?,
        };
        if has_disarmed {
            warnings.push(snapshots::undo_is_disarmed(&entry.session.project));
        }
        let edition = self.install.edition;
        if entry.pending_revert && !needs_conversion && edition.reverts_in(db.current()).redo_needs_snapshots {
            let id = entry.session.id.clone();
            warnings.push(Problem::of(RestoreFact::RedoNeedsSnapshots { id, agent: edition.id }));
        }
        Ok(())
    }

    /// Puts back the entry's rows and files. Of rows that are converted later, only the project goes back as it is.
    fn put_records(&self, entry: &Archived, needs_conversion: bool, misfits: &mut Misfits) -> Result<()> {
        let db = self.db;
        let is_merge = entry.change != Change::DeleteSession || db.generation_of(&entry.session.id)?.is_some();
        let numbers =
            if is_merge && !needs_conversion { numbering::make_room_for_entry(db, entry)? } else { Numbers::new() };
        let mut rows = RowReturn { db, entry, is_merge, numbers, misfits };
        let mut files = FileReturn::to(&self.install.data);
        entry.read(|record| match record {
            Record::Row(row) if needs_conversion && row.table != "project" => Ok(()),
            Record::Row(row) => rows.put_back(&row).with_context(|| Failure::CannotPutRowBack(row.table.to_string())),
            Record::File(head) if !head.file.starts_with("storage/") => {
                bail!(Failure::FileOutsideStorage(head.file.to_string()))
            }
            file_record => files.take(file_record),
        })?;
        files.finish()?;
        Ok(())
    }

    /// Whether the session still has the store in which the entry's turns have their snapshots.
    fn has_store_of(&self, entry: &Archived) -> bool {
        // The runs of another home say nothing about the stores of this one.
        let archived_by = if entry.stranger.is_none() { Some(entry.run.as_str()) } else { None };
        self.history.has_snapshots(&entry.session.project_id, archived_by)
            && !self.history.has_moved(&entry.session.id, &entry.run)
    }

    /// Keeps a turn that the janitor has disarmed so, if its snapshot has been pruned since. All else comes back as it
    /// was. Returns whether there was such a turn.
    fn disarm_pruned_turns(&self, id: &str, entry: &Archived) -> Result<bool> {
        let arms_turns = matches!(entry.change, Change::DisarmUndo | Change::Relocate);
        if !arms_turns {
            return Ok(false);
        }
        let swept = swept::find(self.db, &self.install.data, Some(id), |_doubt| {})?;
        match swept.values().next().and_then(|sessions| sessions.get(id)) {
            Some(trees) => turns::disarm_restored(self.db, id, Some(trees)),
            None => Ok(false),
        }
    }
}

/// Names for the rows that still lack an attachment which the entry has. The agent has written them since, with our
/// note in them.
fn rows_without_attachment(db: &Db, entry: &Archived) -> Result<Vec<String>> {
    let mut names = Vec::new();
    if entry.change != Change::StripAttachments || is_from_before_upgrade(db, entry) {
        return Ok(names);
    }
    entry.read(|record| {
        if let Record::Row(row) = record
            && db.schema.has_table(&row.table)
            && rows::lacks_attachment(db, &row)?
        {
            names.push(rows::name_of(&row));
        }
        Ok(())
    })?;
    Ok(names)
}

/// Whether every row and file of the entry is in the home, so that a restore would change nothing.
pub fn is_in_place(install: &Install, db: &Db, entry: &Archived) -> Result<bool> {
    let mut is_all_there = true;
    entry.read(|record| {
        let is_there = match record {
            Record::Row(row) => row.note.shared || rows::state_of(db, &row)? == RowState::Present,
            Record::File(head) => install.data.join(head.file).item()?.is_some(),
            Record::Bytes { .. } => true,
        };
        is_all_there &= is_there;
        Ok(())
    })?;
    Ok(is_all_there)
}

/// Fails if the entry is from another home, and would mix that home's version of the session into this one's.
///
/// Clones of one home start with the same sessions, and each goes on with them in its own way. So of another home's
/// messages, only those fit that come before all that are here.
fn require_no_other_version(db: &Db, entry: &Archived) -> Result<()> {
    let Some(generation) = db.generation_of(&entry.session.id)? else {
        return Ok(());
    };
    if entry.stranger.is_none() {
        return Ok(());
    }
    let sql = format!("SELECT min(time_created) FROM {} WHERE session_id = ?1", generation.messages);
    let earliest_here = sqlite::count(db.connection, &sql, [&entry.session.id])?.cast_signed();
    entry.read(|record| {
        if let Record::Row(row) = record
            && row.table == generation.messages
            && rows::state_of(db, &row)? == RowState::Missing
        {
            let created = row.get("time_created").and_then(|time| time.as_i64().ok());
            let is_earlier = created.is_none_or(|created| created <= earliest_here);
            ensure!(is_earlier, Problem::of(RestoreFact::OtherVersionIsHere));
        }
        Ok(())
    })
}

/// Why the entry cannot go back into this database, if there is a reason.
fn obstacle_to(db: &Db, entry: &Archived) -> Option<Problem> {
    if !is_from_before_upgrade(db, entry) && !fits_generation(db, entry) {
        return Some(Problem::of(RestoreFact::GenerationDiffers {
            archived: entry.layout.clone(),
            present: db.name(),
        }));
    }
    entry.content.is_none().then(|| Problem::of(ArchiveFact::ContentIsGone))
}

/// Whether the entry's rows can go back as they are, and would not land in tables that OpenCode does not read.
pub fn fits_generation(db: &Db, entry: &Archived) -> bool {
    let current = db.current();
    let is_same_generation = entry.layout == current.name || entry.layout == current.name_after_upgrade;
    // An old copy that was dropped goes back into the old tables, where it was not read before either.
    is_same_generation || entry.change == Change::DropImported
}

/// Fails if the entry has only a part of a session that is gone.
fn require_rest_of_session(db: &Db, entry: &Archived) -> Result<()> {
    let id = &entry.session.id;
    let is_partial = matches!(entry.change, Change::TrimSession | Change::StripDiffs | Change::StripAttachments);
    if is_partial && db.generation_of(id)?.is_none() {
        bail!(Problem::of(RestoreFact::RestOfSessionIsGone { id: id.clone() }));
    }
    Ok(())
}

/// Whether the entry holds a conversation of 1.x, while a later generation works in the database now.
pub fn is_from_before_upgrade(db: &Db, entry: &Archived) -> bool {
    let is_conversation = !matches!(entry.change, Change::DropImported | Change::RemoveOrphanEvents);
    is_conversation && entry.layout == GENERATIONS[0].name && db.current() != GENERATIONS[0]
}
