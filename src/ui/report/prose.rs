//! Sentences and lists that fit a terminal of the usual width.

use unicode_width::UnicodeWidthStr;

use crate::model::text::{clipped, one_line};

const COLUMNS: usize = 80;
/// However long the id before it is, a title gets this many cells.
const MIN_TITLE_WIDTH: usize = 20;

/// Broken only between words, so that a path can still be copied.
pub fn paragraph(indent: &str, text: &str) -> String {
    let (mut lines, mut line) = (String::new(), String::new());
    for word in one_line(text).split_inclusive(' ') {
        if !line.is_empty() && indent.len() + line.width() + word.trim_end().width() > COLUMNS {
            lines += &format!("{indent}{}\n", std::mem::take(&mut line).trim_end());
        }
        line += word;
    }
    format!("{lines}{indent}{line}\n")
}

/// One line of a list of sessions: the whole id, and as much of the title as fits.
pub fn session_line(id: &str, title: &str) -> String {
    let mut line = format!("  {}  ", one_line(id));
    let title_width = COLUMNS.saturating_sub(line.width()).max(MIN_TITLE_WIDTH);
    line += &clipped(title, title_width);
    format!("{}\n", line.trim_end())
}
