//! `clean`: makes one pass.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;

use super::child::{Assignment, Role};
use super::homes::{HomesFlag, Round};
use super::monitoring::Monitoring;
use super::supervisor::{self, Job, LONG_STALL, SHORT_STALL};
use super::{DryRun, Exit, Options};
use crate::engine::footprint::Footprint;
use crate::engine::{Janitor, Pass, wait};
use crate::model::Mode;
use crate::sys::Home;
use crate::ui::report;
use crate::ui::wording::{phrase, usage};

/// How long `--best-effort` waits for another janitor. A live pass that began together with this one, as a sidecar's
/// does with an init service, has usually done the cleaning by then.
const BEST_EFFORT_LOCK_TIMEOUT: Duration = Duration::from_secs(15);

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
    /// Ask the running agent to quit normally, and then clean; refused while it is in the middle of a turn
    #[arg(long, env = "JANITOR_QUIT_AGENT", value_parser = BoolishValueParser::new())]
    quit_agent: bool,
    /// Exit with 0 whatever goes wrong, so that a service that depends on this one still starts
    #[arg(long, env = "JANITOR_BEST_EFFORT", value_parser = BoolishValueParser::new())]
    pub best_effort: bool,
    #[command(flatten)]
    monitoring: Monitoring,
    #[command(flatten)]
    pub homes: HomesFlag,
    #[command(flatten)]
    pub rules: super::RuleFlags,
}

impl Clean {
    pub fn execute(self, options: &Options, assignment: Option<Assignment>) -> Exit {
        let result = match assignment.map(|assignment| assignment.role) {
            Some(Role::RecordFailure(message)) => {
                // A dry run leaves no record, and the parent of many homes has no home to leave one in.
                if !self.preview.dry_run && self.homes.folder(options).is_none() {
                    self.record_failure(&message, options);
                }
                Ok(Exit::Done)
            }
            None if self.best_effort => clean_in_child(),
            _ => self.clean(options),
        };
        let exit = Exit::reporting(result, options);

        // The child for one of many homes has to tell its parent how it really went.
        let always_succeeds = self.best_effort && !options.is_member;
        let only_previews_waiting = self.preview.dry_run && exit == Exit::AgentIsRunning;
        if always_succeeds || only_previews_waiting { Exit::Done } else { exit }
    }

    fn clean(&self, options: &Options) -> Result<Exit> {
        match self.homes.folder(options) {
            Some(folder) => self.clean_homes(folder, options),
            None => self.clean_home(options),
        }
    }

    fn clean_homes(&self, folder: &Path, options: &Options) -> Result<Exit> {
        ensure!(!self.waits(), usage(phrase!("pass-report-wait-with-homes")));
        ensure!(!self.quit_agent, usage(phrase!("pass-report-quit-with-homes")));
        let monitoring = if self.preview.dry_run { &Monitoring::default() } else { &self.monitoring };
        let max_stall = if self.best_effort { SHORT_STALL } else { LONG_STALL };
        Round { folder, monitoring, is_first: true, max_stall, has_headings: true }.make(options)
    }

    fn clean_home(&self, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        let mut pass = match self.pass(&janitor, options) {
            Ok(pass) => pass,
            Err(error) if self.preview.dry_run => Pass::not_previewed(&error),
            Err(error) => Pass::in_place_of(&janitor, "clean", &error),
        };
        self.monitoring.record(&mut pass, &janitor, None, options);

        // Measuring the whole home takes time, which is wasted if a service waits or nobody reads the figure.
        let mut bytes_now = None;
        if !self.best_effort && !options.quiet {
            let footprint = Footprint::of_agents(&janitor);
            pass.notices.extend(footprint.remainders(&janitor, &pass));
            if pass.freed_bytes > 0 {
                bytes_now = Some(footprint.total().bytes);
            }
        }
        let listing = if options.verbose { Listing::EachAction } else { Listing::ByKind };
        present(&pass, &janitor.home, options, listing, bytes_now)
    }

    /// Whether to wait until the agent has stopped. A service waits for a best-effort pass, so that one never does.
    fn waits(&self) -> bool {
        self.wait && !self.best_effort
    }

    fn pass(&self, janitor: &Janitor, options: &Options) -> Result<Pass> {
        let live = self.live && !self.waits();
        let mode = Mode {
            live,
            lock_timeout: self.best_effort.then_some(BEST_EFFORT_LOCK_TIMEOUT),
            // A timer makes live passes in the place of `watch`, so they look for damage as `watch` does.
            checks_daily: live,
            ..Mode::default()
        };
        let mut policy = self.rules.policy(mode, options)?;
        let mut answers = wait::quit::Answers::default();
        // A best-effort pass comes before a start, when an agent that runs is the one that was wanted.
        if self.quit_agent && !self.best_effort {
            answers = wait::quit::ask_agents(janitor, &policy, self.preview.dry_run, |asking| {
                report::say(asking.text().message);
            });
            let mut others = janitor.agents.iter().filter(|agent| !answers.stopped.contains(&agent.id()));
            policy.mode.live &= others.any(|agent| agent.is_running());
        }
        if self.waits() && !self.preview.dry_run {
            wait::until_stopped(janitor, &policy, |agent| report::say(phrase!("pass-report-waiting", agent)));
        }
        let mut pass = if self.preview.dry_run {
            Pass::preview_without(&answers.stopped, janitor, &policy)
        } else {
            Pass::carry_out(janitor, &policy, "clean")?
        };
        pass.notices.splice(0..0, answers.notices);
        Ok(pass)
    }

    /// Puts a failed pass on record for `history` and `health`. It is the parent process that tells the user.
    pub fn record_failure(&self, message: &str, options: &Options) {
        let Ok(janitor) = options.janitor() else { return };
        let mut pass = Pass::failed(&janitor, "clean", &anyhow!("{message}"));
        self.monitoring.record(&mut pass, &janitor, None, options);
    }
}

/// Has a child make the pass, so that not even a crash or a hang keeps the waiting service from starting.
fn clean_in_child() -> Result<Exit> {
    let job = Job { max_stall: Some(SHORT_STALL), ..Job::default() };
    supervisor::pass(job, Role::FIRST_PASS).exit.map_err(|cause| anyhow!("the pass {cause}"))
}

/// How the text of a pass lists its actions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    ByKind,
    EachAction,
}

/// Prints the report of a pass, and returns its exit status. `bytes_now` is the size of the home afterwards.
pub fn present(pass: &Pass, home: &Home, options: &Options, listing: Listing, bytes_now: Option<u64>) -> Result<Exit> {
    let is_dry_run = pass.run.is_none();
    if options.json {
        report::print_json(report::pass::document(pass, home))?;
    } else if is_dry_run || !options.quiet {
        let locations = options.locations();
        let telling =
            report::pass::Telling { locations: &locations, lists_each: listing == Listing::EachAction, bytes_now };
        for piece in report::pass::text(pass, home, &telling) {
            report::print(&piece)?;
        }
    }
    report::pass::say_problems(pass.outcomes(), &pass.notices);
    Ok(Exit::of(pass.outcomes(), &pass.notices))
}
