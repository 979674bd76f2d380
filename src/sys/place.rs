//! Listing, opening and removing a [`Place`], without following a link below its root.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::{Component, Path};

use super::native::permissions::apply;
use super::{Dir, Permissions, tree};
use crate::model::{Failure, Item, Kind, Phrase, Place, Problem, if_found, words_of_error};
use crate::sys::{Open, SYSTEM, System};

impl Place {
    /// Opens the root, and then each folder of `relative` in turn by calling `open_child`. Returns the last folder.
    fn descend(&self, relative: &Path, mut open_child: impl FnMut(&Dir, &OsStr) -> io::Result<Dir>) -> io::Result<Dir> {
        let mut dir = Dir::open(self.root_path())?;
        for component in relative.components() {
            let Component::Normal(name) = component else {
                return Err(io::Error::other(Failure::LeavesItsFolder));
            };
            dir = open_child(&dir, name)?;
        }
        Ok(dir)
    }

    /// Splits the path below the root into its folder and its file name.
    fn split(&self) -> io::Result<(&Path, &OsStr)> {
        let relative = self.relative();
        if let Some(parent) = relative.parent()
            && let Some(name) = relative.file_name()
        {
            return Ok((parent, name));
        }
        Err(io::Error::other("the path names no file"))
    }

    /// Opens the folder that contains this place, and returns it with the name of the place in it.
    pub(super) fn parent_and_name(&self) -> io::Result<(Dir, &OsStr)> {
        let (parent, name) = self.split()?;
        let dir = self.descend(parent, Dir::child)?;
        Ok((dir, name))
    }

    /// Fails if this path leads to a file whose name differs from it only in case.
    ///
    /// That happens on macOS and Windows, which ignore case. It is another file, and must not be replaced or removed.
    pub fn require_no_namesake(&self) -> io::Result<()> {
        if SYSTEM == System::Linux {
            return Ok(());
        }
        let Ok(real_path) = self.path().canonicalize() else { return Ok(()) };
        let found = real_path.file_name().unwrap_or_default().to_string_lossy();
        let wanted = self.name();
        if found != wanted && found.to_lowercase() == wanted.to_lowercase() {
            return Err(io::Error::other(Failure::NameDiffersInCase(found.to_string())));
        }
        Ok(())
    }

    /// The permissions of each folder between the root and this place, outermost first.
    ///
    /// The archive records them, because a private folder also protects the files in it.
    pub fn permissions_of_parents(&self) -> io::Result<Vec<Permissions>> {
        let (parent, _) = self.split()?;
        let mut permissions = Vec::new();
        self.descend(parent, |dir, name| {
            let child = dir.child(name)?;
            permissions.push(Permissions::of(child.as_file())?);
            Ok(child)
        })?;
        Ok(permissions)
    }

    /// Creates the missing folders above this place, with what [`Self::permissions_of_parents`] has `recorded`.
    /// A folder without a record is private.
    pub fn restore_parents(&self, recorded: &[Permissions]) -> io::Result<()> {
        let (parent, _) = self.split()?;
        let mut recorded = recorded.iter();
        self.descend(parent, |dir, name| restore_folder(dir, name, recorded.next()))?;
        Ok(())
    }

    /// Opens the folder at this place. Returns `None` if there is none, or if a link is on the way to it.
    fn open_folder(&self) -> io::Result<Option<Dir>> {
        match self.descend(self.relative(), Dir::child) {
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => Ok(None),
            result => if_found(result),
        }
    }

    /// The file, folder or link at this place, if there is one.
    pub fn item(&self) -> io::Result<Option<Item>> {
        let (dir, name) = match self.parent_and_name() {
            Ok(found) => found,
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        let stat = if_found(dir.stat(name))?;
        Ok(stat.map(|stat| Item { place: self.clone(), stat }))
    }

    /// The entries of the folder, sorted by name. A missing folder has none.
    pub fn list(&self) -> io::Result<Vec<Item>> {
        self.list_named(|_| true)
    }

    /// The names in the folder, in no particular order. A missing folder has none.
    pub fn names(&self) -> io::Result<Vec<String>> {
        self.read_names().map_err(|error| self.cannot_read(error))
    }

    fn read_names(&self) -> io::Result<Vec<String>> {
        let Some(dir) = self.open_folder()? else { return Ok(Vec::new()) };
        Ok(dir.names()?.iter().map(|name| name.to_string_lossy().into_owned()).collect())
    }

    /// The entries whose names are `wanted`, sorted by name. The others cost no `stat` call.
    pub fn list_named(&self, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<Item>> {
        self.read_entries(wanted).map_err(|error| self.cannot_read(error))
    }

    fn read_entries(&self, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<Item>> {
        let Some(dir) = self.open_folder()? else { return Ok(Vec::new()) };
        let mut names = dir.names()?;
        names.retain(|name| wanted(&name.to_string_lossy()));
        names.sort_unstable();
        let mut items = Vec::with_capacity(names.len());
        for name in names {
            if let Some(stat) = if_found(dir.stat(&name))? {
                items.push(Item { place: self.join(name), stat });
            }
        }
        Ok(items)
    }

    /// Calls `visit` for each regular file in the folder whose name is `wanted`, in no particular order.
    /// Unlike [`Self::files`], this does not hold them all in memory.
    pub fn each_file(&self, wanted: impl Fn(&str) -> bool, visit: impl FnMut(Item)) -> io::Result<()> {
        self.visit_files(wanted, visit).map_err(|error| self.cannot_read(error))
    }

    fn visit_files(&self, wanted: impl Fn(&str) -> bool, mut visit: impl FnMut(Item)) -> io::Result<()> {
        let Some(dir) = self.open_folder()? else { return Ok(()) };
        for name in dir.each_name()? {
            let name = name?;
            if !wanted(&name.to_string_lossy()) {
                continue;
            }
            let Some(stat) = if_found(dir.stat(&name))? else { continue };
            let item = Item { place: self.join(name), stat };
            if item.is_file() {
                visit(item);
            }
        }
        Ok(())
    }

    /// Adds this place to the message of an error, and keeps its kind.
    fn cannot_read(&self, error: io::Error) -> io::Error {
        let links = [Problem::of(Failure::to_read(self)).message, words_of_error(&error)];
        io::Error::new(error.kind(), Problem { message: Phrase::join(links, ": "), hint: None })
    }

    /// The regular files in the folder whose names are `wanted`, sorted by name.
    pub fn files(&self, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<Item>> {
        Ok(self.list_named(wanted)?.into_iter().filter(Item::is_file).collect())
    }

    /// The subfolders, sorted by name.
    pub fn folders(&self) -> io::Result<Vec<Item>> {
        self.folders_named(|_| true)
    }

    /// The subfolders whose names are `wanted`, sorted by name.
    pub fn folders_named(&self, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<Item>> {
        Ok(self.list_named(wanted)?.into_iter().filter(Item::is_folder).collect())
    }

    /// The folder at this place, unless it is missing or empty.
    pub fn if_filled(&self) -> io::Result<Option<Item>> {
        if self.names()?.is_empty() {
            return Ok(None);
        }
        Ok(self.item()?.filter(Item::is_folder))
    }

    /// The regular files at and below this place. Other mounts are not entered.
    pub fn files_below(&self) -> io::Result<Vec<Item>> {
        let Some(start) = self.item()? else { return Ok(Vec::new()) };
        let mut files = Vec::new();
        let mut pending = vec![start];
        while let Some(item) = pending.pop() {
            if item.is_folder() {
                // The entries are pushed in reverse, so that they are popped in the order of their names.
                pending.extend(item.place.list()?.into_iter().rev());
            } else if item.is_file() {
                files.push(item);
            }
        }
        Ok(files)
    }

    /// Opens the regular file at this place for reading.
    pub fn open(&self) -> io::Result<File> {
        self.open_as(Open::Read)
    }

    /// Opens the regular file at this place. It is not created if it is missing.
    pub fn open_as(&self, access: Open) -> io::Result<File> {
        let (dir, name) = self.parent_and_name()?;
        dir.file(name, access)
    }

    /// Removes the file or the whole tree, and returns the bytes that were freed on the disk.
    pub fn remove(&self) -> io::Result<u64> {
        self.require_no_namesake()?;
        match if_found(self.parent_and_name())? {
            Some((dir, name)) => tree::remove(&dir, name),
            None => Ok(0),
        }
    }

    /// Fails if there is a mount point at or below this place.
    pub fn require_no_mount(&self) -> io::Result<()> {
        let (dir, name) = self.parent_and_name()?;
        tree::require_no_mount_in(&dir, name)
    }

    /// Removes the folder if nothing is left in it.
    pub fn remove_if_empty(&self) {
        if let Ok((dir, name)) = self.parent_and_name() {
            // The system refuses to remove a folder that is not empty.
            let _ = dir.unlink(name, Kind::Folder);
        }
    }

    /// Renames the file within its folder, flushes the folder to the disk, and returns the new place.
    pub fn rename(&self, new_name: &str) -> io::Result<Self> {
        let (dir, name) = self.parent_and_name()?;
        dir.rename(name, new_name.as_ref())?;
        dir.sync()?;
        Ok(self.with_name(new_name))
    }
}

/// Opens the subfolder `name`. If it is missing, it is created with the `recorded` permissions, or else as private.
fn restore_folder(parent: &Dir, name: &OsStr, recorded: Option<&Permissions>) -> io::Result<Dir> {
    if let Some(existing) = if_found(parent.child(name))? {
        return Ok(existing);
    }
    let folder = parent.make_child(name, 0o700)?;
    if let Some(recorded) = recorded {
        // The owner needs full access, or the files could not be put back into the folder.
        let mode = recorded.mode | 0o700;
        let permissions = Permissions::for_restored(Some(recorded), mode, parent)?;
        apply(&permissions, folder.as_file())?;
    }
    Ok(folder)
}
