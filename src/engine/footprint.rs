//! Where the space is: the home as a tree, opened up as far as the agents' folders go.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Janitor;
use crate::agents::Agent;
use crate::model::{Item, Kind, Place, Stat};
use crate::sys::{Meter, Usage};

const OTHER: &str = "other";

#[derive(Debug, Serialize)]
pub struct Node {
    pub name: String,
    pub category: &'static str,
    pub bytes: u64,
    pub files: u64,
    /// Largest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<Node>,
}

#[derive(Debug, Default)]
pub struct Footprint {
    /// The home, then each folder of an agent that is not inside it.
    pub trees: Vec<Node>,
    pub categories: BTreeMap<&'static str, Usage>,
}

struct Walk {
    /// The roots that no tree has reached yet.
    unreached: Vec<(PathBuf, &'static str)>,
    meter: Meter,
    categories: BTreeMap<&'static str, Usage>,
}

impl Footprint {
    pub fn of_home(janitor: &Janitor) -> Self {
        Self::measure(janitor, janitor.every_agent(), janitor.home.dir.clone())
    }

    /// Only the selected agents, without the rest of the home, which may hold whole projects.
    pub fn of_agents(janitor: &Janitor) -> Self {
        Self::measure(janitor, janitor.agents.iter().map(Box::as_ref), None)
    }

    fn measure<'a>(janitor: &Janitor, agents: impl Iterator<Item = &'a dyn Agent>, home: Option<PathBuf>) -> Self {
        let mut unreached: Vec<_> = agents.flat_map(Agent::roots).collect();
        unreached.extend([(janitor.home.own.clone(), "janitor"), (janitor.archive.folder().into(), "archive")]);
        unreached.extend(home.map(|home| (home, OTHER)));
        unreached.retain(|(path, _)| path.exists());
        // Outermost last, and the home last of all.
        unreached.sort_by_key(|(path, _)| {
            (Some(path) == janitor.home.dir.as_ref(), std::cmp::Reverse(path.components().count()))
        });
        let mut walk = Walk { unreached, meter: Meter::default(), categories: BTreeMap::new() };
        let mut trees = Vec::new();
        while let Some((path, category)) = walk.unreached.pop() {
            let Ok(stat) = Stat::of(&path) else { continue };
            let place = if stat.kind == Kind::Folder { Place::root(&path) } else { Place::of_file(&path) };
            trees.push(Node { name: path.display().to_string(), ..walk.visit(&Item { place, stat }, category, true) });
        }
        Self { trees, categories: walk.categories }
    }

    pub fn total(&self) -> Usage {
        let mut total = Usage::default();
        self.categories.values().for_each(|usage| total += *usage);
        total
    }
}

/// The entries of a folder that the tree has as a whole, largest first.
pub fn inside(folder: &Path, category: &'static str) -> Vec<Node> {
    let mut walk = Walk { unreached: Vec::new(), meter: Meter::default(), categories: BTreeMap::new() };
    let item = |stat| Item { place: Place::root(folder), stat };
    Stat::of(folder).map(|stat| walk.visit(&item(stat), category, true).children).unwrap_or_default()
}

impl Walk {
    fn leads_to_a_root(&self, path: &Path) -> bool {
        self.unreached.iter().any(|(root, _)| root.starts_with(path))
    }

    fn visit(&mut self, item: &Item, mut category: &'static str, is_top: bool) -> Node {
        let path = item.place.path();
        // Only the top of a tree is followed if it is a link, so a linked root becomes a tree of its own.
        if item.stat.kind != Kind::Other {
            self.unreached.extract_if(.., |(root, _)| *root == path).for_each(|(_, own)| category = own);
        }
        let mut children = Vec::new();
        let own = if item.stat.kind == Kind::Folder && (is_top || self.leads_to_a_root(&path)) {
            let listing = item.place.list();
            for child in listing.iter().flatten() {
                if !child.stat.is_mount || self.leads_to_a_root(&child.place.path()) {
                    children.push(self.visit(child, category, false));
                }
            }
            Usage { bytes: item.stat.disk, unreadable: listing.is_err().into(), ..Usage::default() }
        } else {
            self.meter.measure(item)
        };
        *self.categories.entry(category).or_default() += own;
        children.sort_by_key(|child| std::cmp::Reverse(child.bytes));
        let (bytes, files) = children
            .iter()
            .fold((own.bytes, own.files), |(bytes, files), child| (bytes + child.bytes, files + child.files));
        let name = item.place.name().into_owned();
        // `.local/share/opencode` reads better than three levels with one entry each.
        if !is_top && children.len() == 1 {
            let only = children.remove(0);
            return Node { name: format!("{name}/{}", only.name), bytes, ..only };
        }
        Node { name, category, bytes, files, children }
    }
}
