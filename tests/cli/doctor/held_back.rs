//! A pass keeps the events of a session whose rows are missing or damaged, and a repair ends that.

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use crate::support::damage::{REPAIR, has, image, kinds, log_every_row, zero_leaf};
use crate::support::{DB, Database, Generation, OWN, Sandbox, eventually, spawn};

const HELD_BACK: &str = "stay, because rows are missing or damaged";

/// `ses_sound` and `ses_hurt`, each of five turns, with every row in the event log.
fn two_sessions() -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_19);
    for id in ["ses_sound", "ses_hurt"] {
        database.session(id, &format!("About {id}"), 2.0).turns(5);
    }
    log_every_row(&database);
    // OpenCode writes the ids first, and a pass finds them without reading the rest.
    database.execute(
        "UPDATE event SET data = json_object('part', json_patch(
             json_object('id', data ->> '$.part.id', 'messageID', data ->> '$.part.messageID'), data -> 'part'))
         WHERE type = 'message.part.updated.1'",
    );
    sandbox
}

fn change(sandbox: &Sandbox, sql: &str) {
    sandbox.database().execute(&format!("PRAGMA foreign_keys = OFF; {sql}"));
}

fn without_messages(condition: &str) -> String {
    format!(
        "DELETE FROM part WHERE message_id IN (SELECT id FROM message WHERE session_id = 'ses_hurt' AND {condition});
         DELETE FROM message WHERE session_id = 'ses_hurt' AND {condition}"
    )
}

/// SQL that writes `bytes` over the prompt of the third turn, from its 500th byte on.
fn overwriting(bytes: &[u8]) -> String {
    let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    format!(
        "UPDATE part SET data = CAST(substr(data, 1, 499) || x'{hex}' || substr(data, {}) AS TEXT)
         WHERE id = 'prt_hurt_0004_0'",
        500 + bytes.len()
    )
}

/// SQL that gives the prompt of the third turn this value.
fn with_prompt(data: &str) -> String {
    format!("UPDATE part SET data = {data} WHERE id = 'prt_hurt_0004_0'")
}

fn sessions_with_events(sandbox: &Sandbox) -> Vec<String> {
    sandbox.database().rows("SELECT DISTINCT aggregate_id FROM event WHERE type <> 'session.created.1' AND type NOT GLOB '*removed*' ORDER BY 1")
}

fn conversations(sandbox: &Sandbox) -> Vec<String> {
    sandbox.database().rows(
        "SELECT id, title, '' FROM session UNION ALL SELECT id, session_id, data FROM message
         UNION ALL SELECT id, message_id, data FROM part ORDER BY 1",
    )
}

#[track_caller]
fn assert_all_is_pruned(sandbox: &Sandbox) {
    assert_eq!(kinds(sandbox), [""; 0]);
    assert!(!sandbox.run(&["clean"]).success().stderr.contains(HELD_BACK));
    assert_eq!(sessions_with_events(sandbox), [""; 0]);
}

#[test]
fn each_kind_of_loss_holds_its_session_back_until_the_repair_has_mended_it() {
    let sound = two_sessions();
    let (lost, damaged) = ("only-in-event-log", "unparsable-rows");
    let harms = [
        (without_messages("id < 'msg_hurt_0002'"), lost),
        (without_messages("id IN ('msg_hurt_0004', 'msg_hurt_0005')"), lost),
        (without_messages("id > 'msg_hurt_0007'"), lost),
        (without_messages("true"), lost),
        ("DELETE FROM message WHERE id = 'msg_hurt_0004'".into(), lost),
        ("DELETE FROM part WHERE id = 'prt_hurt_0004_0'".into(), lost),
        (overwriting(&[0; 512]), damaged),
        (overwriting(&[0xff; 512]), damaged),
        (overwriting(&[b'Q'; 512]), damaged),
        (overwriting(b"#"), damaged),
        (with_prompt("'{}'"), damaged),
        (with_prompt("'null'"), damaged),
        (with_prompt("0"), damaged),
        (with_prompt("json_set(data, '$.text', '')"), damaged),
        (with_prompt("json_remove(data, '$.text')"), damaged),
        (with_prompt("'[]'") + "; UPDATE event_sequence SET seq = seq + 1", damaged),
        ("UPDATE message SET data = '{}' WHERE id = 'msg_hurt_0005'".into(), damaged),
        ("UPDATE message SET data = substr(data, 1, 20) WHERE id = 'msg_hurt_0005'".into(), damaged),
        ("UPDATE part SET message_id = 'msg_hurt_9004' WHERE id = 'prt_hurt_0004_0'".into(), damaged),
        ("UPDATE session SET title = CAST('About ' || zeroblob(8) AS TEXT) WHERE id = 'ses_hurt'".into(), damaged),
        ("UPDATE session SET version = CAST(zeroblob(9) AS TEXT) WHERE id = 'ses_hurt'".into(), damaged),
        ("UPDATE session SET model = '{\"id' WHERE id = 'ses_hurt'".into(), damaged),
    ];
    for (harm, kind) in harms {
        let sandbox = sound.cloned();
        change(&sandbox, &harm);

        sandbox.run(&["clean"]).success().says("may be the only copy: ses_hurt\n");

        assert_eq!(sessions_with_events(&sandbox), ["ses_hurt"], "{harm}");
        assert_eq!(kinds(&sandbox), [kind], "{harm}");
        sandbox.run(&REPAIR).success();
        assert_eq!(conversations(&sandbox), conversations(&sound), "{harm}");
        assert_all_is_pruned(&sandbox);
    }
}

/// `ses_hurt` goes on with a reply that has this part, as `prt_hurt_0010_0`.
fn with_part(part: serde_json::Value) -> Sandbox {
    let sandbox = two_sessions();
    let database = sandbox.database();
    database.resume("ses_hurt", 10).reply("msg_hurt_0008", &[part], json!([]));
    log_every_row(&database);
    sandbox
}

#[test]
fn reasoning_or_a_tools_result_whose_last_write_is_lost_comes_back() {
    let running = json!({ "type": "tool", "state": { "status": "running" } });
    for (first, last) in [
        (json!({ "type": "reasoning", "text": "" }), json!({ "type": "reasoning", "text": "Hm." })),
        (running.clone(), json!({ "type": "tool", "state": { "status": "completed", "output": "3 files" } })),
        (running, json!({ "type": "tool", "state": { "status": "error", "error": "No such file" } })),
    ] {
        let sandbox = with_part(last);
        let sound = conversations(&sandbox);
        change(&sandbox, &format!("UPDATE part SET data = '{first}' WHERE id = 'prt_hurt_0010_0'"));

        sandbox.run(&["clean"]).success().says(HELD_BACK);
        sandbox.run(&REPAIR).success();

        assert_eq!(conversations(&sandbox), sound);
        assert_all_is_pruned(&sandbox);
    }
}

#[test]
fn a_part_that_never_had_content_or_whose_cleared_output_was_trimmed_is_no_fault() {
    assert_all_is_pruned(&with_part(json!({ "type": "reasoning", "text": "" })));

    let state = json!({ "status": "completed", "output": "3 files", "time": { "compacted": 1 } });
    let sandbox = with_part(json!({ "type": "tool", "state": state }));
    change(&sandbox, "UPDATE part SET data = json_set(data, '$.state.output', '') WHERE id = 'prt_hurt_0010_0'");
    assert_all_is_pruned(&sandbox);
}

#[test]
fn the_pass_the_dry_run_and_the_doctor_name_the_session() {
    let sandbox = two_sessions();
    change(&sandbox, &without_messages("id > 'msg_hurt_0007'"));
    change(&sandbox, &overwriting(b"noise"));

    sandbox.run(&["clean", "--dry-run", "-v"]).success().says(HELD_BACK).says("20 events");
    assert_snapshot!("pass", sandbox.run(&["clean"]).success().shown());
    assert_snapshot!("findings", sandbox.run(&["doctor"]).exits_with(1).shown());
    sandbox.run(&REPAIR).success().says("the event log had other text for 1 row");
}

#[test]
fn a_lost_part_whose_message_is_in_no_event_gets_a_placeholder_to_hang_from() {
    let sandbox = two_sessions();
    change(&sandbox, &without_messages("id = 'msg_hurt_0004'"));
    change(&sandbox, "DELETE FROM event WHERE id = 'evt_msg_hurt_0004'");

    sandbox.run(&["clean"]).success().says(HELD_BACK);
    sandbox.run(&REPAIR).success();

    assert!(sandbox.database().tables()["part"].iter().any(|row| row.contains("ses_hurt step 2")));
    assert_all_is_pruned(&sandbox);
}

#[test]
fn what_opencode_has_removed_is_not_missed() {
    let sandbox = two_sessions();
    change(&sandbox, &without_messages("id = 'msg_hurt_0009'"));
    change(&sandbox, "DELETE FROM part WHERE id = 'prt_hurt_0002_0'");
    let database = sandbox.database();
    let session = database.resume("ses_hurt", 10);
    session.event("message.removed.1", &json!({ "messageID": "msg_hurt_0009" }));
    session.event("message.part.removed.1", &json!({ "messageID": "msg_hurt_0002", "partID": "prt_hurt_0002_0" }));
    drop(database);

    assert_all_is_pruned(&sandbox);
}

/// `ses_hurt` goes on with a large attachment, a large patch and a compaction that keeps the messages from there on.
fn with_things_to_cut() -> Sandbox {
    let sandbox = two_sessions();
    let database = sandbox.database();
    let session = database.resume("ses_hurt", 10);
    let file = json!({ "type": "file", "mime": "image/png", "url": format!("data:,{}", "A".repeat(9000)) });
    let diffs = json!([{ "file": "a", "patch": "+".repeat(9000) }]);
    let tail = session.message(json!({ "role": "user", "summary": { "diffs": diffs } }), &[file], None);
    session.compact(Some(&tail));
    database.execute(
        "UPDATE message SET time_created = time_created - 86400000 WHERE id >= 'msg_hurt_0010' AND id < 'msg_i'",
    );
    log_every_row(&database);
    sandbox
}

#[test]
fn what_our_own_rules_have_taken_is_not_missed_even_without_an_archive() {
    for rule in ["--trim-compacted", "--max-attachment-size=2kB", "--max-diff-size=2kB"] {
        let sandbox = with_things_to_cut();
        let before = conversations(&sandbox);
        sandbox.run(&["clean", "--events=keep", "--no-archive", rule]).success();
        assert_ne!(conversations(&sandbox), before, "{rule}");

        assert_all_is_pruned(&sandbox);
    }
}

#[test]
fn a_loss_after_a_trim_is_seen_and_the_repair_leaves_the_trim_as_it_is() {
    let sandbox = with_things_to_cut();
    sandbox.run(&["clean", "--events=keep", "--trim-compacted"]).success();
    let trimmed = conversations(&sandbox);
    change(&sandbox, "DELETE FROM part WHERE id = 'prt_hurt_0012_0'");

    sandbox.run(&["clean"]).success().says(HELD_BACK);
    sandbox.run(&REPAIR).success();

    assert_eq!(conversations(&sandbox), trimmed);
}

#[test]
fn a_loss_before_a_compaction_is_not_taken_for_a_trim() {
    let sandbox = with_things_to_cut();
    change(&sandbox, &without_messages("id < 'msg_hurt_0004'"));

    sandbox.run(&["clean"]).success().says(HELD_BACK);
}

#[test]
fn a_row_may_differ_from_an_event_after_which_others_were_blocked_or_pruned() {
    let sandbox = two_sessions();
    change(&sandbox, &overwriting(b"an update"));
    change(&sandbox, "UPDATE event_sequence SET seq = seq + 1");

    assert_all_is_pruned(&sandbox);
}

#[test]
fn where_the_event_is_the_overwritten_one_or_that_cannot_be_told_the_repair_keeps_the_row() {
    for noise in ["keep the cache warm. QQQQQQQQQQQQQQQQQQQQQ", "keep the cache warm. warm. keep the cache "] {
        let sandbox = two_sessions();
        let sound = conversations(&sandbox);
        let text = "keep the cache warm. ".repeat(2);
        let at = format!("instr(data, '{text}')");
        let noisy = format!("substr(data, 1, {at} - 1) || '{noise}' || substr(data, {at} + {})", text.len());
        change(&sandbox, &format!("UPDATE event SET data = {noisy} WHERE id = 'evt_prt_hurt_0004_0'"));

        sandbox.run(&["clean"]).success().says(HELD_BACK);
        sandbox.run(&REPAIR).success().says("the saved file has both");

        assert_eq!(conversations(&sandbox), sound);
        assert_all_is_pruned(&sandbox);
    }
}

#[test]
fn a_broken_event_holds_nothing_back() {
    let sandbox = two_sessions();
    change(&sandbox, "UPDATE event SET data = substr(data, 1, 900) WHERE id = 'evt_prt_hurt_0004_0'");
    change(
        &sandbox,
        "UPDATE event SET data = replace(data, 'cache', CAST(x'ffffffffff' AS TEXT)) WHERE id = 'evt_prt_hurt_0006_0'",
    );

    assert_all_is_pruned(&sandbox);
}

#[test]
fn a_lost_row_whose_only_event_is_broken_does_not_hold_its_session_back_for_ever() {
    let sandbox = two_sessions();
    change(&sandbox, "UPDATE event SET data = substr(data, 1, 900) WHERE id = 'evt_prt_hurt_0004_0'");
    change(&sandbox, "DELETE FROM part WHERE id = 'prt_hurt_0004_0'");

    assert_all_is_pruned(&sandbox);
}

#[test]
fn both_halves_of_the_sessions_are_checked_also_if_the_loss_is_only_in_the_wal() {
    for is_agent_running in [false, true] {
        let sandbox = Sandbox::new();
        let database = sandbox.create_database(Generation::V1_19);
        // The last character of its id decides which thread checks a session.
        for id in ["ses_hurt0", "ses_hurt1", "ses_sound0", "ses_sound1"] {
            database.session(id, "A title", 2.0).turns(2);
        }
        log_every_row(&database);
        database.execute("PRAGMA wal_checkpoint(TRUNCATE); DELETE FROM part WHERE session_id GLOB 'ses_hurt?'");
        let _agent = is_agent_running.then_some(database);

        sandbox.run(&["clean", "--live"]).says(HELD_BACK);

        assert_eq!(sessions_with_events(&sandbox), ["ses_hurt0", "ses_hurt1"]);
    }
}

#[test]
fn a_session_without_events_to_prune_is_not_read() {
    let sandbox = two_sessions();
    change(&sandbox, "DELETE FROM event WHERE aggregate_id = 'ses_hurt' AND type <> 'session.created.1'");
    change(&sandbox, &overwriting(&[0; 512]));

    assert!(!sandbox.run(&["clean"]).success().stderr.contains(HELD_BACK));
    assert_eq!(sessions_with_events(&sandbox), [""; 0]);
}

#[test]
fn a_large_database_that_was_found_sound_today_keeps_its_events_when_a_page_is_damaged() {
    let sandbox = two_sessions();
    change(&sandbox, "CREATE TABLE ballast AS SELECT zeroblob(70000000) AS data");
    sandbox.run(&["clean"]).success();
    assert!(sandbox.read(format!("{OWN}/memory.json")).contains("opencode.db"));
    log_every_row(&sandbox.database());
    zero_leaf(&sandbox, "part", "ses_hurt step 2");
    let before = image(&sandbox);

    sandbox.run(&["clean"]).exits_with(1).says("doctor --repair");

    assert!(image(&sandbox) == before);
}

#[test]
fn rows_that_are_lost_after_the_survey_keep_their_events() {
    let sandbox = two_sessions();
    // A write lock on the first database holds the pass up, after it has surveyed both.
    let second = sandbox.outside("second.db");
    fs::copy(sandbox.path(DB), &second).unwrap();
    let opencode = sandbox.database();
    opencode.execute("BEGIN IMMEDIATE");
    let janitor = spawn(sandbox.command(&["clean", "--live", "--db"]).arg(&second));
    let journal = sandbox.path(OWN).join("journal.jsonl");
    let has_begun = || fs::read(&journal).is_ok_and(|lines| has(&lines, "prune-events"));
    eventually("the pass has begun to prune", has_begun);
    Database::open(&second).execute("DELETE FROM part WHERE id = 'prt_hurt_0004_0'");
    opencode.execute("COMMIT");

    sandbox.finish(janitor).says("rows of ses_hurt have been lost");

    assert_eq!(Database::open(&second).number("SELECT count(*) FROM event WHERE id = 'evt_prt_hurt_0004_0'"), 1);
}
