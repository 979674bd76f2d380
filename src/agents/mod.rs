//! The agents whose files we know. Everything outside this module serves them all alike.

mod antigravity;
mod claude;
mod codex;
mod editors;
mod jsonl;
pub mod opencode;
mod releases;
mod settings;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use clap::ValueEnum;

use self::settings::read_settings;
use crate::apply::{self, Worker};
use crate::archive::{Archive, Archived};
use crate::composition::Composition;
use crate::error::Problem;
use crate::home::Home;
use crate::plan::{Action, Policy};
use crate::survey::{Notice, Request, SessionInfo, Survey};
use crate::transcript::{Conversation, Which};
use crate::units::Millis;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum AgentId {
    Opencode,
    Codex,
    Claude,
    Antigravity,
    #[value(skip)]
    Editor(&'static editors::Editor),
}

impl AgentId {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied().chain(editors::EDITORS.iter().map(Self::Editor))
    }

    /// The name in `--agent`, in JSON and in the archive.
    pub fn name(self) -> &'static str {
        match self {
            Self::Opencode => "opencode",
            Self::Codex => "codex",
            Self::Claude => "claude",
            Self::Antigravity => "antigravity",
            Self::Editor(editor) => editor.name,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Opencode => "OpenCode",
            Self::Codex => "Codex",
            Self::Claude => "Claude Code",
            Self::Antigravity => "Antigravity",
            Self::Editor(editor) => editor.title,
        }
    }

    pub fn in_home(self, home: &Home, archive: &Archive) -> Box<dyn Agent> {
        match self {
            Self::Opencode => Box::new(opencode::OpenCode::new(home, archive)),
            Self::Codex => Box::new(jsonl::JsonlAgent::new(codex::Codex::new(home), archive)),
            Self::Claude => Box::new(jsonl::JsonlAgent::new(claude::Claude::new(home), archive)),
            Self::Antigravity => Box::new(antigravity::Antigravity::new(home)),
            Self::Editor(editor) => Box::new(editors::EditorInHome::new(editor, home)),
        }
    }

    fn has_no(self, things: &str) -> anyhow::Error {
        anyhow!("this release handles no {things} of {}", self.title())
    }
}

/// What `--agent` says.
#[derive(Clone, Debug)]
pub struct Selection {
    /// Given by name, and so expected in the home.
    pub named: Vec<AgentId>,
    pub is_all: bool,
}

impl Selection {
    pub fn includes(&self, id: AgentId) -> bool {
        self.is_all || self.named.contains(&id)
    }
}

pub struct Replacement {
    pub database: PathBuf,
    /// The file that has what was there before.
    pub saved: Option<PathBuf>,
    pub notices: Vec<Notice>,
}

/// How the restore of one session went, with its warnings.
pub type Restored = Result<Vec<Problem>>;

/// An agent without sessions needs only the first three methods. Making one must not touch the disk.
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

    /// When it last wrote to a session, or some recent time at which it did.
    fn last_activity(&self) -> Option<Millis> {
        None
    }

    fn is_present(&self) -> bool {
        self.roots().iter().any(|(path, _)| path.exists())
    }

    /// Stands in for the survey of an agent that was named, and is not present.
    fn survey_absent(&self, _request: Request) -> Survey {
        let looked_in = self.roots().first().map(|(path, _)| format!(" in {}", path.display())).unwrap_or_default();
        let note = Notice::note(Problem::new(format!("found no {} data{looked_in}", self.id().title())));
        Survey { notices: vec![note], ..Survey::new(self.id()) }
    }

    /// Its own folders of skills, whether or not they exist.
    fn skill_folders(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Tidies up what a killed pass left among its files. The caller holds the janitor's lock.
    fn tidy_up(&self, _policy: &Policy) {}

    /// Carries out and settles actions that need knowledge of the agent. They are all of one kind, or all on one
    /// database. It checks again, under its lock, what the plan relied on.
    fn apply(&self, actions: &mut [&mut Action], _worker: &mut Worker) {
        apply::abandon(actions, &self.id().has_no("sessions"));
    }

    /// The database or folder that the entry is from, or that has its place in this home.
    fn source_of(&self, _entry: &Archived) -> Option<PathBuf> {
        None
    }

    /// Whether everything in the entry is still in the agent's own files, so that its removal never happened.
    fn still_holds(&self, _entry: &Archived) -> Result<bool> {
        Err(self.id().has_no("sessions"))
    }

    /// Puts back the entries of each session, which come newest first, and tells `done` how each session went.
    fn restore(&self, sessions: &[Vec<Archived>], _live: bool, done: &mut dyn FnMut(Restored)) {
        sessions.iter().for_each(|_| done(Err(self.id().has_no("sessions"))));
    }

    /// Replaces a database with a backup.
    fn restore_backup(&self, _backup: &Path, _run: &str) -> Result<Replacement> {
        Err(self.id().has_no("backups"))
    }

    /// What the conversations in one of its databases consist of. It reads every message, and so is slow.
    fn composition(&self, _database: &Path) -> Result<Composition> {
        Ok(Composition::default())
    }

    /// Whether the methods below do anything.
    fn has_conversations(&self) -> bool {
        false
    }

    /// The sessions whose conversation it can read, also those that only the archive has. Only their ids, titles
    /// and last activity are looked at.
    fn readable_sessions(&self, _notices: &mut Vec<Notice>) -> Vec<SessionInfo> {
        Vec::new()
    }

    /// Offers each conversation once, joined with what the archive has of it, and an error for each thing that
    /// cannot be read. Only reads.
    fn conversations(&self, _which: Which, _offer: &mut dyn FnMut(Result<Conversation>)) {}

    /// Writes the session as the agent's own import takes it, and returns warnings.
    fn export(&self, _session: &str, _out: &mut dyn Write) -> Result<Vec<String>> {
        let problem = Problem::new(format!("{} has no import to write a file for", self.id().title()));
        Err(problem.hint("add --format markdown").into())
    }
}
