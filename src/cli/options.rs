//! The flags that every command takes.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};

use crate::agents::AgentId;
use crate::home::{Home, Mounts};
use crate::janitor::Janitor;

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
    /// The agent's temp folder, in which --caches removes leaked libraries
    #[arg(long, global = true, env = "JANITOR_TMP_DIR", value_name = "DIR", help_heading = WHERE)]
    tmp_dir: Option<PathBuf>,
    /// Where removed content goes [default: .local/share/opencode-janitor/archive in the home]
    #[arg(long, global = true, env = "JANITOR_ARCHIVE_DIR", value_name = "DIR", help_heading = WHERE)]
    archive_dir: Option<PathBuf>,
    /// Whose files to work on, or `all`
    #[arg(long, global = true, env = "JANITOR_AGENT", value_name = "NAME,…", default_value = "opencode", value_parser = agents, help_heading = WHERE)]
    agent: Agents,
    /// Print one JSON document instead of text
    #[arg(long, global = true, env = "JANITOR_JSON", value_parser = BoolishValueParser::new())]
    pub json: bool,
}

#[derive(Clone)]
struct Agents(Vec<AgentId>);

fn agents(typed: &str) -> Result<Agents, String> {
    let (known, names): (_, Vec<_>) =
        (AgentId::value_variants(), typed.split(',').map(|name| name.trim().to_lowercase()).collect());
    if let Some(unknown) = names.iter().find(|name| *name != "all" && !known.iter().any(|id| id.name() == *name)) {
        let known: Vec<_> = known.iter().map(|id| id.name()).collect();
        return Err(format!("{unknown} is not one of {} and all", known.join(", ")));
    }
    Ok(Agents(known.iter().copied().filter(|id| names.iter().any(|name| name == "all" || name == id.name())).collect()))
}

impl Options {
    pub fn janitor(&self) -> Result<Janitor> {
        let home = Home::locate(Mounts {
            home: self.home.clone(),
            data: self.data_dir.clone(),
            config: self.config_dir.clone(),
            databases: self.db.clone(),
            tmp: self.tmp_dir.clone(),
        })?;
        Ok(Janitor::new(home, self.archive_dir.as_ref().map(std::path::absolute).transpose()?, &self.agent.0))
    }
}
