//! How a conversation went: its compactions, the stretches between them, and what was asked and answered.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::query::opening;
use super::{Compaction, Conversation, Effect, Message, Role};
use crate::model::units::Millis;

const SUMMARY_HEAD_CHARS: usize = 90;
const LINE_CHARS: usize = 120;

#[derive(Serialize)]
pub struct Event<'a> {
    pub number: usize,
    pub index: usize,
    pub time: Option<Millis>,
    pub reason: &'a str,
    /// `completed`, `tail-missing` or `without-effect`.
    pub state: &'static str,
    pub tail_start_id: Option<&'a str>,
    pub context_start: Option<usize>,
    pub summary_chars: usize,
    pub summary_head: String,
    pub error: Option<&'a str>,
}

pub fn events(conversation: &Conversation) -> Vec<Event<'_>> {
    (1..).zip(&conversation.compactions).map(|(number, compaction)| event(conversation, number, compaction)).collect()
}

fn event<'a>(conversation: &'a Conversation, number: usize, compaction: &'a Compaction) -> Event<'a> {
    let (state, context_start) = match compaction.effect {
        Effect::StartsAt(index) => ("completed", Some(index)),
        Effect::TailMissing => ("tail-missing", None),
        Effect::None => ("without-effect", None),
    };
    let summary = conversation.summary_of(compaction);
    Event {
        number,
        index: compaction.index,
        time: conversation.message(compaction.index).and_then(|message| message.time),
        reason: &compaction.reason,
        state,
        tail_start_id: compaction.tail.as_deref(),
        context_start,
        summary_chars: summary.chars().count(),
        summary_head: opening(&summary, SUMMARY_HEAD_CHARS),
        error: compaction.summary.and_then(|index| conversation.message(index)?.error.as_deref()),
    }
}

/// The messages up to and including a compaction's marker, or those after the last one.
#[derive(Serialize)]
pub struct Window<'a> {
    pub from_index: usize,
    pub to_index: usize,
    pub start: Option<Millis>,
    pub end: Option<Millis>,
    pub messages: usize,
    pub user: usize,
    pub assistant: usize,
    pub cost: f64,
    pub tools: BTreeMap<&'a str, usize>,
    pub first_user: Option<String>,
    pub compaction: Option<Event<'a>>,
}

pub fn timeline(conversation: &Conversation) -> Vec<Window<'_>> {
    let (mut windows, mut from_index) = (Vec::new(), 0);
    for compaction in events(conversation).into_iter().map(Some).chain([None]) {
        let end = compaction.as_ref().map_or(conversation.messages.len(), |event| event.index + 1);
        let messages = conversation.messages.get(from_index..end).unwrap_or_default();
        if messages.is_empty() {
            continue;
        }
        let times = || messages.iter().filter_map(|message| message.time);
        let count = |role| messages.iter().filter(|message| message.role == role).count();
        windows.push(Window {
            from_index,
            to_index: end - 1,
            start: times().min(),
            end: times().max(),
            messages: messages.len(),
            user: count(Role::User),
            assistant: count(Role::Assistant),
            cost: cost_of(messages),
            tools: counts(messages.iter().flat_map(Message::tool_calls).map(|call| call.name.as_str())),
            first_user: messages.iter().find_map(request),
            compaction,
        });
        from_index = end;
    }
    windows
}

#[derive(Serialize)]
pub struct Digest<'a> {
    /// The number of the compaction before whose tail it ends; none for the whole history.
    pub compaction: Option<usize>,
    pub boundary_index: Option<usize>,
    pub requests_total: usize,
    pub turn_end_total: usize,
    pub requests: Vec<Quote<'a>>,
    /// The last answer of each turn that ended with one.
    pub turn_end: Vec<Quote<'a>>,
}

#[derive(Serialize)]
pub struct Quote<'a> {
    pub index: usize,
    pub id: &'a str,
    pub time: Option<Millis>,
    pub text: String,
}

/// What the agent no longer sees, or everything if it still sees all. Each list has at most `limit` lines.
pub fn digest(conversation: &Conversation, limit: usize) -> Result<Digest<'_>> {
    let compaction = conversation.ruling_compaction().map(|(number, _)| number);
    let boundary_index = compaction.map(|number| conversation.start_after(number)).transpose()?;
    let spoken = conversation.messages.iter().enumerate().take(boundary_index.unwrap_or(usize::MAX));
    let mut spoken =
        spoken.filter(|(_, message)| message.role != Role::System && !message.is_of_compaction()).peekable();
    let (mut requests, mut turn_end) = (Vec::new(), Vec::new());
    while let Some((index, message)) = spoken.next() {
        let line = |text| Quote { index, id: &message.id, time: message.time, text };
        requests.extend(request(message).map(line));
        let ends_turn = spoken.peek().is_none_or(|(_, next)| next.role == Role::User);
        if ends_turn && message.role == Role::Assistant && message.finish.as_deref() == Some("stop") {
            turn_end.extend(first_words(message).map(line));
        }
    }
    let (requests_total, turn_end_total) = (requests.len(), turn_end.len());
    requests.truncate(limit);
    turn_end.truncate(limit);
    Ok(Digest { compaction, boundary_index, requests_total, turn_end_total, requests, turn_end })
}

fn request(message: &Message) -> Option<String> {
    (message.role == Role::User && !message.is_of_compaction()).then(|| first_words(message))?
}

fn first_words(message: &Message) -> Option<String> {
    Some(opening(&message.text(), LINE_CHARS)).filter(|words| !words.is_empty())
}

/// `sum` would give -0 for no messages.
fn cost_of(messages: &[Message]) -> f64 {
    messages.iter().fold(0.0, |sum, message| sum + message.cost)
}

fn counts<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

/// The `limit` most frequent, most frequent first.
pub fn commonest<T: Copy>(counts: &BTreeMap<T, usize>, limit: usize) -> Vec<(T, usize)> {
    let mut ranked: Vec<_> = counts.iter().map(|(item, count)| (*item, *count)).collect();
    ranked.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    ranked.truncate(limit);
    ranked
}
