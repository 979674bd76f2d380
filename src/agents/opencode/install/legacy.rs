//! `storage/`: per-session diffs, and the JSON files that held sessions before the database.

use std::collections::HashMap;
use std::io;

use crate::model::{Item, Kind, Place};

/// A JSON file larger than this is not read, and so stays.
pub const LARGEST_FILE: u64 = 256_000_000;

pub fn diffs_folder(data: &Place) -> Place {
    data.join("storage/session_diff")
}

/// The session's diff file. An id that is not a plain name has none.
pub fn diff_file(data: &Place, session: &str) -> io::Result<Option<Item>> {
    file_in(&diffs_folder(data), session)
}

fn file_in(folder: &Place, id: &str) -> io::Result<Option<Item>> {
    Ok(if is_plain(id) { folder.join(format!("{id}.json")).item()?.filter(Item::is_file) } else { None })
}

fn is_plain(id: &str) -> bool {
    (1..200).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-')
}

/// The sessions that are stored as JSON, each with its project.
#[derive(Debug, Default)]
pub struct Legacy(pub HashMap<String, String>);

/// One session's JSON files.
#[derive(Debug, Default)]
pub struct LegacySession {
    pub own: Vec<Item>,
    /// Each message's file, with the files of its parts.
    pub messages: Vec<(Item, Vec<Item>)>,
    pub todo: Option<Item>,
}

impl Legacy {
    pub fn list(data: &Place) -> io::Result<Self> {
        let mut sessions = HashMap::new();
        for project in data.join("storage/session").folders()? {
            let ids =
                project.place.names()?.into_iter().filter_map(|name| Some(name.strip_suffix(".json")?.to_owned()));
            sessions.extend(ids.map(|id| (id, project.place.name().into_owned())));
        }
        Ok(Self(sessions))
    }

    /// Fails if some may be behind a link or a mount, which no listing enters.
    pub fn require_in_sight(data: &Place) -> anyhow::Result<()> {
        let folders = [data.join("storage").item()?, data.join("storage/session").item()?];
        let mut all = folders.into_iter().flatten().chain(data.join("storage/session").list()?);
        match all.find(|item| {
            item.stat.kind == Kind::Other || (item.stat.is_mount && item.place.relative().iter().count() > 2)
        }) {
            Some(item) => anyhow::bail!("{} is a link or a mount, and may hide sessions", item.place),
            None => Ok(()),
        }
    }

    pub fn session(&self, data: &Place, id: &str) -> io::Result<Option<LegacySession>> {
        let Some(project) = self.0.get(id).filter(|_| is_plain(id)) else { return Ok(None) };
        let storage = data.join("storage");
        let json_files = |folder: Place| folder.files(|name| name.ends_with(".json"));
        let mut session = LegacySession {
            own: file_in(&storage.join("session").join(project), id)?.into_iter().collect(),
            messages: Vec::new(),
            todo: file_in(&storage.join("todo"), id)?,
        };
        for message in json_files(storage.join("message").join(id))? {
            let parts = json_files(storage.join("part").join(id_of(&message)))?;
            session.messages.push((message, parts));
        }
        Ok(Some(session))
    }
}

pub fn id_of(file: &Item) -> String {
    file.place.name().trim_end_matches(".json").to_owned()
}

impl LegacySession {
    /// Parts first and the session's own file last, so that a pass that is killed halfway finds the rest again.
    pub fn into_files(self) -> Vec<Item> {
        let messages = self.messages.into_iter().flat_map(|(message, parts)| parts.into_iter().chain([message]));
        messages.chain(self.todo).chain(self.own).collect()
    }
}
