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

/// Decides which sessions are spared. It looks nothing up until it is asked, and nothing twice.
pub struct Sparing<'a> {
    install: &'a Install,
    db: &'a Db<'a>,
    precedes_start: bool,
    /// The sessions with an Undo that can still be redone. It is `None` until they are looked up.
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
        let Some(folders) = self.folders_of(session)? else { return Ok(None) };
        let is_spared = self.awaits_redo(session)? || self.takes_snapshots(&folders);
        Ok(is_spared.then_some(folders.project))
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

    /// Whether the session's project turns snapshots on in a config of its own.
    fn takes_snapshots(&mut self, folders: &SessionFolders) -> bool {
        let directory = Path::new(&folders.directory);
        let worktree = Path::new(&folders.worktree);
        let read_config =
            || setting::project_turns_snapshots_on(self.install, directory, worktree, self.precedes_start);
        *self.folders.entry(folders.directory.clone()).or_insert_with(read_config)
    }

    fn folders_of(&self, session: &str) -> Result<Option<SessionFolders>> {
        let worktree = if self.db.schema.has_columns("project", &["id", "worktree"])? {
            "(SELECT worktree FROM project WHERE project.id = project_id)"
        } else {
            "NULL"
        };
        let sql = format!("SELECT project_id, directory, {worktree} FROM {} WHERE id = ?1", self.db.current().sessions);
        let read = |row: &rusqlite::Row| {
            Ok(SessionFolders {
                project: lossy(row, 0)?.unwrap_or_default(),
                directory: lossy(row, 1)?.unwrap_or_default(),
                worktree: lossy(row, 2)?.unwrap_or_default(),
            })
        };
        Ok(self.db.connection.prepare_cached(&sql)?.query_row([session], read).optional()?)
    }
}

/// A session's project, its own folder, and the project's folder.
struct SessionFolders {
    project: String,
    directory: String,
    worktree: String,
}
