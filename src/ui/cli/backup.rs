//! `backup`: makes a verified copy of each database.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use serde_json::{Value, json};

use super::{Exit, Options};
use crate::engine::backup::{self, Copies};
use crate::model::text::one_line;
use crate::model::units::Size;
use crate::model::{Level, Notice, Outcome, Problem};
use crate::ui::report;
use crate::ui::wording::{phrase, tr, usage};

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
        ensure!(!self.dry_run, usage(phrase!("backups-no-dry-run")));
        let janitor = options.janitor()?;
        report::say_notices(&janitor.overlooked_databases());
        let Copies { made, failures, mut notices } = backup::back_up(&janitor, &self.folder, self.backup_keep)?;
        let exit = Exit::of(&failures, &notices);
        notices.extend(failures.iter().map(error_notice));

        let mut copies = Vec::new();
        for (database, file) in &made {
            copies.push(ListedCopy {
                database: janitor.home.shown(database).to_string(),
                file: file.to_string_lossy().into_owned(),
                bytes: file.metadata().map_or(0, |metadata| metadata.len()),
            });
        }
        if options.json {
            let backups: Vec<Value> = copies.iter().map(ListedCopy::document).collect();
            report::print_json(json!({ "ok": exit == Exit::Done, "backups": backups, "notices": notices }))?;
        } else {
            let text: String = copies.iter().map(ListedCopy::text).collect();
            report::print(&text)?;
        }
        report::say_notices(&notices);
        Ok(exit)
    }
}

/// A copy that was not made is an error, also if it only has to wait for the agent.
fn error_notice(outcome: &Outcome) -> Notice {
    let problem = match outcome.failure() {
        Some(problem) => problem.clone(),
        None => Problem::new(outcome.obstacle().unwrap_or_default()),
    };
    Notice { level: Level::Error, problem }
}

/// A copy that was made, as the report shows it.
struct ListedCopy {
    database: String,
    file: String,
    bytes: u64,
}

impl ListedCopy {
    fn document(&self) -> Value {
        json!({ "database": self.database, "file": self.file, "bytes": self.bytes })
    }

    fn text(&self) -> String {
        let database = one_line(&self.database);
        let copied = tr!("backups-copied", database, size = Size(self.bytes));
        format!("{copied}\n{}\n", one_line(&self.file))
    }
}
