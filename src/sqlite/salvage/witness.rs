//! What a table's indexes know of the rows that the table has lost.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension};

use super::btree::{each_record, walk};
use super::pages::RawPages;
use super::shape::Shape;
use crate::sqlite::{collect, quoted};

/// The indexed columns of a row, as text.
pub type Traces = BTreeMap<String, String>;

#[derive(Default)]
pub struct Testimony {
    /// By rowid, with the number of indexes that have it.
    pub missing: BTreeMap<i64, (Traces, usize)>,
    /// Whether an index of all rows is whole, so that no row is missing but these.
    pub is_complete: bool,
    /// Whether such an index has no row that the table lacks.
    pub is_confirmed: bool,
    /// Whether an index has other values than a row that is there. One of the two is damaged.
    pub contradicts: bool,
}

fn text(value: ValueRef) -> Option<String> {
    value.as_str().map(str::to_owned).or(value.as_i64().map(|number| number.to_string())).ok()
}

impl Testimony {
    pub fn hear(pages: &RawPages, roots: &HashMap<String, u32>, shape: &Shape, copy: &Connection) -> Result<Self> {
        let (mut testimony, Some(rowid)) = (Self::default(), shape.rowid) else { return Ok(Self::default()) };
        let sql = "SELECT name, partial FROM pragma_index_list(?1)";
        let indexes: Vec<(String, bool)> = collect(copy, sql, [&shape.table], |row| Ok((row.get(0)?, row.get(1)?)))?;
        for (index, is_partial) in indexes {
            let sql = "SELECT name FROM pragma_index_info(?1) ORDER BY seqno";
            let columns: Option<Vec<String>> = collect(copy, sql, [&index], |row| row.get::<_, Option<String>>(0))?;
            let Some((root, columns)) = roots.get(&index).zip(columns) else { continue };
            let list = columns.iter().map(|column| quoted(column)).collect::<Vec<_>>().join(", ");
            let mut row = copy.prepare(&format!("SELECT {list} FROM {} WHERE {rowid} = ?1", quoted(&shape.table)))?;
            let (mut are_entries, mut has_more) = (true, false);
            let mut compare = |_, entry: &[ValueRef]| {
                let Some((ValueRef::Integer(rowid), key)) = entry.split_last().filter(|it| it.1.len() == columns.len())
                else {
                    are_entries = false;
                    return Ok(());
                };
                let differs = |row: &rusqlite::Row| Ok((0..).zip(key).any(|(at, value)| row.get_ref(at) != Ok(*value)));
                match row.query_row([rowid], differs).optional()? {
                    Some(differs) => testimony.contradicts |= differs,
                    None => {
                        let (traces, witnesses) = testimony.missing.entry(*rowid).or_default();
                        traces
                            .extend(columns.iter().zip(key).filter_map(|(name, it)| Some((name.clone(), text(*it)?))));
                        *witnesses += 1;
                        has_more = true;
                    }
                }
                Ok(())
            };
            let is_whole = walk(pages, *root, false, |_, node| each_record(pages, node, &mut compare))?;
            let is_complete = is_whole && are_entries && !is_partial;
            testimony.is_complete |= is_complete;
            testimony.is_confirmed |= is_complete && !has_more;
        }
        Ok(testimony)
    }

    /// Whether this is one of the missing rows.
    pub fn confirms(&self, shape: &Shape, rowid: Option<i64>, values: &[ValueRef]) -> bool {
        // Another table may have the same key at the same rowid.
        let rowid = rowid.filter(|_| values.len() <= shape.column_names().count());
        rowid.and_then(|rowid| self.missing.get(&rowid)).is_some_and(|(traces, _)| {
            let mut columns = shape.column_names().zip(values);
            columns.all(|(name, value)| traces.get(name).is_none_or(|trace| text(*value).as_ref() == Some(trace)))
        })
    }
}
