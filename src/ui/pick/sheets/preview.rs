//! The preview, which shows enough of a conversation to recognise it: its last summary, its start and its end.

use anyhow::Result;

use super::Sheet;
use crate::engine::Janitor;
use crate::model::{AgentId, Level, Problem, SessionInfo};
use crate::transcript::Role;
use crate::ui::pick::view::style::{ACCENT, FAINT, GOOD, PLAIN, TRIM};
use crate::ui::wording::tr;

const LAST_MESSAGES_SHOWN: usize = 40;
const MAX_MESSAGE_CHARS: usize = 600;
const MAX_SUMMARY_CHARS: usize = 8000;

/// The parts of a conversation that the preview shows.
pub struct Preview {
    agent: AgentId,
    summary: Option<String>,
    /// The first message and the last ones.
    messages: Vec<Excerpt>,
    /// How many messages were left out after the first.
    omitted: usize,
}

/// The start of one message.
struct Excerpt {
    role: Role,
    text: String,
}

impl Preview {
    pub fn read(janitor: &Janitor, agent: AgentId, id: &str) -> Result<Self> {
        let conversation = janitor.conversation(agent.name, id)?.whole()?;
        let mut messages = Vec::new();
        for message in &conversation.messages {
            if message.role == Role::System || message.is_of_compaction() {
                continue;
            }
            let text = shortened(&message.text(), MAX_MESSAGE_CHARS);
            if !text.is_empty() {
                messages.push(Excerpt { role: message.role, text });
            }
        }
        let omitted = messages.len().saturating_sub(1 + LAST_MESSAGES_SHOWN);
        if omitted > 0 {
            messages.drain(1..=omitted);
        }
        let summary = conversation.last_summary().map(|summary| shortened(&summary, MAX_SUMMARY_CHARS));
        Ok(Self { agent, summary, messages, omitted })
    }
}

fn shortened(text: &str, max_chars: usize) -> String {
    let text = text.trim();
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// The sheet that is shown while the conversation is being read.
pub fn pending(session: &SessionInfo) -> Sheet {
    let mut sheet = Sheet::new(&session.title);
    sheet.text(0, tr!("pick-preview-reading"), FAINT);
    sheet
}

/// Replaces the content of a [`pending`] sheet by the preview, or by the reason why there is none.
pub fn fill(sheet: &mut Sheet, preview: Result<Preview, Problem>) {
    *sheet = Sheet::new(&sheet.title);
    let preview = match preview {
        Ok(preview) => preview,
        Err(problem) => {
            sheet.problem(Level::Note, &problem);
            return;
        }
    };
    if let Some(summary) = preview.summary {
        sheet.heading(tr!("pick-preview-last-summary"), TRIM, 0);
        sheet.text(0, summary, PLAIN);
    } else if preview.messages.is_empty() {
        sheet.text(0, tr!("pick-preview-empty"), FAINT);
    }
    for (index, message) in preview.messages.into_iter().enumerate() {
        if message.role == Role::User {
            sheet.heading(tr!("pick-preview-you"), GOOD, 0);
        } else {
            sheet.heading(preview.agent.title, ACCENT, 0);
        }
        sheet.text(0, message.text, PLAIN);
        if index == 0 && preview.omitted > 0 {
            sheet.gap();
            sheet.text(0, tr!("pick-preview-omitted", count = preview.omitted), FAINT);
        }
    }
}
