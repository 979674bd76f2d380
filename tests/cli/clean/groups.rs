//! Work that is done in groups, in stretches or without a list gives the same result as one thing at a time.

use std::fs;

use serde_json::{Value, json};

use crate::support::transcripts::outcomes;
use crate::support::{ARCHIVE, DATA, DB, Generation, Sandbox, eventually, spawn};

/// `ses_new`, and `ses_00` onwards, which are old.
fn with_old_sessions(generation: Generation, count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(generation);
    database.session("ses_new", "", 0.0).turn("Stay.");
    (0..count).for_each(|number| drop(database.session(&format!("ses_{number:02}"), "", 50.0).turn("Go.")));
    sandbox
}

fn refuse(sandbox: &Sandbox, change: &str, row: &str) {
    let trigger = format!("CREATE TRIGGER refuse BEFORE {change} ON message WHEN {row}.session_id = 'ses_07'");
    sandbox.database().execute(&format!("{trigger} BEGIN SELECT RAISE(ABORT, 'refused'); END"));
}

#[test]
fn a_session_that_fails_in_a_group_stays_whole_and_the_others_go_and_return() {
    for live in [&[][..], &["--live"]] {
        let sandbox = with_old_sessions(Generation::V1_15, 20);
        let tables = sandbox.database().tables();
        refuse(&sandbox, "DELETE", "OLD");

        let pass = sandbox.run(&[&["clean", "--older-than", "30d", "--json"], live].concat()).exits_with(1).json();

        let failed: Vec<_> = outcomes(&pass).into_iter().filter(|line| !line.starts_with("done")).collect();
        assert_eq!(failed, ["failed delete-session ses_07"]);
        assert_eq!(sandbox.database().session_ids(), ["ses_07", "ses_new"]);
        sandbox.run(&["restore", "--run", pass["run"].as_str().unwrap()]).success();
        assert_eq!(sandbox.database().tables(), tables);
    }
}

#[test]
fn a_session_that_is_used_meanwhile_stays_and_the_rest_of_its_group_goes() {
    let sandbox = with_old_sessions(Generation::V1_3, 20);
    let opencode = sandbox.database();
    opencode.execute("BEGIN IMMEDIATE; UPDATE part SET data = '{}' WHERE session_id = 'ses_07'");
    let janitor = spawn(&mut sandbox.command(&["clean", "--live", "--older-than", "30d"]));
    eventually("the archive is written", || !sandbox.ending_in(ARCHIVE, ".zst").is_empty());

    opencode.execute("COMMIT");

    sandbox.finish(janitor).success().says("changed while it was being archived");
    assert_eq!(opencode.session_ids(), ["ses_07", "ses_new"]);
    assert_eq!(opencode.tables()["part"].len(), 4);
    assert_eq!(sandbox.json(&["sessions", "--archived"])["sessions"].as_array().unwrap().len(), 19);
}

#[test]
fn a_session_that_cannot_come_back_leaves_no_row_and_stays_in_the_archive() {
    let sandbox = with_old_sessions(Generation::V1_15, 20);
    let tables = sandbox.database().tables();
    let pass = sandbox.json(&["clean", "--older-than", "30d"]);
    refuse(&sandbox, "INSERT", "NEW");
    let restore = || sandbox.run(&["restore", "--run", pass["run"].as_str().unwrap()]);

    restore().exits_with(1).says("refused");

    let back = sandbox.database().session_ids();
    assert!(back.len() == 20 && !back.contains(&"ses_07".into()), "{back:?}");
    sandbox.database().execute("DROP TRIGGER refuse");
    restore().success();
    assert_eq!(sandbox.database().tables(), tables);
}

#[test]
fn after_a_kill_between_two_groups_each_session_is_in_the_database_or_in_the_archive() {
    let sandbox = with_old_sessions(Generation::V1_15, 6);
    let (tables, before) = (sandbox.database().tables(), fs::read(sandbox.path(DB)).unwrap());
    sandbox.run(&["clean", "--older-than", "30d"]).success();
    fs::remove_file(&sandbox.ending_in(ARCHIVE, ".json")[0]).unwrap();
    fs::write(sandbox.path(DB), before).unwrap();
    sandbox.database().execute("PRAGMA foreign_keys = ON; DELETE FROM session WHERE id IN ('ses_00', 'ses_03')");

    sandbox.run(&["clean"]).success();

    let archived = sandbox.json(&["sessions", "--archived"]);
    let mut ids: Vec<_> = archived["sessions"].as_array().unwrap().iter().flat_map(|one| one["id"].as_str()).collect();
    ids.sort_unstable();
    assert_eq!(ids, ["ses_00", "ses_03"]);
    sandbox.run(&["restore", "ses_00", "ses_03"]).success();
    assert_eq!(sandbox.database().tables(), tables);
}

#[test]
fn a_session_of_several_stretches_reads_the_same_from_the_database_and_from_the_archive() {
    for generation in [Generation::V1_15, Generation::V2] {
        let (sandbox, filler) = (Sandbox::new(), "x".repeat(350_000));
        let database = sandbox.create_database(generation);
        let session = database.session("ses_long", "Long", 5.0);
        for number in 0..22 {
            let prompt = session.turn(&format!("Step {number} is a needle. {filler}"));
            if number == 2 {
                session.compact(Some(&prompt));
            }
        }
        let ids = database.message_ids("ses_long");
        drop(database);
        let read = || {
            let [export, found] = [&["export", "ses_long"][..], &["search", "needle"]].map(|words| sandbox.json(words));
            (export, [&found["total"], &found["hits"]].map(Value::clone))
        };

        let whole = read();

        let id_of = |message: &Value| message.get("info").unwrap_or(message)["id"].as_str().unwrap().to_owned();
        assert_eq!(whole.0["messages"].as_array().unwrap().iter().map(id_of).collect::<Vec<_>>(), ids);
        assert_eq!(whole.1[0], json!(44));
        sandbox.run(&["show", "ses_long", "--around", &ids[ids.len() - 1]]).success().says("Done: Step 21");
        sandbox.run(&["clean", "--trim-compacted"]).success().says("Trim sessions");
        assert!(read() == whole, "{generation:?}");
    }
}

#[test]
fn of_more_outputs_than_are_listed_only_the_expired_go() {
    let sandbox = Sandbox::new();
    let write = |name: &str, days| sandbox.write_aged(format!("{DATA}/tool-output/{name}"), "", days);
    let first = write("tool_0", 9.0);
    for number in 1..=10_100 {
        // A file takes only so many names.
        match first.with_file_name(format!("tool_{}", number / 500 * 500)) {
            _ if number % 500 == 0 => drop(write(&format!("tool_{number}"), 9.0)),
            twin => fs::hard_link(twin, first.with_file_name(format!("tool_{number}"))).unwrap(),
        }
    }
    write("tool_fresh", 6.0);
    write("mine.txt", 99.0);
    sandbox.write_aged(format!("{DATA}/tool-output/tool_folder/file"), "", 99.0);

    sandbox.list_each().run(&["clean", "--dry-run"]).success().says("10,101 items: tool output older than 7d");
    sandbox.run(&["clean"]).success();

    assert_eq!(sandbox.names(format!("{DATA}/tool-output")), ["mine.txt", "tool_folder", "tool_fresh"]);
}

#[test]
fn a_dry_run_knows_what_short_rows_and_their_indexes_take() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_15);
    database.execute("BEGIN");
    for (id, days) in [("ses_old", 50.0), ("ses_new", 0.0)] {
        let session = database.session(id, "", days);
        (0..1000).for_each(|_| drop(session.message(json!({ "role": "user" }), &[json!({ "type": "text" })], None)));
    }
    database.execute("COMMIT");
    drop(database);
    let freed = |more: &[&str]| {
        let pass = sandbox.json(&[&["clean", "--events", "keep", "--older-than", "30d"], more].concat());
        pass["freed_bytes"].as_f64().unwrap()
    };

    let (estimate, real) = (freed(&["--dry-run"]), freed(&[]));

    assert!((estimate / real - 1.0).abs() < 0.1, "{estimate} for {real}");
}
