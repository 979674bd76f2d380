//! Sentences and lists that fit a terminal of the usual width.

use unicode_width::UnicodeWidthStr;

use crate::model::text::{clipped, one_line};

const COLUMNS: usize = 80;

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

/// One item of a list of sessions.
pub fn session_line(id: &str, title: &str) -> String {
    let start = format!("  {}  ", one_line(id));
    format!("{}\n", format!("{start}{}", clipped(title, COLUMNS.saturating_sub(start.width()).max(20))).trim_end())
}
