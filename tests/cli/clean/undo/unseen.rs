//! Snapshots stay on for the turns of a database that is left alone or is out of sight.

use std::fs;
use std::path::PathBuf;

use super::*;

fn copy_of_the_database(sandbox: &Sandbox) -> PathBuf {
    let copy = sandbox.path(DATA).join("work.db");
    fs::copy(sandbox.path(DB), &copy).unwrap();
    copy
}

#[test]
fn a_copy_with_turns_of_its_own_keeps_snapshots_on_until_it_is_named() {
    for generation in [Generation::V1_19, Generation::V2] {
        let sandbox = with_a_turn(generation, 1.0);
        let copy = copy_of_the_database(&sandbox);
        add_turn(&Database::open(&copy).resume("ses_a", 50), TREE);

        sandbox.run(&["clean"]).success().says("snapshots stay on").says("work.db is left alone").says("add --db");
        assert_eq!((armed(&sandbox), sandbox.read(CONFIG)), (vec!["ses_a".into()], "{}".into()));

        sandbox.output_of(sandbox.command(&["clean", "--db"]).arg(&copy)).success();
        assert_eq!((armed_in(&Database::open(&copy)), sandbox.read(CONFIG)), (vec![], OFF.into()));
    }
}

#[test]
fn so_does_one_with_a_pending_redo_or_one_that_cannot_be_read() {
    let revert = json!({ "messageID": "msg_1", "snapshot": TREE });
    for change in [format!("UPDATE session_v2 SET revert = '{revert}'"), "DROP TABLE session_message".into()] {
        let sandbox = with_a_turn(Generation::V2, 1.0);
        Database::open(&copy_of_the_database(&sandbox)).execute(&change);

        sandbox.run(&["clean"]).success().says("snapshots stay on").says("work.db");

        assert_eq!(sandbox.read(CONFIG), "{}");
    }
}

#[test]
fn a_plain_copy_and_a_file_that_is_no_database_hold_nothing_up() {
    let sandbox = with_a_turn(Generation::V1_19, 1.0);
    copy_of_the_database(&sandbox);
    sandbox.write(format!("{DATA}/Thumbs.db"), "garbage ".repeat(1000));

    sandbox.run(&["clean"]).success();

    assert_eq!(sandbox.read(CONFIG), OFF);
}

#[test]
fn snapshots_stay_on_in_a_used_home_whose_database_is_out_of_sight() {
    let signs = [
        store("app") + "/HEAD",
        format!("{DATA}/log/opencode.log"),
        format!("{DATA}/tool-output/tool_1"),
        ".local/state/opencode/model.json".into(),
        ".config/opencode/node_modules/zod/package.json".into(),
    ];
    for sign in signs {
        let sandbox = Sandbox::new();
        sandbox.write(CONFIG, "{}");
        sandbox.write(&sign, "{}");

        sandbox.run(&["clean"]).success().says("there is no database in which to disarm its turns");

        assert_eq!(sandbox.read(CONFIG), "{}", "{sign}");
    }
}
