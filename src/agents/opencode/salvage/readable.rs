//! Reading a database past its damage.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use rusqlite::Connection;

use super::mend;
use crate::agents::opencode::schema::database::Db;
use crate::model::Losses;
use crate::sqlite;

/// A database, and once a read has met damage in it, a private copy of what can be read.
pub struct Readable {
    path: PathBuf,
    copy: OnceCell<Connection>,
}

impl Readable {
    /// Like [`sqlite::read`], but where that meets damage, `query` runs again on the copy.
    pub fn query<T>(&self, mut query: impl FnMut(&Connection) -> Result<T>) -> Result<T> {
        if let Some(copy) = self.copy.get() {
            return query(copy);
        }
        let damage = match sqlite::read(&self.path, &mut query) {
            Err(error) if sqlite::is_corruption(&error) => error,
            other => return other,
        };
        let Ok((copy, _)) = copy_of(&self.path) else { return Err(damage) };
        query(self.copy.get_or_init(|| copy))
    }

    pub fn read<T>(&self, query: impl Fn(&Db) -> Result<T>) -> Result<T> {
        self.query(|connection| query(&Db::recognise(connection)?))
            .with_context(|| format!("cannot read {}", self.path.display()))
    }

    pub fn has_met_damage(&self) -> bool {
        self.copy.get().is_some()
    }
}

/// The databases that this command has read.
#[derive(Default)]
pub struct Readables(RefCell<BTreeMap<PathBuf, Rc<Readable>>>);

impl Readables {
    /// The same one for the whole command, so that the copy is made once.
    pub fn of(&self, path: &Path) -> Rc<Readable> {
        let new = || Readable { path: path.into(), copy: OnceCell::new() }.into();
        Rc::clone(self.0.borrow_mut().entry(path.into()).or_insert_with(new))
    }

    /// Those in which a read has met damage.
    pub fn damaged(&self) -> Vec<PathBuf> {
        let readables = self.0.borrow();
        readables.iter().filter(|(_, readable)| readable.has_met_damage()).map(|(path, _)| path.clone()).collect()
    }
}

/// Without the event log, in the temp folder or else in memory.
pub fn copy_of(path: &Path) -> Result<(Connection, Losses)> {
    let copy_to = |place| -> Result<_> {
        let copy = Connection::open(place)?;
        copy.execute_batch("PRAGMA journal_mode = OFF")?;
        mend::salvage(path, &copy, false).map(|losses| (copy, losses))
    };
    copy_to("").or_else(|error| match sqlite::has_code(&error, &[rusqlite::ErrorCode::CannotOpen]) {
        true => copy_to(":memory:"),
        false => Err(error),
    })
}
