//! The section on the home's files: nested lists, from which the page's script draws a treemap.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use maud::{Markup, html};

use super::parts;
use crate::engine::footprint::Node;
use crate::engine::scan::Scan;
use crate::model::Database;
use crate::model::text::{counted, one_line};
use crate::model::units::Size;

/// With more entries than this in one folder, the tiles would be too small to see.
const ENTRIES_SHOWN: usize = 40;

/// The class in `page.css` for the free pages of a database.
const FREE_PAGES_HUE: &str = "striped";

/// One entry of the nested lists: a file, a folder or a table.
struct Item {
    name: String,
    bytes: u64,
    /// How many files or rows it has, in words, or else nothing.
    count: String,
    hue: &'static str,
    children: Vec<Item>,
}

impl Item {
    fn new(name: impl Into<String>, bytes: u64, hue: &'static str) -> Self {
        Self { name: name.into(), bytes, count: String::new(), hue, children: Vec::new() }
    }
}

/// One colour of the legend, with the categories that have it.
struct LegendEntry {
    hue: &'static str,
    names: Vec<&'static str>,
    bytes: u64,
}

/// What is known about the inside of the leaves of the scan's file tree.
struct LeafContents<'a> {
    databases: &'a [&'a Database],
    /// The entries of the folders that the file tree only sums up, by the folder's path.
    folders: &'a HashMap<PathBuf, Vec<Node>>,
}

/// `folders` holds the entries of the folders that the scan's file tree only sums up.
pub fn section(scan: &Scan, folders: &HashMap<PathBuf, Vec<Node>>) -> Markup {
    let databases: Vec<&Database> = scan.surveys.iter().flat_map(|survey| &survey.databases).collect();
    let contents = LeafContents { databases: &databases, folders };
    let body = html! {
        nav id="trail" {}
        div id="treemap" hidden {} "\n"
        ul class="legend" {
            @for entry in legend(scan, &databases) {
                li { (parts::swatch(entry.hue)) (entry.names.join(", ")) " " b { (Size(entry.bytes)) } }
            }
        } "\n"
        details id="as-list" open {
            summary { "As a list" }
            ul id="tree" { "\n"
                @for root in &scan.footprint.trees {
                    (list_item(&item_for(root, Path::new(""), &contents)))
                }
            }
        } "\n"
    };
    parts::section("home", "The home", "Each area is a file, a folder or a table, by its size on disk.", body)
}

/// One entry for each colour that is in use.
fn legend(scan: &Scan, databases: &[&Database]) -> Vec<LegendEntry> {
    let mut legend: Vec<LegendEntry> = Vec::new();
    for category in scan.categories().into_iter().filter(|category| category.bytes > 0) {
        let hue = hue(category.name);
        if let Some(entry) = legend.iter_mut().find(|entry| entry.hue == hue) {
            entry.names.push(category.name);
            entry.bytes += category.bytes;
        } else {
            legend.push(LegendEntry { hue, names: vec![category.name], bytes: category.bytes });
        }
    }
    let free_bytes = databases.iter().map(|database| database.pages.free_bytes()).sum();
    if free_bytes > 0 {
        legend.push(LegendEntry { hue: FREE_PAGES_HUE, names: vec!["free pages in the database"], bytes: free_bytes });
    }
    legend
}

/// The class in `page.css` that colours a category. The name of a category may start with its agent, as in
/// `codex-logs`, and the same kind of data gets the same colour for every agent.
fn hue(category: &str) -> &'static str {
    match category.rsplit('-').next() {
        Some("database" | "sessions") => "blue",
        Some("snapshots") => "orange",
        Some("logs") => "yellow",
        Some("output" | "storage" | "media") => "pink",
        Some("caches" | "packages") => "teal",
        Some("archive" | "janitor") => "green",
        Some("other" | "config") => "grey",
        _ => "violet",
    }
}

/// The item for a file or folder inside the folder `parent`, with the items for all that is in it.
fn item_for(node: &Node, parent: &Path, contents: &LeafContents) -> Item {
    let path = parent.join(&node.name);
    let hue = hue(node.category);
    let mut item = Item::new(&node.name, node.bytes, hue);
    if node.files > 1 {
        item.count = counted(node.files, "file");
    }

    let children = match contents.folders.get(&path) {
        Some(entries) if node.children.is_empty() => entries,
        _ => &node.children,
    };
    let (shown, rest) = children.split_at(children.len().min(ENTRIES_SHOWN));
    for child in shown {
        item.children.push(item_for(child, &path, contents));
    }
    if !rest.is_empty() {
        let bytes = rest.iter().map(|child| child.bytes).sum();
        item.children.push(Item::new(format!("({} more)", rest.len()), bytes, hue));
    }

    if let Some(database) = contents.databases.iter().find(|database| database.path == path) {
        for table in &database.tables {
            item.children.push(Item { count: counted(table.rows, "row"), ..Item::new(&table.name, table.bytes, hue) });
        }
        item.children.push(Item::new("(free pages)", database.pages.free_bytes(), FREE_PAGES_HUE));
    }
    item
}

/// An item that takes no space is left out. The page's script relies on the order of the elements in each `li`.
fn list_item(item: &Item) -> Markup {
    if item.bytes == 0 {
        return Markup::default();
    }
    html! {
        li data-bytes=(item.bytes) data-hue=(item.hue) {
            span { (one_line(&item.name)) } " "
            b { (Size(item.bytes)) } " "
            small { (item.count) }
            @if !item.children.is_empty() {
                ul { "\n"
                    @for child in &item.children { (list_item(child)) }
                }
            }
        } "\n"
    }
}
