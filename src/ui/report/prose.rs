//! Sentences and lists that fit a terminal of the usual width.

use textwrap::{Options, WordSplitter};
use unicode_width::UnicodeWidthStr;

use crate::model::text::{clipped, one_line};

const COLUMNS: usize = 80;
/// However long the id before it is, a title gets this many cells.
const MIN_TITLE_WIDTH: usize = 20;

/// Wraps text into indented lines. They break only at spaces, so that a path can still be copied in one piece.
pub fn paragraph(indent: &str, text: &str) -> String {
    let options = Options::new(COLUMNS)
        .initial_indent(indent)
        .subsequent_indent(indent)
        .word_splitter(WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(&one_line(text), options) + "\n"
}

/// One line of a list of sessions: the whole id, and as much of the title as fits.
pub fn session_line(id: &str, title: &str) -> String {
    let mut line = format!("  {}  ", one_line(id));
    let title_width = COLUMNS.saturating_sub(line.width()).max(MIN_TITLE_WIDTH);
    line += &clipped(title, title_width);
    format!("{}\n", line.trim_end())
}
