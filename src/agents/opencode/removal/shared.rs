//! Images and instructions, which sessions share and which go with their last user.

use anyhow::Result;

use crate::agents::opencode::database::Db;
use crate::agents::opencode::events;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct SharedRow {
    pub(super) is_instruction: bool,
    pub(super) hash: String,
}

impl SharedRow {
    /// An instruction's users are found by a scan, which is too slow beside a live agent; those few bytes stay.
    pub fn delete_if_unused(&self, db: &Db, may_scan: bool) -> Result<()> {
        let mut sql = match self.is_instruction {
            true if !may_scan => return Ok(()),
            true => "DELETE FROM instruction_blob WHERE hash = ?1
                     AND NOT EXISTS (SELECT 1 FROM instruction_state WHERE instr(initial_values, ?1) OR instr(current_values, ?1))"
                .to_owned(),
            false => "DELETE FROM blob WHERE hash = ?1 AND NOT EXISTS (SELECT 1 FROM blob_ref WHERE hash = ?1)".to_owned(),
        };
        for (table, column) in [("session_inbox", "payload"), (events::TABLE, "data")] {
            if db.current().has_blobs && db.schema.has_columns(table, &[column])? {
                sql += &format!(" AND NOT EXISTS (SELECT 1 FROM {table} WHERE instr({column}, ?1))");
            }
        }
        db.connection.prepare_cached(&sql)?.execute([&self.hash])?;
        Ok(())
    }
}
