//! Reads one policy file. It is TOML, and its keys are the long flags that have a variable.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::error::ErrorKind;
use clap::{Arg, Command};
use toml::de::{DeTable, DeValue};

use super::{Invocation, Settings, all_args, closest_name, conversion, is_setting, key_of};
use crate::model::{Phrase, Problem, words_of_error};
use crate::sys;
use crate::ui::cli::paths::{self, Tilde};
use crate::ui::wording::phrase;

/// Pairs of keys of which a file may have only one.
const EXCLUSIVE_KEYS: [(&str, &str); 2] = [("every", "cron"), ("home", "homes")];

/// A file cannot name another file, and must not make every timer end the agent.
const FLAGS_WITHOUT_A_KEY: [&str; 2] = ["policy", "quit-agent"];

/// One `key = value` of the file.
pub struct Entry {
    pub key: String,
    pub line: usize,
    values: Vec<OsString>,
    is_path: bool,
}

pub struct PolicyFile {
    pub path: PathBuf,
    /// In the order of their lines.
    entries: Vec<Entry>,
    pub unknown_keys: Vec<Problem>,
}

impl PolicyFile {
    /// Returns `None` if there is no such file. It checks every value, also those that only another command uses.
    pub fn read(path: &Path, invocation: &Invocation) -> Result<Option<Self>> {
        let Some(text) = sys::read_settings(path, |text| Ok(text.to_owned()))? else { return Ok(None) };
        let mut file = Self::empty(std::path::absolute(path)?);
        let flags = flags_with_a_key(invocation.definition());

        let parsed = file.parse_entries(&text, &flags);
        // The parse stops at its first mistake. A wrong value on an earlier line is the one to report.
        file.check_values(&flags)?;
        parsed?;

        for (first, second) in EXCLUSIVE_KEYS {
            if file.get(first).is_some()
                && let Some(entry) = file.get(second)
            {
                bail!(file.mistake(entry.line, phrase!("policy-exclusive", first, second)));
            }
        }
        Ok(Some(file))
    }

    /// A file without keys, or one that is about to be written.
    pub fn empty(path: PathBuf) -> Self {
        Self { path, entries: Vec::new(), unknown_keys: Vec::new() }
    }

    fn parse_entries(&mut self, text: &str, flags: &[&Arg]) -> Result<()> {
        let table = DeTable::parse(text).map_err(|error| {
            let line = line_at(text, error.span().unwrap_or_default().start);
            self.mistake(line, error.message()).hint(phrase!("policy-example"))
        })?;
        let mut pairs: Vec<_> = table.get_ref().iter().collect();
        pairs.sort_by_key(|(key, _)| key.span().start);

        for (key, value) in pairs {
            let line = line_at(text, key.span().start);
            let key: &str = key.get_ref();
            let value = value.get_ref();
            let Some(flag) = flags.iter().find(|flag| key_of(flag) == key) else {
                let problem = self.mistake(line, phrase!("policy-unknown-key", key));
                self.unknown_keys.push(problem.hint(hint_for_unknown_key(key, value, flags)));
                continue;
            };
            let values = values_as_text(value, flag).map_err(|error| {
                self.mistake(line, Problem::from(&error).message.map(|why| format!("{key}: {why}")))
            })?;
            self.entries.push(Entry { key: key.into(), line, values, is_path: paths::takes_a_path(flag) });
        }
        Ok(())
    }

    /// Fails at the first value that its flag would not take.
    fn check_values(&self, flags: &[&Arg]) -> Result<()> {
        let mut assignments = Vec::new();
        for entry in &self.entries {
            assignments.extend(entry.values.iter().map(|value| conversion::assignment(&entry.key, value)));
        }
        let used_flags = flags.iter().filter(|flag| self.get(key_of(flag)).is_some());
        let checker = Command::new("").no_binary_name(true).args(used_flags.map(|flag| conversion::value_flag(flag)));
        let Err(error) = checker.try_get_matches_from(assignments) else { return Ok(()) };

        if let Some(key) = conversion::key_named_in(&error)
            && let Some(entry) = self.get(&key)
            && let Some(flag) = flags.iter().find(|flag| key_of(flag) == key)
        {
            bail!(self.mistake(entry.line, describe_wrong_value(&error, flag).map(|why| format!("{key}: {why}"))));
        }
        Err(error.into())
    }

    /// Whether a file that has mistakes asks for `best-effort`. Each line is parsed alone, because no mistake on
    /// another line may keep a service from starting.
    pub fn asks_for_best_effort(path: &Path) -> bool {
        let answer = sys::read_settings(path, |text| Ok(text.lines().any(turns_best_effort_on)));
        matches!(answer, Ok(Some(true)))
    }

    /// The entry for `key`. An empty list counts as no entry.
    pub fn get(&self, key: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.key == key && !entry.values.is_empty())
    }

    /// What the file says, apart from the `ignored` keys, with each path absolute.
    pub fn settings(&self, tilde: &Tilde, ignored: &[&str]) -> Result<Settings> {
        let mut settings = Settings::default();
        for entry in &self.entries {
            if ignored.contains(&entry.key.as_str()) {
                continue;
            }
            if entry.is_path {
                let paths = self.absolute_paths(entry, tilde)?;
                settings.set(&entry.key, paths.into_iter().map(OsString::from).collect());
            } else {
                settings.set(&entry.key, entry.values.clone());
            }
        }
        Ok(settings)
    }

    /// What the file says, apart from its paths. They are not even looked at, so none can be a mistake.
    pub fn settings_without_paths(&self) -> Settings {
        let mut settings = Settings::default();
        for entry in self.entries.iter().filter(|entry| !entry.is_path) {
            settings.set(&entry.key, entry.values.clone());
        }
        settings
    }

    /// The paths that `entry` names. A relative one starts at the file's folder.
    pub fn absolute_paths(&self, entry: &Entry, tilde: &Tilde) -> Result<Vec<PathBuf>> {
        let folder = self.path.parent().unwrap_or(&self.path);
        let mut absolute = Vec::new();
        for value in &entry.values {
            match paths::expand_tilde(value.into(), paths::home_for(&entry.key, tilde)) {
                Ok(path) => absolute.push(folder.join(path)),
                Err(reason) => bail!(self.mistake(entry.line, format!("{}: {reason}", entry.key))),
            }
        }
        Ok(absolute)
    }

    /// A file that a user can write must not lead a janitor with other rights out of that user's home.
    pub fn require_paths_inside(&self, home: &Path, tilde: &Tilde) -> Result<()> {
        let real_home = sys::resolved(home);
        for entry in self.entries.iter().filter(|entry| entry.is_path) {
            for path in self.absolute_paths(entry, tilde)? {
                let path = sys::resolved(&path);
                // The part that does not exist yet is left unresolved. It may still climb out with `..`, or be a link
                // to something that is made later.
                let may_lead_elsewhere = path.iter().any(|step| step == "..") || path.ancestors().any(Path::is_symlink);
                if may_lead_elsewhere || !path.starts_with(&real_home) {
                    let what = phrase!("policy-outside-home", key = entry.key);
                    bail!(self.mistake(entry.line, what).hint(phrase!("policy-give-as-flag")));
                }
            }
        }
        Ok(())
    }

    /// A problem that names this file and a line of it.
    pub fn mistake(&self, line: usize, what: impl Into<Phrase>) -> Problem {
        let what: Phrase = what.into();
        Problem::new(phrase!("policy-mistake", file = self.path, line = line.to_string(), what))
    }
}

/// One flag for each key that a file may have.
fn flags_with_a_key(definition: &Command) -> Vec<&Arg> {
    let mut flags: Vec<&Arg> = Vec::new();
    for arg in all_args(definition).filter(|arg| is_setting(arg) && !FLAGS_WITHOUT_A_KEY.contains(&key_of(arg))) {
        if !flags.iter().any(|flag| key_of(flag) == key_of(arg)) {
            flags.push(arg);
        }
    }
    flags
}

/// The number of the line, counted from 1, that has the byte at `offset`.
fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

fn hint_for_unknown_key(key: &str, value: &DeValue, flags: &[&Arg]) -> Phrase {
    if let DeValue::Table(_) = value {
        return phrase!("policy-no-sections");
    }
    let known_keys: Vec<&str> = flags.iter().map(|flag| key_of(flag)).collect();
    match closest_name(key, &known_keys) {
        Some(meant) => phrase!("policy-did-you-mean", meant),
        None => phrase!("policy-keys-are-flags"),
    }
}

/// A value, or each item of a list, as it would be typed after the flag.
fn values_as_text(value: &DeValue, flag: &Arg) -> Result<Vec<OsString>> {
    let items = match value {
        DeValue::Array(items) => items.iter().map(|item| item.get_ref()).collect(),
        single => vec![single],
    };
    let mut values = Vec::new();
    for item in items {
        let text = if paths::takes_a_path(flag) { path_as_text(item)? } else { scalar_as_text(item)? };
        if flag.get_value_delimiter() == Some('\n') {
            // A string of several lines usually ends in a line break, which must not add an empty item.
            values.extend(text.lines().map(OsString::from));
        } else {
            values.push(text.into());
        }
    }
    Ok(values)
}

fn path_as_text(value: &DeValue) -> Result<String> {
    let DeValue::String(text) = value else { bail!(phrase!("policy-expected-path")) };
    if text.starts_with('$') {
        bail!(phrase!("policy-no-variables"));
    }
    Ok(text.to_string())
}

fn scalar_as_text(value: &DeValue) -> Result<String> {
    match value {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Integer(number) => Ok(number.to_string()),
        DeValue::Boolean(is_on) => Ok(is_on.to_string()),
        _ => bail!(phrase!("policy-expected-scalar")),
    }
}

/// Says why `flag` did not take a value, in words that suit a file and not a command line.
fn describe_wrong_value(error: &clap::Error, flag: &Arg) -> Phrase {
    if error.kind() == ErrorKind::ArgumentConflict {
        return phrase!("policy-expected-one");
    }
    if !flag.get_action().takes_values() {
        return phrase!("policy-expected-switch");
    }
    if let Some(cause) = std::error::Error::source(error) {
        return words_of_error(cause);
    }
    let choices: Vec<String> = flag.get_possible_values().iter().map(|choice| choice.get_name().to_owned()).collect();
    if choices.is_empty() {
        phrase!("policy-expected-value")
    } else {
        phrase!("policy-expected-choice", choices = choices.join(", "))
    }
}

fn turns_best_effort_on(line: &str) -> bool {
    let Ok(table) = DeTable::parse(line) else { return false };
    let Some(value) = table.get_ref().get("best-effort") else { return false };
    value.get_ref().as_bool() != Some(false)
}
