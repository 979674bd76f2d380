//! `sessions`, and how other commands take the ids and titles that it lists.

use serde_json::json;

use crate::support::Generation;
use crate::support::family::{family, listed};
use crate::support::grown::grown;

#[test]
fn the_short_id_of_sessions_names_it_everywhere() {
    let sandbox = grown();
    let listed = sandbox.run(&["sessions", "billing"]).success().stdout;
    let id = listed.split_whitespace().find(|word| word.starts_with("ses_")).unwrap();
    assert_eq!(id.len(), 12);

    sandbox.run(&["show", id]).success().says("Move the billing");
    sandbox.run(&["clean", "--older-than", "90d", "--keep", id]).success();
    sandbox.run(&["delete", "--yes", id]).success().says("Move the billing");
    sandbox.run(&["restore", id]).success();
}

#[test]
fn a_part_of_a_title_is_enough_to_read_and_only_a_suggestion_to_delete() {
    let sandbox = grown();
    sandbox.run(&["show", "BILLING service"]).success().says("How it ends");
    sandbox.run(&["show", "the"]).exits_with(1).says("could mean 2 sessions");
    sandbox.run(&["delete", "--yes", "billing"]).exits_with(1).says("these are close").says("Move the billing");
    sandbox.run(&["delete", "--yes", "Fix the login"]).success();

    sandbox.run(&["delete", "--yes", "Fix teh login"]).exits_with(1).says("the archive has").says("Fix the login");
    sandbox.run(&["show", "Fix teh login"]).exits_with(1).says("Fix the login");
    assert_eq!(sandbox.database().session_ids().len(), 2);
}

#[test]
fn a_wider_terminal_gets_the_whole_title() {
    let sandbox = grown();
    assert!(!sandbox.run(&["sessions"]).stdout.contains("old reports"));
    sandbox.output_of(sandbox.command(&["sessions"]).env("COLUMNS", "160")).says("old reports");
}

#[test]
fn sessions_are_listed_under_their_parents_and_can_be_sorted_and_filtered() {
    let sandbox = family(Generation::V1_19);

    insta::assert_snapshot!(sandbox.run(&["sessions"]).shown());

    assert_eq!(listed(&sandbox, &["--sort", "size"]), ["ses_parent", "ses_child", "ses_twin1", "ses_twin2"]);
    assert_eq!(listed(&sandbox, &["--sort", "oldest", "--limit", "1"]), ["ses_twin1"]);
    assert_eq!(listed(&sandbox, &["GRÖßE"]), ["ses_parent"]);
    assert_eq!(listed(&sandbox, &["--project", "site"]), ["ses_twin2"]);
    assert_eq!(listed(&sandbox, &["--older-than", "45d"]), ["ses_twin1"]);
    let child = &sandbox.json(&["sessions", "look"])["sessions"][0];
    assert_eq!(
        [&child["parent"], &child["messages"], &child["archived"], &child["project"]],
        [&json!("ses_parent"), &json!(2), &json!(false), &json!("/work/app")]
    );
}

#[test]
fn sessions_that_are_pinned_or_archived_in_opencode_or_in_another_database_are_marked() {
    let sandbox = family(Generation::V1_19);
    sandbox.database().resume("ses_twin1", 0).set("time_archived", "5");
    let nightly = sandbox.path(crate::support::DATA).join("opencode-dev.db");
    crate::support::Database::create(&nightly, Generation::V2)
        .session("ses_dev", "Nightly", 3.0)
        .set("version", "0.0.0-dev-202601051200")
        .set("time_archived", "5");
    sandbox.write(crate::support::PINS, r#"{"pinned": ["ses_twin2"]}"#);

    insta::assert_snapshot!("marks", sandbox.run(&["sessions"]).shown());

    assert_eq!(listed(&sandbox, &["--archived-in-agent"]), ["ses_dev", "ses_twin1"]);
    assert_eq!(listed(&sandbox, &["--pinned"]), ["ses_twin2"]);
    sandbox.write(crate::support::PINS, "{\"pinned");
    sandbox.run(&["sessions", "--pinned"]).exits_with(1);
}
