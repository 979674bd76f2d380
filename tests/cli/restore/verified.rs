//! What a restore reports has been read back, and what has not come back stays on offer.

use serde_json::json;

use crate::support::damage::{REPAIR, six_sessions, zero_leaf};
use crate::support::events::with_events;
use crate::support::family::{family, listed};
use crate::support::{DATA, DB, Generation, Sandbox, Session};

fn back_up(sandbox: &Sandbox) -> String {
    sandbox.json(&["backup", "backups"])["backups"][0]["file"].as_str().unwrap().to_owned()
}

#[test]
fn rows_that_do_not_stay_in_the_database_fail_the_restore_and_stay_on_offer() {
    let sandbox = family(Generation::V1_19);
    let messages = sandbox.database().message_ids("ses_twin1");
    sandbox.run(&["delete", "--yes", "ses_twin1"]).success();
    sandbox
        .database()
        .execute("CREATE TRIGGER eater AFTER INSERT ON part BEGIN DELETE FROM part WHERE id = NEW.id; END");

    insta::assert_snapshot!(sandbox.run(&["restore", "ses_twin1"]).exits_with(1).shown());

    assert_eq!(listed(&sandbox, &["--archived"]), ["ses_twin1"]);
    sandbox.database().execute("DROP TRIGGER eater");
    sandbox.run(&["restore", "ses_twin1"]).success();
    assert_eq!(sandbox.database().message_ids("ses_twin1"), messages);
    assert_eq!(sandbox.database().number("SELECT count(*) FROM part WHERE session_id = 'ses_twin1'"), 4);
}

#[test]
fn what_a_repair_has_lost_comes_back_from_an_earlier_deletion() {
    for (table, text) in [("part", "needle 3"), ("session", "About 3")] {
        let sandbox = six_sessions(Generation::V1_3);
        let rows = || sandbox.database().rows(&format!("SELECT * FROM {table} WHERE id GLOB '???_3*' ORDER BY id"));
        let before = rows();
        sandbox.run(&["delete", "--yes", "ses_3"]).success();
        sandbox.run(&["restore", "ses_3"]).success();
        sandbox.database().execute("VACUUM");
        zero_leaf(&sandbox, table, text);
        sandbox.run(&REPAIR).says("the archive still has rows or files of 1 session");
        assert_ne!(rows(), before);

        sandbox.run(&["restore", "ses_3"]).success();

        assert_eq!(rows(), before);
    }
}

#[test]
fn a_row_from_a_backup_gives_way_to_its_later_version_in_the_archive() {
    let sandbox = family(Generation::V1_19);
    let backup = back_up(&sandbox);
    sandbox.database().execute(
        r#"UPDATE part SET data = '{"type":"text","text":"Finished"}', time_updated = time_updated + 1
           WHERE id = 'prt_twin1_0003_0';
           UPDATE session SET title = 'Renamed', time_updated = time_updated + 1 WHERE id = 'ses_twin1'"#,
    );
    let rows =
        || ["session", "part"].map(|table| sandbox.database().rows(&format!("SELECT * FROM {table} ORDER BY id")));
    let latest = rows();
    sandbox.run(&["delete", "--yes", "ses_twin1"]).success();
    sandbox.run(&["restore", "--backup", &backup]).success();

    sandbox.run(&["restore", "ses_twin1"]).success();

    assert_eq!(rows(), latest);
}

#[test]
fn a_restored_session_that_is_gone_again_comes_back_when_it_is_named() {
    let sandbox = family(Generation::V1_3);
    let tables = sandbox.database().tables();
    sandbox.run(&["delete", "--yes", "ses_parent"]).success();
    sandbox.run(&["restore", "ses_parent"]).success();
    sandbox.run(&["restore", "ses_parent"]).exits_with(1).says("no session has the id or title");
    sandbox.database().execute("DELETE FROM session WHERE id IN ('ses_parent', 'ses_child')");
    assert_eq!(listed(&sandbox, &["--archived"]), [""; 0]);

    sandbox.run(&["restore", "ses_parent"]).success().says("Restored 2 sessions.");

    assert_eq!(sandbox.database().tables(), tables);
}

#[test]
fn a_second_restore_does_not_bring_back_the_turns_that_were_undone() {
    for (generation, table) in [(Generation::V1_19, "message"), (Generation::V2, "session_message")] {
        let sandbox = Sandbox::new();
        sandbox.create_database(generation).session("ses_a", "", 40.0).turns(2);
        sandbox.run(&["delete", "--yes", "ses_a"]).success();
        sandbox.run(&["restore", "ses_a"]).success();
        sandbox.database().execute(&format!("DELETE FROM {table} WHERE id >= 'msg_a_0002'"));
        sandbox.database().resume("ses_a", 10).turn("Another way");
        let tables = sandbox.database().tables();

        sandbox.run(&["restore", "ses_a"]).exits_with(1).says("no session has the id or title");

        assert_eq!(sandbox.database().tables(), tables);
    }
}

#[test]
fn a_restored_session_gets_its_later_turns_after_an_older_database_was_copied_into_place() {
    let sandbox = Sandbox::new();
    sandbox.create_database(Generation::V1_19).session("ses_a", "", 40.0).turns(1);
    let backup = back_up(&sandbox);
    sandbox.database().resume("ses_a", 10).turn("Later");
    sandbox.database().execute("UPDATE session SET time_updated = time_updated + 60000");
    let messages = sandbox.database().message_ids("ses_a");
    sandbox.run(&["delete", "--yes", "ses_a"]).success();
    sandbox.run(&["restore", "ses_a"]).success();
    std::fs::copy(backup, sandbox.path(DB)).unwrap();

    sandbox.run(&["restore", "ses_a"]).success();

    assert_eq!(sandbox.database().message_ids("ses_a"), messages);
}

/// A family whose parent was deleted, restored, and then trimmed. Also returns the messages that it had before.
fn restored_and_trimmed() -> (Sandbox, Vec<String>) {
    let sandbox = family(Generation::V1_19);
    let messages = sandbox.database().message_ids("ses_parent");
    sandbox.run(&["delete", "--yes", "ses_parent"]).success();
    sandbox.run(&["restore", "ses_parent"]).success();
    sandbox.forget_recent_restores();
    sandbox.run(&["clean", "--trim-compacted"]).success();
    assert_ne!(sandbox.database().message_ids("ses_parent"), messages);
    (sandbox, messages)
}

#[test]
fn a_trim_whose_session_is_gone_goes_back_into_an_earlier_deletion() {
    let (sandbox, messages) = restored_and_trimmed();
    sandbox.database().execute("DELETE FROM session WHERE id IN ('ses_parent', 'ses_child')");

    sandbox.run(&["restore", "ses_parent"]).success().says("Restored 2 sessions.");

    assert_eq!(sandbox.database().message_ids("ses_parent"), messages);
}

#[test]
fn a_trim_comes_back_without_the_turns_that_were_undone_since_an_earlier_deletion() {
    let (sandbox, mut messages) = restored_and_trimmed();
    let undone = messages.pop().unwrap();
    sandbox.database().execute(&format!("DELETE FROM message WHERE id = '{undone}'"));

    sandbox.run(&["restore", "ses_parent"]).success();

    assert_eq!(sandbox.database().message_ids("ses_parent"), messages);
}

#[test]
fn the_images_of_2x_get_the_new_numbers_of_their_messages() {
    let sandbox = Sandbox::new();
    sandbox.create_database(Generation::V2).session("ses_a", "", 40.0).turn("First");
    let attach_images = || {
        sandbox.database().execute(
            "INSERT OR IGNORE INTO blob VALUES ('h', 'image/png', 1, 1, 1, x'00', 0);
             INSERT OR IGNORE INTO blob_ref SELECT session_id, id, 'h', seq FROM session_message",
        );
    };
    let backup = back_up(&sandbox);
    sandbox.database().resume("ses_a", 2).turn("Before the deletion");
    attach_images();
    sandbox.run(&["delete", "--yes", "ses_a"]).success();
    sandbox.run(&["restore", "--backup", &backup]).success();
    sandbox.database().resume("ses_a", 10).turn("After the backup");
    sandbox.database().execute("UPDATE session_message SET seq = seq - 8 WHERE seq >= 10");
    attach_images();

    sandbox.run(&["restore", "ses_a"]).success();

    let numbers = |sql| sandbox.database().rows(sql);
    let of_messages = numbers("SELECT id, seq FROM session_message ORDER BY id");
    assert_eq!(of_messages.len(), 6);
    assert_eq!(numbers("SELECT message_id, seq FROM blob_ref ORDER BY message_id"), of_messages);
}

#[test]
fn a_restore_that_has_to_wait_protects_nothing() {
    let sandbox = family(Generation::V1_19);
    sandbox.database().session("ses_newest", "", 0.0).turns(1);
    sandbox.run(&["clean", "--trim-compacted"]).success();
    let opencode = sandbox.database();
    sandbox.run(&["restore", "ses_parent"]).exits_with(75);
    drop(opencode);

    sandbox.run(&["clean", "--older-than", "30d"]).success();

    assert_eq!(sandbox.database().session_ids(), ["ses_newest", "ses_twin2"]);
}

#[test]
fn a_backup_from_before_the_event_block_gets_the_block() {
    let sandbox = with_events(5);
    let backup = back_up(&sandbox);
    let triggers = || sandbox.database().number("SELECT count(*) FROM sqlite_schema WHERE type = 'trigger'");
    sandbox.run(&["clean", "--events=block"]).success();

    sandbox.run(&["restore", "--backup", &backup]).success();

    assert_eq!(triggers(), 1);
    sandbox.run(&["clean"]).success();
    assert_eq!(triggers(), 1);
    sandbox.run(&["clean", "--events=keep"]).success();
    sandbox.run(&["restore", "--backup", &backup]).success();
    assert_eq!(triggers(), 0);
}

#[test]
fn old_turns_come_back_disarmed_and_newer_ones_stay_armed() {
    let change_file = |session: &Session, file: &str| {
        let patch = json!({ "type": "patch", "hash": "a".repeat(40), "files": [file] });
        session.message(json!({ "role": "assistant" }), &[patch], None);
    };
    let sandbox = Sandbox::with_snapshots_on();
    let store = format!("{DATA}/snapshot/app/HEAD");
    {
        let database = sandbox.create_database(Generation::V1_19);
        let session = database.session("ses_a", "", 40.0);
        change_file(&session, "old.txt");
        session.compact(None);
    }
    sandbox.write_aged(&store, "ref", 40.0);
    sandbox.run(&["clean", "--trim-compacted"]).success();
    sandbox.run(&["clean", "--snapshots=purge"]).success();
    sandbox.run(&["clean", "--snapshots=enable"]).success();
    sandbox.write(&store, "ref");
    change_file(&sandbox.database().resume("ses_a", 100), "new.txt");

    sandbox.run(&["restore", "ses_a"]).success();

    let files =
        sandbox.database().rows("SELECT data ->> 'files' FROM part WHERE data ->> 'type' = 'patch' ORDER BY id");
    assert_eq!(files, ["[]", r#"["new.txt"]"#]);
}
