//! The one name of each kind of work, and what it costs, wherever the user meets it.

use crate::archive::journal::ActionRecord;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Words {
    pub name: &'static str,
    pub cost: &'static str,
}

pub const LOSES_NOTHING: &str = "loses nothing";
pub const IS_CONVERSATION: &str = "is conversation data";
pub const OF_A_DEFAULT_PASS: &str = "loses old logs and output";
pub const OF_TURNING_SNAPSHOTS_OFF: &str = "loses old logs and output, and ends Undo of files";
const ENDS_UNDO: &str = "ends Undo of files";

const fn words(name: &'static str, cost: &'static str) -> Words {
    Words { name, cost }
}

pub const EVENTS: Words = words("Redundant event log", LOSES_NOTHING);
pub const COLD_TRANSCRIPTS: Words = words("Compress old sessions", LOSES_NOTHING);
pub const LOGS: Words = words("Logs", "loses old logs");
pub const OUTPUT: Words = words("Output and leftovers", "loses old output");
pub const UNUSED_SNAPSHOTS: Words = words("Unused snapshots", LOSES_NOTHING);
pub const DISABLE_SNAPSHOTS: Words = words("Turn snapshots off", ENDS_UNDO);
pub const CACHES: Words = words("Caches", "loses caches and leftovers");
pub const MEDIA: Words = words("Recordings and images", IS_CONVERSATION);
pub const PURGE_SNAPSHOTS: Words = words("All snapshots", ENDS_UNDO);
pub const OLD_COPIES: Words = words("Old copies of sessions", IS_CONVERSATION);
pub const PATCHES: Words = words("Oversized patches", IS_CONVERSATION);
pub const OLD_ARCHIVES: Words = words("Old archives", "ends their restore");

pub fn of(action: &ActionRecord) -> Words {
    match (action.kind.as_str(), action.area.as_deref()) {
        ("remove", Some("logs")) => LOGS,
        ("remove", Some("snapshots")) => UNUSED_SNAPSHOTS,
        ("remove", Some("caches")) => CACHES,
        ("remove", Some(_)) => OUTPUT,
        (kind, _) => of_kind(kind),
    }
}

/// By its name in JSON and in the journal.
pub fn of_kind(kind: &str) -> Words {
    match kind {
        "prune-events" => EVENTS,
        "block-events" => words("Block new events", LOSES_NOTHING),
        "unblock-events" => words("Allow new events", LOSES_NOTHING),
        "remove-orphan-events" => words("Events without a session", IS_CONVERSATION),
        "shrink" | "fold-wal" => words("Free space in the database", LOSES_NOTHING),
        "clean-database" => words("Clean the database", ""),
        "remove" => words("Old files", "loses old files"),
        "compress-log" | "rotate-log" => LOGS,
        "compress-transcript" => COLD_TRANSCRIPTS,
        "remove-store" => UNUSED_SNAPSHOTS,
        "purge-store" => words("Snapshots", ENDS_UNDO),
        "disarm-undo" => words("Make old Undo harmless", ENDS_UNDO),
        "rearm-undo" => words("Give old Undo back", LOSES_NOTHING),
        "expire-store" => words("Week-old snapshots", "ends their Undo for good"),
        "disable-snapshots" => DISABLE_SNAPSHOTS,
        "enable-snapshots" => words("Turn snapshots on", "their stores grow again"),
        "expire-archive" => OLD_ARCHIVES,
        "remove-media" => MEDIA,
        "drop-imported" => OLD_COPIES,
        "strip-diffs" => PATCHES,
        "strip-attachments" => words("Oversized attachments", "changes what the model is sent"),
        "trim-session" => words("Trim sessions", IS_CONVERSATION),
        "delete-session" => words("Delete sessions", IS_CONVERSATION),
        "erase" => words("Erase from the archive", "ends their restore"),
        "relocate" => words("Move to another folder", ENDS_UNDO),
        "backup" => words("Back up the database", LOSES_NOTHING),
        "repair" => words("Repair the database", "saves the damaged file"),
        "restore-backup" => words("Put a backup in place", "saves the replaced file"),
        "restore-session" => words("Restore sessions", LOSES_NOTHING),
        "restore-media" => words("Restore recordings and images", LOSES_NOTHING),
        "restore-project" => words("Move projects back", LOSES_NOTHING),
        _ => words("Other work", ""),
    }
}

/// Whether it goes through the archive, from which `restore --run` brings it back.
pub fn is_archived(kind: &str) -> bool {
    of_kind(kind).cost == IS_CONVERSATION || ["strip-attachments", "relocate"].contains(&kind)
}

/// What it costs to add these flags of `scan`'s to a pass.
pub fn cost_of_flags(flags: &str) -> &'static str {
    match flags.rsplit("--").next().and_then(|flag| flag.split(' ').next()) {
        Some("caches") => CACHES.cost,
        Some("snapshots" | "snapshot-max-age") => ENDS_UNDO,
        Some("agent") => OF_A_DEFAULT_PASS,
        _ => IS_CONVERSATION,
    }
}
