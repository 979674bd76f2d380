//! Passes in a child process, which is this program again with the same arguments.
//!
//! A pass may be killed at any moment, so stopping one needs no cooperation. Nothing that goes wrong in it, not even
//! running out of memory or a mount that hangs, reaches the parent, which never touches the home.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::Child;
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::Exit;
use super::health::HomeHealth;
use crate::model::Problem;
use crate::model::units::{Age, Millis};
use crate::sys::{self, Home, process, progress};
use crate::ui::report::metrics::Reading;

const VARIABLE: &str = "OPENCODE_JANITOR_CHILD";
/// For a pass that an agent's start waits for.
pub const LONGEST_STALL: Age = Age(20_000);
/// For a child that has been killed to let go of its locks, and for one that only has to write a line.
const MOMENT: Age = Age(2_000);
const PULSE: Duration = Duration::from_secs(1);
/// An agent that has not opened its database by then is not booting.
const LONGEST_BOOT: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub enum Role {
    Pass {
        is_first: bool,
    },
    /// Puts on record that the pass failed in this way.
    Aftermath(String),
    /// Holds the sign of a start for as long as the started command lives.
    StartSign,
    /// Says how the last pass in its home went.
    Health,
}

/// What a child tells its parent, one to a line.
#[derive(Serialize, Deserialize)]
pub enum Word {
    Progress,
    /// The policy file's, which the parent does not read.
    Timeout(Millis),
    Reading(Reading),
    Health(HomeHealth),
    /// Why the child for one of many homes has not begun.
    Refused(Problem),
    /// The child's stdout, which has a pipe of its own.
    Output(Vec<u8>),
}

static PARENT: Mutex<Option<Box<dyn Write + Send>>> = Mutex::new(None);

pub fn tell_parent(word: &Word) -> Option<()> {
    let line = serde_json::to_string(word).ok()? + "\n";
    PARENT.lock().ok()?.as_mut()?.write_all(line.as_bytes()).ok()
}

#[derive(Serialize, Deserialize)]
pub struct Assignment {
    parent: u32,
    pub role: Role,
    /// The one of many homes that is this child's.
    pub home: Option<OsString>,
}

impl Assignment {
    /// What the parent wants of this process, if it is such a child.
    pub fn take() -> Option<Self> {
        let assignment: Self = serde_json::from_str(&std::env::var(VARIABLE).ok()?).ok()?;
        if let Role::StartSign = assignment.role {
            let started = Instant::now();
            while process::is_alive(assignment.parent) && started.elapsed() < LONGEST_BOOT {
                std::thread::sleep(Duration::from_millis(20));
            }
            std::process::exit(0);
        }
        assignment.end_with_parent();
        if let (Ok(line), Ok(mut parent)) = (process::line_to_parent(), PARENT.lock()) {
            *parent = Some(Box::new(line));
            progress::on_each_advance(|| tell_parent(&Word::Progress));
        }
        Some(assignment)
    }

    /// The kernel forgets this request when a process changes its user.
    pub fn end_with_parent(&self) {
        process::end_with_parent(self.parent);
    }

    /// Tells other janitors that the parent is about to become the agent. The command itself holds nothing of ours.
    pub fn announce_start(&self, home: &Home) {
        let holder = command(&Self { parent: self.parent, role: Role::StartSign, home: None });
        // Without the sign the agent still starts, and is only as exposed as one that was started without us.
        let _ = process::leave_running(holder, &sys::announce_start(home.shared_folders()));
    }
}

fn command(assignment: &Assignment) -> std::process::Command {
    let mut command = process::this_program();
    command.env(VARIABLE, serde_json::to_string(assignment).unwrap_or_default());
    command
}

#[derive(Clone, Copy, Default)]
pub struct Limits {
    /// How long the child may show no progress.
    pub stall: Option<Age>,
    pub timeout: Option<Age>,
}

#[derive(Clone, Copy, Default)]
pub struct Job<'a> {
    pub home: Option<&'a Path>,
    /// Whether the child's stdout is the parent's to print.
    pub keeps_output: bool,
    pub limits: Limits,
}

pub struct Ending {
    /// Or how the child failed to come to its end.
    pub exit: Result<Exit, String>,
    pub output: Vec<u8>,
    pub reading: Option<Reading>,
    health: Option<HomeHealth>,
    pub refusal: Option<Problem>,
}

/// Makes a pass in a child. If that does not come to its end, a second one puts it on record.
pub fn pass(job: Job, is_first: bool) -> Ending {
    let ending = supervise(Role::Pass { is_first }, job);
    match &ending.exit {
        Ok(_) => ending,
        Err(how) => Ending { exit: ending.exit.clone(), ..record_failure(&format!("the pass {how}"), job) },
    }
}

pub fn record_failure(message: &str, job: Job) -> Ending {
    supervise(Role::Aftermath(message.into()), Job { limits: Limits { stall: None, timeout: Some(MOMENT) }, ..job })
}

/// Asks a child, which has only the rights of the home's owner. The error says why it has no answer.
pub fn health_of(home: &Path) -> Result<HomeHealth, String> {
    let limits = Limits { stall: Some(LONGEST_STALL), timeout: None };
    let ending = supervise(Role::Health, Job { home: Some(home), keeps_output: true, limits });
    ending.exit.map_err(|how| format!("the check {how}"))?;
    if let Some(refusal) = ending.refusal {
        return Err(refusal.message);
    }
    ending.health.ok_or_else(|| "the check gave no answer".into())
}

fn start(role: Role, job: Job) -> std::io::Result<(Child, mpsc::Receiver<Word>)> {
    let ((pipe, childs_end), (sender, words)) = (std::io::pipe()?, mpsc::channel());
    let mut command = command(&Assignment { parent: std::process::id(), role, home: job.home.map(Into::into) });
    if job.keeps_output {
        let ((mut stdout, childs_stdout), sender) = (std::io::pipe()?, sender.clone());
        command.stdout(childs_stdout);
        std::thread::Builder::new().spawn(move || {
            let mut output = Vec::new();
            stdout.read_to_end(&mut output).ok().and_then(|_| sender.send(Word::Output(output)).ok())
        })?;
    }
    let lines = BufReader::new(pipe).lines().map_while(Result::ok);
    let mut heard = lines.filter_map(|line| serde_json::from_str(&line).ok());
    std::thread::Builder::new().spawn(move || heard.try_for_each(|word| sender.send(word).ok()))?;
    Ok((command.args(std::env::args_os().skip(1)).stdin(childs_end).spawn()?, words))
}

fn supervise(role: Role, job: Job) -> Ending {
    let (Limits { stall, mut timeout }, mut output, mut reading) = (job.limits, Vec::new(), None);
    let mut health = None;
    let mut refusal = None;
    let follow = |(mut child, words): (Child, mpsc::Receiver<Word>)| {
        let (started, mut last_heard) = (Instant::now(), Instant::now());
        loop {
            let left = timeout.map_or(Duration::MAX, |timeout| timeout.duration().saturating_sub(started.elapsed()));
            let lock_timeout =
                stall.map_or(Duration::MAX, |stall| stall.duration().saturating_sub(last_heard.elapsed()));
            // One home's stall is this process's to end, and must not look like its own to a parent.
            let nap = if job.home.is_some() { PULSE } else { Duration::MAX };
            progress::tick();
            match words.recv_timeout(left.min(lock_timeout).min(nap)) {
                Err(RecvTimeoutError::Timeout) if nap < left.min(lock_timeout) => {}
                Ok(Word::Progress) => last_heard = Instant::now(),
                Ok(Word::Timeout(millis)) => timeout = timeout.or(Some(Age(millis))),
                Ok(Word::Reading(told)) => reading = Some(told),
                Ok(Word::Health(told)) => health = Some(told),
                Ok(Word::Refused(problem)) => refusal = Some(problem),
                Ok(Word::Output(printed)) => output = printed,
                Err(RecvTimeoutError::Disconnected) => return how_it_ended(child),
                Err(RecvTimeoutError::Timeout) => {
                    // One that is stuck in the kernel may never end, so it is not waited for to the last.
                    let _ = child.kill();
                    if std::iter::repeat_with(|| words.recv_timeout(MOMENT.duration())).find_map(Result::err)
                        == Some(RecvTimeoutError::Disconnected)
                    {
                        let _ = child.wait();
                    }
                    return Err(match (timeout.filter(|_| left <= lock_timeout), stall) {
                        (None, Some(stall)) => format!("was stopped after {stall} without progress"),
                        (timeout, _) => format!("was stopped after {}", timeout.unwrap_or(MOMENT)),
                    });
                }
            }
        }
    };
    let exit = start(role, job).map_err(|error| format!("could not start: {error}")).and_then(follow);
    Ending { exit, output, reading, health, refusal }
}

fn how_it_ended(mut child: Child) -> Result<Exit, String> {
    // With SIGCHLD ignored, the wait lasts until the child ends and then has no status to give.
    let Ok(status) = child.wait() else { return Ok(Exit::Done) };
    let mut ours = [Exit::Done, Exit::Failed, Exit::Usage, Exit::AgentIsRunning].into_iter();
    ours.find(|exit| status.code() == Some(*exit as i32)).ok_or_else(|| process::failure(status))
}
