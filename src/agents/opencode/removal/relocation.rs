//! The edits by which `relocate` makes the paths in a database follow a folder that has moved.
//!
//! The small functions here build SQL expressions, and their arguments are SQL expressions too.

use anyhow::Result;
use serde_json::json;

use super::Removal;
use crate::agents::opencode::projects::filing::{self, Filing};
use crate::agents::opencode::projects::{Project, Projects};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::edit::Edit;
use crate::agents::opencode::schema::rewrite;
use crate::model::Relocation;

/// SQL for the folder's path before the move.
const OLD: &str = "(?2 ->> 'old')";
/// SQL for the folder's path after the move.
const NEW: &str = "(?2 ->> 'new')";
/// SQL for the project of a session after the move.
const PROJECT: &str = "(?2 ->> 'project')";
/// SQL for the `path` of a session after the move.
const PATH: &str = "(?2 ->> 'path')";
/// SQL that follows a path, and is true if that is a path of Windows.
const IS_WINDOWS_PATH: &str = "NOT GLOB '/*'";

/// A table that lists a project's folders in its column `directory`.
struct FolderList {
    table: &'static str,
    /// Whether the folder is part of the primary key, so that it cannot be listed twice.
    is_folder_in_key: bool,
}

const FOLDER_LISTS: [FolderList; 3] = [
    FolderList { table: "project_directory", is_folder_in_key: true },
    FolderList { table: "worktree", is_folder_in_key: true },
    FolderList { table: "workspace", is_folder_in_key: false },
];

impl<'a> Removal<'a> {
    /// Describes the move of the session, or else of the project, that has this id.
    ///
    /// OpenCode finds a snapshot store by its folder's path, and without the store Undo deletes files in 1.x and fails
    /// in 2.x. So the earlier turns of a session that moves are disarmed.
    pub fn relocation(db: &'a Db<'a>, projects: &Projects, id: &str, relocation: &Relocation) -> Result<Self> {
        let before = Filing::of(db, id)?;
        let after = before.as_ref().and_then(|before| projects.filing_after(before, relocation));
        let mut removal = Self::of_edits(db, id, session_edits(db, after.is_some())?);
        let mut details = json!({ "old": relocation.old, "new": relocation.new });
        if let (Some(before), Some(after)) = (before, after) {
            details["project"] = json!(after.project.id);
            details["path"] = json!(after.path);
            if after.project.id != before.project.id {
                // OpenCode may delete the former project, which the session needs if the move is undone.
                removal.shared.push(super::project_of_session(db));
                removal.new_project = Some(NewProject { session: after, former: before.project });
            }
        }
        removal.details = details.to_string();
        if removal.has_edits()? {
            removal.edits.extend(db.undo_rows()?.iter().map(|rows| rows.edit()));
        } else if projects.has(id) && projects.follows_its_folder(db, id, relocation)? {
            removal.edits = project_edits(db)?;
        }
        Ok(removal)
    }
}

/// The project that a session gets in its new folder.
pub(super) struct NewProject {
    session: Filing,
    former: Project,
}

impl NewProject {
    /// The project needs a row before the session can name it.
    pub(super) fn add(&self, db: &Db) -> Result<()> {
        filing::add_project(db, &self.session, &self.former)
    }
}

/// With `is_filed_anew`, the session gets the project and the path that are among the details of the move.
fn session_edits(db: &Db, is_filed_anew: bool) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    for &generation in &db.generations {
        let table = generation.sessions;
        let has_path = db.schema.has_columns(table, &["path"])?;
        if is_filed_anew && generation == db.current() {
            edits.push(replacing(table, "project_id", PROJECT));
            edits.extend(has_path.then(|| replacing(table, "path", PATH)));
        } else if has_path {
            // This edit comes first, because it reads `directory` as it was before the move.
            edits.push(relative_path_edit(table));
        }
        edits.push(Edit::of_column(table, "id", "directory", has_to_move("directory"), moved("directory")));
    }
    Ok(edits)
}

fn replacing(table: &'static str, column: &'static str, value: &str) -> Edit {
    Edit::of_column(table, "id", column, format!("{column} IS NOT {value}"), value.to_owned())
}

/// A session's `path` leads from the project's folder to the session's. It changes only if the folder that has moved
/// lies between the two. This edit is for rows that are in no folder's list, such as the old copies after an upgrade.
fn relative_path_edit(table: &'static str) -> Edit {
    let root = "substr(directory, 1, length(directory) - length(path))";
    let new_directory = moved("directory");
    let condition = format!(
        "{} AND path <> '' AND {root} || path = directory AND length({root}) <= length({OLD})",
        has_to_move("directory")
    );
    let new_path = format!("iif(instr({new_directory}, {root}) = 1, substr({new_directory}, length({root}) + 1), '')");
    Edit::of_column(table, "id", "path", condition, new_path)
}

fn project_edits(db: &Db) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    if db.schema.has_columns("project", &["id", "worktree", "sandboxes"])? {
        edits.push(Edit::of_column("project", "id", "worktree", has_to_move("worktree"), moved("worktree")));
        edits.push(sandboxes_edit());
    }
    for FolderList { table, is_folder_in_key } in FOLDER_LISTS {
        if db.schema.has_columns(table, &["project_id", "directory"])? {
            // OpenCode lists the new folder itself once it has been opened there, and a key cannot be there twice.
            let listed = format!("SELECT directory FROM {table} WHERE project_id = ?1 AND {is_folder_in_key}");
            let condition = format!("{} AND {} NOT IN ({listed})", has_to_move("directory"), moved("directory"));
            edits.push(Edit::of_column(table, "project_id", "directory", condition, moved("directory")));
        }
    }
    Ok(edits)
}

/// A project's `sandboxes` is a JSON array of paths.
fn sandboxes_edit() -> Edit {
    let from_each = "FROM json_each(iif(json_valid(sandboxes), sandboxes, NULL))";
    let moves = has_to_move("value");
    let condition = format!("EXISTS (SELECT 1 {from_each} WHERE {moves})");
    let new_paths = format!("(SELECT json_group_array(iif({moves}, {}, NULL)) {from_each})", moved("value"));
    let new_list = rewrite::with_items("sandboxes", &new_paths);
    Edit::of_column("project", "id", "sandboxes", condition, new_list)
}

/// SQL for whether `path` has to change.
///
/// Where a folder has moved into one of its own subfolders, a path in the new folder has been moved already.
fn has_to_move(path: &str) -> String {
    format!("({} AND NOT ({} AND {}))", is_in(path, OLD), is_in(NEW, OLD), is_in(path, NEW))
}

/// SQL for whether `path` is `folder` or lies in it.
fn is_in(path: &str, folder: &str) -> String {
    let path = with_slashes(path);
    let folder = with_slashes(folder);
    format!("substr({path} || '/', 1, length({folder}) + 1) = {folder} || '/'")
}

/// SQL for `path` with slashes as its separators. Outside Windows, a backslash is part of a name and stays.
fn with_slashes(path: &str) -> String {
    format!(r"iif({path} {IS_WINDOWS_PATH}, replace({path}, '\', '/'), {path})")
}

/// SQL for `path` after the move.
///
/// On Windows, some releases store backslashes and some store slashes, and each finds only paths in its own style. So
/// the path keeps the style that it had.
fn moved(path: &str) -> String {
    let new = format!("({NEW} || substr({path}, length({OLD}) + 1))");
    format!(
        r"(CASE WHEN {NEW} {IS_WINDOWS_PATH} AND instr({path}, '\') THEN replace({new}, '/', '\')
                WHEN {NEW} {IS_WINDOWS_PATH} OR {OLD} {IS_WINDOWS_PATH} THEN replace({new}, '\', '/') ELSE {new} END)"
    )
}
