//! Telling the generations of `opencode.db` apart, by their tables and columns.

use anyhow::{Result, bail};
use rusqlite::Connection;

use super::boundary::Outline;
use super::{v1, v2};
use crate::error::Problem;
use crate::sqlite::{self, Schema};

/// Where one generation keeps its conversations.
#[derive(Debug)]
pub struct Generation {
    pub name: &'static str,
    pub sessions: &'static str,
    pub messages: &'static str,
    pub parts: &'static str,
    /// The order of a session's messages, as SQL.
    pub order: &'static str,
    /// SQL for an assistant message's `provider/model`.
    pub model: &'static str,
    /// The columns that we rely on, by table.
    pub needs: &'static [(&'static str, &'static [&'static str])],
    /// A session's messages in order, each with what it means for a compaction.
    pub outline: fn(&Connection, &str) -> Result<Outline>,
}

impl PartialEq for Generation {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

pub const UPGRADED: &str = "upgraded";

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
        let generations: Vec<_> = [&v1::GENERATION, &v2::GENERATION]
            .into_iter()
            .filter(|generation| schema.has_table(generation.sessions))
            .collect();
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
        if db.name() == UPGRADED && !db.has_finished_import()? {
            bail!(
                Problem::new("OpenCode 2 has not finished importing the 1.x sessions")
                    .hint("let OpenCode run until the import is done")
            );
        }
        Ok(db)
    }

    fn has_finished_import(&self) -> Result<bool> {
        let sql = "SELECT count(*) FROM kv WHERE key = 'migration.v1-v2' AND iif(json_valid(value), value ->> 'phase', NULL) = 'completed'";
        Ok(self.schema.has_columns("kv", &["key", "value"])? && sqlite::count(self.connection, sql, [])? > 0)
    }

    /// `1.x`, `2.x` or `upgraded`.
    pub fn name(&self) -> &'static str {
        match self.generations[..] {
            [only] => only.name,
            _ => UPGRADED,
        }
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
