//! `schedule`: has the system's own timer make a live pass every day.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum};
use serde_json::json;

use super::health::Health;
use super::homes::{self, HomesFlag};
use super::options::WHERE;
use super::settings::{Invocation, key_of, variables};
use super::{DryRun, Exit, Options, paths};
use crate::agents::PLACE_VARIABLES;
use crate::model::text::{lines, one_line, shell_word};
use crate::model::units::{self, DAY, Millis};
use crate::model::{Notice, Problem};
use crate::sys;
use crate::sys::timer::{HOUR, Job, Timer};
use crate::ui::report;
use crate::ui::wording::usage;

/// A new timer counts as well for this long without a pass. By then it has been due twice.
const FIRST_PASS_WITHIN: Millis = 2 * DAY;
/// The settings of `clean` that are no rules. The timer's pass is right without their variables.
const NOT_RULES: [&str; 3] = ["live", "dry-run", "quit-agent"];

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
    pub fn execute(self, options: &Options, invocation: &Invocation) -> Result<Exit> {
        let home = sys::own_home().context("a timer belongs to a user, and this one has no home")?;
        let job = daily_job(invocation)?;
        let timer = Timer::new(&home, &job)?;
        match self.action {
            Action::Install => {
                self.require_job_to_work(&job, options, invocation)?;
                self.install(&timer, &job, options)
            }
            Action::Status => self.status(&timer, options),
            Action::Remove => self.remove(&timer, options),
        }
    }

    /// Finds now what would make the timer's passes fail later, when nobody is looking.
    fn require_job_to_work(&self, job: &Job, options: &Options, invocation: &Invocation) -> Result<()> {
        options.require_usable_file()?;
        require_no_rule_variable(invocation)?;
        if options.assume_stopped {
            return Err(usage("a timer cannot know that no agent is running, so leave out --assume-stopped"));
        }
        let is_in_npx_cache = Path::new(&job.command[0]).iter().any(|step| step == "_npx");
        if is_in_npx_cache {
            let problem = Problem::new("npx keeps this binary in a cache, where a timer would lose it");
            bail!(problem.hint("install it with `npm install --global`"));
        }
        if let Some(folder) = self.homes.folder(options) {
            homes::list(folder, options)?;
        } else {
            options.janitor()?;
        }
        Ok(())
    }

    fn install(&self, timer: &Timer, job: &Job, options: &Options) -> Result<Exit> {
        // This fails if the timer's files are there and are not ours.
        timer.installation()?;
        let is_dry_run = self.preview.dry_run;
        let text = if is_dry_run { describe_installation(timer) } else { write_and_activate(timer, job)? };
        let note = if is_dry_run { timer.note.clone() } else { timer.note_that_applies() };
        let files: Vec<_> =
            timer.files.iter().map(|(path, text)| json!({ "path": shown(path), "text": text })).collect();
        let document = json!({ "ok": true, "dry_run": is_dry_run, "command": job.command, "files": files });
        present(&text, document, note.map(Notice::note).as_slice(), options)?;
        Ok(Exit::Done)
    }

    fn remove(&self, timer: &Timer, options: &Options) -> Result<Exit> {
        let is_installed = timer.installation()?.is_some();
        let paths: Vec<_> = timer.files.iter().filter(|(path, _)| path.exists()).map(|(path, _)| shown(path)).collect();
        let mut text = String::new();
        if !is_installed {
            text += "No timer is installed.\n";
        } else if self.preview.dry_run {
            text += &format!("Would run: {}\n", shell_line(&timer.stop));
            text.extend(paths.iter().map(|path| format!("Would remove {path}\n")));
        } else {
            timer.remove()?;
            text.extend(paths.iter().map(|path| format!("Removed {path}\n")));
        }
        let document = json!({ "ok": true, "dry_run": self.preview.dry_run, "removed": paths });
        present(&text, document, &[], options)?;
        Ok(Exit::Done)
    }

    fn status(self, timer: &Timer, options: &Options) -> Result<Exit> {
        let installation = timer.installation()?;
        let verdict = Health::by_schedule(self.homes).verdict(options)?;

        let is_installed = installation.is_some();
        let mut is_active = false;
        let mut state = "not installed; `schedule install` sets it up".to_owned();
        if is_installed {
            match timer.require_active() {
                Ok(()) => {
                    is_active = true;
                    state = format!("{} runs a live pass every day at {HOUR}:00", timer.scheduler);
                }
                Err(error) => state = format!("installed, but not running: {error:#}"),
            }
        }
        let is_new = installation.as_ref().is_some_and(|found| units::now() - found.since < FIRST_PASS_WITHIN);
        let awaits_first_pass = is_new && verdict.is_only_late();
        let is_well = is_active && (verdict.healthy || awaits_first_pass);

        let mut notices = Vec::new();
        if installation.is_some_and(|found| !found.is_current) {
            let problem = Problem::new("the timer was installed from another binary, or with other flags or variables")
                .hint("give `status` the same ones, or bring the timer up to date with `schedule install`");
            notices.push(Notice::warning(problem));
        }
        if is_active && let Some(note) = timer.note_that_applies() {
            notices.push(Notice::note(note));
        }

        let passes = if awaits_first_pass { "none since the timer was installed\n".into() } else { verdict.text() };
        let text = format!("Timer: {}\nPasses: {passes}", one_line(&state));
        let document = json!({ "ok": is_well, "installed": is_installed, "active": is_active, "health": verdict });
        present(&text, document, &notices, options)?;
        Ok(if is_well { Exit::Done } else { Exit::Failed })
    }
}

/// The text of a dry run: the files that would be written, and the commands that would be run.
fn describe_installation(timer: &Timer) -> String {
    let mut text = String::new();
    for (path, content) in &timer.files {
        text += &format!("Would write {}:\n\n{}\n", shown(path), lines(content));
    }
    for command in &timer.start {
        text += &format!("Would run: {}\n", shell_line(command));
    }
    text
}

/// Installs the timer, and returns the text that says so.
fn write_and_activate(timer: &Timer, job: &Job) -> Result<String> {
    timer.write()?;
    if let Err(error) = timer.activate() {
        let what = format!("the files are written, but {} has not set the timer: {error:#}", timer.scheduler);
        let hint = "run this in your own login; where there is no such scheduler, use `watch` and `schedule remove`";
        bail!(Problem::new(what).hint(hint));
    }
    let written: String = timer.files.iter().map(|(path, _)| format!("Wrote {}\n", shown(path))).collect();
    Ok(format!("{written}Every day at {HOUR}:00, {} runs: {}\n", timer.scheduler, shell_line(&job.command)))
}

/// A live pass on the same files as this command. What the policy file says is left for each pass to read.
fn daily_job(invocation: &Invocation) -> Result<Job> {
    let program = std::env::current_exe()?;
    let mut command = vec![utf8(program.as_os_str())?, "clean".into(), "--live".into()];
    for given in invocation.given_flags().filter(|given| given.arg.get_help_heading() == Some(WHERE)) {
        // The only switch among these is `--assume-stopped`, which `install` refuses.
        if !given.arg.get_action().takes_values() {
            continue;
        }
        for value in given.values {
            command.push(format!("--{}", key_of(given.arg)));
            command.push(utf8(paths::from_anywhere(given.arg, value).as_os_str())?);
        }
    }
    let mut variables = Vec::new();
    for &name in PLACE_VARIABLES.iter() {
        if let Some(value) = sys::variable(name) {
            variables.push((name.into(), utf8(&value)?));
        }
    }
    Ok(Job { command, variables })
}

fn utf8(word: &OsStr) -> Result<String> {
    let text = word.to_str().with_context(|| format!("{word:?} is not UTF-8"))?;
    Ok(text.to_owned())
}

/// Fails if a variable sets a rule. The timer would not see that variable, and it may protect something.
fn require_no_rule_variable(invocation: &Invocation) -> Result<()> {
    let Some(clean) = invocation.definition().find_subcommand("clean") else { return Ok(()) };
    for arg in clean.get_arguments() {
        let key = key_of(arg);
        let is_rule = arg.get_help_heading() != Some(WHERE) && !NOT_RULES.contains(&key);
        if is_rule
            && let Some(name) = arg.get_env()
            && variables::value_of(arg).is_some()
        {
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

/// A command as it would be typed in a shell.
fn shell_line(words: &[String]) -> String {
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}

/// Prints the text, or with `--json` the document, and then the notices.
fn present(text: &str, mut document: serde_json::Value, notices: &[Notice], options: &Options) -> Result<()> {
    if options.json {
        document["notices"] = json!(notices);
        report::print_json(document)?;
    } else {
        report::print(text)?;
    }
    report::say_notices(notices);
    Ok(())
}
