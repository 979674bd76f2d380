//! Where the space is: the home as a tree, opened up as far as the agents' folders go.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Janitor;
use super::left_alone::{self, Holding};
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
    /// By the agent's title.
    pub holdings: BTreeMap<&'static str, Holding>,
}

#[derive(Clone, Copy)]
struct Root {
    category: &'static str,
    /// The title of the agent whose it is.
    owner: Option<&'static str>,
    /// Why no rule takes it.
    left_alone: Option<crate::model::Remark>,
}

impl Root {
    fn of_nobody(category: &'static str) -> Self {
        Self { category, owner: None, left_alone: None }
    }
}

#[derive(Default)]
struct Walk {
    /// The roots that no tree has reached yet.
    unreached: BTreeMap<PathBuf, Root>,
    reasons: BTreeMap<PathBuf, crate::model::Remark>,
    /// The temp folder has a root for each session, which is too fine for the tree.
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
        let (mut walk, mut roots) = (Walk { temp_folder: janitor.home.tmp.clone(), ..Walk::default() }, Vec::new());
        for agent in agents {
            let owner = Some(agent.id().title);
            let root = |category| Root { category, owner, left_alone: left_alone::reason_for(category) };
            roots.extend(agent.roots().into_iter().map(|(path, category)| (path, root(category))));
            walk.reasons.extend(agent.left_alone().into_iter().filter(|(path, _)| path.exists()));
        }
        let own = [(janitor.home.own.clone(), "janitor"), (janitor.archive.folder().into(), "archive")];
        let unowned = own.into_iter().chain(home.map(|home| (home, OTHER)));
        roots.extend(unowned.map(|(path, category)| (path, Root::of_nobody(category))));
        roots.retain(|(path, _)| path.exists());
        // Outermost last, and the home last of all.
        roots.sort_by_key(|(path, _)| {
            (Some(path) == janitor.home.dir.as_ref(), std::cmp::Reverse(path.components().count()))
        });
        walk.unreached = roots.iter().cloned().collect();
        for (path, _) in roots.into_iter().rev() {
            let Some(root) = walk.unreached.remove(&path) else { continue };
            let Ok(stat) = Stat::of(&path) else { continue };
            let place = if stat.kind == Kind::Folder { Place::root(&path) } else { Place::of_file(&path) };
            let tree = Node { name: path.display().to_string(), ..walk.visit(&Item { place, stat }, root, true) };
            walk.found.trees.push(tree);
        }
        walk.found
    }

    pub fn total(&self) -> Usage {
        let mut total = Usage::default();
        self.categories.values().for_each(|usage| total += *usage);
        total
    }
}

/// The entries of a folder that the tree has as a whole, largest first.
pub fn inside(folder: &Path, category: &'static str) -> Vec<Node> {
    let (mut walk, root) = (Walk::default(), Root::of_nobody(category));
    let item = |stat| Item { place: Place::root(folder), stat };
    Stat::of(folder).map(|stat| walk.visit(&item(stat), root, true).children).unwrap_or_default()
}

impl Walk {
    fn leads_to_a_root(&self, path: &Path) -> bool {
        let from = (Bound::Included(path), Bound::Unbounded);
        let is_below = |next: Option<&PathBuf>| next.is_some_and(|next| next.starts_with(path));
        is_below(self.unreached.range::<Path, _>(from).next().map(|(root, _)| root))
            || is_below(self.reasons.range::<Path, _>(from).next().map(|(part, _)| part))
    }

    fn visit(&mut self, item: &Item, mut root: Root, is_top: bool) -> Node {
        let path = item.place.path();
        // Only the top of a tree is followed if it is a link, so a linked root becomes a tree of its own.
        if item.stat.kind != Kind::Other {
            root = self.unreached.remove(&path).unwrap_or(root);
            root.left_alone = self.reasons.remove(&path).or(root.left_alone);
        }
        let mut children = Vec::new();
        let own = if item.stat.kind == Kind::Folder && (is_top || self.leads_to_a_root(&path)) {
            let listing = item.place.list();
            for child in listing.iter().flatten() {
                if !child.stat.is_mount || self.leads_to_a_root(&child.place.path()) {
                    children.push(self.visit(child, root, false));
                }
            }
            Usage { bytes: item.stat.disk, unreadable: listing.is_err().into(), ..Usage::default() }
        } else {
            self.meter.measure(item)
        };
        *self.found.categories.entry(root.category).or_default() += own;
        if let Some(owner) = root.owner {
            self.found.holdings.entry(owner).or_default().add(&path, own.bytes, root.category, root.left_alone);
        }
        children.sort_by_key(|child| std::cmp::Reverse(child.bytes));
        let (bytes, files) = children
            .iter()
            .fold((own.bytes, own.files), |(bytes, files), child| (bytes + child.bytes, files + child.files));
        let name = item.place.name().into_owned();
        if !is_top && self.temp_folder.as_deref() == path.ancestors().nth(2) && root.owner.is_some() {
            children.clear();
        }
        // `.local/share/opencode` reads better than three levels with one entry each.
        if !is_top && children.len() == 1 {
            let only = children.remove(0);
            return Node { name: format!("{name}/{}", only.name), bytes, ..only };
        }
        Node { name, category: root.category, bytes, files, children }
    }
}
