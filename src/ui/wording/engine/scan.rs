//! What `scan` says about the space that a pass leaves, and about the options that would take more.

use crate::engine::facts::{Offered, PartLeftAlone, ScanFact};
use crate::model::{AgentId, Fact, Text};

impl Fact for ScanFact {
    fn text(&self) -> Text {
        match self {
            Self::NoContentRuleOffered { agent, doubt } => {
                let message = format!("no content rule is offered for {}: {doubt}", agent.title);
                Text::new(message).hint_of(doubt)
            }
            Self::NotKnownToBeSafe => Text::new("this release does not know to be safe to remove"),
            Self::MuchInCaches { agent, bytes } => {
                Text::new(format!("{agent} has {bytes} of caches and abandoned work"))
                    .hint("--caches takes what is not in use; try it with --dry-run")
            }
            Self::MuchIsLeftAlone { agent, left_alone, total, largest } => {
                let named: Vec<_> = largest.iter().map(part_with_reason).collect();
                Text::new(format!(
                    "{left_alone} of {agent}'s {total} is beyond every rule, and is left alone. Largest: {}",
                    named.join("; ")
                ))
            }
            Self::TempFolderUnseen { agent, contents } => {
                Text::new(format!("the temp folder was not looked at, where {} keeps {contents}", agent.title))
                    .hint("name it with --tmp-dir")
            }
        }
    }
}

fn part_with_reason(part: &PartLeftAlone) -> String {
    format!("{} ({}), which {}", part.name, part.bytes, part.reason)
}

impl Fact for Offered {
    fn text(&self) -> Text {
        match *self {
            Self::Caches => Text::new("caches and abandoned work"),
            Self::Media => Text::new("old recordings and images"),
            Self::QuietSnapshots => Text::new("Undo of files in quiet projects"),
            Self::AllSnapshots => Text::new("the stores behind Undo"),
            Self::OldCopies => Text::new("old copies of imported sessions"),
            Self::CompactedHistory => Text::new("history that resume no longer reads"),
            Self::LargePatches => Text::new("oversized stored patches"),
            Self::OldSubagents => Text::new("old subagent sessions"),
            Self::SessionsQuietFor { days } => Text::new(format!("sessions quiet for {days} days")),
            Self::PassOver(agent) => Text::new(format!("the same pass over {}", agent.title)),
            Self::CachesOf { agent, on_top_of_pass } => files_of(agent, "caches", on_top_of_pass),
            Self::MediaOf { agent, on_top_of_pass } => files_of(agent, "media", on_top_of_pass),
        }
    }
}

fn files_of(agent: AgentId, files: &str, on_top_of_pass: bool) -> Text {
    if on_top_of_pass {
        Text::new(format!("that, and {}'s {files}", agent.title))
    } else {
        Text::new(format!("{}'s {files}", agent.title))
    }
}

/// JSON has the words.
impl serde::Serialize for Offered {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text().message)
    }
}
