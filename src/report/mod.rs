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

use std::collections::HashSet;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;

pub use table::Table;

use crate::error::Problem;
use crate::survey::{Level, Notice};
use crate::text::{inert_json, one_line};

static HAS_PRINTED: AtomicBool = AtomicBool::new(false);

static MAY_WAIT: AtomicBool = AtomicBool::new(true);

/// For a pass that an agent's start waits for: from now on, what nobody reads is dropped.
pub fn never_wait_for_a_reader() {
    MAY_WAIT.store(false, Ordering::Relaxed);
}

fn write(mut stream: impl Write + std::os::fd::AsFd, text: &str) -> std::io::Result<()> {
    match MAY_WAIT.load(Ordering::Relaxed) {
        true => stream.write_all(text.as_bytes()).and_then(|()| stream.flush()),
        false => crate::process::write_unless_unread(stream, text.as_bytes()),
    }
}

pub fn has_printed() -> bool {
    HAS_PRINTED.load(Ordering::Relaxed)
}

/// Prints a result. A closed pipe is no error: the reader has what it wanted.
pub fn print(text: &str) -> anyhow::Result<()> {
    HAS_PRINTED.store(true, Ordering::Relaxed);
    match write(std::io::stdout(), text) {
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
    let _ = write(std::io::stderr(), &format!("{line}\n"));
}

/// Says each hint once, since one cause fails many actions.
pub fn say_all<'a>(problems: impl IntoIterator<Item = (Level, &'a Problem)>) {
    let (mut messages, mut hints) = (HashSet::new(), HashSet::new());
    for (level, problem) in problems.into_iter().filter(|(_, problem)| messages.insert(&problem.message)) {
        let hint = problem.hint.as_ref().filter(|hint| hints.insert(*hint)).cloned();
        say_problem(level, &Problem { hint, ..problem.clone() });
    }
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
    say_all(notices.iter().map(|notice| (notice.level, &notice.problem)));
}
