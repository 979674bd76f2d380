//! Taking entries out of their volumes for good.
//!
//! Every other entry keeps its position and its bytes' offset, so the old catalogue still fits the new volume, and a
//! kill between the two loses nothing.

use std::io::{self, Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result};

use super::entry::Frame;
use super::writer::{POINTER_HEAD, append_index};
use super::{Archive, Archived, CATALOGUE_SUFFIX, VOLUME_SUFFIX, Volume, reader, write_private};
use crate::model::{Place, Stat};
use crate::sys::{self, AtomicFile};

/// Every entry, also one that was restored or never removed.
pub struct Erasable {
    pub entries: Vec<Archived>,
    /// The volumes that cannot be read, and so may hold anything.
    pub errors: Vec<anyhow::Error>,
}

impl Archive {
    pub fn erasable(&self) -> Result<Erasable> {
        let (mut entries, mut errors) = (Vec::new(), Vec::new());
        for archive in self.elsewhere().iter().filter(|other| other.folder.is_dir()).chain([self]) {
            let kinship = archive.kinship();
            for name in archive.all_names()? {
                let Ok(volume) = archive.volume(&name).map_err(|error| errors.push(error)) else { continue };
                let stranger = kinship.stranger(&volume);
                entries.extend(volume.into_entries(stranger));
            }
        }
        entries.retain(|entry| !entry.is_erased());
        Ok(Erasable { entries, errors })
    }

    /// Erases the entries that `go` from the volume of that name, in each folder that has it.
    pub fn erase(&self, name: &str, goes: impl Fn(&Archived) -> bool) -> Result<()> {
        for archive in self.elsewhere().iter().chain([self]) {
            let (content, catalogue) = (archive.place(name, VOLUME_SUFFIX), archive.place(name, CATALOGUE_SUFFIX));
            let has_catalogue = catalogue.item()?.is_some();
            if !has_catalogue && content.item()?.is_none() {
                continue;
            }
            sys::remove_temporary_files(&Place::root(&archive.folder));
            let mut volume = archive.volume(name)?;
            let going: Vec<_> = volume.clone().into_entries(None).filter(&goes).map(|entry| entry.position).collect();
            if going.is_empty() {
                continue;
            }
            going.into_iter().for_each(|position| volume.entries[position].erase());
            if volume.entries.iter().all(|entry| entry.is_erased()) {
                [content, catalogue].iter().try_for_each(|file| file.remove().map(drop))?;
                continue;
            }
            // The content goes first: a catalogue that no longer listed it would hide it from the next `erase`.
            if volume.content.is_some() {
                rewrite(&content, &volume).with_context(|| format!("cannot write {content}"))?;
            }
            if has_catalogue {
                write_private(&catalogue, &volume)?;
            }
        }
        Ok(())
    }
}

fn rewrite(place: &Place, volume: &Volume) -> Result<()> {
    let (mut old, draft) = (place.open()?, AtomicFile::new(place, 0o600)?);
    let (mut new, len) = (&draft.file, Stat::of_open(&old)?.len);
    io::copy(&mut (&old).take(volume.entries.first().map_or(0, |entry| entry.frame.offset)), &mut new)?;
    // Of a volume that is cut off, only what is there can be kept.
    for entry in volume.entries.iter().filter(|entry| entry.frame.offset < len) {
        let Frame { offset, length, .. } = entry.frame;
        let length = length.min(len - offset);
        new.seek(SeekFrom::Start(offset))?;
        if entry.is_erased() {
            // A frame of zeros that `zstd -d` skips.
            let zeros = length.saturating_sub(8);
            new.write_all(&[&POINTER_HEAD[..4], &u32::try_from(zeros).unwrap_or(u32::MAX).to_le_bytes()].concat())?;
            io::copy(&mut io::repeat(0).take(zeros), &mut new)?;
        } else {
            old.seek(SeekFrom::Start(offset))?;
            io::copy(&mut (&old).take(length), &mut new)?;
        }
    }
    new.seek(SeekFrom::End(0))?;
    append_index(&draft, volume)?;
    for entry in reader::index_of(&draft.file)?.entries.iter().filter(|entry| !entry.is_erased()) {
        if reader::verify(&old, &entry.frame).is_ok() {
            reader::verify(&draft.file, &entry.frame)?;
        }
    }
    // It expires by this time.
    draft.set_modified_like(&old)?;
    drop(old);
    Ok(draft.commit()?)
}
