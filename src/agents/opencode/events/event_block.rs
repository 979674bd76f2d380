//! A trigger that drops the redundant events as they arrive.

use std::path::Path;

use anyhow::{Result, ensure};
use rusqlite::config::DbConfig;

use super::facts::EventsFact;
use crate::agents::opencode::events;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::archive::{Blocked, HomeState};
use crate::model::{Database, EventBlock, outdated};
use crate::sqlite::{self, Writer};

const TRIGGER_NAME: &str = "janitor_block_events";

/// The SQL that creates the trigger.
///
/// It names no table but `event`. If it did, SQLite would fail the renames by which OpenCode migrates, and OpenCode
/// would not start. A session that was made in a workspace says so in its first event, and keeps all of its events.
fn trigger() -> String {
    format!(
        "CREATE TRIGGER {TRIGGER_NAME} BEFORE INSERT ON event WHEN NEW.type IN ({}) AND NOT EXISTS (\
         SELECT 1 FROM event WHERE aggregate_id = NEW.aggregate_id AND type = 'session.created.1' \
         AND instr(data, '\"workspaceID\":\"')) BEGIN SELECT RAISE(IGNORE); END",
        events::REDUNDANT_TYPES.join(", ")
    )
}

/// The SQL that created the table or trigger of this name, if there is one.
fn definition(db: &Db, name: &str) -> Result<Option<String>> {
    let sql = "SELECT sql FROM main.sqlite_schema WHERE name = ?1";
    let mut definitions: Vec<String> = sqlite::strings(db.connection, sql, [name])?;
    Ok(definitions.pop())
}

/// Whether the release that uses this database writes redundant events at all.
fn gets_redundant_events(db: &Db) -> Result<bool> {
    Ok(db.current().is_repeated_in_events && events::has_log(db)?)
}

/// Whether anything in the database shows that workspaces or sync are in use, which need every event.
fn is_synced(db: &Db) -> Result<bool> {
    for (table, column) in [("workspace", "id"), ("session", "workspace_id"), ("event_sequence", "owner_id")] {
        let any = format!("SELECT EXISTS (SELECT 1 FROM {table} WHERE {column} IS NOT NULL)");
        if db.schema.has_columns(table, &[column])? && sqlite::count(db.connection, &any, [])? > 0 {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Runs `insert` with the trigger lifted, so that it can store events of any type.
pub fn lifted(db: &Db, insert: impl FnOnce() -> Result<()>) -> Result<()> {
    if definition(db, TRIGGER_NAME)?.is_none() {
        return insert();
    }
    db.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    let inserted = insert();
    db.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, true)?;
    inserted
}

/// The key under which the home's state records that a database's events are blocked.
fn state_key(install: &Install, database: &Path) -> String {
    HomeState::key(install.edition.id.name, &database.file_name().unwrap_or_default().to_string_lossy())
}

/// Fills in what `database` says about the block. `will_block` says that the policy asks for the block, or that the
/// user is to be told about it.
pub fn survey_event_block(install: &Install, db: &Db, database: &mut Database, will_block: bool) -> Result<()> {
    let state = HomeState::load(&install.home.own).unwrap_or_default();
    let recorded = state.blocked.get(&state_key(install, &database.path));
    database.event_block = state_of_block(db, recorded)?;
    if will_block || matches!(database.event_block, EventBlock::On | EventBlock::Lost) {
        database.is_synced = is_synced(db)?;
        database.event_bytes_a_day = match database.event_block {
            EventBlock::Off | EventBlock::Removed => events::bytes_a_day(db, database.redundant_events)?,
            _ => recorded.and_then(|recorded| recorded.bytes_a_day),
        };
    }
    Ok(())
}

/// `recorded` is what the home's state has from the pass that last created the trigger.
fn state_of_block(db: &Db, recorded: Option<&Blocked>) -> Result<EventBlock> {
    let table = definition(db, events::TABLE)?;
    if let Some(found) = definition(db, TRIGGER_NAME)? {
        let is_outdated = found != trigger() && gets_redundant_events(db)?;
        return Ok(if is_outdated { EventBlock::Lost } else { EventBlock::On });
    }
    if !gets_redundant_events(db)? {
        return Ok(EventBlock::Needless);
    }
    let Some(recorded) = recorded else { return Ok(EventBlock::Off) };
    // A migration that makes the table anew drops its trigger. If the table is as it was, somebody removed the trigger.
    let is_same_table = table.as_ref() == Some(&recorded.table);
    Ok(if is_same_table { EventBlock::Removed } else { EventBlock::Lost })
}

/// Whether the user has asked for the block in this database, and has not ended it. The database may be unreadable.
pub fn is_wanted(install: &Install, database: &Path) -> bool {
    let state = HomeState::load(&install.home.own).unwrap_or_default();
    let recorded = state.blocked.get(&state_key(install, database));
    match sqlite::read(database, |connection| state_of_block(&Db::recognise(connection)?, recorded)) {
        Ok(EventBlock::On | EventBlock::Lost) => true,
        Ok(EventBlock::Off | EventBlock::Removed) => false,
        Ok(EventBlock::Needless) | Err(_) => recorded.is_some(),
    }
}

/// Creates the trigger in a database that is to replace a blocked one, unless it would do harm or nothing there.
pub fn carry_into(db: &Db) -> Result<()> {
    if gets_redundant_events(db)? && !is_synced(db)? {
        create_trigger(db)?;
    }
    Ok(())
}

fn create_trigger(db: &Db) -> Result<()> {
    Ok(db.connection.execute_batch(&format!("DROP TRIGGER IF EXISTS {TRIGGER_NAME}; {}", trigger()))?)
}

/// Creates the trigger, and records that in the home's state.
pub fn block_events(install: &Install, writer: &Writer, bytes_a_day: Option<u64>) -> Result<()> {
    let mut table = String::new();
    let block = || {
        let db = &Db::recognise(&writer.connection)?;
        ensure!(gets_redundant_events(db)?, outdated(EventsFact::LogHasChangedShape));
        ensure!(!is_synced(db)?, outdated(EventsFact::SyncIsInUse));
        table = definition(db, events::TABLE)?.unwrap_or_default();
        create_trigger(db)
    };
    writer.transaction(block)?.commit()?;
    let key = state_key(install, writer.path());
    HomeState::update(&install.home.own, |state| {
        state.blocked.insert(key, Blocked { table, bytes_a_day });
    })
}

/// Drops the trigger, and the record of it in the home's state.
pub fn unblock_events(install: &Install, writer: &Writer) -> Result<()> {
    let drop_trigger = || Ok(writer.connection.execute_batch(&format!("DROP TRIGGER IF EXISTS {TRIGGER_NAME}"))?);
    writer.transaction(drop_trigger)?.commit()?;
    let key = state_key(install, writer.path());
    HomeState::update(&install.home.own, |state| {
        state.blocked.remove(&key);
    })
}
