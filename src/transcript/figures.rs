//! What an overview adds up, one message at a time, so that none has to stay in memory.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::Serialize;

use super::query::opening;
use super::{Attachment, Message, Part, Role, Tokens, ToolCall};
use crate::model::units::Millis;

const LINE_CHARS: usize = 100;
/// How `--sanitize` starts what it puts in place of a text.
pub(super) const REDACTED: &str = "[redacted:";

const LAST_SAID: usize = 4;
const SAID_CHARS: usize = 300;

type Counts = BTreeMap<String, usize>;

#[derive(Default)]
pub struct Figures {
    pub(super) user: usize,
    pub(super) system: usize,
    /// Of the assistant's messages.
    pub(super) totals: Spent,
    /// Of all messages.
    pub(super) cost: f64,
    pub(super) with_error: usize,
    pub(super) finish: Counts,
    pub(super) start: Option<Millis>,
    pub(super) end: Option<Millis>,
    previous_time: Option<Millis>,
    pub(super) is_redacted: bool,
    /// By model and variant.
    pub(super) models: BTreeMap<(String, Option<String>), Spent>,
    pub(super) cost_by_persona: BTreeMap<String, f64>,
    pub(super) parts: Counts,
    pub(super) unknown_parts: Counts,
    pub(super) tools: Counts,
    pub(super) statuses: Counts,
    pub(super) output_bytes: usize,
    pub(super) files: Vec<Attachment>,
    pub(super) largest: Ranking<Output>,
    pub(super) costliest: Ranking<Costly>,
    pub(super) errors: Repeats<1>,
    pub(super) repeated: Repeats<2>,
    pub(super) first_backwards: Option<usize>,
    pub(super) first_timeless: Option<usize>,
    pub(super) first_unlike_its_steps: Option<usize>,
    pub(super) last_said: Vec<Said>,
}

/// The start of what one message says.
#[derive(Serialize)]
pub struct Said {
    pub index: usize,
    pub role: Role,
    pub text: String,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Spent {
    pub messages: usize,
    pub cost: f64,
    #[serde(flatten)]
    pub tokens: Tokens,
}

#[derive(Default, Serialize)]
pub struct Output {
    pub index: usize,
    pub tool: String,
    pub bytes: usize,
}

#[derive(Default, Serialize)]
pub struct Costly {
    pub index: usize,
    pub id: String,
    pub cost: f64,
}

#[derive(Serialize)]
pub struct Repeat {
    pub count: usize,
    pub text: String,
}

impl Figures {
    /// Each ranking has at most `top` lines.
    pub fn new(top: usize) -> Self {
        let mut figures = Self::default();
        (figures.largest.top, figures.costliest.top, figures.errors.top, figures.repeated.top) = (top, top, top, top);
        figures
    }

    pub fn add(&mut self, index: usize, message: &Message) {
        match message.role {
            Role::User => self.user += 1,
            Role::Assistant => self.totals.add(message),
            Role::System => self.system += 1,
        }
        message.finish.iter().for_each(|finish| count(&mut self.finish, finish));
        self.with_error += usize::from(message.error.is_some());
        if let Some(error) = message.error.as_ref().filter(|error| !error.is_empty()) {
            self.errors.add("model", error);
        }
        self.add_said(index, message);
        self.add_time(index, message.time);
        self.add_cost(index, message);
        for part in &message.parts {
            count(&mut self.parts, part.kind());
            match part {
                Part::Text(text) => self.is_redacted |= text.starts_with(REDACTED),
                Part::Tool(call) => self.add_call(index, call),
                Part::File(file) => self.files.push(file.clone()),
                Part::Unknown(kind) => count(&mut self.unknown_parts, kind),
                _ => {}
            }
        }
    }

    fn add_said(&mut self, index: usize, message: &Message) {
        let said = message.parts.iter().rev().find_map(|part| match part {
            Part::Text(text) if !text.trim().is_empty() => Some(text),
            _ => None,
        });
        let Some(text) = said else { return };
        // Of a turn, its last answer is the one that counts.
        self.last_said.pop_if(|last| last.role == Role::Assistant && message.role == Role::Assistant);
        self.last_said.push(Said { index, role: message.role, text: opening(text, SAID_CHARS) });
        self.last_said.drain(..self.last_said.len().saturating_sub(LAST_SAID));
    }

    fn add_time(&mut self, index: usize, time: Option<Millis>) {
        let previous = std::mem::replace(&mut self.previous_time, time);
        let Some(time) = time else {
            self.first_timeless.get_or_insert(index);
            return;
        };
        if previous.is_some_and(|previous| time < previous) {
            self.first_backwards.get_or_insert(index);
        }
        (self.start, self.end) = (Some(self.start.map_or(time, |start| start.min(time))), self.end.max(Some(time)));
    }

    fn add_cost(&mut self, index: usize, message: &Message) {
        let cost = message.cost;
        self.cost += cost;
        if let Some(model) = &message.model {
            self.models.entry((model.clone(), message.variant.clone())).or_default().add(message);
        }
        if cost > 0.0 {
            self.costliest.add(cost, Costly { index, id: message.id.clone(), cost });
            *self.cost_by_persona.entry(message.persona.as_deref().unwrap_or("unknown").into()).or_default() += cost;
        }
        let steps =
            message.parts.iter().filter_map(|part| if let Part::Step { cost } = part { Some(*cost) } else { None });
        if steps.reduce(|sum, step| sum + step).is_some_and(|sum| (sum - cost).abs() > 1e-9) {
            self.first_unlike_its_steps.get_or_insert(index);
        }
    }

    fn add_call(&mut self, index: usize, call: &ToolCall) {
        count(&mut self.tools, &call.name);
        count(&mut self.statuses, &call.status);
        if let bytes @ 1.. = call.output.len() {
            self.output_bytes += bytes;
            self.largest.add(bytes as f64, Output { index, tool: call.name.clone(), bytes });
        }
        if !call.error.is_empty() {
            self.errors.add(&call.name, &call.error);
        }
        self.repeated.add(&call.name, &call.input);
    }
}

impl Spent {
    fn add(&mut self, message: &Message) {
        self.messages += 1;
        self.cost += message.cost;
        self.tokens += message.tokens;
    }
}

fn count(counts: &mut Counts, name: &str) {
    *counts.entry(name.into()).or_default() += 1;
}

/// The `top` things of the highest score. Of equal ones the earlier come first.
#[derive(Default)]
pub(super) struct Ranking<T> {
    top: usize,
    scored: Vec<(f64, T)>,
}

impl<T> Ranking<T> {
    fn add(&mut self, score: f64, thing: T) {
        self.scored.push((score, thing));
        if self.scored.len() / 2 > self.top {
            self.scored.sort_by(higher_first);
            self.scored.truncate(self.top);
        }
    }

    pub fn best(&self) -> Vec<&T> {
        let mut ranked = Vec::from_iter(&self.scored);
        ranked.sort_by(|a, b| higher_first(a, b));
        ranked.into_iter().take(self.top).map(|(_, thing)| thing).collect()
    }
}

fn higher_first<T>(a: &(f64, T), b: &(f64, T)) -> Ordering {
    b.0.total_cmp(&a.0)
}

/// The texts that come `LEAST` times or more under one name. Until then only a hash of each is held.
#[derive(Default)]
pub(super) struct Repeats<const LEAST: usize> {
    top: usize,
    counts: HashMap<u64, usize>,
    lines: Vec<(u64, [String; 2])>,
}

impl<const LEAST: usize> Repeats<LEAST> {
    fn add(&mut self, name: &str, text: &str) {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((name, text));
        let count = self.counts.entry(hash).or_default();
        *count += 1;
        if *count == LEAST {
            self.lines.push((hash, [name.into(), opening(text, LINE_CHARS).to_string()]));
        }
    }

    pub fn commonest(&self) -> Vec<Repeat> {
        let mut ranked: Vec<_> = self.lines.iter().map(|(hash, line)| (Reverse(self.counts[hash]), line)).collect();
        ranked.sort_unstable();
        ranked
            .into_iter()
            .take(self.top)
            .map(|(Reverse(count), line)| Repeat { count, text: line.join(": ") })
            .collect()
    }
}
