//! Draws the list of sessions, for both the Sessions tab and the Archive tab.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::style::{self, ACCENT, CURSOR, DANGER, FAINT, GOOD, PLAIN, STRONG, TRIM};
use super::{draw_placeholder, draw_rule};
use crate::model::Change;
use crate::model::text::{clipped, last_name, one_line};
use crate::model::units::{DAY, HOUR, Millis, Size};
use crate::ui::pick::app::{App, Focus, Tab};
use crate::ui::pick::choice::Mark;
use crate::ui::pick::tree::{Expansion, Row, Totals, Tree};
use crate::ui::report::sessions::{Order, Removed};
use crate::ui::wording::tr;

const SIZE_WIDTH: u16 = 9;
const BAR_WIDTH: u16 = 8;
const AGE_WIDTH: u16 = 8;
/// A narrower list leaves out the bar and the column after it, to make room for the title.
const MIN_WIDTH_FOR_ALL_COLUMNS: u16 = 66;
/// A project's name is not clipped to less than this.
const MIN_PROJECT_NAME_WIDTH: usize = 8;
/// Subagents that are nested more deeply are not indented any further.
const MAX_INDENTED_DEPTH: usize = 6;

/// One value for each column of the list: either the cells of a row, or the areas of the columns.
#[derive(Clone, Copy)]
struct Columns<T> {
    title: T,
    size: T,
    bar: T,
    /// What a trim would free or, on the Archive tab, what was done to the session.
    extra: T,
    age: T,
}

type Cells = Columns<Line<'static>>;

/// The sizes for which a bar is full. Projects are compared with projects, and sessions with sessions.
#[derive(Default)]
struct Largest {
    project: u64,
    session: u64,
}

impl Largest {
    fn of(tree: &Tree) -> Self {
        let mut largest = Self::default();
        for &row in &tree.rows {
            match row {
                Row::Project(project) => largest.project = largest.project.max(tree.projects[project].shown.bytes),
                Row::Session { index, .. } => largest.session = largest.session.max(tree.family_bytes(index)),
            }
        }
        largest
    }
}

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let area = draw_rule_with_filter(frame, area, app);
    let [header, list] = Layout::vertical([Length(1), Fill(1)]).areas(area);
    app.page_height = list.height.into();
    scroll_to_cursor(app.tree_mut(), list.height.into());

    let columns = column_areas(area);
    draw_cells(frame, header, columns, header_cells(app));
    if app.tree().rows.is_empty() {
        draw_placeholder(frame, list, why_empty(app));
    } else {
        draw_rows(frame, list, columns, app);
    }
}

fn column_areas(area: Rect) -> Columns<Rect> {
    let is_wide = area.width >= MIN_WIDTH_FOR_ALL_COLUMNS;
    let bar_width = if is_wide { BAR_WIDTH + 1 } else { 0 };
    let extra_width = if is_wide { SIZE_WIDTH } else { 0 };
    let widths = [Fill(1), Length(SIZE_WIDTH), Length(bar_width), Length(extra_width), Length(AGE_WIDTH)];
    let [title, size, bar, extra, age] = Layout::horizontal(widths).areas(area);
    Columns { title, size, bar, extra, age }
}

fn draw_rows(frame: &mut Frame, area: Rect, columns: Columns<Rect>, app: &App) {
    let tree = app.tree();
    let largest = Largest::of(tree);
    let title_width = usize::from(columns.title.width);
    for (position, row_area) in (tree.top..tree.rows.len()).zip(area.rows()) {
        let cells = match tree.rows[position] {
            Row::Project(project) => project_cells(app, project, title_width, largest.project),
            Row::Session { index, depth } => session_cells(app, index, depth, title_width, largest.session),
        };
        draw_cells(frame, row_area, columns, cells);
        if position == tree.cursor {
            frame.buffer_mut().set_style(row_area, CURSOR);
        }
    }
}

fn draw_cells(frame: &mut Frame, row: Rect, columns: Columns<Rect>, cells: Cells) {
    frame.render_widget(cells.title, columns.title.intersection(row));
    frame.render_widget(cells.size, columns.size.intersection(row));
    frame.render_widget(cells.bar, columns.bar.intersection(row));
    frame.render_widget(cells.extra, columns.extra.intersection(row));
    frame.render_widget(cells.age, columns.age.intersection(row));
}

fn why_empty(app: &App) -> String {
    if !app.tree().sessions.is_empty() {
        tr!("pick-list-no-match")
    } else if app.tab == Tab::Archive {
        tr!("pick-list-nothing-archived")
    } else {
        tr!("pick-list-no-sessions")
    }
}

/// Draws the line above the list, with the filter and the totals of what it shows. Returns the area under the line.
fn draw_rule_with_filter(frame: &mut Frame, area: Rect, app: &App) -> Rect {
    let tree = app.tree();
    let is_typing = matches!(app.focus, Focus::Filtering);
    if tree.filter.is_empty() && !is_typing {
        return draw_rule(frame, area, Line::default());
    }
    let filter = clipped(&tree.filter, usize::from(area.width) / 2);
    let prompt = Span::styled("/ ", ACCENT) + Span::styled(filter, STRONG);
    if is_typing {
        frame.set_cursor_position((area.x + prompt.width() as u16, area.y));
    }
    let mut shown = Totals::default();
    for project in &tree.projects {
        shown.include(project.shown);
    }
    let totals = format!("   {}, {} ", tr!("pick-list-sessions", count = shown.sessions), Size(shown.bytes));
    draw_rule(frame, area, prompt + Span::styled(totals, FAINT))
}

/// Scrolls as little as is needed to show the cursor and, if there is room, one row above and below it.
fn scroll_to_cursor(tree: &mut Tree, height: usize) {
    let margin = if height > 2 { 1 } else { 0 };
    let max_top = tree.cursor.saturating_sub(margin);
    let min_top = (tree.cursor + margin + 1).saturating_sub(height);
    let top_of_last_page = tree.rows.len().saturating_sub(height);
    tree.top = tree.top.min(max_top).max(min_top).min(top_of_last_page);
}

fn header_cells(app: &App) -> Cells {
    let order = app.tree().order;
    let title_arrow = if order == Order::Title { Some('↑') } else { None };
    let size_arrow = if order == Order::Size { Some('↓') } else { None };
    let age_arrow = match order {
        Order::Oldest => Some('↑'),
        Order::Recent => Some('↓'),
        Order::Size | Order::Title => None,
    };
    let extra_name = if app.tab == Tab::Archive { tr!("pick-list-column-was") } else { tr!("pick-list-column-trim") };
    let project = Span::styled(project_out_of_sight(app.tree()), ACCENT);
    Cells {
        title: Span::raw("   ") + heading(tr!("pick-list-column-title"), title_arrow) + project,
        size: heading(tr!("pick-list-column-size"), size_arrow).into_right_aligned_line(),
        bar: Line::default(),
        extra: heading(extra_name, None).into_right_aligned_line(),
        age: heading(tr!("pick-list-column-active"), age_arrow).into_right_aligned_line(),
    }
}

/// The name of a column. The column by which the list is sorted has an arrow.
fn heading(name: String, sort_arrow: Option<char>) -> Span<'static> {
    match sort_arrow {
        Some(arrow) => Span::styled(format!("{arrow}{name}"), STRONG),
        None => Span::styled(format!(" {name}"), FAINT),
    }
}

/// Names the project of the first visible row, once the project's own row has scrolled out of sight.
fn project_out_of_sight(tree: &Tree) -> String {
    let Some(&Row::Session { index, .. }) = tree.rows.get(tree.top) else { return String::new() };
    let project = last_name(&tree.sessions[index].info.project);
    format!("  {}", tr!("pick-list-in-project", project = one_line(project)))
}

fn project_cells(app: &App, index: usize, title_width: usize, largest: u64) -> Cells {
    let tree = app.tree();
    let project = &tree.projects[index];
    let shown = project.shown;
    let style = ACCENT.patch(STRONG);

    let arrow = expansion_arrow(tree.expansion(Row::Project(index)));
    let count = format!("  {}", tr!("pick-list-sessions", count = shown.sessions));
    let name_width = title_width.saturating_sub(arrow.width() + count.width());
    let name = clipped(&project.name(), name_width.max(MIN_PROJECT_NAME_WIDTH));
    Cells {
        title: Span::styled(format!("{arrow}{name}"), style) + Span::styled(count, FAINT),
        size: right_aligned(Size(shown.bytes).to_string(), style),
        bar: bar_cell(shown.bytes, largest, ACCENT),
        extra: if app.tab == Tab::Archive { Line::default() } else { size_or_dot(shown.trimmable, ACCENT) },
        age: right_aligned(age(shown.last_active, app.inventory.now), ACCENT),
    }
}

fn session_cells(app: &App, index: usize, depth: usize, title_width: usize, largest: u64) -> Cells {
    let tree = app.tree();
    let session = &tree.sessions[index];
    let bytes = tree.family_bytes(index);
    let mark = app.inherited_mark(index).or(app.own_mark(index));
    let style = mark_style(mark);

    let sign = mark_sign(app, index, mark);
    let indent = "  ".repeat(depth.min(MAX_INDENTED_DEPTH));
    let prefix = indent + expansion_arrow(tree.expansion(Row::Session { index, depth }));
    let suffix = title_suffix(app, index, mark);
    let title = if session.info.title.trim().is_empty() { &session.info.id } else { &session.info.title };
    // One cell stays empty, to keep the title apart from the size.
    let used_width = sign.width() + prefix.width() + suffix.width() + 1;
    let title = clipped(title, title_width.saturating_sub(used_width));

    let extra = match app.removed_from(index) {
        Some(removed) => archived_change(removed),
        None if mark == Some(Mark::Trim) => size_or_dot(session.trimmable.bytes, TRIM),
        None => size_or_dot(session.trimmable.bytes, PLAIN),
    };
    Cells {
        title: sign + Span::styled(prefix, FAINT) + Span::styled(title, style) + Span::styled(suffix, FAINT),
        size: right_aligned(Size(bytes).to_string(), style),
        bar: bar_cell(bytes, largest, if mark.is_some() { style } else { FAINT }),
        extra,
        age: right_aligned(age(tree.families.last_active(index), app.inventory.now), FAINT),
    }
}

fn mark_style(mark: Option<Mark>) -> Style {
    match mark {
        Some(Mark::Delete) => DANGER,
        Some(Mark::Trim) => TRIM,
        Some(Mark::Restore) => GOOD,
        None => PLAIN,
    }
}

/// The symbol at the start of a session's row, which shows its mark or else that it is protected.
fn mark_sign(app: &App, index: usize, mark: Option<Mark>) -> Span<'static> {
    let sign = match mark {
        Some(Mark::Delete) => "✗ ",
        Some(Mark::Trim) => "✂ ",
        Some(Mark::Restore) => "↺ ",
        None if app.tab == Tab::Sessions && app.protections[index].is_some() => "◆ ",
        None => "  ",
    };
    let style = if mark.is_some() { mark_style(mark).patch(STRONG) } else { FAINT };
    Span::styled(sign, style)
}

/// What follows a session's title: the number of its subagents, and whether the work on it has to wait.
fn title_suffix(app: &App, index: usize, mark: Option<Mark>) -> String {
    let tree = app.tree();
    let mut suffix = match tree.families.children(index).len() {
        0 => String::new(),
        subagents => format!(" +{subagents}"),
    };
    if mark.is_some() && app.tab == Tab::Sessions && app.proposal.waits.contains_key(&tree.sessions[index].info.id) {
        suffix += &format!(" {}", tr!("pick-list-waits"));
    }
    suffix
}

fn expansion_arrow(expansion: Expansion) -> &'static str {
    match expansion {
        Expansion::Leaf => "  ",
        Expansion::Expanded => "▾ ",
        Expansion::Collapsed => "▸ ",
    }
}

/// Says in one word what was last done to an archived session.
fn archived_change(removed: &Removed) -> Line<'static> {
    if !removed.restorable {
        return right_aligned(tr!("pick-list-lost"), FAINT);
    }
    let word = match removed.changes.last() {
        Some(Change::DeleteSession | Change::RemoveMedia) => tr!("pick-list-deleted"),
        Some(Change::TrimSession) => tr!("pick-list-trimmed"),
        _ => tr!("pick-list-reduced"),
    };
    right_aligned(word, PLAIN)
}

fn right_aligned(text: impl Into<String>, style: Style) -> Line<'static> {
    Line::styled(text.into(), style).right_aligned()
}

fn size_or_dot(bytes: u64, style: Style) -> Line<'static> {
    if bytes == 0 { right_aligned("·", FAINT) } else { right_aligned(Size(bytes).to_string(), style) }
}

fn bar_cell(bytes: u64, largest: u64, style: Style) -> Line<'static> {
    Span::raw(" ") + style::bar(bytes, largest, BAR_WIDTH.into(), style)
}

/// How long ago a session was last active, such as "3 d". A time of zero or less means that it is not known.
fn age(last_active: Millis, now: Millis) -> String {
    const MONTH: Millis = 30 * DAY;
    const YEAR: Millis = 365 * DAY;

    if last_active <= 0 {
        return "?".into();
    }
    let age = now.saturating_sub(last_active);
    let in_units_of = |unit: Millis| (age / unit).unsigned_abs();
    if age >= 2 * YEAR {
        tr!("pick-list-years", count = in_units_of(YEAR))
    } else if age >= 3 * MONTH {
        tr!("pick-list-months", count = in_units_of(MONTH))
    } else if age >= 2 * DAY {
        tr!("pick-list-days", count = in_units_of(DAY))
    } else if age >= HOUR {
        tr!("pick-list-hours", count = in_units_of(HOUR))
    } else {
        tr!("pick-list-now")
    }
}
