//! Plans the rotation of logs by age, count and total size.

use std::cmp::Reverse;

use super::facts::{Cap, LogReason};
use super::files::Removal;
use super::last_day::{self, Excess};
use super::{Context, Plan};
use crate::model::units::Millis;
use crate::model::{Area, Leftover, Log, LogKind, Step, WaitsFor};

/// A file of one block still takes one block when it is compressed, so only a larger one is worth compressing.
const BLOCK_SIZE: u64 = 4096;

const LOG_REMOVAL: Removal =
    Removal { area: Area::Logs, category: "logs", waits_for: WaitsFor::Writers, in_use_by: None };

/// Decides for each log whether it is kept, compressed, cut or removed.
pub(super) fn rotate(context: Context, plan: &mut Plan) {
    if !context.rules.covers(Area::Logs) {
        return;
    }
    let mut allowance = Allowance::new(context);
    let mut removals = Vec::new();
    let mut rewrites = Vec::new();
    for log in by_priority(&context.survey.logs) {
        match allowance.decide(log) {
            Decision::Keep => {}
            Decision::Remove(reason) => removals.push(RemovedLog { file: Leftover::of_file(log.item.clone()), reason }),
            Decision::Rewrite { step, freed, reason } => rewrites.push(context.action("logs", step, freed, reason)),
        }
    }
    // The removals come first, because a rewrite needs room for its copy.
    remove(context, &removals, plan);
    plan.actions.append(&mut rewrites);
    allowance.report_excess(plan);
}

/// The logs in the order in which they get their share of the limits: active logs, then closed ones, then dumps.
/// Within each of these the newest comes first.
fn by_priority(logs: &[Log]) -> Vec<&Log> {
    let mut logs: Vec<&Log> = logs.iter().collect();
    logs.sort_by_key(|log| {
        let rank = match log.kind {
            LogKind::Active { .. } => 0,
            LogKind::Closed | LogKind::Compressed => 1,
            LogKind::Whole => 2,
        };
        (rank, Reverse(log.item.stat.modified), Reverse(&log.item.place))
    });
    logs
}

struct RemovedLog {
    file: Leftover,
    reason: LogReason,
}

/// Adds the removals. Neighbours with the same reason are handed over together, so that many can become one action.
fn remove(context: Context, removals: &[RemovedLog], plan: &mut Plan) {
    for group in removals.chunk_by(|a, b| a.reason == b.reason) {
        let mut files: Vec<&Leftover> = group.iter().map(|removal| &removal.file).collect();
        files.sort_by_key(|file| &file.place);
        LOG_REMOVAL.add_actions(context, files, group[0].reason.into(), plan);
    }
}

/// Whether the log is too new for the caps on size and count. The limit on age is no cap, so it still applies if the
/// user has set it to less than a day.
pub(super) fn is_spared(context: Context, log: &Log) -> bool {
    let modified = log.item.stat.modified;
    last_day::is_spared(context.survey, &log.item.place, modified, context.trusted_now)
        && !is_too_old(context, modified)
}

fn is_too_old(context: Context, time: Millis) -> bool {
    context.rules.log_max_age.has_passed(time, context.trusted_now)
}

/// What happens to one log.
enum Decision {
    Keep,
    Remove(LogReason),
    /// The log is compressed or cut, which should free `freed` bytes.
    Rewrite {
        step: Step,
        freed: u64,
        reason: LogReason,
    },
}

/// What is left of the limits on size and count, as the logs take their share one after another.
///
/// A log that is yet to be compressed counts at its full size, so the limits hold whatever it compresses to.
struct Allowance<'a> {
    context: Context<'a>,
    bytes_left: u64,
    files_left: usize,
    /// Whether a closed or rotated log has been given its place already.
    has_kept_one: bool,
    over_size: Excess,
    over_count: Excess,
}

impl<'a> Allowance<'a> {
    fn new(context: Context<'a>) -> Self {
        Self {
            context,
            bytes_left: context.rules.log_max_size.0,
            files_left: context.rules.log_keep,
            has_kept_one: false,
            over_size: Excess::default(),
            over_count: Excess::default(),
        }
    }

    /// Decides about the next log, and takes what stays of it from the allowance.
    fn decide(&mut self, log: &Log) -> Decision {
        if is_spared(self.context, log) {
            return self.decide_spared(log);
        }
        match log.kind {
            LogKind::Active { began } => self.decide_active(log, began),
            LogKind::Closed | LogKind::Compressed | LogKind::Whole => self.decide_closed(log),
        }
    }

    /// A log of the last day stays however little room is left. It is cut only if it is over the whole limit by itself.
    fn decide_spared(&mut self, log: &Log) -> Decision {
        let rules = self.context.rules;
        let length = log.item.stat.len;
        let is_over_whole_limit = length > rules.log_max_size.0;
        match log.kind {
            LogKind::Active { .. } | LogKind::Closed if is_over_whole_limit => {
                let keep = rules.log_max_size.0 / 2;
                self.take_beyond_limits(keep);
                self.rotation(log, keep, LogReason::CutToItsEnd { limit: rules.log_max_size })
            }
            LogKind::Active { began: Some(began) } if is_too_old(self.context, began) => {
                self.take_beyond_limits(length);
                self.rotation(log, length, LogReason::BeganTooLongAgo { limit: rules.log_max_age })
            }
            // An open log takes room, but does not count as one of the rotated files.
            LogKind::Active { .. } => {
                self.take_bytes_beyond_limit(length);
                Decision::Keep
            }
            // A dump that could never fit takes nothing from the allowance, so that it does not push out smaller ones.
            LogKind::Whole if is_over_whole_limit => {
                self.over_size.add(length);
                Decision::Keep
            }
            LogKind::Closed | LogKind::Compressed | LogKind::Whole => {
                let decision = self.keep_or_compress(log);
                self.take_beyond_limits(length);
                decision
            }
        }
    }

    /// A log that a process may have open is never removed, only rotated. `began` is the time of its first line.
    fn decide_active(&mut self, log: &Log, began: Option<Millis>) -> Decision {
        let context = self.context;
        let rules = context.rules;
        let stat = &log.item.stat;
        if stat.len == 0 {
            return Decision::Keep;
        }
        if is_too_old(context, stat.modified) {
            return self.rotate_within_limits(log, 0, LogReason::TooOld { limit: rules.log_max_age });
        }
        if stat.len > self.bytes_left {
            let keep = self.bytes_left / 2;
            return self.rotate_within_limits(log, keep, LogReason::CutToItsEnd { limit: rules.log_max_size });
        }
        if began.is_some_and(|began| is_too_old(context, began)) {
            return self.rotate_within_limits(log, stat.len, LogReason::BeganTooLongAgo { limit: rules.log_max_age });
        }
        self.bytes_left -= stat.len;
        Decision::Keep
    }

    fn decide_closed(&mut self, log: &Log) -> Decision {
        let rules = self.context.rules;
        let stat = &log.item.stat;
        if is_too_old(self.context, stat.modified) {
            return Decision::Remove(LogReason::TooOld { limit: rules.log_max_age });
        }
        if self.files_left == 0 {
            return Decision::Remove(LogReason::TooMany { limit: rules.log_keep });
        }
        if stat.len <= self.bytes_left {
            let decision = self.keep_or_compress(log);
            // An empty file counts as a file too.
            self.take(stat.len.max(1));
            return decision;
        }
        // The newest closed log does not fit. It is cut like an active one, so that its end can still be read.
        if log.kind == LogKind::Closed && !self.has_kept_one {
            return self.decide_active(log, None);
        }
        // A dump that could never fit leaves the allowance as it is, so that it does not push out smaller ones.
        if log.kind == LogKind::Whole && stat.len > rules.log_max_size.0 {
            return Decision::Remove(LogReason::TooLarge { limit: rules.log_max_size });
        }
        // No older log may take the room that was too small for this one.
        self.bytes_left = 0;
        Decision::Remove(LogReason::OverTotalSize { limit: rules.log_max_size })
    }

    /// Decides about a closed log that stays. The newest is not compressed, for whoever wants to read it.
    fn keep_or_compress(&self, log: &Log) -> Decision {
        if log.kind == LogKind::Closed && log.item.stat.len > BLOCK_SIZE && self.has_kept_one {
            let step = Step::CompressLog(log.item.place.clone());
            let freed = self.freed_by_compressing(log, log.item.stat.len);
            Decision::Rewrite { step, freed, reason: LogReason::Closed }
        } else {
            Decision::Keep
        }
    }

    /// Rotates the log and keeps its last `wanted` bytes, or nothing if no more files are allowed.
    fn rotate_within_limits(&mut self, log: &Log, wanted: u64, reason: LogReason) -> Decision {
        let keep = if self.files_left == 0 { 0 } else { wanted };
        self.take(keep);
        self.rotation(log, keep, reason)
    }

    /// The decision to copy the last `keep` bytes of the log to a compressed file, and to empty it.
    fn rotation(&self, log: &Log, keep: u64, reason: LogReason) -> Decision {
        let stat = &log.item.stat;
        let stale_since = if is_too_old(self.context, stat.modified) { Some(stat.modified) } else { None };
        let step = Step::RotateLog { log: log.item.place.clone(), keep, stale_since };
        Decision::Rewrite { step, freed: self.freed_by_compressing(log, keep), reason }
    }

    /// What the disk gains if only a compressed copy of `keep` bytes is left of the log.
    fn freed_by_compressing(&self, log: &Log, keep: u64) -> u64 {
        let share = self.context.survey.log_shares.get(&log.item.place).copied().unwrap_or(1.0);
        let copy_bytes = ((keep as f64 * share) as u64).next_multiple_of(BLOCK_SIZE);
        log.item.stat.disk.saturating_sub(copy_bytes)
    }

    /// Takes one file of this size from the allowance. With no bytes there is no file.
    fn take(&mut self, bytes: u64) {
        self.bytes_left = self.bytes_left.saturating_sub(bytes);
        if bytes > 0 {
            self.files_left = self.files_left.saturating_sub(1);
            self.has_kept_one = true;
        }
    }

    /// Takes one file of this size from the allowance, and records it as an excess of each limit that it is over.
    fn take_beyond_limits(&mut self, bytes: u64) {
        if self.files_left == 0 {
            self.over_count.add(bytes);
        }
        self.files_left = self.files_left.saturating_sub(1);
        self.has_kept_one = true;
        self.take_bytes_beyond_limit(bytes);
    }

    /// Takes room but no file from the allowance, and records an excess if there is too little left.
    fn take_bytes_beyond_limit(&mut self, bytes: u64) {
        if bytes > self.bytes_left {
            self.over_size.add(bytes);
        }
        self.bytes_left = self.bytes_left.saturating_sub(bytes);
    }

    fn report_excess(&self, plan: &mut Plan) {
        let rules = self.context.rules;
        let agent = self.context.agent_title();
        self.over_size.report(Cap::LogSize { limit: rules.log_max_size, agent }, plan);
        self.over_count.report(Cap::LogCount { limit: rules.log_keep, agent }, plan);
    }
}
