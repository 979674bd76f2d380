//! The sessions and projects that `relocate` would change.

use std::path::Path;

use anyhow::Result;

use crate::agents::opencode::removal::Removal;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::sessions;
use crate::model::{Change, Content, Notice, Problem, Relocation, SessionInfo};
use crate::sqlite;

pub fn find(db: &Db, path: &Path, relocation: &Relocation) -> Result<(Vec<Content>, Vec<Notice>)> {
    let moves = |id: &str| Removal::relocation(db, id, relocation)?.has_edits();
    let (mut found, mut notices) = (Vec::new(), Vec::new());
    for id in sessions::ids(db)? {
        let Some(session) = moves(&id)?.then(|| sessions::info(db, &id)).transpose()?.flatten() else { continue };
        if db.has_pending_revert(db.current(), &id)? {
            let what = format!("after the move, Redo in {id} restores no files");
            notices.push(Notice::warning(
                Problem::new(what).hint("to get the files of its undone turns, Redo in the old folder first"),
            ));
        }
        found.push(session);
    }
    if !found.is_empty() {
        let what = "Undo of a turn from before the move will leave your files as they are";
        notices.push(Notice::note(Problem::new(what)));
    }
    if db.schema.has_columns("project", &["id", "worktree"])? {
        let read = |row: &rusqlite::Row| Ok([0, 1].map(|at| sqlite::lossy(row, at).ok().flatten().unwrap_or_default()));
        for [id, project] in sqlite::collect::<_, Vec<_>>(db.connection, "SELECT id, worktree FROM project", [], read)?
        {
            if moves(&id)? {
                let title = "(the project)".into();
                found.push(SessionInfo { project_id: id.clone(), id, title, project, ..SessionInfo::default() });
            }
        }
    }
    let change = |session| Content { is_chosen: true, ..Content::new(Change::Relocate, path, session) };
    Ok((found.into_iter().map(change).collect(), notices))
}
