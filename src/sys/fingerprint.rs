//! A digest of facts and of files' metadata, which tells whether any of them has changed without reading the files.

use std::ffi::OsStr;
use std::fmt::Debug;
use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::Xxh3Default;

use super::native::last_change;
use crate::model::if_found;

/// The kernel dates a change by a clock that moves in ticks of up to 10 ms.
const FINE_TICK: Duration = Duration::from_millis(20);
/// The tick of the file systems that store only whole seconds. FAT's is two.
const COARSE_TICK: Duration = Duration::from_secs(3);

pub struct Fingerprint {
    hasher: Xxh3Default,
    taken: SystemTime,
    /// Whether every file could be looked at, and was last changed at least a tick ago. A second change within one tick
    /// could leave all of a file's metadata as it is.
    is_reliable: bool,
}

impl Fingerprint {
    pub fn new() -> Self {
        Self { hasher: Xxh3Default::new(), taken: SystemTime::now(), is_reliable: true }
    }

    pub fn add(&mut self, fact: &impl Debug) {
        self.hasher.update(format!("{fact:?}\0").as_bytes());
    }

    /// Adds a file or folder, or the fact that it is missing. A folder changes when a name in it comes or goes.
    pub fn add_path(&mut self, path: &Path) {
        self.add(&path);
        match if_found(path.metadata()) {
            Ok(Some(metadata)) => self.add_metadata(&metadata),
            Ok(None) => {}
            Err(_) => self.is_reliable = false,
        }
    }

    /// Adds what is in `folder` and has a name that counts, and what lies up to `levels_below` levels below that.
    pub fn add_entries(&mut self, folder: &Path, levels_below: u32, counts: &dyn Fn(&OsStr) -> bool) {
        if self.try_add_entries(folder, levels_below, counts).is_err() {
            self.is_reliable = false;
        }
    }

    fn try_add_entries(&mut self, folder: &Path, levels_below: u32, counts: &dyn Fn(&OsStr) -> bool) -> io::Result<()> {
        let Some(entries) = if_found(folder.read_dir())? else { return Ok(()) };
        for entry in entries {
            let entry = entry?;
            if !counts(&entry.file_name()) {
                continue;
            }
            self.add_path(&entry.path());
            if levels_below > 0 && entry.file_type()?.is_dir() {
                self.try_add_entries(&entry.path(), levels_below - 1, counts)?;
            }
        }
        Ok(())
    }

    fn add_metadata(&mut self, metadata: &Metadata) {
        let (Ok(modified), Some(changed)) = (metadata.modified(), last_change(metadata)) else {
            self.is_reliable = false;
            return;
        };
        self.add(&(metadata.len(), modified, changed));
        let has_fraction = changed.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() > 0);
        let tick = if has_fraction { FINE_TICK } else { COARSE_TICK };
        let is_settled = self.taken.duration_since(changed).is_ok_and(|age| age > tick);
        self.is_reliable &= is_settled;
    }

    /// The digest, or `None` if a later change might not show in it.
    pub fn finish(&self) -> Option<String> {
        self.is_reliable.then(|| format!("{:032x}", self.hasher.digest128()))
    }
}
