//! The flags that every command takes.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use clap::builder::BoolishValueParser;

use super::settings::FileProblems;
use crate::agents::{self, AgentFilter};
use crate::engine::Janitor;
use crate::model::text::shell_word;
use crate::sys::{self, Home, Mounts};
use crate::ui::wording::Language;

/// The heading in the help of the flags that say which files to work on.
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
    pub archive_dir: Option<PathBuf>,
    /// No agent is running on the other side of a shared folder, such as the host of Docker Desktop
    #[arg(long, global = true, env = "JANITOR_ASSUME_STOPPED", value_parser = BoolishValueParser::new(), help_heading = WHERE)]
    pub assume_stopped: bool,
    /// Whose files to work on, or `all`; `scan` names the agents that it finds
    #[arg(long, global = true, env = "JANITOR_AGENT", value_name = "NAME,…", default_value = "opencode", value_parser = parse_agents, help_heading = WHERE)]
    agent: AgentFilter,
    /// Print one JSON document instead of text
    #[arg(long, global = true, env = "JANITOR_JSON", value_parser = BoolishValueParser::new())]
    pub json: bool,
    /// The language of reports; JSON and logs are always in English [default: from LC_ALL, LC_MESSAGES or LANG]
    #[arg(long, global = true, env = "JANITOR_LANG", value_name = "LANGUAGE", ignore_case = true)]
    pub lang: Option<Language>,
    /// Say why each session, store and log stays or goes
    #[arg(long, short, global = true, env = "JANITOR_VERBOSE", value_parser = BoolishValueParser::new())]
    pub verbose: bool,
    /// Of a pass, say only warnings and errors
    #[arg(long, short, global = true, env = "JANITOR_QUIET", value_parser = BoolishValueParser::new())]
    pub quiet: bool,
    /// Whether this process is a child of `--homes`, which works on one of the homes.
    #[arg(skip)]
    pub is_member: bool,
    #[arg(skip)]
    pub file_problems: FileProblems,
}

/// A flag with one path as its value.
pub struct PathFlag<'a> {
    pub key: &'static str,
    pub path: &'a Path,
}

fn path_flags<'a>(key: &'static str, paths: &'a [PathBuf]) -> impl Iterator<Item = PathFlag<'a>> {
    paths.iter().map(move |path| PathFlag { key, path })
}

/// Parses the value of `--agent`. An agent can be given by its name or by its title, with hyphens for spaces.
fn parse_agents(typed: &str) -> Result<AgentFilter, String> {
    let mut filter = AgentFilter { named: Vec::new(), is_all: false };
    for name in typed.split(',') {
        let name = name.trim().to_lowercase();
        let agent = agents::ids().find(|id| id.name == name || id.title.to_lowercase().replace(' ', "-") == name);
        if let Some(id) = agent {
            filter.named.push(id);
        } else if name == "all" {
            filter.is_all = true;
        } else {
            let names: Vec<_> = agents::ids().map(|id| id.name).collect();
            return Err(format!("\"{name}\" is not one of {} and all", names.join(", ")));
        }
    }
    Ok(filter)
}

impl Options {
    /// The level that `--verbose` or `--quiet` asks for.
    pub fn log_level(&self) -> Option<log::LevelFilter> {
        if self.verbose {
            Some(log::LevelFilter::Debug)
        } else if self.quiet {
            Some(log::LevelFilter::Warn)
        } else {
            None
        }
    }

    /// Fails if the policy file cannot be used, because it may have said to keep what the defaults remove.
    pub fn require_usable_file(&self) -> Result<()> {
        if let Some(problem) = &self.file_problems.failure {
            bail!(problem.clone());
        }
        Ok(())
    }

    /// The agent's folders and files that are named apart from the home.
    pub fn parts_of_home(&self) -> impl Iterator<Item = PathFlag<'_>> {
        path_flags("data-dir", self.data_dir.as_slice())
            .chain(path_flags("config-dir", self.config_dir.as_slice()))
            .chain(path_flags("state-dir", self.state_dir.as_slice()))
            .chain(path_flags("db", &self.db))
            .chain(path_flags("tmp-dir", self.tmp_dir.as_slice()))
    }

    /// The flags that another command needs to reach the same home and archive, each after a space.
    pub fn locations(&self) -> String {
        let flags = path_flags("home", self.home.as_slice())
            .chain(path_flags("data-dir", self.data_dir.as_slice()))
            .chain(path_flags("state-dir", self.state_dir.as_slice()))
            .chain(path_flags("db", &self.db))
            .chain(path_flags("archive-dir", self.archive_dir.as_slice()));
        let mut text = String::new();
        for PathFlag { key, path } in flags {
            let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
            text += &format!(" --{key} {}", shell_word(&absolute.to_string_lossy()));
        }
        text
    }

    /// The janitor for this home, after checking that no link of another user leads out of it.
    pub fn janitor(&self) -> Result<Janitor> {
        let janitor = self.locate()?;
        let roots = self.roots(&janitor.home);
        crate::model::explain_permissions_with(move || sys::permission_hint(&roots).text().message);
        janitor.require_no_foreign_links()?;
        Ok(janitor)
    }

    /// The paths whose owners may explain a permission error.
    fn roots(&self, home: &Home) -> Vec<PathBuf> {
        let mut roots = Vec::new();
        roots.extend(home.data.clone());
        roots.extend(home.config.clone());
        roots.push(home.own.clone());
        roots.extend(self.archive_dir.clone());
        roots.extend(home.databases.iter().cloned());
        roots
    }

    /// A janitor that is only good for finding out where things are. Any work needs [`Self::janitor`].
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

// Every command that makes a pass shares this flag, so that none can overlook `JANITOR_DRY_RUN`.
#[derive(Args)]
pub struct DryRun {
    /// List what would be done, and change nothing
    #[arg(long, short = 'n', env = "JANITOR_DRY_RUN", value_parser = BoolishValueParser::new())]
    pub dry_run: bool,
}
