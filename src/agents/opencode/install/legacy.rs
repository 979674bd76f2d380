//! The folder `storage/`, which has a file of diffs for each session, and the JSON files that held the sessions before
//! OpenCode had a database.

use std::collections::HashMap;
use std::io;

use anyhow::bail;

use super::facts::InstallFact;
use crate::model::{Item, Kind, Place, Problem};

/// A JSON file larger than this is not read, and so stays.
pub const LARGEST_FILE: u64 = 256_000_000;
const LONGEST_ID: usize = 199;

pub fn diffs_folder(data: &Place) -> Place {
    data.join("storage/session_diff")
}

/// Returns the session's file of diffs, if it has one.
pub fn diff_file(data: &Place, session: &str) -> io::Result<Option<Item>> {
    json_file(&diffs_folder(data), session)
}

/// Returns the file `<id>.json` in `folder`, if it is a regular file.
fn json_file(folder: &Place, id: &str) -> io::Result<Option<Item>> {
    if !is_safe_in_a_path(id) {
        return Ok(None);
    }
    let item = folder.join(format!("{id}.json")).item()?;
    Ok(item.filter(Item::is_file))
}

fn json_files(folder: &Place) -> io::Result<Vec<Item>> {
    folder.files(|name| name.ends_with(".json"))
}

/// An id can be any text, so one such as `../x` must never become part of a path.
fn is_safe_in_a_path(id: &str) -> bool {
    let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    (1..=LONGEST_ID).contains(&id.len()) && id.bytes().all(is_safe)
}

/// Returns the id of the session, message or part that a JSON file holds, which is its name.
pub fn id_of(file: &Item) -> String {
    file.place.name().trim_end_matches(".json").to_owned()
}

/// The sessions that are stored as JSON files. It maps the id of each to the id of its project.
#[derive(Debug, Default)]
pub struct Legacy(pub HashMap<String, String>);

/// The JSON files of one session.
#[derive(Debug, Default)]
pub struct LegacySession {
    /// The file of the session itself, if it is there.
    pub own: Vec<Item>,
    /// Each message's file, with the files of its parts.
    pub messages: Vec<(Item, Vec<Item>)>,
    pub todo: Option<Item>,
}

impl Legacy {
    /// Lists the files `storage/session/<project>/<session>.json` in the data folder.
    pub fn list(data: &Place) -> io::Result<Self> {
        let mut sessions = HashMap::new();
        for project in data.join("storage/session").folders()? {
            for name in project.place.names()? {
                if let Some(id) = name.strip_suffix(".json") {
                    sessions.insert(id.to_owned(), project.place.name().into_owned());
                }
            }
        }
        Ok(Self(sessions))
    }

    /// Fails if [`Self::list`] may miss sessions, because it does not enter a link or a mount.
    pub fn require_in_sight(data: &Place) -> anyhow::Result<()> {
        let storage = data.join("storage").item()?;
        let sessions = data.join("storage/session").item()?;
        let projects = data.join("storage/session").list()?;
        for item in storage.into_iter().chain(sessions).chain(projects) {
            // The two folders above the projects may be mounts, because they are opened by name.
            let is_project = item.place.relative().iter().count() > 2;
            if item.stat.kind == Kind::Other || (item.stat.is_mount && is_project) {
                bail!(Problem::of(InstallFact::SessionsMayBeHidden { place: item.place }));
            }
        }
        Ok(())
    }

    /// Finds the files of the session `id`, if it is one of these.
    pub fn session(&self, data: &Place, id: &str) -> io::Result<Option<LegacySession>> {
        let Some(project) = self.0.get(id) else { return Ok(None) };
        if !is_safe_in_a_path(id) {
            return Ok(None);
        }
        let storage = data.join("storage");
        let mut session = LegacySession::default();
        if let Some(file) = json_file(&storage.join("session").join(project), id)? {
            session.own.push(file);
        }
        session.todo = json_file(&storage.join("todo"), id)?;
        for message in json_files(&storage.join("message").join(id))? {
            let parts = json_files(&storage.join("part").join(id_of(&message)))?;
            session.messages.push((message, parts));
        }
        Ok(Some(session))
    }
}

impl LegacySession {
    /// Returns all the files in the order in which to remove them. Parts come before their message, and the session's
    /// own file last, so that after a pass that is killed halfway the next one finds the rest.
    pub fn into_files(self) -> Vec<Item> {
        let mut files = Vec::new();
        for (message, parts) in self.messages {
            files.extend(parts);
            files.push(message);
        }
        if let Some(todo) = self.todo {
            files.push(todo);
        }
        files.extend(self.own);
        files
    }
}
