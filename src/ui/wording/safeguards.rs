//! The words for the safeguards that hold for every agent: the confirmed list, pins, and our own files.

use crate::model::{Fact, LeftoverDoubt, NotApproved, PinsUnreadable, Text};

impl Fact for NotApproved {
    fn text(&self) -> Text {
        match self {
            Self::NotListed => Text::new("it was not on the confirmed list"),
            Self::UsedSinceListed => Text::new("it has been used since the list was made"),
        }
    }
}

impl Fact for PinsUnreadable {
    fn text(&self) -> Text {
        let way_out = "--no-pins applies the rules all the same";
        let hint = match &self.cause.hint {
            Some(hint_of_cause) => format!("{hint_of_cause}; {way_out}"),
            None => way_out.to_owned(),
        };
        Text::new(self.cause.message.clone()).hint(hint)
    }
}

impl Fact for LeftoverDoubt {
    fn text(&self) -> Text {
        match self {
            Self::IsVolumeOrBackup => Text::new("it is part of an archive, or a backup"),
        }
    }
}
