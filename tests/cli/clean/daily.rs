//! A live pass trims a session that is in use, at a compaction that is over a day old.

use serde_json::json;

use crate::support::damage::finish_import;
use crate::support::{ARCHIVE, DAY, Database, Generation, Sandbox, eventually, now, spawn};

const TRIM: [&str; 3] = ["clean", "--live", "--trim-compacted"];

/// `ses_a` has a turn and a compaction from last week, and the same again from today. OpenCode has the database open.
fn used_every_day(generation: Generation) -> (Sandbox, Database) {
    let sandbox = Sandbox::new();
    let opencode = sandbox.create_database(generation);
    let last_week = opencode.session("ses_a", "", 7.0);
    last_week.turn("Last week");
    last_week.compact(None);
    let today = opencode.resume("ses_a", 10);
    today.turn("Today");
    today.compact(None);
    if generation == Generation::Upgraded {
        finish_import(&opencode);
    }
    (sandbox, opencode)
}

fn first_message(opencode: &Database) -> String {
    opencode.message_ids("ses_a").remove(0)
}

#[test]
fn what_lies_before_an_old_compaction_goes_and_the_rest_waits() {
    for generation in Generation::ALL {
        let (sandbox, opencode) = used_every_day(generation);
        let messages = opencode.message_ids("ses_a");
        let trim = [&TRIM[..], &["--events=keep"]].concat();

        sandbox.run(&trim).success();

        assert_eq!(opencode.message_ids("ses_a"), messages[2..], "{generation:?}");
        sandbox.run(&trim).exits_with(75).says("active in the last day");
        sandbox.run(&["restore", "ses_a", "--live"]).success();
        assert_eq!(opencode.message_ids("ses_a"), messages);
    }
}

#[test]
fn tool_output_goes_a_day_after_opencode_has_dropped_it() {
    let (sandbox, opencode) = used_every_day(Generation::V1_3);
    let call = |output, dropped: i64| json!({ "type": "tool", "state": { "status": "completed", "output": output, "time": { "compacted": dropped } } });
    opencode.resume("ses_a", 20).reply("msg_a_0010", &[call("old", now() - 2 * DAY), call("new", now())], json!([]));

    sandbox.run(&TRIM).success();

    let outputs =
        opencode.rows("SELECT data ->> '$.state.output' FROM part WHERE message_id = 'msg_a_0020' ORDER BY id");
    assert_eq!(outputs, ["", "new"]);
}

#[test]
fn the_trim_is_worked_out_again_inside_its_transaction() {
    let tail_from_the_start = "UPDATE part SET data = json_set(data, '$.tail_start_id', 'msg_a_0000')
                               WHERE message_id = 'msg_a_0012'";
    let changes = [
        ("INSERT INTO message SELECT 'msg_z', id, time_updated + 1e9, time_updated + 1e9, '{}' FROM session", true),
        (r#"UPDATE session SET revert = '{"messageID":"msg_a_0000"}'"#, false),
        (tail_from_the_start, false),
        ("DELETE FROM message WHERE id = 'msg_a_0003'", false),
        ("UPDATE session SET title = 'Keep this'", false),
    ];
    for (change, is_trimmed) in changes {
        let (sandbox, opencode) = used_every_day(Generation::V1_3);
        opencode.execute(&format!("BEGIN IMMEDIATE; {change}"));
        let janitor = spawn(&mut sandbox.command(&TRIM));
        eventually("the archive is written", || !sandbox.ending_in(ARCHIVE, ".zst").is_empty());

        opencode.execute("COMMIT");

        sandbox.finish(janitor).success();
        assert_eq!(first_message(&opencode), if is_trimmed { "msg_a_0002" } else { "msg_a_0000" }, "{change}");
    }
}

#[test]
fn a_history_too_large_for_one_transaction_goes_a_compaction_at_a_time() {
    let sandbox = Sandbox::new();
    let opencode = sandbox.create_database(Generation::V2);
    let session = opencode.session("ses_a", "", 7.0);
    let compactions = [(); 2].map(|()| {
        session.turn(&"x".repeat(17_000_000));
        session.compact(None)
    });
    opencode.resume("ses_a", 10).turn("Today");
    opencode.execute("PRAGMA wal_checkpoint(TRUNCATE)");

    for compaction in compactions {
        sandbox.run(&TRIM);
        assert_eq!(first_message(&opencode), compaction);
    }
}
