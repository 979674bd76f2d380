//! Sessions that have all of some words, anywhere and in any order, and the passage that has most of them.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::Field;
use super::query::{Matching, Query};
use crate::model::usage;

/// One bit each.
const MAX_WORDS: usize = 32;
/// Words that lie within this many bytes are in one passage.
const PASSAGE: usize = 200;
/// Of one word in one text. A log may have it a million times.
const MATCHES_WEIGHED: usize = 100;

pub struct Words(Vec<Query>);

/// Some of the words.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct WordSet(u32);

/// How good a passage is. The fields are in the order of their weight.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Merit {
    words_together: u32,
    /// What was said tells more than what a tool has printed.
    is_said: bool,
}

impl Words {
    pub fn of(text: &str, matching: Matching) -> Result<Self> {
        let mut words: Vec<_> = text.split_whitespace().collect();
        words.sort_unstable();
        words.dedup();
        ensure!(words.len() <= MAX_WORDS, usage(format!("--words takes at most {MAX_WORDS} words")));
        words.into_iter().map(|word| Query::new(word, matching)).collect::<Result<_>>().map(Self)
    }

    pub fn texts(&self) -> Vec<String> {
        self.0.iter().map(|word| word.text.clone()).collect()
    }

    pub fn are_all(&self, found: WordSet) -> bool {
        found.count() as usize == self.0.len()
    }

    /// The words that the text has, and its best passage.
    pub fn weigh(&self, field: Field, text: &str) -> Option<(WordSet, Merit, Range<usize>)> {
        let of_word = |(bit, word): (usize, &Query)| {
            word.matches(text).take(MATCHES_WEIGHED).map(|at| (at, WordSet(1 << bit))).collect::<Vec<_>>()
        };
        let mut matches: Vec<_> = self.0.iter().enumerate().flat_map(of_word).collect();
        matches.sort_by_key(|(at, _)| at.start);
        let passage_from = |first: usize| {
            let (mut span, mut words) = matches[first].clone();
            for (at, word) in matches[first..].iter().take_while(|(at, _)| at.start < matches[first].0.start + PASSAGE)
            {
                if words.with(*word) != words {
                    (span.end, words) = (span.end.max(at.end), words.with(*word));
                }
            }
            (words.count(), span)
        };
        let (words_together, span) =
            (0..matches.len()).rev().map(passage_from).max_by_key(|(count, span)| (*count, usize::MAX - span.len()))?;
        let found = matches.iter().fold(WordSet::default(), |found, (_, word)| found.with(*word));
        Some((found, Merit { words_together, is_said: matches!(field, Field::Text | Field::Summary) }, span))
    }
}

impl WordSet {
    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn count(self) -> u32 {
        self.0.count_ones()
    }
}
