//! `history` and the journal behind it.

use std::fs;

use crate::support::events::with_events;
use crate::support::family::family;
use crate::support::{DATA, DB, Generation, OWN, Sandbox};

#[test]
fn history_has_every_pass_that_changed_something_even_a_killed_one() {
    let sandbox = family(Generation::V1_19);
    let freed = sandbox.json(&["clean"])["freed_bytes"].clone();
    sandbox.run(&["clean"]).success();
    assert_eq!(sandbox.json(&["history"])["runs"][0]["freed_bytes"], freed);
    let run = sandbox.json(&["delete", "--yes", "ses_twin1"])["run"].as_str().unwrap().to_owned();
    let journal = sandbox.read(format!("{OWN}/journal.jsonl"));
    let outcomes_start =
        journal.rfind(r#""outcome":"started""#).map(|at| at + journal[at..].find('\n').unwrap()).unwrap();
    sandbox.write(format!("{OWN}/journal.jsonl"), &journal[..outcomes_start + 20]);
    sandbox.run(&["restore", "ses_twin1"]).success();

    insta::assert_snapshot!("overview", sandbox.run(&["history"]).shown());
    sandbox.list_each();
    insta::assert_snapshot!("details", sandbox.run(&["history", &run]).shown());
}

#[test]
fn the_journal_is_bounded() {
    let sandbox = family(Generation::V1_19);
    for name in ["journal.jsonl", "journal.1.jsonl"] {
        sandbox.write(format!("{OWN}/{name}"), "\n".repeat(4_000_000));
    }

    sandbox.run(&["clean"]).success();

    assert!(sandbox.read(format!("{OWN}/journal.jsonl")).len() < 10_000);
    assert_eq!(sandbox.names(OWN), ["journal.1.jsonl", "journal.jsonl", "watch.json"]);
}

#[test]
fn a_failure_of_the_survey_shows_in_the_summary_history_health_and_metrics() {
    let sandbox = Sandbox::new();
    sandbox.write(DB, "garbage ".repeat(1000));
    sandbox.write_aged(format!("{DATA}/tool-output/tool_1"), "old", 30.0);
    let clean = || sandbox.run(&["clean", "--metrics-file=metrics.prom"]);

    for _ in 0..2 {
        clean().exits_with(1).says("the pass failed with 1 error.");
        assert_eq!(sandbox.json(&["history"])["runs"][0]["outcome"], "failed");
    }

    sandbox.run(&["history", "2"]).success().says("is corrupt");
    sandbox.run(&["health"]).exits_with(1).says("is corrupt");
    assert!(sandbox.read("../metrics.prom").contains("\nopencode_janitor_last_pass_success 0\n"));
    fs::remove_file(sandbox.path(DB)).unwrap();
    clean().success();
    sandbox.run(&["health", "--max-age=1h"]).success();
    assert!(sandbox.read("../metrics.prom").contains("\nopencode_janitor_passes_total 3\n"));
}

#[test]
fn history_knows_a_pass_with_work_left_and_one_too_large_for_the_journal() {
    let sandbox = with_events(1);
    sandbox.write_aged(format!("{DATA}/tool-output/tool_1"), "old", 30.0);
    let opencode = sandbox.database();
    sandbox.run(&["clean"]).exits_with(75).says("hint: stop OpenCode and run it again, or add --live");
    assert_eq!(sandbox.json(&["history"])["runs"][0]["outcome"], "partly done");
    for number in 0..60 {
        opencode.session(&format!("ses_{number}"), &"long title ".repeat(10_000), 200.0);
    }
    drop(opencode);

    let run = sandbox.json(&["clean", "--older-than=90d"])["run"].as_str().unwrap().to_owned();

    sandbox.run(&["history"]).says(&format!("{run}  clean    done")).says("Delete sessions ×60");
    sandbox.run(&["history", &run]).says("The journal no longer has its first");
}
