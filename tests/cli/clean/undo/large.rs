//! In a large database a pass looks only at the new rows, and at all of them whenever that may not be enough.

use super::*;

/// 6 MB of later messages follow the turn of `ses_a`. Returns the file from before any pass too.
fn large_and_disarmed(generation: Generation) -> (Sandbox, Vec<u8>) {
    let sandbox = with_a_turn(generation, 1.0);
    let database = sandbox.database();
    database.execute("BEGIN");
    let session = database.session("ses_long", "", 1.0);
    (0..300).for_each(|_| drop(session.turn(&"calm ".repeat(4000))));
    database.execute("COMMIT");
    drop(database);
    let before = std::fs::read(sandbox.path(DB)).unwrap();
    sandbox.run(&["clean"]).success();
    assert_eq!(armed(&sandbox), [""; 0]);
    (sandbox, before)
}

const GENERATIONS: [Generation; 2] = [Generation::V1_15, Generation::V2];

/// Arms an early row in place, as OpenCode never does. Only a pass that reads every row finds it.
fn arm_an_early_row(sandbox: &Sandbox, generation: Generation) {
    let (table, data) = match generation {
        Generation::V2 => ("session_message", json!({ "snapshot": { "start": TREE } })),
        _ => ("part", json!({ "type": "patch", "hash": TREE, "files": ["notes.txt"] })),
    };
    sandbox.database().execute(&format!("UPDATE {table} SET data = '{data}' WHERE rowid = 3"));
    assert_eq!(armed(sandbox), ["ses_long"]);
}

#[test]
fn old_rows_are_not_read_again_unless_the_bookmark_is_in_doubt() {
    fn replace_by_a_copy(sandbox: &Sandbox) {
        std::fs::copy(sandbox.path(DB), sandbox.path("copy")).unwrap();
        std::fs::rename(sandbox.path("copy"), sandbox.path(DB)).unwrap();
    }
    type Doubt = fn(&Sandbox);
    let doubts: [Doubt; 3] = [
        |sandbox| std::fs::remove_file(sandbox.path(OWN).join("undo.json")).unwrap(),
        |sandbox| drop(sandbox.write(format!("{OWN}/undo.json"), "{ cut")),
        replace_by_a_copy,
    ];
    for generation in GENERATIONS {
        for (number, raise_doubt) in doubts.into_iter().enumerate() {
            let (sandbox, _) = large_and_disarmed(generation);
            arm_an_early_row(&sandbox, generation);
            assert_eq!(steps(&sandbox.json(&["clean"])), [""; 0]);

            raise_doubt(&sandbox);
            sandbox.run(&["clean"]).success();

            assert_eq!(armed(&sandbox), [""; 0], "{generation:?}, {number}");
        }
    }
}

#[test]
fn a_new_turn_is_found_whatever_its_time_and_also_under_a_reused_rowid() {
    for generation in GENERATIONS {
        let (sandbox, _) = large_and_disarmed(generation);
        add_turn(&sandbox.database().session("ses_wrong_clock", "", 300.0), TREE);
        sandbox.run(&["clean"]).success();
        assert_eq!(armed(&sandbox), [""; 0]);

        let (database, table) =
            (sandbox.database(), if generation == Generation::V2 { "session_message" } else { "part" });
        database.execute(&format!("DELETE FROM {table} WHERE rowid > 10"));
        let session = database.session("ses_new", "", 0.0);
        add_turn(&session, TREE);
        (0..300).for_each(|_| drop(session.turn(&"calm ".repeat(4000))));
        drop(database);
        sandbox.run(&["clean"]).success();

        assert_eq!(armed(&sandbox), [""; 0], "{generation:?}");
    }
}

#[test]
fn an_armed_copy_that_is_written_over_the_file_is_noticed() {
    for generation in GENERATIONS {
        let (sandbox, before) = large_and_disarmed(generation);
        std::fs::write(sandbox.path(DB), before).unwrap();
        assert_eq!(armed(&sandbox), ["ses_a"]);

        sandbox.run(&["clean"]).success();

        assert_eq!(armed(&sandbox), [""; 0], "{generation:?}");
    }
}

#[test]
fn old_rows_that_were_restored_while_snapshots_were_on_are_noticed() {
    for generation in GENERATIONS {
        let (sandbox, _) = large_and_disarmed(generation);
        sandbox.write(CONFIG, r#"{"snapshot": true}"#);
        arm_an_early_row(&sandbox, generation);
        sandbox.run(&["delete", "--yes", "ses_long"]).success();
        sandbox.run(&["restore", "ses_long"]).success();
        assert_eq!(armed(&sandbox), ["ses_long"]);
        sandbox.write(CONFIG, OFF);

        sandbox.run(&["clean"]).success();

        assert_eq!(armed(&sandbox), [""; 0], "{generation:?}");
    }
}
