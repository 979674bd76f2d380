//! What `scan` finds: where the space is, what `clean` would free, and what each further option would add.

use serde::Serialize;

use super::footprint::{Footprint, Node};
use super::{Janitor, left_alone, warn_size};
use crate::agents::Agent;
use crate::archive::journal::{self, PastRun};
use crate::model::units::{self, Age, DAY};
use crate::model::{
    Action, Composition, Depth, Level, Mode, Notice, Policy, Request, Rules, SUGGESTED_DIFF_SIZE, Snapshots, Survey,
};
use crate::plan;

/// Flags worth trying, what each takes, and how it changes a policy. One that is already set stays as it is.
type Suggestion = (&'static str, &'static str, fn(&mut Rules));
const CACHES: Suggestion = ("--caches", "caches and abandoned work", |rules| rules.caches = true);
const MEDIA: Suggestion = ("--media", "old recordings and images", |rules| rules.media = true);
const SUGGESTIONS: [Suggestion; 10] = [
    CACHES,
    MEDIA,
    ("--snapshot-max-age 14d", "Undo of files in quiet projects", |rules| {
        rules.snapshot_max_age = rules.snapshot_max_age.or(Some(Age(14 * DAY)))
    }),
    ("--snapshots purge", "the stores behind Undo", |rules| rules.snapshots = Snapshots::Purge),
    ("--drop-imported", "old copies of imported sessions", |rules| rules.drop_imported = true),
    ("--trim-compacted", "history that resume no longer reads", |rules| rules.trim_compacted = true),
    ("--max-diff-size 1MB", "oversized stored patches", |rules| {
        rules.max_diff_size = rules.max_diff_size.or(Some(SUGGESTED_DIFF_SIZE))
    }),
    ("--subagents-older-than 30d", "old subagent sessions", |rules| {
        rules.subagents_older_than = rules.subagents_older_than.or(Some(Age(30 * DAY)))
    }),
    ("--older-than 90d", "sessions quiet for 90 days", |rules| {
        rules.older_than = rules.older_than.or(Some(Age(90 * DAY)))
    }),
    ("--older-than 30d", "sessions quiet for 30 days", |rules| {
        rules.older_than = rules.older_than.or(Some(Age(30 * DAY)))
    }),
];

#[derive(Debug, Serialize)]
pub struct Category {
    pub name: &'static str,
    pub bytes: u64,
    pub files: u64,
    pub reclaimable_bytes: u64,
}

/// What adding `flags` would free on top.
#[derive(Debug, Serialize)]
pub struct Saving {
    pub flags: String,
    pub what: String,
    pub bytes: u64,
}

pub struct Scan {
    pub footprint: Footprint,
    /// Of the selected agents, as are the actions.
    pub surveys: Vec<Survey>,
    /// What `clean` would do with the agents stopped.
    pub actions: Vec<Action>,
    /// What `clean --live` would free as things are.
    pub live_bytes: u64,
    pub savings: Vec<Saving>,
    pub running: Vec<&'static str>,
    pub notices: Vec<Notice>,
}

/// What only the page shows, and what takes long to read.
pub struct Details {
    pub runs: Vec<PastRun>,
    /// By database.
    pub compositions: std::collections::HashMap<std::path::PathBuf, Composition>,
    /// The runs of which the archive has something to restore.
    pub restorable: std::collections::HashSet<String>,
    /// By folder of logs, snapshots or output: what is in it. A snapshot store has its project's name.
    pub insides: std::collections::HashMap<std::path::PathBuf, Vec<Node>>,
    pub notices: Vec<Notice>,
}

impl Scan {
    pub fn details(&self, janitor: &Janitor) -> Details {
        let mut notices = self.notices.clone();
        let mut warn = |error: anyhow::Error| notices.push(Notice::warning((&error).into()));
        let (runs, mut compositions) =
            (journal::read(&janitor.home.own).map_err(&mut warn).unwrap_or_default(), Vec::new());
        for (agent, survey) in janitor.agents.iter().zip(&self.surveys) {
            for path in
                survey.databases.iter().filter(|database| !database.tables.is_empty()).map(|database| &database.path)
            {
                let read = agent.conversations().map_or(Ok(Composition::default()), |agent| agent.composition(path));
                let read =
                    read.map_err(|error| warn(error.context(format!("cannot read what is in {}", path.display()))));
                compositions.push((path.clone(), read.unwrap_or_default()));
            }
        }
        let roots = janitor.every_agent().flat_map(Agent::roots);
        let folders =
            roots.filter(|(_, category)| ["logs", "snapshots", "output"].iter().any(|it| category.ends_with(it)));
        let insides = folders.map(|(folder, category)| (folder.clone(), self.inside(&folder, category))).collect();
        let (standing, _) = janitor.archive.standing().unwrap_or_default();
        let restorable = standing.iter().filter(|it| it.content.is_some()).map(|it| it.run.clone()).collect();
        Details { runs, compositions: compositions.into_iter().collect(), restorable, insides, notices }
    }

    fn inside(&self, folder: &std::path::Path, category: &'static str) -> Vec<Node> {
        let sessions = self.surveys.iter().flat_map(|survey| &survey.sessions).map(|session| &session.info);
        let projects: std::collections::HashMap<_, _> = sessions.map(|it| (&it.project_id, &it.project)).collect();
        let named = |node: Node| match projects.get(&node.name).filter(|_| node.name != "global") {
            Some(project) => Node { name: crate::model::text::last_name(project).into(), ..node },
            None => node,
        };
        super::footprint::inside(folder, category).into_iter().map(named).collect()
    }
    pub fn take(janitor: &Janitor, policy: &Policy) -> Self {
        let (now, mut surveys) = (units::now(), janitor.survey(policy, Depth::Everything));
        let running = surveys.iter().filter(|survey| survey.is_running).map(|survey| survey.agent.title).collect();
        let live = Policy { mode: Mode { live: true, ..policy.mode }, ..policy.clone() };
        let live_bytes = surveys.iter().map(|survey| plan::plan(survey, &live, now).freed_bytes()).sum();
        let (mut actions, mut notices) = (Vec::new(), Vec::new());
        for (agent, survey) in janitor.agents.iter().zip(&mut surveys) {
            survey.set_running(false);
            let plan = plan::plan(survey, policy, now);
            notices.extend(survey.notices.iter().cloned().chain(plan.notices));
            notices.extend(why_no_content_rule_is_offered(survey, policy));
            notices.extend(warn_size::check(janitor, agent.as_ref(), survey, policy, &plan.actions, false));
            notices.extend(super::pass::snapshots_explained(survey, &plan.actions));
            actions.extend(plan.actions);
        }
        let freed_by =
            |policy: &Policy| surveys.iter().map(|survey| plan::plan(survey, policy, now).freed_bytes()).sum::<u64>();
        let baseline = freed_by(policy);
        let saving = |(flags, what, add): Suggestion| {
            let mut wider = policy.clone();
            add(&mut wider.rules);
            Saving { flags: flags.into(), what: what.into(), bytes: freed_by(&wider).saturating_sub(baseline) }
        };
        let mut savings = Vec::from(SUGGESTIONS.map(saving));
        for agent in janitor.bystanders.iter().filter(|agent| agent.is_present()) {
            savings.extend(savings_by_naming(janitor, agent.as_ref(), policy, &mut notices));
        }
        savings.retain(|saving| saving.bytes > 0);
        let footprint = Footprint::of_home(janitor);
        notices.extend(footprint.left_alone(janitor, 0).into_iter().chain(left_alone::unseen_temp_folder(janitor)));
        Self { footprint, surveys, actions, live_bytes, savings, running, notices }
    }

    pub fn reclaimable_bytes(&self) -> u64 {
        self.categories().iter().map(|category| category.reclaimable_bytes).sum()
    }

    /// Largest first.
    pub fn categories(&self) -> Vec<Category> {
        let category = |(&name, usage): (&&'static str, &crate::sys::Usage)| {
            let planned: u64 =
                self.actions.iter().filter(|action| action.category == name && action.counts()).map(Action::gain).sum();
            Category { name, bytes: usage.bytes, files: usage.files, reclaimable_bytes: planned.min(usage.bytes) }
        };
        let mut categories: Vec<_> = self.footprint.categories.iter().map(category).collect();
        categories.sort_by_key(|category| std::cmp::Reverse(category.bytes));
        categories
    }
}

/// What `clean` would free of an agent that is not selected: as the policy stands, and with each flag for files.
fn savings_by_naming(janitor: &Janitor, agent: &dyn Agent, policy: &Policy, notices: &mut Vec<Notice>) -> Vec<Saving> {
    let widest = Rules { caches: true, media: true, ..policy.rules.clone() }.into();
    let mut survey = janitor.survey_of(agent, Request { policy: &widest, depth: Depth::Pass });
    survey.set_running(false);
    // Nobody asked for this agent, so a fault in its files does not fail the scan.
    let faults = survey.notices.iter().filter(|notice| notice.level == Level::Error);
    notices.extend(faults.map(|fault| Notice::warning(fault.problem.clone())));

    let (name, title) = (agent.id().name, agent.id().title);
    let freed_by = |policy: &Policy| plan::plan(&survey, policy, units::now()).freed_bytes();
    let alone = freed_by(policy);
    let mut savings =
        vec![Saving { flags: format!("--agent {name}"), what: format!("the same pass over {title}"), bytes: alone }];
    for (flag, _, add) in [CACHES, MEDIA] {
        let mut wider = policy.clone();
        add(&mut wider.rules);
        let (bytes, noun) = (freed_by(&wider), flag.trim_start_matches('-'));
        if bytes > alone {
            let what = if alone > 0 { format!("that, and {title}'s {noun}") } else { format!("{title}'s {noun}") };
            savings.push(Saving { flags: format!("--agent {name} {flag}"), what, bytes });
        }
    }
    savings
}

/// A rule that is held back would free nothing, and so is missing from the options. One that is given gets an error.
fn why_no_content_rule_is_offered(survey: &Survey, policy: &Policy) -> Option<Notice> {
    if survey.sessions.is_empty() || policy.rules.has_content_rule() {
        return None;
    }
    let doubt = survey.doubts.first()?.clone();
    let message = format!("no content rule is offered for {}: {doubt}", survey.agent.title);
    Some(Notice::note(crate::model::Problem { message, ..doubt }))
}
