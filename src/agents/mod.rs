//! The agents whose files we know. Everything outside this module serves them all alike.

pub mod opencode;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;

use crate::apply::Worker;
use crate::archive::Archived;
use crate::home::Home;
use crate::plan::Action;
use crate::survey::{Request, Survey};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum AgentId {
    Opencode,
}

impl AgentId {
    /// The name in `--agent`, in JSON and in the archive.
    pub fn name(self) -> &'static str {
        match self {
            Self::Opencode => "opencode",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Opencode => "OpenCode",
        }
    }

    pub fn in_home(self, home: &Home, archive: &crate::archive::Archive) -> Box<dyn Agent> {
        match self {
            Self::Opencode => Box::new(opencode::OpenCode::new(home, archive)),
        }
    }
}

pub trait Agent {
    fn id(&self) -> AgentId;

    /// Its folders and files, each with the category that `scan` counts it under. The deepest match wins.
    fn roots(&self) -> Vec<(PathBuf, &'static str)>;

    /// Only reads. What cannot be read becomes a notice.
    fn survey(&self, request: Request) -> Survey;

    /// Carries out and settles actions that need knowledge of the agent. They are all of one kind, or all on one
    /// database. It checks again, under its lock, what the plan relied on.
    fn apply(&self, actions: &mut [&mut Action], worker: &mut Worker);

    /// Whether everything in the entry is still in the agent's own files, so that its removal never happened.
    fn still_holds(&self, entry: &Archived) -> Result<bool>;

    /// Puts back the entries of each session, which come newest first, and tells `done` how each session went.
    fn restore(&self, sessions: &[Vec<Archived>], live: bool, done: &mut dyn FnMut(Result<()>));

    /// Replaces a database with a backup, and returns where the replaced one was saved.
    fn restore_backup(&self, backup: &Path) -> Result<(PathBuf, Option<PathBuf>)>;
}
