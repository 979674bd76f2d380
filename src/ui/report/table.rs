//! Aligned columns without borders, as wide as the terminal at most.

use std::io::IsTerminal;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::model::text::{clipped, one_line};

const GAP: usize = 2;
/// For a pipe or a log.
const USUAL_WIDTH: usize = 80;
const NARROWEST_CLIPPED: usize = 8;

pub struct Table {
    columns: Vec<Column>,
    rows: Vec<(Tone, Vec<String>)>,
}

/// The colour of a row's last cell.
#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Good,
    Notable,
    Bad,
}

struct Column {
    title: String,
    is_right_aligned: bool,
    may_be_clipped: bool,
}

impl Table {
    /// A heading that starts with `>` is right-aligned, and one that ends with `…` gives way where room is short.
    /// A column that is empty in every row is left out.
    pub fn new<const N: usize>(headings: [&str; N]) -> Self {
        let column = |heading: &str| Column {
            title: heading.trim_matches(['>', '…']).into(),
            is_right_aligned: heading.starts_with('>'),
            may_be_clipped: heading.ends_with('…'),
        };
        Self { columns: headings.map(column).into(), rows: Vec::new() }
    }

    pub fn row<const N: usize>(&mut self, cells: [String; N]) {
        self.row_in(Tone::Plain, cells);
    }

    pub fn row_in<const N: usize>(&mut self, tone: Tone, cells: [String; N]) {
        self.rows.push((tone, cells.iter().map(|cell| one_line(cell).into_owned()).collect()));
    }

    /// Zero for a column that is left out.
    fn widths(&self, room: usize) -> Vec<usize> {
        let width = |(at, column): (usize, &Column)| match self.rows.iter().map(|(_, row)| row[at].width()).max() {
            Some(0) => 0,
            widest => widest.unwrap_or(0).max(column.title.width()),
        };
        let mut widths: Vec<_> = self.columns.iter().enumerate().map(width).collect();
        let needed: usize = widths.iter().filter(|width| **width > 0).map(|width| width + GAP).sum();
        for _ in room + GAP..needed {
            let flexible = widths.iter_mut().zip(&self.columns).filter(|(_, column)| column.may_be_clipped);
            match flexible.map(|(width, _)| width).max() {
                Some(widest) if *widest > NARROWEST_CLIPPED => *widest -= 1,
                _ => break,
            }
        }
        widths
    }
}

impl std::fmt::Display for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (widths, has_colour) = (self.widths(room()), has_colour());
        let mut line = |cells: &[String], style_of: &dyn Fn(usize) -> Style| {
            let mut line = String::new();
            for (at, (column, cell)) in self.columns.iter().zip(cells).enumerate().filter(|(at, _)| widths[*at] > 0) {
                let cell = clipped(cell, widths[at]);
                let padding = widths[at].saturating_sub(cell.width());
                let before = if column.is_right_aligned { padding } else { 0 };
                let style = if has_colour && !cell.is_empty() { style_of(at) } else { Style::new() };
                line += &format!("{:before$}{style}{cell}{style:#}{:after$}", "", "", after = padding - before + GAP);
            }
            writeln!(f, "{}", line.trim_end())
        };
        line(&Vec::from_iter(self.columns.iter().map(|column| column.title.clone())), &|_| Style::new().bold())?;
        self.rows.iter().try_for_each(|(tone, cells)| {
            line(cells, &|at| match tone {
                _ if self.columns[at].is_right_aligned => AnsiColor::Cyan.on_default(),
                _ if at + 1 < cells.len() => Style::new(),
                Tone::Plain => Style::new(),
                Tone::Good => AnsiColor::Green.on_default(),
                Tone::Notable => AnsiColor::Yellow.on_default(),
                Tone::Bad => AnsiColor::Red.on_default(),
            })
        })
    }
}

fn room() -> usize {
    let of_terminal = || terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into());
    std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse::<u16>().ok())
        .map(usize::from)
        .or_else(of_terminal)
        .unwrap_or(USUAL_WIDTH)
}

fn has_colour() -> bool {
    super::is_for_a_person()
        && std::io::stdout().is_terminal()
        && !anstyle_query::no_color()
        && anstyle_query::term_supports_color()
        && anstyle_query::windows::enable_ansi_colors() != Some(false)
}
