//! `--homes`: runs one command for every home in a folder.
//!
//! Each home gets a child process of its own, so that none can stop another.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use serde_json::{Map, Value, json};

use super::child::Role;
use super::monitoring::{HomeMetrics, Monitoring};
use super::supervisor::{self, Job};
use super::{Exit, Options, paths};
use crate::model::text::one_line;
use crate::model::units::Age;
use crate::model::{Notice, Problem};
use crate::ui::report;
use crate::ui::report::commands::Commands;
use crate::ui::report::homes::{HomeRow, Overview};
use crate::ui::report::metrics::Reading;
use crate::ui::wording::{phrase, usage};

#[derive(Args)]
pub struct HomesFlag {
    /// Work on every folder in this one as a home
    #[arg(long, env = "JANITOR_HOMES", value_name = "DIR", help_heading = super::options::WHERE)]
    pub homes: Option<PathBuf>,
}

impl HomesFlag {
    /// The folder of homes to go through. A child that has been given one of them has none.
    pub fn folder(&self, options: &Options) -> Option<&Path> {
        if options.is_member { None } else { self.homes.as_deref() }
    }
}

/// The homes in `folder`, sorted by name. It fails if there is none, or if the options do not suit many homes.
pub fn list(folder: &Path, options: &Options) -> Result<Vec<PathBuf>> {
    options.require_usable_file()?;
    let any_home = paths::any_home_in(folder);
    if let Some(flag) = options.parts_of_home().find(|flag| !flag.path.starts_with(&any_home)) {
        return Err(usage(phrase!("homes-not-in-each", key = flag.key)));
    }
    let entries = read_entries(folder).with_context(|| phrase!("homes-cannot-list", folder))?;
    let mut homes: Vec<PathBuf> = entries.iter().filter(|entry| is_home(entry)).map(DirEntry::path).collect();
    if homes.is_empty() {
        let problem = Problem::new(phrase!("homes-none", folder));
        bail!(problem.hint(phrase!("homes-what-it-is")));
    }
    homes.sort();
    Ok(homes)
}

fn read_entries(folder: &Path) -> std::io::Result<Vec<DirEntry>> {
    folder.read_dir()?.collect()
}

/// The type of an entry comes with the listing, so a home whose mount hangs is not touched here.
fn is_home(entry: &DirEntry) -> bool {
    entry.file_name() != "lost+found" && entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink())
}

pub fn name_of(home: &Path) -> String {
    home.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// One pass or scan for each home in a folder, one after the other.
pub struct Round<'a> {
    pub folder: &'a Path,
    pub monitoring: &'a Monitoring,
    /// This is false for the later rounds of `watch`.
    pub is_first: bool,
    /// How long a home may show no progress before it is given up.
    pub max_stall: Age,
    /// Whether each home's output gets a heading. The lines of a log name their home, and need none.
    pub has_headings: bool,
}

/// What became of one home.
struct HomeResult {
    exit: Exit,
    /// The home's entry in the JSON document.
    document: Map<String, Value>,
    metrics: Option<Reading>,
    overview: Option<Overview>,
}

impl Round<'_> {
    /// Goes through the homes, and returns the gravest of their exit statuses.
    pub fn make(&self, options: &Options) -> Result<Exit> {
        let homes = list(self.folder, options)?;
        self.monitoring.check_outside(&homes, self.folder)?;

        let mut exits = Vec::new();
        let mut documents = Vec::new();
        let mut metrics = Vec::new();
        for (index, home) in homes.iter().enumerate() {
            let name = name_of(home);
            if self.has_headings && !options.json && !options.quiet {
                let separator = if index == 0 { "" } else { "\n" };
                report::print(&format!("{separator}==> {} <==\n", one_line(&name)))?;
            }
            let result = self.work_on(home, &name, options);
            // A dry run hands in no metrics, and must not be counted as a failure for that.
            if result.metrics.is_some() || result.exit != Exit::Done {
                metrics.push(HomeMetrics { name, reading: result.metrics });
            }
            documents.push(result.document);
            exits.push(result.exit);
        }

        let mut notices = Vec::new();
        if let Err(error) = self.monitoring.write_for_homes(&metrics) {
            notices.push(Notice::error(&error));
            exits.push(Exit::Failed);
        }
        report::say_notices(&notices);
        if options.json {
            let ok = notices.is_empty() && documents.iter().all(|document| document["ok"] == true);
            report::print_json(json!({ "ok": ok, "homes": documents, "notices": notices }))?;
        }
        Ok(gravest(&exits))
    }

    /// Goes through the homes like [`Self::make`], but prints one table of what the children hand in.
    pub fn make_table(&self, options: &Options, commands: &Commands) -> Result<Exit> {
        let mut exits = Vec::new();
        let mut rows = Vec::new();
        for home in list(self.folder, options)? {
            let name = name_of(&home);
            let result = self.work_on(&home, &name, options);
            exits.push(result.exit);
            rows.push(HomeRow { name, overview: result.overview });
        }
        report::print(&report::homes::text(rows, self.folder, commands))?;
        Ok(gravest(&exits))
    }

    /// Has a child work on `home`, and reports what the child could not report itself.
    fn work_on(&self, home: &Path, name: &str, options: &Options) -> HomeResult {
        let job =
            Job { home: Some(home), captures_output: options.json, max_stall: Some(self.max_stall), timeout: None };
        let ending = supervisor::pass(job, Role::Pass { is_first: self.is_first });
        let failure = match &ending.exit {
            Ok(_) => ending.results.refusal,
            Err(cause) => Some(Problem::new(phrase!("homes-pass-failed", cause))),
        };
        let exit = ending.exit.unwrap_or(Exit::Failed);

        let mut document: Map<String, Value> = serde_json::from_slice(&ending.results.output).unwrap_or_default();
        if let Some(problem) = failure {
            let named = Problem { message: problem.message.map(|message| format!("{name}: {message}")), ..problem };
            let notices = [Notice::error(&named.into())];
            report::say_notices(&notices);
            document.entry("notices").or_insert(json!(notices));
        }
        // The document for all homes has the version once.
        document.remove("version");
        document.entry("ok").or_insert(json!(exit != Exit::Failed));
        document.insert("name".into(), json!(name));
        HomeResult { exit, document, metrics: ending.results.metrics, overview: ending.results.overview }
    }
}

fn gravest(exits: &[Exit]) -> Exit {
    let gravest_first = [Exit::Failed, Exit::Usage, Exit::AgentIsRunning];
    gravest_first.into_iter().find(|exit| exits.contains(exit)).unwrap_or(Exit::Done)
}
