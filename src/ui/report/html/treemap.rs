//! The home as nested lists, from which the page's script draws the treemap.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::markup::{self, Markup, html};
use crate::engine::footprint::Node;
use crate::engine::scan::Scan;
use crate::model::Database;
use crate::model::text::counted;
use crate::model::units::Size;

/// More entries than this in one folder would be specks.
const ENTRIES_SHOWN: usize = 40;

const FREE_PAGES: &str = "striped";

type Insides = HashMap<PathBuf, Vec<Node>>;

pub fn section(scan: &Scan, insides: &Insides) -> Markup {
    let databases: Vec<&Database> = scan.surveys.iter().flat_map(|survey| &survey.databases).collect();
    let trees = scan.footprint.trees.iter().map(|tree| entry(tree, Path::new(""), &databases, insides));
    // One entry for each colour.
    let mut legend: Vec<(&str, Vec<&str>, u64)> = Vec::new();
    for category in scan.categories().into_iter().filter(|category| category.bytes > 0) {
        match legend.iter_mut().find(|(known, ..)| *known == hue(category.name)) {
            Some((_, names, bytes)) => (_, *bytes) = (names.push(category.name), *bytes + category.bytes),
            None => legend.push((hue(category.name), vec![category.name], category.bytes)),
        }
    }
    let free = databases.iter().map(|database| database.pages.free_bytes()).sum();
    legend.extend((free > 0).then(|| (FREE_PAGES, vec!["free pages in the database"], free)));
    let categories = legend.into_iter().map(|(hue, names, bytes)| {
        html!(
            "<li><i class=\"swatch {hue}\"></i>{name} <b>{size}</b></li>",
            hue = hue,
            name = names.join(", "),
            size = Size(bytes)
        )
    });
    let body = html!(
        r#"<nav id="trail"></nav><div id="treemap" hidden></div>
<ul class="legend">{categories}</ul>
<details id="as-list" open><summary>As a list</summary><ul id="tree">
{trees}</ul></details>
"#,
        categories = Markup::from_iter(categories),
        trees = Markup::from_iter(trees)
    );
    markup::section("home", "The home", "Each area is a file, a folder or a table, by its size on disk.", body)
}

/// The same kind of thing has the same colour, whichever agent's it is.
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

fn entry(node: &Node, above: &Path, databases: &[&Database], insides: &Insides) -> Markup {
    let (path, hue) = (above.join(&node.name), hue(node.category));
    let all = insides.get(&path).filter(|_| node.children.is_empty()).unwrap_or(&node.children);
    let (shown, rest) = all.split_at(all.len().min(ENTRIES_SHOWN));
    let mut children: Vec<_> = shown.iter().map(|child| entry(child, &path, databases, insides)).collect();
    if !rest.is_empty() {
        let bytes = rest.iter().map(|child| child.bytes).sum();
        children.push(item(&format!("({} more)", rest.len()), bytes, "", hue, Vec::new()));
    }
    if let Some(database) = databases.iter().find(|database| database.path == path) {
        let tables = database.tables.iter();
        children
            .extend(tables.map(|table| item(&table.name, table.bytes, &counted(table.rows, "row"), hue, Vec::new())));
        children.push(item("(free pages)", database.pages.free_bytes(), "", FREE_PAGES, Vec::new()));
    }
    item(
        &node.name,
        node.bytes,
        &if node.files > 1 { counted(node.files, "file") } else { String::new() },
        hue,
        children,
    )
}

fn item(name: &str, bytes: u64, count: &str, hue: &str, children: Vec<Markup>) -> Markup {
    if bytes == 0 {
        return Markup::default();
    }
    let list = (!children.is_empty()).then(|| html!("<ul>\n{all}</ul>", all = Markup::from_iter(children)));
    html!(
        "<li data-bytes=\"{bytes}\" data-hue=\"{hue}\"><span>{name}</span> <b>{size}</b> <small>{count}</small>{list}</li>\n",
        bytes = bytes,
        hue = hue,
        name = name,
        size = Size(bytes),
        count = count,
        list = list.unwrap_or_default()
    )
}
