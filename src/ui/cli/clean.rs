//! `clean`: one pass.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use clap::builder::BoolishValueParser;

use super::child::{self, Assignment, Limits, Role};
use super::monitoring::Monitoring;
use super::{DryRun, Exit, Options};
use crate::engine::Pass;
use crate::model::Mode;
use crate::sys::Home;
use crate::ui::report;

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
    pub best_effort: bool,
    #[command(flatten)]
    monitoring: Monitoring,
    #[command(flatten)]
    rules: super::RuleFlags,
}

impl Clean {
    pub fn execute(self, options: &Options, assignment: Option<Assignment>) -> Exit {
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
        let patience = self.best_effort.then_some(PATIENCE_OF_BEST_EFFORT);
        let policy = self.rules.policy(Mode { live: self.live, patience, ..Mode::default() });
        let made = Pass::make(&janitor, &policy, "clean", self.preview.dry_run);
        let mut pass = made.unwrap_or_else(|error| Pass::in_place_of(&janitor, "clean", &error));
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
    } else if !options.quiet || pass.run.is_none() {
        report::print(&report::pass::text(pass, home, &options.locations(), usize::MAX))?;
    }
    report::pass::say_problems(pass.outcomes(), &pass.notices);
    Ok(Exit::of(pass.outcomes(), &pass.notices))
}
