//! Files that appear whole or not at all, belong to the home's owner, and have no reader that they should not have.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use super::native::permissions::{apply, set_mode};
use super::{Dir, Kept, Open, Permissions, adopt, unless_unsupported};
use crate::model::units::Millis;
use crate::model::{Kind, Place, Stat, if_found};

pub(super) const DRAFT_PREFIX: &str = ".janitor-draft-";
const PRIVATE: u32 = 0o600;

/// One name a target, so the next attempt reuses what a killed one left.
pub(super) fn draft_name(target: &OsStr) -> OsString {
    format!("{DRAFT_PREFIX}{:016x}", xxhash_rust::xxh3::xxh3_64(target.as_encoded_bytes())).into()
}

/// A file under a temporary name beside its target. Dropping it removes it.
pub struct AtomicFile {
    dir: Dir,
    name: OsString,
    target: OsString,
    pub file: File,
}

impl AtomicFile {
    /// Takes the permissions of the file that it replaces. A new file gets the folder's owner and `mode`, and if that
    /// is for the owner alone, it inherits no access list.
    pub fn new(target: &Place, mode: u32) -> io::Result<Self> {
        if let Some(old) = target.item()?.filter(|old| old.stat.kind == Kind::File) {
            let permissions = match target.open() {
                Ok(file) => Permissions::of(&file)?,
                // Its access list cannot be read, so only its owner is known to be a reader.
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                    Permissions::plain(old.stat.owner, old.stat.mode & 0o700)
                }
                Err(error) => return Err(error),
            };
            return Self::like(target, &permissions);
        }
        let draft = Self::create(target, mode)?;
        adopt(&draft.file, draft.dir.stat_self()?.owner)?;
        set_mode(&draft.file, mode)?;
        Ok(draft)
    }

    /// For content that comes from a file with these permissions. If some cannot be set, it has fewer readers.
    pub fn like(target: &Place, original: &Permissions) -> io::Result<Self> {
        let draft = Self::create(target, PRIVATE)?;
        apply(original, &draft.file)?;
        Ok(draft)
    }

    /// Like [`Self::like`], and `None` unless every permission can be set.
    pub fn exactly_like(target: &Place, original: &Permissions) -> io::Result<Option<Self>> {
        let draft = Self::create(target, PRIVATE)?;
        match apply(original, &draft.file)? {
            Kept::All => Ok(Some(draft)),
            Kept::Part => Ok(None),
        }
    }

    /// For a file that comes back from the archive, which has its `mode` and may have `recorded` the rest.
    pub fn restored(target: &Place, recorded: Option<&Permissions>, mode: u32) -> io::Result<Self> {
        let draft = Self::create(target, PRIVATE)?;
        apply(&Permissions::on_return(recorded, mode & 0o777, &draft.dir)?, &draft.file)?;
        Ok(draft)
    }

    fn create(target: &Place, mode: u32) -> io::Result<Self> {
        target.require_no_namesake()?;
        let (dir, target) = target.parent_and_name()?;
        let name = draft_name(target);
        dir.unlink(&name, Kind::File)?;
        let file = dir.create(&name, Open::ReadWrite, mode)?;
        Ok(Self { dir, name, target: target.to_owned(), file })
    }

    /// Call it after the last write.
    pub fn set_modified(&self, time: Millis) -> io::Result<()> {
        let time = UNIX_EPOCH + Duration::from_millis(time.max(0).unsigned_abs());
        unless_unsupported(self.file.set_modified(time))
    }

    /// Like [`Self::set_modified`], to the nanosecond.
    pub fn set_modified_like(&self, other: &File) -> io::Result<()> {
        unless_unsupported(self.file.set_modified(other.metadata()?.modified()?))
    }

    /// The temporary name, for a library that opens files itself.
    pub fn name(&self) -> &OsStr {
        &self.name
    }

    /// Takes its name away while it is in use, so that no kill can leave it behind. Where a file needs its name, it
    /// keeps it until it is dropped.
    pub fn hide(&self) -> io::Result<()> {
        if super::works_without_a_name(&self.file)? { self.dir.unlink(&self.name, Kind::File) } else { Ok(()) }
    }

    /// Makes it durable under its real name.
    pub fn commit(self) -> io::Result<()> {
        self.try_commit()
    }

    /// Like [`Self::commit`], and after a failure it can be tried again.
    pub fn try_commit(&self) -> io::Result<()> {
        super::sync(&self.file)?;
        self.dir.rename(&self.name, &self.target)?;
        self.dir.sync()
    }
}

impl Drop for AtomicFile {
    fn drop(&mut self) {
        let _ = self.dir.unlink(&self.name, Kind::File);
    }
}

/// Replaces or creates the file in one step.
pub fn replace(target: &Place, contents: &[u8], mode: u32) -> io::Result<()> {
    let mut draft = AtomicFile::new(target, mode)?;
    draft.file.write_all(contents)?;
    draft.commit()
}

/// Removes what a killed pass left in the folder. A draft that is open is that of another home's pass.
pub fn remove_temporary_files(folder: &Place) {
    for draft in folder.files(|name| name.starts_with(DRAFT_PREFIX)).unwrap_or_default() {
        if !super::may_be_in_use(super::is_open(&draft.place), &draft) {
            let _ = draft.place.remove();
        }
    }
}

/// Opens a file that only the folder's owner can read, creating it if need be.
pub fn create_private(place: &Place, access: Open) -> io::Result<File> {
    let (dir, name) = place.parent_and_name()?;
    let file = match if_found(dir.file(name, access))? {
        Some(file) => file,
        None => match dir.create(name, access, PRIVATE) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => dir.file(name, access)?,
            created => created?,
        },
    };
    if Stat::of_open(&file)?.len == 0 {
        adopt(&file, dir.stat_self()?.owner)?;
        dir.sync()?;
    }
    Ok(file)
}

/// Makes the folder with `mode`, and its missing parents, for the owner of the nearest one that exists.
pub fn create_dirs(path: &Path, mode: u32) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::NotFound)?;
    create_dirs(parent, 0o755)?;
    Dir::open(parent)?.make_child(name, mode).map(drop)
}
