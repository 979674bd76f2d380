//! Finding messages, in one conversation or in any number of them, with exact totals and little memory.
//!
//! A [`Search`] holds the compiled queries. For each conversation it starts a [`Scan`], which is shown the messages
//! one by one. The finished scan is added to the [`Findings`], which count every match but keep only the hits that can
//! be on the requested page.

mod findings;
mod scan;
mod scope;
mod words;

use std::collections::HashSet;

use anyhow::{Result, ensure};

pub use self::findings::{Findings, Origin, Tally};
pub use self::scan::{Hit, Scan};
pub use self::scope::{Before, Scope};
use self::words::Words;
use super::facts::QueryFact;
use super::query::{Matching, Query};
use super::{Field, Sieve};
use crate::model::units::Millis;
use crate::model::usage;

const MAX_QUERIES: usize = 1000;

/// What is searched for, where, and which hits are shown.
pub struct Search {
    queries: Vec<Query>,
    /// In a search for words, the words of its only query. A session is then one hit if it has all of them.
    words: Option<Words>,
    pub sieve: Sieve,
    pub scope: Scope,
    pub page: Page,
}

/// Which of each query's hits are shown.
#[derive(Clone, Copy)]
pub struct Page {
    pub offset: usize,
    pub limit: usize,
    /// How many characters a snippet shows on each side of the match.
    pub margin: usize,
}

impl Page {
    /// The position of the first hit after the page.
    pub fn end(self) -> usize {
        self.offset.saturating_add(self.limit)
    }
}

impl Search {
    /// A search for the messages that match each of `texts`. A text that is given twice counts once.
    pub fn new(texts: Vec<String>, matching: Matching, scope: Scope, page: Page) -> Result<Self> {
        let texts = without_repeats(texts);
        ensure!(!texts.is_empty(), usage(QueryFact::NoQuery));
        ensure!(texts.len() <= MAX_QUERIES, usage(QueryFact::TooManyQueries { limit: MAX_QUERIES }));
        let queries = texts.iter().map(|text| Query::new(text, matching)).collect::<Result<_>>()?;
        let sieve =
            if matching.is_regex { Sieve::open() } else { Sieve::for_literals(&texts, matching.is_case_sensitive) };
        Ok(Self { queries, words: None, sieve, scope, page })
    }

    /// A search for the sessions that have all the words of `text`, the best first.
    pub fn for_words(text: &str, matching: Matching, scope: Scope, page: Page) -> Result<Self> {
        let search = Self::new(vec![text.to_owned()], matching, scope, page)?;
        let words = Words::parse(text, matching)?;
        let sieve = Sieve::for_words(&words.texts(), matching.is_case_sensitive);
        Ok(Self { words: Some(words), sieve, ..search })
    }

    pub fn is_for_words(&self) -> bool {
        self.words.is_some()
    }

    /// Whether this title alone makes a session a hit, even if the sieve rejects all of its messages.
    pub fn is_met_by_title(&self, title: &str) -> bool {
        let Some(words) = &self.words else { return false };
        if !self.scope.is_unrestricted() {
            return false;
        }
        words.find_in(Field::Text, title).is_some_and(|found| words.are_all_in(found.words))
    }

    /// Empty findings, to which the scans of this search can be added.
    pub fn findings(&self) -> Findings {
        Findings::new(&self.queries, self.page)
    }

    /// Starts the scan of a conversation.
    pub fn start(&self) -> Scan<'_> {
        Scan::new(self, self.page.end())
    }

    /// Starts the scan of one of many conversations. If more recent ones have filled the page, it only counts matches.
    pub fn start_among_others(&self, last_active: Millis, so_far: &Findings) -> Scan<'_> {
        if so_far.is_page_filled_by_newer_than(last_active) { Scan::new(self, 0) } else { self.start() }
    }
}

/// The first occurrence of each text, in the given order.
fn without_repeats(texts: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    let mut distinct = Vec::new();
    for text in texts {
        if seen.insert(text.clone()) {
            distinct.push(text);
        }
    }
    distinct
}
