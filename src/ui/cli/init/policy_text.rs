//! The text of the policy file that `init` writes. In an existing file only the values of its keys change.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;
use toml::de::DeTable;

use crate::model::units::Size;
use crate::model::{Events, Rules, Snapshots};
use crate::ui::report::init::ChangedKey;
use crate::ui::wording::tr;

/// The keys that follow from the budget. `init` sets these anew, and leaves every other key that a file has.
const OF_THE_BUDGET: [&str; 6] =
    ["budget", "max-size", "snapshot-max-size", "log-max-size", "output-max-size", "archive-max-size"];
/// The comments start after this many columns.
const SETTING_WIDTH: usize = 28;

/// One line of the file.
#[derive(Clone)]
pub struct Setting {
    pub key: String,
    /// As TOML. A key without a value must not be in effect.
    pub value: Option<String>,
    pub comment: String,
}

/// The keys of an existing file that no proposal changes.
pub fn settled_keys(existing: &str) -> Result<BTreeSet<String>> {
    Ok(values(existing)?.into_keys().filter(|key| !OF_THE_BUDGET.contains(&key.as_str())).collect())
}

/// The lines for a proposal's rules, with what costs least first.
pub fn settings_for(rules: &Rules) -> Vec<Setting> {
    let switch = |is_on: bool| is_on.then(|| "true".to_owned());
    let blocks_events = rules.events == Events::Block;
    let disables_snapshots = rules.snapshots == Snapshots::Disable;
    let lines = [
        ("budget", rules.budget.map(size), tr!("init-file-budget")),
        ("events", blocks_events.then(|| quoted("block")), tr!("init-file-events")),
        ("caches", switch(rules.caches), tr!("init-file-caches")),
        ("log-max-size", Some(size(rules.log_max_size)), tr!("init-file-oldest-first")),
        ("output-max-size", Some(size(rules.output_max_size)), tr!("init-file-oldest-first")),
        ("snapshots", disables_snapshots.then(|| quoted("disable")), tr!("init-file-snapshots")),
        ("snapshot-max-size", rules.snapshot_max_size.map(size), tr!("init-file-snapshot-max-size")),
        ("drop-imported", switch(rules.drop_imported), tr!("init-file-drop-imported")),
        ("max-diff-size", rules.max_diff_size.map(size), tr!("init-file-max-diff-size")),
        ("trim-compacted", switch(rules.trim_compacted), tr!("init-file-trim-compacted")),
        ("max-size", rules.max_size.map(size), tr!("init-file-max-size")),
        (
            "keep-newer-than",
            rules.keep_newer_than.map(|age| quoted(&age.to_string())),
            tr!("init-file-keep-newer-than"),
        ),
        ("archive-max-size", rules.recovery.archive_max_size.map(size), tr!("init-file-archive-max-size")),
    ];
    lines.into_iter().map(|(key, value, comment)| Setting { key: key.into(), value, comment }).collect()
}

/// A TOML string. JSON's escapes are all valid in one, and only DEL needs one more.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007F")
}

/// The exact size, in the largest unit that divides it.
fn size(size: Size) -> String {
    let units = [("GB", 1_000_000_000), ("GiB", 1 << 30), ("MB", 1_000_000), ("MiB", 1 << 20), ("kB", 1000)];
    let (unit, bytes) = units.into_iter().find(|(_, bytes)| size.0.is_multiple_of(*bytes)).unwrap_or(("B", 1));
    quoted(&format!("{}{unit}", size.0 / bytes))
}

/// The `existing` text with these settings in effect. It is empty if there is no file yet.
pub fn compose(existing: &str, settings: &[Setting]) -> Result<String> {
    let table = DeTable::parse(existing)?;
    let mut replacements: Vec<(Range<usize>, String)> = Vec::new();
    let mut new_lines = Vec::new();
    for setting in settings {
        let present = table.get_ref().iter().find(|(key, _)| *key.get_ref() == setting.key);
        match (present, &setting.value) {
            (Some((_, old_value)), Some(value)) => replacements.push(new_value(existing, old_value.span(), value)),
            (Some((key, old_value)), None) => {
                let entry = key.span().start..old_value.span().end;
                let as_comment = format!("# {}", existing[entry.clone()].replace('\n', "\n# "));
                replacements.push((entry, as_comment));
            }
            (None, Some(value)) => new_lines.push(line(setting, value)),
            (None, None) => {}
        }
    }

    let mut text = existing.to_owned();
    // From the end, so that no replacement moves the place of another.
    replacements.sort_by_key(|(span, _)| span.start);
    for (span, replacement) in replacements.into_iter().rev() {
        text.replace_range(span, &replacement);
    }
    let line_end = if existing.contains("\r\n") { "\r\n" } else { "\n" };
    if text.trim().is_empty() {
        text = format!("# {}{line_end}{line_end}", tr!("init-file-heading"));
    } else if !text.ends_with('\n') && !new_lines.is_empty() {
        text += line_end;
    }
    text.extend(new_lines.into_iter().map(|line| line + line_end));
    Ok(text)
}

/// The replacement for the value at `span`. A comment after it stays in its column if it can.
fn new_value(existing: &str, span: Range<usize>, value: &str) -> (Range<usize>, String) {
    let rest = &existing[span.end..];
    let gap = rest.len() - rest.trim_start_matches(' ').len();
    if gap == 0 || !rest[gap..].starts_with('#') {
        return (span, value.into());
    }
    let width = span.len() + gap - 1;
    (span.start..span.end + gap, format!("{value:width$} "))
}

/// Each key whose value differs between the two files, in the order of the alphabet.
pub fn changes(old: &str, new: &str) -> Result<Vec<ChangedKey>> {
    let (old, new) = (values(old)?, values(new)?);
    let keys: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let changed = keys.into_iter().filter(|key| old.get(*key) != new.get(*key));
    Ok(changed
        .map(|key| ChangedKey { key: key.clone(), old: old.get(key).cloned(), new: new.get(key).cloned() })
        .collect())
}

/// The value of each key, as the file spells it.
fn values(text: &str) -> Result<BTreeMap<String, String>> {
    let table = DeTable::parse(text)?;
    Ok(table.get_ref().iter().map(|(key, value)| (key.get_ref().to_string(), text[value.span()].to_owned())).collect())
}

fn line(setting: &Setting, value: &str) -> String {
    let assignment = format!("{} = {value}", setting.key);
    if setting.comment.is_empty() {
        return assignment;
    }
    format!("{assignment:SETTING_WIDTH$} # {}", setting.comment)
}
