//! The overview of a conversation that `show` prints: its figures, and warnings about what looks wrong in it.
//!
//! The names of the fields are the keys of the JSON output.

use std::collections::BTreeMap;

use serde::Serialize;

use super::course::{self, Event};
use super::facts::ConversationWarning;
use super::figures::{Costly, Figures, Output, REDACTED, Repeat, Said, Spent};
use super::{Attachment, Conversation, Tokens};
use crate::model::Reason;
use crate::model::units::Millis;

/// A session's recorded cost may differ from the sum of its messages by this share, or by a cent, without a warning.
const COST_TOLERANCE_SHARE: f64 = 0.01;
const COST_TOLERANCE_DOLLARS: f64 = 0.01;

/// Everything that the overview shows of one conversation.
#[derive(Serialize)]
pub struct Overview<'a> {
    pub session: Session<'a>,
    pub messages: Messages<'a>,
    pub period: Period,
    /// Whether the conversation comes from an export whose texts were redacted.
    pub sanitized: bool,
    pub context_start: usize,
    pub models: Vec<ModelUse<'a>>,
    pub totals: Spent,
    pub parts: BTreeMap<&'a str, usize>,
    pub tools: Tools<'a>,
    pub files: &'a [Attachment],
    pub compactions: Vec<Event<'a>>,
    pub insights: Insights<'a>,
    /// The start of each of the last few messages.
    pub end: &'a [Said],
    pub warnings: Vec<Reason>,
}

/// What the agent has recorded about the session itself.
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

/// How many messages there are of each kind.
#[derive(Serialize)]
pub struct Messages<'a> {
    pub total: usize,
    pub user: usize,
    pub assistant: usize,
    pub system: usize,
    pub archived: usize,
    pub with_error: usize,
    /// How often the model stopped for each reason.
    pub finish: BTreeMap<&'a str, usize>,
}

/// The times of the earliest and the latest message.
#[derive(Serialize)]
pub struct Period {
    pub start: Option<Millis>,
    pub end: Option<Millis>,
}

/// What was spent on one variant of one model.
#[derive(Serialize)]
pub struct ModelUse<'a> {
    pub model: &'a str,
    pub variant: Option<&'a str>,
    #[serde(flatten)]
    pub spent: Spent,
}

/// How the model used its tools.
#[derive(Serialize)]
pub struct Tools<'a> {
    pub calls: usize,
    pub counts: BTreeMap<&'a str, usize>,
    pub statuses: BTreeMap<&'a str, usize>,
    pub output_bytes: usize,
    pub largest: Vec<&'a Output>,
}

/// Rankings that show where money and effort went.
#[derive(Serialize)]
pub struct Insights<'a> {
    pub top_cost: Vec<&'a Costly>,
    pub errors: Vec<Repeat>,
    /// Calls of one tool with the same input.
    pub repeated: Vec<Repeat>,
    pub cost_by_persona: BTreeMap<&'a str, f64>,
}

impl<'a> Overview<'a> {
    /// Every message of the conversation must have been added to `figures`.
    pub fn of(conversation: &'a Conversation, figures: &'a Figures) -> Self {
        let mut warnings = irregularities(conversation, figures);
        warnings.extend(mismatched_totals(conversation, figures));
        Self {
            session: Session::of(conversation),
            messages: Messages {
                total: conversation.message_count(),
                user: figures.user_messages,
                assistant: figures.assistant_totals.messages,
                system: figures.system_messages,
                archived: conversation.archived_messages,
                with_error: figures.messages_with_error,
                finish: with_borrowed_keys(&figures.finish_reasons),
            },
            period: Period { start: figures.earliest_time, end: figures.latest_time },
            sanitized: is_sanitized(conversation, figures),
            context_start: conversation.context_start(),
            models: models_by_cost(figures),
            totals: figures.assistant_totals,
            parts: with_borrowed_keys(&figures.parts),
            tools: Tools {
                calls: figures.tools.values().sum(),
                counts: with_borrowed_keys(&figures.tools),
                statuses: with_borrowed_keys(&figures.tool_statuses),
                output_bytes: figures.output_bytes,
                largest: figures.largest_outputs.best(),
            },
            files: &figures.files,
            compactions: course::events(conversation),
            insights: Insights {
                top_cost: figures.costliest_messages.best(),
                errors: figures.errors.commonest(),
                repeated: figures.repeated_calls.commonest(),
                cost_by_persona: with_borrowed_keys(&figures.cost_by_persona),
            },
            end: &figures.last_texts,
            warnings: warnings.into_iter().map(Reason::from).collect(),
        }
    }
}

impl<'a> Session<'a> {
    fn of(conversation: &'a Conversation) -> Self {
        let session = &conversation.session;
        let reported = &conversation.reported;
        Self {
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
        }
    }
}

fn is_sanitized(conversation: &Conversation, figures: &Figures) -> bool {
    let session = &conversation.session;
    figures.has_redacted_text || session.title.starts_with(REDACTED) || session.project.starts_with(REDACTED)
}

/// The models that were used, the costliest first.
fn models_by_cost(figures: &Figures) -> Vec<ModelUse<'_>> {
    let mut models = Vec::new();
    for (key, spent) in &figures.models {
        models.push(ModelUse { model: &key.model, variant: key.variant.as_deref(), spent: *spent });
    }
    models.sort_by(|a, b| b.spent.cost.total_cmp(&a.spent.cost));
    models
}

fn with_borrowed_keys<T: Copy>(by_name: &BTreeMap<String, T>) -> BTreeMap<&str, T> {
    by_name.iter().map(|(name, value)| (name.as_str(), *value)).collect()
}

/// Warnings about whatever in the conversation is unknown, unfinished or out of order.
fn irregularities(conversation: &Conversation, figures: &Figures) -> Vec<ConversationWarning> {
    let mut warnings = Vec::new();
    if conversation.message_count() == 0 {
        warnings.push(ConversationWarning::NoMessages);
    }
    for (kind, &parts) in &figures.unknown_parts {
        warnings.push(ConversationWarning::UnknownPartType { kind: kind.clone(), parts });
    }
    for (status, &calls) in &figures.tool_statuses {
        match status.as_str() {
            "completed" | "error" => {}
            "pending" | "running" | "streaming" => {
                warnings.push(ConversationWarning::UnfinishedToolCalls { status: status.clone(), calls });
            }
            _ => warnings.push(ConversationWarning::UnknownToolStatus { status: status.clone(), calls }),
        }
    }
    if let Some(index) = figures.first_out_of_order {
        warnings.push(ConversationWarning::TimeGoesBackwards { index });
    }
    if let Some(index) = figures.first_without_time {
        warnings.push(ConversationWarning::MessageWithoutTime { index });
    }
    for (position, compaction) in conversation.compactions.iter().enumerate() {
        if compaction.summary.is_none() {
            warnings.push(ConversationWarning::CompactionWithoutSummary { number: position + 1 });
        }
    }
    warnings
}

/// Warnings about totals that the agent recorded and that differ from the sum of their parts.
fn mismatched_totals(conversation: &Conversation, figures: &Figures) -> Vec<ConversationWarning> {
    let mut warnings = Vec::new();
    if let Some(index) = figures.first_step_cost_mismatch {
        warnings.push(ConversationWarning::CostDiffersFromSteps { index });
    }
    if let Some(reported) = conversation.reported.cost {
        let summed = figures.total_cost;
        let tolerance = (reported * COST_TOLERANCE_SHARE).max(COST_TOLERANCE_DOLLARS);
        if (reported - summed).abs() > tolerance {
            warnings.push(ConversationWarning::SessionCostDiffers { reported, summed });
        }
    }
    if let Some(reported) = conversation.reported.tokens {
        let summed = figures.assistant_totals.tokens;
        if reported != summed {
            warnings
                .push(ConversationWarning::SessionTokensDiffer { reported: reported.total(), summed: summed.total() });
        }
    }
    warnings
}
