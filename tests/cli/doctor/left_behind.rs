//! Sessions that OpenCode no longer reads, in legacy JSON or from before the upgrade, come back with one command.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::damage::{each, finish_import, kinds, six_sessions};
use crate::support::{DATA, Generation, OWN, Sandbox};

/// With an empty file and one of zeros, as a crash leaves them.
fn add_legacy_session(sandbox: &Sandbox) {
    let time = json!({ "created": 1_700_000_000_000_i64 });
    let session =
        json!({ "id": "ses_j", "directory": "/work/old", "title": "Only in JSON", "version": "1", "time": time });
    let files = [
        ("session/old/ses_j", session.to_string()),
        ("message/ses_j/msg_1", json!({ "id": "msg_1", "role": "user", "time": time }).to_string()),
        ("part/msg_1/prt_1", json!({ "id": "prt_1", "type": "text", "text": "the walrus plan" }).to_string()),
        ("part/msg_1/prt_2", String::new()),
        ("message/ses_j/msg_2", "\0".repeat(80)),
        ("part/msg_2/prt_3", json!({ "id": "prt_3", "type": "text", "text": "and its tusks" }).to_string()),
    ];
    for (name, text) in files {
        sandbox.write(format!("{DATA}/storage/{name}.json"), text);
    }
}

fn upgrade(sandbox: &Sandbox) -> Sandbox {
    let upgraded = Sandbox::new();
    finish_import(&upgraded.create_database(Generation::Upgraded));
    std::fs::rename(sandbox.path(OWN), upgraded.path(OWN)).unwrap();
    upgraded
}

#[test]
fn legacy_json_is_listed_read_and_exported_past_its_damaged_files() {
    let sandbox = Sandbox::new();
    add_legacy_session(&sandbox);

    assert_eq!(each(&sandbox.json(&["sessions"])["sessions"], "title"), ["Only in JSON"]);
    assert_eq!(each(&sandbox.json(&["search", "tusks"])["hits"], "session"), ["ses_j"]);
    assert_snapshot!(sandbox.run(&["show", "ses_j", "--dump", "--all"]).success().shown());
    let export = sandbox.run(&["export", "ses_j"]).success().says("2 files of its legacy JSON cannot be read").json();
    assert_eq!(export["messages"][0]["parts"][0]["text"], "the walrus plan");
    assert_eq!(export["info"]["projectID"], "old");
    sandbox.run(&["restore", "ses_j"]).exits_with(1).says("start OpenCode once");
}

#[test]
fn legacy_json_is_named_and_restored_into_any_generation_and_its_files_stay() {
    for generation in Generation::ALL {
        let sandbox = six_sessions(generation);
        add_legacy_session(&sandbox);
        assert_eq!(kinds(&sandbox), ["only-in-legacy-json"]);
        sandbox.run(&["clean", "--older-than", "1d", "--drop-imported"]).success();

        sandbox.run(&["restore", "Only in JSON"]).success().says("Restored 1 session.");

        assert_eq!(sandbox.database().message_ids("ses_j"), ["msg_1", "msg_2"], "{generation:?}");
        assert!(format!("{:?}", sandbox.database().tables()).contains("and its tusks"));
        assert_eq!(kinds(&sandbox), [""; 0]);
        assert!(sandbox.has(format!("{DATA}/storage/part/msg_1/prt_1.json")));
    }
}

#[test]
fn a_stranded_session_comes_over_with_its_subagent_and_no_other_row_changes() {
    let sandbox = six_sessions(Generation::Upgraded);
    sandbox.database().resume("ses_2", 0).set("parent_id", "ses_1");
    sandbox.database().execute("PRAGMA foreign_keys = ON; DELETE FROM session_v2 WHERE id IN ('ses_1', 'ses_2')");
    let others = || {
        let mut tables = sandbox.database().tables();
        for table in ["session_v2", "session_message", "event_sequence"] {
            tables.get_mut(table).unwrap().retain(|row| !row.contains("ses_1") && !row.contains("ses_2"));
        }
        tables
    };
    let before = others();

    assert_snapshot!("stranded", sandbox.run(&["doctor"]).success().shown());
    sandbox.list_each();
    assert_snapshot!("brought_over", sandbox.run(&["restore", "ses_1"]).success().shown());

    assert_eq!(sandbox.database().message_ids("ses_2"), ["msg_2_0000", "msg_2_0001"]);
    assert_eq!(others(), before);
    assert_eq!(kinds(&sandbox), [""; 0]);
}

#[test]
fn an_import_that_is_under_way_strands_nothing() {
    let sandbox = six_sessions(Generation::Upgraded);
    sandbox.database().execute("PRAGMA foreign_keys = ON; DELETE FROM session_v2; DELETE FROM kv");

    assert_eq!(kinds(&sandbox), [""; 0]);
    sandbox.run(&["restore", "ses_1"]).exits_with(1);
}

#[test]
fn a_session_that_was_trimmed_and_then_deleted_under_1x_comes_back_whole_in_2x() {
    let old = six_sessions(Generation::V1_19);
    let database = old.database();
    let session = database.resume("ses_1", 10);
    session.compact(None);
    session.turn("after the summary");
    database.execute("UPDATE message SET data = json_set(data, '$.time.completed', 1) WHERE data ->> 'summary'");
    drop(database);
    old.run(&["clean", "--trim-compacted"]).success();
    old.run(&["delete", "--yes", "ses_1"]).success();
    let sandbox = upgrade(&old);

    sandbox.run(&["restore", "ses_1"]).success();

    let rows = sandbox.database().rows("SELECT type FROM session_message ORDER BY seq");
    assert_eq!(rows, ["user", "assistant", "compaction", "user", "assistant"]);
    assert_eq!(each(&sandbox.json(&["search", "needle 1"])["hits"], "session"), ["ses_1"]);
    assert_eq!(sandbox.json(&["sessions", "--archived"])["sessions"], json!([]));
    assert_eq!(sandbox.database().tables()["session_v2"].len(), 1);
}
