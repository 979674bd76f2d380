//! `--snapshots enable` arms again what is safe to arm.

use super::*;

#[test]
fn every_row_is_as_it_was_and_later_passes_leave_it() {
    for generation in Generation::ALL {
        let sandbox = with_a_turn(generation, 1.0);
        let before = undo_rows(&sandbox.database());
        for _ in 0..2 {
            sandbox.write(CONFIG, "{}");
            sandbox.run(&["clean"]).success();
            assert_ne!(undo_rows(&sandbox.database()), before);

            assert_eq!(steps(&sandbox.json(&ENABLE)), ["enable-snapshots done", "rearm-undo done"]);

            assert_eq!(actions(&sandbox.json(&ENABLE)), [""; 0]);
            assert_eq!(actions(&sandbox.json(&["clean"])), [""; 0]);
            assert_eq!(undo_rows(&sandbox.database()), before, "{generation:?}");
        }
    }
}

#[test]
fn no_turn_is_armed_without_its_snapshots() {
    fn purge_and_begin_anew(sandbox: &Sandbox) {
        sandbox.run(&["clean", "--snapshots=purge"]).success();
        sandbox.write(store("app") + "/HEAD", "ref");
    }
    type History = fn(&Sandbox);
    let histories: [(History, &str); 5] = [
        (|sandbox| std::fs::remove_dir_all(sandbox.path(store("app"))).unwrap(), "their snapshots are gone"),
        (purge_and_begin_anew, "their snapshots are gone"),
        (|sandbox| fill_store(sandbox, &[], 1.0), "their snapshots are gone"),
        (|sandbox| _ = sandbox.database().resume("ses_a", 0).set("project_id", "other"), "their snapshots are gone"),
        (|sandbox| drop(sandbox.write(".opencode/opencode.json", OFF)), "overrides the global config"),
    ];
    for generation in [Generation::V1_19, Generation::V2] {
        for (number, (happen, why)) in histories.into_iter().enumerate() {
            let sandbox = with_a_turn(generation, 1.0);
            sandbox.run(&["clean"]).success();
            happen(&sandbox);

            sandbox.run(&ENABLE).success().says(why);

            assert_eq!(armed(&sandbox), [""; 0], "{generation:?}, {number}");
        }
    }
}

#[test]
fn an_old_turn_waits_until_its_tree_can_be_seen() {
    let sandbox = with_a_turn(Generation::V1_19, 20.0);
    add_turn(&sandbox.database().session("ses_recent", "", 1.0), TREE);
    fill_store(&sandbox, &[], 1.0);
    sandbox.write(store("app") + "/objects/info/alternates", sandbox.path("app/objects").to_str().unwrap());
    sandbox.run(&["clean"]).success();

    sandbox.run(&ENABLE).success().says("which is out of sight");
    assert_eq!(armed(&sandbox), ["ses_recent"]);

    sandbox.write(format!("app/objects/aa/{}", &TREE[2..]), "tree");
    sandbox.run(&ENABLE).success();
    assert_eq!(armed(&sandbox), ["ses_a", "ses_recent"]);
}

#[test]
fn turns_are_not_armed_beside_an_opencode_that_may_still_have_snapshots_off() {
    let sandbox = with_a_turn(Generation::V1_19, 1.0);
    sandbox.run(&["clean"]).success();
    let opencode = sandbox.database();

    let pass = sandbox.run(&["clean", "--snapshots=enable", "--live", "--json"]).exits_with(75).json();

    assert_eq!(steps(&pass), ["enable-snapshots done", "rearm-undo deferred"]);
    assert_eq!(armed_in(&opencode), [""; 0]);
    drop(opencode);
    assert_eq!(steps(&sandbox.json(&ENABLE)), ["rearm-undo done"]);
    assert_eq!(armed(&sandbox), ["ses_a"]);
}

#[test]
fn without_an_archive_there_is_nothing_to_arm_from() {
    let sandbox = with_a_turn(Generation::V1_19, 1.0);
    sandbox.run(&["clean", "--no-archive"]).success();

    sandbox.run(&ENABLE).success().says("or were not archived");

    assert_eq!(armed(&sandbox), [""; 0]);
}

#[test]
fn a_disarmed_copy_that_is_put_in_place_is_armed_again() {
    let sandbox = with_a_turn(Generation::V2, 1.0);
    sandbox.run(&["clean"]).success();
    let copy = std::fs::read(sandbox.path(DB)).unwrap();
    sandbox.run(&ENABLE).success();
    assert_eq!(actions(&sandbox.json(&ENABLE)), [""; 0]);

    std::fs::write(sandbox.path(DB), copy).unwrap();
    sandbox.run(&ENABLE).success();

    assert_eq!(armed(&sandbox), ["ses_a"]);
}
