//! Log rotation by age, count and total bytes.

use std::cmp::Reverse;

use super::{Facts, Plan, files};
use crate::model::{Area, Expiry, FileRule, Leftover, Log, LogKind, Step};

/// A file of one block takes one block when compressed, too.
const WORTH_COMPRESSING: u64 = 4096;

pub(super) fn rotation(facts: Facts, plan: &mut Plan) {
    if !facts.rules.covers(Area::Logs) {
        return;
    }
    let mut logs: Vec<&Log> = facts.survey.logs.iter().collect();
    let is_active = |log: &Log| matches!(log.kind, LogKind::Active { .. });
    // Dumps get what room the logs leave.
    logs.sort_by_key(|log| {
        Reverse((is_active(log), log.kind != LogKind::Whole, log.item.stat.modified, &log.item.place))
    });
    let mut limits = Limits { facts, bytes: facts.rules.log_max_size.0, files: facts.rules.log_keep };
    let (mut removals, mut steps) = (Vec::new(), Vec::new());
    for log in logs {
        let decision = match log.kind {
            LogKind::Active { began } => limits.for_active(log, began),
            LogKind::Closed | LogKind::Compressed | LogKind::Whole => limits.for_closed(log),
        };
        match decision {
            Decision::Keep => {}
            Decision::Remove(reason) => removals.push((reason, Leftover::of_file(log.item.clone()))),
            Decision::Rewrite(step, bytes, reason) => steps.push(facts.action("logs", step, bytes, reason)),
        }
    }
    // Removals first: the copies need room.
    for alike in removals.chunk_by_mut(|(a, _), (b, _)| a == b) {
        alike.sort_by(|(_, a), (_, b)| a.place.cmp(&b.place));
        let set = FileRule::new(Area::Logs, "logs", "log", Expiry::Now).over(alike.iter().map(|(_, log)| log.clone()));
        files::remove(facts, &set, &Vec::from_iter(&set.leftovers), &alike[0].0, plan);
    }
    plan.actions.append(&mut steps);
}

/// What is left of the limits, as the logs take their share from the newest on.
///
/// A log that is yet to be compressed counts at its full size, so the limits hold whatever it compresses to.
struct Limits<'a> {
    facts: Facts<'a>,
    bytes: u64,
    files: usize,
}

enum Decision {
    Keep,
    Remove(String),
    /// With the bytes that it frees, and the reason.
    Rewrite(Step, u64, String),
}

impl Limits<'_> {
    fn for_active(&mut self, log: &Log, began: Option<i64>) -> Decision {
        let (rules, stat) = (self.facts.rules, &log.item.stat);
        let proven = self.facts.proven;
        let is_old = |time| rules.log_max_age.has_passed(time, proven);
        let (keep, reason) = if stat.len == 0 {
            return Decision::Keep;
        } else if is_old(stat.modified) {
            (0, format!("older than {}", rules.log_max_age))
        } else if stat.len > self.bytes {
            (self.bytes / 2, format!("over {}; its end is kept", rules.log_max_size))
        } else if began.is_some_and(is_old) {
            (stat.len, format!("began more than {} ago", rules.log_max_age))
        } else {
            self.bytes -= stat.len;
            return Decision::Keep;
        };
        let keep = if self.files == 0 { 0 } else { keep };
        self.take(keep);
        let (log, stale_since) = (log.item.place.clone(), Some(stat.modified).filter(|time| is_old(*time)));
        Decision::Rewrite(Step::RotateLog { log, keep, stale_since }, stat.disk.saturating_sub(keep), reason)
    }

    fn for_closed(&mut self, log: &Log) -> Decision {
        let (rules, stat, place) = (self.facts.rules, &log.item.stat, &log.item.place);
        let is_newest = self.files == rules.log_keep;
        let reason = if rules.log_max_age.has_passed(stat.modified, self.facts.proven) {
            format!("older than {}", rules.log_max_age)
        } else if self.files == 0 {
            format!("beyond the newest {}", rules.log_keep)
        } else if stat.len <= self.bytes {
            self.take(stat.len.max(1));
            let compresses = log.kind == LogKind::Closed && stat.len > WORTH_COMPRESSING && !is_newest;
            let compression = || Decision::Rewrite(Step::CompressLog(place.clone()), 0, "closed".into());
            return if compresses { compression() } else { Decision::Keep };
        } else if log.kind == LogKind::Closed && is_newest {
            return self.for_active(log, None);
        } else if log.kind == LogKind::Whole && stat.len > rules.log_max_size.0 {
            // A dump that could never fit does not push out the smaller ones.
            format!("over {}", rules.log_max_size)
        } else {
            self.bytes = 0;
            format!("over {} in all", rules.log_max_size)
        };
        Decision::Remove(reason)
    }

    fn take(&mut self, bytes: u64) {
        self.bytes = self.bytes.saturating_sub(bytes);
        if bytes > 0 {
            self.files = self.files.saturating_sub(1);
        }
    }
}
