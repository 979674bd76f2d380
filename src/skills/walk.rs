//! Walking skill folders. Agents follow links here, so this does too.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::error::{Problem, if_found};
use crate::fs::{Kind, Stat};
use crate::survey::Notice;
use crate::text::number;

pub const MANIFEST: &str = "SKILL.md";

/// What tools and file managers put into a folder, and is no part of a skill.
const CLUTTER: [&str; 6] = [".git", "node_modules", "__pycache__", ".venv", ".DS_Store", "Thumbs.db"];
/// Ends a walk that a link has led into something else.
const MAX_ENTRIES: u64 = 20_000;

/// Calls `enters` with everything below `top` in the order of their paths, and goes into the folders for which it
/// returns true. A link that leads nowhere has no `Stat`; one that leads back up is passed over.
fn walk(
    top: &Path,
    mut enters: impl FnMut(&Path, Option<Stat>) -> bool,
    errors: &mut Vec<anyhow::Error>,
) -> Result<()> {
    let (mut pending, mut seen) = (vec![(top.to_owned(), Vec::new())], 0);
    while let Some((path, mut above)) = pending.pop() {
        seen += 1;
        ensure!(seen <= MAX_ENTRIES, "{} holds more than {} entries", top.display(), number(MAX_ENTRIES));
        let stat = match Stat::of(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                errors.push(anyhow::Error::new(error).context(format!("cannot read {}", path.display())));
                continue;
            }
            stat => stat.ok(),
        };
        if stat.is_some_and(|stat| above.contains(&stat.id)) || !enters(&path, stat) {
            continue;
        }
        let Some(folder) = stat.filter(|stat| stat.kind == Kind::Folder) else { continue };
        above.push(folder.id);
        match entries(&path).with_context(|| format!("cannot read {}", path.display())) {
            Ok(entries) => pending.extend(entries.into_iter().rev().map(|entry| (entry, above.clone()))),
            Err(error) => errors.push(error),
        }
    }
    Ok(())
}

fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in if_found(folder.read_dir())?.into_iter().flatten() {
        let entry = entry?;
        if !CLUTTER.iter().any(|name| entry.file_name() == *name) {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// The folders with a manifest, at any depth. What is inside one belongs to it.
pub fn skills_in(folder: &Path, notices: &mut Vec<Notice>) -> Vec<PathBuf> {
    let (mut skills, mut errors) = (Vec::new(), Vec::new());
    let visit = |path: &Path, stat: Option<Stat>| {
        if let (None, Ok(target)) = (stat, path.read_link()) {
            let problem = Problem::new(format!("{} links to {}, which is not there", path.display(), target.display()));
            notices.push(Notice::warning(
                problem.hint("if it works for the agent, mount the home at the path that the agent sees"),
            ));
        }
        let is_skill = path != folder && path.join(MANIFEST).is_file();
        skills.extend(is_skill.then(|| path.to_owned()));
        !is_skill
    };
    let cut_short = walk(folder, visit, &mut errors).err();
    notices.extend(errors.iter().chain(&cut_short).map(Notice::error));
    skills
}

/// A skill's regular files.
pub fn files_of(skill: &Path) -> Result<Vec<(PathBuf, Stat)>> {
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    let visit = |path: &Path, stat: Option<Stat>| {
        files.extend(stat.filter(|stat| stat.kind == Kind::File).map(|stat| (path.to_owned(), stat)));
        true
    };
    walk(skill, visit, &mut errors)?;
    errors.into_iter().next().map_or(Ok(files), Err)
}
