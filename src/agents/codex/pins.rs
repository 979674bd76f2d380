//! The threads that the user has pinned, in the command line's database and in the desktop app's file.

use std::collections::HashSet;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::Codex;
use crate::sys::read_settings;

impl Codex {
    pub(super) fn pinned_threads(&self) -> Result<HashSet<String>> {
        #[derive(Deserialize)]
        struct DesktopState {
            #[serde(default, rename = "pinned-thread-ids")]
            pinned: HashSet<String>,
        }
        let read = || -> Result<_> {
            let file = self.folder.join(".codex-global-state.json").path();
            let desktop = read_settings(&file, |text| Ok(serde_json::from_str::<DesktopState>(text)?))?;
            Ok(self.databases.pinned()?.into_iter().chain(desktop.into_iter().flat_map(|state| state.pinned)).collect())
        };
        read().context("it is not known which threads are pinned")
    }
}
