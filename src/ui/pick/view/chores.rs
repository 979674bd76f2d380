//! The list of chores, and what the one under the cursor would do.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Row, Table, TableState};

use super::style::{self, CURSOR, FAINT, GOOD, PLAIN, STRONG};
use super::{nothing_here, ruled};
use crate::model::text::{clipped, number};
use crate::model::units::Size;
use crate::ui::pick::app::App;
use crate::ui::pick::chores::{Offer, room_made};
use crate::ui::pick::sheets::review::described;
use crate::ui::pick::sheets::wrapped;

const BAR: u16 = 12;

pub fn draw(frame: &mut Frame, area: Rect, about: Rect, app: &App) {
    let area = ruled(frame, area, Line::default());
    let Some(current) = app.offers.get(app.offer_cursor) else {
        ruled(frame, about, Line::default());
        return nothing_here(frame, area, "There is nothing else to clean.");
    };
    let [list, _, steps] = Layout::vertical([Length(app.offers.len() as u16 + 1), Length(1), Fill(1)]).areas(area);
    let largest = app.offers.iter().map(Offer::bytes).max().unwrap_or(0);
    let head = Row::new([Line::from("    WHAT"), Line::from("FREES").right_aligned(), "".into(), "NOTE".into()]);
    let rows = app.offers.iter().map(|offer| row(offer, app.ticks.contains(&offer.chore), largest));
    let table = Table::new(rows, [Length(27), Length(9), Length(if area.width > 70 { BAR } else { 0 }), Fill(1)]);
    let mut state = TableState::new().with_selected(app.offer_cursor);
    frame.render_stateful_widget(table.header(head.style(FAINT)).row_highlight_style(CURSOR), list, &mut state);
    largest_steps(frame, steps, current, app);

    let (name, _, what) = current.chore.words();
    let about = ruled(frame, about, Line::styled(format!("{name} "), STRONG));
    let text = current.wait().map_or(what.into(), |why| format!("Has to wait: {why}. {what}"));
    frame.render_widget(Text::from_iter(wrapped(&text, about.width.into())), about);
}

fn row(offer: &Offer, is_ticked: bool, largest: u64) -> Row<'static> {
    let (name, cost, _) = offer.chore.words();
    let (tick, style) = if is_ticked { ("[x] ", GOOD) } else { ("[ ] ", FAINT) };
    let size = if offer.bytes() == 0 { "·".into() } else { Size(offer.bytes()).to_string() };
    Row::new([
        Span::styled(tick, style) + Span::raw(name),
        Line::from(size).right_aligned(),
        style::bar(offer.bytes(), largest, BAR.into(), style).into(),
        Span::styled(cost, FAINT) + Span::styled(if offer.wait().is_some() { " (waits)" } else { "" }, PLAIN),
    ])
}

fn largest_steps(frame: &mut Frame, area: Rect, offer: &Offer, app: &App) {
    let mut actions: Vec<_> = offer.actions.iter().collect();
    actions.sort_by_key(|action| std::cmp::Reverse(room_made(action)));
    let room = usize::from(area.height);
    let rest = actions.split_off(if actions.len() > room { room.saturating_sub(1) } else { actions.len() });
    let lines = actions.iter().map(|action| {
        let size = if room_made(action) == 0 { String::new() } else { Size(room_made(action)).to_string() };
        format!("{size:>12}  {}", described(action, &app.home))
    });
    let more = (!rest.is_empty()).then(|| format!("{:>12}  and {} more", "", number(rest.len() as u64)));
    frame.render_widget(
        Text::from_iter(lines.chain(more).map(|line| clipped(&line, area.width.into()))).style(FAINT),
        area,
    );
}
