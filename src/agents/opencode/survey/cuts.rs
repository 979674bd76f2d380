//! What the rules that leave a session in place would take out of it.

use std::collections::HashSet;

use anyhow::Result;

use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::{self, Legacy};
use crate::agents::opencode::removal::Removal;
use crate::agents::opencode::removal::imported::OldCopies;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::edit::Edit;
use crate::model::{Depth, Request, SUGGESTED_DIFF_SIZE, Session};

/// What each cut would take, after those that the policy makes before it.
pub fn measure_cuts(install: &Install, db: &Db, request: Request, legacy: &Legacy, all: &mut [Session]) -> Result<()> {
    let policy = request.policy;
    let wants_trim = request.wants(policy.rules.trim_compacted || !policy.choice.trim.is_empty(), Depth::Sessions);
    let outputs = db.generations.iter().filter_map(|generation| generation.compacted_output).filter(|_| wants_trim);
    let with_output: HashSet<String> = Edit::sessions(outputs.map(|edit| edit()), db)?;
    let diff_limit = policy.rules.max_diff_size.or((request.depth == Depth::Everything).then_some(SUGGESTED_DIFF_SIZE));
    let diffs = || diff_limit.map_or(Ok(Vec::new()), |limit| Edit::diffs_over(db, limit));
    let with_diffs: HashSet<String> = Edit::sessions(diffs()?, db)?;
    let attachments = || policy.rules.max_attachment_size.map_or(Ok(Vec::new()), |it| Edit::attachments_over(db, it));
    let with_attachments: HashSet<String> = Edit::sessions(attachments()?, db)?;
    for session in all {
        let (id, mut generations) = (&session.info.id, db.generations.clone());
        if request.wants(policy.rules.drop_imported, Depth::Everything) {
            let copies = OldCopies::of(db, &install.data, legacy, id)?;
            session.old_copy = copies.verdict()?;
            generations.retain(|generation| !policy.rules.drop_imported || copies.dropped != Some(generation));
        }
        let trim = wants_trim.then(|| Removal::trim(db, id, &generations, with_output.contains(id))).transpose()?;
        session.trimmable = trim.as_ref().map(Removal::measure).transpose()?.unwrap_or_default();
        if with_attachments.contains(id) {
            let trimmed = if policy.rules.trim_compacted { &generations[..] } else { &[] };
            let strip = Removal::trim(db, id, trimmed, false)?.then_edit(attachments()?);
            session.oversized_attachment_bytes = strip.measure()?.bytes;
        }
        let Some(limit) = diff_limit else { continue };
        let edits =
            if with_diffs.contains(id) && generations.len() == db.generations.len() { diffs()? } else { Vec::new() };
        let mut strip = trim
            .filter(|_| policy.rules.trim_compacted)
            .unwrap_or_else(|| Removal::of_edits(db, id, Vec::new()))
            .then_edit(edits);
        strip.files.extend(legacy::diff_file(&install.data, id)?.filter(|file| file.stat.len > limit.0));
        session.oversized_diff_bytes = strip.measure()?.bytes;
    }
    Ok(())
}
