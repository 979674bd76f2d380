//! Reading a session of legacy JSON as if it were in a database.
//!
//! A crash has often left some of its files empty or full of zeros, so this goes the same way as a salvage.

use std::io::Read;

use anyhow::{Context, Result};
use rusqlite::Connection;

use super::casualties::Fate;
use super::facts::SalvageFact;
use super::mend::{LAST_1X_SCHEMA, Mending};
use super::stand_ins;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::{LARGEST_FILE, Legacy, id_of};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::documents::{self, Row};
use crate::model::{Failure, Item, Reason, Rows, Session, SessionInfo};
use crate::transcript::json::{Index, Json};

/// Parses a file and converts its content. Returns `None` unless the file holds the object whose id is in its name.
fn read<T>(file: &Item, convert: impl FnOnce(Json) -> T) -> Result<Option<T>> {
    let mut bytes = Vec::new();
    let read = file.place.open().and_then(|open| open.take(LARGEST_FILE).read_to_end(&mut bytes));
    read.with_context(|| Failure::to_read(&file.place))?;
    let mut index = Index::default();
    let Ok(json) = index.parse(&bytes) else { return Ok(None) };
    if !json.get("id").is(&id_of(file)) {
        return Ok(None);
    }
    Ok(Some(convert(json)))
}

/// Lists the sessions of legacy JSON whose ids are `wanted`. It does not read their messages.
pub fn legacy_sessions(install: &Install, wanted: impl Fn(&str) -> bool) -> Result<Vec<Session>> {
    let legacy = Legacy::list(&install.data)?;
    let mut sessions = Vec::new();
    for (id, project) in legacy.0.iter().filter(|(id, _)| wanted(id)) {
        let Some(files) = legacy.session(&install.data, id)? else { continue };
        let Some(session_file) = files.own.first() else { continue };
        let mut info = match read(session_file, session_info)? {
            Some(info) => info,
            None if files.messages.is_empty() => continue,
            // The messages are worth having even without the session's own file.
            None => SessionInfo {
                title: stand_ins::TITLE.into(),
                last_active: session_file.stat.modified,
                ..SessionInfo::default()
            },
        };
        info.id = id.clone();
        info.project_id = project.clone();
        info.messages = files.messages.len() as u64;
        let bytes = files.into_files().iter().map(|file| file.stat.len).sum();
        let source = install.data.path().join("storage");
        sessions.push(Session::new(info, source.into(), Rows { count: 0, bytes }));
    }
    sessions.sort_by(|a, b| a.info.id.cmp(&b.info.id));
    Ok(sessions)
}

fn session_info(json: Json) -> SessionInfo {
    SessionInfo {
        title: json.get("title").string().unwrap_or_default(),
        project: json.get("directory").string().unwrap_or_default(),
        parent: json.get("parentID").string(),
        last_active: json.get("time").get("updated").number().unwrap_or(0.0) as i64,
        ..SessionInfo::default()
    }
}

/// Makes a 1.x database in memory that has just this session. It comes with a warning if some files cannot be read.
pub fn legacy_as_database(install: &Install, legacy: &Legacy, id: &str) -> Result<Option<(Connection, Vec<Reason>)>> {
    let Some(files) = legacy.session(&install.data, id)? else { return Ok(None) };
    let Some(project_id) = legacy.0.get(id) else { return Ok(None) };
    let connection = Connection::open_in_memory()?;
    connection.execute_batch(&format!("PRAGMA foreign_keys = OFF; {LAST_1X_SCHEMA}"))?;

    let mut import = Import { mending: Mending::of(Db::recognise(&connection)?), unreadable_files: 0 };
    for file in &files.own {
        import.add_session(install, file, project_id)?;
    }
    for (file, parts) in &files.messages {
        import.add_message(file, parts, id)?;
    }
    let unreadable_files = import.finish()?;

    let mut warnings = Vec::new();
    if unreadable_files > 0 {
        warnings.push(Reason::from(SalvageFact::LegacyFilesAreUnreadable { files: unreadable_files }));
    }
    Ok(Some((connection, warnings)))
}

/// The filling of an empty database from the files of one session.
struct Import<'a> {
    mending: Mending<'a>,
    unreadable_files: u64,
}

impl Import<'_> {
    /// Adds the rows of the session and of its project.
    fn add_session(&mut self, install: &Install, file: &Item, project_id: &str) -> Result<()> {
        let session = read(file, documents::session)?;
        let session_folder = session.as_ref().map_or("/", |session| session.text("directory"));
        let project_folder = project_folder(install, project_id)?;
        let project = documents::project(project_id, project_folder.as_deref().unwrap_or(session_folder));
        self.add("project", Some(project))?;
        // OpenCode took a session's project from the folder that holds its file, whatever the file says.
        self.add("session", session.map(|session| session.with("project_id", project_id)))
    }

    fn add_message(&mut self, file: &Item, parts: &[Item], session: &str) -> Result<()> {
        let message = read(file, |json| documents::message(json, session))?;
        let time = message.as_ref().and_then(|message| message.integer("time_created")).unwrap_or(file.stat.modified);
        self.add("message", message)?;
        for part_file in parts {
            let part = read(part_file, |json| documents::part(json, session, time))?;
            self.add("part", part.map(|part| part.with("message_id", &id_of(file))))?;
        }
        Ok(())
    }

    /// `row` is `None` if its file could not be parsed.
    fn add(&mut self, table: &str, row: Option<Row>) -> Result<()> {
        // Only a table that counts as damaged gets stand-ins for the rows that it lacks.
        self.mending.damaged.insert(table.into());
        match row {
            Some(row) => self.mending.put(table, &row, Fate::Recovered)?,
            None => self.unreadable_files += 1,
        }
        Ok(())
    }

    /// Adds stand-ins for the missing rows that others refer to. Returns how many files could not be parsed.
    fn finish(mut self) -> Result<u64> {
        stand_ins::add(&mut self.mending)?;
        Ok(self.unreadable_files)
    }
}

/// The folder that a project's own file names, if that file can be parsed.
fn project_folder(install: &Install, project_id: &str) -> Result<Option<String>> {
    let place = install.data.join(format!("storage/project/{project_id}.json"));
    let Some(file) = place.item()?.filter(Item::is_file) else { return Ok(None) };
    Ok(read(&file, |json| json.get("worktree").string())?.flatten())
}
