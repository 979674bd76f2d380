//! Has the operating system's scheduler run one command a day for the current user.
//!
//! The module for each scheduler only returns data: the files to write and the commands to run. That is why all three
//! are built and tested on every system.

pub mod facts;
mod launchd;
mod systemd;
mod task_scheduler;

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail};

use self::facts::{Scheduler, TimerFact};
use super::{SYSTEM, System, create_dirs, read_settings, replace};
use crate::model::units::Millis;
use crate::model::{Place, Problem, Stat};

/// Every file of the timer contains this line. A file without it is the user's, and is never changed or removed.
const MARK: &str = "Written by opencode-janitor schedule install. Without this line it is left alone.";
/// The hour at which the job runs. A laptop is more often switched on at noon than at night.
pub const HOUR: u8 = 12;

/// What the timer is to run.
pub struct Job {
    /// The absolute path of the program, followed by its arguments.
    pub command: Vec<String>,
    /// The name and value of each environment variable.
    pub variables: Vec<(String, String)>,
}

/// A program followed by its arguments.
type CommandLine = Vec<String>;

/// The files and commands that set up a daily job with one scheduler.
pub struct Timer {
    pub scheduler: Scheduler,
    /// The path and text of each file that defines the timer.
    pub files: Vec<(PathBuf, String)>,
    encoding: Encoding,
    /// The commands that start the timer once its files are written.
    pub start: Vec<CommandLine>,
    pub stop: CommandLine,
    /// A command that succeeds while the timer is active.
    is_active: CommandLine,
    /// A limitation of this scheduler that the user should know of.
    pub note: Option<Problem>,
    /// A command that prints "yes" if the limitation in `note` does not apply to this user.
    is_exempt_from_note: Option<CommandLine>,
}

/// How a scheduler expects its files to be encoded.
#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    /// Little-endian, with a byte order mark.
    Utf16,
}

/// The state of a timer whose files exist.
pub struct Installation {
    /// When the files were written.
    pub since: Millis,
    /// Whether the files are what would be written now.
    pub is_current: bool,
}

impl Timer {
    /// Describes the timer for this system's scheduler, and changes nothing. `home` is the current user's home.
    pub fn new(home: &Path, job: &Job) -> Result<Self> {
        // In each of the three file formats, a line break would end the value and start something else.
        let values = job.variables.iter().map(|(_, value)| value);
        for word in job.command.iter().chain(values) {
            if word.contains(char::is_control) {
                bail!(Problem::of(TimerFact::ControlCharacter { word: word.clone() }));
            }
        }
        let user = super::user_name();
        match SYSTEM {
            System::Linux => systemd::timer(home, job, &user),
            System::MacOs => Ok(launchd::timer(home, job, &user)),
            System::Windows => task_scheduler::timer(home, job, &user),
        }
    }

    /// Looks at the timer's files. Returns `None` if none exists, and fails if this program did not write one of them.
    pub fn installation(&self) -> Result<Option<Installation>> {
        let mut existing_files = Vec::new();
        let mut is_current = true;
        for (path, wanted_text) in &self.files {
            let text = read_marked_file(path)?;
            if text.is_some() {
                existing_files.push(path);
            }
            if text.as_ref() != Some(wanted_text) {
                is_current = false;
            }
        }
        let Some(path) = existing_files.first() else { return Ok(None) };
        Ok(Some(Installation { since: Stat::of(path)?.modified, is_current }))
    }

    /// Writes the timer's files. Call [`Self::installation`] first, to be sure that none of them is the user's.
    pub fn write(&self) -> Result<()> {
        for (path, text) in &self.files {
            let bytes = self.encoding.encode(text);
            write_file(path, &bytes).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    /// Starts or restarts the timer, and checks that it is active.
    pub fn activate(&self) -> Result<()> {
        // launchd reads changed files only when it loads them again. Stopping fails if the timer is not active yet.
        let _ = run(&self.stop);
        for command in &self.start {
            run(command)?;
        }
        self.require_active()
    }

    /// Stops the timer and removes its files.
    pub fn remove(&self) -> Result<()> {
        // Stopping a timer that is not active fails too. The error matters only if the timer is still active.
        if let Err(error) = run(&self.stop)
            && self.require_active().is_ok()
        {
            return Err(error);
        }
        for (path, _) in &self.files {
            Place::of_file(path).remove().with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
    }

    /// Fails unless the scheduler says that the timer is active.
    pub fn require_active(&self) -> Result<()> {
        run(&self.is_active)
    }

    /// The scheduler's limitation, unless the system says that it does not apply to this user.
    pub fn note_that_applies(&self) -> Option<Problem> {
        let note = self.note.as_ref()?;
        if let Some(command) = &self.is_exempt_from_note
            && let Ok(output) = output_of(command)
            && output.stdout.trim_ascii() == b"yes"
        {
            return None;
        }
        Some(note.clone())
    }
}

impl Encoding {
    fn encode(self, text: &str) -> Vec<u8> {
        const BYTE_ORDER_MARK: u16 = 0xfeff;
        match self {
            Self::Utf8 => text.as_bytes().to_vec(),
            Self::Utf16 => {
                let mut bytes = BYTE_ORDER_MARK.to_le_bytes().to_vec();
                bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
                bytes
            }
        }
    }
}

/// The text of one of the timer's files, if it exists. Fails if it is a link or lacks the [`MARK`].
fn read_marked_file(path: &Path) -> Result<Option<String>> {
    let text = read_settings(path, |text| Ok(text.to_owned()))?;
    let lacks_mark = text.as_ref().is_some_and(|text| !text.contains(MARK));
    if path.is_symlink() || lacks_mark {
        bail!(Problem::of(TimerFact::ForeignFile { path: path.to_owned() }));
    }
    Ok(text)
}

fn write_file(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    if let Some(folder) = path.parent() {
        create_dirs(folder, 0o755)?;
    }
    replace(&Place::of_file(path), bytes, 0o644)
}

fn command_line(words: &[&str]) -> CommandLine {
    words.iter().map(|&word| word.to_owned()).collect()
}

fn output_of(command: &CommandLine) -> Result<Output> {
    let program = &command[0];
    let output = Command::new(program).args(&command[1..]).stdin(Stdio::null()).output();
    output.with_context(|| format!("cannot run {program}"))
}

/// Runs a command. If it fails, the error quotes the first line that it printed.
fn run(command: &CommandLine) -> Result<()> {
    let output = output_of(command)?;
    if output.status.success() {
        return Ok(());
    }
    let printed = if output.stderr.is_empty() { &output.stdout } else { &output.stderr };
    let printed = String::from_utf8_lossy(printed);
    let first_line = printed.lines().next().unwrap_or("no");
    bail!("`{}` says: {first_line}", command.join(" "))
}

/// Escapes text for use between XML tags.
fn escape_xml(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(unix)]
    fn shown(timer: &Timer) -> String {
        let files = timer.files.iter().map(|(path, text)| format!("==> {} <==\n{text}", path.display()));
        let calls =
            timer.start.iter().chain([&timer.is_active, &timer.stop]).map(|call| format!("$ {}\n", call.join(" ")));
        files.chain(calls).collect()
    }

    fn job(program: &str, home: &str) -> Job {
        Job {
            command: command_line(&[program, "clean", "--home", home]),
            variables: vec![("CODEX_HOME".into(), home.into())],
        }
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
