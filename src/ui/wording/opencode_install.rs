//! The words for an installation of OpenCode: where its files are, and which of them are left over.

use super::{phrase, text};
use crate::agents::opencode::install::facts::{
    InstallFact, LeftAlone, LeftoverKind, NamedBy, NoDataCause, PinsFact, WrongFolder,
};
use crate::model::text::shell_word;
use crate::model::{AgentId, Fact, Phrase, Text};

impl Fact for InstallFact {
    fn text(&self) -> Text {
        match self {
            Self::NoData { looked_in, cause } => text!("opencode-install-no-data", looked_in).hint(no_data_hint(cause)),
            Self::NoDatabaseToRestoreInto { source, agent } => {
                text!("opencode-install-no-database-to-restore-into", source, agent)
            }
            Self::UnnamedDatabase { path, shown, size, named_by } => {
                let path = shell_word(&path.to_string_lossy());
                let hint = match named_by {
                    NamedBy::Flag => phrase!("opencode-install-clean-by-flag", path),
                    NamedBy::Variable(name) => phrase!("opencode-install-clean-by-variable", name, path),
                };
                Text::new(phrase!("opencode-install-unnamed-database", shown, size)).hint(hint)
            }
            Self::WalWithoutDatabase { wal } => text!("opencode-install-wal-without-database", wal),
            Self::SessionsMayBeHidden { place } => text!("opencode-install-sessions-may-be-hidden", place),
        }
    }
}

fn no_data_hint(cause: &NoDataCause) -> Phrase {
    match cause {
        NoDataCause::Mistaken(WrongFolder::Data) => {
            phrase!("opencode-install-is-data-folder")
        }
        NoDataCause::Mistaken(WrongFolder::LocalShare) => {
            phrase!("opencode-install-is-local-share")
        }
        NoDataCause::Mistaken(WrongFolder::Local) => phrase!("opencode-install-is-local"),
        NoDataCause::Mistaken(WrongFolder::ConfigOrProject) => {
            phrase!("opencode-install-is-config-or-project")
        }
        NoDataCause::HomeIsBelow(home) => phrase!("opencode-install-home-is-below", home),
        NoDataCause::Unknown => phrase!("opencode-install-before-first-start"),
    }
}

impl Fact for PinsFact {
    fn text(&self) -> Text {
        match self {
            Self::FileUnreadable { agent } => text!("opencode-install-file-unreadable", agent),
            Self::NamedFolderMissing { folder, agent } => text!("opencode-install-named-folder-missing", folder, agent),
            Self::NamedFolderIsAnother { folder, agent: AgentId { name, title } } => {
                text!("opencode-install-named-folder-is-another", folder, title, name)
            }
            Self::StateFolderNotMounted { agent: AgentId { name, title }, is_fork } => {
                text!("opencode-install-state-folder-not-mounted", title, name, is_fork)
            }
        }
    }
}

impl Fact for LeftoverKind {
    fn text(&self) -> Text {
        match self {
            Self::ToolOutput => text!("opencode-install-tool-output"),
            Self::DownloadCache => text!("opencode-install-download-cache"),
            Self::LeakedLibrary => text!("opencode-install-leaked-library"),
            Self::SupersededPackage => text!("opencode-install-superseded-package"),
            Self::UnfinishedInstall => text!("opencode-install-unfinished-install"),
            Self::JavaIndex => text!("opencode-install-java-index"),
        }
    }
}

/// Each of these follows the path of a folder.
impl Fact for LeftAlone {
    fn text(&self) -> Text {
        match self {
            Self::Worktrees => text!("opencode-install-worktrees"),
            Self::Repositories => text!("opencode-install-repositories"),
            Self::Tools => text!("opencode-install-tools"),
            Self::Settings => text!("opencode-install-settings"),
            Self::Packages => text!("opencode-install-packages"),
            Self::ExtensionTasks => text!("opencode-install-extension-tasks"),
        }
    }
}
