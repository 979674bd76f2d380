//! Reading a config file, and writing it without changing its links, its mount or who can read it.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::model::units::Size;
use crate::model::{Failure, Place, Stat, if_found};
use crate::sys::{self, AtomicFile, FileExt, Open, Permissions};

const LARGEST_CONFIG: Size = Size(16_000_000);
/// The bits of a file's mode that let its owner, its group or others write it.
const WRITE_BITS: u32 = 0o222;

/// Reads a config file, through any links. It returns `None` if there is no such file.
pub fn read(file: &Path) -> Result<Option<Vec<u8>>> {
    let Some(real_path) = if_found(file.canonicalize())? else {
        ensure!(!file.is_symlink(), Failure::DeadLinkTo(file.read_link()?.display().to_string()));
        return Ok(None);
    };
    let mut bytes = Vec::new();
    Place::of_file(&real_path).open()?.take(LARGEST_CONFIG.0 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= LARGEST_CONFIG.0, Failure::TooLarge(LARGEST_CONFIG.to_string()));
    Ok(Some(bytes))
}

/// Fails if we may not write the file or, if there is none yet, create it. It changes nothing.
pub fn require_editable(home: Option<&Path>, file: &Path) -> Result<()> {
    sys::require_no_foreign_link(home, file)?;
    let Some(real_path) = if_found(file.canonicalize())? else {
        let nearest_folder = file.ancestors().find(|folder| folder.exists()).context("it has no folder")?;
        ensure!(nearest_folder.is_dir(), Failure::NoFolder(nearest_folder.display().to_string()));
        return Ok(sys::require_writable(nearest_folder)?);
    };
    ensure!(Stat::of(&real_path)?.mode & WRITE_BITS != 0, Failure::ReadOnly);
    Ok(sys::require_writable(&real_path)?)
}

/// Gives an existing file of `old_len` bytes new content. It replaces the file atomically where that is possible.
pub fn write(file: &Path, old_len: usize, content: &[u8]) -> Result<()> {
    let real_path = file.canonicalize()?;
    let stat = Stat::of(&real_path)?;
    let place = Place::of_file(&real_path);
    // Replacing needs only the right to write the folder, but a file that may not be written is not replaced either.
    place.open_as(Open::Write)?;
    // A file that has other hard links, or is a mount, has to keep its inode.
    if stat.links == 1 && !stat.is_mount {
        match replace_with_same_permissions(&place, content) {
            Ok(true) => return Ok(()),
            Ok(false) => {}
            Err(error) if sys::needs_writing_in_place(&error) => {}
            Err(error) => return Err(error.into()),
        }
    }
    write_in_place(&place, old_len, content)
}

/// Replaces the file atomically. It returns false, and changes nothing, if a new file cannot have all the permissions
/// of the old one. With more readers it would leak API keys, and with fewer the agent might not start.
fn replace_with_same_permissions(place: &Place, content: &[u8]) -> std::io::Result<bool> {
    let permissions = Permissions::of(&place.open()?)?;
    let Some(replacement) = AtomicFile::exactly_like(place, &permissions)? else { return Ok(false) };
    replacement.file.write_all_at(content, 0)?;
    replacement.commit()?;
    Ok(true)
}

/// Overwrites the file in steps that each leave valid JSON, which may end in spaces.
fn write_in_place(place: &Place, old_len: usize, content: &[u8]) -> Result<()> {
    let file = place.open_as(Open::Write)?;
    let padding = vec![b' '; content.len().abs_diff(old_len)];
    if content.len() > old_len {
        // The spaces secure the room first, so that the write of the content cannot run out of disk halfway.
        file.write_all_at(&padding, old_len as u64)?;
        file.write_all_at(content, 0)?;
    } else {
        // The spaces cover the end of the old content until the file is cut.
        file.write_all_at(&[content, &padding].concat(), 0)?;
        file.set_len(content.len() as u64)?;
    }
    Ok(sys::sync(&file)?)
}
