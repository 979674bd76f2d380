//! What a survey knows about one session.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::units::Millis;
use super::{Reason, Remark, Rows};

/// What names a session, in the database and in the archive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionInfo {
    pub id: String,
    pub title: String,
    /// The project's folder.
    pub project: String,
    pub project_id: String,
    /// The id of the session that started this one as a subagent.
    pub parent: Option<String>,
    pub messages: u64,
    pub last_active: Millis,
}

/// A session, with everything that the content rules decide by.
#[derive(Clone, Debug)]
pub struct Session {
    pub info: SessionInfo,
    /// The database or folder that holds it. Its parent is looked for in the same one.
    pub source: Arc<Path>,
    pub size: Rows,
    /// What `--trim-compacted` would remove.
    pub trimmable: Rows,
    /// What `--max-diff-size` would remove.
    pub oversized_diff_bytes: u64,
    /// What `--max-attachment-size` would remove.
    pub oversized_attachment_bytes: u64,
    pub old_copy: Option<OldCopy>,
    /// The user has pinned it in the agent.
    pub is_pinned: bool,
    /// The user has protected it in `pick`.
    pub is_protected: bool,
    /// The user has archived it in the agent, which only hides it there.
    pub is_shelved: bool,
    /// It has a public copy, and holds the key with which to take that down.
    pub is_shared: bool,
    /// Nothing was said in it.
    pub is_empty: bool,
    /// The agent cannot open it by itself, so it is never the newest of its project.
    pub needs_parent: bool,
    /// Why the agent still needs it, such as "it is shared".
    pub hold: Option<Remark>,
    /// Why any change to it has to wait, where that is not decided for its whole database.
    pub in_use: Option<Remark>,
    /// When it was last restored from the archive.
    pub restored: Option<Millis>,
}

impl Session {
    pub fn new(info: SessionInfo, source: Arc<Path>, size: Rows) -> Self {
        Self {
            info,
            source,
            size,
            trimmable: Rows::default(),
            oversized_diff_bytes: 0,
            oversized_attachment_bytes: 0,
            old_copy: None,
            is_pinned: false,
            is_protected: false,
            is_shelved: false,
            is_shared: false,
            is_empty: false,
            needs_parent: false,
            hold: None,
            in_use: None,
            restored: None,
        }
    }
}

/// A second copy of a session, as an older release of the agent stored it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OldCopy {
    /// The newer store holds everything that these rows do.
    Redundant(Rows),
    /// The reason says what the newer store lacks.
    MayBeOnlyCopy(Reason),
}
