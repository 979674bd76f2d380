//! What a pass is asked to do: the rules, the mode that it works in, and what the user has chosen by hand.

use std::path::PathBuf;
use std::time::Duration;

use super::units::{Age, DAY, Size};
use super::{Approval, Notice, Problem};

/// What `scan` and `pick` offer for `--max-diff-size`.
pub const SUGGESTED_DIFF_SIZE: Size = Size(10_000);

/// Everything that decides what a pass does, apart from the state of the home.
#[derive(Clone, Debug)]
pub struct Policy {
    pub rules: Rules,
    pub mode: Mode,
    pub choice: Choice,
    /// What was wrong with the policy as it was given.
    pub notices: Vec<Notice>,
}

/// The circumstances in which a pass works.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    /// The pass works beside an agent that runs or may start.
    pub live: bool,
    /// The agent starts right after this pass, so even an unused home is its home.
    pub precedes_start: bool,
    /// How long a start waits for a live pass of another janitor.
    pub lock_timeout: Option<Duration>,
    /// The pass looks for damage, unless that was done in the last day.
    pub checks_daily: bool,
    /// Nothing will be planned from the survey, so it may hold what no action could work on.
    pub only_lists: bool,
}

impl Mode {
    /// Whether an agent's start waits for the pass, be it behind `run` or as a service that depends on it.
    pub fn holds_up_a_start(self) -> bool {
        self.precedes_start || self.lock_timeout.is_some()
    }
}

/// What the user has chosen by hand. The protection of a session holds against rules, but not against this.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// The ids of the sessions to delete.
    pub delete: Vec<String>,
    /// The ids of the sessions to trim.
    pub trim: Vec<String>,
    /// Whether cold transcripts are left uncompressed.
    pub spares_transcripts: bool,
    /// The list that the user confirmed, beyond which nothing is done.
    pub approval: Option<Approval>,
    pub relocation: Option<Relocation>,
}

/// A folder that has moved, as the agent sees it. Neither path ends in a separator.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Relocation {
    pub old: String,
    pub new: String,
}

/// What is cleaned, and within which limits. Each field is the flag of the same name.
#[derive(Clone, Debug)]
pub struct Rules {
    pub events: Events,
    pub snapshots: Snapshots,
    pub snapshot_max_age: Option<Age>,
    pub snapshot_max_size: Option<Size>,
    /// This one has no flag. It is set for a policy that is understood only in part, and lets no store expire.
    pub spares_stores: bool,
    pub log_max_age: Age,
    pub log_keep: usize,
    pub log_max_size: Size,
    pub output_max_age: Age,
    pub output_max_size: Size,
    pub caches: bool,
    pub warn_size: Size,
    pub budget: Option<Size>,
    pub only: Vec<Area>,
    pub skip: Vec<Area>,
    pub scratch_dir: Option<PathBuf>,
    pub trim_compacted: bool,
    pub max_diff_size: Option<Size>,
    pub max_attachment_size: Option<Size>,
    pub drop_imported: bool,
    pub media: bool,
    pub older_than: Option<Age>,
    pub subagents_older_than: Option<Age>,
    pub max_size: Option<Size>,
    pub keep_last: usize,
    pub keep_newer_than: Option<Age>,
    pub keep_title: Vec<String>,
    pub keep: Vec<String>,
    pub no_pins: bool,
    pub recovery: RecoveryOptions,
}

/// The options for the archive and for backups. Each field is the flag of the same name.
#[derive(Clone, Debug)]
pub struct RecoveryOptions {
    pub no_archive: bool,
    pub archive_max_age: Option<Age>,
    pub archive_max_size: Option<Size>,
    pub backup_dir: Option<PathBuf>,
    pub backup_keep: u32,
}

/// A part of the home, as `--only` and `--skip` name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Area {
    Logs,
    Config,
    Snapshots,
    Output,
    Database,
    Caches,
    Media,
}

/// What happens to the events that resuming a session never reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Events {
    Prune,
    /// Prune, and keep redundant events from being stored again.
    Block,
    /// Keep them, and end a block if there is one.
    Keep,
    /// Leave both the events and a block as they are. No flag asks for this.
    Untouched,
}

impl Events {
    pub fn prunes(self) -> bool {
        matches!(self, Self::Prune | Self::Block)
    }
}

/// What `--snapshots` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Snapshots {
    Disable,
    Purge,
    Keep,
    Enable,
}

impl From<Rules> for Policy {
    fn from(rules: Rules) -> Self {
        Self { rules, mode: Mode::default(), choice: Choice::default(), notices: Vec::new() }
    }
}

impl Policy {
    /// Reports the parts of the policy that were not understood, if there are any. One of them may have been a
    /// protection, so the rules that it could have limited are turned off.
    pub fn hold_back_for(&mut self, doubts: &[Problem]) {
        if doubts.is_empty() {
            return;
        }
        let holds_rules_back = self.rules.removes_more_than_default();
        for doubt in doubts.iter().cloned() {
            let notice = if holds_rules_back { Notice::holding_back(doubt) } else { Notice::warning(doubt) };
            self.notices.push(notice);
        }
        self.rules.turn_off_risky_rules();
    }

    /// Whether a rule or the user's choice takes anything out of sessions.
    pub fn removes_content(&self) -> bool {
        let has_choice = !self.choice.delete.is_empty() || !self.choice.trim.is_empty();
        self.rules.covers(Area::Database) && (self.rules.has_content_rule() || has_choice)
    }
}

impl RecoveryOptions {
    pub fn expires_archives(&self) -> bool {
        self.archive_max_age.is_some() || self.archive_max_size.is_some()
    }
}

impl Rules {
    pub const DEFAULT: Self = Self {
        events: Events::Prune,
        snapshots: Snapshots::Disable,
        snapshot_max_age: None,
        snapshot_max_size: None,
        spares_stores: false,
        log_max_age: Age(14 * DAY),
        log_keep: 10,
        log_max_size: Size(50_000_000),
        output_max_age: Age(7 * DAY),
        output_max_size: Size(1_000_000_000),
        caches: false,
        warn_size: Size(1_000_000_000),
        budget: None,
        only: Vec::new(),
        skip: Vec::new(),
        scratch_dir: None,
        trim_compacted: false,
        max_diff_size: None,
        max_attachment_size: None,
        drop_imported: false,
        media: false,
        older_than: None,
        subagents_older_than: None,
        max_size: None,
        keep_last: 1,
        keep_newer_than: None,
        keep_title: Vec::new(),
        keep: Vec::new(),
        no_pins: false,
        recovery: RecoveryOptions {
            no_archive: false,
            archive_max_age: None,
            archive_max_size: None,
            backup_dir: None,
            backup_keep: 3,
        },
    };

    /// The default rules, confined to the databases.
    pub fn database_only() -> Self {
        Self { only: vec![Area::Database], ..Self::DEFAULT }
    }

    /// Whether the pass works in this area.
    pub fn covers(&self, area: Area) -> bool {
        let is_asked_for = match area {
            Area::Caches => self.caches,
            Area::Media => self.media,
            Area::Config => self.snapshots != Snapshots::Keep,
            Area::Snapshots => self.snapshots != Snapshots::Keep || self.bounds_snapshots(),
            Area::Logs | Area::Output | Area::Database => true,
        };
        let is_selected = self.only.is_empty() || self.only.contains(&area);
        is_asked_for && is_selected && !self.skip.contains(&area)
    }

    /// Whether the user has set a limit on the age or the size of the snapshot stores.
    pub fn bounds_snapshots(&self) -> bool {
        self.snapshot_max_age.is_some() || self.snapshot_max_size.is_some()
    }

    /// Whether a store that sessions use may be removed. Its turns have to be disarmed first, so `--skip database`
    /// prevents that.
    pub fn purges_snapshots(&self) -> bool {
        let is_asked_for = self.snapshots == Snapshots::Purge || self.bounds_snapshots();
        is_asked_for && self.covers(Area::Snapshots) && !self.skip.contains(&Area::Database)
    }

    /// Whether a rule asks for the removal of something that the user may have meant to protect.
    fn removes_more_than_default(&self) -> bool {
        self.has_content_rule() || self.media || self.purges_snapshots() || self.recovery.expires_archives()
    }

    /// Turns off every rule that removes content, media, snapshots that sessions use, or volumes of the archive.
    fn turn_off_risky_rules(&mut self) {
        if self.snapshots == Snapshots::Purge {
            self.snapshots = Snapshots::Disable;
        }
        self.snapshot_max_age = None;
        self.snapshot_max_size = None;
        self.spares_stores = true;
        self.trim_compacted = false;
        self.max_diff_size = None;
        self.max_attachment_size = None;
        self.drop_imported = false;
        self.media = false;
        self.older_than = None;
        self.subagents_older_than = None;
        self.max_size = None;
        self.recovery.archive_max_age = None;
        self.recovery.archive_max_size = None;
    }

    /// Whether any rule deletes sessions or takes content out of them.
    pub fn has_content_rule(&self) -> bool {
        self.trim_compacted
            || self.drop_imported
            || self.max_diff_size.is_some()
            || self.max_attachment_size.is_some()
            || self.max_size.is_some()
            || self.older_than.is_some()
            || self.subagents_older_than.is_some()
    }

    /// Whether a rule deletes sessions by how long they have been quiet.
    pub fn goes_by_activity(&self) -> bool {
        self.older_than.is_some() || self.subagents_older_than.is_some() || self.max_size.is_some()
    }
}
