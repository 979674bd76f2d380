//! Rows that stay, with less in them.

use anyhow::Result;

use crate::agents::opencode::database::Db;
use crate::agents::opencode::v1;
use crate::sqlite::rows::Selection;
use crate::sqlite::{self};
use crate::units::Size;

use super::V1_IDS;

/// Rows that stay, with `column` replaced.
pub struct Edit {
    pub(super) table: &'static str,
    session: &'static str,
    pub(super) column: &'static str,
    test: String,
    pub(super) replacement: &'static str,
}

impl Edit {
    /// `json_test` is tried only on valid JSON for which the cheap `gate` holds.
    fn of_json(table: &'static str, gate: &str, json_test: &str, replacement: &'static str) -> Self {
        Self {
            table,
            session: "session_id",
            column: "data",
            test: format!("CASE WHEN {gate} AND json_valid(data) THEN {json_test} END"),
            replacement,
        }
    }

    /// OpenCode sends a fixed text in place of output that it has marked as compacted.
    pub fn compacted_output() -> Self {
        let test = "data ->> 'type' = 'tool' AND data ->> '$.state.status' = 'completed'
                    AND data ->> '$.state.time.compacted' > 0 AND data ->> '$.state.output' <> ''";
        Self::of_json("part", "data GLOB '*compacted*'", test, "json_set(data, '$.state.output', '')")
    }

    /// Undo deletes each listed file that it cannot find in the snapshot. With no files listed it does nothing.
    pub fn undo_lists() -> Self {
        let test = "data ->> 'type' = 'patch' AND json_array_length(data, '$.files') > 0";
        Self::of_json("part", "data GLOB '*patch*'", test, "json_set(data, '$.files', json('[]'))")
    }

    /// The patches that OpenCode shows beside a turn or a session. The model never sees them.
    pub fn diffs_over(db: &Db, limit: Size) -> Result<Vec<Self>> {
        let limit = limit.0.max(2);
        let mut edits = Vec::new();
        if db.has(&v1::GENERATION) {
            let test = format!(
                "json_type(data, '$.summary.diffs') = 'array' AND octet_length(data -> '$.summary.diffs') > {limit}"
            );
            edits.push(Self::of_json(
                "message",
                &format!("octet_length(data) > {limit}"),
                &test,
                "json_set(data, '$.summary.diffs', json('[]'))",
            ));
        }
        for table in db.generations.iter().map(|generation| generation.sessions) {
            if db.schema.has_columns(table, &["summary_diffs"])? {
                edits.push(Self {
                    table,
                    session: "id",
                    column: "summary_diffs",
                    test: format!("octet_length(summary_diffs) > {limit}"),
                    replacement: "'[]'",
                });
            }
        }
        Ok(edits)
    }

    /// The sessions that have such rows.
    pub fn sessions<C: FromIterator<String>>(&self, db: &Db) -> Result<C> {
        let sql = format!("SELECT DISTINCT {} FROM {} NOT INDEXED WHERE {}", self.session, self.table, self.test);
        Ok(sqlite::strings(db.connection, &sql, [])?)
    }

    /// Rows of messages that go are not also edited.
    pub(super) fn selection(&self) -> Selection {
        let message = if self.table == "part" { "message_id" } else { "id" };
        Selection::new(self.table, format!("{} = ?1 AND {message} NOT IN ({V1_IDS}) AND {}", self.session, self.test))
    }
}
