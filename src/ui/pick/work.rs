//! The worker thread, which reads and changes the home for the screen.
//!
//! There is only one worker, because closing a database anywhere in a process drops all of that process's locks on it.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use super::Event;
use super::inventory::Inventory;
use super::sheets::preview::Preview;
use crate::engine::restore::{self, Restoration, Wanted};
use crate::engine::{Janitor, Pass};
use crate::model::{AgentId, Policy, Problem};
use crate::sys::progress;

/// What the screen asks the worker to do.
pub enum Job {
    Survey(Policy),
    Preview {
        agent: AgentId,
        session_id: String,
    },
    Clean(Policy),
    /// Protects a session from every rule, or takes that protection back.
    Protect {
        session_id: String,
        is_protected: bool,
    },
    Restore {
        sessions: Vec<String>,
        /// Whether to restore even while the agent is running.
        live: bool,
    },
}

/// What the worker sends back to the screen.
pub enum Reply {
    /// The job is still running. `share` is the part of the task that is done, from 0 to 1.
    Progress {
        task: String,
        share: f64,
    },
    Surveyed(Inventory),
    Previewed {
        session_id: String,
        preview: Result<Preview, Problem>,
    },
    Protected {
        session_id: String,
        is_protected: bool,
    },
    Done(Finished),
}

/// The result of a job that changes the home.
pub enum Finished {
    Cleaned(Pass),
    Restored(Restoration),
    Failed(Problem),
}

/// Starts the worker, and returns the channel on which it takes jobs. It sends its replies to `events`.
pub fn start(janitor: &Janitor, events: Sender<Event>) -> Sender<Job> {
    forward_progress(events.clone());

    let (jobs, queue) = mpsc::channel();
    // A `Janitor` cannot be sent to another thread, so the worker builds its own from the same settings.
    let home = janitor.home.clone();
    let archive = janitor.archive.folder().to_owned();
    let selection = janitor.selection.clone();
    thread::spawn(move || {
        let work = || serve(&Janitor::new(home, Some(archive), selection), &queue, &events);
        if catch_unwind(AssertUnwindSafe(work)).is_err() {
            send(&events, Event::Crash);
        }
    });
    jobs
}

/// Sends the progress of all work to the screen, instead of to stderr.
fn forward_progress(events: Sender<Event>) {
    progress::listen(move |step| {
        let reply = match step {
            progress::Step::Reached(task, share) => Reply::Progress { task: task.text().message.local().into(), share },
            progress::Step::Waiting(reason) => {
                Reply::Progress { task: reason.text().message.local().into(), share: 0.0 }
            }
            progress::Step::Ended => return,
        };
        send(&events, Event::Reply(Box::new(reply)));
    });
}

fn send(events: &Sender<Event>, event: Event) {
    // Sending fails only after the screen has closed, when nobody needs the event.
    let _ = events.send(event);
}

/// Runs one job after another until the screen closes.
fn serve(janitor: &Janitor, queue: &Receiver<Job>, events: &Sender<Event>) {
    let mut waiting = VecDeque::new();
    while let Some(job) = waiting.pop_front().or_else(|| queue.recv().ok()) {
        waiting.extend(queue.try_iter());
        // If a later preview is waiting, the cursor has left this one's session.
        let is_preview = |job: &Job| matches!(job, Job::Preview { .. });
        if is_preview(&job) && waiting.iter().any(is_preview) {
            continue;
        }
        let reply = match run_job(janitor, job) {
            Ok(reply) => reply,
            Err(error) => Reply::Done(Finished::Failed(Problem::from(&error))),
        };
        send(events, Event::Reply(Box::new(reply)));
    }
}

fn run_job(janitor: &Janitor, job: Job) -> anyhow::Result<Reply> {
    match job {
        Job::Survey(policy) => Ok(Reply::Surveyed(Inventory::take(janitor, &policy))),
        Job::Preview { agent, session_id } => {
            // An error is shown in the place of the preview, and does not interrupt the user.
            let preview = Preview::read(janitor, agent, &session_id).map_err(|error| Problem::from(&error));
            Ok(Reply::Previewed { session_id, preview })
        }
        Job::Protect { session_id, is_protected } => {
            janitor.protect(&session_id, is_protected)?;
            Ok(Reply::Protected { session_id, is_protected })
        }
        Job::Clean(policy) => {
            // "pick" is the command under which the journal records the run.
            let pass = Pass::carry_out(janitor, &policy, "pick")?;
            Ok(Reply::Done(Finished::Cleaned(pass)))
        }
        Job::Restore { sessions, live } => {
            // The closure drops the notices that may explain why a session was not found.
            let restoration = restore::restore(janitor, &Wanted::Sessions(&sessions), live, |_| {})?;
            Ok(Reply::Done(Finished::Restored(restoration)))
        }
    }
}
