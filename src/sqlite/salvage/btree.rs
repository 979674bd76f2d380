//! Parses one b-tree page of SQLite's file format. Any byte of it may be damaged.
//!
//! A page has a header, then a two-byte pointer to each cell, then unused space, and then the cells. Between the cells
//! lie the gaps that deleted cells left: freeblocks, which form a linked list, and fragments of up to three bytes.

use std::collections::HashSet;

use anyhow::Result;

use super::pages::{FIRST_PAGE, RawPages};
use super::record::read_varint;
use crate::sqlite::wal::word;

/// SQLite's own limit for the size of a row. A larger length can only be damage.
const MAX_RECORD_BYTES: u64 = 1_000_000_000;
/// On the first page, the database header comes before the page's own header.
const DATABASE_HEADER_BYTES: usize = 100;
const LEAF_HEADER_BYTES: usize = 8;
const INTERIOR_HEADER_BYTES: usize = 12;
/// SQLite gives a smaller cell this much space, so that it can become a freeblock later.
const MIN_CELL_BYTES: usize = 4;
const PAGE_NUMBER_BYTES: usize = 4;

// The values of the first byte of a page's header.
const INDEX_INTERIOR: u8 = 2;
const TABLE_INTERIOR: u8 = 5;
const INDEX_LEAF: u8 = 10;
const TABLE_LEAF: u8 = 13;

// The offsets of the other fields in a page's header.
const FIRST_FREEBLOCK: usize = 1;
const CELL_COUNT: usize = 3;
const CONTENT_START: usize = 5;
const FRAGMENTED_BYTES: usize = 7;
const RIGHTMOST_CHILD: usize = 8;

/// The two formats of a b-tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TreeKind {
    /// The keys are rowids, and only the leaves hold records.
    Table,
    /// The records are the keys, and every page holds some. A table without rowids has this format too.
    Index,
}

/// A parsed b-tree page.
pub struct Node<'a> {
    pub kind: TreeKind,
    pub is_leaf: bool,
    /// The cells that could be parsed, in the order of their keys.
    pub cells: Vec<Cell<'a>>,
    rightmost_child: Option<u32>,
    /// Whether every cell could be parsed, and every byte of the page is accounted for.
    pub is_intact: bool,
}

/// One entry of a page. Which fields it has depends on the kind of page.
#[derive(Default)]
pub struct Cell<'a> {
    child: Option<u32>,
    pub rowid: Option<i64>,
    record_length: u64,
    /// The start of the record, as far as it is stored on this page.
    local: &'a [u8],
    /// The page on which the record continues, or 0.
    first_overflow_page: u32,
    /// How many bytes of the page the cell takes up.
    size: usize,
}

impl<'a> Node<'a> {
    /// Parses the usable part of the page with this number. Returns `None` if it is no b-tree page.
    pub fn parse(page: &'a [u8], number: u32) -> Option<Self> {
        let header = if number == FIRST_PAGE { DATABASE_HEADER_BYTES } else { 0 };
        let page_type = *page.get(header)?;
        let kind = match page_type {
            TABLE_INTERIOR | TABLE_LEAF => TreeKind::Table,
            INDEX_INTERIOR | INDEX_LEAF => TreeKind::Index,
            _ => return None,
        };
        let is_leaf = matches!(page_type, TABLE_LEAF | INDEX_LEAF);
        let rightmost_child = if is_leaf { None } else { Some(word(page, header + RIGHTMOST_CHILD)) };
        let mut node = Self { kind, is_leaf, cells: Vec::new(), rightmost_child, is_intact: false };

        let header_bytes = if is_leaf { LEAF_HEADER_BYTES } else { INTERIOR_HEADER_BYTES };
        let cell_count = read_u16(page, header + CELL_COUNT)?;
        node.parse_cells(page, header + header_bytes, cell_count);

        // On a healthy page, the cells and the gaps between them fill the content area exactly.
        let content_start = match read_u16(page, header + CONTENT_START)? {
            // Two bytes cannot hold this offset, so it is stored as 0.
            0 => 65536,
            offset => offset,
        };
        let cell_bytes: usize = node.cells.iter().map(|cell| cell.size.max(MIN_CELL_BYTES)).sum();
        let freeblock_bytes = freeblock_bytes(page, read_u16(page, header + FIRST_FREEBLOCK)?);
        let fragmented_bytes = usize::from(page[header + FRAGMENTED_BYTES]);
        let content_end = content_start + cell_bytes + freeblock_bytes + fragmented_bytes;
        node.is_intact = node.cells.len() == cell_count && content_end == page.len();
        Some(node)
    }

    /// Follows the `cell_count` pointers that begin at `pointers_start`. Damaged cells are skipped.
    fn parse_cells(&mut self, page: &'a [u8], pointers_start: usize, cell_count: usize) {
        for position in 0..cell_count {
            let Some(offset) = read_u16(page, pointers_start + 2 * position) else { break };
            let points_into_header = offset < pointers_start;
            if !points_into_header && let Some(cell) = self.parse_cell(page, offset) {
                self.cells.push(cell);
            }
        }
    }

    fn parse_cell(&self, page: &'a [u8], offset: usize) -> Option<Cell<'a>> {
        let mut rest = page.get(offset..)?;
        let mut cell = Cell::default();
        if !self.is_leaf {
            cell.child = Some(read_page_number(&mut rest)?);
        }
        if self.holds_records() {
            cell.record_length = read_varint(&mut rest)?;
            if cell.record_length > MAX_RECORD_BYTES {
                return None;
            }
        }
        if self.kind == TreeKind::Table {
            cell.rowid = Some(read_varint(&mut rest)?.cast_signed());
        }
        let local_length = self.local_length(cell.record_length, page.len() as u64);
        cell.local = rest.split_off(..local_length as usize)?;
        if local_length < cell.record_length {
            cell.first_overflow_page = read_page_number(&mut rest)?;
        }
        cell.size = page.len() - offset - rest.len();
        Some(cell)
    }

    /// How much of a record is stored in its cell rather than on overflow pages. The file format fixes these formulas.
    fn local_length(&self, record_length: u64, usable_size: u64) -> u64 {
        let max_local = match self.kind {
            TreeKind::Table => usable_size - 35,
            TreeKind::Index => (usable_size - 12) * 64 / 255 - 23,
        };
        if record_length <= max_local {
            return record_length;
        }
        let min_local = (usable_size - 12) * 32 / 255 - 23;
        // If the cell has room for it, the split is chosen so that the last overflow page is full.
        let overflow_capacity = usable_size - PAGE_NUMBER_BYTES as u64;
        let preferred = min_local + (record_length - min_local) % overflow_capacity;
        if preferred <= max_local { preferred } else { min_local }
    }

    /// Whether the cells of this page hold records, and not only pointers to other pages.
    pub fn holds_records(&self) -> bool {
        self.is_leaf || self.kind == TreeKind::Index
    }

    /// The numbers of the pages directly below this one, from left to right.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = u32> {
        self.cells.iter().filter_map(|cell| cell.child).chain(self.rightmost_child)
    }
}

impl Cell<'_> {
    /// The whole record, unless its chain of overflow pages is broken or runs in a circle.
    pub fn read_record(&self, pages: &RawPages) -> Result<Option<Vec<u8>>> {
        let length = self.record_length as usize;
        let mut record = self.local.to_vec();
        let mut next_page = self.first_overflow_page;
        let mut visited = HashSet::new();
        while record.len() < length {
            let Some(page) = pages.read(next_page)? else { return Ok(None) };
            if !visited.insert(next_page) {
                return Ok(None);
            }
            // An overflow page starts with the number of the next one.
            next_page = word(&page, 0);
            let content = &page[PAGE_NUMBER_BYTES..];
            let needed = content.len().min(length - record.len());
            record.extend_from_slice(&content[..needed]);
        }
        Ok(Some(record))
    }
}

/// The total size of a page's freeblocks. Each starts with the offset of the next one, and its own size.
fn freeblock_bytes(page: &[u8], first_freeblock: usize) -> usize {
    let mut total = 0;
    let mut offset = first_freeblock;
    while offset > 0 {
        let Some(next) = read_u16(page, offset) else { break };
        let Some(size) = read_u16(page, offset + 2) else { break };
        total += size;
        // A healthy list only leads forward. Stopping otherwise also ends a list that runs in a circle.
        if next <= offset {
            break;
        }
        offset = next;
    }
    total
}

/// The big-endian two-byte number at `offset`, unless it lies outside the page.
fn read_u16(page: &[u8], offset: usize) -> Option<usize> {
    let bytes = page.get(offset..)?.first_chunk()?;
    Some(u16::from_be_bytes(*bytes).into())
}

/// Reads a page number from the start of `bytes`, and advances `bytes` past it.
fn read_page_number(bytes: &mut &[u8]) -> Option<u32> {
    let number = bytes.split_off(..PAGE_NUMBER_BYTES)?;
    Some(word(number, 0))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::sqlite::salvage::record::parse_record;

    proptest! {
        #[test]
        fn no_cell_of_any_page_reaches_outside_it(
            mut page in prop::collection::vec(prop_oneof![0..3_u8, any::<u8>()], 512),
            kind in prop::sample::select(vec![2, 5, 10, 13]),
        ) {
            page[0] = kind;
            let node = Node::parse(&page, 2).unwrap();
            for cell in node.cells {
                prop_assert!(cell.local.len() < page.len() && cell.local.len() as u64 <= cell.record_length);
                prop_assert!(parse_record(cell.local).is_none_or(|values| values.len() < cell.local.len()));
            }
        }
    }
}
