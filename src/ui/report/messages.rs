//! Messages in full, for a terminal.

use std::fmt::{self, Display, Formatter, Write};

use crate::model::text::{counted, lines, one_line};
use crate::model::units::{self, Millis, Size};
use crate::transcript::excerpt::{Cut, Shown, ShownPart};

pub const BEFORE_TAIL: &str = "[out of context]";
pub const CLEARED: &str = "[cleared]";

pub fn time(time: Option<Millis>) -> String {
    time.map_or_else(|| "unknown".into(), units::minute)
}

/// The words that are not empty, two spaces apart, on one safe line.
pub fn spaced<const N: usize>(words: [&str; N]) -> String {
    words.into_iter().filter(|word| !word.is_empty()).map(one_line).collect::<Vec<_>>().join("  ")
}

pub fn mark(is_so: bool, mark: &str) -> &str {
    if is_so { mark } else { "" }
}

/// Everything under the heading is indented, so that no text can pass for a heading.
impl Display for Shown<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let heading = spaced([
            &format!("#{}", self.index),
            self.role.name(),
            &time(self.time),
            self.id,
            self.model.unwrap_or_default(),
            mark(self.summary, "[summary]"),
            mark(self.before_tail, BEFORE_TAIL),
        ]);
        writeln!(f, "{heading}")?;
        self.parts.iter().try_for_each(|part| part.fmt(f))?;
        self.error.map_or(Ok(()), |error| labelled(f, "  ", "error", Cut { text: error, cut_chars: 0 }))
    }
}

impl Display for ShownPart<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Text(text) | Self::Summary(text) => block(f, "  ", *text),
            Self::Reasoning(text) => labelled(f, "  ", "reasoning", *text),
            Self::Compaction => writeln!(f, "  [compaction]"),
            Self::File(file) => {
                let size = file.bytes.map(|bytes| Size(bytes).to_string()).unwrap_or_default();
                writeln!(f, "  {}", spaced(["[file]", &file.filename, &file.mime, &size]))
            }
            Self::Tool { name, status, title, cleared, input, output, error } => {
                writeln!(f, "  {}", spaced(["[tool]", name, status, title, mark(*cleared, CLEARED)]))?;
                let texts = [("input", input), ("output", output), ("error", error)];
                texts.into_iter().try_for_each(|(label, text)| labelled(f, "    ", label, *text))
            }
        }
    }
}

fn labelled(f: &mut Formatter, indent: &str, label: &str, cut: Cut) -> fmt::Result {
    if cut.text.is_empty() {
        return Ok(());
    }
    writeln!(f, "{indent}[{label}]")?;
    block(f, &format!("{indent}  "), cut)
}

fn block(f: &mut Formatter, indent: &str, cut: Cut) -> fmt::Result {
    f.write_str(&indented(indent, &lines(cut.text)))?;
    if cut.cut_chars > 0 {
        writeln!(f, "{indent}[… {}; --max-chars 0 shows all]", counted(cut.cut_chars, "more character"))?;
    }
    Ok(())
}

pub fn indented(indent: &str, text: &str) -> String {
    text.lines().flat_map(|line| [mark(!line.is_empty(), indent), line, "\n"]).collect()
}

/// With a blank line between two messages, unless there are only headings.
pub fn text(messages: &[Shown]) -> String {
    let gap = mark(messages.iter().any(|message| !message.parts.is_empty()), "\n");
    let mut text = String::new();
    for message in messages {
        let _ = write!(text, "{}{message}", mark(!text.is_empty(), gap));
    }
    text
}
