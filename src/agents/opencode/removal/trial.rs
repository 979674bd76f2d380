//! Trying a removal out in memory, to learn what its rows take in the archive and which of their pages come free.

use anyhow::{Result, bail};
use rusqlite::types::ValueRef;

use super::Removal;
use crate::agents::opencode::schema::edit::Edit;
use crate::archive::{Changed, Gauge, RowNote, Sink, packed_share, sample_of};
use crate::model::{Forecast, Pages};
use crate::sqlite::rows::{Columns, Selection, value_of};
use crate::sqlite::{Sweep, unsigned};

/// This much of one table's rows is compressed, and stands for the rest. It is as far as the archive looks back for
/// repeats, so copies of a large file count as little here as they do there.
const TRIED_BYTES: u64 = 2 << 20;

/// Ends the reading of a table's rows early.
#[derive(Debug, thiserror::Error)]
#[error("enough rows have been read")]
struct Enough;

impl Removal<'_> {
    /// Works out what comes of this removal, after the events of `pruned` have gone. It writes nothing.
    pub fn try_out(&self, pruned: Option<&Sweep>) -> Result<Forecast> {
        let mut trial = Trial { removal: self, gauge: Gauge::new()?, pages: Pages::read(self.db.connection)? };
        let mut forecast = Forecast::default();
        for rows in self.shared.iter().chain(&self.rows.members) {
            let mut rows = rows.clone();
            if let Some(sweep) = pruned.filter(|sweep| sweep.table == rows.table) {
                rows.condition = format!("({}) AND ({}) IS NOT TRUE", rows.condition, sweep.goes);
            }
            let mut of_rows = trial.of_rows(&rows, None)?;
            // Shared rows are archived, but most of them stay.
            if self.rows_in(&rows.table).is_none() {
                of_rows.slack_bytes = 0;
            }
            forecast += of_rows;
        }
        for edit in &self.edits {
            forecast += trial.of_rows(&edit.selection(), Some((edit.column, &edit.replacement)))?;
            forecast.repacking_bytes += trial.repacking_by(edit)?;
        }
        forecast.archive_bytes += trial.of_files()?;
        Ok(forecast)
    }

    /// What the files take on the disk, which is more than their length.
    pub fn bytes_of_files_on_disk(&self) -> u64 {
        self.files.iter().map(|file| file.stat.disk).sum()
    }

    pub fn length_of_files(&self) -> u64 {
        self.files.iter().map(|file| file.stat.len).sum()
    }
}

struct Trial<'a> {
    removal: &'a Removal<'a>,
    gauge: Gauge,
    pages: Pages,
}

impl Trial<'_> {
    /// For rows that are edited, `edit` has the column and the SQL for its new value.
    fn of_rows(&mut self, rows: &Selection, edit: Option<(&str, &str)>) -> Result<Forecast> {
        let removal = self.removal;
        let (schema, parameters) = (&removal.db.schema, removal.parameters());
        let mut tried_bytes = 0;
        let mut tried = Forecast::default();
        let mut room_in_leaf = 0;
        let replacement = edit.map_or("NULL", |(_, replacement)| replacement);
        let outcome = rows.each(schema, &parameters, replacement, |rowid, columns, new_value| {
            if tried_bytes >= TRIED_BYTES {
                bail!(Enough);
            }
            let shortened: Vec<_> = columns.iter().map(|&(name, value)| (name, start_of(value))).collect();
            tried_bytes += size_of(&shortened);
            let mut note = RowNote { shared: false, changed: None };
            if let Some((column, _)) = edit {
                note.changed = Some(Changed::new(column, new_value));
                let size = size_of(columns);
                let new_size = size - value_of(columns, column).map_or(0, length_of) + length_of(new_value);
                tried.stranded_bytes += self.pages.stranded_by_edit(size, new_size);
            } else {
                let (_, unused_bytes) = self.pages.append_row(size_of(columns), &mut room_in_leaf);
                tried.slack_bytes += unused_bytes;
            }
            Sink::new(&mut self.gauge, &removal.session).row(&rows.table, rowid, &shortened, &note)
        });
        if let Err(error) = outcome
            && !error.is::<Enough>()
        {
            return Err(error);
        }
        tried.archive_bytes = self.gauge.take_packed_bytes()?;
        if tried_bytes < TRIED_BYTES {
            return Ok(tried);
        }
        let (_, all_bytes) = rows.measure(schema, &parameters)?;
        Ok(tried.scaled(all_bytes, tried_bytes))
    }

    /// How much less room a rebuild leaves unused once the rows are edited. The other rows of the session count too,
    /// since they share pages with these.
    fn repacking_by(&self, edit: &Edit) -> Result<i64> {
        let Edit { table, owner_column, column, replacement, .. } = edit;
        let row_size = &self.removal.db.schema.table(table)?.row_size;
        let condition = edit.selection().condition;
        let saving = format!("iif({condition}, octet_length({column}) - octet_length({replacement}), 0)");
        let sql = format!("SELECT {row_size}, {saving} FROM {table} WHERE {owner_column} = ?1");
        let rows = self.removal.query(&sql, |row| Ok((unsigned(row, 0)?, unsigned(row, 1)?)))?;

        let (mut room_before, mut room_after) = (0, 0);
        let mut gain = 0;
        for (bytes, saved_bytes) in rows {
            let (_, unused_before) = self.pages.append_row(bytes, &mut room_before);
            let (_, unused_after) = self.pages.append_row(bytes.saturating_sub(saved_bytes), &mut room_after);
            gain += unused_before.cast_signed() - unused_after.cast_signed();
        }
        Ok(gain)
    }

    /// What the files take in the archive.
    fn of_files(&mut self) -> Result<u64> {
        let mut archive_bytes = 0.0;
        let mut tried_bytes = 0;
        let mut small_bytes = 0;
        for file in &self.removal.files {
            if file.stat.len > TRIED_BYTES {
                archive_bytes += file.stat.len as f64 * packed_share(sample_of(file));
                continue;
            }
            small_bytes += file.stat.len;
            if tried_bytes < TRIED_BYTES {
                tried_bytes += file.stat.len;
                Sink::new(&mut self.gauge, &self.removal.session).whole_file(file)?;
            }
        }
        archive_bytes += self.gauge.take_packed_bytes()? as f64 * small_bytes as f64 / tried_bytes.max(1) as f64;
        Ok(archive_bytes as u64)
    }
}

/// Cuts a giant value short, between two characters.
fn start_of(value: ValueRef) -> ValueRef {
    const LENGTH: usize = TRIED_BYTES as usize;
    let starts_character = |byte: &u8| byte & 0b1100_0000 != 0b1000_0000;
    match value {
        ValueRef::Text(text) if text.len() > LENGTH => {
            ValueRef::Text(&text[..text[..=LENGTH].iter().rposition(starts_character).unwrap_or(LENGTH)])
        }
        ValueRef::Blob(bytes) if bytes.len() > LENGTH => ValueRef::Blob(&bytes[..LENGTH]),
        other => other,
    }
}

fn size_of(columns: &Columns) -> u64 {
    // Each column has a byte for its type.
    columns.iter().map(|&(_, value)| 1 + length_of(value)).sum()
}

/// About as many bytes as SQLite stores for the value. The numbers in these rows are mostly times.
fn length_of(value: ValueRef) -> u64 {
    const BYTES_OF_A_TIME: u64 = 6;
    match value {
        ValueRef::Null => 0,
        ValueRef::Integer(_) | ValueRef::Real(_) => BYTES_OF_A_TIME,
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => bytes.len() as u64,
    }
}
