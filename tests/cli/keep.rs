//! `keep` and its list of protected sessions.

use crate::support::family::family;
use crate::support::grown::grown;
use crate::support::{Generation, OWN};

#[test]
fn a_list_of_protected_sessions_that_cannot_be_read_holds_the_rules_back() {
    for damaged in ["", "{\"version\":2,\"sessions\":[\"ses_0", "{\"version\":2}"] {
        let sandbox = grown();
        sandbox.write(format!("{OWN}/protected.json"), damaged);

        sandbox.run(&["clean", "--older-than", "90d"]).exits_with(1).says("which sessions were protected");

        assert_eq!(sandbox.database().session_ids().len(), 3);
    }
}

#[test]
fn keep_takes_a_title_as_other_commands_do() {
    let sandbox = family(Generation::V2);
    sandbox.run(&["clean", "--older-than", "1s", "--keep", "Twin"]).success();
    assert!(sandbox.database().session_ids().contains(&"ses_twin1".into()));
    sandbox.run(&["clean", "--older-than", "1s"]).success();
    assert!(!sandbox.database().session_ids().contains(&"ses_twin1".into()));
}
