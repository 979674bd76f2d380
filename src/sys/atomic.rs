//! Creating and replacing files safely.
//!
//! A file appears whole or not at all, belongs to the owner of the home, and gets no reader that it should not have.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use super::native::permissions::{apply, set_mode, umask};
use super::{Dir, Kept, Open, Permissions, give_to_owner, ignore_unsupported};
use crate::model::units::Millis;
use crate::model::{Item, Kind, Place, Stat, if_found};

/// The start of the name of every temporary file. It must not change, or the files that an earlier release left
/// behind would never be removed.
pub(super) const TEMPORARY_PREFIX: &str = ".janitor-draft-";

/// The mode of a file that only its owner may read and write.
const PRIVATE_MODE: u32 = 0o600;

/// The temporary name for `target`. It is always the same, so that the next attempt replaces what a killed one left.
pub(super) fn temporary_name(target: &OsStr) -> OsString {
    let hash = xxhash_rust::xxh3::xxh3_64(target.as_encoded_bytes());
    format!("{TEMPORARY_PREFIX}{hash:016x}").into()
}

/// A file that is written under a temporary name beside its target, and renamed by [`Self::commit`].
///
/// If it is dropped before that, the temporary file is removed.
pub struct AtomicFile {
    dir: Dir,
    temporary_name: OsString,
    target_name: OsString,
    pub file: File,
}

impl AtomicFile {
    /// Starts a file that has the permissions of the file that it will replace.
    ///
    /// If there is no such file, it gets `mode` and the owner of its folder. If that mode is for the owner alone, the
    /// file inherits no access list from the folder.
    pub fn new(target: &Place, mode: u32) -> io::Result<Self> {
        if let Some(existing) = target.item()?
            && existing.stat.kind == Kind::File
        {
            let permissions = permissions_of_existing(target, &existing.stat)?;
            return Self::like(target, &permissions);
        }
        let temporary = Self::create(target, mode)?;
        let folder_owner = temporary.dir.stat_self()?.owner;
        give_to_owner(&temporary.file, folder_owner)?;
        set_mode(&temporary.file, mode)?;
        Ok(temporary)
    }

    /// Starts a file for content that comes from a file with the `original` permissions. If some of those cannot be
    /// set, the new file has fewer readers than the original.
    pub fn like(target: &Place, original: &Permissions) -> io::Result<Self> {
        let temporary = Self::create(target, PRIVATE_MODE)?;
        apply(original, &temporary.file)?;
        Ok(temporary)
    }

    /// Starts a file with exactly the `original` permissions. Returns `None` if any of them cannot be set.
    pub fn exactly_like(target: &Place, original: &Permissions) -> io::Result<Option<Self>> {
        let temporary = Self::create(target, PRIVATE_MODE)?;
        match apply(original, &temporary.file)? {
            Kept::All => Ok(Some(temporary)),
            Kept::Part => Ok(None),
        }
    }

    /// Starts a file that is restored from the archive. Every archive has the file's `mode`, and later ones have also
    /// `recorded` the rest of its permissions.
    pub fn restored(target: &Place, recorded: Option<&Permissions>, mode: u32) -> io::Result<Self> {
        let temporary = Self::create(target, PRIVATE_MODE)?;
        let permissions = Permissions::for_restored(recorded, mode & 0o777, &temporary.dir)?;
        apply(&permissions, &temporary.file)?;
        Ok(temporary)
    }

    fn create(target: &Place, mode: u32) -> io::Result<Self> {
        target.require_no_namesake()?;
        let (dir, target_name) = target.parent_and_name()?;
        let temporary_name = temporary_name(target_name);
        // An attempt that was killed may have left its temporary file behind.
        dir.unlink(&temporary_name, Kind::File)?;
        let file = dir.create(&temporary_name, Open::ReadWrite, mode)?;
        Ok(Self { dir, temporary_name, target_name: target_name.to_owned(), file })
    }

    /// Sets the modification time. Call this after the last write, which would change the time again.
    pub fn set_modified(&self, time: Millis) -> io::Result<()> {
        let since_epoch = Duration::from_millis(time.max(0).unsigned_abs());
        ignore_unsupported(self.file.set_modified(UNIX_EPOCH + since_epoch))
    }

    /// Copies the modification time of `other`, to the nanosecond. Call this after the last write.
    pub fn set_modified_like(&self, other: &File) -> io::Result<()> {
        let time = other.metadata()?.modified()?;
        ignore_unsupported(self.file.set_modified(time))
    }

    /// The temporary name, for a library that opens files itself.
    pub fn name(&self) -> &OsStr {
        &self.temporary_name
    }

    /// Unlinks the temporary file while it is still open, so that a kill cannot leave it behind.
    ///
    /// On a file system where an unlinked file stops working, the file keeps its name until it is dropped.
    pub fn hide(&self) -> io::Result<()> {
        if super::works_after_unlink(&self.file)? {
            self.dir.unlink(&self.temporary_name, Kind::File)?;
        }
        Ok(())
    }

    /// Flushes the file to the disk and gives it its real name.
    pub fn commit(self) -> io::Result<()> {
        self.try_commit()
    }

    /// Does what [`Self::commit`] does, but keeps the temporary file after a failure, so that it can be tried again.
    pub fn try_commit(&self) -> io::Result<()> {
        super::sync(&self.file)?;
        self.dir.rename(&self.temporary_name, &self.target_name)?;
        self.dir.sync()
    }
}

impl Drop for AtomicFile {
    fn drop(&mut self) {
        let _ = self.dir.unlink(&self.temporary_name, Kind::File);
    }
}

/// The permissions that a replacement of the file at `place` should get.
fn permissions_of_existing(place: &Place, stat: &Stat) -> io::Result<Permissions> {
    match place.open() {
        Ok(file) => Permissions::of(&file),
        // The file's access list cannot be read, so its owner is the only user who is known to be a reader.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            Ok(Permissions::plain(stat.owner, stat.mode & 0o700))
        }
        Err(error) => Err(error),
    }
}

/// Returns `mode` without the rights that the user's umask withholds from new files.
pub fn less_umask(mode: u32) -> u32 {
    mode & !umask()
}

/// Replaces or creates the file in one step.
pub fn replace(target: &Place, contents: &[u8], mode: u32) -> io::Result<()> {
    let mut temporary = AtomicFile::new(target, mode)?;
    temporary.file.write_all(contents)?;
    temporary.commit()
}

/// Lists the temporary files that a killed pass left in the folder.
///
/// One that may be open is left out, because it belongs to a pass on another home that shares this folder.
pub fn abandoned_temporary_files(folder: &Place) -> Vec<Item> {
    let mut files = folder.files(|name| name.starts_with(TEMPORARY_PREFIX)).unwrap_or_default();
    files.retain(|file| !super::may_be_in_use(super::is_open(&file.place), file));
    files
}

/// Removes the temporary files that a killed pass left in the folder.
pub fn remove_temporary_files(folder: &Place) {
    for file in abandoned_temporary_files(folder) {
        let _ = file.place.remove();
    }
}

/// Opens a file. If it is missing, it is created so that only the owner of its folder can read it.
pub fn create_private(place: &Place, access: Open) -> io::Result<File> {
    let (dir, name) = place.parent_and_name()?;
    let file = open_or_create(&dir, name, access)?;
    // An empty file is new, or its creator was killed before it could change the owner.
    if Stat::of_open(&file)?.len == 0 {
        give_to_owner(&file, dir.stat_self()?.owner)?;
        dir.sync()?;
    }
    Ok(file)
}

fn open_or_create(dir: &Dir, name: &OsStr, access: Open) -> io::Result<File> {
    if let Some(file) = if_found(dir.file(name, access))? {
        return Ok(file);
    }
    match dir.create(name, access, PRIVATE_MODE) {
        // Another process has created the file in the meantime.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => dir.file(name, access),
        result => result,
    }
}

/// Creates a folder with `mode`, and its missing parents. They go to the owner of the nearest folder that exists.
pub fn create_dirs(path: &Path, mode: u32) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    let parent = path.parent().ok_or(io::ErrorKind::NotFound)?;
    let name = path.file_name().ok_or(io::ErrorKind::NotFound)?;
    create_dirs(parent, 0o755)?;
    Dir::open(parent)?.make_child(name, mode)?;
    Ok(())
}
