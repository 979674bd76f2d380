//! `watch`: the scheduled sidecar.

use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::child::{self, Assignment, Limits, Role};
use super::monitoring::Monitoring;
use super::{DryRun, Exit, Options};
use crate::engine::Pass;
use crate::engine::watch::Schedule;
use crate::model::units::{self, Age, HOUR, Millis};
use crate::model::{Level, Mode, Notice, Problem, usage};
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
    preview: DryRun,
    #[command(flatten)]
    rules: super::RuleFlags,
}

impl Watch {
    pub fn execute(mut self, options: &Options, assignment: Option<Assignment>) -> Result<Exit> {
        let schedule = self.cron.take().map_or(Schedule::Every(self.every.unwrap_or(DEFAULT_INTERVAL)), Schedule::Cron);
        schedule.next_after(units::now()).map_err(|error| usage(error.to_string()))?;
        if let Some(Assignment { role, .. }) = assignment {
            Exit::reporting(self.pass(&role, &schedule, options), options);
            return Ok(Exit::Done);
        }
        self.monitoring.check(&options.janitor()?)?;
        if let Some(zone) = variable("TZ").filter(|_| jiff::tz::TimeZone::try_system().is_err()) {
            let problem = Problem::new(format!("TZ={} is no known time zone, so UTC is used", zone.display()));
            report::say_problem(Level::Warning, &problem.hint("write it like Europe/Berlin"));
        }
        signals::exit_on_stop(|_| 0, false)?;
        let mut hangups = WakeUps::listen()?;
        for number in 0.. {
            // The child that puts a failure on record also logs it.
            let _ = child::pass(number == 0, Limits::default());
            sleep_until(schedule.next_after(units::now())?, &mut hangups)?;
        }
        Ok(Exit::Done)
    }

    /// Makes one pass, leaves its state for `health` and the metrics, and logs it.
    fn pass(&self, role: &Role, schedule: &Schedule, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        let made = match role {
            Role::Aftermath(how) => Err(anyhow::anyhow!("{how}")),
            _ => Pass::make(
                &janitor,
                &self.rules.policy(Mode { live: true, ..Mode::default() }),
                "watch",
                self.preview.dry_run,
            ),
        };
        let mut pass = made.unwrap_or_else(|error| match self.preview.dry_run {
            true => Pass { notices: vec![Notice::error(&error)], ..Pass::default() },
            false => Pass::failed(&janitor, "watch", &error),
        });
        let next_due = schedule.next_after(units::now())?;
        let last = self.monitoring.record(&mut pass, &janitor, Some(next_due));
        let is_first = matches!(role, Role::Pass { is_first: true });
        pass.notices.retain(|notice| is_first || notice.level == Level::Error || !last.has_said(notice));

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
