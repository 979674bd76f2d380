//! Looks up git objects in a snapshot store by reading git's files, so that git need not be installed.
//!
//! A store holds the git repositories in which OpenCode keeps one project's snapshots, each as a git tree. Undo of a
//! turn whose tree is gone deletes the user's files, so the janitor has to know which trees are still there.

use std::cmp::Ordering;
use std::collections::{BTreeSet, VecDeque};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::facts::SnapshotFact;
use crate::model::{Failure, Place, Problem, if_found};
use crate::sys::FileExt;

const SHA1_DIGITS: usize = 40;
const SHA256_DIGITS: usize = 64;

/// How a pack index of version 2 begins.
const INDEX_MAGIC: &[u8] = b"\xfftOc\0\0\0\x02";
/// The header of a pack index is the magic and the fan-out table, which has a count of 4 bytes for each of 256 values.
const INDEX_HEADER_BYTES: usize = INDEX_MAGIC.len() + 256 * 4;

/// Whether git could have given this name to an object.
pub fn is_object_name(name: &str) -> bool {
    let has_hash_length = name.len() == SHA1_DIGITS || name.len() == SHA256_DIGITS;
    has_hash_length && name.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
}

/// Whether this name in a store may be that of a worktree's repository, which OpenCode names by a hash.
pub fn is_worktree_name(name: &str) -> bool {
    name.len() == SHA1_DIGITS
}

/// Takes out of `trees` those that the store has. Each must pass [`is_object_name`].
///
/// Fails if the store cannot be read whole, because a tree that is only out of sight must not count as gone.
pub fn keep_only_missing(store: &Place, trees: &mut BTreeSet<String>) -> Result<()> {
    let Some(item) = store.item()? else {
        return Ok(());
    };
    ensure!(item.is_folder(), Problem::of(SnapshotFact::StoreIsLinkOrMount));

    // The store is either one repository or holds one for each worktree. A release of OpenCode that uses those never
    // looks in the store's own, so trees that are left there do not count.
    let mut git_dirs: Vec<Place> = store.list_named(is_worktree_name)?.into_iter().map(|item| item.place).collect();
    if git_dirs.is_empty() {
        git_dirs.push(store.clone());
    }
    for git_dir in &git_dirs {
        let objects = git_dir.path().join("objects");
        ensure!(objects.is_dir(), Failure::NoFolder(objects.display().to_string()));
        keep_only_missing_with_alternates(objects, trees)?;
    }
    Ok(())
}

/// Whether the repository in `git_dir` has the object. Its name must pass [`is_object_name`].
pub fn repository_has(git_dir: &Path, name: &str) -> Result<bool> {
    let mut missing = BTreeSet::from([name.to_owned()]);
    keep_only_missing_with_alternates(git_dir.join("objects"), &mut missing)?;
    Ok(missing.is_empty())
}

/// Takes out of `trees` those that an object folder has or borrows. A folder that it borrows from may borrow in turn,
/// as that of a project made by `git clone --reference` does.
fn keep_only_missing_with_alternates(objects: PathBuf, trees: &mut BTreeSet<String>) -> Result<()> {
    let mut visited = BTreeSet::new();
    let mut waiting = VecDeque::from([objects]);
    while let Some(folder) = waiting.pop_front()
        && !trees.is_empty()
    {
        ensure!(folder.is_dir(), Problem::of(SnapshotFact::AlternateIsOutOfSight { folder }));
        // Folders may borrow from each other in a circle.
        if visited.insert(folder.canonicalize()?) {
            waiting.extend(alternates_of(&folder)?);
            keep_only_missing_in_folder(&folder, trees)?;
        }
    }
    Ok(())
}

/// Lists the other object folders from which a repository borrows objects.
fn alternates_of(objects: &Path) -> Result<Vec<PathBuf>> {
    let list = Place::of_file(&objects.join("info/alternates"));
    let mut text = String::new();
    if let Some(mut file) = if_found(list.open())? {
        file.read_to_string(&mut text)?;
    }
    let paths = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    Ok(paths.map(|line| objects.join(line)).collect())
}

/// Takes out of `trees` those that one object folder has.
fn keep_only_missing_in_folder(objects: &Path, trees: &mut BTreeSet<String>) -> Result<()> {
    let mut found = Vec::new();
    // Loose objects are looked at first, because a `git gc` that runs meanwhile moves them into a pack.
    for tree in trees.iter() {
        let (folder, file) = tree.split_at(2);
        if objects.join(folder).join(file).try_exists()? {
            found.push(tree.clone());
        }
    }
    for file in Place::root(objects.join("pack")).files(|name| name.ends_with(".idx"))? {
        let index = PackIndex::open(&file.place)?;
        for tree in trees.iter() {
            if index.contains(tree)? {
                found.push(tree.clone());
            }
        }
    }
    for tree in &found {
        trees.remove(tree);
    }
    Ok(())
}

/// The `.idx` file of a pack. After its header come the names of the pack's objects, sorted.
struct PackIndex {
    file: File,
    header: [u8; INDEX_HEADER_BYTES],
}

impl PackIndex {
    fn open(place: &Place) -> Result<Self> {
        let file = place.open()?;
        let mut header = [0; INDEX_HEADER_BYTES];
        file.read_exact_at(&mut header, 0)?;
        ensure!(header.starts_with(INDEX_MAGIC), Failure::UnknownVersion(place.to_string()));
        Ok(Self { file, header })
    }

    /// How many names begin with this byte or a lower one.
    fn names_up_to(&self, first_byte: u8) -> u64 {
        let (fan_out, _) = self.header[INDEX_MAGIC.len()..].as_chunks();
        u64::from(u32::from_be_bytes(fan_out[usize::from(first_byte)]))
    }

    /// Does a binary search among the names that begin with the same byte.
    fn contains(&self, object_name: &str) -> io::Result<bool> {
        let wanted = bytes_of_hex(object_name);
        let first_byte = wanted[0];
        let mut start = if first_byte == 0 { 0 } else { self.names_up_to(first_byte - 1) };
        let mut end = self.names_up_to(first_byte);
        let mut candidate = vec![0; wanted.len()];
        while start < end && candidate != wanted {
            let middle = start.midpoint(end);
            let offset = INDEX_HEADER_BYTES as u64 + middle * wanted.len() as u64;
            self.file.read_exact_at(&mut candidate, offset)?;
            match candidate.cmp(&wanted) {
                Ordering::Less => start = middle + 1,
                Ordering::Equal | Ordering::Greater => end = middle,
            }
        }
        Ok(candidate == wanted)
    }
}

/// Decodes a name that has passed [`is_object_name`], so no digit can be invalid.
fn bytes_of_hex(digits: &str) -> Vec<u8> {
    let starts = (0..digits.len()).step_by(2);
    starts.map(|start| u8::from_str_radix(&digits[start..start + 2], 16).unwrap_or_default()).collect()
}
