//! What an agent has in the home, as plain data. The agents fill it by reading; the plan decides from it alone.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::units::{Age, DAY, Millis};
use super::{Area, Database, Item, Notice, Place, Policy, Problem, Reason, Remark, Rows, names};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AgentId {
    /// In `--agent`, in JSON and in the archive.
    pub name: &'static str,
    pub title: &'static str,
}

impl AgentId {
    /// The one that is meant where none is named.
    pub const OPENCODE: Self = Self { name: "opencode", title: "OpenCode" };

    /// What a command needs, after a space, to be about this agent.
    pub fn flag(self) -> String {
        if self == Self::OPENCODE { String::new() } else { format!(" --agent {}", self.name) }
    }

    /// What this agent calls a category: `kilo-logs` for `logs` if `own` has that, and else `kilo`.
    pub fn category(self, own: &[&'static str], kind: &'static str) -> &'static str {
        let is_it = |name: &&str| name.strip_prefix(self.name).and_then(|rest| rest.strip_prefix('-')) == Some(kind);
        let is_its_own = self == Self::OPENCODE || kind.starts_with(self.name);
        if is_its_own { kind } else { own.iter().copied().find(is_it).unwrap_or(self.name) }
    }
}

impl Default for AgentId {
    fn default() -> Self {
        Self::OPENCODE
    }
}

/// What a survey has to find out. A quiet start stays quick because it asks for little.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub policy: &'a Policy,
    pub depth: Depth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Only what the policy can act on.
    Pass,
    /// Also what it takes to tell closely how much that would free.
    Estimate,
    /// Also every session, with what a trim would free.
    Sessions,
    /// Also what each further option would act on.
    Everything,
}

impl Request<'_> {
    /// Whether to gather something that the policy needs if `needed`, and that is always part of `depth`.
    pub fn wants(&self, needed: bool, depth: Depth) -> bool {
        needed || self.depth >= depth
    }

    pub fn covers(&self, area: Area) -> bool {
        self.policy.rules.covers(area)
    }

    /// For an area that a rule has to ask for.
    pub fn wants_area(&self, area: Area) -> bool {
        self.wants(self.covers(area), Depth::Everything)
    }

    pub fn wants_sessions(&self) -> bool {
        self.wants(self.policy.removes_content(), Depth::Sessions)
    }
}

#[derive(Debug, Default)]
pub struct Survey {
    pub agent: AgentId,
    /// Its own names for the categories that the plan gives, such as `codex-logs` for `logs`.
    pub categories: &'static [&'static str],
    /// Also where that cannot be told.
    pub is_running: bool,
    /// Why one may be running that is not seen.
    pub unseen_agent: Option<super::UnseenAgent>,
    /// When a session of any agent in this home was last used, if that is known.
    pub last_activity: Option<Millis>,
    /// What protects sessions and could not be read. While there is any, no content rule acts.
    pub doubts: Vec<Problem>,
    pub logs: Vec<Log>,
    pub file_sets: Vec<FileSet>,
    /// The folders of logs and output whose disk is nearly full.
    pub nearly_full_folders: BTreeSet<Place>,
    /// The config file to turn snapshots off or on in, if that is still to be done.
    pub config_to_edit: Option<PathBuf>,
    pub snapshots: super::SnapshotSetting,
    pub stores: Vec<SnapshotStore>,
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

    pub fn category(&self, kind: &'static str) -> &'static str {
        self.agent.category(self.categories, kind)
    }

    pub fn set_running(&mut self, is_running: bool) {
        self.is_running = is_running;
        self.file_sets.iter_mut().for_each(|set| set.in_use_by = set.in_use_by.filter(|_| is_running));
        let beside = self.transcripts.iter_mut().flat_map(|transcripts| &mut transcripts.side_databases);
        for database in self.databases.iter_mut().chain(beside.map(|side| &mut side.database)) {
            database.is_in_use = is_running;
        }
    }

    /// Whether any rule could go by the clock.
    pub fn has_dated_things(&self) -> bool {
        let has_files = self.file_sets.iter().any(|set| !set.leftovers.is_empty() || !set.backlogs.is_empty());
        has_files || !self.logs.is_empty() || !self.stores.is_empty() || !self.sessions.is_empty()
    }

    pub fn add(&mut self, rule: FileRule, found: Result<Vec<impl Into<Leftover>>, impl Into<anyhow::Error>>) {
        let found = self.or_report(found.map_err(Into::into));
        self.file_sets.push(rule.over(found));
    }

    /// One part that cannot be read is reported, and does not stop the others.
    pub fn or_report<T: Default>(&mut self, result: anyhow::Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.notices.push(Notice::error(&error));
            T::default()
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Log {
    pub item: Item,
    pub kind: LogKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogKind {
    /// A process has it open or may open it at any moment. `began` is the time of its first line.
    Active {
        began: Option<Millis>,
    },
    Closed,
    Compressed,
    /// Never cut or compressed, such as a heap dump.
    Whole,
}

/// Files or folders that one rule covers, and that hold no conversation. Only those of [`Area::Media`] are archived.
#[derive(Debug)]
pub struct FileSet {
    pub rule: FileRule,
    pub leftovers: Vec<Leftover>,
    /// The title of another program than the agent, if they wait for that and it is running.
    pub in_use_by: Option<&'static str>,
    pub backlogs: Vec<Backlog>,
}

/// The old files of one kind in a folder, where they are too many to list.
#[derive(Clone, Debug)]
pub struct Backlog {
    pub folder: Place,
    pub is_named: fn(&str) -> bool,
    /// When the newest of them was written.
    pub newest: Millis,
    pub count: u64,
    pub bytes: u64,
}

impl Backlog {
    /// For a file of that folder and name.
    pub fn covers(&self, file: &Leftover) -> bool {
        file.modified <= self.newest && file.doubt.is_none()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct FileRule {
    pub area: Area,
    /// The category of `scan` that they count under.
    pub category: &'static str,
    /// What they are, such as "abandoned git pack".
    pub what: Remark,
    pub expiry: Expiry,
    pub waits_for: WaitsFor,
}

impl FileRule {
    pub const fn new(area: Area, category: &'static str, what: Remark, expiry: Expiry) -> Self {
        Self { area, category, what, expiry, waits_for: WaitsFor::Writers }
    }

    pub const fn waiting_for(self, waits_for: WaitsFor) -> Self {
        Self { waits_for, ..self }
    }

    pub fn over(self, found: impl IntoIterator<Item = impl Into<Leftover>>) -> FileSet {
        FileSet {
            rule: self,
            leftovers: found.into_iter().map(Into::into).collect(),
            backlogs: Vec::new(),
            in_use_by: None,
        }
    }
}

/// Who has to be done with a leftover before it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitsFor {
    /// Whoever is writing to it.
    Writers,
    /// Those, and the agent, which may turn to it at any moment.
    Agent,
    /// Whoever has any file of it open, or runs one.
    Readers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expiry {
    Now,
    After(Age),
    /// By `--output-max-age` and `--output-max-size`.
    LikeOutput,
}

impl Expiry {
    pub const OF_MEDIA: Self = Self::After(Age(7 * DAY));
}

#[derive(Clone, Debug)]
pub struct Leftover {
    pub place: Place,
    /// What removing it gives back.
    pub bytes: u64,
    /// For a folder, that of the newest thing in it.
    pub modified: Millis,
    /// Why it stays whatever the rule says.
    pub doubt: Option<Remark>,
}

impl Leftover {
    pub fn of_file(Item { place, stat }: Item) -> Self {
        let doubt = names::is_volume_or_backup(&place.name())
            .then_some(&"it is part of an archive, or a backup" as crate::model::Remark);
        Self { place, bytes: stat.freeable(), modified: stat.modified, doubt }
    }
}

/// The volumes in the archive's folder that still have their content.
#[derive(Debug, Default)]
pub struct ArchiveFiles {
    /// Oldest first.
    pub own: Vec<Leftover>,
    pub of_other_homes: u64,
    pub is_disk_nearly_full: bool,
    /// Damaged, or of a later format.
    pub unreadable: Vec<Problem>,
    /// As in [`Survey`].
    pub last_activity: Option<Millis>,
}

/// A store that was written since then may serve a database that is out of sight.
pub const STORE_IS_ABANDONED: Age = Age(30 * DAY);

/// One project's undo data.
#[derive(Debug)]
pub struct SnapshotStore {
    pub folder: Leftover,
    pub needed_by: StoreUse,
    /// When it or a session of its project was last written.
    pub last_used: Millis,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum StoreUse {
    Nothing,
    /// Sessions whose Undo can be made harmless.
    Sessions,
    /// Something that a purge cannot make harmless; the text says what.
    Held(Reason),
    CannotTell,
}

/// The folder of an agent that keeps each session in files of its own.
#[derive(Debug, Default)]
pub struct Transcripts {
    pub folder: PathBuf,
    pub category: &'static str,
    pub cold: Vec<ColdTranscript>,
    pub side_databases: Vec<SideDatabase>,
}

/// A transcript that has long been unused, and that the agent reads just as well when it is compressed.
#[derive(Debug)]
pub struct ColdTranscript {
    pub place: Place,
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

/// What names a session, in the database and in the archive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionInfo {
    pub id: String,
    pub title: String,
    /// The project's folder.
    pub project: String,
    pub project_id: String,
    pub parent: Option<String>,
    pub messages: u64,
    pub last_active: Millis,
}

#[derive(Clone, Debug)]
pub struct Session {
    pub info: SessionInfo,
    /// The database or folder that holds it. Parents are looked for in the same one.
    pub source: Arc<Path>,
    pub size: Rows,
    /// What `--trim-compacted` would remove.
    pub trimmable: Rows,
    /// What `--max-diff-size` would remove.
    pub oversized_diff_bytes: u64,
    /// What `--max-attachment-size` would remove.
    pub oversized_attachment_bytes: u64,
    pub old_copy: Option<OldCopy>,
    /// The user has pinned it in the agent.
    pub is_pinned: bool,
    /// The user has protected it in `pick`.
    pub is_protected: bool,
    /// The user has archived it in the agent, which only hides it there.
    pub is_shelved: bool,
    /// It has a public copy, and holds the key with which to take that down.
    pub is_shared: bool,
    /// Nothing was said in it.
    pub is_empty: bool,
    /// The agent cannot open it by itself, so it is never the newest of its project.
    pub needs_parent: bool,
    /// Why the agent still needs it, such as "it is shared".
    pub hold: Option<Remark>,
    /// Why any change to it has to wait, where that is not decided for its whole database.
    pub in_use: Option<Remark>,
    pub restored: Option<Millis>,
}

impl Session {
    pub fn new(info: SessionInfo, source: Arc<Path>, size: Rows) -> Self {
        Self {
            info,
            source,
            size,
            trimmable: Rows::default(),
            oversized_diff_bytes: 0,
            oversized_attachment_bytes: 0,
            old_copy: None,
            is_pinned: false,
            is_protected: false,
            is_shelved: false,
            is_shared: false,
            is_empty: false,
            needs_parent: false,
            hold: None,
            in_use: None,
            restored: None,
        }
    }
}

/// The session as an older release stored it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OldCopy {
    Redundant(Rows),
    /// The text says what the newer store lacks.
    MayBeOnlyCopy(Reason),
}
