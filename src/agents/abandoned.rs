//! Helpers for surveying what an agent made for one install or upgrade and did not remove, such as git clones.

use std::io;

use anyhow::Result;

use super::facts::AgentFact;
use crate::model::units::{Age, HOUR};
use crate::model::{Area, Expiry, FileRule, Item, Notice, Problem, Reason, Remark, Survey};

/// A clone that nothing has written to for this long is abandoned. git writes to a clone continuously while it makes
/// it, and the agents stop git after minutes at most.
const CLONE_IS_ABANDONED: Age = Age(HOUR);

/// The rule by which `--caches` removes abandoned clones of one kind.
pub const fn clone_rule(category: &'static str, kind: Remark) -> FileRule {
    FileRule::new(Area::Caches, category, kind, Expiry::After(CLONE_IS_ABANDONED))
}

/// Adds the items of `found` that are not needed to the survey, under `rule`. If `is_needed` fails for any of them,
/// they all stay, and the survey gets a warning.
pub fn add_unneeded(
    survey: &mut Survey,
    rule: FileRule,
    found: io::Result<Vec<Item>>,
    mut is_needed: impl FnMut(&Item) -> Result<bool>,
) {
    let found = survey.or_report(found.map_err(Into::into));
    let mut unneeded = Vec::new();
    for item in found {
        match is_needed(&item) {
            Ok(true) => {}
            Ok(false) => unneeded.push(item),
            Err(error) => {
                let error = error.context(Reason::from(AgentFact::AllLeftoversStay { kind: rule.what }));
                survey.notices.push(Notice::warning(Problem::from(&error)));
                return;
            }
        }
    }
    survey.file_sets.push(rule.over(unneeded));
}
