//! What a survey knows about one session.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::units::{Age, DAY, Millis};
use super::{Change, Reason, Remark, Rows};

/// A live pass changes only the sessions that have been quiet for this long, and trims the others at a compaction that
/// is this old.
pub const QUIET_FOR_LIVE_PASS: Age = Age(DAY);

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
    /// The actions on the session share this, because a pass may have 100,000 of each.
    pub info: Arc<SessionInfo>,
    /// The database or folder that holds it. Its parent is looked for in the same one.
    pub source: Arc<Path>,
    pub size: Rows,
    /// What `--trim-compacted` would remove.
    pub trimmable: Rows,
    /// The part of that which a live pass may take while the session is in use.
    pub trimmable_live: Rows,
    /// What `--max-diff-size` would remove.
    pub oversized_diffs: Oversized,
    /// What `--max-attachment-size` would remove.
    pub oversized_attachments: Oversized,
    /// What is expected of each change that has been looked into, if it takes that many bytes.
    pub forecasts: Vec<(Change, u64, Forecast)>,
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
            info: info.into(),
            source,
            size,
            trimmable: Rows::default(),
            trimmable_live: Rows::default(),
            oversized_diffs: Oversized::default(),
            oversized_attachments: Oversized::default(),
            forecasts: Vec::new(),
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

/// The bytes that a limit on size would remove from a session.
#[derive(Clone, Copy, Debug, Default)]
pub struct Oversized {
    pub bytes: u64,
    /// How many of them are left to it once the session is trimmed.
    pub after_trim: u64,
}

/// What a change to a session means for the disk, beyond the bytes that it takes out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Forecast {
    /// What it adds to the archive.
    pub archive_bytes: u64,
    /// The room around the deleted rows that is too small for another row, and comes free with them.
    pub slack_bytes: u64,
    /// What its edits leave as unused room in pages, which only a rebuild wins back.
    pub stranded_bytes: u64,
    /// What a rebuild wins or loses because the edited rows fit the pages better or worse than before.
    pub repacking_bytes: i64,
    /// What its files free on top.
    pub file_bytes: u64,
}

impl Forecast {
    /// The forecast for `bytes`, given that this one is for `own_bytes`.
    pub fn scaled(self, bytes: u64, own_bytes: u64) -> Self {
        let factor = bytes as f64 / own_bytes.max(1) as f64;
        let scale = |figure: u64| (figure as f64 * factor) as u64;
        Self {
            archive_bytes: scale(self.archive_bytes),
            slack_bytes: scale(self.slack_bytes),
            stranded_bytes: scale(self.stranded_bytes),
            repacking_bytes: (self.repacking_bytes as f64 * factor) as i64,
            ..self
        }
    }
}

impl std::ops::AddAssign for Forecast {
    fn add_assign(&mut self, other: Self) {
        self.archive_bytes += other.archive_bytes;
        self.slack_bytes += other.slack_bytes;
        self.stranded_bytes += other.stranded_bytes;
        self.repacking_bytes += other.repacking_bytes;
        self.file_bytes += other.file_bytes;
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
