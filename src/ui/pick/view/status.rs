//! The two lines above the keys: the gauge, and what is marked.

use ratatui::Frame;
use ratatui::layout::Constraint::Length;
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};

use super::style::{ACCENT, DANGER, FAINT, GOOD, PLAIN, STRONG, TRIM, share};
use super::two_sided;
use crate::model::Change;
use crate::model::text::{clipped, last_name, number};
use crate::model::units::Size;
use crate::ui::pick::app::{App, Focus, Tab};

pub fn draw(frame: &mut Frame, area: Rect, app: &App) {
    let [first, second] = Layout::vertical([Length(1); 2]).areas(area);
    frame.render_widget(Gauge::of(app).line(area.width.into()), first);
    let freed = Span::raw("frees about ") + Span::styled(Size(app.proposal.bytes()).to_string(), STRONG);
    match (&app.mode, &app.remark) {
        (Focus::Quitting, _) => frame.render_widget(Line::styled("Quit, and forget the marks?", STRONG), second),
        (_, Some(remark)) if app.tab != Tab::Archive => two_sided(frame, second, Line::styled(remark, STRONG), freed),
        (_, Some(remark)) => frame.render_widget(Line::styled(remark, STRONG), second),
        _ if app.tab == Tab::Archive => {
            let count = number(app.archive_marks.len() as u64);
            let style = if app.archive_marks.is_empty() { FAINT } else { GOOD };
            frame.render_widget(Line::styled(format!("↺ {count} to restore"), style), second);
        }
        _ => two_sided(frame, second, tally(app), freed),
    }
}

fn tally(app: &App) -> Line<'static> {
    let proposal = &app.proposal;
    let ticked = app.offers.iter().filter(|offer| app.ticks.contains(&offer.chore)).count();
    let mut counts = vec![
        ("✗ ", proposal.changes(Change::DeleteSession).count(), "to delete", DANGER),
        ("✂ ", proposal.changes(Change::TrimSession).count(), "to trim", TRIM),
        ("✓ ", ticked, "other", GOOD),
    ];
    let waiting = proposal.plan.actions.len() - proposal.planned().count();
    counts.extend((waiting > 0).then_some(("", waiting, "must wait", STRONG)));
    Line::from_iter(counts.into_iter().map(|(sign, count, what, style)| {
        Span::styled(format!("{sign}{} {what}   ", number(count as u64)), if count == 0 { FAINT } else { style })
    }))
}

struct Gauge {
    name: String,
    before: u64,
    after: u64,
    limit: Option<(&'static str, Size)>,
}

impl Gauge {
    /// The limits are for each database, so this is of the one under the cursor, else of the largest.
    fn of(app: &App) -> Self {
        let (sessions, room_in) = (&app.sessions.sessions, &app.proposal.room_in);
        let databases = || app.inventory.surveys.iter().flat_map(|survey| &survey.databases);
        let database = match app.sessions.current_session() {
            Some(at) => databases().find(|database| *database.path == *sessions[at].source),
            None => databases().max_by_key(|database| database.pages.total_bytes()),
        };
        let Some(database) = database.filter(|database| database.pages.total > 0) else {
            let before: u64 = sessions.iter().map(|session| session.size.bytes).sum();
            let contents = app.proposal.planned().filter(|action| action.content().is_some());
            let after = before.saturating_sub(contents.map(|action| action.bytes).sum());
            return Self { name: "All sessions".into(), before, after, limit: None };
        };
        let before = database.pages.total_bytes();
        Self {
            name: clipped(last_name(&database.path.to_string_lossy()), 20),
            before,
            after: before.saturating_sub(room_in.get(&database.path).copied().unwrap_or(0)),
            limit: Some(
                app.flags.rules.max_size.map_or(("warning", app.flags.rules.warn_size), |size| ("budget", size)),
            ),
        }
    }

    /// What stays is solid, what goes is shaded, and a line marks the limit.
    fn line(&self, width: usize) -> Line<'static> {
        let is_over = self.limit.is_some_and(|(_, limit)| self.after > limit.0);
        let style = if is_over { DANGER } else { GOOD };
        let mut line = Span::raw(format!("{} {} → ", self.name, Size(self.before)))
            + Span::styled(format!("{} ", Size(self.after)), style.patch(STRONG));
        let verdict = self.limit.map_or(String::new(), |(name, limit)| {
            format!(" {} {limit} {name}", if is_over { "over" } else { "under" })
        });
        let cells = width.saturating_sub(line.width() + verdict.len());
        let whole = self.before.max(self.limit.map_or(0, |(_, limit)| limit.0));
        let limit_at = self.limit.map(|(_, limit)| share(limit.0, whole, cells.saturating_sub(1)));
        line.extend((0..cells).map(|cell| match cell {
            _ if Some(cell) == limit_at => Span::styled("┃", ACCENT),
            _ if cell < share(self.after, whole, cells).max(usize::from(self.after > 0)) => Span::styled("█", style),
            _ if cell < share(self.before, whole, cells) => Span::styled("░", FAINT),
            _ => Span::styled("·", FAINT),
        }));
        line + Span::styled(verdict, if is_over { DANGER } else { PLAIN })
    }
}
