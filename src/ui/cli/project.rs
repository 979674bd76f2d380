//! The value of `--project`, which `search` and `sessions` take.

use std::path::{Path, PathBuf};

#[derive(Clone)]
pub enum Project {
    /// Any project whose path contains this text, which is held in lower case.
    PartOfPath(String),
    /// The root of the repository that this process is in, or else its working directory.
    Here(PathBuf),
}

impl std::str::FromStr for Project {
    type Err = std::io::Error;

    fn from_str(text: &str) -> std::io::Result<Self> {
        if Path::new(text) == Path::new(".") {
            Ok(Self::Here(project_root(&std::env::current_dir()?)))
        } else {
            Ok(Self::PartOfPath(text.to_lowercase()))
        }
    }
}

impl Project {
    /// Whether a session in `folder` belongs to this project.
    pub fn has(&self, folder: &str) -> bool {
        match self {
            Self::PartOfPath(part) => folder.to_lowercase().contains(part),
            Self::Here(root) => Path::new(folder).starts_with(root),
        }
    }
}

fn project_root(folder: &Path) -> PathBuf {
    let root = folder.ancestors().find(|ancestor| ancestor.join(".git").exists()).unwrap_or(folder);
    // The sessions of a linked worktree belong to the main worktree.
    main_worktree(root).unwrap_or_else(|| root.to_owned())
}

/// In a linked worktree, `.git` is a file that points into the `.git` folder of the main worktree.
fn main_worktree(root: &Path) -> Option<PathBuf> {
    let link = std::fs::read_to_string(root.join(".git")).ok()?;
    let (main, _) = link.strip_prefix("gitdir: ")?.split_once("/.git/worktrees/")?;
    Some(main.into())
}
