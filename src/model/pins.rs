//! The sessions that the user has pinned in an agent, as far as that can be told.

use std::collections::HashSet;

use super::{Problem, Rules};

/// The pins that were found, and whether there may be more.
#[derive(Debug, Default)]
pub struct Pins {
    /// The ids of the pinned sessions. These are protected whatever else is in doubt.
    pub ids: HashSet<String>,
    /// Why there may be more pins than were found.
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

    /// Records why there may be more pins. Only the first reason is kept.
    pub fn add_doubt(&mut self, doubt: Problem) {
        if self.doubt.is_none() {
            self.doubt = Some(doubt);
        }
    }

    /// What holds the content rules back. The survey and the check before each removal both go by this.
    pub fn obstacle(&self, rules: &Rules) -> Option<Problem> {
        if rules.no_pins {
            return None;
        }
        let doubt = self.doubt.clone()?;
        Some(Problem::of(PinsUnreadable { cause: doubt }))
    }
}

/// Some pins could not be read, and `--no-pins` was not given.
#[derive(Debug)]
pub struct PinsUnreadable {
    pub cause: Problem,
}
