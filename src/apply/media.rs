//! Recordings and images. A conversation may show them, so they are archived first and can come back.

use std::os::unix::fs::FileExt;

use anyhow::{Context, Result, ensure};

use super::{Worker, abandon};
use crate::agents::Agent;
use crate::archive::{Archived, Entry, FileHead, Record, Status, VolumeWriter};
use crate::error::{Problem, busy, outdated};
use crate::fs::{self, Draft, Item, Place};
use crate::home::Home;
use crate::plan::{Action, Change, Step};
use crate::survey::{Leftover, SessionInfo};

/// What is on the disk twice at any moment.
const BATCH_BYTES: u64 = 64_000_000;

/// An image or a recording that is in the volume and not yet removed.
struct Prepared {
    position: usize,
    place: Place,
    files: Vec<Item>,
}

pub(super) fn remove(actions: &mut [&mut Action], worker: &mut Worker) {
    let mut bytes = 0;
    let is_same_batch = |a: &&mut Action, b: &&mut Action| {
        bytes += a.bytes;
        let is_same = bytes + b.bytes <= BATCH_BYTES;
        bytes *= u64::from(is_same);
        is_same
    };
    for batch in actions.chunk_by_mut(is_same_batch) {
        if let Err(error) = remove_batch(batch, worker) {
            abandon(batch, &error.context("nothing was removed, because it could not be archived"));
        }
    }
}

fn remove_batch(actions: &mut [&mut Action], worker: &mut Worker) -> Result<()> {
    let mut writer = worker.start_volume(actions.iter().map(|action| action.bytes).sum())?;
    let archive_all = |action: &&mut Action| -> Vec<Result<Prepared>> {
        let Step::RemoveMedia { media, .. } = &action.step else { return Vec::new() };
        media.iter().map(|one| archive(one, action, &mut writer, worker.home)).collect()
    };
    let prepared: Vec<_> = actions.iter().map(archive_all).collect();
    let mut volume = writer.finish()?;
    for (action, prepared) in actions.iter_mut().zip(prepared) {
        let (mut freed, mut first_error) = (0, None);
        for one in prepared {
            let removed = one.and_then(|one| {
                let status = &mut volume.entries[one.position].status;
                if !one.is_unchanged() {
                    *status = Status::NotRemoved;
                    return Err(outdated("it changed while it was being archived"));
                }
                let removed = one.remove().with_context(|| format!("cannot remove {}", one.place));
                if removed.is_err() && one.is_unchanged() {
                    *status = Status::NotRemoved;
                }
                removed
            });
            match removed {
                Ok(bytes) => freed += bytes,
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        worker.freed_bytes += freed;
        action.settle(first_error.map_or(Ok(freed), Err));
    }
    worker.settle_volume(&volume);
    Ok(())
}

fn archive(media: &Leftover, action: &Action, writer: &mut VolumeWriter, home: &Home) -> Result<Prepared> {
    let (place, files) = (media.place.clone(), media.place.files_below()?);
    ensure!(files.iter().all(|file| file.stat.modified <= media.modified), outdated("it has changed since the survey"));
    ensure!(!files.iter().any(fs::may_be_written), busy("it is still being written"));
    let entry = Entry {
        agent: action.agent.name().into(),
        source: home.shown(place.root_path()),
        source_identity: fs::identity(place.root_path()),
        layout: "files".into(),
        change: Change::RemoveMedia,
        session: SessionInfo { id: home.shown(&place.path()), last_active: media.modified, ..SessionInfo::default() },
        reason: action.reason.clone(),
        bytes: files.iter().map(|file| file.stat.len).sum(),
        usage: Vec::new(),
        pending_revert: false,
        status: Status::Removed,
        frame: Default::default(),
    };
    let position = writer
        .add(entry, |sink| files.iter().try_for_each(|file| sink.whole_file(file)))
        .with_context(|| format!("{place} stays, because it could not be archived"))?;
    Ok(Prepared { position, place, files })
}

impl Prepared {
    fn is_unchanged(&self) -> bool {
        self.place.files_below().is_ok_and(|now| now == self.files)
    }

    /// Only what is in the archive goes. A link in a recording's folder stays, and so does the folder.
    fn remove(&self) -> std::io::Result<u64> {
        let mut freed = 0;
        for file in &self.files {
            freed += file.place.remove()?;
            let mut folder = file.place.folder_above();
            while folder.relative().starts_with(self.place.relative()) {
                folder.remove_if_empty();
                folder = folder.folder_above();
            }
        }
        Ok(freed)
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

/// A file that is there already is the newer one, and stays.
pub fn restore(entry: &Archived, agent: &dyn Agent, home: &Home) -> Result<()> {
    let (folder, mut open) = (origin(entry, agent, home)?, None);
    let finish = |open: Option<(Draft, FileHead)>| {
        open.map_or(Ok(()), |(draft, head)| draft.set_modified(head.modified).and_then(|()| draft.commit()))
    };
    entry.read(|record| {
        match (record, &open) {
            (Record::File(head), _) => {
                finish(open.take())?;
                let place = folder.join(&head.file);
                if place.item()?.is_none() {
                    place.create_parents().with_context(|| format!("cannot write {place}"))?;
                    open = Some((Draft::new(&place, head.mode & 0o777)?, head));
                }
            }
            (Record::Bytes { offset, bytes }, Some((draft, _))) => draft.file.write_all_at(&bytes, offset)?,
            _ => {}
        }
        Ok(())
    })?;
    Ok(finish(open)?)
}

/// The folder that the entry came from. An archive cannot name one that is not the agent's.
pub fn origin(entry: &Archived, agent: &dyn Agent, home: &Home) -> Result<Place> {
    let mut known = agent.roots().into_iter().map(|(folder, _)| folder).chain(home.tmp.clone());
    let unknown = || {
        Problem::new(format!("it came from {}, which is no folder of {} here", entry.source, agent.id().title()))
            .hint("if that is the agent's temp folder, name it with --tmp-dir")
    };
    Ok(Place::root(known.find(|folder| home.shown(folder) == entry.source).ok_or_else(unknown)?))
}
