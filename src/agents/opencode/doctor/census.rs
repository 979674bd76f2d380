//! The ids and folders of all sessions, from which `doctor` tells that something belongs to no session.

use std::collections::HashSet;

use anyhow::Result;

use crate::agents::opencode::schema::database::Db;
use crate::sqlite;

/// The sessions of one or more databases.
#[derive(Default)]
pub struct Census {
    pub ids: HashSet<String>,
    /// The folders that the sessions ran in, as OpenCode saw them.
    pub folders: Vec<String>,
}

impl Census {
    pub fn take(db: &Db) -> Result<Self> {
        let mut census = Self::default();
        for generation in &db.generations {
            census.ids.extend(distinct_values(db, generation.sessions, "id")?);
            census.folders.extend(distinct_values(db, generation.sessions, "directory")?);
        }
        Ok(census)
    }

    pub fn add(&mut self, other: Self) {
        self.ids.extend(other.ids);
        self.folders.extend(other.folders);
    }
}

fn distinct_values(db: &Db, table: &str, column: &str) -> Result<Vec<String>> {
    let sql = format!("SELECT DISTINCT {column} FROM {table}");
    Ok(sqlite::strings(db.connection, &sql, [])?)
}
