//! Signs of progress, for the user and for the processes that wait for this one.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

#[derive(Clone, Copy)]
pub enum Step {
    /// A task, and the share of it that is done.
    Reached(crate::model::Remark, f64),
    Ended,
    /// Why nothing moves.
    Waiting(crate::model::Remark),
}

type Listener = Box<dyn FnMut(Step) + Send>;

static LISTENER: Mutex<Option<Listener>> = Mutex::new(None);

static TICKS: AtomicU64 = AtomicU64::new(0);

/// Counts work that reads and writes nothing.
pub fn tick() {
    TICKS.fetch_add(1, Ordering::Relaxed);
}

/// Calls `tell` from a thread after each second in which this process got something done, until it returns `None`.
pub fn on_each_advance(mut tell: impl FnMut() -> Option<()> + Send + 'static) {
    let watch = move || {
        let mut last = None;
        loop {
            std::thread::sleep(Duration::from_secs(1));
            let now = Some((TICKS.load(Ordering::Relaxed), crate::sys::process::work_done()));
            if std::mem::replace(&mut last, now) != now && tell().is_none() {
                return;
            }
        }
    };
    // Without the thread, those who wait only give up sooner.
    let _ = std::thread::Builder::new().spawn(watch);
}

/// Sends all progress to `listener` from now on.
pub fn listen(listener: impl FnMut(Step) + Send + 'static) {
    if let Ok(mut slot) = LISTENER.lock() {
        *slot = Some(Box::new(listener));
    }
}

pub fn tell(step: Step) {
    if let Ok(Some(listener)) = LISTENER.lock().as_deref_mut() {
        listener(step);
    }
}

pub struct Progress {
    label: crate::model::Remark,
    done: u64,
    total: u64,
}

impl Progress {
    pub fn start(label: crate::model::Remark, total: u64) -> Self {
        Self { label, done: 0, total: total.max(1) }
    }

    pub fn reach(&mut self, done: u64) {
        let done = done.min(self.total);
        if std::mem::replace(&mut self.done, done) != done {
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
