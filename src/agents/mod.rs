//! The agents whose files we know. Everything outside this folder serves them all alike.

mod abandoned;
mod antigravity;
mod capabilities;
mod claude;
mod codex;
mod desktop;
mod editors;
mod jsonl;
mod logs;
pub mod media;
mod opencode;
mod releases;

use std::path::PathBuf;

use self::jsonl::{Dialect, JsonlAgent};
use crate::archive::Archive;
use crate::model::{AgentId, Item, Place, Request, Survey};
use crate::sys::{self, Home};

pub use self::capabilities::*;
pub use self::opencode::reading::read_export;

type Constructor = fn(&Home, &Archive) -> Box<dyn Agent>;

/// Every agent but the editions of OpenCode and the editors, which have tables of their own.
const AGENTS: [(AgentId, Constructor); 3] = [
    (codex::Codex::ID, |home, archive| Box::new(JsonlAgent::new(codex::Codex::new(home), archive))),
    (claude::Claude::ID, |home, archive| Box::new(JsonlAgent::new(claude::Claude::new(home), archive))),
    (antigravity::ID, |home, _| Box::new(antigravity::Antigravity::new(home))),
];

/// What tells the agents where their files are. A timer has to be given these, as it reads no shell's profile.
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

pub fn ids() -> impl Iterator<Item = AgentId> {
    let editions = opencode::EDITIONS.iter().map(|edition| edition.id);
    editions.chain(AGENTS.iter().map(|(id, _)| *id)).chain(editors::EDITORS.iter().map(|editor| editor.id))
}

/// Present or not. Making them does not touch the disk.
pub fn all(home: &Home, archive: &Archive) -> impl Iterator<Item = Box<dyn Agent>> {
    let editors = editors::EDITORS.iter().map(|editor| Box::new(editors::EditorInHome::new(editor, home)) as _);
    let editions = opencode::EDITIONS.iter().map(|it| Box::new(opencode::OpenCode::new(it, home, archive)) as _);
    editions.chain(AGENTS.iter().map(|(_, new)| new(home, archive))).chain(editors)
}

/// What `--agent` says.
#[derive(Clone, Debug)]
pub struct AgentFilter {
    /// Given by name, and so expected in the home.
    pub named: Vec<AgentId>,
    pub is_all: bool,
}

/// An agent that only leaves files behind needs the first three methods.
pub trait Agent {
    fn id(&self) -> AgentId;

    /// Its folders and files, each with the category that `scan` counts it under. The deepest match wins.
    /// A category starts with the agent's name, as in `codex` and `codex-logs`; only OpenCode's do not.
    fn roots(&self) -> Vec<(PathBuf, &'static str)>;

    /// Only reads. What cannot be read becomes a notice.
    fn survey(&self, request: Request) -> Survey;

    /// Also true where that cannot be told.
    fn is_running(&self) -> bool {
        false
    }

    fn is_present(&self) -> bool {
        self.roots().iter().any(|(path, _)| path.exists())
    }

    /// Its own folders of skills, whether or not they exist.
    fn skill_folders(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// What no rule takes although it may grow large, each with why, as in "may hold uncommitted work".
    fn left_alone(&self) -> Vec<(PathBuf, crate::model::Remark)> {
        Vec::new()
    }

    /// What it piles up in the temp folder, which only `--tmp-dir` brings into sight.
    fn in_temp_folder(&self) -> Option<crate::model::Remark> {
        None
    }

    fn sessions(&self) -> Option<&dyn Sessions> {
        None
    }

    fn conversations(&self) -> Option<&dyn Conversations> {
        None
    }

    fn doctor(&self) -> Option<&dyn Doctor> {
        None
    }

    fn backups(&self) -> Option<&dyn Backups> {
        None
    }
}

impl dyn Agent + '_ {
    /// What the opener asks about it before one of its databases is written.
    pub fn probe(&self) -> anyhow::Result<&dyn crate::sqlite::AgentProbe> {
        anyhow::Context::context(self.sessions().and_then(Sessions::probe), "the agent has no databases")
    }
}

/// The folders in `folder`, and the files that nothing is writing.
fn closed_entries(folder: &Place) -> std::io::Result<Vec<Item>> {
    let is_closed = |item: &Item| item.is_folder() || (item.is_file() && !sys::may_be_written(item));
    Ok(folder.list()?.into_iter().filter(is_closed).collect())
}
