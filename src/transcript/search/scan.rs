//! Searching one conversation, a message at a time.

use std::ops::Range;

use serde::Serialize;

use super::Search;
use super::words::{PassageScore, WordSet, Words};
use crate::model::units::Millis;
use crate::transcript::message::PROGRAM;
use crate::transcript::query::{Query, snippet};
use crate::transcript::{Field, Message, Part, Role};

/// A matching message as it is shown.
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
    /// Whether a compaction has taken the message out of the context.
    pub before_tail: bool,
    /// Whether the match is in a tool output that the agent has taken out of the context.
    pub cleared: bool,
}

/// A matching message as it is counted. This is much smaller than a [`Hit`].
pub(super) struct Match {
    pub index: usize,
    pub field: Field,
}

/// The state of a search in one conversation.
///
/// Where the context starts is known only after the last message. So the scan records every match, and
/// [`super::Findings::add`] decides which of them count.
pub struct Scan<'a> {
    pub(super) search: &'a Search,
    /// How many of each query's first matches could be on the page, and so are worth a [`Hit`].
    max_hits: usize,
    /// For each query, all matching messages in order.
    pub(super) matches: Vec<Vec<Match>>,
    /// For each query, the first matching messages. A search for words has one query, with at most one hit.
    pub(super) hits: Vec<Vec<Hit>>,
    /// In a search for words, the words that any message has had so far.
    words_seen: WordSet,
    /// In a search for words, the score of the best passage so far.
    pub(super) best_score: PassageScore,
}

/// One text of a message that the search looks at.
struct SearchedText<'a> {
    part: &'a Part,
    field: Field,
    content: &'a str,
}

impl<'a> Scan<'a> {
    pub(super) fn new(search: &'a Search, max_hits: usize) -> Self {
        Self {
            search,
            max_hits,
            matches: search.queries.iter().map(|_| Vec::new()).collect(),
            hits: search.queries.iter().map(|_| Vec::new()).collect(),
            words_seen: WordSet::default(),
            best_score: PassageScore::default(),
        }
    }

    /// Searches the next message of the conversation.
    pub fn see(&mut self, index: usize, message: &Message) {
        if message.parts.is_empty() || !self.search.scope.includes_message(index, message) {
            return;
        }
        let texts = self.searched_texts(message);
        match &self.search.words {
            Some(words) => self.match_words(words, index, message, &texts),
            None => self.match_queries(index, message, &texts),
        }
    }

    fn searched_texts<'m>(&self, message: &'m Message) -> Vec<SearchedText<'m>> {
        let mut texts = Vec::new();
        for part in &message.parts {
            if self.skips_as_own_search(part) {
                continue;
            }
            for (field, content) in part.fields() {
                if !content.is_empty() && self.search.scope.includes_field(field) {
                    texts.push(SearchedText { part, field, content });
                }
            }
        }
        texts
    }

    /// An agent that runs `search` would find that very command, and the output of its earlier searches. So such tool
    /// calls are skipped, unless a query names this program.
    fn skips_as_own_search(&self, part: &Part) -> bool {
        let Part::Tool(call) = part else { return false };
        call.runs_janitor_with("search") && !self.search.queries.iter().any(|query| query.text.contains(PROGRAM))
    }

    /// Records the first match of each query in the message. A message counts once for each query.
    fn match_queries(&mut self, index: usize, message: &Message, texts: &[SearchedText]) {
        for (position, query) in self.search.queries.iter().enumerate() {
            for text in texts {
                let Some(range) = query.find(text.content) else { continue };
                self.matches[position].push(Match { index, field: text.field });
                if self.hits[position].len() < self.max_hits {
                    let hit = self.hit(query, index, message, text, range);
                    self.hits[position].push(hit);
                }
                break;
            }
        }
    }

    /// Records which words the message has, and makes it the hit if it has the best passage so far.
    fn match_words(&mut self, words: &Words, index: usize, message: &Message, texts: &[SearchedText]) {
        for text in texts {
            let Some(found) = words.find_in(text.field, text.content) else { continue };
            self.words_seen = self.words_seen.union(found.words);
            if found.score > self.best_score {
                self.best_score = found.score;
                self.hits[0] = vec![self.hit(&self.search.queries[0], index, message, text, found.passage)];
            }
        }
    }

    fn hit(&self, query: &Query, index: usize, message: &Message, text: &SearchedText, range: Range<usize>) -> Hit {
        let snippet = snippet(text.content, range, self.search.page.margin);
        let mut hit = Hit::new(query, index, message, text.field, snippet);
        if let Part::Tool(call) = text.part {
            hit.cleared = text.field == Field::ToolOutput && call.is_cleared;
        }
        hit
    }

    /// Ends a search for words by deciding whether the session is a hit. The words of its title count too, and the
    /// result is how many of the words the title has. Calling this a second time changes nothing.
    pub(super) fn finish_with_title(&mut self, title: &str) -> u32 {
        let Some(words) = &self.search.words else { return 0 };
        let in_title = words.find_in(Field::Text, title).unwrap_or_default();
        self.best_score = self.best_score.max(in_title.score);

        let hits = &mut self.hits[0];
        if !words.are_all_in(self.words_seen.union(in_title.words)) {
            hits.clear();
        } else if hits.is_empty() && self.search.scope.is_unrestricted() {
            // No message has any of the words, so the title stands in for a passage.
            hits.push(Hit::new(&self.search.queries[0], 0, &Message::default(), Field::Text, title.to_owned()));
        }
        self.matches[0] = hits.iter().map(|hit| Match { index: hit.index, field: hit.field }).collect();
        in_title.words.count()
    }

    /// Whether the conversation, which has this title, has no match. Call it after the last message.
    pub fn is_empty(&mut self, title: &str) -> bool {
        self.finish_with_title(title);
        self.matches.iter().all(Vec::is_empty)
    }
}

impl Hit {
    /// `session` and `before_tail` are filled in later, when the whole conversation has been read.
    fn new(query: &Query, index: usize, message: &Message, field: Field, snippet: String) -> Self {
        Self {
            query: query.text.clone(),
            session: String::new(),
            index,
            id: message.id.clone(),
            time: message.time,
            role: message.role,
            model: message.model.clone(),
            field,
            snippet,
            before_tail: false,
            cleared: false,
        }
    }
}
