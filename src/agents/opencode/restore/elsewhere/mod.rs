//! Brings sessions in from another home, or from a database file.
//!
//! `source.rs` opens what the user has named, and `placing.rs` decides where each session goes. Its rows then go through
//! `copying.rs`, or through `converting.rs` if they are from 1.x and this database is of 2.x.

mod converting;
mod copying;
pub mod facts;
mod files;
mod ids;
mod placing;
mod refilling;
mod source;
mod succession;
pub mod unread;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use self::converting::Converting;
use self::copying::{Copying, Lack};
use self::facts::ElsewhereFact;
use self::files::{Files, Mentions};
use self::placing::{Placement, Removed, Theirs};
use self::source::{Found, Reader, Source, is_same_file};
use super::facts::RestoreFact;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::projects::Projects;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::agents::{Arrival, ArrivalKind, Elsewhere, Restored, RunContext};
use crate::archive::Archive;
use crate::model::{Notice, Problem, Rows, SessionInfo, outdated};
use crate::sqlite;

/// Opens each source at `path`, which is a home, a data folder or a database.
pub fn open<'a>(
    install: &'a Install,
    archive: &'a Archive,
    path: &Path,
    notices: &mut Vec<Notice>,
) -> Result<Vec<Box<dyn Elsewhere + 'a>>> {
    let found = Found::at(install, path)?;
    let target = target_database(install)?;
    if found.databases.iter().any(|database| is_same_file(database, &target)) {
        bail!(Problem::of(ElsewhereFact::IsThisDatabase { path: target }));
    }
    let mut imports: Vec<Box<dyn Elsewhere>> = Vec::new();
    for source in found.open(notices)? {
        let removed = Removed::in_archive(archive, install.edition.id);
        let files = Files::new(source.data.clone(), install.data.clone());
        imports.push(Box::new(Import { install, source, target: target.clone(), removed, files }));
    }
    Ok(imports)
}

/// The database that the user has named, or else the one that OpenCode uses.
fn target_database(install: &Install) -> Result<PathBuf> {
    let databases = install.databases();
    let mut named = install.home.databases.clone();
    named.extend(install.home.variable(&install.edition.variable("DB")).map(|name| install.data.path().join(name)));
    let first_named = named.iter().find_map(|name| databases.iter().find(|path| is_same_file(path, name)));
    match first_named.or(databases.first()) {
        Some(path) => Ok(path.clone()),
        None => bail!(Problem::of(RestoreFact::NoDatabase)),
    }
}

/// One source, and the database that its sessions go into.
struct Import<'a> {
    install: &'a Install,
    source: Source,
    target: PathBuf,
    removed: Removed<'a>,
    files: Files,
}

impl Elsewhere for Import<'_> {
    fn path(&self) -> &Path {
        &self.source.path
    }

    fn sessions(&self) -> &[SessionInfo] {
        &self.source.sessions
    }

    fn compare(&self, sessions: &[&SessionInfo]) -> Result<Vec<Result<Arrival>>> {
        let arrivals = self.read_target(|reader, to| {
            let compare = |session: &&SessionInfo| {
                reader.with(&session.id, |from, _| Incoming::read(self, from, to, session)?.arrival())
            };
            sessions.iter().map(compare).collect()
        })?;
        self.source.require_unchanged()?;
        Ok(arrivals)
    }

    fn bring_in(&self, arrivals: &[Arrival], run: RunContext, done: &mut dyn FnMut(Restored)) {
        super::report_each(arrivals.len(), done, |done| {
            let writer = super::open_for_restoring(self.install, &self.target, run)?;
            let to = Db::recognise(&writer.connection)?;
            let projects = Projects::read(self.install, &to)?;
            let reader = self.source.reader()?;
            let sizes: Vec<u64> = arrivals.iter().map(|arrival| arrival.bytes).collect();
            let bring_one = |position: usize| {
                let arrival = &arrivals[position];
                let written = reader.with(&arrival.session.id, |from, mut warnings| {
                    let incoming = Incoming::read(self, from, &to, &arrival.session)?;
                    warnings.extend(incoming.write(arrival, &projects)?);
                    Ok(warnings)
                });
                // This comes first, because a source that changes under a reader can cause any other error.
                self.source.require_unchanged()?;
                written.map(Ok)
            };
            super::write_in_groups(self.install, &writer, run, &sizes, bring_one, done)
        });
    }

    fn read_back(&self, arrivals: &[&Arrival]) -> Result<Vec<Result<()>>> {
        self.read_target(|reader, to| {
            let read_back = |arrival: &&Arrival| {
                let is_whole = reader.with(&arrival.session.id, |from, _| {
                    Incoming::read(self, from, to, &arrival.session)?.has_arrived(arrival)
                });
                ensure!(is_whole?, Problem::of(ElsewhereFact::DoesNotReadBack));
                Ok(())
            };
            arrivals.iter().map(read_back).collect()
        })
    }
}

impl Import<'_> {
    fn read_target<T>(&self, query: impl Fn(&Reader, &Db) -> T) -> Result<T> {
        let reader = self.source.reader()?;
        sqlite::read(&self.target, |connection| Ok(query(&reader, &Db::recognise(connection)?)))
            .map_err(|error| sqlite::explained(error, &self.target))
    }
}

/// One session of the source, compared with the database as it is now.
struct Incoming<'a> {
    source: &'a Source,
    files: &'a Files,
    mentions: Mentions,
    from: &'a Db<'a>,
    to: &'a Db<'a>,
    session: &'a SessionInfo,
    /// The session as 2.x has it, if it needs a conversion.
    converted: Option<Converting>,
    placement: Placement,
}

impl<'a> Incoming<'a> {
    fn read(import: &'a Import, from: &'a Db<'a>, to: &'a Db<'a>, session: &'a SessionInfo) -> Result<Self> {
        let id = session.id.as_str();
        let generation = from.generation_of(id)?.context("it is gone")?;
        let (lines, converted) = if generation == to.current() {
            (placing::lines_of(from, generation, id)?, None)
        } else if generation == GENERATIONS[0] {
            let converted = Converting::read(from, id)?;
            (converted.lines(), Some(converted))
        } else {
            let (theirs, ours, agent) = (generation.name, to.current().name, import.install.edition.id);
            bail!(Problem::of(ElsewhereFact::GenerationIsLater { theirs, ours, agent }));
        };
        let is_converted = converted.is_some();
        let may_update = !import.source.is_damaged();
        // A conversion only adds messages, and its rows cannot be compared with those that OpenCode has converted.
        let has_diverged = |placement: &Placement| -> Result<bool> {
            let copying = Copying { from, to, id, placement, title: "", parent: None, may_update };
            Ok(!is_converted && copying.has_diverged()?)
        };
        let theirs = Theirs { id, lines: &lines, is_converted, has_diverged: &has_diverged };
        let placement = placing::place(to, &import.removed, &theirs)?;
        let belongs_here = |message: &str| placement.is_whole() || placement.messages.contains_key(message);
        let mentions = Mentions::in_session(from, generation, id, belongs_here)?;
        Ok(Self { source: &import.source, files: &import.files, mentions, from, to, session, converted, placement })
    }

    fn copying<'c>(&'c self, title: &'c str, parent: Option<&'c str>) -> Copying<'c> {
        let Self { from, to, placement, .. } = self;
        Copying { from, to, id: &self.session.id, placement, title, parent, may_update: !self.source.is_damaged() }
    }

    fn lack(&self) -> Result<Lack> {
        let mut lack = match &self.converted {
            Some(converted) => Lack { missing: converted.measure(self.to, &self.placement)?, ..Lack::default() },
            None => self.copying("", None).measure()?,
        };
        lack.missing += self.files.missing(&self.mentions)?;
        if self.lacks_title()? {
            lack.missing += Rows { count: 1, bytes: self.session.title.len() as u64 };
        }
        Ok(lack)
    }

    fn lacks_title(&self) -> Result<bool> {
        refilling::lacks_title(self.to, &self.placement.session, &self.session.title)
    }

    fn arrival(&self) -> Result<Arrival> {
        let Lack { missing, outdated } = self.lack()?;
        let mut kind = self.placement.kind;
        // We have each of their messages, but one was still being written when it was copied, or has lost something.
        if kind == ArrivalKind::AlreadyHere && missing.count + outdated.count > 0 {
            kind = ArrivalKind::Completed;
        }
        let mut title_here = self.session.title.clone();
        if kind == ArrivalKind::SecondVersion {
            title_here += &format!(" [{}]", self.source.label);
        }
        Ok(Arrival {
            session: self.session.clone(),
            kind,
            id_here: self.placement.session.clone(),
            title_here,
            parent_here: self.session.parent.clone(),
            bytes: missing.bytes + outdated.bytes,
        })
    }

    /// Writes inside the caller's transaction. Returns warnings.
    fn write(mut self, planned: &Arrival, projects: &Projects) -> Result<Vec<Problem>> {
        let id_here = planned.id_here.as_str();
        ensure!(self.placement.session == id_here, outdated(ElsewhereFact::OursHasChanged));
        let is_whole = self.placement.is_whole();
        if is_whole {
            copying::copy_project(self.from, self.to, &self.session.project_id)?;
        }
        let (title, parent) = (planned.title_here.as_str(), planned.parent_here.as_deref());
        if self.lacks_title()? {
            refilling::give_title(self.to, id_here, title, parent)?;
        }
        let mut warnings = match self.converted.take() {
            Some(converted) => converted.write(self.to, &self.placement, title, parent)?,
            None => self.copying(title, parent).write()?,
        };
        if is_whole {
            warnings.extend(projects.list_restored(self.to, id_here)?);
        }
        // The files come before the commit, so that no session is here without them.
        warnings.extend(self.files.copy(&self.mentions, &self.session.id, id_here)?);
        Ok(warnings)
    }

    fn has_arrived(mut self, planned: &Arrival) -> Result<bool> {
        if self.placement.kind != ArrivalKind::AlreadyHere || self.placement.session != planned.id_here {
            return Ok(false);
        }
        // A whole session has to have its state too, such as its to-do list.
        self.placement.is_theirs_ahead = planned.kind != ArrivalKind::Completed;
        Ok(self.lack()?.missing.count == 0)
    }
}
