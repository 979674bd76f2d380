//! A whole conversation as Markdown. Prose keeps its formatting, but no text becomes HTML or leaves its message.

use super::messages::{indented, time};
use crate::model::text::{counted, lines, one_line};
use crate::transcript::excerpt::{Shown, ShownPart, View};
use crate::transcript::{Conversation, Message};

pub fn heading(conversation: &Conversation) -> String {
    let (session, count) = (&conversation.session, counted(conversation.message_count(), "message"));
    let [title, id, project] = [&session.title, &session.id, &session.project].map(|text| plain(text));
    format!("# {title}\n\n{id} in {project}: {count}. Times are UTC.\n")
}

/// What follows the heading for each message. The agent's context starts at the index `start`.
pub fn message(index: usize, message: &Message, start: usize) -> String {
    let rule = (start > 0 && index == start).then(|| "---\n\n*The agent's context starts here.*\n".to_owned());
    let blocks = rule.into_iter().chain(message_blocks(&View::whole().message(index, message, index < start)));
    blocks.flat_map(|block| ["\n".into(), block]).collect()
}

fn message_blocks(message: &Shown) -> Vec<String> {
    let mut blocks: Vec<_> = message.parts.iter().flat_map(part_blocks).collect();
    blocks.extend(message.error.into_iter().flat_map(|error| ["**Error**\n".into(), fenced(error)]));
    blocks.retain(|block| !block.is_empty());
    if !blocks.is_empty() {
        let model = message.model.map(|model| format!(", {}", plain(model))).unwrap_or_default();
        blocks.insert(0, format!("## {}. {}{model}, {}\n", message.index, message.role.name(), time(message.time)));
    }
    blocks
}

fn part_blocks(part: &ShownPart) -> Vec<String> {
    match part {
        ShownPart::Text(said) => vec![quoted(said.text)],
        ShownPart::Reasoning(thought) => vec!["**Reasoning**\n".into(), quoted(thought.text)],
        ShownPart::Summary(summary) => vec!["**Summary**\n".into(), quoted(summary.text)],
        ShownPart::Compaction => vec!["**Compaction**\n".into()],
        ShownPart::File(file) => vec![format!("**File** {} ({})\n", plain(&file.filename), plain(&file.mime))],
        ShownPart::Tool { name, status, input, output, error, .. } => {
            let heading = format!("**Tool** {} ({})\n", plain(name), plain(status));
            [heading].into_iter().chain([input, output, error].map(|cut| fenced(cut.text))).collect()
        }
    }
}

/// One line in which nothing is markup.
fn plain(text: &str) -> String {
    let escaped = |c: char| "\\`*_[]<>&#|~".contains(c).then_some('\\').into_iter().chain([c]);
    one_line(text).chars().flat_map(escaped).collect()
}

/// In a fence longer than any run of backticks in it.
fn fenced(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}{fence}\n", indented("", &lines(text)))
}

/// A quotation ends whatever the text leaves open. A text that may hold a tag is shown as it was typed.
fn quoted(text: &str) -> String {
    let may_open_tag = |after: &str| after.starts_with(|c: char| c.is_ascii_alphabetic() || "/!?".contains(c));
    if text.split('<').skip(1).any(may_open_tag) || text.contains("![") {
        return fenced(text);
    }
    lines(text).lines().flat_map(|line| [if line.is_empty() { ">" } else { "> " }, line, "\n"]).collect()
}
