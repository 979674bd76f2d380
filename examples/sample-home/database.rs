//! `opencode.db`: sessions are added, oldest first, until the file has its size.

use std::path::Path;

use anyhow::Result;
use rusqlite::Connection;

use crate::conversation::Conversation;
use crate::dice::Dice;
use crate::topics::PROJECTS;
use crate::{DAY, Millis};

const SCHEMA: &str = include_str!("../../src/agents/opencode/salvage/schemas/1.19.sql");
const HISTORY: Millis = 180 * DAY;
/// The last session starts this long ago, so that it ends before the present.
const QUIET: Millis = DAY / 8;

/// What an earlier cleaning would have left.
#[derive(clap::Args)]
pub struct State {
    /// Leave out the redundant events, so that all of the size is conversations
    #[arg(long)]
    pruned: bool,
    /// Switch on incremental auto-vacuum, as a rebuild does
    #[arg(long)]
    auto_vacuum: bool,
}

pub struct Database {
    pub connection: Connection,
    pub is_pruned: bool,
}

/// Returns the number of sessions.
pub fn write(path: &Path, size: u64, state: &State, now: Millis, dice: &mut Dice) -> Result<i64> {
    let database = Database { connection: Connection::open(path)?, is_pruned: state.pruned };
    let db = &database.connection;
    db.pragma_update(None, "auto_vacuum", if state.auto_vacuum { "INCREMENTAL" } else { "NONE" })?;
    db.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; BEGIN")?;
    db.execute_batch(SCHEMA)?;
    let began = now - QUIET - HISTORY;
    for project in &PROJECTS {
        db.execute(
            "INSERT INTO project (id, worktree, vcs, time_created, time_updated, sandboxes)
             VALUES (?1, ?2, 'git', ?3, ?4, '[]')",
            (project.id, project.directory, began, now),
        )?;
    }
    let number = |sql| db.query_one(sql, [], |row| row.get::<_, i64>(0));
    let page_size = number("PRAGMA page_size")?;
    loop {
        let filled = (number("PRAGMA page_count")? * page_size) as f64 / size as f64;
        if filled >= 1.0 {
            break;
        }
        let project = dice.common(&PROJECTS);
        Conversation::write(&database, dice, project, began + (HISTORY as f64 * filled) as Millis)?;
    }
    db.execute_batch("COMMIT; PRAGMA journal_mode = WAL")?;
    Ok(number("SELECT count(*) FROM session")?)
}
