//! Rankings that are filled one item at a time, without holding every item in memory.

use std::cmp::{Ordering, Reverse};
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::Serialize;

use super::query::opening;

/// How much of a repeated text is shown.
const REPEAT_CHARS: usize = 100;

/// The items with the highest scores. Of items with the same score, the one that was added first comes first.
#[derive(Default)]
pub(super) struct Ranking<T> {
    limit: usize,
    candidates: Vec<Scored<T>>,
}

struct Scored<T> {
    score: f64,
    item: T,
}

impl<T> Ranking<T> {
    pub fn new(limit: usize) -> Self {
        Self { limit, candidates: Vec::new() }
    }

    pub fn add(&mut self, score: f64, item: T) {
        self.candidates.push(Scored { score, item });
        // Letting the list grow to twice its limit saves sorting it after every item.
        if self.candidates.len() / 2 > self.limit {
            self.candidates.sort_by(higher_score_first);
            self.candidates.truncate(self.limit);
        }
    }

    /// At most `limit` items, the one with the highest score first.
    pub fn best(&self) -> Vec<&T> {
        let mut ranked: Vec<_> = self.candidates.iter().collect();
        ranked.sort_by(|a, b| higher_score_first(a, b));
        ranked.into_iter().take(self.limit).map(|scored| &scored.item).collect()
    }
}

fn higher_score_first<T>(a: &Scored<T>, b: &Scored<T>) -> Ordering {
    b.score.total_cmp(&a.score)
}

/// The start of a text, and how often the text occurred.
#[derive(Serialize)]
pub struct Repeat {
    pub count: usize,
    pub text: String,
}

/// Counts how often each text occurs under each name, such as the same input to the same tool.
///
/// Only a hash of a text is held until the text has occurred `MIN_COUNT` times. Then its start is held too.
#[derive(Default)]
pub(super) struct Repeats<const MIN_COUNT: usize> {
    limit: usize,
    counts_by_hash: HashMap<u64, usize>,
    frequent: Vec<FrequentText>,
}

struct FrequentText {
    hash: u64,
    name: String,
    opening: String,
}

impl<const MIN_COUNT: usize> Repeats<MIN_COUNT> {
    pub fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    pub fn add(&mut self, name: &str, text: &str) {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((name, text));
        let count = self.counts_by_hash.entry(hash).or_default();
        *count += 1;
        if *count == MIN_COUNT {
            self.frequent.push(FrequentText { hash, name: name.to_owned(), opening: opening(text, REPEAT_CHARS) });
        }
    }

    /// At most `limit` texts, the most frequent first. Texts with the same count are in alphabetical order.
    pub fn commonest(&self) -> Vec<Repeat> {
        let mut ranked: Vec<_> = self.frequent.iter().map(|text| (self.counts_by_hash[&text.hash], text)).collect();
        ranked.sort_unstable_by_key(|&(count, text)| (Reverse(count), &text.name, &text.opening));
        let mut repeats = Vec::new();
        for (count, text) in ranked.into_iter().take(self.limit) {
            repeats.push(Repeat { count, text: format!("{}: {}", text.name, text.opening) });
        }
        repeats
    }
}
