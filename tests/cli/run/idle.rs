//! A start leaves its pass out only while nothing has changed since one that found nothing to do.

use std::fs;

use serde_json::{Value, json};

use super::run;
use crate::support::events::{redundant_events, with_events};
use crate::support::old_sessions::with_old;
use crate::support::policy::POLICY;
use crate::support::{CONFIG, DATA, DAY, DB, Generation, OWN, PINS, Sandbox, eventually, now};

fn leaves_pass_out(sandbox: &Sandbox, flags: &[&str]) -> bool {
    run(sandbox, &[&["-v"], flags].concat()).stderr.contains("nothing has changed since a start")
}

fn start_until_idle(sandbox: &Sandbox, flags: &[&str]) {
    eventually("a start leaves its pass out", || leaves_pass_out(sandbox, flags));
}

fn idle_home() -> Sandbox {
    let sandbox = with_events(2);
    sandbox.write(format!("{DATA}/log/opencode.log"), "INFO started\n");
    start_until_idle(&sandbox, &[]);
    sandbox
}

fn record() -> String {
    format!("{OWN}/idle.json")
}

#[test]
fn an_agent_that_only_started_and_stopped_leaves_nothing_to_do() {
    let sandbox = idle_home();
    sandbox.write(format!("{DATA}/log/opencode.log"), "INFO started\nINFO started again\n");
    assert_eq!(sandbox.database().session_ids(), ["ses_a"]);
    assert!(leaves_pass_out(&sandbox, &[]));
}

#[test]
fn new_events_are_pruned() {
    let sandbox = idle_home();
    sandbox.database().session("ses_b", "More", 0.0).turns(1);
    run(&sandbox, &[]);
    assert_eq!(redundant_events(&sandbox.database()), 0);
}

#[test]
#[cfg(unix)]
fn a_change_is_seen_although_the_size_and_the_time_are_as_before() {
    let sandbox = idle_home();
    let before = fs::metadata(sandbox.path(DB)).unwrap();
    sandbox.database().execute("UPDATE session SET title = 'Refactos'");
    crate::support::system::set_modified(&sandbox.path(DB), before.modified().unwrap());
    assert_eq!(fs::metadata(sandbox.path(DB)).unwrap().len(), before.len());
    assert!(!leaves_pass_out(&sandbox, &[]));
}

#[test]
fn each_new_leftover_is_removed() {
    let sandbox = idle_home();
    let store = format!("snapshot/global/{}", "b".repeat(40));
    let mut leftovers = vec![
        "tool-output/tool_1".to_owned(),
        "tool-output/tool_2".to_owned(),
        "shell/project/sh_1.out".to_owned(),
        "shell/project/sh_2.out".to_owned(),
        "storage/session_diff/ses_gone.json".to_owned(),
        format!("{store}/objects/pack/tmp_pack_1"),
    ];
    // Only Linux can tell that nobody writes to the last log of its kind.
    if cfg!(linux) {
        leftovers.push("log/2020-01-01T000000.log".to_owned());
    }
    for leftover in leftovers {
        let file = sandbox.write_aged(format!("{DATA}/{leftover}"), "x", 100.0);
        run(&sandbox, &[]);
        assert!(!file.exists(), "{leftover}");
        start_until_idle(&sandbox, &[]);
    }
}

#[test]
fn snapshots_go_off_in_a_config_that_was_replaced() {
    let sandbox = idle_home();
    sandbox.write(CONFIG, "{}");
    run(&sandbox, &[]);
    assert!(sandbox.read(CONFIG).contains("false"));
}

#[test]
fn a_new_rule_is_applied() {
    let sandbox = with_old(Generation::V2, &["ses_old"]);
    start_until_idle(&sandbox, &[]);
    sandbox.write(POLICY, "older-than = \"90d\"\n");
    run(&sandbox, &[]);
    assert_eq!(sandbox.database().session_ids(), ["ses_new"]);
}

#[test]
fn a_session_goes_once_its_pin_is_gone() {
    let (sandbox, rule) = (with_old(Generation::V2, &["ses_old"]), ["--older-than", "90d"]);
    sandbox.write(PINS, json!({"pinned": ["ses_old"]}).to_string());
    start_until_idle(&sandbox, &rule);
    sandbox.write(PINS, json!({"pinned": []}).to_string());
    run(&sandbox, &rule);
    assert_eq!(sandbox.database().session_ids(), ["ses_new"]);
}

#[test]
fn nothing_goes_on_record_while_a_session_is_about_to_be_too_old() {
    let (sandbox, rule) = (with_old(Generation::V2, &[]), ["--older-than", "90d"]);
    sandbox.database().session("ses_soon", "Due in a quarter of an hour", 89.99).turns(1);
    start_until_idle(&sandbox, &[]);
    run(&sandbox, &rule);
    assert!(!leaves_pass_out(&sandbox, &rule));
}

#[test]
fn a_record_that_is_damaged_old_or_from_the_future_does_not_count() {
    let sandbox = idle_home();
    let dated = |time: i64| {
        let mut record: Value = serde_json::from_str(&sandbox.read(record())).unwrap();
        record["time"] = time.into();
        record.to_string()
    };
    for content in [String::new(), "{\"version\":1,".into(), dated(now() - DAY / 23), dated(now() + DAY)] {
        sandbox.write(record(), &content);
        assert!(!leaves_pass_out(&sandbox, &[]), "{content}");
        assert!(leaves_pass_out(&sandbox, &[]), "{content}");
    }
}

#[test]
fn a_note_is_given_also_where_the_pass_is_left_out() {
    let sandbox = idle_home();
    sandbox.write(format!("{DATA}/snapshot/global/HEAD"), "ref: refs/heads/main\n");
    start_until_idle(&sandbox, &[]);
    run(&sandbox, &["-v"]).says("nothing has changed").says("1 snapshot store without a session");
}

#[test]
fn a_warning_is_given_at_every_start() {
    let sandbox = idle_home();
    for _ in 0..3 {
        run(&sandbox, &["--older-than", "90d", "--keep", "ses_misspelled"]).says("ses_misspelled");
    }
}

#[test]
fn a_large_database_gets_its_warning_without_a_pass() {
    let (sandbox, limit) = (idle_home(), ["--warn-size", "1kB"]);
    start_until_idle(&sandbox, &limit);
    run(&sandbox, &[&["-v"], &limit[..]].concat()).says("nothing has changed").says("over --warn-size");
}

#[test]
fn a_plain_pass_never_goes_by_the_record() {
    let sandbox = idle_home();
    let stderr = sandbox.run(&["-v", "clean"]).success().stderr;
    assert!(stderr.contains("counts as stopped"), "{stderr}");
}

#[test]
fn a_best_effort_pass_is_left_out_too() {
    let sandbox = with_events(2);
    let is_left_out =
        || sandbox.run(&["-v", "clean", "--best-effort"]).success().stderr.contains("nothing has changed");
    eventually("a best-effort pass is left out", is_left_out);
    assert_eq!(redundant_events(&sandbox.database()), 0);
}
