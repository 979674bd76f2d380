//! The words for what `sys/` reports about files, homes, owners and processes.

use std::path::Path;

use super::{phrase, text};
use crate::model::{Fact, Phrase, Text};
use crate::sys::Saved;
use crate::sys::facts::{ChildFailure, FileFact, OwnerFact, PermissionAdvice};

impl Fact for FileFact {
    fn text(&self) -> Text {
        match self {
            Self::DeadLink { link, target } => text!("system-dead-link", link, target),
            Self::HomeIsNoFolder { home } => text!("system-home-is-no-folder", home),
            Self::NoHome { variable } => text!("system-no-home", variable),
            Self::LocksAreUnsupported => text!("system-locks-are-unsupported"),
            Self::DatabaseHasNoLocks { path } => text!("system-database-has-no-locks", path),
            Self::WaitingForHomeLock => text!("system-waiting-for-home-lock"),
            Self::WouldVanishWithContainer { saved, destination } => {
                text!("system-would-vanish-with-container", destination, saved = variant_for(*saved))
                    .hint(how_to_save_elsewhere(*saved, destination))
            }
            Self::WouldVanishWithMemory { saved, destination } => {
                text!("system-would-vanish-with-memory", destination, saved = variant_for(*saved))
                    .hint(how_to_save_elsewhere(*saved, destination))
            }
            Self::ForeignLink { link } => text!("system-foreign-link", link),
            Self::ForeignPath { settings_file, path } => text!("system-foreign-path", settings_file, path),
            Self::HoldsArchiveOrBackup => text!("system-holds-archive-or-backup"),
            Self::PartlyUnreadable => text!("system-partly-unreadable"),
            Self::StillBeingWritten => text!("system-still-being-written"),
            Self::ChangedSinceSurvey => text!("system-changed-since-survey"),
        }
    }
}

/// The variant of a message that names what would be saved.
fn variant_for(saved: Saved) -> &'static str {
    match saved {
        Saved::Archive => "archive",
        Saved::Backup => "backup",
        Saved::BeforeRepair | Saved::BeforeRestore => "database",
        Saved::Export => "export",
        Saved::Page => "page",
    }
}

fn how_to_save_elsewhere(saved: Saved, path: &Path) -> Phrase {
    match saved {
        Saved::Archive => {
            phrase!("system-save-archive-elsewhere", path)
        }
        Saved::Backup => phrase!("system-save-backup-elsewhere", path),
        Saved::BeforeRepair => {
            phrase!("system-save-before-repair-elsewhere", path)
        }
        Saved::BeforeRestore => phrase!("system-save-before-restore-elsewhere", path),
        Saved::Export => phrase!("system-save-export-elsewhere"),
        Saved::Page => phrase!("system-save-page-elsewhere"),
    }
}

impl Fact for OwnerFact {
    fn text(&self) -> Text {
        match self {
            Self::SeveralOwners { home, first_user, second_user } => {
                text!("system-several-owners", home, first_user, second_user)
            }
            Self::FolderIsTaken { user } => text!("system-folder-is-taken", user),
            Self::FolderHasForeignFile { name } => text!("system-folder-has-foreign-file", name),
            Self::CannotSwitchUser { user, error } => text!("system-cannot-switch-user", user, error),
            Self::Unreachable { user, path, closed_folder } => text!("system-unreachable", user, path, closed_folder),
        }
    }
}

/// Each of these messages is shown as the hint of a "permission denied" error.
impl Fact for PermissionAdvice {
    fn text(&self) -> Text {
        match self {
            Self::GrantAccess { this_user } => text!("system-grant-access", this_user),
            Self::ChangeMode { path } => text!("system-change-mode", path),
            Self::RunAsOwner { path, user, group, this_user } => {
                text!("system-run-as-owner", path, user, group, this_user)
            }
            Self::ChangeOwner { path, user, group, this_user } => {
                text!("system-change-owner", path, user, group, this_user)
            }
            Self::InspectAccessList => text!("system-inspect-access-list"),
        }
    }
}

/// Each of these messages continues a sentence whose subject is the child process.
impl Fact for ChildFailure {
    fn text(&self) -> Text {
        match self {
            Self::PerhapsOutOfMemory { signal } => text!("system-perhaps-out-of-memory", signal),
            Self::Killed { signal } => text!("system-killed", signal),
            Self::Crashed => text!("system-crashed"),
            Self::CrashedWithStatus { status } => text!("system-crashed-with-status", status = format!("{status:#x}")),
        }
    }
}
