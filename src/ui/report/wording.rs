//! The name of each kind of work and what it costs the user, so that all reports and screens use the same words.

use crate::archive::journal::ActionRecord;
use crate::engine::facts::Offered;
use crate::model::{ActionKind, Phrase};
use crate::ui::wording::phrase;

/// What the user gives up for some work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    Nothing,
    /// No conversation changes. But without its events a session arrives empty in a remote workspace, and a repair
    /// cannot mend its rows from them.
    Events,
    /// Conversation data is removed, and goes through the archive.
    Conversation,
    OldLogs,
    OldOutput,
    OldFiles,
    Caches,
    LogsAndOutput,
    LogsOutputAndUndo,
    Undo,
    UndoForGood,
    Restore,
    StoresGrow,
    ModelInput,
    DamagedFileIsSaved,
    ReplacedFileIsSaved,
    /// The journal does not say what was done.
    Unknown,
}

impl Cost {
    pub fn text(self) -> Phrase {
        match self {
            Self::Nothing => phrase!("work-cost-nothing"),
            Self::Events => phrase!("work-cost-events"),
            Self::Conversation => phrase!("work-cost-conversation"),
            Self::OldLogs => phrase!("work-cost-old-logs"),
            Self::OldOutput => phrase!("work-cost-old-output"),
            Self::OldFiles => phrase!("work-cost-old-files"),
            Self::Caches => phrase!("work-cost-caches"),
            Self::LogsAndOutput => phrase!("work-cost-logs-and-output"),
            Self::LogsOutputAndUndo => phrase!("work-cost-logs-output-and-undo"),
            Self::Undo => phrase!("work-cost-undo"),
            Self::UndoForGood => phrase!("work-cost-undo-for-good"),
            Self::Restore => phrase!("work-cost-restore"),
            Self::StoresGrow => phrase!("work-cost-stores-grow"),
            Self::ModelInput => phrase!("work-cost-model-input"),
            Self::DamagedFileIsSaved => phrase!("work-cost-damaged-file-is-saved"),
            Self::ReplacedFileIsSaved => phrase!("work-cost-replaced-file-is-saved"),
            Self::Unknown => Phrase::default(),
        }
    }
}

/// A kind of work as reports show it. It can stand for several kinds of action, or for a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Task {
    Events,
    BlockEvents,
    UnblockEvents,
    OrphanEvents,
    Shrink,
    CleanDatabase,
    OldFiles,
    Logs,
    Output,
    Caches,
    ColdTranscripts,
    UnusedSnapshots,
    Snapshots,
    AllSnapshots,
    DisarmUndo,
    RearmUndo,
    ExpiredSnapshots,
    DisableSnapshots,
    EnableSnapshots,
    OldArchives,
    Media,
    OldCopies,
    Patches,
    Attachments,
    Trim,
    Delete,
    Erase,
    Relocate,
    Backup,
    Repair,
    RestoreBackup,
    RestoreSessions,
    RestoreMedia,
    RestoreProjects,
    Other,
}

impl Task {
    pub fn name(self) -> Phrase {
        match self {
            Self::Events => phrase!("work-events"),
            Self::BlockEvents => phrase!("work-block-events"),
            Self::UnblockEvents => phrase!("work-unblock-events"),
            Self::OrphanEvents => phrase!("work-orphan-events"),
            Self::Shrink => phrase!("work-shrink"),
            Self::CleanDatabase => phrase!("work-clean-database"),
            Self::OldFiles => phrase!("work-old-files"),
            Self::Logs => phrase!("work-logs"),
            Self::Output => phrase!("work-output"),
            Self::Caches => phrase!("work-caches"),
            Self::ColdTranscripts => phrase!("work-cold-transcripts"),
            Self::UnusedSnapshots => phrase!("work-unused-snapshots"),
            Self::Snapshots => phrase!("work-snapshots"),
            Self::AllSnapshots => phrase!("work-all-snapshots"),
            Self::DisarmUndo => phrase!("work-disarm-undo"),
            Self::RearmUndo => phrase!("work-rearm-undo"),
            Self::ExpiredSnapshots => phrase!("work-expired-snapshots"),
            Self::DisableSnapshots => phrase!("work-disable-snapshots"),
            Self::EnableSnapshots => phrase!("work-enable-snapshots"),
            Self::OldArchives => phrase!("work-old-archives"),
            Self::Media => phrase!("work-media"),
            Self::OldCopies => phrase!("work-old-copies"),
            Self::Patches => phrase!("work-patches"),
            Self::Attachments => phrase!("work-attachments"),
            Self::Trim => phrase!("work-trim"),
            Self::Delete => phrase!("work-delete"),
            Self::Erase => phrase!("work-erase"),
            Self::Relocate => phrase!("work-relocate"),
            Self::Backup => phrase!("work-backup"),
            Self::Repair => phrase!("work-repair"),
            Self::RestoreBackup => phrase!("work-restore-backup"),
            Self::RestoreSessions => phrase!("work-restore-sessions"),
            Self::RestoreMedia => phrase!("work-restore-media"),
            Self::RestoreProjects => phrase!("work-restore-projects"),
            Self::Other => phrase!("work-other"),
        }
    }

    pub fn cost(self) -> Cost {
        match self {
            Self::Events | Self::BlockEvents => Cost::Events,
            Self::UnblockEvents
            | Self::Shrink
            | Self::ColdTranscripts
            | Self::UnusedSnapshots
            | Self::RearmUndo
            | Self::Backup
            | Self::RestoreSessions
            | Self::RestoreMedia
            | Self::RestoreProjects => Cost::Nothing,
            Self::OrphanEvents | Self::Media | Self::OldCopies | Self::Patches | Self::Trim | Self::Delete => {
                Cost::Conversation
            }
            Self::CleanDatabase | Self::Other => Cost::Unknown,
            Self::OldFiles => Cost::OldFiles,
            Self::Logs => Cost::OldLogs,
            Self::Output => Cost::OldOutput,
            Self::Caches => Cost::Caches,
            Self::Snapshots | Self::AllSnapshots | Self::DisarmUndo | Self::DisableSnapshots | Self::Relocate => {
                Cost::Undo
            }
            Self::ExpiredSnapshots => Cost::UndoForGood,
            Self::EnableSnapshots => Cost::StoresGrow,
            Self::OldArchives | Self::Erase => Cost::Restore,
            Self::Attachments => Cost::ModelInput,
            Self::Repair => Cost::DamagedFileIsSaved,
            Self::RestoreBackup => Cost::ReplacedFileIsSaved,
        }
    }
}

/// The task that an action belongs to. A removal of files is named after the area that they belong to.
pub fn of(action: &ActionRecord) -> Task {
    match (&action.kind, action.area.as_deref()) {
        (ActionKind::Remove, Some("logs")) => Task::Logs,
        (ActionKind::Remove, Some("snapshots")) => Task::UnusedSnapshots,
        (ActionKind::Remove, Some("caches")) => Task::Caches,
        (ActionKind::Remove, Some(_)) => Task::Output,
        (kind, _) => of_kind(kind),
    }
}

pub fn of_kind(kind: &ActionKind) -> Task {
    match kind {
        ActionKind::PruneEvents => Task::Events,
        ActionKind::BlockEvents => Task::BlockEvents,
        ActionKind::UnblockEvents => Task::UnblockEvents,
        ActionKind::RemoveOrphanEvents => Task::OrphanEvents,
        ActionKind::Shrink | ActionKind::Checkpoint => Task::Shrink,
        ActionKind::CleanDatabase => Task::CleanDatabase,
        ActionKind::Remove => Task::OldFiles,
        ActionKind::CompressLog | ActionKind::RotateLog => Task::Logs,
        ActionKind::CompressTranscript => Task::ColdTranscripts,
        ActionKind::RemoveStore => Task::UnusedSnapshots,
        ActionKind::PurgeStore => Task::Snapshots,
        ActionKind::DisarmUndo => Task::DisarmUndo,
        ActionKind::RearmUndo => Task::RearmUndo,
        ActionKind::ExpireStore => Task::ExpiredSnapshots,
        ActionKind::DisableSnapshots => Task::DisableSnapshots,
        ActionKind::EnableSnapshots => Task::EnableSnapshots,
        ActionKind::ExpireArchive => Task::OldArchives,
        ActionKind::RemoveMedia => Task::Media,
        ActionKind::DropImported => Task::OldCopies,
        ActionKind::StripDiffs => Task::Patches,
        ActionKind::StripAttachments => Task::Attachments,
        ActionKind::TrimSession => Task::Trim,
        ActionKind::DeleteSession => Task::Delete,
        ActionKind::Erase => Task::Erase,
        ActionKind::Relocate => Task::Relocate,
        ActionKind::Backup => Task::Backup,
        ActionKind::Repair => Task::Repair,
        ActionKind::RestoreBackup => Task::RestoreBackup,
        ActionKind::RestoreSession => Task::RestoreSessions,
        ActionKind::RestoreMedia => Task::RestoreMedia,
        ActionKind::RestoreProject => Task::RestoreProjects,
        ActionKind::Unknown(_) => Task::Other,
    }
}

/// Whether this kind of action goes through the archive, from which `restore --run` brings it back.
pub fn is_archived(kind: &ActionKind) -> bool {
    of_kind(kind).cost() == Cost::Conversation || matches!(kind, ActionKind::StripAttachments | ActionKind::Relocate)
}

/// What it costs to take up an offer of `scan`.
pub fn cost_of_offer(offered: Offered) -> Cost {
    match offered {
        Offered::Caches | Offered::CachesOf { .. } => Cost::Caches,
        Offered::QuietSnapshots | Offered::AllSnapshots => Cost::Undo,
        Offered::PassOver(_) => Cost::LogsAndOutput,
        Offered::Media
        | Offered::MediaOf { .. }
        | Offered::OldCopies
        | Offered::CompactedHistory
        | Offered::LargePatches
        | Offered::OldSubagents
        | Offered::SessionsQuietFor { .. } => Cost::Conversation,
    }
}
