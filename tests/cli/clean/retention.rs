//! The content rules: what each takes, and what protects a session from it.

use std::fs;

use serde_json::{Value, json};

use crate::support::{DATA, DB, Database, Generation, Sandbox, actions};

/// The sessions that are left after a pass with `flags`.
fn survivors(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    sandbox.run(&[&["clean"], flags].concat()).success();
    let database = sandbox.database();
    database.tables();
    database.session_ids()
}

fn edit_a_file(database: &Database, id: &str, project: &str) {
    let session = database.session(id, "Edit", 50.0);
    session.set("project_id", project);
    let prompt = session.turn("edit the notes");
    session.reply(&prompt, &[json!({ "type": "patch", "hash": "abc", "files": ["/work/notes.txt"] })], json!([]));
}

fn armed(sandbox: &Sandbox) -> Vec<String> {
    sandbox.database().rows("SELECT session_id FROM part WHERE json_array_length(data, '$.files') > 0 ORDER BY 1")
}

#[test]
fn a_trim_takes_exactly_what_resume_no_longer_reads() {
    for generation in Generation::ALL {
        let sandbox = Sandbox::new();
        let database = sandbox.create_database(generation);
        let with_tail = database.session("ses_tail", "", 2.0);
        with_tail.turns(2);
        with_tail.compact(None);
        let tail = with_tail.turns(3).remove(1);
        with_tail.compact(Some(&tail));
        with_tail.compaction(
            Some(&with_tail.turn("later")),
            json!({ "finish": "error", "error": { "name": "x" } }),
            json!({ "status": "failed" }),
        );
        let without = database.session("ses_plain", "", 2.0);
        without.turns(2);
        let marker = without.compact(None);
        let from = |session: &str, first: &str| {
            database.message_ids(session).into_iter().skip_while(|id| id != first).collect::<Vec<_>>()
        };
        let expected = [from("ses_tail", &tail), from("ses_plain", &marker)];
        drop(database);

        survivors(&sandbox, &["--trim-compacted"]);

        assert_eq!(["ses_tail", "ses_plain"].map(|id| sandbox.database().message_ids(id)), expected, "{generation:?}");
    }
}

#[test]
fn a_trim_never_cuts_where_resume_might_read_on() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::Upgraded);
    let (finished, completed) = (json!({ "finish": "stop" }), json!({ "status": "completed" }));
    let cases = [
        ("failed", None, json!({ "finish": "stop", "error": { "name": "x" } }), json!({ "status": "failed" })),
        ("unfinished", None, json!({}), json!({ "status": "running" })),
        ("native", None, json!({ "finish": "" }), json!({ "status": "completed", "native": { "messages": [] } })),
        ("provider", None, json!({}), json!({ "status": "completed", "providerContext": {} })),
        ("lost", Some("msg_nowhere"), finished.clone(), completed.clone()),
        ("reverted", None, finished.clone(), completed.clone()),
        ("kept", None, finished.clone(), completed.clone()),
        ("titled", None, finished, completed),
    ];
    for (name, tail, v1, v2) in cases {
        let session = database.session(&format!("ses_{name}"), name, 2.0);
        session.turns(2);
        session.compaction(tail, v1, v2);
    }
    database.resume("ses_reverted", 99).set("revert", r#"{"messageID":"msg_reverted_0002"}"#);
    drop(database);

    sandbox
        .run(&["clean", "--trim-compacted", "--keep", "ses_kept", "--keep-title", "TITL*"])
        .success()
        .says("Nothing to clean.");
}

#[test]
fn output_that_opencode_marked_and_oversized_patches_are_cleared_and_the_rest_of_the_row_stays() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_15);
    let session = database.session("ses_a", "", 2.0);
    let tool = |time: Value| json!({ "type": "tool", "state": { "status": "completed", "output": "long output", "time": time } });
    for patch in ["x".repeat(5000), "small".into()] {
        let prompt = session.message(
            json!({ "role": "user", "summary": { "title": "CUT", "diffs": [{ "patch": patch }] } }),
            &[],
            None,
        );
        session.reply(&prompt, &[tool(json!({ "compacted": 5 })), tool(json!({ "end": 5 }))], json!([]));
    }
    database.execute(r"UPDATE message SET data = replace(data, 'CUT', 'cut \ud83d'); INSERT INTO part VALUES ('prt_x', 'msg_a_0000', 'ses_a', 0, 0, 'compacted { patch')");
    let before = database.tables();
    drop(database);
    sandbox.write(format!("{DATA}/storage/session_diff/ses_a.json"), "x".repeat(5000));

    survivors(&sandbox, &["--trim-compacted", "--max-diff-size", "1KB"]);

    let after = sandbox.database().tables();
    let big = format!(r#"[{{"patch":"{}"}}]"#, "x".repeat(5000));
    assert_eq!(after["message"], before["message"].iter().map(|row| row.replace(&big, "[]")).collect::<Vec<_>>());
    let cleared = |row: &String| if row.contains("compacted") { row.replace("long output", "") } else { row.clone() };
    assert_eq!(after["part"], before["part"].iter().map(cleared).collect::<Vec<_>>());
    assert!(sandbox.names(format!("{DATA}/storage/session_diff")).is_empty());

    sandbox.run(&["restore", "ses_a"]).success();
    assert_eq!(sandbox.database().tables(), before);
    assert_eq!(sandbox.read(format!("{DATA}/storage/session_diff/ses_a.json")).len(), 5000);
}

#[test]
fn age_goes_by_the_whole_family_and_subagents_have_their_own() {
    for generation in Generation::ALL {
        let sandbox = Sandbox::new();
        let database = sandbox.create_database(generation);
        let tree = [
            ("new", None, 1.0),
            ("new1", Some("new"), 20.0),
            ("old", None, 50.0),
            ("old1", Some("old"), 50.0),
            ("old2", Some("old1"), 50.0),
        ];
        let mixed = [
            ("mixed", None, 50.0),
            ("mixed1", Some("mixed"), 50.0),
            ("mixed2", Some("mixed1"), 2.0),
            ("loop", Some("loop2"), 60.0),
            ("loop2", Some("loop"), 60.0),
        ];
        for (id, parent, days) in tree.into_iter().chain(mixed) {
            let session = database.session(&format!("ses_{id}"), id, days);
            session.turns(1);
            parent.map(|parent| session.set("parent_id", &format!("ses_{parent}")));
        }
        database.session("ses_talking", "a stale row with a fresh message", 90.0);
        database.resume("ses_talking", 0).turns(1);
        drop(database);

        let mut left = vec!["ses_mixed", "ses_mixed1", "ses_mixed2", "ses_new", "ses_new1", "ses_talking"];
        assert_eq!(survivors(&sandbox, &["--older-than", "30 days"]), left, "{generation:?}");
        left.retain(|id| *id != "ses_new1");
        assert_eq!(survivors(&sandbox, &["--subagents-older-than", "7d"]), left, "{generation:?}");
    }
}

#[test]
fn no_rule_deletes_a_protected_session() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::Upgraded);
    let protected = [
        "child",
        "inbox",
        "job",
        "kept",
        "lone",
        "newest",
        "parent",
        "schedule",
        "second",
        "shared",
        "titled",
        "workspace",
    ];
    for name in protected.iter().chain(&["plain", "done"]) {
        let days = if ["newest", "second"].contains(name) { 40.0 } else { 50.0 };
        database.session(&format!("ses_{name}"), name, days).turns(1);
    }
    let set = |name: &str, column, value| {
        database.resume(&format!("ses_{name}"), 0).set(column, value);
    };
    set("shared", "share_url", "https://example.invalid/s");
    set("workspace", "workspace_id", "wrk");
    set("lone", "project_id", "other");
    set("child", "parent_id", "ses_parent");
    database.execute(
        "INSERT INTO session_inbox VALUES ('i', 'ses_inbox', 'user', '{}', 'queue', 1, 0);
         INSERT INTO schedule (id, session_id, action, `when`, tz, time_created, time_updated) VALUES ('s', 'ses_schedule', '', '', '', 0, 0);
         INSERT INTO job (notification_id, id, session_id, kind, status, recovery, time_created, time_updated)
         VALUES ('1', 'j', 'ses_job', 'shell', 'running', '', 0, 0), ('2', 'k', 'ses_done', 'shell', 'completed', '', 0, 0)",
    );
    drop(database);
    let flags = [
        "--older-than",
        "1d",
        "--max-size",
        "1kB",
        "--keep-last",
        "2",
        "--keep",
        "ses_kept,ses_child",
        "--keep-title",
        "t?tl*",
    ];

    sandbox.run(&[&["clean"], &flags[..]].concat()).success().says("with protected sessions alone");

    assert_eq!(sandbox.database().session_ids(), protected.map(|name| format!("ses_{name}")));
    assert_eq!(sandbox.database().rows("SELECT session_id FROM job"), ["ses_job"]);
}

#[test]
fn a_budget_keeps_the_newest_sessions_that_fit() {
    for generation in [Generation::V1_19, Generation::V2] {
        let sandbox = Sandbox::new();
        let database = sandbox.create_database(generation);
        (10..50).for_each(|day| drop(database.session(&format!("ses_{day}"), "", f64::from(day)).turns(15)));
        drop(database);

        let left = survivors(&sandbox, &["--max-size", "1.2MB"]);

        assert!((1_000_000..=1_200_000).contains(&fs::metadata(sandbox.path(DB)).unwrap().len()), "{generation:?}");
        assert_eq!(left, (10..).take(left.len()).map(|day| format!("ses_{day}")).collect::<Vec<_>>());
        sandbox.run(&["clean", "--max-size", "1.2MB"]).success().says("Nothing to clean.");
    }
}

#[test]
fn a_blob_goes_with_its_last_user_and_comes_back_with_its_first() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V2);
    ["ses_a", "ses_b"].iter().for_each(|id| drop(database.session(id, "", 1.0).turns(1)));
    database.execute(
        r#"INSERT INTO blob VALUES ('own', 'image/png', 2, 1, 1, x'00ff', 0), ('both', 'image/png', 1, 1, 1, x'01', 0), ('nobody', '', 0, 0, 0, x'', 0);
           INSERT INTO blob_ref VALUES ('ses_a', 'msg_a_0000', 'own', 0), ('ses_a', 'msg_a_0000', 'both', 0), ('ses_b', 'msg_b_0000', 'both', 0);
           INSERT INTO instruction_blob VALUES ('h-own', 'a'), ('h-both', 'b');
           INSERT INTO instruction_state VALUES ('ses_a', 0, 0, '{"x":"h-own"}', '{"y":"h-both"}'), ('ses_b', 0, 0, '{}', '{"y":"h-both"}')"#,
    );
    drop(database);
    let blobs = || sandbox.database().rows("SELECT hash FROM blob UNION SELECT hash FROM instruction_blob ORDER BY 1");

    sandbox.run(&["delete", "--yes", "ses_a"]).success();
    assert_eq!(blobs(), ["both", "h-both", "nobody"]);
    sandbox.run(&["delete", "--yes", "ses_b"]).success();
    assert_eq!(blobs(), ["nobody"]);
    sandbox.run(&["restore", "ses_a"]).success();
    assert_eq!(blobs(), ["both", "h-both", "h-own", "nobody", "own"]);
}

#[test]
fn unknown_tables_follow_their_foreign_keys() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_19);
    ["ses_a", "ses_b"].iter().for_each(|id| drop(database.session(id, "", 1.0).turns(1)));
    database.execute(
        "CREATE TABLE reaction (message REFERENCES message ON DELETE CASCADE, mood, PRIMARY KEY (message, mood)) WITHOUT ROWID;
         CREATE TABLE note (session_id); CREATE TABLE pin (session REFERENCES session (id) ON DELETE SET NULL);
         INSERT INTO reaction VALUES ('msg_a_0000', 'glad'); INSERT INTO note VALUES ('ses_a'); INSERT INTO pin VALUES ('ses_b')",
    );
    let before = database.tables();
    drop(database);

    sandbox.run(&["delete", "--yes", "ses_a", "ses_b"]).exits_with(1).says("rows of the table pin refer to it");

    let after = sandbox.database().tables();
    assert_eq!(["session", "reaction", "note", "pin"].map(|table| after[table].len()), [1, 0, 1, 1]);
    sandbox.run(&["restore", "ses_a"]).success();
    assert_eq!(sandbox.database().tables(), before);
}

#[test]
fn events_of_a_lost_session_go_only_with_a_content_rule_and_come_back() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_19);
    database.session("ses_lost", "", 1.0).turns(2);
    database.execute("DELETE FROM session");
    let before = database.tables();
    drop(database);

    sandbox.run(&["clean"]).success().says("Nothing to clean.");
    assert_eq!(actions(&sandbox.json(&["clean", "--trim-compacted"]))[0], "remove-orphan-events ses_lost");
    assert_eq!(sandbox.database().number("SELECT count(*) FROM event"), 0);

    sandbox.run(&["restore", "ses_lost"]).success();
    survivors(&sandbox, &["--trim-compacted"]);
    assert_eq!(sandbox.database().tables(), before);
}

#[test]
fn a_purge_disarms_undo_first_spares_a_pending_revert_and_no_restore_arms_it_again() {
    let sandbox = Sandbox::with_snapshots_on();
    let database = sandbox.create_database(Generation::V1_19);
    for (id, project) in [("ses_a", "app"), ("ses_archived", "app"), ("ses_reverted", "busy")] {
        edit_a_file(&database, id, project);
        sandbox.write(format!("{DATA}/snapshot/{project}/HEAD"), "ref");
    }
    database.resume("ses_reverted", 9).set("revert", "{}");
    drop(database);
    sandbox.run(&["delete", "--yes", "ses_archived", "--backup-dir", "backups"]).success();

    sandbox
        .run(&["clean", "--snapshots", "purge"])
        .success()
        .says("busy stays: ses_reverted (Edit) has a pending revert");

    assert_eq!(sandbox.names(format!("{DATA}/snapshot")), ["busy"]);
    assert_eq!(armed(&sandbox), ["ses_reverted"]);
    sandbox.run(&["restore", "ses_archived"]).success();
    assert_eq!(armed(&sandbox), ["ses_reverted"]);
    sandbox.run(&["restore", "--backup", &format!("backups/{}", sandbox.names("../backups")[0])]).success();
    assert_eq!(armed(&sandbox), ["ses_reverted"]);
}

#[test]
fn the_store_of_an_archived_session_stays_for_its_return() {
    let sandbox = Sandbox::with_snapshots_on();
    edit_a_file(&sandbox.create_database(Generation::V1_3), "ses_a", "app");
    sandbox.write(format!("{DATA}/snapshot/app/HEAD"), "ref");
    sandbox.run(&["delete", "--yes", "ses_a"]).success();

    sandbox.run(&["clean"]).success();
    sandbox.run(&["restore", "ses_a"]).success();

    assert!(sandbox.has(format!("{DATA}/snapshot/app/HEAD")));
    assert_eq!(armed(&sandbox), ["ses_a"]);
}

#[test]
fn an_old_copy_goes_only_where_the_newer_store_has_its_content() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::Upgraded);
    for (days, name) in (1..).zip(["whole", "todo", "skipped", "altered", "invalid", "never"]) {
        let session = database.session(&format!("ses_{name}"), name, f64::from(days));
        session.turn("say \"hello\"\n");
        session.compact(None);
    }
    database.execute(
        "DELETE FROM session_message WHERE id = 'msg_skipped_0001'; DELETE FROM session_v2 WHERE id = 'ses_never';
         UPDATE session_message SET data = replace(data, 'hello', 'bye') WHERE id = 'msg_altered_0000';
         UPDATE part SET data = '{' WHERE id = 'prt_invalid_0000_0'; INSERT INTO todo VALUES ('ses_todo', 'x', '', '', 0, 0, 0)",
    );
    let before = database.tables();
    drop(database);
    for (name, text) in [("whole", "say \"hello\"\n"), ("todo", "only here"), ("json", "only here")] {
        sandbox.write(format!("{DATA}/storage/session/app/ses_{name}.json"), "{}");
        sandbox.write(format!("{DATA}/storage/message/ses_{name}/msg_{name}_0000.json"), r#"{"role": "user"}"#);
        sandbox.write(
            format!("{DATA}/storage/part/msg_{name}_0000/prt_1.json"),
            json!({ "type": "text", "text": text }).to_string(),
        );
    }
    let files = sandbox.files();

    sandbox.list_each();
    insta::assert_snapshot!(sandbox.run(&["clean", "--drop-imported"]).shown());

    let database = sandbox.database();
    assert_eq!(
        database.rows("SELECT DISTINCT session_id FROM part ORDER BY 1"),
        ["ses_altered", "ses_invalid", "ses_never", "ses_skipped"]
    );
    assert_eq!(
        (&database.tables()["session_message"], &database.tables()["todo"]),
        (&before["session_message"], &before["todo"])
    );
    assert_eq!(sandbox.names(format!("{DATA}/storage/part")), ["msg_json_0000", "msg_todo_0000"]);
    drop(database);

    sandbox.run(&["restore", "whole", "todo"]).success();
    assert_eq!(sandbox.database().tables(), before);
    assert!(
        files
            .iter()
            .all(|(path, bytes)| path.ends_with("opencode.db") || fs::read(sandbox.path(path)).unwrap() == *bytes)
    );
}

#[test]
fn past_the_warning_size_the_largest_sessions_are_named() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V2);
    for (id, turns) in [("small", 1), ("huge", 40), ("large", 20), ("medium", 10)] {
        database.session(&format!("ses_{id}"), &format!("{id} \x1b[2J"), 1.0).turns(turns);
    }
    drop(database);

    insta::assert_snapshot!(sandbox.run(&["clean", "--warn-size", "100kB"]).shown());
    assert_eq!(sandbox.run(&["clean", "--warn-size", "100MB"]).stderr, "");
}

#[test]
fn an_old_copy_stays_if_a_tool_s_input_or_attachment_was_not_imported() {
    let attachment = json!([{ "url": "data:image/png;base64,AAAA" }]);
    for (input, attachments, goes) in
        [("same", json!([]), true), ("only here", json!([]), false), ("same", attachment, false)]
    {
        let sandbox = Sandbox::new();
        let state = json!({ "input": { "content": input }, "output": "written", "attachments": attachments });
        let imported = json!([{ "id": "call_1", "state": { "input": { "content": "same" }, "content": [{ "text": "written" }] } }]);
        let part = json!({ "type": "tool", "callID": "call_1", "state": state });
        sandbox.create_database(Generation::Upgraded).session("ses_a", "", 1.0).reply("msg_0", &[part], imported);

        sandbox.run(&["clean", "--drop-imported"]).success();

        assert_eq!(sandbox.database().number("SELECT count(*) FROM part") == 0, goes, "{input}");
    }
}

#[test]
fn a_budget_that_no_deletion_can_reach_deletes_nothing() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V2);
    [("ses_a", 1.0), ("ses_b", 2.0)].iter().for_each(|(id, days)| drop(database.session(id, "", *days).turns(1)));
    database.execute("CREATE TABLE other AS SELECT zeroblob(3000000)");
    drop(database);

    sandbox.run(&["clean", "--max-size", "2MB"]).success().says("belongs to no session").says("Nothing to clean.");
}

#[test]
fn each_folder_outside_git_keeps_its_newest_session() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_3);
    for (id, folder, days) in [("ses_a", "/a", 50.0), ("ses_b", "/b", 60.0), ("ses_c", "/b", 70.0)] {
        database.session(id, "", days).set("project_id", "global").set("directory", folder);
    }
    database.execute("UPDATE project SET worktree = '/'");
    drop(database);

    assert_eq!(survivors(&sandbox, &["--older-than", "30d"]), ["ses_a", "ses_b"]);
}

#[test]
fn a_purge_spares_the_pending_revert_of_an_archived_session_and_honours_the_backup() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_3);
    for (id, project) in [("ses_a", "app"), ("ses_reverted", "busy")] {
        edit_a_file(&database, id, project);
        sandbox.write(format!("{DATA}/snapshot/{project}/HEAD"), "ref");
    }
    database.resume("ses_reverted", 9).set("revert", "{}");
    drop(database);
    sandbox.run(&["delete", "--yes", "ses_reverted"]).success();

    sandbox.run(&["clean", "--snapshots", "purge", "--only", "snapshots", "--backup-dir", "backups"]).success();

    assert_eq!(
        (sandbox.names(format!("{DATA}/snapshot")), sandbox.names("../backups").len()),
        (vec!["busy".into()], 1)
    );
}

#[test]
fn sessions_that_were_restored_push_no_newer_ones_out() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V2);
    for days in 10..20 {
        database.session(&format!("ses_{days}"), "", days.into()).turn(&"calm ".repeat(100_000));
    }
    drop(database);
    let limit = ["clean", "--max-size", "3MB"];
    let pass = sandbox.json(&limit);
    assert!(sandbox.database().session_ids().len() <= 6);
    sandbox.run(&["restore", "--run", pass["run"].as_str().unwrap()]).success();

    sandbox.run(&limit).success().says("no session is deleted to make room");
    assert_eq!(sandbox.database().session_ids().len(), 10);

    // The file is meant to be that large, so a free page is no reason to rebuild it.
    sandbox.database().execute("CREATE TABLE scratch (x); DROP TABLE scratch");
    let rebuilds = || sandbox.database().number("PRAGMA schema_version");
    let before = rebuilds();
    sandbox.run(&limit).success();
    assert_eq!(rebuilds(), before);

    // New work still makes the oldest of the others go.
    sandbox.database().session("ses_new", "", 2.0).turn(&"calm ".repeat(200_000));
    let left = survivors(&sandbox, &limit[1..]);
    assert!((8..11).contains(&left.len()) && left.contains(&"ses_19".into()), "{left:?}");
}
