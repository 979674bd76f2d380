//! OpenCode: its databases, logs, config, snapshots and leftovers.

pub mod boundary;
mod composition;
mod config;
mod content;
pub mod database;
mod events;
mod imported;
mod layout;
mod leftovers;
mod legacy;
mod logs;
pub mod reading;
mod removal;
mod restore;
mod sessions;
mod snapshots;
mod survey;
pub mod v1;
pub mod v2;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Agent, AgentId};
use crate::apply::{self, Worker};
use crate::archive::{Archive, Archived};
use crate::composition::Composition;
use crate::fs::{self, Place};
use crate::home::Home;
use crate::plan::{Action, Step};
use crate::survey::{Notice, Request, SessionInfo, Survey};
use crate::transcript::{Conversation, Which};

pub struct OpenCode {
    home: Home,
    archive: Archive,
    /// The data folder. Where only a database is mounted, a place at which nothing is.
    data: Place,
}

impl OpenCode {
    pub fn new(home: &Home, archive: &Archive) -> Self {
        let data = Place::root(home.data.clone().unwrap_or_else(|| home.own.join("no-data-folder")));
        Self { home: home.clone(), archive: archive.clone(), data }
    }
}

impl Agent for OpenCode {
    fn id(&self) -> AgentId {
        AgentId::Opencode
    }

    fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        self.categories()
    }

    fn survey(&self, request: Request) -> Survey {
        self.take_survey(request)
    }

    fn is_present(&self) -> bool {
        self.data.path().is_dir() || !self.home.databases.is_empty()
    }

    /// A new home gets its config before the first start, and a wrong mount gets a hint.
    fn survey_absent(&self, request: Request) -> Survey {
        self.take_survey(request)
    }

    fn skill_folders(&self) -> Vec<PathBuf> {
        self.home.config.iter().flat_map(|config| ["skill", "skills"].map(|name| config.join(name))).collect()
    }

    fn tidy_up(&self) {
        let folders = [self.data.path(), self.data.path().join("log")].into_iter().chain(self.home.config.clone());
        folders.for_each(|folder| fs::remove_drafts(&Place::root(folder)));
        // If this fails, the survey says that it is still to be done.
        self.databases().iter().for_each(|database| drop(crate::sqlite::roll_back_interrupted(database)));
    }

    fn apply(&self, actions: &mut [&mut Action], worker: &mut Worker) {
        match actions[0].step.clone() {
            Step::DisableSnapshots(file) => actions[0].settle(config::disable_snapshots(&file).map(|()| 0)),
            Step::RemoveStore(_) | Step::PurgeStore(_) => self.remove_stores(actions, worker),
            on_database => apply::database::apply(&on_database.path(), actions, worker, self),
        }
    }

    fn composition(&self, database: &Path) -> Result<Composition> {
        composition::of(database)
    }

    fn still_holds(&self, entry: &Archived) -> Result<bool> {
        self.is_in_place(entry)
    }

    fn restore(&self, sessions: &[Vec<Archived>], live: bool, done: &mut dyn FnMut(Result<()>)) {
        self.restore_sessions(sessions, live, done);
    }

    fn restore_backup(&self, backup: &Path) -> Result<(PathBuf, Option<PathBuf>)> {
        self.restore_database(backup)
    }

    fn has_conversations(&self) -> bool {
        true
    }

    fn readable_sessions(&self, notices: &mut Vec<Notice>) -> Vec<SessionInfo> {
        self.list_readable(notices)
    }

    fn conversations(&self, which: Which, offer: &mut dyn FnMut(Result<Conversation>)) {
        self.offer_conversations(which, offer);
    }

    fn export(&self, session: &str, out: &mut dyn Write) -> Result<Vec<String>> {
        self.write_export(session, out)
    }
}
