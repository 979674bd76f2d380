//! `--homes`: one command for every home in a folder, each in a process of its own, so that none can stop another.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::{Map, Value, json};

use super::child::{self, Job, Limits};
use super::monitoring::Monitoring;
use super::{Exit, Options, paths};
use crate::model::text::one_line;
use crate::model::units::Age;
use crate::model::{Notice, Problem, usage};
use crate::ui::report;

/// Where nobody's start waits for the passes, only one that hangs for good is given up.
pub const PATIENT_STALL: Age = Age(600_000);

#[derive(Args)]
pub struct HomesFlag {
    /// Work on every folder in this one as a home
    #[arg(long, env = "JANITOR_HOMES", value_name = "DIR", help_heading = super::options::WHERE)]
    pub homes: Option<PathBuf>,
}

impl HomesFlag {
    /// The folder, unless this process has been given one of its homes.
    pub fn folder(&self, options: &Options) -> Option<&Path> {
        self.homes.as_deref().filter(|_| !options.is_member)
    }
}

/// The homes in `folder`, by name.
pub fn list(folder: &Path, options: &Options) -> Result<Vec<PathBuf>> {
    options.require_usable_file()?;
    if let Some((flag, _)) = options.parts().find(|(_, path)| !path.starts_with(paths::any_home_in(folder))) {
        return Err(usage(format!("with --homes, --{flag} has to be in each home: start it with ~/")));
    }
    let entries = folder.read_dir().and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let mut entries = entries.with_context(|| format!("cannot list the homes in {}", folder.display()))?;
    // The type comes with the listing, so a home whose mount hangs is not touched here.
    entries.retain(|entry| {
        entry.file_name() != "lost+found" && entry.file_type().is_ok_and(|it| it.is_dir() || it.is_symlink())
    });
    let mut homes: Vec<_> = entries.iter().map(|entry| entry.path()).collect();
    homes.sort();
    let none = Problem::new(format!("there is no home in {}", folder.display()));
    ensure!(!homes.is_empty(), none.hint("--homes is the folder that has a folder for each user"));
    Ok(homes)
}

pub fn name_of(home: &Path) -> String {
    home.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// One command's way through all the homes.
pub struct Round<'a> {
    pub folder: &'a Path,
    pub monitoring: &'a Monitoring,
    pub is_first: bool,
    pub stall: Age,
    /// Lines of a log name their home, and need none.
    pub has_headings: bool,
}

impl Round<'_> {
    pub fn make(&self, options: &Options) -> Result<Exit> {
        let homes = list(self.folder, options)?;
        self.monitoring.check_outside(&homes, self.folder)?;
        let (mut exits, mut documents, mut readings) = (Vec::new(), Vec::new(), Vec::new());
        for home in &homes {
            let name = name_of(home);
            if self.has_headings && !options.json && !options.quiet {
                report::print(&format!("{}==> {} <==\n", if exits.is_empty() { "" } else { "\n" }, one_line(&name)))?;
            }
            let limits = Limits { stall: Some(self.stall), timeout: None };
            let ending = child::pass(Job { home: Some(home), keeps_output: options.json, limits }, self.is_first);
            let exit = *ending.exit.as_ref().unwrap_or(&Exit::Failed);
            let mut document: Map<String, Value> = serde_json::from_slice(&ending.output).unwrap_or_default();
            let failure = match &ending.exit {
                Ok(_) => ending.refusal,
                Err(how) => Some(Problem::new(format!("the pass {how}"))),
            };
            if let Some(problem) = failure {
                let named = Problem { message: format!("{name}: {problem}"), ..problem };
                let notices = [Notice::error(&named.into())];
                report::say_notices(&notices);
                document.entry("notices").or_insert(json!(notices));
            }
            document.remove("version");
            document.entry("ok").or_insert(json!(exit != Exit::Failed));
            document.insert("name".into(), json!(name));
            documents.push(document);
            // A dry run gives no reading, and has not failed.
            readings.extend((ending.reading.is_some() || exit != Exit::Done).then_some((name, ending.reading)));
            exits.push(exit);
        }
        let notices = Vec::from_iter(self.monitoring.write_for_homes(readings).err().as_ref().map(Notice::error));
        report::say_notices(&notices);
        if options.json {
            let ok = notices.is_empty() && documents.iter().all(|document| document["ok"] == true);
            report::print_json(json!({ "ok": ok, "homes": documents, "notices": notices }))?;
        }
        exits.push(Exit::of([], &notices));
        let mut gravest_first = [Exit::Failed, Exit::Usage, Exit::AgentIsRunning].into_iter();
        Ok(gravest_first.find(|exit| exits.contains(exit)).unwrap_or(Exit::Done))
    }
}
