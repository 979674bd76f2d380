//! The words for an installation of OpenCode: where its files are, and which of them are left over.

use crate::agents::opencode::install::facts::{
    InstallFact, LeftAlone, LeftoverKind, NamedBy, NoDataCause, PinsFact, WrongFolder,
};
use crate::model::text::shell_word;
use crate::model::{AgentId, Fact, Text};

impl Fact for InstallFact {
    fn text(&self) -> Text {
        match self {
            Self::NoData { looked_in, cause } => {
                Text::new(format!("found no OpenCode data in {}", looked_in.display())).hint(no_data_hint(cause))
            }
            Self::NoDatabaseToRestoreInto { source, agent } => Text::new(format!("there is no database {source}"))
                .hint(format!("start {} once to create it, or name it with --db", agent.title)),
            Self::UnnamedDatabase { path, shown, size, named_by } => {
                let path = shell_word(&path.to_string_lossy());
                let hint = match named_by {
                    NamedBy::Flag => format!("to clean it too, add --db {path}"),
                    NamedBy::Variable(name) => format!("to clean it too, set {name}={path} and leave out --home"),
                };
                Text::new(format!("{shown} is an OpenCode database of {size}, and is left alone")).hint(hint)
            }
            Self::WalWithoutDatabase { wal } => Text::new(format!("{wal} is the WAL of a database that is not here")),
            Self::SessionsMayBeHidden { place } => {
                Text::new(format!("{place} is a link or a mount, and may hide sessions"))
            }
        }
    }
}

fn no_data_hint(cause: &NoDataCause) -> String {
    match cause {
        NoDataCause::Mistaken(WrongFolder::Data) => {
            "this is OpenCode's data folder: name it with --data-dir, or mount the home above .local".into()
        }
        NoDataCause::Mistaken(WrongFolder::LocalShare) => {
            "this is .local/share: mount the home two levels above it".into()
        }
        NoDataCause::Mistaken(WrongFolder::Local) => "this is .local: mount the home above it".into(),
        NoDataCause::Mistaken(WrongFolder::ConfigOrProject) => {
            "this is OpenCode's config folder or a project: mount the home".into()
        }
        NoDataCause::HomeIsBelow(home) => format!("the home is one level down: use --home {home}"),
        NoDataCause::Unknown => {
            "that is right before OpenCode's first start; otherwise mount the folder that holds .local/share/opencode"
                .into()
        }
    }
}

impl Fact for PinsFact {
    fn text(&self) -> Text {
        match self {
            Self::FileUnreadable { agent } => Text::new("it is not known which sessions are pinned")
                .hint(format!("pin a session in {}, which writes that file anew, or remove it", agent.title)),
            Self::NamedFolderMissing { folder, agent } => {
                Text::new(format!("the pins cannot be seen, because --state-dir {} is not a folder", folder.display()))
                    .hint(format!("check that {}'s state folder is mounted there", agent.title))
            }
            Self::NamedFolderIsAnother { folder, agent: AgentId { name, title } } => {
                let folder = folder.display();
                Text::new(format!("the pins cannot be seen, because --state-dir {folder} has none of {title}'s state"))
                    .hint(format!("name the folder that is .local/state/{name} for {title}"))
            }
            Self::StateFolderNotMounted { agent: AgentId { name, title }, is_fork } => {
                let message =
                    format!("the pins cannot be seen, because {title}'s data is here without its state folder");
                let hint = if *is_fork {
                    format!("mount a volume at .local/state/{name}, for {title} and for the janitor")
                } else {
                    format!(
                        "mount a volume at .local/state/{name}, for {title} and for the janitor, or name that folder \
                         with --state-dir"
                    )
                };
                Text::new(message).hint(hint)
            }
        }
    }
}

impl Fact for LeftoverKind {
    fn text(&self) -> Text {
        match self {
            Self::ToolOutput => Text::new("tool output"),
            Self::DownloadCache => Text::new("download cache"),
            Self::LeakedLibrary => Text::new("leaked library"),
            Self::SupersededPackage => Text::new("superseded package"),
            Self::UnfinishedInstall => Text::new("unfinished install of a package"),
            Self::JavaIndex => Text::new("index of a Java language server"),
        }
    }
}

/// Each of these follows the path of a folder.
impl Fact for LeftAlone {
    fn text(&self) -> Text {
        match self {
            Self::Worktrees => Text::new("may hold uncommitted work"),
            Self::Repositories => Text::new("holds repositories that sessions refer to"),
            Self::Tools => Text::new("holds tools that cannot be fetched again offline"),
            Self::Settings => Text::new("holds your settings and their plugins"),
            Self::Packages => Text::new("holds packages that cannot be fetched again offline"),
            Self::ExtensionTasks => Text::new("holds the extension's tasks, which you can delete in its history"),
        }
    }
}
