//! Finds the two policy files, and decides how far each is trusted.
//!
//! One is the file that `--policy` names. The other is the home's own, which the home's owner can write.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

use super::policy_file::PolicyFile;
use super::{Invocation, Settings};
use crate::model::Problem;
use crate::sys;
use crate::ui::cli::paths::Tilde;
use crate::ui::cli::{Cli, Command, Options};
use crate::ui::wording::phrase;

/// Where the policy file is in a config folder.
const PATH_IN_CONFIG: &str = "opencode-janitor/policy.toml";
/// These keys are the same for all of many homes, so they are ignored in the own file of any one of them.
const SHARED_BY_HOMES: [&str; 6] = ["every", "cron", "json", "metrics-file", "wait", "best-effort"];

/// What is wrong with the policy files.
#[derive(Default)]
pub struct FileProblems {
    /// What was not understood, and may have been meant to protect something.
    pub doubts: Vec<Problem>,
    /// Why nothing that the files say can be used.
    pub failure: Option<Problem>,
}

/// The command and its options with the policy files as they are now. `given` is the same without the files.
///
/// If the files cannot be used, this returns `given`, whose options then say why.
pub fn with_files(invocation: &Invocation, given: Cli) -> Cli {
    NamedPolicy::read(invocation, &given).with_own_file(invocation, given)
}

/// The file that `--policy` names, if there is one, or the reason why it cannot be read.
pub struct NamedPolicy(Result<Option<PolicyFile>>);

impl NamedPolicy {
    pub fn read(invocation: &Invocation, given: &Cli) -> Self {
        let Some(path) = named_file_path(given) else { return Self(Ok(None)) };
        match PolicyFile::read(&path, invocation) {
            Ok(None) if matches!(given.command, Command::Init(_)) => Self(Ok(Some(PolicyFile::empty(path)))),
            Ok(None) => Self(Err(anyhow!(phrase!("policy-no-file", path)))),
            result => Self(result),
        }
    }

    /// What the flags, the variables and this file say for one of many homes. The home's owner has no say in that.
    /// Returns `None` if this file cannot be used.
    pub fn without_own_file(&self, invocation: &Invocation, home: &Path) -> Option<Cli> {
        let tilde = Tilde::Member(home.into());
        let settings = match &self.0 {
            Ok(Some(file)) => Some(trusted_settings(file, &tilde, &[]).ok()?),
            Ok(None) => None,
            Err(_) => return None,
        };
        invocation.with_settings_of(settings.as_ref(), None, &tilde).ok()
    }

    /// Does what [`with_files`] does, for a caller that had to read the named file earlier.
    pub fn with_own_file(self, invocation: &Invocation, given: Cli) -> Cli {
        let files = match self.0.and_then(|named| Files::load(invocation, &given, named)) {
            Ok(files) => files,
            Err(error) => return with_failure(invocation, given, &error),
        };
        let mut cli = given;
        // Most homes have no file, and every start of an agent comes through here.
        if !files.are_empty() {
            cli = match invocation.with_settings_of(files.named.as_ref(), files.own.as_ref(), &files.tilde) {
                Ok(merged) => merged,
                Err(error) => return with_failure(invocation, cli, &error.into()),
            };
        }
        cli.options.file_problems.doubts = files.doubts;
        cli
    }
}

/// Notes in `given` that the policy files cannot be used.
fn with_failure(invocation: &Invocation, mut given: Cli, error: &anyhow::Error) -> Cli {
    given.options.file_problems.failure = Some(Problem::from(error));

    // A mistake in the file must not stop the service that waits for a best-effort pass.
    let path = named_file_path(&given).or_else(|| invocation.tilde().path().map(|home| own_file_path(&home)));
    if let Command::Clean(clean) = &mut given.command
        && !given.options.is_member
        && path.is_some_and(|path| PolicyFile::asks_for_best_effort(&path))
    {
        clean.best_effort = true;
    }
    given
}

/// What the two files say, ready to be merged.
struct Files {
    named: Option<Settings>,
    own: Option<Settings>,
    /// What `~` stands for, now that the named file may have named the home.
    tilde: Tilde,
    doubts: Vec<Problem>,
}

impl Files {
    fn load(invocation: &Invocation, given: &Cli, named_file: Option<PolicyFile>) -> Result<Self> {
        let tilde = find_tilde(given, named_file.as_ref())?;
        let mut doubts = Vec::new();
        let mut own_file = None;
        let mut is_own_file_broken = false;
        if let Some(home) = tilde.single_home() {
            match read_own_file(invocation, home, named_file.as_ref()) {
                Ok(file) => own_file = file,
                // Most homes have no such file, so one whose `.config` cannot be seen is still cleaned.
                Err(error) if own_file_path(home).symlink_metadata().is_err() => {
                    doubts.push(Problem::from(&error.context(phrase!("policy-file-unknown"))));
                }
                // Beside a named file, only its protections and its more careful choices are missing.
                Err(error) if named_file.is_some() => {
                    doubts.push(Problem::from(&error));
                    is_own_file_broken = true;
                }
                Err(error) => return Err(error),
            }
        }
        for file in named_file.iter().chain(&own_file) {
            doubts.extend_from_slice(&file.unknown_keys);
        }

        let ignored = ignored_keys(given, named_file.is_some());
        let mut files = Self { named: None, own: None, tilde, doubts };
        if let Some(named_file) = &named_file {
            files.named = Some(trusted_settings(named_file, &files.tilde, ignored)?);
            files.own = own_file.as_ref().map(PolicyFile::settings_without_paths);
            if is_own_file_broken || own_file.is_some_and(|file| !file.unknown_keys.is_empty()) {
                choose_most_carefully(files.own.get_or_insert_default());
            }
        } else if let Some(own_file) = &own_file {
            files.own = Some(trusted_settings(own_file, &files.tilde, ignored)?);
        }
        Ok(files)
    }

    fn are_empty(&self) -> bool {
        self.named.iter().chain(&self.own).all(Settings::is_empty)
    }
}

/// What a home's file is taken to say if it is not understood. Pruned events and expired stores cannot be had back.
fn choose_most_carefully(settings: &mut Settings) {
    for key in ["snapshots", "events"] {
        settings.set(key, vec!["keep".into()]);
    }
}

/// The keys that the policy file cannot set for this process.
fn ignored_keys(given: &Cli, has_named_file: bool) -> &'static [&'static str] {
    if let Command::Run(_) = given.command {
        // Stdout belongs to the command that `run` starts.
        &["json"]
    } else if given.options.is_member && !has_named_file {
        &SHARED_BY_HOMES
    } else {
        &[]
    }
}

/// The settings of `file`. If it lies in another user's home, it may name no path outside that home.
fn trusted_settings(file: &PolicyFile, tilde: &Tilde, ignored: &[&str]) -> Result<Settings> {
    if let Some(home) = tilde.single_home() {
        let is_in_home = file.path.starts_with(home) || sys::resolved(&file.path).starts_with(sys::resolved(home));
        if is_in_home && !sys::belongs_to_this_user(home) {
            file.require_paths_inside(home, tilde)?;
        }
    }
    file.settings(tilde, ignored)
}

fn own_file_path(home: &Path) -> PathBuf {
    home.join(".config").join(PATH_IN_CONFIG)
}

/// The file that `--policy` names, or one under `XDG_CONFIG_HOME`, which counts as named.
fn named_file_path(given: &Cli) -> Option<PathBuf> {
    let has_many_homes = given.command.homes().is_some_and(|flag| flag.homes.is_some());
    named_by(&given.options, has_many_homes)
}

/// The file whose rules hold for a command with these options on one `home`. It need not exist.
pub fn file_in_effect(options: &Options, home: Option<&Path>) -> Option<PathBuf> {
    named_by(options, false).or_else(|| home.map(own_file_path))
}

fn named_by(options: &Options, has_many_homes: bool) -> Option<PathBuf> {
    if let Some(path) = &options.policy {
        return Some(path.clone());
    }
    // Only without `--home` and `--homes` is our environment also the agent's.
    if options.home.is_some() || has_many_homes {
        return None;
    }
    let path = Path::new(&sys::variable("XDG_CONFIG_HOME")?).join(PATH_IN_CONFIG);
    if path.symlink_metadata().is_ok() { Some(path) } else { None }
}

/// What `~` stands for. The named file has a say in that, with its keys `home` and `homes`.
fn find_tilde(given: &Cli, named_file: Option<&PolicyFile>) -> Result<Tilde> {
    let given_home = given.options.home.clone();
    let mut homes = None;
    if let Some(flag) = given.command.homes() {
        let homes_in_file = folder_named_in(named_file, "homes")?;
        homes = flag.homes.clone();
        if homes.is_none() && given_home.is_none() {
            homes = homes_in_file;
        }
    }
    if given.options.is_member
        && let Some(home) = given_home
    {
        return Ok(Tilde::Member(home));
    }
    if let Some(homes) = homes {
        return Ok(Tilde::EachOf(homes));
    }
    let home_in_file = folder_named_in(named_file, "home")?;
    Ok(Tilde::Home(given_home.or(home_in_file).or_else(sys::own_home)))
}

/// The value of `home` or `homes` in the file.
fn folder_named_in(file: Option<&PolicyFile>, key: &str) -> Result<Option<PathBuf>> {
    let Some(file) = file else { return Ok(None) };
    let Some(entry) = file.get(key) else { return Ok(None) };
    // In these two keys, `~` is this user's own home, so the agent's home need not be known.
    let mut folders = file.absolute_paths(entry, &Tilde::Home(None))?;
    Ok(folders.pop())
}

/// Reads the home's own file, unless it is the one that `--policy` names.
fn read_own_file(invocation: &Invocation, home: &Path, named_file: Option<&PolicyFile>) -> Result<Option<PolicyFile>> {
    let path = own_file_path(home);
    if !home.is_dir() || named_file.is_some_and(|named| sys::resolved(&named.path) == sys::resolved(&path)) {
        return Ok(None);
    }
    if !sys::belongs_to_this_user(home) && path.exists() {
        sys::require_no_foreign_link(Some(home), &path)?;
    }
    let Some(file) = PolicyFile::read(&path, invocation)? else {
        // Some editors add `.txt` to the name without showing it.
        let misnamed = path.with_added_extension("txt");
        if misnamed.exists() {
            bail!(Problem::new(phrase!("policy-misnamed", misnamed)).hint(phrase!("policy-rename")));
        }
        return Ok(None);
    };
    if let Some(entry) = file.get("home").or(file.get("homes")) {
        let what = phrase!("policy-not-in-own-file", key = entry.key);
        bail!(file.mistake(entry.line, &what).hint(phrase!("policy-put-in-named-file")));
    }
    Ok(Some(file))
}
