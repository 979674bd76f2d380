//! `watch`, the scheduled sidecar, and `health`, its healthcheck.

use std::io::Read;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;

use super::{DryRun, Exit, Options};
use crate::error::usage;
use crate::footprint::Footprint;
use crate::fs::{self, Place};
use crate::janitor::Janitor;
use crate::pass::Pass;
use crate::plan::Policy;
use crate::sidecar::{Pulse, Schedule};
use crate::survey::{Level, Notice};
use crate::units::{self, Age, HOUR, Millis};
use crate::{process, report};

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
    /// Write Prometheus metrics here after each pass
    #[arg(long, env = "JANITOR_METRICS_FILE", value_name = "FILE")]
    metrics_file: Option<PathBuf>,
    #[command(flatten)]
    preview: DryRun,
    #[command(flatten)]
    pub policy: Policy,
}

impl Watch {
    pub fn execute(mut self, options: &Options) -> Result<Exit> {
        self.policy.live = true;
        let schedule = self.cron.take().map_or(Schedule::Every(self.every.unwrap_or(DEFAULT_INTERVAL)), Schedule::Cron);
        schedule.next_after(units::now()).map_err(|error| usage(error.to_string()))?;
        let janitor = options.janitor()?;
        self.metrics_file.iter().try_for_each(|file| janitor.require_free_to_write(file))?;
        process::exit_on(libc::SIGTERM, 0)?;
        process::exit_on(libc::SIGINT, 0)?;
        let (mut hangups, doorbell) = UnixStream::pair()?;
        signal_hook::low_level::pipe::register(libc::SIGHUP, doorbell)?;

        let mut is_first = true;
        loop {
            let conclude = |pass: Result<Pass>| {
                let pass = pass.unwrap_or_else(|error| Pass {
                    run: Some(units::stamp(units::now())),
                    notices: vec![Notice::error(&error)],
                    ..Pass::default()
                });
                Exit::reporting(self.conclude(pass, &janitor, &schedule, is_first, options), options);
            };
            if let Err(how) =
                process::in_child(|| conclude(Pass::make(&janitor, &self.policy, "watch", self.preview.dry_run)))
            {
                conclude(Err(anyhow::anyhow!("the pass {how}")));
            }
            is_first = false;
            sleep_until(schedule.next_after(units::now())?, &mut hangups)?;
        }
    }

    /// Leaves the pass's state for `health` and the metrics, and then logs it.
    fn conclude(
        &self,
        mut pass: Pass,
        janitor: &Janitor,
        schedule: &Schedule,
        is_first: bool,
        options: &Options,
    ) -> Result<Exit> {
        let (now, last) = (units::now(), Pulse::load(&janitor.home.own).ok().flatten().unwrap_or_default());
        let failure = pass.first_failure().map(|problem| problem.message.clone());
        // Figures change from pass to pass; what a notice is about does not.
        let gist = |notice: &Notice| notice.problem.message.replace(|c: char| !c.is_alphabetic(), "");
        let freed_bytes = if self.preview.dry_run { 0 } else { pass.freed_bytes };
        let pulse = Pulse {
            version: 1,
            finished: now,
            duration: Millis::try_from(pass.duration.as_millis())?,
            next_due: schedule.next_after(now)?,
            last_success: if failure.is_none() { Some(now) } else { last.last_success },
            failure,
            freed_bytes,
            freed_bytes_total: last.freed_bytes_total.saturating_add(freed_bytes),
            passes_total: last.passes_total.saturating_add(1),
            said: pass.notices.iter().map(gist).collect(),
        };
        pass.notices.retain(|notice| is_first || notice.level == Level::Error || !last.said.contains(&gist(notice)));
        let metrics = self.metrics_file.iter().map(|file| write_metrics(file, &pulse, janitor));
        pass.notices.extend(
            metrics.chain([pulse.save(&janitor.home.own)]).filter_map(Result::err).map(|error| Notice::error(&error)),
        );

        report::pass::say_problems(pass.outcomes(), &pass.notices);
        if options.json {
            report::print_json(report::pass::document(&pass, &janitor.home))?;
        } else {
            report::print(&format!(
                "{} {} Next pass at {}.\n",
                units::iso(now),
                report::pass::summary(&pass),
                units::iso(pulse.next_due)
            ))?;
        }
        Ok(Exit::Done)
    }
}

fn write_metrics(file: &Path, pulse: &Pulse, janitor: &Janitor) -> Result<()> {
    janitor.require_free_to_write(file)?;
    let text = report::metrics::text(pulse, &Footprint::of_agents(janitor));
    fs::replace(&Place::of_file(file), text.as_bytes(), 0o644)
        .with_context(|| format!("cannot write the metrics to {}", file.display()))
}

/// Returns early on SIGHUP, also on one that came during the pass.
fn sleep_until(due: Millis, hangups: &mut UnixStream) -> Result<()> {
    // Counting down as well as watching the clock covers a clock that is set back.
    let mut left = due - units::now();
    while left > 0 {
        let nap = Age(left).duration().min(LONGEST_NAP);
        hangups.set_read_timeout(Some(nap))?;
        match hangups.read(&mut [0; 256]) {
            Ok(_) => break,
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => left -= Millis::try_from(nap.as_millis())?,
            Err(_) => {}
        }
        left = left.min(due - units::now());
    }
    Ok(())
}

#[derive(Args)]
pub struct Health {
    /// Fail if the last pass ended longer ago than this [default: when a whole pass is overdue]
    #[arg(long, env = "JANITOR_HEALTH_MAX_AGE", value_name = "AGE", allow_hyphen_values = true)]
    max_age: Option<Age>,
}

impl Health {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        let (pulse, now) = (Pulse::load(&options.janitor()?.home.own)?, units::now());
        let is_stale = |pulse: &Pulse| {
            self.max_age.map_or_else(|| pulse.is_overdue(now), |age| age.has_passed(pulse.finished, now))
        };
        let (is_healthy, why) = match &pulse {
            None => (false, "`watch` has not finished a pass here yet".into()),
            Some(Pulse { failure: Some(failure), .. }) => (false, format!("the last pass failed: {failure}")),
            Some(pulse) if is_stale(pulse) => {
                (false, format!("the last pass was at {}, and the next is overdue", units::iso(pulse.finished)))
            }
            Some(pulse) => (true, format!("the last pass succeeded at {}", units::iso(pulse.finished))),
        };
        if options.json {
            report::print_json(
                serde_json::json!({ "healthy": is_healthy, "reason": why, "last_pass": pulse.map(|pulse| pulse.finished) }),
            )?;
        } else {
            report::print(&format!(
                "{}: {}\n",
                if is_healthy { "healthy" } else { "unhealthy" },
                crate::text::one_line(&why)
            ))?;
        }
        Ok(if is_healthy { Exit::Done } else { Exit::Failed })
    }
}
