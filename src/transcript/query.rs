//! What is looked for, and where it stands in a text.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use regex::{Regex, RegexBuilder};

use super::stream::decoded;
use crate::model::units::Size;
use crate::model::usage;

const MAX_QUERY_FILE: Size = Size(1_000_000);
/// How much of a long match a snippet shows.
const MATCH_CHARS: usize = 200;

#[derive(Clone, Copy, Debug, Default)]
pub struct Matching {
    pub is_regex: bool,
    pub is_case_sensitive: bool,
    /// Passes over a match that lies wholly in a file's path.
    pub excludes_paths: bool,
}

#[derive(Debug)]
pub struct Query {
    pub text: String,
    regex: Regex,
    excludes_paths: bool,
}

impl Query {
    pub fn new(text: &str, matching: Matching) -> Result<Self> {
        ensure!(!text.trim().is_empty(), usage("the query is empty"));
        let literal = || regex::escape(&text.replace("\r\n", "\n")).replace('\n', r"\r?\n");
        let pattern = if matching.is_regex { text.into() } else { literal() };
        let mut builder = RegexBuilder::new(&pattern);
        builder.case_insensitive(!matching.is_case_sensitive).multi_line(true).crlf(true);
        let regex = builder.build().map_err(|error| {
            let explanation = error.to_string();
            let cause = explanation.lines().last().unwrap_or_default().trim_start_matches("error: ");
            usage(format!("cannot search for \"{}\": {cause}", crate::model::text::clipped(text, 80)))
        })?;
        Ok(Self { text: text.into(), regex, excludes_paths: matching.excludes_paths })
    }

    /// The first match that counts.
    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        self.matches(text).next()
    }

    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut path = 0..0;
        self.regex.find_iter(text).map(|found| found.range()).filter(move |found| {
            if self.excludes_paths && found.start >= path.end {
                path = path_around(text, found.start).unwrap_or(0..0);
            }
            path.is_empty() || found.end > path.end
        })
    }
}

/// The word at `at`, if it is a path. A URL is not.
fn path_around(text: &str, at: usize) -> Option<Range<usize>> {
    let is_in_word = |c: char| !c.is_whitespace() && !"\"'`<>()[]{},;".contains(c);
    let word =
        text[..at].trim_end_matches(is_in_word).len()..text.len() - text[at..].trim_start_matches(is_in_word).len();
    let path = &text[word.clone()];
    let has_drive = matches!(path.as_bytes(), [letter, b':', _, ..] if letter.is_ascii_uppercase());
    ((has_drive || path.contains(['/', '\\'])) && !path.contains("://")).then_some(word)
}

/// The match with `margin` characters on each side, on one line.
pub fn snippet(text: &str, found: Range<usize>, margin: usize) -> String {
    let start = text[..found.start].char_indices().rev().take(margin).last().map_or(found.start, |(at, _)| at);
    let length = text[found.clone()].chars().take(MATCH_CHARS).count().saturating_add(margin);
    let end = text[found.start..].char_indices().nth(length).map_or(text.len(), |(at, _)| found.start + at);
    let ellipsis = |is_cut: bool| if is_cut { "…" } else { "" };
    [ellipsis(start > 0), &collapsed(&text[start..end]), ellipsis(end < text.len())].concat()
}

/// The first `length` characters, on one line.
pub fn opening(text: &str, length: usize) -> String {
    snippet(text.trim(), 0..0, length)
}

fn collapsed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// One query a line, without blank lines and those that start with `#`.
pub fn queries_in(file: &Path) -> Result<Vec<String>> {
    let read = || {
        let mut bytes = Vec::new();
        decoded(File::open(file)?).take(MAX_QUERY_FILE.0 + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_QUERY_FILE.0, "it is larger than {MAX_QUERY_FILE}");
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        text.context("it is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8")
    };
    let text = read().with_context(|| format!("cannot read {}", file.display()))?;
    let lines = text.split(['\n', '\r']).map(str::trim);
    Ok(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect())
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
