//! Log rotation by age, count and total bytes.

use std::cmp::Reverse;

use super::last_day::{self, Excess};
use super::{Facts, Plan, files};
use crate::model::{Area, Expiry, FileRule, Leftover, Log, LogKind, Notice, Step};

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
    let mut limits = Limits::new(facts);
    let (mut removals, mut steps) = (Vec::new(), Vec::new());
    for log in logs {
        let decision = match log.kind {
            _ if is_spared(facts, log) => limits.for_spared(log),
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
        let set = FileRule::new(Area::Logs, "logs", &"log", Expiry::Now).over(alike.iter().map(|(_, log)| log.clone()));
        files::remove(facts, &set, &Vec::from_iter(&set.leftovers), &alike[0].0, plan);
    }
    plan.actions.append(&mut steps);
    plan.notices.extend(limits.notices());
}

/// Whether the log is too new for a cap. An age is no cap, so one of less than a day still holds.
pub(super) fn is_spared(facts: Facts, log: &Log) -> bool {
    let modified = log.item.stat.modified;
    last_day::is_spared(facts.survey, &log.item.place, modified, facts.proven)
        && !facts.rules.log_max_age.has_passed(modified, facts.proven)
}

/// What is left of the limits, as the logs take their share from the newest on.
///
/// A log that is yet to be compressed counts at its full size, so the limits hold whatever it compresses to.
struct Limits<'a> {
    facts: Facts<'a>,
    bytes: u64,
    files: usize,
    has_kept_one: bool,
    over_size: Excess,
    over_count: Excess,
}

enum Decision {
    Keep,
    Remove(String),
    /// With the bytes that it frees, and the reason.
    Rewrite(Step, u64, String),
}

impl<'a> Limits<'a> {
    fn new(facts: Facts<'a>) -> Self {
        Self {
            facts,
            bytes: facts.rules.log_max_size.0,
            files: facts.rules.log_keep,
            has_kept_one: false,
            over_size: Excess::default(),
            over_count: Excess::default(),
        }
    }

    /// A log of the last day stays whatever room is left. Only one that is over the whole limit by itself is cut.
    fn for_spared(&mut self, log: &Log) -> Decision {
        let rules = self.facts.rules;
        let stat = &log.item.stat;
        let is_huge = stat.len > rules.log_max_size.0;
        let is_old = |time| rules.log_max_age.has_passed(time, self.facts.proven);
        let rotation = |keep: u64, reason| {
            let step = Step::RotateLog { log: log.item.place.clone(), keep, stale_since: None };
            Decision::Rewrite(step, stat.disk.saturating_sub(keep), reason)
        };
        match log.kind {
            LogKind::Active { .. } | LogKind::Closed if is_huge => {
                let end = rules.log_max_size.0 / 2;
                self.take_regardless(end);
                rotation(end, format!("over {}; its end is kept", rules.log_max_size))
            }
            LogKind::Active { began } if began.is_some_and(is_old) => {
                self.take_regardless(stat.len);
                rotation(stat.len, format!("began more than {} ago", rules.log_max_age))
            }
            // An open log does not count as one of the rotated ones.
            LogKind::Active { .. } => {
                self.take_bytes_regardless(stat.len);
                Decision::Keep
            }
            // A dump that could never fit does not push out the smaller ones.
            LogKind::Whole if is_huge => {
                self.over_size.add(stat.len);
                Decision::Keep
            }
            LogKind::Closed | LogKind::Compressed | LogKind::Whole => {
                let decision = self.kept_closed(log);
                self.take_regardless(stat.len);
                decision
            }
        }
    }

    /// The newest stays as it is, for whoever wants to read it.
    fn kept_closed(&self, log: &Log) -> Decision {
        if log.kind == LogKind::Closed && log.item.stat.len > WORTH_COMPRESSING && self.has_kept_one {
            Decision::Rewrite(Step::CompressLog(log.item.place.clone()), 0, "closed".into())
        } else {
            Decision::Keep
        }
    }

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
        let (rules, stat) = (self.facts.rules, &log.item.stat);
        let reason = if rules.log_max_age.has_passed(stat.modified, self.facts.proven) {
            format!("older than {}", rules.log_max_age)
        } else if self.files == 0 {
            format!("beyond the newest {}", rules.log_keep)
        } else if stat.len <= self.bytes {
            let decision = self.kept_closed(log);
            self.take(stat.len.max(1));
            return decision;
        } else if log.kind == LogKind::Closed && !self.has_kept_one {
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
            self.has_kept_one = true;
        }
    }

    fn take_regardless(&mut self, bytes: u64) {
        if self.files == 0 {
            self.over_count.add(bytes);
        }
        self.files = self.files.saturating_sub(1);
        self.has_kept_one = true;
        self.take_bytes_regardless(bytes);
    }

    fn take_bytes_regardless(&mut self, bytes: u64) {
        if bytes > self.bytes {
            self.over_size.add(bytes);
        }
        self.bytes = self.bytes.saturating_sub(bytes);
    }

    fn notices(&self) -> impl Iterator<Item = Notice> {
        let rules = self.facts.rules;
        let what = format!("{}'s logs", self.facts.survey.agent.title);
        let size = self.over_size.notice(&format!("--log-max-size {}", rules.log_max_size), &what);
        let count = self.over_count.notice(&format!("--log-keep {}", rules.log_keep), &what);
        size.into_iter().chain(count)
    }
}
