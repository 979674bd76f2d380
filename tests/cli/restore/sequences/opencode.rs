//! Stands in for OpenCode: it writes turns, each with marks that are found nowhere else, and upgrades the database.

use std::collections::BTreeMap;
use std::fs;
use std::sync::LazyLock;

use regex::Regex;
use rusqlite::params;
use serde_json::{Value, json};

use crate::support::{DAY, DB, Database, Generation, Sandbox, now};

/// The session that each piece of content is in, by its mark. Marks count up in the order of writing.
pub type Marks = BTreeMap<u32, String>;

/// The marks in a text.
pub fn marks_in(text: &str) -> Vec<u32> {
    static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"MARK(\d+)END").unwrap());
    MARK.captures_iter(text).map(|found| found[1].parse().unwrap()).collect()
}

pub fn is_2x(database: &Database) -> bool {
    database.connection.table_exists(Some("main"), "session_v2").unwrap()
}

/// The marks in the tables that OpenCode reads.
pub fn marks_of(database: &Database) -> Marks {
    let table = if is_2x(database) { "session_message" } else { "part" };
    let mut marks = Marks::new();
    for row in database.rows(&format!("SELECT session_id, data FROM {table}")) {
        let (session, data) = row.split_once('|').unwrap();
        marks.extend(marks_in(data).into_iter().map(|mark| (mark, session.to_owned())));
    }
    marks
}

/// OpenCode's clock and counters, which no backup turns back.
pub struct OpenCode {
    start: i64,
    count: u32,
}

impl OpenCode {
    pub fn new() -> Self {
        Self { start: now() - 100 * DAY, count: 0 }
    }

    fn time(&self) -> i64 {
        self.start + i64::from(self.count) * 1000
    }

    /// A new mark, followed by enough to spread the rows over several pages.
    fn text(&mut self, length: usize) -> String {
        self.count += 1;
        format!("MARK{}END{}", self.count, "A".repeat(length))
    }

    /// Starts the session unless it is there.
    pub fn open(&self, database: &Database, session: &str) {
        let table = if is_2x(database) { "session_v2" } else { "session" };
        database.execute(&format!(
            "INSERT OR IGNORE INTO project (id, worktree, time_created, time_updated, sandboxes)
             VALUES ('app', '/work/app', 0, 0, '[]');
             INSERT OR IGNORE INTO {table} (id, project_id, slug, directory, title, version, time_created, time_updated)
             VALUES ('{session}', 'app', 'slug', '/work/app', 'About {session}', '1', {time}, {time})",
            time = self.time()
        ));
    }

    /// A prompt with an image of each of these sizes, and its reply.
    pub fn turn(&mut self, database: &Database, session: &str, images: &[usize]) {
        let text = self.text(900);
        let mut parts = vec![json!({ "type": "text", "text": text })];
        let mut files = Vec::new();
        for size in images {
            let data = self.text(*size);
            parts.push(json!({ "type": "file", "mime": "image/png", "url": format!("data:image/png;base64,{data}") }));
            files.push(json!({ "mime": "image/png", "data": data }));
        }
        let prompt = if is_2x(database) {
            self.message_2x(database, session, "user", json!({ "text": text, "files": files }))
        } else {
            self.message_1x(database, session, json!({ "role": "user" }), &parts)
        };
        let reply = json!({ "type": "text", "text": self.text(900) });
        if is_2x(database) {
            self.message_2x(database, session, "assistant", json!({ "content": [reply], "finish": "stop" }));
        } else {
            let info = json!({ "role": "assistant", "parentID": prompt, "finish": "stop" });
            self.message_1x(database, session, info, &[json!({ "type": "step-start" }), reply]);
        }
    }

    pub fn compact(&mut self, database: &Database, session: &str) {
        if is_2x(database) {
            let data = json!({ "status": "completed", "reason": "manual", "summary": "So far" });
            self.message_2x(database, session, "compaction", data);
            return;
        }
        let request = self.message_1x(database, session, json!({ "role": "user" }), &[json!({ "type": "compaction" })]);
        let info = json!({ "role": "assistant", "parentID": request, "summary": true, "finish": "stop" });
        self.message_1x(database, session, info, &[json!({ "type": "text", "text": "So far" })]);
    }

    /// Returns the id for a new message, and gives it its times.
    fn begin_message(&mut self, database: &Database, session: &str, data: &mut Value) -> String {
        self.count += 1;
        data["time"] = json!({ "created": self.time(), "completed": self.time() });
        let table = if is_2x(database) { "session_v2" } else { "session" };
        database.execute(&format!("UPDATE {table} SET time_updated = {} WHERE id = '{session}'", self.time()));
        format!("msg_{:026}", self.count)
    }

    fn message_1x(&mut self, database: &Database, session: &str, mut info: Value, parts: &[Value]) -> String {
        let id = self.begin_message(database, session, &mut info);
        let insert = |sql: &str, values: &[&dyn rusqlite::ToSql]| database.connection.execute(sql, values).unwrap();
        insert("INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)", params![id, session, self.time(), info.to_string()]);
        for (index, part) in parts.iter().enumerate() {
            let values = params![format!("prt_{id}_{index}"), id, session, self.time(), part.to_string()];
            insert("INSERT INTO part VALUES (?1, ?2, ?3, ?4, ?4, ?5)", values);
        }
        if database.connection.table_exists(Some("main"), "event").unwrap() {
            let values = params![format!("evt_{id}"), session, next_number(database, session)];
            insert("INSERT INTO event VALUES (?1, ?2, ?3, 'session.next.step.ended.1', '{}')", values);
        }
        id
    }

    fn message_2x(&mut self, database: &Database, session: &str, kind: &str, mut data: Value) -> String {
        let id = self.begin_message(database, session, &mut data);
        let values = params![id, session, kind, next_number(database, session), self.time(), data.to_string()];
        database.connection.execute("INSERT INTO session_message VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6)", values).unwrap();
        id
    }
}

/// OpenCode trusts this counter, so its write fails if a restore has left the counter behind.
fn next_number(database: &Database, session: &str) -> i64 {
    database.number(&format!(
        "INSERT INTO event_sequence (aggregate_id, seq) VALUES ('{session}', 0)
         ON CONFLICT DO UPDATE SET seq = seq + 1 + seq % 2 RETURNING seq"
    ))
}

/// The first start of 2.x: it keeps the tables of 1.x, and imports their sessions.
pub fn upgrade(sandbox: &Sandbox) {
    let old = sandbox.outside("old.db");
    sandbox.database().execute("PRAGMA wal_checkpoint(TRUNCATE)");
    fs::rename(sandbox.path(DB), &old).unwrap();
    let database = sandbox.create_database(Generation::Upgraded);
    database.connection.execute("ATTACH ?1 AS old", [old.to_str().unwrap()]).unwrap();
    let session = "id, project_id, slug, directory, title, version, time_created, time_updated";
    let project = "id, worktree, time_created, time_updated, sandboxes";
    database.execute(&format!(
        r#"INSERT INTO project ({project}) SELECT {project} FROM old.project;
        INSERT INTO session ({session}) SELECT {session} FROM old.session;
        INSERT INTO session_v2 ({session}) SELECT {session} FROM old.session;
        INSERT INTO message SELECT * FROM old.message;
        INSERT INTO part SELECT * FROM old.part;
        DETACH old;
        WITH imported AS (
            SELECT *, data -> 'time' AS time,
                (SELECT group_concat(data ->> 'text', char(10, 10)) FROM part WHERE message_id = message.id) AS text,
                (SELECT json_group_array(json_object('mime', 'image/png', 'data', substr(data ->> 'url', 23)))
                 FROM part WHERE message_id = message.id AND data ->> 'type' = 'file') AS files,
                CASE WHEN EXISTS (SELECT 1 FROM part WHERE message_id = message.id AND data ->> 'type' = 'compaction')
                     THEN 'compaction' ELSE data ->> 'role' END AS kind
            FROM message WHERE data ->> 'summary' IS NULL)
        INSERT INTO session_message
        SELECT id, session_id, kind, row_number() OVER (PARTITION BY session_id ORDER BY time_created) - 1,
            time_created, time_updated, CASE kind
                WHEN 'user' THEN json_object('text', text, 'files', json(files), 'time', json(time))
                WHEN 'compaction' THEN json_object('status', 'completed', 'summary', 'So far', 'time', json(time))
                ELSE json_object('content', json_array(json_object('type', 'text', 'text', text)), 'time', json(time))
            END FROM imported;
        INSERT INTO event_sequence (aggregate_id, seq) SELECT session_id, max(seq) FROM session_message GROUP BY 1;
        INSERT OR REPLACE INTO kv VALUES ('migration.v1-v2', '{{"phase":"completed"}}', 0, 0)"#
    ));
    fs::remove_file(old).unwrap();
}
