//! Cold rollouts become `.jsonl.zst`, which Codex reads as it is and unpacks when the thread goes on.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Codex;
use super::rollouts::{Name, packed};
use crate::agents::RunContext;
use crate::agents::jsonl::{Reader, Repeats, put_in_place, write_draft};
use crate::agents::releases::Version;
use crate::archive::{packed_share, sample_of};
use crate::model::text::counted;
use crate::model::units::{self, Age, DAY, Size};
use crate::model::{ColdTranscript, Depth, Item, Notice, Place, Problem, Request, Rows, outdated};

const FIRST_TO_READ_THEM: Version = Version { major: 0, minor: 140, patch: 0 };
/// The age at which Codex's own compressor, which is off by default, takes them.
const COLD: Age = Age(7 * DAY);
/// A file of one block takes one block when compressed, too.
const WORTH_COMPRESSING: u64 = 4096;

impl Codex {
    pub(super) fn cold_rollouts(&self, request: Request, notices: &mut Vec<Notice>) -> Result<Vec<ColdTranscript>> {
        let (all, mut cold) = (self.rollouts.all()?, Vec::new());
        for (name, place) in all.iter().filter(|(name, _)| !name.is_packed) {
            cold.extend(place.item()?.filter(is_cold).map(|rollout| (&name.thread, rollout)));
        }
        if cold.is_empty() {
            return Ok(Vec::new());
        }
        let (is_running, mut found) = (self.databases.are_in_use(), Vec::new());
        let (obstacle, mut left) = (self.obstacle_to_packing()?, BTreeMap::<_, Rows>::new());
        for (thread, rollout) in cold {
            let flaw = if obstacle.is_none() { self.rollouts.head(&rollout.place)?.flaw } else { None };
            if let Some(why) = obstacle.as_deref().or(flaw) {
                *left.entry(why).or_default() += Rows { count: 1, bytes: rollout.stat.disk };
                continue;
            }
            let repeats = (request.depth >= Depth::Estimate).then(|| Repeats::in_file(&rollout)).transpose()?;
            let unique = 1.0 - repeats.unwrap_or_default().bytes as f64 / rollout.stat.len as f64;
            found.push(ColdTranscript {
                session: thread.clone(),
                modified: rollout.stat.modified,
                bytes: rollout.stat.freeable(),
                saving: (1.0 - unique * packed_share(sample_of(&rollout))).max(0.0),
                is_in_use: self.use_of(thread, std::slice::from_ref(&rollout), is_running).is_some(),
                place: rollout.place,
            });
        }
        for (why, Rows { count, bytes }) in left {
            let what = format!("not compressing {} of {}: {why}", counted(count, "cold rollout"), Size(bytes));
            notices.push(Notice::note(Problem::new(what)));
        }
        Ok(found)
    }

    /// Why a Codex that works in this home might not read them.
    fn obstacle_to_packing(&self) -> Result<Option<String>> {
        const NEEDS: &str = "only 0.140 and later read compressed ones";
        Ok(match self.rollouts.recent_heads()?.iter().map(|head| head.version).min().flatten() {
            Some(oldest) if oldest >= FIRST_TO_READ_THEM => None,
            Some(Version { major, minor, patch }) => {
                Some(format!("Codex {major}.{minor}.{patch} began a thread in the last 30 days of use, and {NEEDS}"))
            }
            None => Some(format!("it is not known which Codex works in this home, and {NEEDS}")),
        })
    }

    /// The lock is taken only for the exchange, so a resume is refused for an instant at most.
    pub(super) fn pack(&self, place: &Place, run: RunContext) -> Result<u64> {
        let found = Name::of(place).zip(place.item()?.filter(is_cold));
        let (name, rollout) = found.ok_or_else(|| outdated("it is no longer worth compressing"))?;
        run.require_room(&place.path(), rollout.stat.len)?;
        let target = packed(place);
        let window = Repeats::in_file(&rollout)?.window;
        let draft =
            write_draft(&target, &rollout, window, |out| Ok(Reader::open(place)?.copy(u64::MAX, out).map(drop)?))?;
        let _lock = self.lock(&name.thread, std::slice::from_ref(&rollout))?;
        put_in_place(draft, &target, &rollout)
    }
}

fn is_cold(rollout: &Item) -> bool {
    rollout.is_file() && rollout.stat.len > WORTH_COMPRESSING && COLD.has_passed(rollout.stat.modified, units::now())
}
