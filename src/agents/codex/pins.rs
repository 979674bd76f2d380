//! Reads which threads the user has pinned. The command line keeps its pins in the state database, and the desktop app
//! keeps its own in a JSON file.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::Codex;
use super::facts::CodexFact;
use crate::model::{Pins, Reason};
use crate::sys::read_settings;

/// The part of the desktop app's state file that holds the pins.
#[derive(Deserialize)]
struct State {
    #[serde(default, rename = "pinned-thread-ids")]
    pinned: Vec<String>,
}

impl Codex {
    pub(super) fn pinned_threads(&self) -> Pins {
        let mut pins = Pins::default();
        pins.add(self.pinned_in_desktop_app().context(Reason::from(CodexFact::PinsUnknown)));
        pins.add(self.databases.pinned().context(Reason::from(CodexFact::PinsUnknown)));
        pins
    }

    fn pinned_in_desktop_app(&self) -> Result<Vec<String>> {
        let file = self.folder.join(".codex-global-state.json").path();
        let state = read_settings(&file, |text| Ok(serde_json::from_str::<State>(text)?))?;
        Ok(state.map(|state| state.pinned).unwrap_or_default())
    }
}
