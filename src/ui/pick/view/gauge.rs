//! The gauge that compares the size of a database now, its size after the proposed cleaning, and its limit.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::style::{ACCENT, DANGER, FAINT, GOOD, PLAIN, STRONG, cells_for};
use crate::model::Database;
use crate::model::text::{clipped, last_name};
use crate::model::units::Size;
use crate::ui::pick::app::App;
use crate::ui::wording::tr;

const MAX_NAME_WIDTH: usize = 20;

/// A size before and after the proposed cleaning.
pub struct Gauge {
    name: String,
    bytes_before: u64,
    bytes_after: u64,
    limit: Option<Limit>,
}

/// The size that a database should stay under.
#[derive(Clone, Copy)]
struct Limit {
    /// Whether it is the user's budget, and not the size from which a pass warns.
    is_budget: bool,
    bytes: u64,
}

impl Gauge {
    /// Limits apply to each database by itself, so the gauge shows one. Without a database, it sums up all sessions.
    pub fn of(app: &App) -> Self {
        match current_database(app) {
            Some(database) if database.pages.total > 0 => Self::of_database(app, database),
            _ => Self::of_all_sessions(app),
        }
    }

    fn of_database(app: &App, database: &Database) -> Self {
        let bytes_before = database.pages.total_bytes();
        let freed = app.proposal.freed_by_source.get(&database.path).copied().unwrap_or(0);
        let limit = match app.flags.rules.max_size {
            Some(budget) => Limit { is_budget: true, bytes: budget.0 },
            None => Limit { is_budget: false, bytes: app.flags.rules.warn_size.0 },
        };
        Self {
            name: clipped(last_name(&database.path.to_string_lossy()), MAX_NAME_WIDTH),
            bytes_before,
            bytes_after: bytes_before.saturating_sub(freed),
            limit: Some(limit),
        }
    }

    fn of_all_sessions(app: &App) -> Self {
        let bytes_before: u64 = app.sessions.sessions.iter().map(|session| session.size.bytes).sum();
        let removals = app.proposal.planned().filter(|action| action.content().is_some());
        let freed: u64 = removals.map(|action| action.bytes).sum();
        Self {
            name: tr!("pick-status-all-sessions"),
            bytes_before,
            bytes_after: bytes_before.saturating_sub(freed),
            limit: None,
        }
    }

    /// The gauge as one line of this width: both sizes, a bar, and whether the result is over the limit.
    pub fn line(&self, width: usize) -> Line<'static> {
        let is_over = self.limit.is_some_and(|limit| self.bytes_after > limit.bytes);
        let style = if is_over { DANGER } else { GOOD };
        let before = Span::raw(format!("{} {} → ", self.name, Size(self.bytes_before)));
        let after = Span::styled(format!("{} ", Size(self.bytes_after)), style.patch(STRONG));
        let verdict = match self.limit {
            Some(Limit { is_budget, bytes }) => {
                let words = tr!("pick-status-limit", is_over, is_budget, size = Size(bytes));
                Span::styled(format!(" {words}"), if is_over { DANGER } else { PLAIN })
            }
            None => Span::raw(""),
        };
        let bar_width = width.saturating_sub(before.width() + after.width() + verdict.width());

        let mut line = before + after;
        line.extend(self.bar(bar_width, style));
        line + verdict
    }

    /// One span for each cell of the bar. What stays is solid, what goes is shaded, and a line marks the limit.
    fn bar(&self, width: usize, kept_style: Style) -> Vec<Span<'static>> {
        let limit_bytes = self.limit.map_or(0, |limit| limit.bytes);
        let full_bar = self.bytes_before.max(limit_bytes);
        let last_cell = width.saturating_sub(1);
        let limit_cell = self.limit.map(|limit| cells_for(limit.bytes, full_bar, last_cell));
        let cells_before = cells_for(self.bytes_before, full_bar, width);
        let mut cells_after = cells_for(self.bytes_after, full_bar, width);
        if self.bytes_after > 0 {
            cells_after = cells_after.max(1);
        }

        let mut bar = Vec::with_capacity(width);
        for cell in 0..width {
            let span = if Some(cell) == limit_cell {
                Span::styled("┃", ACCENT)
            } else if cell < cells_after {
                Span::styled("█", kept_style)
            } else if cell < cells_before {
                Span::styled("░", FAINT)
            } else {
                Span::styled("·", FAINT)
            };
            bar.push(span);
        }
        bar
    }
}

/// The database of the session under the cursor, or the largest database if the cursor is not on a session.
fn current_database(app: &App) -> Option<&Database> {
    let mut databases = app.inventory.surveys.iter().flat_map(|survey| &survey.databases);
    match app.sessions.current_session() {
        Some(index) => databases.find(|database| *database.path == *app.sessions.sessions[index].source),
        None => databases.max_by_key(|database| database.pages.total_bytes()),
    }
}
