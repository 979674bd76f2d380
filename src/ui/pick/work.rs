//! The thread that reads and changes the home. There is only one, because closing a database anywhere in a
//! process drops all of that process's locks on it.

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

pub enum Job {
    Survey(Policy),
    Preview(AgentId, String),
    Clean(Policy),
    /// Whether the session is to be protected for good.
    Protect(String, bool),
    Restore {
        sessions: Vec<String>,
        live: bool,
    },
}

pub enum Reply {
    Progress(String, f64),
    Surveyed(Inventory),
    Previewed(String, Result<Preview, Problem>),
    Protected(String, bool),
    Done(Finished),
}

/// What came of one confirmation.
pub enum Finished {
    Cleaned(Pass),
    Restored(Restoration),
    Failed(Problem),
}

pub fn start(janitor: &Janitor, events: Sender<Event>) -> Sender<Job> {
    let (jobs, queue) = mpsc::channel();
    let (home, archive) = (janitor.home.clone(), janitor.archive.folder().to_owned());
    let selection = janitor.selection.clone();
    let for_progress = events.clone();
    progress::listen(move |step| {
        let (label, share) = match step {
            progress::Step::Reached(label, share) => (label, share),
            progress::Step::Waiting(why) => (why, 0.0),
            progress::Step::Ended => return,
        };
        let _ = for_progress.send(Event::Reply(Reply::Progress(label.into(), share)));
    });
    thread::spawn(move || {
        let work = || serve(&Janitor::new(home, Some(archive), selection), &queue, &events);
        if catch_unwind(AssertUnwindSafe(work)).is_err() {
            let _ = events.send(Event::Crash);
        }
    });
    jobs
}

fn serve(janitor: &Janitor, queue: &Receiver<Job>, events: &Sender<Event>) {
    while let Ok(mut job) = queue.recv() {
        // A preview with a job behind it is of a session that the cursor has left.
        while let Job::Preview(..) = job
            && let Ok(next) = queue.try_recv()
        {
            job = next;
        }
        let _ = events.send(Event::Reply(answer(janitor, job)));
    }
}

fn answer(janitor: &Janitor, job: Job) -> Reply {
    let done = |finished: anyhow::Result<Finished>| {
        Reply::Done(finished.unwrap_or_else(|error| Finished::Failed((&error).into())))
    };
    match job {
        Job::Survey(policy) => Reply::Surveyed(Inventory::take(janitor, &policy)),
        Job::Preview(agent, id) => {
            let preview = Preview::read(janitor, agent, &id).map_err(|error| (&error).into());
            Reply::Previewed(id, preview)
        }
        Job::Protect(id, is_protected) => match janitor.protect(&id, is_protected) {
            Ok(()) => Reply::Protected(id, is_protected),
            Err(error) => done(Err(error)),
        },
        Job::Clean(policy) => done(Pass::carry_out(janitor, &policy, "pick").map(Finished::Cleaned)),
        Job::Restore { sessions, live } => {
            done(restore::restore(janitor, &Wanted::Sessions(&sessions), live, |_| {}).map(Finished::Restored))
        }
    }
}
