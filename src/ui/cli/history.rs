//! `history`: shows what past passes did.

use anyhow::{Result, bail};
use clap::Args;

use super::{Exit, Options};
use crate::archive::journal;
use crate::model::{Problem, RunOutcome};
use crate::sys::HomeLock;
use crate::ui::report;
use crate::ui::wording::{phrase, tr};

#[derive(Args)]
pub struct History {
    /// Show what the runs whose id starts like this did; with -v, to each file and session
    run: Option<String>,
    /// Show at most this many runs, newest first
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

impl History {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        let home = options.janitor()?.home;
        let mut runs = journal::read(&home.own)?;
        if let Some(newest) = runs.first_mut().filter(|run| run.verdict.outcome == RunOutcome::Interrupted)
            && HomeLock::is_held(home.shared_folders())
        {
            newest.verdict.outcome = RunOutcome::Running;
        }
        if let Some(wanted) = &self.run {
            runs.retain(|past| past.run.starts_with(wanted));
            if runs.is_empty() {
                bail!(Problem::new(phrase!("history-no-such-run", wanted)).hint(phrase!("history-lists-them")));
            }
        }
        if let Some(limit) = self.limit {
            runs.truncate(limit);
        }

        if options.json {
            report::print_json(report::history::document(&runs))?;
        } else if self.run.is_some() {
            let details: Vec<String> = runs.iter().map(|run| report::history::details(run, options.verbose)).collect();
            report::print(&details.join("\n"))?;
        } else if runs.is_empty() {
            report::print(&(tr!("history-empty") + "\n"))?;
        } else {
            report::print(&report::history::overview(&runs))?;
        }
        Ok(Exit::Done)
    }
}
