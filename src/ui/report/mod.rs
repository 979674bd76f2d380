//! What the user sees. Results go to stdout and the rest to stderr; users' text is never sent raw.

pub mod actions;
pub mod commands;
pub mod doctor;
pub mod history;
pub mod html;
pub mod logging;
pub mod markdown;
pub mod messages;
pub mod metrics;
pub mod pass;
mod prose;
pub mod scan;
pub mod search;
pub mod sessions;
pub mod show;
pub mod skills;
mod table;
pub mod wording;

use std::collections::HashSet;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;

use crate::model::text::{inert_json, one_line};
use crate::model::{Level, Notice, Problem};
use crate::sys::process;

pub use prose::{paragraph, session_line};
pub use table::Table;

static HAS_PRINTED: AtomicBool = AtomicBool::new(false);

static MAY_WAIT: AtomicBool = AtomicBool::new(true);

/// For a pass that an agent's start waits for: from now on, what nobody reads is dropped.
pub fn never_wait_for_a_reader() {
    MAY_WAIT.store(false, Ordering::Relaxed);
}

/// Before a start, all that we print goes into the agent's log.
fn is_for_a_person() -> bool {
    MAY_WAIT.load(Ordering::Relaxed)
}

fn write(mut stream: impl Write + process::Stream, bytes: &[u8]) -> std::io::Result<()> {
    if !MAY_WAIT.load(Ordering::Relaxed) {
        return process::write_unless_unread(stream, bytes);
    }
    stream.write_all(bytes).and_then(|()| stream.flush())
}

pub fn begin_another_document() {
    HAS_PRINTED.store(false, Ordering::Relaxed);
}

pub fn has_printed() -> bool {
    HAS_PRINTED.load(Ordering::Relaxed)
}

/// Prints a result. A closed pipe is no error: the reader has what it wanted.
pub fn print(text: &str) -> anyhow::Result<()> {
    HAS_PRINTED.store(true, Ordering::Relaxed);
    match write(std::io::stdout(), text.as_bytes()) {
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
    // Half a document is worth nothing. The parent of a pass bounds the wait.
    let before = MAY_WAIT.swap(true, Ordering::Relaxed);
    let printed = print(&inert_json(&(serde_json::to_string(&Document { version: 1, body })? + "\n")));
    MAY_WAIT.store(before, Ordering::Relaxed);
    printed
}

/// Lines for the log, as they are.
pub fn say(lines: &str) {
    log::info!(target: logging::PLAIN, "{lines}");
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
    let level = match level {
        Level::Note => log::Level::Info,
        Level::Warning => log::Level::Warn,
        Level::Error => log::Level::Error,
    };
    log::log!(level, "{}", problem.message);
    if let Some(hint) = &problem.hint {
        let lines: Vec<_> = hint.split("\n  ").map(one_line).collect();
        log::log!(target: logging::PLAIN, level, "  hint: {}", lines.join("\n    "));
    }
}

pub fn say_notices(notices: &[Notice]) {
    say_all(notices.iter().map(|notice| (notice.level, &notice.problem)));
}
