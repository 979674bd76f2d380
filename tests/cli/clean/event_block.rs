//! `--events block`.

use std::fs;

use serde_json::json;

use crate::support::events::{redundant_events, with_events, without_events};
use crate::support::{DB, Generation, OWN, Sandbox, actions};

const BLOCK: [&str; 2] = ["clean", "--events=block"];
/// How OpenCode's migrations change a table.
const MIGRATION: &str = "PRAGMA foreign_keys = OFF; CREATE TABLE __new AS SELECT * FROM TABLE_NAME;
                         DROP TABLE TABLE_NAME; ALTER TABLE __new RENAME TO TABLE_NAME";

fn blocked() -> Sandbox {
    let sandbox = with_events(5);
    sandbox.run(&BLOCK).success();
    sandbox
}

fn stores_redundant_events(sandbox: &Sandbox) -> bool {
    let database = sandbox.database();
    let before = redundant_events(&database);
    database.resume("ses_a", 1).event("message.part.updated.1", &json!({}));
    redundant_events(&database) > before
}

#[test]
fn it_prunes_and_then_only_the_redundant_events_are_dropped() {
    let sandbox = with_events(60);
    let tables = sandbox.database().tables();

    sandbox.list_each();
    insta::assert_snapshot!(sandbox.run(&BLOCK).shown());

    let database = sandbox.database();
    assert_eq!(without_events(database.tables()), without_events(tables));
    let session = database.session("ses_b", "", 0.0);
    session.turns(2);
    session.event("something.new.1", &json!({}));
    let stored = database.rows("SELECT type FROM event WHERE aggregate_id = 'ses_b' ORDER BY seq");
    assert_eq!(stored, ["session.created.1", "something.new.1"]);
    assert_eq!((redundant_events(&database), database.message_ids("ses_b").len()), (0, 4));
}

#[test]
fn it_is_asked_for_outlasts_other_passes_and_ends_with_keep() {
    let sandbox = with_events(5);
    sandbox.run(&["clean"]).success();
    sandbox.run(&["clean", "--events=block", "--dry-run"]).success();
    assert!(stores_redundant_events(&sandbox));

    sandbox.run(&BLOCK).success();
    assert!(actions(&sandbox.json(&BLOCK)).is_empty());
    sandbox.database().session("ses_old", "", 200.0).turns(300);
    sandbox.run(&["delete", "--yes", "ses_old"]).success();
    sandbox.run(&["clean", "--events=prune"]).success();
    assert!(!stores_redundant_events(&sandbox));

    assert_eq!(actions(&sandbox.json(&["clean", "--events=keep"])), [format!("unblock-events {DB}")]);
    assert!(stores_redundant_events(&sandbox));
}

#[test]
fn it_goes_in_beside_a_running_opencode_only_with_live() {
    let sandbox = with_events(5);
    let opencode = sandbox.database();
    let before = redundant_events(&opencode);
    sandbox.run(&BLOCK).exits_with(75);
    assert_eq!(redundant_events(&opencode), before);

    sandbox.run(&["clean", "--events=block", "--live"]).success();

    opencode.resume("ses_a", 100).turns(1);
    assert_eq!(redundant_events(&opencode), 0);
}

#[test]
fn it_stops_no_migration_of_any_table() {
    let sandbox = blocked();
    let database = sandbox.database();
    for table in database.tables().keys().filter(|table| !table.starts_with("sqlite_")) {
        database.execute(&MIGRATION.replace("TABLE_NAME", table));
    }
    assert_eq!(database.message_ids("ses_a").len(), 10);
}

#[test]
fn any_pass_puts_it_back_after_a_migration_but_not_after_the_documented_sql() {
    let sandbox = blocked();
    let manual = include_str!("../../../docs/cleaning.md");
    let by_hand = regex::Regex::new("DROP TRIGGER \\w+").unwrap().find(manual).unwrap().as_str();
    sandbox.database().execute(by_hand);
    sandbox.run(&["clean"]).success();
    sandbox.database().execute(&MIGRATION.replace("TABLE_NAME", "event"));
    sandbox.run(&["clean"]).success();
    assert!(stores_redundant_events(&sandbox));

    let sandbox = blocked();
    sandbox.database().execute(&MIGRATION.replace("TABLE_NAME", "event"));
    assert!(stores_redundant_events(&sandbox));
    sandbox.run(&["scan"]).says("An upgrade has dropped the block");
    sandbox.list_each().run(&["clean"]).success().says("an upgrade has dropped the block");
    assert!(!stores_redundant_events(&sandbox));
}

#[test]
fn workspaces_and_sync_keep_it_out_and_take_it_out() {
    let signs = [
        "UPDATE session SET workspace_id = 'wrk_1'",
        "UPDATE event_sequence SET owner_id = 'wrk_1'",
        "INSERT INTO workspace (id, type, project_id, time_used) VALUES ('wrk_1', 'worktree', 'app', 0)",
    ];
    for sign in signs {
        for (sandbox, command) in [(with_events(5), &BLOCK[..]), (blocked(), &["clean"])] {
            sandbox.database().execute(sign);

            sandbox.run(command).success().says("warning: events are not blocked");

            assert!(stores_redundant_events(&sandbox), "{sign}");
        }
    }
}

#[test]
fn a_session_that_begins_in_a_workspace_keeps_its_events_before_any_pass() {
    let sandbox = blocked();
    sandbox.database().execute(r#"UPDATE event SET data = '{"info":{"workspaceID":"wrk_1"}}'"#);
    assert!(stores_redundant_events(&sandbox));
}

#[test]
fn a_restore_brings_back_the_events_that_went_with_a_session() {
    let sandbox = with_events(5);
    let tables = sandbox.database().tables();
    sandbox.run(&["delete", "--yes", "ses_a"]).success();
    sandbox.run(&BLOCK).success();

    sandbox.run(&["restore", "ses_a"]).success();

    assert_eq!(without_events(sandbox.database().tables()), without_events(tables));
    assert!(!stores_redundant_events(&sandbox));
}

#[test]
fn a_release_without_redundant_events_gets_no_trigger() {
    for generation in [Generation::V1_3, Generation::V2] {
        let sandbox = Sandbox::new();
        sandbox.create_database(generation).session("ses_a", "", 3.0).turns(1);
        let file = fs::read(sandbox.path(DB)).unwrap();

        sandbox.run(&BLOCK).success().says("there are no events to block");

        assert!(fs::read(sandbox.path(DB)).unwrap() == file, "{generation:?}");
    }
}

#[test]
fn scan_says_whether_it_is_on_and_what_a_day_adds_without_it() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_19);
    (0..=10).rev().for_each(|day| drop(database.session(&format!("ses_{day}"), "", day.into()).turns(20)));
    drop(database);
    let figures = || sandbox.json(&["scan"])["databases"][0].take();
    let before = figures();
    let share = before["event_bytes_a_day"].as_f64().unwrap() / before["redundant_event_bytes"].as_f64().unwrap();
    assert!(before["events_blocked"] == false && (0.09..0.11).contains(&share), "{before}");
    sandbox.run(&["scan"]).says("a day; `clean --events block` stops that");

    sandbox.run(&BLOCK).success();

    assert_eq!(figures()["events_blocked"], true);
    sandbox.run(&["scan"]).says("Redundant events are blocked. Before that, they added about");
    fs::remove_dir_all(sandbox.path(OWN)).unwrap();
    sandbox.run(&["scan"]).says("Redundant events are blocked.\n");
}
