//! Where the space is, as text and as JSON.

use serde_json::{Value, json};

use super::Table;
use super::commands::Commands;
use crate::engine::footprint::Node;
use crate::engine::scan::Scan;
use crate::model::text::{counted, number, one_line};
use crate::model::units::Size;
use crate::model::{Database, EventBlock, Level};
use crate::sys::Home;

const ENTRIES_SHOWN: usize = 8;
const TABLES_SHOWN: usize = 6;

pub fn document(scan: &Scan, home: &Home) -> Value {
    let database = |database: &Database| {
        json!({
            "path": home.shown(&database.path),
            "generation": database.generation,
            "bytes": database.pages.total_bytes(),
            "free_bytes": database.pages.free_bytes(),
            "wal_bytes": database.wal_bytes,
            "redundant_events": database.redundant_events.count,
            "redundant_event_bytes": database.redundant_events.bytes,
            "events_blocked": database.event_block == EventBlock::On,
        "event_bytes_a_day": database.event_bytes_a_day,
        "hole_bytes": database.hole_bytes.unwrap_or(0),
        "tables": database.tables,
        })
    };
    json!({
        "total_bytes": scan.footprint.total().bytes,
        "reclaimable_bytes": scan.reclaimable_bytes(),
        "reclaimable_is_estimate": true,
        "reclaimable_live_bytes": scan.live_bytes,
        "categories": scan.categories(),
        "databases": scan.surveys.iter().flat_map(|survey| &survey.databases).map(database).collect::<Vec<_>>(),
        "options": scan.savings,
        "tree": scan.footprint.trees,
        "running": scan.running,
        "notices": scan.notices,
    })
}

pub fn text(scan: &Scan, home: &Home) -> String {
    let mut tree = Table::new([">SIZE", ">FILES", "PATH"]);
    for top in &scan.footprint.trees {
        tree.row([Size(top.bytes).to_string(), number(top.files), top.name.clone()]);
        add_branches(&mut tree, top, "");
    }
    let mut sections = vec![tree.to_string()];
    sections.extend(
        scan.surveys
            .iter()
            .flat_map(|survey| survey.databases.iter().map(|database| (survey.agent, database)))
            .filter(|(_, database)| !database.tables.is_empty())
            .map(|(agent, database)| tables(database, home) + &growth(database, &agent.flag())),
    );

    let mut categories = Table::new([">SIZE", ">CLEAN FREES", "CATEGORY"]);
    for category in scan.categories().iter().filter(|category| category.files > 0) {
        let frees =
            if category.reclaimable_bytes == 0 { "-".into() } else { Size(category.reclaimable_bytes).to_string() };
        categories.row([Size(category.bytes).to_string(), frees, category.name.into()]);
    }
    sections.push(categories.to_string());

    let total = scan.footprint.total();
    let mut verdict =
        format!("`clean` would free about {} of {}.\n", Size(scan.reclaimable_bytes()), Size(total.bytes));
    verdict.extend(running(scan).map(|advice| advice + "\n"));
    if total.unreadable > 0 {
        verdict += &format!("Not counted: {} that cannot be read.\n", counted(total.unreadable, "folder"));
    }
    sections.push(verdict);

    if !scan.savings.is_empty() {
        let mut savings = Table::new([">ABOUT", "MORE WITH", "WHICH TAKES…"]);
        scan.savings.iter().for_each(|saving| {
            savings.row([Size(saving.bytes).to_string(), saving.flags.clone(), saving.what.clone()])
        });
        sections.push(savings.to_string());
    }
    sections.join("\n")
}

/// The one command to run next.
pub fn next_step(scan: &Scan, commands: &Commands) -> Option<String> {
    let is_worth_it = |bytes| bytes > 0 && bytes >= scan.footprint.total().bytes / 100;
    let command = if scan.notices.iter().any(|notice| notice.level == Level::Error) {
        commands.other("doctor")
    } else if !scan.running.is_empty() && is_worth_it(scan.live_bytes) {
        commands.clean("") + " --live"
    } else if is_worth_it(scan.reclaimable_bytes()) {
        commands.clean("") + if scan.running.is_empty() { "" } else { " --wait" }
    } else {
        scan.savings.first().map(|_| commands.other("pick"))?
    };
    Some(format!("\nNext: {command}\n"))
}

/// What to do about the agents that are running, if any is.
pub fn running(scan: &Scan) -> Option<String> {
    let agents = scan.running.join(" and ");
    let is_running = format!("{agents} {} running", if scan.running.len() == 1 { "is" } else { "are" });
    (!agents.is_empty()).then(|| match scan.live_bytes {
        // Estimates are not finer than this.
        live if live >= scan.reclaimable_bytes() / 10 * 9 => {
            format!("{is_running}: stop it first, or use `clean --live`.")
        }
        0 => format!("{is_running}, and has to be stopped for that."),
        live => format!(
            "{is_running}, and has to be stopped for that. Beside it, `clean --live` frees about {}.",
            Size(live)
        ),
    })
}

fn add_branches(tree: &mut Table, node: &Node, stem: &str) {
    let with_files: Vec<&Node> = node.children.iter().filter(|child| child.files > 0).collect();
    let (shown, rest) =
        with_files.split_at(if with_files.len() > ENTRIES_SHOWN + 1 { ENTRIES_SHOWN } else { with_files.len() });
    for (index, child) in shown.iter().enumerate() {
        let (twig, below) =
            if index + 1 == shown.len() && rest.is_empty() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        tree.row([Size(child.bytes).to_string(), number(child.files), format!("{stem}{twig}{}", child.name)]);
        add_branches(tree, child, &format!("{stem}{below}"));
    }
    if !rest.is_empty() {
        let (bytes, files) = (rest.iter().map(|child| child.bytes).sum(), rest.iter().map(|child| child.files).sum());
        tree.row([Size(bytes).to_string(), number(files), format!("{stem}└─ ({} more)", rest.len())]);
    }
}

fn tables(database: &Database, home: &Home) -> String {
    let mut table = Table::new([">SIZE", ">ROWS", "TABLE"]);
    let (shown, rest) = database.tables.split_at(TABLES_SHOWN.min(database.tables.len()));
    shown.iter().for_each(|size| table.row([Size(size.bytes).to_string(), number(size.rows), size.name.clone()]));
    if !rest.is_empty() {
        let (bytes, rows) = (rest.iter().map(|size| size.bytes).sum(), rest.iter().map(|size| size.rows).sum());
        table.row([Size(bytes).to_string(), number(rows), format!("({} more)", rest.len())]);
    }
    let holes = database.hole_bytes.unwrap_or(0);
    for (bytes, what) in
        [(database.pages.free_bytes() - holes, "(free pages)"), (holes, "(holes, which take no space)")]
    {
        if bytes > 0 {
            table.row([Size(bytes).to_string(), "-".into(), what.into()]);
        }
    }
    format!("{} ({})\n{table}", one_line(&home.shown(&database.path)), database.generation)
}

/// Whether redundant events are blocked, and what they add.
fn growth(database: &Database, agent: &str) -> String {
    let a_day = database.event_bytes_a_day.map(|bytes| format!("about {} a day", Size(bytes)));
    match (database.event_block, a_day) {
        (EventBlock::Needless, _) => String::new(),
        (EventBlock::On, Some(a_day)) => format!("Redundant events are blocked. Before that, they added {a_day}.\n"),
        (EventBlock::On, None) => "Redundant events are blocked.\n".into(),
        _ if database.is_synced => "Redundant events are not blocked: workspaces or sync need them.\n".into(),
        (EventBlock::Lost, _) => format!("An upgrade has dropped the block on events; `clean{agent}` puts it back.\n"),
        (_, Some(a_day)) => format!("Redundant events add {a_day}; `clean{agent} --events block` stops that.\n"),
        (_, None) => format!("Redundant events are not blocked; `clean{agent} --events block` does that.\n"),
    }
}
