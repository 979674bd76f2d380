//! Reading back what the agents have of the archive's entries. What a restore reports, and what the archive goes on
//! offering, come from here and not from the agent's word that it has written them.

use std::collections::HashSet;

use anyhow::{Context, Result};

use super::plan::SourcePlan;
use crate::agents::{Sessions, media};
use crate::archive::Archived;
use crate::engine::Janitor;
use crate::engine::facts::ArchiveFact;
use crate::model::{Failure, Outcome, Problem};

/// How the restore of one session went.
pub(super) struct Verdict<'a> {
    pub outcome: Outcome,
    /// The entries that have come back. The others stay on offer.
    pub back: Vec<&'a Archived>,
    /// Whether anything of the session has come back, or may have.
    pub has_changed: bool,
}

/// Checks the outcomes that the agent has `claimed`, one for each session of the source.
pub(super) fn verify<'a>(janitor: &Janitor, source: &'a SourcePlan, claimed: Vec<Outcome>) -> Vec<Verdict<'a>> {
    let sessions = source.sessions.iter().zip(read_back(janitor, source));
    sessions.zip(claimed).map(|((entries, answers), claimed)| judge(entries, answers, claimed)).collect()
}

fn judge(entries: &[Archived], answers: Result<Vec<bool>>, claimed: Outcome) -> Verdict<'_> {
    let is_claimed_done = claimed == Outcome::Done;
    let answers = match answers {
        Ok(answers) => answers,
        Err(error) => {
            let outcome = if is_claimed_done { unreadable(&error) } else { claimed };
            return Verdict { outcome, back: Vec::new(), has_changed: is_claimed_done };
        }
    };
    let mut back = Vec::new();
    let mut runs = Vec::new();
    for (entry, is_back) in entries.iter().zip(answers) {
        if is_back {
            back.push(entry);
        } else {
            runs.push(entry.run.clone());
        }
    }
    runs.dedup();
    let has_changed = is_claimed_done || !back.is_empty();
    let mut outcome = claimed;
    if is_claimed_done && !runs.is_empty() {
        outcome = Outcome::failed(Problem::of(ArchiveFact::NotAllIsBack { runs }));
    } else if !is_claimed_done && runs.is_empty() {
        // Nothing shows which entry the agent has failed on, so all of them stay on offer.
        back.clear();
    }
    Verdict { outcome, back, has_changed }
}

/// Checks the outcomes that the agent has `claimed` for the strays with these ids: none may be a stray any more.
pub(super) fn verify_strays(owner: &dyn Sessions, ids: &[&str], mut claimed: Vec<Outcome>) -> Vec<Outcome> {
    let left: Result<HashSet<String>> = owner.strays().map(|strays| strays.into_iter().map(|stray| stray.id).collect());
    for (id, outcome) in ids.iter().zip(&mut claimed).filter(|(_, outcome)| **outcome == Outcome::Done) {
        match &left {
            Ok(left) if left.contains(*id) => *outcome = Outcome::failed(Problem::of(ArchiveFact::StillLeftBehind)),
            Ok(_) => {}
            Err(error) => *outcome = unreadable(error),
        }
    }
    claimed
}

fn unreadable(error: &anyhow::Error) -> Outcome {
    Outcome::failed(Problem::of(ArchiveFact::CannotReadBack { cause: Problem::from(error) }))
}

/// Tells for each session of the source, and for each of its entries, whether the agent has all of it.
pub(super) fn read_back(janitor: &Janitor, source: &SourcePlan) -> Vec<Result<Vec<bool>>> {
    match ask_agent(janitor, source) {
        Ok(answers) => answers,
        Err(error) => source.sessions.iter().map(|_| Err(Problem::from(&error).into())).collect(),
    }
}

fn ask_agent(janitor: &Janitor, source: &SourcePlan) -> Result<Vec<Result<Vec<bool>>>> {
    if !source.is_media {
        return janitor.owner(&source.sessions[0][0])?.read_back(&source.sessions);
    }
    let agent = janitor.agent(&source.agent).context(Failure::UnknownAgent)?;
    let is_back = |entry| media::is_in_place(entry, agent, &janitor.home);
    Ok(source.sessions.iter().map(|entries| entries.iter().map(is_back).collect()).collect())
}
