//! Having each agent put back what the plan has chosen.

use anyhow::{Context, Result};

use super::plan::{RestorePlan, SourcePlan, record_of, record_of_stray};
use super::survey::{Stray, find_strays};
use super::{Restoration, Wanted, set_status};
use crate::agents::{Agent, Restored, RunContext, media};
use crate::archive::{Archived, HomeState, Status};
use crate::engine::run::Run;
use crate::model::{Notice, Outcome};
use crate::sys::Home;

pub(super) fn carry_out(run: &Run, plan: RestorePlan, wanted: &Wanted) -> Result<Restoration> {
    let RestorePlan { sources, mut strays, session_ids, notices } = plan;
    // This is recorded first, so that no pass takes a session again that a killed restore has brought back.
    HomeState::update(&run.janitor.home.own, |state| {
        state.restored.extend(session_ids.iter().map(|id| (id.clone(), run.now)));
    })?;
    let mut restoration = Restoration { notices, ..Restoration::default() };
    for source in &sources {
        restoration.restore_source(run, source);
    }
    if !sources.is_empty() {
        // A session that was a stray when it was archived is one again now.
        (strays, _) = find_strays(run.janitor, wanted);
        strays.retain(|stray| session_ids.contains(&stray.session.id));
    }
    for stray in &strays {
        restoration.take_in(run, stray);
    }
    Ok(restoration)
}

impl Restoration {
    fn restore_source(&mut self, run: &Run, source: &SourcePlan) {
        let started = run.begin(source.sessions.iter().map(|entries| record_of(entries)));
        let outcomes = self.put_back(run, started.context(), source);

        let mut restored_entries = Vec::new();
        let mut results = Vec::new();
        for (entries, outcome) in source.sessions.iter().zip(outcomes) {
            if outcome == Outcome::Done {
                restored_entries.extend(entries);
            }
            results.push((record_of(entries).with_outcome(&outcome), outcome));
        }
        if let Err(error) = set_status(run.janitor, restored_entries, Status::Restored) {
            self.notices.push(Notice::error(&error));
        }
        started.end(results.iter().map(|(record, _)| record.clone()));
        self.sessions.extend(results);
    }

    /// Returns one outcome for each session of the source.
    fn put_back(&mut self, run: &Run, context: RunContext, source: &SourcePlan) -> Vec<Outcome> {
        let janitor = run.janitor;
        if source.is_media
            && let Some(agent) = janitor.agent(&source.agent)
        {
            return source.sessions.iter().map(|entries| restore_media(entries, agent, &janitor.home)).collect();
        }
        let owner = match janitor.owner(&source.sessions[0][0]) {
            Ok(owner) => owner,
            Err(error) => return vec![Outcome::from(&error); source.sessions.len()],
        };
        let mut outcomes = Vec::new();
        owner.restore(&source.sessions, context, &mut |restored| outcomes.push(self.outcome_of(restored)));
        outcomes
    }

    /// Copies a stray to where its agent reads it.
    fn take_in(&mut self, run: &Run, stray: &Stray) {
        let id = &stray.session.id;
        let planned = record_of_stray(stray);
        let started = run.begin([planned.clone()]);
        let owner = run.janitor.agent(stray.agent.name).and_then(Agent::sessions).context("it has no sessions");
        let outcome = self.outcome_of(owner.and_then(|owner| owner.take_in(id, started.context())));
        let record = planned.with_outcome(&outcome);
        started.end([record.clone()]);
        // If it has just come back from the archive, this step decides how its restore went.
        self.sessions.retain(|(earlier, outcome)| earlier.target != *id || *outcome != Outcome::Done);
        self.sessions.push((record, outcome));
    }

    /// Adds the warnings of a restored session to the notices, each only once.
    fn outcome_of(&mut self, restored: Restored) -> Outcome {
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

fn restore_media(entries: &[Archived], agent: &dyn Agent, home: &Home) -> Outcome {
    for entry in entries {
        if let Err(error) = media::restore(entry, agent, home) {
            return Outcome::from(&error);
        }
    }
    Outcome::Done
}
