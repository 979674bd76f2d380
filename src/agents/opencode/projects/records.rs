//! What a database has on record about its folders: which project OpenCode took each for, and when.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::OptionalExtension;

use super::filing::Filing;
use super::{GLOBAL, Project, folders, id_outside_git};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::model::units::Millis;
use crate::sqlite::{collect, lossy, strings};

/// The tables in which OpenCode notes when it first opens a folder of a project.
const FOLDER_LISTS: [&str; 2] = ["project_directory", "worktree"];

/// What the records say about the folder of a session.
pub enum Recorded {
    Nothing,
    OutsideGit,
    Checkout(Project),
    /// The session is to keep its project, although the folder may have another. Either several projects take turns
    /// in the folder, as those do that are mounted at one path in a container, or the session's has moved away.
    Keep,
}

/// A project's row, with the folders that the database lists for it.
#[derive(Default)]
pub struct ProjectRow {
    pub worktree: String,
    pub created: Millis,
    updated: Millis,
    /// When each folder was first opened, if that is on record.
    folders: HashMap<String, Option<Millis>>,
}

impl ProjectRow {
    /// Reads the row. For a project that has none, the result is empty.
    pub fn read(db: &Db, id: &str) -> Result<Self> {
        if !has_projects(db)? {
            return Ok(Self::default());
        }
        let sql =
            "SELECT worktree, CAST(time_created AS INTEGER), CAST(time_updated AS INTEGER) FROM project WHERE id = ?1";
        let read = |row: &rusqlite::Row| {
            Ok(Self { worktree: folder(row, 0)?, created: time(row, 1)?, updated: time(row, 2)?, ..Self::default() })
        };
        let mut project = db.connection.prepare_cached(sql)?.query_row([id], read).optional()?.unwrap_or_default();

        let sql =
            "SELECT value FROM project, json_each(iif(json_valid(sandboxes), sandboxes, NULL)) WHERE project.id = ?1";
        let sandboxes: Vec<String> = collect(db.connection, sql, [id], |row| folder(row, 0))?;
        project.folders.extend(sandboxes.into_iter().map(|sandbox| (sandbox, None)));
        // The one row of the global project stands for many folders, and says nothing about any of them.
        if id != GLOBAL {
            project.folders.insert(project.worktree.clone(), None);
        }
        for table in FOLDER_LISTS {
            if db.schema.has_columns(table, &["project_id", "directory", "time_created"])? {
                let sql = format!("SELECT directory, CAST(time_created AS INTEGER) FROM {table} WHERE project_id = ?1");
                let listed: Vec<_> =
                    collect(db.connection, &sql, [id], |row| Ok((folder(row, 0)?, Some(time(row, 1)?))))?;
                project.folders.extend(listed);
            }
        }
        Ok(project)
    }

    /// The project `id`, which has this row, as seen from a session's `directory` and `path`.
    pub fn seen_from(&self, id: &str, directory: &str, path: Option<&str>) -> Project {
        let is_outside_git = match path {
            _ if id != GLOBAL => self.is_outside_git(id),
            Some(path) => path == folders::from_root(directory),
            None => true,
        };
        let by_path = match path {
            Some("") => Some(directory),
            Some(path) => directory.strip_suffix(path).and_then(|front| front.strip_suffix('/')),
            None => None,
        };
        let listed = folders::upwards(directory).find(|folder| self.folders.contains_key(*folder));
        let top = by_path.or(listed).unwrap_or(directory);
        Project { id: id.to_owned(), top: (!is_outside_git).then(|| top.to_owned()) }
    }

    /// Whether this is the row that 2.x has made for one folder outside git.
    pub fn is_outside_git(&self, id: &str) -> bool {
        id == id_outside_git(&self.worktree)
    }

    /// Whether the folder is one of the project's, or lies in one.
    fn lists(&self, folder: &str) -> bool {
        folders::upwards(folder).any(|above| self.folders.contains_key(above))
    }

    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.folders.keys().map(String::as_str)
    }
}

/// The time in which OpenCode is known to have taken one folder for one project.
struct Tenure {
    project: Project,
    since: Millis,
    until: Millis,
}

#[derive(Default)]
pub struct Records {
    projects: HashMap<String, ProjectRow>,
    /// By folder.
    tenures: HashMap<String, Vec<Tenure>>,
}

impl Records {
    pub fn read(db: &Db) -> Result<Self> {
        let mut records = Self::default();
        if !has_projects(db)? {
            return Ok(records);
        }
        for id in strings::<Vec<String>>(db.connection, "SELECT id FROM project", [])? {
            let row = ProjectRow::read(db, &id)?;
            records.note_folders(&id, &row);
            records.projects.insert(id, row);
        }
        records.note_sessions(db)?;
        Ok(records)
    }

    fn note_folders(&mut self, id: &str, row: &ProjectRow) {
        for (folder, first_opened) in &row.folders {
            let since = first_opened.unwrap_or(row.created);
            // OpenCode updates the row whenever it opens one of the project's folders, without saying which.
            let until = if row.folders.len() == 1 { since.max(row.updated) } else { since };
            let top = (!row.is_outside_git(id)).then(|| folder.clone());
            self.note(folder, Tenure { project: Project { id: id.to_owned(), top }, since, until });
        }
    }

    /// A session was begun in the project that its folder had at that time.
    fn note_sessions(&mut self, db: &Db) -> Result<()> {
        let table = db.current().sessions;
        let path = db.schema.column_or_null(table, "path")?;
        let workspace = db.schema.column_or_null(table, "workspace_id")?;
        let created = db.schema.column_or_null(table, "time_created")?;
        // A subagent gets the project of its parent, also if that was resumed in a folder that has another by now.
        let sql = format!(
            "SELECT project_id, directory, {path}, min(CAST({created} AS INTEGER)), max(CAST({created} AS INTEGER))
             FROM {table} WHERE {workspace} IS NULL AND parent_id IS NULL GROUP BY 1, 2, 3"
        );
        let mut statement = db.connection.prepare(&sql)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let id = lossy(row, 0)?.unwrap_or_default();
            let directory = folder(row, 1)?;
            // In 2.x, these are sessions of 1.x whose folder the import could not find.
            let says_nothing = id == GLOBAL && db.current() != GENERATIONS[0];
            let Some(project_row) = self.projects.get(&id).filter(|_| !says_nothing) else { continue };
            let project = project_row.seen_from(&id, &directory, lossy(row, 2)?.as_deref());
            if id != GLOBAL && project.top.is_some() && !project_row.lists(&directory) {
                continue;
            }
            let (since, until) = (time(row, 3)?, time(row, 4)?);
            for folder in project.top.iter().chain([&directory]) {
                self.note(folder, Tenure { project: project.clone(), since, until });
            }
        }
        Ok(())
    }

    /// Adds a tenure, or prolongs one that is known. That keeps its start, because a session that OpenCode has moved
    /// from a former id is older than the tenure of its present one.
    fn note(&mut self, folder: &str, tenure: Tenure) {
        let tenures = self.tenures.entry(folder.to_owned()).or_default();
        match tenures.iter_mut().find(|known| known.project == tenure.project) {
            Some(known) => known.until = known.until.max(tenure.until),
            None => tenures.push(tenure),
        }
    }

    pub fn has_project(&self, id: &str) -> bool {
        self.projects.contains_key(id)
    }

    /// Whether OpenCode has ever taken the folder for this project.
    pub fn has_seen(&self, id: &str, folder: &str) -> bool {
        self.tenures_in(folder).iter().any(|tenure| tenure.project.id == id)
    }

    /// Whether 1.x has opened some folder outside git since it last opened this project.
    pub fn was_outside_git_since(&self, id: &str) -> bool {
        let updated = |id| self.projects.get(id).map(|row| row.updated);
        updated(GLOBAL) > updated(id)
    }

    /// Looks from the session's folder upwards, as git does.
    pub fn project_for(&self, session: &Filing) -> Recorded {
        let own = &session.project;
        let has_left = |row: &ProjectRow| own.id != GLOBAL && own.top.is_some() && !row.lists(&session.directory);
        if !session.has_moved && self.projects.get(&own.id).is_some_and(has_left) {
            return Recorded::Keep;
        }
        // The checkout that the session is known to be in hides any that lies around it.
        let mut highest = session.project.top.as_deref();
        // When the folder was last seen to be outside git.
        let mut outside_git_until = session.project.top.is_none().then_some(session.created).flatten();
        let mut found = Recorded::Nothing;
        for folder in folders::upwards(&session.directory) {
            if highest.is_some_and(|top| folder.len() < top.len()) {
                break;
            }
            let Some(latest) = self.tenures_in(folder).iter().max_by_key(|tenure| tenure.until) else { continue };
            let is_outdated = outside_git_until.is_some_and(|until| until > latest.until);
            match &latest.project.top {
                Some(top) if top != folder => highest = Some(top),
                _ if self.is_used_in_turns(folder, latest) => return self.heir_of(session, folder),
                Some(_) if is_outdated => break,
                Some(_) => return Recorded::Checkout(latest.project.clone()),
                // A folder further up may have become a repository since.
                None => {
                    outside_git_until = outside_git_until.max(Some(latest.until));
                    found = Recorded::OutsideGit;
                }
            }
        }
        found
    }

    fn tenures_in(&self, folder: &str) -> &[Tenure] {
        self.tenures.get(folder).map_or(&[], Vec::as_slice)
    }

    fn is_used_in_turns(&self, folder: &str, latest: &Tenure) -> bool {
        let mut others = self.tenures_in(folder).iter().filter(|other| other.project.id != latest.project.id);
        others.any(|other| other.until > latest.since)
    }

    /// When 1.x gives a project a new id, it copies the row, with its time of creation, and deletes the old one.
    fn heir_of(&self, session: &Filing, folder: &str) -> Recorded {
        let is_heir = |tenure: &&Tenure| {
            self.projects.get(&tenure.project.id).is_some_and(|row| row.created == session.project_created)
        };
        match self.tenures_in(folder).iter().find(is_heir) {
            Some(heir) if !self.has_project(&session.project.id) => Recorded::Checkout(heir.project.clone()),
            _ => Recorded::Keep,
        }
    }
}

fn has_projects(db: &Db) -> Result<bool> {
    db.schema.has_columns("project", &["id", "worktree", "sandboxes", "time_created", "time_updated"])
}

fn folder(row: &rusqlite::Row, column: usize) -> rusqlite::Result<String> {
    Ok(folders::with_slashes(&lossy(row, column)?.unwrap_or_default()))
}

fn time(row: &rusqlite::Row, column: usize) -> rusqlite::Result<Millis> {
    Ok(row.get::<_, Option<Millis>>(column)?.unwrap_or(0))
}
