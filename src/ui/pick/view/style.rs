//! The colours and bars of the screen.
//!
//! Only the terminal's own colours are used, on its own background, so they stay readable in every theme. Whatever a
//! colour means is also shown by a symbol or a word.

use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
pub const FAINT: Style = Style::new().add_modifier(Modifier::DIM);
pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const DANGER: Style = Style::new().fg(Color::Red);
pub const TRIM: Style = Style::new().fg(Color::Magenta);
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const CURSOR: Style = Style::new().fg(Color::Reset).add_modifier(Modifier::REVERSED).remove_modifier(Modifier::DIM);

/// How many cells `part` fills in a bar of this width, if a full bar stands for `whole`.
pub fn cells_for(part: u64, whole: u64, width: usize) -> usize {
    let share = part as f64 / whole.max(1) as f64;
    (share.min(1.0) * width as f64).round() as usize
}

/// A bar that shows `part` of `whole` in steps of half a cell. Any part above zero is visible.
pub fn bar(part: u64, whole: u64, width: usize, style: Style) -> Span<'static> {
    let mut halves = cells_for(part, whole, width * 2);
    if part > 0 {
        halves = halves.max(1);
    }
    let mut bar = "━".repeat(halves / 2);
    if halves % 2 == 1 {
        bar.push('╸');
    }
    Span::styled(bar, style)
}
