//! The flags that every command takes.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::BoolishValueParser;

use crate::agents::{AgentId, Selection};
use crate::home::{Home, Mounts};
use crate::janitor::Janitor;
use crate::text::shell_word;

const WHERE: &str = "Where";

#[derive(Args)]
pub struct Options {
    /// The agent's home as mounted here [default: $HOME, with the XDG variables and OPENCODE_DB]
    #[arg(long, global = true, env = "JANITOR_HOME", value_name = "DIR", help_heading = WHERE)]
    home: Option<PathBuf>,
    /// OpenCode's data folder, if it is mounted apart from the home
    #[arg(long, global = true, env = "JANITOR_DATA_DIR", value_name = "DIR", help_heading = WHERE)]
    data_dir: Option<PathBuf>,
    /// OpenCode's config folder, if it is mounted apart from the home
    #[arg(long, global = true, env = "JANITOR_CONFIG_DIR", value_name = "DIR", help_heading = WHERE)]
    config_dir: Option<PathBuf>,
    /// A database besides those in the data folder; repeat it for several
    #[arg(long, global = true, env = "JANITOR_DB", value_name = "FILE", help_heading = WHERE)]
    db: Vec<PathBuf>,
    /// The agent's temp folder, for the leaked libraries of --caches and the clipboard images of --media
    #[arg(long, global = true, env = "JANITOR_TMP_DIR", value_name = "DIR", help_heading = WHERE)]
    tmp_dir: Option<PathBuf>,
    /// Where removed content goes [default: .local/share/opencode-janitor/archive in the home]
    #[arg(long, global = true, env = "JANITOR_ARCHIVE_DIR", value_name = "DIR", help_heading = WHERE)]
    archive_dir: Option<PathBuf>,
    /// Whose files to work on, or `all`; `scan` names the agents that it finds
    #[arg(long, global = true, env = "JANITOR_AGENT", value_name = "NAME,…", default_value = "opencode", value_parser = selection, help_heading = WHERE)]
    agent: Selection,
    /// Print one JSON document instead of text
    #[arg(long, global = true, env = "JANITOR_JSON", value_parser = BoolishValueParser::new())]
    pub json: bool,
}

fn selection(typed: &str) -> Result<Selection, String> {
    let mut selection = Selection { named: Vec::new(), is_all: false };
    for name in typed.split(',').map(|name| name.trim().to_lowercase()) {
        match AgentId::all().find(|id| id.name() == name || (*id == AgentId::Claude && name == "claude-code")) {
            Some(id) => selection.named.push(id),
            None if name == "all" => selection.is_all = true,
            None => {
                let names: Vec<_> = AgentId::all().map(AgentId::name).collect();
                return Err(format!("\"{name}\" is not one of {} and all", names.join(", ")));
            }
        }
    }
    Ok(selection)
}

impl Options {
    /// The flags that a command needs to reach the same home and archive, each after a space.
    pub fn locations(&self) -> String {
        let given = [
            ("home", self.home.as_slice()),
            ("data-dir", self.data_dir.as_slice()),
            ("db", &self.db),
            ("archive-dir", self.archive_dir.as_slice()),
        ];
        let flag = |name, path: &PathBuf| format!(" --{name} {}", shell_word(&path.to_string_lossy()));
        given.iter().flat_map(|(name, paths)| paths.iter().map(move |path| flag(name, path))).collect()
    }

    pub fn janitor(&self) -> Result<Janitor> {
        let home = Home::locate(Mounts {
            home: self.home.clone(),
            data: self.data_dir.clone(),
            config: self.config_dir.clone(),
            databases: self.db.clone(),
            tmp: self.tmp_dir.clone(),
        })?;
        let roots = [&home.data, &home.config, &Some(home.own.clone()), &self.archive_dir];
        let roots: Vec<PathBuf> = roots.into_iter().flatten().chain(&home.databases).cloned().collect();
        crate::error::explain_permissions_with(move || crate::fs::permission_hint(&roots));
        Ok(Janitor::new(home, self.archive_dir.clone(), self.agent.clone()))
    }
}

/// One definition for every command that makes a pass, so that none can overlook the variable.
#[derive(Args)]
pub struct DryRun {
    /// List what would be done, and change nothing
    #[arg(long, short = 'n', env = "JANITOR_DRY_RUN", value_parser = BoolishValueParser::new())]
    pub dry_run: bool,
}
