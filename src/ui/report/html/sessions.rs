//! The section on the largest sessions: a table that the page's script sorts and filters.

use std::cmp::Reverse;

use maud::{Markup, PreEscaped, html};

use super::parts;
use crate::engine::scan::Scan;
use crate::model::text::{clipped, counted, last_name, number, one_line, shell_word};
use crate::model::units::{self, Millis, Size};
use crate::model::{Policy, Session, SessionInfo};
use crate::plan::{Families, Protection, protections};
use crate::ui::report::commands::Commands;

/// How many rows are visible until the user filters them or asks for all.
const ROWS_SHOWN: usize = 200;
/// How many rows the page has for the filter to search. Each one adds half a kilobyte.
const MAX_ROWS: usize = 10_000;
const MAX_TITLE_WIDTH: usize = 300;

/// A session together with its subagents, which is one row of the table.
struct Family<'a> {
    info: &'a SessionInfo,
    subagents: usize,
    bytes: u64,
    trimmable: u64,
    last_active: Millis,
    protection: Option<Protection>,
}

pub fn section(scan: &Scan, policy: &Policy, commands: &Commands) -> Markup {
    let mut families: Vec<Family> =
        scan.surveys.iter().flat_map(|survey| families_of(&survey.sessions, policy)).collect();
    families.sort_by_key(|family| Reverse(family.bytes));
    let Some(largest) = families.first() else { return Markup::default() };
    let body = html! {
        (filter(families.len(), commands))
        (delete_command(largest.info, commands)) "\n"
        (table(&families, largest.bytes))
    };
    parts::section("sessions", "Largest sessions", introduction(families.len(), commands), body)
}

fn families_of<'a>(sessions: &'a [Session], policy: &Policy) -> Vec<Family<'a>> {
    let relations = Families::of(sessions);
    let mut protections = protections(sessions, &relations, &policy.rules, units::now());
    let mut families = Vec::new();
    for root in relations.roots() {
        let members = relations.family(root);
        families.push(Family {
            info: &sessions[root].info,
            subagents: members.len() - 1,
            bytes: members.iter().map(|&member| sessions[member].size.bytes).sum(),
            trimmable: members.iter().map(|&member| sessions[member].trimmable.bytes).sum(),
            last_active: relations.last_active(root),
            protection: protections[root].take(),
        });
    }
    families
}

fn introduction(session_count: usize, commands: &Commands) -> Markup {
    html! {
        @if session_count > ROWS_SHOWN { span id="largest-only" { "The largest " (ROWS_SHOWN) " of " } }
        (counted(session_count, "session")) ", each with its subagents. "
        code { (commands.other("pick")) } " lets you read them and choose. "
        (PreEscaped(r#""Trim takes""#)) " is the size of the messages. "
        "What a trim frees differs: indexes and free pages go too, protected sessions stay, and the archive grows."
    }
}

/// The search field, the button for all rows and the line that counts the rows. They are hidden until the page's script needs them.
fn filter(session_count: usize, commands: &Commands) -> Markup {
    let omitted = session_count.saturating_sub(MAX_ROWS);
    html! {
        input id="filter" type="search" placeholder="Filter by title, project or id"
            aria-label="Filter the sessions" hidden; "\n"
        @if session_count > ROWS_SHOWN {
            button id="show-all" hidden { "Show all " (number(session_count.min(MAX_ROWS) as u64)) } "\n"
        }
        p id="matches" class="lead" role="status" hidden {
            span {}
            @if omitted > 0 {
                " The smallest " (number(omitted as u64)) " are not in this page, and were not searched: use "
                code { (commands.other("sessions TEXT")) } "."
            }
        } "\n"
    }
}

/// A full bar in the table stands for `largest_bytes`.
fn table(families: &[Family], largest_bytes: u64) -> Markup {
    html! {
        div class="frame" {
            table class="sortable" { "\n"
                thead {
                    tr {
                        th { "Session" }
                        th class="wide" { "Project" }
                        th class="number" aria-sort="descending" { "Size" }
                        th class="number wide" { "Trim takes" }
                        th class="number wide" { "Messages" }
                        th class="number" { "Active" }
                    }
                } "\n"
                tbody { "\n"
                    @for (index, family) in families.iter().take(MAX_ROWS).enumerate() {
                        @let is_small = index >= ROWS_SHOWN;
                        tr data-small[is_small] hidden[is_small] { (cells(family, largest_bytes)) } "\n"
                    }
                }
            }
        }
    }
}

/// The cells of one row. The page's script sorts a cell by its `data-key`, if it has one.
fn cells(family: &Family, largest_bytes: u64) -> Markup {
    let info = family.info;
    let mut notes = Vec::new();
    if family.subagents > 0 {
        notes.push(counted(family.subagents, "subagent"));
    }
    if let Some(protection) = &family.protection {
        notes.push(format!("protected: {}", protection.why));
    }
    html! {
        td {
            bdi class="title" { (clipped(&info.title, MAX_TITLE_WIDTH)) }
            small { code class="id" { (shell_word(&info.id)) } " " (one_line(&notes.join(" · "))) }
        }
        td class="wide" title=(one_line(&info.project)) { (one_line(last_name(&info.project))) }
        td class="number" data-key=(family.bytes) {
            (Size(family.bytes))
            (parts::bar(family.bytes, largest_bytes, Some("blue")))
        }
        td class="number wide" data-key=(family.trimmable) {
            @if family.trimmable == 0 { "–" } @else { (Size(family.trimmable)) }
        }
        td class="number wide" data-key=(info.messages) { (number(info.messages)) }
        td class="number" data-key=(family.last_active) { (units::day(family.last_active)) }
    }
}

/// The command that deletes a session. The page's script keeps it on a session that the filter shows.
fn delete_command(session: &SessionInfo, commands: &Commands) -> Markup {
    let command = html! { (commands.other("delete")) " " mark { (shell_word(&session.id)) } };
    html! {
        div id="delete" {
            p class="lead" {
                "This deletes " bdi { (clipped(&session.title, MAX_TITLE_WIDTH)) } ". "
                "It asks first, and says whether " code { "restore" } " will bring it back. Choose another by its id."
            }
            (parts::command(command))
        }
    }
}
