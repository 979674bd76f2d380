//! The threads that the user has pinned, in the command line's database and in the desktop app's file.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::Codex;
use crate::model::Pins;
use crate::sys::read_settings;

impl Codex {
    pub(super) fn pinned_threads(&self) -> Pins {
        let mut pins = Pins::default();
        for found in [self.pinned_in_desktop_app(), self.databases.pinned()] {
            pins.add(found.context("it is not known which threads are pinned"));
        }
        pins
    }

    fn pinned_in_desktop_app(&self) -> Result<Vec<String>> {
        #[derive(Deserialize)]
        struct State {
            #[serde(default, rename = "pinned-thread-ids")]
            pinned: Vec<String>,
        }
        let file = self.folder.join(".codex-global-state.json").path();
        let pinned = read_settings(&file, |text| Ok(serde_json::from_str::<State>(text)?.pinned))?;
        Ok(pinned.unwrap_or_default())
    }
}
