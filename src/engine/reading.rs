//! What the user names to be read: a session, an export, or a folder of exports.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::{Janitor, caller, select};
use crate::agents::{Conversations, read_export};
use crate::model::units::Millis;
use crate::model::{Kind, Notice, Problem, SessionInfo, Stat, usage};
use crate::transcript::stream::MAX_DOCUMENT;
use crate::transcript::{Conversation, Message, Reading, Sieve};

pub enum Named<'a> {
    Export(Export),
    Folder(&'a Path),
    /// An id, the start of one, a part of a title, or `current`.
    Session(&'a str),
}

pub enum Export {
    Stdin,
    File(PathBuf),
}

impl<'a> Named<'a> {
    pub fn by(name: &'a Path) -> Self {
        match (name.to_str(), name.metadata()) {
            (Some("-"), _) => Self::Export(Export::Stdin),
            // Many a project has a folder of that name.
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
    /// What the sieve holds back may be left out.
    pub fn read<'a>(&'a self, sieve: &'a Sieve) -> Reading<'a> {
        Reading::of_stream(0, |receive| self.stream(sieve, receive))
    }

    fn stream(&self, sieve: &Sieve, receive: impl FnMut(Message)) -> Result<Conversation> {
        match self {
            Self::Stdin => {
                ensure!(!std::io::stdin().is_terminal(), usage("`-` reads an export from stdin, which is a terminal"));
                read_export(std::io::stdin().lock(), sieve, receive).context("cannot read stdin")
            }
            Self::File(path) => {
                let read = || {
                    let file = File::open(path)?;
                    ensure!(file.metadata()?.len() <= MAX_DOCUMENT.0, "it is larger than {MAX_DOCUMENT}");
                    read_export(file, sieve, receive)
                };
                read().with_context(|| format!("cannot read {}", path.display()))
            }
        }
    }
}

/// The agent that has the session which the user means, and its id. `tell` gets what may explain a failure.
pub fn find_session<'a>(
    janitor: &'a Janitor,
    wanted: &str,
    tell: fn(&[Notice]),
) -> Result<(&'a dyn Conversations, String)> {
    let (known, notices) = all_sessions(janitor);
    find_among(janitor, &known, &notices, wanted, tell)
}

/// The same for several, with their subagents. None comes twice, or before its parent.
pub fn find_families<'a>(
    janitor: &'a Janitor,
    wanted: &[String],
    tell: fn(&[Notice]),
) -> Result<Vec<(&'a dyn Conversations, String)>> {
    let (known, notices) = all_sessions(janitor);
    let mut pending: Vec<_> =
        wanted.iter().rev().map(|name| find_among(janitor, &known, &notices, name, tell)).collect::<Result<_>>()?;
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    while let Some((agent, id)) = pending.pop() {
        let children = known.iter().rev().filter(|(_, session)| session.parent.as_ref() == Some(&id));
        if seen.insert(id.clone()) {
            pending.extend(children.map(|(agent, child)| (*agent, child.id.clone())));
            found.push((agent, id));
        }
    }
    let parents: HashMap<_, _> = known.iter().filter_map(|(_, it)| Some((&it.id, it.parent.as_ref()?))).collect();
    // A broken home may have parents in a circle.
    let depth = |id| std::iter::successors(Some(id), |id| parents.get(id).copied()).take(seen.len()).count();
    let depths: HashMap<_, _> = seen.iter().map(|id| (id, depth(id))).collect();
    found.sort_by_key(|(_, id)| depths.get(id).copied());
    Ok(found)
}

type Known<'a> = Vec<(&'a dyn Conversations, SessionInfo)>;

fn all_sessions(janitor: &Janitor) -> (Known<'_>, Vec<Notice>) {
    let (mut known, mut notices) = (Vec::new(), Vec::new());
    for agent in janitor.agents.iter().filter_map(|agent| agent.conversations()) {
        known.extend(agent.list(&mut notices).into_iter().map(|session| (agent, session)));
    }
    (known, notices)
}

fn find_among<'a>(
    janitor: &Janitor,
    known: &Known<'a>,
    notices: &[Notice],
    wanted: &str,
    tell: fn(&[Notice]),
) -> Result<(&'a dyn Conversations, String)> {
    let listings = "sessions` or `sessions --archived";
    let sessions = || known.iter().map(|(_, session)| session);
    let wanted = &match (wanted == caller::CURRENT).then(|| caller::session(known)) {
        Some(found) if found.is_ok() || !sessions().any(|session| session.title == wanted) => found?,
        _ => wanted.into(),
    };
    let id = match (select::to_read(wanted, sessions(), listings), notices.first()) {
        (Err(error), Some(unreadable)) => {
            bail!(Problem { message: format!("{error}, but {}", unreadable.problem), ..unreadable.problem.clone() })
        }
        (found, _) => found.inspect_err(|_| tell(&[janitor.dead_links(), janitor.overlooked()].concat()))?.id.clone(),
    };
    let (agent, _) = known.iter().find(|(_, session)| session.id == id).context("the session is gone")?;
    Ok((*agent, id))
}

#[derive(Serialize)]
pub struct ListedExport {
    pub file: String,
    pub size_bytes: u64,
    pub modified: Millis,
}

/// The `.json` files right in the folder, newest first, unopened.
pub fn exports_in(folder: &Path) -> Result<Vec<ListedExport>> {
    let mut exports = Vec::new();
    for entry in folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))? {
        let path = entry?.path();
        if let Some(stat) = Stat::of(&path).ok().filter(|stat| stat.kind == Kind::File && has_json_extension(&path)) {
            let file = path.to_string_lossy().into_owned();
            exports.push(ListedExport { file, size_bytes: stat.len, modified: stat.modified });
        }
    }
    exports.sort_by(|a, b| b.modified.cmp(&a.modified).then(a.file.cmp(&b.file)));
    Ok(exports)
}
