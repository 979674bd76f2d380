//! Lists of sessions, live or archived, with subagents under their parents.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::{Table, clippable, right};
use crate::archive::{Archived, Spend};
use crate::model::text::{clipped, last_name, one_line};
use crate::model::units::{self, Millis, Size};
use crate::model::{Change, Rows, Rules, Session, Survey};
use crate::plan::{Families, protections};
use crate::sys::Home;
use crate::ui::wording::tr;

/// An id is never abbreviated to fewer characters than this.
pub const SHORTEST_ID: usize = 12;
const MAX_PROJECT_WIDTH: usize = 12;
/// Subagents that are nested more deeply are not indented any further.
const MAX_INDENTED_DEPTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    /// Most recently active first
    #[value(alias = "age")]
    Recent,
    /// Least recently active first
    Oldest,
    /// Largest first, with subagents
    Size,
    /// By title
    #[value(alias = "name")]
    Title,
}

/// One session of a list. The names of the fields are the keys of the JSON output.
#[derive(Debug, Serialize)]
pub struct Listed {
    pub id: String,
    pub title: String,
    pub project: String,
    pub parent: Option<String>,
    pub bytes: u64,
    pub messages: u64,
    /// The last activity of the session or any of its descendants, in milliseconds since 1970.
    pub last_active: Millis,
    /// Whether this is the removed part of a session.
    pub archived: bool,
    pub pinned: bool,
    pub archived_in_agent: bool,
    pub agent: String,
    pub source: String,
    pub depth: usize,
    pub trim_bytes: u64,
    pub protected: Option<String>,
    #[serde(flatten)]
    pub removed: Option<Removed>,
}

/// What the archive has of a session.
#[derive(Debug, Default, Serialize)]
pub struct Removed {
    pub changes: Vec<Change>,
    pub runs: Vec<String>,
    pub restorable: bool,
    pub cost: f64,
    pub tokens: u64,
    pub usage: Vec<Spend>,
}

/// The sessions that the agents have now.
pub fn live(surveys: &[Survey], home: &Home, order: Order) -> Vec<Listed> {
    let mut sessions = Vec::new();
    let mut agent_names = Vec::new();
    for survey in surveys {
        for session in &survey.sessions {
            sessions.push(session.clone());
            agent_names.push(survey.agent.name);
        }
    }
    let families = Families::of(&sessions);
    let protections = protections(&sessions, &families, &Rules::DEFAULT, units::now());
    let mut list = Vec::new();
    for position in arrange(&sessions, &families, order) {
        let index = position.index;
        list.push(Listed {
            agent: agent_names[index].into(),
            source: home.shown(&sessions[index].source),
            protected: protections[index].as_ref().map(|protection| protection.why.to_string()),
            ..Listed::new(&sessions, &families, position)
        });
    }
    list
}

/// The sessions of which the archive holds something. All entries of one session become one item.
pub fn archived(entries: &[Archived], order: Order) -> Vec<Listed> {
    let mut by_session: BTreeMap<(&str, &str), Vec<&Archived>> = BTreeMap::new();
    for entry in entries {
        by_session.entry((&entry.source, &entry.session.id)).or_default().push(entry);
    }
    let groups: Vec<SessionEntries> = by_session.into_values().map(SessionEntries).collect();
    let sessions: Vec<Session> = groups.iter().map(SessionEntries::session).collect();
    let families = Families::of(&sessions);
    let mut list = Vec::new();
    for position in arrange(&sessions, &families, order) {
        let group = &groups[position.index];
        list.push(Listed {
            archived: true,
            agent: group.newest().agent.clone(),
            source: group.newest().source.clone(),
            removed: Some(group.removed()),
            ..Listed::new(&sessions, &families, position)
        });
    }
    list
}

/// The archive's entries for one session, the oldest first. There is at least one.
struct SessionEntries<'a>(Vec<&'a Archived>);

impl SessionEntries<'_> {
    fn newest(&self) -> &Archived {
        self.0[self.0.len() - 1]
    }

    /// The session as it was last archived, with the size of all that was removed from it.
    fn session(&self) -> Session {
        let newest = self.newest();
        let bytes = self.0.iter().map(|entry| entry.bytes).fold(0, u64::saturating_add);
        Session::new(newest.session.clone(), Path::new(&newest.source).into(), Rows { count: 0, bytes })
    }

    fn removed(&self) -> Removed {
        let usage: Vec<Spend> = self.0.iter().flat_map(|entry| entry.usage.clone()).collect();
        Removed {
            changes: self.0.iter().map(|entry| entry.change).collect(),
            runs: self.0.iter().map(|entry| entry.run.clone()).collect(),
            restorable: self.newest().content.is_some(),
            // The `sum` of no floats is -0.0, which would be printed with its sign.
            cost: usage.iter().fold(0.0, |cost, spend| cost + spend.cost),
            tokens: usage.iter().map(Spend::tokens).fold(0, u64::saturating_add),
            usage,
        }
    }
}

/// A session's place in a list.
#[derive(Clone, Copy)]
struct Position {
    /// The index of the session among those that were arranged.
    index: usize,
    /// The number of its ancestors.
    depth: usize,
}

/// Puts the sessions into the order of the list: each one is followed by its subagents, and siblings are sorted.
fn arrange(sessions: &[Session], families: &Families, order: Order) -> Vec<Position> {
    let mut family_bytes: Vec<u64> = sessions.iter().map(|session| session.size.bytes).collect();
    for &child in families.top_down().iter().rev() {
        if let Some(parent) = families.parent(child) {
            family_bytes[parent] += family_bytes[child];
        }
    }
    let push_siblings = |stack: &mut Vec<Position>, mut siblings: Vec<usize>, depth: usize| {
        match order {
            Order::Recent => siblings.sort_by_key(|&index| Reverse(families.last_active(index))),
            Order::Oldest => siblings.sort_by_key(|&index| families.last_active(index)),
            Order::Size => siblings.sort_by_key(|&index| Reverse(family_bytes[index])),
            Order::Title => siblings.sort_by_cached_key(|&index| sessions[index].info.title.to_lowercase()),
        }
        // They are pushed in reverse, so that the first one is popped first.
        stack.extend(siblings.into_iter().rev().map(|index| Position { index, depth }));
    };

    let mut arranged = Vec::with_capacity(sessions.len());
    let mut stack = Vec::new();
    push_siblings(&mut stack, families.roots().collect(), 0);
    while let Some(position) = stack.pop() {
        arranged.push(position);
        push_siblings(&mut stack, families.children(position.index).to_vec(), position.depth + 1);
    }
    arranged
}

impl Listed {
    /// Fills the fields that live and archived sessions have in common, and leaves the others empty.
    fn new(sessions: &[Session], families: &Families, position: Position) -> Self {
        let Session { info, size, trimmable, is_pinned, is_shelved, .. } = sessions[position.index].clone();
        let info = Arc::unwrap_or_clone(info);
        Self {
            id: info.id,
            title: info.title,
            project: info.project,
            parent: info.parent,
            bytes: size.bytes,
            messages: info.messages,
            last_active: families.last_active(position.index),
            archived: false,
            pinned: is_pinned,
            archived_in_agent: is_shelved,
            agent: String::new(),
            source: String::new(),
            depth: position.depth,
            trim_bytes: trimmable.bytes,
            protected: None,
            removed: None,
        }
    }

    fn indented_title(&self) -> String {
        if self.depth == 0 {
            return self.title.clone();
        }
        let indent = "  ".repeat(self.depth.min(MAX_INDENTED_DEPTH) - 1);
        format!("{indent}└ {}", self.title)
    }

    /// How the user has marked the session in the agent.
    fn marks(&self) -> String {
        let mut marks = Vec::new();
        if self.pinned {
            marks.push(tr!("sessions-pinned"));
        }
        if self.archived_in_agent {
            marks.push(tr!("sessions-archived"));
        }
        marks.join(", ")
    }
}

/// What the sessions take together.
fn total_size(list: &[Listed]) -> Size {
    Size(list.iter().map(|listed| listed.bytes).fold(0, u64::saturating_add))
}

/// Whether any agent keeps these sessions in more than one database or folder.
pub fn has_several_sources(list: &[Listed]) -> bool {
    let mut first_source_by_agent = BTreeMap::new();
    for listed in list {
        let first_source = *first_source_by_agent.entry(&listed.agent).or_insert(&listed.source);
        if *first_source != listed.source {
            return true;
        }
    }
    false
}

/// How many characters of an id tell each of these sessions from the others. Ids begin with a time, so few are needed.
pub fn id_length(list: &[Listed]) -> usize {
    let mut ids: Vec<_> = list.iter().map(|listed| listed.id.as_str()).collect();
    ids.sort_unstable();
    ids.dedup();
    // After sorting, the ids with the longest common start are neighbours.
    let mut length = SHORTEST_ID;
    for pair in ids.windows(2) {
        let common_length = pair[0].chars().zip(pair[1].chars()).take_while(|(left, right)| left == right).count();
        length = length.max(common_length + 1);
    }
    length
}

/// The live sessions as a table. With `names_sources`, each database or folder gets a table of its own.
pub fn live_text(list: &[Listed], names_sources: bool, id_length: usize) -> String {
    let mut by_source: BTreeMap<Option<&String>, Vec<&Listed>> = BTreeMap::new();
    for listed in list {
        let source = if names_sources { Some(&listed.source) } else { None };
        by_source.entry(source).or_default().push(listed);
    }
    let mut text = String::new();
    for (source, sessions) in by_source {
        if let Some(source) = source {
            text += &(tr!("sessions-in-source", source = one_line(source)) + "\n");
        }
        text += &format!("{}\n", live_table(&sessions, id_length));
    }
    let (count, size) = (list.len(), total_size(list));
    text += &match list.iter().map(|listed| listed.trim_bytes).sum() {
        0 => tr!("sessions-total", count, size),
        bytes => tr!("sessions-total-with-trim", count, size, trimmed = Size(bytes)),
    };
    text + "\n"
}

fn live_table(list: &[&Listed], id_length: usize) -> Table {
    let mut table = Table::new([
        clippable(tr!("sessions-column-title")),
        "ID".into(),
        tr!("sessions-column-active"),
        right(tr!("actions-column-size")),
        right(tr!("sessions-column-trim")),
        clippable(tr!("sessions-column-project")),
        tr!("sessions-column-mark"),
    ]);
    let has_several_projects = list.iter().any(|listed| listed.project != list[0].project);
    for listed in list {
        table.row([
            listed.indented_title(),
            listed.id.chars().take(id_length).collect(),
            units::day(listed.last_active),
            Size(listed.bytes).to_string(),
            if listed.trim_bytes == 0 { String::new() } else { Size(listed.trim_bytes).to_string() },
            if has_several_projects { clipped(last_name(&listed.project), MAX_PROJECT_WIDTH) } else { String::new() },
            listed.marks(),
        ]);
    }
    table
}

/// The archived sessions as a table, followed by what their archived messages cost on each model.
pub fn archived_text(list: &[Listed], id_length: usize) -> String {
    let mut text = format!("{}\n", archived_table(list, id_length));
    if let Some(models) = model_table(list) {
        text += &format!("{models}\n");
    }
    text + &tr!("sessions-total-archived", count = list.len(), size = total_size(list)) + "\n"
}

fn archived_table(list: &[Listed], id_length: usize) -> Table {
    let mut table = Table::new([
        clippable(tr!("sessions-column-title")),
        "ID".into(),
        tr!("sessions-column-active"),
        tr!("sessions-column-what-went"),
        right(tr!("actions-column-size")),
        right(tr!("sessions-column-cost")),
    ]);
    for listed in list {
        let Some(removed) = &listed.removed else { continue };
        // A recording has its path in the place of an id, and a path is not abbreviated.
        let id = if listed.id.contains('/') { listed.id.clone() } else { listed.id.chars().take(id_length).collect() };
        table.row([
            listed.indented_title(),
            id,
            units::day(listed.last_active),
            what_went(removed),
            Size(listed.bytes).to_string(),
            format!("${:.2}", removed.cost),
        ]);
    }
    table
}

/// What the last change took from a session.
fn what_went(removed: &Removed) -> String {
    let what = match removed.changes.last() {
        Some(Change::DeleteSession) => tr!("sessions-went-all"),
        Some(Change::TrimSession) => tr!("sessions-went-history"),
        Some(Change::StripDiffs) => tr!("sessions-went-patches"),
        Some(Change::StripAttachments | Change::RemoveMedia) => tr!("sessions-went-files"),
        Some(Change::DropImported) => tr!("sessions-went-old-copy"),
        _ => tr!("sessions-went-events"),
    };
    if removed.restorable { what } else { tr!("sessions-went-for-good", what) }
}

/// The tokens and the cost of each model, or `None` if no usage was recorded.
fn model_table(list: &[Listed]) -> Option<Table> {
    #[derive(Default)]
    struct Usage {
        tokens: u64,
        cost: f64,
    }
    let mut by_model: BTreeMap<&str, Usage> = BTreeMap::new();
    for removed in list.iter().filter_map(|listed| listed.removed.as_ref()) {
        for spend in &removed.usage {
            let usage = by_model.entry(&spend.model).or_default();
            usage.tokens = usage.tokens.saturating_add(spend.tokens());
            usage.cost += spend.cost;
        }
    }
    if by_model.is_empty() {
        return None;
    }
    let mut table = Table::new([
        right("TOKENS".into()),
        right(tr!("sessions-column-cost")),
        clippable(tr!("sessions-column-model")),
    ]);
    for (model, usage) in by_model {
        table.row([tr!("words-number", count = usage.tokens), format!("${:.2}", usage.cost), model.into()]);
    }
    Some(table)
}
