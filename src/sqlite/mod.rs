//! SQLite files that another program owns: probing, reading, batches and rebuilds. Knows no agent.

mod arrival;
mod batches;
mod copy;
mod examine;
mod file_state;
mod groups;
mod holes;
mod journal;
mod open;
mod probe;
mod reader;
mod rebuild;
mod replace;
pub mod rows;
pub mod salvage;
mod schema;
mod size;
mod transaction;
mod wal;
mod writer;

use std::path::{Path, PathBuf};

use crate::model::{Problem, Refusal};

pub use examine::{Depth, examine};
pub use file_state::FileState;
pub use groups::Groups;
pub use holes::hole_bytes;
pub use journal::roll_back_interrupted;
pub use open::{Needs, open_for_replacing, open_for_writing, require_whole_view};
pub use probe::{AgentProbe, has_side_files, is_locked, may_be_locked, unseen_agent, unseen_wal};
pub use reader::read;
pub use rebuild::Room;
pub use replace::{Replacing, Successor};
pub use schema::{Schema, quoted};
pub use size::{files_on_disk, table_sizes, wal_len};
pub use transaction::LARGEST_LIVE_CHANGE;
pub use writer::{Access, Writer};

/// Rows to remove from one table that has rowids.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sweep {
    pub table: &'static str,
    /// The column that holds nearly all of a row's bytes.
    pub payload: &'static str,
    /// A condition that is true for a row that goes.
    pub goes: String,
    /// Queries for the rowids of all rows that go and of all that stay, as quick as the indexes allow.
    pub going: String,
    pub staying: String,
}

impl Sweep {
    pub fn count(&self, connection: &rusqlite::Connection) -> rusqlite::Result<u64> {
        count(connection, &format!("SELECT count(*) FROM ({})", self.going), [])
    }
}

/// `opencode.db-wal` for `opencode.db`.
pub fn with_suffix(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

pub fn has_code(error: &anyhow::Error, codes: &[rusqlite::ErrorCode]) -> bool {
    let code = error.chain().find_map(|cause| cause.downcast_ref::<rusqlite::Error>()?.sqlite_error_code());
    code.is_some_and(|code| codes.contains(&code))
}

pub const ON_CORRUPTION: &str = "`doctor` says what it touches; `doctor --repair` saves the rest";

/// Names a damaged file as such, and says what is left to do about it.
pub fn explained(error: anyhow::Error, path: &Path) -> anyhow::Error {
    if Refusal::behind(&error).is_some() {
        return error;
    }
    if !is_corruption(&error) {
        return error.context(format!("{} is left as it is", path.display()));
    }
    let what = format!("{} is corrupt, and is left untouched: {}", path.display(), Problem::from(&error));
    Problem::new(what).hint(ON_CORRUPTION).into()
}

pub fn is_corruption(error: &anyhow::Error) -> bool {
    // SQLite has no code of its own for a header whose schema format is wrong.
    error.chain().any(|cause| cause.to_string().starts_with("unsupported file format"))
        || has_code(error, &[rusqlite::ErrorCode::DatabaseCorrupt, rusqlite::ErrorCode::NotADatabase])
}

/// Runs `integrity_check` or `quick_check`, on one table or on all, and reports a finding as corruption.
pub fn check(connection: &rusqlite::Connection, pragma: &str, table: Option<&str>) -> anyhow::Result<()> {
    let sql = format!("PRAGMA main.{pragma}({})", table.map_or("1".into(), quoted));
    let verdict: String = connection.query_row(&sql, [], |row| row.get(0))?;
    if verdict == "ok" { Ok(()) } else { Err(corrupt(verdict.lines().last().unwrap_or_default())) }
}

/// Looks up each row of those of `tables` that exist in each of their indexes.
pub fn check_indexes(schema: &Schema, tables: &[&str]) -> anyhow::Result<()> {
    let mut present = tables.iter().filter(|table| schema.has_table(table));
    present.try_for_each(|table| check(schema.connection, "integrity_check", Some(table)))
}

fn corrupt(finding: &str) -> anyhow::Error {
    let code = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT);
    rusqlite::Error::SqliteFailure(code, Some(finding.into())).into()
}

/// A text column as it can be shown, whatever bytes or type it holds.
pub fn lossy(row: &rusqlite::Row, index: usize) -> rusqlite::Result<Option<String>> {
    let bytes = row.get_ref(index)?.as_bytes_or_null().ok().flatten();
    Ok(bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned()))
}

/// A count or a size, which SQLite hands over signed, or as NULL for no rows.
pub fn unsigned(row: &rusqlite::Row, index: usize) -> rusqlite::Result<u64> {
    Ok(row.get::<_, Option<i64>>(index)?.unwrap_or(0).max(0).unsigned_abs())
}

pub fn count(connection: &rusqlite::Connection, sql: &str, params: impl rusqlite::Params) -> rusqlite::Result<u64> {
    connection.prepare_cached(sql)?.query_row(params, |row| unsigned(row, 0))
}

pub fn collect<T, C: FromIterator<T>>(
    connection: &rusqlite::Connection,
    sql: &str,
    params: impl rusqlite::Params,
    map: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<C> {
    connection.prepare_cached(sql)?.query_map(params, map)?.collect()
}

/// The first column of every row, as text.
pub fn strings<C: FromIterator<String>>(
    connection: &rusqlite::Connection,
    sql: &str,
    params: impl rusqlite::Params,
) -> rusqlite::Result<C> {
    collect(connection, sql, params, |row| Ok(lossy(row, 0)?.unwrap_or_default()))
}
