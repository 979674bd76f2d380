//! `erase`: takes sessions out of the archive for good, and their text out of the rest of the home.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{DryRun, Exit, Options, confirmation};
use crate::engine::Janitor;
use crate::engine::erase::{self, Erasure, Extent, Remnant};
use crate::model::text::one_line;
use crate::model::{Notice, Outcome, SessionInfo, units};
use crate::ui::report::{self, Table, clippable};
use crate::ui::wording::{phrase, text, tr};

/// How many of the places that may still hold a session the text names. The JSON has them all.
const PLACES_SHOWN: usize = 20;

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
    /// Put a database's working copy here, such as on another disk
    #[arg(long, env = "JANITOR_SCRATCH_DIR", value_name = "DIR")]
    scratch_dir: Option<PathBuf>,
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

    fn erase(&self, janitor: &Janitor, sessions: &[SessionInfo]) -> Result<Erasure> {
        let (backup_dir, scratch_dir) = (self.backup_dir.as_deref(), self.scratch_dir.as_deref());
        let mut erasure =
            erase::erase(janitor, sessions, &erase::Options { extent: self.extent(), backup_dir, scratch_dir })?;
        if !self.damaged {
            let note = text!("erase-not-searched");
            erasure.notices.push(Notice::note(note.into()));
        }
        Ok(erasure)
    }

    fn document(&self, sessions: &[SessionInfo], erasure: &Erasure, exit: Exit) -> serde_json::Value {
        let ids: Vec<_> = sessions.iter().map(|session| &session.id).collect();
        let records: Vec<_> = erasure.actions.iter().map(|(record, _)| record).collect();
        let files: Vec<_> = erasure.remains.keys().map(|file| file.to_string_lossy()).collect();
        let places: Vec<_> = files
            .iter()
            .zip(erasure.remains.values())
            .map(|(path, kind)| json!({ "path": path, "kind": kind }))
            .collect();
        let cleaned: Vec<_> = erasure.cleaned.iter().map(|file| file.to_string_lossy()).collect();
        json!({
            "ok": exit == Exit::Done,
            "dry_run": self.preview.dry_run,
            "sessions": ids,
            "actions": records,
            "cleaned": cleaned,
            "may_still_be_in": files,
            "places": places,
            "no_trace": erasure.has_left_no_trace,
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
        if !erasure.cleaned.is_empty() {
            text += &(tr!("erase-cleaned", count = erasure.cleaned.len()) + "\n");
        }
        if !erasure.remains.is_empty() {
            text += &(tr!("erase-may-still-hold") + "\n");
            for (path, remnant) in erasure.remains.iter().take(PLACES_SHOWN) {
                text += &format!("  {}\n    {}\n", one_line(&path.to_string_lossy()), describe(*remnant));
            }
            if erasure.remains.len() > PLACES_SHOWN {
                text += &format!("  {}\n", tr!("erase-more-places", count = erasure.remains.len() - PLACES_SHOWN));
            }
        }
        if erasure.has_left_no_trace {
            text += &(tr!("erase-no-trace") + "\n");
        }
        text
    }
}

fn describe(remnant: Remnant) -> String {
    match remnant {
        Remnant::NotDeleted => tr!("erase-place-not-deleted"),
        Remnant::Text => tr!("erase-place-text"),
        Remnant::Id => tr!("erase-place-id"),
        Remnant::FreePages => tr!("erase-place-free-pages"),
        Remnant::Snapshots => tr!("erase-place-snapshots"),
        Remnant::Unreadable => tr!("erase-place-unreadable"),
    }
}

fn table(sessions: &[SessionInfo]) -> Table {
    let mut table = Table::new([clippable(tr!("sessions-column-title")), "ID".into(), tr!("sessions-column-active")]);
    for session in sessions {
        table.row([session.title.clone(), session.id.clone(), units::day(session.last_active)]);
    }
    table
}
