//! `--max-diff-size` takes the copies of files that tool calls store for the screen, and no edit changes another byte.

use serde_json::{Value, json};

use crate::support::damage::{finish_import, six_sessions};
use crate::support::{DB, Generation, OWN, Sandbox};

const STRIP: [&str; 3] = ["clean", "--max-diff-size", "10kB"];

fn file_copy(kilobytes: usize) -> String {
    "COPY line\n".repeat(kilobytes * 100)
}

fn call(status: &str, metadata: &Value) -> Value {
    json!({ "type": "tool", "id": "call", "state": { "status": status, "output": "Done", "metadata": metadata } })
}

/// A home whose `ses_1` has one reply with these calls, in every generation's tables.
fn with_calls(generation: Generation, calls: &[Value]) -> Sandbox {
    let sandbox = six_sessions(generation);
    sandbox.database().resume("ses_1", 10).reply("msg_1_0000", calls, json!(calls));
    sandbox.run(&["clean"]).success();
    sandbox
}

/// The calls of that reply, as each generation in the database has them now.
fn stored_calls(sandbox: &Sandbox) -> Vec<Value> {
    let database = sandbox.database();
    let has = |table| database.connection.table_exists(Some("main"), table).unwrap();
    let mut lists = Vec::new();
    if has("session") {
        lists.extend(database.rows("SELECT json_group_array(json(data)) FROM part WHERE message_id = 'msg_1_0010'"));
    }
    if has("session_v2") {
        lists.extend(database.rows("SELECT data -> 'content' FROM session_message WHERE id = 'msg_1_0010'"));
    }
    assert!(!lists.is_empty());
    lists.iter().map(|list| serde_json::from_str(list).unwrap()).collect()
}

/// The metadata that each kind of tool stores, and what is to be left of it.
fn metadata_of_each_tool() -> Vec<(Value, Value)> {
    let (large, medium) = (file_copy(40), file_copy(6));
    let problems = json!({ "/a.ts": vec![json!({ "message": medium }); 3] });
    vec![
        (
            json!({ "diff": "-a\n+b", "filediff": { "file": "a", "before": medium, "after": medium, "additions": 1 } }),
            json!({ "diff": "-a\n+b", "filediff": { "file": "a", "additions": 1 } }),
        ),
        (
            json!({ "diff": large, "diagnostics": problems, "filediff": { "file": "a", "patch": large } }),
            json!({ "diagnostics": {}, "filediff": { "file": "a" } }),
        ),
        (
            json!({ "files": [{ "file": "a", "patch": large }, { "file": "b", "diff": large, "before": large, "after": "" }] }),
            json!({ "files": [{ "file": "a", "patch": "" }, { "file": "b", "diff": "" }] }),
        ),
        (
            json!({ "preview": "1", "loaded": ["AGENTS.md"], "display": { "type": "file", "text": large } }),
            json!({ "preview": "1", "loaded": ["AGENTS.md"] }),
        ),
        (json!({ "output": large, "exit": 0 }), json!({ "exit": 0 })),
        (json!({ "results": [{ "diff": large }] }), json!({ "results": [{}] })),
    ]
}

#[test]
fn the_copies_go_until_the_restore_and_the_names_and_counts_stay() {
    let (whole, stripped): (Vec<_>, Vec<_>) = metadata_of_each_tool()
        .iter()
        .map(|(whole, stripped)| (call("completed", whole), call("completed", stripped)))
        .unzip();
    for generation in Generation::ALL {
        let sandbox = with_calls(generation, &whole);
        let (before, export) = (sandbox.database().tables(), sandbox.run(&["export", "ses_1"]).success().stdout);
        sandbox.run(&["scan"]).success().says("--max-diff-size");

        sandbox.run(&STRIP).success();

        for calls in stored_calls(&sandbox) {
            assert_eq!(calls, json!(stripped), "{generation:?}");
        }
        sandbox.run(&STRIP).success().says("Nothing to clean");
        assert_eq!(sandbox.run(&["export", "ses_1"]).success().stdout, export);
        // A lower limit edits the same rows again.
        sandbox.run(&["clean", "--max-diff-size", "2B"]).success();
        assert!(!format!("{:?}", stored_calls(&sandbox)).contains("+b"));
        sandbox.run(&["restore", "ses_1"]).success();
        assert_eq!(sandbox.database().tables(), before, "{generation:?}");
    }
}

#[test]
fn what_the_model_may_be_sent_and_what_is_not_known_stays() {
    let large = file_copy(40);
    let calls = [
        call("error", &json!({ "interrupted": true, "output": large })),
        call("running", &json!({ "diff": large })),
        call("completed", &json!({ "todos": large, "files": [large], "diagnostics": large })),
        call("completed", &json!({ "diff": file_copy(8), "answers": large })),
        json!({ "type": "text", "text": "Hello", "metadata": { "diff": large } }),
    ];
    for generation in [Generation::V1_19, Generation::V2] {
        with_calls(generation, &calls).run(&STRIP).success().says("Nothing to clean");
    }
}

#[test]
fn many_small_copies_count_together_and_the_largest_go_first() {
    let files = |sizes: [usize; 3]| json!({ "files": sizes.map(|size| json!({ "patch": file_copy(size) })) });
    let sandbox = with_calls(Generation::V2, &[call("completed", &files([4, 7, 3]))]);

    sandbox.run(&STRIP).success();

    assert_eq!(stored_calls(&sandbox), [json!([call("completed", &files([4, 0, 3]))])]);
}

#[test]
fn the_new_tables_are_stripped_in_the_pass_that_drops_the_old_copy() {
    let mut edit = call("completed", &json!({ "diff": file_copy(40) }));
    edit["callID"] = "call".into();
    let sandbox = with_calls(Generation::Upgraded, &[edit]);
    finish_import(&sandbox.database());

    sandbox.run(&[&STRIP[..], &["--drop-imported"]].concat()).success();

    assert_eq!(sandbox.database().number("SELECT count(*) FROM part WHERE session_id = 'ses_1'"), 0);
    assert!(!format!("{:?}", sandbox.database().tables()).contains("COPY"));
}

#[test]
fn what_was_stripped_before_an_upgrade_comes_back_into_the_new_tables() {
    let (whole, stripped) = (json!({ "diff": file_copy(40) }), json!({}));
    let old = with_calls(Generation::V1_3, &[call("completed", &whole)]);
    old.run(&STRIP).success();
    let upgraded = with_calls(Generation::Upgraded, &[call("completed", &stripped)]);
    let database = upgraded.database();
    // An import keeps the rows of 1.x as they are.
    database.connection.execute("ATTACH ?1 AS old", [old.path(DB).to_str()]).unwrap();
    database.execute("UPDATE part SET data = (SELECT data FROM old.part AS its WHERE its.id = part.id)");
    drop(database);
    std::fs::remove_dir_all(upgraded.path(OWN)).unwrap();
    std::fs::rename(old.path(OWN), upgraded.path(OWN)).unwrap();

    upgraded.run(&["restore", "ses_1"]).success();

    assert_eq!(stored_calls(&upgraded)[1][0]["state"]["metadata"], whole);
}

/// Each row has white space, escapes, half of an emoji and a number that would not survive being encoded again.
#[test]
fn no_rule_changes_another_byte_of_a_row() {
    const ODD: &str = r#""odd" : [ 1.50, 1e3, "\u00e9\/\ud83d" ]"#;
    const NOTE: &str = "[The attachment a.png was too large, and opencode-janitor has removed it.]";
    let large = "QUJD".repeat(5000);
    let file = format!(r#"{{"name": "a.png", "url": "{large}"}}"#);
    let tool = r#""type": "tool", "state": { "status": "completed", "#;
    let cases = [
        (
            "--max-diff-size=1kB",
            "part",
            format!(r#"{tool}"metadata": {{ "diff": "{large}", {ODD} }} }}"#),
            format!(r#"{tool}"metadata": {{ {ODD} }} }}"#),
        ),
        (
            "--max-diff-size=1kB",
            "message",
            format!(r#""role": "user", "summary": {{ "diffs": [ "{large}" ] }}"#),
            r#""role": "user", "summary": { "diffs": [] }"#.to_owned(),
        ),
        (
            "--trim-compacted",
            "part",
            format!(r#"{tool}"output": "{large}", "time": {{ "compacted": 1 }} }}"#),
            format!(r#"{tool}"output": "", "time": {{ "compacted": 1 }} }}"#),
        ),
        (
            "--max-attachment-size=1kB",
            "part",
            format!(r#"{tool}"output": "\u00e9\u0000\ud83d", "attachments": [ {file}, {{ {ODD} }} ] }}"#),
            format!(r#"{tool}"output": "\u00e9\u0000\ud83d\n{NOTE}", "attachments": [ {{ {ODD} }} ] }}"#),
        ),
        (
            "--max-attachment-size=1kB",
            "session_message",
            format!(r#""text": "\u00e9\ud83d", "files": [ {file} ]"#),
            format!(r#""text": "\u00e9\ud83d\n{NOTE}", "files": [  ]"#),
        ),
    ];
    for (rule, table, before, after) in cases {
        let sandbox = six_sessions(if table == "session_message" { Generation::V2 } else { Generation::V1_3 });
        let row = |members| format!("{{ {ODD}, {members} }}");
        let stored = || sandbox.database().rows(&format!("SELECT data FROM {table} WHERE rowid = 1"));
        sandbox.database().execute(&format!("UPDATE {table} SET data = '{}' WHERE rowid = 1", row(&before)));

        sandbox.run(&["clean", rule]).success();
        assert_eq!(stored(), [row(&after)], "{rule} in {table}");

        sandbox.run(&["restore", "ses_0"]).success();
        assert_eq!(stored(), [row(&before)], "{rule} in {table}");
    }
}
