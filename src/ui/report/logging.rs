//! The logger, which writes notices, progress and the debug lines of `-v` to stderr.

use std::io::{IsTerminal, Write};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use log::{Level, LevelFilter, Record};

use crate::model::text::one_line;
use crate::model::{Phrase, Remark, units};
use crate::sys::progress::{self, Step};
use crate::ui::wording::tr;

/// The log target of lines that get no label such as "note:": hints, tables and summaries.
pub const PLAIN: &str = "opencode_janitor::report";
/// On a terminal, a task gets a progress bar once it has taken this long.
const PROGRESS_BAR_DELAY: Duration = Duration::from_millis(300);
/// In a log, a task reports its progress this often.
const PROGRESS_LINE_INTERVAL: Duration = Duration::from_secs(5);

static HOME_PREFIX: OnceLock<String> = OnceLock::new();
static LINE_START: OnceLock<LineStart> = OnceLock::new();

/// The words as they go to stderr: in English for a log, and otherwise in the user's language.
pub fn shown(phrase: &Phrase) -> &str {
    if LINE_START.get() == Some(&LineStart::Timestamp) { phrase } else { phrase.local() }
}

/// Puts the name of the home into every labelled line, for a process that works on one of many homes.
pub fn name_home(name: &str) {
    HOME_PREFIX.get_or_init(|| format!("{}: ", one_line(name)));
}

fn home_prefix() -> &'static str {
    HOME_PREFIX.get().map_or("", String::as_str)
}

/// The standard error stream, made to obey [`super::never_wait_for_a_reader`].
struct Stderr;

impl Write for Stderr {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        super::write(std::io::stderr(), bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// How each line of the log begins.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LineStart {
    /// With a label such as "warning:", for a person.
    Label,
    /// With the time and the level, for a container's or a service's log.
    Timestamp,
}

/// Installs the logger. `level` is what a flag asks for, and overrides `RUST_LOG`.
/// The lines of a service get a timestamp, unless they go to a terminal.
pub fn start(level: Option<LevelFilter>, is_service: bool) {
    let on_terminal = std::io::stderr().is_terminal();
    let line_start = if is_service && !on_terminal { LineStart::Timestamp } else { LineStart::Label };
    LINE_START.get_or_init(|| line_start);

    let mut builder = env_logger::Builder::new();
    // `RUST_LOG` may be meant for the agent and name only its modules. That must not silence the janitor, so the
    // variable is applied on top of the default level instead of replacing it.
    builder.filter_level(LevelFilter::Info).parse_default_env();
    if let Some(level) = level {
        builder.filter_module(env!("CARGO_CRATE_NAME"), level);
    }
    builder.target(env_logger::Target::Pipe(Box::new(Stderr)));
    builder.format(move |out, record| write_record(out, record, line_start));
    if builder.try_init().is_ok() {
        let mut display = ProgressDisplay { on_terminal, silent_since: None, bar: None };
        progress::listen(move |step| display.show(step));
    }
}

fn write_record(out: &mut impl Write, record: &Record, line_start: LineStart) -> std::io::Result<()> {
    let text = record.args().to_string();
    let is_plain = record.target() == PLAIN;
    let prefix = if line_start == LineStart::Timestamp {
        stamp(record.level())
    } else if is_plain {
        String::new()
    } else {
        format!("{}: {}", label(record.level()), home_prefix())
    };
    if is_plain {
        for line in text.lines() {
            writeln!(out, "{prefix}{}", one_line(line))?;
        }
    } else {
        // A line break in a message comes from a user's text. It is escaped, so that it cannot forge a log line.
        writeln!(out, "{prefix}{}", one_line(&text))?;
    }
    Ok(())
}

fn label(level: Level) -> String {
    match level {
        Level::Error => tr!("labels-error"),
        Level::Warn => tr!("labels-warning"),
        Level::Info => tr!("labels-note"),
        Level::Debug | Level::Trace => "debug".into(),
    }
}

/// The start of a line in a container's log: the time, the level and, among many homes, the home.
pub fn stamp(level: Level) -> String {
    format!("{} {level:<5} {}", units::iso(units::now()), home_prefix())
}

/// Shows progress as a bar on a terminal and as plain lines in a log. A quick task shows nothing.
struct ProgressDisplay {
    on_terminal: bool,
    /// When the first step arrived that was not followed by a line in the log.
    silent_since: Option<Instant>,
    bar: Option<ProgressBar>,
}

impl ProgressDisplay {
    fn show(&mut self, step: Step) {
        match step {
            Step::Waiting(reason) => super::say(reason.text().message),
            Step::Reached(task, share) => self.advance(task, share),
            Step::Ended => {
                self.silent_since = None;
                if let Some(bar) = self.bar.take() {
                    bar.finish_and_clear();
                }
            }
        }
    }

    fn advance(&mut self, task: Remark, share: f64) {
        let silent_for = self.silent_since.get_or_insert_with(Instant::now).elapsed();
        let percent = (share * 100.0) as u64;
        if self.on_terminal && silent_for > PROGRESS_BAR_DELAY && log::log_enabled!(Level::Info) {
            let bar = self.bar.get_or_insert_with(|| new_bar(task.text().message.local().to_owned()));
            bar.set_position(percent);
        } else if silent_for > PROGRESS_LINE_INTERVAL {
            self.silent_since = None;
            log::info!(target: PLAIN, "{}: {percent}%", shown(&task.text().message));
        }
    }
}

fn new_bar(task: String) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%").expect("the template is valid");
    ProgressBar::new(100).with_style(style).with_message(task)
}
