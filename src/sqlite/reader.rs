//! Reading a database without changing a byte of it, also on a read-only mount.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::{FileState, is_locked, journal, wal_len};
use crate::model::Stat;
use crate::sys;

/// An agent whose locks we do not see may write during one attempt after another.
const ATTEMPTS: usize = 3;

/// Runs `query` on one consistent state of the database. It runs again if a writer arrived meanwhile.
///
/// An idle database is read without locks, because an ordinary reader would create `-wal` and `-shm` files
/// and look like a live agent to everyone else.
pub fn read<T>(path: &Path, mut query: impl FnMut(&Connection) -> Result<T>) -> Result<T> {
    let path = &sys::real_path(path)?;
    let state = || FileState::of(path);
    for _ in 0..ATTEMPTS {
        let before = state();
        // SQLite would delete that WAL, which is all that is left.
        if let FileState { database: Some(Stat { len: 0, .. }), wal: Some(Stat { len: 1.., .. }) } = before {
            return Err(super::corrupt("the file is empty, but its WAL is not"));
        }
        // Only beside a lock may we join the `-shm` file. A reader that sees none starts that file afresh, under the
        // feet of an agent on the other side of a shared folder.
        if is_locked(path)? {
            return query(&open(path, "mode=ro", "")?);
        }
        let answer = open_idle(path).and_then(|connection| query(&connection));
        if state() == before {
            return answer;
        }
    }
    let code = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY);
    Err(rusqlite::Error::SqliteFailure(code, Some("another process keeps changing it".into())).into())
}

fn open_idle(path: &Path) -> Result<Connection> {
    journal::require_none(path)?;
    if wal_len(path) == 0 {
        open(path, "immutable=1", "")
    } else {
        // Exclusive mode keeps the WAL's index in memory, and this VFS takes no lock for it.
        open(path, &format!("mode=ro&vfs={}", sys::VFS_WITHOUT_LOCKS), "PRAGMA locking_mode = EXCLUSIVE;")
    }
}

fn open(path: &Path, parameters: &str, setup: &str) -> Result<Connection> {
    let mut uri = String::from("file:");
    for byte in path.as_os_str().as_encoded_bytes() {
        write!(uri, "%{byte:02x}")?;
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(format!("{uri}?{parameters}"), flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.execute_batch(&format!("{setup} PRAGMA temp_store = MEMORY; BEGIN"))?;
    Ok(connection)
}
