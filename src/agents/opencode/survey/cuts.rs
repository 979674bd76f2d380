//! What the rules that leave a session in place would take out of it.

use std::collections::HashSet;

use anyhow::Result;

use crate::agents::opencode::database::Db;
use crate::agents::opencode::imported::OldCopies;
use crate::agents::opencode::legacy::{self, Legacy};
use crate::agents::opencode::removal::{Edit, Removal};
use crate::agents::opencode::{OpenCode, v1};
use crate::survey::{Depth, Request, Session};

impl OpenCode {
    /// What each cut would take, after those that the policy makes before it.
    pub(super) fn measure_cuts(&self, db: &Db, request: Request, legacy: &Legacy, all: &mut [Session]) -> Result<()> {
        let policy = request.policy;
        let wants_trim = request.wants(policy.trim_compacted || !policy.chosen.trim.is_empty(), Depth::Sessions);
        let with_output: HashSet<String> =
            if wants_trim && db.has(&v1::GENERATION) { Edit::compacted_output().sessions(db)? } else { HashSet::new() };
        let diff_limit =
            policy.max_diff_size.or((request.depth == Depth::Everything).then_some(crate::scan::SUGGESTED_DIFF_SIZE));
        let mut with_diffs = HashSet::new();
        for edit in diff_limit.map(|limit| Edit::diffs_over(db, limit)).transpose()?.unwrap_or_default() {
            with_diffs.extend(edit.sessions::<Vec<_>>(db)?);
        }
        for session in all {
            let (id, mut generations) = (&session.info.id, db.generations.clone());
            if request.wants(policy.drop_imported, Depth::Everything) {
                let copies = OldCopies::of(db, &self.data, legacy, id)?;
                session.old_copy = copies.verdict()?;
                generations.retain(|generation| {
                    !(policy.drop_imported && copies.drops_rows && **generation == v1::GENERATION)
                });
            }
            let trim = wants_trim.then(|| Removal::trim(db, id, &generations, with_output.contains(id))).transpose()?;
            session.trimmable = trim.as_ref().map(Removal::measure).transpose()?.unwrap_or_default();
            let Some(limit) = diff_limit else { continue };
            let edits = if with_diffs.contains(id) && generations.len() == db.generations.len() {
                Edit::diffs_over(db, limit)?
            } else {
                Vec::new()
            };
            let mut strip = trim
                .filter(|_| policy.trim_compacted)
                .unwrap_or_else(|| Removal::of_edits(db, id, Vec::new()))
                .then_edit(edits);
            strip.files.extend(legacy::diff_file(&self.data, id)?.filter(|file| file.stat.len > limit.0));
            session.oversized_diff_bytes = strip.measure()?.bytes;
        }
        Ok(())
    }
}
