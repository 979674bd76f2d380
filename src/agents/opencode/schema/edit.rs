//! Edits that make rows smaller without deleting them, described as SQL.

use anyhow::Result;

use super::database::Db;
use super::file_copies;
use super::generations::GENERATIONS;
use super::rewrite::Rewrite;
use crate::model::units::Size;
use crate::sqlite;
use crate::sqlite::rows::Selection;

/// The size of `[]`. A limit below it would select lists that are empty already.
const EMPTY_LIST_BYTES: u64 = 2;
/// No row is longer than this, so a higher limit means the same. SQLite would read a huge one as a real number.
const LONGEST_ROW: u64 = u32::MAX as u64;

/// Replaces the value of one column in the rows of a table that meet a condition.
pub struct Edit {
    pub table: &'static str,
    /// The column that has the id of the session, or of the project, that a row belongs to.
    pub owner_column: &'static str,
    /// The column that is replaced.
    pub column: &'static str,
    /// SQL that is true for the rows to edit.
    condition: String,
    /// SQL for the new value.
    pub replacement: String,
}

impl Edit {
    /// An edit of the JSON in the column `data`. Parsing JSON is slow, and fails on a broken row, so `json_test` is
    /// tried only on valid JSON that has passed the cheap condition `gate`.
    pub fn of_json(table: &'static str, gate: &str, json_test: &str, replacement: &str) -> Self {
        Self {
            table,
            owner_column: "session_id",
            column: "data",
            condition: format!("CASE WHEN {gate} AND json_valid(data) THEN {json_test} END"),
            replacement: replacement.into(),
        }
    }

    /// An edit that lets `rewrite` take what is over `limit` out of the column `data`, if the database has that table.
    pub fn of_rewrite(db: &Db, table: &'static str, rewrite: Rewrite, limit: u64) -> Result<Option<Self>> {
        if !db.schema.has_columns(table, &["session_id", "data"])? {
            return Ok(None);
        }
        rewrite.define(db.connection)?;
        let limit = limit.min(LONGEST_ROW);
        let replacement = rewrite.sql("data", &limit.to_string());
        // The length spares short rows from being loaded, and SQLite's slower check is left for the rows that change.
        let condition =
            format!("CASE WHEN octet_length(data) > {limit} AND {replacement} IS NOT NULL THEN json_valid(data) END");
        Ok(Some(Self::of_column(table, "session_id", "data", condition, replacement)))
    }

    /// An edit of any column.
    pub fn of_column(
        table: &'static str,
        owner_column: &'static str,
        column: &'static str,
        condition: String,
        replacement: String,
    ) -> Self {
        Self { table, owner_column, column, condition, replacement }
    }

    /// The edits that take the patches and the copies of files that are larger than `limit`. OpenCode shows these
    /// beside a tool call, a turn or a session, and the model never sees them.
    pub fn diffs_over(db: &Db, limit: Size) -> Result<Vec<Self>> {
        let limit = limit.0.max(EMPTY_LIST_BYTES);
        let mut edits = Vec::new();
        for table in file_copies::TABLES {
            edits.extend(Self::of_rewrite(db, table, file_copies::STRIP, limit)?);
        }
        for generation in &db.generations {
            if let Some(patches_over) = generation.patches_over {
                edits.push(patches_over(limit));
            }
        }
        for generation in &db.generations {
            if db.schema.has_columns(generation.sessions, &["summary_diffs"])? {
                edits.push(Self {
                    table: generation.sessions,
                    owner_column: "id",
                    column: "summary_diffs",
                    condition: format!("octet_length(summary_diffs) > {limit}"),
                    replacement: "'[]'".into(),
                });
            }
        }
        Ok(edits)
    }

    /// Returns the ids of the sessions in which any of `edits` would change a row.
    pub fn sessions<C: Default + Extend<String>>(edits: impl IntoIterator<Item = Self>, db: &Db) -> Result<C> {
        let mut sessions = C::default();
        for Self { owner_column, table, condition, .. } in edits {
            let sql = format!("SELECT DISTINCT {owner_column} FROM {table} NOT INDEXED WHERE {condition}");
            let ids: Vec<String> = sqlite::strings(db.connection, &sql, [])?;
            sessions.extend(ids);
        }
        Ok(sessions)
    }

    /// Selects the rows to edit in the session `?1`. It leaves out the rows of the messages that are being deleted,
    /// which `?2` lists as described for [`going_messages`].
    pub fn selection(&self) -> Selection {
        let Self { owner_column, condition, .. } = self;
        let filter = match self.message_stays() {
            Some(message_stays) => format!("{owner_column} = ?1 AND {message_stays} AND {condition}"),
            None => format!("{owner_column} = ?1 AND {condition}"),
        };
        Selection::new(self.table, filter)
    }

    /// SQL that is true for a row whose message is not being deleted. Only tables of messages or parts need it.
    fn message_stays(&self) -> Option<String> {
        for generation in GENERATIONS {
            if self.table == generation.parts {
                return Some(format!("message_id NOT IN ({})", going_messages(generation.messages)));
            }
            if self.table == generation.messages {
                return Some(format!("id NOT IN ({})", going_messages(generation.messages)));
            }
        }
        None
    }
}

/// SQL for the ids of the messages that a trim deletes from `table`. The parameter `?2` is a JSON object that has a
/// list of ids under the name of each table.
pub fn going_messages(table: &str) -> String {
    format!("SELECT value FROM json_each(?2, '$.{table}')")
}
