//! `doctor`: says what is wrong with this home, and repairs a damaged database.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;

use super::{Exit, Options};
use crate::engine::Janitor;
use crate::engine::doctor::{self, Means};
use crate::model::{AgentId, Events, Finding, Notice, Outcome};
use crate::ui::report;
use crate::ui::wording::{phrase, usage};

#[derive(Args)]
pub struct Doctor {
    /// Rebuild a damaged database from whatever can be read; the damaged file is saved first
    #[arg(long)]
    repair: bool,
    /// Save the damaged file here [default: the janitor's folder in the home]
    #[arg(long, env = "JANITOR_BACKUP_DIR", value_name = "DIR")]
    backup_dir: Option<PathBuf>,
    /// Put the working copy here, such as on another disk
    #[arg(long, env = "JANITOR_SCRATCH_DIR", value_name = "DIR")]
    scratch_dir: Option<PathBuf>,
    /// `prune` leaves the redundant events out of the repaired database, which then needs far less room
    #[arg(long, env = "JANITOR_EVENTS", value_name = "HOW", ignore_case = true, value_enum, default_value_t = Events::Keep)]
    events: Events,
    #[arg(long, hide = true, env = "JANITOR_DRY_RUN", value_parser = BoolishValueParser::new())]
    dry_run: bool,
}

impl Doctor {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        ensure!(!self.repair || !self.dry_run, usage(phrase!("doctor-no-dry-run")));
        let janitor = options.janitor()?;
        let means =
            Means { scratch: self.scratch_dir.as_deref(), saved: self.backup_dir.as_deref(), events: self.events };
        let (attempts, mut diagnosis) =
            if self.repair { doctor::repair(&janitor, &means)? } else { (Vec::new(), doctor::examine(&janitor)) };

        let mut repairs = Vec::new();
        let mut has_to_wait = false;
        for attempt in attempts {
            match attempt {
                Ok(repair) => {
                    diagnosis.notices.extend(repair.losses.notices.iter().cloned());
                    repairs.push(repair);
                }
                Err(error) => {
                    if let Outcome::Deferred(_) = Outcome::from(&error) {
                        has_to_wait = true;
                    }
                    diagnosis.notices.push(Notice::error(&error));
                }
            }
        }

        let locations = options.locations() + &agent_flag(&janitor);
        let page = report::doctor::Page {
            diagnosis: &diagnosis,
            repairs: &repairs,
            home: &janitor.home,
            locations: &locations,
        };
        if options.json {
            report::print_json(page.document())?;
        } else {
            report::print(&page.text())?;
        }
        report::say_notices(&diagnosis.notices);

        if has_to_wait {
            Ok(Exit::AgentIsRunning)
        } else if diagnosis.findings.iter().any(Finding::is_damage) {
            Ok(Exit::Failed)
        } else {
            Ok(Exit::of([], &diagnosis.notices))
        }
    }
}

/// The `--agent` flag, after a space, that the suggested commands need. It is empty if only OpenCode was examined.
fn agent_flag(janitor: &Janitor) -> String {
    let examined: Vec<AgentId> = doctor::doctors(janitor).map(|(agent, _)| agent.id()).collect();
    if examined.iter().all(|agent| *agent == AgentId::OPENCODE) {
        return String::new();
    }
    let names: Vec<&str> = examined.iter().map(|agent| agent.name).collect();
    format!(" --agent {}", names.join(","))
}
