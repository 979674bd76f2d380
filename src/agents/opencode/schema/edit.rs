//! Rows that stay, with less in them.

use anyhow::Result;

use super::database::Db;
use super::generations::GENERATIONS;
use crate::model::units::Size;
use crate::sqlite;
use crate::sqlite::rows::Selection;

/// Rows that stay, with `column` replaced.
pub struct Edit {
    pub table: &'static str,
    session: &'static str,
    pub column: &'static str,
    test: String,
    pub replacement: String,
}

impl Edit {
    /// `json_test` is tried only on valid JSON for which the cheap `gate` holds.
    pub fn of_json(table: &'static str, gate: &str, json_test: &str, replacement: &str) -> Self {
        Self {
            table,
            session: "session_id",
            column: "data",
            test: format!("CASE WHEN {gate} AND json_valid(data) THEN {json_test} END"),
            replacement: replacement.into(),
        }
    }

    /// Of any column. `owner` is the column that has the id of the session, or of the project.
    pub fn of_column(table: &'static str, owner: &'static str, column: &'static str, test: String, to: String) -> Self {
        Self { table, session: owner, column, test, replacement: to }
    }

    /// The patches that OpenCode shows beside a turn or a session. The model never sees them.
    pub fn diffs_over(db: &Db, limit: Size) -> Result<Vec<Self>> {
        let limit = limit.0.max(2);
        let mut edits: Vec<_> =
            db.generations.iter().filter_map(|generation| Some(generation.patches_over?(limit))).collect();
        for table in db.generations.iter().map(|generation| generation.sessions) {
            if db.schema.has_columns(table, &["summary_diffs"])? {
                edits.push(Self {
                    table,
                    session: "id",
                    column: "summary_diffs",
                    test: format!("octet_length(summary_diffs) > {limit}"),
                    replacement: "'[]'".into(),
                });
            }
        }
        Ok(edits)
    }

    /// The sessions that have rows for any of `edits`.
    pub fn sessions<C: Default + Extend<String>>(edits: impl IntoIterator<Item = Self>, db: &Db) -> Result<C> {
        let mut sessions = C::default();
        for Self { session, table, test, .. } in edits {
            let sql = format!("SELECT DISTINCT {session} FROM {table} NOT INDEXED WHERE {test}");
            sessions.extend(sqlite::strings::<Vec<_>>(db.connection, &sql, [])?);
        }
        Ok(sessions)
    }

    /// Rows of messages that go are not also edited.
    pub fn selection(&self) -> Selection {
        let of_parts = GENERATIONS.iter().find(|generation| generation.parts == self.table);
        let (message, messages) = of_parts.map_or(("id", self.table), |generation| ("message_id", generation.messages));
        if !GENERATIONS.iter().any(|generation| generation.messages == messages) {
            return Selection::new(self.table, format!("{} = ?1 AND {}", self.session, self.test));
        }
        let going = going_messages(messages);
        Selection::new(self.table, format!("{} = ?1 AND {message} NOT IN ({going}) AND {}", self.session, self.test))
    }
}

/// SQL for the ids of the messages in that table that a trim takes.
pub fn going_messages(table: &str) -> String {
    format!("SELECT value FROM json_each(?2, '$.{table}')")
}
