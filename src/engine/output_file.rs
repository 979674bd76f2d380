//! The guard on every file that the user names for us to write: a page, an export, the metrics.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Janitor;
use crate::agents;
use crate::model::{Kind, Place, Stat, usage};
use crate::sys::{self, Saved, resolved};

/// What an agent or the janitor would take for its own, if it appeared in one of their folders.
const RESERVED_ENDINGS: [&str; 9] = [".db", ".sqlite", "-wal", "-shm", "-journal", ".jsonc", ".jsonl", ".toml", ".zst"];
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
/// Stands near the start of the metrics and of a page, which may be written over anywhere.
const OUR_MARKS: [&str; 2] = ["# HELP opencode_janitor_", "<title>Where the space is"];

impl Janitor {
    /// Fails if writing `file` could destroy an agent's data or the way back.
    pub fn require_free_to_write(&self, file: &Path) -> Result<()> {
        let real = resolved(&std::path::absolute(file)?);
        let is_guarded = || self.guarded().any(|root| real.starts_with(resolved(&root)));
        // On Windows and macOS, the agent would open it in any case.
        let name = real.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_taken = match Stat::of(&real) {
            Ok(old) if old.kind == Kind::File => {
                require_no_database(&real).map_err(|_| refusal(file))?;
                let start = start_of(&real);
                let is_ours = OUR_MARKS.iter().any(|mark| start.contains(mark));
                // A second name may be in an agent's folder.
                !is_ours && (old.links > 1 || is_guarded())
            }
            Ok(_) => is_guarded(),
            Err(_) => {
                let is_reserved = RESERVED_ENDINGS.iter().any(|end| name.ends_with(end));
                (is_reserved || RESERVED_NAMES.iter().any(|it| it.eq_ignore_ascii_case(&name)) || file.is_symlink())
                    && is_guarded()
            }
        };
        if is_taken { Err(refusal(file)) } else { Ok(()) }
    }

    /// Fails if a page or an export at `destination` would vanish with a container that the agents' data outlives.
    pub fn require_lasting(&self, saved: Saved, destination: &Path) -> Result<()> {
        // A pipe or a terminal hands it on.
        if Stat::of(destination).is_ok_and(|found| found.kind == Kind::Other) {
            return Ok(());
        }
        let mut roots = self.agents.iter().flat_map(|agent| agent.roots()).filter(|(root, _)| root.exists());
        roots.try_for_each(|(root, _)| sys::require_lasting(saved, destination, &root))
    }

    fn guarded(&self) -> impl Iterator<Item = PathBuf> {
        let roots: Vec<_> = self.every_agent().flat_map(|agent| agent.roots()).map(|(root, _)| root).collect();
        // People keep their config elsewhere, behind a link.
        let configs = agents::ids().filter_map(|id| self.home.of_fork(id.name).config).chain(self.home.config.clone());
        let configs = configs.flat_map(|config| Place::root(config).list().unwrap_or_default());
        roots
            .into_iter()
            .chain(configs.map(|file| file.place.path()))
            .chain(LOOSE_IN_HOME.iter().filter_map(|name| self.home.below(name)))
            .chain(self.home.own_folders().chain([self.archive.folder().into()]))
    }
}

pub fn require_no_database(file: &Path) -> Result<()> {
    if start_of(file).starts_with("SQLite format 3\0") { Err(refusal(file)) } else { Ok(()) }
}

fn refusal(file: &Path) -> anyhow::Error {
    usage(format!("{} is a file of an agent or of the archive, and is not overwritten", file.display()))
}

fn start_of(file: &Path) -> String {
    let mut start = Vec::new();
    let _ = Place::of_file(file).open().and_then(|file| file.take(512).read_to_end(&mut start));
    String::from_utf8_lossy(&start).into_owned()
}
