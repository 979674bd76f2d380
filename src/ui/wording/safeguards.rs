//! The words for the safeguards that hold for every agent: the confirmed list, pins, and our own files.

use super::{phrase, text};
use crate::model::{Fact, LeftoverDoubt, NotApproved, Phrase, PinsUnreadable, Text};

impl Fact for NotApproved {
    fn text(&self) -> Text {
        match self {
            Self::NotListed => text!("safeguards-not-listed"),
            Self::UsedSinceListed => text!("safeguards-used-since-listed"),
        }
    }
}

impl Fact for PinsUnreadable {
    fn text(&self) -> Text {
        let way_out = phrase!("safeguards-no-pins");
        let hint = Phrase::join(self.cause.hint.clone().into_iter().chain([way_out]), "; ");
        Text::new(self.cause.message.clone()).hint(hint)
    }
}

impl Fact for LeftoverDoubt {
    fn text(&self) -> Text {
        match self {
            Self::IsVolumeOrBackup => text!("safeguards-is-volume-or-backup"),
        }
    }
}
