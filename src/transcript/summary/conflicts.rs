//! Checks a compaction's summary against the messages that stayed in the context.
//!
//! Two kinds of statement can be compared without understanding the text: a list of names, whose order may differ,
//! and a command-line flag, whose value may differ.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::Regex;
use serde::Serialize;

use super::compile;
use crate::model::Problem;
use crate::transcript::facts::LookupFact;
use crate::transcript::{Conversation, Part};

const MAX_CONFLICTS: usize = 20;
const MAX_ABSENT_NAMES: usize = 30;

/// Three or more identifiers with commas or arrows between them.
static SEQUENCE: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?-u:\b[A-Za-z_]\w*)(?:`? *(?:,|->|→) *`?(?-u:[A-Za-z_]\w*)){2,}"));
static IDENTIFIER: LazyLock<Regex> = LazyLock::new(|| compile(r"(?-u:\w+)"));
/// A long flag and the word after it, which are captured in that order.
static FLAG: LazyLock<Regex> = LazyLock::new(|| compile(r"(--[A-Za-z][A-Za-z0-9-]+)[ =]([\w/](?:[\w./:-]*\w)?)"));
/// Text between backticks, which is captured.
static CODE_SPAN: LazyLock<Regex> = LazyLock::new(|| compile(r"`([^`\n]{2,80})`"));
/// When one of these words follows a flag, it continues the sentence and is not the flag's value.
const PROSE_WORDS: [&str; 16] =
    ["a", "and", "as", "but", "flag", "for", "if", "in", "is", "option", "or", "the", "to", "was", "when", "with"];

/// The result of checking one summary. The names of the fields are the keys of the JSON output.
#[derive(Serialize)]
pub struct Check<'a> {
    pub compaction: usize,
    /// The index of the first message that the summary was compared with.
    pub tail_index: usize,
    pub warnings: Vec<Conflict<'a>>,
    pub checked: Checked,
    /// Names in the summary that no compared message mentions, so that nothing confirms them.
    pub absent: Vec<String>,
}

/// How many statements of each kind the summary makes.
#[derive(Serialize)]
pub struct Checked {
    /// Lists of names.
    pub sequences: usize,
    /// Flags with a value.
    pub pairs: usize,
}

/// A message that states something differently from the summary.
#[derive(Serialize)]
pub struct Conflict<'a> {
    pub kind: ConflictKind,
    /// What the summary states.
    pub summary: String,
    /// What the message states.
    pub tail: String,
    pub index: usize,
    pub id: &'a str,
}

/// The way in which two statements about one subject can disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ConflictKind {
    /// The same names are listed in another order.
    Order,
    /// The same flag has another value.
    Value,
}

/// What a statement is about: the names of a list in any order, or a single flag.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Subject<'a> {
    kind: ConflictKind,
    names: BTreeSet<&'a str>,
}

/// For each subject, the versions that a text has of it, such as `a,b,c` or `--jobs 4`.
type Statements<'a> = BTreeMap<Subject<'a>, BTreeSet<String>>;

fn statements(text: &str) -> Statements<'_> {
    let mut statements = Statements::new();
    for sequence in SEQUENCE.find_iter(text) {
        let names: Vec<_> = IDENTIFIER.find_iter(sequence.as_str()).map(|name| name.as_str()).collect();
        let subject = Subject { kind: ConflictKind::Order, names: names.iter().copied().collect() };
        statements.entry(subject).or_default().insert(names.join(","));
    }
    for captures in FLAG.captures_iter(text) {
        let (_, [flag, value]) = captures.extract();
        if !PROSE_WORDS.contains(&value) {
            let subject = Subject { kind: ConflictKind::Value, names: BTreeSet::from([flag]) };
            statements.entry(subject).or_default().insert(format!("{flag} {value}"));
        }
    }
    statements
}

/// Compares the summary of the compaction with this number with the messages that it kept, and all later ones.
pub fn check(conversation: &Conversation, number: usize) -> Result<Check<'_>> {
    let summary = conversation.summary(number)?;
    let tail_index = conversation.start_after(number)?;
    ensure!(!summary.trim().is_empty(), Problem::of(LookupFact::EmptySummary { number }));

    let in_summary = statements(&summary);
    let texts = texts_from(conversation, tail_index);
    let mut warnings = conflicts(&in_summary, &texts);
    warnings.truncate(MAX_CONFLICTS);

    let names = names_in(&summary, &in_summary);
    let unmentioned = names.into_iter().filter(|name| !texts.iter().any(|text| text.content.contains(name)));
    let absent = unmentioned.take(MAX_ABSENT_NAMES).map(str::to_owned).collect();

    let sequences = in_summary.keys().filter(|subject| subject.kind == ConflictKind::Order).count();
    let checked = Checked { sequences, pairs: in_summary.len() - sequences };
    Ok(Check { compaction: number, tail_index, warnings, checked, absent })
}

/// A text part, with the index and id of its message.
struct MessageText<'a> {
    index: usize,
    id: &'a str,
    content: &'a str,
}

/// The text parts of all messages from `first_index` on.
fn texts_from(conversation: &Conversation, first_index: usize) -> Vec<MessageText<'_>> {
    let mut texts = Vec::new();
    for (index, message) in conversation.messages.iter().enumerate().skip(first_index) {
        for part in &message.parts {
            if let Part::Text(content) = part {
                texts.push(MessageText { index, id: &message.id, content });
            }
        }
    }
    texts
}

/// Each version of a subject that the texts have and the summary lacks, at the first place where it occurs.
fn conflicts<'a>(in_summary: &Statements, texts: &[MessageText<'a>]) -> Vec<Conflict<'a>> {
    let mut conflicts = Vec::new();
    let mut reported = BTreeSet::new();
    for text in texts {
        for (subject, versions) in statements(text.content) {
            let Some(summary_versions) = in_summary.get(&subject) else { continue };
            for version in versions.difference(summary_versions) {
                let is_new = reported.insert(version.clone());
                if is_new {
                    conflicts.push(Conflict {
                        kind: subject.kind,
                        summary: summary_versions.first().cloned().unwrap_or_default(),
                        tail: version.clone(),
                        index: text.index,
                        id: text.id,
                    });
                }
            }
        }
    }
    conflicts
}

/// The names that a summary uses in its statements or puts between backticks.
fn names_in<'a>(summary: &'a str, statements: &Statements<'a>) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    for subject in statements.keys() {
        names.extend(subject.names.iter().copied());
    }
    for captures in CODE_SPAN.captures_iter(summary) {
        let (_, [code]) = captures.extract();
        names.insert(code);
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_after_a_flag_is_not_its_value() {
        let versions: Vec<_> =
            statements("Pass --force to it, --jobs=4 or --out a/b.txt.").into_values().flatten().collect();
        assert_eq!(versions, ["--jobs 4", "--out a/b.txt"]);
    }
}
