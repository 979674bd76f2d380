//! Walking skill folders. Agents follow links here, so this does too.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use walkdir::WalkDir;

use crate::model::text::number;
use crate::model::{Notice, Problem, Stat};

pub const MANIFEST: &str = "SKILL.md";

/// What tools and file managers put into a folder, and is no part of a skill.
const CLUTTER: [&str; 6] = [".git", "node_modules", "__pycache__", ".venv", ".DS_Store", "Thumbs.db"];
/// Ends a walk that a link has led into something else.
const MAX_ENTRIES: usize = 20_000;

/// Calls `enters` with everything below `top` in the order of their paths, and goes into the folders for which it
/// returns true. A link that leads nowhere is offered too; one that leads back up is passed over.
fn walk(top: &Path, mut enters: impl FnMut(&Path) -> bool) -> Vec<anyhow::Error> {
    let is_kept = |entry: &walkdir::DirEntry| !CLUTTER.iter().any(|name| entry.file_name() == *name);
    let mut entries = WalkDir::new(top).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_kept);
    let mut errors = Vec::new();
    for _ in 0..=MAX_ENTRIES {
        match entries.next() {
            None => return errors,
            Some(Ok(entry)) if !enters(entry.path()) && entry.file_type().is_dir() => entries.skip_current_dir(),
            Some(Ok(_)) => {}
            Some(Err(error)) => match (error.path().unwrap_or(top).to_owned(), error.into_io_error()) {
                (path, Some(error)) if path.exists() || error.kind() == std::io::ErrorKind::PermissionDenied => {
                    errors.push(anyhow!(error).context(format!("cannot read {}", path.display())));
                }
                (path, Some(_)) => _ = enters(&path),
                (_, None) => {}
            },
        }
    }
    errors.push(anyhow!("{} holds more than {} entries", top.display(), number(MAX_ENTRIES as u64)));
    errors
}

/// The folders with a manifest, at any depth. What is inside one belongs to it.
pub fn skills_in(folder: &Path, notices: &mut Vec<Notice>) -> Vec<PathBuf> {
    let mut skills = Vec::new();
    let errors = walk(folder, |path| {
        if let (false, Ok(target)) = (path.exists(), path.read_link()) {
            let problem = Problem::new(format!("{} links to {}, which is not there", path.display(), target.display()));
            let hint = "if it works for the agent, mount the home at the path that the agent sees";
            notices.push(Notice::warning(problem.hint(hint)));
        }
        let is_skill = path != folder && path.join(MANIFEST).is_file();
        skills.extend(is_skill.then(|| path.to_owned()));
        !is_skill
    });
    notices.extend(errors.iter().map(Notice::error));
    skills
}

/// A skill's regular files.
pub fn files_of(skill: &Path) -> Result<Vec<(PathBuf, Stat)>> {
    let mut files = Vec::new();
    let mut errors = walk(skill, |path| {
        files.extend(Stat::of(path).ok().filter(|_| path.is_file()).map(|stat| (path.to_owned(), stat)));
        true
    });
    errors.pop().map_or(Ok(files), Err)
}
