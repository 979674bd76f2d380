//! `health`: whether the last pass is recent and went well.

use std::path::Path;
use std::time::UNIX_EPOCH;

use anyhow::Result;
use clap::Args;
use serde::{Deserialize, Serialize};

use super::child;
use super::homes::{self, HomesFlag};
use super::{Exit, Options};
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

#[derive(Serialize, Deserialize)]
pub struct Verdict {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    pub healthy: bool,
    /// Whether all that is wrong is that a pass is missing.
    #[serde(skip)]
    is_late: bool,
    reason: String,
    last_pass: Option<Millis>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    homes: Vec<Verdict>,
}

/// What the child for one of many homes has found.
#[derive(Serialize, Deserialize)]
pub struct HomeHealth {
    verdict: Verdict,
    /// That of the verdict, whose JSON is for users and leaves it out.
    is_late: bool,
    /// When an agent first used the home.
    in_use_since: Option<Millis>,
}

impl HomeHealth {
    fn failed(reason: String) -> Self {
        Self { verdict: Verdict::new(false, reason, None), is_late: false, in_use_since: None }
    }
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

    /// In the child for one of many homes.
    pub fn of_member(&self, options: &Options) -> HomeHealth {
        self.examine_member(options).unwrap_or_else(|error| HomeHealth::failed(Problem::from(&error).message))
    }

    fn examine_member(&self, options: &Options) -> Result<HomeHealth> {
        let janitor = options.janitor()?;
        if !janitor.may_keep_records() {
            let verdict = Verdict::new(true, "no agent has used it".into(), None);
            return Ok(HomeHealth { verdict, is_late: false, in_use_since: None });
        }
        let created = |path: &Path| {
            let since_epoch = path.metadata().ok()?.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
            Millis::try_from(since_epoch.as_millis()).ok()
        };
        let roots = janitor.every_agent().flat_map(|agent| agent.roots());
        let first_use = roots.filter_map(|(root, _)| created(&root)).min();
        let in_use_since = first_use.max(janitor.home.dir.as_deref().and_then(created));
        let verdict = self.of_home(options)?;
        Ok(HomeHealth { is_late: verdict.is_late, verdict, in_use_since })
    }

    fn of_homes(&self, folder: &Path, options: &Options) -> Result<Verdict> {
        let homes = homes::list(folder, options)?;
        let answers: Vec<_> =
            homes.iter().map(|home| child::health_of(home).unwrap_or_else(HomeHealth::failed)).collect();
        let last_round = answers.iter().filter_map(|answer| answer.verdict.last_pass).max();
        let named = homes.iter().zip(answers).map(|(home, answer)| {
            let is_new = last_round.is_some() && answer.in_use_since >= last_round;
            let verdict = if is_new && answer.verdict.last_pass.is_none() {
                Verdict::new(true, "it is newer than the last pass".into(), None)
            } else {
                Verdict { is_late: answer.is_late, ..answer.verdict }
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
