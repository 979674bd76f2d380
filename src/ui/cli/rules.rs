//! The flags that make up the rules. The doc comment of each field is its help text.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};

use super::Options;
use crate::model::units::{Age, Size};
use crate::model::{Area, Events, Mode, Policy, RecoveryOptions, Rules, Snapshots};

// The headings in the help.
const CLEANING: &str = "Cleaning (removes no conversation)";
const CONTENT: &str = "Content rules (off unless given; archived first)";
const PROTECTION: &str = "Protection";
const RECOVERY: &str = "The way back";

#[derive(Clone, Debug, Args)]
pub struct RuleFlags {
    /// The redundant event log, about 90% of a large database; `block` also stops it from growing again, until `keep`.
    /// Without its events, a session arrives empty in a remote workspace, and a repair cannot mend its rows from them
    #[arg(long, env = "JANITOR_EVENTS", value_name = "HOW", ignore_case = true, value_enum, default_value_t = Rules::DEFAULT.events, help_heading = CLEANING)]
    events: Events,
    /// `disable` turns snapshots off in the config; `purge` also removes their stores; `enable` turns them on
    #[arg(long, env = "JANITOR_SNAPSHOTS", value_name = "HOW", ignore_case = true, value_enum, default_value_t = Rules::DEFAULT.snapshots, help_heading = CLEANING)]
    snapshots: Snapshots,
    /// Remove the snapshots of projects that have been quiet for this long, and make their Undo harmless
    #[arg(long, env = "JANITOR_SNAPSHOT_MAX_AGE", value_name = "AGE", allow_hyphen_values = true, help_heading = CLEANING)]
    snapshot_max_age: Option<Age>,
    /// Do the same for the quietest projects, until all snapshots together are under this size
    #[arg(long, env = "JANITOR_SNAPSHOT_MAX_SIZE", value_name = "SIZE", allow_hyphen_values = true, help_heading = CLEANING)]
    snapshot_max_size: Option<Size>,
    /// Remove logs older than this
    #[arg(long, env = "JANITOR_LOG_MAX_AGE", value_name = "AGE", allow_hyphen_values = true, default_value_t = Rules::DEFAULT.log_max_age, help_heading = CLEANING)]
    log_max_age: Age,
    /// Keep at most this many rotated logs
    #[arg(long, env = "JANITOR_LOG_KEEP", value_name = "N", default_value_t = Rules::DEFAULT.log_keep, help_heading = CLEANING)]
    log_keep: usize,
    /// Keep all logs together under this size
    #[arg(long, env = "JANITOR_LOG_MAX_SIZE", value_name = "SIZE", allow_hyphen_values = true, default_value_t = Rules::DEFAULT.log_max_size, help_heading = CLEANING)]
    log_max_size: Size,
    /// Remove the files with long tool and shell output that are older than this
    #[arg(long, env = "JANITOR_OUTPUT_MAX_AGE", value_name = "AGE", allow_hyphen_values = true, default_value_t = Rules::DEFAULT.output_max_age, help_heading = CLEANING)]
    output_max_age: Age,
    /// Keep all those files together under this size
    #[arg(long, env = "JANITOR_OUTPUT_MAX_SIZE", value_name = "SIZE", allow_hyphen_values = true, default_value_t = Rules::DEFAULT.output_max_size, help_heading = CLEANING)]
    output_max_size: Size,
    /// Also remove download and editor caches, crash dumps, abandoned plugin clones, and leftovers in --tmp-dir
    #[arg(long, env = "JANITOR_CACHES", value_parser = BoolishValueParser::new(), help_heading = CLEANING)]
    caches: bool,
    /// Above this size of database, say so and name the largest sessions
    #[arg(long, env = "JANITOR_WARN_SIZE", value_name = "SIZE", allow_hyphen_values = true, default_value_t = Rules::DEFAULT.warn_size, help_heading = CLEANING)]
    warn_size: Size,
    /// Above this size of the agents' files and the archive together, say so and name the causes; `init` sets the limits for it
    #[arg(long, env = "JANITOR_BUDGET", value_name = "SIZE", allow_hyphen_values = true, value_parser = parse_budget, help_heading = CLEANING)]
    budget: Option<Size>,
    /// Work only on these areas
    #[arg(long, env = "JANITOR_ONLY", value_name = "AREA,…", value_delimiter = ',', value_parser = parse_area, help_heading = CLEANING)]
    only: Vec<Area>,
    /// Leave these areas alone: logs, config, snapshots, output, database, caches, media
    #[arg(long, env = "JANITOR_SKIP", value_name = "AREA,…", value_delimiter = ',', value_parser = parse_area, help_heading = CLEANING)]
    skip: Vec<Area>,
    /// Put the working copy of a rebuild here, such as on another disk
    #[arg(long, env = "JANITOR_SCRATCH_DIR", value_name = "DIR", help_heading = CLEANING)]
    scratch_dir: Option<PathBuf>,

    /// Remove the history that resume no longer reads
    #[arg(long, env = "JANITOR_TRIM_COMPACTED", value_parser = BoolishValueParser::new(), help_heading = CONTENT)]
    trim_compacted: bool,
    /// Strip stored patches and file copies larger than this
    #[arg(long, env = "JANITOR_MAX_DIFF_SIZE", value_name = "SIZE", allow_hyphen_values = true, help_heading = CONTENT)]
    max_diff_size: Option<Size>,
    /// Put a short note in the place of each attachment larger than this; that changes what the model is sent
    #[arg(long, env = "JANITOR_MAX_ATTACHMENT_SIZE", value_name = "SIZE", allow_hyphen_values = true, help_heading = CONTENT)]
    max_attachment_size: Option<Size>,
    /// Remove old copies of sessions that a newer OpenCode has imported
    #[arg(long, env = "JANITOR_DROP_IMPORTED", value_parser = BoolishValueParser::new(), help_heading = CONTENT)]
    drop_imported: bool,
    /// Remove browser recordings and temporary images that are older than 7 days
    #[arg(long, env = "JANITOR_MEDIA", value_parser = BoolishValueParser::new(), help_heading = CONTENT)]
    media: bool,
    /// Delete sessions, with their subagents, that have been quiet for this long
    #[arg(long, env = "JANITOR_OLDER_THAN", value_name = "AGE", allow_hyphen_values = true, help_heading = CONTENT)]
    older_than: Option<Age>,
    /// Delete subagent sessions that have been quiet for this long
    #[arg(long, env = "JANITOR_SUBAGENTS_OLDER_THAN", value_name = "AGE", allow_hyphen_values = true, help_heading = CONTENT)]
    subagents_older_than: Option<Age>,
    /// Delete the least recently active sessions until the database fits
    #[arg(long, env = "JANITOR_MAX_SIZE", value_name = "SIZE", allow_hyphen_values = true, value_parser = parse_budget, help_heading = CONTENT)]
    max_size: Option<Size>,

    /// Never delete the newest N sessions of a project (at least 1)
    #[arg(long, env = "JANITOR_KEEP_LAST", value_name = "N", default_value_t = Rules::DEFAULT.keep_last, help_heading = PROTECTION)]
    keep_last: usize,
    /// Never delete a session that was active in this time
    #[arg(long, env = "JANITOR_KEEP_NEWER_THAN", value_name = "AGE", allow_hyphen_values = true, help_heading = PROTECTION)]
    keep_newer_than: Option<Age>,
    /// Never delete or trim a session whose title matches; repeat it, or give one a line
    #[arg(long, env = "JANITOR_KEEP_TITLE", value_name = "GLOB", value_delimiter = '\n', help_heading = PROTECTION)]
    keep_title: Vec<String>,
    /// Never delete or trim these sessions, named by id or exact title; one that is not found stops the content rules
    #[arg(long, env = "JANITOR_KEEP", value_name = "ID,…", help_heading = PROTECTION)]
    keep: Vec<String>,
    /// Apply the content rules although the agent's pins cannot be seen; those that are seen still protect
    #[arg(long, env = "JANITOR_NO_PINS", value_parser = BoolishValueParser::new(), help_heading = PROTECTION)]
    no_pins: bool,

    #[command(flatten)]
    recovery: RecoveryFlags,
}

#[derive(Clone, Debug, Args)]
pub struct RecoveryFlags {
    /// Remove content without archiving it; it cannot be restored
    #[arg(long, env = "JANITOR_NO_ARCHIVE", value_parser = BoolishValueParser::new(), help_heading = RECOVERY)]
    no_archive: bool,
    /// Remove archives older than this [default: keep for good]
    #[arg(long, env = "JANITOR_ARCHIVE_MAX_AGE", value_name = "AGE", allow_hyphen_values = true, help_heading = RECOVERY)]
    archive_max_age: Option<Age>,
    /// Remove the oldest archives of earlier passes above this total
    #[arg(long, env = "JANITOR_ARCHIVE_MAX_SIZE", value_name = "SIZE", allow_hyphen_values = true, help_heading = RECOVERY)]
    archive_max_size: Option<Size>,
    /// Make a verified copy of the whole database here before changing it
    #[arg(long, env = "JANITOR_BACKUP_DIR", value_name = "DIR", help_heading = RECOVERY)]
    backup_dir: Option<PathBuf>,
    /// Keep this many backups of each database
    #[arg(long, env = "JANITOR_BACKUP_KEEP", value_name = "N", value_parser = clap::value_parser!(u32).range(1..), default_value_t = Rules::DEFAULT.recovery.backup_keep, help_heading = RECOVERY)]
    backup_keep: u32,
}

impl RuleFlags {
    /// The policy for a pass. It holds the content rules back if the policy file is understood only in part.
    pub fn policy(&self, mode: Mode, options: &Options) -> Result<Policy> {
        options.require_usable_file()?;
        let mut policy = Policy::from(Rules::from(self.clone()));
        policy.mode = mode;
        policy.hold_back_for(&options.file_problems.doubts);
        Ok(policy)
    }
}

impl From<RuleFlags> for Rules {
    fn from(flags: RuleFlags) -> Self {
        Self {
            events: flags.events,
            snapshots: flags.snapshots,
            snapshot_max_age: flags.snapshot_max_age,
            snapshot_max_size: flags.snapshot_max_size,
            spares_stores: false,
            log_max_age: flags.log_max_age,
            log_keep: flags.log_keep,
            log_max_size: flags.log_max_size,
            output_max_age: flags.output_max_age,
            output_max_size: flags.output_max_size,
            caches: flags.caches,
            warn_size: flags.warn_size,
            budget: flags.budget,
            only: flags.only,
            skip: flags.skip,
            scratch_dir: flags.scratch_dir,
            trim_compacted: flags.trim_compacted,
            max_diff_size: flags.max_diff_size,
            max_attachment_size: flags.max_attachment_size,
            drop_imported: flags.drop_imported,
            media: flags.media,
            older_than: flags.older_than,
            subagents_older_than: flags.subagents_older_than,
            max_size: flags.max_size,
            keep_last: flags.keep_last,
            keep_newer_than: flags.keep_newer_than,
            keep_title: flags.keep_title,
            keep: flags.keep,
            no_pins: flags.no_pins,
            recovery: flags.recovery.into(),
        }
    }
}

impl From<RecoveryFlags> for RecoveryOptions {
    fn from(flags: RecoveryFlags) -> Self {
        Self {
            no_archive: flags.no_archive,
            archive_max_age: flags.archive_max_age,
            archive_max_size: flags.archive_max_size,
            backup_dir: flags.backup_dir,
            backup_keep: flags.backup_keep,
        }
    }
}

fn parse_area(typed: &str) -> Result<Area, &'static str> {
    let ignore_case = true;
    Area::from_str(typed.trim(), ignore_case)
        .map_err(|_| "the areas are logs, config, snapshots, output, database, caches and media")
}

pub fn parse_budget(typed: &str) -> Result<Size, String> {
    // A bare 0 should get the message below, and not one about its missing unit.
    let size = if typed.trim() == "0" { Size(0) } else { typed.parse()? };
    if size == Size(0) {
        return Err("a budget of zero would delete every session; leave the option out for no budget".into());
    }
    Ok(size)
}
