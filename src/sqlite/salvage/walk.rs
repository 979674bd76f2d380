//! Visiting the pages and records of a damaged file, in which a pointer may lead anywhere, even in a circle.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::types::ValueRef;

use super::btree::{Node, TreeKind};
use super::pages::{FIRST_PAGE, RawPages};
use super::record::parse_record;
use crate::sys::progress;

/// Calls `visit` with the number and content of each page of a tree that holds records, in order and once each.
///
/// `visit` returns whether it found the page intact. The result is true if it always did, and the tree itself shows no
/// damage.
pub fn walk_tree(
    pages: &RawPages,
    root: u32,
    kind: TreeKind,
    mut visit: impl FnMut(u32, &Node) -> Result<bool>,
) -> Result<bool> {
    let mut pending = vec![root];
    let mut visited = HashSet::new();
    let mut is_intact = true;
    let mut previous_rowid = None;
    while let Some(number) = pending.pop() {
        let is_first_visit = visited.insert(number);
        let page = if is_first_visit { pages.read(number)? } else { None };
        let Some(node) = page.as_ref().and_then(|page| Node::parse(page, number)) else {
            is_intact = false;
            continue;
        };
        // The first page is the root of the schema table, so no other tree can include it.
        let is_of_another_tree = node.kind != kind || (number == FIRST_PAGE && root != FIRST_PAGE);
        if is_of_another_tree {
            is_intact = false;
            continue;
        }
        // Only a root can be empty, so an empty page further down is the root of another tree.
        let is_wrongly_empty = node.cells.is_empty() && number != root;
        if !node.is_intact || is_wrongly_empty {
            is_intact = false;
        }
        // The children go onto the stack in reverse, so that the leftmost is visited first.
        pending.extend(node.children().rev());
        if node.holds_records() {
            for rowid in node.cells.iter().filter_map(|cell| cell.rowid) {
                // In a healthy table the rowids ascend.
                if previous_rowid.is_some_and(|previous| rowid <= previous) {
                    is_intact = false;
                }
                previous_rowid = Some(rowid);
            }
            if !visit(number, &node)? {
                is_intact = false;
            }
        }
        progress::tick();
    }
    Ok(is_intact)
}

/// Calls `visit` with the rowid and values of each readable record of a page. Returns whether all were readable.
pub fn each_record(
    pages: &RawPages,
    node: &Node,
    mut visit: impl FnMut(Option<i64>, &[ValueRef]) -> Result<()>,
) -> Result<bool> {
    let mut are_all_readable = true;
    for cell in &node.cells {
        let record = cell.read_record(pages)?;
        match record.as_deref().and_then(parse_record) {
            Some(values) => visit(cell.rowid, &values)?,
            None => are_all_readable = false,
        }
    }
    Ok(are_all_readable)
}

/// Calls `visit` with each page of the file that looks like a leaf of a table, whether or not a tree leads to it.
/// The first page and the pages in `skipped` are left out.
pub fn each_table_leaf(
    pages: &RawPages,
    skipped: &HashSet<u32>,
    mut visit: impl FnMut(&Node) -> Result<()>,
) -> Result<()> {
    for number in FIRST_PAGE + 1..=pages.count {
        if skipped.contains(&number) {
            continue;
        }
        let Some(page) = pages.read(number)? else { continue };
        if let Some(node) = Node::parse(&page, number)
            && node.kind == TreeKind::Table
            && node.is_leaf
        {
            visit(&node)?;
        }
        progress::tick();
    }
    Ok(())
}
