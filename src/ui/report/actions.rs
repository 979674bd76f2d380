//! Actions by kind, the largest gain first, and on request one by one.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::table::{Table, Tone};
use super::wording::{self, Words};
use crate::archive::journal::ActionRecord;
use crate::model::text::{clipped, number, one_line};
use crate::model::units::Size;

/// Of those for which work of one kind was not done.
const REASONS_SHOWN: usize = 3;

/// The actions of one kind that ended alike.
#[derive(Default)]
struct Group {
    count: u64,
    bytes: u64,
    reasons: BTreeSet<String>,
}

/// What became of it, unless it was done or would be.
fn fate(action: &ActionRecord) -> Option<&'static str> {
    match action.outcome.as_str() {
        "planned" | "done" => None,
        "deferred" => Some("has to wait"),
        "skipped" => Some("left alone"),
        "failed" => Some("failed"),
        _ => Some("interrupted"),
    }
}

type Key = (Option<&'static str>, Words);

fn key(action: &ActionRecord) -> Key {
    (fate(action), wording::of(action))
}

fn groups(records: impl Iterator<Item = impl Borrow<ActionRecord>>, said: &[&str]) -> Vec<(Key, Group)> {
    let mut groups: BTreeMap<Key, Group> = BTreeMap::new();
    for record in records {
        let (action, group) = (record.borrow(), groups.entry(key(record.borrow())).or_default());
        (group.count, group.bytes) = (group.count + 1, group.bytes.saturating_add(action.bytes));
        if group.reasons.len() < REASONS_SHOWN {
            group.reasons.extend(action.detail.clone().filter(|detail| !said.contains(&detail.as_str())));
        }
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|((fate, _), group)| (*fate, Reverse(group.bytes)));
    groups
}

fn size(bytes: u64) -> String {
    if bytes == 0 { "-".into() } else { Size(bytes).to_string() }
}

/// One line a kind, and then why some were not done, but for the reasons that are `said` elsewhere.
pub fn by_kind(records: impl Iterator<Item = impl Borrow<ActionRecord>>, said: &[&str]) -> String {
    let (mut table, mut reasons) = (Table::new([">SIZE", "WHAT", ">COUNT", "COST"]), String::new());
    for ((fate, words), group) in groups(records, said) {
        let tone = match fate {
            Some("failed") => Tone::Bad,
            None if words.cost == wording::LOSES_NOTHING => Tone::Good,
            _ => Tone::Notable,
        };
        table.row_in(
            tone,
            [size(group.bytes), words.name.into(), number(group.count), fate.unwrap_or(words.cost).into()],
        );
        let why = |why| format!("{}: {}\n", words.name, one_line(why));
        reasons.extend(group.reasons.iter().map(|reason| why(reason.as_str())));
    }
    format!("{table}{}{reasons}", if reasons.is_empty() { "" } else { "\n" })
}

/// Each under its kind and its reason. It goes through them once a kind and keeps none: a pass may have 100,000.
pub fn one_by_one<R: Borrow<ActionRecord>>(records: impl Iterator<Item = R> + Clone) -> impl Iterator<Item = String> {
    groups(records.clone(), &[]).into_iter().flat_map(move |(wanted @ (fate, words), _)| {
        let mut last_reason = String::new();
        let lines = records.clone().filter(move |record| key(record.borrow()) == wanted).map(move |record| {
            let ActionRecord { target, title, bytes, reason, detail, .. } = record.borrow();
            let reason = detail.as_ref().map_or_else(|| reason.clone(), |detail| format!("{reason} ({detail})"));
            let is_new = std::mem::replace(&mut last_reason, reason) != last_reason;
            let heading = if is_new { format!("  {}\n", one_line(&last_reason)) } else { String::new() };
            let line =
                format!("{:>12}  {}  {}", size(*bytes), one_line(target), clipped(title.as_deref().unwrap_or(""), 28));
            format!("{heading}{}\n", line.trim_end())
        });
        std::iter::once(format!("{}: {}\n", words.name, fate.unwrap_or(words.cost))).chain(lines)
    })
}
