//! A trigger that drops the redundant events as they arrive.

use std::path::Path;

use anyhow::{Result, ensure};
use rusqlite::config::DbConfig;

use crate::agents::opencode::events;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::archive::{Blocked, HomeState};
use crate::model::{Database, EventBlock, outdated};
use crate::sqlite::{self, Writer};

const NAME: &str = "janitor_block_events";

/// It names no other table: SQLite would then fail the renames by which OpenCode migrates, and OpenCode would not
/// start. A session that was made in a workspace says so in its first event, and keeps them all.
fn trigger() -> String {
    format!(
        "CREATE TRIGGER {NAME} BEFORE INSERT ON event WHEN NEW.type IN ({}) AND NOT EXISTS (\
         SELECT 1 FROM event WHERE aggregate_id = NEW.aggregate_id AND type = 'session.created.1' \
         AND instr(data, '\"workspaceID\":\"')) BEGIN SELECT RAISE(IGNORE); END",
        events::REDUNDANT_TYPES.join(", ")
    )
}

fn definition(db: &Db, name: &str) -> Result<Option<String>> {
    Ok(sqlite::strings::<Vec<_>>(db.connection, "SELECT sql FROM main.sqlite_schema WHERE name = ?1", [name])?.pop())
}

fn is_of_use(db: &Db) -> Result<bool> {
    Ok(db.current().is_repeated_in_events && events::has_log(db)?)
}

fn is_synced(db: &Db) -> Result<bool> {
    for (table, column) in [("workspace", "id"), ("session", "workspace_id"), ("event_sequence", "owner_id")] {
        let any = format!("SELECT EXISTS (SELECT 1 FROM {table} WHERE {column} IS NOT NULL)");
        if db.schema.has_columns(table, &[column])? && sqlite::count(db.connection, &any, [])? > 0 {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Lets `insert` store events whatever their type.
pub fn lifted(db: &Db, insert: impl FnOnce() -> Result<()>) -> Result<()> {
    if definition(db, NAME)?.is_none() {
        return insert();
    }
    db.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    let inserted = insert();
    db.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, true)?;
    inserted
}

fn name_in_memory(install: &Install, database: &Path) -> String {
    HomeState::key(install.edition.id.name, &database.file_name().unwrap_or_default().to_string_lossy())
}

/// `will_block` says that the policy asks for the block, or that the user is to be told about it.
pub fn survey_event_block(install: &Install, db: &Db, database: &mut Database, will_block: bool) -> Result<()> {
    let memory = HomeState::load(&install.home.own).unwrap_or_default();
    let blocked = memory.blocked.get(&name_in_memory(install, &database.path));
    let table = definition(db, events::TABLE)?;
    database.event_block = match definition(db, NAME)? {
        Some(found) if found == trigger() || !is_of_use(db)? => EventBlock::On,
        Some(_) => EventBlock::Lost,
        None if !is_of_use(db)? => EventBlock::Needless,
        None if blocked.is_some_and(|blocked| Some(&blocked.table) != table.as_ref()) => EventBlock::Lost,
        None if blocked.is_some() => EventBlock::Removed,
        None => EventBlock::Off,
    };
    if will_block || matches!(database.event_block, EventBlock::On | EventBlock::Lost) {
        database.is_synced = is_synced(db)?;
        database.event_bytes_a_day = match database.event_block {
            EventBlock::Off | EventBlock::Removed => events::bytes_a_day(db, database.redundant_events)?,
            _ => blocked.and_then(|blocked| blocked.bytes_a_day),
        };
    }
    Ok(())
}

pub fn block_events(install: &Install, writer: &Writer, bytes_a_day: Option<u64>) -> Result<()> {
    let mut table = String::new();
    let create_trigger = || {
        let db = &Db::recognise(&writer.connection)?;
        ensure!(is_of_use(db)?, outdated("its event log has changed shape"));
        ensure!(!is_synced(db)?, outdated("workspaces or sync are in use"));
        table = definition(db, events::TABLE)?.unwrap_or_default();
        Ok(db.connection.execute_batch(&format!("DROP TRIGGER IF EXISTS {NAME}; {}", trigger()))?)
    };
    writer.transaction(create_trigger)?.commit()?;
    let blocked = (name_in_memory(install, writer.path()), Blocked { table, bytes_a_day });
    HomeState::update(&install.home.own, |memory| memory.blocked.extend([blocked]))
}

pub fn unblock_events(install: &Install, writer: &Writer) -> Result<()> {
    let remove = || Ok(writer.connection.execute_batch(&format!("DROP TRIGGER IF EXISTS {NAME}"))?);
    writer.transaction(remove)?.commit()?;
    HomeState::update(&install.home.own, |memory| _ = memory.blocked.remove(&name_in_memory(install, writer.path())))
}
