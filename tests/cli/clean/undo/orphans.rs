//! Snapshot stores, and the Undo and Redo that need them.

use std::fs;

use serde_json::json;

use crate::support::old_sessions::{OLDER, and, with_old};
use crate::support::{CONFIG, DATA, Database, Generation, OWN, Sandbox};

fn store(project: &str) -> String {
    format!("{DATA}/snapshot/{project}")
}

/// `ses_old` has changed a file, and its project has a store.
fn with_a_patch() -> Sandbox {
    let sandbox = with_old(Generation::V1_15, &[]);
    sandbox.write(CONFIG, r#"{"snapshot": true}"#);
    let patch = json!({ "type": "patch", "hash": "a".repeat(40), "files": ["/work/app/notes.txt"] });
    sandbox.database().session("ses_old", "", 200.0).reply("", &[patch], json!([]));
    sandbox.write(store("app") + "/HEAD", "ref");
    sandbox
}

fn is_armed(sandbox: &Sandbox) -> bool {
    sandbox.database().number("SELECT json_array_length(data, '$.files') FROM part WHERE data ->> 'type' = 'patch'") > 0
}

#[test]
fn a_store_or_diff_without_a_session_stays_until_all_of_it_is_long_untouched() {
    let sandbox = with_old(Generation::V1_19, &[]);
    let (object, diff) = (store("unseen") + "/objects/ab/cd", format!("{DATA}/storage/session_diff/ses_unseen.json"));
    sandbox.write(&object, "tree");
    sandbox.age(DATA, 100.0);
    crate::support::set_age(&sandbox.path(&object), 20.0);
    sandbox.write(&diff, "[]");

    sandbox.run(&["clean", "--snapshots=purge"]).success().says("perhaps for a database that is out of sight");
    assert!(sandbox.has(&object) && sandbox.has(&diff));

    sandbox.age(DATA, 31.0);
    sandbox.run(&["clean"]).success();
    assert!(!sandbox.has(store("unseen")) && !sandbox.has(&diff));
}

#[test]
fn a_damaged_index_makes_no_orphan() {
    for index in ["session_project_idx", "sqlite_autoindex_session_1"] {
        let sandbox = with_a_patch();
        let diff = sandbox.write(format!("{DATA}/storage/session_diff/ses_old.json"), "[]");
        sandbox.damage(index, 4, b"\0");
        sandbox.age(DATA, 100.0);

        sandbox.run(&["clean"]).says("no snapshot store or diff counts as unused");

        assert!(sandbox.has(store("app")) && diff.exists(), "{index}");
    }
}

#[test]
fn a_restore_disarms_undo_exactly_where_the_snapshots_may_be_gone() {
    fn forget(sandbox: &Sandbox) {
        fs::remove_file(sandbox.path(OWN).join("memory.json")).unwrap();
    }
    type History = fn(&Sandbox);
    let histories: [(History, bool); 4] = [
        (|_| {}, true),
        (|sandbox| fs::remove_dir_all(sandbox.path(store("app"))).unwrap(), false),
        (|sandbox| [sandbox.run(&["clean", "--snapshots=purge"])].map(|_| forget(sandbox))[0], false),
        // OpenCode has made a new store since.
        (
            |sandbox| {
                sandbox.run(&["clean", "--snapshots=purge"]).success();
                forget(sandbox);
                sandbox.write(store("app") + "/HEAD", "ref");
            },
            false,
        ),
    ];
    for (number, (happen, stays_armed)) in histories.into_iter().enumerate() {
        for by_backup in [false, true] {
            let sandbox = with_a_patch();
            sandbox.run(&and(&OLDER, &["--backup-dir=backups"])).success();
            happen(&sandbox);
            let backup = format!("--backup={}", sandbox.ending_in("../backups", ".backup")[0].display());

            sandbox.run(&["restore", if by_backup { &backup } else { "ses_old" }]).success();

            assert_eq!(is_armed(&sandbox), stays_armed, "{number}, {by_backup}");
        }
    }
}

#[test]
fn another_homes_session_comes_without_its_undo() {
    let (home, other) = (with_a_patch(), with_old(Generation::V1_15, &[]));
    other.write(CONFIG, r#"{"snapshot": true}"#);
    other.write(store("app") + "/HEAD", "ref");
    home.run(&OLDER).success();

    let archive = format!("--archive-dir={}", home.path(crate::support::ARCHIVE).display());
    other.run(&["restore", "ses_old", &archive]).success().says("leaves the files as they are");

    assert!(!is_armed(&other));
}

#[test]
fn snapshots_stay_on_while_a_2x_revert_is_or_may_be_pending() {
    let sandbox = with_old(Generation::V1_19, &[]);
    sandbox.write(CONFIG, "{}");
    sandbox.database().execute("UPDATE session SET revert = '{}'");
    let channel = sandbox.path(DATA).join("opencode-dev.db");
    let revert = json!({ "messageID": "msg_1", "snapshot": "a".repeat(40) });
    Database::create(&channel, Generation::V2)
        .session("ses_undone", "", 1.0)
        .set("version", "0.0.0-dev-202601051200")
        .set("revert", &revert.to_string());
    let reverting = fs::read(&channel).unwrap();

    insta::assert_snapshot!(sandbox.run(&["clean", "--only=config"]).shown());
    fs::write(&channel, "garbage ".repeat(1000)).unwrap();
    sandbox.run(&["clean", "--only=config"]).says("may have a pending revert");
    assert_eq!(sandbox.read(CONFIG), "{}");

    fs::write(&channel, reverting).unwrap();
    Database::open(&channel).execute("UPDATE session_v2 SET revert = NULL");
    sandbox.run(&["clean", "--only=config"]).success();
    assert_eq!(sandbox.read(CONFIG), r#"{"snapshot": false}"#);
}
