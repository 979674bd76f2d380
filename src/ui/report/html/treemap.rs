//! The home as nested lists, from which the page's script draws the treemap.

use std::path::Path;

use super::markup::{self, Markup, html};
use crate::engine::footprint::Node;
use crate::engine::scan::Scan;
use crate::model::Database;
use crate::model::text::counted;
use crate::model::units::Size;

/// More entries than this in one folder would be specks.
const ENTRIES_SHOWN: usize = 40;

pub fn section(scan: &Scan) -> Markup {
    let databases: Vec<&Database> = scan.surveys.iter().flat_map(|survey| &survey.databases).collect();
    let trees = scan.footprint.trees.iter().map(|tree| entry(tree, Path::new(""), &databases));
    let categories = scan.categories().into_iter().filter(|category| category.files > 0).map(|category| {
        html!(
            "<li><i class=\"swatch {hue}\"></i>{name} <b>{size}</b></li>",
            hue = hue(category.name),
            name = category.name,
            size = Size(category.bytes)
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

fn entry(node: &Node, above: &Path, databases: &[&Database]) -> Markup {
    let (path, hue) = (above.join(&node.name), hue(node.category));
    let (shown, rest) = node.children.split_at(node.children.len().min(ENTRIES_SHOWN));
    let mut children: Vec<_> = shown.iter().map(|child| entry(child, &path, databases)).collect();
    if !rest.is_empty() {
        let bytes = rest.iter().map(|child| child.bytes).sum();
        children.push(item(&format!("({} more)", rest.len()), bytes, "", hue, Vec::new()));
    }
    if let Some(database) = databases.iter().find(|database| database.path == path) {
        let tables = database.tables.iter();
        children
            .extend(tables.map(|table| item(&table.name, table.bytes, &counted(table.rows, "row"), hue, Vec::new())));
        children.push(item("(free pages)", database.pages.free_bytes(), "", "grey", Vec::new()));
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
