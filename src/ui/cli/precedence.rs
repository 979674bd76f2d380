//! A flag beats a variable, which beats the policy file. What any of them protects stays protected.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use clap::{Arg, CommandFactory, FromArgMatches};

use super::paths::{self, Tilde};
use super::policy_file::PolicyFile;
use super::{Cli, Command, variables};
use crate::model::{Problem, Rules};
use crate::sys;

const IN_CONFIG: &str = "opencode-janitor/policy.toml";
const PROTECTIONS: [&str; 3] = ["keep", "keep-title", "keep-last"];
/// These are the same for all of many homes, so no one home's file sets them.
const SHARED_BY_HOMES: [&str; 6] = ["every", "cron", "json", "metrics-file", "wait", "best-effort"];

/// The file's values, by key.
pub type Defaults = BTreeMap<String, Vec<OsString>>;

/// What the policy files say that is no default of a flag.
#[derive(Default)]
pub struct FromFile {
    protections: Defaults,
    /// What was not understood, and may have been meant to protect something.
    pub doubts: Vec<Problem>,
    /// Why none of the file can be used.
    pub failure: Option<Problem>,
}

impl FromFile {
    pub fn add_protections(&self, rules: &mut Rules) {
        let texts =
            |key| self.protections.get(key).into_iter().flatten().map(|value| value.to_string_lossy().into_owned());
        rules.keep.extend(texts("keep"));
        rules
            .keep_title
            .extend(texts("keep-title").flat_map(|globs| globs.lines().map(str::to_owned).collect::<Vec<_>>()));
        rules.keep_last = texts("keep-last").filter_map(|count| count.parse().ok()).fold(rules.keep_last, usize::max);
    }

    fn take_from(&mut self, file: &PolicyFile) {
        for setting in PROTECTIONS.iter().filter_map(|key| file.get(key)) {
            self.protections.entry(setting.key.clone()).or_default().extend(setting.values.iter().cloned());
        }
        self.doubts.extend(file.unknown_keys.iter().cloned());
    }
}

pub fn definition(tilde: &Tilde, defaults: &Defaults) -> clap::Command {
    let prepare = |arg: Arg| {
        let key = arg.get_long().filter(|long| arg.get_env().is_some() && !variables::is_beaten_in_file(long));
        let arg = match key.and_then(|key| defaults.get(key)) {
            Some(values) => arg.default_values(values),
            None => arg,
        };
        paths::resolve(variables::tidy(arg), tilde)
    };
    Cli::command().mut_args(prepare).mut_subcommands(|command| command.mut_args(prepare))
}

/// The flags and variables alone. `member` is the one of many homes whose turn it is.
pub fn given(member: Option<&Path>) -> Result<Cli, clap::Error> {
    parse(&member.map_or_else(Tilde::given, |home| Tilde::Member(home.into())), &Defaults::new())
}

/// The file that `--policy` names, if there is one, or why it cannot be read.
pub struct NamedPolicy(Result<Option<PolicyFile>>);

impl NamedPolicy {
    pub fn read(given: &Cli) -> Self {
        let read = |path: &PathBuf| {
            PolicyFile::read(path)?.ok_or_else(|| anyhow!("there is no policy file {}", path.display()))
        };
        Self(named_file(given).as_ref().map(read).transpose())
    }

    /// What the flags, the variables and this file say for one of many homes, in which that home's owner has no say.
    /// With it come the folders that the home gets outside itself. `None` if the file cannot be used.
    pub fn without_home_file(&self, home: &Path) -> Option<(Cli, Vec<PathBuf>)> {
        let tilde = Tilde::Member(home.into());
        let defaults = match self.0.as_ref().ok()? {
            Some(file) => defaults_from(file, &tilde, &[]).ok()?,
            None => Defaults::new(),
        };
        let matches = definition(&tilde, &defaults).try_get_matches().ok()?;
        let (_, flags) = matches.subcommand()?;
        let folders = paths::SHARED_FOLDERS.iter().filter_map(|id| flags.try_get_one::<PathBuf>(id).ok()?);
        let outside = folders.filter(|folder| !folder.starts_with(home)).cloned().collect();
        Some((parse(&tilde, &defaults).ok()?, outside))
    }
}

/// With the policy file as it is now. If that cannot be used, the options say why.
pub fn with_file(given: Cli) -> Cli {
    let named = NamedPolicy::read(&given);
    with_files(given, named)
}

/// Like [`with_file`], for a caller that has read the named one before.
pub fn with_files(mut given: Cli, NamedPolicy(named): NamedPolicy) -> Cli {
    let settled = named.and_then(|named| layered(&given, named)).and_then(|(tilde, defaults, from_file)| {
        // Most homes have no file, and every start comes through here.
        Ok(((!defaults.is_empty()).then(|| parse(&tilde, &defaults)).transpose()?, from_file))
    });
    match settled {
        Ok((with_defaults, from_file)) => {
            given = with_defaults.unwrap_or(given);
            given.options.from_file = from_file;
        }
        Err(error) => {
            given.options.from_file.failure = Some((&error).into());
            let file = named_file(&given).or_else(|| Some(own_file(&Tilde::given().path()?)));
            if let Command::Clean(clean) = &mut given.command {
                clean.best_effort |=
                    !given.options.is_member && file.is_some_and(|file| PolicyFile::asks_for_best_effort(&file));
            }
        }
    }
    given
}

fn parse(tilde: &Tilde, defaults: &Defaults) -> Result<Cli, clap::Error> {
    let mut cli = Cli::from_arg_matches(&definition(tilde, defaults).try_get_matches()?)?;
    if let Tilde::Member(home) = tilde {
        (cli.options.home, cli.options.is_member) = (Some(home.clone()), true);
    }
    Ok(cli)
}

fn own_file(home: &Path) -> PathBuf {
    home.join(".config").join(IN_CONFIG)
}

/// Without `--home` the environment is the agent's, and may say that its config is elsewhere.
fn named_file(given: &Cli) -> Option<PathBuf> {
    let config = sys::variable("XDG_CONFIG_HOME").filter(|_| given.options.home.is_none());
    let in_config = config.map(|config| Path::new(&config).join(IN_CONFIG));
    let is_for_one_home = given.command.homes().is_none_or(|flag| flag.homes.is_none());
    given.options.policy.clone().or(in_config.filter(|file| is_for_one_home && file.symlink_metadata().is_ok()))
}

fn layered(given: &Cli, named: Option<PolicyFile>) -> Result<(Tilde, Defaults, FromFile)> {
    let tilde = tilde(given, named.as_ref())?;
    let home = tilde.path().filter(|_| !matches!(tilde, Tilde::EachOf(_)));
    let mut from_file = FromFile::default();
    let own = match home.as_deref().map_or(Ok(None), |home| file_in(home, named.as_ref())) {
        Ok(own) => own,
        // Most homes have no such file, and one whose `.config` is out of sight is still cleaned.
        Err(error) if !home.iter().any(|home| own_file(home).symlink_metadata().is_ok()) => {
            let doubt = Problem::from(&error.context("it is not known whether the home has a policy file"));
            from_file.doubts.push(doubt);
            None
        }
        Err(error) if named.is_some() => {
            from_file.doubts.push((&error).into());
            None
        }
        Err(error) => return Err(error),
    };
    named.iter().chain(&own).for_each(|file| from_file.take_from(file));

    let mut defaults = Defaults::new();
    if let Some(file) = named.as_ref().or(own.as_ref()) {
        let not_its_own: &[&str] = match given.command {
            // Stdout belongs to the command.
            Command::Run(_) => &["json"],
            _ if given.options.is_member && named.is_none() => &SHARED_BY_HOMES,
            _ => &[],
        };
        defaults = defaults_from(file, &tilde, not_its_own)?;
    }
    Ok((tilde, defaults, from_file))
}

fn defaults_from(file: &PolicyFile, tilde: &Tilde, ignored: &[&str]) -> Result<Defaults> {
    let home = tilde.path().filter(|_| !matches!(tilde, Tilde::EachOf(_)));
    let is_in =
        |home: &&Path| file.path.starts_with(home) || sys::resolved(&file.path).starts_with(sys::resolved(home));
    if let Some(home) = home.as_deref().filter(is_in).filter(|home| !sys::belongs_to_this_user(home)) {
        file.require_inside(home, tilde)?;
    }
    let mut defaults = Defaults::new();
    for setting in file.settings.iter().filter(|setting| !setting.values.is_empty()) {
        if !PROTECTIONS.iter().chain(ignored).any(|key| *key == setting.key) {
            defaults.insert(setting.key.clone(), file.values(setting, tilde)?);
        }
    }
    Ok(defaults)
}

fn tilde(given: &Cli, named: Option<&PolicyFile>) -> Result<Tilde> {
    let in_file = |key| -> Result<Option<PathBuf>> {
        let Some((file, setting)) = named.and_then(|file| Some((file, file.get(key)?))) else { return Ok(None) };
        Ok(file
            .values(setting, &Tilde::Home(None))?
            .pop()
            .filter(|_| !variables::is_beaten_in_file(key))
            .map(PathBuf::from))
    };
    let homes = match given.command.homes() {
        Some(flag) => flag.homes.clone().or(in_file("homes")?),
        None => None,
    };
    Ok(match (given.options.home.clone(), homes) {
        (Some(home), _) if given.options.is_member => Tilde::Member(home),
        (_, Some(homes)) => Tilde::EachOf(homes),
        (home, None) => Tilde::Home(home.or(in_file("home")?).or_else(sys::own_home)),
    })
}

/// The home's own file, unless it is the one that `--policy` names.
fn file_in(home: &Path, named: Option<&PolicyFile>) -> Result<Option<PolicyFile>> {
    let path = own_file(home);
    if !home.is_dir() || named.is_some_and(|named| sys::resolved(&named.path) == sys::resolved(&path)) {
        return Ok(None);
    }
    if !sys::belongs_to_this_user(home) && path.exists() {
        sys::require_no_foreign_link(Some(home), &path)?;
    }
    let Some(file) = PolicyFile::read(&path)? else {
        let by_an_editor = path.with_added_extension("txt");
        ensure!(
            !by_an_editor.exists(),
            Problem::new(format!("there is only {}", by_an_editor.display())).hint("rename it to policy.toml")
        );
        return Ok(None);
    };
    if let Some(setting) = file.get("home").or(file.get("homes")) {
        let what = format!("{} has no place in a home's own file", setting.key);
        bail!(file.mistake(setting.line, &what).hint("put it into a file that --policy names"));
    }
    Ok(Some(file))
}
