//! The paths that follow a folder which has moved.

use anyhow::Result;

use super::Removal;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::edit::Edit;
use crate::model::Relocation;

const OLD: &str = "(?2 ->> 'old')";
const NEW: &str = "(?2 ->> 'new')";
const OF_WINDOWS: &str = "NOT GLOB '/*'";

/// The tables that list a project's folders, and whether the folder is part of their key.
const FOLDER_LISTS: [(&str, bool); 3] = [("project_directory", true), ("worktree", true), ("workspace", false)];

fn is_in(path: &str, folder: &str) -> String {
    let [path, folder] = [path, folder].map(|it| format!(r"iif({it} {OF_WINDOWS}, replace({it}, '\', '/'), {it})"));
    format!("substr({path} || '/', 1, length({folder}) + 1) = {folder} || '/'")
}

/// Where a folder has moved into itself, what is in the new one has moved already.
fn moves(path: &str) -> String {
    format!("({} AND NOT ({} AND {}))", is_in(path, OLD), is_in(NEW, OLD), is_in(path, NEW))
}

/// On Windows some releases store backslashes and some slashes, and each finds only its own.
fn moved(path: &str) -> String {
    let new = format!("({NEW} || substr({path}, length({OLD}) + 1))");
    format!(
        r"(CASE WHEN {NEW} {OF_WINDOWS} AND instr({path}, '\') THEN replace({new}, '/', '\')
                WHEN {NEW} {OF_WINDOWS} OR {OLD} {OF_WINDOWS} THEN replace({new}, '\', '/') ELSE {new} END)"
    )
}

impl<'a> Removal<'a> {
    /// Of the session or the project with this id.
    ///
    /// A snapshot store is found by its folder's path, and without it Undo deletes files in 1.x and fails in 2.x.
    /// So the earlier turns of a session that moves are disarmed.
    pub fn relocation(db: &'a Db<'a>, id: &str, relocation: &Relocation) -> Result<Self> {
        let values = [id.into(), serde_json::to_string(relocation)?];
        let mut removal = Self { values, ..Self::of_edits(db, id, of_sessions(db)?) };
        removal.edits = match removal.has_edits()? {
            true => removal.edits.into_iter().chain(db.undo_rows()?.iter().map(|rows| rows.edit())).collect(),
            false => of_projects(db)?,
        };
        Ok(removal)
    }
}

fn of_sessions(db: &Db) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    for table in db.generations.iter().map(|generation| generation.sessions) {
        // `path` leads from the project's folder to the session's, and changes only if the move is between the two.
        if db.schema.has_columns(table, &["path"])? {
            let (root, now) = ("substr(directory, 1, length(directory) - length(path))", moved("directory"));
            let test = format!(
                "{} AND path <> '' AND {root} || path = directory AND length({root}) <= length({OLD})",
                moves("directory")
            );
            let path = format!("iif(instr({now}, {root}) = 1, substr({now}, length({root}) + 1), '')");
            edits.push(Edit::of_column(table, "id", "path", test, path));
        }
        edits.push(Edit::of_column(table, "id", "directory", moves("directory"), moved("directory")));
    }
    Ok(edits)
}

fn of_projects(db: &Db) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    if db.schema.has_columns("project", &["id", "worktree", "sandboxes"])? {
        let each = "FROM json_each(iif(json_valid(sandboxes), sandboxes, NULL))";
        let test = format!("EXISTS (SELECT 1 {each} WHERE {})", moves("value"));
        let list = format!("(SELECT json_group_array(iif({}, {}, value)) {each})", moves("value"), moved("value"));
        edits.push(Edit::of_column("project", "id", "worktree", moves("worktree"), moved("worktree")));
        edits.push(Edit::of_column("project", "id", "sandboxes", test, list));
    }
    for (table, is_key) in FOLDER_LISTS {
        if db.schema.has_columns(table, &["project_id", "directory"])? {
            // OpenCode lists the new folder itself once it has been opened there.
            let listed = format!("SELECT directory FROM {table} WHERE project_id = ?1 AND {is_key}");
            let test = format!("{} AND {} NOT IN ({listed})", moves("directory"), moved("directory"));
            edits.push(Edit::of_column(table, "project_id", "directory", test, moved("directory")));
        }
    }
    Ok(edits)
}
