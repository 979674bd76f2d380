//! The results of a search across conversations: exact totals, and the hits of one page.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::Page;
use super::scan::{Hit, Match, Scan};
use super::words::PassageScore;
use crate::model::units::Millis;
use crate::transcript::query::Query;
use crate::transcript::{Conversation, Field};

/// All that a search has found so far.
pub struct Findings {
    /// The totals of each query, in the order of the queries.
    pub tallies: Vec<Tally>,
    /// The conversations that have a hit on or before the page, in the order of [`Origin::rank`].
    conversations: Vec<ConversationHits>,
    page: Page,
}

struct ConversationHits {
    origin: Origin,
    hits_by_query: Vec<Vec<Hit>>,
}

/// The conversation that a hit comes from.
#[derive(Clone, Debug, Serialize)]
pub struct Origin {
    pub id: String,
    pub agent: &'static str,
    pub title: String,
    pub last_active: Millis,
    /// Whether only the archive has the conversation.
    pub archived: bool,
    pub context_start: usize,
    #[serde(skip)]
    relevance: Relevance,
}

/// How well a conversation answers a search for words. In any other search it is the same for all conversations.
/// Values are compared field by field, so the first field matters most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Relevance {
    best_passage: PassageScore,
    words_in_title: u32,
}

/// How many messages match one query.
#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub query: String,
    pub total: usize,
    /// How many sessions have a match.
    pub sessions: usize,
    /// How many of the matching messages a compaction has taken out of the context.
    pub before_tail: usize,
    /// How many of the matches are in each kind of text.
    pub fields: BTreeMap<Field, usize>,
}

impl Findings {
    pub(super) fn new(queries: &[Query], page: Page) -> Self {
        let tallies = queries.iter().map(|query| Tally { query: query.text.clone(), ..Tally::default() }).collect();
        Self { tallies, conversations: Vec::new(), page }
    }

    /// Adds a scan that has seen all messages of `conversation`.
    pub fn add(&mut self, mut scan: Scan, conversation: &Conversation) -> Result<()> {
        let scope_end = scan.search.scope.end_in(conversation)?;
        let context_start = conversation.context_start();
        let session = &conversation.session;
        let words_in_title = scan.finish_with_title(&session.title);

        for (tally, matches) in self.tallies.iter_mut().zip(&mut scan.matches) {
            matches.retain(|found| found.index < scope_end);
            tally.add_session(matches, context_start);
        }
        for hits in &mut scan.hits {
            hits.retain(|hit| hit.index < scope_end);
            for hit in hits {
                hit.session = session.id.clone();
                hit.before_tail = hit.index < context_start;
            }
        }

        let origin = Origin {
            id: session.id.clone(),
            agent: conversation.agent,
            title: session.title.clone(),
            last_active: session.last_active,
            archived: conversation.is_archived(),
            context_start,
            relevance: Relevance { best_passage: scan.best_score, words_in_title },
        };
        let position = self.conversations.partition_point(|other| other.origin.rank() < origin.rank());
        self.conversations.insert(position, ConversationHits { origin, hits_by_query: scan.hits });
        self.drop_hits_after_page();
        Ok(())
    }

    /// Counts sessions that have all the words in their titles. They come after the page, so they were not read.
    pub fn count_titles(&mut self, sessions: usize) {
        let tally = &mut self.tallies[0];
        tally.total += sessions;
        tally.sessions += sessions;
        if sessions > 0 {
            *tally.fields.entry(Field::Text).or_default() += sessions;
        }
    }

    /// Whether every query's page is already full, and its last conversation is more recent than `last_active`.
    pub(super) fn is_page_filled_by_newer_than(&self, last_active: Millis) -> bool {
        let is_full = self.tallies.iter().all(|tally| tally.total >= self.page.end());
        is_full && self.conversations.last().is_some_and(|last| last_active < last.origin.last_active)
    }

    /// Frees the hits that can no longer be on the page, so that memory does not grow with the number of matches.
    fn drop_hits_after_page(&mut self) {
        for query in 0..self.tallies.len() {
            let mut places_left = self.page.end();
            for conversation in &mut self.conversations {
                let hits = &mut conversation.hits_by_query[query];
                hits.truncate(places_left);
                places_left -= hits.len();
            }
        }
        self.conversations.retain(|conversation| conversation.hits_by_query.iter().any(|hits| !hits.is_empty()));
    }

    /// The page of hits for the query at this position.
    pub fn hits(&self, query: usize) -> impl Iterator<Item = (&Origin, &Hit)> {
        let from_first_hit = self.conversations.iter().flat_map(move |conversation| conversation.hits_of(query));
        from_first_hit.skip(self.page.offset)
    }

    /// The pages of all queries, one after the other.
    pub fn all_hits(&self) -> impl Iterator<Item = (&Origin, &Hit)> {
        (0..self.tallies.len()).flat_map(|query| self.hits(query))
    }

    /// The conversations that have a hit on the page.
    pub fn origins(&self) -> Vec<&Origin> {
        let mut origins: Vec<_> = self.all_hits().map(|(origin, _)| origin).collect();
        origins.sort_by_key(|origin| origin.rank());
        origins.dedup_by_key(|origin| origin.rank());
        origins
    }

    /// The offset of the next page, if any query has one.
    pub fn next_offset(&self) -> Option<usize> {
        let next = self.page.end();
        let has_more = self.tallies.iter().any(|tally| tally.total > next);
        if self.page.limit > 0 && has_more { Some(next) } else { None }
    }
}

impl ConversationHits {
    fn hits_of(&self, query: usize) -> impl Iterator<Item = (&Origin, &Hit)> {
        self.hits_by_query[query].iter().map(|hit| (&self.origin, hit))
    }
}

impl Tally {
    /// Counts the matches of one session.
    fn add_session(&mut self, matches: &[Match], context_start: usize) {
        if !matches.is_empty() {
            self.sessions += 1;
        }
        for found in matches {
            self.total += 1;
            if found.index < context_start {
                self.before_tail += 1;
            }
            *self.fields.entry(found.field).or_default() += 1;
        }
    }
}

impl Origin {
    /// A sort key that puts the most relevant conversation first, and then the most recent. The id and the agent
    /// break ties, so that the pages of a search always fit together.
    fn rank(&self) -> impl Ord {
        (Reverse(self.relevance), Reverse(self.last_active), &self.id, self.agent)
    }
}
