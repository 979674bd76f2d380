//! Keeps Codex's databases and forks valid when rollouts are trimmed, deleted or restored.

use anyhow::{Result, bail};

use super::Codex;
use super::facts::CodexFact;
use super::head::Head;
use super::rollouts::RolloutName;
use crate::agents::jsonl::{Catalog, Reader};
use crate::agents::{Restored, RunContext};
use crate::archive::{Sink, StoredRow};
use crate::model::{Item, Pins, Place, Problem};
use crate::sys::HomeLock;

impl Catalog for Codex {
    fn pins(&self) -> Pins {
        self.pinned_threads()
    }

    fn find(&self, place: &Place) -> Result<Option<Item>> {
        match RolloutName::parse(place) {
            Some(name) => self.rollouts.find_before_restore(&name.rollout_id, self.may_be_at_work()),
            None => Ok(None),
        }
    }

    fn before_change(&self, lock: &HomeLock, rollouts: &[Item], deleted: &[&str]) -> Result<()> {
        let names = rollouts.iter().filter_map(|rollout| RolloutName::parse(&rollout.place));
        let rollout_ids: Vec<String> = names.map(|name| name.rollout_id).collect();
        self.require_no_forks(&rollout_ids, deleted)?;

        // A replaced rollout has to be indexed again if it is paginated. A deleted one never is.
        if let Some(obstacle) = self.databases.index_obstacle()?
            && deleted.is_empty()
        {
            for rollout in rollouts {
                if self.rollouts.head(&rollout.place)?.is_paginated {
                    bail!(Problem::of(obstacle));
                }
            }
        }
        self.databases.remove_from_index(lock, &rollout_ids)
    }

    fn archive_rows(&self, session: &str, sink: &mut Sink) -> Result<()> {
        self.databases.archive_thread(session, sink)
    }

    fn delete_rows(&self, lock: &HomeLock, session: &str) -> Result<()> {
        self.databases.delete_thread(lock, session)
    }

    fn restore_rows(&self, lock: &HomeLock, rows: &[StoredRow]) -> Restored {
        self.databases.restore_thread(lock, rows)
    }

    fn has_rows(&self, rows: &[StoredRow]) -> Result<bool> {
        self.databases.has_rows(rows)
    }

    fn require_resumable(&self, rollout: Reader) -> Result<()> {
        let Some(base) = Head::read(rollout)?.base else { return Ok(()) };
        if !self.rollouts.is_intact(&base)? {
            bail!(Problem::of(CodexFact::BaseIsGoneOrChanged { base: base.rollout_id }));
        }
        self.rollouts.expect_new_fork();
        Ok(())
    }

    fn compress(&self, rollout: &Place, run: RunContext) -> Result<u64> {
        self.compress_rollout(rollout, run)
    }
}

impl Codex {
    /// Whether a Codex may be making or moving rollouts right now.
    fn may_be_at_work(&self) -> bool {
        self.databases.are_in_use() || self.databases.may_be_used_unseen()
    }

    /// Fails if the history of a thread starts in one of these rollouts, unless that thread is among the `deleted`.
    fn require_no_forks(&self, rollout_ids: &[String], deleted: &[&str]) -> Result<()> {
        if !self.rollouts.may_have_forks(rollout_ids, self.may_be_at_work())? {
            return Ok(());
        }
        for (name, head) in self.rollouts.heads_of_possible_forks()? {
            let Some(base) = &head.base else { continue };
            if rollout_ids.contains(&base.rollout_id) && !deleted.contains(&name.thread_id.as_str()) {
                bail!(Problem::of(CodexFact::ForkWouldNotResume { fork: name.thread_id }));
            }
        }
        Ok(())
    }
}
