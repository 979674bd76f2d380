//! Rows that several sessions can share, which are images and instructions. Such a row goes with its last user.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use anyhow::Result;

use super::Removal;
use crate::agents::opencode::events;
use crate::agents::opencode::schema::database::Db;

/// A row of `blob` or of `instruction_blob`, which sessions refer to by its hash.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct SharedRow {
    pub(super) is_instruction: bool,
    pub(super) hash: String,
}

/// A column whose text may mention the hash of a shared row.
struct Column {
    table: &'static str,
    name: &'static str,
}

impl SharedRow {
    /// Deletes those of the `rows` that nothing refers to any more.
    ///
    /// The users of an instruction are found only by a scan, which is too slow beside a running agent. Without
    /// `may_scan`, those few bytes stay.
    pub fn delete_unused(rows: BTreeSet<Self>, db: &Db, may_scan: bool) -> Result<()> {
        let mut candidates = Vec::new();
        for row in rows {
            let may_go = if row.is_instruction {
                may_scan
            } else {
                !db.exists("SELECT 1 FROM blob_ref WHERE hash = ?1", &row.hash)?
            };
            if may_go {
                candidates.push(row);
            }
        }
        if candidates.is_empty() {
            return Ok(());
        }
        let columns = columns_to_scan(&candidates, db)?;
        let mentions = find_mentions(&candidates, &columns, db)?;
        for (row, is_mentioned) in candidates.iter().zip(mentions) {
            if !is_mentioned {
                row.delete(db)?;
            }
        }
        Ok(())
    }

    fn delete(&self, db: &Db) -> Result<()> {
        let table = if self.is_instruction { "instruction_blob" } else { "blob" };
        let sql = format!("DELETE FROM {table} WHERE hash = ?1");
        db.connection.prepare_cached(&sql)?.execute([&self.hash])?;
        Ok(())
    }
}

impl Removal<'_> {
    /// Deletes the sessions from a saved copy of a database, with the shared rows that only they use. This is the one
    /// removal without a receipt, because the user is erasing these sessions from the archive too.
    pub fn erase_sessions(copy: &Db, sessions: &[String]) -> Result<()> {
        let template = Removal::whole(copy)?;
        let mut shared = BTreeSet::new();
        for session in sessions {
            let removal = template.for_session(session);
            shared.extend(removal.shared_blobs()?);
            removal.rows.delete(&copy.schema, &removal.parameters())?;
        }
        SharedRow::delete_unused(shared, copy, true)
    }
}

/// Lists the columns that can refer to one of these rows without a foreign key.
fn columns_to_scan(rows: &[SharedRow], db: &Db) -> Result<Vec<Column>> {
    let mut columns = Vec::new();
    if rows.iter().any(|row| row.is_instruction) {
        columns.push(Column { table: "instruction_state", name: "initial_values" });
        columns.push(Column { table: "instruction_state", name: "current_values" });
    }
    if db.current().has_blobs {
        let queued_prompts = Column { table: "session_inbox", name: "payload" };
        let event_data = Column { table: events::TABLE, name: "data" };
        for column in [queued_prompts, event_data] {
            if db.schema.has_columns(column.table, &[column.name])? {
                columns.push(column);
            }
        }
    }
    Ok(columns)
}

/// Returns for each row whether its hash stands anywhere in these columns. One scan serves all rows.
fn find_mentions(rows: &[SharedRow], columns: &[Column], db: &Db) -> Result<Vec<bool>> {
    let mut is_mentioned = vec![false; rows.len()];
    if columns.is_empty() {
        return Ok(is_mentioned);
    }
    let hashes = rows.iter().map(|row| &row.hash);
    let searcher = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(hashes)?;
    for Column { table, name } in columns {
        let mut statement = db.connection.prepare_cached(&format!("SELECT CAST({name} AS TEXT) FROM {table}"))?;
        let mut cells = statement.raw_query();
        while let Some(cell) = cells.next()? {
            let text = cell.get_ref(0)?.as_bytes_or_null()?.unwrap_or_default();
            for found in searcher.find_overlapping_iter(text) {
                is_mentioned[found.pattern().as_usize()] = true;
            }
        }
    }
    Ok(is_mentioned)
}
