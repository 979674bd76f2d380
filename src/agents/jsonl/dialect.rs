//! The traits that an agent with JSON lines implements.

use std::path::PathBuf;

use anyhow::Result;

use super::{ExaminedSession, Reader, SessionFiles, TranscriptParser};
use crate::agents::logs::LogFolder;
use crate::agents::{Restored, RunContext, Trace};
use crate::archive::{Sink, StoredRow};
use crate::model::units::Millis;
use crate::model::{AgentId, Item, Pins, Place, Problem, Remark, Request, SessionInfo, Survey};
use crate::sqlite::AgentProbe;
use crate::sys::HomeLock;

/// What differs between the agents that keep JSON lines: where their files are, and what the lines mean.
pub trait Dialect {
    const ID: AgentId;
    /// The category that `scan` counts the sessions under.
    const SESSIONS: &'static str;
    /// The folders in [`Self::folder`] that hold the files of sessions. A restore writes nowhere else.
    const SESSION_FOLDERS: &'static [&'static str];
    /// The agent's own names for the categories that the plan assigns. See [`Survey::categories`].
    const CATEGORIES: &'static [&'static str];
    /// Whether the agent writes the same image many times, so that it pays to look for [`super::Repeats`].
    const REPEATS_IMAGES: bool = false;
    /// What the agent accumulates in the temp folder, if anything.
    const IN_TEMP_FOLDER: Option<Remark> = None;

    /// A guard that keeps the agent away from a session until it is dropped. It is `()` for an agent without locks.
    type SessionLock;

    /// The agent's main folder, such as `~/.codex`.
    fn folder(&self) -> &Place;

    /// The agent's folders and files, each with the category that `scan` counts it under. The caller adds
    /// [`Self::SESSION_FOLDERS`].
    fn roots(&self) -> Vec<(PathBuf, &'static str)>;

    /// The paths that may grow large and that no rule removes, each with the reason why it has to stay.
    fn left_alone(&self) -> Vec<(PathBuf, Remark)>;

    /// Whether the agent is running. If that cannot be told, the answer is true.
    fn is_running(&self) -> bool;

    fn log_folders(&self) -> Result<Vec<LogFolder>>;

    /// The places besides the logs that may still have text of these sessions, which have been deleted.
    fn traces(&self, sessions: &[SessionInfo]) -> Result<Vec<Trace>>;

    /// Adds everything to the survey that is neither a session nor a log.
    fn survey_files(&self, request: Request, survey: &mut Survey);

    /// Lists the files of every session, without reading them.
    fn list(&self) -> Result<Vec<SessionFiles>>;

    /// Reads the transcripts of each listed session. If something that protects sessions cannot be read, that is
    /// added to `doubts`, and holds the content rules back.
    fn examine(&self, listed: Vec<SessionFiles>, doubts: &mut Vec<Problem>) -> Result<Vec<Result<ExaminedSession>>>;

    /// The folders in which transcripts are replaced. A killed pass may have left temporary files there.
    fn transcript_folders(&self) -> Result<Vec<Place>>;

    /// Locks the session as far as the agent allows. Fails as busy if the agent may be using the session.
    fn lock_session(&self, session: &SessionInfo, transcripts: &[Item], purpose: Purpose) -> Result<Self::SessionLock>;

    /// The modification time to give a deleted file when it is restored. `modified` is the time that it had.
    fn restored_time(&self, modified: Millis) -> Millis {
        modified
    }

    /// The agent's list of its sessions, if it keeps one.
    fn catalog(&self) -> Option<&dyn Catalog> {
        None
    }

    /// The probe that is consulted before one of the agent's databases is opened for writing, if it has databases.
    fn probe(&self) -> Option<&dyn AgentProbe> {
        None
    }

    /// Makes a parser that turns the lines of one session into messages.
    fn transcript_parser() -> impl TranscriptParser;
}

/// A list of sessions that an agent keeps besides the transcripts. It has to follow every change to those files.
pub trait Catalog {
    /// The sessions that the user has pinned. If some pins cannot be read, the result records that doubt.
    fn pins(&self) -> Pins;

    /// Finds the transcript that once was at `place`. It may have been moved or compressed since.
    fn find(&self, place: &Place) -> Result<Option<Item>>;

    /// Runs as the last step before transcripts are replaced or deleted, while their session is locked. It may still
    /// refuse the change. `deleted` has the ids of the sessions that are deleted together, and is empty if the
    /// transcripts are replaced.
    fn before_change(&self, lock: &HomeLock, transcripts: &[Item], deleted: &[&str]) -> Result<()>;

    /// Writes the catalog's rows about the session to the archive.
    fn archive_rows(&self, session: &str, sink: &mut Sink) -> Result<()>;

    /// Deletes the catalog's rows about the session.
    fn delete_rows(&self, lock: &HomeLock, session: &str) -> Result<()>;

    /// Inserts archived rows into the catalog again.
    fn restore_rows(&self, lock: &HomeLock, rows: &[StoredRow]) -> Restored;

    /// Whether the catalog has all of these archived rows.
    fn has_rows(&self, rows: &[StoredRow]) -> Result<bool>;

    /// Fails if the agent could not resume a deleted transcript that is about to be restored.
    fn require_resumable(&self, transcript: Reader) -> Result<()>;

    /// Replaces a long unused transcript with a compressed one, and returns the bytes freed.
    fn compress(&self, transcript: &Place, run: RunContext) -> Result<u64>;
}

/// Why a session is locked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It is about to be trimmed or deleted.
    Removal,
    /// It is about to be restored. `live` is set if the user allows that while the agent runs.
    Restore { live: bool },
}
