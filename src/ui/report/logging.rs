//! Everything on stderr that is no question: notices, progress and, with `-v`, reasons.

use std::io::{IsTerminal, Write};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use log::{Level, LevelFilter};

use crate::model::text::one_line;
use crate::model::units;
use crate::sys::progress::{self, Step};

/// The target of lines that get no label: hints, tables and summaries.
pub const PLAIN: &str = "opencode_janitor::report";
const BAR_AFTER: Duration = Duration::from_millis(300);
const LINE_EVERY: Duration = Duration::from_secs(5);

static HOME: OnceLock<String> = OnceLock::new();

/// For one of many homes: every labelled line says which.
pub fn name_home(name: &str) {
    HOME.get_or_init(|| format!("{}: ", one_line(name)));
}

fn home() -> &'static str {
    HOME.get().map_or("", String::as_str)
}

struct Stderr;

impl Write for Stderr {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        super::write(std::io::stderr(), bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// `level` is what a flag asks for, and beats `RUST_LOG`. A service's lines get a time, unless a person reads them.
pub fn start(level: Option<LevelFilter>, is_service: bool) {
    let on_terminal = std::io::stderr().is_terminal();
    let mut builder = env_logger::Builder::new();
    // A variable that is meant for the agent must not silence us, so ours is the default and not its fallback.
    builder.filter_level(LevelFilter::Info).parse_default_env();
    if let Some(level) = level {
        builder.filter_module(env!("CARGO_CRATE_NAME"), level);
    }
    builder.target(env_logger::Target::Pipe(Box::new(Stderr))).format(move |out, record| {
        let (text, is_plain) = (record.args().to_string(), record.target() == PLAIN);
        let lead = match record.level() {
            level if is_service && !on_terminal => stamp(level),
            _ if is_plain => String::new(),
            Level::Error => format!("error: {}", home()),
            Level::Warn => format!("warning: {}", home()),
            Level::Info => format!("note: {}", home()),
            Level::Debug | Level::Trace => format!("debug: {}", home()),
        };
        let lines = if is_plain { text.lines().collect() } else { vec![&*text] };
        lines.into_iter().try_for_each(|line| writeln!(out, "{lead}{}", one_line(line)))
    });
    if builder.try_init().is_ok() {
        show_progress(on_terminal);
    }
}

/// How a line in a container's log begins.
pub fn stamp(level: Level) -> String {
    format!("{} {level:<5} {}", units::iso(units::now()), home())
}

/// A bar on a terminal, plain lines in a log, and nothing if the work is quick.
fn show_progress(on_terminal: bool) {
    let (mut last_shown, mut bar) = (None, None::<ProgressBar>);
    progress::listen(move |step| match step {
        Step::Waiting(why) => log::info!(target: PLAIN, "{why}"),
        Step::Ended => {
            last_shown = None;
            bar.take().inspect(|bar| bar.finish_and_clear());
        }
        Step::Reached(label, share) => {
            let (quiet_for, percent) = (last_shown.get_or_insert_with(Instant::now).elapsed(), (share * 100.0) as u64);
            if on_terminal && quiet_for > BAR_AFTER && log::log_enabled!(Level::Info) {
                let style = || ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%").expect("it is valid");
                bar.get_or_insert_with(|| ProgressBar::new(100).with_style(style()).with_message(label))
                    .set_position(percent);
            } else if quiet_for > LINE_EVERY {
                last_shown = None;
                log::info!(target: PLAIN, "{label}: {percent}%");
            }
        }
    });
}
