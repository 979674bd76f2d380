//! The counts and sums behind an overview. They are added up one message at a time, so no message stays in memory.

use std::collections::BTreeMap;

use serde::Serialize;

use super::query::opening;
pub use super::ranking::Repeat;
use super::ranking::{Ranking, Repeats};
use super::{Attachment, Message, Part, Role, Tokens, ToolCall};
use crate::model::units::Millis;

/// `opencode export --sanitize` replaces each text with a placeholder that starts like this.
pub(super) const REDACTED: &str = "[redacted:";

/// How many of the last messages an overview quotes, and how much of each.
const LAST_TEXTS: usize = 4;
const LAST_TEXT_CHARS: usize = 300;

/// Two costs that differ by no more than this differ only by floating-point rounding.
const ROUNDING_ERROR: f64 = 1e-9;

/// How often each name occurred.
type Counts = BTreeMap<String, usize>;

/// The running totals of one conversation.
#[derive(Default)]
pub struct Figures {
    pub(super) user_messages: usize,
    pub(super) system_messages: usize,
    pub(super) assistant_totals: Spent,
    /// The cost of all messages, whatever their role.
    pub(super) total_cost: f64,
    pub(super) messages_with_error: usize,
    pub(super) finish_reasons: Counts,
    pub(super) earliest_time: Option<Millis>,
    pub(super) latest_time: Option<Millis>,
    /// The time of the message that was added last.
    previous_time: Option<Millis>,
    pub(super) has_redacted_text: bool,
    pub(super) models: BTreeMap<ModelVariant, Spent>,
    pub(super) cost_by_persona: BTreeMap<String, f64>,
    pub(super) parts: Counts,
    pub(super) unknown_parts: Counts,
    pub(super) tools: Counts,
    pub(super) tool_statuses: Counts,
    /// The size of all tool outputs together.
    pub(super) output_bytes: usize,
    pub(super) files: Vec<Attachment>,
    pub(super) largest_outputs: Ranking<Output>,
    pub(super) costliest_messages: Ranking<Costly>,
    /// An error is worth listing even if it occurred only once.
    pub(super) errors: Repeats<1>,
    pub(super) repeated_calls: Repeats<2>,
    /// The index of the first message that is older than the one before it.
    pub(super) first_out_of_order: Option<usize>,
    /// The index of the first message that has no valid time.
    pub(super) first_without_time: Option<usize>,
    /// The index of the first message whose cost is not the sum of the costs of its steps.
    pub(super) first_step_cost_mismatch: Option<usize>,
    pub(super) last_texts: Vec<Said>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ModelVariant {
    pub model: String,
    pub variant: Option<String>,
}

/// The start of the last text in a message.
#[derive(Serialize)]
pub struct Said {
    pub index: usize,
    pub role: Role,
    pub text: String,
}

/// The number, cost and tokens of some messages.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Spent {
    pub messages: usize,
    pub cost: f64,
    #[serde(flatten)]
    pub tokens: Tokens,
}

/// The size of one tool output, and the index of its message.
#[derive(Default, Serialize)]
pub struct Output {
    pub index: usize,
    pub tool: String,
    pub bytes: usize,
}

/// The cost of one message.
#[derive(Default, Serialize)]
pub struct Costly {
    pub index: usize,
    pub id: String,
    pub cost: f64,
}

impl Figures {
    /// Each ranking will have at most `ranking_length` entries.
    pub fn new(ranking_length: usize) -> Self {
        Self {
            largest_outputs: Ranking::new(ranking_length),
            costliest_messages: Ranking::new(ranking_length),
            errors: Repeats::new(ranking_length),
            repeated_calls: Repeats::new(ranking_length),
            ..Self::default()
        }
    }

    /// Adds the next message of the conversation.
    pub fn add(&mut self, index: usize, message: &Message) {
        match message.role {
            Role::User => self.user_messages += 1,
            Role::Assistant => self.assistant_totals.add(message),
            Role::System => self.system_messages += 1,
        }
        if let Some(reason) = &message.finish {
            increment(&mut self.finish_reasons, reason);
        }
        if let Some(error) = &message.error {
            self.messages_with_error += 1;
            if !error.is_empty() {
                self.errors.add("model", error);
            }
        }
        self.add_last_text(index, message);
        self.add_time(index, message.time);
        self.add_cost(index, message);
        for part in &message.parts {
            self.add_part(index, part);
        }
    }

    fn add_last_text(&mut self, index: usize, message: &Message) {
        let Some(text) = last_text(message) else { return };
        // When the assistant writes several messages in a row, only the last one is its answer.
        let follows_assistant = self.last_texts.last().is_some_and(|last| last.role == Role::Assistant);
        if follows_assistant && message.role == Role::Assistant {
            self.last_texts.pop();
        }
        self.last_texts.push(Said { index, role: message.role, text: opening(text, LAST_TEXT_CHARS) });
        if self.last_texts.len() > LAST_TEXTS {
            self.last_texts.remove(0);
        }
    }

    fn add_time(&mut self, index: usize, time: Option<Millis>) {
        let previous_time = self.previous_time;
        self.previous_time = time;
        let Some(time) = time else {
            self.first_without_time.get_or_insert(index);
            return;
        };
        if previous_time.is_some_and(|previous| time < previous) {
            self.first_out_of_order.get_or_insert(index);
        }
        if self.earliest_time.is_none_or(|earliest| time < earliest) {
            self.earliest_time = Some(time);
        }
        if self.latest_time.is_none_or(|latest| time > latest) {
            self.latest_time = Some(time);
        }
    }

    fn add_cost(&mut self, index: usize, message: &Message) {
        let cost = message.cost;
        self.total_cost += cost;
        if let Some(model) = &message.model {
            let key = ModelVariant { model: model.clone(), variant: message.variant.clone() };
            self.models.entry(key).or_default().add(message);
        }
        if cost > 0.0 {
            self.costliest_messages.add(cost, Costly { index, id: message.id.clone(), cost });
            let persona = message.persona.as_deref().unwrap_or("unknown");
            *self.cost_by_persona.entry(persona.to_owned()).or_default() += cost;
        }
        if let Some(step_cost) = cost_of_steps(message)
            && (step_cost - cost).abs() > ROUNDING_ERROR
        {
            self.first_step_cost_mismatch.get_or_insert(index);
        }
    }

    fn add_part(&mut self, index: usize, part: &Part) {
        increment(&mut self.parts, part.kind());
        match part {
            Part::Text(text) if text.starts_with(REDACTED) => self.has_redacted_text = true,
            Part::Tool(call) => self.add_tool_call(index, call),
            Part::File(file) => self.files.push(file.clone()),
            Part::Unknown(kind) => increment(&mut self.unknown_parts, kind),
            _ => {}
        }
    }

    fn add_tool_call(&mut self, index: usize, call: &ToolCall) {
        increment(&mut self.tools, &call.name);
        increment(&mut self.tool_statuses, &call.status);
        let bytes = call.output.len();
        if bytes > 0 {
            self.output_bytes += bytes;
            self.largest_outputs.add(bytes as f64, Output { index, tool: call.name.clone(), bytes });
        }
        if !call.error.is_empty() {
            self.errors.add(&call.name, &call.error);
        }
        self.repeated_calls.add(&call.name, &call.input);
    }
}

impl Spent {
    fn add(&mut self, message: &Message) {
        self.messages += 1;
        self.cost += message.cost;
        self.tokens += message.tokens;
    }
}

/// The last text part of the message that is not blank.
fn last_text(message: &Message) -> Option<&str> {
    message.parts.iter().rev().find_map(|part| match part {
        Part::Text(text) if !text.trim().is_empty() => Some(text.as_str()),
        _ => None,
    })
}

/// The sum of the costs of the message's steps, or `None` if it has no steps.
fn cost_of_steps(message: &Message) -> Option<f64> {
    let costs = message.parts.iter().filter_map(|part| match part {
        Part::Step { cost } => Some(*cost),
        _ => None,
    });
    costs.reduce(|sum, cost| sum + cost)
}

fn increment(counts: &mut Counts, name: &str) {
    *counts.entry(name.to_owned()).or_default() += 1;
}
