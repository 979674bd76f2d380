//! Builds conversations as each generation of OpenCode stores them.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Params, params};
use serde_json::{Value, json};

use super::{DAY, now};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    V1_3,
    V1_15,
    V1_19,
    V2,
    /// Every message is written to the tables of both 1.x and 2.x.
    Upgraded,
}

impl Generation {
    pub const ALL: [Self; 5] = [Self::V1_3, Self::V1_15, Self::V1_19, Self::V2, Self::Upgraded];

    fn schema(self) -> &'static str {
        match self {
            Self::V1_3 => include_str!("../../../src/agents/opencode/salvage/schemas/1.3.sql"),
            Self::V1_15 => include_str!("../../../src/agents/opencode/salvage/schemas/1.15.sql"),
            Self::V1_19 => include_str!("../../../src/agents/opencode/salvage/schemas/1.19.sql"),
            Self::V2 => include_str!("../../../src/agents/opencode/salvage/schemas/2.2.sql"),
            Self::Upgraded => include_str!("../../../src/agents/opencode/salvage/schemas/upgraded.sql"),
        }
    }
}

/// Each table's rows as text, sorted.
pub type Tables = BTreeMap<String, Vec<String>>;

pub struct Database {
    pub connection: Connection,
    has_v1: bool,
    has_v2: bool,
    logs_events: bool,
}

impl Database {
    pub fn create(path: &Path, generation: Generation) -> Self {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let setup =
            format!("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; BEGIN; {} COMMIT", generation.schema());
        Connection::open(path).unwrap().execute_batch(&setup).unwrap();
        Self::open(path)
    }

    pub fn open(path: &Path) -> Self {
        let connection = Connection::open(path).unwrap();
        connection.execute_batch("PRAGMA synchronous = OFF").unwrap();
        let has = |table| connection.table_exists(Some("main"), table).unwrap();
        let (has_v1, has_v2) = (has("session"), has("session_v2"));
        Self { has_v1, has_v2, logs_events: has("session_input") && !has_v2, connection }
    }

    #[track_caller]
    pub fn execute(&self, sql: &str) {
        self.connection.execute_batch(sql).unwrap();
    }

    #[track_caller]
    fn insert(&self, sql: &str, values: impl Params) {
        self.connection.prepare_cached(sql).unwrap().execute(values).unwrap();
    }

    #[track_caller]
    pub fn number(&self, sql: &str) -> i64 {
        self.connection.query_row(sql, [], |row| row.get(0)).unwrap()
    }

    /// Each row of the query, with `|` between its columns.
    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<String> {
        let cell = |value: ValueRef| match value {
            ValueRef::Text(text) => str::from_utf8(text).map_or_else(|_| format!("{value:?}"), str::to_owned),
            ValueRef::Integer(integer) => integer.to_string(),
            other => format!("{other:?}"),
        };
        let mut statement = self.connection.prepare(sql).unwrap();
        let columns = statement.column_count();
        let line = |row: &rusqlite::Row| {
            Ok((0..columns).map(|index| cell(row.get_ref_unwrap(index))).collect::<Vec<_>>().join("|"))
        };
        statement.query_map([], line).unwrap().map(Result::unwrap).collect()
    }

    /// Everything in the database, after checking that it is sound and has no orphan row.
    #[track_caller]
    pub fn tables(&self) -> Tables {
        assert_eq!(self.rows("PRAGMA integrity_check"), ["ok"]);
        assert_eq!(self.rows("PRAGMA foreign_key_check"), [""; 0]);
        let sorted = |name: String| {
            let mut rows = self.rows(&format!("SELECT * FROM \"{}\"", name.replace('"', "\"\"")));
            rows.sort();
            (name, rows)
        };
        self.rows("SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0")
            .into_iter()
            .map(sorted)
            .collect()
    }

    fn session_tables(&self) -> impl Iterator<Item = &'static str> {
        [self.has_v1.then_some("session"), self.has_v2.then_some("session_v2")].into_iter().flatten()
    }

    pub fn session_ids(&self) -> Vec<String> {
        let selects: Vec<_> = self.session_tables().map(|table| format!("SELECT id FROM {table}")).collect();
        self.rows(&format!("{} ORDER BY 1", selects.join(" UNION ")))
    }

    /// The ids of the messages that OpenCode reads the session from, in order.
    pub fn message_ids(&self, session: &str) -> Vec<String> {
        let (table, order) = if self.has_v2 { ("session_message", "seq") } else { ("message", "time_created, id") };
        self.rows(&format!("SELECT id FROM {table} WHERE session_id = '{session}' ORDER BY {order}"))
    }

    /// A session with no messages yet, last active `days` ago, in the project `app`.
    pub fn session(&self, id: &str, title: &str, days: f64) -> Session<'_> {
        let time = now() - (days * DAY as f64) as i64;
        self.add_project("app");
        for table in self.session_tables() {
            let columns = "id, project_id, slug, directory, title, version, time_created, time_updated";
            self.insert(
                &format!("INSERT INTO {table} ({columns}) VALUES (?1, 'app', ?1, '/work/app', ?2, '1', ?3, ?3)"),
                params![id, title, time],
            );
        }
        if self.logs_events || self.has_v2 {
            self.insert("INSERT INTO event_sequence (aggregate_id, seq) VALUES (?1, 0)", [id]);
        }
        let session = Session { database: self, id: id.into(), time, count: Cell::new(0) };
        session.event("session.created.1", &json!({ "title": title }));
        session
    }

    /// Goes on with a session, now. New message ids start at `first_number`.
    pub fn resume(&self, id: &str, first_number: i64) -> Session<'_> {
        Session { database: self, id: id.into(), time: now(), count: Cell::new(first_number) }
    }

    fn add_project(&self, id: &str) {
        let sql = "INSERT OR IGNORE INTO project (id, worktree, time_created, time_updated, sandboxes) VALUES (?1, '/work/' || ?1, 0, 0, '[]')";
        self.insert(sql, [id]);
    }
}

pub struct Session<'a> {
    database: &'a Database,
    pub id: String,
    time: i64,
    count: Cell<i64>,
}

impl Session<'_> {
    /// Sets a column of the session's row, in every generation.
    pub fn set(&self, column: &str, value: &str) -> &Self {
        if column == "project_id" {
            self.database.add_project(value);
        }
        for table in self.database.session_tables() {
            self.database.insert(&format!("UPDATE {table} SET {column} = ?2 WHERE id = ?1"), [&self.id, value]);
        }
        self
    }

    /// A prompt and its reply. Returns the prompt's id.
    pub fn turn(&self, text: &str) -> String {
        let prompt = self.message(
            json!({ "role": "user" }),
            &[json!({ "type": "text", "text": text })],
            Some(("user", json!({ "text": text }))),
        );
        let reply = json!({ "type": "text", "text": format!("Done: {}", text.chars().take(40).collect::<String>()) });
        self.reply(&prompt, std::slice::from_ref(&reply), json!([reply]));
        prompt
    }

    /// `count` turns of about 2 kB. Returns the prompts' ids.
    pub fn turns(&self, count: usize) -> Vec<String> {
        (0..count)
            .map(|turn| self.turn(&format!("{} step {turn}: {}", self.id, "keep the cache warm. ".repeat(100))))
            .collect()
    }

    /// An assistant message with these 1.x `parts` and this 2.x `content`.
    pub fn reply(&self, prompt: &str, parts: &[Value], content: Value) -> String {
        let tokens = json!({ "input": 100, "output": 20, "reasoning": 0, "cache": { "read": 5, "write": 0 } });
        let v1 = json!({ "role": "assistant", "parentID": prompt, "providerID": "local", "modelID": "mock", "finish": "stop", "cost": 0.25, "tokens": tokens });
        let v2 = json!({ "model": { "providerID": "local", "id": "mock" }, "content": content, "finish": "stop", "cost": 0.25, "tokens": tokens });
        self.message(v1, parts, Some(("assistant", v2)))
    }

    /// A compaction that keeps the messages from `tail` on. Returns its id.
    pub fn compact(&self, tail: Option<&str>) -> String {
        self.compaction(tail, json!({ "finish": "stop" }), json!({ "status": "completed" }))
    }

    /// A compaction whose 1.x summary and 2.x row have these fields, which say how it ended.
    pub fn compaction(&self, tail: Option<&str>, mut v1: Value, mut v2: Value) -> String {
        let summary = "## Goal\n- Keep the cache warm.";
        let mut marker = json!({ "type": "compaction", "auto": false });
        if let Some(tail) = tail {
            (marker["tail_start_id"], v2["metadata"]) = (tail.into(), json!({ "keepID": tail }));
        }
        (v2["summary"], v2["reason"]) = (summary.into(), "manual".into());
        let request = self.message(json!({ "role": "user" }), &[marker], Some(("compaction", v2)));
        (v1["role"], v1["mode"], v1["summary"], v1["parentID"]) =
            ("assistant".into(), "compaction".into(), true.into(), request.clone().into());
        self.message(v1, &[json!({ "type": "text", "text": summary })], None);
        request
    }

    /// One message, as `v1` with its `parts` and as the 2.x row of this type and data. Returns its id.
    pub fn message(&self, mut v1: Value, parts: &[Value], v2: Option<(&str, Value)>) -> String {
        let (database, number) = (self.database, self.count.replace(self.count.get() + 1));
        let (id, time) =
            (format!("msg_{}_{number:04}", self.id.trim_start_matches("ses_")), self.time - 10_000 + number);
        if database.has_v1 {
            v1["time"] = json!({ "created": time });
            database
                .insert("INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)", params![id, self.id, time, v1.to_string()]);
            self.event("message.updated.1", &v1);
            for (index, part) in parts.iter().enumerate() {
                database.insert(
                    "INSERT INTO part VALUES (?1, ?2, ?3, ?4, ?4, ?5)",
                    params![format!("prt_{}_{index}", &id[4..]), id, self.id, time, part.to_string()],
                );
                (0..4).for_each(|_| self.event("message.part.updated.1", part));
            }
        }
        if let Some((kind, mut data)) = v2.filter(|_| database.has_v2) {
            data["time"] = json!({ "created": time });
            database.insert(
                "INSERT INTO session_message VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6)",
                params![id, self.id, kind, number, time, data.to_string()],
            );
        }
        id
    }

    /// Adds to the event log, in the generation that keeps one.
    pub fn event(&self, kind: &str, data: &Value) {
        if self.database.logs_events {
            self.database.insert("UPDATE event_sequence SET seq = seq + 1 WHERE aggregate_id = ?1", [&self.id]);
            let sql = "INSERT INTO event SELECT printf('evt_%s_%06d', ?1, seq), ?1, seq, ?2, ?3 FROM event_sequence WHERE aggregate_id = ?1";
            self.database.insert(sql, params![self.id, kind, data.to_string()]);
        }
    }
}
