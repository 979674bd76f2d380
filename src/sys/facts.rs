//! What the user may be told about files, homes, owners and processes. The words are in `ui/wording/`.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use super::Saved;

/// Something about the home or a file in it.
#[derive(Debug)]
pub enum FileFact {
    /// The target of a link does not exist.
    DeadLink { link: PathBuf, target: PathBuf },
    /// The path of the home is missing, or is something other than a folder.
    HomeIsNoFolder { home: PathBuf },
    /// Neither a flag nor this environment variable names a home.
    NoHome { variable: &'static str },
    /// Another janitor holds the lock on the home.
    WaitingForHomeLock,
    /// The file system of the home refuses every lock.
    LocksAreUnsupported,
    /// So does that of this database.
    DatabaseHasNoLocks { path: PathBuf },
    /// The destination would be gone when the container is.
    WouldVanishWithContainer { saved: Saved, destination: PathBuf },
    /// The destination is on a file system in memory.
    WouldVanishWithMemory { saved: Saved, destination: PathBuf },
    /// One user's link leads to another user's files.
    ForeignLink { link: PathBuf },
    /// One user's settings file names a path that belongs to another user.
    ForeignPath { settings_file: PathBuf, path: PathBuf },
    /// A folder that could be removed contains an archive volume or a backup.
    HoldsArchiveOrBackup,
    /// A folder that could be removed has a subfolder that cannot be read.
    PartlyUnreadable,
    /// A file that is to be removed may be in use.
    StillBeingWritten,
    /// A file or folder that is to be removed has been modified since the survey.
    ChangedSinceSurvey,
}

/// Why root cannot work on a home as its owner. Users are given by their numeric ids.
#[derive(Debug)]
#[allow(dead_code, reason = "only a Unix can switch to another user")]
pub enum OwnerFact {
    /// The agents' files in one home belong to different users.
    SeveralOwners { home: PathBuf, first_user: u32, second_user: u32 },
    /// The folder that the owner should get already belongs to this other user.
    FolderIsTaken { user: u32 },
    /// The folder that the owner should get contains a file that the janitor did not write.
    FolderHasForeignFile { name: OsString },
    /// The system refused to change the user or the groups of this process.
    CannotSwitchUser { user: u32, error: io::Error },
    /// The owner may not pass through `closed_folder`, which is on the way to `path`.
    Unreachable { user: u32, path: PathBuf, closed_folder: PathBuf },
}

/// What to do about a "permission denied". Users and groups are given by their numeric ids.
#[derive(Debug)]
#[allow(dead_code, reason = "each system gives only some of this advice")]
pub enum PermissionAdvice {
    /// No inaccessible file was found, so the advice cannot name one.
    GrantAccess { this_user: u32 },
    /// The file belongs to this process's user, but its mode forbids reading or writing.
    ChangeMode { path: PathBuf },
    /// Running as the owner of the file would help.
    RunAsOwner { path: PathBuf, user: u32, group: u32, this_user: u32 },
    /// The home has several owners, so no single user can work on all of it.
    ChangeOwner { path: PathBuf, user: u32, group: u32, this_user: u32 },
    /// On Windows, a file's access list decides who may use it.
    InspectAccessList,
}

/// How a child process ended, if it did not exit with one of the janitor's own statuses.
#[derive(Debug)]
#[allow(dead_code, reason = "each system reports only some of these")]
pub enum ChildFailure {
    /// The signal is one that a lack of memory can cause.
    PerhapsOutOfMemory {
        signal: i32,
    },
    Killed {
        signal: i32,
    },
    Crashed,
    /// On Windows, the exit status says what kind of crash it was.
    CrashedWithStatus {
        status: i32,
    },
}
