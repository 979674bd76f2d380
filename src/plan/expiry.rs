//! Which of the archive's volumes go. The archive belongs to no agent; its actions count under the default one.

use super::Plan;
use super::last_day::{Excess, LAST_DAY};
use crate::model::text::counted;
use crate::model::units::{self, Millis};
use crate::model::{Action, AgentId, ArchiveFiles, Area, Notice, Problem, Rules, Step, clock};

pub fn archive_expiry(files: &ArchiveFiles, rules: &Rules, now: Millis) -> Plan {
    let (max_age, max_size) = (rules.recovery.archive_max_age, rules.recovery.archive_max_size);
    let mut plan = Plan::default();
    if (max_age.is_none() && max_size.is_none()) || !rules.covers(Area::Database) {
        return plan;
    }
    let times = || files.own.iter().map(|file| file.modified);
    let is_silent = clock::silent_since(files.last_activity.or(times().max()), now).is_some();
    let doubted = if is_silent { times().max() } else { clock::before_jump(times(), now) };
    if let Some(until) = doubted {
        let what = format!("the clock is far ahead of the volumes up to {}, so they do not expire", units::day(until));
        plan.notices
            .push(Notice::warning(Problem::new(what).hint("check the clock; if it is right, remove them by hand")));
    }
    let mut total = 0;
    let mut excess = Excess::default();
    for file in files.own.iter().rev().filter(|file| Some(file.modified) > doubted) {
        total += file.bytes;
        let too_old = max_age.filter(|age| age.has_passed(file.modified, now)).map(|age| format!("older than {age}"));
        let too_much = max_size.filter(|size| total > size.0).map(|size| format!("over {size} in all"));
        let is_spared = !LAST_DAY.has_passed(file.modified, now) && !files.is_disk_nearly_full;
        if too_old.is_none() && too_much.is_some() && is_spared {
            excess.add(file.bytes);
        } else if let Some(reason) = too_old.or(too_much) {
            let step = Step::ExpireArchive(file.place.clone());
            plan.actions.push(Action::new(AgentId::OPENCODE, "archive", step, file.bytes, reason));
        }
    }
    if let Some(size) = max_size {
        plan.notices.extend(excess.notice(&format!("--archive-max-size {size}"), "the archive"));
    }
    if files.of_other_homes > 0 {
        let volumes = counted(files.of_other_homes, "volume");
        let what =
            format!("the archive's limits leave out {volumes} of another home, or of this one before it was moved");
        plan.notices.push(Notice::note(Problem::new(what)));
    }
    for cause in &files.unreadable {
        let message = format!("a volume does not expire: {cause}");
        plan.notices.push(Notice::warning(Problem { message, ..cause.clone() }));
    }
    plan
}
