//! Finding out what is wrong with a home, noticing damage unasked, and repairing a database.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Janitor;
use crate::agents::{Agent, Doctor};
use crate::archive::journal::{ActionRecord, Journal};
use crate::archive::{HomeState, backup};
use crate::model::text::counted;
use crate::model::units::{self, DAY, Size};
use crate::model::{
    Area, Events, Finding, Level, Losses, Notice, Outcome, Pages, Policy, Problem, Remedy, Rules, Stat,
};
use crate::sqlite::{self, Replacing, Successor};
use crate::sys;

const FOR_SAVED: &str = "make room, or name a folder on another disk with --backup-dir";
const FOR_SCRATCH: &str = "make room, or name a folder on another disk with --scratch-dir";
const FOR_NEW: &str = "make room; --events prune and a --backup-dir on another disk need less";

#[derive(Default)]
pub struct Diagnosis {
    pub findings: Vec<Finding>,
    pub notices: Vec<Notice>,
}

/// How a repair gets by with the room that there is.
pub struct Means<'a> {
    /// For the working copy, if not beside the database.
    pub scratch: Option<&'a Path>,
    /// For the file as it was, if not in the janitor's folder.
    pub saved: Option<&'a Path>,
    pub events: Events,
}

pub struct Repair {
    pub database: PathBuf,
    /// The file that has the database as it was.
    pub saved: PathBuf,
    pub losses: Losses,
}

pub fn doctors(janitor: &Janitor) -> impl Iterator<Item = (&dyn Agent, &dyn Doctor)> {
    janitor.agents.iter().filter_map(|agent| Some((agent.as_ref(), agent.doctor()?)))
}

/// Only reads, and takes no lock.
pub fn examine(janitor: &Janitor) -> Diagnosis {
    let (mut findings, mut notices) =
        (Vec::new(), [janitor.overlooked_databases(), janitor.archives_out_of_reach()].concat());
    doctors(janitor).for_each(|(_, doctor)| findings.extend(doctor.examine(&mut notices)));
    match janitor.archive.examine(&mut notices) {
        Ok(found) => findings.extend(found),
        Err(error) => notices.push(Notice::error(&error)),
    }
    findings.sort_by_key(|finding| !finding.is_damage());
    Diagnosis { findings, notices }
}

/// The warnings of a command that has read past damage.
pub fn damage_met(janitor: &Janitor) -> Vec<Notice> {
    doctors(janitor).flat_map(|(_, doctor)| doctor.damage_met()).collect()
}

/// For a pass: a check where the mode asks for one a day, and each time while the last one found damage. A start
/// never waits for it.
pub(super) fn notice_damage(janitor: &Janitor, policy: &Policy) -> Vec<Notice> {
    let holds_up_a_start = policy.mode.precedes_start || policy.mode.lock_timeout.is_some();
    if holds_up_a_start || !policy.rules.covers(Area::Database) || !janitor.may_keep_records() {
        return Vec::new();
    }
    let present = doctors(janitor).filter(|(agent, _)| agent.is_present());
    present.flat_map(|(agent, doctor)| check_if_due(janitor, policy, agent, doctor)).collect()
}

fn check_if_due(janitor: &Janitor, policy: &Policy, agent: &dyn Agent, doctor: &dyn Doctor) -> Vec<Notice> {
    let (last, now) = (*HomeState::load(&janitor.home.own).unwrap_or_default().checkup(agent.id()), units::now());
    let is_recent = last.examined.is_some_and(|last| (0..DAY).contains(&now.saturating_sub(last)));
    if !last.has_damage && (is_recent || !policy.mode.checks_daily) {
        return Vec::new();
    }
    let (mut damage, mut unchecked) = (Vec::new(), Vec::new());
    for found in doctor.find_damage() {
        match found {
            Ok(found) => damage.extend(found.map(|problem| Notice { level: Level::Error, problem })),
            Err(error) => unchecked.push(Notice::warning(Problem::from(&error))),
        }
    }
    // Without the record, the next pass only checks again.
    let _ = HomeState::update(&janitor.home.own, |memory| {
        let checkup = memory.checkup(agent.id());
        checkup.examined = unchecked.is_empty().then_some(now);
        checkup.has_damage = !damage.is_empty() || (checkup.has_damage && !unchecked.is_empty());
        // No pass may go by an earlier check, and prune the events that a repair would take lost rows from.
        memory.checked.retain(|_, _| damage.is_empty());
    });
    [damage, unchecked].concat()
}

/// Repairs each database that needs it. Returns how each went, and what is wrong afterwards.
pub fn repair(janitor: &Janitor, means: &Means) -> Result<(Vec<Result<Repair>>, Diagnosis)> {
    let (lock, mut notices) = janitor.lock_home(&Rules::DEFAULT.into())?;
    let now = units::now();
    let run = janitor.archive.new_run(now);
    let (mut journal, mut repairs) = (Journal::new(&janitor.home.own, &run, now, "doctor"), Vec::new());
    for (agent, doctor) in doctors(janitor) {
        let mut findings = doctor.examine(&mut Vec::new());
        findings.retain(|finding| finding.remedy == Remedy::Repair);
        findings.dedup_by(|a, b| a.path == b.path);
        for Finding { path, message, .. } in findings {
            let record = |outcome: &Outcome| {
                ActionRecord::of_file("repair", agent.id(), &path, &janitor.home, &message.to_string(), outcome)
            };
            let first = journal.begin([record(&Outcome::Planned)]);
            let repaired = repair_database(&lock, janitor, (agent, doctor), &path, means, &run);
            let mut ended = record(&repaired.as_ref().map_or_else(Outcome::from, |_| Outcome::Done));
            ended.detail = repaired.as_ref().map_or(ended.detail, |repair| Some(summary(repair)));
            journal.end(first, [ended]);
            repairs.push(repaired);
        }
    }
    notices.extend(journal.finish(Vec::new(), []).err().as_ref().map(Notice::error));
    let mut diagnosis = examine(janitor);
    diagnosis.notices.extend(notices);
    Ok((repairs, diagnosis))
}

fn summary(Repair { saved, losses, .. }: &Repair) -> String {
    let losers = losses.sessions.iter().filter(|session| !session.lost.is_empty() && !session.id.is_empty());
    let ids: String = losers.map(|session| format!(" {}", session.id)).collect();
    let rows: u64 = losses.sessions.iter().flat_map(|session| session.lost.values()).sum();
    format!(
        "saved as {}; lost {}{}{ids}",
        saved.display(),
        counted(rows, "row"),
        if ids.is_empty() { "" } else { " of" }
    )
}

fn repair_database(
    lock: &crate::sys::HomeLock,
    janitor: &Janitor,
    owner: (&dyn Agent, &dyn Doctor),
    database: &Path,
    means: &Means,
    run: &str,
) -> Result<Repair> {
    let (replacing, successor, mut repair) = prepare(lock, janitor, owner, database, means, run)
        .with_context(|| format!("{} is left as it is", database.display()))?;
    let unfinished = format!("cannot replace {}, which is saved as {}", database.display(), repair.saved.display());
    let (folded, notices) = (replacing.replace_with(successor).context(unfinished)?, &mut repair.losses.notices);
    if let Err(error) = folded {
        let error = error.context("the repaired database is still in its -wal file; keep that");
        notices.push(Notice::warning(Problem::from(&error)));
    }
    if let Some(mount) = sys::untrusted_locks(database) {
        let problem = Problem::new(format!("it is on {mount}, where two machines that share it can damage it again"));
        notices.push(Notice::warning(problem.hint("give each its own home")));
    }
    Ok(repair)
}

/// Makes the new database and saves the old one, without changing that.
fn prepare(
    lock: &crate::sys::HomeLock,
    janitor: &Janitor,
    (agent, doctor): (&dyn Agent, &dyn Doctor),
    database: &Path,
    means: &Means,
    run: &str,
) -> Result<(Replacing, Successor, Repair)> {
    let replacing = sqlite::open_for_replacing(lock, database, agent.probe()?)?;
    let beside = replacing.path().parent().context("it has no folder")?.to_owned();
    let (scratch, saved_in) = (means.scratch.unwrap_or(&beside), means.saved.unwrap_or(&janitor.home.own));
    sys::require_lasting(sys::Saved::BeforeRepair, saved_in, database)?;
    [scratch, saved_in].into_iter().try_for_each(|folder| sys::create_dirs(folder, 0o700))?;
    let short_of = |folder: &Path, bytes: u64, hint: &str| -> Result<()> {
        let free = sys::free_space(folder)?;
        let problem =
            Problem::new(format!("it needs {} free in {}, which has {}", Size(bytes), folder.display(), Size(free)));
        ensure!(free >= bytes, problem.hint(hint));
        Ok(())
    };
    // By its length, because a copy fills the holes.
    let old = Stat::of(replacing.path())?.len + sqlite::wal_len(replacing.path());
    short_of(saved_in, old, FOR_SAVED)?;

    let successor = Successor::create(scratch, &replacing)?;
    let losses = doctor.salvage(replacing.path(), &successor.connection, means.events).map_err(|error| {
        let no_room = Problem::new(format!("the working copy does not fit into {}", scratch.display()));
        if sqlite::has_code(&error, &[rusqlite::ErrorCode::DiskFull]) {
            no_room.hint(FOR_SCRATCH).into()
        } else {
            error
        }
    })?;
    sqlite::check(&successor.connection, "integrity_check", None).context("the repaired copy is not sound")?;
    let new = Pages::read(&successor.connection)?.total_bytes();
    short_of(&beside, new + new / 100 + if sys::is_same_disk(saved_in, &beside) { old } else { 0 }, FOR_NEW)?;
    let name = backup::name_of_replaced(&janitor.home, database, run);
    let saved = backup::save_as_it_is(replacing.path(), saved_in, &name).context("it cannot be saved first")?;
    backup::remember(&janitor.home, saved_in);
    Ok((replacing, successor, Repair { database: database.into(), saved, losses }))
}
