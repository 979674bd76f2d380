//! Progress of long work: a bar on a terminal, plain lines in a container log, nothing if it is quick.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const BAR_AFTER: Duration = Duration::from_millis(300);
const LINE_EVERY: Duration = Duration::from_secs(5);

/// Takes a task's label and the share of it that is done.
pub type Listener = Box<dyn Fn(&str, f64) + Send>;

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
            let now = Some((TICKS.load(Ordering::Relaxed), crate::process::work_done()));
            if std::mem::replace(&mut last, now) != now && tell().is_none() {
                return;
            }
        }
    };
    // Without the thread, those who wait only give up sooner.
    let _ = std::thread::Builder::new().spawn(watch);
}

/// Sends all progress to `listener` instead of stderr, for a screen that draws its own.
pub fn redirect(listener: Option<Listener>) {
    if let Ok(mut slot) = LISTENER.lock() {
        *slot = listener;
    }
}

/// Says why nothing moves.
pub fn waiting(why: &str) {
    match LISTENER.lock().as_deref() {
        Ok(Some(listener)) => listener(why, 0.0),
        _ => crate::report::say(why),
    }
}

pub struct Progress {
    label: &'static str,
    done: u64,
    total: u64,
    on_terminal: bool,
    last_shown: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn start(label: &'static str, total: u64) -> Self {
        let on_terminal = std::io::stderr().is_terminal();
        Self { label, done: 0, total: total.max(1), on_terminal, last_shown: Instant::now(), bar: None }
    }

    pub fn reach(&mut self, done: u64) {
        let done = done.min(self.total);
        if std::mem::replace(&mut self.done, done) != done {
            tick();
        }
        if let Ok(Some(listener)) = LISTENER.lock().as_deref() {
            listener(self.label, done as f64 / self.total as f64);
        } else if self.on_terminal && self.last_shown.elapsed() > BAR_AFTER {
            self.bar.get_or_insert_with(|| bar(self.label, self.total)).set_position(done);
        } else if self.last_shown.elapsed() > LINE_EVERY {
            self.last_shown = Instant::now();
            // A log that is not read must not stop the work.
            let line = format!("{}: {}%\n", self.label, done * 100 / self.total);
            let _ = crate::process::write_unless_unread(std::io::stderr(), line.as_bytes());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}

fn bar(label: &'static str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%").expect("the template is valid");
    ProgressBar::new(total).with_style(style).with_message(label)
}
