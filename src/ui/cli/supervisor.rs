//! The parent's side of a pass in a child process: it starts the child, listens to it, and stops it if it hangs.
//!
//! A pass may be killed at any moment, so stopping one needs no cooperation. The parent never touches the home, so
//! nothing that goes wrong in the child reaches it, not even running out of memory or a mount that hangs.

use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::path::Path;
use std::process::Child;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::Exit;
use super::child::{Assignment, Message, Role};
use super::health::HomeHealth;
use crate::model::units::Age;
use crate::model::{Phrase, Problem};
use crate::sys::{process, progress};
use crate::ui::report::homes::Overview;
use crate::ui::report::metrics::Reading;
use crate::ui::wording::phrase;

/// How long a child may show no progress if somebody is waiting for it, such as an agent's start.
pub const SHORT_STALL: Age = Age(20_000);
/// How long it may do so otherwise. Only a child that hangs for good is given up then.
pub const LONG_STALL: Age = Age(600_000);
/// The time that a killed child gets to release its locks, and that a child gets to record a failure.
const GRACE_PERIOD: Age = Age(2_000);
/// How often the parent of many homes shows its own parent that it is alive.
const HEARTBEAT: Duration = Duration::from_secs(1);

/// How a child is to be run.
#[derive(Clone, Copy, Default)]
pub struct Job<'a> {
    /// The home to work on, if it is one of many.
    pub home: Option<&'a Path>,
    /// Whether the child's stdout goes to [`Results::output`], and not to our own stdout.
    pub captures_output: bool,
    /// How long the child may show no progress.
    pub max_stall: Option<Age>,
    /// How long the child may take in all.
    pub timeout: Option<Age>,
}

/// How a child ended, and what it handed in.
pub struct Ending {
    /// The child's exit status. The error says why it has none, in words that follow "the pass".
    pub exit: Result<Exit, Phrase>,
    pub results: Results,
}

/// What a child has sent to its parent.
#[derive(Default)]
pub struct Results {
    pub output: Vec<u8>,
    pub metrics: Option<Reading>,
    pub overview: Option<Overview>,
    pub refusal: Option<Problem>,
    health: Option<HomeHealth>,
}

/// Makes a pass in a child. If that does not come to its end, a second child puts the failure on record.
pub fn pass(job: Job, role: Role) -> Ending {
    let mut ending = supervise(role, job);
    if let Err(cause) = &ending.exit {
        ending.results = record_failure(&format!("the pass {cause}"), job).results;
    }
    ending
}

/// Has a child put a failure on record in the home, for `history` and `health`.
pub fn record_failure(message: &str, job: Job) -> Ending {
    let job = Job { max_stall: None, timeout: Some(GRACE_PERIOD), ..job };
    supervise(Role::RecordFailure(message.into()), job)
}

/// Asks a child, which has only the rights of the home's owner. The error says why it has no answer.
pub fn health_of(home: &Path) -> Result<HomeHealth, String> {
    let job = Job { home: Some(home), captures_output: true, max_stall: Some(SHORT_STALL), timeout: None };
    let Ending { exit, results } = supervise(Role::Health, job);
    if let Err(cause) = exit {
        return Err(format!("the check {cause}"));
    }
    if let Some(refusal) = results.refusal {
        return Err(refusal.to_string());
    }
    results.health.ok_or_else(|| "the check gave no answer".into())
}

fn supervise(role: Role, job: Job) -> Ending {
    let mut results = Results::default();
    let exit = match RunningChild::start(role, job) {
        Ok(child) => child.follow(job, &mut results),
        Err(error) => Err(phrase!("homes-cannot-start", error)),
    };
    Ending { exit, results }
}

struct RunningChild {
    process: Child,
    /// The channel closes when the child has closed its pipes, which it does by ending.
    messages: Receiver<Message>,
}

impl RunningChild {
    fn start(role: Role, job: Job) -> io::Result<Self> {
        let assignment = Assignment { parent: std::process::id(), role, home: job.home.map(Into::into) };
        let mut command = assignment.command();
        command.args(std::env::args_os().skip(1));

        // The child writes its messages to the pipe that it gets as its stdin.
        let (message_reader, message_writer) = io::pipe()?;
        command.stdin(message_writer);
        let (sender, messages) = mpsc::channel();
        if job.captures_output {
            let (output_reader, output_writer) = io::pipe()?;
            command.stdout(output_writer);
            let sender = sender.clone();
            std::thread::Builder::new().spawn(move || forward_output(output_reader, &sender))?;
        }
        std::thread::Builder::new().spawn(move || forward_messages(message_reader, &sender))?;
        Ok(Self { process: command.spawn()?, messages })
    }

    /// Collects the child's messages until it ends, or until it has to be stopped.
    fn follow(self, job: Job, results: &mut Results) -> Result<Exit, Phrase> {
        let started = Instant::now();
        let mut last_progress = started;
        let mut timeout = job.timeout;
        // It is for this process to end the stall of one home. To our own parent, that must not look like our stall.
        let heartbeat = if job.home.is_some() { HEARTBEAT } else { Duration::MAX };
        loop {
            let until_timeout = time_left(timeout, started);
            let until_stall = time_left(job.max_stall, last_progress);
            let until_limit = until_timeout.min(until_stall);
            progress::tick();
            match self.messages.recv_timeout(until_limit.min(heartbeat)) {
                Ok(Message::Progress) => last_progress = Instant::now(),
                Ok(Message::Timeout(millis)) => timeout = timeout.or(Some(Age(millis))),
                Ok(Message::Metrics(reading)) => results.metrics = Some(reading),
                Ok(Message::Overview(overview)) => results.overview = Some(overview),
                Ok(Message::Health(health)) => results.health = Some(health),
                Ok(Message::Refused(problem)) => results.refusal = Some(problem),
                Ok(Message::Output(output)) => results.output = output,
                Err(RecvTimeoutError::Disconnected) => return self.wait(),
                Err(RecvTimeoutError::Timeout) if heartbeat < until_limit => {}
                Err(RecvTimeoutError::Timeout) => {
                    self.kill();
                    if until_stall < until_timeout
                        && let Some(max_stall) = job.max_stall
                    {
                        return Err(phrase!("homes-stalled", max_stall));
                    }
                    return Err(phrase!("homes-timed-out", limit = timeout.unwrap_or(GRACE_PERIOD)));
                }
            }
        }
    }

    fn wait(mut self) -> Result<Exit, Phrase> {
        // With SIGCHLD ignored, the wait lasts until the child ends and then has no status to give.
        let Ok(status) = self.process.wait() else { return Ok(Exit::Done) };
        status.code().and_then(Exit::from_code).ok_or_else(|| Problem::of(process::failure(status)).message)
    }

    /// A child that is stuck in the kernel may never end, so it is waited for only if it closes its pipes in time.
    fn kill(mut self) {
        let _ = self.process.kill();
        loop {
            match self.messages.recv_timeout(GRACE_PERIOD.duration()) {
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => return,
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        let _ = self.process.wait();
    }
}

/// How much is left of a limit that began at `since`.
fn time_left(limit: Option<Age>, since: Instant) -> Duration {
    match limit {
        Some(limit) => limit.duration().saturating_sub(since.elapsed()),
        None => Duration::MAX,
    }
}

fn forward_output(mut pipe: PipeReader, sender: &Sender<Message>) {
    let mut output = Vec::new();
    if pipe.read_to_end(&mut output).is_ok() {
        // Nobody listens any more if the child has been given up.
        let _ = sender.send(Message::Output(output));
    }
}

fn forward_messages(pipe: PipeReader, sender: &Sender<Message>) {
    for line in BufReader::new(pipe).lines() {
        let Ok(line) = line else { return };
        let Ok(message) = serde_json::from_str(&line) else { continue };
        if sender.send(message).is_err() {
            return;
        }
    }
}
