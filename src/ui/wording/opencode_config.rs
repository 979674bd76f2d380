//! The words for OpenCode's config and its setting for snapshots.

use crate::agents::opencode::config::Switch;
use crate::agents::opencode::config::facts::ConfigFact;
use crate::model::{AgentId, Fact, Problem, Text};

impl Fact for ConfigFact {
    fn text(&self) -> Text {
        match self {
            Self::Overridden { source, setting } => {
                Text::new(format!("{source} sets {setting}, which overrides the global config"))
            }
            Self::SettingRespected { file, setting } => Text::new(format!("{file} sets {setting}, which is respected")),
            Self::FolderNotShared { agent, wanted } => folder_not_shared(*agent, *wanted),
            Self::Unreadable { file, wanted, cause } => {
                Text::new(format!("{} is left alone: {cause}", file.display())).hint(hint_for_file(cause, *wanted))
            }
            Self::Unwritable { file, wanted, cause } => {
                Text::new(format!("cannot write {}, so it is left alone: {cause}", file.display()))
                    .hint(hint_for_file(cause, *wanted))
            }
            Self::NotUtf8 => Text::new("it is saved as UTF-16 or is not text; OpenCode needs UTF-8"),
            Self::SetSinceSurvey => Text::new("snapshots have been set there since"),
            Self::SnapshotsStayOn { cause } => Text::new(format!("snapshots stay on: {cause}")).hint_of(cause),

            // In these, "them" is the snapshots, which the words before have named.
            Self::RedoIsInTheWay { cause } => Text::new(&cause.message),
            Self::PendingRedo { session } => {
                Text::new(format!("{session} has a pending revert, whose Redo needs them"))
                    .hint("Redo or send a prompt in that session; the next pass then turns them off")
            }
            Self::PendingRedoUnknown { database, cause } => {
                Text::new(format!("{database} may have a pending revert, whose Redo needs them: {cause}"))
                    .hint_of(cause)
            }
        }
    }
}

fn folder_not_shared(agent: AgentId, wanted: Switch) -> Text {
    let AgentId { name, title } = agent;
    let message =
        format!("snapshots stay on unless {title}'s own config says otherwise: its config folder is not shared here");
    let hint = match wanted {
        Switch::On => format!("mount it at .config/{name} in both containers, or set \"snapshot\": true there"),
        // This does not advise turning them off by hand, which would leave the Undo of earlier turns armed.
        Switch::Off => format!("mount it at .config/{name} in both containers, or pass --snapshots keep"),
    };
    Text::new(message).hint(hint)
}

/// The next step for a config file that cannot be used. The cause's own hint is preferred, as it is more exact.
fn hint_for_file(cause: &Problem, wanted: Switch) -> String {
    match &cause.hint {
        Some(hint) => hint.to_string(),
        None => format!("fix it, add \"snapshot\": {} yourself, or pass --snapshots keep", wanted.json()),
    }
}
