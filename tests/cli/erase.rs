//! `erase` takes a session out of every volume, and is honest about where else it may be.

use std::fs;

use insta::assert_snapshot;

use crate::support::damage::{each, has, image, kinds, six_sessions};
use crate::support::{ARCHIVE, DB, Generation, OWN, Sandbox};

/// Whether any file of the folder has the text, packed or not.
fn archive_has(sandbox: &Sandbox, folder: impl AsRef<std::path::Path>, text: &str) -> bool {
    sandbox.ending_in(folder, "").iter().any(|file| {
        let bytes = fs::read(file).unwrap();
        has(&if file.extension().unwrap() == "zst" { zstd::decode_all(&bytes[..]).unwrap() } else { bytes }, text)
    })
}

#[test]
fn a_session_goes_with_its_subagent_and_its_restored_copies_and_its_neighbours_stay() {
    let sandbox = six_sessions(Generation::V1_15);
    sandbox.database().resume("ses_2", 0).set("parent_id", "ses_1");
    let (elsewhere, neighbours) = (sandbox.outside("archive"), sandbox.database().message_ids("ses_3"));
    sandbox.run(&["delete", "--yes", "ses_1", "--archive-dir", elsewhere.to_str().unwrap()]).success();
    sandbox.run(&["restore", "ses_1"]).success();
    sandbox.run(&["delete", "--yes", "ses_0", "ses_1", "ses_3"]).success();
    assert!(archive_has(&sandbox, ARCHIVE, "needle 1") && archive_has(&sandbox, &elsewhere, "needle 2"));
    let before = sandbox.files();

    sandbox.run(&["erase", "ses_1"]).exits_with(2).says("nothing was erased");
    sandbox.run(&["erase", "ses_1", "--dry-run"]).success().says("Would erase 2 sessions");
    sandbox.run(&["erase", "--yes", "ses_1", "ses_5"]).exits_with(1).says("where `delete` puts a session");
    assert!(sandbox.files() == before);
    sandbox.run(&["erase", "--yes", "ses_1"]).success();

    for text in ["needle 1", "needle 2", "About 1", "ses_2"] {
        assert!(!archive_has(&sandbox, ARCHIVE, text), "{text}");
    }
    assert_eq!(sandbox.names(&elsewhere), [""; 0]);
    assert_eq!(kinds(&sandbox), [""; 0]);
    // The volume's own index agrees with its catalogue.
    fs::remove_file(&sandbox.ending_in(ARCHIVE, ".json")[0]).unwrap();
    assert_eq!(each(&sandbox.json(&["sessions", "--archived"])["sessions"], "id"), ["ses_0", "ses_3"]);
    sandbox.run(&["restore", "ses_0", "ses_3"]).success();
    assert_eq!(sandbox.database().message_ids("ses_3"), neighbours);
}

#[test]
fn it_names_each_copy_that_may_still_hold_the_session() {
    let sandbox = six_sessions(Generation::V1_15);
    let back_up = |folder| sandbox.json(&["backup", sandbox.outside(folder).to_str().unwrap()]);
    back_up("before");
    sandbox.run(&["delete", "--yes", "ses_1", "ses_2"]).success();
    let with_free_pages = sandbox.cloned();
    sandbox.database().execute("VACUUM");
    back_up("after");

    assert_snapshot!(sandbox.run(&["erase", "--yes", "ses_1"]).success().shown());

    fs::remove_dir_all(sandbox.outside("before")).unwrap();
    let aside = sandbox.write(format!("{ARCHIVE}/20200101-000000-000.1.jsonl.zst.damaged"), "unreadable");
    let erased = sandbox.run(&["erase", "--yes", "ses_2", "--json"]).success().says("cannot be seen from here").json();
    assert_eq!(erased["may_still_be_in"], serde_json::json!([aside, sandbox.outside("before")]));

    // The end of a long row stays behind in a free page, without any id.
    let database = with_free_pages.database();
    database.execute("VACUUM; PRAGMA auto_vacuum = 0; CREATE TABLE scrap AS SELECT zeroblob(9000); DROP TABLE scrap");
    drop(database);
    assert!(!has(&image(&with_free_pages), "ses_1"));
    let places = &with_free_pages.json(&["erase", "--yes", "ses_1"])["may_still_be_in"];
    assert_eq!(places[0], with_free_pages.path(DB).to_str().unwrap());
}

#[test]
fn a_volume_that_cannot_be_read_is_not_taken_for_free_of_it() {
    let sandbox = six_sessions(Generation::V1_15);
    sandbox.run(&["delete", "--yes", "ses_1"]).success();
    let unreadable = sandbox.write(format!("{OWN}/archive/20200101-000000-000.1.jsonl.zst"), "not zstd");

    sandbox.run(&["erase", "--yes", "ses_1"]).exits_with(1).says("a volume may still hold it");

    assert!(unreadable.exists());
}
