//! What a pass of `clean` or `watch` leaves for `health` and for the metrics, and `health` itself.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::{Exit, Options};
use crate::footprint::Footprint;
use crate::fs::{self, Place};
use crate::janitor::Janitor;
use crate::pass::Pass;
use crate::report;
use crate::sidecar::Pulse;
use crate::survey::Notice;
use crate::units::{self, Age, Millis};

#[derive(Args, Default)]
pub struct Monitoring {
    /// Write Prometheus metrics here after each pass
    #[arg(long, env = "JANITOR_METRICS_FILE", value_name = "FILE")]
    metrics_file: Option<PathBuf>,
}

impl Monitoring {
    pub fn check(&self, janitor: &Janitor) -> Result<()> {
        self.metrics_file.iter().try_for_each(|file| janitor.require_free_to_write(file))
    }

    /// Returns what was on record before. What cannot be written becomes an error of the pass.
    pub fn record(&self, pass: &mut Pass, janitor: &Janitor, next_due: Option<Millis>) -> Pulse {
        let last = Pulse::load(&janitor.home.own).ok().flatten().unwrap_or_default();
        if pass.run.is_none() {
            return last;
        }
        let written = self.write_metrics(&last.after(pass, next_due, units::now()), janitor);
        pass.notices.extend(written.err().as_ref().map(Notice::error));
        if next_due.is_some() || janitor.may_keep_records() {
            let saved = last.after(pass, next_due, units::now()).save(&janitor.home.own);
            pass.notices.extend(saved.err().as_ref().map(Notice::error));
        }
        last
    }

    fn write_metrics(&self, pulse: &Pulse, janitor: &Janitor) -> Result<()> {
        let Some(file) = &self.metrics_file else { return Ok(()) };
        self.check(janitor)?;
        let text = report::metrics::text(pulse, &Footprint::of_agents(janitor));
        fs::replace(&Place::of_file(file), text.as_bytes(), 0o644)
            .with_context(|| format!("cannot write the metrics to {}", file.display()))
    }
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
            None => (false, "neither `watch` nor `clean` has finished a pass here yet".into()),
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
