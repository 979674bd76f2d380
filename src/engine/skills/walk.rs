//! Finds skills and their files on disk. Agents follow symbolic links in these folders, so this code does too.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use walkdir::{DirEntry, WalkDir};

use super::facts::SkillFact;
use crate::model::text::number;
use crate::model::{Notice, Problem, Stat};

/// The file that makes a folder a skill.
pub const MANIFEST: &str = "SKILL.md";

/// Tools and file managers put these into a folder. They are not part of a skill.
const CLUTTER: [&str; 6] = [".git", "node_modules", "__pycache__", ".venv", ".DS_Store", "Thumbs.db"];
/// A link may lead into a huge folder that has nothing to do with skills. This limit ends such a walk.
const MAX_ENTRIES: usize = 20_000;

/// A regular file of a skill.
pub struct SkillFile {
    pub path: PathBuf,
    pub stat: Stat,
}

/// Whether a walk goes into the folder that it has just visited.
#[derive(PartialEq, Eq)]
enum Descend {
    Yes,
    No,
}

/// The folders below `folder`, at any depth, that have a manifest. Everything inside such a folder belongs to that
/// skill, even another manifest. Broken links and errors are added to `notices`.
pub fn skills_in(folder: &Path, notices: &mut Vec<Notice>) -> Vec<PathBuf> {
    let mut skills = Vec::new();
    let errors = walk(folder, |path| {
        if !path.exists()
            && let Ok(target) = path.read_link()
        {
            notices.push(Notice::warning(Problem::of(SkillFact::BrokenLink { link: path.to_owned(), target })));
        }
        if path != folder && path.join(MANIFEST).is_file() {
            skills.push(path.to_owned());
            return Descend::No;
        }
        Descend::Yes
    });
    notices.extend(errors.iter().map(Notice::error));
    skills
}

/// The regular files of a skill, in the order of their paths. Fails if any part of its folder cannot be listed.
pub fn files_of(skill: &Path) -> Result<Vec<SkillFile>> {
    let mut files = Vec::new();
    let mut errors = walk(skill, |path| {
        if let Ok(stat) = Stat::of(path)
            && path.is_file()
        {
            files.push(SkillFile { path: path.to_owned(), stat });
        }
        Descend::Yes
    });
    match errors.pop() {
        Some(error) => Err(error),
        None => Ok(files),
    }
}

/// Calls `visit` with `root` and everything below it, in the order of their paths, and returns the errors that it met.
/// A broken link is visited too. A link that leads back to a folder above it is skipped.
fn walk(root: &Path, mut visit: impl FnMut(&Path) -> Descend) -> Vec<anyhow::Error> {
    let all_entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    let mut entries = all_entries.filter_entry(|entry| !is_clutter(entry));
    let mut errors = Vec::new();
    for _ in 0..=MAX_ENTRIES {
        match entries.next() {
            None => return errors,
            Some(Ok(entry)) => {
                let descend = visit(entry.path());
                if descend == Descend::No && entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
            }
            Some(Err(error)) => {
                let path = error.path().unwrap_or(root).to_owned();
                // The only error that does not come from the system is a link that leads back up.
                let Some(error) = error.into_io_error() else { continue };
                if path.exists() || error.kind() == ErrorKind::PermissionDenied {
                    errors.push(anyhow!(error).context(format!("cannot read {}", path.display())));
                } else {
                    // The path is a broken link, or there is nothing at all.
                    visit(&path);
                }
            }
        }
    }
    errors.push(anyhow!("{} holds more than {} entries", root.display(), number(MAX_ENTRIES as u64)));
    errors
}

fn is_clutter(entry: &DirEntry) -> bool {
    CLUTTER.iter().any(|name| entry.file_name() == *name)
}
