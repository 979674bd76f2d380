//! The guard on every file that the user names for us to write: a page, an export or the metrics.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Janitor;
use super::facts::HomeFact;
use crate::agents;
use crate::model::{Kind, Place, Stat, usage};
use crate::sys::{self, Saved, resolved};

/// An agent or the janitor would take a file with such an ending for its own, if it appeared in one of their folders.
const RESERVED_ENDINGS: [&str; 9] = [".db", ".sqlite", "-wal", "-shm", "-journal", ".jsonc", ".jsonl", ".toml", ".zst"];
/// They would also take a file with one of these names for their own.
const RESERVED_NAMES: [&str; 12] = [
    "kilo.json",
    "janitor-protected.json",
    "opencode.json",
    "protected.json",
    "config.json",
    "auth.json",
    "settings.json",
    "session.json",
    "memory.json",
    "watch.json",
    "AGENTS.md",
    "CLAUDE.md",
];
/// Agents' files that lie outside the folders that `scan` counts as theirs.
const LOOSE_IN_HOME: [&str; 4] = [".opencode", ".kilo", ".kilocode", ".claude.json"];
/// One of these stands near the start of the metrics and of a page that we have written. Those may be overwritten.
const OUR_MARKS: [&str; 2] = ["# HELP opencode_janitor_", "<title>Where the space is"];
/// How much of a file is read to find out what it is.
const START_BYTES: u64 = 512;

impl Janitor {
    /// Fails if writing `file` could destroy an agent's data, or something that `restore` needs.
    pub fn require_free_to_write(&self, file: &Path) -> Result<()> {
        let real_path = resolved(&std::path::absolute(file)?);
        let is_taken = match Stat::of(&real_path) {
            Ok(existing) if existing.kind == Kind::File => self.must_not_be_overwritten(&real_path, &existing),
            Ok(_) => self.is_guarded(&real_path),
            // A link that leads nowhere would have its target created.
            Err(_) => (has_reserved_name(&real_path) || file.is_symlink()) && self.is_guarded(&real_path),
        };
        if is_taken {
            return Err(refusal(file));
        }
        Ok(())
    }

    /// Fails if a page or an export at `destination` would vanish with a container, while the agents' data outlives it.
    pub fn require_lasting(&self, saved: Saved, destination: &Path) -> Result<()> {
        // What is written to a pipe or a terminal is not stored there.
        if Stat::of(destination).is_ok_and(|found| found.kind == Kind::Other) {
            return Ok(());
        }
        for (root, _) in self.agents.iter().flat_map(|agent| agent.roots()) {
            if root.exists() {
                sys::require_lasting(saved, destination, &root)?;
            }
        }
        Ok(())
    }

    fn must_not_be_overwritten(&self, real_path: &Path, existing: &Stat) -> bool {
        let start = start_of(real_path);
        if is_database(&start) {
            return true;
        }
        if OUR_MARKS.iter().any(|mark| start.contains(mark)) {
            return false;
        }
        // A file with hard links may have another name in an agent's folder.
        existing.links > 1 || self.is_guarded(real_path)
    }

    fn is_guarded(&self, real_path: &Path) -> bool {
        self.guarded_paths().iter().any(|guarded| real_path.starts_with(resolved(guarded)))
    }

    /// The files and folders of all agents, selected or not, and our own.
    fn guarded_paths(&self) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> =
            self.every_agent().flat_map(|agent| agent.roots()).map(|(root, _)| root).collect();
        // People keep a config file elsewhere and link to it, so each one is resolved by itself.
        let config_folders = agents::ids().filter_map(|id| self.home.of_fork(id.name).config);
        for folder in config_folders.chain(self.home.config.clone()) {
            let files = Place::root(folder).list().unwrap_or_default();
            paths.extend(files.iter().map(|file| file.place.path()));
        }
        paths.extend(LOOSE_IN_HOME.iter().filter_map(|name| self.home.below(name)));
        paths.extend(self.home.own_folders());
        paths.push(self.archive.folder().into());
        paths
    }
}

/// Fails if `file` is an SQLite database. This is the guard for a command that has no home.
pub fn require_no_database(file: &Path) -> Result<()> {
    if is_database(&start_of(file)) {
        return Err(refusal(file));
    }
    Ok(())
}

/// Case is ignored, because on Windows and macOS an agent would open the file however it is spelt.
fn has_reserved_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    RESERVED_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || RESERVED_NAMES.iter().any(|reserved| reserved.eq_ignore_ascii_case(&name))
}

fn is_database(start: &str) -> bool {
    start.starts_with("SQLite format 3\0")
}

fn refusal(file: &Path) -> anyhow::Error {
    usage(HomeFact::FileIsTaken { file: file.into() })
}

/// The first bytes of a file, as far as they can be read.
fn start_of(file: &Path) -> String {
    let mut start = Vec::new();
    if let Ok(file) = Place::of_file(file).open() {
        let _ = file.take(START_BYTES).read_to_end(&mut start);
    }
    String::from_utf8_lossy(&start).into_owned()
}
