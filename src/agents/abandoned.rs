//! Clones that an agent made for one install or upgrade, and did not remove.

use std::io;

use anyhow::Result;

use crate::model::units::{Age, HOUR};
use crate::model::{Area, Expiry, FileRule, Item, Notice, Problem, Survey};

/// git writes to a clone all the time while it makes it, and the agents give it minutes at most.
const CLONE_IS_ABANDONED: Age = Age(HOUR);

pub const fn clone_rule(category: &'static str, what: crate::model::Remark) -> FileRule {
    FileRule::new(Area::Caches, category, what, Expiry::After(CLONE_IS_ABANDONED))
}

/// Adds those of `found` that `is_needed` does not claim. If it cannot tell, they all stay.
pub fn add_unneeded(
    survey: &mut Survey,
    rule: FileRule,
    found: io::Result<Vec<Item>>,
    mut is_needed: impl FnMut(&Item) -> Result<bool>,
) {
    let verdict = |item| is_needed(&item).map(|is_needed| (!is_needed).then_some(item)).transpose();
    match survey.or_report(found.map_err(Into::into)).into_iter().filter_map(verdict).collect::<Result<Vec<_>>>() {
        Ok(unneeded) => survey.file_sets.push(rule.over(unneeded)),
        Err(error) => {
            let warning = Problem::from(&error.context(format!("every {} stays", rule.what)));
            survey.notices.push(Notice::warning(warning));
        }
    }
}
