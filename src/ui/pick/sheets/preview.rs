//! Enough of a conversation to recognise it: its last summary, how it began and how it ended.

use anyhow::Result;

use super::Sheet;
use crate::engine::Janitor;
use crate::model::text::counted;
use crate::model::{AgentId, Level, Problem, SessionInfo};
use crate::transcript::Role;
use crate::ui::pick::view::style::{ACCENT, FAINT, GOOD, PLAIN, TRIM};

const LAST_MESSAGES: usize = 40;
const LONGEST_MESSAGE: usize = 600;
const LONGEST_SUMMARY: usize = 8000;

pub struct Preview {
    agent: AgentId,
    summary: Option<String>,
    /// The first message and the last ones.
    messages: Vec<(Role, String)>,
    left_out: usize,
}

impl Preview {
    pub fn read(janitor: &Janitor, agent: AgentId, id: &str) -> Result<Self> {
        let conversation = janitor.conversation(agent.name, id)?.whole()?;
        let spoken = conversation.messages.iter().filter(|said| said.role != Role::System && !said.is_of_compaction());
        let mut messages: Vec<_> = spoken.map(|said| (said.role, start_of(&said.text(), LONGEST_MESSAGE))).collect();
        messages.retain(|(_, text)| !text.is_empty());
        let left_out = messages.len().saturating_sub(LAST_MESSAGES + 1);
        if left_out > 0 {
            messages.drain(1..=left_out);
        }
        let summary = conversation.last_summary().map(|summary| start_of(&summary, LONGEST_SUMMARY));
        Ok(Self { agent, summary, messages, left_out })
    }
}

fn start_of(text: &str, letters: usize) -> String {
    let text = text.trim();
    text.char_indices().nth(letters).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

pub fn pending(session: &SessionInfo) -> Sheet {
    let mut sheet = Sheet::new(&session.title);
    sheet.text(0, "Reading…", FAINT);
    sheet
}

pub fn fill(sheet: &mut Sheet, preview: Result<Preview, Problem>) {
    *sheet = Sheet::new(&sheet.title);
    let preview = match preview {
        Ok(preview) => preview,
        Err(problem) => return sheet.problem(Level::Note, &problem),
    };
    if let Some(summary) = preview.summary {
        sheet.heading("Last summary", TRIM, 0);
        sheet.text(0, summary, PLAIN);
    } else if preview.messages.is_empty() {
        sheet.text(0, "Nothing was said in this session.", FAINT);
    }
    for (at, (role, text)) in preview.messages.into_iter().enumerate() {
        let (speaker, style) = if role == Role::User { ("You", GOOD) } else { (preview.agent.title, ACCENT) };
        sheet.heading(speaker, style, 0);
        sheet.text(0, text, PLAIN);
        if at == 0 && preview.left_out > 0 {
            sheet.gap();
            sheet.text(0, format!("… {}; `show` prints them", counted(preview.left_out, "more message")), FAINT);
        }
    }
}
