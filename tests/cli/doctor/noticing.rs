//! Damage is noticed without being asked for, and reading goes on past it.

use insta::assert_snapshot;
use serde_json::Value;

use crate::support::damage::{PAGE, REPAIR, each, six_sessions, zero_leaf};
use crate::support::sidecar::Sidecar;
use crate::support::{DB, Generation, OWN, Sandbox, system};

const WARNING: &str = "is corrupt; this is what can be read";

#[test]
fn sessions_search_show_and_export_give_what_can_be_read() {
    for (generation, table) in [(Generation::V1_15, "part"), (Generation::V2, "session_message")] {
        let sandbox = six_sessions(generation);
        let export = sandbox.run(&["export", "ses_5"]).success().stdout;
        zero_leaf(&sandbox, table, "needle 3");
        let before = sandbox.files();

        let listed = sandbox.run(&["sessions", "--json"]).success().says(WARNING).json();
        assert_eq!(each(&listed["sessions"], "id").len(), 6);
        let found = sandbox.run(&["search", "needle", "--json"]).success().says(WARNING).json();
        assert_eq!(each(&found["hits"], "session"), ["ses_0", "ses_1", "ses_2", "ses_4", "ses_5"]);
        sandbox.run(&["show", "ses_3"]).success().says(WARNING);
        sandbox.run(&["export", "ses_3", "--format", "markdown"]).success().says("About 3").says(WARNING);
        assert_eq!(sandbox.run(&["export", "ses_5"]).success().stdout, export);

        assert!(sandbox.files() == before);
        assert_eq!(sandbox.names(sandbox.outside("tmp")), [""; 0]);
    }
}

#[test]
fn sessions_are_listed_without_a_header() {
    let sandbox = six_sessions(Generation::V1_19);
    system::write_at(&sandbox.path(DB), &[0; 100], 0);

    assert_snapshot!(sandbox.run(&["sessions", "--limit", "2"]).success().shown());
}

fn watch_once(sandbox: &Sandbox) -> Value {
    Sidecar::start(sandbox, &[]).next_pass()
}

#[test]
fn watch_checks_once_a_day_and_health_fails_until_the_repair() {
    let sandbox = six_sessions(Generation::V1_15);
    assert_eq!(watch_once(&sandbox)["ok"], true);
    // No pass has a reason to read this table.
    sandbox.damage("todo", 0, &[0; PAGE]);
    assert_eq!(watch_once(&sandbox)["ok"], true);

    let memory = format!("{OWN}/memory.json");
    let mut yesterday: Value = serde_json::from_str(&sandbox.read(&memory)).unwrap();
    yesterday["examined"] = (yesterday["examined"].as_i64().unwrap() - crate::support::DAY).into();
    sandbox.write(&memory, yesterday.to_string());

    assert_eq!(watch_once(&sandbox)["ok"], false);
    sandbox.run(&["health"]).exits_with(1).says("is corrupt");
    assert_eq!(watch_once(&sandbox)["ok"], false);
    let by_hand = sandbox.run(&["clean"]).exits_with(1).says("doctor --repair");
    assert!(!by_hand.stdout.contains("Nothing to clean"));

    sandbox.run(&REPAIR).success();
    assert_eq!(watch_once(&sandbox)["ok"], true);
    sandbox.run(&["health"]).success();
}

#[test]
fn the_live_pass_of_a_timer_checks_too_and_a_start_never_does() {
    let sandbox = six_sessions(Generation::V1_15);
    sandbox.damage("todo", 0, &[0; PAGE]);
    let start = || sandbox.run(&["run", "--", crate::support::BINARY, "--version"]).success().stderr;

    assert!(!start().contains("corrupt"));
    sandbox.run(&["clean", "--live"]).exits_with(1).says("is corrupt");
    sandbox.run(&["health"]).exits_with(1);
    assert!(!start().contains("corrupt"));
    assert!(!sandbox.run(&["clean", "--best-effort"]).success().stderr.contains("corrupt"));
}
