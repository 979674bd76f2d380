//! Writes rows and files as the JSON lines of an entry. `record.rs` parses them again.

use std::io::{BufWriter, IntoInnerError, Read, Write};

use anyhow::Result;
use rusqlite::types::ValueRef;
use serde::Serialize;

use super::cell::{Cell, Cells};
use super::{FileHead, RowNote};
use crate::model::Item;
use crate::sqlite::rows::Columns;

/// How many bytes of a file go into one line.
const CHUNK_BYTES: u64 = 1 << 20;

/// Takes what is archived of one session, and writes a line for each piece.
pub struct Sink<'a> {
    out: &'a mut dyn Write,
    session: &'a str,
}

/// Every line starts with the id of its session.
#[derive(Serialize)]
struct Line<'a, T> {
    session: &'a str,
    #[serde(flatten)]
    body: T,
}

#[derive(Serialize)]
struct RowBody<'a> {
    table: &'a str,
    rowid: Option<i64>,
    #[serde(flatten)]
    note: &'a RowNote,
    row: Cells<'a>,
}

#[derive(Serialize)]
struct BytesBody<'a> {
    offset: u64,
    bytes: Cell<'a>,
}

impl<'a> Sink<'a> {
    pub fn new(out: &'a mut dyn Write, session: &'a str) -> Self {
        Self { out, session }
    }

    /// Writes one row of a database.
    pub fn row(&mut self, table: &str, rowid: Option<i64>, columns: &Columns, note: &RowNote) -> Result<()> {
        self.write_line(RowBody { table, rowid, note, row: Cells(columns) })
    }

    /// Begins a file. Its content follows through [`Self::bytes`].
    pub fn file_head(&mut self, head: &FileHead) -> Result<()> {
        self.write_line(head)
    }

    /// Writes the bytes at `offset` of the file whose head came last.
    pub fn bytes(&mut self, offset: u64, bytes: &[u8]) -> Result<()> {
        self.write_line(BytesBody { offset, bytes: Cell(ValueRef::Text(bytes)) })
    }

    /// Writes a file's head and all its bytes.
    pub fn whole_file(&mut self, item: &Item) -> Result<()> {
        let file = item.place.open()?;
        self.file_head(&FileHead::of(&item.place, &file)?)?;
        let mut offset = 0;
        let mut chunk = Vec::new();
        while (&file).take(CHUNK_BYTES).read_to_end(&mut chunk)? > 0 {
            self.bytes(offset, &chunk)?;
            offset += chunk.len() as u64;
            chunk.clear();
        }
        Ok(())
    }

    fn write_line(&mut self, body: impl Serialize) -> Result<()> {
        // The serializer writes many tiny pieces, which are cheaper to hash and to pass on together.
        let mut buffered = BufWriter::new(&mut *self.out);
        serde_json::to_writer(&mut buffered, &Line { session: self.session, body })?;
        buffered.write_all(b"\n")?;
        // This empties the buffer, without flushing the writer behind it.
        buffered.into_inner().map_err(IntoInnerError::into_error)?;
        Ok(())
    }
}
