//! Nobody prunes a store while snapshots are off, so a pass removes it after a week.

use super::*;

#[test]
fn a_store_goes_seven_days_after_its_last_snapshot() {
    for generation in [Generation::V1_3, Generation::V2, Generation::Upgraded] {
        let sandbox = with_a_turn(generation, 6.9);
        sandbox.run(&["clean"]).success();
        assert!(sandbox.has(store("app")));
        // The project is still in use, and git has left a pack unfinished.
        sandbox.database().session("ses_today", "", 0.0).turn("Hello");
        sandbox.write(store("app") + "/objects/pack/tmp_pack_1", "half");
        sandbox.age(store("app"), 7.1);

        assert_eq!(steps(&sandbox.json(&["clean"])), ["expire-store done"], "{generation:?}");

        assert_eq!(sandbox.names(store("")), [""; 0]);
    }
}

#[test]
fn under_a_budget_a_store_goes_after_its_week_or_above_its_share_and_only_once() {
    for (share, step) in [("1GB", "expire-store done"), ("1B", "purge-store done")] {
        let sandbox = with_a_turn(Generation::V2, 7.1);
        let pass = sandbox.json(&["clean", "--budget=2GB", "--snapshot-max-size", share]);
        assert_eq!(steps(&pass), ["disarm-undo done", "disable-snapshots done", step]);
        assert!(!sandbox.has(store("app")) && armed(&sandbox).is_empty());
    }
}

#[test]
fn the_first_pass_disarms_turns_snapshots_off_and_only_then_removes_an_old_store() {
    let sandbox = with_a_turn(Generation::V1_19, 30.0);

    let pass = sandbox.json(&["clean"]);

    assert_eq!(steps(&pass), ["disarm-undo done", "disable-snapshots done", "expire-store done"]);
}

#[test]
fn an_old_store_stays_for_any_reason_to_keep_it() {
    type Reason = fn(&Sandbox);
    let cases: [(Reason, &[&str]); 7] = [
        (|sandbox| set_revert(sandbox, &json!({ "messageID": "msg_1", "snapshot": TREE })), &[]),
        (|sandbox| _ = sandbox.database().resume("ses_a", 0).set("revert", "{ cut"), &[]),
        (|sandbox| drop(sandbox.write(store("app") + "/objects/ab/cd", "a new tree")), &[]),
        (|_| {}, &["--snapshots=keep"]),
        (|_| {}, &["--skip=snapshots"]),
        (|_| {}, &["--skip=database"]),
        (|_| {}, &["--snapshot-max-age=60d"]),
    ];
    for (number, (give_reason, flags)) in cases.into_iter().enumerate() {
        let sandbox = with_a_turn(Generation::V1_19, 30.0);
        sandbox.write(CONFIG, OFF);
        give_reason(&sandbox);

        sandbox.run(&[&["clean"], flags].concat()).success();

        assert!(sandbox.has(store("app") + "/HEAD"), "{number}");
    }
}

#[test]
fn an_undo_that_was_made_with_snapshots_off_holds_no_store() {
    let sandbox = with_a_turn(Generation::V1_19, 30.0);
    set_revert(&sandbox, &json!({ "messageID": "msg_1" }));

    sandbox.run(&["clean"]).success();

    assert!(!sandbox.has(store("app")));
}

#[test]
fn no_store_goes_beside_opencode() {
    let sandbox = with_a_turn(Generation::V1_19, 30.0);
    let _opencode = sandbox.database();

    let pass = sandbox.run(&["clean", "--live", "--json"]).exits_with(75).json();

    assert_eq!(steps(&pass), ["disarm-undo done", "disable-snapshots done", "expire-store deferred"]);
    assert!(sandbox.has(store("app")));
}

#[test]
fn a_purge_or_a_limit_disarms_2x_too_while_snapshots_are_on() {
    for flag in ["--snapshots=purge", "--snapshot-max-age=14d"] {
        let sandbox = with_a_turn(Generation::Upgraded, 30.0);
        sandbox.write(CONFIG, r#"{"snapshot": true}"#);

        sandbox.run(&["clean", flag]).success();

        assert_eq!((armed(&sandbox), sandbox.has(store("app"))), (vec![], false), "{flag}");
    }
}

#[test]
fn a_store_stays_while_a_config_that_may_turn_snapshots_on_cannot_be_read() {
    type Damage = fn(&Sandbox, &str);
    let damages: &[Damage] = &[
        |sandbox, file| drop(sandbox.write(file, "<<<<<<< HEAD\n{\"snapshot\": true}")),
        #[cfg(unix)]
        |sandbox, file| std::os::unix::fs::symlink(sandbox.outside("unmounted"), sandbox.path(file)).unwrap(),
    ];
    for damage in damages {
        for file in [".opencode/opencode.jsonc", "app/opencode.jsonc"] {
            let sandbox = with_a_turn(Generation::V1_19, 30.0);
            sandbox.database().resume("ses_a", 0).set("directory", sandbox.path("app").to_str().unwrap());
            std::fs::create_dir(sandbox.path(file).parent().unwrap()).unwrap();
            damage(&sandbox, file);

            sandbox.run(&["clean"]).success().says("a config may turn snapshots on").says("opencode.jsonc");
            assert!(sandbox.has(store("app")), "{file}");

            std::fs::remove_file(sandbox.path(file)).unwrap();
            assert_eq!(steps(&sandbox.json(&["clean"])), ["expire-store done"]);
        }
    }
}

#[test]
fn a_dry_run_does_not_promise_the_store_of_a_project_that_takes_snapshots() {
    let sandbox = with_a_turn(Generation::V1_19, 30.0);
    sandbox.write("app/opencode.json", r#"{"snapshot": true}"#);
    sandbox.database().resume("ses_a", 0).set("directory", sandbox.path("app").to_str().unwrap());
    add_turn(&sandbox.database().session("ses_elsewhere", "", 1.0), TREE);

    let dry_run = sandbox.run(&["clean", "-n", "--json"]).success().says("own config turns snapshots on").json();

    assert_eq!(steps(&dry_run), ["disarm-undo planned", "disable-snapshots planned"]);
}

#[test]
fn an_old_redo_holds_a_store_that_borrows_its_snapshot_at_second_hand() {
    let sandbox = with_a_turn(Generation::V1_19, 30.0);
    let revert = json!({ "messageID": "msg_1", "snapshot": TREE });
    sandbox.database().execute(&format!("UPDATE session SET revert = '{revert}'"));
    let borrow = |borrower: &str, lender: &str| {
        let objects = sandbox.path(lender).join("objects");
        sandbox.write(format!("{borrower}/objects/info/alternates"), objects.to_str().unwrap());
    };
    borrow(&store("app"), "clone");
    borrow("clone", "reference");
    borrow("reference", "clone");
    let tree = sandbox.write(format!("reference/objects/{}/{}", &TREE[..2], &TREE[2..]), "tree");
    fill_store(&sandbox, &[], 30.0);

    sandbox.run(&["clean"]).success().says("has a pending revert");
    assert!(sandbox.has(store("app")));

    std::fs::remove_file(tree).unwrap();
    sandbox.run(&["clean"]).success();
    assert!(!sandbox.has(store("app")));
}
