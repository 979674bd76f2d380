//! What a pass of `clean` or `watch` leaves for `health` and for the metrics.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::child::{self, Word};
use super::{Options, paths};
use crate::engine::footprint::Footprint;
use crate::engine::watch::LastPass;
use crate::engine::{Janitor, Pass, output_file};
use crate::model::units::{self, Millis};
use crate::model::{Notice, Place, usage};
use crate::sys;
use crate::ui::report::metrics::{self, Reading};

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

    /// The metrics of many homes are no one user's to read or to redirect.
    pub fn check_outside(&self, homes: &[PathBuf], folder: &Path) -> Result<()> {
        let Some(file) = &self.metrics_file else { return Ok(()) };
        let (file, folder) = (sys::resolved(&std::path::absolute(file)?), sys::resolved(folder));
        let homes = homes.iter().filter_map(|home| Some(folder.join(home.file_name()?)));
        let is_inside = homes.chain([paths::any_home_in(&folder)]).any(|home| file.starts_with(home));
        ensure!(!is_inside, usage("with --homes, --metrics-file has to be outside every home"));
        output_file::require_no_database(&file)
    }

    /// Returns what was on record before. What cannot be written becomes an error of the pass.
    pub fn record(&self, pass: &mut Pass, janitor: &Janitor, next_due: Option<Millis>, options: &Options) -> LastPass {
        let last = LastPass::load(&janitor.home.own).ok().flatten().unwrap_or_default();
        if pass.run.is_none() {
            return last;
        }
        let written = self.report(last.after(pass, next_due, units::now()), janitor, options);
        pass.notices.extend(written.err().as_ref().map(Notice::error));
        // A sidecar for one home is healthy before the agent's first start. Of many homes, some are no agent's.
        let awaits_agent = next_due.is_some() && !options.is_member;
        if awaits_agent || janitor.may_keep_records() {
            let saved = last.after(pass, next_due, units::now()).save(&janitor.home.own);
            pass.notices.extend(saved.err().as_ref().map(Notice::error));
        }
        last
    }

    fn report(&self, last_pass: LastPass, janitor: &Janitor, options: &Options) -> Result<()> {
        if self.metrics_file.is_none() {
            return Ok(());
        }
        self.check(janitor)?;
        let categories = Footprint::of_agents(janitor).categories.into_iter();
        let reading =
            Reading { last_pass, sizes: categories.map(|(name, usage)| (name.into(), usage.bytes)).collect() };
        match options.is_member {
            true => child::tell_parent(&Word::Reading(reading)).context("cannot hand in the metrics"),
            false => self.write(&[(None, &reading)]),
        }
    }

    /// A home that gave no reading has failed.
    pub fn write_for_homes(&self, readings: Vec<(String, Option<Reading>)>) -> Result<()> {
        let last_pass = LastPass { failure: Some(String::new()), finished: units::now(), ..LastPass::default() };
        let failed = Reading { last_pass, sizes: Default::default() };
        let labelled =
            readings.iter().map(|(name, reading)| (Some(name.as_str()), reading.as_ref().unwrap_or(&failed)));
        self.write(&labelled.collect::<Vec<_>>())
    }

    fn write(&self, readings: &[(Option<&str>, &Reading)]) -> Result<()> {
        let Some(file) = &self.metrics_file else { return Ok(()) };
        sys::replace(&Place::of_file(file), metrics::text(readings).as_bytes(), 0o644)
            .with_context(|| format!("cannot write the metrics to {}", file.display()))
    }
}
