//! Draws the screen: the tabs at the top, the keys at the bottom, and a list or a sheet between them.
//!
//! Drawing changes nothing in the `App` except what is scrolled into view and which preview is requested.

mod chores;
mod details;
mod gauge;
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
use super::keys::{self, Hints};
use super::sheets::Sheet;
use crate::model::Level;
use crate::model::text::{clipped, number};
use crate::ui::wording::{listed, tr};

const MIN_WIDTH: u16 = 40;
const MIN_HEIGHT: u16 = 12;
/// From this width on, the preview is shown beside the list of sessions.
const MIN_WIDTH_FOR_SIDE_PREVIEW: u16 = 120;
const SIDE_PREVIEW_PERCENT: u16 = 34;
/// The rows that the top and the bottom border of a sheet take.
const SHEET_BORDER_ROWS: u16 = 2;
/// The cells of a sheet's top border that its title has to leave free.
const SHEET_TITLE_MARGIN: usize = 6;
const MAX_PROGRESS_WIDTH: u16 = 56;
/// What follows each hint in the bottom line.
const HINT_GAP: &str = "  ";
/// However narrow the screen is, the bottom line names this many keys.
const MIN_HINTS: usize = 2;

pub fn draw(frame: &mut Frame, app: &mut App) {
    let screen = frame.area();
    if screen.width < MIN_WIDTH || screen.height < MIN_HEIGHT {
        let text = tr!("pick-screen-too-small", size = format!("{MIN_WIDTH}×{MIN_HEIGHT}"));
        frame.render_widget(Paragraph::new(text).wrap(Wrap { trim: true }), screen);
        return;
    }
    let inside_margin = screen.inner(Margin::new(1, 0));
    let [top, body, bottom] = Layout::vertical([Length(1), Fill(1), Length(1)]).areas(inside_margin);
    draw_left_and_right(frame, top, tab_bar(app), alerts(app));
    draw_hints(frame, bottom, app);
    app.page_height = usize::from(body.height - SHEET_BORDER_ROWS);
    match &mut app.focus {
        Focus::Browsing | Focus::Filtering | Focus::Quitting => draw_tab(frame, body, app),
        Focus::Reading(sheet) | Focus::Confirming(sheet, _) => draw_sheet(frame, body, sheet),
        Focus::Previewing => {
            if let Some(sheet) = app.preview_sheet() {
                draw_sheet(frame, body, sheet);
            }
        }
        Focus::Surveying => draw_progress(frame, body, &tr!("pick-screen-reading"), None),
        Focus::Writing { task, share } => draw_progress(frame, body, task, Some(*share)),
    }
}

/// Draws the list of the current tab, the details of the row under the cursor, and the status lines.
fn draw_tab(frame: &mut Frame, area: Rect, app: &mut App) {
    let [list, details, status] = Layout::vertical([Fill(1), Length(3), Length(3)]).areas(area);
    let has_side_preview = frame.area().width >= MIN_WIDTH_FOR_SIDE_PREVIEW && !app.sessions.rows.is_empty();
    match app.tab {
        Tab::Other => chores::draw(frame, list, details, app),
        Tab::Sessions if has_side_preview => {
            let [list, side] = Layout::horizontal([Fill(1), Percentage(SIDE_PREVIEW_PERCENT)]).spacing(2).areas(list);
            draw_side_preview(frame, side, app);
            sessions::draw(frame, list, app);
            details::draw(frame, details, app);
        }
        Tab::Sessions | Tab::Archive => {
            sessions::draw(frame, list, app);
            details::draw(frame, details, app);
        }
    }
    let status = draw_rule(frame, status, Line::default());
    status::draw(frame, status, app);
}

fn draw_side_preview(frame: &mut Frame, area: Rect, app: &mut App) {
    let area = draw_rule(frame, area, Line::styled(tr!("pick-screen-preview") + " ", STRONG));
    if let Some(sheet) = app.preview_sheet() {
        sheet.scroll_to_top();
        let visible = sheet.visible_part(area.width.into(), area.height.into());
        frame.render_widget(Text::from(visible.lines.to_vec()), area);
    }
}

/// Draws a horizontal line with a title along the top of `area`, and returns the area under it.
fn draw_rule(frame: &mut Frame, area: Rect, title: Line) -> Rect {
    let block = Block::new().borders(Borders::TOP).border_style(FAINT);
    let below = block.inner(area);
    frame.render_widget(block.title_style(STRONG.not_dim().not_bold()).title(title), area);
    below
}

/// The name of each tab, with the number of its entries.
fn tab_bar(app: &App) -> Line<'static> {
    let mut line = Line::default();
    let mut add_tab = |tab: Tab, name: String, count: usize| {
        let name_style = if tab == app.tab { CURSOR.patch(STRONG) } else { STRONG };
        let count_style = if tab == app.tab { CURSOR } else { FAINT };
        line.push_span(Span::styled(format!(" {name} "), name_style));
        line.push_span(Span::styled(format!("{} ", number(count as u64)), count_style));
        line.push_span(" ");
    };
    add_tab(Tab::Sessions, tr!("pick-screen-tab-sessions"), app.sessions.families.roots().count());
    add_tab(Tab::Other, tr!("pick-screen-tab-other"), app.offers.len());
    add_tab(Tab::Archive, tr!("pick-screen-tab-archive"), app.archive.families.roots().count());
    line
}

/// The top right corner: the running agents and the number of notices, or else the name of the program.
fn alerts(app: &App) -> Line<'static> {
    let mut line = Line::default();
    let agents = app.inventory.running();
    if !agents.is_empty() {
        line.push_span(Span::styled(
            tr!("pick-screen-running", count = agents.len(), agents = listed(agents.iter().copied())),
            ACCENT.patch(STRONG),
        ));
    }
    if !app.notices.is_empty() {
        let has_error = app.notices.iter().any(|notice| notice.level == Level::Error);
        let style = if has_error { DANGER } else { FAINT };
        line.push_span(Span::styled("  ! ", ACCENT.patch(STRONG)));
        line.push_span(Span::styled(tr!("pick-screen-notices", count = app.notices.len()), style));
    }
    if line.spans.is_empty() {
        line.push_span(Span::styled("opencode-janitor", FAINT));
    }
    line
}

/// Draws a text at each end of one row. The right one is left out if both do not fit.
fn draw_left_and_right(frame: &mut Frame, area: Rect, left: Line, right: Line) {
    if left.width() + right.width() < usize::from(area.width) {
        frame.render_widget(right.right_aligned(), area);
    }
    frame.render_widget(left, area);
}

/// Draws as many of the key hints as fit.
fn draw_hints(frame: &mut Frame, area: Rect, app: &App) {
    let mut hints = keys::hints(app);
    // The gap after the last hint does not have to fit.
    let max_width = usize::from(area.width) + HINT_GAP.len();
    let min_optional = MIN_HINTS.saturating_sub(hints.essential.len());
    while hints.optional.len() > min_optional && hint_line(&hints).width() > max_width {
        hints.optional.pop();
    }
    frame.render_widget(hint_line(&hints), area);
}

fn hint_line(hints: &Hints) -> Line<'static> {
    let mut line = Line::default();
    for hint in hints.optional.iter().chain(&hints.essential) {
        line.push_span(Span::styled(hint.key, ACCENT.patch(STRONG)));
        line.push_span(format!(" {}{HINT_GAP}", hint.action));
    }
    line
}

/// Draws a sheet in a box, whose bottom border says how many lines are still below.
fn draw_sheet(frame: &mut Frame, area: Rect, sheet: &mut Sheet) {
    let title = clipped(&sheet.title, usize::from(area.width) - SHEET_TITLE_MARGIN);
    let block = Block::bordered().border_style(FAINT).padding(Padding::horizontal(1));
    let inner = block.inner(area);
    let visible = sheet.visible_part(inner.width.into(), inner.height.into());
    let footer = match visible.lines_below {
        0 => Line::default(),
        count => Line::from(format!(" ↓ {} ", tr!("pick-screen-more-lines", count))),
    };
    let block = block.title_style(STRONG.not_dim()).title(format!(" {title} ")).title_bottom(footer.right_aligned());
    frame.render_widget(Paragraph::new(visible.lines.to_vec()).block(block), area);
}

/// Names the worker's task in the middle of the screen, with a bar if it is known what share of it is done.
fn draw_progress(frame: &mut Frame, area: Rect, task: &str, share: Option<f64>) {
    let area = area.centered(Length(area.width.min(MAX_PROGRESS_WIDTH)), Length(3));
    let mut lines = vec![Line::styled(task, STRONG).centered(), Line::default()];
    if let Some(share) = share {
        let bar_width = usize::from(area.width) - " 100%".len();
        let filled_width = (share.clamp(0.0, 1.0) * bar_width as f64) as usize;
        let filled = Span::styled("█".repeat(filled_width), ACCENT);
        let empty = Span::styled("░".repeat(bar_width - filled_width), FAINT);
        let percent = Span::raw(format!(" {:>3.0}%", share * 100.0));
        lines.push(filled + empty + percent);
    }
    frame.render_widget(Text::from(lines), area);
}

/// Says in the middle of an empty list why it is empty.
fn draw_placeholder(frame: &mut Frame, area: Rect, text: String) {
    frame.render_widget(Line::styled(text, FAINT).centered(), area.centered_vertically(Length(1)));
}
