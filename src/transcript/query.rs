//! One search query: how it is compiled, where it matches in a text, and the snippet that shows a match.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use regex::{Regex, RegexBuilder};

use super::accents::pattern_ignoring_accents;
use super::facts::QueryFact;
use super::stream::decoded;
use crate::model::units::Size;
use crate::model::{Problem, usage};

const MAX_QUERY_FILE: Size = Size(1_000_000);
/// How much of a long match a snippet shows.
const MATCH_CHARS: usize = 200;
/// Besides white space, these characters end a path in running text.
const PATH_DELIMITERS: &str = "\"'`<>()[]{},;";

/// The options that decide what counts as a match.
#[derive(Clone, Copy, Debug, Default)]
pub struct Matching {
    pub is_regex: bool,
    pub is_case_sensitive: bool,
    /// Whether a match that lies wholly inside a file's path is ignored.
    pub excludes_paths: bool,
}

/// A compiled query.
#[derive(Debug)]
pub struct Query {
    /// The query as the user typed it.
    pub text: String,
    regex: Regex,
    excludes_paths: bool,
}

impl Query {
    pub fn new(text: &str, matching: Matching) -> Result<Self> {
        ensure!(!text.trim().is_empty(), usage(QueryFact::EmptyQuery));
        let pattern = if matching.is_regex { text.to_owned() } else { literal_pattern(text) };
        Self::with_pattern(text, &pattern, matching)
    }

    /// One word of a search for words, which matches with any accents or none.
    pub fn for_word(word: &str, matching: Matching) -> Result<Self> {
        if matching.is_regex {
            return Self::new(word, matching);
        }
        Self::with_pattern(word, &pattern_ignoring_accents(word), matching)
    }

    fn with_pattern(text: &str, pattern: &str, matching: Matching) -> Result<Self> {
        let regex = RegexBuilder::new(pattern)
            .case_insensitive(!matching.is_case_sensitive)
            .multi_line(true)
            .crlf(true)
            .build()
            .map_err(|error| usage(QueryFact::InvalidPattern { query: text.to_owned(), error }))?;
        Ok(Self { text: text.to_owned(), regex, excludes_paths: matching.excludes_paths })
    }

    /// The byte range of the first match in `text`.
    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        self.matches(text).next()
    }

    /// The byte ranges of all matches in `text`, without those inside paths if the user excluded them.
    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut paths = PathDetector { text, path_end: None };
        let ranges = self.regex.find_iter(text).map(|found| found.range());
        ranges.filter(move |range| !self.excludes_paths || !paths.is_inside_path(range))
    }
}

/// A regular expression for exactly this text, in which a line break matches both LF and CRLF.
fn literal_pattern(text: &str) -> String {
    let with_unix_line_ends = text.replace("\r\n", "\n");
    regex::escape(&with_unix_line_ends).replace('\n', r"\r?\n")
}

/// Tells which matches in a text lie inside a path. It has to be asked about them from left to right.
struct PathDetector<'a> {
    text: &'a str,
    /// The end of the path in which the previous match started, so that a path with many matches is scanned once.
    path_end: Option<usize>,
}

impl PathDetector<'_> {
    fn is_inside_path(&mut self, range: &Range<usize>) -> bool {
        if self.path_end.is_none_or(|end| range.start >= end) {
            self.path_end = end_of_path_at(self.text, range.start);
        }
        self.path_end.is_some_and(|end| range.end <= end)
    }
}

/// Where the word at `offset` ends, if that word is a path. A URL does not count as one.
fn end_of_path_at(text: &str, offset: usize) -> Option<usize> {
    let is_in_word = |character: char| !character.is_whitespace() && !PATH_DELIMITERS.contains(character);
    let start = text[..offset].trim_end_matches(is_in_word).len();
    let end = text.len() - text[offset..].trim_start_matches(is_in_word).len();
    let word = &text[start..end];

    let has_drive = matches!(word.as_bytes(), [letter, b':', _, ..] if letter.is_ascii_uppercase());
    let looks_like_path = has_drive || word.contains(['/', '\\']);
    if looks_like_path && !word.contains("://") { Some(end) } else { None }
}

/// The match with `margin` characters on each side, on one line. An ellipsis marks each end that was cut.
pub fn snippet(text: &str, found: Range<usize>, margin: usize) -> String {
    let margin_before = text[..found.start].char_indices().rev().take(margin);
    let start = match margin_before.last() {
        Some((offset, _)) => offset,
        None => found.start,
    };
    let match_chars = text[found.clone()].chars().take(MATCH_CHARS).count();
    let end = match text[found.start..].char_indices().nth(match_chars.saturating_add(margin)) {
        Some((offset, _)) => found.start + offset,
        None => text.len(),
    };
    let prefix = if start > 0 { "…" } else { "" };
    let suffix = if end < text.len() { "…" } else { "" };
    [prefix, &collapse_whitespace(&text[start..end]), suffix].concat()
}

/// The first `length` characters of a text, on one line.
pub fn opening(text: &str, length: usize) -> String {
    snippet(text.trim(), 0..0, length)
}

fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Reads a file that has one query on each line. Blank lines and lines that start with `#` are skipped.
pub fn queries_in(file: &Path) -> Result<Vec<String>> {
    let text = read_query_file(file).with_context(|| format!("cannot read {}", file.display()))?;
    let lines = text.split(['\n', '\r']).map(str::trim);
    Ok(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect())
}

fn read_query_file(file: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    decoded(File::open(file)?).take(MAX_QUERY_FILE.0 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_QUERY_FILE.0, "it is larger than {MAX_QUERY_FILE}");
    // UTF-16 without a byte order mark can pass as UTF-8, but it is full of zero bytes.
    match String::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => Ok(text),
        _ => bail!(Problem::of(QueryFact::FileNotUnicode)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found<'a>(query: &str, text: &'a str, matching: Matching) -> Option<&'a str> {
        Query::new(query, matching).unwrap().find(text).map(|range| &text[range.start..])
    }

    #[test]
    fn a_literal_ignores_case_in_any_script_and_the_kind_of_line_end() {
        for (query, text) in [("ПРИВЕТ", "привет"), ("οδος", "ΟΔΟΣ"), ("a.b\nc", "A.B\r\nC"), ("größe", "GRÖẞE")]
        {
            assert_eq!(found(query, text, Matching::default()), Some(text));
        }
        assert_eq!(found("a.b", "axb", Matching::default()), None);
    }

    #[test]
    fn only_a_match_wholly_inside_a_path_is_passed_over() {
        let matching = Matching { excludes_paths: true, ..Matching::default() };
        assert_eq!(found("cache", r"src/cache/cache.rs, C:\cache or the cache.", matching), Some("cache."));
        assert_eq!(found("cache", "https://example.org/cache", matching), Some("cache"));
        assert_eq!(found("cache is", "src/cache is full", matching), Some("cache is full"));
        assert_eq!(found("cache", "(src/cache)", matching), None);
    }

    #[test]
    fn a_snippet_counts_characters_and_says_where_it_is_cut() {
        assert_eq!(snippet("日本語の\n\nテスト です", 14..17, 3), "…の テスト…");
        assert_eq!(snippet("whole", 0..5, usize::MAX), "whole");
    }
}
