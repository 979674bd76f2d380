//! Measuring what the rules that leave a session in place would take out of it, and forecasting what comes of each
//! change.
//!
//! No byte may be counted twice. Old copies go first, so the other cuts are measured without those that the policy
//! drops. Then comes the trim, and the plan is told how much of the oversized diffs and attachments that takes.

mod forecasts;

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use self::forecasts::Candidate;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::{self, Legacy};
use crate::agents::opencode::removal::Removal;
use crate::agents::opencode::removal::imported::OldCopies;
use crate::agents::opencode::removal::trim::{ANY_TIME, Trim};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::edit::Edit;
use crate::agents::opencode::schema::generations::Generation;
use crate::model::units::{self, Millis, Size};
use crate::model::{
    Change, Depth, OldCopy, Oversized, QUIET_FOR_LIVE_PASS, Request, Rows, SUGGESTED_DIFF_SIZE, Session,
};
use crate::sqlite::Sweep;

/// Fills in what each cut would take of each session. `pruned` are the events that go before any session does.
pub fn measure_cuts(
    install: &Install,
    db: &Db,
    request: Request,
    legacy: &Legacy,
    pruned: Option<&Sweep>,
    sessions: &mut [Session],
) -> Result<()> {
    let mut cuts = Cuts::new(install, db, request, legacy);
    cuts.find_sessions_with_edits()?;
    for (index, session) in sessions.iter_mut().enumerate() {
        cuts.measure(index, session)?;
    }
    if request.wants_estimates() {
        cuts.forecast_deletions(sessions, pruned);
        for (change, candidates) in std::mem::take(&mut cuts.candidates) {
            forecasts::forecast(change, candidates, sessions, pruned, |id| cuts.removal(change, id));
        }
        for (change, candidates) in std::mem::take(&mut cuts.candidates_after_trim) {
            let strip = |id: &str| Ok(cuts.removal(change, id)?.after(&cuts.removal(Change::TrimSession, id)?));
            forecasts::forecast(change, candidates, sessions, pruned, strip);
        }
    }
    Ok(())
}

/// Does the same without forecasts for a few of the database's sessions, and reads no row of the others.
pub fn measure_cuts_of_few(
    install: &Install,
    db: &Db,
    request: Request,
    legacy: &Legacy,
    sessions: &mut [Session],
) -> Result<()> {
    let ids: HashSet<String> = sessions.iter().map(|session| session.info.id.clone()).collect();
    let mut cuts = Cuts {
        with_compacted_output: ids.clone(),
        with_large_diffs: ids.clone(),
        with_large_attachments: ids,
        ..Cuts::new(install, db, request, legacy)
    };
    for (index, session) in sessions.iter_mut().enumerate() {
        cuts.measure(index, session)?;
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
    now: Millis,
    /// The ids of the sessions that the user has chosen to delete.
    chosen: HashSet<&'a String>,
    wants_trim: bool,
    diff_limit: Option<Size>,
    with_compacted_output: HashSet<String>,
    with_large_diffs: HashSet<String>,
    with_large_attachments: HashSet<String>,
    /// The generation whose copy of a session the policy drops, by the session's id.
    dropped: BTreeMap<String, &'static Generation>,
    /// The sessions that each cut takes something from, if forecasts are wanted.
    candidates: BTreeMap<Change, Vec<Candidate>>,
    /// Those of them in which a trim leaves a strip only a part, which may compress quite differently.
    candidates_after_trim: BTreeMap<Change, Vec<Candidate>>,
}

impl<'a> Cuts<'a> {
    fn new(install: &'a Install, db: &'a Db<'a>, request: Request<'a>, legacy: &'a Legacy) -> Self {
        let rules = &request.policy.rules;
        let may_trim = rules.trim_compacted || !request.policy.choice.trim.is_empty();
        let wants_trim = request.wants(may_trim, Depth::Sessions);
        let diff_limit = match rules.max_diff_size {
            None if request.depth == Depth::Everything => Some(SUGGESTED_DIFF_SIZE),
            limit => limit,
        };
        Self {
            install,
            db,
            request,
            legacy,
            now: units::now(),
            chosen: request.policy.choice.delete.iter().collect(),
            wants_trim,
            diff_limit,
            with_compacted_output: HashSet::new(),
            with_large_diffs: HashSet::new(),
            with_large_attachments: HashSet::new(),
            dropped: BTreeMap::new(),
            candidates: BTreeMap::new(),
            candidates_after_trim: BTreeMap::new(),
        }
    }

    fn find_sessions_with_edits(&mut self) -> Result<()> {
        let db = self.db;
        if self.wants_trim {
            let edits = db.generations.iter().filter_map(|generation| generation.compacted_output);
            self.with_compacted_output = Edit::sessions(edits.map(|edit| edit(ANY_TIME)), db)?;
        }
        if let Some(limit) = self.diff_limit {
            self.with_large_diffs = Edit::sessions(Edit::diffs_over(db, limit)?, db)?;
        }
        if let Some(limit) = self.request.policy.rules.max_attachment_size {
            self.with_large_attachments = Edit::sessions(Edit::attachments_over(db, limit)?, db)?;
        }
        Ok(())
    }

    fn measure(&mut self, index: usize, session: &mut Session) -> Result<()> {
        let rules = &self.request.policy.rules;
        let id = session.info.id.clone();
        let mut offered_copy = None;
        if self.request.wants(rules.drop_imported, Depth::Everything) {
            let copies = OldCopies::of(self.db, &self.install.data, self.legacy, &id)?;
            session.old_copy = copies.verdict()?;
            if let Some(OldCopy::Redundant(size)) = session.old_copy {
                self.add_candidate(Change::DropImported, index, size.bytes, &copies.removal);
            }
            if rules.drop_imported {
                self.dropped.extend(copies.dropped.map(|generation| (id.clone(), generation)));
            } else {
                offered_copy = copies.dropped;
            }
        }

        let generations = self.generations_of(&id);
        let mut trim = None;
        if self.wants_trim {
            let whole_trim = self.trim(&id, &generations).up_to(ANY_TIME)?;
            session.trimmable = whole_trim.measure()?;
            self.add_candidate(Change::TrimSession, index, session.trimmable.bytes, &whole_trim);
            self.measure_live_trim(session, &generations)?;
            trim = Some(whole_trim).filter(|_| session.trimmable.bytes > 0);
        }
        session.oversized_diffs = self.measure_strip(Change::StripDiffs, index, &id, trim.as_ref())?;
        session.oversized_attachments = self.measure_strip(Change::StripAttachments, index, &id, trim.as_ref())?;

        // A copy that is only offered for dropping frees no more than what the policy's own cuts leave of it.
        if let (Some(generation), Some(OldCopy::Redundant(size))) = (offered_copy, &mut session.old_copy) {
            let cut = self.cut_from(generation, &id)?;
            *size = Rows { count: size.count.saturating_sub(cut.count), bytes: size.bytes.saturating_sub(cut.bytes) };
        }
        Ok(())
    }

    /// Only a session that was used in the last day can have a compaction that is too new for a live pass.
    fn measure_live_trim(&self, session: &mut Session, generations: &[&'static Generation]) -> Result<()> {
        session.trimmable_live = session.trimmable;
        let is_quiet = QUIET_FOR_LIVE_PASS.has_passed(session.info.last_active, self.now);
        if !is_quiet && session.trimmable.bytes > 0 {
            let trim = self.trim(&session.info.id, generations).up_to(self.now - QUIET_FOR_LIVE_PASS.0)?;
            session.trimmable_live = trim.measure()?;
        }
        Ok(())
    }

    fn measure_strip(&mut self, change: Change, index: usize, id: &str, trim: Option<&Removal>) -> Result<Oversized> {
        let strip = self.removal(change, id)?;
        let bytes = strip.measure()?.bytes;
        self.add_candidate(change, index, bytes, &strip);
        let after_trim = match trim {
            Some(trim) if bytes > 0 => strip.after(trim).measure()?.bytes,
            _ => bytes,
        };
        if after_trim < bytes && self.request.wants_estimates() {
            let candidate = Candidate { index, bytes: after_trim, file_bytes: 0 };
            self.candidates_after_trim.entry(change).or_default().push(candidate);
        }
        Ok(Oversized { bytes, after_trim })
    }

    /// What the policy's trim and strips take from the tables of one generation.
    fn cut_from(&self, generation: &'static Generation, id: &str) -> Result<Rows> {
        let rules = &self.request.policy.rules;
        let trimmed: &[_] = if rules.trim_compacted { &[generation] } else { &[] };
        let trim = self.trim(id, trimmed).up_to(ANY_TIME)?;
        let mut edits = self.edits(Change::StripAttachments, id)?;
        if rules.max_diff_size.is_some() {
            edits.extend(self.edits(Change::StripDiffs, id)?);
        }
        edits.retain(|edit| generation.has_table(edit.table));
        let mut cut = trim.measure()?;
        cut += Removal::of_edits(self.db, id, edits).after(&trim).measure()?;
        Ok(cut)
    }

    fn add_candidate(&mut self, change: Change, index: usize, bytes: u64, removal: &Removal) {
        if bytes > 0 && self.request.wants_estimates() {
            let file_bytes = removal.bytes_of_files_on_disk().saturating_sub(removal.length_of_files());
            self.candidates.entry(change).or_default().push(Candidate { index, bytes, file_bytes });
        }
    }

    /// The generations in whose tables the session is left once its old copy is gone.
    fn generations_of(&self, id: &str) -> Vec<&'static Generation> {
        let dropped = self.dropped.get(id);
        self.db.generations.iter().filter(|generation| dropped != Some(generation)).copied().collect()
    }

    fn trim<'s>(&self, id: &'s str, generations: &'s [&'static Generation]) -> Trim<'a, 's> {
        Trim { db: self.db, session: id, generations, clears_output: self.with_compacted_output.contains(id) }
    }

    /// The edits of one of the two strips, in the tables in which the session is left.
    fn edits(&self, change: Change, id: &str) -> Result<Vec<Edit>> {
        let mut edits = match (change, self.diff_limit, self.request.policy.rules.max_attachment_size) {
            (Change::StripDiffs, Some(limit), _) if self.with_large_diffs.contains(id) => {
                Edit::diffs_over(self.db, limit)?
            }
            (Change::StripAttachments, _, Some(limit)) if self.with_large_attachments.contains(id) => {
                Edit::attachments_over(self.db, limit)?
            }
            _ => Vec::new(),
        };
        if let Some(dropped) = self.dropped.get(id) {
            edits.retain(|edit| !dropped.has_table(edit.table));
        }
        Ok(edits)
    }

    /// Describes what one of the cuts takes from a session.
    fn removal(&self, change: Change, id: &str) -> Result<Removal<'a>> {
        if change == Change::DropImported {
            return Ok(OldCopies::of(self.db, &self.install.data, self.legacy, id)?.removal);
        }
        if change == Change::TrimSession {
            return self.trim(id, &self.generations_of(id)).up_to(ANY_TIME);
        }
        let mut strip = Removal::of_edits(self.db, id, self.edits(change, id)?);
        if change == Change::StripDiffs
            && let Some(limit) = self.diff_limit
            && let Some(file) = legacy::diff_file(&self.install.data, id)?
            && file.stat.len > limit.0
        {
            strip.files.push(file);
        }
        Ok(strip)
    }

    /// Subagents have a sample of their own, because a rule takes only them and they are unlike other sessions.
    fn forecast_deletions(&self, sessions: &mut [Session], pruned: Option<&Sweep>) {
        let Ok(template) = Removal::whole(self.db) else { return };
        let deletion = |id: &str| template.for_session(id).with_files(&self.install.data, self.legacy);
        let (mut subagents, mut others) = (Vec::new(), Vec::new());
        for (index, session) in sessions.iter().enumerate().filter(|(_, session)| self.may_be_deleted(session)) {
            let file_bytes = deletion(&session.info.id).map_or(0, |removal| removal.bytes_of_files_on_disk());
            let group = if session.info.parent.is_some() { &mut subagents } else { &mut others };
            group.push(Candidate { index, bytes: session.size.bytes, file_bytes });
        }
        for candidates in [subagents, others] {
            forecasts::forecast(Change::DeleteSession, candidates, sessions, pruned, deletion);
        }
    }

    /// A wide guess, which keeps the sample to the sessions that matter. The plan decides.
    fn may_be_deleted(&self, session: &Session) -> bool {
        let policy = self.request.policy;
        let is_old =
            |limit: Option<units::Age>| limit.is_some_and(|limit| limit.has_passed(session.info.last_active, self.now));
        let is_subagent = session.info.parent.is_some();
        self.request.depth == Depth::Everything
            || policy.rules.max_size.is_some()
            || is_old(policy.rules.older_than)
            || (is_subagent && (is_old(policy.rules.subagents_older_than) || !policy.choice.delete.is_empty()))
            || self.chosen.contains(&session.info.id)
    }
}
