//! The words for OpenCode's config and its setting for snapshots.

use super::{phrase, text};
use crate::agents::opencode::config::Switch;
use crate::agents::opencode::config::facts::ConfigFact;
use crate::model::{AgentId, Fact, Phrase, Problem, Text};

impl Fact for ConfigFact {
    fn text(&self) -> Text {
        match self {
            Self::Overridden { source, setting } => text!("opencode-config-overridden", source, setting),
            Self::SettingRespected { file, setting } => text!("opencode-config-setting-respected", file, setting),
            Self::FolderNotShared { agent, wanted } => folder_not_shared(*agent, *wanted),
            Self::Unreadable { file, wanted, cause } => {
                text!("opencode-config-unreadable", file, cause).hint(hint_for_file(cause, *wanted))
            }
            Self::Unwritable { file, wanted, cause } => {
                text!("opencode-config-unwritable", file, cause).hint(hint_for_file(cause, *wanted))
            }
            Self::NotUtf8 => text!("opencode-config-not-utf8"),
            Self::SetSinceSurvey => text!("opencode-config-set-since-survey"),
            Self::SnapshotsStayOn { cause } => text!("opencode-config-snapshots-stay-on", cause).hint_of(cause),

            // In these, "them" is the snapshots, which the words before have named.
            Self::RedoIsInTheWay { cause } => Text::new(&cause.message),
            Self::PendingRedo { session } => text!("opencode-config-pending-redo", session),
            Self::PendingRedoUnknown { database, cause } => {
                text!("opencode-config-pending-redo-unknown", database, cause).hint_of(cause)
            }
        }
    }
}

fn folder_not_shared(agent: AgentId, wanted: Switch) -> Text {
    let AgentId { name, title } = agent;
    let message = phrase!("opencode-config-folder-not-shared", title);
    let hint = match wanted {
        Switch::On => phrase!("opencode-config-mount-or-set", name),
        // This does not advise turning them off by hand, which would leave the Undo of earlier turns armed.
        Switch::Off => phrase!("opencode-config-mount-or-keep", name),
    };
    Text::new(message).hint(hint)
}

/// The next step for a config file that cannot be used. The cause's own hint is preferred, as it is more exact.
fn hint_for_file(cause: &Problem, wanted: Switch) -> Phrase {
    match &cause.hint {
        Some(hint) => hint.clone(),
        None => phrase!("opencode-config-fix-the-file", value = wanted.json()),
    }
}
