//! Flags that several commands share, the variables that stand for them, and mistakes in either.

use std::fs;
use std::io::{BufRead, BufReader};

use crate::support::events::{redundant_events, with_events};
use crate::support::system::ECHO;
use crate::support::{ARCHIVE, BINARY, DATA, OWN, Sandbox, actions, spawn};

#[test]
fn variables_stand_for_flags_and_an_empty_one_for_none() {
    let sandbox = with_events(10);
    sandbox.write(".npm/_cacache/a", "x");
    let planned = |variables: &[(&str, &str)], flags: &[&str]| {
        let mut command = sandbox.bare_command(BINARY);
        command.env("JANITOR_HOME", sandbox.home()).env("JANITOR_JSON", "yes").envs(variables.iter().copied());
        actions(&sandbox.output_of(command.args(["clean", "--dry-run"]).args(flags)).success().json())
    };

    assert_eq!(planned(&[("JANITOR_CACHES", "1"), ("JANITOR_EVENTS", "keep")], &[]), ["remove .npm/_cacache"]);
    assert_eq!(planned(&[("JANITOR_EVENTS", "keep"), ("JANITOR_CACHES", "false")], &["--events", "prune"]).len(), 1);
    assert_eq!(planned(&[("JANITOR_OLDER_THAN", ""), ("JANITOR_CACHES", ""), ("JANITOR_DB", "")], &[]).len(), 1);
    assert_eq!(planned(&[("JANITOR_SKIP", "caches, database"), ("JANITOR_CACHES", "true")], &[]).len(), 0);
}

#[test]
fn an_ambiguous_or_dangerous_value_is_a_usage_error_with_the_choices() {
    let sandbox = with_events(10);
    let cases = [
        ("--older-than", "6m", "6min or 6months"),
        ("--older-than", "-3d", "write 3d"),
        ("--older-than", "30", "30h, 30d or 30months"),
        ("--max-size", "500", "500B, 500MB or 500GB"),
        ("--max-size", "0GB", "would delete every session"),
    ];
    for (flag, value, choices) in cases {
        sandbox.run(&["clean", flag, value]).exits_with(2).says(choices);
    }
    assert!(redundant_events(&sandbox.database()) > 0);
}

#[test]
fn the_dry_run_variable_holds_for_every_command_that_makes_a_pass() {
    let sandbox = with_events(10);
    let files = sandbox.files();
    for arguments in [&["clean"][..], &["run", "--", ECHO], &["delete", "--yes", "ses_a"]] {
        sandbox.output_of(sandbox.command(arguments).env("JANITOR_DRY_RUN", "1")).success().says("Would free");
    }
    assert!(sandbox.files() == files);

    let mut watch = spawn(sandbox.command(&["watch"]).env("JANITOR_DRY_RUN", "1"));
    let line = BufReader::new(watch.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    watch.kill().unwrap();
    sandbox.finish(watch);
    assert!(line.contains("Would free") && redundant_events(&sandbox.database()) > 0);
}

#[test]
fn a_mistake_in_a_variable_is_laid_at_that_variable() {
    let sandbox = Sandbox::new();
    let with = |name, value, arguments: &[&str]| sandbox.output_of(sandbox.command(arguments).env(name, value));

    with("JANITOR_DRYRUN", "true", &["scan"]).success().says("did you mean JANITOR_DRY_RUN?");
    for (name, value) in
        [("JANITOR_SERVICE_HOST", "x"), ("JANITOR_PORT", "1"), ("JANITOR_CRON", ""), ("JANITOR_KEEP", "a")]
    {
        assert!(!with(name, value, &["scan"]).success().stderr.contains(name));
    }
    with("JANITOR_OLDER_THAN", "90", &["scan"]).exits_with(2).says("--older-than is set by JANITOR_OLDER_THAN");
    // The pattern's own error shows that the variable gave way.
    with("JANITOR_EVERY", "6h", &["watch", "--cron", "0 0 30 2 *"]).exits_with(2).says("never");
    sandbox.run(&["scan", "--older-than", "--json"]).exits_with(2).says("the value is missing");
    sandbox.run(&["scan", "--older-than", "0"]).exits_with(2).says("an age of zero");
    sandbox.run(&["scan", "--max-size", "0"]).exits_with(2).says("a budget of zero");
}

#[test]
fn a_failure_is_one_json_document_too() {
    let sandbox = Sandbox::new();
    for command in [&["delete", "--yes", "nope"][..], &["show", "nope"], &["restore", "nope"]] {
        let document = sandbox.run(&[command, &["--json"]].concat()).exits_with(1).json();
        assert!(document["ok"] == false && document["notices"][0]["message"].as_str().unwrap().contains("nope"));
    }
    assert!(sandbox.run(&["scan", "--json", "--html", "no/folder.html"]).exits_with(1).json()["total_bytes"].is_u64());
}

#[test]
fn only_and_a_dry_run_bound_everything() {
    let sandbox = with_events(1);
    sandbox.run(&["delete", "--yes", "ses_a", "--backup-dir=backups"]).success();
    sandbox.write(format!("{DATA}/.janitor-draft-0"), "left by a kill");
    fs::remove_file(&sandbox.ending_in(ARCHIVE, ".json")[0]).unwrap();
    sandbox.age(ARCHIVE, 2.0);
    let files = sandbox.files();

    sandbox.run(&["clean", "--only=logs", "--archive-max-size=1B"]).success();
    fs::remove_file(sandbox.path(OWN).join("watch.json")).unwrap();
    sandbox.run(&["clean", "--dry-run", "--best-effort", "--metrics-file=~/metrics"]).success();
    sandbox.run(&["clean", "--dry-run", "--best-effort", "--older-than=6m"]).success();

    assert!(sandbox.files() == files && !sandbox.has(format!("{OWN}/watch.json")));
}
