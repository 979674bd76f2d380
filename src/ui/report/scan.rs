//! The text and JSON of `scan`: where the space is, and what would free it.

use serde_json::{Value, json};

use super::Table;
use super::commands::Commands;
use crate::engine::footprint::Node;
use crate::engine::scan::Scan;
use crate::model::text::{counted, number, one_line};
use crate::model::units::Size;
use crate::model::{Database, EventBlock, Fact, Level};
use crate::sys::Home;

/// How many entries of a folder, and how many tables of a database, are listed before the rest is summed up.
const ENTRIES_SHOWN: usize = 8;
const TABLES_SHOWN: usize = 6;

/// The output of `scan --json`.
pub fn document(scan: &Scan, home: &Home) -> Value {
    let databases = scan.surveys.iter().flat_map(|survey| &survey.databases);
    let databases: Vec<Value> = databases.map(|database| database_json(database, home)).collect();
    json!({
        "total_bytes": scan.footprint.total().bytes,
        "reclaimable_bytes": scan.reclaimable_bytes(),
        "reclaimable_is_estimate": true,
        "reclaimable_live_bytes": scan.live_bytes,
        "categories": scan.categories(),
        "databases": databases,
        "options": scan.savings,
        "tree": scan.footprint.trees,
        "running": scan.running,
        "notices": scan.notices,
    })
}

fn database_json(database: &Database, home: &Home) -> Value {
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
}

/// The sizes by folder, by database table and by category, and then what can be freed.
pub fn text(scan: &Scan, home: &Home) -> String {
    let mut sections = vec![file_tree(scan).to_string()];
    for survey in &scan.surveys {
        for database in &survey.databases {
            if !database.tables.is_empty() {
                sections.push(database_tables(database, home) + &event_growth(database, &survey.agent.flag()));
            }
        }
    }
    sections.push(category_table(scan).to_string());
    sections.push(summary(scan));
    if !scan.savings.is_empty() {
        sections.push(savings_table(scan).to_string());
    }
    sections.join("\n")
}

fn category_table(scan: &Scan) -> Table {
    let mut table = Table::new([">SIZE", ">CLEAN FREES", "CATEGORY"]);
    for category in scan.categories().iter().filter(|category| category.files > 0) {
        let frees = match category.reclaimable_bytes {
            0 => "-".into(),
            bytes => Size(bytes).to_string(),
        };
        table.row([Size(category.bytes).to_string(), frees, category.name.into()]);
    }
    table
}

fn summary(scan: &Scan) -> String {
    let total = scan.footprint.total();
    let mut text = format!("`clean` would free about {} of {}.\n", Size(scan.reclaimable_bytes()), Size(total.bytes));
    if let Some(advice) = running(scan) {
        text += &format!("{advice}\n");
    }
    if total.unreadable > 0 {
        text += &format!("Not counted: {} that cannot be read.\n", counted(total.unreadable, "folder"));
    }
    text
}

/// The flags with which `clean` would free more.
fn savings_table(scan: &Scan) -> Table {
    let mut table = Table::new([">ABOUT", "MORE WITH", "WHICH TAKES…"]);
    for saving in &scan.savings {
        table.row([Size(saving.bytes).to_string(), saving.flags.clone(), saving.what.text().message.into()]);
    }
    table
}

/// The line that suggests which command to run next, if any is worth running.
pub fn next_step(scan: &Scan, commands: &Commands) -> Option<String> {
    let one_percent = scan.footprint.total().bytes / 100;
    let is_worth_cleaning = |bytes| bytes > 0 && bytes >= one_percent;
    let is_agent_running = !scan.running.is_empty();
    let command = if scan.notices.iter().any(|notice| notice.level == Level::Error) {
        commands.other("doctor")
    } else if is_agent_running && is_worth_cleaning(scan.live_bytes) {
        commands.clean("") + " --live"
    } else if is_agent_running && is_worth_cleaning(scan.reclaimable_bytes()) {
        commands.clean("") + " --wait"
    } else if is_worth_cleaning(scan.reclaimable_bytes()) {
        commands.clean("")
    } else if !scan.savings.is_empty() {
        commands.other("pick")
    } else {
        return None;
    };
    Some(format!("\nNext: {command}\n"))
}

/// Advice on how to clean while agents are running, or `None` if no agent is running.
pub fn running(scan: &Scan) -> Option<String> {
    if scan.running.is_empty() {
        return None;
    }
    let verb = if scan.running.len() == 1 { "is" } else { "are" };
    let is_running = format!("{} {verb} running", scan.running.join(" and "));
    // The estimates are only good to about a tenth, so nine tenths count as all.
    let live_frees_all = scan.live_bytes >= scan.reclaimable_bytes() / 10 * 9;
    let advice = if live_frees_all {
        format!("{is_running}: stop it first, or use `clean --live`.")
    } else if scan.live_bytes == 0 {
        format!("{is_running}, and has to be stopped for that.")
    } else {
        let size = Size(scan.live_bytes);
        format!("{is_running}, and has to be stopped for that. Beside it, `clean --live` frees about {size}.")
    };
    Some(advice)
}

fn file_tree(scan: &Scan) -> Table {
    let mut tree = Table::new([">SIZE", ">FILES", "PATH"]);
    for root in &scan.footprint.trees {
        tree.row([Size(root.bytes).to_string(), number(root.files), root.name.clone()]);
        add_children(&mut tree, root, "");
    }
    tree
}

/// Adds a row for each descendant of `node`. `indent` holds the tree's lines to the left of its children.
fn add_children(tree: &mut Table, node: &Node, indent: &str) {
    let children: Vec<&Node> = node.children.iter().filter(|child| child.files > 0).collect();
    // A single entry over the limit is shown, because "(1 more)" would take a row too.
    let shown_count = if children.len() > ENTRIES_SHOWN + 1 { ENTRIES_SHOWN } else { children.len() };
    let (shown, rest) = children.split_at(shown_count);
    for (index, child) in shown.iter().enumerate() {
        let is_last = index + 1 == children.len();
        let branch = if is_last { "└─ " } else { "├─ " };
        let continuation = if is_last { "   " } else { "│  " };
        tree.row([Size(child.bytes).to_string(), number(child.files), format!("{indent}{branch}{}", child.name)]);
        add_children(tree, child, &format!("{indent}{continuation}"));
    }
    if !rest.is_empty() {
        let bytes = rest.iter().map(|child| child.bytes).sum();
        let files = rest.iter().map(|child| child.files).sum();
        tree.row([Size(bytes).to_string(), number(files), format!("{indent}└─ ({} more)", rest.len())]);
    }
}

/// The largest tables of a database and its unused space, under the database's path.
fn database_tables(database: &Database, home: &Home) -> String {
    let mut list = Table::new([">SIZE", ">ROWS", "TABLE"]);
    let (shown, rest) = database.tables.split_at(TABLES_SHOWN.min(database.tables.len()));
    for table in shown {
        list.row([Size(table.bytes).to_string(), number(table.rows), table.name.clone()]);
    }
    if !rest.is_empty() {
        let bytes = rest.iter().map(|table| table.bytes).sum();
        let rows = rest.iter().map(|table| table.rows).sum();
        list.row([Size(bytes).to_string(), number(rows), format!("({} more)", rest.len())]);
    }
    // Holes are free pages whose disk space has already been given back.
    let hole_bytes = database.hole_bytes.unwrap_or(0);
    let free_bytes = database.pages.free_bytes().saturating_sub(hole_bytes);
    if free_bytes > 0 {
        list.row([Size(free_bytes).to_string(), "-".into(), "(free pages)".into()]);
    }
    if hole_bytes > 0 {
        list.row([Size(hole_bytes).to_string(), "-".into(), "(holes, which take no space)".into()]);
    }
    format!("{} ({})\n{list}", one_line(&home.shown(&database.path)), database.generation)
}

/// Says whether redundant events are blocked, and how fast they make the database grow.
/// `agent_flag` selects the database's agent in a suggested command.
fn event_growth(database: &Database, agent_flag: &str) -> String {
    if database.event_block == EventBlock::Needless {
        return String::new();
    }
    let rate = database.event_bytes_a_day.map(|bytes| format!("about {} a day", Size(bytes)));
    if database.event_block == EventBlock::On {
        return match rate {
            Some(rate) => format!("Redundant events are blocked. Before that, they added {rate}.\n"),
            None => "Redundant events are blocked.\n".into(),
        };
    }
    if database.is_synced {
        return "Redundant events are not blocked: workspaces or sync need them.\n".into();
    }
    if database.event_block == EventBlock::Lost {
        return format!("An upgrade has dropped the block on events; `clean{agent_flag}` puts it back.\n");
    }
    match rate {
        Some(rate) => format!("Redundant events add {rate}; `clean{agent_flag} --events block` stops that.\n"),
        None => format!("Redundant events are not blocked; `clean{agent_flag} --events block` does that.\n"),
    }
}
