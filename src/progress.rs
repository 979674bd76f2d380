//! Progress of long work: a bar on a terminal, plain lines in a container log, nothing if it is quick.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const BAR_AFTER: Duration = Duration::from_millis(300);
const LINE_EVERY: Duration = Duration::from_secs(5);

/// Takes a task's label and the share of it that is done.
pub type Listener = Box<dyn Fn(&str, f64) + Send>;

static LISTENER: Mutex<Option<Listener>> = Mutex::new(None);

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
    total: u64,
    on_terminal: bool,
    last_shown: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn start(label: &'static str, total: u64) -> Self {
        let on_terminal = std::io::stderr().is_terminal();
        Self { label, total: total.max(1), on_terminal, last_shown: Instant::now(), bar: None }
    }

    pub fn reach(&mut self, done: u64) {
        let done = done.min(self.total);
        if let Ok(Some(listener)) = LISTENER.lock().as_deref() {
            listener(self.label, done as f64 / self.total as f64);
        } else if self.on_terminal && self.last_shown.elapsed() > BAR_AFTER {
            self.bar.get_or_insert_with(|| bar(self.label, self.total)).set_position(done);
        } else if self.last_shown.elapsed() > LINE_EVERY {
            self.last_shown = Instant::now();
            // A log that cannot be written must not stop the work.
            let _ = writeln!(std::io::stderr(), "{}: {}%", self.label, done * 100 / self.total);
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
