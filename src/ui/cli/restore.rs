//! `restore`: brings sessions back from the archive or in from elsewhere, or puts a backup in place of the database.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::BoolishValueParser;
use clap::{ArgGroup, Args};
use serde_json::json;

use super::{DryRun, Exit, Options};
use crate::archive::journal::ActionRecord;
use crate::engine::Janitor;
use crate::engine::restore::{self, Restoration, Wanted, elsewhere};
use crate::model::text::one_line;
use crate::model::{ActionKind, Outcome, OutcomeKind, Phrase};
use crate::ui::report;
use crate::ui::wording::{listed, phrase, tr, usage};

#[derive(Args)]
#[command(group(ArgGroup::new("what")))]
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
    /// Take the sessions from another home, its data folder or a database file, which stays as it is
    #[arg(long, env = "JANITOR_FROM", value_name = "HOME|DB", conflicts_with_all = ["run", "backup"])]
    from: Option<PathBuf>,
    /// With --from: every session that is there
    #[arg(long, env = "JANITOR_ALL", value_parser = BoolishValueParser::new())]
    all: bool,
    /// Restore sessions beside a running OpenCode
    #[arg(long, env = "JANITOR_LIVE", value_parser = BoolishValueParser::new())]
    live: bool,
    #[command(flatten)]
    preview: DryRun,
}

impl Restore {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        self.require_one_choice()?;
        let janitor = options.janitor()?;
        options.require_usable_file()?;
        match &self.backup {
            Some(backup) if self.preview.dry_run => preview_backup(&janitor, backup, options),
            Some(backup) => restore_backup(&janitor, backup, options),
            None => self.restore_sessions(&janitor, options),
        }
    }

    /// The parser cannot check this, because it takes `JANITOR_ALL=false` for a flag that is given.
    fn require_one_choice(&self) -> Result<()> {
        let has_names = !self.sessions.is_empty();
        if self.from.is_some() {
            ensure!(has_names != self.all, usage(phrase!("elsewhere-all-or-names")));
        } else {
            ensure!(!self.all, usage(phrase!("elsewhere-all-needs-from")));
            let has_choice = has_names || self.run.is_some() || self.backup.is_some();
            ensure!(has_choice, usage(phrase!("elsewhere-nothing-is-named")));
        }
        Ok(())
    }

    fn carry_out(&self, janitor: &Janitor) -> Result<Restoration> {
        let is_dry_run = self.preview.dry_run;
        if let Some(path) = &self.from {
            let names = if self.all { None } else { Some(self.sessions.as_slice()) };
            let request = elsewhere::Request { path, names, is_live: self.live, is_dry_run };
            return elsewhere::bring_in(janitor, &request, report::say_notices);
        }
        let wanted = match &self.run {
            Some(run) => Wanted::Run(run),
            None => Wanted::Sessions(&self.sessions),
        };
        if is_dry_run {
            restore::preview(janitor, &wanted, report::say_notices)
        } else {
            restore::restore(janitor, &wanted, self.live, report::say_notices)
        }
    }

    fn restore_sessions(&self, janitor: &Janitor, options: &Options) -> Result<Exit> {
        let is_dry_run = self.preview.dry_run;
        let restoration = self.carry_out(janitor)?;
        let (records, outcomes): (Vec<ActionRecord>, Vec<Outcome>) = restoration.sessions.into_iter().unzip();

        if options.json {
            let mut document = json!({ "actions": records, "notices": restoration.notices });
            if is_dry_run {
                document["dry_run"] = true.into();
            }
            report::print_json(document)?;
        } else {
            // A whole run or home may have thousands of sessions, so those are listed only on request. A dry run is the
            // way to see which sessions another home has.
            let may_be_many = self.run.is_some() || (self.all && !is_dry_run);
            let list = if !may_be_many || options.verbose {
                report::actions::one_by_one(records.iter()).collect()
            } else {
                report::actions::by_kind(records.iter(), &[])
            };
            let summary = if is_dry_run {
                let Totals { count, items } = totals(&records, &OutcomeKind::Planned);
                tr!("restore-would-restore", count, items)
            } else {
                let Totals { count, items } = totals(&records, &OutcomeKind::Done);
                tr!("restore-restored", count, items)
            };
            report::print(&format!("{list}\n{summary}\n"))?;
        }
        report::pass::say_problems(outcomes.iter(), &restoration.notices);
        Ok(Exit::of(&outcomes, &restoration.notices))
    }
}

struct Totals {
    count: usize,
    /// Such as "2 sessions and 1 media item".
    items: Phrase,
}

/// How many sessions and media items have this outcome.
fn totals(records: &[ActionRecord], outcome: &OutcomeKind) -> Totals {
    let count = |kind| records.iter().filter(|record| record.kind == kind && record.outcome == *outcome).count();
    let sessions = count(ActionKind::RestoreSession);
    let media = count(ActionKind::RestoreMedia);
    let mut items = Vec::new();
    if sessions > 0 || media == 0 {
        items.push(phrase!("restore-sessions", sessions));
    }
    if media > 0 {
        items.push(phrase!("restore-media", media));
    }
    Totals { count: sessions + media, items: listed(items) }
}

fn preview_backup(janitor: &Janitor, backup: &Path, options: &Options) -> Result<Exit> {
    let database = janitor.home.shown(&restore::preview_backup(janitor, backup)?);
    if options.json {
        report::print_json(json!({ "database": database, "replaced_copy": null, "notices": [], "dry_run": true }))?;
    } else {
        report::print(&(tr!("restore-would-replace", database = one_line(&database)) + "\n"))?;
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
        let mut text = tr!("restore-backup-restored", database = one_line(&database)) + "\n";
        if let Some(saved) = saved {
            text += &(tr!("restore-replaced-is-in", saved = one_line(&saved)) + "\n");
            text += &report::paragraph("", &tr!("restore-saved-may-expire"));
        }
        report::print(&text)?;
    }
    report::say_notices(&replacement.notices);
    Ok(Exit::of([], &replacement.notices))
}
