//! New rows in the place of lost ones that other rows hang from, or without which OpenCode would not start.

use anyhow::Result;
use rusqlite::types::Value;
use serde_json::json;

use super::casualties::Fate;
use super::mend::Mending;
use crate::agents::opencode::schema::database::Db;
use crate::agents::opencode::schema::documents::{Row, project};
use crate::agents::opencode::schema::generations::{Generation, IMPORT_IS_DONE, IMPORT_KEY};
use crate::model::units;
use crate::sqlite::{self, collect, lossy};

pub const TITLE: &str = "Recovered session";

/// Each table that numbers its rows from `event_sequence`, with its columns for the session and the number.
const NUMBERED: [(&str, &str, &str); 6] = [
    ("event", "aggregate_id", "seq"),
    ("session_message", "session_id", "seq"),
    ("session_inbox", "session_id", "enqueued_seq"),
    ("session_input", "session_id", "admitted_seq"),
    ("session_input", "session_id", "promoted_seq"),
    ("instruction_state", "session_id", "through_seq"),
];

/// From the bottom up, since each stand-in may need another.
pub fn add(mending: &mut Mending) -> Result<()> {
    for generation in mending.db.generations.clone() {
        for id in missing_parents(mending, generation.messages)? {
            if let Some(row) = message(mending, generation, &id)? {
                mending.put(generation.messages, &row, Fate::StandIn)?;
            }
        }
        for id in missing_parents(mending, generation.sessions)? {
            mending.put(generation.sessions, &session(mending, generation, &id)?, Fate::StandIn)?;
        }
    }
    for id in missing_parents(mending, "project")? {
        mending.put("project", &project(&id, &worktree(&mending.db, &id)?), Fate::StandIn)?;
    }
    disarm_other_folders(mending)?;
    instructions(mending)?;
    sequences(mending)?;
    migrations(mending)?;
    import_record(mending)
}

/// The ids that rows refer to and `table` lacks. If it is not damaged, they were deleted on purpose.
fn missing_parents(mending: &Mending, table: &str) -> Result<Vec<String>> {
    let keys = mending.db.schema.references()?.iter().filter(|key| key.parent == table && key.to == "\"id\"");
    let used: Vec<_> = keys.map(|key| format!("SELECT {} FROM {}", key.from, sqlite::quoted(&key.child))).collect();
    if used.is_empty() || !mending.damaged.contains(table) {
        return Ok(Vec::new());
    }
    let sql = format!("{} EXCEPT SELECT id FROM {table}", used.join(" UNION "));
    let mut ids: Vec<String> = sqlite::strings(mending.db.connection, &sql, [])?;
    ids.retain(|id| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_graphic()));
    Ok(ids)
}

fn first(db: &Db, sql: &str, values: impl rusqlite::Params) -> Result<Option<String>> {
    let found: Vec<_> = collect(db.connection, &format!("{sql} LIMIT 1"), values, |row| lossy(row, 0))?;
    Ok(found.into_iter().next().flatten())
}

/// Its role goes by its parts, and its model by the message before it.
fn message(mending: &Mending, generation: &Generation, id: &str) -> Result<Option<Row>> {
    let (db, parts, messages) = (&mending.db, generation.parts, generation.messages);
    let of_parts =
        |what: &str| first(db, &format!("SELECT CAST({what} AS TEXT) FROM {parts} WHERE message_id = ?1"), [id]);
    let trace = |column| {
        mending.casualties.still_lost(messages, id).and_then(|casualty| casualty.trace(column)?.parse::<i64>().ok())
    };
    let Some(session) = of_parts("session_id")? else { return Ok(None) };
    let time = trace("time_created").or(of_parts("min(time_created)")?.and_then(|time| time.parse().ok())).unwrap_or(0);
    let nearby = |value: &str| {
        for side in ["<= ?2 ORDER BY time_created DESC", "> ?2 ORDER BY time_created"] {
            let sql = format!(
                "SELECT {value} AS value FROM {messages} WHERE session_id = ?1 AND value IS NOT NULL AND time_created {side}"
            );
            if let found @ Some(_) = first(db, &sql, (&session, time))? {
                return Ok(found);
            }
        }
        anyhow::Ok(None)
    };
    // 1.x takes the model of the next prompt from it, so any that was in use is better than none.
    let in_use = |value: &str, otherwise: &str| {
        let latest = format!("SELECT {value} AS value FROM {messages} WHERE value IS NOT NULL ORDER BY rowid DESC");
        let found = nearby(value)?.map_or_else(|| first(db, &latest, []), |found| Ok(Some(found)))?;
        anyhow::Ok(found.unwrap_or_else(|| otherwise.into()))
    };
    let agent = in_use("nullif(data ->> 'agent', 'compaction')", "build")?;
    let provider = in_use("coalesce(data ->> '$.model.providerID', data ->> 'providerID')", "unknown")?;
    let model = in_use("coalesce(data ->> '$.model.modelID', data ->> '$.model.id', data ->> 'modelID')", "unknown")?;
    let (times, cache) = (json!({ "created": time, "completed": time }), json!({ "read": 0, "write": 0 }));
    let tokens = json!({ "input": 0, "output": 0, "reasoning": 0, "cache": cache });
    let is_reply = "max(data ->> 'type' IN ('step-start', 'step-finish', 'reasoning', 'tool', 'patch', 'retry'))";
    let data = if generation.has_content_in_messages {
        json!({ "time": times, "agent": agent, "model": { "id": model, "providerID": provider }, "content": [] })
    } else if of_parts(is_reply)?.is_some_and(|answer| answer == "1") {
        let parent = nearby("iif(data ->> 'role' = 'user', id, NULL)")?;
        let folder = nearby("data ->> '$.path.cwd'")?.unwrap_or_default();
        json!({
            "role": "assistant", "parentID": parent.as_deref().unwrap_or(id), "time": times,
            "mode": agent, "agent": agent, "modelID": model, "providerID": provider,
            "path": { "cwd": folder, "root": folder }, "cost": 0, "tokens": tokens, "finish": "stop",
        })
    } else {
        let model = json!({ "providerID": provider, "modelID": model });
        json!({ "role": "user", "time": { "created": time }, "agent": agent, "model": model })
    };
    let mut row = Row::of([
        ("id", id.to_owned().into()),
        ("session_id", session.clone().into()),
        ("time_created", time.into()),
        ("time_updated", time.into()),
        ("data", data.to_string().into()),
    ]);
    if generation.has_content_in_messages {
        let Some(seq) = trace("seq") else { return Ok(None) };
        row.0.extend([("type", "assistant".to_owned().into()), ("seq", seq.into())]);
    }
    Ok(Some(row))
}

fn session(mending: &Mending, generation: &Generation, id: &str) -> Result<Row> {
    let (db, messages) = (&mending.db, generation.messages);
    let trace = |column| {
        mending.casualties.still_lost(generation.sessions, id).and_then(|it| it.trace(column)).map(str::to_owned)
    };
    let of_messages = |what: &str| {
        let sql =
            format!("SELECT CAST({what} AS TEXT) AS value FROM {messages} WHERE session_id = ?1 AND value IS NOT NULL");
        first(db, &format!("{sql} ORDER BY rowid DESC"), [id])
    };
    let time = |which: &str| {
        let sql = format!("SELECT {which}(CAST(time_created AS INTEGER)) FROM {messages} WHERE session_id = ?1");
        sqlite::count(db.connection, &sql, [id]).map(|time| Value::from(time.cast_signed()))
    };
    // After an upgrade, the other generation's row knows most of it.
    let twin = db.generation_of(id)?;
    let of_twin = |column: &str| match twin {
        Some(twin) => first(db, &format!("SELECT {column} FROM {} WHERE id = ?1", twin.sessions), [id]),
        None => Ok(None),
    };
    let folder = of_twin("directory")?.or(of_messages("nullif(data ->> '$.path.cwd', '')")?);
    let likeliest = "SELECT id FROM project ORDER BY instr(?1, worktree) = 1 AND id <> 'global' DESC, id = 'global', time_updated DESC";
    let project = trace("project_id").or(first(db, likeliest, [&folder])?).unwrap_or_else(|| "global".into());
    let folder = folder.or(Some(worktree(db, &project)?));
    Ok(Row::of([
        ("id", id.to_owned().into()),
        ("project_id", project.into()),
        ("parent_id", trace("parent_id").into()),
        ("slug", id.to_owned().into()),
        ("directory", folder.into()),
        ("title", of_twin("title")?.unwrap_or_else(|| TITLE.into()).into()),
        ("version", "0".to_owned().into()),
        ("model", of_messages("data -> 'model'")?.filter(|_| generation.has_content_in_messages).into()),
        ("time_created", time("min")?),
        ("time_updated", time("max")?),
    ]))
}

/// The project's folder, or else the shortest that anything has for it.
fn worktree(db: &Db, project: &str) -> Result<String> {
    let mut folders = vec!["SELECT 0 AS rank, worktree AS folder FROM project WHERE id = ?1".to_owned()];
    for table in ["worktree", "project_directory", "session_v2", "session"] {
        if db.schema.has_columns(table, &["project_id", "directory"])? {
            folders.push(format!("SELECT length(directory), directory FROM {table} WHERE project_id = ?1"));
        }
    }
    let sql = format!("SELECT folder FROM ({}) WHERE ?1 <> 'global' ORDER BY rank", folders.join(" UNION ALL "));
    Ok(first(db, &sql, [project])?.unwrap_or_else(|| "/".into()))
}

/// A session that is made anew may have its folder from before a move. Undo in 1.x would not find the snapshots of a
/// turn in another folder, and so delete that turn's files.
fn disarm_other_folders(mending: &Mending) -> Result<()> {
    let sql = "UPDATE part SET data = json_set(data, '$.files', json('[]'))
               WHERE session_id = ?1 AND iif(json_valid(data), data ->> 'type' = 'patch', false)
               AND (SELECT data ->> '$.path.cwd' FROM message WHERE id = part.message_id)
                   IS NOT (SELECT directory FROM session WHERE id = ?1)";
    let remade = mending.casualties.iter().filter(|one| one.table == "session" && one.fate != Fate::Lost);
    for id in remade.filter_map(|one| one.trace("id")) {
        mending.db.connection.execute(sql, [id])?;
    }
    Ok(())
}

/// 2.x fails on a session whose instructions are gone, and takes them afresh for one that has no record of any.
fn instructions(mending: &mut Mending) -> Result<()> {
    let columns = ["session_id", "initial_values", "current_values"];
    if !mending.db.schema.has_table("instruction_blob")
        || !mending.db.schema.has_columns("instruction_state", &columns)?
    {
        return Ok(());
    }
    let sql = "DELETE FROM instruction_state WHERE EXISTS (
                   SELECT value FROM json_each(initial_values) UNION SELECT value FROM json_each(current_values)
                   EXCEPT SELECT hash FROM instruction_blob) RETURNING session_id";
    for session in sqlite::strings::<Vec<_>>(mending.db.connection, sql, [])? {
        mending.lose("instruction_state", [("session_id".to_owned(), session)].into());
    }
    Ok(())
}

/// A counter that is behind its rows would hand out a number twice.
fn sequences(mending: &mut Mending) -> Result<()> {
    let db = &mending.db;
    if !db.schema.has_columns("event_sequence", &["aggregate_id", "seq"])? {
        return Ok(());
    }
    for (table, owner, number) in NUMBERED {
        if db.schema.has_columns(table, &[owner, number])? {
            let sql = format!(
                "INSERT INTO event_sequence (aggregate_id, seq)
                 SELECT {owner}, max({number}) FROM {table} WHERE typeof({number}) = 'integer' GROUP BY 1
                 ON CONFLICT DO UPDATE SET seq = max(seq, excluded.seq)"
            );
            let is_used =
                table == "event" || mending.damaged.contains("event_sequence") || db.current().has_content_in_messages;
            is_used.then(|| db.connection.execute(&sql, [])).transpose()?;
        }
    }
    Ok(())
}

/// OpenCode runs each migration that is not listed, and fails on the tables that it has made already.
fn migrations(mending: &mut Mending) -> Result<()> {
    if !mending.damaged.contains("migration") {
        return Ok(());
    }
    let listed = mending.casualties.iter().filter(|casualty| casualty.table == "migration");
    let mut ids: Vec<String> = listed.filter_map(|casualty| casualty.trace("id").map(str::to_owned)).collect();
    ids.extend(mending.migrations.iter().map(|id| (*id).to_owned()));
    if !mending.migrations.is_empty() {
        mending.uncounted.remove("migration");
    }
    for id in ids {
        mending.put(
            "migration",
            &Row::of([("id", id.into()), ("time_completed", units::now().into())]),
            Fate::Derived,
        )?;
    }
    Ok(())
}

/// Without it 2.x would import again, over all that was said since. What it never imported, `doctor` names.
fn import_record(mending: &mut Mending) -> Result<()> {
    if mending.db.generations.len() == 1 || !mending.damaged.contains("kv") {
        return Ok(());
    }
    let row = Row::of([("key", IMPORT_KEY.to_owned().into()), ("value", IMPORT_IS_DONE.to_owned().into())]);
    mending.put("kv", &row, Fate::Derived)
}
