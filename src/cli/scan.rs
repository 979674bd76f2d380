//! `scan`: where the space is.

use anyhow::Result;
use clap::Args;

use super::{Exit, Options};
use crate::plan::Policy;
use crate::report;

#[derive(Args)]
pub struct Scan {
    #[command(flatten)]
    policy: Policy,
}

impl Scan {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        let scan = crate::scan::Scan::take(&janitor, &self.policy);
        if options.json {
            report::print_json(report::scan::document(&scan, &janitor.home))?;
        } else {
            report::print(&report::scan::text(&scan, &janitor.home))?;
        }
        report::say_notices(&scan.notices);
        Ok(Exit::of([], &scan.notices))
    }
}
