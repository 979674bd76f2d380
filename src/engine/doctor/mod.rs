//! `doctor`: finding out what is wrong with a home, on request and once a day during a pass.

pub mod facts;
mod repair;
mod wal;

use super::Janitor;
use crate::agents::{Agent, Doctor};
use crate::archive::HomeState;
use crate::model::units::{self, DAY};
use crate::model::{AgentId, Area, Finding, Level, Notice, Policy, Problem};

pub use self::repair::{Means, Repair, repair};

#[derive(Default)]
pub struct Diagnosis {
    pub findings: Vec<Finding>,
    pub notices: Vec<Notice>,
}

/// The selected agents whose data can be examined.
pub fn doctors(janitor: &Janitor) -> impl Iterator<Item = (&dyn Agent, &dyn Doctor)> {
    janitor.agents.iter().filter_map(|agent| Some((agent.as_ref(), agent.doctor()?)))
}

/// Examines the agents' data and the archive, and lists damage first. It only reads, and takes no lock.
pub fn examine(janitor: &Janitor) -> Diagnosis {
    let mut notices = janitor.overlooked_databases();
    notices.extend(janitor.archives_out_of_reach());
    notices.extend(wal::lost_ends(janitor));
    let mut findings = Vec::new();
    for (_, doctor) in doctors(janitor) {
        findings.extend(doctor.examine(&mut notices));
    }
    match janitor.archive.examine(&mut notices) {
        Ok(in_archive) => findings.extend(in_archive),
        Err(error) => notices.push(Notice::error(&error)),
    }
    findings.sort_by_key(|finding| !finding.is_damage());
    Diagnosis { findings, notices }
}

/// A warning for each damaged database that this command has read as well as it could.
pub fn damage_met(janitor: &Janitor) -> Vec<Notice> {
    doctors(janitor).flat_map(|(_, doctor)| doctor.damage_met()).collect()
}

/// Checks for damage during a pass: once a day where the mode asks for that, and in every pass for as long as the last
/// check found some. No agent's start has to wait for it: before a start, only the WAL is looked at.
pub(super) fn notice_damage(janitor: &Janitor, policy: &Policy) -> Vec<Notice> {
    if policy.mode.holds_up_a_start() {
        return wal::save_before_start(janitor);
    }
    if !policy.rules.covers(Area::Database) || !janitor.may_keep_records() {
        return Vec::new();
    }
    let mut notices = Vec::new();
    for (agent, doctor) in doctors(janitor) {
        if agent.is_present() && is_check_due(janitor, policy, agent.id()) {
            notices.extend(check(janitor, agent.id(), doctor));
        }
    }
    notices
}

fn is_check_due(janitor: &Janitor, policy: &Policy, agent: AgentId) -> bool {
    let last = *HomeState::load(&janitor.home.own).unwrap_or_default().checkup(agent);
    // A time in the future comes from a wrong clock, and does not count as recent.
    let is_recent = last.examined.is_some_and(|examined| (0..DAY).contains(&units::now().saturating_sub(examined)));
    last.has_damage || (policy.mode.checks_daily && !is_recent)
}

/// Returns an error for each damaged database and a warning for each that could not be checked, and records the result.
fn check(janitor: &Janitor, agent: AgentId, doctor: &dyn Doctor) -> Vec<Notice> {
    let now = units::now();
    let mut damage = Vec::new();
    let mut unchecked = Vec::new();
    for result in doctor.find_damage() {
        match result {
            Ok(None) => {}
            Ok(Some(problem)) => damage.push(Notice { level: Level::Error, problem }),
            Err(error) => unchecked.push(Notice::warning(Problem::from(&error))),
        }
    }
    let found_damage = !damage.is_empty();
    let checked_all = unchecked.is_empty();
    // If the result cannot be recorded, the next pass only checks again.
    let _ = HomeState::update(&janitor.home.own, |state| {
        let checkup = state.checkup(agent);
        checkup.examined = if checked_all { Some(now) } else { None };
        checkup.has_damage = found_damage || (checkup.has_damage && !checked_all);
        if found_damage {
            // No pass may rely on an earlier check, and prune the events from which a repair would take lost rows.
            state.checked.clear();
        }
    });
    damage.extend(unchecked);
    damage
}
