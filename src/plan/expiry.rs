//! Plans which of the archive's volumes are removed for their age or for the archive's size.

use super::Plan;
use super::facts::{Cap, FileReason, PlanNotice};
use super::last_day::{Excess, LAST_DAY};
use crate::model::units::Millis;
use crate::model::{Action, AgentId, ArchiveFiles, Area, Leftover, Rules, Step, clock};

/// The plan that applies `--archive-max-age` and `--archive-max-size`.
pub fn archive_expiry(files: &ArchiveFiles, rules: &Rules, now: Millis) -> Plan {
    let mut plan = Plan::default();
    if !rules.recovery.expires_archives() || !rules.covers(Area::Database) {
        return plan;
    }
    let doubted_until = doubted_until(files, now);
    if let Some(until) = doubted_until {
        plan.warn(PlanNotice::ClockAheadOfVolumes { until });
    }

    let mut total_bytes = 0;
    let mut excess = Excess::default();
    // The newest volumes come first, so that the oldest are the ones that do not fit.
    for volume in files.own.iter().rev() {
        if doubted_until.is_some_and(|until| volume.modified <= until) {
            continue;
        }
        total_bytes += volume.bytes;
        if let Some(limit) = rules.recovery.archive_max_age
            && limit.has_passed(volume.modified, now)
        {
            plan.actions.push(removal(volume, FileReason::VolumeTooOld { limit }));
        } else if let Some(limit) = rules.recovery.archive_max_size
            && total_bytes > limit.0
        {
            let is_spared = !LAST_DAY.has_passed(volume.modified, now) && !files.is_disk_nearly_full;
            if is_spared {
                excess.add(volume.bytes);
            } else {
                plan.actions.push(removal(volume, FileReason::ArchiveTooLarge { limit }));
            }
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

/// The time up to which volumes do not expire, if the clock is so far ahead of them that it may be wrong.
fn doubted_until(files: &ArchiveFiles, now: Millis) -> Option<Millis> {
    let times = files.own.iter().map(|volume| volume.modified);
    let newest_volume = times.clone().max();
    let last_activity = files.last_activity.or(newest_volume);
    if clock::silent_since(last_activity, now).is_some() { newest_volume } else { clock::before_jump(times, now) }
}

/// The archive belongs to no agent, so its actions count under the default one.
fn removal(volume: &Leftover, reason: FileReason) -> Action {
    let step = Step::ExpireArchive(volume.place.clone());
    Action::new(AgentId::OPENCODE, "archive", step, volume.bytes, reason)
}
