//! Turns whose snapshots are gone although their store is not. OpenCode's own `git gc` takes each tree after seven
//! days, and Undo of that turn then deletes the user's files.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::model::{Place, Problem, SNAPSHOTS_LAST, if_found, units};
use crate::sqlite::{collect, lossy};
use crate::sys::FileExt;

const INDEX_MAGIC: &[u8] = b"\xfftOc\0\0\0\x02";
/// The magic, and for each first byte how many names come up to it.
const INDEX_HEAD: usize = 8 + 256 * 4;

/// By project and session, the trees that are gone. In all sessions, or in `only` one.
pub type Swept = BTreeMap<String, BTreeMap<String, BTreeSet<String>>>;

/// Of a store that cannot be read whole, none counts as gone, and `doubt` is told why.
pub fn find(db: &Db, data: &Place, only: Option<&str>, mut doubt: impl FnMut(Problem)) -> Result<Swept> {
    let (mut swept, stores) = (Swept::new(), data.join("snapshot"));
    // Without that folder, the stores may only be out of sight.
    if !stores.path().is_dir() {
        return Ok(swept);
    }
    // 2.x prunes nothing.
    let pruning = GENERATIONS[0];
    if !db.has(pruning) {
        return Ok(swept);
    }
    let scope = if only.is_some() { "session_id = ?2" } else { "?2 IS NULL" };
    let sql = format!(
        "SELECT (SELECT project_id FROM {} WHERE id = session_id), session_id, data ->> 'hash' FROM {}
         WHERE {scope} AND time_created < ?1 AND {}",
        pruning.sessions,
        pruning.undo_rows.table,
        pruning.undo_rows.is_armed()
    );
    let read = |row: &rusqlite::Row| Ok([lossy(row, 0)?, lossy(row, 1)?, lossy(row, 2)?]);
    for turn in collect::<_, Vec<_>>(db.connection, &sql, (units::now() - SNAPSHOTS_LAST.0, only), read)? {
        if let [Some(project), Some(session), Some(tree)] = turn
            && is_object_name(&tree)
        {
            swept.entry(project).or_default().entry(session).or_default().insert(tree);
        }
    }
    swept.retain(|project, sessions| {
        let mut gone: BTreeSet<String> = sessions.values().flatten().cloned().collect();
        if let Err(error) = take_present(&stores.join(project), &mut gone) {
            doubt(
                (&error.context(format!(
                    "it is not known which old turns of the snapshot store {project} can still be undone"
                )))
                    .into(),
            );
            return false;
        }
        sessions.retain(|_, trees| {
            trees.retain(|tree| gone.contains(tree));
            !trees.is_empty()
        });
        !sessions.is_empty()
    });
    Ok(swept)
}

/// Those of the `trees` that the project's store certainly does not have. Fails if that cannot be told.
pub fn missing(data: &Place, project: &str, mut trees: BTreeSet<String>) -> Result<BTreeSet<String>> {
    let stores = data.join("snapshot");
    ensure!(stores.path().is_dir(), "the stores are out of sight");
    ensure!(trees.iter().all(|tree| is_object_name(tree)), "a snapshot has a name that git does not give");
    take_present(&stores.join(project), &mut trees)?;
    Ok(trees)
}

fn is_object_name(name: &str) -> bool {
    [40, 64].contains(&name.len()) && name.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
}

/// Leaves those `trees` that the store does not have.
fn take_present(store: &Place, trees: &mut BTreeSet<String>) -> Result<()> {
    let Some(item) = store.item()? else { return Ok(()) };
    ensure!(item.is_folder(), "its store is a link or a mount");
    // A release that keeps a store for each worktree never looks in the flat one around them.
    let mut git_dirs: Vec<_> = store.list_named(|name| name.len() == 40)?.into_iter().map(|item| item.place).collect();
    if git_dirs.is_empty() {
        git_dirs.push(store.clone());
    }
    for objects in git_dirs.iter().map(|git_dir| git_dir.path().join("objects")) {
        ensure!(objects.is_dir(), "{} is no folder", objects.display());
        let mut alternates = String::new();
        if let Some(mut file) = if_found(Place::of_file(&objects.join("info/alternates")).open())? {
            file.read_to_string(&mut alternates)?;
        }
        let folders: Vec<PathBuf> = alternates.lines().map(|line| objects.join(line)).collect();
        take_stored(&objects, trees)?;
        for folder in &folders {
            let unseen = Problem::new(format!("it borrows from {}, which is out of sight", folder.display()));
            ensure!(trees.is_empty() || folder.is_dir(), unseen.hint("mount the project at that path, read-only"));
            take_stored(folder, trees)?;
        }
    }
    Ok(())
}

/// Loose objects come first, because a `git gc` beside us moves them into a pack.
fn take_stored(objects: &Path, trees: &mut BTreeSet<String>) -> Result<()> {
    let mut found = Vec::new();
    for tree in trees.iter() {
        found.extend(objects.join(&tree[..2]).join(&tree[2..]).try_exists()?.then(|| tree.clone()));
    }
    for index in Place::root(objects.join("pack")).files(|name| name.ends_with(".idx"))? {
        let (file, mut head) = (index.place.open()?, [0; INDEX_HEAD]);
        file.read_exact_at(&mut head, 0)?;
        ensure!(head.starts_with(INDEX_MAGIC), "{} is of an unknown version", index.place);
        for tree in trees.iter() {
            found.extend(is_in_index(&file, &head, tree)?.then(|| tree.clone()));
        }
    }
    found.iter().for_each(|tree| _ = trees.remove(tree));
    Ok(())
}

/// The names follow the head, sorted.
fn is_in_index(index: &std::fs::File, head: &[u8; INDEX_HEAD], tree: &str) -> io::Result<bool> {
    let byte = |at| u8::from_str_radix(&tree[at..at + 2], 16).unwrap_or_default();
    let name: Vec<u8> = (0..tree.len()).step_by(2).map(byte).collect();
    let up_to = |first: u8| u64::from(u32::from_be_bytes(head[8..].as_chunks().0[usize::from(first)]));
    let (mut range, mut found) = (name[0].checked_sub(1).map_or(0, up_to)..up_to(name[0]), vec![0; name.len()]);
    while !range.is_empty() && found != name {
        let middle = range.start.midpoint(range.end);
        index.read_exact_at(&mut found, INDEX_HEAD as u64 + middle * name.len() as u64)?;
        range = if found < name { middle + 1..range.end } else { range.start..middle };
    }
    Ok(found == name)
}
