//! Looks for lost rows in spare pages: the versions of pages that the WAL, or the file below it, has besides the last.

use anyhow::Result;
use rusqlite::Connection;

use super::btree::{Node, TreeKind};
use super::indexes::Traces;
use super::pages::{FIRST_PAGE, RawPages};
use super::shape::is_garbled;
use super::tables::Table;
use super::walk::each_record;

/// Inserts each row that an index lists as missing and that a spare page has. Returns those rows, each with the name of
/// its table. No other row is taken, because it may have been deleted since.
pub fn recover(pages: &RawPages, tables: &mut [Table], into: &Connection) -> Result<Vec<(String, Traces)>> {
    let mut found = Vec::new();
    if tables.iter().all(|table| table.indexes.missing.is_empty()) {
        return Ok(found);
    }
    pages.each_spare(|page| {
        // The first page has another layout, and no rows of a table.
        let Some(node) = Node::parse(page, FIRST_PAGE + 1) else { return Ok(()) };
        if node.kind != TreeKind::Table || !node.is_leaf {
            return Ok(());
        }
        each_record(pages, &node, |rowid, values| {
            let is_its_table = |table: &&mut Table| {
                table.indexes.lists_as_missing(&table.shape, rowid, values) && table.shape.fits(values)
            };
            let Some(table) = tables.iter_mut().find(is_its_table) else { return Ok(()) };
            if values.iter().any(is_garbled) {
                return Ok(());
            }
            // A row that has come back by other means may have taken the rowid.
            let is_inserted = table.shape.insert(into, rowid, values)? || table.shape.insert_anew(into, values)?;
            if is_inserted && let Some(row) = rowid.and_then(|rowid| table.indexes.missing.remove(&rowid)) {
                found.push((table.shape.table.clone(), row.traces));
            }
            Ok(())
        })?;
        Ok(())
    })?;
    Ok(found)
}
