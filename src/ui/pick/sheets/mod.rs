//! Sheets: pages of text that scroll, such as the help, a preview, the list to confirm and the result.

pub mod help;
pub mod preview;
pub mod result;
pub mod review;
mod wrap;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::view::style::{ACCENT, DANGER, FAINT, PLAIN, STRONG};
use crate::model::text::clipped;
use crate::model::units::Size;
use crate::model::{Level, Notice, Problem};
use crate::ui::wording::tr;

pub use self::wrap::wrapped;

const SIZE_WIDTH: usize = 9;
const KEYS_WIDTH: usize = 14;
/// On a wider sheet, a size would be too far from its name.
const MAX_WIDTH: usize = 110;
/// A sheet with up to this many blocks is taken to fit on the screen without scrolling.
const BLOCKS_ON_ONE_SCREEN: usize = 18;

/// A page of text with a title. It is built from blocks, which are laid out as lines once the width is known.
pub struct Sheet {
    pub title: String,
    blocks: Vec<Block>,
    /// The blocks as they were last laid out. This is empty until the sheet is first drawn.
    lines: Vec<Line<'static>>,
    /// The width for which `lines` was laid out.
    width: usize,
    /// The index of the first visible line.
    top: usize,
}

/// The part of a sheet that is scrolled into view.
pub struct VisiblePart<'a> {
    pub lines: &'a [Line<'static>],
    pub lines_below: usize,
}

enum Block {
    /// A paragraph, which is wrapped to the width of the sheet.
    Text {
        indent: usize,
        text: String,
        style: Style,
    },
    Heading(Entry),
    Item(Entry),
    /// A line of the help.
    Key {
        keys: &'static str,
        action: String,
    },
}

/// One line with a name, a note in a column after it, and a size at the right. A size of zero is left out.
#[derive(Clone)]
struct Entry {
    name: String,
    style: Style,
    note: String,
    bytes: u64,
}

impl Sheet {
    fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), blocks: Vec::new(), lines: Vec::new(), width: 0, top: 0 }
    }

    /// Adds a paragraph.
    fn text(&mut self, indent: usize, text: impl Into<String>, style: Style) {
        self.blocks.push(Block::Text { indent, text: text.into(), style });
    }

    /// Adds an empty line, unless it would be the first line of the sheet.
    fn gap(&mut self) {
        if !self.blocks.is_empty() {
            self.text(0, "", PLAIN);
        }
    }

    /// Adds a heading, with the total size of what is listed under it.
    fn heading(&mut self, name: impl Into<String>, style: Style, bytes: u64) {
        self.gap();
        let entry = Entry { name: name.into(), style: style.patch(STRONG), note: String::new(), bytes };
        self.blocks.push(Block::Heading(entry));
    }

    /// Adds a line to the list under the last heading.
    fn item(&mut self, name: &str, note: impl Into<String>, bytes: u64) {
        let entry = Entry { name: format!("  {name}"), style: PLAIN, note: note.into(), bytes };
        self.blocks.push(Block::Item(entry));
    }

    /// Adds a line that says what some keys do.
    fn key(&mut self, keys: &'static str, action: String) {
        self.blocks.push(Block::Key { keys, action });
    }

    /// Adds a note, a warning or an error, with its hint.
    fn problem(&mut self, level: Level, problem: &Problem) {
        self.gap();
        let message = &problem.message;
        match level {
            Level::Note => self.text(0, tr!("pick-sheets-note", message), PLAIN),
            Level::Warning => self.text(0, tr!("pick-sheets-warning", message), STRONG),
            Level::Error => self.text(0, tr!("pick-sheets-error", message), DANGER),
        }
        if let Some(hint) = &problem.hint {
            self.text(2, tr!("labels-hint", hint), FAINT);
        }
    }

    fn notices(&mut self, notices: &[Notice]) {
        for notice in notices {
            self.problem(notice.level, &notice.problem);
        }
    }

    /// Lists all headings of a long sheet before the first one, so that the user sees them without scrolling.
    fn add_overview(&mut self) {
        if self.blocks.len() <= BLOCKS_ON_ONE_SCREEN {
            return;
        }
        let Some(first_heading) = self.blocks.iter().position(|block| matches!(block, Block::Heading(_))) else {
            return;
        };
        let mut overview = Vec::new();
        for block in &self.blocks {
            if let Block::Heading(entry) = block {
                overview.push(Block::Item(entry.clone()));
            }
        }
        if overview.len() > 1 {
            overview.push(Block::Text { indent: 0, text: String::new(), style: FAINT });
            overview.push(Block::Text { indent: 0, text: tr!("pick-sheets-one-by-one"), style: FAINT });
            self.blocks.splice(first_heading..first_heading, overview);
        }
    }

    /// Whether the sheet has been drawn at least once.
    pub fn has_been_shown(&self) -> bool {
        !self.lines.is_empty()
    }

    /// Scrolls down, or up if `lines` is negative.
    pub fn scroll(&mut self, lines: isize) {
        self.top = self.top.saturating_add_signed(lines).min(self.lines.len());
    }

    pub fn scroll_to_top(&mut self) {
        self.top = 0;
    }

    /// The lines to draw in an area of this size. The sheet is laid out again if the width has changed.
    pub fn visible_part(&mut self, width: usize, height: usize) -> VisiblePart<'_> {
        if self.width != width {
            self.width = width;
            self.lines = self.blocks.iter().flat_map(|block| block.lines(width.min(MAX_WIDTH))).collect();
        }
        let top_of_last_page = self.lines.len().saturating_sub(height);
        self.top = self.top.min(top_of_last_page);
        let end = self.lines.len().min(self.top + height);
        VisiblePart { lines: &self.lines[self.top..end], lines_below: self.lines.len() - end }
    }
}

impl Block {
    fn lines(&self, width: usize) -> Vec<Line<'static>> {
        match self {
            Self::Text { indent, text, style } => {
                let margin = " ".repeat(*indent);
                let lines = wrapped(text, width.saturating_sub(*indent));
                lines.iter().map(|line| Line::styled(format!("{margin}{line}"), *style)).collect()
            }
            Self::Heading(entry) | Self::Item(entry) => vec![entry.line(width)],
            Self::Key { keys, action } => {
                vec![Span::styled(format!("  {keys:<KEYS_WIDTH$}"), ACCENT) + Span::raw(action.clone())]
            }
        }
    }
}

impl Entry {
    fn line(&self, width: usize) -> Line<'static> {
        // A note gets a third of the room that the size leaves. One space separates the columns.
        let text_width = width.saturating_sub(SIZE_WIDTH + 1);
        let name_width = if self.note.is_empty() { text_width } else { text_width * 2 / 3 };
        let note_start = name_width + 1;
        let name = clipped(&self.name, name_width);
        let note = clipped(&self.note, text_width.saturating_sub(note_start));
        let size = if self.bytes == 0 { String::new() } else { Size(self.bytes).to_string() };

        let padding = " ".repeat(note_start.saturating_sub(name.width()));
        let remaining_width = width.saturating_sub(note_start + note.width());
        Line::from(vec![
            Span::styled(name, self.style),
            Span::styled(padding + &note, FAINT),
            Span::styled(format!("{size:>remaining_width$}"), self.style),
        ])
    }
}

/// A sheet that lists the notices.
pub fn notices(notices: &[Notice]) -> Sheet {
    let mut sheet =
        Sheet::new(if notices.is_empty() { tr!("pick-sheets-no-notices") } else { tr!("pick-sheets-notices") });
    sheet.notices(notices);
    sheet
}
