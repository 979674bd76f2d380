//! `restore`: brings sessions back from the archive, or puts a backup in place of the database.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::BoolishValueParser;
use clap::{ArgGroup, Args};
use serde_json::json;

use super::{DryRun, Exit, Options};
use crate::archive::journal::ActionRecord;
use crate::engine::Janitor;
use crate::engine::restore::{self, Wanted};
use crate::model::text::{counted, one_line};
use crate::model::{ActionKind, Outcome, OutcomeKind};
use crate::ui::report;

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true)))]
pub struct Restore {
    /// An id, a unique start of one, or an exact title, as `sessions --archived` or `doctor` lists them
    #[arg(value_name = "SESSION", group = "what")]
    sessions: Vec<String>,
    /// Everything that one pass removed; `history` lists the ids
    #[arg(long, value_name = "ID", group = "what")]
    run: Option<String>,
    /// Replace the database with this backup; the present one is saved first
    #[arg(long, value_name = "PATH", group = "what")]
    backup: Option<PathBuf>,
    /// Restore sessions beside a running OpenCode
    #[arg(long, env = "JANITOR_LIVE", value_parser = BoolishValueParser::new())]
    live: bool,
    #[command(flatten)]
    preview: DryRun,
}

impl Restore {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        options.require_usable_file()?;
        match &self.backup {
            Some(backup) if self.preview.dry_run => preview_backup(&janitor, backup, options),
            Some(backup) => restore_backup(&janitor, backup, options),
            None => self.restore_from_archive(&janitor, options),
        }
    }

    fn restore_from_archive(&self, janitor: &Janitor, options: &Options) -> Result<Exit> {
        let wanted = match &self.run {
            Some(run) => Wanted::Run(run),
            None => Wanted::Sessions(&self.sessions),
        };
        let is_dry_run = self.preview.dry_run;
        let restoration = if is_dry_run {
            restore::preview(janitor, &wanted, report::say_notices)?
        } else {
            restore::restore(janitor, &wanted, self.live, report::say_notices)?
        };
        let (records, outcomes): (Vec<ActionRecord>, Vec<Outcome>) = restoration.sessions.into_iter().unzip();

        if options.json {
            let mut document = json!({ "actions": records, "notices": restoration.notices });
            if is_dry_run {
                document["dry_run"] = true.into();
            }
            report::print_json(document)?;
        } else {
            // A whole run may have thousands of sessions, so those are listed only on request.
            let list = if self.run.is_none() || options.verbose {
                report::actions::one_by_one(records.iter()).collect()
            } else {
                report::actions::by_kind(records.iter(), &[])
            };
            let summary = if is_dry_run {
                format!("Would restore {}. Nothing was changed.", totals(&records, &OutcomeKind::Planned))
            } else {
                format!("Restored {}.", totals(&records, &OutcomeKind::Done))
            };
            report::print(&format!("{list}\n{summary}\n"))?;
        }
        report::pass::say_problems(outcomes.iter(), &restoration.notices);
        Ok(Exit::of(&outcomes, &restoration.notices))
    }
}

/// How many sessions and media items have this outcome, such as "2 sessions and 1 media item".
fn totals(records: &[ActionRecord], outcome: &OutcomeKind) -> String {
    let count = |kind| records.iter().filter(|record| record.kind == kind && record.outcome == *outcome).count();
    let sessions = count(ActionKind::RestoreSession);
    let media = count(ActionKind::RestoreMedia);
    match (sessions, media) {
        (_, 0) => counted(sessions, "session"),
        (0, _) => counted(media, "media item"),
        _ => format!("{} and {}", counted(sessions, "session"), counted(media, "media item")),
    }
}

fn preview_backup(janitor: &Janitor, backup: &Path, options: &Options) -> Result<Exit> {
    let database = janitor.home.shown(&restore::preview_backup(janitor, backup)?);
    if options.json {
        report::print_json(json!({ "database": database, "replaced_copy": null, "notices": [], "dry_run": true }))?;
    } else {
        report::print(&format!("Would replace {} with the backup. Nothing was changed.\n", one_line(&database)))?;
    }
    Ok(Exit::Done)
}

fn restore_backup(janitor: &Janitor, backup: &Path, options: &Options) -> Result<Exit> {
    let replacement = restore::restore_backup(janitor, backup)?;
    let database = janitor.home.shown(&replacement.database);
    let saved = replacement.saved.map(|file| file.display().to_string());
    if options.json {
        report::print_json(json!({ "database": database, "replaced_copy": saved, "notices": replacement.notices }))?;
    } else {
        let mut text = format!("Restored {}.\n", one_line(&database));
        if let Some(saved) = saved {
            text += &format!("What it replaced is in {}.\n", one_line(&saved));
        }
        report::print(&text)?;
    }
    report::say_notices(&replacement.notices);
    Ok(Exit::of([], &replacement.notices))
}
