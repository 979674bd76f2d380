//! Where the space is: the home as a tree, opened up as far as the agents' folders go.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Janitor;
use super::left_alone::{self, Holding};
use crate::agents::Agent;
use crate::model::{Item, Kind, Place, Remark, Stat};
use crate::sys::{Meter, Usage};

const OTHER: &str = "other";

/// A file or folder in the tree, with the totals of everything below it.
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
    /// What each agent has, by its title.
    pub holdings: BTreeMap<&'static str, Holding>,
}

/// What is known about a folder or file of an agent, and holds for everything below it.
#[derive(Clone, Copy)]
struct Root {
    category: &'static str,
    /// The title of the agent that it belongs to.
    owner: Option<&'static str>,
    /// Why no rule takes it.
    left_alone: Option<Remark>,
}

impl Root {
    fn without_owner(category: &'static str) -> Self {
        Self { category, owner: None, left_alone: None }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    TopOfTree,
    Inside,
}

/// One walk over the disk. It goes into a folder only if a root or a part that is left alone lies below.
#[derive(Default)]
struct Walk {
    /// The roots that no tree has reached yet.
    unreached: BTreeMap<PathBuf, Root>,
    /// The parts that agents want left alone, with their reasons, until the walk reaches them.
    left_alone: BTreeMap<PathBuf, Remark>,
    temp_folder: Option<PathBuf>,
    meter: Meter,
    found: Footprint,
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
        let mut walk = Walk { temp_folder: janitor.home.tmp.clone(), ..Walk::default() };
        let mut roots = Vec::new();
        for agent in agents {
            let owner = Some(agent.id().title);
            for (path, category) in agent.roots() {
                roots.push((path, Root { category, owner, left_alone: left_alone::reason_for(category) }));
            }
            walk.left_alone.extend(agent.left_alone().into_iter().filter(|(path, _)| path.exists()));
        }
        roots.push((janitor.home.own.clone(), Root::without_owner("janitor")));
        roots.push((janitor.archive.folder().into(), Root::without_owner("archive")));
        if let Some(home) = home {
            roots.push((home, Root::without_owner(OTHER)));
        }
        roots.retain(|(path, _)| path.exists());

        // The roots are walked from the end of this list, the home first and then the outermost, so that a root inside
        // another becomes a part of its tree.
        roots.sort_by_key(|(path, _)| {
            let is_home = Some(path) == janitor.home.dir.as_ref();
            (is_home, Reverse(path.components().count()))
        });
        walk.unreached = roots.iter().cloned().collect();
        for (path, _) in roots.into_iter().rev() {
            let Some(root) = walk.unreached.remove(&path) else { continue };
            let Ok(stat) = Stat::of(&path) else { continue };
            let place = if stat.kind == Kind::Folder { Place::root(&path) } else { Place::of_file(&path) };
            let tree = walk.visit(&Item { place, stat }, root, Position::TopOfTree);
            walk.found.trees.push(Node { name: path.display().to_string(), ..tree });
        }
        walk.found
    }

    pub fn total(&self) -> Usage {
        let mut total = Usage::default();
        for usage in self.categories.values() {
            total += *usage;
        }
        total
    }
}

/// The entries of a folder that the tree shows only as a whole, largest first.
pub fn inside(folder: &Path, category: &'static str) -> Vec<Node> {
    let Ok(stat) = Stat::of(folder) else {
        return Vec::new();
    };
    let item = Item { place: Place::root(folder), stat };
    Walk::default().visit(&item, Root::without_owner(category), Position::TopOfTree).children
}

impl Walk {
    /// Measures `item`, which lies in `root` unless it is a root itself, and adds it to the totals.
    fn visit(&mut self, item: &Item, mut root: Root, position: Position) -> Node {
        let path = item.place.path();
        // A link is not followed here, so a root that is one stays unreached and becomes a tree of its own.
        if item.stat.kind != Kind::Other {
            root = self.unreached.remove(&path).unwrap_or(root);
            root.left_alone = self.left_alone.remove(&path).or(root.left_alone);
        }

        let mut children = Vec::new();
        let is_opened =
            item.stat.kind == Kind::Folder && (position == Position::TopOfTree || self.has_root_below(&path));
        let usage = if is_opened { self.visit_children(item, root, &mut children) } else { self.meter.measure(item) };
        *self.found.categories.entry(root.category).or_default() += usage;
        if let Some(owner) = root.owner {
            self.found.holdings.entry(owner).or_default().add(&path, usage.bytes, root.category, root.left_alone);
        }

        children.sort_by_key(|child| Reverse(child.bytes));
        let bytes = usage.bytes + children.iter().map(|child| child.bytes).sum::<u64>();
        let files = usage.files + children.iter().map(|child| child.files).sum::<u64>();
        let name = item.place.name().into_owned();
        if position == Position::Inside {
            // An agent's part of the temp folder has a root for each session, which is too much detail for the tree.
            if root.owner.is_some() && self.temp_folder.as_deref() == path.ancestors().nth(2) {
                children.clear();
            }
            // `.local/share/opencode` reads better than three levels with one entry each.
            if children.len() == 1 {
                let only_child = children.remove(0);
                return Node { name: format!("{name}/{}", only_child.name), bytes, ..only_child };
            }
        }
        Node { name, category: root.category, bytes, files, children }
    }

    /// Adds a node for each entry of the folder to `children`. Returns what the folder takes without its entries.
    fn visit_children(&mut self, folder: &Item, root: Root, children: &mut Vec<Node>) -> Usage {
        let listing = folder.place.list();
        for child in listing.iter().flatten() {
            // Another disk that is mounted here counts only if an agent uses it.
            if !child.stat.is_mount || self.has_root_below(&child.place.path()) {
                children.push(self.visit(child, root, Position::Inside));
            }
        }
        Usage { bytes: folder.stat.disk, unreadable: listing.is_err().into(), ..Usage::default() }
    }

    /// Whether an unreached root, or a part that is left alone, lies at or below `path`.
    fn has_root_below(&self, path: &Path) -> bool {
        has_key_below(&self.unreached, path) || has_key_below(&self.left_alone, path)
    }
}

/// Paths sort by their components, so if any key lies below `path`, the first one from `path` on does.
fn has_key_below<T>(map: &BTreeMap<PathBuf, T>, path: &Path) -> bool {
    let mut from_path = map.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
    from_path.next().is_some_and(|(key, _)| key.starts_with(path))
}
