//! Finds damage in the archive, by reading every volume back against its checksums.

use std::collections::BTreeMap;
use std::fs::File;

use anyhow::Result;

use super::{Archive, ArchiveFact, Archived, Entry, Status, reader};
use crate::model::text::shell_word;
use crate::model::{Ailment, Failure, Finding, Notice, Place, Problem, Remedy, if_found};
use crate::sys::progress::Progress;

impl Archived {
    /// Whether the entry's bytes are not what was written. Content that is gone or out of reach is not damaged.
    pub fn is_damaged(&self) -> bool {
        let Some(place) = &self.content else {
            return false;
        };
        let Ok(file) = place.open() else {
            return false;
        };
        reader::verify(&file, &self.frame).is_err_and(|error| !is_system_error(&error))
    }
}

impl Archive {
    /// Returns a finding for each damaged volume. One that is out of reach, or of a later format, adds a notice.
    pub fn examine(&self, notices: &mut Vec<Notice>) -> Result<Vec<Finding>> {
        let volumes = self.volumes_everywhere()?;
        let mut findings = Vec::new();
        let mut progress = Progress::start(&ArchiveFact::CheckingArchive, volumes.len() as u64);
        for (index, (name, archive)) in volumes.iter().enumerate() {
            match archive.examine_volume(name) {
                Ok(Some(finding)) => findings.push(finding),
                Ok(None) => {}
                Err(error) => notices.push(Notice::error(&error)),
            }
            progress.reach(index as u64 + 1);
        }
        Ok(findings)
    }

    /// Returns a finding if the volume is damaged, and fails if that cannot be told.
    fn examine_volume(&self, name: &str) -> Result<Option<Finding>> {
        let content = self.content_file(name);
        let Some(file) = if_found(content.open())? else {
            // Without content, only the catalogue is left to read.
            self.volume(name)?;
            return Ok(None);
        };
        let volume = match self.volume(name) {
            Ok(volume) => volume,
            Err(error) if has_known_remedy(&error) || is_system_error(&error) => return Err(error),
            Err(error) => return Ok(Some(unreadable_index_finding(name, &content, &error))),
        };
        let sessions = damaged_sessions(&file, &content, volume.entries)?;
        if sessions.is_empty() {
            return Ok(None);
        }
        Ok(Some(damaged_sessions_finding(name, &content, sessions)))
    }
}

/// Returns the title, by id, of each session whose removed content fails its checksum.
fn damaged_sessions(file: &File, content: &Place, entries: Vec<Entry>) -> Result<BTreeMap<String, String>> {
    let mut titles = BTreeMap::new();
    for entry in entries {
        if entry.status == Status::NotRemoved {
            continue;
        }
        if let Err(error) = reader::verify(file, &entry.frame) {
            if is_system_error(&error) {
                return Err(error.context(Failure::to_read(content)));
            }
            titles.insert(entry.session.id, entry.session.title);
        }
    }
    Ok(titles)
}

fn unreadable_index_finding(name: &str, content: &Place, error: &anyhow::Error) -> Finding {
    let fact = ArchiveFact::VolumeAndIndexAreDamaged { volume: name.into(), cause: error.root_cause().to_string() };
    let path = content.to_string();
    let path = shell_word(&path);
    let remedy = Remedy::Shell(format!("mv {path} {path}.damaged"));
    Finding::new(Ailment::DamagedVolume, content.path(), fact, remedy)
}

fn damaged_sessions_finding(name: &str, content: &Place, sessions: BTreeMap<String, String>) -> Finding {
    let fact = ArchiveFact::VolumeIsDamaged { volume: name.into(), sessions: sessions.len() };
    let ids: Vec<_> = sessions.keys().map(|id| shell_word(id)).collect();
    let remedy = Remedy::Janitor(format!("erase --damaged {}", ids.join(" ")));
    Finding::new(Ailment::DamagedVolume, content.path(), fact, remedy).of(sessions)
}

/// Whether the operating system reported the error. Such an error says nothing about the bytes in the file.
fn is_system_error(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|error| error.raw_os_error().is_some())
}

/// Whether the error has a cause that the user can remove, such as a missing permission or too old a release.
fn has_known_remedy(error: &anyhow::Error) -> bool {
    Problem::from(error).hint.is_some()
}
