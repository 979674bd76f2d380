//! OpenCode's snapshots, and the Undo and Redo that depend on them.

mod config;
mod large;
mod limits;
mod locks;
mod off;
mod on;
mod orphans;
mod stores;
mod unseen;

use serde_json::{Value, json};

use crate::support::{ARCHIVE, CONFIG, DATA, DB, Database, Generation, OWN, Sandbox, actions};

const TREE: &str = "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";
const OFF: &str = r#"{"snapshot": false}"#;
const ENABLE: [&str; 2] = ["clean", "--snapshots=enable"];
const WORDS: &str = "The walrus is ready";

fn store(project: &str) -> String {
    format!("{DATA}/snapshot/{project}")
}

/// A turn that has changed a file, as each generation records it.
fn add_turn(session: &crate::support::Session, tree: &str) {
    let patch = json!({ "type": "patch", "hash": tree, "files": ["/work/app/notes.txt"] });
    let step = json!({
        "content": [{ "type": "text", "text": WORDS }],
        "snapshot": { "start": tree, "end": tree, "files": ["notes.txt"] },
    });
    session.message(json!({ "role": "assistant" }), &[patch], Some(("assistant", step)));
}

/// Snapshots are on, and `ses_a` changed a file so many days ago.
fn with_a_turn(generation: Generation, days: f64) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "{}");
    add_turn(&sandbox.create_database(generation).session("ses_a", "Tides", days), TREE);
    sandbox.write(store("app") + "/HEAD", "ref");
    sandbox.age(store("app"), days);
    sandbox
}

/// The rows that Undo works from, as `table|session|data`.
fn undo_rows(database: &Database) -> Vec<String> {
    let mut rows = Vec::new();
    for table in database.rows("SELECT name FROM sqlite_schema WHERE name IN ('part', 'session_message') ORDER BY 1") {
        rows.extend(database.rows(&format!("SELECT '{table}', session_id, data FROM {table} ORDER BY id")));
    }
    rows
}

fn armed_in(database: &Database) -> Vec<String> {
    let mut sessions = Vec::new();
    for row in undo_rows(database).iter().filter(|row| row.contains("notes.txt") || row.contains("\"snapshot\"")) {
        sessions.push(row.split('|').nth(1).unwrap().to_owned());
    }
    sessions.sort();
    sessions.dedup();
    sessions
}

/// The sessions whose Undo would act on files.
fn armed(sandbox: &Sandbox) -> Vec<String> {
    armed_in(&sandbox.database())
}

fn set_revert(sandbox: &Sandbox, revert: &Value) {
    sandbox.database().resume("ses_a", 0).set("revert", &revert.to_string());
}

/// `kind outcome` of each action that is about snapshots.
fn steps(pass: &Value) -> Vec<String> {
    let all = pass["actions"].as_array().unwrap().iter();
    let all = all.map(|action| format!("{} {}", action["kind"].as_str().unwrap(), action["outcome"].as_str().unwrap()));
    all.filter(|step| ["undo", "snapshots", "store"].iter().any(|word| step.contains(word))).collect()
}

/// Makes the store of `app` one that can be read whole, and that has these trees.
fn fill_store(sandbox: &Sandbox, trees: &[&str], days: f64) {
    sandbox.write(store("app") + "/objects/info/packs", "");
    for tree in trees {
        sandbox.write(format!("{}/objects/{}/{}", store("app"), &tree[..2], &tree[2..]), "tree");
    }
    sandbox.age(store("app"), days);
}
