//! Finds, reads, deletes and puts back sets of rows that belong together.

mod closure;
mod insertion;
mod selection;

use rusqlite::types::ValueRef;

pub use closure::Closure;
pub use insertion::{Misfits, Twin, insert_missing};
pub use selection::Selection;

/// A row, as the name and the value of each column.
pub type Columns<'a> = [(&'a str, ValueRef<'a>)];

/// Returns the row's value in that column, or `None` if the row has no such column.
pub fn value_of<'a>(row: &Columns<'a>, column: &str) -> Option<ValueRef<'a>> {
    row.iter().find(|(name, _)| *name == column).map(|(_, value)| *value)
}
