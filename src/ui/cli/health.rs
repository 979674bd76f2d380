//! `health`: whether the last pass is recent and went well.

use std::path::Path;
use std::time::UNIX_EPOCH;

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use super::homes::{self, HomesFlag};
use super::{Exit, Options, precedence};
use crate::engine::watch::LastPass;
use crate::model::Problem;
use crate::model::text::one_line;
use crate::model::units::{self, Age, Millis};
use crate::ui::report;

#[derive(Args)]
pub struct Health {
    /// Fail if the last pass ended longer ago than this [default: when a whole pass is overdue]
    #[arg(long, env = "JANITOR_HEALTH_MAX_AGE", value_name = "AGE", allow_hyphen_values = true)]
    max_age: Option<Age>,
    #[command(flatten)]
    pub homes: HomesFlag,
}

#[derive(Serialize)]
pub struct Verdict {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    pub healthy: bool,
    /// Whether all that is wrong is that a pass is missing.
    #[serde(skip)]
    is_late: bool,
    reason: String,
    last_pass: Option<Millis>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    homes: Vec<Verdict>,
}

impl Verdict {
    fn new(healthy: bool, reason: String, last_pass: Option<Millis>) -> Self {
        Self { name: None, healthy, is_late: false, reason, last_pass, homes: Vec::new() }
    }

    pub fn is_only_late(&self) -> bool {
        self.is_late || !self.healthy && !self.homes.is_empty() && self.homes.iter().all(|it| it.healthy || it.is_late)
    }

    pub fn text(&self) -> String {
        [self].into_iter().chain(&self.homes).map(Self::line).collect()
    }

    fn line(&self) -> String {
        let name = self.name.as_ref().map(|name| format!("  {}: ", one_line(name))).unwrap_or_default();
        format!("{name}{}: {}\n", if self.healthy { "healthy" } else { "unhealthy" }, one_line(&self.reason))
    }
}

impl Health {
    pub fn by_schedule(homes: HomesFlag) -> Self {
        Self { max_age: None, homes }
    }

    pub fn execute(self, options: &Options) -> Result<Exit> {
        let verdict = self.verdict(options)?;
        if options.json { report::print_json(&verdict) } else { report::print(&verdict.text()) }?;
        Ok(if verdict.healthy { Exit::Done } else { Exit::Failed })
    }

    pub fn verdict(&self, options: &Options) -> Result<Verdict> {
        match self.homes.folder(options) {
            Some(folder) => self.of_homes(folder, options),
            None => self.of_home(options),
        }
    }

    fn of_home(&self, options: &Options) -> Result<Verdict> {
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
        let is_late = !is_healthy && last_pass.as_ref().is_none_or(|last_pass| last_pass.failure.is_none());
        Ok(Verdict { is_late, ..Verdict::new(is_healthy, why, last_pass.map(|last_pass| last_pass.finished)) })
    }

    fn of_homes(&self, folder: &Path, options: &Options) -> Result<Verdict> {
        let homes = homes::list(folder, options)?;
        let judge = |home: &Path| self.of_home(&precedence::with_file(precedence::given(Some(home))?).options);
        let judged: Vec<_> = homes.iter().map(|home| judge(home)).collect();
        let last_round = judged.iter().flatten().filter_map(|verdict| verdict.last_pass).max();
        let is_new = |home: &Path| {
            let made = home.metadata().and_then(|found| found.created()).ok()?.duration_since(UNIX_EPOCH).ok()?;
            Some(made.as_millis() >= last_round?.try_into().ok()?)
        };
        let named = homes.iter().zip(judged).map(|(home, verdict)| {
            let verdict = match verdict {
                Ok(Verdict { last_pass: None, .. }) if is_new(home) == Some(true) => {
                    Verdict::new(true, "it is newer than the last pass".into(), None)
                }
                Ok(verdict) => verdict,
                Err(error) => Verdict::new(false, Problem::from(&error).message, None),
            };
            Verdict { name: Some(homes::name_of(home)), ..verdict }
        });
        let homes: Vec<_> = named.collect();
        let well = homes.iter().filter(|home| home.healthy).count();
        let overall =
            Verdict::new(well == homes.len(), format!("{well} of {} homes are healthy", homes.len()), last_round);
        Ok(Verdict { homes, ..overall })
    }
}
