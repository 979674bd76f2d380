//! The name of each kind of work and what it costs the user, so that all reports and screens use the same words.

use crate::archive::journal::ActionRecord;
use crate::engine::facts::Offered;
use crate::model::ActionKind;

/// What the user gives up for some work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    Nothing,
    /// Conversation data is removed, and goes through the archive.
    Conversation,
    /// Any other cost, in a few words.
    Other(&'static str),
}

impl Cost {
    pub const fn text(self) -> &'static str {
        match self {
            Self::Nothing => "loses nothing",
            Self::Conversation => "is conversation data",
            Self::Other(text) => text,
        }
    }
}

pub const OF_A_DEFAULT_PASS: Cost = Cost::Other("loses old logs and output");
pub const OF_TURNING_SNAPSHOTS_OFF: Cost = Cost::Other("loses old logs and output, and ends Undo of files");
pub const ENDS_UNDO: Cost = Cost::Other("ends Undo of files");

/// How one kind of work is described.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Words {
    pub name: &'static str,
    /// The cost in words, for display only.
    pub cost: &'static str,
    /// The same cost as a type, for decisions.
    pub cost_kind: Cost,
}

const fn words(name: &'static str, cost: Cost) -> Words {
    Words { name, cost: cost.text(), cost_kind: cost }
}

pub const EVENTS: Words = words("Redundant event log", Cost::Nothing);
pub const COLD_TRANSCRIPTS: Words = words("Compress old sessions", Cost::Nothing);
pub const LOGS: Words = words("Logs", Cost::Other("loses old logs"));
pub const OUTPUT: Words = words("Output and leftovers", Cost::Other("loses old output"));
pub const UNUSED_SNAPSHOTS: Words = words("Unused snapshots", Cost::Nothing);
pub const DISABLE_SNAPSHOTS: Words = words("Turn snapshots off", ENDS_UNDO);
pub const CACHES: Words = words("Caches", Cost::Other("loses caches and leftovers"));
pub const MEDIA: Words = words("Recordings and images", Cost::Conversation);
pub const PURGE_SNAPSHOTS: Words = words("All snapshots", ENDS_UNDO);
pub const OLD_COPIES: Words = words("Old copies of sessions", Cost::Conversation);
pub const PATCHES: Words = words("Oversized patches", Cost::Conversation);
pub const OLD_ARCHIVES: Words = words("Old archives", Cost::Other("ends their restore"));

/// The words for an action. A removal of files is named after the area that they belong to.
pub fn of(action: &ActionRecord) -> Words {
    match (&action.kind, action.area.as_deref()) {
        (ActionKind::Remove, Some("logs")) => LOGS,
        (ActionKind::Remove, Some("snapshots")) => UNUSED_SNAPSHOTS,
        (ActionKind::Remove, Some("caches")) => CACHES,
        (ActionKind::Remove, Some(_)) => OUTPUT,
        (kind, _) => of_kind(kind),
    }
}

pub fn of_kind(kind: &ActionKind) -> Words {
    match kind {
        ActionKind::PruneEvents => EVENTS,
        ActionKind::BlockEvents => words("Block new events", Cost::Nothing),
        ActionKind::UnblockEvents => words("Allow new events", Cost::Nothing),
        ActionKind::RemoveOrphanEvents => words("Events without a session", Cost::Conversation),
        ActionKind::Shrink | ActionKind::Checkpoint => words("Free space in the database", Cost::Nothing),
        ActionKind::CleanDatabase => words("Clean the database", Cost::Other("")),
        ActionKind::Remove => words("Old files", Cost::Other("loses old files")),
        ActionKind::CompressLog | ActionKind::RotateLog => LOGS,
        ActionKind::CompressTranscript => COLD_TRANSCRIPTS,
        ActionKind::RemoveStore => UNUSED_SNAPSHOTS,
        ActionKind::PurgeStore => words("Snapshots", ENDS_UNDO),
        ActionKind::DisarmUndo => words("Make old Undo harmless", ENDS_UNDO),
        ActionKind::RearmUndo => words("Give old Undo back", Cost::Nothing),
        ActionKind::ExpireStore => words("Week-old snapshots", Cost::Other("ends their Undo for good")),
        ActionKind::DisableSnapshots => DISABLE_SNAPSHOTS,
        ActionKind::EnableSnapshots => words("Turn snapshots on", Cost::Other("their stores grow again")),
        ActionKind::ExpireArchive => OLD_ARCHIVES,
        ActionKind::RemoveMedia => MEDIA,
        ActionKind::DropImported => OLD_COPIES,
        ActionKind::StripDiffs => PATCHES,
        ActionKind::StripAttachments => words("Oversized attachments", Cost::Other("changes what the model is sent")),
        ActionKind::TrimSession => words("Trim sessions", Cost::Conversation),
        ActionKind::DeleteSession => words("Delete sessions", Cost::Conversation),
        ActionKind::Erase => words("Erase from the archive", Cost::Other("ends their restore")),
        ActionKind::Relocate => words("Move to another folder", ENDS_UNDO),
        ActionKind::Backup => words("Back up the database", Cost::Nothing),
        ActionKind::Repair => words("Repair the database", Cost::Other("saves the damaged file")),
        ActionKind::RestoreBackup => words("Put a backup in place", Cost::Other("saves the replaced file")),
        ActionKind::RestoreSession => words("Restore sessions", Cost::Nothing),
        ActionKind::RestoreMedia => words("Restore recordings and images", Cost::Nothing),
        ActionKind::RestoreProject => words("Move projects back", Cost::Nothing),
        ActionKind::Unknown(_) => words("Other work", Cost::Other("")),
    }
}

/// Whether this kind of action goes through the archive, from which `restore --run` brings it back.
pub fn is_archived(kind: &ActionKind) -> bool {
    of_kind(kind).cost_kind == Cost::Conversation || matches!(kind, ActionKind::StripAttachments | ActionKind::Relocate)
}

/// What it costs to take up an offer of `scan`.
pub fn cost_of_offer(offered: Offered) -> Cost {
    match offered {
        Offered::Caches | Offered::CachesOf { .. } => CACHES.cost_kind,
        Offered::QuietSnapshots | Offered::AllSnapshots => ENDS_UNDO,
        Offered::PassOver(_) => OF_A_DEFAULT_PASS,
        Offered::Media
        | Offered::MediaOf { .. }
        | Offered::OldCopies
        | Offered::CompactedHistory
        | Offered::LargePatches
        | Offered::OldSubagents
        | Offered::SessionsQuietFor { .. } => Cost::Conversation,
    }
}
