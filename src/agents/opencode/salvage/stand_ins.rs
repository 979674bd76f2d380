//! Made-up messages, sessions and projects in the place of lost ones that other rows refer to.

use anyhow::Result;
use rusqlite::types::Value;
use serde_json::json;

use super::bookkeeping;
use super::casualties::Fate;
use super::mend::Mending;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::documents::{self, Row};
use crate::agents::opencode::schema::generations::Generation;
use crate::agents::opencode::schema::rewrite;
use crate::model::units::Millis;
use crate::sqlite::{self, collect, lossy};
use crate::transcript::json::Index;

/// The title that is stored for a session whose own is lost.
pub const TITLE: &str = "Recovered session";

/// Whether this JSON has the shape of a stand-in for a message of that time. No real reply ends in the millisecond in
/// which it began, but a real prompt can look the same.
pub fn may_be_message(data: &[u8], time: Millis) -> bool {
    Index::default().parse(data).is_ok_and(|message| {
        let is_at_time = |key| message.get("time").get(key).number() == Some(time as f64);
        let is_bare_prompt = message.get("role").is("user") && !message.get("summary").exists();
        is_at_time("created") && (is_at_time("completed") || is_bare_prompt)
    })
}

/// Adds every stand-in that the database needs, and then puts OpenCode's own records right. Messages come first and
/// projects last, because each stand-in may need another for its parent.
pub fn add(mending: &mut Mending) -> Result<()> {
    for generation in mending.db.generations.clone() {
        for id in missing_parents(mending, generation.messages)? {
            if let Some(row) = message(mending, generation, &id)? {
                mending.put(generation.messages, &row, Fate::StandIn)?;
            }
        }
        for id in missing_parents(mending, generation.sessions)? {
            let row = session(mending, generation, &id)?;
            mending.put(generation.sessions, &row, Fate::StandIn)?;
        }
    }
    for id in missing_parents(mending, "project")? {
        let row = documents::project(&id, &project_folder(&mending.db, &id)?);
        mending.put("project", &row, Fate::StandIn)?;
    }
    disarm_turns_in_other_folders(mending)?;
    bookkeeping::mend(mending)
}

/// The ids that other rows refer to and that `table` lacks. A table that is not damaged has none, because its rows
/// were deleted on purpose.
fn missing_parents(mending: &Mending, table: &str) -> Result<Vec<String>> {
    let keys = mending.db.schema.references()?.iter().filter(|key| key.parent == table && key.to == "\"id\"");
    let queries: Vec<_> = keys.map(|key| format!("SELECT {} FROM {}", key.from, sqlite::quoted(&key.child))).collect();
    if queries.is_empty() || !mending.damaged.contains(table) {
        return Ok(Vec::new());
    }
    let sql = format!("{} EXCEPT SELECT id FROM {table}", queries.join(" UNION "));
    let mut ids: Vec<String> = sqlite::strings(mending.db.connection, &sql, [])?;
    // Anything else is itself damaged, and was never an id.
    ids.retain(|id| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_graphic()));
    Ok(ids)
}

/// The text in the first column of a query's first row, unless there is no row or that is NULL.
fn first_text(db: &Db, sql: &str, params: impl rusqlite::Params) -> Result<Option<String>> {
    let found: Vec<_> = collect(db.connection, &format!("{sql} LIMIT 1"), params, |row| lossy(row, 0))?;
    Ok(found.into_iter().next().flatten())
}

/// A stand-in for a lost message. Its role is told from its parts, and its model is that of the messages around it.
/// Returns `None` if its session or its place in that session is not known.
fn message(mending: &Mending, generation: &Generation, id: &str) -> Result<Option<Row>> {
    let db = &mending.db;
    let casualty = mending.casualties.still_lost(generation.messages, id);
    let traced_number = |column| casualty?.trace(column)?.parse::<i64>().ok();

    let Some(session) = from_parts(db, generation, id, "session_id")? else { return Ok(None) };
    let time_of_parts = from_parts(db, generation, id, "min(time_created)")?.and_then(|time| time.parse().ok());
    let time = traced_number("time_created").or(time_of_parts).unwrap_or(0);
    let data = LostMessage { db, generation, id, session: &session, time }.data()?;
    let mut row = Row::of([
        ("id", id.to_owned().into()),
        ("session_id", session.into()),
        ("time_created", time.into()),
        ("time_updated", time.into()),
        ("data", data.to_string().into()),
    ]);
    if generation.has_content_in_messages {
        let Some(seq) = traced_number("seq") else { return Ok(None) };
        row.0.push(("type", "assistant".to_owned().into()));
        row.0.push(("seq", seq.into()));
    }
    Ok(Some(row))
}

/// The value of an SQL expression over the parts of a message.
fn from_parts(db: &Db, generation: &Generation, message: &str, expression: &str) -> Result<Option<String>> {
    let sql = format!("SELECT CAST({expression} AS TEXT) FROM {} WHERE message_id = ?1", generation.parts);
    first_text(db, &sql, [message])
}

/// A lost message whose session and time are known.
struct LostMessage<'a> {
    db: &'a Db<'a>,
    generation: &'a Generation,
    id: &'a str,
    session: &'a str,
    time: i64,
}

impl LostMessage<'_> {
    /// The JSON of its stand-in, with every field that OpenCode requires.
    fn data(&self) -> Result<serde_json::Value> {
        let agent = self.setting("nullif(data ->> 'agent', 'compaction')", "build")?;
        let provider = self.setting("coalesce(data ->> '$.model.providerID', data ->> 'providerID')", "unknown")?;
        let model =
            self.setting("coalesce(data ->> '$.model.modelID', data ->> '$.model.id', data ->> 'modelID')", "unknown")?;
        let times = json!({ "created": self.time, "completed": self.time });

        if self.generation.has_content_in_messages {
            let model = json!({ "id": model, "providerID": provider });
            return Ok(json!({ "time": times, "agent": agent, "model": model, "content": [] }));
        }
        if !self.is_reply()? {
            let model = json!({ "providerID": provider, "modelID": model });
            return Ok(json!({ "role": "user", "time": { "created": self.time }, "agent": agent, "model": model }));
        }
        let prompt = self.nearest("iif(data ->> 'role' = 'user', id, NULL)")?;
        let folder = self.nearest("data ->> '$.path.cwd'")?.unwrap_or_default();
        let tokens = json!({ "input": 0, "output": 0, "reasoning": 0, "cache": { "read": 0, "write": 0 } });
        Ok(json!({
            "role": "assistant",
            "parentID": prompt.as_deref().unwrap_or(self.id),
            "time": times,
            "mode": agent,
            "agent": agent,
            "modelID": model,
            "providerID": provider,
            "path": { "cwd": folder, "root": folder },
            "cost": 0,
            "tokens": tokens,
            "finish": "stop",
        }))
    }

    /// Whether it has a part of a type that only the model's replies have.
    fn is_reply(&self) -> Result<bool> {
        let any = "max(data ->> 'type' IN ('step-start', 'step-finish', 'reasoning', 'tool', 'patch', 'retry'))";
        Ok(from_parts(self.db, self.generation, self.id, any)?.is_some_and(|answer| answer == "1"))
    }

    /// The value of an SQL expression in the session's last earlier message that has one, or else in its first later one.
    fn nearest(&self, expression: &str) -> Result<Option<String>> {
        let messages = self.generation.messages;
        for side in ["<= ?2 ORDER BY time_created DESC", "> ?2 ORDER BY time_created"] {
            let sql = format!(
                "SELECT {expression} AS value FROM {messages}
                 WHERE session_id = ?1 AND value IS NOT NULL AND time_created {side}"
            );
            if let Some(value) = first_text(self.db, &sql, (self.session, self.time))? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// A setting such as the model, from this session or else from any other. 1.x takes the settings of the next prompt
    /// from the stand-in, so any that was ever in use is better than `fallback`.
    fn setting(&self, expression: &str, fallback: &str) -> Result<String> {
        if let Some(value) = self.nearest(expression)? {
            return Ok(value);
        }
        let messages = self.generation.messages;
        let sql = format!("SELECT {expression} AS value FROM {messages} WHERE value IS NOT NULL ORDER BY rowid DESC");
        Ok(first_text(self.db, &sql, [])?.unwrap_or_else(|| fallback.into()))
    }
}

/// A stand-in for a lost session, made from its messages and from what the indexes still know of it.
fn session(mending: &Mending, generation: &Generation, id: &str) -> Result<Row> {
    let db = &mending.db;
    let casualty = mending.casualties.still_lost(generation.sessions, id);
    let traced = |column| casualty?.trace(column).map(str::to_owned);
    let lost = LostSession { db, generation, id, other_generation: db.generation_of(id)? };

    let folder_of_messages = lost.latest_in_messages("nullif(data ->> '$.path.cwd', '')")?;
    let folder = lost.in_other_generation("directory")?.or(folder_of_messages);
    let project = match traced("project_id") {
        Some(project) => project,
        None => likeliest_project(db, folder.as_deref())?,
    };
    let folder = match folder {
        Some(folder) => folder,
        None => project_folder(db, &project)?,
    };
    let title = lost.in_other_generation("title")?.unwrap_or_else(|| TITLE.into());
    let model = if generation.has_content_in_messages { lost.latest_in_messages("data -> 'model'")? } else { None };
    Ok(Row::of([
        ("id", id.to_owned().into()),
        ("project_id", project.into()),
        ("parent_id", traced("parent_id").into()),
        ("slug", id.to_owned().into()),
        ("directory", folder.into()),
        ("title", title.into()),
        ("version", "0".to_owned().into()),
        ("model", model.into()),
        ("time_created", lost.time_of_messages("min")?),
        ("time_updated", lost.time_of_messages("max")?),
    ]))
}

/// A session that has lost its row in the tables of `generation`.
struct LostSession<'a> {
    db: &'a Db<'a>,
    generation: &'a Generation,
    id: &'a str,
    /// After an upgrade, the other generation may still have a row for the session.
    other_generation: Option<&'a Generation>,
}

impl LostSession<'_> {
    fn in_other_generation(&self, column: &str) -> Result<Option<String>> {
        let Some(other) = self.other_generation else { return Ok(None) };
        first_text(self.db, &format!("SELECT {column} FROM {} WHERE id = ?1", other.sessions), [self.id])
    }

    /// The value of an SQL expression in the session's last message that has one.
    fn latest_in_messages(&self, expression: &str) -> Result<Option<String>> {
        let messages = self.generation.messages;
        let sql = format!(
            "SELECT CAST({expression} AS TEXT) AS value FROM {messages}
             WHERE session_id = ?1 AND value IS NOT NULL ORDER BY rowid DESC"
        );
        first_text(self.db, &sql, [self.id])
    }

    /// The time of the session's first or last message, as the SQL function `aggregate` picks it.
    fn time_of_messages(&self, aggregate: &str) -> Result<Value> {
        let messages = self.generation.messages;
        let sql = format!("SELECT {aggregate}(CAST(time_created AS INTEGER)) FROM {messages} WHERE session_id = ?1");
        let time = sqlite::count(self.db.connection, &sql, [self.id])?;
        Ok(time.cast_signed().into())
    }
}

/// The project that `folder` is in, or else the one that was used last. The global project is the last resort.
fn likeliest_project(db: &Db, folder: Option<&str>) -> Result<String> {
    let sql = "SELECT id FROM project
               ORDER BY instr(?1, worktree) = 1 AND id <> 'global' DESC, id = 'global', time_updated DESC";
    Ok(first_text(db, sql, [folder])?.unwrap_or_else(|| "global".into()))
}

/// The folder in the project's own row, or else the shortest folder that any other table has for the project.
fn project_folder(db: &Db, project: &str) -> Result<String> {
    let mut queries = vec!["SELECT 0 AS rank, worktree AS folder FROM project WHERE id = ?1".to_owned()];
    for table in ["worktree", "project_directory", "session_v2", "session"] {
        if db.schema.has_columns(table, &["project_id", "directory"])? {
            queries.push(format!("SELECT length(directory), directory FROM {table} WHERE project_id = ?1"));
        }
    }
    let sql = format!("SELECT folder FROM ({}) WHERE ?1 <> 'global' ORDER BY rank", queries.join(" UNION ALL "));
    Ok(first_text(db, &sql, [project])?.unwrap_or_else(|| "/".into()))
}

/// A session that is made anew may have got its folder from before a move. Undo in 1.x would not find the snapshots of
/// a turn that ran in another folder, and would then delete that turn's files.
fn disarm_turns_in_other_folders(mending: &Mending) -> Result<()> {
    let sql = format!(
        "UPDATE part SET data = {}
         WHERE session_id = ?1 AND iif(json_valid(data), data ->> 'type' = 'patch', false)
         AND (SELECT data ->> '$.path.cwd' FROM message WHERE id = part.message_id)
             IS NOT (SELECT directory FROM session WHERE id = ?1)",
        rewrite::with_member("data", "files", "[]")
    );
    for casualty in mending.casualties.iter() {
        let is_remade_session = casualty.table == "session" && casualty.fate != Fate::Lost;
        if is_remade_session && let Some(id) = casualty.trace("id") {
            mending.db.connection.execute(&sql, [id])?;
        }
    }
    Ok(())
}
