//! In a large database a start applies the content rules only to what has changed, unless that may not be enough.

use serde_json::{Value, json};

use super::run;
use crate::support::family::listed;
use crate::support::{DAY, Database, Generation, OWN, PINS, Sandbox, now};

const GENERATIONS: [Generation; 2] = [Generation::V1_15, Generation::V2];
const RULES: [&str; 3] = ["--trim-compacted", "--max-size", "1GB"];

/// A home of 10 MB after one start. Only a look at every session finds what can be trimmed from `ses_hidden` since.
fn after_a_start(generation: Generation) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(generation);
    database.execute("BEGIN");
    add_compacted(&database, "ses_hidden");
    database.execute(&hide_compaction(generation, "'compaction'", "'hidden'"));
    database.session("ses_quiet", "Quiet", 50.0).turns(1);
    let long = database.session("ses_long", "Long", 40.0);
    (0..500).for_each(|_| drop(long.turn(&"calm ".repeat(4000))));
    database.execute("COMMIT");
    drop(database);

    run(&sandbox, &RULES);
    sandbox.database().execute(&hide_compaction(generation, "'hidden'", "'compaction'"));
    sandbox
}

/// SQL that changes the type of a compaction in place, as OpenCode never does.
fn hide_compaction(generation: Generation, old: &str, new: &str) -> String {
    match generation {
        Generation::V2 => format!("UPDATE session_message SET type = {new} WHERE type = {old}"),
        _ => format!("UPDATE part SET data = json_set(data, '$.type', {new}) WHERE data ->> 'type' = {old}"),
    }
}

fn add_compacted(database: &Database, id: &str) {
    let session = database.session(id, id, 60.0);
    session.turns(2);
    session.compact(None);
    session.turns(1);
}

fn trimmed(sandbox: &Sandbox) -> Vec<String> {
    let mut ids = listed(sandbox, &["--archived"]);
    ids.sort();
    ids
}

fn change_mark(sandbox: &Sandbox, key: &str, value: Value) {
    let file = format!("{OWN}/changes.json");
    let mut marks: Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
    for mark in marks["databases"].as_object_mut().unwrap().values_mut() {
        mark[key] = value.clone();
    }
    sandbox.write(file, marks.to_string());
}

#[test]
fn a_new_session_is_trimmed_whatever_its_time_and_the_old_ones_are_not_read() {
    for generation in GENERATIONS {
        let sandbox = after_a_start(generation);
        add_compacted(&sandbox.database(), "ses_imported");

        run(&sandbox, &RULES);
        assert_eq!(trimmed(&sandbox), ["ses_imported"], "{generation:?}");

        sandbox.run(&[&["clean"], &RULES[..]].concat()).success();
        assert_eq!(trimmed(&sandbox), ["ses_hidden", "ses_imported"], "{generation:?}");
    }
}

#[test]
fn every_session_is_read_if_the_mark_is_in_doubt() {
    type Doubt = fn(&Sandbox);
    let doubts: [Doubt; 6] = [
        |sandbox| drop(sandbox.write(format!("{OWN}/changes.json"), "{ cut")),
        |sandbox| change_mark(sandbox, "last_whole_look", json!(now() - 8 * DAY)),
        |sandbox| change_mark(sandbox, "time", json!(now() + DAY)),
        |sandbox| change_mark(sandbox, "file", json!("another file")),
        |sandbox| change_mark(sandbox, "rules", json!("other rules")),
        |sandbox| sandbox.database().execute("DELETE FROM session_message WHERE rowid > 900"),
    ];
    for (number, raise_doubt) in doubts.into_iter().enumerate() {
        let sandbox = after_a_start(Generation::V2);
        raise_doubt(&sandbox);

        run(&sandbox, &RULES);

        assert_eq!(trimmed(&sandbox), ["ses_hidden"], "{number}");
    }
}

#[test]
fn a_session_that_was_used_is_read_although_it_has_no_new_row() {
    let sandbox = after_a_start(Generation::V2);
    sandbox.database().execute(&format!("UPDATE session_v2 SET time_updated = {} WHERE id = 'ses_hidden'", now()));

    run(&sandbox, &RULES);

    assert_eq!(trimmed(&sandbox), ["ses_hidden"]);
}

#[test]
fn the_pin_of_a_grandparent_that_has_not_changed_protects_until_it_is_gone() {
    let sandbox = after_a_start(Generation::V2);
    add_compacted(&sandbox.database(), "ses_subagent");
    sandbox.database().execute(
        "UPDATE session_v2 SET parent_id = 'ses_quiet' WHERE id = 'ses_subagent';
         UPDATE session_v2 SET parent_id = 'ses_hidden' WHERE id = 'ses_quiet'",
    );
    sandbox.database().session("ses_last", "Has the last row", 30.0).turns(1);
    sandbox.write(PINS, json!({ "pinned": ["ses_hidden"] }).to_string());
    run(&sandbox, &RULES);
    assert_eq!(trimmed(&sandbox), [""; 0]);

    sandbox.write(PINS, json!({ "pinned": [] }).to_string());
    run(&sandbox, &RULES);

    assert_eq!(trimmed(&sandbox), ["ses_subagent"]);
}

#[test]
fn a_kept_title_is_looked_for_among_all_sessions() {
    let sandbox = after_a_start(Generation::V2);
    add_compacted(&sandbox.database(), "ses_new");

    let output = run(&sandbox, &[&RULES[..], &["--keep", "Quiet"]].concat());

    assert!(!output.stderr.contains("Quiet"), "{output}");
    assert_eq!(trimmed(&sandbox), ["ses_new"]);
}

#[test]
fn the_sessions_that_are_left_out_are_no_sign_of_a_wrong_clock() {
    let sandbox = after_a_start(Generation::V2);
    for days in (100..1000).step_by(50) {
        sandbox.database().session(&format!("ses_{days}"), "", days.into()).turns(1);
    }
    run(&sandbox, &RULES);
    sandbox.database().session("ses_today", "", 0.0).turns(1);

    let output = run(&sandbox, &RULES);

    assert!(!output.stderr.contains("clock"), "{output}");
}

#[test]
fn a_rule_that_deletes_sees_all_sessions() {
    for rule in [["--max-size", "5MB"], ["--older-than", "45d"]] {
        let sandbox = after_a_start(Generation::V2);

        run(&sandbox, &[&["--trim-compacted"], &rule[..]].concat());

        assert_eq!(sandbox.database().session_ids(), ["ses_long"], "{rule:?}");
    }
}
