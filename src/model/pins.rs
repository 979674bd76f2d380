//! The sessions that the user has pinned in an agent, as far as that can be told.

use std::collections::HashSet;

use super::{Problem, Rules};

#[derive(Debug, Default)]
pub struct Pins {
    /// These are protected whatever else is in doubt.
    pub ids: HashSet<String>,
    /// Why there may be more.
    doubt: Option<Problem>,
}

impl Pins {
    /// Adds the pins of one place, or the reason why they cannot be read.
    pub fn add(&mut self, found: anyhow::Result<Vec<String>>) {
        match found {
            Ok(ids) => self.ids.extend(ids),
            Err(error) => self.add_doubt(Problem::from(&error)),
        }
    }

    pub fn add_doubt(&mut self, doubt: Problem) {
        self.doubt.get_or_insert(doubt);
    }

    /// What holds the content rules back. The survey and the check before each removal both go by this.
    pub fn obstacle(&self, rules: &Rules) -> Option<Problem> {
        if rules.no_pins {
            return None;
        }
        let doubt = self.doubt.clone()?;
        let way_out = "--no-pins applies the rules all the same";
        let hint = match &doubt.hint {
            Some(hint) => format!("{hint}; {way_out}"),
            None => way_out.to_owned(),
        };
        Some(doubt.hint(hint))
    }
}
