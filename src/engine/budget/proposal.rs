//! What `init` proposes: the rules that keep a home within a budget, and what their first pass would do.
//!
//! The figures come from the same survey and plan as those of `scan` and of a dry run. Nothing here writes.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::facts::BudgetFact;
use super::{Part, Weights, holds_archive};
use crate::engine::Janitor;
use crate::model::units::{self, Age, DAY, Millis, Size};
use crate::model::{
    Action, ActionKind, Change, Database, Depth, EventBlock, Events, Level, Notice, Policy, Problem, Rules,
    SUGGESTED_DIFF_SIZE, Snapshots, Survey,
};
use crate::plan::{self, Demands, Shares};
use crate::sys;

/// However small the budget, the work from before a weekend is still there after it.
const RECENT_WORK: Age = Age(3 * DAY);
/// No proposed budget is smaller than this one, unless the disk is.
const USUAL_BUDGET: Size = Size(2_000_000_000);

/// What a rule gives up. The variants are in the order of what that costs the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sacrifice {
    FreePages,
    Events,
    Caches,
    LogsAndOutput,
    Snapshots,
    OldCopies,
    Metadata,
    CompactedHistory,
    /// What the user's own further rules take.
    OtherContent,
    Sessions,
}

impl Sacrifice {
    fn of(action: &Action) -> Self {
        match (action.step.kind(), Part::of(action.category)) {
            (ActionKind::DeleteSession, _) => Self::Sessions,
            (ActionKind::TrimSession, _) => Self::CompactedHistory,
            (ActionKind::StripDiffs, _) => Self::Metadata,
            (ActionKind::DropImported, _) => Self::OldCopies,
            (ActionKind::StripAttachments | ActionKind::RemoveMedia, _) => Self::OtherContent,
            (_, Part::Snapshots) => Self::Snapshots,
            (_, Part::Logs | Part::Output) => Self::LogsAndOutput,
            (_, Part::Caches) => Self::Caches,
            (ActionKind::PruneEvents | ActionKind::RemoveOrphanEvents, _) => Self::Events,
            _ => Self::FreePages,
        }
    }
}

/// One look at a home, from which the proposals for any number of budgets are made.
pub struct Study {
    /// The user's own rules, with those that cost little added.
    rules: Rules,
    /// The flags that the user has decided on, by their long names. No proposal changes those.
    settled: BTreeSet<String>,
    surveys: Vec<Survey>,
    pub weights: Weights,
    pub holds_archive: bool,
    /// How many of the selected agents have files here. The limits for logs and output hold for each of them.
    agent_count: u64,
    /// How large the home could get on its disk, if that is known.
    capacity: Option<u64>,
    /// Whether a doubt holds the content rules back for now. The proposals show what they do once it is cleared.
    pub is_held_back: bool,
    /// The warnings that go with every proposal.
    warnings: Vec<Problem>,
}

/// The rules for one budget, and what their first pass would do once the agents are stopped.
pub struct Proposal {
    pub budget: Size,
    pub rules: Rules,
    /// What the disk gains by each rule that is on.
    pub gains: BTreeMap<Sacrifice, u64>,
    pub after: Weights,
    /// How many sessions the rules decide on, and how many of them are deleted. Subagents are not counted.
    pub sessions: usize,
    pub deleted_sessions: usize,
    /// When the newest of the deleted sessions was last active.
    pub deletes_until: Option<Millis>,
    pub notices: Vec<Notice>,
}

impl Proposal {
    /// By how much the first pass leaves the archive over its limit. At least that much is then lost for good.
    pub fn archive_overflow(&self) -> u64 {
        let Some(limit) = self.rules.recovery.archive_max_size else { return 0 };
        self.after.bytes(Part::Archive).saturating_sub(limit.0)
    }
}

impl Study {
    pub fn take(janitor: &Janitor, users_rules: Rules, settled: BTreeSet<String>) -> Self {
        let weights = Weights::of(janitor);
        let free_space = janitor.home.shared_folders().last().and_then(|folder| sys::spare_space(folder).ok());
        let mut study = Self {
            rules: users_rules,
            settled,
            surveys: Vec::new(),
            is_held_back: false,
            warnings: Vec::from_iter(weights.what_was_archived_earlier(janitor).map(Problem::of)),
            capacity: free_space.map(|free| free + weights.total()),
            weights,
            holds_archive: holds_archive(janitor),
            agent_count: janitor.agents.iter().filter(|agent| agent.is_present()).count().max(1) as u64,
        };
        study.survey(janitor);
        study
    }

    fn is_open(&self, flag: &str) -> bool {
        !self.settled.contains(flag)
    }

    /// Surveys for every rule that a proposal may have, and turns on those that this home has a use for.
    fn survey(&mut self, janitor: &Janitor) {
        self.rules.trim_compacted |= self.is_open("trim-compacted");
        self.rules.drop_imported |= self.is_open("drop-imported");
        self.rules.max_diff_size.get_or_insert(SUGGESTED_DIFF_SIZE);
        self.rules.keep_newer_than.get_or_insert(RECENT_WORK);
        // A survey goes by whether these two limits are set, and not by their values.
        let any_limit = Some(Size(u64::MAX));
        let widest = Rules { max_size: any_limit, snapshot_max_size: any_limit, ..self.rules.clone() };
        self.surveys = janitor.survey(&widest.into(), Depth::Everything);
        for survey in &mut self.surveys {
            survey.set_running(false);
            // The policy outlasts a doubt, so the user has to see what it takes without one.
            let doubts = std::mem::take(&mut survey.doubts);
            if !survey.sessions.is_empty() {
                self.is_held_back |= !doubts.is_empty();
                self.warnings.extend(doubts.into_iter().map(|doubt| Notice::holding_back(doubt).problem));
            }
        }

        if self.is_open("drop-imported") {
            let mut sessions = self.surveys.iter().flat_map(|survey| &survey.sessions);
            self.rules.drop_imported = sessions.any(|session| session.old_copy.is_some());
        }
        let can_block = |database: &Database| database.event_block != EventBlock::Needless && !database.is_synced;
        if self.is_open("events") && self.databases().any(can_block) {
            self.rules.events = Events::Block;
        }
    }

    fn databases(&self) -> impl Iterator<Item = &Database> {
        self.surveys.iter().flat_map(|survey| &survey.databases)
    }

    /// Whether a database was locked, so that nothing is known of what the rules would take from it.
    pub fn has_unread_database(&self) -> bool {
        self.databases().any(|database| !database.was_read())
    }

    /// What the survey has to say. After an error among these, the figures cannot be trusted.
    pub fn notices(&self) -> Vec<Notice> {
        self.surveys.iter().flat_map(|survey| &survey.notices).cloned().collect()
    }

    /// A round budget under which no session goes now, nothing is lost from the archive, and the database can grow.
    pub fn fitting_budget(&self) -> Size {
        let powers_of_ten = (8..15).map(|exponent| 10_u64.pow(exponent));
        let mut budget = USUAL_BUDGET;
        for bytes in powers_of_ten.flat_map(|power| [power, 2 * power, 5 * power]) {
            budget = Size(bytes);
            let has_disk_for_twice = self.capacity.is_none_or(|capacity| 2 * bytes <= capacity);
            if (budget >= USUAL_BUDGET || !has_disk_for_twice) && self.is_roomy(budget) {
                break;
            }
        }
        budget
    }

    fn is_roomy(&self, budget: Size) -> bool {
        let (mut rules, demands) = self.rules_for(budget);
        // The database is measured as it is when the budget deletes nothing.
        rules.max_size = None;
        let after = self.weights.after(&self.plan(&rules).actions);
        let shares = Shares::of(budget, demands);
        let database_can_grow = after.bytes(Part::Database) <= shares.database.0 / 3 * 2;
        let archive_fits = shares.archive.is_none_or(|share| after.bytes(Part::Archive) <= share.0);
        demands.fit(budget) && database_can_grow && archive_fits
    }

    pub fn propose(&self, budget: Size) -> Proposal {
        let (rules, demands) = self.rules_for(budget);
        let plan = self.plan(&rules);

        let mut notices: Vec<Notice> = self.warnings.iter().cloned().map(Notice::warning).collect();
        if !demands.fit(budget) {
            let out_of_reach = BudgetFact::OutOfReach { fixed: Size(demands.fixed_bytes), budget };
            notices.push(Notice::warning(Problem::of(out_of_reach)));
        }
        if self.weights.left_alone_bytes > budget.0 / 4 {
            notices.push(Notice::warning(Problem::of(self.weights.what_is_left_alone())));
        }
        // What would be an error of the pass is none of `init`, which can write the policy all the same.
        let grave = plan.notices.into_iter().filter(|notice| notice.level != Level::Note);
        notices.extend(grave.map(|notice| Notice::warning(notice.problem)));

        let mut deleted_times = Vec::new();
        for content in plan.actions.iter().filter_map(Action::content) {
            if content.change == Change::DeleteSession && content.session.parent.is_none() {
                deleted_times.push(content.session.last_active);
            }
        }
        let sessions = self.surveys.iter().flat_map(|survey| &survey.sessions);
        Proposal {
            budget,
            gains: gains(&rules, &plan.actions),
            after: self.weights.after(&plan.actions),
            sessions: sessions.filter(|session| session.info.parent.is_none()).count(),
            deleted_sessions: deleted_times.len(),
            deletes_until: deleted_times.into_iter().max(),
            rules,
            notices,
        }
    }

    fn plan(&self, rules: &Rules) -> plan::Plan {
        let policy = Policy::from(rules.clone());
        let mut whole = plan::Plan::default();
        for survey in &self.surveys {
            let plan = plan::plan(survey, &policy, units::now());
            Action::append(&mut whole.actions, plan.actions);
            whole.notices.extend(plan.notices);
        }
        whole
    }

    /// The rules with their limits for this budget, and the demands that those limits come from.
    fn rules_for(&self, budget: Size) -> (Rules, Demands) {
        let mut rules = Rules { budget: Some(budget), ..self.rules.clone() };
        // Small caches are not worth their downloads, but large ones cost less than the sessions that they would displace.
        rules.caches |= self.is_open("caches") && self.weights.bytes(Part::Caches) > budget.0 / 10;
        let demands = Demands {
            fixed_bytes: self.fixed_bytes(&rules),
            takes_snapshots: matches!(rules.snapshots, Snapshots::Enable | Snapshots::Keep),
            holds_archive: self.holds_archive,
        };
        let shares = Shares::of(budget, demands);
        let for_each_agent = |share: Size| Size(share.0 / self.agent_count).rounded_down();
        if self.is_open("max-size") {
            rules.max_size = Some(self.for_each_database(shares.database));
        }
        if self.is_open("snapshot-max-size") {
            rules.snapshot_max_size = Some(for_each_agent(shares.snapshots));
        }
        if self.is_open("log-max-size") {
            rules.log_max_size = for_each_agent(shares.logs);
        }
        if self.is_open("output-max-size") {
            rules.output_max_size = for_each_agent(shares.output);
        }
        if self.is_open("archive-max-size") {
            rules.recovery.archive_max_size = shares.archive;
        }
        (rules, demands)
    }

    /// What stays of the parts that no limit bounds, after a pass with these rules.
    fn fixed_bytes(&self, rules: &Rules) -> u64 {
        let actions = self.plan(&Rules { max_size: None, ..rules.clone() }).actions;
        let after = self.weights.after(&actions);
        // A plan does not tell a session's files from its rows. These two rules take nearly all that those files hold.
        let takes_files =
            |action: &&Action| matches!(Sacrifice::of(action), Sacrifice::OldCopies | Sacrifice::Metadata);
        let taken_bytes: u64 = actions.iter().filter(takes_files).map(|action| action.bytes).sum();
        let without_storage = self.weights.bytes(Part::Other) - taken_bytes.min(self.weights.storage_bytes);
        after.bytes(Part::Other).min(without_storage) + after.bytes(Part::Caches)
    }

    /// `--max-size` holds for each database. The largest gets what the others leave, and at least an equal share.
    fn for_each_database(&self, share: Size) -> Size {
        let sizes: Vec<u64> = self.databases().map(|database| database.pages.total_bytes()).collect();
        let Some(largest) = sizes.iter().max() else { return share };
        let of_others = sizes.iter().sum::<u64>() - largest;
        let equal_share = share.0 / sizes.len() as u64;
        Size(share.0.saturating_sub(of_others).max(equal_share)).rounded_down()
    }
}

/// What the actions gain, by what they give up. A rule that is on has an entry even if it frees nothing now.
fn gains(rules: &Rules, actions: &[Action]) -> BTreeMap<Sacrifice, u64> {
    let switches = [
        (Sacrifice::Events, rules.events == Events::Block),
        (Sacrifice::Caches, rules.caches),
        (Sacrifice::LogsAndOutput, true),
        (Sacrifice::Snapshots, true),
        (Sacrifice::OldCopies, rules.drop_imported),
        (Sacrifice::Metadata, true),
        (Sacrifice::CompactedHistory, rules.trim_compacted),
        (Sacrifice::Sessions, true),
    ];
    let mut gains: BTreeMap<_, _> = switches.iter().filter(|(_, is_on)| *is_on).map(|(rule, _)| (*rule, 0)).collect();
    for action in actions.iter().filter(|action| action.counts() && action.gain() > 0) {
        *gains.entry(Sacrifice::of(action)).or_default() += action.gain();
    }
    gains
}
