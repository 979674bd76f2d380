//! Databases to damage, ways to damage them, and what `doctor` then finds.

use std::fs;

use serde_json::Value;

use crate::support::{DB, Database, Generation, Sandbox, system};

pub const PAGE: usize = 4096;
pub const REPAIR: [&str; 2] = ["doctor", "--repair"];

/// `ses_0` to `ses_5`, each with a prompt that has "needle N" and fills most of a page.
pub fn six_sessions(generation: Generation) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(generation);
    for number in 0..6 {
        let session = database.session(&format!("ses_{number}"), &format!("About {number}"), 100.0 + f64::from(number));
        session.turn(&format!("{} needle {number} {}", "hay ".repeat(10), "hay ".repeat(750)));
    }
    if matches!(generation, Generation::V2 | Generation::Upgraded) {
        database.execute("UPDATE event_sequence SET seq = 100");
    }
    if generation == Generation::Upgraded {
        finish_import(&database);
    }
    sandbox
}

pub fn finish_import(database: &Database) {
    database.execute(r#"INSERT OR IGNORE INTO kv VALUES ('migration.v1-v2', '{"phase":"completed"}', 0, 0)"#);
}

/// Replaces the event log with one event for each row, in the form of 1.19.
pub fn log_every_row(database: &Database) {
    database.execute(
        "DELETE FROM event;
         INSERT INTO event SELECT 'evt_' || id, owner, row_number() OVER (PARTITION BY owner) - 1, type, data FROM (
             SELECT id, id AS owner, 'session.created.1' AS type, json_object('info', json_object(
                 'id', id, 'projectID', project_id, 'slug', slug, 'directory', directory, 'title', title,
                 'version', version, 'time', json_object('created', time_created, 'updated', time_updated))) AS data
             FROM session
             UNION ALL SELECT id, session_id, 'message.updated.1',
                 json_object('info', json_set(data, '$.id', id, '$.sessionID', session_id)) FROM message
             UNION ALL SELECT id, session_id, 'message.part.updated.1', json_object('time', time_created, 'part',
                 json_set(data, '$.id', id, '$.sessionID', session_id, '$.messageID', message_id)) FROM part);
         UPDATE event_sequence SET seq = (SELECT max(seq) FROM event WHERE aggregate_id = event_sequence.aggregate_id)",
    );
}

/// Zeroes the leaf of `table` that has `text`.
pub fn zero_leaf(sandbox: &Sandbox, table: &str, text: &str) {
    let sql = format!("SELECT pageno FROM dbstat WHERE name = '{table}' AND pagetype = 'leaf'");
    let (leaves, image) = (sandbox.database().rows(&sql), image(sandbox));
    let mut starts = leaves.iter().map(|number| (number.parse::<usize>().unwrap() - 1) * PAGE);
    let start = starts.find(|start| has(&image[*start..start + PAGE], text)).unwrap();
    system::write_at(&sandbox.path(DB), &[0; PAGE], start as u64);
}

pub fn image(sandbox: &Sandbox) -> Vec<u8> {
    fs::read(sandbox.path(DB)).unwrap()
}

pub fn has(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

/// The text under `key` in each item of a list.
pub fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

pub fn kinds(sandbox: &Sandbox) -> Vec<String> {
    each(&sandbox.run(&["doctor", "--json"]).json()["findings"], "kind").into_iter().map(Into::into).collect()
}
