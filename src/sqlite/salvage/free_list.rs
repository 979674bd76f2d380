//! Finds the free pages of a damaged file. They still hold deleted rows, which must not come back.
//!
//! SQLite lists free pages on a chain of *trunk* pages. Each trunk has the number of the next trunk, a count, and then
//! the numbers of that many other free pages, its *leaves*.

use std::collections::HashSet;
use std::io;

use super::pages::{FIRST_PAGE, RawPages};
use crate::sqlite::wal::word;

// The offsets of two fields in the database header.
const FIRST_TRUNK: usize = 32;
const FREE_PAGE_COUNT: usize = 36;

// The offsets of the fields of a trunk page, each of which has four bytes.
const NEXT_TRUNK: usize = 0;
const LEAF_COUNT: usize = 4;
const FIRST_LEAF: usize = 8;
const FIELD_BYTES: usize = 4;

/// The numbers of the free pages.
pub fn free_pages(pages: &RawPages) -> io::Result<HashSet<u32>> {
    if let Some(header) = pages.header()? {
        let listed = follow_trunks(pages, word(&header, FIRST_TRUNK))?;
        let is_chain_intact = listed.len() == word(&header, FREE_PAGE_COUNT) as usize;
        if is_chain_intact {
            return Ok(listed);
        }
    }
    search_for_trunks(pages)
}

/// The trunks of the chain that starts at `first_trunk`, and their leaves.
fn follow_trunks(pages: &RawPages, first_trunk: u32) -> io::Result<HashSet<u32>> {
    let mut free = HashSet::new();
    let mut trunk = first_trunk;
    while let Some(page) = pages.read(trunk)? {
        // A damaged chain may run in a circle.
        if !free.insert(trunk) {
            break;
        }
        if let Some(leaves) = parse_trunk(&page, u32::MAX) {
            free.extend(leaves);
        }
        trunk = word(&page, NEXT_TRUNK);
    }
    Ok(free)
}

/// The leaves of every page that looks like a trunk. This is the fallback for a broken chain.
fn search_for_trunks(pages: &RawPages) -> io::Result<HashSet<u32>> {
    let mut free = HashSet::new();
    for number in FIRST_PAGE + 1..=pages.count {
        if let Some(page) = pages.read(number)?
            && let Some(leaves) = parse_trunk(&page, pages.count)
        {
            free.extend(leaves);
        }
    }
    Ok(free)
}

/// The leaves of a trunk. Returns `None` if the page cannot be one, because it lists too many pages, a page twice, or
/// a page that does not exist in a file which ends with `last_page`.
fn parse_trunk(page: &[u8], last_page: u32) -> Option<HashSet<u32>> {
    let leaf_count = word(page, LEAF_COUNT) as usize;
    if leaf_count >= page.len() / FIELD_BYTES || word(page, NEXT_TRUNK) > last_page {
        return None;
    }
    let mut leaves = HashSet::new();
    for position in 0..leaf_count {
        let leaf = word(page, FIRST_LEAF + FIELD_BYTES * position);
        if leaf <= FIRST_PAGE || leaf > last_page {
            return None;
        }
        if !leaves.insert(leaf) {
            return None;
        }
    }
    Some(leaves)
}
