//! What each command looks like at 80 columns.

use insta::assert_snapshot;

use crate::support::grown::grown;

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
