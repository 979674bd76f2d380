//! Findings about the locks that a killed git has left in snapshot stores.

use anyhow::Result;

use super::facts::DoctorFact;
use crate::agents::opencode::config::setting;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::snapshots::locks;
use crate::model::{Ailment, Finding, Remedy};

pub fn find(install: &Install) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    // While snapshots are off, a lock does no harm.
    if setting::are_snapshots_off(install) {
        return Ok(findings);
    }
    for store in install.data.join("snapshot").folders()? {
        for lock in locks::stale_locks(&store.place)? {
            let path = lock.place.path();
            let fact = DoctorFact::StaleLock { agent: install.title(), lock: install.home.shown(&path) };
            // Without this flag, a pass would turn snapshots off and leave the lock.
            let remedy = Remedy::Janitor("clean --snapshots enable".into());
            findings.push(Finding::new(Ailment::StaleSnapshotLock, path, fact, remedy));
        }
    }
    Ok(findings)
}
