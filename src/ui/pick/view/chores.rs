//! Draws the Other tab: the list of chores, and what the chore under the cursor would do.
//!
//! A chore is a kind of cleaning that the user can tick, such as removing old logs. Only those that have something to
//! do in this home are listed, each as an [`Offer`].

use std::cmp::Reverse;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Row, Table, TableState};

use super::style::{self, CURSOR, FAINT, GOOD, PLAIN, STRONG};
use super::{draw_placeholder, draw_rule};
use crate::model::Action;
use crate::model::text::clipped;
use crate::model::units::Size;
use crate::ui::pick::app::App;
use crate::ui::pick::chores::{Offer, room_made};
use crate::ui::pick::sheets::review::described;
use crate::ui::pick::sheets::wrapped;
use crate::ui::wording::tr;

const NAME_WIDTH: u16 = 27;
const SIZE_WIDTH: u16 = 9;
const BAR_WIDTH: u16 = 12;
/// A narrower list leaves out the bars, to make room for the notes.
const MIN_WIDTH_FOR_BARS: u16 = 71;

pub fn draw(frame: &mut Frame, area: Rect, details_area: Rect, app: &App) {
    let area = draw_rule(frame, area, Line::default());
    let Some(current) = app.offers.get(app.offer_cursor) else {
        draw_rule(frame, details_area, Line::default());
        draw_placeholder(frame, area, tr!("pick-chores-none"));
        return;
    };
    let height_with_header = app.offers.len() as u16 + 1;
    let [list, _gap, actions] = Layout::vertical([Length(height_with_header), Length(1), Fill(1)]).areas(area);
    draw_list(frame, list, app);
    draw_largest_actions(frame, actions, current, app);
    draw_details(frame, details_area, current);
}

fn draw_list(frame: &mut Frame, area: Rect, app: &App) {
    let header = Row::new([
        Line::from(format!("    {}", tr!("pick-chores-column-what"))),
        Line::from(tr!("pick-chores-column-frees")).right_aligned(),
        "".into(),
        tr!("pick-chores-column-note").into(),
    ]);
    let largest = app.offers.iter().map(Offer::bytes).max().unwrap_or(0);
    let rows = app.offers.iter().map(|offer| row(app, offer, largest));
    let bar_width = if area.width >= MIN_WIDTH_FOR_BARS { BAR_WIDTH } else { 0 };
    let widths = [Length(NAME_WIDTH), Length(SIZE_WIDTH), Length(bar_width), Fill(1)];
    let table = Table::new(rows, widths).header(header.style(FAINT)).row_highlight_style(CURSOR);
    let mut state = TableState::new().with_selected(app.offer_cursor);
    frame.render_stateful_widget(table, area, &mut state);
}

/// The row of one chore. A full bar stands for `largest` bytes.
fn row(app: &App, offer: &Offer, largest: u64) -> Row<'static> {
    let (task, _) = offer.chore.words();
    let is_ticked = app.ticks.contains(&offer.chore);
    let checkbox = if is_ticked { "[x] " } else { "[ ] " };
    let style = if is_ticked { GOOD } else { FAINT };
    let size = if offer.bytes() == 0 { "·".into() } else { Size(offer.bytes()).to_string() };
    let waits = if offer.wait().is_some() { format!(" {}", tr!("pick-list-waits")) } else { String::new() };
    Row::new([
        Span::styled(checkbox, style) + Span::raw(task.name().local().to_owned()),
        Line::from(size).right_aligned(),
        style::bar(offer.bytes(), largest, BAR_WIDTH.into(), style).into(),
        Span::styled(task.cost().text().local().to_owned(), FAINT) + Span::styled(waits, PLAIN),
    ])
}

/// Lists as many of the chore's actions as fit, starting with the one that frees the most.
fn draw_largest_actions(frame: &mut Frame, area: Rect, offer: &Offer, app: &App) {
    let mut actions: Vec<&Action> = offer.actions.iter().collect();
    actions.sort_by_key(|action| Reverse(room_made(action)));
    // If they do not all fit, the last line is needed to count the rest.
    let height = usize::from(area.height);
    let shown_count = if actions.len() > height { height.saturating_sub(1) } else { actions.len() };
    let (shown, hidden) = actions.split_at(shown_count);

    let mut text = Text::default().style(FAINT);
    let mut add_line = |size: &str, description: &str| {
        text.push_line(clipped(&format!("{size:>12}  {description}"), area.width.into()));
    };
    for action in shown {
        let bytes = room_made(action);
        let size = if bytes == 0 { String::new() } else { Size(bytes).to_string() };
        add_line(&size, &described(action, &app.home));
    }
    if !hidden.is_empty() {
        add_line("", &tr!("pick-chores-and-more", count = hidden.len()));
    }
    frame.render_widget(text, area);
}

fn draw_details(frame: &mut Frame, area: Rect, offer: &Offer) {
    let (task, description) = offer.chore.words();
    let area = draw_rule(frame, area, Line::styled(format!("{} ", task.name().local()), STRONG));
    let text = match offer.wait() {
        Some(reason) => tr!("pick-chores-has-to-wait", reason, description),
        None => description,
    };
    frame.render_widget(Text::from_iter(wrapped(&text, area.width.into())), area);
}
