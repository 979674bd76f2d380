//! Reads back whether the home has what a session's archive entries hold.

use std::collections::HashSet;

use anyhow::Result;

use super::carry_over::{EarlierEntries, old_rows_with};
use super::conversion::{Extent, convert};
use super::gaps;
use super::rows::{self, RowState, name_of};
use super::session::{fits_generation, is_from_before_upgrade};
use crate::agents::opencode::events;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::undo_rows::UndoRows;
use crate::archive::{Archived, Record, StoredRow};
use crate::model::Change;

/// Tells for each entry of one session whether the home has all of it. The entries come newest first.
pub fn read_back(install: &Install, db: &Db, earlier: &EarlierEntries, entries: &[Archived]) -> Result<Vec<bool>> {
    let mut converted_answers = converted_are_back(db, earlier, entries)?.into_iter();
    let mut check = Check { install, db, still_edited: HashSet::new() };
    let mut answers = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let is_back = if entry.content.is_none() {
            false
        } else if is_from_before_upgrade(db, entry) {
            converted_answers.next() == Some(true) && check.has_records(entry, Rows::Skip)?
        } else if entry.change == Change::Relocate && has_move(&entries[index + 1..]) {
            // An earlier move has been undone on top of this one, and only that one says where the session belongs.
            true
        } else {
            fits_generation(db, entry) && check.has_records(entry, Rows::Compare)?
        };
        answers.push(is_back);
    }
    Ok(answers)
}

fn has_move(entries: &[Archived]) -> bool {
    entries.iter().any(|entry| entry.change == Change::Relocate)
}

/// The answers for those entries that are from 1.x and have content. What counts for them is what 2.x reads.
fn converted_are_back(db: &Db, earlier: &EarlierEntries, entries: &[Archived]) -> Result<Vec<bool>> {
    let is_converted = |entry: &&Archived| entry.content.is_some() && is_from_before_upgrade(db, entry);
    let converted: Vec<&Archived> = entries.iter().filter(is_converted).collect();
    let id = &entries[0].session.id;
    if converted.is_empty() || !db.holds_in(db.current(), id)? {
        return Ok(vec![false; converted.len()]);
    }
    let old = old_rows_with(db, id, &converted, earlier.of(&entries[0])?)?;
    gaps::are_filled(db, &old, &convert(&old.messages, Extent::EarlierMessages))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rows {
    Compare,
    Skip,
}

/// The comparison of one session's entries with the home.
struct Check<'a> {
    install: &'a Install,
    db: &'a Db<'a>,
    /// The rows that are still as a later edit left them. Under that edit, an earlier one cannot have been taken back.
    still_edited: HashSet<String>,
}

impl Check<'_> {
    fn has_records(&mut self, entry: &Archived, rows: Rows) -> Result<bool> {
        let mut has_all = true;
        entry.read(|record| {
            has_all &= match record {
                Record::Row(row) => rows == Rows::Skip || !counts(entry, &row) || self.has_row(entry, &row)?,
                Record::File(head) => self.install.data.join(head.file).item()?.is_some(),
                Record::Bytes { .. } => true,
            };
            Ok(())
        })?;
        Ok(has_all)
    }

    fn has_row(&mut self, entry: &Archived, row: &StoredRow) -> Result<bool> {
        let is_edit = row.note.changed.is_some();
        match rows::state_of(self.db, row)? {
            // The patches or the path of a row that is gone are of no use.
            RowState::Missing => Ok(matches!(entry.change, Change::StripDiffs | Change::Relocate)),
            RowState::Edited => {
                self.still_edited.insert(name_of(row));
                Ok(false)
            }
            RowState::Present if rows::is_outdated(self.db, entry, row)? => Ok(false),
            RowState::Present if is_edit && self.still_edited.contains(&name_of(row)) => Ok(false),
            RowState::Present if entry.change == Change::StripAttachments => Ok(!rows::lacks_attachment(self.db, row)?),
            RowState::Present => Ok(true),
        }
    }
}

/// Whether the entry is incomplete without this row.
fn counts(entry: &Archived, row: &StoredRow) -> bool {
    if row.table == events::TABLE {
        // A session's events repeat its rows, and any pass may prune them.
        return entry.change == Change::RemoveOrphanEvents;
    }
    if entry.change == Change::Relocate {
        // The turns stay disarmed if their snapshots are gone.
        return UndoRows::of_table(&row.table).is_none();
    }
    !row.note.shared || row.table == "blob"
}
