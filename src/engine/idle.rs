//! Lets a start leave its pass out, if an earlier start has found nothing to do and nothing has changed since.
//!
//! That earlier start leaves a record with a fingerprint of the rules and the files. The record counts for an hour, and
//! is made only if the plan stays empty until then. Whatever is missing, unreadable or different means a whole pass.

use std::ffi::OsStr;
use std::io::Write;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::Janitor;
use crate::archive::{protected, read_versioned};
use crate::model::units::{self, HOUR, Millis};
use crate::model::{ArchiveFiles, Depth, Level, Notice, Place, Policy, Problem, Request, Stat, Survey, Undo};
use crate::plan::{self, BudgetPressure, Plan};
use crate::sys::{self, Fingerprint, Open};

const RECORD_FILE: &str = "idle.json";
/// The janitor's files that a pass with nothing to do may write, and that give no later pass anything to do.
const WRITTEN_WHEN_IDLE: [&str; 5] = [RECORD_FILE, "undo.json", "changes.json", "watch.json", "largest.json"];
/// How long a record counts.
const HORIZON: Millis = HOUR;

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    fingerprint: String,
    time: Millis,
    /// What that pass had to say, which every start says again.
    notes: Vec<Problem>,
    warnings: Vec<Problem>,
}

/// What a pass finds out along the way about whether later starts may leave theirs out.
#[derive(Debug, Default)]
pub struct Outlook {
    /// Whether there will be work before the horizon.
    has_work_ahead: bool,
    /// The warnings that follow from the state of the home, unlike those of something that has failed.
    lasting_warnings: Vec<Notice>,
}

impl Outlook {
    /// Takes in an agent's survey, for which the pass has nothing to do now.
    pub fn add_survey(&mut self, survey: &Survey, policy: &Policy, now: Millis) {
        if policy.mode.holds_up_a_start() {
            let later_plan = plan::plan(survey, policy, now + HORIZON);
            self.has_work_ahead |= !is_idle(survey, &later_plan);
        }
    }

    pub fn add_archive(&mut self, files: &ArchiveFiles, pressure: BudgetPressure, policy: &Policy, now: Millis) {
        if policy.mode.holds_up_a_start() {
            let later_plan = plan::archive_expiry(files, &policy.rules, pressure, now + HORIZON);
            self.has_work_ahead |= !later_plan.actions.is_empty();
        }
    }

    pub fn add_lasting_warnings(&mut self, warnings: &[Notice]) {
        self.lasting_warnings.extend_from_slice(warnings);
    }
}

/// How the home looked before a pass.
pub struct Look {
    fingerprint: String,
    time: Millis,
}

impl Look {
    /// Glances at the home, which has to be locked. Returns `None` if a pass is needed whatever the record says.
    pub fn take(janitor: &Janitor, policy: &Policy) -> Option<Self> {
        if !policy.mode.holds_up_a_start() || !policy.notices.is_empty() {
            return None;
        }
        let time = units::now();
        let mut fingerprint = Fingerprint::new();
        fingerprint.add(&(env!("CARGO_PKG_VERSION"), &policy.rules, policy.mode, &janitor.home, &janitor.selection));
        for agent in &janitor.agents {
            if !janitor.selection.named.contains(&agent.id()) && !agent.is_present() {
                continue;
            }
            fingerprint.add(&agent.id().name);
            let survey = agent.glance(Request { policy, depth: Depth::Pass }, &mut fingerprint)?;
            if !is_idle(&survey, &plan::plan(&survey, policy, time)) {
                return None;
            }
            fingerprint.add(&survey.notices);
        }

        let counts = |name: &OsStr| !WRITTEN_WHEN_IDLE.iter().any(|written| name == *written);
        for folder in janitor.home.own_folders() {
            fingerprint.add_entries(&folder, 0, &counts);
        }
        fingerprint.add_path(janitor.archive.folder());
        if policy.removes_content() {
            fingerprint.add(&protected::load(&janitor.home).ok()?);
        }
        Some(Self { fingerprint: fingerprint.finish()?, time })
    }

    /// The notices of a recent pass that found nothing to do in a home that looked the same, if there was such a pass.
    pub fn notices_on_record(&self, janitor: &Janitor) -> Option<Vec<Notice>> {
        let record: Record = read_versioned(&record_file(janitor)).ok()??;
        // A time in the future comes from a wrong clock, and does not count as recent.
        let is_recent = (0..HORIZON).contains(&self.time.saturating_sub(record.time));
        if !is_recent || record.fingerprint != self.fingerprint {
            return None;
        }
        let notes = record.notes.into_iter().map(Notice::note);
        Some(notes.chain(record.warnings.into_iter().map(Notice::warning)).collect())
    }

    /// Records that the pass after this look had nothing to do, if it would have nothing until the horizon either. What
    /// has failed may not fail again, so a pass that reports a failure is not recorded.
    pub fn put_on_record(self, janitor: &Janitor, notices: &[Notice], outlook: &Outlook) {
        if outlook.has_work_ahead || !janitor.may_keep_records() {
            return;
        }
        let Self { fingerprint, time } = self;
        let mut record = Record { version: 1, fingerprint, time, notes: Vec::new(), warnings: Vec::new() };
        for notice in notices {
            if notice.level == Level::Note {
                record.notes.push(notice.problem.clone());
            } else if outlook.lasting_warnings.contains(notice) {
                record.warnings.push(notice.problem.clone());
            } else {
                return;
            }
        }
        // Without the record, the next start only makes a whole pass.
        let _ = write(&record_file(janitor), &record);
    }
}

fn record_file(janitor: &Janitor) -> Place {
    Place::root(&janitor.home.own).join(RECORD_FILE)
}

/// Writes in place and does not wait for the disk, as the agent is waiting. A torn record matches no home.
fn write(place: &Place, record: &Record) -> Result<()> {
    sys::create_dirs(place.root_path(), 0o700)?;
    let mut file = sys::create_private(place, Open::Write)?;
    ensure!(Stat::of_open(&file)?.links == 1, "{place} has another name");
    let json = serde_json::to_vec(record)?;
    file.write_all(&json)?;
    file.set_len(json.len() as u64)?;
    Ok(())
}

fn are_all_notes(notices: &[Notice]) -> bool {
    notices.iter().all(|notice| notice.level == Level::Note)
}

/// Whether there is nothing to do or to warn of, and that does not depend on anything that a glance cannot see.
fn is_idle(survey: &Survey, plan: &Plan) -> bool {
    let is_untroubled = survey.doubts.is_empty() && are_all_notes(&survey.notices) && are_all_notes(&plan.notices);
    let may_be_running = survey.is_running || survey.unseen_agent.is_some();
    // Whether armed turns may stay so depends on the config of their project, which is not in the home.
    let has_armed_turns = survey.databases.iter().any(|database| match &database.undo {
        Undo::Armed => true,
        Undo::Disarmed { spared_projects } => !spared_projects.is_empty(),
        Undo::Unknown | Undo::Rearmable { .. } => false,
    });
    plan.actions.is_empty() && is_untroubled && !may_be_running && !has_armed_turns
}
