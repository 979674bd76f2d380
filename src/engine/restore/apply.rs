//! Having each agent put back what the plan has chosen.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::plan::{RestorePlan, SourcePlan, record_of, record_of_stray};
use super::survey::{Stray, find_strays};
use super::verify::{self, Verdict};
use super::{Restoration, Wanted, set_status};
use crate::agents::{Agent, Restored, RunContext, Sessions, media};
use crate::archive::{Archived, HomeState, Status};
use crate::engine::relocate::missed::Deletion;
use crate::engine::run::Run;
use crate::model::units::Millis;
use crate::model::{Change, Notice, Outcome};
use crate::sys::Home;

pub(super) fn carry_out(run: &Run, plan: RestorePlan, wanted: &Wanted) -> Result<Restoration> {
    let RestorePlan { sources, mut strays, session_ids, notices } = plan;
    let mut protection = Protection::give(run, &session_ids)?;
    let mut restoration = Restoration { notices, ..Restoration::default() };
    for source in &sources {
        restoration.restore_source(run, source, &mut protection);
    }
    if !sources.is_empty() {
        // A session that was a stray when it was archived is one again now.
        (strays, _) = find_strays(run.janitor, wanted);
        strays.retain(|stray| session_ids.contains(&stray.session.id));
    }
    for of_one_agent in strays.chunk_by(|a, b| a.agent == b.agent) {
        if let Some(owner) = run.janitor.agent(of_one_agent[0].agent.name).and_then(Agent::sessions) {
            restoration.take_in(run, owner, of_one_agent, &mut protection);
        }
    }
    if let Err(error) = protection.withdraw_unearned(run) {
        restoration.notices.push(Notice::error(&error));
    }
    Ok(restoration)
}

/// The record that sessions have just been restored, because of which the rules spare them.
///
/// It is written first, so that no pass takes a session again that a killed restore has brought back.
pub(super) struct Protection {
    /// For each session of which nothing has come back so far, when it was last restored before.
    unearned: BTreeMap<String, Option<Millis>>,
}

impl Protection {
    pub(super) fn give(run: &Run, ids: &BTreeSet<String>) -> Result<Self> {
        let mut unearned = BTreeMap::new();
        HomeState::update(&run.janitor.home.own, |state| {
            for id in ids {
                unearned.insert(id.clone(), state.restored.insert(id.clone(), run.now));
            }
        })?;
        Ok(Self { unearned })
    }

    pub(super) fn confirm(&mut self, id: &str) {
        self.unearned.remove(id);
    }

    pub(super) fn withdraw_unearned(self, run: &Run) -> Result<()> {
        if self.unearned.is_empty() {
            return Ok(());
        }
        HomeState::update(&run.janitor.home.own, |state| {
            for (id, restored_before) in self.unearned {
                match restored_before {
                    Some(time) => state.restored.insert(id, time),
                    None => state.restored.remove(&id),
                };
            }
        })
    }
}

impl Restoration {
    fn restore_source(&mut self, run: &Run, source: &SourcePlan, protection: &mut Protection) {
        let started = run.begin(source.sessions.iter().map(|entries| record_of(entries)));
        let claimed = self.put_back(run, started.context(), source);
        let verdicts = verify::verify(run.janitor, source, claimed);

        let mut restored_entries = Vec::new();
        let mut results = Vec::new();
        for (entries, Verdict { outcome, back, has_changed }) in source.sessions.iter().zip(verdicts) {
            // Undoing a move brings nothing back that a rule could take again.
            let is_only_moved = entries.iter().all(|entry| entry.change == Change::Relocate);
            if has_changed && !is_only_moved {
                protection.confirm(&entries[0].session.id);
            }
            restored_entries.extend(back);
            results.push((record_of(entries).with_outcome(&outcome), outcome));
        }
        for entry in restored_entries.iter().filter(|entry| entry.change == Change::DeleteSession) {
            // The entries come newest first, and the newest deletion has the session's last folder.
            let deletion = || Deletion { run: entry.run.clone(), source: entry.source.clone() };
            self.deletions.entry(entry.session.id.clone()).or_insert_with(deletion);
        }
        if let Err(error) = set_status(run.janitor, restored_entries, Status::Restored) {
            self.notices.push(Notice::error(&error));
        }
        started.end(results.iter().map(|(record, _)| record.clone()));
        self.sessions.extend(results);
    }

    /// Returns the outcome that the agent claims for each session of the source.
    fn put_back(&mut self, run: &Run, context: RunContext, source: &SourcePlan) -> Vec<Outcome> {
        let janitor = run.janitor;
        if source.is_media
            && let Some(agent) = janitor.agent(&source.agent)
        {
            let restore = |entries: &Vec<Archived>| Outcome::of(&restore_media(entries, agent, &janitor.home, context));
            return source.sessions.iter().map(restore).collect();
        }
        let owner = match janitor.owner(&source.sessions[0][0]) {
            Ok(owner) => owner,
            Err(error) => return vec![Outcome::from(&error); source.sessions.len()],
        };
        let mut outcomes = Vec::new();
        owner.restore(&source.sessions, context, &mut |restored| outcomes.push(self.outcome_of(restored)));
        outcomes
    }

    /// Copies the strays of one agent to where it reads them.
    fn take_in(&mut self, run: &Run, owner: &dyn Sessions, strays: &[Stray], protection: &mut Protection) {
        let started = run.begin(strays.iter().map(record_of_stray));
        let ids: Vec<&str> = strays.iter().map(|stray| stray.session.id.as_str()).collect();
        let mut claimed = Vec::new();
        owner.take_in(&ids, started.context(), &mut |restored| claimed.push(self.outcome_of(restored)));
        for (id, _) in ids.iter().zip(&claimed).filter(|(_, claimed)| **claimed == Outcome::Done) {
            protection.confirm(id);
        }
        let outcomes = verify::verify_strays(owner, &ids, claimed);

        let records: Vec<_> =
            strays.iter().zip(&outcomes).map(|(stray, outcome)| record_of_stray(stray).with_outcome(outcome)).collect();
        started.end(records.clone());
        // If one has just come back from the archive, this step decides how its restore went.
        let ids: BTreeSet<&str> = ids.into_iter().collect();
        self.sessions.retain(|(earlier, outcome)| !ids.contains(earlier.target.as_str()) || *outcome != Outcome::Done);
        self.sessions.extend(records.into_iter().zip(outcomes));
    }

    /// Adds the warnings of a restored session to the notices, each only once.
    pub(super) fn outcome_of(&mut self, restored: Restored) -> Outcome {
        let warnings = match restored {
            Ok(warnings) => warnings,
            Err(error) => return Outcome::from(&error),
        };
        for warning in warnings.into_iter().map(Notice::warning) {
            if !self.notices.contains(&warning) {
                self.notices.push(warning);
            }
        }
        Outcome::Done
    }
}

fn restore_media(entries: &[Archived], agent: &dyn Agent, home: &Home, run: RunContext) -> Result<()> {
    for entry in entries {
        run.require_room(&media::origin(entry, agent, home)?.path(), entry.bytes)?;
        media::restore(entry, agent, home)?;
    }
    Ok(())
}
