//! What is said about the home as a whole.

use crate::engine::facts::HomeFact;
use crate::model::units::day;
use crate::model::{Fact, Text};
use crate::ui::wording::text;

impl Fact for HomeFact {
    fn text(&self) -> Text {
        match self {
            Self::MountsAreUnknown => text!("home-mounts-are-unknown"),
            Self::LivePassIsAtWork => text!("home-live-pass-is-at-work"),
            Self::UnknownAgent { name } => text!("home-unknown-agent", name),
            Self::AgentLeftOut(agent) => text!("home-agent-left-out", agent, agent_name = agent.name),
            Self::ArchiveOutOfReach { folder } => text!("home-archive-out-of-reach", folder),
            Self::NoData { agent, folder: Some(folder) } => text!("home-no-data", agent, folder),
            Self::NoData { agent, folder: None } => text!("home-no-data-anywhere", agent),
            Self::NoDataWithoutHome(agent) => text!("home-no-data-without-home", agent),
            Self::SubagentTimesUnknown { cause } => text!("home-subagent-times-unknown", cause).hint_of(cause),
            Self::RestoreRecordDamaged { until } => text!("home-restore-record-damaged", date = day(*until)),
            Self::FileIsTaken { file } => text!("home-file-is-taken", file),
            Self::StdinIsTerminal => text!("home-stdin-is-terminal"),
        }
    }
}
