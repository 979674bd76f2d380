//! Passes in a child process, which is this program again with the same arguments.
//!
//! A pass may be killed at any moment, so stopping one needs no cooperation. Nothing that goes wrong in it, not even
//! running out of memory or a mount that hangs, reaches the parent, which never touches the home.

use std::io::{Read, Write};
use std::process::Child;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::model::units::Age;
use crate::sys::{self, Home, process, progress};

const VARIABLE: &str = "OPENCODE_JANITOR_CHILD";
const LONGEST_STALL: Age = Age(20_000);
/// For a child that has been killed to let go of its locks, and for one that only has to write a line.
const MOMENT: Age = Age(2_000);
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
}

#[derive(Serialize, Deserialize)]
pub struct Assignment {
    parent: u32,
    pub role: Role,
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
        process::end_with_parent(assignment.parent);
        if let Ok(mut parent) = process::line_to_parent() {
            progress::on_each_advance(move || parent.write_all(b".").ok());
        }
        Some(assignment)
    }

    /// Tells other janitors that the parent is about to become the agent. The command itself holds nothing of ours.
    pub fn announce_start(&self, home: &Home) {
        let holder = command(&Self { parent: self.parent, role: Role::StartSign });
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
    pub gives_up_on_a_stall: bool,
    pub timeout: Option<Age>,
}

/// Makes a pass in a child. If that does not come to its end, a second one puts it on record, and this says how.
pub fn pass(is_first: bool, limits: Limits) -> Result<(), String> {
    supervise(Role::Pass { is_first }, limits).inspect_err(|how| record_failure(&format!("the pass {how}")))
}

pub fn record_failure(message: &str) {
    let _ = supervise(Role::Aftermath(message.into()), Limits { timeout: Some(MOMENT), ..Limits::default() });
}

fn supervise(role: Role, limits: Limits) -> Result<(), String> {
    let (sender, heartbeats) = mpsc::channel();
    let start = || -> std::io::Result<Child> {
        let (mut pipe, childs_end) = std::io::pipe()?;
        let mut command = command(&Assignment { parent: std::process::id(), role });
        let listen = move || while pipe.read(&mut [0; 64]).is_ok_and(|count| count > 0) && sender.send(()).is_ok() {};
        std::thread::Builder::new().spawn(listen)?;
        command.args(std::env::args_os().skip(1)).stdin(childs_end).spawn()
    };
    let (mut child, started) = (start().map_err(|error| format!("could not start: {error}"))?, Instant::now());
    loop {
        let left = limits.timeout.map_or(Duration::MAX, |timeout| timeout.duration().saturating_sub(started.elapsed()));
        let patience = if limits.gives_up_on_a_stall { LONGEST_STALL.duration() } else { Duration::MAX };
        match heartbeats.recv_timeout(left.min(patience)) {
            Ok(()) => {}
            Err(RecvTimeoutError::Disconnected) => return how_it_ended(child),
            Err(RecvTimeoutError::Timeout) => {
                // One that is stuck in the kernel may never end, so it is not waited for to the last.
                let _ = child.kill();
                if (0..2).any(|_| heartbeats.recv_timeout(MOMENT.duration()) == Err(RecvTimeoutError::Disconnected)) {
                    let _ = child.wait();
                }
                return Err(match limits.timeout.filter(|_| left <= patience) {
                    Some(timeout) => format!("was stopped after {timeout}"),
                    None => format!("was stopped after {LONGEST_STALL} without progress"),
                });
            }
        }
    }
}

fn how_it_ended(mut child: Child) -> Result<(), String> {
    // With SIGCHLD ignored, the wait lasts until the child ends and then has no status to give.
    child.wait().ok().filter(|status| !status.success()).map_or(Ok(()), |status| Err(process::failure(status)))
}
