//! Findings about the records by which OpenCode upgrades its database when it starts.

use std::path::Path;

use anyhow::Result;
use rusqlite::OptionalExtension;

use super::facts::DoctorFact;
use crate::agents::opencode::salvage::migrations::Journal;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::{GENERATIONS, IMPORT_KEY};
use crate::agents::opencode::schema::sessions;
use crate::model::text::shell_word;
use crate::model::units::{self, DAY, Millis};
use crate::model::{Ailment, Finding, Remedy};
use crate::sqlite::{self, lossy};

/// The findings about the database at `path`, which reports call `name`.
pub fn find(db: &Db, path: &Path, name: &str) -> Result<Vec<Finding>> {
    let found = [wrong_journal(db, path, name)?, stalled_import(db, path, name)?];
    Ok(found.into_iter().flatten().collect())
}

fn wrong_journal(db: &Db, path: &Path, name: &str) -> Result<Option<Finding>> {
    let journal = Journal::read(db)?;
    let Some(missing) = journal.first_missing() else { return Ok(None) };
    let remedy = if journal.can_be_mended() { Remedy::Repair } else { Remedy::None };
    let fact = DoctorFact::MigrationIsNotListed { database: name.to_owned(), migration: missing };
    Ok(Some(Finding::new(Ailment::WrongMigrationJournal, path, fact, remedy)))
}

/// How far 2.x has come with its import. It goes from the highest session id to the lowest.
struct Progress {
    /// The record as it is stored.
    record: String,
    /// The session that was imported last.
    cursor: Option<String>,
    time: Millis,
}

fn stalled_import(db: &Db, path: &Path, name: &str) -> Result<Option<Finding>> {
    if db.generations.len() < 2 || (db.current().require_imported)(db).is_ok() {
        return Ok(None);
    }
    let progress = read_progress(db)?;
    let last_step = match &progress {
        Some(progress) => Some(progress.time),
        None => time_of_upgrade(db)?,
    };
    let days = last_step.map_or(0, |time| units::now().saturating_sub(time) / DAY);
    if days < 1 {
        return Ok(None);
    }

    let sql =
        format!("SELECT id FROM {} WHERE ?1 IS NULL OR id < ?1 ORDER BY id DESC LIMIT 1", GENERATIONS[0].sessions);
    let mut next: Option<String> = None;
    if let Some(progress) = &progress {
        next = db.connection.query_row(&sql, [&progress.cursor], |row| lossy(row, 0)).optional()?.flatten();
    }
    let fact = DoctorFact::ImportStandsStill {
        database: name.to_owned(),
        days: days.cast_unsigned(),
        is_at_session: next.is_some(),
    };
    let (Some(progress), Some(next)) = (progress, next) else {
        return Ok(Some(Finding::new(Ailment::StalledImport, path, fact, Remedy::None)));
    };
    let remedy = command_to_pass_over(path, &progress, &next);
    let title = sessions::title(db, &next)?;
    Ok(Some(Finding::new(Ailment::StalledImport, path, fact, remedy).of([(next, title)])))
}

fn read_progress(db: &Db) -> Result<Option<Progress>> {
    if !db.schema.has_columns("kv", &["key", "value", "time_updated"])? {
        return Ok(None);
    }
    let sql = "SELECT value, iif(json_valid(value), value ->> 'cursor', NULL), CAST(time_updated AS INTEGER)
               FROM kv WHERE key = ?1";
    let read = |row: &rusqlite::Row| {
        Ok(Progress { record: lossy(row, 0)?.unwrap_or_default(), cursor: lossy(row, 1)?, time: row.get(2)? })
    };
    Ok(db.connection.query_row(sql, [IMPORT_KEY], read).optional()?)
}

/// When the last migration ran. The import begins right after that.
fn time_of_upgrade(db: &Db) -> Result<Option<Millis>> {
    if !db.schema.has_columns("migration", &["time_completed"])? {
        return Ok(None);
    }
    let time = sqlite::count(db.connection, "SELECT max(CAST(time_completed AS INTEGER)) FROM migration", [])?;
    Ok((time > 0).then(|| time.cast_signed()))
}

/// The command changes the record only if it is still the same. Setting back an import that has gone on would make 2.x
/// replace the messages of sessions that it has imported since.
fn command_to_pass_over(database: &Path, progress: &Progress, session: &str) -> Remedy {
    let literal = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let record = serde_json::json!({ "phase": "sessions", "cursor": session }).to_string();
    let sql = format!(
        "UPDATE kv SET value = {} WHERE key = {} AND value = {}",
        literal(&record),
        literal(IMPORT_KEY),
        literal(&progress.record)
    );
    Remedy::Shell(format!("sqlite3 {} {}", shell_word(&database.to_string_lossy()), shell_word(&sql)))
}
