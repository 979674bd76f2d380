//! B-tree pages and records as SQLite's file format has them. No byte is trusted.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::types::ValueRef;

use super::pages::RawPages;
use crate::sqlite::wal::word;

const LARGEST_RECORD: u64 = 1_000_000_000;

pub struct Node<'a> {
    pub has_rowids: bool,
    pub is_leaf: bool,
    pub cells: Vec<Cell<'a>>,
    last_child: Option<u32>,
    /// Whether every cell could be found, and every byte of the page is accounted for.
    pub is_whole: bool,
}

#[derive(Default)]
pub struct Cell<'a> {
    child: Option<u32>,
    pub rowid: Option<i64>,
    length: u64,
    local: &'a [u8],
    overflow: u32,
}

fn short(page: &[u8], offset: usize) -> Option<usize> {
    Some(u16::from_be_bytes(*page.get(offset..)?.first_chunk()?).into())
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        value = value << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value << 8 | u64::from(*bytes.split_off_first()?))
}

impl<'a> Node<'a> {
    pub fn parse(page: &'a [u8], number: u32) -> Option<Self> {
        let head = if number == 1 { 100 } else { 0 };
        let (has_rowids, is_leaf) = match page.get(head)? {
            2 => (false, false),
            5 => (true, false),
            10 => (false, true),
            13 => (true, true),
            _ => return None,
        };
        let last_child = (!is_leaf).then(|| word(page, head + 8));
        let mut node = Self { has_rowids, is_leaf, cells: Vec::new(), last_child, is_whole: false };
        let (pointers, count) = (head + if is_leaf { 8 } else { 12 }, short(page, head + 3)?);
        let mut used = usize::from(page[head + 7]);
        for pointer in (0..count).map_while(|index| short(page, pointers + 2 * index)) {
            if let Some((cell, size)) = node.cell_at(page, pointer).filter(|_| pointer >= pointers) {
                node.cells.push(cell);
                used += size.max(4);
            }
        }
        let mut gap = short(page, head + 1)?;
        while let Some((next, size)) = short(page, gap).zip(short(page, gap + 2)).filter(|_| gap > 0) {
            used += size;
            gap = if next > gap { next } else { 0 };
        }
        let content = Some(short(page, head + 5)?).filter(|start| *start > 0).unwrap_or(65536);
        node.is_whole = node.cells.len() == count && content + used == page.len();
        Some(node)
    }

    fn cell_at(&self, page: &'a [u8], offset: usize) -> Option<(Cell<'a>, usize)> {
        let (mut rest, mut cell, usable) = (page.get(offset..)?, Cell::default(), page.len() as u64);
        if !self.is_leaf {
            cell.child = Some(word(rest.split_off(..4)?, 0));
        }
        if self.holds_records() {
            cell.length = varint(&mut rest).filter(|length| *length <= LARGEST_RECORD)?;
        }
        if self.has_rowids {
            cell.rowid = Some(varint(&mut rest)?.cast_signed());
        }
        let most = if self.has_rowids { usable - 35 } else { (usable - 12) * 64 / 255 - 23 };
        if cell.length <= most {
            cell.local = rest.split_off(..cell.length as usize)?;
        } else {
            let least = (usable - 12) * 32 / 255 - 23;
            let local = Some(least + (cell.length - least) % (usable - 4)).filter(|local| *local <= most);
            cell.local = rest.split_off(..local.unwrap_or(least) as usize)?;
            cell.overflow = word(rest.split_off(..4)?, 0);
        }
        Some((cell, page.len() - offset - rest.len()))
    }

    fn holds_records(&self) -> bool {
        self.is_leaf || !self.has_rowids
    }
}

impl Cell<'_> {
    /// The whole record, unless its chain of overflow pages is broken.
    pub fn record(&self, pages: &RawPages) -> Result<Option<Vec<u8>>> {
        let (mut record, mut next, mut seen) = (self.local.to_vec(), self.overflow, HashSet::new());
        while let missing @ 1.. = self.length as usize - record.len() {
            let Some(page) = pages.read(next)?.filter(|_| seen.insert(next)) else { return Ok(None) };
            record.extend_from_slice(&page[4..page.len().min(4 + missing)]);
            next = word(&page, 0);
        }
        Ok(Some(record))
    }
}

/// The values of a record, if they fill it exactly.
pub fn values(record: &[u8]) -> Option<Vec<ValueRef<'_>>> {
    let mut after_length = record;
    let header = usize::try_from(varint(&mut after_length)?).ok()?;
    let (mut types, mut body) = (record.get(record.len() - after_length.len()..header)?, record.get(header..)?);
    let mut values = Vec::new();
    while !types.is_empty() {
        values.push(match usize::try_from(varint(&mut types)?).ok()? {
            0 => ValueRef::Null,
            kind @ 1..=6 => {
                let bytes = body.split_off(..[1, 2, 3, 4, 6, 8][kind - 1])?;
                let sign = if bytes[0] < 0x80 { 0 } else { -1 };
                ValueRef::Integer(bytes.iter().fold(sign, |value, byte| value << 8 | i64::from(*byte)))
            }
            7 => ValueRef::Real(f64::from_be_bytes(*body.split_off(..8)?.first_chunk()?)),
            kind @ (8 | 9) => ValueRef::Integer((kind == 9).into()),
            10 | 11 => return None,
            kind if kind % 2 == 0 => ValueRef::Blob(body.split_off(..(kind - 12) / 2)?),
            kind => ValueRef::Text(body.split_off(..(kind - 13) / 2)?),
        });
    }
    (body.is_empty() && !values.is_empty()).then_some(values)
}

/// Calls `visit` with each page below `root` that holds records, in order and once. Returns whether the tree is whole,
/// and `visit` found each of those pages so.
pub fn walk(
    pages: &RawPages,
    root: u32,
    has_rowids: bool,
    mut visit: impl FnMut(u32, &Node) -> Result<bool>,
) -> Result<bool> {
    let (mut pending, mut seen, mut is_whole, mut last_rowid) = (vec![root], HashSet::new(), true, None);
    while let Some(number) = pending.pop() {
        let page = if seen.insert(number) { pages.read(number)? } else { None };
        let node = page.as_ref().and_then(|page| Node::parse(page, number));
        let Some(node) = node.filter(|node| node.has_rowids == has_rowids && (number > 1 || root == 1)) else {
            is_whole = false;
            continue;
        };
        // Only a root can be empty, so this one is another tree's.
        is_whole &= node.is_whole && (number == root || !node.cells.is_empty());
        pending.extend(node.cells.iter().filter_map(|cell| cell.child).chain(node.last_child).rev());
        if node.holds_records() {
            for rowid in node.cells.iter().filter_map(|cell| cell.rowid) {
                is_whole &= last_rowid.replace(rowid) < Some(rowid);
            }
            is_whole &= visit(number, &node)?;
        }
        crate::sys::progress::tick();
    }
    Ok(is_whole)
}

/// Calls `visit` with the rowid and values of each record of the page that can be read. Says if that is all of them.
pub fn each_record(
    pages: &RawPages,
    node: &Node,
    mut visit: impl FnMut(Option<i64>, &[ValueRef]) -> Result<()>,
) -> Result<bool> {
    let mut is_all = true;
    for cell in &node.cells {
        match cell.record(pages)?.as_deref().and_then(values) {
            Some(values) => visit(cell.rowid, &values)?,
            None => is_all = false,
        }
    }
    Ok(is_all)
}

/// Calls `visit` with each leaf of a table that is not among `known`.
pub fn each_stray_leaf(
    pages: &RawPages,
    known: impl Fn(u32) -> bool,
    mut visit: impl FnMut(&Node) -> Result<()>,
) -> Result<()> {
    for number in (2..=pages.count).filter(|number| !known(*number)) {
        let Some(page) = pages.read(number)? else { continue };
        if let Some(leaf) = Node::parse(&page, number).filter(|node| node.has_rowids && node.is_leaf) {
            visit(&leaf)?;
        }
        crate::sys::progress::tick();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn no_cell_of_any_page_reaches_outside_it(
            mut page in prop::collection::vec(prop_oneof![0..3_u8, any::<u8>()], 512),
            kind in prop::sample::select(vec![2, 5, 10, 13]),
        ) {
            page[0] = kind;
            let node = Node::parse(&page, 2).unwrap();
            for cell in node.cells {
                prop_assert!(cell.local.len() < page.len() && cell.local.len() as u64 <= cell.length);
                prop_assert!(values(cell.local).is_none_or(|values| values.len() < cell.local.len()));
            }
        }
    }
}
