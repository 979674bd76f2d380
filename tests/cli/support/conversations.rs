//! Conversations and export files for `search`, `show` and `export`.

use serde_json::{Value, json};

use crate::support::{Database, Generation, Sandbox, Session};

pub const COMMAND: &str = "psql -c \"select 1\"\necho done";

/// A call of the shell tool in the shape of each generation.
pub fn run_command(session: &Session, prompt: &str, command: &str, output: &str) -> String {
    let input = json!({ "command": command });
    let v1 = json!({ "status": "completed", "input": input, "output": output });
    let v2 = json!({ "status": "completed", "input": input, "content": [{ "type": "text", "text": output }] });
    let part = json!({ "type": "tool", "tool": "bash", "state": v1 });
    session.reply(prompt, &[part], json!([{ "type": "tool", "name": "bash", "state": v2 }]))
}

/// `ses_queue` has a decision that its compaction dropped: the context starts at message 3. `ses_other` is newer.
pub fn add_sessions(database: &Database) {
    let session = database.session("ses_queue", "Pick a queue", 200.0);
    let prompt = session.turn("We use Postgres for the queue, not Redis. Привет!");
    run_command(&session, &prompt, COMMAND, "postgres 17 is ready in /var/lib/pgdata");
    session.compact(Some(&session.turn("Now add retries.")));
    session.turn("Why postgres?");
    database.session("ses_other", "Tune the cache", 1.0).turn("Is postgres slow?");
}

pub fn home(generation: Generation) -> Sandbox {
    let sandbox = Sandbox::new();
    add_sessions(&sandbox.create_database(generation));
    sandbox
}

/// `session#index field` of each hit, with a `<` before the tail.
pub fn places(found: &Value) -> Vec<String> {
    let place = |hit: &Value| {
        let [session, field] = ["session", "field"].map(|key| hit[key].as_str().unwrap());
        format!("{session}#{} {field}{}", hit["index"], if hit["before_tail"] == true { " <" } else { "" })
    };
    found["hits"].as_array().unwrap().iter().map(place).collect()
}

/// Writes a file beside the home, where the binary runs, and returns its name.
pub fn save<'a>(sandbox: &Sandbox, name: &'a str, contents: impl AsRef<[u8]>) -> &'a str {
    std::fs::write(sandbox.outside(name), contents).unwrap();
    name
}

/// A 1.x export of messages that are each `(info, parts)`, with ids `m0`, `m1` and so on, a minute apart.
pub fn export_of(messages: Vec<(Value, Value)>) -> Value {
    let message = |(index, (mut info, parts)): (i64, (Value, Value))| {
        (info["id"], info["time"]) =
            (json!(format!("m{index}")), json!({ "created": 1_772_323_200_000 + index * 60_000 }));
        json!({ "info": info, "parts": parts })
    };
    let messages: Vec<_> = (0..).zip(messages).map(message).collect();
    json!({ "info": { "id": "ses_file", "title": "From a file", "directory": "/work/app" }, "messages": messages })
}

pub fn user(text: &str) -> (Value, Value) {
    (json!({ "role": "user" }), json!([{ "type": "text", "text": text }]))
}

pub fn answer(text: &str) -> (Value, Value) {
    let info = json!({ "role": "assistant", "providerID": "local", "modelID": "mock", "finish": "stop", "cost": 0.5 });
    (info, json!([{ "type": "text", "text": text }]))
}

pub fn request(tail: &str) -> (Value, Value) {
    (json!({ "role": "user" }), json!([{ "type": "compaction", "auto": true, "tail_start_id": tail }]))
}

pub fn summary(request: &str, text: &str) -> (Value, Value) {
    let (mut info, parts) = answer(text);
    (info["summary"], info["mode"], info["parentID"]) = (json!(true), json!("compaction"), json!(request));
    (info, parts)
}
