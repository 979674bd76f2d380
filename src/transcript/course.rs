//! How a conversation went: its compactions, the stretches between them, and what was asked and answered.
//!
//! In a compaction the agent replaces older messages with a summary. The recent messages that it keeps in the model's
//! context are the tail.
//!
//! The names of the fields are the keys of the JSON output.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::query::opening;
use super::{Compaction, Conversation, Effect, Message, Role};
use crate::model::units::Millis;

/// How much of a compaction's summary is quoted.
const SUMMARY_HEAD_CHARS: usize = 90;
/// How much of a request or an answer is quoted.
const QUOTE_CHARS: usize = 120;

/// A compaction as it is reported.
#[derive(Serialize)]
pub struct Event<'a> {
    /// Its position among the conversation's compactions, counted from 1.
    pub number: usize,
    /// The index of the message that marks the compaction.
    pub index: usize,
    pub time: Option<Millis>,
    pub reason: &'a str,
    pub state: CompactionState,
    /// The id of the first message of the tail, if the compaction names one.
    pub tail_start_id: Option<&'a str>,
    /// The index of the first message that the agent still read afterwards. Only a completed compaction has one.
    pub context_start: Option<usize>,
    pub summary_chars: usize,
    pub summary_head: String,
    /// The error with which writing the summary failed.
    pub error: Option<&'a str>,
}

/// A compaction's [`Effect`] as it is reported.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CompactionState {
    Completed,
    TailMissing,
    WithoutEffect,
}

/// All compactions of the conversation, the oldest first.
pub fn events(conversation: &Conversation) -> Vec<Event<'_>> {
    let compactions = conversation.compactions.iter().enumerate();
    compactions.map(|(position, compaction)| event(conversation, position + 1, compaction)).collect()
}

fn event<'a>(conversation: &'a Conversation, number: usize, compaction: &'a Compaction) -> Event<'a> {
    let state = match compaction.effect {
        Effect::StartsAt(_) => CompactionState::Completed,
        Effect::TailMissing => CompactionState::TailMissing,
        Effect::None => CompactionState::WithoutEffect,
    };
    let context_start = match compaction.effect {
        Effect::StartsAt(index) => Some(index),
        Effect::TailMissing | Effect::None => None,
    };
    let marker = conversation.message(compaction.index);
    let summary_message = compaction.summary.and_then(|index| conversation.message(index));
    let summary = conversation.summary_of(compaction);
    Event {
        number,
        index: compaction.index,
        time: marker.and_then(|message| message.time),
        reason: &compaction.reason,
        state,
        tail_start_id: compaction.tail.as_deref(),
        context_start,
        summary_chars: summary.chars().count(),
        summary_head: opening(&summary, SUMMARY_HEAD_CHARS),
        error: summary_message.and_then(|message| message.error.as_deref()),
    }
}

/// The messages up to and including a compaction's marker, or the messages after the last compaction.
#[derive(Serialize)]
pub struct Window<'a> {
    pub from_index: usize,
    /// The index of the last message that belongs to the window.
    pub to_index: usize,
    pub start: Option<Millis>,
    pub end: Option<Millis>,
    pub messages: usize,
    pub user: usize,
    pub assistant: usize,
    pub cost: f64,
    /// How often each tool was called.
    pub tools: BTreeMap<&'a str, usize>,
    /// The start of the user's first request.
    pub first_user: Option<String>,
    /// The compaction that ends the window.
    pub compaction: Option<Event<'a>>,
}

/// Splits a conversation that was read whole at its compactions. Windows without messages are left out.
pub fn timeline(conversation: &Conversation) -> Vec<Window<'_>> {
    let mut windows = Vec::new();
    let mut from_index = 0;
    for compaction in events(conversation) {
        let end = compaction.index + 1;
        let messages = conversation.messages.get(from_index..end).unwrap_or_default();
        if !messages.is_empty() {
            windows.push(window(messages, from_index, Some(compaction)));
            from_index = end;
        }
    }
    let remaining = &conversation.messages[from_index..];
    if !remaining.is_empty() {
        windows.push(window(remaining, from_index, None));
    }
    windows
}

/// Sums up `messages`, of which there must be at least one.
fn window<'a>(messages: &'a [Message], from_index: usize, compaction: Option<Event<'a>>) -> Window<'a> {
    let mut cost = 0.0;
    let mut tools = BTreeMap::new();
    for message in messages {
        cost += message.cost;
        for call in message.tool_calls() {
            *tools.entry(call.name.as_str()).or_default() += 1;
        }
    }
    Window {
        from_index,
        to_index: from_index + messages.len() - 1,
        start: messages.iter().filter_map(|message| message.time).min(),
        end: messages.iter().filter_map(|message| message.time).max(),
        messages: messages.len(),
        user: messages.iter().filter(|message| message.role == Role::User).count(),
        assistant: messages.iter().filter(|message| message.role == Role::Assistant).count(),
        cost,
        tools,
        first_user: messages.iter().find_map(request_in),
        compaction,
    }
}

/// What was asked and answered in the part of a conversation that has left the context.
#[derive(Serialize)]
pub struct Digest<'a> {
    /// The number of the compaction at whose tail the digest ends. It is `None` if the digest covers everything.
    pub compaction: Option<usize>,
    /// The index of the first message that the digest does not cover.
    pub boundary_index: Option<usize>,
    /// This and `turn_end_total` also count the entries that the limit has cut off.
    pub requests_total: usize,
    pub turn_end_total: usize,
    pub requests: Vec<Quote<'a>>,
    /// The last answer of each turn that ended with one.
    pub turn_end: Vec<Quote<'a>>,
}

/// The start of one message.
#[derive(Serialize)]
pub struct Quote<'a> {
    pub index: usize,
    pub id: &'a str,
    pub time: Option<Millis>,
    pub text: String,
}

impl<'a> Quote<'a> {
    fn new(index: usize, message: &'a Message, text: String) -> Self {
        Self { index, id: &message.id, time: message.time, text }
    }
}

/// Lists the requests and answers that the agent no longer sees, or all of them if no compaction has taken effect.
/// Each list keeps its oldest `limit` entries.
///
/// Fails if the tail of the latest effective compaction is missing, since it is then unknown what the agent sees.
pub fn digest(conversation: &Conversation, limit: usize) -> Result<Digest<'_>> {
    let compaction = conversation.ruling_compaction().map(|(number, _)| number);
    let boundary_index = match compaction {
        Some(number) => Some(conversation.start_after(number)?),
        None => None,
    };
    let covered = conversation.messages.iter().enumerate().take(boundary_index.unwrap_or(usize::MAX));
    let mut dialogue = covered.filter(|(_, message)| is_dialogue(message)).peekable();

    let mut requests = Vec::new();
    let mut turn_end = Vec::new();
    while let Some((index, message)) = dialogue.next() {
        if let Some(text) = request_in(message) {
            requests.push(Quote::new(index, message, text));
        }
        let ends_turn = dialogue.peek().is_none_or(|(_, next)| next.role == Role::User);
        if ends_turn && let Some(text) = answer_in(message) {
            turn_end.push(Quote::new(index, message, text));
        }
    }

    let requests_total = requests.len();
    let turn_end_total = turn_end.len();
    requests.truncate(limit);
    turn_end.truncate(limit);
    Ok(Digest { compaction, boundary_index, requests_total, turn_end_total, requests, turn_end })
}

/// Whether the message is part of the exchange between the user and the assistant.
fn is_dialogue(message: &Message) -> bool {
    message.role != Role::System && !message.is_of_compaction()
}

/// The start of the message, if it is a request of the user. A compaction's marker can have that role too.
fn request_in(message: &Message) -> Option<String> {
    if message.role != Role::User || message.is_of_compaction() {
        return None;
    }
    first_words(message)
}

/// The start of the message, if the model finished its answer with it, rather than stopping to call a tool.
fn answer_in(message: &Message) -> Option<String> {
    if message.role != Role::Assistant || message.finish.as_deref() != Some("stop") {
        return None;
    }
    first_words(message)
}

fn first_words(message: &Message) -> Option<String> {
    let words = opening(&message.text(), QUOTE_CHARS);
    if words.is_empty() { None } else { Some(words) }
}

/// The `limit` items with the highest counts, the most frequent first.
pub fn commonest<T: Copy>(counts: &BTreeMap<T, usize>, limit: usize) -> Vec<(T, usize)> {
    let mut ranked: Vec<_> = counts.iter().map(|(item, count)| (*item, *count)).collect();
    ranked.sort_by_key(|(_, count)| Reverse(*count));
    ranked.truncate(limit);
    ranked
}
