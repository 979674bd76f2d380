//! Tables with aligned columns and no borders, which are made to fit the terminal by clipping chosen columns.

use std::fmt::{self, Display, Formatter};
use std::io::IsTerminal;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::model::text::{clipped, one_line};

/// The spaces between two columns.
const GAP: usize = 2;
/// The width of a table that goes to a pipe or a log.
const DEFAULT_WIDTH: usize = 80;
/// No column is clipped to less than this, even if the table is then too wide.
const MIN_CLIPPED_WIDTH: usize = 8;

/// A table that is filled row by row, and laid out when it is displayed.
pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Row>,
}

/// The colour of a row's last cell.
#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Good,
    Notable,
    Bad,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Notable => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
        }
    }
}

struct Row {
    tone: Tone,
    cells: Vec<String>,
}

struct Column {
    title: String,
    is_right_aligned: bool,
    may_be_clipped: bool,
}

impl Column {
    fn parse(heading: &str) -> Self {
        Self {
            title: heading.trim_matches(['>', '…']).into(),
            is_right_aligned: heading.starts_with('>'),
            may_be_clipped: heading.ends_with('…'),
        }
    }
}

/// The heading of a column that is aligned to the right.
pub fn right(heading: String) -> String {
    format!(">{heading}")
}

/// The heading of a column that may be clipped.
pub fn clippable(heading: String) -> String {
    heading + "…"
}

/// What is decided once for all lines of a table.
struct Layout {
    /// The width of each column. A column of width zero is left out.
    widths: Vec<usize>,
    has_colour: bool,
}

impl Table {
    /// A table with these headings. A column is right-aligned if its heading starts with `>`, and may be clipped if
    /// its heading ends with `…`. A column that is empty in every row is left out.
    pub fn new<const N: usize>(headings: [impl AsRef<str>; N]) -> Self {
        Self { columns: headings.iter().map(|heading| Column::parse(heading.as_ref())).collect(), rows: Vec::new() }
    }

    /// Adds a row. Control characters in its cells are escaped.
    pub fn row<const N: usize>(&mut self, cells: [String; N]) {
        self.row_with_tone(Tone::Plain, cells);
    }

    /// Adds a row whose last cell is coloured.
    pub fn row_with_tone<const N: usize>(&mut self, tone: Tone, cells: [String; N]) {
        let cells = cells.iter().map(|cell| one_line(cell).into_owned()).collect();
        self.rows.push(Row { tone, cells });
    }

    /// The width of each column. While the table is too wide, the widest column that may be clipped gives up a cell.
    fn column_widths(&self, available_width: usize) -> Vec<usize> {
        let mut widths: Vec<usize> = (0..self.columns.len()).map(|column| self.unclipped_width(column)).collect();
        let width_with_gaps: usize = widths.iter().filter(|width| **width > 0).map(|width| width + GAP).sum();
        // No gap follows the last column.
        let excess = width_with_gaps.saturating_sub(GAP + available_width);
        for _ in 0..excess {
            let candidates = (0..widths.len()).filter(|&column| self.columns[column].may_be_clipped);
            match candidates.max_by_key(|&column| widths[column]) {
                Some(widest) if widths[widest] > MIN_CLIPPED_WIDTH => widths[widest] -= 1,
                _ => break,
            }
        }
        widths
    }

    /// The width that a column needs for its title and all its cells, or zero if it has only empty cells.
    fn unclipped_width(&self, column: usize) -> usize {
        let title_width = self.columns[column].title.width();
        match self.rows.iter().map(|row| row.cells[column].width()).max() {
            None => title_width,
            Some(0) => 0,
            Some(widest_cell) => widest_cell.max(title_width),
        }
    }

    /// Right-aligned columns hold figures, which all get one colour. The last cell gets the tone of its row.
    fn cell_style(&self, row: &Row, column: usize) -> Style {
        if self.columns[column].is_right_aligned {
            AnsiColor::Cyan.on_default()
        } else if column + 1 == row.cells.len() {
            row.tone.style()
        } else {
            Style::new()
        }
    }

    fn write_line(
        &self,
        f: &mut Formatter,
        layout: &Layout,
        cells: &[String],
        style_of_column: impl Fn(usize) -> Style,
    ) -> fmt::Result {
        let mut line = String::new();
        for (index, (column, cell)) in self.columns.iter().zip(cells).enumerate() {
            let width = layout.widths[index];
            if width == 0 {
                continue;
            }
            let text = clipped(cell, width);
            let padding = width.saturating_sub(text.width());
            let before = if column.is_right_aligned { padding } else { 0 };
            let after = padding - before + GAP;
            let style = if layout.has_colour && !text.is_empty() { style_of_column(index) } else { Style::new() };
            // `{style}` switches the style on, and `{style:#}` switches it off.
            line += &format!("{:before$}{style}{text}{style:#}{:after$}", "", "");
        }
        writeln!(f, "{}", line.trim_end())
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let layout = Layout { widths: self.column_widths(available_width()), has_colour: has_colour() };
        let titles: Vec<String> = self.columns.iter().map(|column| column.title.clone()).collect();
        self.write_line(f, &layout, &titles, |_| Style::new().bold())?;
        for row in &self.rows {
            self.write_line(f, &layout, &row.cells, |column| self.cell_style(row, column))?;
        }
        Ok(())
    }
}

/// The value of `COLUMNS`, or else the width of the terminal, or else the default.
fn available_width() -> usize {
    if let Ok(columns) = std::env::var("COLUMNS")
        && let Ok(columns) = columns.parse::<u16>()
    {
        return columns.into();
    }
    match terminal_size::terminal_size_of(std::io::stdout()) {
        Some((width, _height)) => width.0.into(),
        None => DEFAULT_WIDTH,
    }
}

fn has_colour() -> bool {
    super::is_for_a_person()
        && std::io::stdout().is_terminal()
        && !anstyle_query::no_color()
        && anstyle_query::term_supports_color()
        && anstyle_query::windows::enable_ansi_colors() != Some(false)
}
