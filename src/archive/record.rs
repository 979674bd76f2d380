//! Parses the lines of an entry. Each line is a record: a row, the head of a file, or some of a file's bytes.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::types::ValueRef;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::FileHead;
use super::cell::StoredCell;
use super::digest::hex;

/// One line of an entry.
#[derive(Debug)]
pub enum Record {
    Row(StoredRow),
    File(FileHead),
    /// Bytes of the file whose head came last.
    Bytes {
        offset: u64,
        bytes: Vec<u8>,
    },
}

/// The fields by which the line of a row, or of a file's bytes, is recognised. A line has no tag for its kind.
#[derive(Deserialize)]
struct RawRecord {
    table: Option<String>,
    rowid: Option<i64>,
    #[serde(default)]
    shared: bool,
    changed: Option<Changed>,
    row: Option<BTreeMap<String, StoredCell>>,
    offset: Option<u64>,
    bytes: Option<StoredCell>,
}

impl Record {
    pub(super) fn parse(line: &[u8]) -> Result<Self> {
        let raw: RawRecord = serde_json::from_slice(line)?;
        if let Some(table) = raw.table
            && let Some(cells) = raw.row
        {
            let note = RowNote { shared: raw.shared, changed: raw.changed };
            return Ok(Self::Row(StoredRow { table, rowid: raw.rowid, note, cells }));
        }
        if let Some(offset) = raw.offset
            && let Some(StoredCell::Text(bytes)) = raw.bytes
        {
            return Ok(Self::Bytes { offset, bytes });
        }
        Ok(Self::File(serde_json::from_slice(line)?))
    }
}

/// A row of a database, as it was before it was deleted or changed.
#[derive(Debug)]
pub struct StoredRow {
    pub table: String,
    pub rowid: Option<i64>,
    pub note: RowNote,
    cells: BTreeMap<String, StoredCell>,
}

impl StoredRow {
    /// Returns the name and the value of each column, in alphabetical order.
    pub fn columns(&self) -> Vec<(&str, ValueRef<'_>)> {
        self.cells.iter().map(|(name, cell)| (name.as_str(), cell.value())).collect()
    }

    pub fn get(&self, column: &str) -> Option<ValueRef<'_>> {
        self.cells.get(column).map(StoredCell::value)
    }

    /// The value in that column, if it is valid text.
    pub fn text(&self, column: &str) -> Option<&str> {
        self.get(column)?.as_str().ok()
    }

    /// The value in that column, if it is an integer.
    pub fn integer(&self, column: &str) -> Option<i64> {
        self.get(column)?.as_i64().ok()
    }
}

/// What was done to an archived row, if it was not simply deleted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RowNote {
    /// Whether other sessions may use the row too, in which case it may have stayed in the database.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed: Option<Changed>,
}

/// Says that the row stayed in the database, with a new value in `column`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changed {
    pub column: String,
    /// The hash of the new value. A restore knows by it that the agent has not written the column since.
    pub to: String,
    /// The new value itself, if the column is part of the key by which the row is found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

impl Changed {
    /// Notes that `column` was set to the value `to`.
    pub fn new(column: &str, to: ValueRef) -> Self {
        Self { column: column.into(), to: hash_of(to), key: None }
    }

    /// Whether `value` is still exactly what our change left in the column.
    pub fn has_left(&self, value: ValueRef) -> bool {
        hash_of(value) == self.to
    }
}

/// Hashes a text or a blob. Any other value counts as empty.
fn hash_of(value: ValueRef) -> String {
    let bytes = value.as_bytes().unwrap_or_default();
    hex(xxh3_64(bytes))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::archive::Sink;

    #[test]
    fn deep_nesting_is_refused() {
        assert!(Record::parse(format!(r#"{{"table":"t","row":{{"a":{}"#, "[".repeat(100_000)).as_bytes()).is_err());
    }

    proptest! {
        #[test]
        fn a_damaged_line_is_refused_or_read_as_the_same_kind(index: prop::sample::Index, byte: u8, is_cut: bool) {
            let mut line = Vec::new();
            let columns = [("a", ValueRef::Blob(b"abc")), ("b", ValueRef::Real(f64::INFINITY))];
            Sink::new(&mut line, "ses_1").row("t", Some(7), &columns, &RowNote::default()).unwrap();
            let position = index.index(line.len() - 1);
            if is_cut {
                line.truncate(position);
            } else {
                line[position] = byte;
            }
            if let Ok(record) = Record::parse(&line) {
                prop_assert!(!is_cut);
                prop_assert!(matches!(record, Record::Row(_)));
            }
        }

        #[test]
        fn every_value_comes_back_exactly(bytes: Vec<u8>, text: String, integer: i64, bits: u64) {
            // SQLite stores no NaN.
            let real = f64::from_bits(bits);
            let real = if real.is_nan() { f64::NEG_INFINITY } else { real };
            let columns = [
                ("a", ValueRef::Blob(&bytes)),
                ("b", ValueRef::Text(&bytes)),
                ("c", ValueRef::Text(text.as_bytes())),
                ("d", ValueRef::Integer(integer)),
                ("e", ValueRef::Real(real)),
                ("f", ValueRef::Real(f64::INFINITY)),
                ("g", ValueRef::Real(3.0)),
                ("h", ValueRef::Null),
            ];
            let mut line = Vec::new();
            Sink::new(&mut line, "ses_1").row("t", Some(7), &columns, &RowNote::default()).unwrap();
            let Record::Row(row) = Record::parse(&line).unwrap() else { panic!("not a row") };
            prop_assert_eq!(row.columns(), columns);
        }
    }
}
