//! The data of a volume's index and catalogue: what the archive says about each thing that it holds.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::model::units::Millis;
use crate::model::{Action, Change, Place, SessionInfo};
use crate::sys::{self, Home};

/// The list of a volume's entries. Its index and its catalogue both have this form.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Volume {
    pub version: u32,
    pub run: String,
    pub time: Millis,
    /// Format 1 does not record this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    pub entries: Vec<Entry>,
    #[serde(skip)]
    pub name: String,
    /// The file with the content. It is `None` once that has expired, and for a pass with `--no-archive`.
    #[serde(skip)]
    pub content: Option<Place>,
}

/// The home that wrote a volume.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The identity of the janitor's folder in that home. A clone of the home has another.
    pub home: String,
    /// Whether the archive was inside that folder, and so is moved and cloned with the home.
    pub is_inside: bool,
}

/// One change to one session.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub agent: String,
    /// The database or folder that was changed. The path is relative to the home if it is inside it.
    pub source: String,
    /// The identity of that database or folder. Format 1 does not record this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_identity: Option<String>,
    /// How the agent stored the session then, such as `1.x`.
    pub layout: String,
    pub change: Change,
    pub session: SessionInfo,
    pub reason: String,
    /// The size of what was removed, before compression.
    pub bytes: u64,
    pub usage: Vec<Spend>,
    /// Whether the deleted session was waiting for a Redo, which needs its snapshots.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pending_revert: bool,
    pub status: Status,
    pub frame: Frame,
}

/// What one session loses by an action, as its agent describes it. The fields are those of [`Entry`].
#[derive(Clone, Debug, Default)]
pub struct Portion {
    pub session: SessionInfo,
    pub layout: &'static str,
    pub bytes: u64,
    pub usage: Vec<Spend>,
    pub pending_revert: bool,
}

impl Entry {
    /// Describes what `action` takes from one session. The frame is filled in when the entry is added to a volume.
    pub fn new(portion: Portion, action: &Action, home: &Home) -> Result<Self> {
        let (change, source) = action.step.removal().context("it removes no content")?;
        Ok(Self {
            agent: action.agent.name.into(),
            source: home.shown(source),
            source_identity: sys::identity(source),
            layout: portion.layout.into(),
            change,
            session: portion.session,
            reason: action.reason.to_string(),
            bytes: portion.bytes,
            usage: portion.usage,
            pending_revert: portion.pending_revert,
            // After a kill, the entry counts as removed until the agent's files show otherwise.
            status: Status::Removed,
            frame: Frame::default(),
        })
    }

    /// Whether both entries were taken from the same database or folder.
    pub fn has_source_of(&self, other: &Self) -> bool {
        self.agent == other.agent
            && self.source == other.source
            && self.source_identity == other.source_identity
            && self.is_media() == other.is_media()
    }

    fn is_media(&self) -> bool {
        self.change == Change::RemoveMedia
    }

    /// Blanks all that the entry says about its session. It stays in the list, so that the others keep their positions.
    pub(super) fn erase(&mut self) {
        self.session = SessionInfo::default();
        self.reason = String::new();
        self.usage = Vec::new();
        self.bytes = 0;
        self.status = Status::NotRemoved;
        self.frame.xxh3 = String::new();
    }

    pub(super) fn is_erased(&self) -> bool {
        self.status == Status::NotRemoved && self.frame.xxh3.is_empty()
    }
}

/// What has become of an entry's content in the agent's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Removed,
    /// The content was archived, but its removal did not go ahead.
    NotRemoved,
    /// The content has been put back. Each home records this in its own state, and only format 1 has it in a catalogue.
    Restored,
}

/// Where an entry's zstd frame is in the file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Frame {
    pub offset: u64,
    pub length: u64,
    /// XXH3-64 of the frame's lines, in hex.
    pub xxh3: String,
}

/// What the removed messages cost, for one model on one day (UTC).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    pub model: String,
    pub day: String,
    pub cost: f64,
    pub input: u64,
    pub output: u64,
    pub reasoning: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl Spend {
    /// Returns the sum of all kinds of tokens.
    pub fn tokens(&self) -> u64 {
        self.input
            .saturating_add(self.output)
            .saturating_add(self.reasoning)
            .saturating_add(self.cache_read)
            .saturating_add(self.cache_write)
    }
}

/// An entry together with its place in the archive.
#[derive(Clone, Debug)]
pub struct Archived {
    pub entry: Entry,
    pub run: String,
    pub time: Millis,
    /// The identity of the other home that the entry was taken from. It is `None` for this home, and for a home that
    /// this one was cloned from afterwards.
    pub stranger: Option<String>,
    /// The name of the entry's volume.
    pub volume: String,
    /// The entry's index in that volume's list.
    pub position: usize,
    /// The file with the volume's content, if it still exists.
    pub content: Option<Place>,
}

impl std::ops::Deref for Archived {
    type Target = Entry;

    fn deref(&self) -> &Entry {
        &self.entry
    }
}

impl Volume {
    /// Returns each entry with its place in the archive. `foreign_home` becomes their [`Archived::stranger`].
    pub(super) fn into_entries(self, foreign_home: Option<String>) -> impl Iterator<Item = Archived> {
        self.entries.into_iter().enumerate().map(move |(position, entry)| Archived {
            entry,
            run: self.run.clone(),
            time: self.time,
            stranger: foreign_home.clone(),
            volume: self.name.clone(),
            position,
            content: self.content.clone(),
        })
    }
}
