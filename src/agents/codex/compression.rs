//! Compresses cold rollouts, which are those that have long been unused, to `.jsonl.zst`. Codex reads such a file as it
//! is, and decompresses it when the thread continues.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::Codex;
use super::facts::{CodexFact, HeadFlaw};
use super::rollouts::{RolloutName, compressed_place};
use crate::agents::RunContext;
use crate::agents::jsonl::{Reader, Repeats, put_in_place, write_replacement};
use crate::agents::releases::Version;
use crate::archive::{packed_share, sample_of};
use crate::model::units::{self, Age, DAY};
use crate::model::{ColdTranscript, Depth, Item, Notice, Place, Problem, Reason, Request, Rows, outdated};

/// The first release of Codex that reads compressed rollouts.
const FIRST_TO_READ_COMPRESSED: Version = Version { major: 0, minor: 140, patch: 0 };
/// A rollout is cold at this age. Codex's own compressor, which is off by default, uses the same.
const COLD: Age = Age(7 * DAY);
/// A file that fits into one block of the disk takes one block when compressed, too.
const DISK_BLOCK_BYTES: u64 = 4096;

struct ColdRollout {
    thread_id: String,
    file: Item,
}

impl Codex {
    /// The cold rollouts that can be compressed. Those that cannot are reported in `notices`.
    pub(super) fn cold_rollouts(&self, request: Request, notices: &mut Vec<Notice>) -> Result<Vec<ColdTranscript>> {
        let cold = self.list_cold_rollouts()?;
        if cold.is_empty() {
            return Ok(Vec::new());
        }
        let is_running = self.databases.are_in_use();
        if let Some(obstacle) = self.compression_obstacle()? {
            let bytes = cold.iter().map(|rollout| rollout.file.stat.disk).sum();
            notices.push(not_compressed(Rows { count: cold.len() as u64, bytes }, obstacle.into()));
            return Ok(Vec::new());
        }

        let mut compressible = Vec::new();
        let mut flawed = BTreeMap::<HeadFlaw, Rows>::new();
        for ColdRollout { thread_id, file } in cold {
            if let Some(flaw) = self.rollouts.head(&file.place)?.flaw {
                *flawed.entry(flaw).or_default() += Rows { count: 1, bytes: file.stat.disk };
                continue;
            }
            let saving = estimate_saving(&file, request.depth)?;
            let is_in_use = self.reason_to_wait(&thread_id, std::slice::from_ref(&file), is_running).is_some();
            compressible.push(ColdTranscript {
                session: thread_id,
                modified: file.stat.modified,
                bytes: file.stat.freeable(),
                saving,
                is_in_use,
                place: file.place,
            });
        }
        for (flaw, rollouts) in flawed {
            notices.push(not_compressed(rollouts, flaw.into()));
        }
        Ok(compressible)
    }

    fn list_cold_rollouts(&self) -> Result<Vec<ColdRollout>> {
        let mut cold = Vec::new();
        for (name, place) in self.rollouts.all()? {
            if !name.is_compressed
                && let Some(file) = place.item()?
                && is_cold(&file)
            {
                cold.push(ColdRollout { thread_id: name.thread_id, file });
            }
        }
        Ok(cold)
    }

    /// Why a Codex that works in this home might be unable to read compressed rollouts, if there is a reason.
    fn compression_obstacle(&self) -> Result<Option<CodexFact>> {
        // `None` sorts first, so a single rollout without a version makes the oldest release unknown.
        let heads = self.rollouts.recent_heads()?;
        let oldest = heads.iter().map(|head| head.version).min().flatten();
        match oldest {
            Some(version) if version >= FIRST_TO_READ_COMPRESSED => Ok(None),
            Some(version) => Ok(Some(CodexFact::ReleaseTooOldForCompression { version })),
            None => Ok(Some(CodexFact::ReleaseUnknownForCompression)),
        }
    }

    /// Replaces a cold rollout with a compressed one, and returns the bytes freed.
    pub(super) fn compress_rollout(&self, place: &Place, run: RunContext) -> Result<u64> {
        let Some(rollout) = place.item()?.filter(is_cold) else {
            bail!(outdated(CodexFact::NoLongerWorthCompressing));
        };
        let Some(name) = RolloutName::parse(place) else {
            bail!(outdated(CodexFact::NoLongerWorthCompressing));
        };
        run.require_room(&place.path(), rollout.stat.len)?;

        let target = compressed_place(place);
        let window = Repeats::in_file(&rollout)?.window;
        let replacement = write_replacement(&target, &rollout, window, |out| {
            Reader::open(place)?.copy_rest(out)?;
            Ok(())
        })?;
        // The thread is only locked for the rename, so Codex refuses to resume it for an instant at most.
        let _lock = self.lock_thread(&name.thread_id, std::slice::from_ref(&rollout))?;
        put_in_place(replacement, &target, &rollout)
    }
}

/// Whether the rollout is old enough, and large enough, to be worth compressing.
fn is_cold(rollout: &Item) -> bool {
    rollout.is_file() && rollout.stat.len > DISK_BLOCK_BYTES && COLD.has_passed(rollout.stat.modified, units::now())
}

/// Estimates from a sample what share of the rollout's bytes compression saves. Finding repeated images means reading
/// the whole file, so that is only done where a close estimate is asked for.
fn estimate_saving(rollout: &Item, depth: Depth) -> Result<f64> {
    let repeated_bytes = if depth >= Depth::Estimate { Repeats::in_file(rollout)?.bytes } else { 0 };
    let unique_share = 1.0 - repeated_bytes as f64 / rollout.stat.len as f64;
    let remaining_share = unique_share * packed_share(sample_of(rollout));
    Ok((1.0 - remaining_share).max(0.0))
}

fn not_compressed(rollouts: Rows, obstacle: Reason) -> Notice {
    Notice::note(Problem::of(CodexFact::ColdRolloutsNotCompressed { rollouts, obstacle }))
}
