//! What a pass of `clean` or `watch` leaves for `health` and for the metrics.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::child::{self, Message};
use super::{Options, paths};
use crate::engine::footprint::Footprint;
use crate::engine::watch::LastPass;
use crate::engine::{Janitor, Pass, output_file};
use crate::model::units::{self, Millis};
use crate::model::{Notice, Place};
use crate::sys;
use crate::ui::report::metrics::{self, Reading};
use crate::ui::wording::{phrase, usage};

#[derive(Args, Default)]
pub struct Monitoring {
    /// Write Prometheus metrics here after each pass
    #[arg(long, env = "JANITOR_METRICS_FILE", value_name = "FILE")]
    metrics_file: Option<PathBuf>,
}

/// The metrics of one of many homes.
pub struct HomeMetrics {
    pub name: String,
    /// This is `None` if the home's pass failed before it could hand in any.
    pub reading: Option<Reading>,
}

impl Monitoring {
    /// Fails if the metrics would overwrite something that must stay.
    pub fn check(&self, janitor: &Janitor) -> Result<()> {
        let Some(file) = &self.metrics_file else { return Ok(()) };
        janitor.require_free_to_write(file)
    }

    /// Fails if the metrics of many homes would lie in one of them, whose owner could then read or redirect them.
    pub fn check_outside(&self, homes: &[PathBuf], folder: &Path) -> Result<()> {
        let Some(file) = &self.metrics_file else { return Ok(()) };
        let file = sys::resolved(&std::path::absolute(file)?);
        let folder = sys::resolved(folder);
        let mut names = homes.iter().filter_map(|home| home.file_name());
        let is_in_a_home = names.any(|name| file.starts_with(folder.join(name)));
        let starts_with_tilde = file.starts_with(paths::any_home_in(&folder));
        ensure!(!is_in_a_home && !starts_with_tilde, usage(phrase!("homes-metrics-inside")));
        output_file::require_no_database(&file)
    }

    /// Writes the metrics and the state for `health`, and returns the state that was on record before.
    ///
    /// What cannot be written becomes an error of the pass. `next_due` is when `watch` makes its next pass.
    pub fn record(&self, pass: &mut Pass, janitor: &Janitor, next_due: Option<Millis>, options: &Options) -> LastPass {
        let previous = LastPass::load(&janitor.home.own).ok().flatten().unwrap_or_default();
        let is_dry_run = pass.run.is_none();
        if is_dry_run {
            return previous;
        }
        if let Err(error) = self.publish_metrics(previous.after(pass, next_due, units::now()), janitor, options) {
            pass.notices.push(Notice::error(&error));
        }
        // A sidecar for one home has to be healthy before the agent's first start, so it keeps its state even in an
        // unused home. Among many homes, an unused one may never be an agent's.
        let awaits_agent = next_due.is_some() && !options.is_member;
        if awaits_agent || janitor.may_keep_records() {
            // The state is worked out again, because a failure to write the metrics is part of it.
            let state = previous.after(pass, next_due, units::now());
            if let Err(error) = state.save(&janitor.home.own) {
                pass.notices.push(Notice::error(&error));
            }
        }
        previous
    }

    /// Writes the metrics of this home. If it is one of many, they go to the parent, which writes them all.
    fn publish_metrics(&self, last_pass: LastPass, janitor: &Janitor, options: &Options) -> Result<()> {
        if self.metrics_file.is_none() {
            return Ok(());
        }
        self.check(janitor)?;
        let categories = Footprint::of_agents(janitor).categories;
        let sizes = categories.into_iter().map(|(name, usage)| (name.into(), usage.bytes)).collect();
        let reading = Reading { last_pass, sizes };
        if options.is_member {
            child::tell_parent(&Message::Metrics(reading)).context("cannot hand in the metrics")
        } else {
            self.write(&[(None, &reading)])
        }
    }

    /// Writes the metrics of many homes into one file.
    pub fn write_for_homes(&self, homes: &[HomeMetrics]) -> Result<()> {
        let last_pass = LastPass { failure: Some(String::new()), finished: units::now(), ..LastPass::default() };
        let failed = Reading { last_pass, sizes: Default::default() };
        let readings: Vec<_> =
            homes.iter().map(|home| (Some(home.name.as_str()), home.reading.as_ref().unwrap_or(&failed))).collect();
        self.write(&readings)
    }

    /// Each reading comes with the value of its `home` label, if it has one.
    fn write(&self, readings: &[(Option<&str>, &Reading)]) -> Result<()> {
        let Some(file) = &self.metrics_file else { return Ok(()) };
        sys::replace(&Place::of_file(file), metrics::text(readings).as_bytes(), 0o644)
            .with_context(|| phrase!("pass-report-cannot-write-metrics", file))
    }
}
