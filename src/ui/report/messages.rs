//! Prints the messages of a conversation in full, for `show` and `search`.

use std::fmt::{self, Display, Formatter, Write};

use crate::model::text::{counted, lines, one_line};
use crate::model::units::{self, Millis, Size};
use crate::transcript::excerpt::{Cut, Shown, ShownPart};

/// Tags a message that the agent no longer reads, because a compaction has replaced it.
pub const BEFORE_TAIL: &str = "[out of context]";
/// Tags a tool call whose output the agent has cleared from its context.
pub const CLEARED: &str = "[cleared]";

/// A time to the minute, or "unknown".
pub fn time(time: Option<Millis>) -> String {
    match time {
        Some(time) => units::minute(time),
        None => "unknown".into(),
    }
}

/// Joins the fields that are not empty into one escaped line, with two spaces between them.
pub fn join_fields<const N: usize>(fields: [&str; N]) -> String {
    let fields: Vec<_> = fields.into_iter().filter(|field| !field.is_empty()).map(one_line).collect();
    fields.join("  ")
}

/// Everything under the heading is indented, so that no text of a message can be mistaken for a heading.
impl Display for Shown<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let heading = join_fields([
            &format!("#{}", self.index),
            self.role.name(),
            &time(self.time),
            self.id,
            self.model.unwrap_or_default(),
            if self.summary { "[summary]" } else { "" },
            if self.before_tail { BEFORE_TAIL } else { "" },
        ]);
        writeln!(f, "{heading}")?;
        for part in &self.parts {
            part.fmt(f)?;
        }
        if let Some(error) = self.error {
            write_labelled(f, "  ", "error", Cut { text: error, cut_chars: 0 })?;
        }
        Ok(())
    }
}

impl Display for ShownPart<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Text(text) | Self::Summary(text) => write_block(f, "  ", *text),
            Self::Reasoning(text) => write_labelled(f, "  ", "reasoning", *text),
            Self::Compaction => writeln!(f, "  [compaction]"),
            Self::File(file) => {
                let size = file.bytes.map(|bytes| Size(bytes).to_string()).unwrap_or_default();
                writeln!(f, "  {}", join_fields(["[file]", &file.filename, &file.mime, &size]))
            }
            Self::Tool { name, status, title, cleared, input, output, error } => {
                let tag = if *cleared { CLEARED } else { "" };
                writeln!(f, "  {}", join_fields(["[tool]", name, status, title, tag]))?;
                write_labelled(f, "    ", "input", *input)?;
                write_labelled(f, "    ", "output", *output)?;
                write_labelled(f, "    ", "error", *error)
            }
        }
    }
}

/// Writes a label, and the text indented under it. An empty text writes nothing.
fn write_labelled(f: &mut Formatter, indent: &str, label: &str, excerpt: Cut) -> fmt::Result {
    if excerpt.text.is_empty() {
        return Ok(());
    }
    writeln!(f, "{indent}[{label}]")?;
    write_block(f, &format!("{indent}  "), excerpt)
}

/// Writes the text escaped and indented, and says how much of it was cut off.
fn write_block(f: &mut Formatter, indent: &str, excerpt: Cut) -> fmt::Result {
    f.write_str(&indented(indent, &lines(excerpt.text)))?;
    if excerpt.cut_chars > 0 {
        writeln!(f, "{indent}[… {}; --max-chars 0 shows all]", counted(excerpt.cut_chars, "more character"))?;
    }
    Ok(())
}

/// Indents each line that is not empty, and ends every line with a line break.
pub fn indented(indent: &str, text: &str) -> String {
    let mut result = String::new();
    for line in text.lines() {
        if !line.is_empty() {
            result += indent;
            result += line;
        }
        result.push('\n');
    }
    result
}

/// The messages one after another. A blank line separates them, unless they all consist of only a heading.
pub fn text(messages: &[Shown]) -> String {
    let has_bodies = messages.iter().any(|message| !message.parts.is_empty());
    let mut text = String::new();
    for message in messages {
        if has_bodies && !text.is_empty() {
            text.push('\n');
        }
        // Writing to a string cannot fail.
        let _ = write!(text, "{message}");
    }
    text
}
