//! The sessions whose turns stay armed although snapshots are off.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use rusqlite::OptionalExtension;

use crate::agents::opencode::config::setting;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::snapshots::reverts;
use crate::sqlite::lossy;

/// It looks nothing up until it is asked, and nothing twice.
pub struct Sparing<'a> {
    install: &'a Install,
    db: &'a Db<'a>,
    precedes_start: bool,
    awaiting_redo: Option<HashSet<String>>,
    /// Whether the config in each folder turns snapshots on.
    folders: HashMap<String, bool>,
}

impl<'a> Sparing<'a> {
    pub fn new(install: &'a Install, db: &'a Db<'a>, precedes_start: bool) -> Self {
        Self { install, db, precedes_start, awaiting_redo: None, folders: HashMap::new() }
    }

    /// The session's project, if its turns have to stay armed.
    pub fn project_if_spared(&mut self, session: &str) -> Result<Option<String>> {
        let Some(home) = self.home_of(session)? else { return Ok(None) };
        let is_spared = self.awaits_redo(session)? || self.takes_snapshots(&home);
        Ok(is_spared.then_some(home.project))
    }

    pub fn spares(&mut self, session: &str) -> Result<bool> {
        Ok(self.project_if_spared(session)?.is_some())
    }

    /// Kilo's Redo brings back the files that the undone turns list. With none listed it would succeed, bring nothing
    /// back, and forget the snapshot that has the work.
    fn awaits_redo(&mut self, session: &str) -> Result<bool> {
        if !self.install.edition.redo_goes_by_turns {
            return Ok(false);
        }
        if self.awaiting_redo.is_none() {
            let reverts = reverts::needing_store(self.db, self.db.current(), &self.install.data, None)?;
            self.awaiting_redo = Some(reverts.into_iter().map(|revert| revert.session).collect());
        }
        Ok(self.awaiting_redo.as_ref().is_some_and(|sessions| sessions.contains(session)))
    }

    fn takes_snapshots(&mut self, home: &SessionHome) -> bool {
        let ask = || {
            let (directory, worktree) = (Path::new(&home.directory), Path::new(&home.worktree));
            setting::project_turns_snapshots_on(self.install, directory, worktree, self.precedes_start)
        };
        *self.folders.entry(home.directory.clone()).or_insert_with(ask)
    }

    fn home_of(&self, session: &str) -> Result<Option<SessionHome>> {
        let worktree = match self.db.schema.has_columns("project", &["id", "worktree"])? {
            true => "(SELECT worktree FROM project WHERE project.id = project_id)",
            false => "NULL",
        };
        let sql = format!("SELECT project_id, directory, {worktree} FROM {} WHERE id = ?1", self.db.current().sessions);
        let read = |row: &rusqlite::Row| {
            Ok(SessionHome {
                project: lossy(row, 0)?.unwrap_or_default(),
                directory: lossy(row, 1)?.unwrap_or_default(),
                worktree: lossy(row, 2)?.unwrap_or_default(),
            })
        };
        Ok(self.db.connection.prepare_cached(&sql)?.query_row([session], read).optional()?)
    }
}

struct SessionHome {
    project: String,
    directory: String,
    worktree: String,
}
