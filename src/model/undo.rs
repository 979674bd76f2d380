//! Whether an agent takes snapshots, and what its Undo would do to files.

use std::collections::BTreeSet;

use super::units::{Age, DAY};
use super::{Area, Events, Rules, Snapshots};

/// OpenCode 1.x prunes a snapshot after this long, but only while it takes new ones.
pub const SNAPSHOTS_LAST: Age = Age(7 * DAY);

/// What the layers of the config that can be seen from here come to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SnapshotSetting {
    #[default]
    Unknown,
    On,
    Off,
    /// By the edit of [`super::Survey::config_to_edit`].
    OnOnceEdited,
    OffOnceEdited,
}

impl SnapshotSetting {
    pub fn ends_off(self) -> bool {
        matches!(self, Self::Off | Self::OffOnceEdited)
    }
}

/// The turns in one database. An armed one has an Undo that acts on files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Undo {
    /// It does not matter to this pass, or could not be read.
    #[default]
    Unknown,
    /// Some have to be disarmed for snapshots to be off.
    Armed,
    /// None has to be. Those that are armed in these projects still need their stores.
    Disarmed { spared_projects: BTreeSet<String> },
    /// This many sessions have turns that the archive can arm again.
    Rearmable { sessions: u64 },
}

impl Rules {
    /// Whether the pass keeps the turns in step with the setting for snapshots. One that is confined to other files,
    /// or to the sessions that the user has chosen, does not.
    pub fn looks_after_undo(&self) -> bool {
        let is_about_undo = |area: &Area| match area {
            Area::Config | Area::Snapshots => true,
            Area::Database => self.events != Events::Untouched,
            _ => false,
        };
        self.only.is_empty() || self.only.iter().any(is_about_undo)
    }

    /// Whether a store goes after [`SNAPSHOTS_LAST`] while snapshots are off. A limit of the user's takes the place of that.
    pub fn expires_stores(&self) -> bool {
        let is_default = self.snapshots == Snapshots::Disable && !self.bounds_snapshots();
        is_default && self.covers(Area::Snapshots) && !self.spares_stores
    }
}
