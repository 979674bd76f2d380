//! The flags and variables that `init` was given, as lines of the policy. The proposal has counted on them, so later
//! passes need them too.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use clap::{Args, Command};

use super::policy_text::{Setting, quoted};
use crate::model::Rules;
use crate::model::text::portable;
use crate::sys::{self, Home};
use crate::ui::cli::settings::{GivenFlag, Invocation, key_of, parse_switch};
use crate::ui::cli::{RuleFlags, paths};

/// One setting for each rule that was given, and for `--agent`. `rules` are those of all sources together.
pub fn settings(invocation: &Invocation, rules: &Rules, home: &Home) -> Vec<Setting> {
    let rule_flags = RuleFlags::augment_args(Command::new(""));
    let mut keys: BTreeSet<&str> = rule_flags.get_arguments().map(key_of).collect();
    keys.insert("agent");
    // The answer to the question may replace the budget that was given.
    keys.remove("budget");

    let mut settings = Vec::new();
    for given in invocation.given_flags().filter(|given| keys.contains(key_of(given.arg))) {
        let key = key_of(given.arg);
        // Protections add up, so what was given must not replace what the file has.
        let value = match (key, rules.keep_newer_than) {
            ("keep", _) => list(&rules.keep),
            ("keep-title", _) => list(&rules.keep_title),
            ("keep-last", _) => rules.keep_last.to_string(),
            ("keep-newer-than", Some(window)) => quoted(&window.to_string()),
            _ => as_toml(&given, home),
        };
        settings.push(Setting { key: key.into(), value: Some(value), comment: String::new() });
    }
    settings
}

pub fn archive_dir(folder: &Path, home: &Home) -> Setting {
    Setting { key: "archive-dir".into(), value: Some(quoted(&with_tilde(folder, home))), comment: String::new() }
}

/// A path in the home starts with `~`, so that it stays right wherever the home is mounted.
pub fn with_tilde(path: &Path, home: &Home) -> String {
    let path = &without_detour(path);
    match home.dir.as_ref().and_then(|home| path.strip_prefix(home).ok()) {
        Some(in_home) => format!("~/{}", portable(&in_home.to_string_lossy())),
        None => path.to_string_lossy().into_owned(),
    }
}

/// A path with `..` is resolved, because it does not lead into the folders that it starts with.
pub fn without_detour(path: &Path) -> PathBuf {
    if path.components().any(|part| part == Component::ParentDir) { sys::resolved(path) } else { path.to_owned() }
}

fn as_toml(given: &GivenFlag, home: &Home) -> String {
    if !given.arg.get_action().takes_values() {
        return given.values.iter().any(|value| parse_switch(value) == Some(true)).to_string();
    }
    let mut texts = Vec::new();
    for value in given.values {
        if paths::takes_a_path(given.arg) {
            texts.push(with_tilde(&paths::from_anywhere(given.arg, value), home));
        } else {
            texts.push(value.to_string_lossy().into_owned());
        }
    }
    match texts.as_slice() {
        [only] => quoted(only),
        several => list(several),
    }
}

/// A TOML array of the items, each once.
fn list(items: &[String]) -> String {
    let mut seen = BTreeSet::new();
    let items: Vec<String> = items.iter().filter(|item| seen.insert(*item)).map(|item| quoted(item)).collect();
    format!("[{}]", items.join(", "))
}
