//! Removes and restores recordings and images. A conversation may refer to them, so they are archived first.

use anyhow::{Context, Result, bail, ensure};

use super::facts::MediaFact;
use super::{Agent, Removable, Source};
use crate::archive::{Archived, FileReturn, Portion, Receipt, Record, Sink};
use crate::model::{Action, Failure, Item, Leftover, Place, Problem, SessionInfo, Step, busy, outdated};
use crate::sys::{self, Home};

/// The recordings and images in a home, as a source that content is removed from.
pub struct Media<'a>(pub &'a Home);

/// One image or recording. A recording may be a folder with many files.
struct MediaItem {
    place: Place,
    files: Vec<Item>,
    /// The archive files everything under a session, so the item poses as one whose id is its path.
    session: SessionInfo,
}

impl Source for Media<'_> {
    fn prepare(&self, action: &Action) -> Result<Vec<Result<Box<dyn Removable + '_>>>> {
        let Step::RemoveMedia { media, .. } = &action.step else { return Ok(Vec::new()) };
        Ok(media.iter().map(|leftover| self.prepare_item(leftover)).collect())
    }
}

impl Media<'_> {
    /// Lists the item's files. Fails if any of them has changed since the survey or is being written.
    fn prepare_item(&self, leftover: &Leftover) -> Result<Box<dyn Removable + '_>> {
        let files = leftover.place.files_below()?;
        if files.iter().any(|file| file.stat.modified > leftover.modified) {
            bail!(outdated(MediaFact::ChangedSinceSurvey));
        }
        if files.iter().any(sys::may_be_written) {
            bail!(busy(MediaFact::StillBeingWritten));
        }
        let Self(home) = self;
        let id = home.shown(&leftover.place.path());
        let session = SessionInfo { id, last_active: leftover.modified, ..SessionInfo::default() };
        Ok(Box::new(MediaItem { place: leftover.place.clone(), files, session }))
    }
}

impl Removable for MediaItem {
    fn portions(&self) -> Vec<Portion> {
        let bytes = self.files.iter().map(|file| file.stat.len).sum();
        vec![Portion { session: self.session.clone(), layout: "files", bytes, ..Portion::default() }]
    }

    fn read(&self, _portion: usize, sink: &mut Sink) -> Result<()> {
        for file in &self.files {
            sink.whole_file(file)?;
        }
        Ok(())
    }

    fn recheck(&mut self) -> Result<()> {
        let is_unchanged = self.place.files_below().is_ok_and(|files| files == self.files);
        ensure!(is_unchanged, outdated(MediaFact::ChangedWhileArchiving));
        Ok(())
    }

    /// Removes only the files that were archived. A link in a recording's folder stays, and then so does the folder.
    fn remove_files(&mut self, receipt: &mut Receipt) -> Result<()> {
        for file in &self.files {
            receipt.freed_bytes += file.place.remove().with_context(|| Failure::to_remove(&self.place))?;
            receipt.mark_removed(0);
            self.remove_empty_folders_above(file);
        }
        Ok(())
    }
}

impl MediaItem {
    /// Removes the empty folders from that of `file` up to the recording's own.
    fn remove_empty_folders_above(&self, file: &Item) {
        let mut folder = file.place.folder_above();
        while folder.relative().starts_with(self.place.relative()) {
            folder.remove_if_empty();
            folder = folder.folder_above();
        }
    }
}

/// Whether all files of the archive entry are still there, which means that its removal never happened.
pub fn is_in_place(entry: &Archived, agent: &dyn Agent, home: &Home) -> Result<bool> {
    let Ok(folder) = origin(entry, agent, home) else { return Ok(false) };
    let mut is_in_place = true;
    entry.read(|record| {
        if let Record::File(head) = record {
            let present = folder.join(head.file).item()?;
            if present.is_none_or(|file| file.stat.len != head.size) {
                is_in_place = false;
            }
        }
        Ok(())
    })?;
    Ok(is_in_place)
}

/// Writes the files of the archive entry back to the folder that they came from.
pub fn restore(entry: &Archived, agent: &dyn Agent, home: &Home) -> Result<()> {
    let folder = origin(entry, agent, home)?;
    let mut files = FileReturn::to(&folder);
    entry.read(|record| files.take(record))?;
    files.finish()
}

/// Finds the folder that the archive entry came from. Only the agent's roots and the temp folder are accepted, so an
/// archive cannot make a restore write anywhere else.
pub fn origin(entry: &Archived, agent: &dyn Agent, home: &Home) -> Result<Place> {
    let roots = agent.roots().into_iter().map(|(folder, _category)| folder);
    for folder in roots.chain(home.tmp.clone()) {
        if home.shown(&folder) == entry.source {
            return Ok(Place::root(folder));
        }
    }
    bail!(Problem::of(MediaFact::UnknownOrigin { folder: entry.source.clone(), agent: agent.id() }))
}
