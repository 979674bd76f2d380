//! OpenCode's journal of the migrations that have run. It runs each one that is not listed, and fails to start on the
//! tables that the migration has made already.
//!
//! Early releases keep the journal in `__drizzle_migrations`. Later ones copy its names to `migration`, if that is
//! empty. Some test builds wrote one name into every row of the early table, but left the times, which still tell the
//! migrations apart.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::agents::opencode::schema::database::Db;
use crate::model::units;
use crate::sqlite::{collect, lossy, strings};

/// The ids of OpenCode's migrations, one to a line, in the order in which they run. Each begins with its time.
pub const MIGRATIONS: &str = include_str!("schemas/migrations.txt");

/// A row of the early table.
struct EarlyRow {
    rowid: i64,
    name: Option<String>,
    /// The migration that has the row's time.
    by_time: Option<&'static str>,
}

pub struct Journal {
    early: Vec<EarlyRow>,
    /// The ids in the later table.
    later: BTreeSet<String>,
}

impl Journal {
    pub fn read(db: &Db) -> Result<Self> {
        let mut journal = Self { early: Vec::new(), later: BTreeSet::new() };
        if db.schema.has_columns("migration", &["id", "time_completed"])? {
            journal.later = strings(db.connection, "SELECT id FROM migration", [])?;
        }
        if db.schema.has_columns("__drizzle_migrations", &["name", "created_at"])? {
            let sql = "SELECT rowid, name, strftime('%Y%m%d%H%M%S_', created_at / 1000, 'unixepoch') FROM __drizzle_migrations";
            journal.early = collect(db.connection, sql, [], |row| {
                let time = lossy(row, 2)?;
                let by_time = time.and_then(|time| MIGRATIONS.lines().find(|id| id.starts_with(&time)));
                Ok(EarlyRow { rowid: row.get(0)?, name: lossy(row, 1)?, by_time })
            })?;
        }
        Ok(journal)
    }

    /// Whether OpenCode would find the migration in the journal.
    fn lists(&self, id: &str) -> bool {
        if self.later.is_empty() {
            return self.early.iter().any(|row| row.name.as_deref() == Some(id));
        }
        self.later.contains(id)
    }

    /// The first migration that has run, and that is not listed. A journal with no name that we know is not judged.
    pub fn first_missing(&self) -> Option<&'static str> {
        MIGRATIONS.lines().find(|id| self.lists(id))?;
        // The first migration makes the tables that every database has.
        let mut have_run = MIGRATIONS.lines().take(1).chain(self.early.iter().filter_map(|row| row.by_time));
        have_run.find(|id| !self.lists(id))
    }

    /// Whether the times tell which migrations have run, from the first one on.
    pub fn can_be_mended(&self) -> bool {
        self.early.iter().any(|row| row.by_time == MIGRATIONS.lines().next())
    }
}

/// Gives each row of a wrong journal the name that goes with its time.
pub fn mend(db: &Db) -> Result<()> {
    let journal = Journal::read(db)?;
    if journal.first_missing().is_none() || !journal.can_be_mended() {
        return Ok(());
    }
    let was_copied = !journal.later.is_empty();
    for row in &journal.early {
        if let Some(id) = row.by_time {
            db.connection.execute("UPDATE __drizzle_migrations SET name = ?2 WHERE rowid = ?1", (row.rowid, id))?;
        }
        // The wrong name may be that of a migration which has yet to run.
        if was_copied && row.by_time.is_some_and(|id| row.name.as_deref() != Some(id)) {
            db.connection.execute("DELETE FROM migration WHERE id = ?1", [&row.name])?;
        }
    }
    if was_copied {
        let sql = "INSERT OR IGNORE INTO migration (id, time_completed)
                   SELECT name, ?1 FROM __drizzle_migrations WHERE name IS NOT NULL";
        db.connection.execute(sql, [units::now()])?;
    }
    Ok(())
}
