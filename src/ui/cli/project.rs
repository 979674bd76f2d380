//! `--project`, of `search` and `sessions`.

use std::path::{Path, PathBuf};

#[derive(Clone)]
pub enum Project {
    /// In lower case.
    PartOfPath(String),
    /// The repository that this process is in, or else its folder.
    Here(PathBuf),
}

impl std::str::FromStr for Project {
    type Err = std::io::Error;

    fn from_str(text: &str) -> std::io::Result<Self> {
        if Path::new(text) != Path::new(".") {
            return Ok(Self::PartOfPath(text.to_lowercase()));
        }
        let here = std::env::current_dir()?;
        let root = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
        // The sessions of a linked worktree belong to the main one.
        let link = std::fs::read_to_string(root.join(".git")).unwrap_or_default();
        let main = link.strip_prefix("gitdir: ").and_then(|folder| folder.split_once("/.git/worktrees/"));
        Ok(Self::Here(main.map_or(root, |(main, _)| Path::new(main)).into()))
    }
}

impl Project {
    pub fn has(&self, folder: &str) -> bool {
        match self {
            Self::PartOfPath(part) => folder.to_lowercase().contains(part),
            Self::Here(root) => Path::new(folder).starts_with(root),
        }
    }
}
