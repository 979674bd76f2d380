//! `backup`: a verified copy of each database, now.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use serde_json::json;

use super::{Exit, Options};
use crate::engine::backup::{self, Copies};
use crate::model::text::one_line;
use crate::model::units::Size;
use crate::model::{Level, Notice, Outcome, Problem, usage};
use crate::ui::report;

#[derive(Args)]
pub struct Backup {
    /// The folder for the copies; `restore --backup` puts one back
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Then keep only this many backups of each database there [default: all]
    #[arg(long, env = "JANITOR_BACKUP_KEEP", value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    backup_keep: Option<u32>,
    #[arg(long, hide = true, env = "JANITOR_DRY_RUN", value_parser = BoolishValueParser::new())]
    dry_run: bool,
}

impl Backup {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        ensure!(!self.dry_run, usage("backup has no dry run, so leave out --dry-run and set JANITOR_DRY_RUN=false"));
        let janitor = options.janitor()?;
        report::say_notices(&janitor.overlooked_databases());
        let Copies { made, failures, mut notices } = backup::back_up(&janitor, &self.folder, self.backup_keep)?;
        let exit = Exit::of(&failures, &notices);
        notices.extend(failures.iter().map(|failure: &Outcome| {
            let waits = || Problem::new(failure.detail().unwrap_or_default());
            Notice { level: Level::Error, problem: failure.failure().cloned().unwrap_or_else(waits) }
        }));
        let made = made.iter().map(|(database, file)| {
            (janitor.home.shown(database), file.to_string_lossy(), file.metadata().map_or(0, |file| file.len()))
        });
        if options.json {
            let backups =
                made.map(|(database, file, bytes)| json!({ "database": database, "file": file, "bytes": bytes }));
            report::print_json(
                json!({ "ok": exit == Exit::Done, "backups": Vec::from_iter(backups), "notices": notices }),
            )?;
        } else {
            let lines = made.map(|(database, file, bytes)| {
                format!("Copied {} ({}) and checked the copy:\n{}\n", one_line(&database), Size(bytes), one_line(&file))
            });
            report::print(&lines.collect::<String>())?;
        }
        report::say_notices(&notices);
        Ok(exit)
    }
}
