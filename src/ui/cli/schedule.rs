//! `schedule`: a daily live pass by the system's own timer.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::parser::ValueSource;
use clap::{Args, ValueEnum};
use serde_json::json;

use super::health::Health;
use super::homes::HomesFlag;
use super::options::WHERE;
use super::{DryRun, Exit, Options, paths};
use crate::agents::PLACE_VARIABLES;
use crate::model::text::{lines, one_line, shell_word};
use crate::model::units::{self, DAY, Millis};
use crate::model::{Notice, Problem, usage};
use crate::sys::{self, timer::HOUR, timer::Job, timer::Timer};
use crate::ui::report;

/// By then a new timer has had two turns.
const FIRST_PASS_WITHIN: Millis = 2 * DAY;
/// The timer's pass does the same without these.
const NO_RULES: [&str; 2] = ["live", "dry-run"];

#[derive(Args)]
pub struct Schedule {
    #[arg(value_enum)]
    action: Action,
    #[command(flatten)]
    preview: DryRun,
    #[command(flatten)]
    pub homes: HomesFlag,
}

#[derive(Clone, Copy, ValueEnum)]
enum Action {
    /// Set the timer up, or bring it up to date; the rules are those of the policy file
    Install,
    /// Show the timer and its last pass; fails unless both are well
    Status,
    /// Stop the timer and remove its files
    Remove,
}

impl Schedule {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        let home = sys::own_home().context("a timer belongs to a user, and this one has no home")?;
        let job = job()?;
        let timer = Timer::new(&home, &job)?;
        match self.action {
            Action::Install => self.install(&timer, &job, options),
            Action::Status => self.status(&timer, options),
            Action::Remove => self.remove(&timer, options),
        }
    }

    fn install(&self, timer: &Timer, job: &Job, options: &Options) -> Result<Exit> {
        options.require_usable_file()?;
        require_no_rule_variable()?;
        let fleeting = Problem::new("npx keeps this binary in a cache, where a timer would lose it");
        let is_in_npx_cache = Path::new(&job.command[0]).iter().any(|step| step == "_npx");
        ensure!(!is_in_npx_cache, fleeting.hint("install it with `npm install --global`"));
        match self.homes.folder(options) {
            Some(folder) => drop(super::homes::list(folder, options)?),
            None => drop(options.janitor()?),
        }
        timer.installation()?;
        let text = if self.preview.dry_run {
            let file = |(path, text): &(PathBuf, String)| format!("Would write {}:\n\n{}\n", shown(path), lines(text));
            let calls = timer.start.iter().map(|call| format!("Would run: {}\n", typed(call)));
            timer.files.iter().map(file).chain(calls).collect()
        } else {
            timer.write()?;
            timer.activate().map_err(|error| {
                Problem::new(format!("the files are written, but {} has not set the timer: {error:#}", timer.scheduler))
                    .hint("run this in your own login; where there is no such scheduler, use `watch` and `schedule remove`")
            })?;
            let written: String = timer.files.iter().map(|(path, _)| format!("Wrote {}\n", shown(path))).collect();
            format!("{written}Every day at {HOUR}:00, {} runs: {}\n", timer.scheduler, typed(&job.command))
        };
        let note = if self.preview.dry_run { timer.note.clone() } else { timer.note_that_applies() };
        let files: Vec<_> =
            timer.files.iter().map(|(path, text)| json!({ "path": shown(path), "text": text })).collect();
        let document = json!({ "ok": true, "dry_run": self.preview.dry_run, "command": job.command, "files": files });
        present(&text, document, &Vec::from_iter(note.map(Notice::note)), options).map(|()| Exit::Done)
    }

    fn remove(&self, timer: &Timer, options: &Options) -> Result<Exit> {
        let was_installed = timer.installation()?.is_some();
        let paths: Vec<_> = timer.files.iter().filter(|(path, _)| path.exists()).map(|(path, _)| shown(path)).collect();
        let each = |verb| paths.iter().map(|path| format!("{verb} {path}\n")).collect::<String>();
        let text = match (was_installed, self.preview.dry_run) {
            (false, _) => "No timer is installed.\n".into(),
            (true, true) => format!("Would run: {}\n{}", typed(&timer.stop), each("Would remove")),
            (true, false) => timer.remove().map(|()| each("Removed"))?,
        };
        let document = json!({ "ok": true, "dry_run": self.preview.dry_run, "removed": paths });
        present(&text, document, &[], options).map(|()| Exit::Done)
    }

    fn status(self, timer: &Timer, options: &Options) -> Result<Exit> {
        let installation = timer.installation()?;
        let verdict = Health::by_schedule(self.homes).verdict(options)?;
        let active = installation.as_ref().map(|_| timer.require_active());
        let state = match &active {
            None => "not installed; `schedule install` sets it up".into(),
            Some(Ok(())) => format!("{} runs a live pass every day at {HOUR}:00", timer.scheduler),
            Some(Err(error)) => format!("installed, but not running: {error:#}"),
        };
        let is_new = installation.as_ref().is_some_and(|found| units::now() - found.since < FIRST_PASS_WITHIN);
        let awaits_first_pass = is_new && verdict.is_only_late();
        let is_active = matches!(active, Some(Ok(())));
        let is_well = is_active && (verdict.healthy || awaits_first_pass);
        let passes = if awaits_first_pass { "none since the timer was installed\n".into() } else { verdict.text() };
        let stale = Problem::new("the timer was installed from another binary, or with other flags or variables")
            .hint("give `status` the same ones, or bring the timer up to date with `schedule install`");
        let stale = installation.iter().filter(|found| !found.is_current).map(|_| Notice::warning(stale.clone()));
        let note = is_active.then(|| timer.note_that_applies()).flatten().map(Notice::note);
        let document = json!({ "ok": is_well, "installed": active.is_some(), "active": is_active, "health": verdict });
        let text = format!("Timer: {}\nPasses: {passes}", one_line(&state));
        present(&text, document, &stale.chain(note).collect::<Vec<_>>(), options)?;
        Ok(if is_well { Exit::Done } else { Exit::Failed })
    }
}

/// A live pass on the same files as this command. What the policy file says is left for each pass to read.
fn job() -> Result<Job> {
    let text = |word: &OsStr| word.to_str().map(str::to_owned).with_context(|| format!("{word:?} is not UTF-8"));
    let mut command = vec![text(std::env::current_exe()?.as_os_str())?, "clean".into(), "--live".into()];
    let mut definition = super::definition();
    let matches = definition.try_get_matches_from_mut(std::env::args_os())?;
    let (name, matches) = matches.subcommand().context("no command")?;
    let args = definition.find_subcommand(name).into_iter().flat_map(clap::Command::get_arguments);
    for arg in args.filter(|arg| arg.get_help_heading() == Some(WHERE)) {
        let id = arg.get_id().as_str();
        let is_given = matches.value_source(id).is_some_and(|source| source != ValueSource::DefaultValue);
        for value in matches.get_raw(id).into_iter().flatten().filter(|_| is_given) {
            let value = paths::from_anywhere(arg, value);
            command.extend([format!("--{}", arg.get_long().unwrap_or(id)), text(value.as_os_str())?]);
        }
    }
    let set = PLACE_VARIABLES.iter().filter_map(|&name| Some((name, sys::variable(name)?)));
    let variables = set.map(|(name, value)| Ok((name.into(), text(&value)?))).collect::<Result<_>>()?;
    Ok(Job { command, variables })
}

/// The timer would not see such a variable, and it may protect something.
fn require_no_rule_variable() -> Result<()> {
    let definition = super::definition();
    let rules = definition.find_subcommand("clean").into_iter().flat_map(clap::Command::get_arguments);
    for arg in rules.filter(|arg| arg.get_help_heading() != Some(WHERE)) {
        let key = arg.get_long().filter(|key| !NO_RULES.contains(key));
        if let Some((key, name)) = key.zip(arg.get_env().filter(|name| std::env::var_os(name).is_some())) {
            let name = name.display();
            return Err(usage(format!(
                "the timer would not see {name}: put `{key}` into the policy file, and unset it"
            )));
        }
    }
    Ok(())
}

fn shown(path: &Path) -> String {
    one_line(&path.to_string_lossy()).into_owned()
}

fn typed(words: &[String]) -> String {
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}

fn present(text: &str, mut document: serde_json::Value, notices: &[Notice], options: &Options) -> Result<()> {
    document["notices"] = json!(notices);
    if options.json { report::print_json(document) } else { report::print(text) }?;
    report::say_notices(notices);
    Ok(())
}
