//! `erase`: take sessions out of the archive for good.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{DryRun, Exit, Options, confirmation};
use crate::engine::erase::{self, Erasure, Extent};
use crate::model::text::{counted, one_line};
use crate::model::{Notice, Outcome, Problem, SessionInfo, units};
use crate::ui::report::{self, Table};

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
        let (extent, share) =
            if self.damaged { (Extent::Damaged, "the damaged entries of ") } else { (Extent::Family, "") };
        let sessions = erase::find(&janitor, &self.sessions, extent)?;
        let (is_dry_run, count) = (self.preview.dry_run, format!("{share}{}", counted(sessions.len(), "session")));
        let mut erasure = Erasure::default();
        if !is_dry_run {
            let question = format!("Erase {count} from the archive for good?");
            if !self.yes && !confirmation::is_given(&table(&sessions), &question, "erased")? {
                return Ok(Exit::Done);
            }
            erasure = erase::erase(&janitor, &sessions, extent)?;
        }
        if !is_dry_run && !self.damaged {
            erasure.look_for_copies(&janitor, self.backup_dir.as_deref());
            let what = "`history` keeps ids and titles; logs and exports were not searched";
            erasure.notices.push(Notice::note(Problem::new(what).hint("if it held a secret, change that secret")));
        }
        let Erasure { actions, still_in, notices } = erasure;
        let (records, outcomes): (Vec<_>, Vec<_>) = actions.into_iter().unzip();
        let (exit, still_in) = (Exit::of(&outcomes, &notices), still_in.iter().map(|file| file.to_string_lossy()));
        if options.json {
            let ids: Vec<_> = sessions.iter().map(|session| &session.id).collect();
            report::print_json(json!({
                "ok": exit == Exit::Done, "dry_run": is_dry_run, "sessions": ids, "actions": records,
                "may_still_be_in": Vec::from_iter(still_in), "notices": notices,
            }))?;
        } else if is_dry_run {
            report::print(&format!("{}\nWould erase {count}; nothing was changed.\n", table(&sessions)))?;
        } else {
            let erased = counted(outcomes.iter().filter(|outcome| **outcome == Outcome::Done).count(), "session");
            let files: String = still_in.map(|file| format!("  {}\n", one_line(&file))).collect();
            let copies = match files.is_empty() {
                true if self.damaged => "",
                true => "No trace of it was found in the databases of OpenCode and its forks, or their backups.\n",
                false => "These may still hold it, as rows or in their free pages:\n",
            };
            let listed = if self.yes { format!("{}\n", table(&sessions)) } else { String::new() };
            report::print(&format!("{listed}Erased {share}{erased} from the archive.\n{copies}{files}"))?;
        }
        report::pass::say_problems(outcomes.iter(), &notices);
        Ok(exit)
    }
}

fn table(sessions: &[SessionInfo]) -> Table {
    let mut table = Table::new(["TITLE…", "ID", "ACTIVE"]);
    for session in sessions {
        table.row([session.title.clone(), session.id.clone(), units::day(session.last_active)]);
    }
    table
}
