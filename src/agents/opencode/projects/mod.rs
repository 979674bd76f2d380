//! Which project OpenCode takes a folder for, and so which sessions it lists there.
//!
//! OpenCode derives a project's id from the folder each time that it opens it, and lists only the sessions that have
//! this id. The id changes when a repository gets a remote, and when a folder outside git moves. The janitor has no git
//! and often cannot see the folder. So it goes by what the database has on record (`records.rs`), and by the folder
//! itself where that can be trusted (`checkout.rs`).

mod checkout;
pub mod facts;
pub mod filing;
pub mod folders;
mod records;

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::Result;

use self::checkout::{Checkout, OnDisk};
use self::filing::Filing;
use self::records::{Recorded, Records};
use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::GENERATIONS;

/// The project that 1.x has for all folders outside git, and every release for a repository without a commit.
pub const GLOBAL: &str = "global";

/// A project, as seen from one folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    pub id: String,
    /// The top folder of the checkout. Outside git there is none.
    pub top: Option<String>,
}

/// The projects of one database, as they were when it was read.
///
/// Read it before adding sessions, because their rows would pass for a record of what their folders are today.
pub struct Projects {
    records: Records,
    is_1x: bool,
    /// Whether the release derives an id from a repository's remote.
    goes_by_remote: bool,
    /// Whether the user's git config may turn the address of a remote into another.
    may_rewrite_remotes: bool,
    /// A fork may derive its ids in another way, so only its database can tell them.
    is_fork: bool,
    /// What was found in each folder that has been looked at.
    on_disk: RefCell<HashMap<String, OnDisk>>,
}

impl Projects {
    pub fn read(install: &Install, db: &Db) -> Result<Self> {
        Ok(Self {
            records: Records::read(db)?,
            is_1x: db.current() == GENERATIONS[0],
            // This column came with 1.15, as did those ids.
            goes_by_remote: db.schema.has_columns(db.current().sessions, &["metadata"])?,
            may_rewrite_remotes: checkout::home_may_rewrite_remotes(&install.home),
            is_fork: install.edition.is_fork(),
            on_disk: RefCell::default(),
        })
    }

    /// Whether the database had a row for this project.
    pub fn has(&self, id: &str) -> bool {
        self.records.has_project(id)
    }

    /// The project in whose list OpenCode looks for the session. Where nothing says otherwise, that is its own.
    fn project_for(&self, session: &Filing) -> Project {
        let own = &session.project;
        let recorded = match self.records.project_for(session) {
            Recorded::Keep => return own.clone(),
            Recorded::Checkout(project) => Some(project),
            Recorded::OutsideGit => Some(self.outside_git(session)),
            Recorded::Nothing => None,
        };
        let found = self.project_on_disk(session, recorded.as_ref()).or(recorded);
        match found {
            // 2.x lists a repository that has no commit by its folder, whatever the project of a session.
            Some(project) if project.id == GLOBAL && !self.is_1x => own.clone(),
            Some(project) => project,
            None if own.top.is_none() => self.outside_git(session),
            None => own.clone(),
        }
    }

    fn outside_git(&self, session: &Filing) -> Project {
        let own = &session.project;
        let id = if self.is_1x {
            GLOBAL.to_owned()
        } else if own.top.is_none() && own.id != GLOBAL {
            // OpenCode follows links before it derives the id, so the one that it has given is the better one.
            own.id.clone()
        } else {
            id_outside_git(&session.directory)
        };
        Project { id, top: None }
    }

    /// The project according to the folder itself.
    ///
    /// A folder of this name may be another one than OpenCode sees, if either of us runs in a container. So it overrules
    /// the `recorded` project only where something ties it to the database.
    fn project_on_disk(&self, session: &Filing, recorded: Option<&Project>) -> Option<Project> {
        if self.is_fork {
            return None;
        }
        let mut on_disk = self.on_disk.borrow_mut();
        match on_disk.entry(session.directory.clone()).or_insert_with(|| checkout::look_at(&session.directory)) {
            OnDisk::Unknown => None,
            OnDisk::OutsideGit => {
                let is_trusted = match recorded {
                    Some(project) => self.is_1x && self.records.was_outside_git_since(&project.id),
                    None => session.has_moved,
                };
                is_trusted.then(|| self.outside_git(session))
            }
            OnDisk::Checkout(checkout) => {
                let id = self.id_of_checkout(checkout, &session.project, recorded)?;
                Some(Project { id: id.to_owned(), top: Some(checkout.top.clone()) })
            }
        }
    }

    fn id_of_checkout<'a>(
        &self,
        checkout: &'a Checkout,
        own: &'a Project,
        recorded: Option<&Project>,
    ) -> Option<&'a str> {
        let cached = checkout.cached_id.as_deref();
        let of_remote = checkout.id_of_remote.as_deref().filter(|_| self.goes_by_remote);
        // OpenCode moves the sessions of the cached id to that of the remote: 1.x at every start, and 2.x only once.
        let moves_cached = self.is_1x || !of_remote.is_some_and(|id| self.records.has_seen(id, &checkout.top));
        if of_remote == Some(&own.id) || (moves_cached && cached == Some(&own.id)) {
            return Some(&own.id);
        }
        let derived = if self.is_1x { cached.or(of_remote) } else { of_remote.or(cached) };
        let Some(id) = derived else {
            // The id is that of the root commit, which only git can find. A record of this very checkout has it.
            let is_recorded = recorded.is_some_and(|project| project.top.as_ref() == Some(&checkout.top));
            return (own.top.is_some() && !is_recorded).then_some(&own.id);
        };
        if self.has(id) {
            return Some(id);
        }
        let is_certain = Some(id) == cached || !(self.may_rewrite_remotes || checkout.may_rewrite_remotes);
        let is_same_repository = recorded.is_none_or(|project| checkout.has_commit(&project.id));
        (is_certain && is_same_repository).then_some(id)
    }
}

/// The id that 2.x gives to a folder outside git.
fn id_outside_git(folder: &str) -> String {
    hashed(&format!("directory:{}", folders::native(folder)))
}

fn hashed(text: &str) -> String {
    sha1_smol::Sha1::from(text).digest().to_string()
}
