//! Looking into a compaction's summary: its outline, the lines that match a query, and how two summaries differ.

mod conflicts;

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde::Serialize;

pub use self::conflicts::{Check, ConflictKind, check};
use super::query::Query;

/// A longer line that ends in a colon is a sentence, not a label.
const MAX_LABEL_CHARS: usize = 80;
/// After this time the comparison settles for a diff that is correct but may not be the shortest.
const DIFF_TIMEOUT: Duration = Duration::from_secs(2);

/// A Markdown heading, a line that is bold as a whole, or a numbered item.
static HEADING: LazyLock<Regex> = LazyLock::new(|| compile(r"^(#|\*\*[^*]+\*\*:?$|[0-9]{1,2}[.)] )"));

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A line of a summary with its number.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Numbered<'a> {
    /// The first line has the number 1.
    pub line: usize,
    pub text: &'a str,
}

fn lines_where(summary: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<Numbered<'_>> {
    let mut lines = Vec::new();
    for (position, text) in summary.lines().enumerate() {
        if is_wanted(text) {
            lines.push(Numbered { line: position + 1, text });
        }
    }
    lines
}

/// The summary's headings and numbered items. If it has none, the short lines that end in a colon stand in for them.
pub fn outline(summary: &str) -> Vec<Numbered<'_>> {
    let headings = lines_where(summary, |line| HEADING.is_match(line.trim()));
    if headings.is_empty() { lines_where(summary, is_label) } else { headings }
}

fn is_label(line: &str) -> bool {
    line.trim_end().ends_with(':') && line.chars().count() <= MAX_LABEL_CHARS
}

/// The lines of the summary that match the query.
pub fn grep<'a>(summary: &'a str, query: &Query) -> Vec<Numbered<'a>> {
    lines_where(summary, |line| query.find(line).is_some())
}

/// The lines of a unified diff between two summaries, without file headers.
pub fn diff(old: &str, new: &str) -> Vec<String> {
    let old = with_uniform_line_ends(old);
    let new = with_uniform_line_ends(new);
    let changes = similar::TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(&old, &new);
    changes.unified_diff().to_string().lines().map(str::to_owned).collect()
}

/// Ends every line, also the last, with LF, so that line ends never show up as a difference.
fn with_uniform_line_ends(text: &str) -> String {
    let mut uniform = String::new();
    for line in text.lines() {
        uniform.push_str(line);
        uniform.push('\n');
    }
    uniform
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_falls_back_to_labels_only_without_headings() {
        let numbers = |summary| outline(summary).iter().map(|numbered| numbered.line).collect::<Vec<_>>();
        assert_eq!(numbers("## Goal\nLabel:\n**Bold**\n**Bold** and more\n12. item\n123. year"), [1, 3, 5]);
        assert_eq!(numbers("Done:\n- one\nNext:"), [1, 3]);
    }
}
