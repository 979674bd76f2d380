//! Sessions under their projects and subagents under their parents: filtered, sorted and folded into rows.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::Session;
use crate::model::text::last_name;
use crate::model::units::Millis;
use crate::plan::Families;
use crate::ui::report::sessions::Order;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    Project(usize),
    Session { at: usize, depth: usize },
}

pub struct Project {
    pub path: String,
    roots: Vec<usize>,
    is_open: bool,
    /// Over the sessions that the filter lets through.
    pub shown: Totals,
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub sessions: usize,
    pub bytes: u64,
    pub trimmable: u64,
    pub last_active: Millis,
}

/// What the tree keeps for each session.
#[derive(Default)]
struct Node {
    /// Title, id and project, in lower case.
    words: String,
    /// With its descendants.
    bytes: u64,
    trimmable: u64,
    is_open: bool,
    is_match: bool,
    has_match_below: bool,
}

pub struct Tree {
    pub sessions: Vec<Session>,
    pub families: Families,
    pub projects: Vec<Project>,
    nodes: Vec<Node>,
    pub filter: String,
    pub order: Order,
    pub rows: Vec<Row>,
    pub cursor: usize,
    /// The first row on the screen.
    pub top: usize,
}

impl Project {
    pub fn name(&self) -> &str {
        if self.path.is_empty() { "(no project)" } else { last_name(&self.path) }
    }
}

impl Tree {
    pub fn new(sessions: Vec<Session>, order: Order) -> Self {
        let families = Families::of(&sessions);
        let node = |Session { info, size, trimmable, .. }: &Session| Node {
            words: format!("{}\n{}\n{}", info.title.trim(), info.id, info.project).to_lowercase(),
            bytes: size.bytes,
            trimmable: trimmable.bytes,
            ..Node::default()
        };
        let mut nodes: Vec<Node> = sessions.iter().map(node).collect();
        for &child in families.top_down().iter().rev() {
            if let Some(parent) = families.parent(child) {
                nodes[parent].bytes = nodes[parent].bytes.saturating_add(nodes[child].bytes);
                nodes[parent].trimmable += nodes[child].trimmable;
            }
        }
        let mut roots: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        families.roots().for_each(|root| roots.entry(&sessions[root].info.project).or_default().push(root));
        let project =
            |(path, roots): (&str, _)| Project { path: path.into(), roots, is_open: true, shown: Totals::default() };
        let projects = roots.into_iter().map(project).collect();
        let (filter, rows) = (String::new(), Vec::new());
        let mut tree = Self { sessions, families, projects, nodes, filter, order, rows, cursor: 0, top: 0 };
        tree.set_filter(String::new());
        tree
    }

    pub fn current(&self) -> Option<Row> {
        self.rows.get(self.cursor).copied()
    }

    pub fn current_session(&self) -> Option<usize> {
        match self.current()? {
            Row::Session { at, .. } => Some(at),
            Row::Project(_) => None,
        }
    }

    /// With its descendants.
    pub fn bytes(&self, at: usize) -> u64 {
        self.nodes[at].bytes
    }

    pub fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.families.parent(at), |&child| self.families.parent(child))
    }

    /// `None` for a row with nothing under it.
    pub fn is_open(&self, row: Row) -> Option<bool> {
        match row {
            Row::Project(project) => Some(self.projects[project].is_open),
            Row::Session { at, .. } => (!self.families.children(at).is_empty()).then_some(self.nodes[at].is_open),
        }
    }

    /// The sessions that match the filter, of one project or of all. Not the parents that only lead to them.
    pub fn matches(&self, only: Option<usize>) -> Vec<usize> {
        let projects = only.map_or(&self.projects[..], |project| &self.projects[project..=project]);
        let members = projects.iter().flat_map(|project| &project.roots).flat_map(|&root| self.families.family(root));
        members.filter(|&at| self.nodes[at].is_match).collect()
    }

    /// Keeps the sessions that have every word of `filter`, opens the way to them, and goes to the first.
    pub fn set_filter(&mut self, filter: String) {
        let lower = filter.to_lowercase();
        for node in &mut self.nodes {
            node.is_match = lower.split_whitespace().all(|word| node.words.contains(word));
            node.has_match_below = false;
        }
        for &at in self.families.top_down().iter().rev() {
            self.nodes[at].is_open = self.nodes[at].has_match_below && !self.nodes[at].is_match;
            if let Some(parent) = self.families.parent(at) {
                self.nodes[parent].has_match_below |= self.nodes[at].is_match || self.nodes[at].has_match_below;
            }
        }
        self.projects.iter_mut().for_each(|project| project.is_open = true);
        self.filter = filter;
        self.arrange();
        let is_match = |row: &Row| matches!(*row, Row::Session { at, .. } if self.nodes[at].is_match);
        (self.cursor, self.top) = (self.rows.iter().position(is_match).unwrap_or(0), 0);
    }

    pub fn next_order(&mut self) {
        self.order = match self.order {
            Order::Size => Order::Oldest,
            Order::Oldest => Order::Recent,
            Order::Recent => Order::Title,
            Order::Title => Order::Size,
        };
        self.arrange();
        (self.cursor, self.top) = (self.rows.len().saturating_sub(1).min(1), 0);
    }

    /// Opens or closes the row under the cursor. Closing one that is closed goes to the row that it is under.
    pub fn fold(&mut self, open: bool) {
        let Some(row) = self.current() else { return };
        if !open && self.is_open(row) != Some(true) {
            let level = |row: &Row| if let Row::Session { depth, .. } = row { depth + 1 } else { 0 };
            let above = self.rows[..self.cursor].iter().rposition(|other| level(other) < level(&row));
            self.cursor = above.unwrap_or(self.cursor);
            return;
        }
        match row {
            Row::Project(project) => self.projects[project].is_open = open,
            Row::Session { at, .. } => self.nodes[at].is_open = open,
        }
        self.arrange();
    }

    /// Closes every project, or opens them all if they are closed.
    pub fn fold_projects(&mut self) {
        let heading = self.rows.iter().take(self.cursor + 1).copied().rfind(|row| matches!(row, Row::Project(_)));
        let open = !self.rows.iter().any(|row| matches!(row, Row::Session { .. }));
        self.projects.iter_mut().for_each(|project| project.is_open = open);
        self.arrange();
        self.cursor = self.rows.iter().position(|row| Some(*row) == heading).unwrap_or(0);
    }

    fn is_shown(&self, at: usize) -> bool {
        self.nodes[at].is_match || self.nodes[at].has_match_below
    }

    fn totals(&self, at: usize) -> Totals {
        let Node { bytes, trimmable, .. } = self.nodes[at];
        Totals { sessions: 1, bytes, trimmable, last_active: self.families.last_active(at) }
    }

    fn sort<'a, T>(&self, items: &mut [T], describe: impl Fn(&T) -> (Totals, &'a str)) {
        match self.order {
            Order::Size => items.sort_by_key(|item| Reverse(describe(item).0.bytes)),
            Order::Oldest => items.sort_by_key(|item| describe(item).0.last_active),
            Order::Recent => items.sort_by_key(|item| Reverse(describe(item).0.last_active)),
            Order::Title => items.sort_by_key(|item| describe(item).1),
        }
    }

    fn arrange(&mut self) {
        for project in 0..self.projects.len() {
            let roots = self.projects[project].roots.iter().filter(|&&root| self.is_shown(root));
            let shown = roots.map(|&root| self.totals(root)).fold(Totals::default(), |sum, one| Totals {
                sessions: sum.sessions + 1,
                bytes: sum.bytes.saturating_add(one.bytes),
                trimmable: sum.trimmable + one.trimmable,
                last_active: sum.last_active.max(one.last_active),
            });
            self.projects[project].shown = shown;
        }
        let names: Vec<String> = self.projects.iter().map(|project| project.name().to_lowercase()).collect();
        let mut projects: Vec<usize> = (0..names.len()).filter(|&at| self.projects[at].shown.sessions > 0).collect();
        self.sort(&mut projects, |&at| (self.projects[at].shown, &names[at]));
        let mut rows = Vec::new();
        for project in projects {
            rows.push(Row::Project(project));
            if self.projects[project].is_open {
                self.add_sessions(&self.projects[project].roots, &mut rows);
            }
        }
        self.rows = rows;
    }

    fn add_sessions(&self, roots: &[usize], rows: &mut Vec<Row>) {
        let last_first = |siblings: &[usize], depth: usize, whole: bool| {
            let mut siblings: Vec<usize> = siblings.iter().copied().filter(|&at| whole || self.is_shown(at)).collect();
            self.sort(&mut siblings, |&at| (self.totals(at), &self.nodes[at].words));
            siblings.into_iter().rev().map(move |at| (at, depth, whole || self.nodes[at].is_match))
        };
        let mut stack: Vec<_> = last_first(roots, 0, false).collect();
        while let Some((at, depth, whole)) = stack.pop() {
            rows.push(Row::Session { at, depth });
            if self.nodes[at].is_open {
                stack.extend(last_first(self.families.children(at), depth + 1, whole));
            }
        }
    }
}
