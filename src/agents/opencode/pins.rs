//! The sessions that the user has pinned in OpenCode's terminal UI.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::OpenCode;
use super::editions::{EDITIONS, Edition};
use crate::model::{AgentId, Notice, Problem};
use crate::sys::read_settings;
use crate::sys::variable;

impl OpenCode {
    /// Every place where OpenCode's state may be. A pin in any of them counts.
    pub(super) fn state_folders(&self) -> Vec<PathBuf> {
        let beside_data = self.home.data.as_deref().and_then(Path::parent).filter(|share| share.ends_with("share"));
        let states = [
            variable("XDG_STATE_HOME").map(PathBuf::from),
            self.home.below(".local/state"),
            beside_data.map(|share| share.with_file_name("state")),
        ];
        // The flags may have given a fork's database to OpenCode.
        let is_served = |fork: &&Edition| !self.edition.is_fork() && self.home.of_fork(fork.id.name).data.is_none();
        let names = EDITIONS.iter().filter(is_served).chain([self.edition]).map(|edition| edition.id.name);
        let mut folders = Vec::from_iter(names.flat_map(|name| states.iter().flatten().map(move |it| it.join(name))));
        // Where Kilo cannot write there, it turns to its data folder.
        folders.extend(self.edition.is_fork().then(|| self.data.join("state").path()));
        folders.sort();
        folders.dedup();
        folders
    }

    pub(super) fn pinned_sessions(&self) -> Result<HashSet<String>> {
        #[derive(Deserialize)]
        struct State {
            pinned: Vec<String>,
        }
        let mut pins = HashSet::new();
        for folder in self.state_folders() {
            let parse = |text: &str| Ok(serde_json::from_str::<State>(text)?.pinned);
            let unknown = Problem::new("it is not known which sessions are pinned")
                .hint(format!("pin a session in {}, which writes that file anew, or remove it", self.title()));
            pins.extend(read_settings(&folder.join("session.json"), parse).context(unknown)?.unwrap_or_default());
        }
        Ok(pins)
    }

    /// Where only the data folder is shared, pins live and die in OpenCode's own container.
    pub(super) fn unseen_pins(&self, precedes_start: bool) -> Option<Notice> {
        let is_unseen =
            self.home.is_data_apart() && !precedes_start && !self.state_folders().iter().any(|folder| folder.exists());
        let AgentId { name, title } = self.edition.id;
        let problem =
            Problem::new(format!("{title}'s state folder is not mounted here, so its pins protect no session"));
        let hint = format!("share .local/state/{name} too, or name them with --keep");
        is_unseen.then(|| Notice::warning(problem.hint(hint)))
    }
}
