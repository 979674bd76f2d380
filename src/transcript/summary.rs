//! Looking into a compaction's summary, and holding it against what followed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Result, ensure};
use regex::Regex;
use serde::Serialize;

use super::query::Query;
use super::{Conversation, Part};

const MAX_FINDINGS: usize = 20;
const MAX_ABSENT: usize = 30;
const LONGEST_LABEL: usize = 80;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static HEADING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(#|\*\*[^*]+\*\*:?$|[0-9]{1,2}[.)] )"));
/// Three or more identifiers with commas or arrows between them.
static SEQUENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u:\b[A-Za-z_]\w*)(?:`? *(?:,|->|→) *`?(?-u:[A-Za-z_]\w*)){2,}"));
static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u:\w+)"));
static FLAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(--[A-Za-z][A-Za-z0-9-]+)[ =]([\w/](?:[\w./:-]*\w)?)"));
static CODE: LazyLock<Regex> = LazyLock::new(|| pattern(r"`([^`\n]{2,80})`"));
/// After a flag these are prose, not its value.
const PROSE: [&str; 16] =
    ["a", "and", "as", "but", "flag", "for", "if", "in", "is", "option", "or", "the", "to", "was", "when", "with"];

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Numbered<'a> {
    /// From 1.
    pub line: usize,
    pub text: &'a str,
}

fn lines(summary: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<Numbered<'_>> {
    (1..).zip(summary.lines()).filter(|(_, text)| is_wanted(text)).map(|(line, text)| Numbered { line, text }).collect()
}

/// Its headings and numbered items; failing those, the short lines that end in a colon.
pub fn outline(summary: &str) -> Vec<Numbered<'_>> {
    let headings = lines(summary, |line| HEADING.is_match(line.trim()));
    let is_label = |line: &str| line.trim_end().ends_with(':') && line.chars().count() <= LONGEST_LABEL;
    if headings.is_empty() { lines(summary, is_label) } else { headings }
}

pub fn grep<'a>(summary: &'a str, query: &Query) -> Vec<Numbered<'a>> {
    lines(summary, |line| query.find(line).is_some())
}

/// A unified diff, line by line, without file headers.
pub fn diff(old: &str, new: &str) -> Vec<String> {
    let [old, new] = [old, new].map(|summary| summary.lines().flat_map(|line| [line, "\n"]).collect::<String>());
    let changes = similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(&old, &new);
    changes.unified_diff().to_string().lines().map(str::to_owned).collect()
}

#[derive(Serialize)]
pub struct Check<'a> {
    pub compaction: usize,
    pub tail_index: usize,
    pub warnings: Vec<Conflict<'a>>,
    pub checked: Checked,
    /// Names in the summary that nothing after it mentions, and so nothing confirms.
    pub absent: Vec<String>,
}

#[derive(Serialize)]
pub struct Checked {
    pub sequences: usize,
    pub pairs: usize,
}

#[derive(Serialize)]
pub struct Conflict<'a> {
    /// `order` or `value`.
    pub kind: &'static str,
    pub summary: String,
    pub tail: String,
    pub index: usize,
    pub id: &'a str,
}

/// For each subject, the ways in which a text states it: a set of names in an order, or a flag with a value.
type Statements<'a> = BTreeMap<(&'static str, BTreeSet<&'a str>), BTreeSet<String>>;

fn statements(text: &str) -> Statements<'_> {
    let mut found = Statements::new();
    for sequence in SEQUENCE.find_iter(text) {
        let names: Vec<_> = IDENTIFIER.find_iter(sequence.as_str()).map(|name| name.as_str()).collect();
        found.entry(("order", names.iter().copied().collect())).or_default().insert(names.join(","));
    }
    for (_, [flag, value]) in FLAG.captures_iter(text).map(|pair| pair.extract()) {
        if !PROSE.contains(&value) {
            found.entry(("value", [flag].into())).or_default().insert(format!("{flag} {value}"));
        }
    }
    found
}

/// Finds where the messages that the compaction kept, or later ones, state something otherwise than its summary.
pub fn check(conversation: &Conversation, number: usize) -> Result<Check<'_>> {
    let (summary, tail_index) = (conversation.summary(number)?, conversation.start_after(number)?);
    ensure!(!summary.trim().is_empty(), "summary {number} is empty, so there is nothing to check");
    let stated = statements(&summary);
    let in_code = CODE.captures_iter(&summary).map(|span| span.extract::<1>().1[0]);
    let mut absent: BTreeSet<&str> = stated.keys().flat_map(|(_, names)| names).copied().chain(in_code).collect();
    let (mut warnings, mut reported) = (Vec::new(), BTreeSet::new());
    for (index, message) in conversation.messages.iter().enumerate().skip(tail_index) {
        for part in &message.parts {
            let Part::Text(text) = part else { continue };
            absent.retain(|name| !text.contains(name));
            for (subject, ways) in statements(text) {
                let Some(in_summary) = stated.get(&subject) else { continue };
                for way in ways.difference(in_summary).filter(|way| reported.insert((*way).clone())) {
                    let summary = in_summary.first().cloned().unwrap_or_default();
                    warnings.push(Conflict { kind: subject.0, summary, tail: way.clone(), index, id: &message.id });
                }
            }
        }
    }
    warnings.truncate(MAX_FINDINGS);
    let sequences = stated.keys().filter(|(kind, _)| *kind == "order").count();
    let checked = Checked { sequences, pairs: stated.len() - sequences };
    let absent = absent.into_iter().take(MAX_ABSENT).map(str::to_owned).collect();
    Ok(Check { compaction: number, tail_index, warnings, checked, absent })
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

    #[test]
    fn prose_after_a_flag_is_not_its_value() {
        let ways: Vec<_> =
            statements("Pass --force to it, --jobs=4 or --out a/b.txt.").into_values().flatten().collect();
        assert_eq!(ways, ["--jobs 4", "--out a/b.txt"]);
    }
}
