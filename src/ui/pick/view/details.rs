//! Draws the lines under the list of sessions, which describe the project or session under the cursor.

use std::borrow::Cow;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span, Text};

use super::draw_rule;
use super::style::{DANGER, FAINT, STRONG};
use crate::model::text::{clipped, one_line};
use crate::model::units::{self, Size};
use crate::ui::pick::app::{App, Tab};
use crate::ui::pick::tree::{Project, Row, Tree};
use crate::ui::report::sessions::Removed;
use crate::ui::wording::tr;

#[derive(Default)]
struct Details<'a> {
    title: Cow<'a, str>,
    lines: Vec<Line<'static>>,
}

pub fn draw(frame: &mut Frame, area: Rect, app: &App) {
    let details = match app.tree().current() {
        Some(Row::Project(project)) => project_details(app, &app.tree().projects[project]),
        Some(Row::Session { index, .. }) => session_details(app, index),
        None => Details::default(),
    };
    let mut title = clipped(&details.title, usize::from(area.width) - 1);
    if !title.is_empty() {
        title.push(' ');
    }
    let area = draw_rule(frame, area, Line::styled(title, STRONG));
    frame.render_widget(Text::from(details.lines), area);
}

fn project_details<'a>(app: &App, project: &'a Project) -> Details<'a> {
    let path = Line::styled(one_line(&project.path).into_owned(), FAINT);
    let keys = match app.tab {
        Tab::Archive => tr!("pick-details-keys-in-archive"),
        _ => tr!("pick-details-keys"),
    };
    Details { title: project.name(), lines: vec![path, Line::from(keys)] }
}

fn session_details(app: &App, index: usize) -> Details<'_> {
    let title = Cow::from(&app.tree().sessions[index].info.title);
    Details { title, lines: vec![session_state(app, index), session_facts(app, index)] }
}

/// The one thing that the user most needs to know before marking the session.
fn session_state(app: &App, index: usize) -> Line<'static> {
    let id = &app.tree().sessions[index].info.id;
    if let Some(removed) = app.removed_from(index) {
        archive_state(removed)
    } else if let Some(reason) = app.proposal.waits.get(id) {
        Line::styled(tr!("pick-details-has-to-wait", reason), STRONG)
    } else if let Some(protection) = &app.protections[index] {
        let label = Span::styled(tr!("pick-details-protected"), STRONG);
        label + Span::raw(format!(" {}.", protection.why.text().message.local()))
    } else {
        possible_savings(app.tree(), index)
    }
}

fn archive_state(removed: &Removed) -> Line<'static> {
    let run = one_line(removed.runs.last().map_or("", String::as_str));
    if removed.restorable {
        let cost = format!("${:.2}", removed.cost);
        Line::from(tr!("pick-details-archived", run, tokens = removed.tokens, cost))
    } else {
        Line::styled(tr!("pick-details-not-archived", run), DANGER)
    }
}

fn possible_savings(tree: &Tree, index: usize) -> Line<'static> {
    // The family includes the session itself.
    let subagents = tree.families.family(index).len() - 1;
    let size = Size(tree.family_bytes(index));
    Line::from(match tree.sessions[index].trimmable.bytes {
        0 => tr!("pick-details-delete-frees", subagents, size),
        bytes => tr!("pick-details-delete-or-trim-frees", subagents, size, trimmed = Size(bytes)),
    })
}

/// The session's length, last activity and id. Its agent is named only if there is more than one.
fn session_facts(app: &App, index: usize) -> Line<'static> {
    let tree = app.tree();
    let info = &tree.sessions[index].info;
    let last_active = units::minute(tree.families.last_active(index));
    let messages = tr!("pick-details-messages", count = info.messages);
    let mut facts = format!("{messages} · {last_active} UTC · {}", one_line(&info.id));
    if app.tab == Tab::Sessions
        && app.inventory.surveys.len() > 1
        && let Some(agent) = app.inventory.agent_of(index)
    {
        facts = format!("{} · {facts}", agent.title);
    }
    Line::styled(facts, FAINT)
}
