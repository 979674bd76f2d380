//! Reading every volume back against its checksums.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Archive, Archived, Status, VOLUME_SUFFIX, reader};
use crate::model::text::{counted, shell_word};
use crate::model::{Ailment, Finding, Notice, Problem, Remedy};
use crate::sys::progress::Progress;

impl Archived {
    /// Whether its bytes can be read, and are not what was written.
    pub fn is_damaged(&self) -> bool {
        let file = self.content.as_ref().and_then(|place| place.open().ok());
        file.is_some_and(|file| reader::verify(&file, &self.frame).is_err_and(|error| !is_of_system(&error)))
    }
}

/// An error of the system says nothing about the bytes.
fn is_of_system(error: &anyhow::Error) -> bool {
    error.downcast_ref().and_then(std::io::Error::raw_os_error).is_some()
}

impl Archive {
    /// Each damaged volume. One that is out of reach, or of a later format, is a notice.
    pub fn examine(&self, notices: &mut Vec<Notice>) -> Result<Vec<Finding>> {
        let (volumes, mut findings) = (self.everywhere()?, Vec::new());
        let mut progress = Progress::start(&"checking the archive", volumes.len() as u64);
        for (done, (name, archive)) in (1..).zip(&volumes) {
            match archive.examine_volume(name) {
                Ok(finding) => findings.extend(finding),
                Err(error) => notices.push(Notice::error(&error)),
            }
            progress.reach(done);
        }
        Ok(findings)
    }

    fn examine_volume(&self, name: &str) -> Result<Option<Finding>> {
        let place = self.place(name, VOLUME_SUFFIX);
        let Some(file) = crate::model::if_found(place.open())? else { return self.volume(name).map(|_| None) };
        let finding = |what: String, remedy| {
            Finding::new(Ailment::DamagedVolume, place.path(), format!("The archive's volume {name} {what}."), remedy)
        };
        let entries = match self.volume(name) {
            Ok(volume) => volume.entries,
            Err(error) if Problem::from(&error).hint.is_some() || is_of_system(&error) => return Err(error),
            Err(error) => {
                let what = format!("is damaged, and so is the list of what it holds ({})", error.root_cause());
                let remedy = format!("mv {0} {0}.damaged", shell_word(&place.to_string()));
                return Ok(Some(finding(what, Remedy::Shell(remedy))));
            }
        };
        let mut sessions = BTreeMap::new();
        for entry in entries.into_iter().filter(|entry| entry.status != Status::NotRemoved) {
            match reader::verify(&file, &entry.frame) {
                Err(error) if is_of_system(&error) => return Err(error.context(format!("cannot read {place}"))),
                Err(_) => _ = sessions.insert(entry.session.id, entry.session.title),
                Ok(()) => {}
            }
        }
        let what = format!(
            "is damaged, and what it has of {} cannot be restored; put a copy of that file back if you have one, or give that much up",
            counted(sessions.len(), "session")
        );
        let remedy = format!("erase --damaged {}", Vec::from_iter(sessions.keys().map(|id| shell_word(id))).join(" "));
        Ok((!sessions.is_empty()).then(|| finding(what, Remedy::Janitor(remedy)).of(sessions)))
    }
}
