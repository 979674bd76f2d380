//! Telling the generations of `opencode.db` apart, by their tables and columns.

use anyhow::{Result, bail};
use rusqlite::Connection;

use super::facts::SchemaFact;
use super::generations::{GENERATIONS, Generation};
use super::rewrite;
use super::undo_rows::UndoRows;
use crate::model::Problem;
use crate::sqlite::{self, Schema};

/// SQL that is true for a row of a session in which the user has undone turns, and could still redo them.
pub const PENDING_REVERT: &str = "revert NOT IN ('', 'null')";

/// Returns the generations whose table of sessions is in `schema`, oldest first. Their other tables are not checked.
pub fn generations_in(schema: &Schema) -> Vec<&'static Generation> {
    GENERATIONS.iter().copied().filter(|generation| schema.has_table(generation.sessions)).collect()
}

/// An open OpenCode database whose schema we know.
pub struct Db<'c> {
    pub connection: &'c Connection,
    pub schema: Schema<'c>,
    /// The generations whose tables it has, oldest first. There is at least one. OpenCode reads a session from the
    /// last one that has it.
    pub generations: Vec<&'static Generation>,
}

impl<'c> Db<'c> {
    /// Reads the schema. It fails if a table or column that we rely on is missing, or if an upgrade is unfinished.
    pub fn recognise(connection: &'c Connection) -> Result<Self> {
        let schema = Schema::read(connection)?;
        let generations = generations_in(&schema);
        if generations.is_empty() {
            bail!(Problem::of(SchemaFact::NoSessionTable));
        }
        for generation in &generations {
            for &(table, columns) in generation.needs {
                if !schema.has_columns(table, columns)? {
                    bail!(Problem::of(SchemaFact::MissingColumns { table, columns }));
                }
            }
        }
        let db = Self::of(schema, generations)?;
        for later_generation in &db.generations[1..] {
            (later_generation.require_imported)(&db)?;
        }
        Ok(db)
    }

    /// Takes the database to have these generations, and gives its connection the functions that our SQL calls.
    pub fn of(schema: Schema<'c>, generations: Vec<&'static Generation>) -> Result<Self> {
        sqlite::define_contains(schema.connection)?;
        rewrite::define_common(schema.connection)?;
        Ok(Self { connection: schema.connection, schema, generations })
    }

    /// The generation that works in this database now, which is the newest one.
    pub fn current(&self) -> &'static Generation {
        self.generations[self.generations.len() - 1]
    }

    /// What reports call this kind of database: `1.x`, `2.x` or `upgraded`.
    pub fn name(&self) -> &'static str {
        if self.generations.len() == 1 { self.current().name } else { self.current().name_after_upgrade }
    }

    /// Returns the kinds of rows that Undo works from here. This goes by the tables that exist and not by the
    /// generations, because 1.19 fills those of 2.x too, for its experimental API.
    pub fn undo_rows(&self) -> Result<Vec<&'static UndoRows>> {
        let mut found = Vec::new();
        for generation in GENERATIONS {
            let rows = &generation.undo_rows;
            if self.schema.has_columns(rows.table, rows.columns)? {
                found.push(rows);
            }
        }
        Ok(found)
    }

    /// Whether the database has the tables of that generation.
    pub fn has(&self, generation: &Generation) -> bool {
        self.generations.contains(&generation)
    }

    /// Whether the query `sql` finds a row, with `value` as its one parameter.
    pub fn exists(&self, sql: &str, value: &str) -> Result<bool> {
        Ok(self.connection.prepare_cached(sql)?.exists([value])?)
    }

    /// Whether the tables of that generation have the session.
    pub fn holds_in(&self, generation: &Generation, session: &str) -> Result<bool> {
        if !self.has(generation) {
            return Ok(false);
        }
        let sql = format!("SELECT 1 FROM {} WHERE id = ?1", generation.sessions);
        self.exists(&sql, session)
    }

    /// Returns the generation that OpenCode reads the session from, if the session is there at all.
    pub fn generation_of(&self, session: &str) -> Result<Option<&'static Generation>> {
        for generation in self.generations.iter().rev() {
            if self.holds_in(generation, session)? {
                return Ok(Some(generation));
            }
        }
        Ok(None)
    }

    /// Whether the session has undone turns. Its next prompt then drops their messages, and so may need older ones.
    pub fn has_pending_revert(&self, generation: &Generation, session: &str) -> Result<bool> {
        let sql = format!("SELECT 1 FROM {} WHERE id = ?1 AND {PENDING_REVERT}", generation.sessions);
        self.exists(&sql, session)
    }
}
