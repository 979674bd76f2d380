//! A database with redundant events, and ways to check what became of them.

use std::fs;

use crate::support::{DB, Database, Generation, Sandbox, Tables};

pub fn with_events(turns: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.create_database(Generation::V1_19).session("ses_a", "Refactor", 3.0).turns(turns);
    sandbox
}

pub fn without_events(mut tables: Tables) -> Tables {
    tables.remove("event");
    tables
}

pub fn redundant_events(database: &Database) -> i64 {
    database.number("SELECT count(*) FROM event WHERE type LIKE '%.updated.1'")
}

pub fn size(sandbox: &Sandbox) -> u64 {
    fs::metadata(sandbox.path(DB)).unwrap().len()
}
