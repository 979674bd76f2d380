//! The agents whose files we know, and the [`Agent`] trait that each of them implements. The code outside this folder
//! works through that trait, and so treats all agents alike.

mod abandoned;
mod antigravity;
mod capabilities;
mod claude;
mod codex;
mod desktop;
mod editors;
pub mod facts;
mod jsonl;
mod logs;
pub mod media;
pub(crate) mod opencode;
mod releases;
mod traces;

use std::path::PathBuf;

use anyhow::{Context, Result};

use self::jsonl::{Dialect, JsonlAgent};
use crate::archive::Archive;
use crate::model::{AgentId, Item, Place, Remark, Request, SessionInfo, Survey};
use crate::sqlite::AgentProbe;
use crate::sys::{self, Fingerprint, Home};

pub use self::capabilities::*;
pub use self::opencode::reading::read_export;
pub use self::traces::Trace;

type Constructor = fn(&Home, &Archive) -> Box<dyn Agent>;

/// The agents that have a module to themselves. The editions of OpenCode and the editors have their own tables.
const AGENTS: [(AgentId, Constructor); 3] = [
    (codex::Codex::ID, |home, archive| Box::new(JsonlAgent::new(codex::Codex::new(home), archive))),
    (claude::Claude::ID, |home, archive| Box::new(JsonlAgent::new(claude::Claude::new(home), archive))),
    (antigravity::ID, |home, _| Box::new(antigravity::Antigravity::new(home))),
];

/// The environment variables that tell the agents where their files are. A timer has to be given them, because it does
/// not read the profile of the user's shell.
pub const PLACE_VARIABLES: [&str; 13] = [
    "XDG_DATA_HOME",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    "XDG_CACHE_HOME",
    "OPENCODE_DB",
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_DIR",
    "KILO_DB",
    "KILO_CONFIG",
    "KILO_CONFIG_DIR",
    "CODEX_HOME",
    "CODEX_SQLITE_HOME",
    "CLAUDE_CONFIG_DIR",
];

/// The ids of all known agents, in the same order as [`all`].
pub fn ids() -> impl Iterator<Item = AgentId> {
    let editions = opencode::EDITIONS.iter().map(|edition| edition.id);
    let others = AGENTS.iter().map(|(id, _)| *id);
    let editors = editors::EDITORS.iter().map(|editor| editor.id);
    editions.chain(others).chain(editors)
}

/// All known agents, whether or not they are present in this home. Constructing them does not touch the disk.
pub fn all(home: &Home, archive: &Archive) -> impl Iterator<Item = Box<dyn Agent>> {
    let editions = opencode::EDITIONS
        .iter()
        .map(|edition| Box::new(opencode::OpenCode::new(edition, home, archive)) as Box<dyn Agent>);
    let others = AGENTS.iter().map(|(_, construct)| construct(home, archive));
    let editors =
        editors::EDITORS.iter().map(|editor| Box::new(editors::EditorInHome::new(editor, home)) as Box<dyn Agent>);
    editions.chain(others).chain(editors)
}

/// The agents that the user has chosen with `--agent`.
#[derive(Clone, Debug)]
pub struct AgentFilter {
    /// The agents that were given by name. They are expected to be present in the home.
    pub named: Vec<AgentId>,
    /// Whether the user has asked for all agents.
    pub is_all: bool,
}

/// One agent in one home. An agent that only leaves files behind needs only the first three methods.
pub trait Agent {
    fn id(&self) -> AgentId;

    /// The agent's folders and files, each with the category that `scan` counts it under. A file counts under the
    /// deepest root that contains it. A category starts with the agent's name, as in `codex` and `codex-logs`; only
    /// OpenCode's categories do not.
    fn roots(&self) -> Vec<(PathBuf, &'static str)>;

    /// Finds out what the agent has in the home, without changing anything. What cannot be read becomes a notice.
    fn survey(&self, request: Request) -> Survey;

    /// Makes the part of the survey that is quick in a home of any size, and adds to `fingerprint` all else that the
    /// whole survey goes by. Returns `None` if only the whole survey can tell whether there is work.
    fn glance(&self, _request: Request, _fingerprint: &mut Fingerprint) -> Option<Survey> {
        None
    }

    /// Whether the agent is running. If that cannot be told, the answer is true.
    fn is_running(&self) -> bool {
        false
    }

    /// Whether the agent has any files in this home.
    fn is_present(&self) -> bool {
        self.roots().iter().any(|(path, _)| path.exists())
    }

    /// The folders in which the agent keeps skills, whether or not they exist.
    fn skill_folders(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The paths that may grow large and that no rule removes, each with the reason why it has to stay.
    fn left_alone(&self) -> Vec<(PathBuf, Remark)> {
        Vec::new()
    }

    /// What the agent accumulates in the temp folder. Those files are only surveyed if `--tmp-dir` is given.
    fn in_temp_folder(&self) -> Option<Remark> {
        None
    }

    /// The places that may still have text of these sessions, which have been deleted.
    fn traces(&self, _sessions: &[SessionInfo]) -> Result<Vec<Trace>> {
        Ok(Vec::new())
    }

    /// Deletes all rows of these sessions from a saved copy of one of the agent's databases, without archiving them.
    fn erase_from_copy(&self, _copy: &rusqlite::Connection, _sessions: &[String]) -> Result<()> {
        Ok(())
    }

    /// The ability to trim, delete and restore sessions, if the agent has it.
    fn sessions(&self) -> Option<&dyn Sessions> {
        None
    }

    /// The ability to read conversations, if the agent has it.
    fn conversations(&self) -> Option<&dyn Conversations> {
        None
    }

    /// The ability to check and repair the agent's data, if the agent has it.
    fn doctor(&self) -> Option<&dyn Doctor> {
        None
    }

    /// The ability to back up databases and to restore them, if the agent has it.
    fn backups(&self) -> Option<&dyn Backups> {
        None
    }
}

impl dyn Agent + '_ {
    /// The probe that tells whether the agent is running. It is needed to open one of its databases for writing.
    pub fn probe(&self) -> Result<&dyn AgentProbe> {
        let probe = self.sessions().and_then(Sessions::probe);
        probe.context("the agent has no databases")
    }
}

/// Lists the subfolders of `folder`, and those of its files that no process may be writing.
fn closed_entries(folder: &Place) -> std::io::Result<Vec<Item>> {
    let mut entries = folder.list()?;
    entries.retain(|entry| entry.is_folder() || (entry.is_file() && !sys::may_be_written(entry)));
    Ok(entries)
}
