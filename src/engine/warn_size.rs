//! `--warn-size`: says when a database is large after cleaning, and names its largest sessions.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Janitor;
use super::facts::PassFact;
use crate::agents::Agent;
use crate::archive::{read_versioned, write_private};
use crate::model::units::{self, Age, DAY, Millis, Size};
use crate::model::{
    Action, Area, Database, Depth, Notice, Place, Policy, Problem, Reason, Request, Rules, Stat, Survey,
};

const SESSIONS_NAMED: usize = 3;
const CACHE_LASTS: Age = Age(DAY);

/// Whether the actions have been carried out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// They say what would be freed, and nothing may be written.
    Planned,
    Applied,
}

/// Finding the largest sessions reads them all, which every restart must not pay for.
#[derive(Default, Serialize, Deserialize)]
struct Cache {
    version: u32,
    databases: BTreeMap<String, CachedAnswer>,
}

#[derive(Serialize, Deserialize)]
struct CachedAnswer {
    time: Millis,
    /// The size of the database at that time.
    size: u64,
    largest: String,
}

impl CachedAnswer {
    /// It holds for a day, unless the size has changed by a twentieth.
    fn still_holds(&self, size: u64, now: Millis) -> bool {
        !CACHE_LASTS.has_passed(self.time, now) && self.size.abs_diff(size) < size / 20
    }
}

/// A warning for each database of the survey that is over the limit once the actions are done.
pub fn check(
    janitor: &Janitor,
    agent: &dyn Agent,
    survey: &Survey,
    policy: &Policy,
    actions: &[Action],
    stage: Stage,
) -> Vec<Notice> {
    let mut warnings = Vec::new();
    if !policy.rules.covers(Area::Database) {
        return warnings;
    }
    let limit = limit_of(&policy.rules);
    for database in &survey.databases {
        let Ok(file) = Stat::of(&database.path) else { continue };
        let its_actions = || actions.iter().filter(|action| action.counts() && action.step.path() == database.path);
        let mut size = file.len.min(file.disk);
        if stage == Stage::Planned {
            size = size.saturating_sub(its_actions().map(|action| action.bytes).sum());
        }
        if size <= limit.0 {
            continue;
        }
        let name = janitor.home.shown(&database.path);
        let cache_file = Place::root(&janitor.home.own).join("largest.json");
        let mut cache: Cache = read_versioned(&cache_file).ok().flatten().unwrap_or_default();
        let now = units::now();
        let changes_sessions = its_actions().any(|action| action.content().is_some());
        let is_cached = cache.databases.get(&name).is_some_and(|answer| answer.still_holds(size, now));
        if changes_sessions || !is_cached {
            let largest = largest_sessions(agent, database).to_string();
            cache.databases.insert(name.clone(), CachedAnswer { time: now, size, largest });
            if stage == Stage::Applied {
                // Without the cache, the next pass only takes longer.
                let _ = write_private(&cache_file, &cache);
            }
        }
        let largest = cache.databases[&name].largest.clone();
        warnings.push(Notice::warning(Problem::of(PassFact::DatabaseIsLarge {
            name,
            size: Size(size),
            limit,
            largest,
        })));
    }
    warnings
}

/// Under a budget, a database within its share is as planned. It gets no warning unless the user has set a size for that.
fn limit_of(rules: &Rules) -> Size {
    match rules.max_size {
        Some(share) if rules.budget.is_some() && rules.warn_size == Rules::DEFAULT.warn_size => {
            share.max(rules.warn_size)
        }
        _ => rules.warn_size,
    }
}

fn largest_sessions(agent: &dyn Agent, database: &Database) -> Reason {
    let policy = Policy::from(Rules::database_only());
    let mut sessions = agent.survey(Request { policy: &policy, depth: Depth::Sessions }).sessions;
    sessions.retain(|session| *session.source == *database.path);
    sessions.sort_by_key(|session| Reverse(session.size.bytes));
    sessions.truncate(SESSIONS_NAMED);
    let with_sizes = sessions.into_iter().map(|session| (Arc::unwrap_or_clone(session.info), Size(session.size.bytes)));
    PassFact::LargestSessions(with_sizes.collect()).into()
}
