//! The traits for what can be done with an agent's data beyond surveying it. Each agent implements those that it can.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

use super::facts::AgentFact;
use crate::archive::{Archived, Portion, Receipt, Sink, Window};
use crate::model::units::Millis;
use crate::model::{
    Action, Composition, Content, Events, Failure, Finding, Losses, Notice, Pins, Policy, Problem, Relocation, Rules,
    SessionInfo, Step, Work, busy,
};
use crate::sqlite::{AgentProbe, Sweep, Writer};
use crate::sys;
use crate::transcript::{Reading, Which};

/// Changes the sessions that an agent stores. The caller holds the home's lock.
pub trait Sessions {
    /// When the agent last wrote to a session. Any recent time at which it did so is good enough.
    fn last_activity(&self) -> Option<Millis>;

    /// The sessions that the user has pinned. If some pins cannot be read, the result records that doubt.
    fn pins(&self) -> Pins;

    /// Removes the temporary files that a killed pass has left among the agent's files.
    fn tidy_up(&self, lock: &sys::HomeLock, rules: &Rules);

    /// Records what the next pass must know about the state in which this pass leaves the agent's files.
    fn wind_up(&self) {}

    /// The probe that is consulted before one of the agent's databases is opened for writing, if it has databases.
    fn probe(&self) -> Option<&dyn AgentProbe> {
        None
    }

    /// Checks that the database has a schema that we may change, and fails if not. Returns the table that can have
    /// redundant rows, if there is one.
    fn recognise(&self, _database: &Writer) -> Result<Option<&'static str>> {
        Ok(None)
    }

    /// Selects the rows that can be deleted now without loss. `path` is where the survey found the database.
    fn redundant_rows(&self, _path: &Path, _database: &Writer) -> Result<Sweep> {
        bail!("it has no redundant rows")
    }

    /// Carries out maintenance steps that are particular to this agent and remove no content. All steps are of one
    /// kind. Returns the bytes that each step has freed.
    fn tend(&self, steps: &[&Step], run: RunContext) -> Result<Vec<Result<u64>>>;

    /// Carries out maintenance on a database that is particular to this agent and removes no content.
    fn tend_database(&self, _work: &Work, _database: &Writer) -> Result<()> {
        bail!("it has no such work")
    }

    /// Calls `work` with the source that content can be removed from. That is `database` if one is given, and
    /// otherwise the agent's folder.
    fn open(&self, database: Option<&Writer>, run: RunContext, work: &mut dyn FnMut(&dyn Source)) -> Result<()>;

    /// The database or folder that an archive entry came from, or the one that corresponds to it in this home.
    fn source_of(&self, entry: &Archived) -> Option<PathBuf>;

    /// Tells for each archive entry whether all of its content is still in the agent's files, which means that the
    /// removal never happened. All entries are from one source.
    fn still_holds(&self, entries: &[Archived]) -> Result<Vec<Result<bool>>>;

    /// Restores sessions from their archive entries, which are ordered newest first within each session. Calls `done`
    /// with the result for each session.
    fn restore(&self, sessions: &[Vec<Archived>], run: RunContext, done: &mut dyn FnMut(Restored));

    /// Reads back, for each session and each of its entries, whether the agent has all of the entry's content where it
    /// reads it. The sessions are from one source, and ordered as for [`Self::restore`].
    ///
    /// Unlike [`Self::still_holds`], it allows for the ways in which a restore adapts content.
    fn read_back(&self, sessions: &[Vec<Archived>]) -> Result<Vec<Result<Vec<bool>>>>;

    /// Lists the stray sessions: those that exist only in a store which the agent no longer reads.
    fn strays(&self) -> Result<Vec<SessionInfo>> {
        Ok(Vec::new())
    }

    /// Copies stray sessions into the store that the agent reads. Calls `done` with the result for each.
    fn take_in(&self, strays: &[&str], _run: RunContext, done: &mut dyn FnMut(Restored)) {
        for _ in strays {
            done(Err(anyhow!("it has no such sessions")));
        }
    }

    /// Opens the sources at `path`, which is another home or a part of one. Returns `None` if the agent cannot take
    /// sessions from there. What the user should know about the sources is added to `notices`.
    fn elsewhere(&self, _path: &Path, _notices: &mut Vec<Notice>) -> Option<Result<Vec<Box<dyn Elsewhere + '_>>>> {
        None
    }
}

/// A store of sessions outside this home, which is only ever read.
pub trait Elsewhere {
    fn path(&self) -> &Path;

    fn sessions(&self) -> &[SessionInfo];

    /// Compares each of these sessions with what this home has of it. It writes nothing.
    fn compare(&self, sessions: &[&SessionInfo]) -> Result<Vec<Result<Arrival>>>;

    /// Writes what this home lacks of the sessions. Calls `done` with the result for each.
    fn bring_in(&self, arrivals: &[Arrival], run: RunContext, done: &mut dyn FnMut(Restored));

    /// Reads each session back, and fails for one of which this home still lacks anything.
    fn read_back(&self, arrivals: &[&Arrival]) -> Result<Vec<Result<()>>>;
}

/// What becomes of a session from elsewhere in this home.
pub struct Arrival {
    /// The session as its source has it.
    pub session: SessionInfo,
    pub kind: ArrivalKind,
    pub id_here: String,
    pub title_here: String,
    pub parent_here: Option<String>,
    /// The size of what has to be written.
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrivalKind {
    /// This home does not have it.
    New,
    /// This home has a part of it, and gets the rest.
    Completed,
    /// It has gone on both here and there, so it comes in beside this home's under another id.
    SecondVersion,
    /// This home has all of it, and perhaps more.
    AlreadyHere,
    /// This home has deleted it, and the archive has all of it and more.
    NewerInArchive,
}

/// The result of restoring one session. A successful restore may come with warnings.
pub type Restored = Result<Vec<Problem>>;

/// A database or a folder that content is taken from.
pub trait Source {
    /// Finds the content that the action removes, and checks that it is still as the plan saw it. Each element of the
    /// result is removed or kept independently of the others.
    fn prepare(&self, action: &Action) -> Result<Vec<Result<Box<dyn Removable + '_>>>>;

    /// How many bytes are on the disk twice while the action is carried out.
    fn weight(&self, action: &Action) -> u64 {
        action.bytes
    }

    /// Runs as the last step of each transaction.
    fn before_commit(&self) -> Result<()> {
        Ok(())
    }
}

/// Content that is removed as a whole, such as a session with its subagents. Removing it takes a [`Receipt`], which
/// proves that the archive has it.
pub trait Removable {
    /// Describes the content as portions, each of which becomes one entry of the archive.
    fn portions(&self) -> Vec<Portion>;

    /// The compression window that the portion at this index needs in order to compress well.
    fn window(&self, _portion: usize) -> Window {
        Window::USUAL
    }

    /// Reads the portion at this index as it is now, and writes it to `sink`.
    fn read(&self, portion: usize, sink: &mut Sink) -> Result<()>;

    /// Fails if the agent has used the content since it was prepared. Where possible, this also takes a lock that
    /// keeps the agent away until `self` is dropped.
    fn recheck(&mut self) -> Result<()>;

    /// Deletes the content's rows inside the caller's transaction.
    fn remove_rows(&self, _receipt: &Receipt) -> Result<()> {
        Ok(())
    }

    /// Removes the content's files. If there is a database, this runs after the commit.
    fn remove_files(&mut self, receipt: &mut Receipt) -> Result<()>;
}

/// Reads an agent's conversations. None of these methods changes anything.
pub trait Conversations {
    /// Lists the sessions, including those that only the archive has. Callers use only their ids, their titles and
    /// their last activity.
    fn list(&self, notices: &mut Vec<Notice>) -> Vec<SessionInfo>;

    /// Calls `offer` once for each selected conversation, joined with its archived parts, and with an error for each
    /// thing that cannot be read.
    fn offer<'a>(&self, which: Which<'a>, offer: &mut dyn FnMut(Result<Reading<'a>>));

    /// Reads the messages of one archive entry alone, whether or not it has been restored.
    fn of_entry(&self, entry: &Archived) -> Result<Reading<'static>>;

    /// A note for each store of sessions that lies among the agent's files, and that no command reads.
    fn unread(&self) -> Vec<Notice> {
        Vec::new()
    }

    /// Writes the session to `out` in the format that the agent can import, and returns warnings.
    fn export(&self, session: &str, out: Pieces) -> Result<Vec<String>>;

    /// Measures what the conversations in one database consist of. This is slow, because it reads every message.
    fn composition(&self, _database: &Path) -> Result<Composition> {
        Ok(Composition::default())
    }
}

/// A callback that receives a text in pieces. No piece ends inside a character.
pub type Pieces<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

impl dyn Conversations + '_ {
    /// Reads the session with this id.
    pub fn read<'a>(&self, id: &'a str) -> Result<Reading<'a>> {
        let mut found = None;
        self.offer(Which::One(id), &mut |conversation| {
            // Once the session has been found, an error from another database must not replace it.
            if !matches!(found, Some(Ok(_))) {
                found = Some(conversation);
            }
        });
        match found {
            Some(conversation) => conversation,
            None => bail!(Failure::NoReadableConversation(id.to_string())),
        }
    }
}

/// Finds out what is wrong with an agent's data. None of these methods changes that data.
pub trait Doctor {
    /// Runs a check that is quick enough for every day. Returns for each database its damage, if any, or the reason
    /// why it could not be checked.
    fn find_damage(&self) -> Vec<Result<Option<Problem>>>;

    /// Checks the agent's data thoroughly. What cannot be checked becomes a notice.
    fn examine(&self, notices: &mut Vec<Notice>) -> Vec<Finding>;

    /// Copies all that can be recovered from `database` into the empty database `into`. No process may have
    /// `database` open.
    fn salvage(&self, database: &Path, into: &rusqlite::Connection, events: Events) -> Result<Losses>;

    /// Plans a change for each session and project whose path has to follow a moved folder. Also returns notices.
    fn relocations(&self, relocation: &Relocation) -> Result<(Vec<Content>, Vec<Notice>)>;

    /// A warning for each database read so far that was damaged, and so could only be read in part.
    fn damage_met(&self) -> Vec<Notice>;
}

/// Names the databases to back up, and restores them from backups.
pub trait Backups {
    /// The databases that it makes sense to back up.
    fn sources(&self) -> Vec<PathBuf>;

    /// Whether the backup's file name shows that it was made from one of the agent's databases.
    fn is_source_of(&self, backup: &Path) -> bool;

    /// Whether the database that this copy was made from is there and sound, and is no new one.
    fn is_superseded(&self, copy: &Path) -> bool;

    /// The database that [`Self::put_back`] would replace. It fails if the backup could not be put back.
    fn target_of(&self, backup: &Path) -> Result<PathBuf>;

    /// Replaces the database that the backup was made from with the backup's content.
    fn put_back(&self, backup: &Path, run: RunContext) -> Result<Replacement>;
}

/// The result of replacing a database with a backup.
pub struct Replacement {
    pub database: PathBuf,
    /// The file in which the replaced database was saved.
    pub saved: Option<PathBuf>,
    pub notices: Vec<Notice>,
}

/// What an agent needs to know about the run that is changing its files.
#[derive(Clone, Copy)]
pub struct RunContext<'a> {
    pub id: &'a str,
    pub policy: &'a Policy,
    /// The home's lock. No database can be opened for writing without it.
    pub lock: &'a sys::HomeLock,
}

impl RunContext<'_> {
    /// In a live pass, fails as busy if writing `bytes` at `path` would nearly fill the disk. The running agent may
    /// need that space.
    pub fn require_room(&self, path: &Path, bytes: u64) -> Result<()> {
        if self.policy.mode.live && sys::spare_space(path).is_ok_and(|spare| spare < bytes) {
            bail!(busy(AgentFact::WouldNearlyFillDisk { bytes }));
        }
        Ok(())
    }
}
