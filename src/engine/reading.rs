//! What the user names to be read: a session, an export, or a folder of exports.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::facts::{HomeFact, ListedBy, SelectFact};
use super::{Janitor, caller, select};
use crate::agents::{Conversations, read_export};
use crate::model::units::Millis;
use crate::model::{Failure, Kind, Notice, Problem, SessionInfo, Stat, usage};
use crate::transcript::stream::MAX_DOCUMENT;
use crate::transcript::{Conversation, Message, Reading, Sieve};

/// What the argument of a reading command stands for.
pub enum Named<'a> {
    Export(Export),
    Folder(&'a Path),
    /// An id, the start of one, a part of a title, or `current`.
    Session(&'a str),
}

/// A session that `opencode export` has written as JSON.
pub enum Export {
    Stdin,
    File(PathBuf),
}

impl<'a> Named<'a> {
    pub fn by(name: &'a Path) -> Self {
        match (name.to_str(), name.metadata()) {
            (Some("-"), _) => Self::Export(Export::Stdin),
            // Many projects have a folder called `current`, which is not what the user means.
            (Some(caller::CURRENT), Ok(found)) if found.is_dir() => Self::Session(caller::CURRENT),
            (_, Ok(found)) if found.is_dir() => Self::Folder(name),
            (Some(session), Err(_)) if !is_export_name(name) => Self::Session(session),
            _ => Self::Export(Export::File(name.into())),
        }
    }
}

/// A title may end in `.json` too, but then it has words before that.
fn is_export_name(name: &Path) -> bool {
    has_json_extension(name) && !name.to_string_lossy().contains(' ')
}

fn has_json_extension(name: &Path) -> bool {
    name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

impl Export {
    /// Reads the export message by message. Messages that the sieve rejects may be left out.
    pub fn read<'a>(&'a self, sieve: &'a Sieve) -> Reading<'a> {
        Reading::of_stream(0, |receive| self.stream(sieve, receive))
    }

    fn stream(&self, sieve: &Sieve, receive: impl FnMut(Message)) -> Result<Conversation> {
        match self {
            Self::Stdin => {
                ensure!(!std::io::stdin().is_terminal(), usage(HomeFact::StdinIsTerminal));
                read_export(std::io::stdin().lock(), sieve, receive).context("cannot read stdin")
            }
            Self::File(path) => stream_file(path, sieve, receive).with_context(|| Failure::to_read(path.display())),
        }
    }
}

fn stream_file(path: &Path, sieve: &Sieve, receive: impl FnMut(Message)) -> Result<Conversation> {
    let file = File::open(path)?;
    ensure!(file.metadata()?.len() <= MAX_DOCUMENT.0, Failure::TooLarge(MAX_DOCUMENT.to_string()));
    read_export(file, sieve, receive)
}

/// The agent that has a session, and the session's id.
pub type Found<'a> = (&'a dyn Conversations, String);

/// Finds the session that the user means. If there is none, `explain` gets the notices that may say why.
pub fn find_session<'a>(janitor: &'a Janitor, wanted: &str, explain: fn(&[Notice])) -> Result<Found<'a>> {
    Readable::list(janitor).find(wanted, explain)
}

/// Finds several sessions, and their subagents. None comes twice, and none before its parent.
pub fn find_families<'a>(janitor: &'a Janitor, wanted: &[String], explain: fn(&[Notice])) -> Result<Vec<Found<'a>>> {
    let readable = Readable::list(janitor);
    // This is a stack, so everything is pushed in reverse to come out in its own order.
    let mut pending = Vec::new();
    for name in wanted.iter().rev() {
        pending.push(readable.find(name, explain)?);
    }
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    while let Some((agent, id)) = pending.pop() {
        if !seen.insert(id.clone()) {
            continue;
        }
        let children = readable.sessions.iter().rev().filter(|(_, session)| session.parent.as_ref() == Some(&id));
        pending.extend(children.map(|(agent, child)| (*agent, child.id.clone())));
        found.push((agent, id));
    }
    readable.sort_parents_first(&mut found);
    Ok(found)
}

/// Every session of the selected agents that can be read, in their files or in the archive.
struct Readable<'a> {
    janitor: &'a Janitor,
    sessions: Vec<(&'a dyn Conversations, SessionInfo)>,
    /// What could not be listed.
    unreadable: Vec<Notice>,
}

impl<'a> Readable<'a> {
    fn list(janitor: &'a Janitor) -> Self {
        let mut sessions = Vec::new();
        let mut unreadable = Vec::new();
        for agent in janitor.agents.iter().filter_map(|agent| agent.conversations()) {
            sessions.extend(agent.list(&mut unreadable).into_iter().map(|session| (agent, session)));
        }
        Self { janitor, sessions, unreadable }
    }

    fn infos(&self) -> impl Iterator<Item = &SessionInfo> + Clone {
        self.sessions.iter().map(|(_, session)| session)
    }

    fn find(&self, wanted: &str, explain: fn(&[Notice])) -> Result<Found<'a>> {
        let wanted = self.resolve_current(wanted)?;
        let id = match select::to_read(&wanted, self.infos(), ListedBy::Both) {
            Ok(session) => session.id.clone(),
            Err(error) => {
                if let Some(notice) = self.unreadable.first() {
                    let not_found = Problem::from(&error);
                    bail!(Problem::of(SelectFact::NotFoundButUnreadable {
                        not_found,
                        unreadable: notice.problem.clone()
                    }));
                }
                explain(&[self.janitor.dead_links(), self.janitor.overlooked()].concat());
                return Err(error);
            }
        };
        let (agent, _) = self.sessions.iter().find(|(_, session)| session.id == id).context(Failure::SessionIsGone)?;
        Ok((*agent, id))
    }

    /// Turns `current` into the id of the session that has called us. If none has, it may still be a session's title.
    fn resolve_current(&self, wanted: &str) -> Result<String> {
        if wanted != caller::CURRENT {
            return Ok(wanted.into());
        }
        match caller::session(&self.sessions) {
            Err(_) if self.infos().any(|session| session.title == wanted) => Ok(wanted.into()),
            caller => caller,
        }
    }

    fn sort_parents_first(&self, found: &mut [Found]) {
        let parents: HashMap<&String, &String> =
            self.infos().filter_map(|session| Some((&session.id, session.parent.as_ref()?))).collect();
        // In a damaged home the parents may form a circle, so the way up has a limit.
        let max_depth = found.len();
        found.sort_by_cached_key(|(_, id)| {
            std::iter::successors(Some(id), |id| parents.get(id).copied()).take(max_depth).count()
        });
    }
}

#[derive(Serialize)]
pub struct ListedExport {
    pub file: String,
    pub size_bytes: u64,
    pub modified: Millis,
}

/// The `.json` files directly in the folder, newest first. They are not opened.
pub fn exports_in(folder: &Path) -> Result<Vec<ListedExport>> {
    let mut exports = Vec::new();
    for entry in folder.read_dir().with_context(|| Failure::to_read(folder.display()))? {
        let path = entry?.path();
        if let Ok(stat) = Stat::of(&path)
            && stat.kind == Kind::File
            && has_json_extension(&path)
        {
            let file = path.to_string_lossy().into_owned();
            exports.push(ListedExport { file, size_bytes: stat.len, modified: stat.modified });
        }
    }
    exports.sort_by(|a, b| b.modified.cmp(&a.modified).then(a.file.cmp(&b.file)));
    Ok(exports)
}
