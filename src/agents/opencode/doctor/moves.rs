//! The sessions and projects that `relocate` would change.

use std::path::Path;

use anyhow::Result;

use crate::agents::opencode::database::Db;
use crate::agents::opencode::removal::Removal;
use crate::agents::opencode::sessions;
use crate::model::text::clipped;
use crate::model::{Change, Content, Notice, Problem, Relocation, SessionInfo};
use crate::sqlite;

pub fn find(db: &Db, path: &Path, relocation: &Relocation) -> Result<(Vec<Content>, Vec<Notice>)> {
    let moves = |id: &str| Removal::relocation(db, id, relocation)?.has_edits();
    let (mut found, mut notices) = (Vec::new(), Vec::new());
    for id in sessions::ids(db)? {
        let Some(session) = moves(&id)?.then(|| sessions::info(db, &id)).transpose()?.flatten() else { continue };
        if db.has_pending_revert(db.current(), &id)? {
            let what = format!(
                "{id} ({}) has a pending revert, and in the new folder Redo cannot bring its files back",
                clipped(&session.title, 40)
            );
            notices.push(Notice::warning(Problem::new(what).hint("if you want them, Redo in the old folder first")));
        }
        found.push(session);
    }
    if !found.is_empty() {
        let what = "snapshots stay with the old path, so Undo of a turn from before the move leaves files as they are";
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
