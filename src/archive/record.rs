//! The lines of an archive: a row, the head of a file, or some of a file's bytes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};

use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use rusqlite::types::ValueRef;
use serde::ser::{SerializeMap, Serializer};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::model::units::Millis;
use crate::model::{Item, Place, Stat};
use crate::sqlite::rows::Columns;
use crate::sys::{AtomicFile, Permissions};

const CHUNK_BYTES: u64 = 1 << 20;

/// What was done to an archived row, where it was not simply deleted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RowNote {
    /// Others may use it too, so it may have stayed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed: Option<Changed>,
}

/// The row stayed, with another value in `column`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changed {
    pub column: String,
    /// The hash of that value, by which a restore knows that nothing newer has replaced it.
    pub to: String,
    /// That value itself, where the column is part of the key by which the row is found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

impl Changed {
    pub fn new(column: &str, to: ValueRef) -> Self {
        Self { column: column.into(), to: hex(xxh3_64(to.as_bytes().unwrap_or_default())), key: None }
    }

    /// Whether this is still just what the edit left.
    pub fn has_left(&self, value: ValueRef) -> bool {
        Self::new(&self.column, value).to == self.to
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileHead {
    /// Relative to the agent's folder.
    pub file: String,
    pub size: u64,
    pub mode: u32,
    pub modified: Millis,
    /// The file is compressed, and the archive has the bytes that it unpacks to.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unpacked: bool,
    /// Set where the file stayed, and the archive has only the bytes that were taken out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rest: Option<Beginning>,
    /// Who could use the file. Early archives have only the mode.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    permissions: Option<Box<Permissions>>,
    /// The same of each folder in its path, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    folders: Vec<Permissions>,
}

/// How a file begins. A restore knows by it that the file has only been appended to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Beginning {
    pub size: u64,
    pub xxh3: String,
}

impl FileHead {
    /// Of the `file` that has been opened at `place`.
    pub fn of(place: &Place, file: &File) -> Result<Self> {
        let Some(name) = place.relative().to_str() else { bail!("the name of {place} is not UTF-8") };
        let stat = Stat::of_open(file)?;
        Ok(Self {
            file: crate::model::text::portable(name),
            size: stat.len,
            mode: stat.mode,
            modified: stat.modified,
            unpacked: false,
            rest: None,
            permissions: Some(Box::new(Permissions::of(file)?)),
            folders: place.permissions_of_parents()?,
        })
    }

    /// An empty draft of the file at `place`. It, and each folder that it needs, gets no reader that it did not have.
    pub fn draft_at(&self, place: &Place) -> std::io::Result<AtomicFile> {
        place.restore_parents(&self.folders)?;
        AtomicFile::restored(place, self.permissions.as_deref(), self.mode)
    }
}

pub(super) fn hex(hash: u64) -> String {
    format!("{hash:016x}")
}

/// Writes one entry's lines.
pub struct Sink<'a> {
    out: &'a mut dyn Write,
    session: &'a str,
}

impl<'a> Sink<'a> {
    pub fn new(out: &'a mut dyn Write, session: &'a str) -> Self {
        Self { out, session }
    }

    fn line(&mut self, body: impl Serialize) -> Result<()> {
        #[derive(Serialize)]
        struct Tagged<'a, T> {
            session: &'a str,
            #[serde(flatten)]
            body: T,
        }
        let mut out = std::io::BufWriter::new(&mut *self.out);
        serde_json::to_writer(&mut out, &Tagged { session: self.session, body })?;
        out.write_all(b"\n")?;
        Ok(out.into_inner().map(drop).map_err(std::io::IntoInnerError::into_error)?)
    }

    pub fn row(&mut self, table: &str, rowid: Option<i64>, columns: &Columns, note: &RowNote) -> Result<()> {
        #[derive(Serialize)]
        struct Body<'a> {
            table: &'a str,
            rowid: Option<i64>,
            #[serde(flatten)]
            note: &'a RowNote,
            row: Cells<'a>,
        }
        self.line(Body { table, rowid, note, row: Cells(columns) })
    }

    pub fn file_head(&mut self, head: &FileHead) -> Result<()> {
        self.line(head)
    }

    /// Bytes of the file whose head came last, from `offset` on.
    pub fn bytes(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        #[derive(Serialize)]
        struct Body<'a> {
            offset: u64,
            bytes: Cell<'a>,
        }
        self.line(Body { offset, bytes: Cell(ValueRef::Text(bytes)) })
    }

    pub fn whole_file(&mut self, item: &Item) -> Result<()> {
        let mut file = item.place.open()?;
        self.file_head(&FileHead::of(&item.place, &file)?)?;
        let (mut offset, mut chunk) = (0, Vec::new());
        while (&mut file).take(CHUNK_BYTES).read_to_end(&mut chunk)? > 0 {
            self.bytes(offset, &chunk)?;
            offset += chunk.len() as u64;
            chunk.clear();
        }
        Ok(())
    }
}

/// Passes bytes on, and hashes them.
pub struct Digest<W> {
    pub inner: W,
    hash: Xxh3,
}

impl<W: Write> Digest<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, hash: Xxh3::new() }
    }

    pub fn hex(&self) -> String {
        hex(self.hash.digest())
    }
}

impl<W: Write> Write for Digest<W> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hash.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.inner.flush()
    }
}

struct Cells<'a>(&'a Columns<'a>);

impl Serialize for Cells<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, Cell(*value))))
    }
}

/// A value as plain JSON where that is exact, else as an object that names its type.
struct Cell<'a>(ValueRef<'a>);

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (kind, encoded) = match self.0 {
            ValueRef::Null => return serializer.serialize_none(),
            ValueRef::Integer(integer) => return serializer.serialize_i64(integer),
            ValueRef::Real(real) if real.is_finite() => return serializer.serialize_f64(real),
            ValueRef::Real(infinite) => ("real", infinite.to_string()),
            ValueRef::Text(bytes) => match str::from_utf8(bytes) {
                Ok(text) => return serializer.serialize_str(text),
                Err(_) => ("text", BASE64_STANDARD.encode(bytes)),
            },
            ValueRef::Blob(bytes) => ("blob", BASE64_STANDARD.encode(bytes)),
        };
        let mut tagged = serializer.serialize_map(Some(1))?;
        tagged.serialize_entry(kind, &encoded)?;
        tagged.end()
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
enum StoredCell {
    Null,
    Integer(i64),
    Real(f64),
    Text(Vec<u8>),
    Blob(Vec<u8>),
}

impl TryFrom<Value> for StoredCell {
    type Error = anyhow::Error;

    fn try_from(value: Value) -> Result<Self> {
        let cell = match value {
            Value::Null => Some(Self::Null),
            Value::String(text) => Some(Self::Text(text.into_bytes())),
            Value::Number(number) => number.as_i64().map(Self::Integer).or(number.as_f64().map(Self::Real)),
            Value::Object(tagged) => {
                match tagged.iter().next().map(|(kind, encoded)| (kind.as_str(), encoded.as_str())) {
                    Some(("real", Some(infinite))) => Some(Self::Real(infinite.parse()?)),
                    Some(("text", Some(encoded))) => Some(Self::Text(BASE64_STANDARD.decode(encoded)?)),
                    Some(("blob", Some(encoded))) => Some(Self::Blob(BASE64_STANDARD.decode(encoded)?)),
                    _ => None,
                }
            }
            Value::Bool(_) | Value::Array(_) => None,
        };
        cell.ok_or_else(|| anyhow::anyhow!("not a value of a column"))
    }
}

#[derive(Debug)]
pub struct StoredRow {
    pub table: String,
    pub rowid: Option<i64>,
    pub note: RowNote,
    cells: BTreeMap<String, StoredCell>,
}

impl StoredRow {
    pub fn columns(&self) -> Vec<(&str, ValueRef<'_>)> {
        self.cells.iter().map(|(name, cell)| (name.as_str(), cell.value())).collect()
    }

    pub fn get(&self, column: &str) -> Option<ValueRef<'_>> {
        self.cells.get(column).map(StoredCell::value)
    }
}

impl StoredCell {
    fn value(&self) -> ValueRef<'_> {
        match self {
            Self::Null => ValueRef::Null,
            Self::Integer(integer) => ValueRef::Integer(*integer),
            Self::Real(real) => ValueRef::Real(*real),
            Self::Text(bytes) => ValueRef::Text(bytes),
            Self::Blob(bytes) => ValueRef::Blob(bytes),
        }
    }
}

#[derive(Debug)]
pub enum Record {
    Row(StoredRow),
    File(FileHead),
    Bytes { offset: u64, bytes: Vec<u8> },
}

impl Record {
    pub(super) fn parse(line: &[u8]) -> Result<Self> {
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
        Ok(match serde_json::from_slice(line)? {
            RawRecord { table: Some(table), row: Some(cells), rowid, shared, changed, .. } => {
                Self::Row(StoredRow { table, rowid, note: RowNote { shared, changed }, cells })
            }
            RawRecord { offset: Some(offset), bytes: Some(StoredCell::Text(bytes)), .. } => {
                Self::Bytes { offset, bytes }
            }
            _ => Self::File(serde_json::from_slice(line)?),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn deep_nesting_is_refused() {
        assert!(Record::parse(format!(r#"{{"table":"t","row":{{"a":{}"#, "[".repeat(100_000)).as_bytes()).is_err());
    }

    proptest! {
        #[test]
        fn a_damaged_line_is_refused_or_read_as_the_same_kind(at: prop::sample::Index, byte: u8, is_cut: bool) {
            let mut line = Vec::new();
            let columns = [("a", ValueRef::Blob(b"abc")), ("b", ValueRef::Real(f64::INFINITY))];
            Sink::new(&mut line, "ses_1").row("t", Some(7), &columns, &RowNote::default()).unwrap();
            let at = at.index(line.len() - 1);
            if is_cut { line.truncate(at) } else { line[at] = byte }
            prop_assert!(Record::parse(&line).ok().is_none_or(|record| !is_cut && matches!(record, Record::Row(_))));
        }

        #[test]
        fn every_value_comes_back_exactly(bytes: Vec<u8>, text: String, integer: i64, bits: u64) {
            let real = Some(f64::from_bits(bits)).filter(|real| !real.is_nan()).unwrap_or(f64::NEG_INFINITY);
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
