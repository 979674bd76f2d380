//! Several homes, often clones of one, with one archive and one folder of backups.

use std::fs;

use crate::support::old_sessions::{OLDER, and, with_old};
use crate::support::{ARCHIVE, DB, Generation, OWN, Sandbox, set_age};

/// A folder beside `sandbox`'s home, as any home can name it.
fn shared(sandbox: &Sandbox) -> String {
    format!("--archive-dir={}", sandbox.outside("common").display())
}

fn archived(sandbox: &Sandbox, archive: &str) -> usize {
    sandbox.json(&["sessions", "--archived", archive])["sessions"].as_array().unwrap().len()
}

#[test]
fn a_clone_does_not_settle_a_volume_although_it_has_all_its_rows() {
    let home = with_old(Generation::V1_19, &["ses_old"]);
    let (clone, archive) = (home.cloned(), shared(&home));
    home.run(&and(&OLDER, &[&archive])).success();
    fs::remove_file(&home.ending_in("../common", ".json")[0]).unwrap();
    // As if it had been cloned in the middle of that pass.
    clone.write(format!("{OWN}/journal.jsonl"), home.read(format!("{OWN}/journal.jsonl")));
    let in_flight = home.write("../common/.janitor-draft-0123456789abcdef", "");
    let _writer = fs::File::options().write(true).open(&in_flight).unwrap();

    clone.run(&["clean", &archive]).success();

    assert!(in_flight.exists());
    assert_eq!([".zst", ".json"].map(|ending| home.ending_in("../common", ending).len()), [1, 0]);
    home.run(&["restore", "ses_old", &archive]).success();
    assert_eq!(home.database().session_ids(), ["ses_new", "ses_old"]);
}

#[test]
#[cfg(unix)]
fn nor_where_the_clones_share_the_janitors_whole_folder() {
    let home = with_old(Generation::V1_19, &["ses_old"]);
    fs::create_dir(home.outside("common")).unwrap();
    std::os::unix::fs::symlink(home.outside("common"), home.path(OWN)).unwrap();
    let clone = home.cloned();
    home.run(&OLDER).success();
    fs::remove_file(&home.ending_in(ARCHIVE, ".json")[0]).unwrap();

    clone.run(&["clean"]).success();

    assert_eq!(home.ending_in(ARCHIVE, ".zst").len(), 1);
}

#[test]
fn a_forgotten_restore_does_not_bring_back_what_the_user_has_removed_since() {
    let home = with_old(Generation::V1_15, &["ses_old"]);
    let delete = || home.run(&["delete", "--yes", "ses_old"]).success();
    delete();
    home.run(&["restore", "ses_old"]).success();
    home.database().execute("DELETE FROM message WHERE id = 'msg_old_0001'");
    delete();
    fs::remove_file(home.path(OWN).join("memory.json")).unwrap();

    home.run(&["restore", "ses_old"]).success();

    assert_eq!(home.database().message_ids("ses_old"), ["msg_old_0000"]);
}

#[test]
fn a_database_of_the_same_name_is_no_evidence_for_another() {
    let home = with_old(Generation::V1_3, &["ses_old"]);
    home.write("../other/opencode.db", fs::read(home.path(DB)).unwrap());
    let both = home.json(&["delete", "--yes", "ses_old", "--db", "other/opencode.db"]);
    fs::remove_file(home.ending_in(ARCHIVE, ".json").pop().unwrap()).unwrap();
    home.database().session("ses_old", "About ses_old", 200.0).turns(1);

    home.run(&["clean"]).success();

    assert_eq!(home.ending_in(ARCHIVE, ".zst").len(), 2);
    home.run(&["restore", "--run", both["run"].as_str().unwrap()]).exits_with(1).says("name it with --db");
}

#[test]
fn a_restore_is_a_copy_for_every_other_home() {
    let home = with_old(Generation::V2, &["ses_old"]);
    let (stranger, archive) = (with_old(Generation::V2, &[]), shared(&home));
    home.run(&and(&OLDER, &[&archive])).success();
    let (clone, volumes) = (home.cloned(), home.ending_in("../common", ".json"));
    let catalogue = fs::read(&volumes[0]).unwrap();

    for sandbox in [&stranger, &home, &clone] {
        assert_eq!(archived(sandbox, &archive), 1);
        sandbox.run(&["restore", "ses_old", &archive]).success();
        assert_eq!((sandbox.database().message_ids("ses_old").len(), archived(sandbox, &archive)), (2, 0));
    }
    assert_eq!(fs::read(&volumes[0]).unwrap(), catalogue);
}

#[test]
fn clones_that_went_their_own_ways_are_never_mixed() {
    let home = with_old(Generation::V1_15, &["ses_old"]);
    let (clone, third, archive) = (home.cloned(), home.cloned(), shared(&home));
    clone.database().resume("ses_old", 100).turn("only in the clone");
    for sandbox in [&home, &clone] {
        sandbox.run(&["delete", "--yes", "ses_old", &archive]).success();
    }

    home.run(&["restore", "ses_old", &archive]).success();
    third.run(&["restore", "ses_old", &archive]).exits_with(1).says("has its own version of it");

    for sandbox in [&home, &third] {
        assert_eq!(sandbox.database().message_ids("ses_old").len(), 2);
        assert!(!sandbox.run(&["export", "ses_old", &archive]).success().stdout.contains("only in the clone"));
    }
}

#[test]
fn limits_take_only_this_homes_volumes_and_backups() {
    let home = with_old(Generation::V1_19, &["ses_a", "ses_b", "ses_c"]);
    let (archive, backups) = (shared(&home), format!("--backup-dir={}", home.outside("backups").display()));
    let delete = |sandbox: &Sandbox, id| sandbox.run(&["delete", "--yes", id, &archive, &backups, "--backup-keep=1"]);
    delete(&home, "ses_a").success();
    let (theirs, clone) =
        ([home.ending_in("../common", ".zst"), home.ending_in("../backups", "")].concat(), home.cloned());
    delete(&clone, "ses_b").success();
    delete(&clone, "ses_c").success().says("leaves out 1 backup");
    home.age("../common", 2.0);

    clone.run(&["clean", &archive, "--archive-max-size=1B"]).success().says("leave out 1 volume of another home");

    assert!(theirs.iter().all(|file| file.exists()));
    assert_eq!((home.ending_in("../common", ".zst").len(), home.names("../backups").len()), (1, 2));
}

#[test]
fn an_archive_inside_the_home_stays_its_own_when_the_home_moves() {
    let old_place = with_old(Generation::V1_19, &["ses_old"]);
    old_place.run(&OLDER).success();
    let moved = old_place.cloned();
    moved.age(ARCHIVE, 2.0);

    moved.run(&["clean", "--archive-max-size=1B"]).success().says("Old archives");
}

#[test]
fn a_volume_of_a_later_format_never_expires() {
    for ending in [".json", ".zst"] {
        let sandbox = with_old(Generation::V2, &["ses_old"]);
        sandbox.run(&OLDER).success();
        let later = br#"{"version":99}"#;
        let bytes = if ending == ".zst" { zstd::encode_all(&later[..], 0).unwrap() } else { later.to_vec() };
        fs::write(&sandbox.ending_in(ARCHIVE, ending)[0], bytes).unwrap();
        set_age(&sandbox.ending_in(ARCHIVE, ".zst")[0], 50.0);

        sandbox.run(&["clean", "--archive-max-age=1d", "--archive-max-size=1B"]).success().says("format version 99");

        assert_eq!(sandbox.ending_in(ARCHIVE, ".zst").len(), 1);
    }
}

#[test]
fn a_restore_that_leaves_rows_out_fails_and_keeps_them_on_offer() {
    let taken =
        "CREATE UNIQUE INDEX one_each ON todo (content); INSERT INTO todo VALUES ('ses_new', 'a', '', '', 0, 0, 0)";
    for (change, why, is_back) in [("DROP TABLE todo", "without 1 row of todo", true), (taken, "UNIQUE", false)] {
        let sandbox = with_old(Generation::V1_15, &["ses_old"]);
        sandbox.database().execute("INSERT INTO todo VALUES ('ses_old', 'a', '', '', 0, 0, 0)");
        sandbox.run(&OLDER).success();
        sandbox.database().execute(change);

        sandbox.run(&["restore", "ses_old"]).exits_with(1).says(why);

        assert_eq!(sandbox.database().session_ids().len(), 1 + usize::from(is_back));
        sandbox.run(&["sessions", "--archived"]).says("ses_old");
    }
}
