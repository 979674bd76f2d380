//! Reporting progress, both to the user and to the processes that wait for this one.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use crate::model::Remark;

/// An event for the progress display.
#[derive(Clone, Copy)]
pub enum Step {
    /// A task, and the share of it that is done, from 0 to 1.
    Reached(Remark, f64),
    /// The task is over.
    Ended,
    /// The janitor is waiting, for this reason.
    Waiting(Remark),
}

type Listener = Box<dyn FnMut(Step) + Send>;

static LISTENER: Mutex<Option<Listener>> = Mutex::new(None);

static TICKS: AtomicU64 = AtomicU64::new(0);

/// Records that some work was done. Reading and writing are noticed without this.
pub fn tick() {
    TICKS.fetch_add(1, Ordering::Relaxed);
}

/// The counters that grow when this process gets something done.
#[derive(PartialEq, Eq)]
struct Activity {
    ticks: u64,
    input_and_output: u64,
}

impl Activity {
    fn now() -> Self {
        Self { ticks: TICKS.load(Ordering::Relaxed), input_and_output: crate::sys::process::work_done() }
    }
}

/// Starts a thread that calls `notify` after each second in which this process got something done.
/// The thread ends when `notify` returns `None`.
pub fn on_each_advance(notify: impl FnMut() -> Option<()> + Send + 'static) {
    // If the thread cannot be started, the processes that wait for this one only give up sooner.
    let _ = std::thread::Builder::new().spawn(move || watch_activity(notify));
}

fn watch_activity(mut notify: impl FnMut() -> Option<()>) {
    let mut previous = None;
    loop {
        std::thread::sleep(Duration::from_secs(1));
        let current = Some(Activity::now());
        if current == previous {
            continue;
        }
        previous = current;
        if notify().is_none() {
            return;
        }
    }
}

/// Sends every [`Step`] to `listener` from now on.
pub fn listen(listener: impl FnMut(Step) + Send + 'static) {
    if let Ok(mut current) = LISTENER.lock() {
        *current = Some(Box::new(listener));
    }
}

/// Passes a step on to the listener, if there is one.
pub fn tell(step: Step) {
    if let Ok(mut current) = LISTENER.lock()
        && let Some(listener) = current.as_mut()
    {
        listener(step);
    }
}

/// The progress of one task. Dropping it ends the task's display.
pub struct Progress {
    label: Remark,
    done: u64,
    total: u64,
}

impl Progress {
    /// Starts a task that has `total` units of work.
    pub fn start(label: Remark, total: u64) -> Self {
        Self { label, done: 0, total: total.max(1) }
    }

    /// Reports that `done` units are finished in all.
    pub fn reach(&mut self, done: u64) {
        let done = done.min(self.total);
        if done != self.done {
            self.done = done;
            tick();
        }
        tell(Step::Reached(self.label, done as f64 / self.total as f64));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        tell(Step::Ended);
    }
}
