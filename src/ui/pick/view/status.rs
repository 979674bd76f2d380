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
use crate::model::text::number;
use crate::model::units::Size;
use crate::ui::pick::app::{App, Focus, Tab};

pub fn draw(frame: &mut Frame, area: Rect, app: &App) {
    let [gauge_row, summary_row] = Layout::vertical([Length(1); 2]).areas(area);
    frame.render_widget(Gauge::of(app).line(area.width.into()), gauge_row);
    draw_summary(frame, summary_row, app);
}

/// Draws the number of marks. A question, or a response to the last key, takes its place.
fn draw_summary(frame: &mut Frame, area: Rect, app: &App) {
    if matches!(app.focus, Focus::Quitting) {
        frame.render_widget(Line::styled("Quit, and forget the marks?", STRONG), area);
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
        let freed = Span::raw("frees about ") + Span::styled(Size(app.proposal.bytes()).to_string(), STRONG);
        draw_left_and_right(frame, area, summary, freed);
    }
}

fn restore_count(app: &App) -> Line<'static> {
    let count = number(app.archive_marks.len() as u64);
    let style = if app.archive_marks.is_empty() { FAINT } else { GOOD };
    Line::styled(format!("↺ {count} to restore"), style)
}

fn cleaning_counts(app: &App) -> Line<'static> {
    let proposal = &app.proposal;
    let ticked = app.offers.iter().filter(|offer| app.ticks.contains(&offer.chore)).count();
    let waiting = proposal.plan.actions.len() - proposal.planned().count();

    let mut line = Line::default();
    line.push_span(labelled_count("✗ ", proposal.changes(Change::DeleteSession).count(), "to delete", DANGER));
    line.push_span(labelled_count("✂ ", proposal.changes(Change::TrimSession).count(), "to trim", TRIM));
    line.push_span(labelled_count("✓ ", ticked, "other", GOOD));
    if waiting > 0 {
        line.push_span(labelled_count("", waiting, "must wait", STRONG));
    }
    line
}

fn labelled_count(sign: &str, count: usize, label: &str, style: Style) -> Span<'static> {
    let style = if count == 0 { FAINT } else { style };
    Span::styled(format!("{sign}{} {label}   ", number(count as u64)), style)
}
