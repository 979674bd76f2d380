//! `scan`: shows where the space is, and what cleaning would free.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::child::{self, Message};
use super::homes::{HomesFlag, Round};
use super::monitoring::Monitoring;
use super::options::WHERE;
use super::settings::{self, Invocation, key_of};
use super::supervisor::LONG_STALL;
use super::{Exit, Options, is_stdout, paths};
use crate::engine;
use crate::model::text::one_line;
use crate::model::{Level, Mode, Place};
use crate::sys::{self, Saved};
use crate::ui::report::commands::{Commands, Flag};
use crate::ui::report::homes::Overview;
use crate::ui::report::{self, html};
use crate::ui::wording::{phrase, usage};

/// These settings change only how a command reports, so the commands that a scan suggests leave them out.
const OUTPUT_SETTINGS: [&str; 4] = ["json", "verbose", "quiet", "lang"];

#[derive(Args)]
pub struct Scan {
    /// Also write the report as one web page, with titles but no conversation text; `-` prints only the page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    pub homes: HomesFlag,
    #[command(flatten)]
    rules: super::RuleFlags,
}

impl Scan {
    pub fn execute(self, options: &Options, invocation: &Invocation) -> Result<Exit> {
        let Some(folder) = self.homes.folder(options) else { return self.scan_home(options, invocation) };
        ensure!(self.html.is_none(), usage(phrase!("scan-report-one-home")));
        let round = Round {
            folder,
            monitoring: &Monitoring::default(),
            is_first: true,
            max_stall: LONG_STALL,
            has_headings: true,
        };
        if shows_each_home(options) {
            round.make(options)
        } else {
            round.make_table(options, &Commands(flags_to_repeat(invocation)))
        }
    }

    fn scan_home(&self, options: &Options, invocation: &Invocation) -> Result<Exit> {
        let page_file = self.html.as_deref().filter(|file| !is_stdout(file));
        let prints_page = self.html.as_deref().is_some_and(is_stdout);
        ensure!(!(prints_page && options.json), usage(phrase!("scan-report-both-need-stdout")));
        let janitor = options.janitor()?;
        if let Some(file) = page_file {
            janitor.require_free_to_write(file)?;
            janitor.require_lasting(Saved::Page, file)?;
        }

        let policy = self.rules.policy(Mode::default(), options)?;
        let scan = engine::scan::Scan::take(&janitor, &policy);
        if options.is_member && !shows_each_home(options) {
            return Ok(hand_in_row(&scan));
        }
        let commands = Commands(flags_to_repeat(invocation));
        let render_page = || html::page(&janitor.home, &scan, scan.details(&janitor), &policy, &commands);

        if prints_page {
            report::print(&render_page())?;
        } else if options.json {
            report::print_json(report::scan::document(&scan, &janitor.home))?;
        } else {
            report::print(&report::scan::text(&scan, &janitor.home))?;
        }
        report::say_notices(&scan.notices);
        if let Some(file) = page_file {
            write_page(file, &render_page()).with_context(|| phrase!("scan-report-cannot-write", file))?;
            report::say(phrase!("scan-report-wrote", file = one_line(&file.to_string_lossy())));
        }
        let suggests_next_step = !prints_page && !options.json && !options.is_member;
        if suggests_next_step && let Some(line) = report::scan::next_step(&scan, &commands) {
            report::print(&line)?;
        }
        Ok(Exit::of([], &scan.notices))
    }
}

/// Whether each of many homes gets a whole report, and not only a row in one table.
fn shows_each_home(options: &Options) -> bool {
    options.json || options.verbose
}

/// Sends the parent this home's row of the table. The notes of many homes would bury that table, so they are left out.
fn hand_in_row(scan: &engine::scan::Scan) -> Exit {
    child::tell_parent(&Message::Overview(Overview::of(scan)));
    let problems = scan.notices.iter().filter(|notice| notice.level != Level::Note);
    report::say_all(problems.map(|notice| (notice.level, &notice.problem)));
    Exit::of([], &scan.notices)
}

/// A new page is readable only by its owner. An existing file may be a mount or a pipe, so it is written in place.
fn write_page(file: &Path, page: &str) -> std::io::Result<()> {
    if file.exists() {
        return std::fs::write(file, page);
    }
    sys::replace(&Place::of_file(file), page.as_bytes(), 0o600)
}

/// The flags that a `clean` needs to free what this scan reports. They were typed, or are set by their variables.
fn flags_to_repeat(invocation: &Invocation) -> Vec<Flag> {
    let mut flags = Vec::new();
    for given in invocation.given_flags() {
        let key = key_of(given.arg);
        if OUTPUT_SETTINGS.contains(&key) {
            continue;
        }
        let name = format!("--{key}");
        let is_place = given.arg.get_help_heading() == Some(WHERE);
        for value in given.values {
            if given.arg.get_action().takes_values() {
                let value = paths::from_anywhere(given.arg, value).to_string_lossy().into_owned();
                flags.push(Flag { name: name.clone(), value: Some(value), is_place });
            } else if settings::parse_switch(value) == Some(true) {
                flags.push(Flag { name: name.clone(), value: None, is_place });
            }
        }
    }
    flags
}
