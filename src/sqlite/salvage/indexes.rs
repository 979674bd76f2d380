//! Compares the indexes of a damaged table with the rows that were copied, to learn which rows are missing and which
//! should not be there.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension, Row, Statement};

use super::btree::TreeKind;
use super::pages::RawPages;
use super::shape::Shape;
use super::walk::{each_record, walk_tree};
use crate::sqlite::rows::Columns;
use crate::sqlite::{collect, count, quoted};

/// What the indexes still know of a lost row: the values of its indexed columns as text, by column name.
pub type Traces = BTreeMap<String, String>;

/// A row that an index lists and the copied table lacks.
#[derive(Default)]
pub struct MissingRow {
    pub traces: Traces,
    /// How many indexes list the row.
    pub index_count: usize,
}

/// What the indexes of one table say about its copy.
#[derive(Default)]
pub struct IndexEvidence {
    /// The missing rows by rowid.
    pub missing: BTreeMap<i64, MissingRow>,
    /// Whether an intact index covers all rows. Then no row is missing except those in `missing`.
    pub lists_every_row: bool,
    /// Whether an intact index covers all rows, and the copy has each of them.
    pub confirms_no_loss: bool,
    /// Whether an index has other values than a copied row. Either the index or the row is damaged.
    pub contradicts_a_row: bool,
    /// How many indexes are intact and cover all rows.
    complete_indexes: usize,
    /// For each copied row that one of those does not list, by rowid, how many of them do not.
    omissions: BTreeMap<i64, usize>,
}

/// An index of the damaged file.
struct Index {
    root: u32,
    columns: Vec<String>,
    /// Whether it has a WHERE clause, and so covers only some rows.
    is_partial: bool,
}

impl IndexEvidence {
    /// Reads each index of the table from the damaged file, and looks its entries up in `copy`.
    pub fn gather(pages: &RawPages, roots: &HashMap<String, u32>, shape: &Shape, copy: &Connection) -> Result<Self> {
        let mut evidence = Self::default();
        // An entry is matched with its row by the rowid.
        let Some(rowid_name) = shape.rowid else { return Ok(evidence) };
        for index in usable_indexes(&shape.table, roots, copy)? {
            let columns = index.columns.iter().map(|column| quoted(column)).collect::<Vec<_>>().join(", ");
            let sql = format!("SELECT {columns} FROM {} WHERE {rowid_name} = ?1", quoted(&shape.table));
            let mut select_row = copy.prepare(&sql)?;
            let Some(listed_rows) = evidence.compare_index(pages, &index, &mut select_row)? else { continue };
            evidence.complete_indexes += 1;
            let all_rows = format!("FROM {} NOT INDEXED", quoted(&shape.table));
            if listed_rows < count(copy, &format!("SELECT count(*) {all_rows}"), [])? {
                let rowids = collect(copy, &format!("SELECT {rowid_name} {all_rows}"), [], |row| row.get(0))?;
                evidence.add_omissions(pages, &index, &mut select_row, rowids)?;
            }
        }
        Ok(evidence)
    }

    /// Counts an omission for each of `rowids` that the index does not list with the values that the row has.
    fn add_omissions(
        &mut self,
        pages: &RawPages,
        index: &Index,
        select_row: &mut Statement,
        mut rowids: HashSet<i64>,
    ) -> Result<()> {
        walk_tree(pages, index.root, TreeKind::Index, |_, node| {
            each_record(pages, node, |_, values| {
                if let Some(entry) = Entry::parse(values, index)
                    && entry.differs_from_copy(select_row)? == Some(false)
                {
                    rowids.remove(&entry.rowid);
                }
                Ok(())
            })
        })?;
        for rowid in rowids {
            *self.omissions.entry(rowid).or_default() += 1;
        }
        Ok(())
    }

    /// The rowids of the copied rows that at least half of the complete indexes do not list, or that one of them lists
    /// with other values. The page of such a row may have missed the write that deleted or changed it.
    pub fn unlisted_rows(&self) -> impl Iterator<Item = i64> {
        let enough = if self.contradicts_a_row { 1 } else { self.complete_indexes.div_ceil(2) };
        self.omissions.iter().filter(move |(_, omissions)| **omissions >= enough).map(|(rowid, _)| *rowid)
    }

    /// `select_row` takes a rowid, and returns the indexed columns of that row in the copy.
    ///
    /// If the index is intact and covers all rows, this returns how many of the copy's rows it lists as they are.
    fn compare_index(&mut self, pages: &RawPages, index: &Index, select_row: &mut Statement) -> Result<Option<u64>> {
        let mut listed_rows = 0;
        let mut has_malformed_entry = false;
        let mut has_missing_row = false;
        let is_intact = walk_tree(pages, index.root, TreeKind::Index, |_, node| {
            each_record(pages, node, |_, values| {
                let Some(entry) = Entry::parse(values, index) else {
                    has_malformed_entry = true;
                    return Ok(());
                };
                match entry.differs_from_copy(select_row)? {
                    Some(false) => listed_rows += 1,
                    Some(true) => self.contradicts_a_row = true,
                    None => {
                        self.add_missing_row(index, &entry);
                        has_missing_row = true;
                    }
                }
                Ok(())
            })
        })?;
        if !is_intact || has_malformed_entry || index.is_partial {
            return Ok(None);
        }
        self.lists_every_row = true;
        if !has_missing_row {
            self.confirms_no_loss = true;
        }
        Ok(Some(listed_rows))
    }

    fn add_missing_row(&mut self, index: &Index, entry: &Entry) {
        let row = self.missing.entry(entry.rowid).or_default();
        row.index_count += 1;
        for (column, value) in index.columns.iter().zip(entry.key) {
            if let Some(text) = as_text(*value) {
                row.traces.insert(column.clone(), text);
            }
        }
    }

    /// Whether this record is one of the missing rows: it has such a rowid, and the values that the indexes know.
    pub fn lists_as_missing(&self, shape: &Shape, rowid: Option<i64>, values: &[ValueRef]) -> bool {
        // A row of another table may have the same key at the same rowid. Having too many values gives it away.
        if values.len() > shape.column_names().count() {
            return false;
        }
        let Some(row) = rowid.and_then(|rowid| self.missing.get(&rowid)) else { return false };
        for (column, value) in shape.column_names().zip(values) {
            if let Some(expected) = row.traces.get(column)
                && as_text(*value).as_ref() != Some(expected)
            {
                return false;
            }
        }
        true
    }
}

/// One record of an index.
struct Entry<'a> {
    /// The values of the indexed columns.
    key: &'a [ValueRef<'a>],
    rowid: i64,
}

impl<'a> Entry<'a> {
    /// Returns `None` unless the values are one for each indexed column, followed by a rowid.
    fn parse(values: &'a [ValueRef<'a>], index: &Index) -> Option<Self> {
        match values {
            [key @ .., ValueRef::Integer(rowid)] if key.len() == index.columns.len() => {
                Some(Self { key, rowid: *rowid })
            }
            _ => None,
        }
    }

    /// Whether the copy's row with this rowid has other values. Returns `None` if the copy has no such row.
    fn differs_from_copy(&self, select_row: &mut Statement) -> Result<Option<bool>> {
        Ok(select_row.query_row([self.rowid], |row| Ok(self.differs_from(row))).optional()?)
    }

    fn differs_from(&self, row: &Row) -> bool {
        self.key.iter().enumerate().any(|(column, value)| row.get_ref(column) != Ok(*value))
    }
}

/// The indexes of the table whose root page is known, and that are on plain columns rather than expressions.
fn usable_indexes(table: &str, roots: &HashMap<String, u32>, copy: &Connection) -> Result<Vec<Index>> {
    let sql = "SELECT name, partial FROM pragma_index_list(?1)";
    let listed: Vec<(String, bool)> = collect(copy, sql, [table], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let mut indexes = Vec::new();
    for (name, is_partial) in listed {
        // An expression has NULL for a name, which makes the whole list `None`.
        let sql = "SELECT name FROM pragma_index_info(?1) ORDER BY seqno";
        let columns: Option<Vec<String>> = collect(copy, sql, [&name], |row| row.get::<_, Option<String>>(0))?;
        let Some(columns) = columns else { continue };
        let Some(&root) = roots.get(&name) else { continue };
        indexes.push(Index { root, columns, is_partial });
    }
    Ok(indexes)
}

/// The values that a row has in those of its columns that are among `keys`.
pub fn traces_of(row: &Columns, keys: &[&str]) -> Traces {
    let in_keys = row.iter().filter(|(column, _)| keys.contains(column));
    in_keys.filter_map(|(column, value)| Some(((*column).to_owned(), as_text(*value)?))).collect()
}

/// Valid text and integers as text. Values of other types do not serve to identify a row.
fn as_text(value: ValueRef) -> Option<String> {
    match value {
        ValueRef::Text(bytes) => str::from_utf8(bytes).ok().map(str::to_owned),
        ValueRef::Integer(number) => Some(number.to_string()),
        ValueRef::Null | ValueRef::Real(_) | ValueRef::Blob(_) => None,
    }
}
