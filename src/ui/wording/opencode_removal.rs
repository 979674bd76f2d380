//! The words for why content is not taken out of a session of OpenCode's.

use super::text;
use crate::agents::opencode::removal::facts::{ChangeSinceSurvey, ImportDoubt};
use crate::model::{Fact, Text};

impl Fact for ChangeSinceSurvey {
    fn text(&self) -> Text {
        match self {
            Self::SessionIsBack => text!("opencode-removal-session-is-back"),
            Self::SessionIsGone => text!("opencode-removal-session-is-gone"),
            Self::SessionWasUsed => text!("opencode-removal-session-was-used"),
            Self::NewSubagent => text!("opencode-removal-new-subagent"),
        }
    }
}

impl Fact for ImportDoubt {
    fn text(&self) -> Text {
        match self {
            Self::NotImported => text!("opencode-removal-not-imported"),
            Self::PartsWithoutMessage => text!("opencode-removal-parts-without-message"),
            Self::NewTablesLackContent { message_id } => text!("opencode-removal-new-tables-lack-content", message_id),
            Self::DatabaseLacksContent { message_id } => text!("opencode-removal-database-lacks-content", message_id),
        }
    }
}
