//! Images and instructions, which sessions share and which go with their last user.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use anyhow::Result;

use crate::agents::opencode::events;
use crate::agents::opencode::schema::database::Db;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct SharedRow {
    pub(super) is_instruction: bool,
    pub(super) hash: String,
}

impl SharedRow {
    /// An instruction's users are found by a scan, which is too slow beside a live agent; those few bytes stay.
    pub fn delete_unused(rows: BTreeSet<Self>, db: &Db, may_scan: bool) -> Result<()> {
        let mut unused = Vec::new();
        for row in rows {
            let may_go = if row.is_instruction {
                may_scan
            } else {
                !db.exists("SELECT 1 FROM blob_ref WHERE hash = ?1", &row.hash)?
            };
            unused.extend(may_go.then_some(row));
        }
        let mut places = Vec::new();
        if unused.iter().any(|row| row.is_instruction) {
            places.extend([("instruction_state", "initial_values"), ("instruction_state", "current_values")]);
        }
        for (table, column) in [("session_inbox", "payload"), (events::TABLE, "data")] {
            if !unused.is_empty() && db.current().has_blobs && db.schema.has_columns(table, &[column])? {
                places.push((table, column));
            }
        }
        for (row, _) in unused.iter().zip(mentioned(&unused, &places, db)?).filter(|(_, is_mentioned)| !is_mentioned) {
            let table = if row.is_instruction { "instruction_blob" } else { "blob" };
            db.connection.prepare_cached(&format!("DELETE FROM {table} WHERE hash = ?1"))?.execute([&row.hash])?;
        }
        Ok(())
    }
}

/// Whether each row's hash stands anywhere in these columns. One scan serves them all.
fn mentioned(rows: &[SharedRow], places: &[(&str, &str)], db: &Db) -> Result<Vec<bool>> {
    let mut is_mentioned = vec![false; rows.len()];
    if places.is_empty() {
        return Ok(is_mentioned);
    }
    let hashes =
        AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(rows.iter().map(|row| &row.hash))?;
    for (table, column) in places {
        let mut statement = db.connection.prepare_cached(&format!("SELECT CAST({column} AS TEXT) FROM {table}"))?;
        let mut texts = statement.raw_query();
        while let Some(text) = texts.next()? {
            for found in hashes.find_overlapping_iter(text.get_ref(0)?.as_bytes_or_null()?.unwrap_or_default()) {
                is_mentioned[found.pattern().as_usize()] = true;
            }
        }
    }
    Ok(is_mentioned)
}
