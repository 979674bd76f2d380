//! `clean`: one pass.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use clap::builder::BoolishValueParser;

use super::child::{self, Assignment, Limits, Role};
use super::monitoring::Monitoring;
use super::{DryRun, Exit, Options};
use crate::error::Refusal;
use crate::home::Home;
use crate::pass::Pass;
use crate::plan::Policy;
use crate::report;

/// A live pass that began together with the init service has usually done the cleaning by then.
const PATIENCE_OF_BEST_EFFORT: Duration = Duration::from_secs(15);

#[derive(Args)]
pub struct Clean {
    #[command(flatten)]
    preview: DryRun,
    /// Work beside a running OpenCode, in short transactions
    #[arg(long, env = "JANITOR_LIVE", value_parser = BoolishValueParser::new())]
    live: bool,
    /// Exit with 0 whatever goes wrong, so that a service that depends on this one still starts
    #[arg(long, env = "JANITOR_BEST_EFFORT", value_parser = BoolishValueParser::new())]
    best_effort: bool,
    #[command(flatten)]
    monitoring: Monitoring,
    #[command(flatten)]
    pub policy: Policy,
}

impl Clean {
    pub fn execute(mut self, options: &Options, assignment: Option<Assignment>) -> Exit {
        self.policy.live = self.live;
        if self.best_effort {
            report::never_wait_for_a_reader();
            self.policy.patience = Some(PATIENCE_OF_BEST_EFFORT);
        }
        let cleaned = match assignment.map(|assignment| assignment.role) {
            Some(Role::Aftermath(_)) if self.preview.dry_run => Ok(Exit::Done),
            Some(Role::Aftermath(how)) => record_failure(&self.monitoring, "clean", &how, options),
            None if self.best_effort => child::pass(true, Limits { gives_up_on_a_stall: true, timeout: None })
                .map_or_else(|how| Err(anyhow::anyhow!("the pass {how}")), |()| Ok(Exit::Done)),
            _ => self.clean(options),
        };
        match Exit::reporting(cleaned, options) {
            _ if self.best_effort => Exit::Done,
            Exit::AgentIsRunning if self.preview.dry_run => Exit::Done,
            exit => exit,
        }
    }

    fn clean(&self, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        let mut pass = match Pass::make(&janitor, &self.policy, "clean", self.preview.dry_run) {
            Err(error) if !error.is::<Refusal>() => Pass::failed(&janitor, "clean", &error),
            made => made?,
        };
        self.monitoring.record(&mut pass, &janitor, None);
        present(&pass, &janitor.home, options)
    }
}

/// For `history` and `health`. The parent says it to the user.
pub fn record_failure(monitoring: &Monitoring, command: &'static str, how: &str, options: &Options) -> Result<Exit> {
    if let Ok(janitor) = options.janitor() {
        monitoring.record(&mut Pass::failed(&janitor, command, &anyhow::anyhow!("{how}")), &janitor, None);
    }
    Ok(Exit::Done)
}

pub fn present(pass: &Pass, home: &Home, options: &Options) -> Result<Exit> {
    if options.json {
        report::print_json(report::pass::document(pass, home))?;
    } else {
        report::print(&report::pass::text(pass, home, &options.locations(), usize::MAX))?;
    }
    report::pass::say_problems(pass.outcomes(), &pass.notices);
    Ok(Exit::of(pass.outcomes(), &pass.notices))
}
