//! `watch`: makes passes on a schedule, usually as a sidecar of the agent.
//!
//! The parent process only keeps the schedule. Each pass is made by a child process.

use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Args;

use super::child::{Assignment, Role};
use super::homes::{self, HomesFlag, Round};
use super::monitoring::Monitoring;
use super::settings::{self, Invocation};
use super::supervisor::{self, Job, LONG_STALL};
use super::{Cli, Command, DryRun, Exit, Options};
use crate::engine::footprint::Footprint;
use crate::engine::watch::Schedule;
use crate::engine::{Janitor, Pass};
use crate::model::units::{self, Age, HOUR, Millis};
use crate::model::{Level, Mode, Problem, Refusal};
use crate::sys::IgnoredSignals;
use crate::sys::signals::{self, WakeUps};
use crate::sys::variable;
use crate::ui::report;
use crate::ui::wording::usage;

const DEFAULT_INTERVAL: Age = Age(6 * HOUR);
/// The wall clock is read again this often, so a suspended machine does not sleep through its pass.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct Watch {
    /// The pause between passes [default: 6h]
    #[arg(long, env = "JANITOR_EVERY", value_name = "AGE", allow_hyphen_values = true, conflicts_with = "cron")]
    every: Option<Age>,
    /// A cron pattern instead, such as "30 3 * * *"; in UTC unless TZ says otherwise
    #[arg(long, env = "JANITOR_CRON", value_name = "PATTERN", value_parser = parse_cron)]
    cron: Option<Box<croner::Cron>>,
    #[command(flatten)]
    monitoring: Monitoring,
    #[command(flatten)]
    pub homes: HomesFlag,
    #[command(flatten)]
    pub preview: DryRun,
    #[command(flatten)]
    pub rules: super::RuleFlags,
}

fn parse_cron(pattern: &str) -> Result<Box<croner::Cron>, croner::errors::CronError> {
    pattern.parse().map(Box::new)
}

impl Watch {
    pub fn execute(self, options: &Options, invocation: &Invocation, assignment: Option<Assignment>) -> Result<Exit> {
        self.next_due().map_err(|error| usage(error.to_string()))?;
        if let Some(assignment) = assignment {
            // A pass that failed has been reported and recorded, so its parent has nothing more to do about it.
            Exit::reporting(self.work_as_child(&assignment.role, options), options);
            return Ok(Exit::Done);
        }
        self.check_paths(options)?;
        warn_of_unknown_time_zone();
        // Being stopped is the normal end of a service, so the status is 0.
        signals::exit_on_stop(|_| 0, IgnoredSignals::Handle)?;
        let mut hangups = WakeUps::listen()?;

        let mut last_usable = None;
        let mut is_first = true;
        loop {
            if let Some(reloaded) = reload(invocation) {
                last_usable = Some(reloaded);
            }
            let (watch, options) = match &last_usable {
                Some(reloaded) => (&reloaded.watch, &reloaded.options),
                None => (&self, options),
            };
            report::begin_another_document();
            watch.supervise_pass(options, is_first);
            is_first = false;
            sleep_until(watch.next_due()?, &mut hangups)?;
        }
    }

    /// Fails at the start on the paths that no later pass could work with.
    fn check_paths(&self, options: &Options) -> Result<()> {
        let Some(folder) = self.homes.folder(options) else { return self.monitoring.check(&options.janitor()?) };
        let homes = match homes::list(folder, options) {
            Ok(homes) => homes,
            Err(error) if error.is::<Refusal>() => return Err(error),
            // Anything else may be mended by the time of a later pass, and each pass reports it until then.
            Err(_) => Vec::new(),
        };
        self.monitoring.check_outside(&homes, folder)
    }

    /// Has children make one pass over the home, or over each of the homes. No failure ends the schedule.
    fn supervise_pass(&self, options: &Options, is_first: bool) {
        if let Some(folder) = self.homes.folder(options) {
            let monitoring = if self.preview.dry_run { &Monitoring::default() } else { &self.monitoring };
            let round = Round { folder, monitoring, is_first, max_stall: LONG_STALL, has_headings: false };
            Exit::reporting(round.make(options), options);
        } else {
            // The child that puts a failure on record also logs it.
            supervisor::pass(Job::default(), Role::Pass { is_first });
        }
    }

    fn next_due(&self) -> Result<Millis> {
        let schedule = match &self.cron {
            Some(cron) => Schedule::Cron(cron.clone()),
            None => Schedule::Every(self.every.unwrap_or(DEFAULT_INTERVAL)),
        };
        schedule.next_after(units::now())
    }

    /// Makes one pass, leaves its state for `health` and the metrics, and logs it.
    fn work_as_child(&self, role: &Role, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        let result = match role {
            Role::RecordFailure(message) => Err(anyhow!("{message}")),
            _ => self.pass(&janitor, options),
        };
        let mut pass = match result {
            Ok(pass) => pass,
            Err(error) if self.preview.dry_run => Pass::not_previewed(&error),
            Err(error) => Pass::failed(&janitor, "watch", &error),
        };
        let next_due = self.next_due()?;
        let previous = self.monitoring.record(&mut pass, &janitor, Some(next_due), options);

        let is_first = matches!(role, Role::Pass { is_first: true });
        if !is_first {
            // Only errors are worth repeating in the log at every pass.
            pass.notices.retain(|notice| notice.level == Level::Error || !previous.has_said(notice));
        } else if !options.quiet {
            // Measuring the whole home is too slow for every pass, and the log needs it only once.
            pass.notices.extend(Footprint::of_agents(&janitor).remainders(&janitor, &pass));
        }
        log_pass(&pass, &janitor, next_due, options)?;
        Ok(Exit::Done)
    }

    fn pass(&self, janitor: &Janitor, options: &Options) -> Result<Pass> {
        let policy = self.rules.policy(Mode { live: true, checks_daily: true, ..Mode::default() }, options)?;
        Pass::make(janitor, &policy, "watch", self.preview.dry_run)
    }
}

/// The settings of `watch`, with the policy files as they were at some time.
struct Reloaded {
    watch: Watch,
    options: Options,
}

/// Reads the policy files again, for the schedule and the homes. Returns `None` if they cannot be used. Each pass
/// reads them for itself, and says what is wrong with them.
fn reload(invocation: &Invocation) -> Option<Reloaded> {
    let given = invocation.without_files().ok()?;
    let Cli { command: Command::Watch(watch), options } = settings::with_files(invocation, given) else { return None };
    if options.file_problems.failure.is_some() || watch.next_due().is_err() {
        return None;
    }
    Some(Reloaded { watch, options })
}

fn warn_of_unknown_time_zone() {
    if let Some(zone) = variable("TZ")
        && jiff::tz::TimeZone::try_system().is_err()
    {
        let problem = Problem::new(format!("TZ={} is no known time zone, so UTC is used", zone.display()));
        report::say_problem(Level::Warning, &problem.hint("write it like Europe/Berlin"));
    }
}

/// Logs the problems of a pass, and one line or one JSON document that sums it up.
fn log_pass(pass: &Pass, janitor: &Janitor, next_due: Millis, options: &Options) -> Result<()> {
    report::pass::say_problems(pass.outcomes(), &pass.notices);
    if options.json {
        return report::print_json(report::pass::document(pass, &janitor.home));
    }
    let has_failed = pass.first_failure().is_some();
    if options.quiet && !has_failed {
        return Ok(());
    }
    let stamp = report::logging::stamp(if has_failed { log::Level::Error } else { log::Level::Info });
    let summary = report::pass::summary(pass);
    report::print(&format!("{stamp}{summary} Next pass at {}.\n", units::iso(next_due)))
}

/// Sleeps until `due`. It returns early on SIGHUP, also on one that came during the pass.
fn sleep_until(due: Millis, hangups: &mut WakeUps) -> Result<()> {
    let mut left = due - units::now();
    while left > 0 {
        let sleep = Age(left).duration().min(LONGEST_SLEEP);
        let is_woken = hangups.wait(sleep)?;
        if is_woken {
            break;
        }
        // Counting down as well as reading the clock covers a clock that is set back.
        let left_by_count = left - Millis::try_from(sleep.as_millis())?;
        let left_by_clock = due - units::now();
        left = left_by_count.min(left_by_clock);
    }
    Ok(())
}
