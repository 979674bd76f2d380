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
        Ok(Self::Here(here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here).into()))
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
