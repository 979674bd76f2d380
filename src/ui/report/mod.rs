//! What the commands print. Results go to stdout with `print`, and everything else goes to stderr with `say`.
//!
//! Text from users' files may hold terminal control characters, so it is always escaped before it is printed.

pub mod actions;
pub mod commands;
pub mod doctor;
pub mod history;
pub mod homes;
pub mod html;
pub mod init;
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
use crate::model::{Level, Notice, Phrase, Problem};
use crate::sys::process;
use crate::ui::wording::phrase;

pub use prose::{paragraph, session_line};
pub use table::{Table, clippable, right};

/// The `version` key of every JSON document.
const JSON_VERSION: u32 = 1;

/// Whether anything of the current result has gone to stdout.
static HAS_PRINTED: AtomicBool = AtomicBool::new(false);

/// Whether a write may block until the other end of a pipe reads it.
static MAY_BLOCK: AtomicBool = AtomicBool::new(true);

/// From now on, output that nobody reads is dropped instead of blocking.
///
/// This is for a pass that runs before an agent starts, where a full pipe would keep the agent from starting.
pub fn never_wait_for_a_reader() {
    MAY_BLOCK.store(false, Ordering::Relaxed);
}

/// False in a pass that runs before an agent starts, because all of its output goes into the agent's log.
fn is_for_a_person() -> bool {
    MAY_BLOCK.load(Ordering::Relaxed)
}

fn write(mut stream: impl Write + process::Stream, bytes: &[u8]) -> std::io::Result<()> {
    if !MAY_BLOCK.load(Ordering::Relaxed) {
        return process::write_unless_unread(stream, bytes);
    }
    stream.write_all(bytes)?;
    stream.flush()
}

/// Resets [`has_printed`], for a command that prints one result after another.
pub fn begin_another_document() {
    HAS_PRINTED.store(false, Ordering::Relaxed);
}

/// Whether a result has been printed. If so, an error must not add a second JSON document.
pub fn has_printed() -> bool {
    HAS_PRINTED.load(Ordering::Relaxed)
}

/// Prints a result on stdout.
pub fn print(text: &str) -> anyhow::Result<()> {
    HAS_PRINTED.store(true, Ordering::Relaxed);
    match write(std::io::stdout(), text.as_bytes()) {
        Ok(()) => Ok(()),
        // A reader such as `head` closes the pipe once it has all that it wants.
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        Err(error) => anyhow::bail!("cannot write to stdout: {error}"),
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
    // Half a document is useless, so this write may always block. If an agent's start is waiting for this pass, the
    // parent process limits how long it waits.
    let could_block = MAY_BLOCK.swap(true, Ordering::Relaxed);
    let mut json = serde_json::to_string(&Document { version: JSON_VERSION, body })?;
    json.push('\n');
    let result = print(&inert_json(&json));
    MAY_BLOCK.store(could_block, Ordering::Relaxed);
    result
}

/// Writes lines to stderr, without a label such as "note:".
pub fn say(lines: impl Into<Phrase>) {
    log::info!(target: logging::PLAIN, "{}", logging::shown(&lines.into()));
}

/// Writes problems to stderr. Each message and each hint appears only once, because one cause can fail many actions.
pub fn say_all<'a>(problems: impl IntoIterator<Item = (Level, &'a Problem)>) {
    let mut seen_messages = HashSet::new();
    let mut seen_hints = HashSet::new();
    for (level, problem) in problems {
        let is_new_message = seen_messages.insert(&problem.message);
        if !is_new_message {
            continue;
        }
        say_message(level, &problem.message);
        if let Some(hint) = &problem.hint {
            let is_new_hint = seen_hints.insert(hint);
            if is_new_hint {
                say_hint(level, hint);
            }
        }
    }
}

/// Writes a problem and its hint to stderr.
pub fn say_problem(level: Level, problem: &Problem) {
    say_all([(level, problem)]);
}

pub fn say_notices(notices: &[Notice]) {
    say_all(notices.iter().map(|notice| (notice.level, &notice.problem)));
}

fn say_message(level: Level, message: &Phrase) {
    log::log!(log_level(level), "{}", logging::shown(message));
}

fn say_hint(level: Level, hint: &Phrase) {
    let labelled = phrase!("labels-hint", hint);
    // A hint starts a new line with a line break and two spaces. Any other line break is escaped.
    let lines: Vec<_> = logging::shown(&labelled).split("\n  ").map(one_line).collect();
    log::log!(target: logging::PLAIN, log_level(level), "  {}", lines.join("\n    "));
}

fn log_level(level: Level) -> log::Level {
    match level {
        Level::Note => log::Level::Info,
        Level::Warning => log::Level::Warn,
        Level::Error => log::Level::Error,
    }
}
