//! What each further option would free. Each figure comes from planning once more, with that option added.

use serde::Serialize;

use super::freed_by;
use crate::agents::Agent;
use crate::engine::Janitor;
use crate::engine::facts::Offered;
use crate::model::units::{self, Age, DAY, Millis};
use crate::model::{Depth, Level, Notice, Policy, Request, Rules, SUGGESTED_DIFF_SIZE, Snapshots, Survey};

/// What adding `flags` would free on top of the present policy.
#[derive(Debug, Serialize)]
pub struct Saving {
    pub flags: String,
    pub what: Offered,
    pub bytes: u64,
}

/// An option that is worth trying.
struct Suggestion {
    flags: &'static str,
    takes: Offered,
    /// Adds it to the rules. A value that the user has set stays as it is.
    add_to: fn(&mut Rules),
}

const CACHES: Suggestion =
    Suggestion { flags: "--caches", takes: Offered::Caches, add_to: |rules| rules.caches = true };
const MEDIA: Suggestion = Suggestion { flags: "--media", takes: Offered::Media, add_to: |rules| rules.media = true };
const SUGGESTIONS: [Suggestion; 10] = [
    CACHES,
    MEDIA,
    Suggestion {
        flags: "--snapshot-max-age 14d",
        takes: Offered::QuietSnapshots,
        add_to: |rules| rules.snapshot_max_age = rules.snapshot_max_age.or(Some(Age(14 * DAY))),
    },
    Suggestion {
        flags: "--snapshots purge",
        takes: Offered::AllSnapshots,
        add_to: |rules| rules.snapshots = Snapshots::Purge,
    },
    Suggestion { flags: "--drop-imported", takes: Offered::OldCopies, add_to: |rules| rules.drop_imported = true },
    Suggestion {
        flags: "--trim-compacted",
        takes: Offered::CompactedHistory,
        add_to: |rules| rules.trim_compacted = true,
    },
    Suggestion {
        flags: "--max-diff-size 10kB",
        takes: Offered::LargePatches,
        add_to: |rules| rules.max_diff_size = rules.max_diff_size.or(Some(SUGGESTED_DIFF_SIZE)),
    },
    Suggestion {
        flags: "--subagents-older-than 30d",
        takes: Offered::OldSubagents,
        add_to: |rules| rules.subagents_older_than = rules.subagents_older_than.or(Some(Age(30 * DAY))),
    },
    Suggestion {
        flags: "--older-than 90d",
        takes: Offered::SessionsQuietFor { days: 90 },
        add_to: |rules| rules.older_than = rules.older_than.or(Some(Age(90 * DAY))),
    },
    Suggestion {
        flags: "--older-than 30d",
        takes: Offered::SessionsQuietFor { days: 30 },
        add_to: |rules| rules.older_than = rules.older_than.or(Some(Age(30 * DAY))),
    },
];

impl Suggestion {
    fn added_to(&self, policy: &Policy) -> Policy {
        let mut wider = policy.clone();
        (self.add_to)(&mut wider.rules);
        wider
    }
}

/// One saving for each suggestion, also where that is nothing.
pub(super) fn of_further_flags(surveys: &[Survey], policy: &Policy, now: Millis) -> Vec<Saving> {
    let baseline = freed_by(surveys, policy, now);
    let mut savings = Vec::new();
    for suggestion in &SUGGESTIONS {
        let bytes = freed_by(surveys, &suggestion.added_to(policy), now).saturating_sub(baseline);
        savings.push(Saving { flags: suggestion.flags.into(), what: suggestion.takes, bytes });
    }
    savings
}

/// What `clean` would free of an agent that is not selected: as the policy stands, and with each flag for files.
pub(super) fn of_unselected_agent(
    janitor: &Janitor,
    agent: &dyn Agent,
    policy: &Policy,
    notices: &mut Vec<Notice>,
) -> Vec<Saving> {
    let widest = Policy::from(Rules { caches: true, media: true, ..policy.rules.clone() });
    let mut survey = janitor.survey_of(agent, Request { policy: &widest, depth: Depth::Estimate });
    survey.set_running(false);
    // Nobody asked for this agent, so an error in its files is only a warning here.
    for error in survey.notices.iter().filter(|notice| notice.level == Level::Error) {
        notices.push(Notice::warning(error.problem.clone()));
    }

    let agent = agent.id();
    let surveys = [survey];
    let now = units::now();
    let plain_bytes = freed_by(&surveys, policy, now);
    let selection = format!("--agent {}", agent.name);
    let mut savings = vec![Saving { flags: selection.clone(), what: Offered::PassOver(agent), bytes: plain_bytes }];

    let on_top_of_pass = plain_bytes > 0;
    let with_caches = (CACHES, Offered::CachesOf { agent, on_top_of_pass });
    let with_media = (MEDIA, Offered::MediaOf { agent, on_top_of_pass });
    for (suggestion, takes) in [with_caches, with_media] {
        let bytes = freed_by(&surveys, &suggestion.added_to(policy), now);
        if bytes > plain_bytes {
            savings.push(Saving { flags: format!("{selection} {}", suggestion.flags), what: takes, bytes });
        }
    }
    savings
}
