//! Whether an agent takes snapshots, and what its Undo would do to files.

use std::collections::BTreeSet;

use super::units::{Age, DAY};
use super::{Area, Events, Rules, Snapshots};

/// OpenCode 1.x prunes a snapshot after this long, but only while it takes new ones.
pub const SNAPSHOTS_LAST: Age = Age(7 * DAY);

/// Whether the agent takes snapshots, according to the layers of its config that can be seen from here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SnapshotSetting {
    #[default]
    Unknown,
    On,
    Off,
    /// They will be on once this pass has edited [`super::Survey::config_to_edit`].
    OnOnceEdited,
    /// They will be off once this pass has edited that file.
    OffOnceEdited,
}

impl SnapshotSetting {
    /// Whether snapshots are off by the end of this pass.
    pub fn ends_off(self) -> bool {
        matches!(self, Self::Off | Self::OffOnceEdited)
    }
}

/// The state of the turns in one database. A turn is armed if its Undo acts on the user's files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Undo {
    /// The state does not matter to this pass, or could not be read.
    #[default]
    Unknown,
    /// Some turns have to be disarmed for snapshots to be off.
    Armed,
    /// No turn has to be disarmed. Those that stay armed in these projects still need their stores.
    Disarmed { spared_projects: BTreeSet<String> },
    /// This many sessions have turns that the archive can arm again.
    Rearmable { sessions: u64 },
}

impl Rules {
    /// Whether the pass keeps the turns in step with the setting for snapshots. One that is confined to other files,
    /// or to the sessions that the user has chosen, does not.
    pub fn looks_after_undo(&self) -> bool {
        self.only.is_empty() || self.only.iter().any(|&area| self.bears_on_undo(area))
    }

    /// Whether a pass that is confined to this area still has to look after Undo.
    fn bears_on_undo(&self, area: Area) -> bool {
        match area {
            Area::Config | Area::Snapshots => true,
            Area::Database => self.events != Events::Untouched,
            Area::Logs | Area::Output | Area::Caches | Area::Media => false,
        }
    }

    /// Whether a store is removed after [`SNAPSHOTS_LAST`] while snapshots are off. If the user has set a limit for
    /// the stores, that applies instead. Their share of a budget does not, because it is no wish to keep them longer.
    pub fn expires_stores(&self) -> bool {
        let has_own_limit =
            self.snapshot_max_age.is_some() || (self.snapshot_max_size.is_some() && self.budget.is_none());
        let is_default = self.snapshots == Snapshots::Disable && !has_own_limit;
        is_default && self.covers(Area::Snapshots) && !self.spares_stores
    }
}
