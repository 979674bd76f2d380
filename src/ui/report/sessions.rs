//! Lists of sessions, live or archived, with subagents under their parents.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::Table;
use crate::archive::{Archived, Spend};
use crate::model::text::{clipped, counted, last_name, number, one_line};
use crate::model::units::{self, Millis, Size};
use crate::model::{Change, Rows, Rules, Session, Survey};
use crate::plan::{Families, protections};
use crate::sys::Home;

pub const SHORTEST_ID: usize = 12;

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

#[derive(Debug, Serialize)]
pub struct Listed {
    pub id: String,
    pub title: String,
    pub project: String,
    pub parent: Option<String>,
    pub bytes: u64,
    pub messages: u64,
    /// Milliseconds since 1970, over the session and its descendants.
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

pub fn live(surveys: &[Survey], home: &Home, order: Order) -> Vec<Listed> {
    let (agents, sessions): (Vec<_>, Vec<Session>) = surveys
        .iter()
        .flat_map(|survey| survey.sessions.iter().map(|session| (survey.agent.name, session.clone())))
        .unzip();
    let families = Families::of(&sessions);
    let protections = protections(&sessions, &families, &Rules::DEFAULT, units::now());
    let complete = |(at, listed): (usize, Listed)| Listed {
        agent: agents[at].into(),
        source: home.shown(&sessions[at].source),
        protected: protections[at].as_ref().map(|protection| protection.why.clone()),
        ..listed
    };
    arranged(&sessions, &families, order).map(complete).collect()
}

pub fn archived(entries: &[Archived], order: Order) -> Vec<Listed> {
    let mut by_session: BTreeMap<(&str, &str), Vec<&Archived>> = BTreeMap::new();
    for entry in entries {
        by_session.entry((&entry.source, &entry.session.id)).or_default().push(entry);
    }
    let groups: Vec<Vec<&Archived>> = by_session.into_values().collect();
    let as_session = |entries: &Vec<&Archived>| {
        let newest = entries[entries.len() - 1];
        let size = Rows { count: 0, bytes: entries.iter().map(|entry| entry.bytes).fold(0, u64::saturating_add) };
        Session::new(newest.session.clone(), Path::new(&newest.source).into(), size)
    };
    let sessions: Vec<Session> = groups.iter().map(as_session).collect();
    let complete = |(at, listed): (usize, Listed)| {
        let (entries, newest) = (&groups[at], groups[at][groups[at].len() - 1]);
        let usage: Vec<Spend> = entries.iter().flat_map(|entry| entry.usage.clone()).collect();
        let removed = Removed {
            changes: entries.iter().map(|entry| entry.change).collect(),
            runs: entries.iter().map(|entry| entry.run.clone()).collect(),
            restorable: newest.content.is_some(),
            cost: usage.iter().fold(0.0, |cost, spend| cost + spend.cost),
            tokens: usage.iter().map(Spend::tokens).fold(0, u64::saturating_add),
            usage,
        };
        Listed {
            archived: true,
            agent: newest.agent.clone(),
            source: newest.source.clone(),
            removed: Some(removed),
            ..listed
        }
    };
    arranged(&sessions, &Families::of(&sessions), order).map(complete).collect()
}

/// Each session with its index, every family together.
fn arranged(sessions: &[Session], families: &Families, order: Order) -> impl Iterator<Item = (usize, Listed)> {
    let mut bytes: Vec<u64> = sessions.iter().map(|session| session.size.bytes).collect();
    for &child in families.top_down().iter().rev() {
        families.parent(child).into_iter().for_each(|parent| bytes[parent] += bytes[child]);
    }
    let last_first = move |mut siblings: Vec<usize>, depth: usize| {
        match order {
            Order::Recent => siblings.sort_by_key(|&at| Reverse(families.last_active(at))),
            Order::Oldest => siblings.sort_by_key(|&at| families.last_active(at)),
            Order::Size => siblings.sort_by_key(|&at| Reverse(bytes[at])),
            Order::Title => siblings.sort_by_cached_key(|&at| sessions[at].info.title.to_lowercase()),
        }
        siblings.into_iter().rev().map(move |at| (at, depth))
    };
    let mut stack: Vec<_> = last_first(families.roots().collect(), 0).collect();
    std::iter::from_fn(move || {
        let (at, depth) = stack.pop()?;
        stack.extend(last_first(families.children(at).to_vec(), depth + 1));
        let Session { info, size, trimmable, is_pinned, is_shelved, .. } = sessions[at].clone();
        let listed = Listed {
            id: info.id,
            title: info.title,
            project: info.project,
            parent: info.parent,
            bytes: size.bytes,
            messages: info.messages,
            last_active: families.last_active(at),
            archived: false,
            pinned: is_pinned,
            archived_in_agent: is_shelved,
            agent: String::new(),
            source: String::new(),
            depth,
            trim_bytes: trimmable.bytes,
            protected: None,
            removed: None,
        };
        Some((at, listed))
    })
}

impl Listed {
    fn indented_title(&self) -> String {
        let indent =
            if self.depth == 0 { String::new() } else { format!("{}└ ", "  ".repeat(self.depth.min(8) - 1)) };
        indent + &self.title
    }

    fn project_name(&self) -> String {
        clipped(last_name(&self.project), 12)
    }
}

fn total(list: &[Listed]) -> String {
    format!(
        "{}, {}",
        counted(list.len(), "session"),
        Size(list.iter().map(|listed| listed.bytes).fold(0, u64::saturating_add))
    )
}

/// Whether an agent keeps these sessions in more than one place.
pub fn has_several_sources(list: &[Listed]) -> bool {
    let mut sources = BTreeMap::new();
    list.iter().any(|listed| *sources.entry(&listed.agent).or_insert(&listed.source) != &listed.source)
}

/// How much of an id tells each of these sessions from the others. Ids begin with the time, so a little does.
pub fn id_length(list: &[Listed]) -> usize {
    let mut ids: Vec<_> = list.iter().map(|listed| listed.id.as_str()).collect();
    ids.sort_unstable();
    ids.dedup();
    let common = |pair: &[&str]| pair[0].chars().zip(pair[1].chars()).take_while(|(a, b)| a == b).count();
    ids.windows(2).map(|pair| common(pair) + 1).fold(SHORTEST_ID, usize::max)
}

/// With `names_sources`, each database or folder has a table of its own.
pub fn live_text(list: &[Listed], names_sources: bool, id_length: usize) -> String {
    let mut by_source: BTreeMap<_, Vec<_>> = BTreeMap::new();
    list.iter().for_each(|it| by_source.entry(names_sources.then_some(&it.source)).or_default().push(it));
    let section = |(source, list): (Option<&String>, Vec<&Listed>)| {
        let heading = source.map(|source| format!("In {}:\n", one_line(source))).unwrap_or_default();
        format!("{heading}{}\n", live_table(&list, id_length))
    };
    let tables: String = by_source.into_iter().map(section).collect();
    match list.iter().map(|listed| listed.trim_bytes).sum() {
        0 => format!("{tables}{}.\n", total(list)),
        trim => format!("{tables}{}; a trim would take {}.\n", total(list), Size(trim)),
    }
}

fn live_table(list: &[&Listed], id_length: usize) -> Table {
    let mut table = Table::new(["TITLE…", "ID", "ACTIVE", ">SIZE", ">TRIM", "PROJECT…", "MARK"]);
    let has_projects = list.iter().any(|listed| listed.project != list[0].project);
    for listed in list {
        let marks = [(listed.pinned, "pinned"), (listed.archived_in_agent, "archived")];
        table.row([
            listed.indented_title(),
            listed.id.chars().take(id_length).collect(),
            units::day(listed.last_active),
            Size(listed.bytes).to_string(),
            if listed.trim_bytes == 0 { String::new() } else { Size(listed.trim_bytes).to_string() },
            if has_projects { listed.project_name() } else { String::new() },
            Vec::from_iter(marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark))).join(", "),
        ]);
    }
    table
}

pub fn archived_text(list: &[Listed], id_length: usize) -> String {
    let mut table = Table::new(["TITLE…", "ID", "ACTIVE", "WHAT WENT", ">SIZE", ">COST"]);
    let mut by_model: BTreeMap<&str, (u64, f64)> = BTreeMap::new();
    for (listed, removed) in list.iter().filter_map(|listed| Some((listed, listed.removed.as_ref()?))) {
        let what = match removed.changes.last() {
            Some(Change::DeleteSession) => "all",
            Some(Change::TrimSession) => "history",
            Some(Change::StripDiffs) => "patches",
            Some(Change::StripAttachments | Change::RemoveMedia) => "files",
            Some(Change::DropImported) => "old copy",
            _ => "events",
        };
        table.row([
            listed.indented_title(),
            // A recording has its path in the place of an id.
            listed.id.chars().take(if listed.id.contains('/') { usize::MAX } else { id_length }).collect(),
            units::day(listed.last_active),
            format!("{what}{}", if removed.restorable { "" } else { ", for good" }),
            Size(listed.bytes).to_string(),
            format!("${:.2}", removed.cost),
        ]);
        for spend in &removed.usage {
            let (tokens, cost) = by_model.entry(&spend.model).or_default();
            (*tokens, *cost) = (tokens.saturating_add(spend.tokens()), *cost + spend.cost);
        }
    }
    let mut models = Table::new([">TOKENS", ">COST", "MODEL…"]);
    by_model
        .iter()
        .for_each(|(model, (tokens, cost))| models.row([number(*tokens), format!("${cost:.2}"), (*model).into()]));
    let models = if by_model.is_empty() { String::new() } else { format!("{models}\n") };
    format!("{table}\n{models}{} before compression.\n", total(list))
}
