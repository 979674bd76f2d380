//! The list of sessions, live or archived, and the lines about the one under the cursor.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span, Text};
use unicode_width::UnicodeWidthStr;

use super::style::{self, ACCENT, CURSOR, DANGER, FAINT, GOOD, PLAIN, STRONG, TRIM};
use super::{nothing_here, ruled};
use crate::model::Change;
use crate::model::text::{clipped, counted, last_name, number, one_line};
use crate::model::units::{self, DAY, HOUR, Millis, Size};
use crate::ui::pick::app::{App, Focus, Tab};
use crate::ui::pick::choice::Mark;
use crate::ui::pick::tree::{Project, Row, Tree};
use crate::ui::report::sessions::{Order, Removed};

const BAR: u16 = 8;
/// Narrower than this, the title gets the room of the bar and of the column after it.
const ROOMY: u16 = 66;

/// Title, size, bar, trim or change, and last activity.
type Cells = [Line<'static>; 5];

pub fn draw(frame: &mut Frame, area: Rect, about: Rect, app: &mut App) {
    let area = rule_with_filter(frame, area, app);
    let [head, list] = Layout::vertical([Length(1), Fill(1)]).areas(area);
    app.page = list.height.into();
    scroll_to_cursor(app.tree_mut(), list.height.into());
    let (app, tree) = (&*app, app.tree());
    let optional = |width| Length(if area.width >= ROOMY { width } else { 0 });
    let widths = [Fill(1), Length(9), optional(BAR + 1), optional(9), Length(8)];
    let columns: [Rect; 5] = Layout::horizontal(widths).areas(area);
    let mut put = |cells: Cells, row: Rect, is_current: bool| {
        cells.into_iter().zip(columns).for_each(|(cell, column)| frame.render_widget(cell, column.intersection(row)));
        if is_current {
            frame.buffer_mut().set_style(row, CURSOR);
        }
    };
    put(headings(app), head, false);
    let largest = Largest::of(tree);
    for ((at, row), line) in tree.rows.iter().enumerate().skip(tree.top).zip(list.rows()) {
        let cells = match *row {
            Row::Project(project) => project_cells(app, project, columns[0].width.into(), largest.project),
            Row::Session { at, depth } => session_cells(app, at, depth, columns[0].width.into(), largest.session),
        };
        put(cells, line, at == tree.cursor);
    }
    match (tree.rows.is_empty(), tree.sessions.is_empty(), app.tab) {
        (false, ..) => {}
        (_, false, _) => nothing_here(frame, list, "No session has all these words."),
        (.., Tab::Archive) => nothing_here(frame, list, "Nothing has been archived."),
        _ => nothing_here(frame, list, "No sessions were found."),
    }
    let (title, lines) = match tree.current() {
        Some(Row::Project(project)) => about_project(app, &tree.projects[project]),
        Some(Row::Session { at, .. }) => about_session(app, at),
        None => Default::default(),
    };
    let title = if title.is_empty() { title } else { clipped(&title, usize::from(about.width) - 1) + " " };
    let about = ruled(frame, about, Line::styled(title, STRONG));
    frame.render_widget(Text::from(lines), about);
}

fn rule_with_filter(frame: &mut Frame, area: Rect, app: &App) -> Rect {
    let (tree, is_typing) = (app.tree(), matches!(app.mode, Focus::Filtering));
    if tree.filter.is_empty() && !is_typing {
        return ruled(frame, area, Line::default());
    }
    let typed = Span::styled("/ ", ACCENT) + Span::styled(clipped(&tree.filter, usize::from(area.width) / 2), STRONG);
    if is_typing {
        frame.set_cursor_position((area.x + typed.width() as u16, area.y));
    }
    let (count, bytes) = (tree.projects.iter().map(|project| project.shown))
        .fold((0, 0), |(count, bytes), shown| (count + shown.sessions, shown.bytes.saturating_add(bytes)));
    ruled(frame, area, typed + Span::styled(format!("   {}, {} ", counted(count, "session"), Size(bytes)), FAINT))
}

/// Keeps a row of context above and below the cursor.
fn scroll_to_cursor(tree: &mut Tree, height: usize) {
    let margin = usize::from(height > 2);
    let top = tree.top.min(tree.cursor.saturating_sub(margin)).max((tree.cursor + margin + 1).saturating_sub(height));
    tree.top = top.min(tree.rows.len().saturating_sub(height));
}

/// What a full bar stands for.
#[derive(Default)]
struct Largest {
    project: u64,
    session: u64,
}

impl Largest {
    fn of(tree: &Tree) -> Self {
        tree.rows.iter().fold(Self::default(), |most, row| match *row {
            Row::Project(at) => Self { project: most.project.max(tree.projects[at].shown.bytes), ..most },
            Row::Session { at, .. } => Self { session: most.session.max(tree.bytes(at)), ..most },
        })
    }
}

fn right(text: impl Into<String>, style: Style) -> Line<'static> {
    Line::styled(text.into(), style).right_aligned()
}

fn size_unless_zero(bytes: u64, style: Style) -> Line<'static> {
    if bytes == 0 { right("·", FAINT) } else { right(Size(bytes).to_string(), style) }
}

fn headings(app: &App) -> Cells {
    let heading = |name: &str, arrows: &[(Order, &str)]| match arrows.iter().find(|(by, _)| *by == app.tree().order) {
        Some((_, arrow)) => Span::styled(format!("{arrow}{name}"), STRONG),
        None => Span::styled(format!(" {name}"), FAINT),
    };
    [
        Span::raw("   ") + heading("TITLE", &[(Order::Title, "↑")]) + Span::styled(scrolled_past(app.tree()), ACCENT),
        heading("SIZE", &[(Order::Size, "↓")]).into_right_aligned_line(),
        Line::default(),
        heading(if app.tab == Tab::Archive { "WAS" } else { "TRIM" }, &[]).into_right_aligned_line(),
        heading("ACTIVE", &[(Order::Oldest, "↑"), (Order::Recent, "↓")]).into_right_aligned_line(),
    ]
}

/// Names the project of the first row, once its own row is out of sight.
fn scrolled_past(tree: &Tree) -> String {
    match tree.rows.get(tree.top) {
        Some(Row::Session { at, .. }) => format!("  in {}", one_line(last_name(&tree.sessions[*at].info.project))),
        _ => String::new(),
    }
}

fn fold_sign(is_open: Option<bool>) -> &'static str {
    is_open.map_or("  ", |is_open| if is_open { "▾ " } else { "▸ " })
}

fn project_cells(app: &App, at: usize, width: usize, largest: u64) -> Cells {
    let (tree, style) = (app.tree(), ACCENT.patch(STRONG));
    let (project, shown) = (&tree.projects[at], tree.projects[at].shown);
    let count = format!("  {}", counted(shown.sessions, "session"));
    let name = clipped(project.name(), width.saturating_sub(count.len() + 2).max(8));
    [
        Span::styled(format!("{}{name}", fold_sign(tree.is_open(Row::Project(at)))), style)
            + Span::styled(count, FAINT),
        right(Size(shown.bytes).to_string(), style),
        Span::raw(" ") + style::bar(shown.bytes, largest, BAR.into(), ACCENT),
        if app.tab == Tab::Archive { Line::default() } else { size_unless_zero(shown.trimmable, ACCENT) },
        right(age(shown.last_active, app.inventory.now), ACCENT),
    ]
}

fn session_cells(app: &App, at: usize, depth: usize, width: usize, largest: u64) -> Cells {
    let (tree, session) = (app.tree(), &app.tree().sessions[at]);
    let mark = app.inherited_mark(at).or(app.own_mark(at));
    let (sign, style) = match mark {
        Some(Mark::Delete) => ("✗ ", DANGER),
        Some(Mark::Trim) => ("✂ ", TRIM),
        Some(Mark::Restore) => ("↺ ", GOOD),
        None if app.tab == Tab::Sessions && app.protections[at].is_some() => ("◆ ", PLAIN),
        None => ("  ", PLAIN),
    };
    let stem = format!("{}{}", "  ".repeat(depth.min(6)), fold_sign(tree.is_open(Row::Session { at, depth })));
    let mut note = match tree.families.children(at).len() {
        0 => String::new(),
        subagents => format!(" +{subagents}"),
    };
    if mark.is_some() && app.tab == Tab::Sessions && app.proposal.waits.contains_key(&session.info.id) {
        note += " (waits)";
    }
    let title = if session.info.title.trim().is_empty() { &session.info.id } else { &session.info.title };
    let title = clipped(title, width.saturating_sub(3 + stem.width() + note.len()));
    let sign = Span::styled(sign, if mark.is_some() { style.patch(STRONG) } else { FAINT });
    let extra = match removed(app, at) {
        Some(removed) => right(what_was_done(removed), if removed.restorable { PLAIN } else { FAINT }),
        None => size_unless_zero(session.trimmable.bytes, if mark == Some(Mark::Trim) { TRIM } else { PLAIN }),
    };
    [
        sign + Span::styled(stem, FAINT) + Span::styled(title, style) + Span::styled(note, FAINT),
        right(Size(tree.bytes(at)).to_string(), style),
        Span::raw(" ") + style::bar(tree.bytes(at), largest, BAR.into(), if mark.is_some() { style } else { FAINT }),
        extra,
        right(age(tree.families.last_active(at), app.inventory.now), FAINT),
    ]
}

fn removed(app: &App, at: usize) -> Option<&Removed> {
    app.inventory.removed.get(&app.tree().sessions[at].info.id).filter(|_| app.tab == Tab::Archive)
}

fn what_was_done(removed: &Removed) -> &'static str {
    match removed.changes.last() {
        _ if !removed.restorable => "lost",
        Some(Change::DeleteSession | Change::RemoveMedia) => "deleted",
        Some(Change::TrimSession) => "trimmed",
        _ => "reduced",
    }
}

fn age(then: Millis, now: Millis) -> String {
    match now.saturating_sub(then).max(0) {
        _ if then <= 0 => "?".into(),
        long if long >= 730 * DAY => format!("{} y", long / (365 * DAY)),
        months if months >= 90 * DAY => format!("{} mo", months / (30 * DAY)),
        days if days >= 2 * DAY => format!("{} d", days / DAY),
        hours if hours >= HOUR => format!("{} h", hours / HOUR),
        _ => "now".into(),
    }
}

fn about_project(app: &App, project: &Project) -> (String, Vec<Line<'static>>) {
    let keys = match app.tab {
        Tab::Archive => "space marks all its sessions.",
        _ => "d and t mark all its sessions but the protected ones.",
    };
    (project.name().into(), vec![Line::styled(one_line(&project.path).into_owned(), FAINT), keys.into()])
}

fn about_session(app: &App, at: usize) -> (String, Vec<Line<'static>>) {
    let (tree, session) = (app.tree(), &app.tree().sessions[at]);
    let (info, active) = (&session.info, units::minute(tree.families.last_active(at)));
    let mut facts = format!("{} · {active} UTC · {}", counted(info.messages, "message"), one_line(&info.id));
    if let Some(agent) =
        app.inventory.agent_of(at).filter(|_| app.tab == Tab::Sessions && app.inventory.surveys.len() > 1)
    {
        facts = format!("{} · {facts}", agent.title);
    }
    let verdict = if let Some(removed) = removed(app, at) {
        let run = one_line(removed.runs.last().map_or("", String::as_str));
        match removed.restorable {
            true => format!("Archived by run {run}; {} tokens, ${:.2}.", number(removed.tokens), removed.cost).into(),
            false => Line::styled(format!("Removed by run {run}; the archive does not hold it."), DANGER),
        }
    } else if let Some(why) = app.proposal.waits.get(&info.id) {
        Line::styled(format!("Has to wait: {why}."), STRONG)
    } else if let Some(protection) = &app.protections[at] {
        Span::styled("◆ Protected: ", STRONG) + Span::raw(format!("{}.", protection.why))
    } else {
        let subagents = match tree.families.family(at).len() - 1 {
            0 => String::new(),
            count => format!(" with {}", counted(count, "subagent")),
        };
        let trim = match session.trimmable.bytes {
            0 => "there is nothing to trim".into(),
            bytes => format!("a trim frees {}", Size(bytes)),
        };
        format!("Deleting it{subagents} frees {}; {trim}.", Size(tree.bytes(at))).into()
    };
    (info.title.clone(), vec![verdict, Line::styled(facts, FAINT)])
}
