//! Findings about sessions whose folder has moved.
//!
//! A folder has moved if one beside it now belongs to the session's project, or if the project no longer lists it.
//! That a folder cannot be seen from here proves nothing, because it may only not be mounted.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::facts::DoctorFact;
use super::{Titles, command_to_relocate};
use crate::agents::opencode::projects::folders::with_slashes;
use crate::agents::opencode::schema::database::Db;
use crate::model::{Ailment, Finding, Item, Place, Stat, path_below};
use crate::sqlite::{collect, lossy, strings};

/// `.git/opencode` holds only a project's id, so no more than this is read of it.
const PROJECT_ID_BYTES: u64 = 200;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Move {
    old: String,
    new: String,
}

/// A session, and where it ran. The paths have slashes, so that two spellings of a folder of Windows are the same.
struct SessionFolder {
    id: String,
    title: String,
    project: String,
    /// The project's folder.
    worktree: String,
    /// The session's folder.
    directory: String,
    /// The session's folder relative to the top of its checkout. It is empty in releases that do not store it.
    relative_path: String,
}

impl SessionFolder {
    /// The top folder of the checkout that the session ran in.
    fn checkout(&self) -> &str {
        self.directory.strip_suffix(&format!("/{}", self.relative_path)).unwrap_or(&self.directory)
    }
}

/// By the folder of a session, the move that it was part of, if any. Each project has its own.
type MovesByFolder = BTreeMap<String, Option<Move>>;

/// One finding for each folder that has moved.
pub fn find(db: &Db) -> Result<Vec<Finding>> {
    let mut by_project: BTreeMap<String, MovesByFolder> = BTreeMap::new();
    let mut moved_sessions: BTreeMap<Move, Titles> = BTreeMap::new();
    for session in session_folders(db)? {
        let known = by_project.entry(session.project.clone()).or_default();
        if !known.contains_key(&session.directory) {
            let found = move_of(db, &session, known)?;
            known.insert(session.directory.clone(), found);
        }
        if let Some(folder_move) = &known[&session.directory] {
            moved_sessions.entry(folder_move.clone()).or_default().insert(session.id, session.title);
        }
    }
    let mut findings = Vec::new();
    for (Move { old, new }, sessions) in moved_sessions {
        let remedy = command_to_relocate(&old, &new);
        let fact = DoctorFact::FolderHasMoved { sessions: sessions.len(), old: old.clone(), new };
        findings.push(Finding::new(Ailment::MovedFolder, old, fact, remedy).of(sessions));
    }
    Ok(findings)
}

/// The sessions that ran in a project and in no workspace. A folder comes before those inside it.
fn session_folders(db: &Db) -> Result<Vec<SessionFolder>> {
    if !db.schema.has_columns("project", &["id", "worktree", "sandboxes"])? {
        return Ok(Vec::new());
    }
    let table = db.current().sessions;
    let relative_path = db.schema.column_or_null(table, "path")?;
    let workspace = db.schema.column_or_null(table, "workspace_id")?;
    let sql = format!(
        "SELECT project_id, worktree, directory, {relative_path}, own.id, title
         FROM {table} own JOIN project ON project.id = project_id
         WHERE worktree <> '/' AND {workspace} IS NULL ORDER BY length(directory)"
    );
    let read = |row: &rusqlite::Row| {
        let text = |column| lossy(row, column).ok().flatten().unwrap_or_default();
        Ok(SessionFolder {
            project: text(0),
            worktree: with_slashes(&text(1)),
            directory: with_slashes(&text(2)),
            relative_path: text(3),
            id: text(4),
            title: text(5),
        })
    };
    Ok(collect(db.connection, &sql, [], read)?)
}

/// The move that took the session's folder away, if any. `known` has the project's folders that were looked at before.
fn move_of(db: &Db, session: &SessionFolder, known: &MovesByFolder) -> Result<Option<Move>> {
    if exists(&session.directory) {
        return Ok(None);
    }
    let checkout = session.checkout();
    let move_of_parent = known.values().flatten().find(|earlier| path_below(checkout, &earlier.old).is_some());
    match move_of_parent {
        Some(earlier) => Ok(Some(earlier.clone())),
        None => move_of_checkout(db, session),
    }
}

fn move_of_checkout(db: &Db, session: &SessionFolder) -> Result<Option<Move>> {
    let project = session.project.as_str();
    let worktree = session.worktree.as_str();
    let checkout = session.checkout();
    let old = if path_below(checkout, worktree).is_some() { worktree } else { checkout };
    let is_made_by_opencode = old.contains(&format!("/worktree/{project}/"));
    if exists(old) || is_made_by_opencode {
        return Ok(None);
    }
    let listed = listed_folders(db, project, worktree)?;
    let is_listed = old == worktree || listed.iter().any(|folder| path_below(old, folder).is_some());
    if let Some(new) = sibling_of_same_project(Path::new(old), project) {
        // A git worktree that was removed had the project's own folder beside it all along.
        let is_removed_worktree = old != worktree && is_listed && new == Path::new(worktree);
        if !is_removed_worktree {
            return Ok(Some(Move { old: old.into(), new: new.to_string_lossy().into_owned() }));
        }
    }
    if is_listed {
        return Ok(None);
    }
    Ok(Some(Move { old: old.into(), new: worktree.into() }))
}

/// The folders that the database lists for a project, in whichever tables this release has for them.
fn listed_folders(db: &Db, project: &str, worktree: &str) -> Result<Vec<String>> {
    let sql = "SELECT value FROM project, json_each(iif(json_valid(sandboxes), sandboxes, NULL)) WHERE project.id = ?1";
    let mut listed: Vec<String> = strings(db.connection, sql, [project])?;
    if db.schema.has_columns("project_directory", &["project_id", "directory"])? {
        let sql = "SELECT directory FROM project_directory WHERE project_id = ?1";
        listed.extend(strings::<Vec<_>>(db.connection, sql, [project])?);
    }
    if db.schema.has_columns("worktree", &["project_id", "directory", "strategy", "time_created"])? {
        // 2.x gives a project a later folder only once it has found the earlier one gone, but it goes on listing the
        // earlier one. So a plain folder that is older than the project's present one does not count.
        let sql = "SELECT directory FROM worktree WHERE project_id = ?1 AND (strategy IS NOT NULL OR time_created >=
                       coalesce((SELECT time_created FROM worktree WHERE project_id = ?1 AND directory = ?2), 0))";
        listed.extend(strings::<Vec<_>>(db.connection, sql, [project, worktree])?);
    }
    Ok(listed.iter().map(|folder| with_slashes(folder)).collect())
}

/// The folder beside `old` that belongs to this project, if there is exactly one.
fn sibling_of_same_project(old: &Path, project: &str) -> Option<PathBuf> {
    let mut siblings = Place::root(old.parent()?).folders().ok()?;
    siblings.retain(|folder| belongs_to(folder, project));
    let [sibling] = siblings.as_slice() else { return None };
    Some(sibling.place.path())
}

/// 1.x writes a project's id to `.git/opencode` in its folder.
fn belongs_to(folder: &Item, project: &str) -> bool {
    let Ok(file) = folder.place.join(".git/opencode").open() else { return false };
    let mut id = String::new();
    file.take(PROJECT_ID_BYTES).read_to_string(&mut id).is_ok() && id.trim() == project
}

fn exists(folder: &str) -> bool {
    Stat::of(Path::new(folder)).is_ok()
}
