//! Sessions that OpenCode has left behind: in the 1.x tables after its import, or in legacy JSON.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::carry_over::{carry_over, old_rows};
use crate::agents::Restored;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::Legacy;
use crate::agents::opencode::salvage::legacy_rows;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::agents::opencode::schema::sessions;
use crate::model::{Problem, SessionInfo};
use crate::sqlite;
use crate::sqlite::rows::{Misfits, Selection, insert_missing};

/// The sessions with messages that only the older of two generations has.
pub fn stranded(db: &Db) -> Result<Vec<String>> {
    // An import that is under way will get to them.
    let ([old, new], true) = (&db.generations[..], (db.current().require_imported)(db).is_ok()) else {
        return Ok(Vec::new());
    };
    let sql = format!(
        "SELECT id FROM {} own WHERE id NOT IN (SELECT id FROM {}) AND EXISTS (SELECT 1 FROM {} WHERE session_id = own.id)",
        old.sessions, new.sessions, old.messages
    );
    Ok(sqlite::strings(db.connection, &sql, [])?)
}

pub fn stray_sessions(install: &Install) -> Result<Vec<SessionInfo>> {
    let (mut strays, mut known) = (Vec::new(), HashSet::new());
    for path in install.databases() {
        let look = |connection: &rusqlite::Connection| {
            let db = Db::recognise(connection)?;
            let infos = stranded(&db)?.into_iter().filter_map(|id| sessions::info(&db, &id).transpose());
            Ok((infos.collect::<Result<Vec<_>>>()?, sessions::ids(&db)?))
        };
        let (found, ids) = sqlite::read(&path, look).map_err(|error| sqlite::explained(error, &path))?;
        strays.extend(found);
        known.extend(ids);
    }
    strays.extend(
        legacy_rows::legacy_sessions(install, |id| !known.contains(id))?.into_iter().map(|session| session.info),
    );
    Ok(strays)
}

/// The old copy stays where it is.
pub fn take_in_stray(install: &Install, id: &str, run: crate::agents::RunContext) -> Restored {
    let writer = super::open_for_restoring(install, &database_to_take(install, id)?, run)?;
    let db = &Db::recognise(&writer.connection)?;
    let files = match db.generation_of(id)? {
        Some(generation) if generation == db.current() => return Ok(Vec::new()),
        Some(_) => None,
        None => Some(
            legacy_rows::legacy_as_database(install, &Legacy::list(&install.data)?, id)?
                .context("its files are gone")?,
        ),
    };
    let of_files = files.as_ref().map(|(copy, _)| Db::recognise(copy)).transpose()?;
    let source = of_files.as_ref().unwrap_or(db);
    let rows = old_rows(source, id, &[])?;
    super::require_small_if_live(install, &writer, rows.bytes())?;
    let mut warnings =
        Vec::from_iter(files.iter().flat_map(|(_, said)| said).map(|it| Problem::new(format!("{id}: {it}"))));
    let old = GENERATIONS[0];
    let put = || {
        let is_converted = db.current() != old;
        let tables = if is_converted { &["project"][..] } else { &["project", old.sessions, old.messages, old.parts] };
        if let Some(copy) = &of_files {
            copy_tables(copy, db, tables)?;
        }
        if is_converted {
            warnings.extend(carry_over(db, id, &rows)?);
        }
        Ok(())
    };
    writer.require_small_wal()?;
    writer.transaction(put)?.commit()?;
    // The rows are durable in the WAL either way.
    let _ = writer.truncate_wal();
    Ok(warnings)
}

/// The one that has its 1.x rows, or else OpenCode's usual one.
fn database_to_take(install: &Install, id: &str) -> Result<PathBuf> {
    let databases = install.databases();
    let has_it = |path: &&PathBuf| {
        sqlite::read(path, |connection| Db::recognise(connection)?.holds_in(GENERATIONS[0], id)).unwrap_or(false)
    };
    let none = Problem::new("there is no database to put it into").hint("start OpenCode once to create it");
    Ok(databases.iter().find(has_it).or(databases.first()).ok_or(none)?.clone())
}

fn copy_tables(from: &Db, to: &Db, tables: &[&str]) -> Result<()> {
    // An older release lacks some columns, which legacy JSON has no values for either.
    let mut misfits = Misfits::default();
    for table in tables {
        Selection::new(table, "true")
            .each(&from.schema, &[], "NULL", |_, row, _| insert_missing(&to.schema, table, None, row, &mut misfits))?;
    }
    misfits.verdict().map(drop)
}
