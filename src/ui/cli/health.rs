//! `health`: says whether the last pass is recent and went well.

use std::path::Path;
use std::time::UNIX_EPOCH;

use anyhow::Result;
use clap::Args;
use serde::{Deserialize, Serialize};

use super::homes::{self, HomesFlag};
use super::{Exit, Options, supervisor};
use crate::engine::Janitor;
use crate::engine::watch::LastPass;
use crate::model::Problem;
use crate::model::text::one_line;
use crate::model::units::{self, Age, Millis};
use crate::sys;
use crate::ui::report;

#[derive(Args)]
pub struct Health {
    /// Fail if the last pass ended longer ago than this [default: when a whole pass is overdue]
    #[arg(long, env = "JANITOR_HEALTH_MAX_AGE", value_name = "AGE", allow_hyphen_values = true)]
    max_age: Option<Age>,
    #[command(flatten)]
    pub homes: HomesFlag,
}

/// The health of one home, or of all homes in a folder. With `--json`, this is the document.
#[derive(Serialize, Deserialize)]
pub struct Verdict {
    /// The name of the home, if it is one of many.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    pub healthy: bool,
    /// Whether the only thing wrong is that a pass is missing.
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
    /// A copy of the verdict's field. The verdict's JSON is made for users, and leaves it out.
    is_late: bool,
    /// When an agent first used the home.
    in_use_since: Option<Millis>,
}

impl HomeHealth {
    fn failed(reason: String) -> Self {
        Self { verdict: Verdict::failed(reason), is_late: false, in_use_since: None }
    }

    /// The verdict on the home, given when the last pass in any of the homes ended.
    fn into_verdict(self, last_round: Option<Millis>) -> Verdict {
        let is_new = last_round.is_some() && self.in_use_since >= last_round;
        if is_new && self.verdict.last_pass.is_none() {
            return Verdict::healthy("it is newer than the last pass".into());
        }
        Verdict { is_late: self.is_late, ..self.verdict }
    }
}

impl Verdict {
    fn healthy(reason: String) -> Self {
        Self { healthy: true, ..Self::failed(reason) }
    }

    fn late(reason: String) -> Self {
        Self { is_late: true, ..Self::failed(reason) }
    }

    fn failed(reason: String) -> Self {
        Self { name: None, healthy: false, is_late: false, reason, last_pass: None, homes: Vec::new() }
    }

    /// Whether something is wrong, but nothing other than missing passes.
    pub fn is_only_late(&self) -> bool {
        if self.homes.is_empty() {
            return self.is_late;
        }
        !self.healthy && self.homes.iter().all(|home| home.healthy || home.is_late)
    }

    pub fn text(&self) -> String {
        let mut text = self.line();
        text.extend(self.homes.iter().map(Self::line));
        text
    }

    fn line(&self) -> String {
        let label = match &self.name {
            Some(name) => format!("  {}: ", one_line(name)),
            None => String::new(),
        };
        let state = if self.healthy { "healthy" } else { "unhealthy" };
        format!("{label}{state}: {}\n", one_line(&self.reason))
    }
}

impl Health {
    /// A check without `--max-age`, which goes by when the next pass was due.
    pub fn by_schedule(homes: HomesFlag) -> Self {
        Self { max_age: None, homes }
    }

    pub fn execute(self, options: &Options) -> Result<Exit> {
        let verdict = self.verdict(options)?;
        if options.json {
            report::print_json(&verdict)?;
        } else {
            report::print(&verdict.text())?;
        }
        Ok(if verdict.healthy { Exit::Done } else { Exit::Failed })
    }

    pub fn verdict(&self, options: &Options) -> Result<Verdict> {
        match self.homes.folder(options) {
            Some(folder) => verdict_on_homes(folder, options),
            None => self.verdict_on_home(options),
        }
    }

    fn verdict_on_home(&self, options: &Options) -> Result<Verdict> {
        let janitor = options.janitor()?;
        let Some(last_pass) = LastPass::load(&janitor.home.own)? else {
            return Ok(Verdict::late("neither `watch` nor `clean` has finished a pass here yet".into()));
        };
        let finished = units::iso(last_pass.finished);
        let verdict = if let Some(failure) = &last_pass.failure {
            Verdict::failed(format!("the last pass failed: {failure}"))
        } else if self.is_too_old(&last_pass) {
            Verdict::late(format!("the last pass was at {finished}, and the next is overdue"))
        } else {
            Verdict::healthy(format!("the last pass succeeded at {finished}"))
        };
        Ok(Verdict { last_pass: Some(last_pass.finished), ..verdict })
    }

    fn is_too_old(&self, last_pass: &LastPass) -> bool {
        match self.max_age {
            Some(max_age) => max_age.has_passed(last_pass.finished, units::now()),
            None => last_pass.is_overdue(units::now()),
        }
    }

    /// The answer that the child for one of many homes gives to its parent.
    pub fn of_member(&self, options: &Options) -> HomeHealth {
        self.examine_member(options).unwrap_or_else(|error| HomeHealth::failed(Problem::from(&error).to_string()))
    }

    fn examine_member(&self, options: &Options) -> Result<HomeHealth> {
        let janitor = options.janitor()?;
        if !janitor.may_keep_records() {
            let verdict = Verdict::healthy("no agent has used it".into());
            return Ok(HomeHealth { verdict, is_late: false, in_use_since: None });
        }
        let in_use_since = in_use_since(&janitor);
        let verdict = self.verdict_on_home(options)?;
        Ok(HomeHealth { is_late: verdict.is_late, verdict, in_use_since })
    }
}

fn verdict_on_homes(folder: &Path, options: &Options) -> Result<Verdict> {
    let homes = homes::list(folder, options)?;
    let answers: Vec<HomeHealth> =
        homes.iter().map(|home| supervisor::health_of(home).unwrap_or_else(HomeHealth::failed)).collect();
    let last_round = answers.iter().filter_map(|answer| answer.verdict.last_pass).max();

    let mut verdicts = Vec::new();
    for (home, answer) in homes.iter().zip(answers) {
        verdicts.push(Verdict { name: Some(homes::name_of(home)), ..answer.into_verdict(last_round) });
    }
    let healthy_count = verdicts.iter().filter(|verdict| verdict.healthy).count();
    Ok(Verdict {
        name: None,
        healthy: healthy_count == verdicts.len(),
        is_late: false,
        reason: format!("{healthy_count} of {} homes are healthy", verdicts.len()),
        last_pass: last_round,
        homes: verdicts,
    })
}

/// When the first folder of any agent was created, or the home itself if that was later.
fn in_use_since(janitor: &Janitor) -> Option<Millis> {
    let roots = janitor.every_agent().flat_map(|agent| agent.roots());
    let first_root = roots.filter_map(|(root, _)| creation_time(&root)).min();
    let home = janitor.home.dir.as_deref().and_then(creation_time);
    first_root.max(home)
}

fn creation_time(path: &Path) -> Option<Millis> {
    // The standard library cannot tell it with musl, and `born` does not tell it outside Linux.
    if let Some(time) = sys::born(path) {
        return Some(time);
    }
    let created = path.metadata().ok()?.created().ok()?;
    let since_epoch = created.duration_since(UNIX_EPOCH).ok()?;
    Millis::try_from(since_epoch.as_millis()).ok()
}
