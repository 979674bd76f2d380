//! Recordings and images. A conversation may show them, so they are archived first and can come back.

use anyhow::{Context, Result, ensure};

use super::{Agent, Removable, Source};
use crate::archive::{Archived, FileReturn, Portion, Receipt, Record, Sink};
use crate::model::{Action, Item, Leftover, Place, Problem, SessionInfo, Step, busy, outdated};
use crate::sys::{self, Home};

pub struct Media<'a>(pub &'a Home);

/// An image, or a recording.
struct Medium {
    place: Place,
    files: Vec<Item>,
    /// With its path for an id.
    name: SessionInfo,
}

impl Source for Media<'_> {
    fn prepare(&self, action: &Action) -> Result<Vec<Result<Box<dyn Removable + '_>>>> {
        let Step::RemoveMedia { media, .. } = &action.step else { return Ok(Vec::new()) };
        let prepare = |Leftover { place, modified, .. }: &Leftover| {
            let files = place.files_below()?;
            ensure!(
                files.iter().all(|file| file.stat.modified <= *modified),
                outdated("it has changed since the survey")
            );
            ensure!(!files.iter().any(sys::may_be_written), busy("it is still being written"));
            let name =
                SessionInfo { id: self.0.shown(&place.path()), last_active: *modified, ..SessionInfo::default() };
            Ok(Box::new(Medium { place: place.clone(), files, name }) as _)
        };
        Ok(media.iter().map(prepare).collect())
    }
}

impl Removable for Medium {
    fn portions(&self) -> Vec<Portion> {
        let bytes = self.files.iter().map(|file| file.stat.len).sum();
        vec![Portion { session: self.name.clone(), layout: "files", bytes, ..Portion::default() }]
    }

    fn read(&self, _portion: usize, sink: &mut Sink) -> Result<()> {
        self.files.iter().try_for_each(|file| sink.whole_file(file))
    }

    fn recheck(&mut self) -> Result<()> {
        let is_unchanged = self.place.files_below().is_ok_and(|now| now == self.files);
        ensure!(is_unchanged, outdated("it changed while it was being archived"));
        Ok(())
    }

    /// Only what is in the archive goes. A link in a recording's folder stays, and so does the folder.
    fn remove_files(&mut self, receipt: &mut Receipt) -> Result<()> {
        for file in &self.files {
            receipt.freed_bytes += file.place.remove().with_context(|| format!("cannot remove {}", self.place))?;
            receipt.mark_removed(0);
            let mut folder = file.place.folder_above();
            while folder.relative().starts_with(self.place.relative()) {
                folder.remove_if_empty();
                folder = folder.folder_above();
            }
        }
        Ok(())
    }
}

/// Whether all the entry's files are still there, so that its removal never happened.
pub fn is_in_place(entry: &Archived, agent: &dyn Agent, home: &Home) -> Result<bool> {
    let Ok(folder) = origin(entry, agent, home) else { return Ok(false) };
    let mut is_in_place = true;
    entry.read(|record| {
        if let Record::File(head) = record {
            is_in_place &= folder.join(head.file).item()?.is_some_and(|now| now.stat.len == head.size);
        }
        Ok(())
    })?;
    Ok(is_in_place)
}

pub fn restore(entry: &Archived, agent: &dyn Agent, home: &Home) -> Result<()> {
    let folder = origin(entry, agent, home)?;
    let mut files = FileReturn::to(&folder);
    entry.read(|record| files.take(record))?;
    files.finish()
}

/// The folder that the entry came from. An archive cannot name one that is not the agent's.
pub fn origin(entry: &Archived, agent: &dyn Agent, home: &Home) -> Result<Place> {
    let mut known = agent.roots().into_iter().map(|(folder, _)| folder).chain(home.tmp.clone());
    let unknown = || {
        Problem::new(format!("it came from {}, which is no folder of {} here", entry.source, agent.id().title))
            .hint("if that is the agent's temp folder, name it with --tmp-dir")
    };
    Ok(Place::root(known.find(|folder| home.shown(folder) == entry.source).ok_or_else(unknown)?))
}
