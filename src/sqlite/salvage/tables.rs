//! Copies the rows that can be reached from each table's root page.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use rusqlite::Connection;
use rusqlite::types::ValueRef;

use super::Hints;
use super::btree::{Node, TreeKind};
use super::indexes::IndexEvidence;
use super::pages::RawPages;
use super::shape::{Shape, is_garbled};
use super::walk::{each_record, walk_tree};
use crate::sqlite::SqliteFact;
use crate::sys::progress::Progress;

/// The table in which SQLite keeps the counters of AUTOINCREMENT.
const SEQUENCE_TABLE: &str = "sqlite_sequence";
/// No page has this number, so a walk that starts there finds a damaged tree without rows.
const NO_PAGE: u32 = 0;

/// A table of the new database, and what is known about the rows that it lacks.
pub struct Table {
    pub shape: Shape,
    /// Whether the table's tree showed no damage, and every row in it was copied.
    pub is_intact: bool,
    pub indexes: IndexEvidence,
}

/// Copies the rows of every table that `into` defines, and adds the pages that supplied a row to `used_pages`.
/// `roots` has the root page of each table and index by name.
pub fn copy_all(
    pages: &RawPages,
    roots: &HashMap<String, u32>,
    hints: &Hints,
    used_pages: &mut HashSet<u32>,
    into: &Connection,
) -> Result<Vec<Table>> {
    let mut shapes = Shape::of_all(into)?;
    // Filling the other tables changes the counters of AUTOINCREMENT, so the true counters are copied last.
    shapes.sort_by_key(|shape| shape.table == SEQUENCE_TABLE);
    let progress = Progress::start(&SqliteFact::ReadingEveryPage, pages.count.into());
    let mut copier = Copier { pages, into, all_shapes: &shapes, used_pages, progress };

    let mut tables = Vec::new();
    for shape in &shapes {
        if shape.table == SEQUENCE_TABLE {
            into.execute_batch("DELETE FROM sqlite_sequence")?;
        }
        let root = roots.get(&shape.table).copied().unwrap_or(NO_PAGE);
        let is_bulk = shape.table == hints.bulk;
        // A table that is left out on purpose does not count as damaged.
        let is_intact = if is_bulk && !hints.copies_bulk { true } else { copier.copy_tree(shape, root)? };
        let indexes =
            if is_bulk { IndexEvidence::default() } else { IndexEvidence::gather(pages, roots, shape, into)? };
        tables.push(Table { shape: shape.clone(), is_intact, indexes });
    }
    Ok(tables)
}

struct Copier<'a> {
    pages: &'a RawPages,
    into: &'a Connection,
    all_shapes: &'a [Shape],
    used_pages: &'a mut HashSet<u32>,
    progress: Progress,
}

impl Copier<'_> {
    /// Copies the rows of one table. Returns whether its tree is intact and every row was copied.
    fn copy_tree(&mut self, shape: &Shape, root: u32) -> Result<bool> {
        // SQLite stores a table without rowids in the format of an index.
        let kind = if shape.rowid.is_some() { TreeKind::Table } else { TreeKind::Index };
        walk_tree(self.pages, root, kind, |number, node| {
            let copied = self.copy_page(shape, node)?;
            // A page that has no row of this table may be another table's, so it stays a possible orphan.
            if copied > 0 {
                self.used_pages.insert(number);
            }
            self.progress.reach(self.used_pages.len() as u64);
            Ok(copied == node.cells.len())
        })
    }

    /// Copies the rows of one page, and returns how many were inserted.
    fn copy_page(&self, shape: &Shape, node: &Node) -> Result<usize> {
        let mut copied = 0;
        each_record(self.pages, node, |rowid, values| {
            if self.is_plausible_row(shape, node, values) && shape.insert(self.into, rowid, values)? {
                copied += 1;
            }
            Ok(())
        })?;
        Ok(copied)
    }

    fn is_plausible_row(&self, shape: &Shape, node: &Node, values: &[ValueRef]) -> bool {
        if !node.is_intact {
            return shape.fits(values) && !values.iter().any(is_garbled);
        }
        // SQLite lets any column hold any type, so a row with odd types may well be this table's. But if it fits
        // another table exactly, a damaged pointer has probably led to that table's page.
        shape.fits(values) || !self.all_shapes.iter().any(|other| other.fits_exactly(values))
    }
}
