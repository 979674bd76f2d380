//! `doctor --repair`: building a new database from what can be read, and putting it in the place of the damaged one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::facts::DamageFact;
use super::{Diagnosis, doctors, examine};
use crate::agents::{Agent, Doctor};
use crate::archive::backup;
use crate::archive::journal::ActionRecord;
use crate::engine::Janitor;
use crate::engine::facts::{CopyFact, Shortage};
use crate::engine::restore::offering_losses;
use crate::engine::run::Run;
use crate::model::units::Size;
use crate::model::{
    ActionKind, Events, Failure, Finding, Losses, Notice, Outcome, Pages, Policy, Problem, Reason, Remedy, Rules, Stat,
};
use crate::sqlite::{self, Inventory, Replacing, Successor};
use crate::sys::{self, Home, HomeLock};

/// The options with which a repair gets by on a disk that has little room.
pub struct Means<'a> {
    /// The folder for the working copy, if that is not to lie beside the database.
    pub scratch: Option<&'a Path>,
    /// The folder for the damaged file, if that is not to be saved in the janitor's own.
    pub saved: Option<&'a Path>,
    /// Whether the new database gets the redundant events too.
    pub events: Events,
}

/// One database that has been repaired.
pub struct Repair {
    pub database: PathBuf,
    /// The file that has the database as it was.
    pub saved: PathBuf,
    pub losses: Losses,
}

/// Repairs each database that needs it. Returns how each went, and what a new examination finds afterwards.
pub fn repair(janitor: &Janitor, means: &Means) -> Result<(Vec<Result<Repair>>, Diagnosis)> {
    let policy = Policy::from(Rules::DEFAULT);
    let run = Run::start(janitor, "doctor", &policy)?;
    let mut repairs = Vec::new();
    let mut notices = run.warnings.clone();
    for (agent, doctor) in doctors(janitor) {
        for Finding { path, message, .. } in findings_to_repair(doctor) {
            let planned = ActionRecord::of_file(ActionKind::Repair, agent.id(), &path, &janitor.home, message);
            let started = run.begin([planned.clone()]);
            let job = Job { home: &janitor.home, run_id: &run.id, agent, doctor, database: &path, means };
            let repaired = offering_losses(janitor, agent.id(), &mut notices, || job.carry_out(started.context().lock));
            let mut ended = planned.with_outcome(&Outcome::of(&repaired));
            if let Ok(repair) = &repaired {
                ended.detail = Some(Problem::of(repair.summary()).message);
            }
            started.end([ended]);
            repairs.push(repaired);
        }
    }
    run.finish(Vec::new(), &mut notices);
    let mut diagnosis = examine(janitor);
    diagnosis.notices.extend(notices);
    Ok((repairs, diagnosis))
}

/// The first finding of each database that a repair can mend.
fn findings_to_repair(doctor: &dyn Doctor) -> Vec<Finding> {
    let mut findings = doctor.examine(&mut Vec::new());
    findings.retain(|finding| finding.remedy == Remedy::Repair);
    findings.dedup_by(|a, b| a.path == b.path);
    findings
}

impl Repair {
    fn summary(&self) -> Reason {
        let all = &self.losses.sessions;
        // Rows that belong to no session are listed under an empty id.
        let with_losses = all.iter().filter(|session| !session.lost.is_empty() && !session.id.is_empty());
        let sessions = with_losses.map(|session| session.id.clone()).collect();
        let lost_rows = all.iter().flat_map(|session| session.lost.values()).sum();
        CopyFact::Repaired { saved: self.saved.clone(), lost_rows, sessions }.into()
    }
}

/// The repair of one database.
struct Job<'a> {
    home: &'a Home,
    run_id: &'a str,
    agent: &'a dyn Agent,
    doctor: &'a dyn Doctor,
    database: &'a Path,
    means: &'a Means<'a>,
}

/// A repair that has everything ready, and has not changed the database yet.
struct Prepared {
    replacing: Replacing,
    successor: Successor,
    /// What the successor holds, and so what the database has to hold afterwards.
    inventory: Inventory,
    repair: Repair,
}

impl Job<'_> {
    fn carry_out(&self, lock: &HomeLock) -> Result<Repair> {
        let database = self.database.display();
        let Prepared { replacing, successor, inventory, mut repair } =
            self.prepare(lock).with_context(|| Failure::LeftAsItIs(database.to_string()))?;
        let checkpointed = replacing.replace_with(successor).with_context(|| Failure::CannotReplace {
            file: database.to_string(),
            copy: repair.saved.display().to_string(),
        })?;

        let notices = &mut repair.losses.notices;
        notices.extend(self.verify(&inventory, &repair.saved)?);
        if let Err(error) = checkpointed {
            let error = error.context(Failure::RepairedIsStillInWal);
            notices.push(Notice::warning(Problem::from(&error)));
        }
        if let Some(mount) = sys::untrusted_locks(self.database) {
            notices.push(Notice::warning(Problem::of(CopyFact::RepairedOnSharedFolder { mount })));
        }
        Ok(repair)
    }

    /// Reads the database back as the agent will. Returns a note if an agent has got to it first.
    fn verify(&self, inventory: &Inventory, saved: &Path) -> Result<Option<Notice>> {
        let database = self.database.to_owned();
        match sqlite::read(self.database, |connection| inventory.verify(connection)) {
            Ok(()) => Ok(None),
            // Its rows then differ for a good reason. The examination that follows still checks its pages.
            Err(_) if sqlite::is_locked(&sys::real_path(self.database)?)? => {
                Ok(Some(Notice::note(Problem::of(DamageFact::RepairIsInUseAlready { database }))))
            }
            Err(error) => {
                let cause = Problem::from(&error);
                bail!(Problem::of(DamageFact::RepairDoesNotReadBack { database, saved: saved.into(), cause }))
            }
        }
    }

    /// Builds and checks the new database, and saves a copy of the old one.
    fn prepare(&self, lock: &HomeLock) -> Result<Prepared> {
        let replacing = sqlite::open_for_replacing(lock, self.database, self.agent.probe()?)?;
        let database_folder = replacing.path().parent().context("it has no folder")?.to_owned();
        let scratch_folder = self.means.scratch.unwrap_or(&database_folder);
        let saved_folder = self.means.saved.unwrap_or(&self.home.own);
        sys::require_lasting(sys::Saved::BeforeRepair, saved_folder, self.database)?;
        sys::create_dirs(scratch_folder, 0o700)?;
        sys::create_dirs(saved_folder, 0o700)?;
        // The length counts and not the blocks in use, because a copy fills the holes.
        let old_bytes = Stat::of(replacing.path())?.len + sqlite::wal_len(replacing.path());
        require_room(saved_folder, old_bytes, CopyFact::NoRoomForSavedCopy)?;

        let successor = Successor::create(scratch_folder, &replacing)?;
        let losses = match self.doctor.salvage(replacing.path(), &successor.connection, self.means.events) {
            Err(error) if sqlite::has_code(&error, &[rusqlite::ErrorCode::DiskFull]) => {
                bail!(Problem::of(CopyFact::NoRoomForWorkingCopy { folder: scratch_folder.into() }))
            }
            salvaged => salvaged?,
        };
        sqlite::check(&successor.connection, "integrity_check", None).context(Failure::RepairedIsNotSound)?;
        let inventory = Inventory::take(&successor.connection)?;

        // The new pages go into a WAL, whose frame headers add less than a hundredth.
        let new_bytes = Pages::read(&successor.connection)?.total_bytes();
        let mut needed = new_bytes + new_bytes / 100;
        if sys::is_same_disk(saved_folder, &database_folder) {
            needed += old_bytes;
        }
        require_room(&database_folder, needed, CopyFact::NoRoomForRepaired)?;

        backup::remember(self.home, saved_folder);
        let name = backup::name_of_replaced(self.home, self.database, self.run_id);
        let saved = backup::save_as_it_is(replacing.path(), saved_folder, &name).context(Failure::CannotSaveFirst)?;
        let repair = Repair { database: self.database.into(), saved, losses };
        Ok(Prepared { replacing, successor, inventory, repair })
    }
}

/// Fails with that fact unless the folder's disk has this many bytes free.
fn require_room(folder: &Path, bytes: u64, fact: fn(Shortage) -> CopyFact) -> Result<()> {
    let free = sys::free_space(folder)?;
    if free < bytes {
        bail!(Problem::of(fact(Shortage { folder: folder.into(), needed: Size(bytes), free: Size(free) })));
    }
    Ok(())
}
