//! What an action does, to a file or to a database.

use std::path::{Path, PathBuf};

use super::{ActionKind, Change, Content};
use crate::model::units::Millis;
use crate::model::{Backlog, Leftover, Place, Rows, WaitsFor};

#[derive(Clone, Debug)]
pub enum Step {
    /// Remove files or folders in `target`, or `target` itself.
    Remove {
        target: Place,
        leftovers: Vec<Leftover>,
        waits_for: WaitsFor,
    },
    /// Archive recordings and images in `target`, and then remove them.
    RemoveMedia {
        target: Place,
        media: Vec<Leftover>,
    },
    /// Remove the old files of a folder that has too many to list in a plan.
    RemoveBacklog(Box<Backlog>),
    CompressLog(Place),
    /// Copy the last `keep` bytes of a log to a compressed file, and then empty the log.
    RotateLog {
        log: Place,
        keep: u64,
        /// The time of the log's last line, if it is rotated for its age and not for its size.
        stale_since: Option<Millis>,
    },
    /// Replace a transcript with a compressed one, which its agent can read too.
    CompressTranscript(Place),
    /// Remove a file of the archive. Its catalogue stays, so the sessions that were in it can still be listed.
    ExpireArchive(Place),
    /// Turn snapshots off in this config file.
    DisableSnapshots(PathBuf),
    /// Turn snapshots on in this config file.
    EnableSnapshots(PathBuf),
    /// Remove a snapshot store that nothing refers to.
    RemoveStore(Leftover),
    /// Remove a snapshot store that has not been written for a week, while snapshots are off and its turns are disarmed.
    ExpireStore(Leftover),
    /// Remove a snapshot store after [`Work::DisarmUndo`] has made sure that no Undo needs it.
    PurgeStore(Place),
    Database(PathBuf, Work),
    /// Change one session, for example trim or delete it. What it loses goes to the archive first.
    Content(Box<Content>),
}

/// Work on a database as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Work {
    /// Stands in the report for all the work on a database that is left alone.
    Skip,
    Backup,
    /// Delete the events that only repeat what other tables have.
    PruneEvents {
        events: Rows,
        rebuild: Rebuild,
    },
    /// Add the trigger that keeps such events from being written.
    BlockEvents {
        /// How much they have added in a day until now.
        bytes_a_day: Option<u64>,
    },
    UnblockEvents,
    /// Make the Undo of these turns take back messages only, and no files.
    DisarmUndo(Turns),
    /// Give Undo back, from the archive, to the turns whose snapshots still exist.
    RearmUndo {
        /// The config file in which this pass first turns snapshots on, unless they are on already.
        edited_config: Option<PathBuf>,
    },
    /// Give the database's free pages back to the disk.
    Shrink {
        rebuild: Rebuild,
    },
    /// Move the WAL's pages into the database, and empty the WAL.
    Checkpoint,
}

/// The turns whose Undo is to be disarmed. The lists have the ids of projects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Turns {
    /// All turns, because snapshots are off or about to be. Those that a pending Redo needs are spared, except in the
    /// projects that lose their store in this pass.
    WhileOff { losing_store: Vec<String> },
    /// The turns of these projects.
    Of(Vec<String>),
    /// The turns of every project but these.
    OfAllBut(Vec<String>),
    /// The turns whose snapshots the agent itself has removed for their age.
    Swept,
}

impl Turns {
    /// Whether any of the turns may belong to the project with this id.
    pub fn may_be_in(&self, project: &String) -> bool {
        match self {
            Self::Of(projects) => projects.contains(project),
            Self::OfAllBut(projects) => !projects.contains(project),
            Self::WhileOff { .. } | Self::Swept => true,
        }
    }
}

/// Whether a database gives space back by being copied into a new file, or in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rebuild {
    Yes,
    /// It is rebuilt only if the earlier work of the pass frees more than the plan could foresee.
    IfWorthIt,
    No,
    /// The file keeps its length, and its free pages become holes in it.
    HolesInstead,
}

impl Rebuild {
    /// A rebuild writes everything that stays, so it has to gain a tenth of the file, and more than a few pages.
    pub fn is_worth_it(gain: u64, file_bytes: u64) -> bool {
        const LEAST_GAIN: u64 = 64 * 1024;
        gain >= (file_bytes / 10).max(LEAST_GAIN)
    }

    /// Making holes reads every page in use first, so it has to gain a hundredth of the file. The least gain is above
    /// what the pages of the free list take, which never become holes.
    pub fn are_holes_worth_it(gain: u64, file_bytes: u64) -> bool {
        const LEAST_GAIN: u64 = 256 * 1024;
        gain >= (file_bytes / 100).max(LEAST_GAIN)
    }
}

impl Step {
    /// Whether what the step removes goes to the archive, from which `restore` brings it back.
    ///
    /// [`Work::DisarmUndo`] writes to the archive too, but does not count: [`Work::RearmUndo`] is what takes it back.
    pub fn is_archived(&self) -> bool {
        matches!(self, Self::Content(_) | Self::RemoveMedia { .. })
    }

    /// For a step that writes to the archive: the change that it makes, and the database or folder that it takes from.
    pub fn removal(&self) -> Option<(Change, &Path)> {
        match self {
            Self::Content(content) => Some((content.change, &content.source)),
            Self::Database(path, Work::DisarmUndo(_)) => Some((Change::DisarmUndo, path)),
            Self::RemoveMedia { target, .. } => Some((Change::RemoveMedia, target.root_path())),
            _ => None,
        }
    }

    pub fn kind(&self) -> ActionKind {
        match self {
            Self::Remove { .. } | Self::RemoveBacklog(_) => ActionKind::Remove,
            Self::RemoveMedia { .. } => ActionKind::RemoveMedia,
            Self::CompressLog(_) => ActionKind::CompressLog,
            Self::RotateLog { .. } => ActionKind::RotateLog,
            Self::CompressTranscript(_) => ActionKind::CompressTranscript,
            Self::ExpireArchive(_) => ActionKind::ExpireArchive,
            Self::DisableSnapshots(_) => ActionKind::DisableSnapshots,
            Self::EnableSnapshots(_) => ActionKind::EnableSnapshots,
            Self::RemoveStore(_) => ActionKind::RemoveStore,
            Self::ExpireStore(_) => ActionKind::ExpireStore,
            Self::PurgeStore(_) => ActionKind::PurgeStore,
            Self::Database(_, work) => work.kind(),
            Self::Content(content) => content.change.kind(),
        }
    }

    /// The file or folder that the step changes.
    pub fn path(&self) -> PathBuf {
        match self {
            Self::Remove { target: place, .. }
            | Self::RemoveMedia { target: place, .. }
            | Self::CompressLog(place)
            | Self::RotateLog { log: place, .. }
            | Self::CompressTranscript(place)
            | Self::ExpireArchive(place)
            | Self::RemoveStore(Leftover { place, .. })
            | Self::ExpireStore(Leftover { place, .. })
            | Self::PurgeStore(place) => place.path(),
            Self::DisableSnapshots(path) | Self::EnableSnapshots(path) | Self::Database(path, _) => path.clone(),
            Self::RemoveBacklog(backlog) => backlog.folder.path(),
            Self::Content(content) => content.source.to_path_buf(),
        }
    }
}

impl Work {
    fn kind(&self) -> ActionKind {
        match self {
            Self::Skip => ActionKind::CleanDatabase,
            Self::Backup => ActionKind::Backup,
            Self::PruneEvents { .. } => ActionKind::PruneEvents,
            Self::BlockEvents { .. } => ActionKind::BlockEvents,
            Self::UnblockEvents => ActionKind::UnblockEvents,
            Self::DisarmUndo(_) => ActionKind::DisarmUndo,
            Self::RearmUndo { .. } => ActionKind::RearmUndo,
            Self::Shrink { .. } => ActionKind::Shrink,
            Self::Checkpoint => ActionKind::Checkpoint,
        }
    }
}
