//! A conversation in figures, and what looks wrong in it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::course::{self, Event, commonest, cost_of, counts};
use super::query::opening;
use super::{Attachment, Conversation, Message, Part, Role, Tokens, ToolCall};
use crate::model::text::{counted, number};
use crate::model::units::Millis;

const LINE_CHARS: usize = 100;
/// How `--sanitize` starts what it puts in place of a text.
const REDACTED: &str = "[redacted:";

#[derive(Serialize)]
pub struct Overview<'a> {
    pub session: Session<'a>,
    pub messages: Messages<'a>,
    pub period: Period,
    pub sanitized: bool,
    pub context_start: usize,
    pub models: Vec<ModelUse<'a>>,
    pub totals: Spent,
    pub parts: BTreeMap<&'a str, usize>,
    pub tools: Tools<'a>,
    pub files: Vec<&'a Attachment>,
    pub compactions: Vec<Event<'a>>,
    pub insights: Insights<'a>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct Session<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub project: &'a str,
    pub parent: Option<&'a str>,
    pub agent: &'a str,
    pub version: Option<&'a str>,
    pub persona: Option<&'a str>,
    pub model_last: Option<&'a str>,
    pub cost_reported: Option<f64>,
    pub tokens_reported: Option<Tokens>,
}

#[derive(Serialize)]
pub struct Messages<'a> {
    pub total: usize,
    pub user: usize,
    pub assistant: usize,
    pub system: usize,
    pub archived: usize,
    pub with_error: usize,
    pub finish: BTreeMap<&'a str, usize>,
}

#[derive(Serialize)]
pub struct Period {
    pub start: Option<Millis>,
    pub end: Option<Millis>,
}

#[derive(Serialize)]
pub struct ModelUse<'a> {
    pub model: &'a str,
    pub variant: Option<&'a str>,
    #[serde(flatten)]
    pub spent: Spent,
}

#[derive(Default, Serialize)]
pub struct Spent {
    pub messages: usize,
    pub cost: f64,
    #[serde(flatten)]
    pub tokens: Tokens,
}

#[derive(Serialize)]
pub struct Tools<'a> {
    pub calls: usize,
    pub counts: BTreeMap<&'a str, usize>,
    pub statuses: BTreeMap<&'a str, usize>,
    pub output_bytes: usize,
    pub largest: Vec<Output<'a>>,
}

#[derive(Serialize)]
pub struct Output<'a> {
    pub index: usize,
    pub tool: &'a str,
    pub bytes: usize,
}

#[derive(Serialize)]
pub struct Insights<'a> {
    pub top_cost: Vec<Costly<'a>>,
    pub errors: Vec<Repeat>,
    /// Calls of one tool with the same input.
    pub repeated: Vec<Repeat>,
    pub cost_by_persona: BTreeMap<&'a str, f64>,
}

#[derive(Serialize)]
pub struct Costly<'a> {
    pub index: usize,
    pub id: &'a str,
    pub cost: f64,
}

#[derive(Serialize)]
pub struct Repeat {
    pub count: usize,
    pub text: String,
}

impl<'a> Overview<'a> {
    /// Each ranking has at most `top` lines.
    pub fn of(conversation: &'a Conversation, top: usize) -> Self {
        let Conversation { session, reported, messages, .. } = conversation;
        let parts = || messages.iter().flat_map(|message| &message.parts);
        let times = || messages.iter().filter_map(|message| message.time);
        let with_role = |role| messages.iter().filter(move |message| message.role == role);
        let mut totals = Spent::default();
        with_role(Role::Assistant).for_each(|message| totals.add(message));
        let texts = parts().filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None });
        Self {
            session: Session {
                id: &session.id,
                title: &session.title,
                project: &session.project,
                parent: session.parent.as_deref(),
                agent: conversation.agent,
                version: reported.version.as_deref(),
                persona: reported.persona.as_deref(),
                model_last: reported.last_model.as_deref(),
                cost_reported: reported.cost,
                tokens_reported: reported.tokens,
            },
            messages: Messages {
                total: messages.len(),
                user: with_role(Role::User).count(),
                assistant: totals.messages,
                system: with_role(Role::System).count(),
                archived: conversation.archived_messages,
                with_error: messages.iter().filter(|message| message.error.is_some()).count(),
                finish: counts(messages.iter().filter_map(|message| message.finish.as_deref())),
            },
            period: Period { start: times().min(), end: times().max() },
            sanitized: texts.chain([&session.title, &session.project]).any(|text| text.starts_with(REDACTED)),
            context_start: conversation.context_start(),
            models: models(messages),
            parts: counts(parts().map(Part::kind)),
            tools: tools(messages, top),
            files: parts().filter_map(|part| if let Part::File(file) = part { Some(file) } else { None }).collect(),
            compactions: course::events(conversation),
            insights: insights(messages, top),
            warnings: oddities(conversation).into_iter().chain(discrepancies(conversation, &totals)).collect(),
            totals,
        }
    }
}

impl Spent {
    fn add(&mut self, message: &Message) {
        self.messages += 1;
        self.cost += message.cost;
        self.tokens += message.tokens;
    }
}

fn calls(messages: &[Message]) -> impl Iterator<Item = (usize, &ToolCall)> {
    messages.iter().enumerate().flat_map(|(index, message)| message.tool_calls().map(move |call| (index, call)))
}

fn models(messages: &[Message]) -> Vec<ModelUse<'_>> {
    let mut by_model: BTreeMap<_, Spent> = BTreeMap::new();
    for message in messages {
        if let Some(model) = message.model.as_deref() {
            by_model.entry((model, message.variant.as_deref())).or_default().add(message);
        }
    }
    let mut models: Vec<_> =
        by_model.into_iter().map(|((model, variant), spent)| ModelUse { model, variant, spent }).collect();
    models.sort_by(|a, b| b.spent.cost.total_cmp(&a.spent.cost));
    models
}

fn tools(messages: &[Message], top: usize) -> Tools<'_> {
    let mut outputs: Vec<_> =
        calls(messages).map(|(index, call)| Output { index, tool: &call.name, bytes: call.output.len() }).collect();
    outputs.sort_by_key(|output| Reverse(output.bytes));
    Tools {
        calls: outputs.len(),
        counts: counts(calls(messages).map(|(_, call)| call.name.as_str())),
        statuses: counts(calls(messages).map(|(_, call)| call.status.as_str())),
        output_bytes: outputs.iter().map(|output| output.bytes).sum(),
        largest: outputs.into_iter().filter(|output| output.bytes > 0).take(top).collect(),
    }
}

fn insights(messages: &[Message], top: usize) -> Insights<'_> {
    let paid = || messages.iter().enumerate().filter(|(_, message)| message.cost > 0.0);
    let mut top_cost: Vec<_> =
        paid().map(|(index, message)| Costly { index, id: &message.id, cost: message.cost }).collect();
    top_cost.sort_by(|a, b| b.cost.total_cmp(&a.cost));
    top_cost.truncate(top);
    let mut cost_by_persona = BTreeMap::new();
    for (_, message) in paid() {
        *cost_by_persona.entry(message.persona.as_deref().unwrap_or("unknown")).or_default() += message.cost;
    }
    let ranked = |counts, least| {
        let repeat = |((name, text), count)| Repeat { count, text: format!("{name}: {}", opening(text, LINE_CHARS)) };
        commonest::<(&str, &str)>(&counts, top).into_iter().filter(|(_, count)| *count >= least).map(repeat).collect()
    };
    let of_tools = calls(messages).map(|(_, call)| (call.name.as_str(), call.error.as_str()));
    let of_models = messages.iter().filter_map(|message| Some(("model", message.error.as_deref()?)));
    Insights {
        top_cost,
        errors: ranked(counts(of_tools.chain(of_models).filter(|(_, error)| !error.is_empty())), 1),
        repeated: ranked(counts(calls(messages).map(|(_, call)| (call.name.as_str(), call.input.as_str()))), 2),
        cost_by_persona,
    }
}

/// What is unknown, unfinished or out of order.
fn oddities(conversation: &Conversation) -> Vec<String> {
    let (messages, mut warnings) = (&conversation.messages, Vec::new());
    warnings.extend(messages.is_empty().then(|| "it has no messages".into()));
    let parts = messages.iter().flat_map(|message| &message.parts);
    for (kind, count) in counts(parts.filter(|part| matches!(part, Part::Unknown(_))).map(Part::kind)) {
        warnings.push(format!("{} of the unknown type \"{kind}\"", counted(count, "part")));
    }
    for (status, count) in counts(calls(messages).map(|(_, call)| call.status.as_str())) {
        match status {
            "completed" | "error" => {}
            "pending" | "running" | "streaming" => {
                warnings.push(format!("{} still {status}", counted(count, "tool call")))
            }
            _ => warnings.push(format!("{} with the unknown status \"{status}\"", counted(count, "tool call"))),
        }
    }
    let goes_back = |pair: &[Message]| pair[0].time.zip(pair[1].time).is_some_and(|(earlier, later)| later < earlier);
    warnings
        .extend(messages.windows(2).position(goes_back).map(|at| format!("time goes backwards at message {}", at + 1)));
    warnings.extend(
        messages.iter().position(|message| message.time.is_none()).map(|at| format!("message {at} has no valid time")),
    );
    for (number, _) in (1..).zip(&conversation.compactions).filter(|(_, compaction)| compaction.summary.is_none()) {
        warnings.push(format!("compaction {number} has no summary"));
    }
    warnings
}

/// Where totals differ from what they add up.
fn discrepancies(conversation: &Conversation, totals: &Spent) -> Vec<String> {
    let Conversation { messages, reported, .. } = conversation;
    let differs_from_steps = |message: &Message| {
        let steps =
            message.parts.iter().filter_map(|part| if let Part::Step { cost } = part { Some(*cost) } else { None });
        steps.reduce(|sum, cost| sum + cost).is_some_and(|sum| (sum - message.cost).abs() > 1e-9)
    };
    let cost = cost_of(messages);
    let of_steps = messages
        .iter()
        .position(differs_from_steps)
        .map(|at| format!("the cost of message {at} is not that of its steps"));
    let of_cost = reported.cost.filter(|reported| (reported - cost).abs() > (reported * 0.01).max(0.01));
    let of_cost =
        of_cost.map(|reported| format!("the session reports a cost of ${reported:.2}, and its messages ${cost:.2}"));
    let of_tokens = reported.tokens.filter(|reported| *reported != totals.tokens).map(|reported| {
        let [reported, summed] = [reported, totals.tokens].map(|tokens| number(tokens.total()));
        format!("the session reports {reported} tokens, and its messages {summed}")
    });
    [of_steps, of_cost, of_tokens].into_iter().flatten().collect()
}
