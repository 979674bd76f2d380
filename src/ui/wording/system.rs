//! The words for what `sys/` reports about files, homes, owners and processes.

use std::path::Path;

use crate::model::{Fact, Text};
use crate::sys::Saved;
use crate::sys::facts::{ChildFailure, FileFact, OwnerFact, PermissionAdvice};

impl Fact for FileFact {
    fn text(&self) -> Text {
        match self {
            Self::DeadLink { link, target } => {
                Text::new(format!("{} is a link to {}, which is not there", link.display(), target.display()))
                    .hint("mount the volume that has it at that path; nothing was created in its place")
            }
            Self::HomeIsNoFolder { home } => Text::new(format!("the home {} is not a folder", home.display()))
                .hint("check that path, and that the agent's home is mounted there"),
            Self::NoHome { variable } => Text::new(format!("no home to work on: {variable} is not set"))
                .hint("name the agent's home with --home"),
            Self::WaitingForHomeLock => Text::new("waiting for another opencode-janitor to finish"),
            Self::WouldVanishWithContainer { saved, destination } => {
                let path = destination.display();
                let name = name_of(*saved);
                Text::new(format!("{path} is on the container's own disk, so {name} would vanish with it"))
                    .hint(how_to_save_elsewhere(*saved, destination))
            }
            Self::WouldVanishWithMemory { saved, destination } => {
                let path = destination.display();
                let name = name_of(*saved);
                Text::new(format!("{path} is in memory, so {name} would vanish with it"))
                    .hint(how_to_save_elsewhere(*saved, destination))
            }
            Self::ForeignLink { link } => Text::new(format!("{} is a link to another user's files", link.display()))
                .hint("run as the user that the agent runs as, or give the link to the owner of those files"),
            Self::ForeignPath { settings_file, path } => {
                Text::new(format!("{} names {}, which is another user's", settings_file.display(), path.display()))
                    .hint("run as the user that the agent runs as")
            }
            // These four say why a leftover is not removed, so "it" is that file or folder.
            Self::HoldsArchiveOrBackup => Text::new("it holds an archive or a backup"),
            Self::PartlyUnreadable => Text::new("some of it cannot be read"),
            Self::StillBeingWritten => Text::new("it is still being written"),
            Self::ChangedSinceSurvey => Text::new("it has changed since the survey"),
        }
    }
}

fn name_of(saved: Saved) -> &'static str {
    match saved {
        Saved::Archive => "the archive",
        Saved::Backup => "the backup",
        Saved::BeforeRepair | Saved::BeforeRestore => "the copy of the present database",
        Saved::Export => "the export",
        Saved::Page => "the page",
    }
}

fn how_to_save_elsewhere(saved: Saved, destination: &Path) -> String {
    let path = destination.display();
    match saved {
        Saved::Archive => {
            format!("give --archive-dir a folder on a disk or volume that stays, or mount a volume at {path}")
        }
        Saved::Backup => format!("name a folder on a disk or volume that stays, or mount a volume at {path}"),
        Saved::BeforeRepair => {
            format!("give --backup-dir a folder on a disk or volume that stays, or mount a volume at {path}")
        }
        Saved::BeforeRestore => format!("mount a volume at {path}"),
        Saved::Export => "write it to a mounted folder, or redirect stdout, where it goes without --output".into(),
        Saved::Page => "write it to a mounted folder, or redirect the output of `--html -`".into(),
    }
}

impl Fact for OwnerFact {
    fn text(&self) -> Text {
        match self {
            Self::SeveralOwners { home, first_user, second_user } => {
                Text::new(format!("{} has files of user {first_user} and of user {second_user}", home.display()))
                    .hint("`chown -R` it to the user that the agent runs as")
            }
            // In these two, "it" is the folder that the janitor was about to give to the home's owner.
            Self::FolderIsTaken { user } => Text::new(format!("it belongs to user {user}"))
                .hint("move it away, or `chown -R` it if it is this home's"),
            Self::FolderHasForeignFile { name } => {
                Text::new(format!("it holds {}, which is not the janitor's", name.display()))
                    .hint("name a folder that is only for the janitor")
            }
            Self::CannotSwitchUser { user, error } => Text::new(format!("cannot work as user {user}: {error}"))
                .hint("let the janitor keep the capabilities SETUID and SETGID, or run it as that user with --home"),
            Self::Unreachable { user, path, closed_folder } => {
                Text::new(format!("user {user}, who owns the home, cannot reach {}", path.display()))
                    .hint(format!("let users pass through {}, as with `chmod go+x`", closed_folder.display()))
            }
        }
    }
}

/// Each of these messages is shown as the hint of a "permission denied" error.
impl Fact for PermissionAdvice {
    fn text(&self) -> Text {
        match self {
            Self::GrantAccess { this_user } => Text::new(format!("give user {this_user} access to that file")),
            Self::ChangeMode { path } => {
                Text::new(format!("{} is this user's own, but its mode forbids it: `chmod u+rwX` it", path.display()))
            }
            Self::RunAsOwner { path, user, group, this_user } => Text::new(format!(
                "{} belongs to {user}:{group}, and this is user {this_user}: \
                 run as the owner, with `user: \"{user}:{group}\"` or `--user {user}:{group}`",
                path.display()
            )),
            Self::ChangeOwner { path, user, group, this_user } => Text::new(format!(
                "{} belongs to {user}:{group}, and this is user {this_user}; \
                 the home has several owners, so `chown -R` it to the user that the agent runs as",
                path.display()
            )),
            Self::InspectAccessList => {
                Text::new("run as the user that the agent runs as; `icacls FILE` shows who may use a file")
            }
        }
    }
}

/// Each of these messages continues a sentence whose subject is the child process.
impl Fact for ChildFailure {
    fn text(&self) -> Text {
        match self {
            Self::PerhapsOutOfMemory { signal } => {
                Text::new(format!("was killed by signal {signal}, perhaps for lack of memory"))
            }
            Self::Killed { signal } => Text::new(format!("was killed by signal {signal}")),
            Self::Crashed => Text::new("crashed"),
            Self::CrashedWithStatus { status } => Text::new(format!("crashed with status {status:#x}")),
        }
    }
}
