//! `restore --from`: sessions from another home, or from a database file.

use serde_json::{Value, json};

use crate::support::damage::{finish_import, zero_leaf};
use crate::support::{ARCHIVE, DATA, DB, Database, Generation, Output, Sandbox};

/// A home with these sessions, each of two turns.
fn home_with(generation: Generation, ids: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(generation);
    if generation == Generation::Upgraded {
        finish_import(&database);
    }
    for id in ids {
        database.session(id, &format!("Title of {id}"), 60.0).turns(2);
    }
    drop(database);
    sandbox
}

fn bring(here: &Sandbox, there: &Sandbox, words: &[&str]) -> Output {
    let home = there.home();
    here.run(&[&["restore", "--from", home.to_str().unwrap()], words].concat())
}

/// The session's conversation, as `show` prints it.
fn said(sandbox: &Sandbox, id: &str) -> String {
    sandbox.run(&["show", id, "--dump", "--all"]).success().stdout
}

fn other_than(database: &Database, id: &str) -> Vec<String> {
    database.session_ids().into_iter().filter(|other| other != id).collect()
}

#[test]
fn every_generation_comes_into_the_same_or_a_later_one_and_a_second_run_changes_nothing() {
    for (index, theirs) in Generation::ALL.into_iter().enumerate() {
        let there = home_with(theirs, &["ses_a", "ses_b"]);
        let untouched = there.files();
        let is_2x = index >= 3;
        for ours in Generation::ALL.into_iter().skip(if is_2x { 3 } else { 0 }) {
            let here = home_with(ours, &["ses_own"]);

            bring(&here, &there, &["--all"]).success().says("Restored 2 sessions");

            assert_eq!(here.database().session_ids(), ["ses_a", "ses_b", "ses_own"], "{theirs:?} to {ours:?}");
            assert_eq!(here.database().message_ids("ses_b"), there.cloned().database().message_ids("ses_b"));
            assert!(said(&here, "ses_b").contains("ses_b step 1"));
            let once = here.database().tables();
            bring(&here, &there, &["--all"]).success().says("Restored 0 sessions").says("2 sessions are here already");
            assert_eq!(here.database().tables(), once);
        }
        assert_eq!(there.files(), untouched);
    }
}

#[test]
fn a_session_of_2x_is_refused_by_1x() {
    let (here, there) = (home_with(Generation::V1_19, &["ses_own"]), home_with(Generation::V2, &["ses_a"]));
    bring(&here, &there, &["ses_a"]).exits_with(1).says("upgrade OpenCode here");
    assert_eq!(here.database().session_ids(), ["ses_own"]);
}

#[test]
fn a_named_session_brings_its_subagents_and_its_parent_and_no_rule_takes_them_at_once() {
    let there = home_with(Generation::V1_19, &["ses_top", "ses_mid", "ses_low", "ses_sibling", "ses_other"]);
    for (child, parent) in [("ses_mid", "ses_top"), ("ses_low", "ses_mid"), ("ses_sibling", "ses_top")] {
        there.database().resume(child, 0).set("parent_id", parent);
    }
    let here = home_with(Generation::V1_19, &[]);
    here.database().session("ses_own", "Own", 0.0).turn("Hello");

    let before = here.files();
    bring(&here, &there, &["Title of ses_mid", "--dry-run"]).success().says("Would restore 3 sessions");
    assert_eq!(here.files(), before);
    bring(&here, &there, &["Title of ses_mid"]).success();
    here.run(&["clean", "--older-than", "30d"]).success();

    assert_eq!(here.database().session_ids(), ["ses_low", "ses_mid", "ses_own", "ses_top"]);
    bring(&here, &there, &["ses_nowhere"]).exits_with(1).says("--all --dry-run");
}

#[test]
fn the_side_that_has_gone_on_wins() {
    for (theirs, ours) in
        [(Generation::V1_19, Generation::V1_19), (Generation::V2, Generation::V2), (Generation::V1_19, Generation::V2)]
    {
        let there = home_with(theirs, &["ses_there", "ses_here"]);
        let here = home_with(ours, &[]);
        bring(&here, &there, &["--all"]).success();
        there.database().resume("ses_there", 10).turn("Later there");
        here.database().resume("ses_here", 10).turn("Later here");
        here.database().resume("ses_there", 0).set("title", "My name").set("directory", "/moved");

        bring(&here, &there, &["--all"]).success().says("Restored 1 session").says("1 session is here already");

        let database = here.database();
        assert_eq!(database.session_ids(), ["ses_here", "ses_there"]);
        assert_eq!(database.message_ids("ses_there"), there.database().message_ids("ses_there"));
        assert!(said(&here, "My name").contains("Later there") && said(&here, "ses_here").contains("Later here"));
    }
}

#[test]
fn where_both_have_gone_on_both_are_kept_and_exchanging_them_comes_to_an_end() {
    for (theirs, ours) in
        [(Generation::V1_19, Generation::V1_19), (Generation::V2, Generation::V2), (Generation::V1_19, Generation::V2)]
    {
        let there = home_with(theirs, &["ses_a"]);
        let here = home_with(ours, &[]);
        bring(&here, &there, &["--all"]).success();
        here.database().resume("ses_a", 10).turn("Our way");
        there.database().resume("ses_a", 20).turn("Their way");
        let ours_before = said(&here, "ses_a");

        bring(&here, &there, &["--all"]).success().says("both are kept");

        let [second] = &other_than(&here.database(), "ses_a")[..] else { panic!("there is not one second version") };
        assert_eq!(said(&here, "ses_a"), ours_before);
        let text = said(&here, second);
        assert!(text.contains("ses_a step 0") && text.contains("Their way") && !text.contains("Our way"), "{text}");

        there.database().resume("ses_a", 30).turn("Further");
        bring(&here, &there, &["--all"]).success().says("Restored 1 session");
        assert!(said(&here, second).contains("Further"));
        if theirs == ours {
            bring(&there, &here, &["--all"]).success().says("Restored 1 session");
            bring(&here, &there, &["--all"]).success().says("Restored 0 sessions");
            assert_eq!(there.database().session_ids().len(), 2);
        }
        assert_eq!(here.database().tables()["project"].len(), 1);
        assert_eq!(here.database().session_ids().len(), 2);
    }
}

#[test]
fn a_second_version_keeps_its_compaction_and_gets_its_new_subagent() {
    let there = home_with(Generation::V1_19, &["ses_a"]);
    let here = there.cloned();
    here.database().resume("ses_a", 10).turn("Our way");
    let database = there.database();
    database.resume("ses_a", 20).compact(Some("msg_a_0002"));
    database.session("ses_sub", "Subagent", 0.0).set("parent_id", "ses_a").turn("Count");

    bring(&here, &there, &["ses_a"]).success();

    let database = here.database();
    let [second] = &database.rows("SELECT parent_id FROM session WHERE id = 'ses_sub'")[..] else { panic!() };
    assert_ne!(second, "ses_a");
    let references = "SELECT data ->> 'parentID' AS id, session_id FROM message UNION SELECT data ->> 'tail_start_id', session_id FROM part";
    let within = format!(
        "SELECT count(*) FROM ({references}) JOIN message USING (id, session_id) WHERE session_id = '{second}'"
    );
    assert_eq!(database.number(&within), 3);
}

#[test]
fn what_this_homes_archive_has_is_neither_doubled_nor_mixed() {
    let there = home_with(Generation::V1_19, &["ses_trimmed", "ses_deleted", "ses_apart", "ses_same"]);
    let here = there.cloned();
    there.database().resume("ses_apart", 20).turn("Their way");
    let database = here.database();
    database.resume("ses_trimmed", 10).compact(None);
    database.resume("ses_deleted", 10).turn("Later");
    database.resume("ses_apart", 10).turn("Our way");
    database.execute("UPDATE message SET time_created = time_created - 1e9, time_updated = time_updated - 1e9 WHERE id LIKE '%_001_'");
    drop(database);
    here.run(&["clean", "--trim-compacted"]).success();
    here.run(&["delete", "--yes", "ses_deleted", "ses_apart", "ses_same"]).success();
    assert_eq!(here.database().message_ids("ses_trimmed").len(), 2);

    bring(&here, &there, &["--all"]).success().says("`restore ses_deleted`").says("both are kept");

    assert_eq!(here.database().message_ids("ses_trimmed").len(), 2);
    assert_eq!(here.database().message_ids("ses_same").len(), 4);
    here.run(&["restore", "ses_apart"]).success();
    assert!(!said(&here, "ses_apart").contains("Their way"));
}

#[test]
fn a_reply_that_was_copied_half_written_is_completed() {
    let there = home_with(Generation::V1_19, &["ses_a"]);
    let here = there.cloned();
    here.database().execute(
        "DELETE FROM part WHERE id = 'prt_a_0003_0'; UPDATE message SET data = '{}', time_updated = 1 WHERE id = 'msg_a_0003'",
    );

    bring(&here, &there, &["ses_a"]).success().says("Restored 1 session");

    for table in ["message", "part"] {
        assert_eq!(here.database().tables()[table], there.database().tables()[table]);
    }
}

/// Gives the last reply of `ses_a` this piece of content, as OpenCode would `delay` milliseconds after creating it.
fn rewrite_reply(sandbox: &Sandbox, generation: Generation, piece: &Value, delay: u32) {
    let (table, id, data) = match generation {
        Generation::V2 => ("session_message", "msg_a_0003", format!("json_set(data, '$.content[0]', json('{piece}'))")),
        _ => ("part", "prt_a_0003_0", format!("'{piece}'")),
    };
    let sql = format!("UPDATE {table} SET data = {data}, time_updated = time_created + {delay} WHERE id = '{id}'");
    sandbox.database().execute(&sql);
}

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn call(state: &Value) -> Value {
    json!({ "type": "tool", "tool": "bash", "state": state })
}

#[test]
fn where_both_have_edited_one_row_both_are_kept_whichever_was_later() {
    for generation in [Generation::V1_19, Generation::V2] {
        for our_delay in [10, 30] {
            let there = home_with(generation, &["ses_a"]);
            let here = there.cloned();
            rewrite_reply(&here, generation, &text("Our edit"), our_delay);
            rewrite_reply(&there, generation, &text("Their edit"), 20);
            let ours_before = said(&here, "ses_a");

            bring(&here, &there, &["--all"]).success().says("both are kept");

            let [second] = &other_than(&here.database(), "ses_a")[..] else { panic!("there is no second version") };
            assert_eq!(said(&here, "ses_a"), ours_before);
            assert!(said(&here, second).contains("Their edit"));
            bring(&there, &here, &["--all"]).success().says("Restored 1 session");
            let once = here.database().tables();
            bring(&here, &there, &["--all"]).success().says("Restored 0 sessions");
            assert_eq!(here.database().tables(), once);
        }
    }
}

#[test]
fn an_earlier_state_of_a_row_is_updated_in_place_and_never_replaces_a_later_one() {
    let running = call(&json!({ "status": "running", "metadata": { "output": "So far, and much more than stays" } }));
    let done = call(&json!({ "status": "completed", "output": "All", "time": { "end": 1 } }));
    let pruned = call(&json!({ "status": "completed", "output": "All", "time": { "end": 1, "compacted": 2 } }));
    let patch = |files: &[&str]| json!({ "type": "patch", "hash": "abc", "files": files });
    let cases = [
        (Generation::V1_19, text("Half \n"), text("Half and the rest")),
        (Generation::V2, text("Half"), text("Half and the rest")),
        (Generation::V1_19, running.clone(), done.clone()),
        (Generation::V2, running, done.clone()),
        (Generation::V1_19, done, pruned),
        (Generation::V1_19, patch(&["/work/app/a"]), patch(&[])),
    ];
    for (generation, earlier, later) in cases {
        let there = home_with(generation, &["ses_a"]);
        let here = there.cloned();
        rewrite_reply(&here, generation, &earlier, 10);
        rewrite_reply(&there, generation, &later, 20);

        bring(&there, &here, &["--all"]).success().says("Restored 0 sessions");
        bring(&here, &there, &["--all"]).success().says("Restored 1 session");

        let table = if generation == Generation::V2 { "session_message" } else { "part" };
        assert_eq!(here.database().tables()[table], there.database().tables()[table], "{later}");
        bring(&here, &there, &["--all"]).success().says("Restored 0 sessions");
    }
}

#[test]
fn output_that_a_trim_has_cleared_there_stays_here() {
    let there = home_with(Generation::V1_19, &["ses_a"]);
    let here = there.cloned();
    let pruned = |output| call(&json!({ "status": "completed", "output": output, "time": { "compacted": 2 } }));
    rewrite_reply(&here, Generation::V1_19, &call(&json!({ "status": "completed", "output": "All" })), 10);
    rewrite_reply(&there, Generation::V1_19, &pruned(""), 20);

    bring(&here, &there, &["--all"]).success().says("Restored 1 session");

    assert_eq!(
        here.database().rows("SELECT data FROM part WHERE id GLOB 'prt_a_0003_0*'"),
        [pruned("All").to_string()]
    );
    bring(&here, &there, &["--all"]).success().says("Restored 0 sessions");
}

#[test]
fn what_a_pass_has_cut_from_a_row_comes_back_unless_the_archive_offers_it() {
    let image = json!({ "type": "file", "filename": "a.png", "url": "A".repeat(50_000) });
    let edit = call(&json!({ "status": "completed", "output": "Done", "metadata": { "diff": "+".repeat(50_000) } }));
    let pruned = call(&json!({ "status": "completed", "output": "x".repeat(50_000), "time": { "compacted": 2 } }));
    let cases = [
        (Generation::V1_19, image, "--max-attachment-size=10kB"),
        (Generation::V1_19, edit.clone(), "--max-diff-size=10kB"),
        (Generation::V2, edit, "--max-diff-size=10kB"),
        (Generation::V1_19, pruned, "--trim-compacted"),
    ];
    for (generation, piece, rule) in cases {
        let there = home_with(generation, &["ses_a"]);
        rewrite_reply(&there, generation, &piece, 10);
        let here = there.cloned();
        let table = if generation == Generation::V2 { "session_message" } else { "part" };
        let whole = there.database().tables()[table].clone();
        here.run(&["clean", rule]).success();
        assert!(here.database().tables()[table] != whole, "{rule}");

        bring(&here, &there, &["--all"]).success().says("Restored 0 sessions");
        bring(&there, &here, &["--all"]).success().says("Restored 0 sessions");
        for volume in here.ending_in(ARCHIVE, ".zst") {
            std::fs::remove_file(volume).unwrap();
        }
        bring(&here, &there, &["--all"]).success().says("Restored 1 session");

        assert!(here.database().tables()[table] == whole, "{rule}");
        assert!(there.database().tables()[table] == whole, "{rule}");
        bring(&here, &there, &["--all"]).success().says("Restored 0 sessions");
    }
}

#[test]
fn a_row_that_gets_its_file_copies_back_keeps_its_undo() {
    let there = home_with(Generation::V2, &["ses_a"]);
    let edit = call(&json!({ "status": "completed", "metadata": { "diff": "+".repeat(50_000) } }));
    rewrite_reply(&there, Generation::V2, &edit, 10);
    let snapshot = json!({ "start": "abc", "end": "def", "files": ["a"] });
    let arm = format!("UPDATE session_message SET data = json_set(data, '$.snapshot', json('{snapshot}'))");
    let here = there.cloned();
    here.run(&["clean", "--max-diff-size=10kB", "--no-archive"]).success();
    for home in [&here, &there] {
        home.database().execute(&format!("{arm} WHERE id = 'msg_a_0003'"));
    }

    bring(&here, &there, &["--all"]).success().says("Restored 1 session");

    let row = "SELECT data FROM session_message WHERE id = 'msg_a_0003'";
    assert_eq!(here.database().rows(row), there.database().rows(row));
}

#[test]
fn a_cleared_output_comes_back_from_a_copy_of_before_the_pruning() {
    let there = home_with(Generation::V1_19, &["ses_a"]);
    let here = there.cloned();
    let pruned = |output| call(&json!({ "status": "completed", "output": output, "time": { "compacted": 2 } }));
    rewrite_reply(&there, Generation::V1_19, &call(&json!({ "status": "completed", "output": "All" })), 10);
    rewrite_reply(&here, Generation::V1_19, &pruned(""), 20);

    bring(&here, &there, &["--all"]).success().says("Restored 1 session");

    assert_eq!(here.database().rows("SELECT data FROM part WHERE id = 'prt_a_0003_0'"), [pruned("All").to_string()]);
}

#[test]
fn a_piece_that_was_deleted_here_does_not_return_to_a_conversation_that_has_gone_on() {
    let there = home_with(Generation::V1_19, &["ses_a"]);
    rewrite_reply(&there, Generation::V1_19, &text("The password"), 10);
    let here = there.cloned();
    here.database().execute("DELETE FROM part WHERE id = 'prt_a_0003_0'");
    here.database().resume("ses_a", 10).turn("Later");
    let ours_before = said(&here, "ses_a");

    bring(&here, &there, &["--all"]).success().says("both are kept");

    assert_eq!(said(&here, "ses_a"), ours_before);
    let [second] = &other_than(&here.database(), "ses_a")[..] else { panic!("there is no second version") };
    assert!(said(&here, second).contains("The password"));
    bring(&here, &there, &["--all"]).success().says("Restored 0 sessions");
}

#[test]
fn a_backup_gives_a_repaired_session_its_title_back() {
    let there = home_with(Generation::V1_3, &["ses_a"]);
    let here = there.cloned();
    zero_leaf(&here, "session", "Title of ses_a");
    here.run(&["doctor", "--repair"]);
    assert_eq!(here.database().rows("SELECT title FROM session"), ["Recovered session"]);

    bring(&here, &there, &["--all"]).success().says("Restored 1 session");

    assert_eq!(here.database().rows("SELECT title FROM session"), ["Title of ses_a"]);
    bring(&here, &there, &["--all"]).success().says("Restored 0 sessions");
}

#[test]
fn a_backup_replaces_the_replies_that_a_repair_has_made_up_also_after_more_work() {
    let there = home_with(Generation::V1_3, &["ses_a"]);
    let reply = "SELECT data FROM message WHERE id = 'msg_a_0003'";
    rewrite_reply(&there, Generation::V1_3, &call(&json!({ "status": "completed", "output": "All" })), 5);
    there.database().execute("UPDATE message SET time_updated = time_created + 5 WHERE data ->> 'role' = 'assistant'");
    there.database().execute("UPDATE part SET time_created = time_created + 2");
    let here = there.cloned();
    // Without its index, a lost message has only its parts to give it a time.
    zero_leaf(&here, "message_session_time_created_id_idx", "msg_a_0003");
    zero_leaf(&here, "message", "msg_a_0003");
    here.run(&["doctor", "--repair"]);
    bring(&there, &here, &["--all"]).success().says("Restored 0 sessions");
    here.database().resume("ses_a", 10).turn("Later");
    assert_ne!(here.database().rows(reply), there.database().rows(reply));

    bring(&here, &there, &["--all"]).success().says("Restored 1 session");

    assert_eq!(here.database().rows(reply), there.database().rows(reply));
    assert_eq!(here.database().session_ids(), ["ses_a"]);
}

#[test]
fn output_files_follow_a_session_that_came_from_a_lone_database() {
    let there = home_with(Generation::V1_19, &["ses_a"]);
    let here = there.cloned();
    let output = format!("{DATA}/tool-output/tool_1");
    there.write(&output, "All of the output");
    for home in [&here, &there] {
        rewrite_reply(home, Generation::V1_19, &text("Full output saved to: /old/tool-output/tool_1"), 10);
    }

    bring(&here, &there, &["--all"]).success().says("Restored 1 session");

    assert_eq!(here.read(&output), "All of the output");
    bring(&here, &there, &["--all"]).success().says("Restored 0 sessions");

    for home in [&here, &there] {
        home.age(format!("{DATA}/tool-output"), 30.0);
    }
    here.run(&["clean"]).success();
    bring(&here, &there, &["--all"]).success().says("Restored 0 sessions");
    assert!(!here.has(&output));
}

#[test]
fn no_output_file_comes_for_a_trimmed_message_and_an_impossible_name_stops_nothing() {
    let there = home_with(Generation::V1_19, &["ses_a"]);
    rewrite_reply(&there, Generation::V1_19, &text("Saved to tool-output/tool_1"), 10);
    there.database().resume("ses_a", 10).compact(None);
    let here = there.cloned();
    here.write(format!("{DATA}/tool-output/tool_2"), "Another session's");
    here.run(&["clean", "--trim-compacted"]).success();
    there.write(format!("{DATA}/tool-output/tool_1"), "All of the output");
    there.database().session("ses_b", "", 1.0).turn(&format!("tool-output/tool_{}", "a".repeat(300)));

    bring(&here, &there, &["--all"]).success().says("Restored 1 session").says("1 session is here already");

    assert_eq!(here.names(format!("{DATA}/tool-output")), ["tool_2"]);
}

#[test]
fn undo_and_redo_of_its_turns_leave_files_alone_and_its_output_files_come_along() {
    let there = home_with(Generation::V1_19, &[]);
    let output = format!("{DATA}/tool-output/tool_1");
    there.write(&output, "All of the output");
    there.write(format!("{DATA}/tool-output/tool_2"), "Another session's");
    there.write(format!("{DATA}/storage/session_diff/ses_a.json"), "[]");
    let database = there.database();
    let session = database.session("ses_a", "Edits", 1.0);
    let text = json!({ "type": "text", "text": format!("Full output saved to: {}", there.path(&output).display()) });
    let reply = session.reply(
        &session.turn("Edit"),
        &[text, json!({ "type": "patch", "hash": "abc", "files": ["/work/app/a"] })],
        json!([]),
    );
    session.set("revert", &json!({ "messageID": reply, "snapshot": "def" }).to_string());
    drop(database);
    let here = Sandbox::with_snapshots_on();
    drop(here.create_database(Generation::V1_19));

    bring(&here, &there, &["ses_a"]).success().says("leaves your files as they are");

    let database = here.database();
    assert_eq!(database.rows("SELECT data -> 'files' FROM part WHERE data ->> 'type' = 'patch'"), ["[]"]);
    assert_eq!(database.rows("SELECT revert FROM session"), [json!({ "messageID": reply }).to_string()]);
    assert_eq!(here.names(format!("{DATA}/tool-output")), ["tool_1"]);
    assert_eq!(here.read(&output), "All of the output");
    assert!(here.has(format!("{DATA}/storage/session_diff/ses_a.json")));
}

#[test]
fn attachments_and_instructions_of_2x_come_along_and_no_credential_does() {
    let (here, there) = (home_with(Generation::V2, &[]), home_with(Generation::V2, &["ses_a"]));
    there.database().execute(
        r#"INSERT INTO blob VALUES ('h1', 'image/png', 1, 1, 1, x'00', 0), ('unused', 'image/png', 1, 1, 1, x'01', 0);
           INSERT INTO blob_ref VALUES ('ses_a', 'msg_a_0000', 'h1', 0);
           INSERT INTO instruction_blob VALUES ('h2', 'Be brief');
           INSERT INTO instruction_state VALUES ('ses_a', 0, 0, '{"a":"h2"}', '{"a":"h2"}');
           INSERT INTO credential (id, label, value, time_created, time_updated) VALUES ('c', 'key', 'secret', 0, 0)"#,
    );

    bring(&here, &there, &["--all"]).success();

    let hashes = here.database().rows("SELECT hash FROM blob UNION ALL SELECT hash FROM instruction_blob");
    assert_eq!(hashes, ["h1", "h2"]);
    assert_eq!(here.database().tables()["credential"], [""; 0]);
}

#[test]
fn rows_in_the_wal_count_and_no_file_there_changes_whether_or_not_it_is_in_use() {
    let there = home_with(Generation::V1_19, &[]);
    let opencode = there.database();
    opencode.session("ses_a", "In the WAL", 0.0).turn("Fresh");
    let crashed = there.cloned();
    // Closing any descriptor of a file ends a process's locks on it, so they are taken again after the copy.
    let in_use = there.files();
    drop(opencode);
    let opencode = there.database();
    opencode.resume("ses_a", 10).turn("Fresher");
    assert!(!in_use[std::path::Path::new(&format!("{DB}-wal"))].is_empty());
    let wal_index = || std::fs::metadata(there.path(format!("{DB}-shm"))).unwrap().modified().unwrap();
    let (untouched, index_written) = (crashed.files(), wal_index());
    let here = home_with(Generation::V1_19, &[]);

    bring(&here, &crashed, &["--all"]).success();
    assert_eq!(here.database().message_ids("ses_a").len(), 2);
    bring(&here, &there, &["--all"]).success();
    assert_eq!(here.database().message_ids("ses_a").len(), 4);

    assert_eq!(crashed.files(), untouched);
    assert_eq!(wal_index(), index_written);
}

#[test]
fn a_damaged_source_gives_what_can_be_read_and_says_what_is_lost() {
    let there = home_with(Generation::V1_15, &["ses_a", "ses_b", "ses_c"]);
    zero_leaf(&there, "part", "ses_b step 1");
    let untouched = there.files();
    let here = home_with(Generation::V1_19, &[]);

    bring(&here, &there, &["--all"]).success().says("is damaged").says("ses_b lacks");

    assert_eq!(here.database().tables()["session"].len(), 3);
    assert!(said(&here, "ses_c").contains("ses_c step 1"));
    assert_eq!(there.files(), untouched);
}

#[test]
fn legacy_json_of_another_home_comes_in() {
    let there = Sandbox::new();
    let storage = format!("{DATA}/storage");
    let session = json!({ "id": "ses_old", "projectID": "app", "title": "Old", "directory": "/work/app", "time": { "created": 1, "updated": 2 } });
    there.write(format!("{storage}/session/app/ses_old.json"), session.to_string());
    there
        .write(format!("{storage}/message/ses_old/msg_1.json"), r#"{"id":"msg_1","role":"user","time":{"created":1}}"#);
    there.write(
        format!("{storage}/part/msg_1/prt_1.json"),
        r#"{"id":"prt_1","messageID":"msg_1","type":"text","text":"Long ago"}"#,
    );

    for generation in [Generation::V1_19, Generation::V2] {
        let here = home_with(generation, &[]);
        bring(&here, &there, &["--all"]).success();
        assert!(said(&here, "ses_old").contains("Long ago"));
    }
}

#[test]
fn a_wrong_source_or_a_wrong_command_is_named_and_changes_nothing() {
    let here = home_with(Generation::V1_19, &["ses_a"]);
    let notes = here.write("notes.txt", "no database ".repeat(100));
    let before = here.files();
    let from =
        |path: std::path::PathBuf| here.run(&["restore", "--all", "--from", path.to_str().unwrap()]).exits_with(1);

    from(here.home()).says("this very home");
    from(here.path(DATA)).says("this very home");
    from(here.path(DB)).says("is the database that the sessions would go into");
    from(here.path(".config")).says("found no sessions of OpenCode");
    from(here.path("missing.db")).says("cannot read");
    from(notes).says("not a database");
    here.run(&["restore", "--from", "other.db"]).exits_with(2).says("--all");
    here.run(&["restore", "--from", "other.db", "--all", "ses_a"]).exits_with(2);
    here.run(&["restore", "--all"]).exits_with(2).says("--from");
    here.run(&["restore"]).exits_with(2);

    assert_eq!(here.files(), before);
}

#[test]
fn beside_a_running_opencode_it_waits_or_needs_live() {
    let (here, there) = (home_with(Generation::V1_19, &["ses_own"]), home_with(Generation::V1_19, &["ses_a"]));
    let opencode = here.database();
    assert_eq!(opencode.session_ids(), ["ses_own"]);

    bring(&here, &there, &["--all"]).exits_with(75).says("--live");
    bring(&here, &there, &["--all", "--live"]).success();

    assert_eq!(opencode.session_ids(), ["ses_a", "ses_own"]);
}

#[test]
fn a_session_that_does_not_read_back_is_not_reported_as_restored() {
    let (here, there) = (home_with(Generation::V1_19, &[]), home_with(Generation::V1_19, &["ses_a"]));
    here.database()
        .execute("CREATE TRIGGER lose AFTER INSERT ON session BEGIN DELETE FROM part WHERE id = 'prt_a_0001_0'; END");

    bring(&here, &there, &["--all"]).exits_with(1).says("Restored 0 sessions").says("does not have all of it");
}

#[test]
fn search_and_sessions_name_a_database_that_they_have_not_read() {
    let here = home_with(Generation::V1_19, &["ses_own"]);
    let aside = here.path(format!("{DB}.bak"));
    Database::create(&aside, Generation::V1_19).session("ses_a", "Earlier", 60.0).turn("Tides");
    let mut damaged = std::fs::read(&aside).unwrap();
    damaged[100..4096].fill(0);
    here.write(format!("{DB}.broken"), damaged);

    for command in [&["sessions"][..], &["search", "step"]] {
        here.run(command).success().says("opencode.db.bak").says("opencode.db.broken").says("restore --all --from");
    }
    here.run(&["restore", "Earlier", "--from", aside.to_str().unwrap()]).success();
    here.run(&["search", "Tides"]).success().says("Earlier");
}
