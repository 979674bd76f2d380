//! Where a session is filed, and filing it where OpenCode looks for it.

use anyhow::Result;
use rusqlite::OptionalExtension;

use super::facts::ProjectFact;
use super::records::ProjectRow;
use super::{GLOBAL, Project, Projects, folders, id_outside_git};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::{documents, turns};
use crate::model::units::Millis;
use crate::model::{Problem, Relocation};
use crate::sqlite::lossy;
use crate::sqlite::rows::{Misfits, insert_missing};

/// The columns of a project that the user can set.
const USERS_SETTINGS: [&str; 4] = ["name", "icon_url_override", "icon_color", "commands"];

/// What decides whether OpenCode lists a session in its folder.
#[derive(Clone, Debug)]
pub struct Filing {
    pub project: Project,
    /// The session's folder, with slashes.
    pub directory: String,
    /// The way from the project's folder to the session's. Early releases store none.
    pub path: Option<String>,
    /// When the session was begun, if that was in this folder.
    pub(super) created: Option<Millis>,
    pub(super) project_created: Millis,
    /// Whether `directory` is where the session is about to move.
    pub(super) has_moved: bool,
    is_from_1x: bool,
}

impl Filing {
    /// Reads it from the table that OpenCode lists. A session of a remote workspace is listed by that, and has none.
    pub fn of(db: &Db, session: &str) -> Result<Option<Self>> {
        let table = db.current().sessions;
        let column = |name| db.schema.column_or_null(table, name);
        let sql = format!(
            "SELECT project_id, directory, {}, CAST({} AS INTEGER), {} GLOB '[01].*' FROM {table} WHERE id = ?1 AND {} IS NULL",
            column("path")?,
            column("time_created")?,
            column("version")?,
            column("workspace_id")?
        );
        let read = |row: &rusqlite::Row| {
            Ok(Self {
                project: Project { id: lossy(row, 0)?.unwrap_or_default(), top: None },
                directory: folders::with_slashes(&lossy(row, 1)?.unwrap_or_default()),
                path: lossy(row, 2)?,
                created: row.get(3)?,
                project_created: 0,
                has_moved: false,
                is_from_1x: row.get::<_, Option<bool>>(4)?.unwrap_or(false),
            })
        };
        let Some(mut filing) = db.connection.prepare_cached(&sql)?.query_row([session], read).optional()? else {
            return Ok(None);
        };
        let row = ProjectRow::read(db, &filing.project.id)?;
        filing.project = row.seen_from(&filing.project.id, &filing.directory, filing.path.as_deref());
        filing.project_created = row.created;
        Ok(Some(filing))
    }

    /// The same session, once the folder `old` has become `new`. Both must have slashes.
    fn after_move(&self, old: &str, new: &str) -> Self {
        let moved = |folder: &str| match folders::relative(folder, old) {
            Some("") => new.to_owned(),
            Some(rest) => format!("{new}/{rest}"),
            None => folder.to_owned(),
        };
        let directory = moved(&self.directory);
        let project = match self.project.top.as_deref().map(moved) {
            Some(top) if folders::relative(&directory, &top).is_some() => {
                Project { top: Some(top), ..self.project.clone() }
            }
            // The folder has left its checkout, and is taken for one of its own until more is known.
            Some(_) => Project { top: Some(directory.clone()), ..self.project.clone() },
            None if self.project.id == GLOBAL => self.project.clone(),
            None => Project { id: id_outside_git(&directory), top: None },
        };
        Self { project, directory, created: None, has_moved: true, ..self.clone() }
    }
}

impl Projects {
    /// The same session, filed where OpenCode looks for it.
    pub fn proper_filing(&self, session: &Filing) -> Filing {
        if !folders::is_absolute(&session.directory) {
            return session.clone();
        }
        let project = self.project_for(session);
        let path = match &project.top {
            Some(top) => folders::relative(&session.directory, top).unwrap_or_default(),
            None if self.is_1x => folders::from_root(&session.directory),
            None => "",
        };
        // 1.x finds a session that has no path by its folder. 2.x does not, and so always stores one itself.
        let needs_path = session.path.is_some() || (!self.is_1x && (session.is_from_1x || project != session.project));
        Filing { project, path: needs_path.then(|| path.to_owned()), ..session.clone() }
    }

    /// Where OpenCode will look for the session after the relocation, if that concerns it. A folder that is relocated
    /// to itself stays, and its sessions only get the project that it has today.
    pub fn filing_after(&self, session: &Filing, relocation: &Relocation) -> Option<Filing> {
        let old = folders::with_slashes(&relocation.old);
        let new = folders::with_slashes(&relocation.new);
        folders::relative(&session.directory, &old)?;
        if old == new {
            return Some(self.proper_filing(session));
        }
        // Where a folder has moved into one of its own subfolders, a session in the new folder has been moved already.
        let has_moved =
            folders::relative(&new, &old).is_some() && folders::relative(&session.directory, &new).is_some();
        (!has_moved).then(|| self.proper_filing(&session.after_move(&old, &new)))
    }

    /// Whether the project's row goes along with its folder. It does not if the new folder belongs to another project.
    pub fn follows_its_folder(&self, db: &Db, id: &str, relocation: &Relocation) -> Result<bool> {
        let row = ProjectRow::read(db, id)?;
        for folder in row.folders() {
            let in_folder = Filing {
                project: row.seen_from(id, folder, Some("")),
                directory: folder.to_owned(),
                path: None,
                created: None,
                project_created: row.created,
                has_moved: false,
                is_from_1x: false,
            };
            if self.filing_after(&in_folder, relocation).is_some_and(|after| after.project.id != id) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Makes OpenCode list a session that has just been put into the database, inside the caller's transaction.
    /// Returns what the user should know about that.
    pub fn list_restored(&self, db: &Db, id: &str) -> Result<Vec<Problem>> {
        let mut notes = Vec::from_iter(replace_relative_folder(db, id)?);
        let Some(session) = Filing::of(db, id)? else { return Ok(notes) };
        let proper = self.proper_filing(&session);
        let table = db.current().sessions;
        if proper.path != session.path {
            db.connection.execute(&format!("UPDATE {table} SET path = ?2 WHERE id = ?1"), (id, &proper.path))?;
        }
        if proper.project.id != session.project.id {
            add_project(db, &proper, &session.project)?;
            db.connection
                .execute(&format!("UPDATE {table} SET project_id = ?2 WHERE id = ?1"), (id, &proper.project.id))?;
            // Each project has its own snapshot store, and Undo of a turn that it does not have would delete files.
            turns::disarm_restored(db, id, None)?;
            if !self.has(&session.project.id) {
                remove_project_if_unused(db, &session.project.id)?;
            }
            notes.push(Problem::of(ProjectFact::Refiled { folder: proper.directory }));
        }
        Ok(notes)
    }
}

/// Gives the session's project a row, unless it has one. The row gets what the user has set for the `former` project.
pub fn add_project(db: &Db, session: &Filing, former: &Project) -> Result<()> {
    let Project { id, top } = &session.project;
    if db.exists("SELECT 1 FROM project WHERE id = ?1", id)? {
        return Ok(());
    }
    let row = match top {
        Some(top) => documents::project(id, top).with("vcs", "git"),
        None => documents::project(id, &session.directory),
    };
    let mut misfits = Misfits::default();
    insert_missing(&db.schema, "project", None, &row.columns(), &mut misfits)?;
    misfits.verdict()?;
    // The global project stands for many folders, so its settings are not those of one.
    if id == GLOBAL || former.id == GLOBAL {
        return Ok(());
    }
    for column in USERS_SETTINGS {
        if db.schema.has_columns("project", &[column])? {
            let sql =
                format!("UPDATE project SET {column} = (SELECT {column} FROM project WHERE id = ?2) WHERE id = ?1");
            db.connection.execute(&sql, [id, &former.id])?;
        }
    }
    Ok(())
}

/// Takes out a project's row that came back with a session, because OpenCode would show it as a second project.
fn remove_project_if_unused(db: &Db, id: &str) -> Result<()> {
    for generation in &db.generations {
        if db.exists(&format!("SELECT 1 FROM {} WHERE project_id = ?1", generation.sessions), id)? {
            return Ok(());
        }
    }
    db.connection.execute("DELETE FROM project WHERE id = ?1", [id])?;
    Ok(())
}

/// Early releases could store a relative folder, on which the whole list of a later one fails. Such a session gets the
/// folder of its project, as it does in OpenCode's own import.
fn replace_relative_folder(db: &Db, id: &str) -> Result<Option<Problem>> {
    let Some(session) = Filing::of(db, id)? else { return Ok(None) };
    if session.directory.is_empty() || folders::is_absolute(&session.directory) {
        return Ok(None);
    }
    let worktree = ProjectRow::read(db, &session.project.id)?.worktree;
    let folder = if folders::is_absolute(&worktree) { worktree } else { "/".to_owned() };
    let table = db.current().sessions;
    db.connection.execute(&format!("UPDATE {table} SET directory = ?2 WHERE id = ?1"), (id, &folder))?;
    let sql = "UPDATE project SET worktree = ?2 WHERE id = ?1 AND worktree = ?3";
    db.connection.execute(sql, (&session.project.id, &folder, &session.directory))?;
    let fact = ProjectFact::RelativeFolderIsReplaced { id: id.to_owned(), relative: session.directory, folder };
    Ok(Some(Problem::of(fact)))
}
