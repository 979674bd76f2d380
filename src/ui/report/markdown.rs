//! Renders a whole conversation as Markdown, for `export`.
//!
//! Prose keeps its formatting. But no text of a message can become HTML, or change how later messages are rendered.

use super::messages::{indented, time};
use crate::model::text::{counted, lines, one_line};
use crate::transcript::excerpt::{Shown, ShownPart, View};
use crate::transcript::{Conversation, Message};

/// The characters that have a meaning within a line of Markdown.
const SPECIAL_CHARACTERS: &str = "\\`*_[]<>&#|~";
const MIN_FENCE_LENGTH: usize = 3;

/// The start of the document, with the session's title, id and project.
pub fn heading(conversation: &Conversation) -> String {
    let title = escaped(&conversation.session.title);
    let id = escaped(&conversation.session.id);
    let project = escaped(&conversation.session.project);
    let count = counted(conversation.message_count(), "message");
    format!("# {title}\n\n{id} in {project}: {count}. Times are UTC.\n")
}

/// One message of the document. `context_start` is the index of the first message that the agent still reads.
pub fn message(index: usize, message: &Message, context_start: usize) -> String {
    let mut text = String::new();
    if context_start > 0 && index == context_start {
        text += "\n---\n\n*The agent's context starts here.*\n";
    }
    let is_out_of_context = index < context_start;
    let shown = View::whole().message(index, message, is_out_of_context);
    for block in message_blocks(&shown) {
        text.push('\n');
        text += &block;
    }
    text
}

/// The heading and the parts of a message, as Markdown blocks. A message with no content gets no heading either.
fn message_blocks(message: &Shown) -> Vec<String> {
    let mut blocks: Vec<_> = message.parts.iter().flat_map(part_blocks).collect();
    if let Some(error) = message.error {
        blocks.push("**Error**\n".into());
        blocks.push(fenced(error));
    }
    blocks.retain(|block| !block.is_empty());
    if !blocks.is_empty() {
        blocks.insert(0, message_heading(message));
    }
    blocks
}

fn message_heading(message: &Shown) -> String {
    let model = match message.model {
        Some(model) => format!(", {}", escaped(model)),
        None => String::new(),
    };
    format!("## {}. {}{model}, {}\n", message.index, message.role.name(), time(message.time))
}

fn part_blocks(part: &ShownPart) -> Vec<String> {
    match part {
        ShownPart::Text(prose) => vec![quoted(prose.text)],
        ShownPart::Reasoning(reasoning) => vec!["**Reasoning**\n".into(), quoted(reasoning.text)],
        ShownPart::Summary(summary) => vec!["**Summary**\n".into(), quoted(summary.text)],
        ShownPart::Compaction => vec!["**Compaction**\n".into()],
        ShownPart::File(file) => vec![format!("**File** {} ({})\n", escaped(&file.filename), escaped(&file.mime))],
        ShownPart::Tool { name, status, input, output, error, .. } => {
            let heading = format!("**Tool** {} ({})\n", escaped(name), escaped(status));
            vec![heading, fenced(input.text), fenced(output.text), fenced(error.text)]
        }
    }
}

/// The text as one line in which nothing is taken for Markdown.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in one_line(text).chars() {
        if SPECIAL_CHARACTERS.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// The text as a code block. Its fence is longer than any run of backticks in the text, so the text cannot close it.
fn fenced(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(MIN_FENCE_LENGTH.max(longest_run + 1));
    format!("{fence}\n{}{fence}\n", indented("", &lines(text)))
}

/// The text as a block quote, whose end also closes any list or code block that the text leaves open.
/// A text that may contain an HTML tag or an image becomes a code block instead, so it is shown as it was typed.
fn quoted(text: &str) -> String {
    if may_contain_html(text) || text.contains("![") {
        return fenced(text);
    }
    let mut quote = String::new();
    for line in lines(text).lines() {
        quote += if line.is_empty() { ">" } else { "> " };
        quote += line;
        quote.push('\n');
    }
    quote
}

/// Whether any `<` is followed by a character with which a tag, a comment or a declaration starts.
fn may_contain_html(text: &str) -> bool {
    let starts_tag = |character: char| character.is_ascii_alphabetic() || "/!?".contains(character);
    text.split('<').skip(1).any(|after_bracket| after_bracket.starts_with(starts_tag))
}
