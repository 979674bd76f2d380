//! `--quit-agent`: asking the running agents to quit, so that a pass can do all of its work.
//!
//! A process is asked only if the system shows that it has this home's database or log open, and if it runs the agent's
//! own program. None is ever ended by force.

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::agents::Agent;
use crate::engine::Janitor;
use crate::model::{AgentId, Failure, Mode, Notice, Policy, Problem, Process, Quittable, Reason};
use crate::sys::process::holders;
use crate::sys::progress;

/// How long a process gets to quit each time that it is asked. OpenCode 2.x ends its own shutdown within twelve seconds.
const PATIENCE: Duration = Duration::from_secs(15);
/// The terminal UI of OpenCode 1.3 only closes its screen at the first request, and ends at the second.
const REQUESTS: u64 = 2;
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

/// What is said about `--quit-agent`. The words are in `ui/wording/`.
#[derive(Debug)]
pub enum QuitFact {
    Asking { agent: AgentId, process: Process },
    WouldAsk { agent: AgentId, process: Process },
    HasQuit { agent: AgentId },
    StillRunning { agent: AgentId, cause: Problem },

    // The causes for that.
    TurnsAreUnknown,
    NoProcessInSight,
    HeldByOtherProgram(Process),
    MayWorkElsewhere(Process),
    IsOurAncestor(Process),
    IsSuspended(Process),
    IsInTurn { session: String },
    CannotAsk(Process),
    HasNotQuit { process: Process, seconds: u64 },
    RunsAgain,
}

/// What has come of asking.
#[derive(Default)]
pub struct Answers {
    /// The agents that have quit or, in a dry run, that would be asked.
    pub stopped: Vec<AgentId>,
    pub notices: Vec<Notice>,
}

/// Asks each agent that holds up some work to quit, and waits for that. `announce` is told of each process just before
/// it is asked.
///
/// An agent that stays is no error: a warning says why, and the pass then leaves its work for later as usual.
pub fn ask_agents(janitor: &Janitor, policy: &Policy, is_dry_run: bool, announce: impl Fn(Reason)) -> Answers {
    // `--live` is only for an agent that stays.
    let offline = Policy { mode: Mode { live: false, ..policy.mode }, ..policy.clone() };
    let mut answers = Answers::default();
    for agent in super::holding_up_work(janitor, &offline) {
        let said = Running::find(agent)
            .and_then(|running| if is_dry_run { Ok(running.preview()) } else { running.quit(&announce) });
        match said {
            Ok(facts) => {
                answers.stopped.push(agent.id());
                answers.notices.extend(facts.into_iter().map(|fact| Notice::note(Problem::of(fact))));
            }
            Err(error) => {
                let fact = QuitFact::StillRunning { agent: agent.id(), cause: Problem::from(&error) };
                answers.notices.push(Notice::warning(Problem::of(fact)));
            }
        }
    }
    answers
}

/// The processes of one agent in this home, all of which may be asked to quit.
struct Running<'a> {
    agent: &'a dyn Agent,
    quittable: &'a dyn Quittable,
    /// The agent's databases and logs.
    files: Vec<PathBuf>,
    /// Those that have only a log open, such as a terminal UI that talks to a background service.
    clients: Vec<Process>,
    /// Those that have a database open.
    servers: Vec<Process>,
}

impl<'a> Running<'a> {
    /// Fails if there is any reason not to ask one of the processes, so that either all are asked or none is.
    fn find(agent: &'a dyn Agent) -> Result<Self> {
        let quittable =
            agent.probe().ok().and_then(|probe| probe.quittable()).context(Problem::of(QuitFact::TurnsAreUnknown))?;
        let databases = quittable.databases_it_opens();
        let logs = quittable.logs_it_opens()?;

        let mut servers = processes_with(&databases)?;
        // A sidecar or a timer may be reading the database just now.
        servers.retain(|process| !process.name.starts_with(env!("CARGO_PKG_NAME")));
        if let Some(stranger) = servers.iter().find(|process| !quittable.is_own_program(&process.name)) {
            bail!(Problem::of(QuitFact::HeldByOtherProgram(stranger.clone())));
        }
        // Another program that has a log open, such as `tail`, holds up no work.
        let mut clients = processes_with(&logs)?;
        clients.retain(|process| quittable.is_own_program(&process.name));
        clients.retain(|process| servers.iter().all(|server| server.id != process.id));

        let running = Self { agent, quittable, files: [databases, logs].concat(), clients, servers };
        ensure!(running.all().next().is_some(), Problem::of(QuitFact::NoProcessInSight));
        let ancestors = ancestors();
        if let Some(ancestor) = running.all().find(|process| ancestors.contains(&process.id)) {
            bail!(Problem::of(QuitFact::IsOurAncestor(ancestor.clone())));
        }
        // It would get the request only when the user resumes it, and would then end in front of them.
        if let Some(suspended) = running.all().find(|process| process.is_suspended) {
            bail!(Problem::of(QuitFact::IsSuspended(suspended.clone())));
        }
        if let Some(client) = running.clients.iter().find(|client| may_work_elsewhere(client, quittable)) {
            bail!(Problem::of(QuitFact::MayWorkElsewhere(client.clone())));
        }
        running.require_idle()?;
        Ok(running)
    }

    fn all(&self) -> impl Iterator<Item = &Process> {
        self.clients.iter().chain(&self.servers)
    }

    fn require_idle(&self) -> Result<()> {
        let first_start = self.all().map(|process| process.started).min().unwrap_or(0);
        let in_turn = self.quittable.session_in_turn(first_start).context(Problem::of(QuitFact::TurnsAreUnknown))?;
        match in_turn {
            Some(session) => bail!(Problem::of(QuitFact::IsInTurn { session })),
            None => Ok(()),
        }
    }

    fn preview(&self) -> Vec<QuitFact> {
        self.all().map(|process| QuitFact::WouldAsk { agent: self.agent.id(), process: process.clone() }).collect()
    }

    /// The clients go first, because one that loses its background service starts a new one.
    fn quit(&self, announce: impl Fn(Reason)) -> Result<Vec<QuitFact>> {
        for process in self.all() {
            self.ask_and_wait(process, &announce)?;
        }
        // A process that is ending shows no open files a moment before the kernel has released its locks.
        ensure!(happens_in_time(|| Ok(!self.agent.is_running()))?, Problem::of(QuitFact::RunsAgain));
        Ok(vec![QuitFact::HasQuit { agent: self.agent.id() }])
    }

    fn is_holding(&self, process: &Process) -> Result<bool> {
        Ok(holders::of(&self.files)?.contains(&process.id))
    }

    fn ask_and_wait(&self, process: &Process, announce: impl Fn(Reason)) -> Result<()> {
        for _ in 0..REQUESTS {
            // Time has passed, in which a turn may have begun, or the process may have ended and passed its id on.
            self.require_idle()?;
            if !self.is_holding(process)? {
                return Ok(());
            }
            announce(QuitFact::Asking { agent: self.agent.id(), process: process.clone() }.into());
            self.ask(process).context(Problem::of(QuitFact::CannotAsk(process.clone())))?;
            // Its id may stay for longer than its files, until its parent has noticed the end.
            if happens_in_time(|| Ok(!self.is_holding(process)?))? {
                return Ok(());
            }
        }
        bail!(Problem::of(QuitFact::HasNotQuit { process: process.clone(), seconds: REQUESTS * PATIENCE.as_secs() }))
    }

    fn ask(&self, process: &Process) -> Result<()> {
        match holders::ask_to_quit(process.id) {
            Err(error) if error.kind() == io::ErrorKind::Unsupported && self.quittable.dismiss(process)? => Ok(()),
            asked => Ok(asked?),
        }
    }
}

fn happens_in_time(has_happened: impl Fn() -> Result<bool>) -> Result<bool> {
    let started = Instant::now();
    while !has_happened()? {
        if started.elapsed() > PATIENCE {
            return Ok(false);
        }
        // Waiting counts as progress, so that a parent process does not give up on us.
        progress::tick();
        std::thread::sleep(BETWEEN_LOOKS);
    }
    Ok(true)
}

fn processes_with(files: &[PathBuf]) -> Result<Vec<Process>> {
    let ids = holders::of(files).context(Failure::CannotListProcesses)?;
    Ok(ids.into_iter().filter_map(holders::describe).collect())
}

/// Whether a process that has none of our databases open may have another. A turn there would be out of our sight.
fn may_work_elsewhere(process: &Process, quittable: &dyn Quittable) -> bool {
    let (Ok(paths), Ok(environment)) = (holders::open_paths(process.id), holders::environment(process.id)) else {
        return true;
    };
    let has_file = paths.iter().any(|path| path.to_string_lossy().ends_with("-wal"));
    // A database in memory shows among no open files, and would be lost with its process.
    let in_memory = quittable.in_memory_setting();
    has_file || environment.split(|&byte| byte == 0).any(|entry| entry == in_memory.as_bytes())
}

/// The ids of this process's parent, of that one's parent, and so on, as far as they can be seen.
fn ancestors() -> HashSet<u32> {
    let mut ancestors = HashSet::new();
    let mut process = std::process::id();
    // Windows keeps the id of a parent that has ended, so the chain can run in a circle.
    while let Some(parent) = holders::parent_of(process)
        && ancestors.insert(parent)
    {
        process = parent;
    }
    ancestors
}
