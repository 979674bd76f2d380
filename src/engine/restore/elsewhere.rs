//! `restore --from`: bringing sessions in from another home, or from a database file.
//!
//! Each source goes the usual way: the agent compares its sessions with this home's, writes what is lacking, and reads
//! the result back. A dry run stops after the comparison.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, bail};

use super::apply::Protection;
use super::{Explain, Restoration};
use crate::agents::{Arrival, ArrivalKind, Elsewhere};
use crate::archive::journal::ActionRecord;
use crate::engine::facts::ListedBy;
use crate::engine::run::Run;
use crate::engine::{Janitor, select};
use crate::model::{ActionKind, AgentId, Mode, Notice, Outcome, Policy, Problem, Rules, SessionInfo};

/// What `restore --from` has to say. The words are in `ui/wording/elsewhere.rs`.
#[derive(Debug)]
pub enum ArrivalFact {
    NoAgentCan,

    // Why a session is brought in.
    Arrives { kind: ArrivalKind, source: String },

    // What the user should know about one.
    BothAreKept { title: String, id: String, second_id: String },
    NewerInArchive { title: String, id: String, agent: AgentId },
    AlreadyHere { sessions: usize },
}

/// What the user has asked for.
pub struct Request<'a> {
    /// A home, a data folder or a database.
    pub path: &'a Path,
    /// The sessions, each by its id, the start of one, or its title. `None` stands for all.
    pub names: Option<&'a [String]>,
    pub is_live: bool,
    pub is_dry_run: bool,
}

pub fn bring_in(janitor: &Janitor, request: &Request, explain: Explain) -> Result<Restoration> {
    let mut restoration = Restoration::default();
    let (agent, sources) = open(janitor, request.path, &mut restoration.notices)?;
    let chosen = choose(&sources, request).inspect_err(|_| explain(&restoration.notices))?;

    let policy = Policy { mode: Mode { live: request.is_live, ..Mode::default() }, ..Rules::DEFAULT.into() };
    let run = if request.is_dry_run { None } else { Some(Run::start(janitor, "restore", &policy)?) };
    restoration.notices.extend(run.iter().flat_map(|run| run.warnings.clone()));

    let mut import = Import { agent, restoration, already_here: 0 };
    for source in &sources {
        let sessions: Vec<&SessionInfo> = source.sessions().iter().filter(|it| chosen.contains(&*it.id)).collect();
        if let Err(error) = import.take_from(source.as_ref(), &sessions, run.as_ref()) {
            import.restoration.notices.push(Notice::error(&error));
        }
    }
    let Import { mut restoration, already_here, .. } = import;
    if already_here > 0 {
        restoration.notices.push(Notice::note(Problem::of(ArrivalFact::AlreadyHere { sessions: already_here })));
    }
    if let Some(run) = &run {
        run.finish(Vec::new(), &mut restoration.notices);
    }
    Ok(restoration)
}

type Sources<'a> = Vec<Box<dyn Elsewhere + 'a>>;

/// The sources at `path`, as the first of the selected agents that can take sessions from elsewhere sees them.
fn open<'a>(janitor: &'a Janitor, path: &Path, notices: &mut Vec<Notice>) -> Result<(AgentId, Sources<'a>)> {
    for agent in &janitor.agents {
        if let Some(sources) = agent.sessions().and_then(|owner| owner.elsewhere(path, notices)) {
            return Ok((agent.id(), sources?));
        }
    }
    bail!(Problem::of(ArrivalFact::NoAgentCan))
}

/// The ids of the sessions that the user has asked for, with their subagents and the parents that they hang from.
fn choose<'a>(sources: &'a Sources, request: &Request) -> Result<HashSet<&'a str>> {
    let all = || sources.iter().flat_map(|source| source.sessions());
    let Some(names) = request.names else {
        return Ok(all().map(|session| session.id.as_str()).collect());
    };
    let mut parents: HashMap<&str, &str> = HashMap::new();
    let mut children: HashMap<&str, Vec<&str>> = HashMap::new();
    for session in all() {
        if let Some(parent) = &session.parent {
            parents.insert(&session.id, parent);
            children.entry(parent).or_default().push(&session.id);
        }
    }
    let mut named = Vec::new();
    for name in names {
        named.push(select::session(name, all(), ListedBy::Elsewhere)?.id.as_str());
    }

    let mut chosen = HashSet::new();
    let mut pending = named.clone();
    while let Some(id) = pending.pop() {
        chosen.insert(id);
        pending.extend(children.remove(id).unwrap_or_default());
    }
    for mut id in named {
        while let Some(parent) = parents.remove(id) {
            chosen.insert(parent);
            id = parent;
        }
    }
    Ok(chosen)
}

/// The state of one `restore --from`.
struct Import {
    agent: AgentId,
    restoration: Restoration,
    already_here: usize,
}

impl Import {
    /// Without a `run`, it only plans.
    fn take_from(&mut self, source: &dyn Elsewhere, sessions: &[&SessionInfo], run: Option<&Run>) -> Result<()> {
        let arrivals = self.plan(source, sessions)?;
        let outcomes = match run {
            Some(run) if !arrivals.is_empty() => self.apply(run, source, &arrivals)?,
            _ => vec![Outcome::Planned; arrivals.len()],
        };
        for (arrival, outcome) in arrivals.iter().zip(outcomes) {
            if arrival.kind == ArrivalKind::SecondVersion && matches!(outcome, Outcome::Planned | Outcome::Done) {
                let SessionInfo { title, id, .. } = arrival.session.clone();
                self.warn(ArrivalFact::BothAreKept { title, id, second_id: arrival.id_here.clone() });
            }
            self.restoration.sessions.push((self.record_of(source, arrival).with_outcome(&outcome), outcome));
        }
        Ok(())
    }

    /// Returns the sessions of which something has to be written, and reports the others.
    fn plan(&mut self, source: &dyn Elsewhere, sessions: &[&SessionInfo]) -> Result<Vec<Arrival>> {
        let mut arrivals = Vec::new();
        for (session, compared) in sessions.iter().zip(source.compare(sessions)?) {
            match compared {
                Ok(arrival) => arrivals.push(arrival),
                Err(error) => {
                    let outcome = Outcome::from(&error);
                    let record = self.record(source, ArrivalKind::New, &session.id, 0).with_title(&session.title);
                    self.restoration.sessions.push((record.with_outcome(&outcome), outcome));
                }
            }
        }
        // A subagent that comes in hangs from the version of its parent that has started it.
        let ids_here: HashMap<String, String> =
            arrivals.iter().map(|arrival| (arrival.session.id.clone(), arrival.id_here.clone())).collect();
        for parent in arrivals.iter_mut().filter_map(|arrival| arrival.parent_here.as_mut()) {
            if let Some(id_here) = ids_here.get(parent) {
                parent.clone_from(id_here);
            }
        }
        let mut to_write = Vec::new();
        for arrival in arrivals {
            match arrival.kind {
                ArrivalKind::AlreadyHere => self.already_here += 1,
                ArrivalKind::NewerInArchive => {
                    let SessionInfo { title, id, .. } = arrival.session;
                    self.warn(ArrivalFact::NewerInArchive { title, id, agent: self.agent });
                }
                ArrivalKind::New | ArrivalKind::Completed | ArrivalKind::SecondVersion => to_write.push(arrival),
            }
        }
        Ok(to_write)
    }

    /// Has the agent write the sessions, and returns for each the outcome that reading it back shows.
    fn apply(&mut self, run: &Run, source: &dyn Elsewhere, arrivals: &[Arrival]) -> Result<Vec<Outcome>> {
        let ids: BTreeSet<String> = arrivals.iter().map(|arrival| arrival.id_here.clone()).collect();
        let mut protection = Protection::give(run, &ids)?;
        let started = run.begin(arrivals.iter().map(|arrival| self.record_of(source, arrival)));
        let mut outcomes = Vec::new();
        source.bring_in(arrivals, started.context(), &mut |restored| {
            outcomes.push(self.restoration.outcome_of(restored));
        });

        let (written, claimed): (Vec<&Arrival>, Vec<&mut Outcome>) =
            arrivals.iter().zip(&mut outcomes).filter(|(_, outcome)| **outcome == Outcome::Done).unzip();
        for arrival in &written {
            protection.confirm(&arrival.id_here);
        }
        let verified = match source.read_back(&written) {
            Ok(answers) => answers.iter().map(Outcome::of).collect(),
            Err(error) => vec![Outcome::from(&error); written.len()],
        };
        for (claimed, verified) in claimed.into_iter().zip(verified) {
            *claimed = verified;
        }

        let results = arrivals.iter().zip(&outcomes);
        started.end(results.map(|(arrival, outcome)| self.record_of(source, arrival).with_outcome(outcome)));
        if let Err(error) = protection.withdraw_unearned(run) {
            self.restoration.notices.push(Notice::error(&error));
        }
        Ok(outcomes)
    }

    fn record_of(&self, source: &dyn Elsewhere, arrival: &Arrival) -> ActionRecord {
        self.record(source, arrival.kind, &arrival.id_here, arrival.bytes).with_title(&arrival.title_here)
    }

    fn record(&self, source: &dyn Elsewhere, kind: ArrivalKind, id: &str, bytes: u64) -> ActionRecord {
        let reason = ArrivalFact::Arrives { kind, source: source.path().display().to_string() };
        ActionRecord::planned(ActionKind::RestoreSession, self.agent.name, id, bytes, reason)
    }

    fn warn(&mut self, fact: ArrivalFact) {
        self.restoration.notices.push(Notice::warning(Problem::of(fact)));
    }
}
