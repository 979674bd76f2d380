//! `watch`: the scheduled sidecar.

use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::child::{self, Assignment, Job, Role};
use super::homes::{self, HomesFlag, Round};
use super::monitoring::Monitoring;
use super::{Cli, Command, DryRun, Exit, Options, precedence};
use crate::engine::Pass;
use crate::engine::footprint::Footprint;
use crate::engine::watch::Schedule;
use crate::model::units::{self, Age, HOUR, Millis};
use crate::model::{Level, Mode, Problem, Refusal, usage};
use crate::sys::signals::{self, WakeUps};
use crate::sys::variable;
use crate::ui::report;

const DEFAULT_INTERVAL: Age = Age(6 * HOUR);
/// The wall clock is read again this often, so a suspended machine does not sleep through its pass.
const LONGEST_NAP: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct Watch {
    /// The pause between passes [default: 6h]
    #[arg(long, env = "JANITOR_EVERY", value_name = "AGE", allow_hyphen_values = true, conflicts_with = "cron")]
    every: Option<Age>,
    /// A cron pattern instead, such as "30 3 * * *"; in UTC unless TZ says otherwise
    #[arg(long, env = "JANITOR_CRON", value_name = "PATTERN", value_parser = |pattern: &str| pattern.parse().map(Box::<croner::Cron>::new))]
    cron: Option<Box<croner::Cron>>,
    #[command(flatten)]
    monitoring: Monitoring,
    #[command(flatten)]
    pub homes: HomesFlag,
    #[command(flatten)]
    pub preview: DryRun,
    #[command(flatten)]
    rules: super::RuleFlags,
}

impl Watch {
    pub fn execute(self, options: &Options, assignment: Option<Assignment>) -> Result<Exit> {
        self.next_due().map_err(|error| usage(error.to_string()))?;
        if let Some(Assignment { role, .. }) = assignment {
            Exit::reporting(self.pass(&role, options), options);
            return Ok(Exit::Done);
        }
        match self.homes.folder(options) {
            Some(folder) => match homes::list(folder, options) {
                Err(error) if error.is::<Refusal>() => return Err(error),
                // What else is wrong may be mended by the next pass, and each says it.
                homes => self.monitoring.check_outside(&homes.unwrap_or_default(), folder)?,
            },
            None => self.monitoring.check(&options.janitor()?)?,
        }
        if let Some(zone) = variable("TZ").filter(|_| jiff::tz::TimeZone::try_system().is_err()) {
            let problem = Problem::new(format!("TZ={} is no known time zone, so UTC is used", zone.display()));
            report::say_problem(Level::Warning, &problem.hint("write it like Europe/Berlin"));
        }
        signals::exit_on_stop(|_| 0, false)?;
        let mut hangups = WakeUps::listen()?;
        let mut last_sound = None;
        for number in 0.. {
            last_sound = Self::reread().or(last_sound);
            report::begin_another_document();
            let (watch, options) = last_sound.as_ref().map_or((&self, options), |(watch, options)| (watch, options));
            match watch.homes.folder(options) {
                Some(folder) => {
                    let monitoring = if watch.preview.dry_run { &Monitoring::default() } else { &watch.monitoring };
                    let round = Round {
                        folder,
                        monitoring,
                        is_first: number == 0,
                        stall: homes::PATIENT_STALL,
                        has_headings: false,
                    };
                    Exit::reporting(round.make(options), options);
                }
                // The child that puts a failure on record also logs it.
                None => drop(child::pass(Job::default(), number == 0)),
            }
            sleep_until(watch.next_due()?, &mut hangups)?;
        }
        Ok(Exit::Done)
    }

    /// For the schedule and the homes. Each pass reads the file for itself, and says what is wrong with it.
    fn reread() -> Option<(Self, Options)> {
        let Cli { command: Command::Watch(watch), options } = precedence::with_file(precedence::given(None).ok()?)
        else {
            return None;
        };
        (options.from_file.failure.is_none() && watch.next_due().is_ok()).then_some((watch, options))
    }

    fn next_due(&self) -> Result<Millis> {
        let every = Schedule::Every(self.every.unwrap_or(DEFAULT_INTERVAL));
        self.cron.clone().map_or(every, Schedule::Cron).next_after(units::now())
    }

    /// Makes one pass, leaves its state for `health` and the metrics, and logs it.
    fn pass(&self, role: &Role, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        let made = match role {
            Role::Aftermath(how) => Err(anyhow::anyhow!("{how}")),
            _ => (self.rules.policy(Mode { live: true, checks_daily: true, ..Mode::default() }, options))
                .and_then(|policy| Pass::make(&janitor, &policy, "watch", self.preview.dry_run)),
        };
        let mut pass = made.unwrap_or_else(|error| match self.preview.dry_run {
            true => Pass::not_previewed(&error),
            false => Pass::failed(&janitor, "watch", &error),
        });
        let next_due = self.next_due()?;
        let last = self.monitoring.record(&mut pass, &janitor, Some(next_due), options);
        let is_first = matches!(role, Role::Pass { is_first: true });
        pass.notices.retain(|notice| is_first || notice.level == Level::Error || !last.has_said(notice));
        // Measuring everything is too much for every pass, and the log needs it once.
        if is_first && !options.quiet {
            pass.notices.extend(Footprint::of_agents(&janitor).remainders(&janitor, &pass));
        }

        report::pass::say_problems(pass.outcomes(), &pass.notices);
        if options.json {
            report::print_json(report::pass::document(&pass, &janitor.home))?;
        } else if !options.quiet || pass.first_failure().is_some() {
            let level = if pass.first_failure().is_some() { log::Level::Error } else { log::Level::Info };
            let (stamp, summary) = (report::logging::stamp(level), report::pass::summary(&pass));
            report::print(&format!("{stamp}{summary} Next pass at {}.\n", units::iso(next_due)))?;
        }
        Ok(Exit::Done)
    }
}

/// Returns early on SIGHUP, also on one that came during the pass.
fn sleep_until(due: Millis, hangups: &mut WakeUps) -> Result<()> {
    // Counting down as well as watching the clock covers a clock that is set back.
    let mut left = due - units::now();
    while left > 0 {
        let nap = Age(left).duration().min(LONGEST_NAP);
        if hangups.wait(nap)? {
            break;
        }
        left = (left - Millis::try_from(nap.as_millis())?).min(due - units::now());
    }
    Ok(())
}
