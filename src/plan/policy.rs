//! What the user wants. The field comments are the help text.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};

use super::Approval;
use crate::units::{Age, DAY, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, serde::Serialize)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Events {
    Prune,
    Keep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Snapshots {
    Disable,
    Purge,
    Keep,
}

const CLEANING: &str = "Cleaning (removes no conversation)";
const CONTENT: &str = "Content rules (off unless given; archived first)";
const PROTECTION: &str = "Protection";
const WAY_BACK: &str = "The way back";

#[derive(Clone, Debug, Args)]
pub struct Policy {
    /// The redundant event log, about 90% of a large database
    #[arg(long, env = "JANITOR_EVENTS", value_name = "HOW", ignore_case = true, value_enum, default_value_t = Self::DEFAULT.events, help_heading = CLEANING)]
    pub events: Events,
    /// `disable` turns snapshots off in the config; `purge` also removes their stores
    #[arg(long, env = "JANITOR_SNAPSHOTS", value_name = "HOW", ignore_case = true, value_enum, default_value_t = Self::DEFAULT.snapshots, help_heading = CLEANING)]
    pub snapshots: Snapshots,
    /// Remove logs older than this
    #[arg(long, env = "JANITOR_LOG_MAX_AGE", value_name = "AGE", allow_hyphen_values = true, default_value_t = Self::DEFAULT.log_max_age, help_heading = CLEANING)]
    pub log_max_age: Age,
    /// Keep at most this many rotated logs
    #[arg(long, env = "JANITOR_LOG_KEEP", value_name = "N", default_value_t = Self::DEFAULT.log_keep, help_heading = CLEANING)]
    pub log_keep: usize,
    /// Keep all logs together under this size
    #[arg(long, env = "JANITOR_LOG_MAX_SIZE", value_name = "SIZE", allow_hyphen_values = true, default_value_t = Self::DEFAULT.log_max_size, help_heading = CLEANING)]
    pub log_max_size: Size,
    /// Remove spilled tool and shell output older than this
    #[arg(long, env = "JANITOR_OUTPUT_MAX_AGE", value_name = "AGE", allow_hyphen_values = true, default_value_t = Self::DEFAULT.output_max_age, help_heading = CLEANING)]
    pub output_max_age: Age,
    /// Keep all spilled output together under this size
    #[arg(long, env = "JANITOR_OUTPUT_MAX_SIZE", value_name = "SIZE", allow_hyphen_values = true, default_value_t = Self::DEFAULT.output_max_size, help_heading = CLEANING)]
    pub output_max_size: Size,
    /// Also remove download caches, editor caches, and leaked libraries in --tmp-dir
    #[arg(long, env = "JANITOR_CACHES", value_parser = BoolishValueParser::new(), help_heading = CLEANING)]
    pub caches: bool,
    /// Above this size of database, say so and name the largest sessions
    #[arg(long, env = "JANITOR_WARN_SIZE", value_name = "SIZE", allow_hyphen_values = true, default_value_t = Self::DEFAULT.warn_size, help_heading = CLEANING)]
    pub warn_size: Size,
    /// Work only on these areas
    #[arg(long, env = "JANITOR_ONLY", value_name = "AREA,…", value_delimiter = ',', value_parser = area, help_heading = CLEANING)]
    pub only: Vec<Area>,
    /// Leave these areas alone: logs, config, snapshots, output, database, caches, media
    #[arg(long, env = "JANITOR_SKIP", value_name = "AREA,…", value_delimiter = ',', value_parser = area, help_heading = CLEANING)]
    pub skip: Vec<Area>,
    /// Put the working copy of a rebuild here, such as on another disk
    #[arg(long, env = "JANITOR_SCRATCH_DIR", value_name = "DIR", help_heading = CLEANING)]
    pub scratch_dir: Option<PathBuf>,

    /// Remove the history that resume no longer reads
    #[arg(long, env = "JANITOR_TRIM_COMPACTED", value_parser = BoolishValueParser::new(), help_heading = CONTENT)]
    pub trim_compacted: bool,
    /// Strip stored patches larger than this
    #[arg(long, env = "JANITOR_MAX_DIFF_SIZE", value_name = "SIZE", allow_hyphen_values = true, help_heading = CONTENT)]
    pub max_diff_size: Option<Size>,
    /// Remove old copies of sessions that a newer OpenCode has imported
    #[arg(long, env = "JANITOR_DROP_IMPORTED", value_parser = BoolishValueParser::new(), help_heading = CONTENT)]
    pub drop_imported: bool,
    /// Remove browser recordings and temporary images that are older than 7 days
    #[arg(long, env = "JANITOR_MEDIA", value_parser = BoolishValueParser::new(), help_heading = CONTENT)]
    pub media: bool,
    /// Delete sessions, with their subagents, that have been quiet for this long
    #[arg(long, env = "JANITOR_OLDER_THAN", value_name = "AGE", allow_hyphen_values = true, help_heading = CONTENT)]
    pub older_than: Option<Age>,
    /// Delete subagent sessions that have been quiet for this long
    #[arg(long, env = "JANITOR_SUBAGENTS_OLDER_THAN", value_name = "AGE", allow_hyphen_values = true, help_heading = CONTENT)]
    pub subagents_older_than: Option<Age>,
    /// Delete the least recently active sessions until the database fits
    #[arg(long, env = "JANITOR_MAX_SIZE", value_name = "SIZE", allow_hyphen_values = true, value_parser = budget, help_heading = CONTENT)]
    pub max_size: Option<Size>,

    /// Never delete the newest N sessions of a project (at least 1)
    #[arg(long, env = "JANITOR_KEEP_LAST", value_name = "N", default_value_t = Self::DEFAULT.keep_last, help_heading = PROTECTION)]
    pub keep_last: usize,
    /// Never delete or trim a session whose title matches; repeat it, or give one a line
    #[arg(long, env = "JANITOR_KEEP_TITLE", value_name = "GLOB", value_delimiter = '\n', help_heading = PROTECTION)]
    pub keep_title: Vec<String>,
    /// Never delete or trim these sessions, named by id or exact title; one that is not found stops the content rules
    #[arg(long, env = "JANITOR_KEEP", value_name = "ID,…", help_heading = PROTECTION)]
    pub keep: Vec<String>,

    #[command(flatten)]
    pub way_back: WayBack,

    /// Work as a guest, beside an agent that runs or may start.
    #[arg(skip)]
    pub live: bool,
    /// The agent starts right after this pass, so even an unused home is its home.
    #[arg(skip)]
    pub precedes_start: bool,
    /// How long a start waits for a live pass of another janitor.
    #[arg(skip)]
    pub patience: Option<std::time::Duration>,
    #[arg(skip)]
    pub chosen: Chosen,
    /// Leave cold transcripts uncompressed.
    #[arg(skip)]
    pub spares_transcripts: bool,
    /// The list that the user confirmed, beyond which nothing is done.
    #[arg(skip)]
    pub approval: Option<Approval>,
}

#[derive(Clone, Debug, Args)]
pub struct WayBack {
    /// Remove content without archiving it; it cannot be restored
    #[arg(long, env = "JANITOR_NO_ARCHIVE", value_parser = BoolishValueParser::new(), help_heading = WAY_BACK)]
    pub no_archive: bool,
    /// Remove archives older than this [default: keep for good]
    #[arg(long, env = "JANITOR_ARCHIVE_MAX_AGE", value_name = "AGE", allow_hyphen_values = true, help_heading = WAY_BACK)]
    pub archive_max_age: Option<Age>,
    /// Remove the oldest archives of earlier passes above this total
    #[arg(long, env = "JANITOR_ARCHIVE_MAX_SIZE", value_name = "SIZE", allow_hyphen_values = true, help_heading = WAY_BACK)]
    pub archive_max_size: Option<Size>,
    /// Make a verified copy of the whole database here before changing it
    #[arg(long, env = "JANITOR_BACKUP_DIR", value_name = "DIR", help_heading = WAY_BACK)]
    pub backup_dir: Option<PathBuf>,
    /// Keep this many backups of each database
    #[arg(long, env = "JANITOR_BACKUP_KEEP", value_name = "N", value_parser = clap::value_parser!(u32).range(1..), default_value_t = Policy::DEFAULT.way_back.backup_keep, help_heading = WAY_BACK)]
    pub backup_keep: u32,
}

/// Sessions that the user picked by hand, by id. Protection holds against rules, not against these.
#[derive(Clone, Debug, Default)]
pub struct Chosen {
    pub delete: Vec<String>,
    pub trim: Vec<String>,
}

impl Policy {
    pub const DEFAULT: Self = Self {
        events: Events::Prune,
        snapshots: Snapshots::Disable,
        log_max_age: Age(14 * DAY),
        log_keep: 10,
        log_max_size: Size(50_000_000),
        output_max_age: Age(7 * DAY),
        output_max_size: Size(1_000_000_000),
        caches: false,
        warn_size: Size(1_000_000_000),
        only: Vec::new(),
        skip: Vec::new(),
        scratch_dir: None,
        trim_compacted: false,
        max_diff_size: None,
        drop_imported: false,
        media: false,
        older_than: None,
        subagents_older_than: None,
        max_size: None,
        keep_last: 1,
        keep_title: Vec::new(),
        keep: Vec::new(),
        way_back: WayBack {
            no_archive: false,
            archive_max_age: None,
            archive_max_size: None,
            backup_dir: None,
            backup_keep: 3,
        },
        live: false,
        precedes_start: false,
        patience: None,
        chosen: Chosen { delete: Vec::new(), trim: Vec::new() },
        spares_transcripts: false,
        approval: None,
    };

    /// Touches the database only for what is added to it.
    pub fn database_only() -> Self {
        Self { only: vec![Area::Database], events: Events::Keep, spares_transcripts: true, ..Self::DEFAULT }
    }

    pub fn covers(&self, area: Area) -> bool {
        let is_asked_for = match area {
            Area::Caches => self.caches,
            Area::Media => self.media,
            Area::Config | Area::Snapshots => self.snapshots != Snapshots::Keep,
            Area::Logs | Area::Output | Area::Database => true,
        };
        is_asked_for && (self.only.is_empty() || self.only.contains(&area)) && !self.skip.contains(&area)
    }

    /// A purge has to change the database first.
    pub fn purges_snapshots(&self) -> bool {
        self.snapshots == Snapshots::Purge && self.covers(Area::Snapshots) && !self.skip.contains(&Area::Database)
    }

    pub fn has_content_rule(&self) -> bool {
        self.trim_compacted
            || self.drop_imported
            || self.max_diff_size.or(self.max_size).is_some()
            || self.older_than.or(self.subagents_older_than).is_some()
    }

    /// Whether a rule deletes sessions by how long they have been quiet.
    pub fn goes_by_activity(&self) -> bool {
        self.older_than.or(self.subagents_older_than).is_some() || self.max_size.is_some()
    }

    pub fn removes_content(&self) -> bool {
        self.covers(Area::Database) && (self.has_content_rule() || self.has_choice())
    }

    fn has_choice(&self) -> bool {
        !self.chosen.delete.is_empty() || !self.chosen.trim.is_empty()
    }
}

fn area(typed: &str) -> Result<Area, &'static str> {
    Area::from_str(typed.trim(), true)
        .or(Err("the areas are logs, config, snapshots, output, database, caches and media"))
}

fn budget(typed: &str) -> Result<Size, String> {
    match if typed.trim() == "0" { Size(0) } else { typed.parse()? } {
        Size(0) => Err("a budget of zero would delete every session; leave the option out for no budget".into()),
        size => Ok(size),
    }
}
