//! What a command asks of a survey.

use super::{Area, Policy};

/// What a survey has to find out. A start of the agent with nothing to clean stays quick because it asks for little.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub policy: &'a Policy,
    pub depth: Depth,
}

/// How much a survey gathers. Each depth includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Only what the policy can act on.
    Pass,
    /// Also what it takes to tell closely how much that would free.
    Estimate,
    /// Also every session, with what a trim would free.
    Sessions,
    /// Also what each further option would act on.
    Everything,
}

impl Request<'_> {
    /// Whether to gather something. That is so if the policy needs it, and always from `depth` on.
    pub fn wants(&self, is_needed: bool, depth: Depth) -> bool {
        is_needed || self.depth >= depth
    }

    pub fn covers(&self, area: Area) -> bool {
        self.policy.rules.covers(area)
    }

    /// Whether to survey an area that is cleaned only if a rule asks for it.
    pub fn wants_area(&self, area: Area) -> bool {
        self.wants(self.covers(area), Depth::Everything)
    }

    /// Whether figures of what a pass would free are to be shown. A pass itself and a list of sessions show none.
    pub fn wants_estimates(&self) -> bool {
        matches!(self.depth, Depth::Estimate | Depth::Everything)
    }

    pub fn wants_sessions(&self) -> bool {
        self.wants(self.policy.removes_content(), Depth::Sessions)
    }
}
