//! The text and JSON of `scan`: where the space is, and what would free it.

use serde_json::{Value, json};

use super::Table;
use super::commands::Commands;
use super::table::{clippable, right};
use crate::engine::footprint::Node;
use crate::engine::scan::Scan;
use crate::model::text::one_line;
use crate::model::units::Size;
use crate::model::{AgentId, Database, EventBlock, Fact, Level, Phrase};
use crate::sys::Home;
use crate::ui::wording::{listed, phrase, tr};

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
    let mut table = Table::new([
        right(tr!("actions-column-size")),
        right(tr!("scan-report-column-frees")),
        tr!("scan-report-column-category"),
    ]);
    for category in scan.categories().iter().filter(|category| category.files > 0) {
        let frees = match category.reclaimable_bytes {
            0 => "-".into(),
            bytes => Size(bytes).to_string(),
        };
        table.row([Size(category.bytes).to_string(), frees, tr!("scan-report-category", name = category.name)]);
    }
    table
}

fn summary(scan: &Scan) -> String {
    let total = scan.footprint.total();
    let mut text = match scan.reclaimable_bytes() {
        0 => tr!("scan-report-nothing-to-free", total = Size(total.bytes)),
        bytes => tr!("scan-report-would-free", size = Size(bytes), total = Size(total.bytes)),
    };
    text.push('\n');
    if let Some(advice) = running(scan) {
        text += &format!("{}\n", advice.local());
    }
    if scan.running.contains(&AgentId::OPENCODE.title) {
        text += &(tr!("scan-report-how-to-stop-opencode") + "\n");
    }
    if total.unreadable > 0 {
        text += &(tr!("scan-report-not-counted", count = total.unreadable) + "\n");
    }
    text
}

/// The flags with which `clean` would free more.
fn savings_table(scan: &Scan) -> Table {
    let mut table = Table::new([
        right(tr!("scan-report-column-also-frees")),
        tr!("scan-report-column-flag"),
        clippable(tr!("scan-report-column-what-goes")),
    ]);
    for saving in &scan.savings {
        table.row([Size(saving.bytes).to_string(), saving.flags.clone(), saving.what.text().message.local().into()]);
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
    Some(format!("\n{}\n", tr!("scan-report-next", command)))
}

/// Advice on how to clean while agents are running, or `None` if no agent is running.
pub fn running(scan: &Scan) -> Option<Phrase> {
    if scan.running.is_empty() {
        return None;
    }
    let count = scan.running.len();
    let agents = listed(scan.running.iter().map(ToString::to_string));
    // The estimates are only good to about a tenth, so nine tenths count as all.
    let live_frees_all = scan.live_bytes >= scan.reclaimable_bytes() / 10 * 9;
    let advice = if live_frees_all {
        phrase!("scan-report-stop-or-go-live", agents, count)
    } else if scan.live_bytes == 0 {
        phrase!("scan-report-has-to-stop", agents, count)
    } else {
        let size = Size(scan.live_bytes);
        phrase!("scan-report-live-frees-some", agents, count, size)
    };
    Some(advice)
}

fn file_tree(scan: &Scan) -> Table {
    let mut tree = Table::new([
        right(tr!("actions-column-size")),
        right(tr!("scan-report-column-files")),
        tr!("scan-report-column-path"),
    ]);
    for root in &scan.footprint.trees {
        tree.row([Size(root.bytes).to_string(), tr!("words-number", count = root.files), root.name.clone()]);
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
        tree.row([
            Size(child.bytes).to_string(),
            tr!("words-number", count = child.files),
            format!("{indent}{branch}{}", child.name),
        ]);
        add_children(tree, child, &format!("{indent}{continuation}"));
    }
    if !rest.is_empty() {
        let bytes = rest.iter().map(|child| child.bytes).sum();
        let files: u64 = rest.iter().map(|child| child.files).sum();
        tree.row([
            Size(bytes).to_string(),
            tr!("words-number", count = files),
            format!("{indent}└─ {}", tr!("scan-report-more", count = rest.len())),
        ]);
    }
}

/// The largest tables of a database and its unused space, under the database's path.
fn database_tables(database: &Database, home: &Home) -> String {
    let mut list = Table::new([
        right(tr!("actions-column-size")),
        right(tr!("scan-report-column-rows")),
        tr!("scan-report-column-table"),
    ]);
    let (shown, rest) = database.tables.split_at(TABLES_SHOWN.min(database.tables.len()));
    for table in shown {
        list.row([Size(table.bytes).to_string(), tr!("words-number", count = table.rows), table.name.clone()]);
    }
    if !rest.is_empty() {
        let bytes = rest.iter().map(|table| table.bytes).sum();
        let rows: u64 = rest.iter().map(|table| table.rows).sum();
        list.row([
            Size(bytes).to_string(),
            tr!("words-number", count = rows),
            tr!("scan-report-more", count = rest.len()),
        ]);
    }
    // Holes are free pages whose disk space has already been given back.
    let hole_bytes = database.hole_bytes.unwrap_or(0);
    let free_bytes = database.pages.free_bytes().saturating_sub(hole_bytes);
    if free_bytes > 0 {
        list.row([Size(free_bytes).to_string(), "-".into(), tr!("scan-report-free-pages")]);
    }
    if hole_bytes > 0 {
        list.row([Size(hole_bytes).to_string(), "-".into(), tr!("scan-report-holes")]);
    }
    format!("{} ({})\n{list}", one_line(&home.shown(&database.path)), database.generation)
}

/// Says whether redundant events are blocked, and how fast they make the database grow.
/// `agent_flag` selects the database's agent in a suggested command.
fn event_growth(database: &Database, agent_flag: &str) -> String {
    if database.event_block == EventBlock::Needless {
        return String::new();
    }
    let rate = database.event_bytes_a_day.map(Size);
    if database.event_block == EventBlock::On {
        return match rate {
            Some(rate) => tr!("scan-report-events-blocked-since", rate) + "\n",
            None => tr!("scan-report-events-blocked") + "\n",
        };
    }
    if database.is_synced {
        return tr!("scan-report-events-needed") + "\n";
    }
    if database.event_block == EventBlock::Lost {
        return tr!("scan-report-events-block-lost", agent_flag) + "\n";
    }
    match rate {
        Some(rate) => tr!("scan-report-events-grow", rate, agent_flag) + "\n",
        None => tr!("scan-report-events-not-blocked", agent_flag) + "\n",
    }
}
