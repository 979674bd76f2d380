//! Reads a database without changing a byte of it, also on a read-only mount.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::errors::{corrupt, sqlite_failure};
use super::{FileState, is_locked, journal, wal, wal_len};
use crate::sys;

/// An agent whose locks we do not see may write during every attempt, so their number is limited.
const ATTEMPTS: usize = 3;
const CACHED_STATEMENTS: usize = 64;

/// Runs `query` on one consistent state of the database. It runs the query again if a writer arrived meanwhile.
///
/// An idle database is read without locks, because an ordinary reader would create `-wal` and `-shm` files
/// and look like a live agent to everyone else.
pub fn read<T>(path: &Path, mut query: impl FnMut(&Connection) -> Result<T>) -> Result<T> {
    let path = &sys::real_path(path)?;
    for _ in 0..ATTEMPTS {
        let before = FileState::of(path);
        require_more_than_wal(&before)?;
        // We may use the `-shm` file only while we see another process's lock. A reader that sees no lock starts that
        // file afresh, although an agent on the other side of a shared folder may be using it.
        if is_locked(path)? {
            let connection = open(path, "mode=ro", "")?;
            return query(&connection);
        }
        // An error counts only if nobody wrote meanwhile, because a write can make a sound file look damaged.
        let result = open_idle(path).and_then(|connection| query(&connection));
        if FileState::of(path) == before {
            return result;
        }
    }
    Err(sqlite_failure(rusqlite::ffi::SQLITE_BUSY, "another process keeps changing it"))
}

/// Runs `query` on a connection and a thread of its own, while this thread does `own_work` inside a [`read`].
/// `before` is the state of the files from before that read began.
///
/// The query's result is `None` unless it has succeeded, and on the same state of the database as that read. The caller
/// then runs the query itself, and so meets any error in the usual way.
pub fn read_alongside<T: Send, U>(
    path: &Path,
    before: FileState,
    query: impl FnOnce(&Connection) -> Result<T> + Send,
    own_work: impl FnOnce() -> U,
) -> (Option<T>, U) {
    let Ok(path) = &sys::real_path(path) else { return (None, own_work()) };
    // Two connections cannot be told to read the same frames of a WAL, so the file has to hold everything.
    let is_same_state = || wal_len(path) == 0 && before.has_content_of(&FileState::of(path));
    if !is_same_state() {
        return (None, own_work());
    }
    std::thread::scope(|scope| {
        let helper = std::thread::Builder::new().spawn_scoped(scope, || query(&open_without_wal(path)?));
        let own_result = own_work();
        let result = match helper.map(|helper| helper.join()) {
            Ok(Ok(Ok(result))) if is_same_state() => Some(result),
            _ => None,
        };
        (result, own_result)
    })
}

/// Fails if the database is empty and its WAL is not. SQLite would delete that WAL, which is all that is left.
pub(super) fn require_more_than_wal(files: &FileState) -> Result<()> {
    let is_database_empty = files.database.is_some_and(|database| database.len == 0);
    let has_wal_content = files.wal.is_some_and(|wal| wal.len > 0);
    if is_database_empty && has_wal_content {
        return Err(corrupt("the file is empty, but its WAL is not"));
    }
    Ok(())
}

/// Opens a database that no process has open, without taking a lock or creating a file.
pub(super) fn open_idle(path: &Path) -> Result<Connection> {
    journal::require_no_hot_journal(path)?;
    if wal_len(path) == 0 {
        return open_without_wal(path);
    }
    wal::require_undamaged(path)?;
    // Exclusive mode keeps the WAL's index in memory, and this VFS takes no lock for it.
    let parameters = format!("mode=ro&vfs={}", sys::VFS_WITHOUT_LOCKS);
    open(path, &parameters, "PRAGMA locking_mode = EXCLUSIVE;")
}

/// Opens the file of an idle database as if it had no WAL.
pub(super) fn open_without_wal(path: &Path) -> Result<Connection> {
    open(path, "immutable=1", "")
}

/// Opens a read-only connection with these URI parameters, runs `setup_sql`, and begins a transaction.
pub(super) fn open(path: &Path, parameters: &str, setup_sql: &str) -> Result<Connection> {
    // Every byte is escaped, so that nothing in the path has a meaning in the URI.
    let mut uri = String::from("file:");
    for byte in path.as_os_str().as_encoded_bytes() {
        write!(uri, "%{byte:02x}")?;
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(format!("{uri}?{parameters}"), flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    connection.execute_batch(&format!("{setup_sql} PRAGMA temp_store = MEMORY; BEGIN"))?;
    Ok(connection)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sqlite::count;

    #[test]
    fn a_read_alongside_counts_only_if_nobody_has_written_meanwhile() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("test.db");
        let writer = Connection::open(&path).unwrap();
        writer.execute_batch("CREATE TABLE item AS SELECT 1 AS number; PRAGMA journal_mode = WAL").unwrap();
        let before = FileState::of(&path);
        let count_items = |connection: &Connection| Ok(count(connection, "SELECT count(*) FROM item", [])?);
        let insert = || writer.execute("INSERT INTO item VALUES (2)", []).unwrap();

        assert_eq!(read_alongside(&path, before, count_items, || 0), (Some(1), 0));
        assert_eq!(read_alongside(&path, before, count_items, insert), (None, 1));
    }
}
