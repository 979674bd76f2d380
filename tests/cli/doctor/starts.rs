//! Findings about what keeps OpenCode from starting or from working, and about a home from another machine.

use insta::assert_snapshot;
use serde_json::Value;

use crate::support::damage::{each, kinds, six_sessions};
use crate::support::{CONFIG, DATA, DAY, Generation, now};

const FIRST: &str = "20260127222353_familiar_lady_ursula";
const SECOND: &str = "20260211171708_add_project_commands";
const THIRD: &str = "20260213144116_wakeful_the_professor";

#[test]
fn a_journal_with_one_name_in_every_row_is_repaired_by_its_times() {
    for was_copied in [false, true] {
        let sandbox = six_sessions(Generation::V1_3);
        // The third migration has yet to run.
        sandbox.database().execute(&format!(
            "INSERT INTO __drizzle_migrations (hash, created_at, name)
             VALUES ('', 1769552633000, '{THIRD}'), ('', 1770830228000, '{THIRD}')"
        ));
        if was_copied {
            sandbox.database().execute(&format!(
                "CREATE TABLE migration (id TEXT PRIMARY KEY, time_completed INTEGER NOT NULL);
                 INSERT INTO migration VALUES ('{THIRD}', 1)"
            ));
        }
        assert_snapshot!("journal", sandbox.run(&["doctor"]).success().shown());

        sandbox.run(&["doctor", "--repair"]).success();

        assert_eq!(sandbox.database().rows("SELECT name FROM __drizzle_migrations"), [FIRST, SECOND]);
        assert!(!was_copied || sandbox.database().rows("SELECT id FROM migration ORDER BY 1") == [FIRST, SECOND]);
        assert_eq!(kinds(&sandbox), [""; 0]);
    }
}

#[test]
fn a_journal_that_has_no_times_to_go_by_has_no_command() {
    let sandbox = six_sessions(Generation::V1_19);
    sandbox.database().execute(&format!("INSERT INTO migration VALUES ('{THIRD}', 1)"));

    sandbox.run(&["doctor"]).success().says("No command mends it.");
    assert_eq!(sandbox.json(&["doctor"])["findings"][0]["command"], Value::Null);
}

#[test]
fn an_import_is_a_finding_once_it_has_stood_still_and_its_command_passes_over_one_session() {
    let sandbox = six_sessions(Generation::Upgraded);
    let stand_still = |days: i64| {
        let record = r#"{"phase":"sessions","cursor":"ses_3"}"#;
        sandbox.database().execute(&format!("UPDATE kv SET value = '{record}', time_updated = {}", now() - days * DAY));
    };
    stand_still(0);
    assert_eq!(kinds(&sandbox), [""; 0]);

    stand_still(20);

    let finding = &sandbox.json(&["doctor"])["findings"][0];
    assert_eq!(finding["kind"], "stalled-import");
    assert_eq!(each(&finding["sessions"], "id"), ["ses_2"]);
    assert!(finding["command"].as_str().unwrap().starts_with("sqlite3 "));
}

#[test]
fn a_stale_lock_is_a_finding_until_a_pass_has_run() {
    let sandbox = six_sessions(Generation::V1_19);
    let lock = format!("{DATA}/snapshot/app/{}/index.lock", "a".repeat(40));
    sandbox.write(&lock, "");
    assert_eq!(kinds(&sandbox), [""; 0]);

    sandbox.age(&lock, 2.0);
    assert_eq!(kinds(&sandbox), [""; 0], "snapshots are off");

    sandbox.write(CONFIG, "{}");

    sandbox.run(&["doctor"]).success().says("A killed git has left").says("opencode-janitor clean --snapshots enable");
    sandbox.run(&["clean", "--snapshots", "enable"]).success();
    assert!(!sandbox.has(&lock));
    assert_eq!(kinds(&sandbox), [""; 0]);
}

#[test]
#[cfg(unix)]
fn a_home_from_another_machine_is_told_from_one_whose_folders_are_out_of_sight() {
    let sandbox = six_sessions(Generation::V1_19);
    sandbox.run(&["relocate", "/work/app", "/home/nobody-here/code/app", "--yes"]).success();
    assert_eq!(kinds(&sandbox), [""; 0]);

    // OpenCode has since worked in this home, which has the project at the same place.
    sandbox.write("code/app/notes.txt", "");
    let here = sandbox.path("code").to_string_lossy().into_owned();
    sandbox.database().session("ses_here", "Here", 0.0).set("project_id", "here").set("directory", &here);
    sandbox.database().execute(&format!("UPDATE project SET worktree = '{here}' WHERE id = 'here'"));

    sandbox.run(&["doctor"]).success().says("another machine").says("relocate /home/nobody-here ");
    sandbox.run(&["relocate", "/home/nobody-here", &sandbox.home().to_string_lossy(), "--yes"]).success();
    assert_eq!(kinds(&sandbox), [""; 0]);
}

#[test]
fn two_spellings_of_a_folder_of_windows_are_no_move() {
    let sandbox = six_sessions(Generation::V1_19);
    sandbox.database().execute(r"UPDATE project SET worktree = 'D:\app'; UPDATE session SET directory = 'D:/app'");

    let expected: &[&str] = if cfg!(windows) { &[] } else { &["from-another-machine"] };
    assert_eq!(kinds(&sandbox), expected);
}
