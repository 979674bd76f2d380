//! The largest sessions, in a table that the page's script sorts and filters.

use std::cmp::Reverse;

use super::markup::{self, Markup, html, percent};
use crate::engine::scan::Scan;
use crate::model::text::{clipped, counted, last_name, number, shell_word};
use crate::model::units::{self, Millis, Size};
use crate::model::{Policy, Session, SessionInfo};
use crate::plan::{Families, Protection, protections};
use crate::ui::report::commands::Commands;

/// Until the filter is used.
const SHOWN: usize = 200;
/// Each adds half a kilobyte to the page.
const SEARCHED: usize = 3000;
const LONGEST_TITLE: usize = 300;

/// A session together with its subagents.
struct Family<'a> {
    info: &'a SessionInfo,
    subagents: usize,
    bytes: u64,
    trimmable: u64,
    last_active: Millis,
    protection: Option<Protection>,
}

pub fn section(scan: &Scan, policy: &Policy, commands: &Commands) -> Markup {
    let mut all: Vec<Family> = scan.surveys.iter().flat_map(|survey| families(&survey.sessions, policy)).collect();
    all.sort_by_key(|family| Reverse(family.bytes));
    let Some(most) = all.first().map(|family| family.bytes) else { return Markup::default() };
    let lead = html!(
        "{which}, each with its subagents. <code>{pick}</code> lets you read them and choose. \"Trim takes\" is the size of the messages. What a trim frees differs: indexes and free pages go too, protected sessions stay, and the archive grows.",
        pick = commands.other("pick"),
        which = match all.len() {
            few @ ..=SHOWN => counted(few, "session"),
            many => format!("The largest {SHOWN} of {}", counted(many, "session")),
        }
    );
    let unsearched = (all.len() > SEARCHED).then(|| {
        html!(
            " The smallest {rest} are not in this page, and were not searched: use <code>{sessions}</code>.",
            rest = number((all.len() - SEARCHED) as u64),
            sessions = commands.other("sessions TEXT")
        )
    });
    let delete = html!("{line} <mark>{id}</mark>", line = commands.other("delete"), id = shell_word(&all[0].info.id));
    let body = html!(
        r#"<input id="filter" type="search" placeholder="Filter by title, project or id" aria-label="Filter the sessions" hidden>
<p id="matches" class="lead" role="status" hidden><span></span>{unsearched}</p>
<div class="frame"><table class="sortable">
<thead><tr><th>Session</th><th class="wide">Project</th><th class="number" aria-sort="descending">Size</th><th class="number wide">Trim takes</th><th class="number wide">Messages</th><th class="number">Active</th></tr></thead>
<tbody>
{rows}</tbody></table></div>
<div id="delete"><p class="lead">This deletes <bdi>{title}</bdi>. It asks first, and says whether <code>restore</code> will bring it back. Choose another by its id.</p>{delete}</div>"#,
        unsearched = unsearched.unwrap_or_default(),
        title = clipped(&all[0].info.title, LONGEST_TITLE),
        delete = markup::command(delete),
        rows =
            Markup::from_iter(all.iter().take(SEARCHED).enumerate().map(|(at, family)| row(family, most, at >= SHOWN)))
    );
    markup::section("sessions", "Largest sessions", lead, body)
}

fn families<'a>(sessions: &'a [Session], policy: &Policy) -> Vec<Family<'a>> {
    let families = Families::of(sessions);
    let mut protections = protections(sessions, &families, &policy.rules, units::now());
    let family = |root: usize| {
        let members = families.family(root);
        Family {
            info: &sessions[root].info,
            subagents: members.len() - 1,
            bytes: members.iter().map(|&member| sessions[member].size.bytes).sum(),
            trimmable: members.iter().map(|&member| sessions[member].trimmable.bytes).sum(),
            last_active: families.last_active(root),
            protection: protections[root].take(),
        }
    };
    families.roots().map(family).collect()
}

fn row(family: &Family, most: u64, is_small: bool) -> Markup {
    let subagents = (family.subagents > 0).then(|| counted(family.subagents, "subagent"));
    let protection = family.protection.as_ref().map(|protection| format!("protected: {}", protection.why));
    html!(
        r#"<tr{small}><td><bdi class="title">{title}</bdi><small><code class="id">{id}</code> {notes}</small></td><td class="wide" title="{path}">{project}</td><td class="number" data-key="{bytes}">{size}<span class="bar blue"><i style="width:{share}"></i></span></td><td class="number wide" data-key="{trimmable}">{trim}</td><td class="number wide" data-key="{count}">{messages}</td><td class="number" data-key="{time}">{day}</td></tr>
"#,
        title = clipped(&family.info.title, LONGEST_TITLE),
        small = if is_small { html!(" data-small hidden") } else { Markup::default() },
        id = shell_word(&family.info.id),
        notes = subagents.into_iter().chain(protection).collect::<Vec<_>>().join(" · "),
        path = family.info.project,
        project = last_name(&family.info.project),
        bytes = family.bytes,
        size = Size(family.bytes),
        share = percent(family.bytes, most),
        trimmable = family.trimmable,
        trim = if family.trimmable == 0 { "–".into() } else { Size(family.trimmable).to_string() },
        count = family.info.messages,
        messages = number(family.info.messages),
        time = family.last_active,
        day = units::day(family.last_active)
    )
}
