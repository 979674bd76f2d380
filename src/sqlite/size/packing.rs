//! How SQLite lays the rows of a table out in pages, as its file format has it.
//!
//! A row starts in a leaf page, which it shares with its neighbours. What is too much for that goes on in overflow
//! pages of its own.

use anyhow::Result;

use crate::model::{Pages, TableSize};
use crate::sqlite::{Schema, quoted, unsigned};

const LEAF_HEADER_BYTES: u64 = 8;
/// A row's pointer in its leaf, its length and its rowid.
const CELL_HEADER_BYTES: u64 = 7;
/// The number of the next overflow page.
const LINK_BYTES: u64 = 4;
/// What a leaf takes in the page above it, and every page in the map of a file with auto-vacuum.
const BYTES_TO_FIND_A_PAGE: u64 = 9;
/// A smaller table has too little to gain to be worth reading.
const SMALLEST_PACKED_TABLE: u64 = 256_000;

impl Pages {
    /// Returns how many bytes of a row of this size are in its leaf, and how many overflow pages it has.
    fn layout_of_row(&self, bytes: u64) -> (u64, u64) {
        let most_in_leaf = self.size - 35;
        let least_in_leaf = (self.size - 12) * 32 / 255 - 23;
        if bytes <= most_in_leaf {
            return (bytes, 0);
        }
        // The leaf takes the bytes that would not fill a whole overflow page, if they fit.
        let per_overflow_page = self.size - LINK_BYTES;
        let with_remainder = least_in_leaf + (bytes - least_in_leaf) % per_overflow_page;
        let in_leaf = if with_remainder <= most_in_leaf { with_remainder } else { least_in_leaf };
        (in_leaf + LINK_BYTES, (bytes - in_leaf).div_ceil(per_overflow_page))
    }

    /// Adds a row of this size after the others, as a rebuild does. `room_in_leaf` is what the last leaf has left.
    /// Returns how many pages that begins, and how much room is left unused for good.
    pub fn append_row(&self, bytes: u64, room_in_leaf: &mut u64) -> (u64, u64) {
        let (in_leaf, mut new_pages) = self.layout_of_row(bytes);
        let mut unused_bytes = (in_leaf + new_pages * self.size).saturating_sub(bytes);
        let cell_bytes = in_leaf + CELL_HEADER_BYTES;
        if cell_bytes > *room_in_leaf {
            new_pages += 1;
            unused_bytes += *room_in_leaf;
            *room_in_leaf = self.size - LEAF_HEADER_BYTES;
        }
        *room_in_leaf = room_in_leaf.saturating_sub(cell_bytes);
        (new_pages, unused_bytes)
    }

    /// Of the bytes by which an edit shortens a row, returns those that free no page.
    ///
    /// Room that comes free in the leaf stays there. A row that needs more of its leaf than before splits it.
    pub fn stranded_by_edit(&self, bytes: u64, new_bytes: u64) -> u64 {
        let (in_leaf, overflow_pages) = self.layout_of_row(bytes);
        let (new_in_leaf, new_overflow_pages) = self.layout_of_row(new_bytes);
        let freed_bytes = overflow_pages.saturating_sub(new_overflow_pages) * self.size;
        let growth_of_leaf = new_in_leaf.saturating_sub(in_leaf);
        (bytes.saturating_sub(new_bytes) + growth_of_leaf).saturating_sub(freed_bytes)
    }
}

impl Schema<'_> {
    /// Fills in what a rebuild would win from the pages of each table's rows. OpenCode writes most rows
    /// several times as they grow, which leaves their pages partly empty.
    pub fn add_loose_bytes_of_rows(&self, tables: &mut [TableSize]) -> Result<()> {
        let pages = Pages::read(self.connection)?;
        for table in tables.iter_mut().filter(|table| table.own_bytes >= SMALLEST_PACKED_TABLE) {
            if self.table(&table.name)?.rowid.is_some() {
                table.loose_row_bytes = table.own_bytes.saturating_sub(self.packed_bytes(&table.name, &pages)?);
            }
        }
        Ok(())
    }

    /// Works out the size of a table after a rebuild, which fills each leaf in turn. No value is loaded for that.
    fn packed_bytes(&self, table: &str, pages: &Pages) -> Result<u64> {
        let sizes: Vec<String> = self.table(table)?.columns.iter().map(|column| stored_size(&column.name)).collect();
        let sql = format!("SELECT 1 + {} FROM main.{} NOT INDEXED", sizes.join(" + "), quoted(table));
        let mut statement = self.connection.prepare(&sql)?;
        let mut rows = statement.query([])?;
        let mut page_count = 0;
        let mut room_in_leaf = 0;
        while let Some(row) = rows.next()? {
            let (new_pages, _) = pages.append_row(unsigned(row, 0)?, &mut room_in_leaf);
            page_count += new_pages;
        }
        Ok(page_count * (pages.size + BYTES_TO_FIND_A_PAGE))
    }
}

/// SQL for about the bytes that a column takes in a row, with its type. A byte of an integer holds two digits or more.
fn stored_size(column: &str) -> String {
    let column = quoted(column);
    let length = format!("octet_length({column})");
    format!(
        "CASE typeof({column}) WHEN 'null' THEN 1 WHEN 'integer' THEN 1 + {length} / 2
              ELSE 1 + {length} + ({length} > 57) END"
    )
}
