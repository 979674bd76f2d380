//! Recognises SQLite's errors, and makes errors that look like them.

use std::path::Path;

use rusqlite::ErrorCode;

use super::SqliteFact;
use crate::model::{Failure, Problem, Refusal};

/// Whether the first SQLite error among the causes has one of these codes.
pub fn has_code(error: &anyhow::Error, codes: &[ErrorCode]) -> bool {
    let code = error.chain().find_map(|cause| cause.downcast_ref::<rusqlite::Error>()?.sqlite_error_code());
    code.is_some_and(|code| codes.contains(&code))
}

/// Whether the error means that the database file is damaged.
pub fn is_corruption(error: &anyhow::Error) -> bool {
    // SQLite has no code of its own for a header whose schema format is wrong, so only the message shows that.
    let has_wrong_format = error.chain().any(|cause| cause.to_string().starts_with("unsupported file format"));
    has_wrong_format || has_code(error, &[ErrorCode::DatabaseCorrupt, ErrorCode::NotADatabase])
}

/// Adds the database's path to an error, and what the user can do if the file is damaged. A refusal stays as it is.
pub fn explained(error: anyhow::Error, path: &Path) -> anyhow::Error {
    if Refusal::behind(&error).is_some() {
        return error;
    }
    if !is_corruption(&error) {
        return error.context(Failure::LeftAsItIs(path.display().to_string()));
    }
    let cause = Problem::from(&error);
    Problem::of(SqliteFact::Corrupt { path: path.into(), cause }).into()
}

/// Makes an error for damage that we found ourselves, so that callers treat it like damage that SQLite reports.
pub(super) fn corrupt(finding: &str) -> anyhow::Error {
    sqlite_failure(rusqlite::ffi::SQLITE_CORRUPT, finding)
}

/// Makes an error with one of SQLite's result codes and a message of our own.
pub(super) fn sqlite_failure(code: std::ffi::c_int, message: &str) -> anyhow::Error {
    let code = rusqlite::ffi::Error::new(code);
    rusqlite::Error::SqliteFailure(code, Some(message.into())).into()
}
