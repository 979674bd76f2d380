//! The policy file as text: TOML whose keys are the long flags that have a variable.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use clap::builder::BoolishValueParser;
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, Command, CommandFactory};
use toml::de::{DeTable, DeValue};

use super::paths::{self, Tilde};
use super::{Cli, variables};
use crate::model::Problem;
use crate::sys;

pub struct Setting {
    pub key: String,
    pub values: Vec<OsString>,
    pub line: usize,
    is_path: bool,
}

#[derive(Default)]
pub struct PolicyFile {
    pub path: PathBuf,
    pub settings: Vec<Setting>,
    pub unknown_keys: Vec<Problem>,
}

impl PolicyFile {
    /// Checks every value, also those that only another command uses.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let Some(text) = sys::read_settings(path, |text| Ok(text.to_owned()))? else { return Ok(None) };
        let mut file = Self { path: std::path::absolute(path)?, ..Self::default() };
        let line_at = |offset: usize| text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
        let table = DeTable::parse(&text).map_err(|error| {
            let line = line_at(error.span().unwrap_or_default().start);
            file.mistake(line, error.message()).hint("a line looks like older-than = \"90d\"")
        })?;
        let definition = Cli::command();
        let args: Vec<_> = variables::all_args(&definition).filter(|arg| arg.get_env().is_some()).collect();
        let keys: Vec<_> = args.iter().filter_map(|arg| arg.get_long()).filter(|key| *key != "policy").collect();
        let mut entries: Vec<_> = table.get_ref().iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        for (key, value) in entries {
            let (line, key) = (line_at(key.span().start), key.get_ref().as_ref());
            let Some(arg) = args.iter().find(|arg| keys.contains(&key) && arg.get_long() == Some(key)) else {
                let hint = match (value.get_ref(), variables::nearest(key, &keys)) {
                    (DeValue::Table(_), _) => "the file has no sections".into(),
                    (_, Some(meant)) => format!("did you mean {meant}?"),
                    _ => "the keys are the long flags, without their dashes in front".into(),
                };
                file.unknown_keys.push(file.mistake(line, &format!("the key \"{key}\" is not known")).hint(hint));
                continue;
            };
            let values = words(value.get_ref(), paths::takes_a_path(arg))
                .and_then(|values| check(arg, &values).map(|()| values));
            let values = values.map_err(|error| file.mistake(line, &format!("{key}: {error}")))?;
            file.settings.push(Setting { key: key.into(), values, line, is_path: paths::takes_a_path(arg) });
        }
        for (one, other) in [("every", "cron"), ("home", "homes")] {
            if let Some((_, second)) = file.get(one).zip(file.get(other)) {
                bail!(file.mistake(second.line, &format!("{one} and {other} exclude each other")));
            }
        }
        Ok(Some(file))
    }

    /// For a file with mistakes, none of which may keep a service from starting.
    pub fn asks_for_best_effort(path: &Path) -> bool {
        let is_asked_for = |text: &str| {
            let says_so = |line| {
                DeTable::parse(line).is_ok_and(|table| {
                    table.get_ref().get("best-effort").is_some_and(|value| value.get_ref().as_bool() != Some(false))
                })
            };
            Ok(text.lines().any(says_so))
        };
        matches!(sys::read_settings(path, is_asked_for), Ok(Some(true)))
    }

    pub fn get(&self, key: &str) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.key == key && !setting.values.is_empty())
    }

    /// The values of a setting, with each path absolute. A relative one starts at the file's folder.
    pub fn values(&self, setting: &Setting, tilde: &Tilde) -> Result<Vec<OsString>> {
        let absolute = |value: &OsString| match paths::expanded(value.into(), paths::home_for(&setting.key, tilde)) {
            Ok(path) => Ok(self.path.parent().unwrap_or(&self.path).join(path).into()),
            Err(why) => Err(anyhow!(self.mistake(setting.line, &format!("{}: {why}", setting.key)))),
        };
        if setting.is_path { setting.values.iter().map(absolute).collect() } else { Ok(setting.values.clone()) }
    }

    /// A file that a user can write must not steer a janitor with other rights out of that user's home.
    pub fn require_inside(&self, home: &Path, tilde: &Tilde) -> Result<()> {
        let real_home = sys::resolved(home);
        for setting in self.settings.iter().filter(|setting| setting.is_path) {
            for path in self.values(setting, tilde)?.iter().map(|path| sys::resolved(path.as_ref())) {
                // What is left unresolved may still climb out, or be a link to something that is made later.
                let is_plain = !path.iter().any(|step| step == "..") && !path.ancestors().any(Path::is_symlink);
                let what = format!("{} is outside the home, and this is not the home's owner", setting.key);
                ensure!(
                    is_plain && path.starts_with(&real_home),
                    self.mistake(setting.line, &what).hint("give it as a flag or a variable, or run as the owner")
                );
            }
        }
        Ok(())
    }

    pub fn mistake(&self, line: usize, what: &str) -> Problem {
        Problem::new(format!("{}, line {line}: {what}", self.path.display()))
    }
}

/// The value as it would be typed.
fn words(value: &DeValue, is_path: bool) -> Result<Vec<OsString>> {
    let word = |value: &DeValue| match value {
        DeValue::String(text) if is_path && text.starts_with('$') => bail!("no variable is expanded; ~ is the home"),
        DeValue::String(text) => Ok(text.as_ref().into()),
        _ if is_path => bail!("expected a path in quotes"),
        DeValue::Integer(number) => Ok(number.to_string().into()),
        DeValue::Boolean(is_on) => Ok(is_on.to_string().into()),
        _ => bail!("expected text in quotes, a whole number, true or false"),
    };
    match value {
        DeValue::Array(items) => items.iter().map(|item| word(item.get_ref())).collect(),
        one => Ok(vec![word(one)?]),
    }
}

fn check(arg: &Arg, values: &[OsString]) -> Result<()> {
    let alone = Arg::new("value").long("value").ignore_case(true).value_delimiter(arg.get_value_delimiter());
    let alone = match arg.get_action() {
        ArgAction::SetTrue => alone.value_parser(BoolishValueParser::new()),
        action => alone.value_parser(arg.get_value_parser().clone()).action(action.clone()),
    };
    let typed = values.iter().map(|value| format!("--value={}", value.display()));
    let Err(error) = Command::new("").no_binary_name(true).arg(alone).try_get_matches_from(typed) else {
        return Ok(());
    };
    let choices: Vec<_> = arg.get_possible_values().iter().map(|choice| choice.get_name().to_owned()).collect();
    match std::error::Error::source(&error) {
        _ if error.kind() == ErrorKind::ArgumentConflict => bail!("expected one value, and not a list"),
        _ if !arg.get_action().takes_values() => bail!("expected true or false"),
        Some(cause) => bail!("{cause}"),
        None if choices.is_empty() => bail!("expected a value"),
        None => bail!("expected one of {}", choices.join(", ")),
    }
}
