//! `backup` makes a copy now that `restore --backup` takes.

use insta::assert_snapshot;

use super::*;

#[test]
fn a_copy_made_beside_a_running_opencode_has_its_last_write_and_can_be_put_back() {
    let sandbox = six_sessions(Generation::V1_19);
    let (agent, folder) = (sandbox.database(), sandbox.outside("backups"));
    agent.session("ses_late", "Only in the WAL", 0.0).turn("late");
    let tables = agent.tables();
    agent.execute("BEGIN; DELETE FROM part");

    assert_snapshot!(sandbox.run(&["backup", folder.to_str().unwrap()]).success().shown());

    agent.execute("COMMIT");
    drop(agent);
    let [copy] = &sandbox.ending_in(&folder, "")[..] else { panic!("{:?}", sandbox.names(&folder)) };
    assert!(system::has_mode(copy, 0o600));
    sandbox.run(&["restore", "--backup", copy.to_str().unwrap()]).success();
    assert_eq!(sandbox.database().tables(), tables);
}

#[test]
fn earlier_copies_go_only_if_asked_and_never_for_a_damaged_one() {
    let sandbox = six_sessions(Generation::V2);
    let folder = sandbox.outside("backups");
    let back_up = |more: &[&str]| sandbox.run(&[&["backup", folder.to_str().unwrap()], more].concat());
    sandbox.run(&["clean", "--backup-dir", folder.to_str().unwrap()]).success().says("Nothing to clean");
    assert_eq!(sandbox.names(&folder), [""; 0]);

    (0..4).for_each(|_| drop(back_up(&[]).success()));
    let all = sandbox.names(&folder);
    back_up(&["--backup-keep", "2"]).success();
    let kept = sandbox.names(&folder);
    assert_eq!((all.len(), kept.len(), &kept[0]), (4, 2, &all[3]));

    zero_leaf(&sandbox, "session_message", "needle 3");
    back_up(&["--backup-keep", "1"]).exits_with(1).says("doctor --repair");
    assert_eq!(sandbox.names(&folder), kept);
}

#[test]
fn no_database_is_no_backup() {
    let sandbox = Sandbox::new();

    sandbox.run(&["backup", "backups"]).exits_with(1).says("found no database to back up");
}
