//! `--warn-size`: says when a database is large after cleaning, and names its largest sessions.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Janitor;
use crate::agents::Agent;
use crate::archive::{read_versioned, write_private};
use crate::model::text::clipped;
use crate::model::units::{self, Age, DAY, Millis, Size};
use crate::model::{Action, Area, Database, Depth, Notice, Place, Policy, Problem, Request, Rules, Stat, Survey};

const NAMED: usize = 3;
const ANSWER_LASTS: Age = Age(DAY);

/// Finding the largest sessions reads them all, which every restart must not pay for.
#[derive(Default, Serialize, Deserialize)]
struct Remembered {
    version: u32,
    databases: BTreeMap<String, Largest>,
}

#[derive(Serialize, Deserialize)]
struct Largest {
    time: Millis,
    size: u64,
    largest: String,
}

/// `actions` have been carried out if `is_applied`; else they say what would be freed.
pub fn check(
    janitor: &Janitor,
    agent: &dyn Agent,
    survey: &Survey,
    policy: &Policy,
    actions: &[Action],
    is_applied: bool,
) -> Vec<Notice> {
    let warn = |database: &Database| {
        let own_actions = || actions.iter().filter(|action| action.counts() && action.step.path() == database.path);
        let to_be_freed = if is_applied { 0 } else { own_actions().map(|action| action.bytes).sum() };
        let file = Stat::of(&database.path).ok()?;
        let size = file.len.min(file.disk).saturating_sub(to_be_freed);
        if size <= policy.rules.warn_size.0 {
            return None;
        }
        let (name, now, place) =
            (janitor.home.shown(&database.path), units::now(), Place::root(&janitor.home.own).join("largest.json"));
        let mut remembered: Remembered = read_versioned(&place).ok().flatten().unwrap_or_default();
        let still_holds =
            |answer: &Largest| !ANSWER_LASTS.has_passed(answer.time, now) && answer.size.abs_diff(size) < size / 20;
        if own_actions().any(|action| action.content().is_some())
            || !remembered.databases.get(&name).is_some_and(still_holds)
        {
            remembered.databases.insert(name.clone(), Largest { time: now, size, largest: largest(agent, database) });
            if is_applied {
                // It is only a cache.
                let _ = write_private(&place, &remembered);
            }
        }
        let largest = &remembered.databases[&name].largest;
        let problem = Problem::new(format!(
            "{name} is {}, over --warn-size {}; its largest sessions are {largest}",
            Size(size),
            policy.rules.warn_size
        ));
        Some(Notice::warning(problem.hint("`scan` shows what each option would free")))
    };
    survey.databases.iter().filter(|_| policy.rules.covers(Area::Database)).filter_map(warn).collect()
}

fn largest(agent: &dyn Agent, database: &Database) -> String {
    let policy = Rules::database_only().into();
    let mut sessions = agent.survey(Request { policy: &policy, depth: Depth::Sessions }).sessions;
    sessions.retain(|session| *session.source == *database.path);
    sessions.sort_by_key(|session| Reverse(session.size.bytes));
    let named = sessions.iter().take(NAMED).map(|session| {
        format!("\"{}\" ({}, {})", clipped(&session.info.title, 40), session.info.id, Size(session.size.bytes))
    });
    named.collect::<Vec<_>>().join(", ")
}
