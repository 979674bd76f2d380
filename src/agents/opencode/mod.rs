//! OpenCode: its databases, logs, config, snapshots and leftovers.

mod backups;
pub mod boundary;
mod claims;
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
mod pins;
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

use self::database::Db;
use super::{Agent, AgentId, Replacement, Restored};
use crate::apply::{self, Worker};
use crate::archive::{Archive, Archived};
use crate::composition::Composition;
use crate::error::{Problem, busy, outdated};
use crate::fs::{self, Place};
use crate::home::Home;
use crate::plan::{Action, Area, Policy, Step};
use crate::sqlite;
use crate::survey::{Notice, Request, SessionInfo, Survey};
use crate::transcript::{Conversation, Which};
use crate::units::Millis;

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

    /// The only sign of an idle 1.3, which opens its database at the first request.
    fn has_log_open(&self) -> bool {
        logs::survey(&self.data).is_ok_and(|(_, has_writer)| has_writer)
    }

    fn has_database_open(&self) -> bool {
        self.databases().iter().any(|path| sqlite::may_be_in_use(path))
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

    fn is_running(&self) -> bool {
        self.has_database_open() || self.has_log_open() || fs::is_agent_starting(&self.data.path())
    }

    fn last_activity(&self) -> Option<Millis> {
        let of = |path: &PathBuf| sqlite::read(path, |connection| sessions::last_activity(&Db::recognise(connection)?));
        self.databases().iter().filter_map(|path| of(path).ok()?).max()
    }

    fn source_of(&self, entry: &Archived) -> Option<PathBuf> {
        self.database_of(entry)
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

    fn tidy_up(&self, policy: &Policy) {
        let databases = if policy.covers(Area::Database) { self.databases() } else { Vec::new() };
        let others = [(Some(self.data.path().join("log")), Area::Logs), (self.home.config.clone(), Area::Config)];
        let others = others.into_iter().filter_map(|(folder, area)| folder.filter(|_| policy.covers(area)));
        for folder in databases.iter().filter_map(|path| Some(path.parent()?.into())).chain(others) {
            fs::remove_drafts(&Place::root(folder));
        }
        // If this fails, the survey says that it is still to be done.
        databases.iter().for_each(|database| drop(sqlite::roll_back_interrupted(database)));
    }

    fn apply(&self, actions: &mut [&mut Action], worker: &mut Worker) {
        match actions[0].step.clone() {
            Step::DisableSnapshots(file) => {
                let allowed = self.require_no_pending_redo().map_err(|error| outdated(Problem::from(&error).message));
                actions[0].settle(allowed.and_then(|()| config::disable_snapshots(&file)).map(|()| 0));
            }
            Step::RemoveStore(_) | Step::PurgeStore(_) => self.remove_stores(actions, worker),
            _ if !worker.policy.live && self.has_log_open() && !self.has_database_open() => {
                apply::abandon(actions, &busy("OpenCode has started"));
            }
            on_database => apply::database::apply(&on_database.path(), actions, worker, self),
        }
    }

    fn composition(&self, database: &Path) -> Result<Composition> {
        composition::of(database)
    }

    fn still_holds(&self, entry: &Archived) -> Result<bool> {
        self.is_in_place(entry)
    }

    fn restore(&self, sessions: &[Vec<Archived>], live: bool, done: &mut dyn FnMut(Restored)) {
        self.restore_sessions(sessions, live, done);
    }

    fn restore_backup(&self, backup: &Path, run: &str) -> Result<Replacement> {
        self.restore_database(backup, run)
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
