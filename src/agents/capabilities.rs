//! What an agent can do beyond being surveyed.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use crate::archive::{Archived, Portion, Receipt, Sink, Window};
use crate::model::units::{Millis, Size};
use crate::model::{
    Action, Composition, Content, Events, Finding, Losses, Notice, Pins, Policy, Problem, Relocation, Rules,
    SessionInfo, Step, Work, busy,
};
use crate::sqlite::{AgentProbe, Sweep, Writer};
use crate::sys;
use crate::transcript::{Reading, Which};

/// Changing what it stores. The caller holds the janitor's lock.
pub trait Sessions {
    /// When it last wrote to a session, or some recent time at which it did.
    fn last_activity(&self) -> Option<Millis>;

    /// The sessions that the user has pinned. Fails if that cannot be told.
    fn pins(&self) -> Pins;

    /// Clears away what a killed pass left among its files.
    fn tidy_up(&self, lock: &sys::HomeLock, rules: &Rules);

    /// Puts on record what the next pass must know of the state in which this one leaves its files.
    fn wind_up(&self) {}

    /// What the opener asks about the agent, if it has databases.
    fn probe(&self) -> Option<&dyn AgentProbe> {
        None
    }

    /// Fails if the schema is not one that we may change. Else the table that can have redundant rows, if any.
    fn recognise(&self, _database: &Writer) -> Result<Option<&'static str>> {
        Ok(None)
    }

    /// The rows that can go now without loss, from the database that the survey found at `path`.
    fn redundant_rows(&self, _path: &Path, _database: &Writer) -> Result<Sweep> {
        anyhow::bail!("it has no redundant rows")
    }

    /// Carries out steps of one kind that remove no content and that only it knows, with the bytes that each freed.
    fn tend(&self, steps: &[&Step], run: RunContext) -> Result<Vec<Result<u64>>>;

    /// The same for work on one of its databases.
    fn tend_database(&self, _work: &Work, _database: &Writer) -> Result<()> {
        bail!("it has no such work")
    }

    /// Hands `work` its sessions to take content from: those in `database`, or else those in its folder.
    fn open(&self, database: Option<&Writer>, run: RunContext, work: &mut dyn FnMut(&dyn Source)) -> Result<()>;

    /// The database or folder that the entry is from, or that has its place in this home.
    fn source_of(&self, entry: &Archived) -> Option<PathBuf>;

    /// For each of these entries of one source, whether everything in it is still in the agent's own files, so that
    /// its removal never happened.
    fn still_holds(&self, entries: &[Archived]) -> Result<Vec<Result<bool>>>;

    /// Puts back the entries of each session, which come newest first, and tells `done` how each session went.
    fn restore(&self, sessions: &[Vec<Archived>], run: RunContext, done: &mut dyn FnMut(Restored));

    /// Whether `restore` takes entries of this layout together with those of a later one.
    fn converts(&self, _layout: &str) -> bool {
        false
    }

    /// The sessions that are only in a store of its own which it no longer reads.
    fn strays(&self) -> Result<Vec<SessionInfo>> {
        Ok(Vec::new())
    }

    /// Copies one of those to where it does read.
    fn take_in(&self, _stray: &str, _run: RunContext) -> Restored {
        bail!("it has no such sessions")
    }
}

/// How the restore of one session went, with its warnings.
pub type Restored = Result<Vec<Problem>>;

/// A database or a folder that content is taken from.
pub trait Source {
    /// What the action takes, if that is still what the plan saw. Each of them goes or stays by itself.
    fn prepare(&self, action: &Action) -> Result<Vec<Result<Box<dyn Removable + '_>>>>;

    /// What is on the disk twice while the action is carried out.
    fn weight(&self, action: &Action) -> u64 {
        action.bytes
    }

    /// The last step in each transaction.
    fn before_commit(&self) -> Result<()> {
        Ok(())
    }
}

/// Content that goes together, such as a session with its subagents. Only a [`Receipt`] lets it be removed.
pub trait Removable {
    fn portions(&self) -> Vec<Portion>;

    /// What it takes to compress the portion at this index well.
    fn window(&self, _portion: usize) -> Window {
        Window::USUAL
    }

    /// Writes the portion at this index as it is now.
    fn read(&self, portion: usize, sink: &mut Sink) -> Result<()>;

    /// Fails if it has been used since it was prepared. Where it can, it keeps the agent away until it is dropped.
    fn recheck(&mut self) -> Result<()>;

    /// Inside the caller's transaction.
    fn remove_rows(&self, _receipt: &Receipt) -> Result<()> {
        Ok(())
    }

    /// After the commit, if there is a database.
    fn remove_files(&mut self, receipt: &mut Receipt) -> Result<()>;
}

/// Reading what was said. It changes nothing.
pub trait Conversations {
    /// Its sessions, also those that only the archive has. Only their ids, titles and last activity are looked at.
    fn list(&self, notices: &mut Vec<Notice>) -> Vec<SessionInfo>;

    /// Offers each once, joined with what the archive has of it, and an error for each thing that cannot be read.
    fn offer<'a>(&self, which: Which<'a>, offer: &mut dyn FnMut(Result<Reading<'a>>));

    /// Hands over the session as the agent's own import takes it, and returns warnings.
    fn export(&self, session: &str, out: Pieces) -> Result<Vec<String>>;

    /// What those in one of its databases consist of. It reads every message, and so is slow.
    fn composition(&self, _database: &Path) -> Result<Composition> {
        Ok(Composition::default())
    }
}

/// Takes a text in pieces, none of which ends inside a character.
pub type Pieces<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

impl dyn Conversations + '_ {
    /// The session with this id.
    pub fn read<'a>(&self, id: &'a str) -> Result<Reading<'a>> {
        let mut found = None;
        self.offer(Which::One(id), &mut |conversation| {
            // A session that can be read matters more than a database that cannot.
            if !matches!(found, Some(Ok(_))) {
                found = Some(conversation);
            }
        });
        found.unwrap_or_else(|| bail!("there is no conversation {id} that can be read"))
    }
}

/// Telling what is wrong with its data. It changes nothing of that.
pub trait Doctor {
    /// For each database its damage, no more thoroughly than can be done every day, or why it could not be checked.
    fn find_damage(&self) -> Vec<Result<Option<Problem>>>;

    /// What cannot be checked becomes a notice.
    fn examine(&self, notices: &mut Vec<Notice>) -> Vec<Finding>;

    /// Fills the empty database `into` with all that can be had from one that nobody has open.
    fn salvage(&self, database: &Path, into: &rusqlite::Connection, events: Events) -> Result<Losses>;

    /// A change for each session and project that has a path to follow the folder, and what the user should know.
    fn relocations(&self, relocation: &Relocation) -> Result<(Vec<Content>, Vec<Notice>)>;

    /// A warning for each damaged database that has been read so far as well as it could be.
    fn damage_met(&self) -> Vec<Notice>;
}

pub trait Backups {
    /// The databases that it makes sense to back up.
    fn sources(&self) -> Vec<PathBuf>;

    /// Whether the backup's name is that of one of them.
    fn is_source_of(&self, backup: &Path) -> bool;

    /// Replaces the database that the backup is of.
    fn put_back(&self, backup: &Path, run: RunContext) -> Result<Replacement>;
}

pub struct Replacement {
    pub database: PathBuf,
    /// The file that has what was there before.
    pub saved: Option<PathBuf>,
    pub notices: Vec<Notice>,
}

/// The pass that is at work.
#[derive(Clone, Copy)]
pub struct RunContext<'a> {
    pub id: &'a str,
    pub policy: &'a Policy,
    /// No database can be opened for writing without it.
    pub lock: &'a sys::HomeLock,
}

impl RunContext<'_> {
    /// A live pass never takes the room that the agent needs.
    pub fn require_room(&self, path: &Path, bytes: u64) -> Result<()> {
        let would_fill = self.policy.mode.live && sys::spare_space(path).is_ok_and(|spare| spare < bytes);
        ensure!(!would_fill, busy(format!("up to {} would nearly fill the disk", Size(bytes))));
        Ok(())
    }
}
