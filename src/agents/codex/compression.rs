//! Cold rollouts become `.jsonl.zst`, which Codex reads as it is and unpacks when the thread goes on.

use anyhow::Result;

use super::Codex;
use super::rollouts::{Name, packed};
use crate::agents::Run;
use crate::agents::jsonl::{Reader, put_in_place, write_draft};
use crate::archive::{packed_share, sample_of};
use crate::model::units::{self, Age, DAY};
use crate::model::{ColdTranscript, Item, Place, outdated};

const FIRST_TO_READ_THEM: [u64; 3] = [0, 140, 0];
/// The age at which Codex's own compressor, which is off by default, takes them.
const COLD: Age = Age(7 * DAY);
/// A file of one block takes one block when compressed, too.
const WORTH_COMPRESSING: u64 = 4096;

impl Codex {
    pub(super) fn cold_rollouts(&self) -> Result<Vec<ColdTranscript>> {
        let (all, mut cold) = (self.rollouts.all()?, Vec::new());
        for (name, place) in all.iter().filter(|(name, _)| !name.is_packed) {
            cold.extend(place.item()?.filter(is_cold).map(|rollout| (&name.thread, rollout)));
        }
        if cold.is_empty() || !self.reads_packed_rollouts()? {
            return Ok(Vec::new());
        }
        let (is_running, mut found) = (self.databases.are_in_use(), Vec::new());
        for (thread, rollout) in cold {
            if self.rollouts.head(&rollout.place)?.flaw.is_none() {
                found.push(ColdTranscript {
                    session: thread.clone(),
                    modified: rollout.stat.modified,
                    bytes: rollout.stat.freeable(),
                    saving: (1.0 - packed_share(sample_of(&rollout))).max(0.0),
                    is_in_use: self.use_of(thread, std::slice::from_ref(&rollout), is_running).is_some(),
                    place: rollout.place,
                });
            }
        }
        Ok(found)
    }

    fn reads_packed_rollouts(&self) -> Result<bool> {
        let recent = self.rollouts.recent_heads()?;
        Ok(!recent.is_empty() && recent.iter().all(|head| head.version >= Some(FIRST_TO_READ_THEM)))
    }

    /// The lock is taken only for the exchange, so a resume is refused for an instant at most.
    pub(super) fn pack(&self, place: &Place, run: Run) -> Result<u64> {
        let found = Name::of(place).zip(place.item()?.filter(is_cold));
        let (name, rollout) = found.ok_or_else(|| outdated("it is no longer worth compressing"))?;
        run.require_room(&place.path(), rollout.stat.len)?;
        let target = packed(place);
        let draft = write_draft(&target, &rollout, |out| Ok(Reader::open(place)?.copy(u64::MAX, out).map(drop)?))?;
        let _lock = self.lock(&name.thread, std::slice::from_ref(&rollout))?;
        put_in_place(draft, &target, &rollout)
    }
}

fn is_cold(rollout: &Item) -> bool {
    rollout.is_file() && rollout.stat.len > WORTH_COMPRESSING && COLD.has_passed(rollout.stat.modified, units::now())
}
