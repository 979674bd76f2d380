//! `restore`: the way back.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::BoolishValueParser;
use clap::{ArgGroup, Args};

use super::{Exit, Options};
use crate::agents::Replacement;
use crate::engine::restore::{self, Wanted};
use crate::model::text::{counted, one_line};
use crate::model::{Outcome, usage};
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
    #[arg(long, hide = true, env = "JANITOR_DRY_RUN", value_parser = BoolishValueParser::new())]
    dry_run: bool,
}

impl Restore {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        ensure!(!self.dry_run, usage("restore has no dry run, so leave out --dry-run and set JANITOR_DRY_RUN=false"));
        let janitor = options.janitor()?;
        options.require_usable_file()?;
        if let Some(backup) = &self.backup {
            let Replacement { database, saved, notices } = restore::restore_backup(&janitor, backup)?;
            let saved = saved.map(|file| file.display().to_string());
            if options.json {
                report::print_json(
                    serde_json::json!({ "database": janitor.home.shown(&database), "replaced_copy": saved, "notices": notices }),
                )?;
            } else {
                let kept =
                    saved.map(|file| format!("What it replaced is in {}.\n", one_line(&file))).unwrap_or_default();
                report::print(&format!("Restored {}.\n{kept}", one_line(&janitor.home.shown(&database))))?;
            }
            report::say_notices(&notices);
            return Ok(Exit::Done);
        }
        let wanted = self.run.as_deref().map_or(Wanted::Sessions(&self.sessions), Wanted::Run);
        let restoration = restore::restore(&janitor, &wanted, self.live, report::say_notices)?;
        let (records, outcomes): (Vec<_>, Vec<_>) = restoration.sessions.into_iter().unzip();
        if options.json {
            report::print_json(serde_json::json!({ "actions": records, "notices": restoration.notices }))?;
        } else {
            let done = records.iter().filter(|record| record.outcome == Outcome::Done.name());
            let [media, sessions] = [restore::MEDIA_KIND, restore::SESSION_KIND]
                .map(|kind| Vec::from_iter(done.clone().filter(|record| record.kind == kind)));
            let restored = match (counted(sessions.len(), "session"), counted(media.len(), "media item")) {
                (sessions, _) if media.is_empty() => sessions,
                (_, media) if sessions.is_empty() => media,
                (sessions, media) => format!("{sessions} and {media}"),
            };
            let listed = match self.run.is_none() || options.verbose {
                true => report::actions::one_by_one(records.iter()).collect(),
                false => report::actions::by_kind(records.iter(), &[]),
            };
            report::print(&format!("{listed}\nRestored {restored}.\n"))?;
        }
        report::pass::say_problems(outcomes.iter(), &restoration.notices);
        Ok(Exit::of(&outcomes, &restoration.notices))
    }
}
