//! A verified copy of each database, now. It only reads them, so the agent may be running.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Janitor;
use crate::agents::Agent;
use crate::archive::backup;
use crate::archive::journal::{ActionRecord, Journal};
use crate::model::units::{self, Size};
use crate::model::{Mode, Notice, Outcome, Pages, Policy, Problem, Rules};
use crate::{sqlite, sys};

#[derive(Default)]
pub struct Copies {
    /// Each database with its backup.
    pub made: Vec<(PathBuf, PathBuf)>,
    pub failures: Vec<Outcome>,
    pub notices: Vec<Notice>,
}

/// Without `keep`, no earlier backup is removed.
pub fn back_up(janitor: &Janitor, folder: &Path, keep: Option<u32>) -> Result<Copies> {
    let agents = janitor.agents.iter().filter_map(|agent| Some((agent, agent.backups()?)));
    let databases: Vec<_> =
        agents.flat_map(|(agent, it)| it.sources().into_iter().map(move |path| (agent, path))).collect();
    let none = Problem::new("found no database to back up").hint("`scan` says where it looks, and what to mount");
    if databases.is_empty() {
        anyhow::bail!(janitor.dead_links().pop().map_or(none, |dead_link| dead_link.problem));
    }
    let (_lock, notices) =
        janitor.lock_home(&Policy { mode: Mode { live: true, ..Mode::default() }, ..Rules::database_only().into() })?;
    let (home, now, keep) = (&janitor.home, units::now(), keep.map_or(usize::MAX, |keep| keep as usize));
    let run = janitor.archive.new_run(now);
    let (mut journal, mut copies) =
        (Journal::new(&home.own, &run, now, "backup"), Copies { notices, ..Copies::default() });
    for (agent, database) in databases {
        let file = folder.join(backup::name(home, &database, &run));
        let record = |outcome: &Outcome| {
            ActionRecord::of_file("backup", agent.id(), &database, home, &format!("to {}", file.display()), outcome)
        };
        let first = journal.begin([record(&Outcome::Planned)]);
        let made = require_whole_copy(&database, folder, agent.as_ref())
            .and_then(|()| backup::make(None, &database, home, folder, keep, &run));
        let outcome = made.map_or_else(|error| Outcome::from(&sqlite::explained(error, &database)), |_| Outcome::Done);
        journal.end(first, [record(&outcome)]);
        match outcome {
            Outcome::Done => copies.made.push((database, file)),
            failure => copies.failures.push(failure),
        }
    }
    copies.notices.extend(journal.finish(Vec::new(), []).err().as_ref().map(Notice::error));
    Ok(copies)
}

/// Fails where the copy would lack recent writes, or take the room that a running agent needs.
fn require_whole_copy(database: &Path, folder: &Path, agent: &dyn Agent) -> Result<()> {
    sqlite::require_whole_view(database, agent.probe()?)?;
    sys::create_dirs(folder, 0o700)?;
    let needed = sqlite::read(database, |connection| Ok(Pages::read(connection)?.total_bytes()))?;
    let room = if agent.is_running() { sys::spare_space(folder) } else { sys::free_space(folder) }?;
    let what = format!("a copy takes {}, and {} has room for {}", Size(needed), folder.display(), Size(room));
    ensure!(room >= needed, Problem::new(what).hint("name a folder on another disk"));
    Ok(())
}
