//! The flags that every command takes.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use clap::builder::BoolishValueParser;

use super::precedence::FromFile;
use crate::agents::{self, AgentFilter};
use crate::engine::Janitor;
use crate::model::text::shell_word;
use crate::sys::{self, Home, Mounts};

pub const WHERE: &str = "Where";

#[derive(Args)]
pub struct Options {
    /// The agent's home as mounted here [default: $HOME, with the XDG variables and OPENCODE_DB]
    #[arg(long, global = true, env = "JANITOR_HOME", value_name = "DIR", help_heading = WHERE)]
    pub home: Option<PathBuf>,
    /// A TOML file whose keys are the long flags [default: .config/opencode-janitor/policy.toml in the home]
    #[arg(long, global = true, env = "JANITOR_POLICY", value_name = "FILE", help_heading = WHERE)]
    pub policy: Option<PathBuf>,
    /// OpenCode's data folder, if it is mounted apart from the home
    #[arg(long, global = true, env = "JANITOR_DATA_DIR", value_name = "DIR", help_heading = WHERE)]
    data_dir: Option<PathBuf>,
    /// OpenCode's config folder, if it is mounted apart from the home
    #[arg(long, global = true, env = "JANITOR_CONFIG_DIR", value_name = "DIR", help_heading = WHERE)]
    config_dir: Option<PathBuf>,
    /// OpenCode's state folder, which has the pins, if it is mounted apart from the home
    #[arg(long, global = true, env = "JANITOR_STATE_DIR", value_name = "DIR", help_heading = WHERE)]
    state_dir: Option<PathBuf>,
    /// A database besides those in the data folder; repeat it for several
    #[arg(long, global = true, env = "JANITOR_DB", value_name = "FILE", help_heading = WHERE)]
    db: Vec<PathBuf>,
    /// The agent's temp folder, for the leaked libraries and task output of --caches, and the clipboard images of --media
    #[arg(long, global = true, env = "JANITOR_TMP_DIR", value_name = "DIR", help_heading = WHERE)]
    tmp_dir: Option<PathBuf>,
    /// Where removed content goes [default: .local/share/opencode-janitor/archive in the home]
    #[arg(long, global = true, env = "JANITOR_ARCHIVE_DIR", value_name = "DIR", help_heading = WHERE)]
    archive_dir: Option<PathBuf>,
    /// No agent is running on the other side of a shared folder, such as the host of Docker Desktop
    #[arg(long, global = true, env = "JANITOR_ASSUME_STOPPED", value_parser = BoolishValueParser::new(), help_heading = WHERE)]
    assume_stopped: bool,
    /// Whose files to work on, or `all`; `scan` names the agents that it finds
    #[arg(long, global = true, env = "JANITOR_AGENT", value_name = "NAME,…", default_value = "opencode", value_parser = selection, help_heading = WHERE)]
    agent: AgentFilter,
    /// Print one JSON document instead of text
    #[arg(long, global = true, env = "JANITOR_JSON", value_parser = BoolishValueParser::new())]
    pub json: bool,
    /// Say why each session, store and log stays or goes
    #[arg(long, short, global = true, env = "JANITOR_VERBOSE", value_parser = BoolishValueParser::new())]
    pub verbose: bool,
    /// Of a pass, say only warnings and errors
    #[arg(long, short, global = true, env = "JANITOR_QUIET", value_parser = BoolishValueParser::new())]
    pub quiet: bool,
    /// Whether the home is one of many.
    #[arg(skip)]
    pub is_member: bool,
    #[arg(skip)]
    pub from_file: FromFile,
}

fn selection(typed: &str) -> Result<AgentFilter, String> {
    let mut selection = AgentFilter { named: Vec::new(), is_all: false };
    for name in typed.split(',').map(|name| name.trim().to_lowercase()) {
        match agents::ids().find(|id| id.name == name || id.title.to_lowercase().replace(' ', "-") == name) {
            Some(id) => selection.named.push(id),
            None if name == "all" => selection.is_all = true,
            None => {
                let names: Vec<_> = agents::ids().map(|id| id.name).collect();
                return Err(format!("\"{name}\" is not one of {} and all", names.join(", ")));
            }
        }
    }
    Ok(selection)
}

impl Options {
    pub fn log_level(&self) -> Option<log::LevelFilter> {
        self.verbose.then_some(log::LevelFilter::Debug).or(self.quiet.then_some(log::LevelFilter::Warn))
    }

    /// A file that cannot be used may have said to keep what the defaults remove.
    pub fn require_usable_file(&self) -> Result<()> {
        self.from_file.failure.clone().map_or(Ok(()), |problem| Err(problem.into()))
    }

    /// The folders and files that are named apart from the home, each with its flag.
    pub fn parts(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let parts = [
            ("data-dir", self.data_dir.as_slice()),
            ("config-dir", self.config_dir.as_slice()),
            ("state-dir", self.state_dir.as_slice()),
            ("db", &self.db),
            ("tmp-dir", self.tmp_dir.as_slice()),
        ];
        parts.into_iter().flat_map(|(flag, paths)| paths.iter().map(move |path| (flag, path.as_path())))
    }

    /// The flags that a command needs to reach the same home and archive, each after a space.
    pub fn locations(&self) -> String {
        let given = [
            ("home", self.home.as_slice()),
            ("data-dir", self.data_dir.as_slice()),
            ("state-dir", self.state_dir.as_slice()),
            ("db", &self.db),
            ("archive-dir", self.archive_dir.as_slice()),
        ];
        let flag = |name, path: &PathBuf| {
            format!(" --{name} {}", shell_word(&std::path::absolute(path).unwrap_or(path.clone()).to_string_lossy()))
        };
        given.iter().flat_map(|(name, paths)| paths.iter().map(move |path| flag(name, path))).collect()
    }

    pub fn janitor(&self) -> Result<Janitor> {
        let janitor = self.locate()?;
        let home = &janitor.home;
        let roots = [&home.data, &home.config, &Some(home.own.clone()), &self.archive_dir];
        let roots: Vec<PathBuf> = roots.into_iter().flatten().chain(&home.databases).cloned().collect();
        crate::model::explain_permissions_with(move || sys::permission_hint(&roots));
        janitor.require_no_foreign_links()?;
        Ok(janitor)
    }

    /// Only for finding out where things are. Work needs [`Self::janitor`].
    pub fn locate(&self) -> Result<Janitor> {
        let home = Home::locate(Mounts {
            home: self.home.clone(),
            data: self.data_dir.clone(),
            config: self.config_dir.clone(),
            state: self.state_dir.clone(),
            databases: self.db.clone(),
            tmp: self.tmp_dir.clone(),
            assumes_stopped: self.assume_stopped,
        })?;
        let mut janitor = Janitor::new(home, self.archive_dir.clone(), self.agent.clone());
        janitor.is_one_of_many = self.is_member;
        Ok(janitor)
    }
}

/// One definition for every command that makes a pass, so that none can overlook the variable.
#[derive(Args)]
pub struct DryRun {
    /// List what would be done, and change nothing
    #[arg(long, short = 'n', env = "JANITOR_DRY_RUN", value_parser = BoolishValueParser::new())]
    pub dry_run: bool,
}
