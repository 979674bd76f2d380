//! Drawing. It changes nothing but what is scrolled into view, and which preview is wanted.

mod chores;
mod sessions;
mod status;
pub mod style;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length, Percentage};
use ratatui::layout::{Layout, Margin, Rect};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, Borders, Padding, Paragraph, Wrap};

use self::style::{ACCENT, CURSOR, DANGER, FAINT, STRONG};
use super::app::{App, Focus, Tab};
use super::keys;
use super::sheets::Sheet;
use crate::model::Level;
use crate::model::text::{clipped, counted, number};

const SMALLEST: (u16, u16) = (40, 12);
/// From this width on, the preview has room beside the list.
const WIDE: u16 = 120;

pub fn draw(frame: &mut Frame, app: &mut App) {
    let area = frame.area();
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let text = format!("The terminal is too small: it takes {}×{}.", SMALLEST.0, SMALLEST.1);
        return frame.render_widget(Paragraph::new(text).wrap(Wrap { trim: true }), area);
    }
    let [top, body, bottom] = Layout::vertical([Length(1), Fill(1), Length(1)]).areas(area.inner(Margin::new(1, 0)));
    tabs(frame, top, app);
    key_line(frame, bottom, app);
    app.page = usize::from(body.height - 2);
    match &mut app.mode {
        Focus::Browsing | Focus::Filtering | Focus::Quitting => tab(frame, body, app),
        Focus::Reading(shown) | Focus::Confirming(shown, _) => sheet(frame, body, shown),
        Focus::Previewing => app.preview_sheet().into_iter().for_each(|shown| sheet(frame, body, shown)),
        Focus::Surveying => waiting(frame, body, "Reading the home…", None),
        Focus::Writing { task, share } => waiting(frame, body, task, Some(*share)),
    }
}

fn tab(frame: &mut Frame, area: Rect, app: &mut App) {
    let [mut list, about, status] = Layout::vertical([Fill(1), Length(3), Length(3)]).areas(area);
    if app.tab == Tab::Other {
        chores::draw(frame, list, about, app);
    } else {
        if app.tab == Tab::Sessions && frame.area().width >= WIDE && !app.sessions.rows.is_empty() {
            let side;
            [list, side] = Layout::horizontal([Fill(1), Percentage(34)]).spacing(2).areas(list);
            side_preview(frame, side, app);
        }
        sessions::draw(frame, list, about, app);
    }
    let status = ruled(frame, status, Line::default());
    status::draw(frame, status, app);
}

fn side_preview(frame: &mut Frame, area: Rect, app: &mut App) {
    let area = ruled(frame, area, Line::styled("Preview ", STRONG));
    if let Some(sheet) = app.preview_sheet() {
        sheet.scroll(isize::MIN);
        frame.render_widget(Text::from(sheet.window(area.width.into(), area.height.into()).0.to_vec()), area);
    }
}

/// Draws a rule with a title along the top, and returns the room under it.
fn ruled(frame: &mut Frame, area: Rect, title: Line) -> Rect {
    let block = Block::new().borders(Borders::TOP).border_style(FAINT);
    let inner = block.inner(area);
    frame.render_widget(block.title_style(STRONG.not_dim().not_bold()).title(title), area);
    inner
}

fn tabs(frame: &mut Frame, area: Rect, app: &App) {
    let tabs = [
        (Tab::Sessions, "Sessions", app.sessions.families.roots().count()),
        (Tab::Other, "Other data", app.offers.len()),
        (Tab::Archive, "Archive", app.archive.families.roots().count()),
    ];
    let mut line = Line::default();
    for (tab, name, count) in tabs {
        let (style, count_style) = if tab == app.tab { (CURSOR.patch(STRONG), CURSOR) } else { (STRONG, FAINT) };
        line.push_span(Span::styled(format!(" {name} "), style));
        line.push_span(Span::styled(format!("{} ", number(count as u64)), count_style));
        line.push_span(" ");
    }
    let mut state = Line::default();
    if let Some(agents) = app.inventory.running() {
        state.push_span(Span::styled(format!("{agents} is running"), ACCENT.patch(STRONG)));
    }
    if !app.notices.is_empty() {
        let is_grave = app.notices.iter().any(|notice| notice.level == Level::Error);
        state.push_span(Span::styled("  ! ", ACCENT.patch(STRONG)));
        state.push_span(Span::styled(counted(app.notices.len(), "notice"), if is_grave { DANGER } else { FAINT }));
    }
    if state.spans.is_empty() {
        state.push_span(Span::styled("opencode-janitor", FAINT));
    }
    two_sided(frame, area, line, state);
}

/// The right side is left out if both do not fit.
fn two_sided(frame: &mut Frame, area: Rect, left: Line, right: Line) {
    if left.width() + right.width() < usize::from(area.width) {
        frame.render_widget(right.right_aligned(), area);
    }
    frame.render_widget(left, area);
}

fn key_line(frame: &mut Frame, area: Rect, app: &App) {
    let line = |hints: &[(&'static str, &'static str)]| {
        let spans =
            hints.iter().map(|(key, what)| [Span::styled(*key, ACCENT.patch(STRONG)), format!(" {what}  ").into()]);
        Line::from_iter(spans.flatten())
    };
    let mut hints = keys::hints(app).to_vec();
    // Help and quit are the last two, and stay however narrow it gets.
    while hints.len() > 2 && line(&hints).width() > usize::from(area.width) + 2 {
        hints.remove(hints.iter().position(|(key, _)| *key == "?").unwrap_or(hints.len()).saturating_sub(1));
    }
    frame.render_widget(line(&hints), area);
}

fn sheet(frame: &mut Frame, area: Rect, sheet: &mut Sheet) {
    let title = format!(" {} ", clipped(&sheet.title, usize::from(area.width) - 6));
    let block = Block::bordered().border_style(FAINT).padding(Padding::horizontal(1));
    let inner = block.inner(area);
    let (lines, below) = sheet.window(inner.width.into(), inner.height.into());
    let more = if below > 0 { format!(" ↓ {} ", counted(below, "more line")) } else { String::new() };
    let block = block.title_style(STRONG.not_dim()).title(title).title_bottom(Line::from(more).right_aligned());
    frame.render_widget(Paragraph::new(lines.to_vec()).block(block), area);
}

fn waiting(frame: &mut Frame, area: Rect, task: &str, share: Option<f64>) {
    let area = area.centered(Length(area.width.min(56)), Length(3));
    let mut lines = vec![Line::styled(task, STRONG).centered(), Line::default()];
    if let Some(share) = share {
        let cells = usize::from(area.width) - 5;
        let done = (share.clamp(0.0, 1.0) * cells as f64) as usize;
        let (bar, rest) = (Span::styled("█".repeat(done), ACCENT), Span::styled("░".repeat(cells - done), FAINT));
        lines.push(bar + rest + Span::raw(format!(" {:>3.0}%", share * 100.0)));
    }
    frame.render_widget(Text::from(lines), area);
}

/// Says why a list is empty.
fn nothing_here(frame: &mut Frame, area: Rect, text: &str) {
    frame.render_widget(Line::styled(text, FAINT).centered(), area.centered_vertically(Length(1)));
}
