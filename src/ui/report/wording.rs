//! The name of each kind of work and what it costs the user, so that all reports and screens use the same words.

use crate::archive::journal::ActionRecord;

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
    match (action.kind.as_str(), action.area.as_deref()) {
        ("remove", Some("logs")) => LOGS,
        ("remove", Some("snapshots")) => UNUSED_SNAPSHOTS,
        ("remove", Some("caches")) => CACHES,
        ("remove", Some(_)) => OUTPUT,
        (kind, _) => of_kind(kind),
    }
}

/// The words for a kind of action, which is given by its name in JSON and in the journal.
pub fn of_kind(kind: &str) -> Words {
    match kind {
        "prune-events" => EVENTS,
        "block-events" => words("Block new events", Cost::Nothing),
        "unblock-events" => words("Allow new events", Cost::Nothing),
        "remove-orphan-events" => words("Events without a session", Cost::Conversation),
        "shrink" | "fold-wal" => words("Free space in the database", Cost::Nothing),
        "clean-database" => words("Clean the database", Cost::Other("")),
        "remove" => words("Old files", Cost::Other("loses old files")),
        "compress-log" | "rotate-log" => LOGS,
        "compress-transcript" => COLD_TRANSCRIPTS,
        "remove-store" => UNUSED_SNAPSHOTS,
        "purge-store" => words("Snapshots", ENDS_UNDO),
        "disarm-undo" => words("Make old Undo harmless", ENDS_UNDO),
        "rearm-undo" => words("Give old Undo back", Cost::Nothing),
        "expire-store" => words("Week-old snapshots", Cost::Other("ends their Undo for good")),
        "disable-snapshots" => DISABLE_SNAPSHOTS,
        "enable-snapshots" => words("Turn snapshots on", Cost::Other("their stores grow again")),
        "expire-archive" => OLD_ARCHIVES,
        "remove-media" => MEDIA,
        "drop-imported" => OLD_COPIES,
        "strip-diffs" => PATCHES,
        "strip-attachments" => words("Oversized attachments", Cost::Other("changes what the model is sent")),
        "trim-session" => words("Trim sessions", Cost::Conversation),
        "delete-session" => words("Delete sessions", Cost::Conversation),
        "erase" => words("Erase from the archive", Cost::Other("ends their restore")),
        "relocate" => words("Move to another folder", ENDS_UNDO),
        "backup" => words("Back up the database", Cost::Nothing),
        "repair" => words("Repair the database", Cost::Other("saves the damaged file")),
        "restore-backup" => words("Put a backup in place", Cost::Other("saves the replaced file")),
        "restore-session" => words("Restore sessions", Cost::Nothing),
        "restore-media" => words("Restore recordings and images", Cost::Nothing),
        "restore-project" => words("Move projects back", Cost::Nothing),
        _ => words("Other work", Cost::Other("")),
    }
}

/// Whether this kind of action goes through the archive, from which `restore --run` brings it back.
pub fn is_archived(kind: &str) -> bool {
    of_kind(kind).cost_kind == Cost::Conversation || ["strip-attachments", "relocate"].contains(&kind)
}

/// What it costs to add flags that `scan` suggests to a pass. The last flag decides.
pub fn cost_of_flags(flags: &str) -> Cost {
    let last_flag_with_value = flags.rsplit("--").next().unwrap_or_default();
    match last_flag_with_value.split(' ').next() {
        Some("caches") => CACHES.cost_kind,
        Some("snapshots" | "snapshot-max-age") => ENDS_UNDO,
        Some("agent") => OF_A_DEFAULT_PASS,
        _ => Cost::Conversation,
    }
}
