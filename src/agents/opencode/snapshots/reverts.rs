//! Pending reverts, and which of them have a Redo that can still bring files back.
//!
//! A revert is pending from an Undo until the next prompt. In that time, Redo can take the files from the store again.

use std::collections::BTreeSet;

use anyhow::Result;

use super::swept;
use crate::agents::opencode::schema::database::{Db, PENDING_REVERT};
use crate::agents::opencode::schema::generations::Generation;
use crate::model::units::{self, Millis};
use crate::model::{Place, SNAPSHOTS_LAST};
use crate::sqlite::{self, lossy};
use crate::transcript::json::Index;

/// The values of a revert's `workspace` by which Kilo says that the Undo has changed no file.
const WORKSPACE_NOT_RESTORED: [&str; 3] = ["snapshots-disabled", "not-a-git-repo", "unavailable"];

/// A session in which the user has done an Undo that Redo can still take back.
pub struct PendingRevert {
    pub session: String,
    pub title: String,
    project: String,
    last_active: Millis,
    /// The `revert` column of the session.
    json: String,
}

/// What a Redo takes from the store.
enum Need {
    Nothing,
    Tree(String),
    Unknown,
}

impl PendingRevert {
    fn need(&self) -> Need {
        let mut index = Index::default();
        let Ok(revert) = index.parse(self.json.as_bytes()) else {
            return Need::Unknown;
        };
        if !revert.get("messageID").exists() {
            return Need::Unknown;
        }
        // 2.x lists the files that the Undo changed, and Kilo says whether there were any.
        let files = revert.get("files");
        let lists_no_file = files.is_array() && files.items().next().is_none();
        let workspace = revert.get("workspace");
        let restored_no_file = WORKSPACE_NOT_RESTORED.iter().any(|value| workspace.is(value));
        let snapshot = revert.get("snapshot");
        if lists_no_file || restored_no_file || !snapshot.exists() {
            return Need::Nothing;
        }
        match snapshot.string() {
            Some(tree) => Need::Tree(tree),
            None => Need::Unknown,
        }
    }

    /// Whether Redo could bring files back. If that cannot be told, the answer is yes.
    fn may_bring_files_back(&self, data: &Place) -> bool {
        let tree = match self.need() {
            Need::Nothing => return false,
            Need::Unknown => return true,
            Need::Tree(tree) => tree,
        };
        if !SNAPSHOTS_LAST.has_passed(self.last_active, units::now()) {
            return true;
        }
        // Age alone proves nothing: 2.x never prunes a store, and its Redo works after months.
        match swept::missing(data, &self.project, BTreeSet::from([tree])) {
            Ok(missing) => missing.is_empty(),
            Err(_) => true,
        }
    }
}

/// Lists the pending reverts whose Redo needs the store, or may need it, in all projects or in `only_project`.
pub fn needing_store(
    db: &Db,
    generation: &Generation,
    data: &Place,
    only_project: Option<&str>,
) -> Result<Vec<PendingRevert>> {
    let scope = if only_project.is_some() { "project_id = ?1" } else { "?1 IS NULL" };
    let sql = format!(
        "SELECT id, title, project_id, CAST(time_updated AS INTEGER), revert FROM {} WHERE {scope} AND {PENDING_REVERT}",
        generation.sessions
    );
    let mut reverts: Vec<_> = sqlite::collect(db.connection, &sql, [only_project], |row| {
        Ok(PendingRevert {
            session: lossy(row, 0)?.unwrap_or_default(),
            title: lossy(row, 1)?.unwrap_or_default(),
            project: lossy(row, 2)?.unwrap_or_default(),
            // A session without a time counts as recently used.
            last_active: row.get::<_, Option<Millis>>(3)?.unwrap_or(Millis::MAX),
            json: lossy(row, 4)?.unwrap_or_default(),
        })
    })?;
    reverts.retain(|revert| revert.may_bring_files_back(data));
    Ok(reverts)
}
