//! Recovers rows from orphaned pages: leaf pages that no tree leads to, because a page above them is damaged.
//!
//! A page does not say which table it belongs to. That is worked out from the indexes and from the types of its values.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::Connection;
use rusqlite::types::ValueRef;

use super::btree::Node;
use super::pages::RawPages;
use super::tables::Table;
use super::walk::{each_record, each_table_leaf};

/// How many rows of the orphaned pages are in doubt.
#[derive(Default)]
pub struct DoubtfulRows {
    /// Rows that were copied although no index lists them. They may be deleted rows.
    pub unconfirmed: u64,
    /// Rows that were left out because their page fits several tables equally well.
    pub ambiguous: u64,
}

/// How well the rows of one page fit one table. Scores are compared field by field, so the first matters most.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    /// Rows that an index of the table lists as missing.
    confirmed: u64,
    /// Rows that have a value of the right type for every column.
    exact: u64,
    /// Rows that could belong to the table at all.
    possible: u64,
}

/// Searches the leaves that are not in `accounted_pages`, and inserts their rows into the table that they fit best.
pub fn recover(
    pages: &RawPages,
    accounted_pages: &HashSet<u32>,
    tables: &mut [Table],
    bulk_table: &str,
    into: &Connection,
) -> Result<DoubtfulRows> {
    let mut doubtful = DoubtfulRows::default();
    let is_nothing_missing = tables.iter().all(|table| table.is_intact && table.indexes.missing.is_empty());
    if is_nothing_missing {
        return Ok(doubtful);
    }
    each_table_leaf(pages, accounted_pages, |leaf| {
        match find_owner(pages, leaf, tables)? {
            Owner::None => {}
            Owner::Ambiguous { rows } => doubtful.ambiguous += rows,
            Owner::Table { position } => {
                let table = &mut tables[position];
                let unconfirmed = insert_rows(pages, leaf, table, into)?;
                // The indexes of the bulk table are not read, so they could not confirm any of its rows.
                if table.shape.table != bulk_table {
                    doubtful.unconfirmed += unconfirmed;
                }
            }
        }
        Ok(())
    })?;
    Ok(doubtful)
}

/// Which table an orphaned page belongs to.
enum Owner {
    None,
    Table { position: usize },
    Ambiguous { rows: u64 },
}

fn find_owner(pages: &RawPages, leaf: &Node, tables: &[Table]) -> Result<Owner> {
    let scores = score_tables(pages, leaf, tables)?;
    let Some((position, best)) = scores.iter().enumerate().max_by_key(|(_, score)| **score) else {
        return Ok(Owner::None);
    };
    if best.possible == 0 {
        return Ok(Owner::None);
    }
    let tables_with_best_score = scores.iter().filter(|score| *score == best).count();
    if tables_with_best_score > 1 {
        return Ok(Owner::Ambiguous { rows: best.possible });
    }
    Ok(Owner::Table { position })
}

/// The score of each of `tables` for the rows of this page.
fn score_tables(pages: &RawPages, leaf: &Node, tables: &[Table]) -> Result<Vec<Score>> {
    let mut scores = vec![Score::default(); tables.len()];
    each_record(pages, leaf, |rowid, values| {
        for (table, score) in tables.iter().zip(&mut scores) {
            if !could_belong_to(table, rowid, values) {
                continue;
            }
            score.possible += 1;
            if table.indexes.lists_as_missing(&table.shape, rowid, values) {
                score.confirmed += 1;
            }
            if table.shape.fits_exactly(values) {
                score.exact += 1;
            }
        }
        Ok(())
    })?;
    Ok(scores)
}

/// Inserts the rows of the page that could be the table's. Returns how many of them no index had listed as missing.
fn insert_rows(pages: &RawPages, leaf: &Node, table: &mut Table, into: &Connection) -> Result<u64> {
    let mut unconfirmed = 0;
    each_record(pages, leaf, |rowid, values| {
        if !could_belong_to(table, rowid, values) || !table.shape.insert(into, rowid, values)? {
            return Ok(());
        }
        let index_entry = match rowid {
            Some(rowid) => table.indexes.missing.remove(&rowid),
            None => None,
        };
        if index_entry.is_none() {
            unconfirmed += 1;
        }
        Ok(())
    })?;
    Ok(unconfirmed)
}

fn could_belong_to(table: &Table, rowid: Option<i64>, values: &[ValueRef]) -> bool {
    if table.indexes.lists_as_missing(&table.shape, rowid, values) {
        return true;
    }
    // Without the word of an index, a row is taken only for a table that may have lost rows which no index lists.
    // The table also needs rowids, since only pages with rowids are searched.
    let may_have_unlisted_losses = !table.is_intact && !table.indexes.lists_every_row;
    may_have_unlisted_losses && table.shape.rowid.is_some() && table.shape.fits(values)
}
