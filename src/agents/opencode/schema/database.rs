//! Telling the generations of `opencode.db` apart, by their tables and columns.

use anyhow::{Result, bail};
use rusqlite::Connection;

use super::generations::{GENERATIONS, Generation};
use super::undo_rows::UndoRows;
use crate::model::Problem;
use crate::sqlite::Schema;

/// The generations that have a table of sessions there, oldest first, whether or not we know the rest.
pub fn generations_in(schema: &Schema) -> Vec<&'static Generation> {
    GENERATIONS.iter().copied().filter(|generation| schema.has_table(generation.sessions)).collect()
}

/// A database whose schema we have placed.
pub struct Db<'c> {
    pub connection: &'c Connection,
    pub schema: Schema<'c>,
    /// Oldest first. OpenCode reads a session from the last one that has it.
    pub generations: Vec<&'static Generation>,
}

impl<'c> Db<'c> {
    pub fn recognise(connection: &'c Connection) -> Result<Self> {
        let schema = Schema::read(connection)?;
        let generations = generations_in(&schema);
        let unknown = |what: String| {
            Problem::new(format!("its schema is not one that this release knows: {what}"))
                .hint("a newer opencode-janitor may know it")
        };
        if generations.is_empty() {
            bail!(unknown("it has no table of sessions".into()));
        }
        for (table, columns) in generations.iter().flat_map(|generation| generation.needs) {
            if !schema.has_columns(table, columns)? {
                bail!(unknown(format!("it has no table {table} with the columns {}", columns.join(", "))));
            }
        }
        let db = Self { connection, schema, generations };
        db.generations[1..].iter().try_for_each(|later| (later.require_imported)(&db))?;
        Ok(db)
    }

    /// The generation that works in it now.
    pub fn current(&self) -> &'static Generation {
        self.generations[self.generations.len() - 1]
    }

    /// `1.x`, `2.x` or `upgraded`.
    pub fn name(&self) -> &'static str {
        if self.generations.len() == 1 { self.current().name } else { self.current().name_after_upgrade }
    }

    /// By the tables that are there, because 1.19 fills those of 2.x too, for its experimental API.
    pub fn undo_rows(&self) -> Result<Vec<&'static UndoRows>> {
        let mut found = Vec::new();
        for rows in GENERATIONS.iter().map(|generation| &generation.undo_rows) {
            if self.schema.has_columns(rows.table, rows.columns)? {
                found.push(rows);
            }
        }
        Ok(found)
    }

    pub fn has(&self, generation: &Generation) -> bool {
        self.generations.contains(&generation)
    }

    pub fn exists(&self, sql: &str, value: &str) -> Result<bool> {
        Ok(self.connection.prepare_cached(sql)?.exists([value])?)
    }

    pub fn holds_in(&self, generation: &Generation, session: &str) -> Result<bool> {
        Ok(self.has(generation)
            && self.exists(&format!("SELECT 1 FROM {} WHERE id = ?1", generation.sessions), session)?)
    }

    /// The generation that OpenCode reads the session from, if it is there at all.
    pub fn generation_of(&self, session: &str) -> Result<Option<&'static Generation>> {
        for generation in self.generations.iter().rev() {
            if self.holds_in(generation, session)? {
                return Ok(Some(generation));
            }
        }
        Ok(None)
    }

    /// Whether the next prompt will drop messages, and so may need older ones.
    pub fn has_pending_revert(&self, generation: &Generation, session: &str) -> Result<bool> {
        self.exists(&format!("SELECT 1 FROM {} WHERE id = ?1 AND {PENDING_REVERT}", generation.sessions), session)
    }
}

pub const PENDING_REVERT: &str = "revert NOT IN ('', 'null')";
