//! The thread that reads and changes the home. There is only one, because closing a database anywhere in a
//! process drops all of that process's locks on it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use super::Event;
use super::inventory::Inventory;
use super::sheets::preview::Preview;
use crate::agents::AgentId;
use crate::error::Problem;
use crate::janitor::Janitor;
use crate::pass::Pass;
use crate::plan::Policy;
use crate::progress;
use crate::restore::{self, Restoration, Wanted};

pub enum Job {
    Survey(Policy),
    Preview(AgentId, String),
    Clean(Policy),
    Restore { sessions: Vec<String>, live: bool },
}

pub enum Answer {
    Progress(String, f64),
    Surveyed(Inventory),
    Previewed(String, Result<Preview, Problem>),
    Done(Deed),
}

/// What came of one confirmation.
pub enum Deed {
    Cleaned(Pass),
    Restored(Restoration),
    Failed(Problem),
}

pub fn start(janitor: &Janitor, events: Sender<Event>) -> Sender<Job> {
    let (jobs, queue) = mpsc::channel();
    let (home, archive) = (janitor.home.clone(), janitor.archive.folder().to_owned());
    let selection = janitor.selection.clone();
    let for_progress = events.clone();
    progress::redirect(Some(Box::new(move |label, share| {
        let _ = for_progress.send(Event::Answer(Answer::Progress(label.into(), share)));
    })));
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
        let _ = events.send(Event::Answer(answer(janitor, job)));
    }
}

fn answer(janitor: &Janitor, job: Job) -> Answer {
    let done = |deed: anyhow::Result<Deed>| Answer::Done(deed.unwrap_or_else(|error| Deed::Failed((&error).into())));
    match job {
        Job::Survey(policy) => Answer::Surveyed(Inventory::take(janitor, &policy)),
        Job::Preview(agent, id) => {
            let preview = Preview::read(janitor, agent, &id).map_err(|error| (&error).into());
            Answer::Previewed(id, preview)
        }
        Job::Clean(policy) => done(Pass::carry_out(janitor, &policy, "pick").map(Deed::Cleaned)),
        Job::Restore { sessions, live } => {
            done(restore::restore(janitor, &Wanted::Sessions(&sessions), live).map(Deed::Restored))
        }
    }
}
