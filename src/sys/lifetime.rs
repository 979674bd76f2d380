//! The guard against saving something where it would be gone sooner than the data that it comes from.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::facts::FileFact;
use super::{resolved, storage_of};
use crate::model::Problem;

/// How long the files on a mount last.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "only Linux has storage that is not lasting")]
pub enum Storage {
    /// A disk or volume that outlives a container and a reboot.
    Lasting,
    /// The container's own disk or memory.
    Container,
    /// A file system in memory, outside of any container that we recognise.
    Memory { mount_point: PathBuf },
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
    /// The HTML report.
    Page,
}

impl Saved {
    fn can_be_made_again(self) -> bool {
        matches!(self, Self::Export | Self::Page)
    }
}

/// Fails if `destination` would vanish while `source` stays. Neither has to exist yet.
pub fn require_lasting(saved: Saved, destination: &Path, source: &Path) -> Result<()> {
    let real_source = resolved(&std::path::absolute(source)?);
    if storage_of(&real_source) != Storage::Lasting {
        return Ok(());
    }
    let real_destination = resolved(&std::path::absolute(destination)?);
    let destination = destination.to_owned();
    match storage_of(&real_destination) {
        Storage::Lasting => Ok(()),
        Storage::Container => bail!(Problem::of(FileFact::WouldVanishWithContainer { saved, destination })),
        Storage::Memory { mount_point } => {
            // A sandbox has its root in memory, with the data mounted into it. To the user that is a container.
            if real_source.starts_with(&mount_point) {
                bail!(Problem::of(FileFact::WouldVanishWithContainer { saved, destination }));
            }
            // A machine's /tmp is often in memory, and is the usual place for an export or a report.
            if saved.can_be_made_again() {
                return Ok(());
            }
            bail!(Problem::of(FileFact::WouldVanishWithMemory { saved, destination }))
        }
    }
}
