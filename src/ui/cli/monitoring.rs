//! What a pass of `clean` or `watch` leaves for `health` and for the metrics, and `health` itself.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::{Exit, Options};
use crate::engine::footprint::Footprint;
use crate::engine::watch::LastPass;
use crate::engine::{Janitor, Pass};
use crate::model::units::{self, Age, Millis};
use crate::model::{Notice, Place};
use crate::sys;
use crate::ui::report;

#[derive(Args, Default)]
pub struct Monitoring {
    /// Write Prometheus metrics here after each pass
    #[arg(long, env = "JANITOR_METRICS_FILE", value_name = "FILE")]
    metrics_file: Option<PathBuf>,
}

impl Monitoring {
    pub fn check(&self, janitor: &Janitor) -> Result<()> {
        self.metrics_file.as_ref().map_or(Ok(()), |file| janitor.require_free_to_write(file))
    }

    /// Returns what was on record before. What cannot be written becomes an error of the pass.
    pub fn record(&self, pass: &mut Pass, janitor: &Janitor, next_due: Option<Millis>) -> LastPass {
        let last = LastPass::load(&janitor.home.own).ok().flatten().unwrap_or_default();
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

    fn write_metrics(&self, last_pass: &LastPass, janitor: &Janitor) -> Result<()> {
        let Some(file) = &self.metrics_file else { return Ok(()) };
        self.check(janitor)?;
        let text = report::metrics::text(last_pass, &Footprint::of_agents(janitor));
        sys::replace(&Place::of_file(file), text.as_bytes(), 0o644)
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
        let (last_pass, now) = (LastPass::load(&options.janitor()?.home.own)?, units::now());
        let is_stale = |last_pass: &LastPass| {
            self.max_age.map_or_else(|| last_pass.is_overdue(now), |age| age.has_passed(last_pass.finished, now))
        };
        let (is_healthy, why) = match &last_pass {
            None => (false, "neither `watch` nor `clean` has finished a pass here yet".into()),
            Some(LastPass { failure: Some(failure), .. }) => (false, format!("the last pass failed: {failure}")),
            Some(last_pass) if is_stale(last_pass) => {
                (false, format!("the last pass was at {}, and the next is overdue", units::iso(last_pass.finished)))
            }
            Some(last_pass) => (true, format!("the last pass succeeded at {}", units::iso(last_pass.finished))),
        };
        if options.json {
            report::print_json(
                serde_json::json!({ "healthy": is_healthy, "reason": why, "last_pass": last_pass.map(|last_pass| last_pass.finished) }),
            )?;
        } else {
            report::print(&format!(
                "{}: {}\n",
                if is_healthy { "healthy" } else { "unhealthy" },
                crate::model::text::one_line(&why)
            ))?;
        }
        Ok(if is_healthy { Exit::Done } else { Exit::Failed })
    }
}
