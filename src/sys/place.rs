//! Listing, opening and removing a [`Place`], without following a link below its root.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::{Component, Path};

use super::native::permissions::apply;
use super::{Dir, Permissions, tree};
use crate::model::{Item, Kind, Place, if_found};
use crate::sys::{Open, SYSTEM, System};

impl Place {
    fn descend(&self, below: &Path, mut step: impl FnMut(&Dir, &OsStr) -> io::Result<Dir>) -> io::Result<Dir> {
        below.components().try_fold(Dir::open(self.root_path())?, |dir, component| match component {
            Component::Normal(name) => step(&dir, name),
            _ => Err(io::Error::other("the path leaves its folder")),
        })
    }

    fn split(&self) -> io::Result<(&Path, &OsStr)> {
        self.relative()
            .parent()
            .zip(self.relative().file_name())
            .ok_or_else(|| io::Error::other("the path names no file"))
    }

    pub(super) fn parent_and_name(&self) -> io::Result<(Dir, &OsStr)> {
        let (parent, name) = self.split()?;
        Ok((self.descend(parent, Dir::child)?, name))
    }

    /// Where the system ignores case, the file here may be one of another name, which must not go in this one's stead.
    pub fn require_no_namesake(&self) -> io::Result<()> {
        let real = if SYSTEM == System::Linux { None } else { self.path().canonicalize().ok() };
        let (asked, found) =
            (self.name(), real.as_deref().and_then(Path::file_name).unwrap_or_default().to_string_lossy());
        if found != asked && found.to_lowercase() == asked.to_lowercase() {
            return Err(io::Error::other(format!("{found} is there, whose name differs only in case")));
        }
        Ok(())
    }

    /// Those of each folder between the root and here, outermost first. A closed folder protects what is in it.
    pub fn permissions_of_parents(&self) -> io::Result<Vec<Permissions>> {
        let mut found = Vec::new();
        self.descend(self.split()?.0, |dir, name| {
            let child = dir.child(name)?;
            found.push(Permissions::of(child.as_file())?);
            Ok(child)
        })?;
        Ok(found)
    }

    /// Makes the missing folders as [`Self::permissions_of_parents`] has `recorded` them, and private without a record.
    pub fn restore_parents(&self, recorded: &[Permissions]) -> io::Result<()> {
        let mut recorded = recorded.iter();
        self.descend(self.split()?.0, |dir, name| {
            let permissions = recorded.next();
            if let Some(existing) = if_found(dir.child(name))? {
                return Ok(existing);
            }
            let child = dir.make_child(name, 0o700)?;
            if let Some(permissions) = permissions {
                // The owner has to be able to put the files back.
                let mode = permissions.mode | 0o700;
                apply(&Permissions::on_return(Some(permissions), mode, dir)?, child.as_file())?;
            }
            Ok(child)
        })?;
        Ok(())
    }

    /// The folder here, or `None` where there is none or a link stands in the way.
    fn folder(&self) -> io::Result<Option<Dir>> {
        match self.descend(self.relative(), Dir::child) {
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => Ok(None),
            other => if_found(other),
        }
    }

    /// What is here, if anything.
    pub fn item(&self) -> io::Result<Option<Item>> {
        let stat = match self.parent_and_name() {
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => None,
            found => if_found(found.and_then(|(dir, name)| dir.stat(name)))?,
        };
        Ok(stat.map(|stat| Item { place: self.clone(), stat }))
    }

    /// The folder's entries by name; none if it is missing.
    pub fn list(&self) -> io::Result<Vec<Item>> {
        self.list_named(|_| true)
    }

    /// Just the names in the folder, in no order.
    pub fn names(&self) -> io::Result<Vec<String>> {
        let names = self.folder().and_then(|dir| dir.map_or(Ok(Vec::new()), |dir| dir.names()));
        Ok(names
            .map_err(|error| self.labelled(error))?
            .iter()
            .map(|name| name.to_string_lossy().into_owned())
            .collect())
    }

    /// Like [`Self::list`], without the cost of looking at the entries that are not wanted.
    pub fn list_named(&self, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<Item>> {
        self.list_unlabelled(wanted).map_err(|error| self.labelled(error))
    }

    fn list_unlabelled(&self, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<Item>> {
        let Some(dir) = self.folder()? else { return Ok(Vec::new()) };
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

    /// Like [`Self::files`], in no order and without holding them all.
    pub fn each_file(&self, wanted: impl Fn(&str) -> bool, mut visit: impl FnMut(Item)) -> io::Result<()> {
        let mut walk = || {
            let Some(dir) = self.folder()? else { return Ok(()) };
            for name in dir.each_name()? {
                let name = name?;
                let stat = if wanted(&name.to_string_lossy()) { if_found(dir.stat(&name))? } else { None };
                let item = stat.map(|stat| Item { place: self.join(name), stat });
                item.into_iter().filter(Item::is_file).for_each(&mut visit);
            }
            Ok(())
        };
        walk().map_err(|error| self.labelled(error))
    }

    fn labelled(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot read {self}: {error}"))
    }

    pub fn files(&self, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<Item>> {
        Ok(self.list_named(wanted)?.into_iter().filter(Item::is_file).collect())
    }

    pub fn folders(&self) -> io::Result<Vec<Item>> {
        self.folders_named(|_| true)
    }

    pub fn folders_named(&self, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<Item>> {
        Ok(self.list_named(wanted)?.into_iter().filter(Item::is_folder).collect())
    }

    /// The folder here, unless it is empty.
    pub fn if_filled(&self) -> io::Result<Option<Item>> {
        Ok(if self.names()?.is_empty() { None } else { self.item()?.filter(Item::is_folder) })
    }

    /// The regular files here and below, on this mount.
    pub fn files_below(&self) -> io::Result<Vec<Item>> {
        let (mut files, mut pending) = (Vec::new(), Vec::from_iter(self.item()?));
        while let Some(item) = pending.pop() {
            if item.is_folder() {
                pending.extend(item.place.list()?.into_iter().rev());
            } else if item.is_file() {
                files.push(item);
            }
        }
        Ok(files)
    }

    pub fn open(&self) -> io::Result<File> {
        self.open_as(Open::Read)
    }

    pub fn open_as(&self, access: Open) -> io::Result<File> {
        let (dir, name) = self.parent_and_name()?;
        dir.file(name, access)
    }

    /// Removes the file or the whole tree, and returns the bytes that the disk got back.
    pub fn remove(&self) -> io::Result<u64> {
        self.require_no_namesake()?;
        match if_found(self.parent_and_name())? {
            Some((dir, name)) => tree::remove(&dir, name),
            None => Ok(0),
        }
    }

    /// Removes the folder if nothing is left in it.
    pub fn remove_if_empty(&self) {
        let _ = self.parent_and_name().and_then(|(dir, name)| dir.unlink(name, Kind::Folder));
    }

    /// Renames it within its folder, durably.
    pub fn rename(&self, new_name: &str) -> io::Result<Self> {
        let (dir, name) = self.parent_and_name()?;
        dir.rename(name, new_name.as_ref())?;
        dir.sync()?;
        Ok(self.with_name(new_name))
    }
}
