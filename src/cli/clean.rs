//! `clean`: one pass.

use anyhow::Result;
use clap::Args;
use clap::builder::BoolishValueParser;

use super::{DryRun, Exit, Options};
use crate::home::Home;
use crate::pass::Pass;
use crate::plan::Policy;
use crate::report;

#[derive(Args)]
pub struct Clean {
    #[command(flatten)]
    preview: DryRun,
    /// Work beside a running OpenCode, in short transactions
    #[arg(long, env = "JANITOR_LIVE", value_parser = BoolishValueParser::new())]
    live: bool,
    /// Exit with 0 instead of 1 or 75, so that a service that depends on this one still starts
    #[arg(long, env = "JANITOR_BEST_EFFORT", value_parser = BoolishValueParser::new())]
    best_effort: bool,
    #[command(flatten)]
    pub policy: Policy,
}

impl Clean {
    pub fn execute(self, options: &Options) -> Exit {
        let policy = Policy { live: self.live, ..self.policy };
        let cleaned = options.janitor().and_then(|janitor| {
            let pass = Pass::make(&janitor, &policy, "clean", self.preview.dry_run)?;
            present(&pass, &janitor.home, options)
        });
        match Exit::reporting(cleaned, options) {
            Exit::Failed | Exit::AgentIsRunning if self.best_effort => Exit::Done,
            Exit::AgentIsRunning if self.preview.dry_run => Exit::Done,
            exit => exit,
        }
    }
}

pub fn present(pass: &Pass, home: &Home, options: &Options) -> Result<Exit> {
    if options.json {
        report::print_json(report::pass::document(pass, home))?;
    } else {
        report::print(&report::pass::text(pass, home, &options.locations()))?;
    }
    report::pass::say_problems(pass.outcomes(), &pass.notices);
    Ok(Exit::of(pass.outcomes(), &pass.notices))
}
