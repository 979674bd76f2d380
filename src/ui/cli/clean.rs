//! `clean`: one pass.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;

use super::child::{self, Assignment, Job, LONGEST_STALL, Limits, Role};
use super::homes::{HomesFlag, PATIENT_STALL, Round};
use super::monitoring::Monitoring;
use super::{DryRun, Exit, Options};
use crate::engine::footprint::Footprint;
use crate::engine::{Janitor, Pass, wait};
use crate::model::{Mode, usage};
use crate::sys::Home;
use crate::ui::report;

/// A live pass that began together with the init service has usually done the cleaning by then.
const PATIENCE_OF_BEST_EFFORT: Duration = Duration::from_secs(15);

#[derive(Args)]
pub struct Clean {
    #[command(flatten)]
    pub preview: DryRun,
    /// Work beside a running OpenCode, in short transactions
    #[arg(long, env = "JANITOR_LIVE", value_parser = BoolishValueParser::new())]
    live: bool,
    /// Wait until a running agent has stopped, if there is work that needs that
    #[arg(long, env = "JANITOR_WAIT", value_parser = BoolishValueParser::new())]
    wait: bool,
    /// Exit with 0 whatever goes wrong, so that a service that depends on this one still starts
    #[arg(long, env = "JANITOR_BEST_EFFORT", value_parser = BoolishValueParser::new())]
    pub best_effort: bool,
    #[command(flatten)]
    monitoring: Monitoring,
    #[command(flatten)]
    pub homes: HomesFlag,
    #[command(flatten)]
    rules: super::RuleFlags,
}

impl Clean {
    pub fn execute(self, options: &Options, assignment: Option<Assignment>) -> Exit {
        let cleaned = match assignment.map(|assignment| assignment.role) {
            Some(Role::Aftermath(_)) if self.preview.dry_run || self.homes.folder(options).is_some() => Ok(Exit::Done),
            Some(Role::Aftermath(how)) => record_failure(&self.monitoring, "clean", &how, options),
            None if self.best_effort => {
                let job = Job { limits: Limits { stall: Some(LONGEST_STALL), timeout: None }, ..Job::default() };
                child::pass(job, true).exit.map_err(|how| anyhow::anyhow!("the pass {how}"))
            }
            _ => self.clean(options),
        };
        match Exit::reporting(cleaned, options) {
            _ if self.best_effort && !options.is_member => Exit::Done,
            Exit::AgentIsRunning if self.preview.dry_run => Exit::Done,
            exit => exit,
        }
    }

    fn clean(&self, options: &Options) -> Result<Exit> {
        if let Some(folder) = self.homes.folder(options) {
            ensure!(
                !self.wait || self.best_effort,
                usage("--wait would hold up the other homes; use --live, or name one with --home")
            );
            let monitoring = if self.preview.dry_run { &Monitoring::default() } else { &self.monitoring };
            let stall = if self.best_effort { LONGEST_STALL } else { PATIENT_STALL };
            return Round { folder, monitoring, is_first: true, stall, has_headings: true }.make(options);
        }
        let janitor = options.janitor()?;
        let mut pass = self.pass(&janitor, options).unwrap_or_else(|error| match self.preview.dry_run {
            true => Pass::not_previewed(&error),
            false => Pass::in_place_of(&janitor, "clean", &error),
        });
        self.monitoring.record(&mut pass, &janitor, None, options);
        // Nobody should wait for a figure.
        let footprint = (!self.best_effort && !options.quiet).then(|| Footprint::of_agents(&janitor));
        pass.notices.extend(footprint.as_ref().map(|it| it.remainders(&janitor, &pass)).unwrap_or_default());
        let bytes_now = footprint.filter(|_| pass.freed_bytes > 0).map(|it| it.total().bytes);
        present(&pass, &janitor.home, options, options.verbose, bytes_now)
    }

    fn pass(&self, janitor: &Janitor, options: &Options) -> Result<Pass> {
        // A service waits for a best-effort pass, so that pass waits for no agent.
        let waits = self.wait && !self.best_effort;
        let lock_timeout = self.best_effort.then_some(PATIENCE_OF_BEST_EFFORT);
        let live = self.live && !waits;
        // A live pass is what a timer makes in the place of `watch`.
        let policy = self.rules.policy(Mode { live, lock_timeout, checks_daily: live, ..Mode::default() }, options)?;
        if waits && !self.preview.dry_run {
            wait::until_stopped(janitor, &policy, |who| report::say(&format!("Waiting for {who} to stop.")));
        }
        Pass::make(janitor, &policy, "clean", self.preview.dry_run)
    }
}

/// For `history` and `health`. The parent says it to the user.
pub fn record_failure(monitoring: &Monitoring, command: &'static str, how: &str, options: &Options) -> Result<Exit> {
    if let Ok(janitor) = options.janitor() {
        monitoring.record(&mut Pass::failed(&janitor, command, &anyhow::anyhow!("{how}")), &janitor, None, options);
    }
    Ok(Exit::Done)
}

pub fn present(pass: &Pass, home: &Home, options: &Options, lists_each: bool, bytes_now: Option<u64>) -> Result<Exit> {
    if options.json {
        report::print_json(report::pass::document(pass, home))?;
    } else if !options.quiet || pass.run.is_none() {
        let telling = report::pass::Telling { locations: &options.locations(), lists_each, bytes_now };
        report::pass::text(pass, home, &telling).try_for_each(|piece| report::print(&piece))?;
    }
    report::pass::say_problems(pass.outcomes(), &pass.notices);
    Ok(Exit::of(pass.outcomes(), &pass.notices))
}
