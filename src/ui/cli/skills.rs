//! `skills`: lists every agent's skills, and finds the copies among them.

use anyhow::Result;

use super::{Exit, Options};
use crate::engine::skills::Inventory;
use crate::ui::report;

pub fn execute(options: &Options) -> Result<Exit> {
    let inventory = Inventory::take(&options.janitor()?);
    if options.json {
        report::print_json(&inventory)?;
    } else {
        report::print(&report::skills::text(&inventory))?;
    }
    report::say_notices(&inventory.notices);
    Ok(Exit::of([], &inventory.notices))
}
