//! A session of legacy JSON as rows. A crash has often left some of its files empty, or full of zeros.

use std::io::Read;

use anyhow::{Context, Result};
use rusqlite::Connection;

use super::casualties::Fate;
use super::mend::{LAST_1X_SCHEMA, Mending};
use super::stand_ins;
use crate::agents::opencode::install::Install;
use crate::agents::opencode::install::legacy::{LARGEST_FILE, Legacy, id_of};
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::documents::{self, Row, project};
use crate::model::text::counted;
use crate::model::{Item, Rows, Session, SessionInfo};
use crate::transcript::json::{Index, Json};

/// `None` unless it holds the object that its name promises.
fn read<T>(file: &Item, convert: impl FnOnce(Json) -> T) -> Result<Option<T>> {
    let mut bytes = Vec::new();
    let read = file.place.open().and_then(|open| open.take(LARGEST_FILE).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", file.place))?;
    Ok(Index::default().parse(&bytes).ok().filter(|json| json.get("id").is(&id_of(file))).map(convert))
}

/// Those that are `wanted`, without a look into their messages.
pub fn legacy_sessions(install: &Install, wanted: impl Fn(&str) -> bool) -> Result<Vec<Session>> {
    let (legacy, mut sessions) = (Legacy::list(&install.data)?, Vec::new());
    for (id, project) in legacy.0.iter().filter(|(id, _)| wanted(id)) {
        let Some(files) = legacy.session(&install.data, id)? else { continue };
        let Some(own) = files.own.first() else { continue };
        let named = |json: Json| SessionInfo {
            title: json.get("title").string().unwrap_or_default(),
            project: json.get("directory").string().unwrap_or_default(),
            parent: json.get("parentID").string(),
            last_active: json.get("time").get("updated").number().unwrap_or(0.0) as i64,
            ..SessionInfo::default()
        };
        let nameless =
            SessionInfo { title: stand_ins::TITLE.into(), last_active: own.stat.modified, ..SessionInfo::default() };
        let Some(info) = read(own, named)?.or((!files.messages.is_empty()).then_some(nameless)) else { continue };
        let info =
            SessionInfo { id: id.clone(), project_id: project.clone(), messages: files.messages.len() as u64, ..info };
        let size = Rows { count: 0, bytes: files.into_files().iter().map(|file| file.stat.len).sum() };
        sessions.push(Session::new(info, install.data.path().join("storage").into(), size));
    }
    sessions.sort_by(|a, b| a.info.id.cmp(&b.info.id));
    Ok(sessions)
}

/// A 1.x database in memory that has just this session, and a warning if some of it cannot be read.
pub fn legacy_as_database(install: &Install, legacy: &Legacy, id: &str) -> Result<Option<(Connection, Vec<String>)>> {
    let (Some(files), Some(project_id)) = (legacy.session(&install.data, id)?, legacy.0.get(id)) else {
        return Ok(None);
    };
    let copy = Connection::open_in_memory()?;
    copy.execute_batch(&format!("PRAGMA foreign_keys = OFF; {LAST_1X_SCHEMA}"))?;
    let mut mending = Mending::of(Db::recognise(&copy)?);
    let mut unreadable = 0_u64;
    let mut put = |table: &str, row: Option<Row>| {
        unreadable += u64::from(row.is_none());
        mending.damaged.insert(table.into());
        row.map_or(Ok(()), |row| mending.put(table, &row, Fate::Recovered))
    };
    for file in &files.own {
        let session = read(file, documents::session)?;
        let folder = session.as_ref().map_or("/", |session| session.text("directory"));
        let listed = install.data.join(format!("storage/project/{project_id}.json")).item()?.filter(Item::is_file);
        let listed = listed.map_or(Ok(None), |file| read(&file, |json| json.get("worktree").string()))?.flatten();
        put("project", Some(project(project_id, listed.as_deref().unwrap_or(folder))))?;
        // The folder that holds the file is what OpenCode went by.
        put("session", session.map(|session| session.with("project_id", project_id)))?;
    }
    for (file, parts) in &files.messages {
        let message = read(file, |json| documents::message(json, id))?;
        let time = message.as_ref().and_then(|message| message.integer("time_created")).unwrap_or(file.stat.modified);
        put("message", message)?;
        for part in parts {
            let part = read(part, |json| documents::part(json, id, time))?;
            put("part", part.map(|part| part.with("message_id", &id_of(file))))?;
        }
    }
    stand_ins::add(&mut mending)?;
    drop(mending);
    let warning = format!("{} of its legacy JSON cannot be read", counted(unreadable, "file"));
    Ok(Some((copy, Vec::from_iter((unreadable > 0).then_some(warning)))))
}
