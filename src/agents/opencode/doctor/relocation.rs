//! The sessions and projects that `relocate` would change.

use std::path::Path;

use anyhow::Result;

use super::facts::DoctorFact;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::projects::Projects;
use crate::agents::opencode::projects::filing::Filing;
use crate::agents::opencode::removal::Removal;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::sessions;
use crate::model::{Change, Content, Notice, Problem, Reason, Relocation, SessionInfo};
use crate::sqlite;

/// What a relocation would do in one database.
#[derive(Default)]
pub struct Relocating {
    pub changes: Vec<Content>,
    /// What the user loses by the move.
    pub notices: Vec<Notice>,
}

/// Plans the relocation for `db`, which is the database at `path`. It only reads.
pub fn find(install: &Install, db: &Db, path: &Path, relocation: &Relocation) -> Result<Relocating> {
    let known = Projects::read(install, db)?;
    // A `Removal` also describes edits to rows. Asking it keeps the plan in step with what the move will change.
    let is_moved = |id: &str| Removal::relocation(db, &known, id, relocation)?.has_edits();
    // The user has asked for the move, so these changes are not those of a rule.
    let change = |session| Content { is_chosen: true, ..Content::new(Change::Relocate, path, session) };
    let mut found = Relocating::default();
    for id in sessions::ids(db)? {
        if !is_moved(&id)? {
            continue;
        }
        let Some(mut session) = sessions::info(db, &id)? else { continue };
        // By its own folder, and not its project's, the read-back can tell that it has moved.
        if let Some(filing) = Filing::of(db, &id)? {
            session.project = filing.directory;
        }
        // Redo of undone turns needs their snapshots, which OpenCode finds by the path that the move changes.
        if db.has_pending_revert(db.current(), &id)? {
            let fact = DoctorFact::RedoRestoresNoFilesAfterMove { session: id };
            found.notices.push(Notice::warning(Problem::of(fact)));
        }
        found.changes.push(change(session));
    }
    if !found.changes.is_empty() {
        found.notices.push(Notice::note(Problem::of(DoctorFact::UndoLeavesFilesAfterMove)));
    }
    for project in projects(db)? {
        if is_moved(&project.id)? {
            found.changes.push(change(project));
        }
    }
    Ok(found)
}

/// Each project in the shape of a session, because a plan and the archive know a change only by its session.
fn projects(db: &Db) -> Result<Vec<SessionInfo>> {
    if !db.schema.has_columns("project", &["id", "worktree"])? {
        return Ok(Vec::new());
    }
    let title = Reason::from(DoctorFact::ProjectInListOfSessions).to_string();
    let read = |row: &rusqlite::Row| {
        let text = |column| sqlite::lossy(row, column).ok().flatten().unwrap_or_default();
        Ok(SessionInfo {
            id: text(0),
            project_id: text(0),
            project: text(1),
            title: title.clone(),
            ..SessionInfo::default()
        })
    };
    Ok(sqlite::collect(db.connection, "SELECT id, worktree FROM project", [], read)?)
}
