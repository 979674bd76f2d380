//! Aligned columns without borders.

use unicode_width::UnicodeWidthStr;

use crate::model::text::one_line;

const GAP: usize = 2;

pub struct Table {
    columns: Vec<Column>,
    /// With tabs between the cells, which have none. A pass may list 100,000 actions.
    rows: Vec<Box<str>>,
}

struct Column {
    width: usize,
    is_right_aligned: bool,
}

impl Table {
    /// A heading that starts with `>` makes its column right-aligned.
    pub fn new<const N: usize>(headings: [&str; N]) -> Self {
        let columns = headings.map(|heading| Column { width: 1, is_right_aligned: heading.starts_with('>') });
        let mut table = Self { columns: columns.into(), rows: Vec::new() };
        table.row(headings.map(|heading| heading.trim_start_matches('>').into()));
        table
    }

    pub fn row<const N: usize>(&mut self, cells: [String; N]) {
        let cells = cells.each_ref().map(|cell| one_line(cell));
        for (column, cell) in self.columns.iter_mut().zip(&cells) {
            column.width = column.width.max(cell.width());
        }
        self.rows.push(cells.join("\t").into());
    }

    /// About the length of its text.
    pub fn bytes(&self) -> usize {
        self.rows.len() * self.columns.iter().map(|column| column.width + GAP).sum::<usize>()
    }
}

impl std::fmt::Display for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut line = String::new();
        for row in &self.rows {
            for (column, cell) in self.columns.iter().zip(row.split('\t')) {
                let padding = column.width - cell.width();
                let before = if column.is_right_aligned { padding } else { 0 };
                line.extend(std::iter::repeat_n(' ', before));
                line.push_str(cell);
                line.extend(std::iter::repeat_n(' ', padding - before + GAP));
            }
            writeln!(f, "{}", line.trim_end())?;
            line.clear();
        }
        Ok(())
    }
}
