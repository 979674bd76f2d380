//! Answers the questions that come before each change of a thread, without listing all rollouts for each.
//!
//! A listing is used again only while Codex is stopped, and for less time than Codex needs to start, make a fork and
//! exit. It is trusted only with "no". Whatever it seems to have is confirmed on the disk.

use std::cell::RefCell;
use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Rollouts;
use crate::model::Item;

const LISTING_LASTS: Duration = Duration::from_millis(100);

/// The ids of some rollouts, as a recent listing had them.
#[derive(Default)]
pub(super) struct RecentIds(RefCell<Option<(Instant, HashSet<String>)>>);

impl RecentIds {
    /// Calls `ask` with the ids, after having `list` find them if they are no longer recent.
    fn ask<T>(
        &self,
        list: impl FnOnce() -> Result<HashSet<String>>,
        ask: impl FnOnce(&mut HashSet<String>) -> T,
    ) -> Result<T> {
        let recent = self.0.take().filter(|(listed, _)| listed.elapsed() < LISTING_LASTS);
        let (listed, mut ids) = match recent {
            Some(recent) => recent,
            None => (Instant::now(), list()?),
        };
        let answer = ask(&mut ids);
        self.0.replace(Some((listed, ids)));
        Ok(answer)
    }

    fn forget(&self) {
        self.0.take();
    }
}

impl Rollouts {
    /// Like [`Self::find`], for a rollout that is about to be restored unless it is found.
    pub fn find_before_restore(&self, rollout_id: &str, is_codex_running: bool) -> Result<Option<Item>> {
        if is_codex_running {
            self.recent_rollouts.forget();
            return self.find(rollout_id);
        }
        let list = || Ok(self.all()?.into_iter().map(|(name, _)| name.rollout_id).collect());
        // The id is added because the rollout will be there when it is asked for again.
        let is_missing = self.recent_rollouts.ask(list, |ids| ids.insert(rollout_id.to_owned()))?;
        if is_missing { Ok(None) } else { self.find(rollout_id) }
    }

    /// Whether the history of any thread may start in one of these rollouts.
    pub fn may_have_forks(&self, rollout_ids: &[String], is_codex_running: bool) -> Result<bool> {
        if is_codex_running {
            self.recent_bases.forget();
            return Ok(true);
        }
        let list = || {
            let heads = self.heads_of_possible_forks()?;
            Ok(heads.iter().filter_map(|(_, head)| Some(head.base.as_ref()?.rollout_id.clone())).collect())
        };
        self.recent_bases.ask(list, |bases| rollout_ids.iter().any(|id| bases.contains(id)))
    }

    /// Call this before a fork is restored, which no earlier listing has.
    pub fn expect_new_fork(&self) {
        self.recent_bases.forget();
    }
}
