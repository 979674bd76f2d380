//! Changes to what a session contains. What they remove is archived first.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ActionKind;
use crate::model::{Forecast, Pins, Rules, SessionInfo};

/// A planned change to one session.
#[derive(Clone, Debug)]
pub struct Content {
    pub change: Change,
    /// The database or file that has the session.
    pub source: Arc<Path>,
    pub session: Arc<SessionInfo>,
    /// For a deletion, the subagents that go with the session, children before parents.
    pub descendants: Vec<Arc<SessionInfo>>,
    /// Whether the user has picked the session. Otherwise a rule has.
    pub is_chosen: bool,
    /// How many rows of a database it deletes.
    pub rows: u64,
    pub forecast: Forecast,
}

impl Content {
    /// A change that a rule makes, to this session alone.
    pub fn new(change: Change, source: impl Into<Arc<Path>>, session: impl Into<Arc<SessionInfo>>) -> Self {
        Self {
            change,
            source: source.into(),
            session: session.into(),
            descendants: Vec::new(),
            is_chosen: false,
            rows: 0,
            forecast: Forecast::default(),
        }
    }

    /// The sessions that it changes, children before parents.
    pub fn family(&self) -> impl Iterator<Item = &SessionInfo> {
        self.descendants.iter().chain([&self.session]).map(Arc::as_ref)
    }

    /// Whether a rule has to leave the session after all, given the pins as they are now.
    pub fn may_be_pinned(&self, pins: &Pins, rules: &Rules) -> bool {
        if self.is_chosen {
            return false;
        }
        let family = self.family().map(|member| &member.id);
        let is_pinned = family.chain(&self.session.parent).any(|id| pins.ids.contains(id));
        is_pinned || pins.obstacle(rules).is_some()
    }
}

/// What was done to a session, as the archive records it.
///
/// A pass works in the order of the variants, so that an old copy is compared with the newer one before either is
/// trimmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    RemoveOrphanEvents,
    DeleteSession,
    DropImported,
    TrimSession,
    StripDiffs,
    StripAttachments,
    /// A session or project gets another folder. Nothing is removed, and only `restore --run` undoes it.
    Relocate,
    DisarmUndo,
    /// Media belong to no session, so the archive has the file's path where a session's id would be.
    RemoveMedia,
}

impl Change {
    pub fn kind(self) -> ActionKind {
        match self {
            Self::DeleteSession => ActionKind::DeleteSession,
            Self::TrimSession => ActionKind::TrimSession,
            Self::StripDiffs => ActionKind::StripDiffs,
            Self::StripAttachments => ActionKind::StripAttachments,
            Self::Relocate => ActionKind::Relocate,
            Self::DropImported => ActionKind::DropImported,
            Self::RemoveOrphanEvents => ActionKind::RemoveOrphanEvents,
            Self::DisarmUndo => ActionKind::DisarmUndo,
            Self::RemoveMedia => ActionKind::RemoveMedia,
        }
    }
}
