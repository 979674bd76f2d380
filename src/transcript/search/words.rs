//! `search --words`: a session matches if it has all of the words, anywhere and in any order. The passage that has
//! most of them is shown.

use std::cmp::Reverse;
use std::ops::Range;

use anyhow::{Result, ensure};

use crate::model::usage;
use crate::transcript::Field;
use crate::transcript::facts::QueryFact;
use crate::transcript::query::{Matching, Query};

/// A [`WordSet`] has one bit for each word.
const MAX_WORDS: usize = 32;
/// Words that start within this many bytes of each other are in one passage.
const PASSAGE_BYTES: usize = 200;
/// Only this many occurrences of a word in one text are considered, since a log may have it a million times.
const MAX_OCCURRENCES: usize = 100;

/// The distinct words of a query, each compiled by itself.
pub struct Words(Vec<Query>);

/// A subset of the [`Words`], with one bit for each.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct WordSet(u32);

/// How good a passage is. Scores are compared field by field, so the first field matters most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PassageScore {
    distinct_words: u32,
    /// What the user or the model wrote says more about a session than what a tool printed.
    is_prose: bool,
}

/// What one text has of the words.
#[derive(Default)]
pub struct WordMatch {
    /// The words that occur anywhere in the text.
    pub words: WordSet,
    /// The byte range of the best passage.
    pub passage: Range<usize>,
    pub score: PassageScore,
}

/// A stretch of a text, and the words that it has. A single occurrence of a word is the smallest passage.
#[derive(Clone)]
struct Passage {
    range: Range<usize>,
    words: WordSet,
}

impl Words {
    pub fn parse(text: &str, matching: Matching) -> Result<Self> {
        let mut words: Vec<_> = text.split_whitespace().collect();
        words.sort_unstable();
        words.dedup();
        ensure!(words.len() <= MAX_WORDS, usage(QueryFact::TooManyWords { limit: MAX_WORDS }));
        let queries = words.into_iter().map(|word| Query::for_word(word, matching)).collect::<Result<_>>()?;
        Ok(Self(queries))
    }

    pub fn texts(&self) -> Vec<String> {
        self.0.iter().map(|word| word.text.clone()).collect()
    }

    /// Whether `found` has every one of the words.
    pub fn are_all_in(&self, found: WordSet) -> bool {
        found.count() as usize == self.0.len()
    }

    /// Finds the words in `text`, and its best passage. Returns `None` if the text has none of them.
    pub fn find_in(&self, field: Field, text: &str) -> Option<WordMatch> {
        let occurrences = self.occurrences_in(text);
        let candidates = (0..occurrences.len()).map(|first| passage_at_start_of(&occurrences[first..]));
        // The best passage has the most words. Among those it is the shortest, and then the earliest.
        let best = candidates.min_by_key(|passage| (Reverse(passage.words.count()), passage.range.len()))?;

        let mut words = WordSet::default();
        for occurrence in &occurrences {
            words = words.union(occurrence.words);
        }
        let is_prose = matches!(field, Field::Text | Field::Summary);
        let score = PassageScore { distinct_words: best.words.count(), is_prose };
        Some(WordMatch { words, passage: best.range, score })
    }

    /// The occurrences of all words in `text`, from left to right.
    fn occurrences_in(&self, text: &str) -> Vec<Passage> {
        let mut occurrences = Vec::new();
        for (bit, word) in self.0.iter().enumerate() {
            for range in word.matches(text).take(MAX_OCCURRENCES) {
                occurrences.push(Passage { range, words: WordSet(1 << bit) });
            }
        }
        occurrences.sort_by_key(|occurrence| occurrence.range.start);
        occurrences
    }
}

/// The passage that starts with the first of `occurrences`, and extends to each further word that is near enough.
fn passage_at_start_of(occurrences: &[Passage]) -> Passage {
    let mut passage = occurrences[0].clone();
    for occurrence in occurrences {
        if occurrence.range.start >= passage.range.start + PASSAGE_BYTES {
            break;
        }
        let words = passage.words.union(occurrence.words);
        if words != passage.words {
            passage.words = words;
            passage.range.end = passage.range.end.max(occurrence.range.end);
        }
    }
    passage
}

impl WordSet {
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn count(self) -> u32 {
        self.0.count_ones()
    }
}
