//! The list of sessions as a tree: sessions under their projects, and subagents under their parents.
//!
//! The tree is filtered, sorted and collapsed into the flat list of rows that the screen shows. A session is given by
//! its index in [`Tree::sessions`], and a project by its index in [`Tree::projects`].

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::Session;
use crate::model::text::last_name;
use crate::model::units::Millis;
use crate::plan::Families;
use crate::ui::report::sessions::Order;
use crate::ui::wording::tr;

/// One line of the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    Project(usize),
    /// `depth` is the number of the session's ancestors.
    Session {
        index: usize,
        depth: usize,
    },
}

impl Row {
    /// How deeply the row is nested. A project is at level 0.
    fn level(self) -> usize {
        match self {
            Self::Project(_) => 0,
            Self::Session { depth, .. } => depth + 1,
        }
    }
}

/// Whether the rows under a row are shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expansion {
    /// There are no rows under it.
    Leaf,
    Expanded,
    Collapsed,
}

/// A folder in which the agent has worked.
pub struct Project {
    pub path: String,
    /// The project's sessions that have no parent.
    roots: Vec<usize>,
    is_expanded: bool,
    /// The totals of the sessions that the filter lets through.
    pub shown: Totals,
}

impl Project {
    pub fn name(&self) -> Cow<'_, str> {
        if self.path.is_empty() { tr!("pick-list-no-project").into() } else { last_name(&self.path).into() }
    }
}

/// Sums over some sessions. Their subagents add to the sizes, but not to the count.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub sessions: usize,
    pub bytes: u64,
    pub trimmable: u64,
    pub last_active: Millis,
}

impl Totals {
    pub fn include(&mut self, other: Self) {
        self.sessions += other.sessions;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.trimmable += other.trimmable;
        self.last_active = self.last_active.max(other.last_active);
    }
}

/// What the tree keeps for each session.
#[derive(Default)]
struct Node {
    /// The title, id and project in lower case. The filter searches this, and the order by title sorts by it.
    search_text: String,
    /// The size of the session and its descendants.
    bytes: u64,
    /// What a trim would take from the session and its descendants.
    trimmable: u64,
    is_expanded: bool,
    matches_filter: bool,
    has_matching_descendant: bool,
}

impl Node {
    fn new(session: &Session) -> Self {
        let info = &session.info;
        Self {
            search_text: format!("{}\n{}\n{}", info.title.trim(), info.id, info.project).to_lowercase(),
            bytes: session.size.bytes,
            trimmable: session.trimmable.bytes,
            ..Self::default()
        }
    }
}

/// What a project or a session is sorted by.
struct SortKey<'a> {
    totals: Totals,
    name: &'a str,
}

/// A session that is waiting to get its row.
struct PendingRow {
    index: usize,
    depth: usize,
    /// Whether an ancestor matches the filter. All descendants of a match can be shown.
    is_under_match: bool,
}

/// The sessions of one tab, with the filter, order and cursor of their list.
pub struct Tree {
    pub sessions: Vec<Session>,
    pub families: Families,
    pub projects: Vec<Project>,
    /// One node for each session, by the same index.
    nodes: Vec<Node>,
    pub filter: String,
    pub order: Order,
    pub rows: Vec<Row>,
    /// The index of the row under the cursor.
    pub cursor: usize,
    /// The index of the first row on the screen.
    pub top: usize,
}

impl Tree {
    pub fn new(sessions: Vec<Session>, order: Order) -> Self {
        let families = Families::of(&sessions);
        let mut tree = Self {
            nodes: build_nodes(&sessions, &families),
            projects: group_by_project(&sessions, &families),
            sessions,
            families,
            filter: String::new(),
            order,
            rows: Vec::new(),
            cursor: 0,
            top: 0,
        };
        // The empty filter matches every session, and setting it builds the rows.
        tree.set_filter(String::new());
        tree
    }

    /// The row under the cursor.
    pub fn current(&self) -> Option<Row> {
        self.rows.get(self.cursor).copied()
    }

    /// The session under the cursor, if the cursor is on one.
    pub fn current_session(&self) -> Option<usize> {
        match self.current()? {
            Row::Session { index, .. } => Some(index),
            Row::Project(_) => None,
        }
    }

    /// The size of a session together with its descendants.
    pub fn family_bytes(&self, index: usize) -> u64 {
        self.nodes[index].bytes
    }

    /// The session's parent, then that one's parent, and so on.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.families.parent(index), |&child| self.families.parent(child))
    }

    pub fn expansion(&self, row: Row) -> Expansion {
        let is_expanded = match row {
            Row::Project(project) => self.projects[project].is_expanded,
            Row::Session { index, .. } if self.families.children(index).is_empty() => return Expansion::Leaf,
            Row::Session { index, .. } => self.nodes[index].is_expanded,
        };
        if is_expanded { Expansion::Expanded } else { Expansion::Collapsed }
    }

    /// The sessions that match the filter, in one project or, given `None`, in all.
    /// A parent that is shown only because a subagent matches is not among them.
    pub fn matches(&self, project: Option<usize>) -> Vec<usize> {
        let projects = match project {
            Some(project) => std::slice::from_ref(&self.projects[project]),
            None => &self.projects,
        };
        let roots = projects.iter().flat_map(|project| &project.roots);
        let sessions = roots.flat_map(|&root| self.families.family(root));
        sessions.filter(|&index| self.nodes[index].matches_filter).collect()
    }

    /// Shows the sessions that contain every word of `filter`, and puts the cursor on the first of them.
    pub fn set_filter(&mut self, filter: String) {
        let words = filter.to_lowercase();
        for node in &mut self.nodes {
            node.matches_filter = words.split_whitespace().all(|word| node.search_text.contains(word));
            node.has_matching_descendant = false;
        }
        // Children come before their parents here, so a match is passed all the way up.
        for &index in self.families.top_down().iter().rev() {
            let node = &mut self.nodes[index];
            // A session that is shown only for a descendant is expanded, so that the match can be seen.
            node.is_expanded = node.has_matching_descendant && !node.matches_filter;
            if self.passes_filter(index)
                && let Some(parent) = self.families.parent(index)
            {
                self.nodes[parent].has_matching_descendant = true;
            }
        }
        for project in &mut self.projects {
            project.is_expanded = true;
        }
        self.filter = filter;
        self.rebuild_rows();
        self.cursor = self.rows.iter().position(|&row| self.is_match(row)).unwrap_or(0);
        self.top = 0;
    }

    fn is_match(&self, row: Row) -> bool {
        match row {
            Row::Project(_) => false,
            Row::Session { index, .. } => self.nodes[index].matches_filter,
        }
    }

    /// Whether the session or one of its descendants matches the filter.
    fn passes_filter(&self, index: usize) -> bool {
        self.nodes[index].matches_filter || self.nodes[index].has_matching_descendant
    }

    /// Switches to the next sort order, and puts the cursor on the row under the first project.
    pub fn next_order(&mut self) {
        self.order = match self.order {
            Order::Size => Order::Oldest,
            Order::Oldest => Order::Recent,
            Order::Recent => Order::Title,
            Order::Title => Order::Size,
        };
        self.rebuild_rows();
        self.cursor = if self.rows.len() > 1 { 1 } else { 0 };
        self.top = 0;
    }

    /// Shows the rows under the row at the cursor.
    pub fn expand(&mut self) {
        let Some(row) = self.current() else { return };
        *self.is_expanded_mut(row) = true;
        self.rebuild_rows();
    }

    /// Hides the rows under the row at the cursor. If none is shown, the cursor moves to the row's parent instead.
    pub fn collapse(&mut self) {
        let Some(row) = self.current() else { return };
        if self.expansion(row) == Expansion::Expanded {
            *self.is_expanded_mut(row) = false;
            self.rebuild_rows();
            return;
        }
        let rows_above = &self.rows[..self.cursor];
        if let Some(parent) = rows_above.iter().rposition(|above| above.level() < row.level()) {
            self.cursor = parent;
        }
    }

    /// Collapses the row at the cursor if it is expanded, and expands it otherwise.
    pub fn toggle_row(&mut self) {
        let Some(row) = self.current() else { return };
        if self.expansion(row) == Expansion::Expanded {
            self.collapse();
        } else {
            self.expand();
        }
    }

    fn is_expanded_mut(&mut self, row: Row) -> &mut bool {
        match row {
            Row::Project(project) => &mut self.projects[project].is_expanded,
            Row::Session { index, .. } => &mut self.nodes[index].is_expanded,
        }
    }

    /// Collapses every project, or expands them all if all are collapsed. The cursor goes to the project it was in.
    pub fn toggle_all_projects(&mut self) {
        let rows_up_to_cursor = self.rows.iter().take(self.cursor + 1);
        let current_project = rows_up_to_cursor.copied().rfind(|row| matches!(row, Row::Project(_)));
        let all_are_collapsed = self.rows.iter().all(|row| matches!(row, Row::Project(_)));
        for project in &mut self.projects {
            project.is_expanded = all_are_collapsed;
        }
        self.rebuild_rows();
        self.cursor = self.rows.iter().position(|&row| Some(row) == current_project).unwrap_or(0);
    }

    /// Brings the rows and the projects' totals up to date with the filter, the order and what is expanded.
    fn rebuild_rows(&mut self) {
        for project in 0..self.projects.len() {
            self.projects[project].shown = self.shown_totals(&self.projects[project]);
        }
        let mut rows = Vec::new();
        for project in self.shown_projects() {
            rows.push(Row::Project(project));
            if self.projects[project].is_expanded {
                self.add_session_rows(&self.projects[project].roots, &mut rows);
            }
        }
        self.rows = rows;
    }

    fn shown_totals(&self, project: &Project) -> Totals {
        let mut totals = Totals::default();
        for &root in &project.roots {
            if self.passes_filter(root) {
                totals.include(self.family_totals(root));
            }
        }
        totals
    }

    fn family_totals(&self, index: usize) -> Totals {
        let Node { bytes, trimmable, .. } = self.nodes[index];
        Totals { sessions: 1, bytes, trimmable, last_active: self.families.last_active(index) }
    }

    /// The projects that have a session to show, in the chosen order.
    fn shown_projects(&self) -> Vec<usize> {
        let names: Vec<String> = self.projects.iter().map(|project| project.name().to_lowercase()).collect();
        let mut shown: Vec<usize> = (0..self.projects.len()).collect();
        shown.retain(|&project| self.projects[project].shown.sessions > 0);
        self.sort(&mut shown, |project| SortKey { totals: self.projects[project].shown, name: &names[project] });
        shown
    }

    /// Adds a row for each shown session among `roots`, followed by its subagents if it is expanded.
    fn add_session_rows(&self, roots: &[usize], rows: &mut Vec<Row>) {
        // A chain of subagents may be too long for recursion, so the walk keeps its own stack.
        let mut stack = Vec::new();
        self.push_siblings(roots, None, &mut stack);
        while let Some(session) = stack.pop() {
            rows.push(Row::Session { index: session.index, depth: session.depth });
            if self.nodes[session.index].is_expanded {
                self.push_siblings(self.families.children(session.index), Some(&session), &mut stack);
            }
        }
    }

    /// Pushes the siblings that are to be shown, so that they are popped in the chosen order.
    fn push_siblings(&self, siblings: &[usize], parent: Option<&PendingRow>, stack: &mut Vec<PendingRow>) {
        let depth = parent.map_or(0, |parent| parent.depth + 1);
        let is_under_match =
            parent.is_some_and(|parent| parent.is_under_match || self.nodes[parent.index].matches_filter);
        let mut shown = siblings.to_vec();
        if !is_under_match {
            shown.retain(|&index| self.passes_filter(index));
        }
        self.sort(&mut shown, |index| SortKey {
            totals: self.family_totals(index),
            name: &self.nodes[index].search_text,
        });
        for index in shown.into_iter().rev() {
            stack.push(PendingRow { index, depth, is_under_match });
        }
    }

    fn sort<'a>(&self, indexes: &mut [usize], key: impl Fn(usize) -> SortKey<'a>) {
        match self.order {
            Order::Size => indexes.sort_by_key(|&index| Reverse(key(index).totals.bytes)),
            Order::Oldest => indexes.sort_by_key(|&index| key(index).totals.last_active),
            Order::Recent => indexes.sort_by_key(|&index| Reverse(key(index).totals.last_active)),
            Order::Title => indexes.sort_by_key(|&index| key(index).name),
        }
    }
}

/// A node for each session, with the sizes of its descendants added to its own.
fn build_nodes(sessions: &[Session], families: &Families) -> Vec<Node> {
    let mut nodes: Vec<Node> = sessions.iter().map(Node::new).collect();
    for &child in families.top_down().iter().rev() {
        if let Some(parent) = families.parent(child) {
            nodes[parent].bytes = nodes[parent].bytes.saturating_add(nodes[child].bytes);
            nodes[parent].trimmable += nodes[child].trimmable;
        }
    }
    nodes
}

fn group_by_project(sessions: &[Session], families: &Families) -> Vec<Project> {
    let mut roots_by_path: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for root in families.roots() {
        roots_by_path.entry(&sessions[root].info.project).or_default().push(root);
    }
    let mut projects = Vec::new();
    for (path, roots) in roots_by_path {
        projects.push(Project { path: path.into(), roots, is_expanded: true, shown: Totals::default() });
    }
    projects
}
