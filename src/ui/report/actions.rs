//! Lists the actions of a run, either summed up by kind or one by one. The kind that frees the most comes first.
//!
//! A pass may have 100,000 actions. So the records are taken from an iterator, which may make each one as it is
//! needed, and none is kept.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::table::{Table, Tone, right};
use super::wording::{self, Cost, Task};
use crate::archive::journal::ActionRecord;
use crate::model::OutcomeKind;
use crate::model::text::{clipped, one_line};
use crate::model::units::Size;
use crate::ui::wording::tr;

/// How many different reasons are given for the actions of one group that were not done.
const MAX_REASONS: usize = 3;
const MAX_TITLE_WIDTH: usize = 28;

/// How an action ended. The groups are listed in the order of these variants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    /// It was done or, in a dry run, would be done.
    Done,
    Failed,
    Deferred,
    Interrupted,
    Skipped,
}

impl Status {
    /// An action that has no known outcome never finished.
    fn of(action: &ActionRecord) -> Self {
        match action.outcome {
            OutcomeKind::Planned | OutcomeKind::Done => Self::Done,
            OutcomeKind::Deferred => Self::Deferred,
            OutcomeKind::Skipped => Self::Skipped,
            OutcomeKind::Failed => Self::Failed,
            OutcomeKind::Started | OutcomeKind::Unknown(_) => Self::Interrupted,
        }
    }
}

/// What the actions of one group have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct GroupKey {
    status: Status,
    task: Task,
}

impl GroupKey {
    fn of(action: &ActionRecord) -> Self {
        Self { status: Status::of(action), task: wording::of(action) }
    }

    /// What the actions cost the user or, if they were not done, what became of them.
    fn remark(self) -> String {
        match self.status {
            Status::Done => self.task.cost().text().local().to_owned(),
            Status::Failed => tr!("actions-failed"),
            Status::Deferred => tr!("actions-has-to-wait"),
            Status::Interrupted => tr!("actions-interrupted"),
            Status::Skipped => tr!("actions-left-alone"),
        }
    }

    fn tone(self) -> Tone {
        match self.status {
            Status::Failed => Tone::Bad,
            Status::Done if matches!(self.task.cost(), Cost::Nothing | Cost::Events) => Tone::Good,
            _ => Tone::Notable,
        }
    }
}

/// The totals of the actions that are of one kind and ended in the same way.
struct Group {
    key: GroupKey,
    count: u64,
    bytes: u64,
    /// Why they were not done.
    reasons: BTreeSet<String>,
}

/// Sums up the records, and sorts the groups for display. The reasons in `omitted_reasons` are not collected.
fn groups(records: impl Iterator<Item = impl Borrow<ActionRecord>>, omitted_reasons: &[&str]) -> Vec<Group> {
    let mut groups: BTreeMap<GroupKey, Group> = BTreeMap::new();
    for record in records {
        let action = record.borrow();
        let key = GroupKey::of(action);
        let group = groups.entry(key).or_insert_with(|| Group { key, count: 0, bytes: 0, reasons: BTreeSet::new() });
        group.count += 1;
        group.bytes = group.bytes.saturating_add(action.bytes);
        if let Some(reason) = &action.detail
            && group.reasons.len() < MAX_REASONS
            && !omitted_reasons.contains(&&**reason)
        {
            group.reasons.insert(reason.local().to_owned());
        }
    }
    let mut groups: Vec<Group> = groups.into_values().collect();
    groups.sort_by_cached_key(|group| (group.key.status, Reverse(group.bytes), group.key.task.name()));
    groups
}

fn size_or_dash(bytes: u64) -> String {
    if bytes == 0 { "-".into() } else { Size(bytes).to_string() }
}

/// A table with one row for each group, followed by the reasons why actions were not done.
/// `omitted_reasons` are those that the caller prints elsewhere.
pub fn by_kind(records: impl Iterator<Item = impl Borrow<ActionRecord>>, omitted_reasons: &[&str]) -> String {
    let mut table = Table::new([
        right(tr!("actions-column-size")),
        tr!("actions-column-what"),
        right(tr!("actions-column-count")),
        tr!("actions-column-cost"),
    ]);
    let mut reasons = String::new();
    for group in groups(records, omitted_reasons) {
        let name = group.key.task.name().local().to_owned();
        let cells =
            [size_or_dash(group.bytes), name.clone(), tr!("words-number", count = group.count), group.key.remark()];
        table.row_with_tone(group.key.tone(), cells);
        for reason in &group.reasons {
            reasons += &format!("{name}: {}\n", one_line(reason));
        }
    }
    if reasons.is_empty() { table.to_string() } else { format!("{table}\n{reasons}") }
}

/// The lines that list every action under its group and its reason.
/// The records are read again for each group, which saves keeping them in memory.
pub fn one_by_one<R: Borrow<ActionRecord>>(records: impl Iterator<Item = R> + Clone) -> impl Iterator<Item = String> {
    let groups = groups(records.clone(), &[]);
    groups.into_iter().flat_map(move |group| group_lines(group.key, records.clone()))
}

/// The heading of one group, and then the text for each of the records that belongs to it.
fn group_lines<R: Borrow<ActionRecord>>(
    key: GroupKey,
    records: impl Iterator<Item = R>,
) -> impl Iterator<Item = String> {
    let heading = format!("{}: {}\n", key.task.name().local(), key.remark());
    let members = records.filter(move |record| GroupKey::of(record.borrow()) == key);
    let mut lister = ActionLister::default();
    let lines = members.map(move |record| lister.lines_for(record.borrow()));
    std::iter::once(heading).chain(lines)
}

/// Lists actions so that a reason stands only once above all consecutive actions that share it.
#[derive(Default)]
struct ActionLister {
    last_reason: String,
}

impl ActionLister {
    fn lines_for(&mut self, action: &ActionRecord) -> String {
        let reason = match &action.detail {
            Some(detail) => format!("{} ({})", action.reason.local(), detail.local()),
            None => action.reason.local().to_owned(),
        };
        let mut heading = String::new();
        if reason != self.last_reason {
            heading = format!("  {}\n", one_line(&reason));
            self.last_reason = reason;
        }
        let title = clipped(action.title.as_deref().unwrap_or(""), MAX_TITLE_WIDTH);
        let line = format!("{:>12}  {}  {title}", size_or_dash(action.bytes), one_line(&action.target));
        format!("{heading}{}\n", line.trim_end())
    }
}
