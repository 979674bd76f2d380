//! Turns are disarmed before snapshots go off, and for as long as they are.

use insta::assert_snapshot;

use super::*;

#[test]
fn turns_are_disarmed_first_in_every_generation_and_only_once() {
    for generation in Generation::ALL {
        for command in [&["clean"][..], &["clean", "--only=config"]] {
            let sandbox = with_a_turn(generation, 1.0);

            let pass = sandbox.json(command);

            assert_eq!(steps(&pass), ["disarm-undo done", "disable-snapshots done"], "{generation:?}");
            assert_eq!((armed(&sandbox), sandbox.read(CONFIG)), (vec![], OFF.into()));
            assert_eq!(actions(&sandbox.json(command)), [""; 0]);
        }
    }
}

#[test]
fn a_2x_row_keeps_every_other_byte_and_its_words_stay_out_of_the_archive() {
    let sandbox = with_a_turn(Generation::V2, 1.0);
    let (head, tail) = (r#"{ "cost": 1.50, "text": "walrus \u00e9\ud83d \"snapshot\"""#, r#" , "n": 1e3 }"#);
    let row = format!(r#"{head}, "snapshot": {{"start": "{TREE}", "files": ["notes.txt"]}}{tail}"#);
    sandbox.database().execute(&format!("UPDATE session_message SET data = '{row}'"));

    sandbox.run(&["clean"]).success();

    assert_eq!(sandbox.database().rows("SELECT data FROM session_message"), [format!("{head}{tail}")]);
    let volume = std::fs::read(&sandbox.ending_in(ARCHIVE, ".zst")[0]).unwrap();
    let archived = String::from_utf8(zstd::decode_all(&volume[..]).unwrap()).unwrap();
    assert!(archived.contains("notes.txt") && !archived.contains("walrus"), "{archived}");
    sandbox.run(&ENABLE).success();
    assert_eq!(sandbox.database().rows("SELECT data FROM session_message"), [row]);
}

#[test]
fn the_table_says_what_it_costs_and_nothing_passes_for_removed_content() {
    let sandbox = with_a_turn(Generation::V2, 1.0);
    let found = sandbox.run(&["search", "walrus"]).success().stdout;

    assert_snapshot!(sandbox.run(&["clean"]).success().shown());

    assert_eq!(sandbox.json(&["sessions", "--archived"])["sessions"], json!([]));
    assert_eq!(sandbox.run(&["search", "walrus"]).success().stdout, found);
    let run = sandbox.json(&["history"])["runs"][0]["run"].as_str().unwrap().to_owned();
    sandbox.run(&["restore", "--run", &run]).exits_with(1).says("holds nothing to restore");
    sandbox.run(&["erase", "--yes", "ses_a"]).exits_with(1).says("where `delete` puts a session");
}

#[test]
fn erase_takes_the_disarmed_turns_too_whoever_deleted_the_session() {
    for by_the_janitor in [true, false] {
        let sandbox = with_a_turn(Generation::V1_15, 1.0);
        sandbox.run(&["clean"]).success();
        if by_the_janitor {
            sandbox.run(&["delete", "--yes", "ses_a"]).success();
        } else {
            sandbox.database().execute("DELETE FROM part; DELETE FROM message; DELETE FROM session");
        }

        sandbox.run(&["erase", "--yes", "ses_a"]).success();

        assert_eq!(sandbox.names(ARCHIVE), [""; 0]);
    }
}

#[test]
fn beside_opencode_the_config_waits_for_the_turns_and_a_live_pass_takes_the_later_ones() {
    for generation in [Generation::V1_19, Generation::V2] {
        let sandbox = with_a_turn(generation, 0.0);
        let opencode = sandbox.database();
        assert_eq!(armed_in(&opencode), ["ses_a"]);

        let pass = sandbox.run(&["clean", "--only=config", "--json"]).exits_with(75).json();
        assert_eq!(steps(&pass), ["disarm-undo deferred", "disable-snapshots deferred"]);
        assert_eq!(sandbox.read(CONFIG), "{}");

        sandbox.run(&["clean", "--live"]).success();
        assert_eq!((armed_in(&opencode), sandbox.read(CONFIG)), (vec![], OFF.into()));

        add_turn(&opencode.resume("ses_a", 10), TREE);
        sandbox.run(&["clean", "--live"]).success();
        assert_eq!(armed_in(&opencode), [""; 0]);
    }
}

#[test]
fn with_no_turn_to_disarm_the_config_is_edited_beside_opencode() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "{}");
    let opencode = sandbox.create_database(Generation::V1_19);
    opencode.session("ses_a", "", 0.0).turn("Hello");

    sandbox.run(&["clean", "--only=config"]).success();

    assert_eq!(sandbox.read(CONFIG), OFF);
}

#[test]
fn snapshots_stay_on_if_the_turns_cannot_be_disarmed() {
    type Obstacle = fn(&Sandbox);
    let cases: [(Obstacle, &[&str], &str); 4] = [
        (|_| {}, &["--skip=database"], "have to be disarmed first, and the database is skipped"),
        (|sandbox| sandbox.damage("part", 0, b"\xff"), &[], "could not be read"),
        (|sandbox| sandbox.database().execute("ALTER TABLE part RENAME TO piece"), &[], "could not be read"),
        (|sandbox| drop(sandbox.write(ARCHIVE, "a file")), &[], "still needs them"),
    ];
    for (obstruct, flags, why) in cases {
        let sandbox = with_a_turn(Generation::V1_19, 30.0);
        obstruct(&sandbox);

        sandbox.run(&[&["clean"], flags].concat()).says(why);

        assert_eq!(sandbox.read(CONFIG), "{}", "{why}");
        assert!(sandbox.has(store("app")), "{why}");
    }
}

#[test]
fn snapshots_stay_on_for_a_release_that_has_no_database() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "{}");
    sandbox.write(format!("{DATA}/storage/session/app/ses_a.json"), r#"{"id":"ses_a"}"#);
    sandbox.write(store("app") + "/HEAD", "ref");

    sandbox.run(&["clean"]).success().says("where Undo cannot be disarmed");

    assert_eq!(sandbox.read(CONFIG), "{}");
}

#[test]
fn undo_is_not_given_up_while_snapshots_stay_on() {
    fn make_read_only(sandbox: &Sandbox) {
        let mut permissions = sandbox.path(CONFIG).metadata().unwrap().permissions();
        permissions.set_readonly(true);
        std::fs::set_permissions(sandbox.path(CONFIG), permissions).unwrap();
    }
    type Setup = fn(&Sandbox);
    let cases: [(Setup, &[&str], i32); 7] = [
        (|sandbox| drop(sandbox.write(CONFIG, r#"{"snapshot": true}"#)), &[], 0),
        (|sandbox| drop(sandbox.write(".opencode/opencode.json", r#"{"snapshot": true}"#)), &[], 0),
        (|sandbox| drop(sandbox.write(CONFIG, "{ broken")), &[], 1),
        (make_read_only, &[], 1),
        (|_| {}, &["--snapshots=keep"], 0),
        (|_| {}, &["--skip=config"], 0),
        (|_| {}, &["--dry-run"], 0),
    ];
    for (number, (set_up, flags, status)) in cases.into_iter().enumerate() {
        let sandbox = with_a_turn(Generation::V1_19, 30.0);
        set_up(&sandbox);

        sandbox.run(&[&["clean"], flags].concat()).exits_with(status);

        assert_eq!(armed(&sandbox), ["ses_a"], "{number}");
        assert!(sandbox.has(store("app")), "{number}");
    }
}

#[test]
fn whoever_turned_them_off_every_pass_that_may_change_the_database_disarms() {
    let passes: [(&[&str], bool); 6] = [
        (&["--snapshots=keep"], true),
        (&["--skip=config"], true),
        (&["--only=database"], true),
        (&["--no-archive"], true),
        (&["--only=logs"], false),
        (&["--skip=database"], false),
    ];
    for file in [CONFIG, ".opencode/opencode.json"] {
        for (flags, disarms) in passes {
            let sandbox = with_a_turn(Generation::V1_19, 1.0);
            sandbox.write(file, OFF);

            let output = sandbox.run(&[&["clean"], flags].concat()).success();

            assert_eq!(armed(&sandbox).is_empty(), disarms, "{file}, {flags:?}");
            assert_eq!(output.stderr.contains("can fail or lose work"), flags == ["--skip=database"]);
        }
    }
}

#[test]
fn a_project_whose_own_config_keeps_snapshots_keeps_its_undo_and_its_store() {
    let sandbox = with_a_turn(Generation::V1_19, 30.0);
    let config = sandbox.write("app/opencode.json", r#"{"snapshot": true}"#);
    sandbox.database().resume("ses_a", 0).set("directory", config.parent().unwrap().to_str().unwrap());
    add_turn(&sandbox.database().session("ses_elsewhere", "", 1.0), TREE);

    sandbox.run(&["clean"]).success();

    assert_eq!((armed(&sandbox), sandbox.read(CONFIG)), (vec!["ses_a".into()], OFF.into()));
    assert_eq!(actions(&sandbox.json(&["clean"])), [""; 0]);
    assert!(sandbox.has(store("app")));
    std::fs::remove_file(config).unwrap();
    assert_eq!(steps(&sandbox.json(&["clean"])), ["disarm-undo done", "expire-store done"]);
}

#[test]
fn a_pending_revert_in_1x_holds_nothing_up_and_is_left_as_it_is() {
    let sandbox = with_a_turn(Generation::V1_19, 1.0);
    let revert = json!({ "messageID": "msg_1", "snapshot": TREE });
    set_revert(&sandbox, &revert);

    sandbox.run(&["clean"]).success();

    assert_eq!((armed(&sandbox), sandbox.read(CONFIG)), (vec![], OFF.into()));
    assert_eq!(sandbox.database().rows("SELECT revert FROM session"), [revert.to_string()]);
}

#[test]
fn in_2x_snapshots_stay_on_exactly_while_a_redo_may_bring_files_back() {
    let changed = json!([{ "file": "notes.txt" }]);
    let cases: [(&Value, Option<&[&str]>, bool); 4] = [
        (&changed, Some(&[TREE]), true),
        // The store cannot be read.
        (&changed, None, true),
        (&changed, Some(&[]), false),
        (&json!([]), Some(&[TREE]), false),
    ];
    for (number, (files, trees, stay_on)) in cases.into_iter().enumerate() {
        let sandbox = with_a_turn(Generation::V2, 90.0);
        let revert = json!({ "messageID": "msg_1", "snapshot": TREE, "files": files });
        set_revert(&sandbox, &revert);
        trees.inspect(|trees| fill_store(&sandbox, trees, 90.0));

        sandbox.run(&["clean"]).success();

        let state = [sandbox.read(CONFIG) == "{}", !armed(&sandbox).is_empty(), sandbox.has(store("app"))];
        assert_eq!(state, [stay_on; 3], "{number}");
        // With snapshots off, 2.x fails the Redo of any revert that names one.
        let expected = if stay_on { revert } else { json!({ "messageID": "msg_1", "files": files }) };
        assert_eq!(sandbox.database().rows("SELECT revert FROM session_v2"), [expected.to_string()], "{number}");
    }
}

#[test]
fn in_kilo_the_turns_that_a_pending_redo_goes_by_stay_armed() {
    let sandbox = Sandbox::empty();
    sandbox.write(".config/kilo/kilo.json", OFF);
    let path = sandbox.path(".local/share/kilo/kilo.db");
    let database = Database::create(&path, Generation::V1_19);
    for (id, workspace) in [("ses_files", "restored"), ("ses_words", "unavailable")] {
        let session = database.session(id, "", 1.0);
        add_turn(&session, TREE);
        session.set("revert", &json!({ "messageID": "msg_1", "workspace": workspace, "snapshot": TREE }).to_string());
    }
    drop(database);

    sandbox.run(&["clean", "--agent=kilo"]).success();

    assert_eq!(armed_in(&Database::open(&path)), ["ses_files"]);
}

#[test]
fn what_is_restored_meanwhile_comes_back_disarmed_until_snapshots_are_on() {
    for generation in [Generation::V1_19, Generation::V2, Generation::Upgraded] {
        for by_backup in [false, true] {
            let sandbox = with_a_turn(generation, 1.0);
            let before = undo_rows(&sandbox.database());
            if !by_backup {
                sandbox.run(&["delete", "--yes", "ses_a"]).success();
            }
            sandbox.run(&["clean", "--backup-dir=backups"]).success();
            let backup = || format!("--backup={}", sandbox.ending_in("../backups", ".backup")[0].display());
            let what = if by_backup { backup() } else { "ses_a".into() };

            sandbox.run(&["restore", &what]).success().says("snapshots are off, so Undo of a restored turn");

            assert_eq!(armed(&sandbox), [""; 0]);
            sandbox.run(&ENABLE).success();
            assert_eq!(undo_rows(&sandbox.database()), before, "{generation:?}, {by_backup}");
        }
    }
}

#[test]
fn an_attachment_comes_back_into_a_row_that_was_disarmed_or_armed_since() {
    const STRIP: [&str; 3] = ["clean", "--max-attachment-size=10kB", "--snapshots=keep"];
    let histories: [&[&[&str]]; 2] = [&[&STRIP, &["clean"]], &[&["clean"], &STRIP, &ENABLE]];
    for history in histories {
        let sandbox = with_a_turn(Generation::V2, 2.0);
        let file = json!({ "type": "file", "uri": format!("data:image/png;base64,{}", "QklH".repeat(9000)) });
        let content = json!([{ "type": "tool", "state": { "status": "completed", "content": [file] } }]);
        let edit = format!("UPDATE session_message SET data = json_set(data, '$.content', json('{content}'))");
        sandbox.database().execute(&edit);
        let before = undo_rows(&sandbox.database());
        history.iter().for_each(|command| drop(sandbox.run(command).success()));
        assert!(!undo_rows(&sandbox.database())[0].contains("QklH"));
        let armed_before = armed(&sandbox);

        sandbox.run(&["export", "ses_a"]).success().says("QklHQklH");
        sandbox.run(&["restore", "ses_a"]).success();

        assert_eq!(armed(&sandbox), armed_before);
        sandbox.run(&ENABLE).success();
        assert_eq!(undo_rows(&sandbox.database()), before);
    }
}
