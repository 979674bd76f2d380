//! The words for why content is not taken out of a session of OpenCode's.

use crate::agents::opencode::removal::facts::{ChangeSinceSurvey, ImportDoubt};
use crate::model::{Fact, Text};

impl Fact for ChangeSinceSurvey {
    fn text(&self) -> Text {
        match self {
            Self::SessionIsBack => Text::new("its session is back"),
            Self::SessionIsGone => Text::new("it is gone already"),
            Self::SessionWasUsed => Text::new("it has been used since the survey"),
            Self::NewSubagent => Text::new("it has a new subagent"),
        }
    }
}

impl Fact for ImportDoubt {
    fn text(&self) -> Text {
        match self {
            Self::NotImported => Text::new("OpenCode 2 has not imported it"),
            Self::PartsWithoutMessage => Text::new("it has parts without a message, which the import skips"),
            Self::NewTablesLackContent { message_id } => {
                Text::new(format!("the 2.x tables lack some of message {message_id}"))
            }
            Self::DatabaseLacksContent { message_id } => {
                Text::new(format!("the database lacks some of message {message_id}"))
            }
        }
    }
}
