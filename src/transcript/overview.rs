//! A conversation in figures, and what looks wrong in it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::course::{self, Event};
use super::figures::{Costly, Figures, Output, REDACTED, Repeat, Spent};
use super::{Attachment, Conversation, Tokens};
use crate::model::text::{counted, number};
use crate::model::units::Millis;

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
    pub files: &'a [Attachment],
    pub compactions: Vec<Event<'a>>,
    pub insights: Insights<'a>,
    pub end: &'a [super::figures::Said],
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

#[derive(Serialize)]
pub struct Tools<'a> {
    pub calls: usize,
    pub counts: BTreeMap<&'a str, usize>,
    pub statuses: BTreeMap<&'a str, usize>,
    pub output_bytes: usize,
    pub largest: Vec<&'a Output>,
}

#[derive(Serialize)]
pub struct Insights<'a> {
    pub top_cost: Vec<&'a Costly>,
    pub errors: Vec<Repeat>,
    /// Calls of one tool with the same input.
    pub repeated: Vec<Repeat>,
    pub cost_by_persona: BTreeMap<&'a str, f64>,
}

impl<'a> Overview<'a> {
    /// `figures` have seen each of its messages.
    pub fn of(conversation: &'a Conversation, figures: &'a Figures) -> Self {
        let Conversation { session, reported, .. } = conversation;
        let mut models: Vec<_> = figures
            .models
            .iter()
            .map(|((model, variant), spent)| ModelUse { model, variant: variant.as_deref(), spent: *spent })
            .collect();
        models.sort_by(|a, b| b.spent.cost.total_cmp(&a.spent.cost));
        Self {
            end: &figures.last_said,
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
                total: conversation.message_count(),
                user: figures.user,
                assistant: figures.totals.messages,
                system: figures.system,
                archived: conversation.archived_messages,
                with_error: figures.with_error,
                finish: borrowed(&figures.finish),
            },
            period: Period { start: figures.start, end: figures.end },
            sanitized: figures.is_redacted
                || [&session.title, &session.project].iter().any(|text| text.starts_with(REDACTED)),
            context_start: conversation.context_start(),
            models,
            totals: figures.totals,
            parts: borrowed(&figures.parts),
            tools: Tools {
                calls: figures.tools.values().sum(),
                counts: borrowed(&figures.tools),
                statuses: borrowed(&figures.statuses),
                output_bytes: figures.output_bytes,
                largest: figures.largest.best(),
            },
            files: &figures.files,
            compactions: course::events(conversation),
            insights: Insights {
                top_cost: figures.costliest.best(),
                errors: figures.errors.commonest(),
                repeated: figures.repeated.commonest(),
                cost_by_persona: borrowed(&figures.cost_by_persona),
            },
            warnings: [oddities(conversation, figures), discrepancies(conversation, figures)].concat(),
        }
    }
}

fn borrowed<T: Copy>(by_name: &BTreeMap<String, T>) -> BTreeMap<&str, T> {
    by_name.iter().map(|(name, value)| (name.as_str(), *value)).collect()
}

/// What is unknown, unfinished or out of order.
fn oddities(conversation: &Conversation, figures: &Figures) -> Vec<String> {
    let mut warnings = Vec::from_iter((conversation.message_count() == 0).then(|| "it has no messages".into()));
    for (kind, count) in borrowed(&figures.unknown_parts) {
        warnings.push(format!("{} of the unknown type \"{kind}\"", counted(count, "part")));
    }
    for (status, count) in borrowed(&figures.statuses) {
        match status {
            "completed" | "error" => {}
            "pending" | "running" | "streaming" => {
                warnings.push(format!("{} still {status}", counted(count, "tool call")))
            }
            _ => warnings.push(format!("{} with the unknown status \"{status}\"", counted(count, "tool call"))),
        }
    }
    warnings.extend(figures.first_backwards.map(|at| format!("time goes backwards at message {at}")));
    warnings.extend(figures.first_timeless.map(|at| format!("message {at} has no valid time")));
    for (number, _) in (1..).zip(&conversation.compactions).filter(|(_, compaction)| compaction.summary.is_none()) {
        warnings.push(format!("compaction {number} has no summary"));
    }
    warnings
}

/// Where totals differ from what they add up.
fn discrepancies(conversation: &Conversation, figures: &Figures) -> Vec<String> {
    let (reported, cost, tokens) = (&conversation.reported, figures.cost, figures.totals.tokens);
    let of_steps =
        figures.first_unlike_its_steps.map(|at| format!("the cost of message {at} is not that of its steps"));
    let of_cost = reported.cost.filter(|reported| (reported - cost).abs() > (reported * 0.01).max(0.01));
    let of_cost =
        of_cost.map(|reported| format!("the session reports a cost of ${reported:.2}, and its messages ${cost:.2}"));
    let of_tokens = reported.tokens.filter(|reported| *reported != tokens).map(|reported| {
        let [reported, summed] = [reported, tokens].map(|tokens| number(tokens.total()));
        format!("the session reports {reported} tokens, and its messages {summed}")
    });
    [of_steps, of_cost, of_tokens].into_iter().flatten().collect()
}
