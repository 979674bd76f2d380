//! Choosing what to bring back from the archive, and having each agent do it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::{Janitor, select};
use crate::agents::{Agent, Replacement, Restored, media};
use crate::archive::journal::{ActionRecord, Journal};
use crate::archive::{Archived, HomeState, Status, Witness};
use crate::model::text::counted;
use crate::model::{AgentId, Change, Level, Mode, Notice, Outcome, Policy, Problem, Rules, SessionInfo, units};

pub const MEDIA_KIND: &str = "restore-media";
pub const SESSION_KIND: &str = "restore-session";

pub enum Wanted<'a> {
    Sessions(&'a [String]),
    Run(&'a str),
}

#[derive(Debug, Default)]
pub struct Restoration {
    pub sessions: Vec<(ActionRecord, Outcome)>,
    pub notices: Vec<Notice>,
}

impl Restoration {
    fn outcome_of(&mut self, restored: Restored) -> Outcome {
        let outcome = restored.as_ref().map_or_else(Outcome::from, |_| Outcome::Done);
        for warning in restored.into_iter().flatten().map(Notice::warning) {
            if !self.notices.contains(&warning) {
                self.notices.push(warning);
            }
        }
        outcome
    }
}

type Strays<'a> = Vec<(&'a dyn Agent, SessionInfo)>;

/// The sessions that their agents have left behind, and why some may be missing.
fn strays(janitor: &Janitor) -> (Strays<'_>, Vec<anyhow::Error>) {
    let (mut strays, mut errors) = (Vec::new(), Vec::new());
    for agent in janitor.agents.iter().map(Box::as_ref) {
        match agent.sessions().map_or(Ok(Vec::new()), |owner| owner.strays()) {
            Ok(found) => strays.extend(found.into_iter().map(|session| (agent, session))),
            Err(error) => errors.push(error),
        }
    }
    (strays, errors)
}

/// `tell` gets what may explain why the wanted is not found.
pub fn restore(janitor: &Janitor, wanted: &Wanted, live: bool, tell: fn(&[Notice])) -> Result<Restoration> {
    let policy = &Policy { mode: Mode { live, ..Mode::default() }, ..Rules::DEFAULT.into() };
    let (lock, mut notices) = janitor.lock_home(policy)?;
    let context = crate::agents::RunContext { id: "", policy, lock: &lock };
    notices.extend(janitor.archives_out_of_reach());
    let (mut entries, errors) = janitor.archive.removed()?;
    notices.extend(errors.iter().map(Notice::error));
    // What Undo works from comes back only together with snapshots, by `--snapshots enable`.
    entries.retain(|entry| entry.change != Change::DisarmUndo);
    for other in janitor.home.own_folders().skip(1) {
        let problem = Problem::new("a janitor with only the data folder mounted has kept an archive of its own");
        notices.push(Notice::note(
            problem.hint(format!("reach it with --archive-dir {}", other.join("archive").display())),
        ));
    }
    // A session is brought back to where its folder is now, unless the move itself is what is undone.
    let is_move = |entry: &Archived| entry.change == Change::Relocate;
    if !matches!(wanted, Wanted::Run(run) if entries.iter().any(|it| is_move(it) && it.run.starts_with(run))) {
        entries.retain(|entry| !is_move(entry));
    }
    let find_strays = || if let Wanted::Sessions(_) = wanted { strays(janitor) } else { Default::default() };
    let (strays, unseen) = find_strays();
    let found = starting_points(&entries, &strays, wanted, janitor.archive.folder());
    let from = match (found, errors.first().or(unseen.first())) {
        (Err(error), Some(unreadable)) => bail!("{error:#}, but {}", Problem::from(unreadable)),
        (from, _) => from.inspect_err(|_| tell(&notices))?,
    };
    let mut by_source: BTreeMap<_, BTreeMap<String, Vec<Archived>>> = BTreeMap::new();
    for entry in
        entries.into_iter().rev().filter(|entry| from.get(&entry.session.id).is_some_and(|run| entry.run >= *run))
    {
        let source = (entry.agent.clone(), entry.source.clone(), entry.change == Change::RemoveMedia);
        by_source.entry(source).or_default().entry(entry.session.id.clone()).or_default().push(entry);
    }

    let now = units::now();
    HomeState::update(&janitor.home.own, |memory| memory.restored.extend(from.keys().map(|id| (id.clone(), now))))?;
    let mut journal = Journal::new(&janitor.home.own, &janitor.archive.new_run(now), now, "restore");
    let mut restoration = Restoration { notices, ..Restoration::default() };
    for ((agent, _, is_media), sessions) in by_source {
        let sessions: Vec<_> =
            sessions.into_values().map(|entries| restorable(janitor, entries, &mut restoration.notices)).collect();
        let first = journal.begin(sessions.iter().map(|entries| record(entries, &Outcome::Planned)));
        let mut outcomes = Vec::new();
        match (janitor.agent(&agent), janitor.owner(&sessions[0][0])) {
            (Some(agent), _) if is_media => outcomes.extend(sessions.iter().map(|entries| {
                let restored = entries.iter().try_for_each(|entry| media::restore(entry, agent, &janitor.home));
                restored.map_or_else(|error| Outcome::from(&error), |()| Outcome::Done)
            })),
            (_, Ok(owner)) => owner.restore(&sessions, context, &mut |result| {
                outcomes.push(restoration.outcome_of(result));
            }),
            (_, Err(error)) => outcomes = vec![Outcome::from(&error); sessions.len()],
        }
        let restored = sessions
            .iter()
            .zip(&outcomes)
            .filter(|(_, outcome)| **outcome == Outcome::Done)
            .flat_map(|(entries, _)| entries);
        restoration.notices.extend(mark(janitor, restored, Status::Restored).err().as_ref().map(Notice::error));
        let settled: Vec<_> =
            sessions.iter().zip(outcomes).map(|(entries, outcome)| (record(entries, &outcome), outcome)).collect();
        journal.end(first, settled.iter().map(|(record, _)| record.clone()));
        restoration.sessions.extend(settled);
    }
    // A session that was a stray when it was archived is one again now.
    let strays = if restoration.sessions.is_empty() { strays } else { find_strays().0 };
    for (agent, stray) in strays.into_iter().filter(|(_, stray)| from.contains_key(&stray.id)) {
        let record = |outcome: &Outcome| ActionRecord {
            kind: SESSION_KIND.into(),
            target: stray.id.clone(),
            bytes: 0,
            reason: format!("left behind by {}", agent.id().title),
            outcome: outcome.name().into(),
            agent: agent.id().name.into(),
            title: Some(stray.title.clone()),
            detail: outcome.detail(),
            area: None,
        };
        let first = journal.begin([record(&Outcome::Planned)]);
        let taken = agent.sessions().context("it has no sessions").and_then(|owner| owner.take_in(&stray.id, context));
        let outcome = restoration.outcome_of(taken);
        journal.end(first, [record(&outcome)]);
        restoration.sessions.retain(|(record, earlier)| record.target != stray.id || *earlier != Outcome::Done);
        restoration.sessions.push((record(&outcome), outcome));
    }
    let finished = journal.finish(Vec::new(), Notice::errors(&restoration.notices));
    restoration.notices.extend(finished.err().as_ref().map(Notice::error));
    Ok(restoration)
}

/// Passes over, with a notice, what cannot come back together with the rest, so that it does not hold the rest up.
fn restorable(janitor: &Janitor, mut entries: Vec<Archived>, notices: &mut Vec<Notice>) -> Vec<Archived> {
    // An earlier deletion was undone before the later one, whether or not that is remembered.
    let mut deletions = entries.iter().enumerate().filter(|(_, entry)| entry.change == Change::DeleteSession);
    if let Some((earlier, _)) = deletions.nth(1) {
        entries.truncate(earlier);
    }
    // A deletion without content leaves nothing for older entries to go back into, so it stays first and fails.
    let Some(first) = entries.iter().position(|entry| entry.content.is_some() || entry.change == Change::DeleteSession)
    else {
        return entries;
    };
    let (layout, mut position) = (entries[first].layout.clone(), 0..);
    entries.retain(|entry| {
        let (level, why) = match position.next() {
            Some(at) if at == first => return true,
            _ if entry.content.is_none() => (Level::Warning, "its content is not in the archive"),
            _ if entry.layout != layout && !janitor.owner(entry).is_ok_and(|owner| owner.converts(&entry.layout)) => {
                (Level::Error, "it is of another generation, and stays in the archive")
            }
            _ => return true,
        };
        let (change, id, run) = (entry.change.name(), &entry.session.id, &entry.run);
        notices.push(Notice {
            level,
            problem: Problem::new(format!("{change} of {id} in run {run} is not undone: {why}")),
        });
        false
    });
    entries
}

pub fn restore_backup(janitor: &Janitor, backup: &Path) -> Result<Replacement> {
    let with_backups = janitor.every_agent().filter_map(|agent| Some((agent, agent.backups()?)));
    let (agent, backups) =
        with_backups.min_by_key(|(_, it)| !it.is_source_of(backup)).context("no agent has backups")?;
    let policy = &Rules::DEFAULT.into();
    let (lock, _) = janitor.lock_home(policy)?;
    let now = units::now();
    let run = janitor.archive.new_run(now);
    let mut journal = Journal::new(&janitor.home.own, &run, now, "restore");
    let record = |outcome: &Outcome| {
        ActionRecord::of_file("restore-backup", agent.id(), backup, &janitor.home, "--backup", outcome)
    };
    // The backup may lack what was once restored. Until that is known it counts as removed, also after a kill.
    let in_doubt = once_restored(janitor, agent.id())?;
    mark(janitor, in_doubt.iter(), Status::Removed)?;
    let first = journal.begin([record(&Outcome::Planned)]);
    let restored = backups.put_back(backup, crate::agents::RunContext { id: &run, policy, lock: &lock });
    journal.end(first, [record(&restored.as_ref().map_or_else(Outcome::from, |_| Outcome::Done))]);
    // The database matters more than the record of it.
    let _ = journal.finish(Vec::new(), []);
    let mut replacement = restored.inspect_err(|_| drop(mark(janitor, in_doubt.iter(), Status::Restored)))?;

    let (mut entries, _) = janitor.archive.standing()?;
    entries.retain(|entry| entry.agent == agent.id().name);
    let mut are_held = janitor.still_holds(&entries).into_iter();
    let (back, missing): (Vec<_>, Vec<_>) = entries.iter().partition(|_| matches!(are_held.next(), Some(Ok(true))));
    // The next pass must not take it again, nor a deleted session that is back without its files.
    let spared = back.iter().chain(missing.iter().filter(|entry| entry.change == Change::DeleteSession));
    HomeState::update(&janitor.home.own, |memory| {
        memory.restored.extend(spared.map(|entry| (entry.session.id.clone(), now)))
    })?;
    mark(janitor, back.into_iter(), Status::Restored)?;
    let restorable = missing.iter().filter(|entry| entry.content.is_some());
    let sessions = restorable.map(|entry| &entry.session.id).collect::<BTreeSet<_>>().len();
    let note = Problem::new(format!("the archive still has rows or files of {}", counted(sessions, "session")))
        .hint("`sessions --archived` lists them, and `restore` brings them back");
    replacement.notices.extend((sessions > 0).then(|| Notice::note(note)));
    Ok(replacement)
}

/// The restored entries that still have their content. Of a session's deletions only the last counts.
fn once_restored(janitor: &Janitor, agent: AgentId) -> Result<Vec<Archived>> {
    let (mut deleted_later, mut entries) = (BTreeSet::new(), Vec::new());
    let (all, _) = janitor.archive.entries()?;
    for entry in all.into_iter().rev().filter(|entry| entry.agent == agent.name && entry.content.is_some()) {
        if entry.change == Change::DeleteSession && !deleted_later.insert(entry.session.id.clone()) {
            continue;
        }
        entries.extend((entry.status == Status::Restored).then_some(entry));
    }
    Ok(entries)
}

/// For each session to restore, the run from which on its entries are undone. Later ones build on earlier ones.
fn starting_points(
    entries: &[Archived],
    strays: &Strays,
    wanted: &Wanted,
    folder: &Path,
) -> Result<HashMap<String, String>> {
    let mut from = HashMap::new();
    // Each session that the agent does not show, with the run that took it.
    let deleted = entries.iter().filter(|entry| entry.change == Change::DeleteSession);
    let deleted = deleted.map(|entry| (&entry.session, entry.run.as_str()));
    let absent = strays.iter().map(|(_, stray)| (stray, "")).chain(deleted);
    let absent: HashMap<&str, (&SessionInfo, &str)> = absent.map(|one| (one.0.id.as_str(), one)).collect();
    match wanted {
        Wanted::Run(run) => {
            let runs: BTreeSet<&String> = entries
                .iter()
                .map(|entry| &entry.run)
                .filter(|known| !run.is_empty() && known.starts_with(run))
                .collect();
            match runs.len() {
                1 => {
                    // Another home may have a run of the same id.
                    let of_run = || entries.iter().filter(|entry| runs.contains(&entry.run));
                    let home = of_run().map(|entry| &entry.stranger).min();
                    let taken = of_run().filter(|entry| Some(&entry.stranger) == home);
                    from.extend(taken.map(|entry| (entry.session.id.clone(), entry.run.clone())));
                }
                0 => bail!(
                    Problem::new(format!("{} holds nothing to restore from a run \"{run}\"", folder.display()))
                        .hint("`history` lists the runs, and `sessions --archived` what can come back")
                ),
                several => bail!(
                    Problem::new(format!("\"{run}\" could mean {several} runs")).hint("`history` lists their full ids")
                ),
            }
        }
        Wanted::Sessions(names) => {
            for name in *names {
                let found = select::session(
                    name,
                    entries.iter().map(|entry| &entry.session).chain(strays.iter().map(|(_, stray)| stray)),
                    "sessions --archived",
                )
                .with_context(|| format!("in the archive {}", folder.display()))?;
                from.insert(found.id.clone(), String::new());
            }
        }
    }
    let mut children: HashMap<&str, Vec<_>> = HashMap::new();
    for child in absent.values() {
        children.entry(child.0.parent.as_deref().unwrap_or_default()).or_default().push(child);
    }
    let mut queue: Vec<(String, String)> = from.clone().into_iter().collect();
    while let Some((id, run)) = queue.pop() {
        for (child, _) in children.remove(id.as_str()).unwrap_or_default().into_iter().filter(|(_, its)| *its >= &*run)
        {
            from.insert(child.id.clone(), run.clone());
            queue.push((child.id.clone(), run.clone()));
        }
    }
    // A subagent cannot be reached without its parent.
    let mut queue: Vec<String> = from.keys().cloned().collect();
    while let Some(id) = queue.pop() {
        let parent = absent.get(id.as_str()).and_then(|(child, _)| absent.get(child.parent.as_deref()?));
        if let Some((parent, run)) = parent.filter(|(parent, _)| !from.contains_key(&parent.id)) {
            from.insert(parent.id.clone(), (*run).to_owned());
            queue.push(parent.id.clone());
        }
    }
    Ok(from)
}

fn mark<'a>(janitor: &Janitor, entries: impl Iterator<Item = &'a Archived>, status: Status) -> Result<()> {
    HomeState::update(&janitor.home.own, |memory| memory.mark(entries, status))
}

fn record(entries: &[Archived], outcome: &Outcome) -> ActionRecord {
    let newest = &entries[0];
    let mut undone: Vec<_> = entries.iter().map(|entry| format!("run {}", entry.run)).collect();
    undone.dedup();
    ActionRecord {
        kind: match newest.change {
            Change::RemoveMedia => MEDIA_KIND,
            Change::Relocate if newest.session.id == newest.session.project_id => "restore-project",
            _ => SESSION_KIND,
        }
        .into(),
        target: newest.session.id.clone(),
        bytes: entries.iter().map(|entry| entry.bytes).fold(0, u64::saturating_add),
        reason: format!("undoes {}", undone.join(", ")),
        outcome: outcome.name().into(),
        agent: newest.agent.clone(),
        title: Some(newest.session.title.clone()),
        detail: outcome.detail(),
        area: None,
    }
}
