//! The system's own timer, which runs one command a day for the current user.
//!
//! Each scheduler is only data: its files and its commands. So all three build, and are tested, on every system.

mod launchd;
mod systemd;
mod task_scheduler;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use super::{SYSTEM, System, create_dirs, read_settings, replace};
use crate::model::units::Millis;
use crate::model::{Place, Problem, Stat};

/// In every file of ours. One without it is the user's, and stays.
const MARK: &str = "Written by opencode-janitor schedule install. Without this line it is left alone.";
/// A laptop is more often on at noon than at night.
pub const HOUR: u8 = 12;

pub struct Job {
    /// The program's whole path, and its arguments.
    pub command: Vec<String>,
    pub variables: Vec<(String, String)>,
}

/// A program and its arguments.
type Call = Vec<String>;

pub struct Timer {
    pub scheduler: &'static str,
    pub files: Vec<(PathBuf, String)>,
    /// What the user has to know of this scheduler.
    pub note: Option<Problem>,
    pub start: Vec<Call>,
    pub stop: Call,
    /// Succeeds while the timer is set.
    ask: Call,
    /// Prints "yes" if the note does not apply.
    unless: Option<Call>,
    encode: fn(&str) -> Vec<u8>,
}

impl Timer {
    /// For the user whose home this is.
    pub fn new(home: &Path, job: &Job) -> Result<Self> {
        // Each of the three formats would take a line break for the end of something.
        let mut words = job.command.iter().chain(job.variables.iter().map(|(_, value)| value));
        if let Some(word) = words.find(|word| word.contains(char::is_control)) {
            bail!("a timer cannot be given {word:?}, which has a control character");
        }
        match SYSTEM {
            System::Linux => systemd::timer(home, job, &super::user_name()),
            System::MacOs => Ok(launchd::timer(home, job, &super::user_name())),
            System::Windows => task_scheduler::timer(home, job, &super::user_name()),
        }
    }

    /// Each file as it is now. Fails on one that is not ours.
    fn found(&self) -> Result<Vec<Option<String>>> {
        let read = |(path, _): &(PathBuf, String)| {
            let text = read_settings(path, |text| Ok(text.to_owned()))?;
            let foreign = Problem::new(format!("{} was not written by `schedule install`", path.display()));
            let is_ours = !path.is_symlink() && text.as_ref().is_none_or(|text| text.contains(MARK));
            ensure!(is_ours, foreign.hint("it stays as it is; to replace it, stop that timer and move the file away"));
            Ok(text)
        };
        self.files.iter().map(read).collect()
    }

    pub fn installation(&self) -> Result<Option<Installation>> {
        let found = self.found()?;
        let Some(((path, _), _)) = self.files.iter().zip(&found).find(|(_, text)| text.is_some()) else {
            return Ok(None);
        };
        let is_current = self.files.iter().zip(&found).all(|((_, wanted), text)| text.as_ref() == Some(wanted));
        Ok(Some(Installation { since: Stat::of(path)?.modified, is_current }))
    }

    pub fn write(&self) -> Result<()> {
        self.files.iter().try_for_each(|(path, text)| {
            let made = path.parent().map_or(Ok(()), |folder| create_dirs(folder, 0o755));
            let written = made.and_then(|()| replace(&Place::of_file(path), &(self.encode)(text), 0o644));
            written.with_context(|| format!("cannot write {}", path.display()))
        })
    }

    /// Also after a change of the files, which launchd reads only when it loads them.
    pub fn activate(&self) -> Result<()> {
        let _ = run(&self.stop);
        self.start.iter().chain([&self.ask]).try_for_each(run)
    }

    pub fn remove(&self) -> Result<()> {
        // Stopping what does not run fails too, and is no matter.
        run(&self.stop).or_else(|error| if self.require_active().is_ok() { Err(error) } else { Ok(()) })?;
        self.files.iter().try_for_each(|(path, _)| {
            Place::of_file(path).remove().map(drop).with_context(|| format!("cannot remove {}", path.display()))
        })
    }

    pub fn require_active(&self) -> Result<()> {
        run(&self.ask)
    }

    pub fn note_that_applies(&self) -> Option<Problem> {
        let says_yes = |call| output_of(call).is_ok_and(|output| output.stdout.trim_ascii() == b"yes");
        self.note.clone().filter(|_| !self.unless.as_ref().is_some_and(says_yes))
    }
}

pub struct Installation {
    pub since: Millis,
    /// Whether the files are what would be written now.
    pub is_current: bool,
}

fn call(words: &[&str]) -> Call {
    words.iter().map(|&word| word.into()).collect()
}

fn output_of(call: &Call) -> Result<std::process::Output> {
    let output = Command::new(&call[0]).args(&call[1..]).stdin(Stdio::null()).output();
    output.with_context(|| format!("cannot run {}", call[0]))
}

fn run(call: &Call) -> Result<()> {
    let output = output_of(call)?;
    let said = String::from_utf8_lossy(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
    ensure!(output.status.success(), "`{}` says: {}", call.join(" "), said.lines().next().unwrap_or("no"));
    Ok(())
}

fn xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    fn shown(timer: &Timer) -> String {
        let files = timer.files.iter().map(|(path, text)| format!("==> {} <==\n{text}", path.display()));
        let calls = timer.start.iter().chain([&timer.ask, &timer.stop]).map(|call| format!("$ {}\n", call.join(" ")));
        files.chain(calls).collect()
    }

    fn job(program: &str, home: &str) -> Job {
        Job { command: call(&[program, "clean", "--home", home]), variables: vec![("CODEX_HOME".into(), home.into())] }
    }

    #[test]
    #[cfg(unix)]
    fn launchd_gets_each_word_as_text() {
        let job = job("/opt/my tools/opencode-janitor", "/Users/R&D <1>");
        insta::assert_snapshot!(shown(&launchd::timer("/Users/ann".as_ref(), &job, "501")));
    }

    #[test]
    #[cfg(unix)]
    fn the_task_scheduler_gets_each_word_as_text() {
        let job = job(r"C:\Program Files\opencode-janitor.exe", r"D:\R&D homes\");
        insta::assert_snapshot!(shown(&task_scheduler::timer("C:/Users/ann".as_ref(), &job, "ann").unwrap()));
    }

    #[test]
    fn the_task_scheduler_is_not_given_what_it_would_expand() {
        assert!(task_scheduler::timer("C:/Users/ann".as_ref(), &job("a.exe", r"D:\50%"), "ann").is_ok());
        assert!(task_scheduler::timer("C:/Users/ann".as_ref(), &job("a.exe", r"D:\%TEMP%"), "ann").is_err());
    }
}
