//! One thing to do, why, and what came of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::units::Millis;
use super::{AgentId, Backlog, Leftover, Pins, Place, Problem, Reason, Refusal, Rows, Rules, SessionInfo, WaitsFor};

#[derive(Clone, Debug)]
pub struct Action {
    pub agent: AgentId,
    /// The category of `scan` that its bytes count under.
    pub category: &'static str,
    /// That of the rule for files which has led to it.
    pub area: Option<super::Area>,
    pub step: Step,
    /// What it should free; once done, what it did.
    pub bytes: u64,
    /// What the archive should take of that again, on the same disk.
    pub cost: u64,
    pub reason: Reason,
    pub outcome: Outcome,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// Files or trees in `target`, or `target` itself.
    Remove {
        target: Place,
        leftovers: Vec<Leftover>,
        waits_for: WaitsFor,
    },
    /// The same for recordings and images, which are archived first.
    RemoveMedia {
        target: Place,
        media: Vec<Leftover>,
    },
    RemoveBacklog(Box<Backlog>),
    CompressLog(Place),
    /// Copy the last `keep` bytes to a compressed file, then truncate.
    RotateLog {
        log: Place,
        keep: u64,
        /// The time of its last line, if it is emptied for being that old.
        stale_since: Option<Millis>,
    },
    /// Replace a transcript with a compressed one that its agent reads.
    CompressTranscript(Place),
    /// Remove an archive file, and keep its catalogue.
    ExpireArchive(Place),
    DisableSnapshots(PathBuf),
    EnableSnapshots(PathBuf),
    /// Remove a snapshot store that nothing refers to.
    RemoveStore(Leftover),
    /// Remove a snapshot store that nothing has written for a week, while snapshots are off and its turns disarmed.
    ExpireStore(Leftover),
    /// Remove a snapshot store after [`Work::DisarmUndo`].
    PurgeStore(Place),
    Database(PathBuf, Work),
    Content(Box<Content>),
}

/// Work on a database as a whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Work {
    /// Stands for all work on a database that is left alone.
    Skip,
    Backup,
    PruneEvents {
        events: Rows,
        rebuild: Rebuild,
    },
    BlockEvents {
        /// What they added in a day until now.
        bytes_a_day: Option<u64>,
    },
    UnblockEvents,
    /// Make the Undo of these turns harmless.
    DisarmUndo(Turns),
    /// Give the turns whose snapshots are still there their Undo back, from the archive.
    RearmUndo {
        /// The file in which this pass turns snapshots on first, unless they are on already.
        edited_config: Option<PathBuf>,
    },
    Shrink {
        rebuild: Rebuild,
    },
    Checkpoint,
}

/// Projects are named by their ids.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Turns {
    /// All, because snapshots are off or about to be. A few still need their Undo, unless their store goes.
    WhileOff {
        losing_store: Vec<String>,
    },
    Of(Vec<String>),
    OfAllBut(Vec<String>),
    /// Those whose snapshots the agent itself has swept away.
    Swept,
}

impl Turns {
    pub fn may_be_in(&self, project: &String) -> bool {
        match self {
            Self::Of(projects) => projects.contains(project),
            Self::OfAllBut(projects) => !projects.contains(project),
            Self::WhileOff { .. } | Self::Swept => true,
        }
    }
}

/// Whether to give the space back by a rebuild, rather than in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rebuild {
    Yes,
    /// Only if the work in place frees more than the plan could tell.
    IfWorthIt,
    No,
    /// The file keeps its length, and its free pages become holes.
    HolesInstead,
}

impl Rebuild {
    /// A rebuild writes all that stays, so it has to win a tenth of the file, and more than a few pages.
    pub fn is_worth_it(gain: u64, file: u64) -> bool {
        gain >= (file / 10).max(64 * 1024)
    }

    /// Every page in use is checked first, and the pages that list the free ones never become holes.
    pub fn are_holes_worth_it(gain: u64, file: u64) -> bool {
        gain >= (file / 100).max(256 * 1024)
    }
}

/// A change to one session's content. It is archived first.
#[derive(Clone, Debug)]
pub struct Content {
    pub change: Change,
    pub source: Arc<Path>,
    pub session: SessionInfo,
    /// For a deletion, the descendants that go with it, children before parents.
    pub descendants: Vec<SessionInfo>,
    /// Whether the user picked it, rather than a rule.
    pub is_chosen: bool,
}

impl Content {
    /// By a rule, and without descendants.
    pub fn new(change: Change, source: impl Into<Arc<Path>>, session: SessionInfo) -> Self {
        Self { change, source: source.into(), session, descendants: Vec::new(), is_chosen: false }
    }

    /// The sessions that it changes, children before parents.
    pub fn family(&self) -> impl Iterator<Item = &SessionInfo> {
        self.descendants.iter().chain([&self.session])
    }

    /// Whether a rule has to leave it after all, given the pins as they are now.
    pub fn may_be_pinned(&self, pins: &Pins, rules: &Rules) -> bool {
        let family = self.family().map(|member| &member.id);
        let is_pinned = family.chain(&self.session.parent).any(|id| pins.ids.contains(id));
        !self.is_chosen && (is_pinned || pins.obstacle(rules).is_some())
    }
}

/// In the order of work: an old copy is compared with the newer one before either is trimmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    RemoveOrphanEvents,
    DeleteSession,
    DropImported,
    TrimSession,
    StripDiffs,
    StripAttachments,
    /// Of a session or of a project. It takes no content, and only its run undoes it.
    Relocate,
    DisarmUndo,
    /// Of no session: a path stands in the place of its id.
    RemoveMedia,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Planned,
    Done,
    /// Left for later because the agent is running.
    Deferred(Reason),
    /// No longer right when its turn came.
    Skipped(Reason),
    Failed(Problem),
}

impl Action {
    pub fn new(agent: AgentId, category: &'static str, step: Step, bytes: u64, reason: impl Into<Reason>) -> Self {
        Self { agent, category, area: None, step, bytes, cost: 0, reason: reason.into(), outcome: Outcome::Planned }
    }

    /// Adds `later` without copying it, since it may have an action for each session.
    pub fn append(list: &mut Vec<Self>, later: Vec<Self>) {
        if later.len() < list.len() {
            return list.extend(later);
        }
        let earlier = std::mem::replace(list, later);
        list.splice(..0, earlier);
    }

    /// What the disk should gain.
    pub fn gain(&self) -> u64 {
        self.bytes.saturating_sub(self.cost)
    }

    pub fn deferred_if(self, why: Option<impl Into<Reason>>) -> Self {
        Self { outcome: why.map_or(self.outcome, |why| Outcome::Deferred(why.into())), ..self }
    }

    pub fn is_planned(&self) -> bool {
        self.outcome == Outcome::Planned
    }

    /// Planned or done: its bytes count as freed.
    pub fn counts(&self) -> bool {
        matches!(self.outcome, Outcome::Planned | Outcome::Done)
    }

    /// Records what came of it, and the bytes that it freed.
    pub fn settle(&mut self, result: anyhow::Result<u64>) {
        self.outcome = match result {
            Ok(bytes) => {
                self.bytes = bytes;
                Outcome::Done
            }
            Err(error) => Outcome::from(&error),
        };
    }

    pub fn content(&self) -> Option<&Content> {
        match &self.step {
            Step::Content(content) => Some(content),
            _ => None,
        }
    }
}

impl Step {
    /// Whether what it removes goes to the archive, from which `restore` brings it back.
    pub fn is_archived(&self) -> bool {
        matches!(self, Self::Content(_) | Self::RemoveMedia { .. })
    }

    /// What the archive calls it, and the database or folder that it takes from, if it goes through the archive.
    pub fn removal(&self) -> Option<(Change, &Path)> {
        match self {
            Self::Content(content) => Some((content.change, &content.source)),
            Self::Database(path, Work::DisarmUndo(_)) => Some((Change::DisarmUndo, path)),
            Self::RemoveMedia { target, .. } => Some((Change::RemoveMedia, target.root_path())),
            _ => None,
        }
    }
    /// The name in JSON and in the journal.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Remove { .. } | Self::RemoveBacklog(_) => "remove",
            Self::RemoveMedia { .. } => Change::RemoveMedia.name(),
            Self::CompressLog(_) => "compress-log",
            Self::RotateLog { .. } => "rotate-log",
            Self::CompressTranscript(_) => "compress-transcript",
            Self::ExpireArchive(_) => "expire-archive",
            Self::DisableSnapshots(_) => "disable-snapshots",
            Self::EnableSnapshots(_) => "enable-snapshots",
            Self::RemoveStore(_) => "remove-store",
            Self::ExpireStore(_) => "expire-store",
            Self::PurgeStore(_) => "purge-store",
            Self::Database(_, Work::Skip) => "clean-database",
            Self::Database(_, Work::Backup) => "backup",
            Self::Database(_, Work::PruneEvents { .. }) => "prune-events",
            Self::Database(_, Work::BlockEvents { .. }) => "block-events",
            Self::Database(_, Work::UnblockEvents) => "unblock-events",
            Self::Database(_, Work::DisarmUndo(_)) => Change::DisarmUndo.name(),
            Self::Database(_, Work::RearmUndo { .. }) => "rearm-undo",
            Self::Database(_, Work::Shrink { .. }) => "shrink",
            Self::Database(_, Work::Checkpoint) => "fold-wal",
            Self::Content(content) => content.change.name(),
        }
    }

    /// The file or folder that it changes.
    pub fn path(&self) -> PathBuf {
        match self {
            Self::Remove { target: place, .. }
            | Self::RemoveMedia { target: place, .. }
            | Self::CompressLog(place)
            | Self::RotateLog { log: place, .. }
            | Self::CompressTranscript(place)
            | Self::ExpireArchive(place)
            | Self::RemoveStore(Leftover { place, .. })
            | Self::ExpireStore(Leftover { place, .. })
            | Self::PurgeStore(place) => place.path(),
            Self::DisableSnapshots(path) | Self::EnableSnapshots(path) | Self::Database(path, _) => path.clone(),
            Self::RemoveBacklog(backlog) => backlog.folder.path(),
            Self::Content(content) => content.source.to_path_buf(),
        }
    }
}

impl Change {
    pub fn name(self) -> &'static str {
        match self {
            Self::DeleteSession => "delete-session",
            Self::TrimSession => "trim-session",
            Self::StripDiffs => "strip-diffs",
            Self::StripAttachments => "strip-attachments",
            Self::Relocate => "relocate",
            Self::DropImported => "drop-imported",
            Self::RemoveOrphanEvents => "remove-orphan-events",
            Self::DisarmUndo => "disarm-undo",
            Self::RemoveMedia => "remove-media",
        }
    }
}

impl Outcome {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Planned => "planned",
            Self::Done => "done",
            Self::Deferred(_) => "deferred",
            Self::Skipped(_) => "skipped",
            Self::Failed(_) => "failed",
        }
    }

    pub fn failure(&self) -> Option<&Problem> {
        if let Self::Failed(problem) = self { Some(problem) } else { None }
    }

    pub fn detail(&self) -> Option<String> {
        match self {
            Self::Planned | Self::Done => None,
            Self::Deferred(why) | Self::Skipped(why) => Some(why.to_string()),
            Self::Failed(problem) => Some(problem.message.clone()),
        }
    }
}

impl From<&anyhow::Error> for Outcome {
    fn from(error: &anyhow::Error) -> Self {
        match Refusal::behind(error) {
            Some(Refusal::Busy(why)) => Self::Deferred(why.clone()),
            Some(Refusal::Outdated(why)) => Self::Skipped(why.clone()),
            _ => Self::Failed(error.into()),
        }
    }
}
