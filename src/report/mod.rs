//! What the user sees. Results go to stdout and the rest to stderr; users' text is never sent raw.

pub mod history;
pub mod html;
pub mod markdown;
pub mod messages;
pub mod metrics;
pub mod pass;
pub mod scan;
pub mod search;
pub mod sessions;
pub mod show;
pub mod skills;
mod table;

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;

pub use table::Table;

use crate::error::Problem;
use crate::survey::{Level, Notice};
use crate::text::{inert_json, one_line};

static HAS_PRINTED: AtomicBool = AtomicBool::new(false);

pub fn has_printed() -> bool {
    HAS_PRINTED.load(Ordering::Relaxed)
}

/// Prints a result. A closed pipe is no error: the reader has what it wanted.
pub fn print(text: &str) -> anyhow::Result<()> {
    HAS_PRINTED.store(true, Ordering::Relaxed);
    match std::io::stdout().write_all(text.as_bytes()).and_then(|()| std::io::stdout().flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(anyhow::anyhow!("cannot write to stdout: {error}"))
        }
        _ => Ok(()),
    }
}

/// Prints one JSON document on one line, with the version that every document has.
pub fn print_json(body: impl Serialize) -> anyhow::Result<()> {
    #[derive(Serialize)]
    struct Document<T> {
        version: u32,
        #[serde(flatten)]
        body: T,
    }
    print(&inert_json(&(serde_json::to_string(&Document { version: 1, body })? + "\n")))
}

/// A line on stderr. One that cannot be written must not stop the work.
pub fn say(line: &str) {
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn say_problem(level: Level, problem: &Problem) {
    let label = match level {
        Level::Note => "note",
        Level::Warning => "warning",
        Level::Error => "error",
    };
    say(&format!("{label}: {}", one_line(&problem.message)));
    if let Some(hint) = &problem.hint {
        say(&format!("  hint: {}", hint.split("\n  ").map(one_line).collect::<Vec<_>>().join("\n    ")));
    }
}

pub fn say_notices(notices: &[Notice]) {
    notices.iter().for_each(|notice| say_problem(notice.level, &notice.problem));
}
