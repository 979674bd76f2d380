//! Plans which volumes and replaced databases are removed for their age or for the archive's size.

use super::Plan;
use super::facts::{Cap, FileReason, PlanNotice};
use super::last_day::{Excess, LAST_DAY};
use crate::model::units::Millis;
use crate::model::{Action, AgentId, ArchiveFiles, Area, Leftover, Rules, Step, clock};

/// What a budget for the whole home means for the archive. The default stands for no budget.
#[derive(Clone, Copy, Default)]
pub struct BudgetPressure {
    /// Catalogues outlive their volumes and pile up over the years, so they have to come out of the archive's share.
    pub catalogue_bytes: u64,
    /// While the home is over its budget, the cap does not spare the volumes of the last day.
    pub is_exceeded: bool,
}

/// The plan that applies `--archive-max-age` and `--archive-max-size`.
pub fn archive_expiry(files: &ArchiveFiles, rules: &Rules, budget: BudgetPressure, now: Millis) -> Plan {
    let mut plan = Plan::default();
    if !rules.recovery.expires_archives() || !rules.covers(Area::Database) {
        return plan;
    }
    let doubted_until = doubted_until(files, now);
    if let Some(until) = doubted_until {
        plan.warn(PlanNotice::ClockAheadOfVolumes { until });
    }

    for file in &files.unfinished {
        plan.actions.push(removal(file, FileReason::UnfinishedCopy));
    }

    let mut total_bytes = budget.catalogue_bytes;
    let mut excess = Excess::default();
    // The newest files come first, so that the oldest are the ones that do not fit.
    for (file, kind) in oldest_first(files).into_iter().rev() {
        if doubted_until.is_some_and(|until| file.modified <= until) {
            continue;
        }
        let bytes_with_file = total_bytes + file.bytes;
        let exceeded_size = rules.recovery.archive_max_size.filter(|limit| bytes_with_file > limit.0);
        let exceeded_age = rules.recovery.archive_max_age.filter(|limit| limit.has_passed(file.modified, now));
        if let Some(limit) = exceeded_age {
            plan.actions.push(removal(file, FileReason::VolumeTooOld { limit }));
        } else if let Some(limit) = exceeded_size {
            // A replaced database keeps its day under any budget, because it is the only way back from a repair.
            let is_room_needed = files.is_disk_nearly_full || (budget.is_exceeded && kind == Stored::Volume);
            let is_spared = !LAST_DAY.has_passed(file.modified, now) && !is_room_needed;
            if is_spared {
                excess.add(file.bytes);
            } else {
                plan.actions.push(removal(file, FileReason::ArchiveTooLarge { limit }));
            }
        }
        // A whole database, or the volume of one huge session, can be larger than the limit. If it counted, it would
        // take every older volume with it.
        let is_counted = exceeded_size.is_none_or(|limit| kind == Stored::Volume && file.bytes <= limit.0);
        if is_counted {
            total_bytes = bytes_with_file;
        }
    }

    if let Some(limit) = rules.recovery.archive_max_size {
        excess.report(Cap::ArchiveSize { limit }, &mut plan);
    }
    if files.of_other_homes > 0 {
        plan.note(PlanNotice::VolumesOfOtherHome { volumes: files.of_other_homes });
    }
    for cause in &files.unreadable {
        plan.warn(PlanNotice::VolumeUnreadable(cause.clone()));
    }
    plan
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stored {
    Volume,
    ReplacedDatabase,
}

/// Lists the volumes in the order of their runs, with each replaced database among them by its time.
fn oldest_first(files: &ArchiveFiles) -> Vec<(&Leftover, Stored)> {
    let mut all: Vec<_> = files.own.iter().map(|volume| (volume, Stored::Volume)).collect();
    for copy in &files.replaced {
        let position = all.iter().position(|(file, _)| file.modified > copy.modified).unwrap_or(all.len());
        all.insert(position, (copy, Stored::ReplacedDatabase));
    }
    all
}

/// The time up to which files do not expire, if the clock is so far ahead of them that it may be wrong.
fn doubted_until(files: &ArchiveFiles, now: Millis) -> Option<Millis> {
    let times = files.own.iter().chain(&files.replaced).map(|file| file.modified);
    let newest_file = times.clone().max();
    let last_activity = files.last_activity.or(newest_file);
    if clock::silent_since(last_activity, now).is_some() { newest_file } else { clock::before_jump(times, now) }
}

/// The archive belongs to no agent, so its actions count under the default one.
fn removal(file: &Leftover, reason: FileReason) -> Action {
    let step = Step::ExpireArchive(file.place.clone());
    Action::new(AgentId::OPENCODE, "archive", step, file.bytes, reason)
}
