//! The cleaning that is not chosen session by session. Each chore switches on one part of the policy.

use clap::ValueEnum;

use super::inventory::Inventory;
use crate::model::{
    Action, Area, Change, Choice, Events, Phrase, Policy, RecoveryOptions, Rules, SUGGESTED_DIFF_SIZE, Snapshots, Step,
    Work,
};
use crate::ui::wording::tr;

use crate::ui::report::wording::Task;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Chore {
    Events,
    ColdTranscripts,
    Logs,
    Output,
    UnusedSnapshots,
    DisableSnapshots,
    Caches,
    Media,
    PurgeSnapshots,
    OldCopies,
    Patches,
    OldArchives,
}

/// A chore that has something to do in this home, with the actions that it would take.
pub struct Offer {
    pub chore: Chore,
    pub actions: Vec<Action>,
}

impl Chore {
    pub const ALL: [Self; 12] = [
        Self::Events,
        Self::ColdTranscripts,
        Self::Logs,
        Self::Output,
        Self::UnusedSnapshots,
        Self::DisableSnapshots,
        Self::Caches,
        Self::Media,
        Self::PurgeSnapshots,
        Self::OldCopies,
        Self::Patches,
        Self::OldArchives,
    ];

    /// The task that gives it its name and its cost, and what it does.
    pub fn words(self) -> (Task, String) {
        match self {
            Self::Events => (Task::Events, tr!("pick-chores-events")),
            Self::ColdTranscripts => (Task::ColdTranscripts, tr!("pick-chores-cold-transcripts")),
            Self::Logs => (Task::Logs, tr!("pick-chores-logs")),
            Self::Output => (Task::Output, tr!("pick-chores-output")),
            Self::UnusedSnapshots => (Task::UnusedSnapshots, tr!("pick-chores-unused-snapshots")),
            Self::DisableSnapshots => (Task::DisableSnapshots, tr!("pick-chores-disable-snapshots")),
            Self::Caches => (Task::Caches, tr!("pick-chores-caches")),
            Self::Media => (Task::Media, tr!("pick-chores-media")),
            Self::PurgeSnapshots => (Task::AllSnapshots, tr!("pick-chores-purge-snapshots")),
            Self::OldCopies => (Task::OldCopies, tr!("pick-chores-old-copies")),
            Self::Patches => (Task::Patches, tr!("pick-chores-patches")),
            Self::OldArchives => (Task::OldArchives, tr!("pick-chores-old-archives")),
        }
    }

    /// Whether `clean` would do this chore if it were given the same flags.
    pub fn is_asked_for(self, flags: &Rules) -> bool {
        match self {
            Self::Caches => flags.caches,
            Self::Media => flags.media,
            Self::PurgeSnapshots => flags.snapshots == Snapshots::Purge,
            Self::OldCopies => flags.drop_imported,
            Self::Patches => flags.max_diff_size.is_some(),
            _ => true,
        }
    }

    /// Adds this chore to the policy, within the limits that the user's flags set.
    fn switch_on(self, policy: &mut Policy, flags: &Rules) {
        match self {
            Self::Events => policy.rules.events = flags.events,
            Self::ColdTranscripts => policy.choice.spares_transcripts = false,
            Self::Logs => policy.rules.only.push(Area::Logs),
            Self::Output => policy.rules.only.push(Area::Output),
            Self::UnusedSnapshots => policy.rules.only.push(Area::Snapshots),
            Self::DisableSnapshots if flags.snapshots == Snapshots::Enable => {}
            Self::DisableSnapshots => policy.rules.only.push(Area::Config),
            Self::Caches => policy.rules.only.push(Area::Caches),
            Self::Media => policy.rules.only.push(Area::Media),
            Self::PurgeSnapshots => {
                policy.rules.only.push(Area::Snapshots);
                policy.rules.snapshots = Snapshots::Purge;
            }
            Self::OldCopies => policy.rules.drop_imported = true,
            Self::Patches => policy.rules.max_diff_size = flags.max_diff_size.or(Some(SUGGESTED_DIFF_SIZE)),
            Self::OldArchives => policy.rules.recovery = flags.recovery.clone(),
        }
    }

    /// Whether an action in this chore's plan is what the chore is about. Others, such as the shrinking of the
    /// database, only follow from it.
    fn owns(self, action: &Action) -> bool {
        match &action.step {
            Step::Database(_, Work::PruneEvents { .. }) => true,
            Step::Database(_, Work::Shrink { .. }) => self == Self::Logs,
            Step::Database(..) => false,
            Step::Content(content) => content.change != Change::RemoveOrphanEvents,
            step => matches!(step, Step::PurgeStore(_)) == (self == Self::PurgeSnapshots),
        }
    }
}

/// The policy that does these chores and nothing else, within the limits that `flags` set.
pub fn policy_for(chores: impl IntoIterator<Item = Chore>, flags: &Policy) -> Policy {
    let mode = flags.mode;
    let flags = &flags.rules;
    let widest = Rules { caches: true, media: true, ..flags.clone() };
    // Only limits and protections are taken over, so that a new rule is off here until a chore asks for it.
    let rules = Rules {
        only: vec![Area::Database],
        skip: Area::value_variants().iter().copied().filter(|&area| !widest.covers(area)).collect(),
        events: Events::Untouched,
        caches: true,
        media: true,
        spares_stores: !flags.expires_stores(),
        log_max_age: flags.log_max_age,
        log_keep: flags.log_keep,
        log_max_size: flags.log_max_size,
        output_max_age: flags.output_max_age,
        output_max_size: flags.output_max_size,
        warn_size: flags.warn_size,
        scratch_dir: widest.scratch_dir,
        keep_last: flags.keep_last,
        keep_newer_than: flags.keep_newer_than,
        keep_title: widest.keep_title,
        keep: widest.keep,
        no_pins: flags.no_pins,
        recovery: RecoveryOptions { archive_max_age: None, archive_max_size: None, ..flags.recovery.clone() },
        ..Rules::DEFAULT
    };
    let mut policy = Policy { mode, choice: Choice { spares_transcripts: true, ..Choice::default() }, ..rules.into() };
    for chore in chores {
        chore.switch_on(&mut policy, flags);
    }
    policy
}

/// Plans each chore by itself, and returns those that have something to do.
pub fn offers(inventory: &Inventory, flags: &Policy) -> Vec<Offer> {
    let without_chores = inventory.plan(&policy_for([], flags)).actions;
    let happens_anyway = |action: &Action| without_chores.iter().any(|other| is_same_step(action, other));
    let mut offers = Vec::new();
    for chore in Chore::ALL {
        let mut actions = inventory.plan(&policy_for([chore], flags)).actions;
        actions.retain(|action| chore.owns(action) && !happens_anyway(action));
        if !actions.is_empty() {
            offers.push(Offer { chore, actions });
        }
    }
    offers
}

fn is_same_step(one: &Action, other: &Action) -> bool {
    one.step.kind() == other.step.kind() && one.step.path() == other.step.path()
}

impl Offer {
    pub fn bytes(&self) -> u64 {
        self.actions.iter().map(room_made).sum()
    }

    /// Why some of it has to wait.
    pub fn wait(&self) -> Option<Phrase> {
        self.actions.iter().find_map(|action| action.outcome.obstacle())
    }
}

/// What an action frees, on the disk or inside a database that cannot shrink yet.
pub fn room_made(action: &Action) -> u64 {
    match action.step {
        Step::Database(_, Work::PruneEvents { events, .. }) if action.bytes == 0 => events.bytes,
        _ => action.bytes,
    }
}
