//! Draws the two lines above the keys: the size gauge, and a summary of what is marked.

use ratatui::Frame;
use ratatui::layout::Constraint::Length;
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::draw_left_and_right;
use super::gauge::Gauge;
use super::style::{DANGER, FAINT, GOOD, STRONG, TRIM};
use crate::model::Change;
use crate::model::units::Size;
use crate::ui::pick::app::{App, Focus, Tab};
use crate::ui::wording::tr;

pub fn draw(frame: &mut Frame, area: Rect, app: &App) {
    let [gauge_row, summary_row] = Layout::vertical([Length(1); 2]).areas(area);
    frame.render_widget(Gauge::of(app).line(area.width.into()), gauge_row);
    draw_summary(frame, summary_row, app);
}

/// Draws the number of marks. A question, or a response to the last key, takes its place.
fn draw_summary(frame: &mut Frame, area: Rect, app: &App) {
    if matches!(app.focus, Focus::Quitting) {
        frame.render_widget(Line::styled(tr!("pick-status-quit"), STRONG), area);
        return;
    }
    let summary = match &app.remark {
        Some(remark) => Line::styled(remark, STRONG),
        None if app.tab == Tab::Archive => restore_count(app),
        None => cleaning_counts(app),
    };
    if app.tab == Tab::Archive {
        frame.render_widget(summary, area);
    } else {
        let freed = Span::raw(tr!("pick-status-frees-about") + " ")
            + Span::styled(Size(app.proposal.bytes()).to_string(), STRONG);
        draw_left_and_right(frame, area, summary, freed);
    }
}

fn restore_count(app: &App) -> Line<'static> {
    let count = app.archive_marks.len();
    let style = if app.archive_marks.is_empty() { FAINT } else { GOOD };
    Line::styled(tr!("pick-status-to-restore", count), style)
}

fn cleaning_counts(app: &App) -> Line<'static> {
    let proposal = &app.proposal;
    let ticked = app.offers.iter().filter(|offer| app.ticks.contains(&offer.chore)).count();
    let waiting = proposal.plan.actions.len() - proposal.planned().count();

    let deleted = proposal.changes(Change::DeleteSession).count();
    let trimmed = proposal.changes(Change::TrimSession).count();

    let mut line = Line::default();
    let mut add = |count: usize, label: String, style: Style| {
        line.push_span(Span::styled(label + "   ", if count == 0 { FAINT } else { style }));
    };
    add(deleted, tr!("pick-status-to-delete", deleted), DANGER);
    add(trimmed, tr!("pick-status-to-trim", trimmed), TRIM);
    add(ticked, tr!("pick-status-other", ticked), GOOD);
    if waiting > 0 {
        add(waiting, tr!("pick-status-must-wait", waiting), STRONG);
    }
    line
}
