//! What is said about the home as a whole.

use crate::engine::facts::HomeFact;
use crate::model::units::day;
use crate::model::{Fact, Text};

impl Fact for HomeFact {
    fn text(&self) -> Text {
        match self {
            Self::MountsAreUnknown => {
                Text::new("nothing is changed, because this kernel tells mount points only in /proc")
                    .hint("mount /proc")
            }
            Self::LivePassIsAtWork => Text::new("a live pass is at work in this home, so the cleaning is left to it"),
            Self::UnknownAgent { name } => Text::new(format!("it belongs to {name}, which this release does not know"))
                .hint("restore it with the release that archived it"),
            Self::AgentLeftOut(agent) => Text::new(format!("{} is in this home too, and was left out", agent.title))
                .hint(format!("add --agent {} or --agent all", agent.name)),
            Self::ArchiveOutOfReach { folder } => {
                Text::new(format!("an earlier pass archived to {}, which cannot be read here", folder.display()))
                    .hint("mount it there, or give the place where it is now as --archive-dir")
            }
            Self::NoData { agent, folder: Some(folder) } => {
                Text::new(format!("found no {} data in {}", agent.title, folder.display()))
            }
            Self::NoData { agent, folder: None } => Text::new(format!("found no {} data", agent.title)),
            Self::NoDataWithoutHome(agent) => Text::new(format!("found no {} data", agent.title))
                .hint("name its home with --home; --data-dir, --config-dir, --state-dir and --db are for OpenCode"),
            Self::SubagentTimesUnknown { cause } => {
                let hint = cause.hint.as_deref().unwrap_or("move that file out of the archive's folder");
                Text::new(format!("it is not known when archived subagents were last active: {cause}")).hint(hint)
            }
            Self::RestoreRecordDamaged { until } => Text::new(format!("the record up to {} was damaged", day(*until)))
                .hint("they act again 30 days after that; `delete` takes sessions by name meanwhile"),
            Self::FileIsTaken { file } => {
                Text::new(format!("{} is a file of an agent or of the archive, and is not overwritten", file.display()))
            }
            Self::StdinIsTerminal => Text::new("`-` reads an export from stdin, which is a terminal"),
        }
    }
}
