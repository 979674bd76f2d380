//! Pages of text that scroll: the help, a preview, the list to confirm and the result.

pub mod preview;
pub mod result;
pub mod review;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::view::style::{ACCENT, DANGER, FAINT, PLAIN, STRONG};
use crate::model::text::{clipped, one_line};
use crate::model::units::Size;
use crate::model::{Level, Notice, Problem};

const SIZE_WIDTH: usize = 9;
/// Wider than this, a size is too far from its name.
const WIDEST: usize = 110;
const SURELY_IN_SIGHT: usize = 18;

pub struct Sheet {
    pub title: String,
    blocks: Vec<Block>,
    /// The blocks as lines, and the width that they were made for.
    lines: (usize, Vec<Line<'static>>),
    top: usize,
}

enum Block {
    /// Wrapped to the width.
    Text {
        indent: usize,
        text: String,
        style: Style,
    },
    Heading(Entry),
    Item(Entry),
    Key(&'static str, &'static str),
}

/// One line: a name, a note in a column after it, and a size at the right.
#[derive(Clone)]
struct Entry {
    name: String,
    style: Style,
    note: String,
    bytes: u64,
}

impl Sheet {
    fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), blocks: Vec::new(), lines: (0, Vec::new()), top: 0 }
    }

    fn text(&mut self, indent: usize, text: impl Into<String>, style: Style) {
        self.blocks.push(Block::Text { indent, text: text.into(), style });
    }

    fn gap(&mut self) {
        if !self.blocks.is_empty() {
            self.text(0, "", PLAIN);
        }
    }

    fn heading(&mut self, name: impl Into<String>, style: Style, bytes: u64) {
        self.gap();
        self.blocks.push(Block::Heading(Entry {
            name: name.into(),
            style: style.patch(STRONG),
            note: String::new(),
            bytes,
        }));
    }

    fn item(&mut self, name: &str, note: impl Into<String>, bytes: u64) {
        self.blocks.push(Block::Item(Entry { name: format!("  {name}"), style: PLAIN, note: note.into(), bytes }));
    }

    fn problem(&mut self, level: Level, problem: &Problem) {
        let (label, style) = match level {
            Level::Note => ("Note", PLAIN),
            Level::Warning => ("Warning", STRONG),
            Level::Error => ("Error", DANGER),
        };
        self.gap();
        self.text(0, format!("{label}: {}", problem.message), style);
        problem.hint.iter().for_each(|hint| self.text(2, format!("hint: {hint}"), FAINT));
    }

    fn notices(&mut self, notices: &[Notice]) {
        notices.iter().for_each(|notice| self.problem(notice.level, &notice.problem));
    }

    /// Repeats the headings of a long sheet ahead of the first, so that none is out of sight.
    fn add_overview(&mut self) {
        let heading = |block: &Block| if let Block::Heading(entry) = block { Some(entry.clone()) } else { None };
        let mut overview: Vec<Block> = self.blocks.iter().filter_map(heading).map(Block::Item).collect();
        let first = self.blocks.iter().position(|block| matches!(block, Block::Heading(_)));
        if let Some(first) = first.filter(|_| overview.len() > 1 && self.blocks.len() > SURELY_IN_SIGHT) {
            let text = |text: &str| Block::Text { indent: 0, text: text.into(), style: FAINT };
            overview.extend([text(""), text("One by one:")]);
            self.blocks.splice(first..first, overview);
        }
    }

    pub fn has_been_shown(&self) -> bool {
        !self.lines.1.is_empty()
    }

    pub fn scroll(&mut self, by: isize) {
        self.top = self.top.saturating_add_signed(by).min(self.lines.1.len());
    }

    /// The lines in view, and how many more are below them.
    pub fn window(&mut self, width: usize, height: usize) -> (&[Line<'static>], usize) {
        if self.lines.0 != width {
            self.lines = (width, self.blocks.iter().flat_map(|block| block.lines(width.min(WIDEST))).collect());
        }
        let lines = &self.lines.1;
        self.top = self.top.min(lines.len().saturating_sub(height));
        let end = lines.len().min(self.top + height);
        (&lines[self.top..end], lines.len() - end)
    }
}

impl Block {
    fn lines(&self, width: usize) -> Vec<Line<'static>> {
        match self {
            Self::Text { indent, text, style } => {
                let lines = wrapped(text, width.saturating_sub(*indent)).into_iter();
                lines.map(|line| Line::styled(format!("{:indent$}{line}", ""), *style)).collect()
            }
            Self::Heading(entry) | Self::Item(entry) => vec![entry.line(width)],
            Self::Key(keys, what) => vec![Span::styled(format!("  {keys:<14}"), ACCENT) + Span::raw(*what)],
        }
    }
}

impl Entry {
    fn line(&self, width: usize) -> Line<'static> {
        let Self { name, style, note, bytes } = self;
        let room = width.saturating_sub(SIZE_WIDTH + 1);
        let for_name = if note.is_empty() { room } else { room * 2 / 3 };
        let (name, note) = (clipped(name, for_name), clipped(note, (room - for_name).saturating_sub(1)));
        let size = if *bytes == 0 { String::new() } else { Size(*bytes).to_string() };
        let before = (for_name + 1).saturating_sub(name.width());
        let after = width.saturating_sub(for_name + 1 + note.width());
        let note = Span::styled(format!("{:before$}{note}", ""), FAINT);
        Span::styled(name, *style) + note + Span::styled(format!("{size:>after$}"), *style)
    }
}

/// Safe lines of at most `width` cells, broken between words where there are any.
pub fn wrapped(text: &str, width: usize) -> Vec<String> {
    let mut lines = vec![String::new()];
    for paragraph in text.lines() {
        let mut line = String::new();
        for word in one_line(&paragraph.replace('\t', "  ")).split_inclusive(' ') {
            let needs = word.trim_end().width();
            if needs <= width && line.width() + needs > width {
                lines.push(std::mem::take(&mut line));
            }
            for letter in word.chars() {
                line.push(letter);
                if needs > width && letter != ' ' && line.width() > width {
                    line.pop();
                    lines.push(std::mem::replace(&mut line, letter.into()));
                }
            }
        }
        lines.push(line);
    }
    lines.split_off(usize::from(lines.len() > 1))
}

pub fn notices(notices: &[Notice]) -> Sheet {
    let mut sheet = Sheet::new(if notices.is_empty() { "No notices" } else { "Notices" });
    sheet.notices(notices);
    sheet
}

pub fn help() -> Sheet {
    let mut sheet = Sheet::new("Keys");
    let keys = [
        ("↑ ↓  j k", "move; also PgUp PgDn, ctrl-u ctrl-d, and g G for the ends"),
        ("← →  h l", "fold and unfold a project, or a session's subagents"),
        ("z", "fold or unfold every project"),
        ("tab  1 2 3", "switch between sessions, other data and the archive"),
        ("/", "filter by words of the title, project or id; esc clears it"),
        ("s", "sort by size, oldest, newest or name"),
        ("p  enter", "preview the conversation and its last summary"),
        ("d  space", "mark ✗ to delete, with its subagents"),
        ("t", "mark ✂ to trim the history that resume no longer reads"),
        ("D  T", "the same for all that the filter shows"),
        ("P", "protect ◆ a session from every rule, or take that back"),
        ("u", "take off all marks"),
        ("c", "clean: list what would go, then confirm with y"),
        ("r", "in the archive: restore the marked ↺ sessions"),
        ("!  R", "show the notices; read the home again"),
        ("q  ctrl-c", "quit"),
    ];
    sheet.blocks.extend(keys.map(|(keys, what)| Block::Key(keys, what)));
    sheet.gap();
    sheet.text(2, "Nothing is removed until you confirm.", PLAIN);
    sheet.text(2, "On a project, d and t mark its sessions, but for the protected ◆ ones.", PLAIN);
    sheet
}

#[cfg(test)]
mod tests {
    use super::wrapped;

    #[test]
    fn text_wraps_between_words_and_by_cells() {
        assert_eq!(wrapped("one two three\n\nfour", 7), ["one two ", "three", "", "four"]);
        assert_eq!(wrapped("日本語のテスト", 7), ["日本語", "のテス", "ト"]);
        assert_eq!(wrapped("a\x1b[2J", 20), [r"a\u{1b}[2J"]);
        assert_eq!(wrapped("", 5), [""]);
    }
}
