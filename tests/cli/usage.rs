//! What each command looks like at 80 columns, and how sessions are named.

use insta::assert_snapshot;

use crate::support::{DATA, Generation, OWN, Sandbox};

/// Ids as long as OpenCode's, long titles, and some of each kind of waste.
fn grown() -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_19);
    let titles =
        ["Move the billing service from Postgres to SQLite, and keep the old reports", "Fix the login", "Tides"];
    for (title, days) in titles.into_iter().zip([200, 100, 0]) {
        let session = database.session(&format!("ses_{days:07}f2a9cXk3LmQ8vTzR1b"), title, days.into());
        session.set("project_id", if days == 100 { "site" } else { "app" }).turns(60);
    }
    for number in 0..12 {
        sandbox.write_aged(format!("{DATA}/tool-output/tool_{number}"), "x".repeat(5000), 30.0);
    }
    sandbox.write_aged(format!("{DATA}/log/2020-01-01T000000.log.zst"), "x", 99.0);
    sandbox
}

#[test]
fn from_a_scan_to_a_restore() {
    let sandbox = grown();
    let commands =
        ["scan", "sessions", "clean --older-than 90d --dry-run", "clean --older-than 90d", "history", "history 2"];
    let commands = commands.into_iter().chain(["sessions --archived", "restore --run 2"]);
    let shown =
        |command: &str| format!("$ {command}\n{}", sandbox.run(&Vec::from_iter(command.split(' '))).success().shown());
    assert_snapshot!(commands.map(shown).collect::<Vec<_>>().join("\n"));
}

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
fn a_list_of_protected_sessions_that_cannot_be_read_holds_the_rules_back() {
    for damaged in ["", "{\"version\":2,\"sessions\":[\"ses_0", "{\"version\":2}"] {
        let sandbox = grown();
        sandbox.write(format!("{OWN}/protected.json"), damaged);

        sandbox.run(&["clean", "--older-than", "90d"]).exits_with(1).says("which sessions were protected");

        assert_eq!(sandbox.database().session_ids().len(), 3);
    }
}
