//! What an agent has in the home, as plain data. The agents fill it by reading, and the plan decides from it alone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::units::{Age, DAY, Millis};
use super::{
    AgentId, Area, Database, FileRule, FileSet, Item, Leftover, Notice, Place, Problem, Reason, Session,
    SnapshotSetting, UnseenAgent,
};

/// Everything that was found out about one agent in the home.
#[derive(Debug, Default)]
pub struct Survey {
    pub agent: AgentId,
    /// The agent's own names for the categories that the plan gives, such as `codex-logs` for `logs`.
    pub categories: &'static [&'static str],
    /// Whether the agent is running. This is also true where that cannot be told.
    pub is_running: bool,
    /// Why the agent may be running although none of its locks is seen.
    pub unseen_agent: Option<UnseenAgent>,
    /// When a session of any agent in this home was last used, if that is known.
    pub last_activity: Option<Millis>,
    /// Sources of protection for sessions that could not be read. While there are any, no content rule acts.
    pub doubts: Vec<Problem>,
    pub logs: Vec<Log>,
    /// The share of its size that each plain log takes once it is compressed, if estimates are wanted.
    pub log_shares: BTreeMap<Place, f64>,
    pub file_sets: Vec<FileSet>,
    /// The folders of logs and output whose disk is nearly full.
    pub nearly_full_folders: BTreeSet<Place>,
    /// The config file to turn snapshots off or on in, if that is still to be done.
    pub config_to_edit: Option<PathBuf>,
    pub snapshots: SnapshotSetting,
    pub stores: Vec<SnapshotStore>,
    /// The projects whose old stores do not expire, because they may still take snapshots. Each has the reason.
    pub lasting_stores: BTreeMap<String, Reason>,
    pub databases: Vec<Database>,
    pub transcripts: Option<Transcripts>,
    pub sessions: Vec<Session>,
    /// The room on this disk that the archive takes for each byte of sessions, and of media.
    pub archive_shares: [f64; 2],
    pub notices: Vec<Notice>,
}

impl Survey {
    pub fn new(agent: AgentId) -> Self {
        Self { agent, ..Self::default() }
    }

    /// The category of `scan` under which this agent's files of one kind count.
    pub fn category(&self, kind: &'static str) -> &'static str {
        self.agent.category(self.categories, kind)
    }

    /// The room on this disk that the archive takes for each byte of sessions.
    pub fn archive_share_of_sessions(&self) -> f64 {
        self.archive_shares[0]
    }

    /// The room on this disk that the archive takes for each byte of media.
    pub fn archive_share_of_media(&self) -> f64 {
        self.archive_shares[1]
    }

    /// Changes the survey to what it would be with the agent running or stopped.
    pub fn set_running(&mut self, is_running: bool) {
        self.is_running = is_running;
        if !is_running {
            for set in &mut self.file_sets {
                set.in_use_by = None;
            }
        }
        for database in &mut self.databases {
            database.is_in_use = is_running;
        }
        if let Some(transcripts) = &mut self.transcripts {
            for side_database in &mut transcripts.side_databases {
                side_database.database.is_in_use = is_running;
            }
        }
    }

    /// Whether there is anything that a rule could remove for its age.
    pub fn has_dated_things(&self) -> bool {
        let has_files = self.file_sets.iter().any(|set| !set.leftovers.is_empty() || !set.backlogs.is_empty());
        has_files || !self.logs.is_empty() || !self.stores.is_empty() || !self.sessions.is_empty()
    }

    /// Adds the files that were found for a rule, or reports why they could not be listed.
    pub fn add(&mut self, rule: FileRule, found: Result<Vec<impl Into<Leftover>>, impl Into<anyhow::Error>>) {
        let found = self.or_report(found.map_err(Into::into));
        self.file_sets.push(rule.over(found));
    }

    /// The value, or an empty one and an error notice. So a part that cannot be read does not stop the others.
    pub fn or_report<T: Default>(&mut self, result: anyhow::Result<T>) -> T {
        match result {
            Ok(value) => value,
            Err(error) => {
                self.notices.push(Notice::error(&error));
                T::default()
            }
        }
    }
}

/// A file that the limits for logs apply to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Log {
    pub item: Item,
    pub kind: LogKind,
}

/// The state of a log, which decides how it may be made smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogKind {
    /// A process has it open or may open it at any moment. `began` is the time of its first line.
    Active {
        began: Option<Millis>,
    },
    Closed,
    Compressed,
    /// A file that is never cut or compressed, such as a heap dump.
    Whole,
}

/// A store without sessions is abandoned once nothing has written it for this long. Until then it may serve a
/// database that is out of sight.
pub const STORE_IS_ABANDONED: Age = Age(30 * DAY);

/// The snapshots of one project's files, which the agent's Undo goes back to.
#[derive(Debug)]
pub struct SnapshotStore {
    pub folder: Leftover,
    pub needed_by: StoreUse,
    /// When the store or a session of its project was last written.
    pub last_used: Millis,
}

/// What needs a snapshot store. The later a variant stands, the more firmly it keeps the store.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StoreUse {
    Nothing,
    /// Sessions whose Undo can be made harmless.
    Sessions,
    /// Something that a purge cannot make harmless. The reason says what.
    Held(Reason),
    CannotTell,
}

/// The folder of an agent that keeps each session in files of its own.
#[derive(Debug, Default)]
pub struct Transcripts {
    pub folder: PathBuf,
    /// The category of `scan` that the transcripts count under.
    pub category: &'static str,
    pub cold: Vec<ColdTranscript>,
    pub side_databases: Vec<SideDatabase>,
}

/// A transcript that has long been unused, and that the agent reads just as well when it is compressed.
#[derive(Debug)]
pub struct ColdTranscript {
    pub place: Place,
    /// The id of its session.
    pub session: String,
    pub modified: Millis,
    pub bytes: u64,
    /// The share of its bytes that compression should save, from a sample.
    pub saving: f64,
    pub is_in_use: bool,
}

/// A database that holds no session, and is only ever made smaller.
#[derive(Debug)]
pub struct SideDatabase {
    pub database: Database,
    pub area: Area,
    pub category: &'static str,
    /// Whether trimming or deleting a session takes rows out of it.
    pub indexes_sessions: bool,
}

/// What the archive's limits apply to: the volumes that still have their content, and some copies of databases.
#[derive(Debug, Default)]
pub struct ArchiveFiles {
    /// The volumes of this home, the oldest first.
    pub own: Vec<Leftover>,
    /// The databases that a repair or a restore of this home has set aside.
    pub replaced: Vec<Leftover>,
    /// What killed backups and repairs have left in the folders for backups.
    pub unfinished: Vec<Leftover>,
    /// How many volumes were written for another home.
    pub of_other_homes: u64,
    pub is_disk_nearly_full: bool,
    /// One problem for each volume that is damaged or of a later format, and for each folder that cannot be read.
    pub unreadable: Vec<Problem>,
    /// When a session of any agent in this home was last used, if that is known.
    pub last_activity: Option<Millis>,
}
