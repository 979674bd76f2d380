//! The look. Only the terminal's own colours are used, on its own background, so its theme keeps them readable;
//! and no colour means anything that a sign or a word does not also say.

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

/// How many of `cells` the part takes of the whole.
pub fn share(part: u64, whole: u64, cells: usize) -> usize {
    ((part as f64 / whole.max(1) as f64).min(1.0) * cells as f64).round() as usize
}

/// A bar in half cells. Whatever is not nothing shows.
pub fn bar(part: u64, whole: u64, cells: usize, style: Style) -> Span<'static> {
    let halves = share(part, whole, cells * 2).max(usize::from(part > 0));
    Span::styled("━".repeat(halves / 2) + &"╸".repeat(halves % 2), style)
}
