//! What a trim takes from a session: the messages before a compaction, and the tool output that OpenCode has dropped.

use anyhow::Result;

use super::Removal;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::edit::going_messages;
use crate::agents::opencode::schema::generations::Generation;
use crate::agents::opencode::schema::sessions;
use crate::model::units::Millis;
use crate::sqlite::rows::Selection;
use crate::sqlite::{LARGEST_LIVE_CHANGE, collect};

/// As the time up to which a trim goes, this lets it use every compaction.
pub const ANY_TIME: Millis = Millis::MAX;

/// A trim of one session.
#[derive(Clone, Copy)]
pub struct Trim<'a, 's> {
    pub db: &'a Db<'a>,
    pub session: &'s str,
    /// The generations whose tables are trimmed.
    pub generations: &'s [&'static Generation],
    /// Whether the messages that stay lose the tool output that OpenCode no longer reads either.
    pub clears_output: bool,
}

impl<'a> Trim<'a, '_> {
    /// Describes the deletion of what OpenCode has not read on resuming since `time`, and does not read now.
    pub fn up_to(self, time: Millis) -> Result<Removal<'a>> {
        let Self { db, session, .. } = self;
        let mut roots = Vec::new();
        let mut details = serde_json::Map::new();
        let mut edits = Vec::new();
        for &generation in self.generations {
            if db.has_pending_revert(generation, session)? {
                continue;
            }
            if self.clears_output
                && let Some(output_edit) = generation.compacted_output
            {
                edits.push(output_edit(time));
            }
            let outline = (generation.outline)(db.connection, session)?;
            let is_old = |id: &str| Ok(time == ANY_TIME || self.time_of(generation, id)? <= time);
            let unread = outline.unread_since(is_old)?;
            if unread.is_empty() {
                continue;
            }
            details.insert(generation.messages.into(), unread.into());
            let ids = going_messages(generation.messages);
            roots.push(Selection::new(generation.messages, format!("id IN ({ids})")));
            roots.push(Selection::new(generation.parts, format!("message_id IN ({ids})")));
            if generation.has_blobs && sessions::has_blobs(db)? {
                roots.push(Selection::new("blob_ref", format!("session_id = ?1 AND message_id IN ({ids})")));
            }
        }
        let details = serde_json::to_string(&details)?;
        Ok(Removal { details, edits, ..Removal::of_rows(db, session, roots)? })
    }

    /// Returns the latest time, not after `time`, up to which the trim fits into one transaction beside the agent.
    /// The next pass goes on from there. If not even the first compaction does, that is `time` itself.
    pub fn reach_beside_agent(self, time: Millis) -> Result<Millis> {
        let size_up_to = |time| anyhow::Ok(self.up_to(time)?.measure()?.bytes);
        if size_up_to(time)? <= LARGEST_LIVE_CHANGE.0 {
            return Ok(time);
        }
        let mut reach = time;
        let mut candidates = &self.times_of_compactions(time)?[..];
        while let Some(&middle) = candidates.get(candidates.len() / 2) {
            let bytes = size_up_to(middle)?;
            if bytes > LARGEST_LIVE_CHANGE.0 {
                candidates = &candidates[..candidates.len() / 2];
                continue;
            }
            if bytes > 0 {
                reach = middle;
            }
            candidates = &candidates[candidates.len() / 2 + 1..];
        }
        Ok(reach)
    }

    /// The times of the compactions up to `latest`, in order.
    fn times_of_compactions(self, latest: Millis) -> Result<Vec<Millis>> {
        let mut times = Vec::new();
        for &generation in self.generations {
            let outline = (generation.outline)(self.db.connection, self.session)?;
            for (index, _) in outline.starts() {
                times.push(self.time_of(generation, &outline.0[index].0)?);
            }
        }
        times.retain(|&time| time <= latest);
        times.sort_unstable();
        Ok(times)
    }

    /// When a message was created. One whose time cannot be read counts as newer than any other.
    fn time_of(self, generation: &Generation, message: &str) -> Result<Millis> {
        let sql = format!("SELECT time_created FROM {} WHERE id = ?1", generation.messages);
        let times: Vec<Millis> =
            collect(self.db.connection, &sql, [message], |row| Ok(row.get(0).unwrap_or(ANY_TIME)))?;
        Ok(times.first().copied().unwrap_or(ANY_TIME))
    }
}
