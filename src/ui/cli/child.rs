//! The child's side of a pass in a child process: what it is asked to do, and what it tells its parent.
//!
//! The child is this program again, with the same arguments. The parent's side is in `supervisor.rs`.

use std::ffi::OsString;
use std::io::Write;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::health::HomeHealth;
use crate::model::Problem;
use crate::model::units::Millis;
use crate::sys::{self, Home, process, progress};
use crate::ui::report::homes::Overview;
use crate::ui::report::metrics::Reading;

/// The variable that holds a child's [`Assignment`], as JSON.
const ASSIGNMENT_VARIABLE: &str = "OPENCODE_JANITOR_CHILD";
/// An agent that has not opened its database after this long is no longer taken to be starting.
const LONGEST_AGENT_START: Duration = Duration::from_secs(60);
/// How often the holder of a start lock checks that the started command is still there.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// What a child is for.
#[derive(Serialize, Deserialize)]
pub enum Role {
    /// Makes a pass. Under `watch`, only the first one repeats the notices of earlier passes.
    Pass { is_first: bool },
    /// Puts on record that a pass failed, with this message.
    RecordFailure(String),
    /// Holds the lock that tells other janitors that an agent is starting.
    HoldStartLock,
    /// Says how the last pass in its home went.
    Health,
}

impl Role {
    pub const FIRST_PASS: Self = Self::Pass { is_first: true };
}

/// What a child tells its parent. Each message is one line of JSON.
#[derive(Serialize, Deserialize)]
pub enum Message {
    /// The work has advanced, so the child does not hang.
    Progress,
    /// The value of `--timeout`. It may come from the policy file, which the parent does not read.
    Timeout(Millis),
    /// The metrics of one of many homes.
    Metrics(Reading),
    Health(HomeHealth),
    /// The row of one of many homes in the table of `scan --homes`.
    Overview(Overview),
    /// Why the child for one of many homes has not begun its work.
    Refused(Problem),
    /// All that the child printed on stdout. The parent reads it from a pipe of its own, and makes this message of it.
    Output(Vec<u8>),
}

static PIPE_TO_PARENT: Mutex<Option<Box<dyn Write + Send>>> = Mutex::new(None);

/// Returns `None` if there is no parent, or if the message could not be sent.
pub fn tell_parent(message: &Message) -> Option<()> {
    let line = serde_json::to_string(message).ok()? + "\n";
    let mut pipe = PIPE_TO_PARENT.lock().ok()?;
    pipe.as_mut()?.write_all(line.as_bytes()).ok()
}

/// What a parent wants of its child.
#[derive(Serialize, Deserialize)]
pub struct Assignment {
    /// The parent's process id.
    pub parent: u32,
    pub role: Role,
    /// The home to work on, if it is one of many.
    pub home: Option<OsString>,
}

impl Assignment {
    /// If this process is a child, connects it to its parent and returns its assignment.
    ///
    /// The holder of a start lock has nothing to do but wait, and never returns from here.
    pub fn take() -> Option<Self> {
        let json = std::env::var(ASSIGNMENT_VARIABLE).ok()?;
        let assignment: Self = serde_json::from_str(&json).ok()?;
        if let Role::HoldStartLock = assignment.role {
            wait_while_starting(assignment.parent);
            std::process::exit(0);
        }
        assignment.end_with_parent();
        if let Ok(pipe) = process::line_to_parent()
            && let Ok(mut pipe_to_parent) = PIPE_TO_PARENT.lock()
        {
            *pipe_to_parent = Some(Box::new(pipe));
            progress::on_each_advance(|| tell_parent(&Message::Progress));
        }
        Some(assignment)
    }

    /// Asks the system to end this process when its parent ends. The kernel forgets the request when a process
    /// changes its user, so it has to be repeated then.
    pub fn end_with_parent(&self) {
        process::end_with_parent(self.parent);
    }

    /// Tells other janitors that the parent is about to become the agent.
    ///
    /// Another child holds the lock that says so, because the agent must inherit nothing of ours.
    pub fn announce_start(&self, home: &Home) {
        let holder = Self { parent: self.parent, role: Role::HoldStartLock, home: None };
        // Without the lock the agent still starts, and is only as exposed as one that was started without us.
        let _ = process::leave_running(holder.command(), &sys::announce_start(home.shared_folders()));
    }

    /// The command that starts a child with this assignment. It has no arguments yet.
    pub fn command(&self) -> std::process::Command {
        let mut command = process::this_program();
        command.env(ASSIGNMENT_VARIABLE, serde_json::to_string(self).unwrap_or_default());
        command
    }
}

/// Waits until the process that becomes the agent has ended, or has had the time to open its database.
fn wait_while_starting(agent: u32) {
    let started = Instant::now();
    while process::is_alive(agent) && started.elapsed() < LONGEST_AGENT_START {
        std::thread::sleep(POLL_INTERVAL);
    }
}
