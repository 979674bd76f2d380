//! `restore`: bringing sessions and media back from the archive, or putting a whole backup back.
//!
//! A dry run and a real restore share the survey and the plan. Only the real one goes on to `apply` and `verify`.

mod apply;
pub mod elsewhere;
mod offers;
mod plan;
mod survey;
mod verify;
mod whole_backup;

use std::collections::BTreeMap;

use anyhow::Result;

use self::plan::RestorePlan;
use self::survey::RestoreSurvey;
use super::Janitor;
use super::relocate::missed::{self, Deletion};
use super::run::Run;
use crate::archive::journal::ActionRecord;
use crate::archive::{Archived, HomeState, Status};
use crate::model::{Mode, Notice, Outcome, Policy, Rules};

pub(super) use self::offers::offering_losses;
pub use self::whole_backup::{preview_backup, restore_backup};

/// What the user has asked to get back.
pub enum Wanted<'a> {
    /// By id, start of an id, or title.
    Sessions(&'a [String]),
    /// Everything that the run whose id starts like this has removed.
    Run(&'a str),
}

/// What a restore did or, after a dry run, what it would do.
#[derive(Debug, Default)]
pub struct Restoration {
    /// One record for each session or media item.
    pub sessions: Vec<(ActionRecord, Outcome)>,
    pub notices: Vec<Notice>,
    /// The deletions that have been undone, by the session's id.
    deletions: BTreeMap<String, Deletion>,
}

/// Gets notices that may explain why the wanted was not found, before that error is returned.
pub type Explain = fn(&[Notice]);

/// What a restore would bring back. It writes nothing, and takes no lock.
pub fn preview(janitor: &Janitor, wanted: &Wanted, explain: Explain) -> Result<Restoration> {
    let survey = RestoreSurvey::take(janitor, wanted, Vec::new())?;
    let plan = RestorePlan::make(janitor, survey, wanted, explain)?;
    let sessions = plan.records().into_iter().map(|record| (record, Outcome::Planned)).collect();
    Ok(Restoration { sessions, notices: plan.notices, ..Restoration::default() })
}

/// With `live`, it works beside a running agent.
pub fn restore(janitor: &Janitor, wanted: &Wanted, live: bool, explain: Explain) -> Result<Restoration> {
    let policy = Policy { mode: Mode { live, ..Mode::default() }, ..Rules::DEFAULT.into() };
    let run = Run::start(janitor, "restore", &policy)?;
    let survey = RestoreSurvey::take(janitor, wanted, run.warnings.clone())?;
    let plan = RestorePlan::make(janitor, survey, wanted, explain)?;
    let mut restoration = apply::carry_out(&run, plan, wanted)?;
    run.finish(Vec::new(), &mut restoration.notices);
    // Each move is a run of its own, which needs the home's lock.
    drop(run);
    restoration.notices.extend(missed::follow(janitor, &restoration.deletions));
    Ok(restoration)
}

/// Records in this home's state whether the entries are back in the agent's files, or removed from them.
fn set_status<'a>(janitor: &Janitor, entries: impl IntoIterator<Item = &'a Archived>, status: Status) -> Result<()> {
    HomeState::update(&janitor.home.own, |state| state.mark(entries, status))
}
