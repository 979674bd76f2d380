//! `erase`: takes sessions out of the archive for good.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{DryRun, Exit, Options, confirmation};
use crate::engine::Janitor;
use crate::engine::erase::{self, Erasure, Extent};
use crate::model::text::one_line;
use crate::model::{Notice, Outcome, SessionInfo, units};
use crate::ui::report::{self, Table, clippable};
use crate::ui::wording::{phrase, text, tr};

#[derive(Args)]
pub struct Erase {
    /// An id, a unique start of one, or an exact title, as `sessions --archived` lists them
    #[arg(required = true, value_name = "SESSION")]
    sessions: Vec<String>,
    /// Only what the archive has of them in damaged form, so that the rest can be restored
    #[arg(long)]
    damaged: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    preview: DryRun,
    /// Also look here for backups that still hold it; none is changed
    #[arg(long, env = "JANITOR_BACKUP_DIR", value_name = "DIR")]
    backup_dir: Option<PathBuf>,
}

impl Erase {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        options.require_usable_file()?;
        let sessions = erase::find(&janitor, &self.sessions, self.extent())?;

        let mut erasure = Erasure::default();
        if !self.preview.dry_run {
            let question = tr!("erase-question", damaged = self.damaged, count = sessions.len());
            if !self.yes && !confirmation::is_given(&table(&sessions), &question, phrase!("erase-nothing-done"))? {
                return Ok(Exit::Done);
            }
            erasure = self.erase(&janitor, &sessions)?;
        }

        let outcomes = erasure.actions.iter().map(|(_, outcome)| outcome);
        let exit = Exit::of(outcomes.clone(), &erasure.notices);
        if options.json {
            report::print_json(self.document(&sessions, &erasure, exit))?;
        } else if self.preview.dry_run {
            let summary = tr!("erase-would-erase", damaged = self.damaged, count = sessions.len());
            report::print(&format!("{}\n{summary}\n", table(&sessions)))?;
        } else {
            report::print(&self.text(&sessions, &erasure))?;
        }
        report::pass::say_problems(outcomes, &erasure.notices);
        Ok(exit)
    }

    fn extent(&self) -> Extent {
        if self.damaged { Extent::Damaged } else { Extent::Family }
    }

    /// Erases the sessions. If they go whole, it then looks for other places that may still hold them.
    fn erase(&self, janitor: &Janitor, sessions: &[SessionInfo]) -> Result<Erasure> {
        let mut erasure = erase::erase(janitor, sessions, self.extent())?;
        if !self.damaged {
            erasure.look_for_copies(janitor, self.backup_dir.as_deref());
            let note = text!("erase-not-searched");
            erasure.notices.push(Notice::note(note.into()));
        }
        Ok(erasure)
    }

    fn document(&self, sessions: &[SessionInfo], erasure: &Erasure, exit: Exit) -> serde_json::Value {
        let ids: Vec<_> = sessions.iter().map(|session| &session.id).collect();
        let records: Vec<_> = erasure.actions.iter().map(|(record, _)| record).collect();
        let files: Vec<_> = erasure.still_in.iter().map(|file| file.to_string_lossy()).collect();
        json!({
            "ok": exit == Exit::Done,
            "dry_run": self.preview.dry_run,
            "sessions": ids,
            "actions": records,
            "may_still_be_in": files,
            "notices": erasure.notices,
        })
    }

    fn text(&self, sessions: &[SessionInfo], erasure: &Erasure) -> String {
        let mut text = String::new();
        // Without `--yes`, the question has shown the table already.
        if self.yes {
            text += &format!("{}\n", table(sessions));
        }
        let erased_count = erasure.actions.iter().filter(|(_, outcome)| *outcome == Outcome::Done).count();
        text += &(tr!("erase-erased", damaged = self.damaged, count = erased_count) + "\n");
        if !erasure.still_in.is_empty() {
            text += &(tr!("erase-may-still-hold") + "\n");
            for file in &erasure.still_in {
                text += &format!("  {}\n", one_line(&file.to_string_lossy()));
            }
        } else if !self.damaged {
            text += &(tr!("erase-no-trace") + "\n");
        }
        text
    }
}

fn table(sessions: &[SessionInfo]) -> Table {
    let mut table = Table::new([clippable(tr!("sessions-column-title")), "ID".into(), tr!("sessions-column-active")]);
    for session in sessions {
        table.row([session.title.clone(), session.id.clone(), units::day(session.last_active)]);
    }
    table
}
