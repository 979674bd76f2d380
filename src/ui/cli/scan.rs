//! `scan`: where the space is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::parser::ValueSource;

use super::homes::{HomesFlag, PATIENT_STALL, Round};
use super::monitoring::Monitoring;
use super::{Exit, Options, is_stdout};
use crate::model::{Mode, Place, usage};
use crate::sys::{self, Saved};
use crate::ui::report::commands::{Commands, Flag};
use crate::ui::report::{self, html};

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
    pub fn execute(self, options: &Options) -> Result<Exit> {
        if let Some(folder) = self.homes.folder(options) {
            ensure!(self.html.is_none(), usage("--html is the page of one home, so name that with --home"));
            return Round {
                folder,
                monitoring: &Monitoring::default(),
                is_first: true,
                stall: PATIENT_STALL,
                has_headings: true,
            }
            .make(options);
        }
        let file = self.html.as_deref().filter(|file| !is_stdout(file));
        let prints_page = self.html.is_some() && file.is_none();
        ensure!(!(prints_page && options.json), usage("`--html -` and --json both need stdout; give --html a file"));
        let janitor = options.janitor()?;
        if let Some(file) = file {
            janitor.require_free_to_write(file)?;
            janitor.require_lasting(Saved::Page, file)?;
        }
        let policy = self.rules.policy(Mode::default(), options)?;
        let scan = crate::engine::scan::Scan::take(&janitor, &policy);
        let commands = Commands(flags_in_force());
        let page = || html::page(&janitor.home, &scan, scan.details(&janitor), &policy, &commands);
        if prints_page {
            report::print(&page())?;
        } else if options.json {
            report::print_json(report::scan::document(&scan, &janitor.home))?;
        } else {
            report::print(&report::scan::text(&scan, &janitor.home))?;
        }
        report::say_notices(&scan.notices);
        if let Some(file) = file {
            write_page(file, &page()).with_context(|| format!("cannot write {}", file.display()))?;
            report::say(&format!("Wrote {}.", crate::model::text::one_line(&file.to_string_lossy())));
        }
        if !(prints_page || options.json || options.is_member) {
            report::scan::next_step(&scan, &commands).map_or(Ok(()), |line| report::print(&line))?;
        }
        Ok(Exit::of([], &scan.notices))
    }
}

/// A new page is for its owner only. What is there already may be a mounted file or a pipe, and is written as it is.
fn write_page(file: &Path, page: &str) -> std::io::Result<()> {
    if file.exists() {
        return std::fs::write(file, page);
    }
    sys::replace(&Place::of_file(file), page.as_bytes(), 0o600)
}

/// What this scan was given, by flag or by variable, and so what a `clean` needs to free what it says.
fn flags_in_force() -> Vec<Flag> {
    let mut definition = super::definition();
    let matches = definition.get_matches_mut();
    let Some((scan, given)) = definition.find_subcommand("scan").zip(matches.subcommand_matches("scan")) else {
        return Vec::new();
    };
    let mut flags = Vec::new();
    for arg in scan.get_arguments() {
        let (id, Some(name)) = (arg.get_id().as_str(), arg.get_long()) else { continue };
        if ["html", "json", "help", "verbose", "quiet"].contains(&name)
            || given.value_source(id).is_none_or(|from| from == ValueSource::DefaultValue)
        {
            continue;
        }
        let is_place = arg.get_help_heading() == Some(super::options::WHERE);
        let flag = |value| Flag { name: format!("--{name}"), value, is_place };
        let anywhere = |value| super::paths::from_anywhere(arg, value).to_string_lossy().into_owned();
        if arg.get_action().takes_values() {
            flags.extend(given.get_raw(id).into_iter().flatten().map(|value| flag(Some(anywhere(value)))));
        } else if given.get_flag(id) {
            flags.push(flag(None));
        }
    }
    flags
}
