//! Measuring what the rules that leave a session in place would take out of it.
//!
//! A cut is measured after those that the policy makes before it, so that no byte is counted twice. Old copies go
//! first, then what a trim takes, and then oversized attachments and diffs.

use std::collections::HashSet;

use anyhow::Result;

use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::{self, Legacy};
use crate::agents::opencode::removal::Removal;
use crate::agents::opencode::removal::imported::OldCopies;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::edit::Edit;
use crate::agents::opencode::schema::generations::Generation;
use crate::model::units::Size;
use crate::model::{Depth, Request, Rows, SUGGESTED_DIFF_SIZE, Session};

/// Fills in what each cut would take of each session.
pub fn measure_cuts(
    install: &Install,
    db: &Db,
    request: Request,
    legacy: &Legacy,
    sessions: &mut [Session],
) -> Result<()> {
    let cuts = Cuts::find(install, db, request, legacy)?;
    for session in sessions {
        cuts.measure(session)?;
    }
    Ok(())
}

/// The cuts that are to be measured in one database. The sets of session ids come from one query each, which spares
/// most sessions a query of their own.
struct Cuts<'a> {
    install: &'a Install,
    db: &'a Db<'a>,
    request: Request<'a>,
    legacy: &'a Legacy,
    wants_trim: bool,
    diff_limit: Option<Size>,
    with_compacted_output: HashSet<String>,
    with_large_diffs: HashSet<String>,
    with_large_attachments: HashSet<String>,
}

impl<'a> Cuts<'a> {
    fn find(install: &'a Install, db: &'a Db<'a>, request: Request<'a>, legacy: &'a Legacy) -> Result<Self> {
        let rules = &request.policy.rules;
        let may_trim = rules.trim_compacted || !request.policy.choice.trim.is_empty();
        let wants_trim = request.wants(may_trim, Depth::Sessions);
        let diff_limit = match rules.max_diff_size {
            None if request.depth == Depth::Everything => Some(SUGGESTED_DIFF_SIZE),
            limit => limit,
        };

        let mut with_compacted_output = HashSet::new();
        if wants_trim {
            let edits = db.generations.iter().filter_map(|generation| generation.compacted_output).map(|edit| edit());
            with_compacted_output = Edit::sessions(edits, db)?;
        }
        let mut with_large_diffs = HashSet::new();
        if let Some(limit) = diff_limit {
            with_large_diffs = Edit::sessions(Edit::diffs_over(db, limit)?, db)?;
        }
        let mut with_large_attachments = HashSet::new();
        if let Some(limit) = rules.max_attachment_size {
            with_large_attachments = Edit::sessions(Edit::attachments_over(db, limit)?, db)?;
        }
        Ok(Self {
            install,
            db,
            request,
            legacy,
            wants_trim,
            diff_limit,
            with_compacted_output,
            with_large_diffs,
            with_large_attachments,
        })
    }

    fn measure(&self, session: &mut Session) -> Result<()> {
        let rules = &self.request.policy.rules;
        let id = &session.info.id;

        // The generations in whose tables the session is left once its old copy is gone.
        let mut generations = self.db.generations.clone();
        if self.request.wants(rules.drop_imported, Depth::Everything) {
            let copies = OldCopies::of(self.db, &self.install.data, self.legacy, id)?;
            session.old_copy = copies.verdict()?;
            if rules.drop_imported {
                generations.retain(|generation| copies.dropped != Some(generation));
            }
        }

        // A trim may be measured only to be suggested. It counts against later cuts only if the policy makes it.
        let mut planned_trim = None;
        session.trimmable = Rows::default();
        if self.wants_trim {
            let trim = Removal::trim(self.db, id, &generations, self.with_compacted_output.contains(id))?;
            session.trimmable = trim.measure()?;
            if rules.trim_compacted {
                planned_trim = Some(trim);
            }
        }

        if let Some(limit) = rules.max_attachment_size
            && self.with_large_attachments.contains(id)
        {
            session.oversized_attachment_bytes = self.attachment_bytes(id, &generations, limit)?;
        }
        if let Some(limit) = self.diff_limit {
            session.oversized_diff_bytes = self.diff_bytes(id, &generations, planned_trim, limit)?;
        }
        Ok(())
    }

    /// Leaves out the edits of the tables from which the session is dropped. `kept` are the other generations.
    fn outside_old_copy(&self, mut edits: Vec<Edit>, kept: &[&Generation]) -> Vec<Edit> {
        for dropped in self.db.generations.iter().filter(|generation| !kept.contains(generation)) {
            edits.retain(|edit| ![dropped.sessions, dropped.messages, dropped.parts].contains(&edit.table));
        }
        edits
    }

    fn attachment_bytes(&self, id: &str, generations: &[&Generation], limit: Size) -> Result<u64> {
        let trimmed = if self.request.policy.rules.trim_compacted { generations } else { &[] };
        let trim = Removal::trim(self.db, id, trimmed, false)?;
        let strip = trim.then_edit(self.outside_old_copy(Edit::attachments_over(self.db, limit)?, generations));
        Ok(strip.measure()?.bytes)
    }

    /// The size of the session's oversized diffs, both in its rows and in its diff file.
    fn diff_bytes(&self, id: &str, generations: &[&Generation], trim: Option<Removal<'a>>, limit: Size) -> Result<u64> {
        let mut edits = Vec::new();
        if self.with_large_diffs.contains(id) {
            edits = self.outside_old_copy(Edit::diffs_over(self.db, limit)?, generations);
        }
        let earlier_cut = trim.unwrap_or_else(|| Removal::of_edits(self.db, id, Vec::new()));
        let mut strip = earlier_cut.then_edit(edits);
        if let Some(file) = legacy::diff_file(&self.install.data, id)?
            && file.stat.len > limit.0
        {
            strip.files.push(file);
        }
        Ok(strip.measure()?.bytes)
    }
}
