//! Finding messages, in one conversation or in any number, with exact totals and little memory.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::message::PROGRAM;
use super::query::{Matching, Query, snippet};
use super::words::{Merit, WordSet, Words};
use super::{Conversation, Effect, Field, Message, Part, Role, Sieve};
use crate::model::units::Millis;
use crate::model::usage;

const MAX_QUERIES: usize = 1000;

pub struct Search {
    queries: Vec<Query>,
    /// Those of the only query, if a session is a hit by having them all.
    words: Option<Words>,
    pub sieve: Sieve,
    pub scope: Scope,
    pub page: Page,
}

/// Which messages and texts are looked at. An empty list means all.
pub struct Scope {
    pub roles: Vec<Role>,
    pub fields: Vec<Field>,
    pub indexes: RangeInclusive<usize>,
    pub since: Option<Millis>,
    pub until: Option<Millis>,
    pub before: Option<Before>,
}

#[derive(Clone, Copy)]
pub enum Before {
    Tail,
    /// The tail of the compaction with this number.
    Compaction(usize),
}

/// Which of each query's hits are shown, and with how many characters around the match.
#[derive(Clone, Copy)]
pub struct Page {
    pub offset: usize,
    pub limit: usize,
    pub margin: usize,
}

#[derive(Debug, Serialize)]
pub struct Hit {
    pub query: String,
    pub session: String,
    pub index: usize,
    pub id: String,
    pub time: Option<Millis>,
    pub role: Role,
    pub model: Option<String>,
    pub field: Field,
    pub snippet: String,
    /// A compaction has taken the message out of the context.
    pub before_tail: bool,
    /// The agent has taken this tool output out of the context.
    pub cleared: bool,
}

/// A conversation with hits.
#[derive(Clone, Debug, Serialize)]
pub struct Origin {
    pub id: String,
    pub agent: &'static str,
    pub title: String,
    pub last_active: Millis,
    /// Whether all of it is in the archive only.
    pub archived: bool,
    pub context_start: usize,
    /// In a search for words: that of its best passage, and how many of them are in its title.
    #[serde(skip)]
    merit: (Merit, u32),
}

#[derive(Debug, Default, Serialize)]
pub struct Tally {
    pub query: String,
    pub total: usize,
    /// In how many sessions.
    pub sessions: usize,
    pub before_tail: usize,
    pub fields: BTreeMap<Field, usize>,
}

/// The state of a search in one conversation. Where its context starts is known only at its end.
pub struct Scan<'a> {
    search: &'a Search,
    /// How many of each query's first matches could be on the page.
    room: usize,
    /// For each query: every match, and the first of them as hits.
    matches: Vec<Vec<(usize, Field)>>,
    hits: Vec<Vec<Hit>>,
    /// In a search for words: those seen so far, and the merit of the one hit.
    seen: WordSet,
    merit: Merit,
}

/// All that a search has found so far.
pub struct Findings {
    pub tallies: Vec<Tally>,
    /// With each query's first hits there, the most recent conversation first.
    conversations: Vec<(Origin, Vec<Vec<Hit>>)>,
    page: Page,
}

impl Search {
    pub fn new(mut texts: Vec<String>, matching: Matching, scope: Scope, page: Page) -> Result<Self> {
        let mut seen = HashSet::new();
        texts.retain(|text| seen.insert(text.clone()));
        ensure!(!texts.is_empty(), usage("there is no query to search for"));
        ensure!(texts.len() <= MAX_QUERIES, usage(format!("one search takes at most {MAX_QUERIES} queries")));
        let queries = texts.iter().map(|text| Query::new(text, matching)).collect::<Result<_>>()?;
        let sieve =
            if matching.is_regex { Sieve::open() } else { Sieve::for_literals(&texts, matching.is_case_sensitive) };
        Ok(Self { queries, words: None, sieve, scope, page })
    }

    /// For sessions that have all the words of `text`, the best first.
    pub fn for_words(text: &str, matching: Matching, scope: Scope, page: Page) -> Result<Self> {
        let (search, words) = (Self::new(vec![text.into()], matching, scope, page)?, Words::of(text, matching)?);
        let sieve = Sieve::for_literals(&words.texts(), matching.is_case_sensitive);
        Ok(Self { words: Some(words), sieve, ..search })
    }

    pub fn is_for_words(&self) -> bool {
        self.words.is_some()
    }

    /// Whether a session with this title is a hit, whatever the sieve says of its messages.
    pub fn is_met_by_title(&self, title: &str) -> bool {
        self.scope.is_whole()
            && self
                .words
                .as_ref()
                .is_some_and(|words| words.weigh(Field::Text, title).is_some_and(|it| words.are_all(it.0)))
    }

    pub fn findings(&self) -> Findings {
        let tallies = self.queries.iter().map(|query| Tally { query: query.text.clone(), ..Tally::default() });
        Findings { tallies: tallies.collect(), conversations: Vec::new(), page: self.page }
    }

    pub fn start(&self) -> Scan<'_> {
        let queries = self.queries.iter();
        let (matches, hits) = queries.map(|_| (Vec::new(), Vec::new())).unzip();
        Scan { search: self, room: self.page.end(), matches, hits, seen: WordSet::default(), merit: Merit::default() }
    }

    /// One of many conversations. Once more recent ones have filled the page, its matches are only counted.
    pub fn start_among_others(&self, last_active: Millis, so_far: &Findings) -> Scan<'_> {
        let mut scan = self.start();
        let is_older = |(oldest, _): &(Origin, _)| last_active < oldest.last_active;
        if so_far.tallies.iter().all(|tally| tally.total >= scan.room)
            && so_far.conversations.last().is_some_and(is_older)
        {
            scan.room = 0;
        }
        scan
    }
}

impl Page {
    pub fn end(self) -> usize {
        self.offset.saturating_add(self.limit)
    }
}

impl Scope {
    fn is_whole(&self) -> bool {
        self.roles.is_empty()
            && self.fields.is_empty()
            && self.indexes == (0..=usize::MAX)
            && self.since.or(self.until).is_none()
    }

    fn includes(&self, index: usize, message: &Message) -> bool {
        self.indexes.contains(&index)
            && (self.roles.is_empty() || self.roles.contains(&message.role))
            && self.since.is_none_or(|since| message.time.is_some_and(|time| time >= since))
            && self.until.is_none_or(|until| message.time.is_some_and(|time| time < until))
    }

    /// The index from which on nothing counts in this conversation.
    pub fn end_in(&self, conversation: &Conversation) -> Result<usize> {
        match self.before {
            None => Ok(usize::MAX),
            Some(Before::Tail) => conversation.start_after(conversation.ruling_number()?),
            Some(Before::Compaction(number)) => conversation.start_after(number),
        }
    }

    /// Whether the conversation has the compaction that the search is to stay before.
    pub fn applies_to(&self, conversation: &Conversation) -> bool {
        match self.before {
            None => true,
            Some(Before::Tail) => conversation.ruling_compaction().is_some(),
            Some(Before::Compaction(number)) => {
                conversation.compaction(number).is_ok_and(|compaction| compaction.effect != Effect::None)
            }
        }
    }
}

impl Scan<'_> {
    pub fn see(&mut self, index: usize, message: &Message) {
        let Search { queries, words, scope, page, .. } = self.search;
        if message.parts.is_empty() || !scope.includes(index, message) {
            return;
        }
        // An agent's search would find itself, and the output of its earlier ones.
        let is_a_search = |part: &&Part| {
            matches!(part, Part::Tool(call) if call.runs_janitor_with("search"))
                && !queries.iter().any(|query| query.text.contains(PROGRAM))
        };
        let parts = message.parts.iter().filter(|part| !is_a_search(part));
        let texts = parts.flat_map(|part| part.fields().into_iter().map(move |field| (part, field)));
        let texts: Vec<_> = texts
            .filter(|(_, (field, text))| !text.is_empty() && (scope.fields.is_empty() || scope.fields.contains(field)))
            .collect();
        let hit = |query: &Query, (part, (field, text)): (&Part, (Field, &str)), found| Hit {
            cleared: field == Field::ToolOutput && matches!(part, Part::Tool(call) if call.is_cleared),
            ..Hit::new(query, index, message, field, snippet(text, found, page.margin))
        };
        if let Some(words) = words {
            for &text @ (_, (field, content)) in &texts {
                let Some((found, merit, passage)) = words.weigh(field, content) else { continue };
                self.seen = self.seen.with(found);
                if merit > self.merit {
                    (self.merit, self.hits[0]) = (merit, vec![hit(&queries[0], text, passage)]);
                }
            }
            return;
        }
        for ((query, matches), hits) in queries.iter().zip(&mut self.matches).zip(&mut self.hits) {
            let first = texts.iter().find_map(|&text @ (_, (_, content))| Some((text, query.find(content)?)));
            let Some((text @ (_, (field, _)), found)) = first else { continue };
            matches.push((index, field));
            if hits.len() < self.room {
                hits.push(hit(query, text, found));
            }
        }
    }

    /// Ends a search for words, for which the title counts too. Returns how many are in that.
    fn see_title(&mut self, title: &str) -> u32 {
        let Some(words) = &self.search.words else { return 0 };
        let (in_title, merit, _) = words.weigh(Field::Text, title).unwrap_or_default();
        self.merit = self.merit.max(merit);
        if !words.are_all(self.seen.with(in_title)) {
            self.hits[0].clear();
        } else if self.hits[0].is_empty() && self.search.scope.is_whole() {
            self.hits[0].push(Hit::new(&self.search.queries[0], 0, &Message::default(), Field::Text, title.into()));
        }
        self.matches[0] = self.hits[0].iter().map(|hit| (hit.index, hit.field)).collect();
        in_title.count()
    }

    /// Whether the conversation with this title has no hit.
    pub fn is_empty(&mut self, title: &str) -> bool {
        self.see_title(title);
        self.matches.iter().all(Vec::is_empty)
    }
}

impl Hit {
    /// What depends on the whole conversation is filled in at its end.
    fn new(query: &Query, index: usize, message: &Message, field: Field, snippet: String) -> Self {
        let (id, model) = (message.id.clone(), message.model.clone());
        let (query, session, time, role) = (query.text.clone(), String::new(), message.time, message.role);
        Self { query, session, index, id, time, role, model, field, snippet, before_tail: false, cleared: false }
    }
}

impl Findings {
    pub fn add(&mut self, mut scan: Scan, conversation: &Conversation) -> Result<()> {
        let (end, start) = (scan.search.scope.end_in(conversation)?, conversation.context_start());
        let in_title = scan.see_title(&conversation.session.title);
        for ((tally, matches), hits) in self.tallies.iter_mut().zip(&mut scan.matches).zip(&mut scan.hits) {
            matches.retain(|(index, _)| *index < end);
            tally.total += matches.len();
            tally.sessions += usize::from(!matches.is_empty());
            tally.before_tail += matches.partition_point(|(index, _)| *index < start);
            matches.iter().for_each(|(_, field)| *tally.fields.entry(*field).or_default() += 1);
            hits.retain(|hit| hit.index < end);
            for hit in hits {
                (hit.session, hit.before_tail) = (conversation.session.id.clone(), hit.index < start);
            }
        }
        let origin = Origin {
            id: conversation.session.id.clone(),
            agent: conversation.agent,
            title: conversation.session.title.clone(),
            last_active: conversation.session.last_active,
            archived: conversation.is_archived(),
            context_start: start,
            merit: (scan.merit, in_title),
        };
        let at = self.conversations.partition_point(|(known, _)| known.rank() < origin.rank());
        self.conversations.insert(at, (origin, scan.hits));
        self.forget_beyond_the_page();
        Ok(())
    }

    /// For sessions that have all the words in their titles, and come after the page.
    pub fn count_titles(&mut self, sessions: usize) {
        let tally = &mut self.tallies[0];
        (tally.total, tally.sessions) = (tally.total + sessions, tally.sessions + sessions);
        if sessions > 0 {
            *tally.fields.entry(Field::Text).or_default() += sessions;
        }
    }

    fn forget_beyond_the_page(&mut self) {
        let mut room = vec![self.page.end(); self.tallies.len()];
        self.conversations.retain_mut(|(_, by_query)| {
            for (hits, room) in by_query.iter_mut().zip(&mut room) {
                hits.truncate(*room);
                *room -= hits.len();
            }
            by_query.iter().any(|hits| !hits.is_empty())
        });
    }

    /// The page of hits for the query at this position.
    pub fn hits(&self, query: usize) -> impl Iterator<Item = (&Origin, &Hit)> {
        let all =
            self.conversations.iter().flat_map(move |(origin, hits)| hits[query].iter().map(move |hit| (origin, hit)));
        all.skip(self.page.offset)
    }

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
        (self.page.limit > 0 && self.tallies.iter().any(|tally| tally.total > next)).then_some(next)
    }
}

impl Origin {
    fn rank(&self) -> impl Ord {
        (Reverse((self.merit, self.last_active)), &self.id, self.agent)
    }
}
