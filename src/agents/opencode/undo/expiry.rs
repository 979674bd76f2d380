//! The stores that do not expire although snapshots are off, because their projects may still take snapshots.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::is_empty;
use crate::agents::opencode::config::setting;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::snapshots::facts::SnapshotFact;
use crate::model::{Problem, Reason};
use crate::sqlite::{self, lossy};

/// Returns those of `projects` whose stores have to stay, each with the reason.
pub fn lasting_stores(install: &Install, projects: &[String], precedes_start: bool) -> BTreeMap<String, Reason> {
    let mut lasting = BTreeMap::new();
    if projects.is_empty() {
        return lasting;
    }
    for path in install.databases().iter().filter(|path| !is_empty(path)) {
        let found = sqlite::read(path, |connection| {
            let db = Db::recognise(connection)?;
            let mut found = BTreeMap::new();
            for project in projects {
                if let Some(why) = reason_to_stay(install, &db, project, precedes_start)? {
                    found.insert(project.clone(), Reason::from(why));
                }
            }
            Ok(found)
        });
        match found {
            Ok(found) => lasting.extend(found),
            Err(error) => {
                for project in projects {
                    let why = SnapshotFact::FoldersAreUnknown { cause: Problem::from(&error) };
                    lasting.insert(project.clone(), why.into());
                }
            }
        }
    }
    lasting
}

/// Looks at the config in each folder in which the project has a session.
fn reason_to_stay(install: &Install, db: &Db, project: &str, precedes_start: bool) -> Result<Option<SnapshotFact>> {
    let worktree_column = if db.schema.has_columns("project", &["id", "worktree"])? {
        "(SELECT worktree FROM project WHERE project.id = ?1)"
    } else {
        "NULL"
    };
    let sessions = db.current().sessions;
    let sql = format!("SELECT DISTINCT directory, {worktree_column} FROM {sessions} WHERE project_id = ?1");
    let folders: Vec<(String, String)> = sqlite::collect(db.connection, &sql, [project], |row| {
        Ok((lossy(row, 0)?.unwrap_or_default(), lossy(row, 1)?.unwrap_or_default()))
    })?;
    for (directory, worktree) in &folders {
        let (directory, worktree) = (Path::new(directory), Path::new(worktree));
        if setting::project_turns_snapshots_on(install, directory, worktree, precedes_start) {
            return Ok(Some(SnapshotFact::ProjectTakesSnapshots { folder: directory.to_owned() }));
        }
        if let Err(error) = setting::require_readable_overrides(install, directory, worktree, precedes_start) {
            return Ok(Some(SnapshotFact::ConfigMayTurnSnapshotsOn { cause: Problem::from(&error) }));
        }
    }
    Ok(None)
}
