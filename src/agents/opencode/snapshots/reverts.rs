//! Pending reverts, and which of them have a Redo that can still bring files back.

use std::collections::BTreeSet;

use anyhow::Result;

use super::swept;
use crate::agents::opencode::schema::database::{Db, PENDING_REVERT};
use crate::agents::opencode::schema::generations::Generation;
use crate::model::units::{self, Millis};
use crate::model::{Place, SNAPSHOTS_LAST};
use crate::sqlite::{self, lossy};
use crate::transcript::json::Index;

pub struct PendingRevert {
    pub session: String,
    pub title: String,
    project: String,
    last_active: Millis,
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
        let revert = match index.parse(self.json.as_bytes()) {
            Ok(revert) if revert.get("messageID").exists() => revert,
            _ => return Need::Unknown,
        };
        // 2.x lists the files that the Undo changed, and Kilo says whether there were any.
        let (files, workspace) = (revert.get("files"), revert.get("workspace"));
        let lists_no_file = files.is_array() && files.items().next().is_none();
        let restored_no_file =
            ["snapshots-disabled", "not-a-git-repo", "unavailable"].iter().any(|it| workspace.is(it));
        if lists_no_file || restored_no_file || !revert.get("snapshot").exists() {
            return Need::Nothing;
        }
        revert.get("snapshot").string().map_or(Need::Unknown, Need::Tree)
    }

    fn may_bring_files_back(&self, data: &Place) -> bool {
        match self.need() {
            Need::Nothing => false,
            Need::Unknown => true,
            Need::Tree(_) if !SNAPSHOTS_LAST.has_passed(self.last_active, units::now()) => true,
            // Age alone proves nothing: 2.x never prunes a store, and its Redo works after months.
            Need::Tree(tree) => {
                let missing = swept::missing(data, &self.project, BTreeSet::from([tree]));
                !missing.is_ok_and(|missing| !missing.is_empty())
            }
        }
    }
}

/// Those whose Redo needs the store, or may. In all projects, or in `only` one.
pub fn needing_store(db: &Db, generation: &Generation, data: &Place, only: Option<&str>) -> Result<Vec<PendingRevert>> {
    let scope = if only.is_some() { "project_id = ?1" } else { "?1 IS NULL" };
    let sql = format!(
        "SELECT id, title, project_id, CAST(time_updated AS INTEGER), revert FROM {} WHERE {scope} AND {PENDING_REVERT}",
        generation.sessions
    );
    let mut reverts: Vec<_> = sqlite::collect(db.connection, &sql, [only], |row| {
        Ok(PendingRevert {
            session: lossy(row, 0)?.unwrap_or_default(),
            title: lossy(row, 1)?.unwrap_or_default(),
            project: lossy(row, 2)?.unwrap_or_default(),
            last_active: row.get::<_, Option<Millis>>(3)?.unwrap_or(Millis::MAX),
            json: lossy(row, 4)?.unwrap_or_default(),
        })
    })?;
    reverts.retain(|revert| revert.may_bring_files_back(data));
    Ok(reverts)
}
