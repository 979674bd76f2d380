//! Sessions that 1.19 has made through its `/api` routes, whose messages are in `session_message`.

use serde_json::{Value, json};

use crate::support::{DAY, Database, Generation, Sandbox, now};

/// A session of 100 days ago with a prompt and a picture, a reply with a tool call, a compaction and one more prompt.
fn api_session() -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_19);
    database.session("ses_today", "Today", 0.0).turn("Hello");
    database.session("ses_api", "Through the API", 100.0);

    let picture = json!({ "uri": format!("data:image/png;base64,{}", "A".repeat(40_000)), "mime": "image/png", "name": "buoy.png" });
    let state = json!({ "status": "completed", "input": { "command": "tides" }, "content": [{ "type": "text", "text": "High water at noon" }] });
    let reply = json!({
        "agent": "build",
        "model": { "providerID": "local", "id": "mock" },
        "content": [{ "type": "text", "text": "Looking it up." }, { "type": "tool", "id": "call_1", "name": "bash", "state": state }],
        "cost": 0.5,
        "tokens": { "input": 70, "output": 7, "reasoning": 0, "cache": { "read": 0, "write": 0 } },
    });
    add(&database, 1, "agent-switched", json!({ "agent": "build" }));
    add(&database, 2, "user", json!({ "text": "When is the tide?", "files": [picture] }));
    add(&database, 3, "assistant", reply);
    add(&database, 4, "compaction", json!({ "reason": "auto", "summary": "Tides were settled.", "recent": "" }));
    add(&database, 6, "user", json!({ "text": "And the fog?" }));
    sandbox
}

fn time_of(seq: i64) -> i64 {
    (now() / DAY - 101) * DAY + seq
}

fn add(database: &Database, seq: i64, kind: &str, mut data: Value) {
    let time = time_of(seq);
    data["time"] = json!({ "created": time });
    database.execute(&format!(
        "INSERT INTO session_message VALUES ('msg_api_{seq}', 'ses_api', '{kind}', {seq}, {time}, {time}, '{data}')"
    ));
}

/// Each message of the session's export, as its role and the text of its first part.
fn exported(sandbox: &Sandbox) -> Vec<String> {
    let export = sandbox.run(&["export", "ses_api"]).success().json();
    let line = |message: &Value| {
        let text = message["parts"][0]["text"].as_str().unwrap_or_default();
        format!("{}: {text}", message["info"]["role"].as_str().unwrap())
    };
    export["messages"].as_array().unwrap().iter().map(line).collect()
}

const WHOLE: [&str; 5] = [
    "user: When is the tide?",
    "assistant: Looking it up.",
    "user: ",
    "assistant: Tides were settled.",
    "user: And the fog?",
];

#[test]
fn they_are_listed_searched_shown_and_exported_also_from_the_archive() {
    let sandbox = api_session();
    assert_eq!(sandbox.json(&["sessions", "API"])["sessions"][0]["messages"], 4);
    let before = sandbox.database().tables();

    for _live_and_archived in 0..2 {
        sandbox.run(&["search", "High water"]).success().says("Through the API");
        sandbox.run(&["show", "ses_api", "--dump", "--all"]).success().says("When is the tide?").says("buoy.png");
        assert_eq!(exported(&sandbox), WHOLE);
        sandbox.run(&["delete", "--yes", "ses_api"]);
    }

    assert_eq!(sandbox.database().session_ids(), ["ses_today"]);
    sandbox.run(&["sessions", "--archived"]).success().says("0.50");
    sandbox.run(&["restore", "ses_api"]).success();
    assert_eq!(sandbox.database().tables()["session_message"], before["session_message"]);
}

#[test]
fn ordinary_messages_of_the_same_session_come_among_them_by_their_time() {
    let sandbox = api_session();
    let time = time_of(5);
    sandbox.database().execute(&format!(
        r#"INSERT INTO message VALUES ('msg_tui', 'ses_api', {time}, {time}, '{{"role":"user"}}');
           INSERT INTO part VALUES ('prt_tui', 'msg_tui', 'ses_api', {time}, {time}, '{{"type":"text","text":"Typed"}}')"#
    ));

    assert_eq!(exported(&sandbox), [&WHOLE[..4], &["user: Typed"], &WHOLE[4..]].concat());
}

#[test]
fn no_rule_takes_them_for_empty_or_trims_them() {
    let sandbox = api_session();
    sandbox.database().session("ses_older", "Older", 200.0).turn("Hello");
    let before = sandbox.database().tables();

    // An empty session would not count as one of the last two.
    sandbox.run(&["clean", "--older-than", "30d", "--keep-last", "2", "--trim-compacted"]).success();

    assert_eq!(sandbox.database().session_ids(), ["ses_api", "ses_today"]);
    assert_eq!(sandbox.database().tables()["session_message"], before["session_message"]);
}

#[test]
fn an_archived_attachment_is_still_exported() {
    let sandbox = api_session();
    sandbox.run(&["clean", "--max-attachment-size", "1kB"]).success();

    assert_eq!(sandbox.database().number("SELECT count(*) FROM session_message WHERE data LIKE '%AAAA%'"), 0);
    assert!(sandbox.run(&["export", "ses_api"]).success().stdout.contains(&"A".repeat(40_000)));
}

#[test]
fn one_that_was_archived_before_the_upgrade_comes_back_with_its_messages() {
    let sandbox = api_session();
    sandbox.run(&["delete", "--yes", "ses_api"]).success();
    std::fs::remove_file(sandbox.path(".local/share/opencode/opencode.db")).unwrap();
    drop(sandbox.create_database(Generation::V2));

    sandbox.run(&["restore", "ses_api"]).success();

    let types = sandbox.database().rows("SELECT type FROM session_message ORDER BY seq");
    assert_eq!(types, ["user", "assistant", "compaction", "user"]);
}
