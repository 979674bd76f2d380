//! `backup`, the backup before a pass, and `restore --backup`.

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use crate::support::damage::{six_sessions, zero_leaf};
use crate::support::family::{family, listed};
use crate::support::{DATA, DB, Generation, Sandbox, system};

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

#[test]
fn backups_come_before_a_change_rotate_and_really_restore() {
    let sandbox = family(Generation::V1_19);
    let backed_up = |arguments: &[&str]| {
        sandbox.run(&[arguments, &["--backup-dir", "backups", "--backup-keep", "2"]].concat()).success()
    };
    sandbox.write("../backups/mine.backup", "not ours");
    backed_up(&["clean"]);
    backed_up(&["clean"]).says("Nothing to clean.");
    let tables = sandbox.database().tables();
    backed_up(&["delete", "--yes", "ses_twin1"]);
    backed_up(&["delete", "--yes", "ses_twin2"]);
    let names = sandbox.names("../backups");
    assert_eq!(names.len(), 3);
    let backup = format!("backups/{}", names[1]);
    assert!(system::has_mode(&sandbox.outside(&backup), 0o600));

    let opencode = sandbox.database();
    sandbox.run(&["restore", "--backup", &backup]).exits_with(75);
    drop(opencode);
    sandbox.run(&["restore", "--backup", "backups/mine.backup"]).exits_with(1).says("cannot use");

    let inode = system::file_number(&sandbox.path(DB));
    let replaced = sandbox.json(&["restore", "--backup", &backup])["replaced_copy"].as_str().unwrap().to_owned();
    assert_eq!((sandbox.database().tables(), system::file_number(&sandbox.path(DB))), (tables.clone(), inode));
    assert_eq!(crate::support::Database::open(replaced.as_ref()).session_ids(), ["ses_child", "ses_parent"]);

    for is_missing in [false, true] {
        let broken = sandbox.write(DB, "garbage ".repeat(1000));
        is_missing.then(|| fs::remove_file(broken).unwrap());
        sandbox.run(&["restore", "--backup", &backup]).success();
        assert_eq!(
            (sandbox.database().tables(), sandbox.database().rows("PRAGMA journal_mode")),
            (tables.clone(), vec!["wal".into()])
        );
    }
}

#[test]
fn nothing_changes_if_the_backup_fails() {
    let sandbox = family(Generation::V1_19);
    let tables = sandbox.database().tables();
    sandbox.write("../in-the-way", "");

    sandbox.run(&["clean", "--backup-dir", "in-the-way"]).exits_with(1).says("cannot back up");

    assert_eq!(sandbox.database().tables(), tables);
}

#[test]
fn each_database_has_its_own_backups_and_gets_its_own_back() {
    let sandbox = family(Generation::V1_3);
    for (path, id) in
        [(sandbox.outside("other/opencode.db"), "ses_other"), (sandbox.path(DATA).join("opencode-dev.db"), "ses_dev")]
    {
        crate::support::Database::create(&path, Generation::V1_3)
            .session(id, "", 1.0)
            .set("version", "0.0.0-dev-202601051200")
            .turns(1);
    }
    let all = |arguments: &[&str]| sandbox.json(&[arguments, &["--db", "other/opencode.db"]].concat());
    all(&["delete", "--yes", "ses_twin1", "ses_other", "ses_dev", "--backup-dir", "backups"]);
    let backups = sandbox.names("../backups");
    assert_eq!(backups.len(), 3);

    let restored = sandbox.json(&["restore", "--backup", &format!("backups/{}", backups[0])]);

    assert_eq!(listed(&sandbox, &["--archived"]).len(), 2, "what a backup brings back is no longer archived");
    let again = sandbox.json(&["restore", "--backup", restored["replaced_copy"].as_str().unwrap()]);
    assert_eq!([&restored["database"], &again["database"]], [&json!(format!("{DATA}/opencode-dev.db")); 2]);
    fs::rename(sandbox.outside("backups").join(&backups[1]), sandbox.outside("renamed.db")).unwrap();
    sandbox.run(&["restore", "--backup", "renamed.db"]).exits_with(1).says("name that one with --db");
}

#[test]
fn a_dry_run_checks_the_backup_and_changes_no_file() {
    let sandbox = six_sessions(Generation::V2);
    let folder = sandbox.outside("backups");
    sandbox.run(&["backup", folder.to_str().unwrap()]).success();
    let backup = sandbox.ending_in(&folder, "").remove(0);
    let preview = || sandbox.run(&["restore", "--dry-run", "--backup", backup.to_str().unwrap()]);
    let before = sandbox.files();

    preview().success().says("opencode.db with the backup. Nothing was changed.");
    fs::write(&backup, "no database").unwrap();
    preview().exits_with(1).says("cannot use");

    assert!(sandbox.files() == before);
}
