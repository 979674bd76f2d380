//! The guard against saving something where it would be gone sooner than the data that it comes from.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::{resolved, storage_of};
use crate::model::Problem;

/// How long what is written to a mount stays there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "only Linux has any but the first")]
pub enum Storage {
    Lasting,
    /// The container's own disk or memory.
    Container,
    /// A file system in memory on a machine of its own, and where it is mounted.
    HomeState(PathBuf),
}

/// What is about to be saved.
#[derive(Clone, Copy, Debug)]
pub enum Saved {
    Archive,
    Backup,
    /// The database that `doctor --repair` replaces.
    BeforeRepair,
    /// The database that `restore --backup` replaces.
    BeforeRestore,
    Export,
    Page,
}

impl Saved {
    fn name(self) -> &'static str {
        match self {
            Self::Archive => "the archive",
            Self::Backup => "the backup",
            Self::BeforeRepair | Self::BeforeRestore => "the copy of the present database",
            Self::Export => "the export",
            Self::Page => "the page",
        }
    }

    /// The others can be made again, and a machine's /tmp is the usual place for them.
    fn is_way_back(self) -> bool {
        !matches!(self, Self::Export | Self::Page)
    }

    fn hint(self, destination: &Path) -> String {
        let mount = format!("mount a volume at {}", destination.display());
        match self {
            Self::Archive => format!("give --archive-dir a folder on a disk or volume that stays, or {mount}"),
            Self::Backup => format!("name a folder on a disk or volume that stays, or {mount}"),
            Self::BeforeRepair => format!("give --backup-dir a folder on a disk or volume that stays, or {mount}"),
            Self::BeforeRestore => mount,
            Self::Export => "write it to a mounted folder, or redirect stdout, where it goes without --output".into(),
            Self::Page => "write it to a mounted folder, or redirect the output of `--html -`".into(),
        }
    }
}

/// Fails if `destination` would vanish while `source` stays. Neither has to exist yet.
pub fn require_lasting(saved: Saved, destination: &Path, source: &Path) -> Result<()> {
    let real_source = resolved(&std::path::absolute(source)?);
    if storage_of(&real_source) != Storage::Lasting {
        return Ok(());
    }
    let place = match storage_of(&resolved(&std::path::absolute(destination)?)) {
        Storage::Lasting => return Ok(()),
        // A sandbox is built in memory, and the data is mounted into it.
        Storage::HomeState(mount) if real_source.starts_with(&mount) => "on the container's own disk",
        Storage::Container => "on the container's own disk",
        Storage::HomeState(_) if saved.is_way_back() => "in memory",
        Storage::HomeState(_) => return Ok(()),
    };
    let what = format!("{} is {place}, so {} would vanish with it", destination.display(), saved.name());
    bail!(Problem::new(what).hint(saved.hint(destination)))
}
