//! A home as it looks to a wrong clock.

use std::fs;

use crate::support::{DATA, DAY, Database, Sandbox};

/// Makes the home look as it would to a clock that is this far ahead.
pub fn set_clock_ahead(sandbox: &Sandbox, days: i64) {
    for database in sandbox.ending_in(DATA, ".db").iter().map(|path| Database::open(path)) {
        let (back, dated) = (days * DAY, "'session', 'session_v2', 'message', 'session_message'");
        for table in database.rows(&format!("SELECT name FROM sqlite_schema WHERE name IN ({dated})")) {
            database.execute(&format!(
                "UPDATE {table} SET time_created = time_created - {back}, time_updated = time_updated - {back}"
            ));
        }
    }
    let (mut folders, back) = (vec![sandbox.home()], std::time::Duration::from_secs(days as u64 * 86_400));
    while let Some(path) = folders.pop() {
        crate::support::system::set_modified(&path, path.metadata().unwrap().modified().unwrap() - back);
        folders.extend(fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path()));
    }
}
