//! Takes entries out of their volumes for good.
//!
//! Every other entry keeps its position in the list and its offset in the file. So the old catalogue still fits the new
//! content, and a kill between writing the two loses nothing.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result};

use super::ownership::Ownership;
use super::writer::{POINTER_HEAD, append_index};
use super::{Archive, Archived, Entry, Volume, reader, write_private};
use crate::model::{Failure, Place, Stat};
use crate::sys::{self, AtomicFile};

/// All that could be erased from the archives.
pub struct Erasable {
    /// Every entry, including those that were restored or never removed.
    pub entries: Vec<Archived>,
    /// The errors of the volumes that cannot be read, and so may hold anything.
    pub errors: Vec<anyhow::Error>,
}

impl Archive {
    /// Lists the entries of this archive, and of every other one of this home that can be reached.
    pub fn erasable(&self) -> Result<Erasable> {
        let mut erasable = Erasable { entries: Vec::new(), errors: Vec::new() };
        for other in self.elsewhere() {
            if other.folder.is_dir() {
                other.add_entries_to(&mut erasable)?;
            }
        }
        self.add_entries_to(&mut erasable)?;
        erasable.entries.retain(|entry| !entry.is_erased());
        Ok(erasable)
    }

    fn add_entries_to(&self, erasable: &mut Erasable) -> Result<()> {
        let ownership = Ownership::of(self);
        for name in self.all_names()? {
            match self.volume(&name) {
                Ok(volume) => {
                    let foreign_home = ownership.foreign_home(&volume);
                    erasable.entries.extend(volume.into_entries(foreign_home));
                }
                Err(error) => erasable.errors.push(error),
            }
        }
        Ok(())
    }

    /// Erases the entries for which `goes` holds from the volume `name`, in each archive that has that volume.
    pub fn erase(&self, name: &str, goes: impl Fn(&Archived) -> bool) -> Result<()> {
        for other in self.elsewhere() {
            other.erase_here(name, &goes)?;
        }
        self.erase_here(name, &goes)
    }

    fn erase_here(&self, name: &str, goes: &impl Fn(&Archived) -> bool) -> Result<()> {
        let content = self.content_file(name);
        let catalogue = self.catalogue_file(name);
        let has_catalogue = catalogue.item()?.is_some();
        if !has_catalogue && content.item()?.is_none() {
            return Ok(());
        }
        sys::remove_temporary_files(&Place::root(&self.folder));

        let mut volume = self.volume(name)?;
        let going = volume.clone().into_entries(None).filter(goes);
        let positions: Vec<usize> = going.map(|entry| entry.position).collect();
        if positions.is_empty() {
            return Ok(());
        }
        for position in positions {
            volume.entries[position].erase();
        }

        // The content is always dealt with first. A catalogue that no longer listed an entry would hide that entry's
        // content from the next `erase`.
        if volume.entries.iter().all(Entry::is_erased) {
            content.remove()?;
            catalogue.remove()?;
            return Ok(());
        }
        if volume.content.is_some() {
            rewrite(&content, &volume).with_context(|| Failure::to_write(&content))?;
        }
        if has_catalogue {
            write_private(&catalogue, &volume)?;
        }
        Ok(())
    }
}

/// Replaces the content with a copy that has zeros for the erased entries, and `volume` as its index.
fn rewrite(content: &Place, volume: &Volume) -> Result<()> {
    let old = content.open()?;
    let temporary = AtomicFile::new(content, 0o600)?;
    copy_frames(&old, &temporary.file, volume)?;
    append_index(&temporary, volume)?;
    verify_kept_entries(&old, &temporary.file)?;
    // A volume expires by the time of its file, so that time is kept.
    temporary.set_modified_like(&old)?;
    drop(old);
    temporary.commit()?;
    Ok(())
}

/// Copies the header and each kept frame to the offset that it had, and leaves the position of `new` at its end.
fn copy_frames(mut old: &File, mut new: &File, volume: &Volume) -> Result<()> {
    let old_len = Stat::of_open(old)?.len;
    let header_len = volume.entries.first().map_or(0, |entry| entry.frame.offset);
    io::copy(&mut old.take(header_len), &mut new)?;
    for entry in &volume.entries {
        // Of a volume that is cut off, only what is there can be kept.
        let offset = entry.frame.offset;
        if offset >= old_len {
            continue;
        }
        let length = entry.frame.length.min(old_len - offset);
        new.seek(SeekFrom::Start(offset))?;
        if entry.is_erased() {
            write_blank_frame(new, length)?;
        } else {
            old.seek(SeekFrom::Start(offset))?;
            io::copy(&mut old.take(length), &mut new)?;
        }
    }
    new.seek(SeekFrom::End(0))?;
    Ok(())
}

/// Fills `length` bytes with a skippable frame of zeros, so that `zstd -d` can still unpack the whole file.
fn write_blank_frame(mut file: &File, length: u64) -> Result<()> {
    // Such a frame has the same head as the pointer to the index, but for the length in its second half.
    let mut head = POINTER_HEAD;
    let zeros = length.saturating_sub(head.len() as u64);
    let stated_length = u32::try_from(zeros).unwrap_or(u32::MAX);
    head[4..].copy_from_slice(&stated_length.to_le_bytes());
    file.write_all(&head)?;
    io::copy(&mut io::repeat(0).take(zeros), &mut file)?;
    Ok(())
}

/// Fails unless every kept entry that was sound in the old file is sound in the new one.
fn verify_kept_entries(old: &File, new: &File) -> Result<()> {
    for entry in reader::index_of(new)?.entries {
        if !entry.is_erased() && reader::verify(old, &entry.frame).is_ok() {
            reader::verify(new, &entry.frame)?;
        }
    }
    Ok(())
}
