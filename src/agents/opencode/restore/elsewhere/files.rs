//! Copies the files that belong to a session: the long output of its tools, which its messages name, and its diffs.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::bytes::Regex;

use super::facts::ElsewhereFact;
use crate::agents::opencode::install::legacy;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::generations::Generation;
use crate::agents::opencode::schema::sessions;
use crate::model::{Failure, Item, Place, Problem, Rows, Rules, Stat, if_found, units};
use crate::sys::{self, AtomicFile};

/// The files that a session's messages name, as paths below the data folder.
pub struct Mentions(BTreeSet<String>);

impl Mentions {
    /// Looks in those messages of the session that `is_wanted` picks by their ids.
    pub fn in_session(
        db: &Db,
        generation: &'static Generation,
        session: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut tables = vec![(generation.parts, "message_id")];
        tables.extend(sessions::message_layouts(db, generation)?.iter().map(|layout| (layout.messages, "id")));
        let mut mentions = Self(BTreeSet::new());
        for (table, message) in tables.into_iter().filter(|(table, _)| db.schema.has_table(table)) {
            let sql = format!("SELECT {message}, data FROM {table} WHERE session_id = ?1");
            let mut statement = db.connection.prepare_cached(&sql)?;
            let mut rows = statement.query([session])?;
            while let Some(row) = rows.next()? {
                if is_wanted(row.get_ref(0)?.as_str().unwrap_or_default()) {
                    mentions.look_in(row.get_ref(1)?.as_bytes().unwrap_or_default());
                }
            }
        }
        Ok(mentions)
    }

    /// The patterns admit no `..`, so no text in a conversation can name a file outside those folders.
    fn look_in(&mut self, json: &[u8]) {
        static OUTPUT_FILE: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?-u)(tool-output)[/\\]+(tool_\w+)|(shell)[/\\]+([\w-]+)[/\\]+(sh_\w+\.out)";
            Regex::new(pattern).expect("the pattern is valid")
        });
        for found in OUTPUT_FILE.captures_iter(json) {
            let names = found.iter().skip(1).flatten().map(|name| String::from_utf8_lossy(name.as_bytes()));
            self.0.insert(names.collect::<Vec<_>>().join("/"));
        }
    }
}

/// Copies files from one data folder to another. A file that is there already stays.
pub struct Files {
    from: Place,
    to: Place,
    /// The folders from which the unfinished copies of a killed run have been removed.
    tidied: RefCell<HashSet<PathBuf>>,
}

impl Files {
    pub fn new(from: Place, to: Place) -> Self {
        Self { from, to, tidied: RefCell::default() }
    }

    /// Where only the database is mounted, there is no folder to put them into.
    fn have_a_place(&self) -> bool {
        self.to.path().is_dir()
    }

    /// Counts the mentioned files that the source can give and that are not here. Those that the next pass would remove
    /// again for their age do not count.
    pub fn missing(&self, mentions: &Mentions) -> Result<Rows> {
        let mut missing = Rows::default();
        if !self.have_a_place() {
            return Ok(missing);
        }
        for path in &mentions.0 {
            // The source is asked first, because the text of a message can make up a name that no file can have.
            if let Ok(Some(original)) = open_file(&self.from.join(path))
                && self.to.join(path).item()?.is_none()
                && let Stat { len, modified, .. } = Stat::of_open(&original)?
                && !Rules::DEFAULT.output_max_age.has_passed(modified, units::now())
            {
                missing += Rows { count: 1, bytes: len };
            }
        }
        Ok(missing)
    }

    /// Returns a warning for each file that cannot be read. One that has expired at the source is passed over.
    pub fn copy(&self, mentions: &Mentions, id: &str, id_here: &str) -> Result<Vec<Problem>> {
        if !self.have_a_place() {
            return Ok(Vec::new());
        }
        let mut pairs: Vec<_> = mentions.0.iter().map(|path| (self.from.join(path), self.to.join(path))).collect();
        if let Ok(Some(diffs)) = legacy::diff_file(&self.from, id) {
            pairs.push((diffs.place, legacy::diffs_folder(&self.to).join(format!("{id_here}.json"))));
        }
        let mut warnings = Vec::new();
        for (original, target) in pairs {
            match open_file(&original) {
                Ok(Some(file)) => self.write(file, &target).with_context(|| Failure::to_write(&target))?,
                Ok(None) => {}
                Err(error) => {
                    let cause = Problem::from(&error.into());
                    warnings.push(Problem::of(ElsewhereFact::FileIsUnreadable { path: original.path(), cause }));
                }
            }
        }
        Ok(warnings)
    }

    fn write(&self, mut original: std::fs::File, target: &Place) -> io::Result<()> {
        if target.item()?.is_some() {
            return Ok(());
        }
        let folder = target.folder_above();
        if self.tidied.borrow_mut().insert(folder.path()) {
            sys::remove_temporary_files(&folder);
        }
        target.restore_parents(&[])?;
        let copy = AtomicFile::new(target, 0o600)?;
        io::copy(&mut original, &mut &copy.file)?;
        // It expires here when it would have expired there.
        copy.set_modified_like(&original)?;
        copy.commit()
    }
}

/// Opens a regular file. A link is not followed.
fn open_file(place: &Place) -> io::Result<Option<std::fs::File>> {
    match place.item()?.filter(Item::is_file) {
        Some(_) => if_found(place.open()),
        None => Ok(None),
    }
}
