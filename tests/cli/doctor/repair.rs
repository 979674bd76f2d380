//! `doctor --repair` keeps all that can be read, and says what it could not.

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use crate::support::damage::{PAGE, REPAIR, has, image, log_every_row, six_sessions, zero_leaf};
use crate::support::{DATA, DB, Generation, OWN, Sandbox, system};

#[test]
fn a_lost_page_is_named_by_session_and_costs_only_its_own_rows() {
    let sandbox = six_sessions(Generation::V1_15);
    let mut expected = sandbox.database().tables();
    zero_leaf(&sandbox, "part", "needle 3");
    let (damaged, number) = (sandbox.files(), system::file_number(&sandbox.path(DB)));

    assert_snapshot!("diagnosis", sandbox.run(&["doctor"]).exits_with(1).shown());
    assert!(sandbox.files() == damaged);
    let old = image(&sandbox);
    assert_snapshot!("repair", sandbox.run(&REPAIR).success().shown());

    expected.get_mut("part").unwrap().retain(|row| !row.starts_with("prt_3_"));
    assert_eq!(sandbox.database().tables(), expected);
    let saved = sandbox.ending_in(OWN, ".replaced");
    assert!(fs::read(&saved[0]).unwrap() == old && system::has_mode(&saved[0], 0o600));
    assert_eq!(system::file_number(&sandbox.path(DB)), number);
    assert_eq!(sandbox.names(DATA), ["opencode.db"]);
    let run = &sandbox.json(&["history"])["runs"][0];
    sandbox.run(&["history", run["run"].as_str().unwrap()]).says("lost 2 rows of ses_3");
}

#[test]
fn damage_to_the_header_the_schema_or_an_index_costs_nothing_in_any_generation() {
    for generation in Generation::ALL {
        let sound = six_sessions(generation);
        let tables = sound.database().tables();
        let index =
            sound.database().number("SELECT max(rootpage) - 1 FROM sqlite_schema WHERE name LIKE '%message%idx'");
        for (offset, length) in [(0, 100), (0, PAGE), (index as usize * PAGE, PAGE)] {
            let sandbox = sound.cloned();
            system::write_at(&sandbox.path(DB), &vec![0; length], offset as u64);

            sandbox.run(&REPAIR).success().says("No conversation has lost anything.");

            assert_eq!(sandbox.database().tables(), tables, "{generation:?} at {offset}");
        }
    }
}

#[test]
fn the_leaves_below_a_lost_branch_are_found_and_deleted_rows_stay_deleted() {
    let sandbox = six_sessions(Generation::V2);
    sandbox.database().execute("PRAGMA secure_delete = OFF; DELETE FROM session_message WHERE session_id > 'ses_3'");
    let tables = sandbox.database().tables();
    assert!(has(&image(&sandbox), "needle 5") || has(&image(&sandbox), "needle 4"));
    sandbox.damage("session_message", 0, &[0; PAGE]);

    sandbox.run(&REPAIR).success().says("No conversation has lost anything.");

    assert_eq!(sandbox.database().tables(), tables);
}

#[test]
fn what_the_event_log_still_has_comes_back_from_it() {
    let sound = six_sessions(Generation::V1_19);
    log_every_row(&sound.database());
    let conversations =
        |sandbox: &Sandbox| ["session", "message", "part"].map(|it| sandbox.database().tables()[it].clone());
    for (table, text) in [("part", "needle 3"), ("message", "msg_3_0000"), ("session", "About 3")] {
        let sandbox = sound.cloned();
        zero_leaf(&sandbox, table, text);

        let repair = &sandbox.json(&REPAIR)["repairs"][0];

        let session = repair["sessions"].as_array().unwrap().iter().find(|session| session["id"] == "ses_3").unwrap();
        assert!(session["recovered"][table].as_u64() > Some(0) && session["lost"] == json!({}), "{repair}");
        assert_eq!(conversations(&sandbox), conversations(&sound), "{table}");
    }
}

#[test]
fn a_message_that_was_removed_on_purpose_does_not_come_back_from_the_log() {
    let sandbox = six_sessions(Generation::V1_19);
    log_every_row(&sandbox.database());
    sandbox
        .database()
        .execute("DELETE FROM part WHERE message_id = 'msg_3_0001'; DELETE FROM message WHERE id = 'msg_3_0001'");
    sandbox.database().resume("ses_3", 2).event("message.removed.1", &json!({ "messageID": "msg_3_0001" }));
    zero_leaf(&sandbox, "part", "needle 3");

    sandbox.run(&REPAIR).success().says("Back from the event log: 1 message part\n");

    assert_eq!(sandbox.database().message_ids("ses_3"), ["msg_3_0000"]);
}

#[test]
fn the_messages_of_a_lost_session_get_a_placeholder_to_hang_from() {
    let sandbox = six_sessions(Generation::V2);
    let messages = sandbox.database().tables()["session_message"].clone();
    zero_leaf(&sandbox, "session_v2", "About 3");

    assert_snapshot!(sandbox.run(&REPAIR).success().shown());

    assert_eq!(sandbox.database().tables()["session_message"], messages);
    assert_eq!(sandbox.database().rows("SELECT DISTINCT project_id, directory FROM session_v2"), ["app|/work/app"]);
}

#[test]
fn a_pruned_log_is_not_taken_for_the_whole_story() {
    let sandbox = six_sessions(Generation::V1_19);
    log_every_row(&sandbox.database());
    let vanished = sandbox.cloned();
    sandbox.run(&["clean"]).success();
    zero_leaf(&sandbox, "session", "About 3");
    vanished.database().execute(
        "PRAGMA foreign_keys = ON; DELETE FROM session WHERE id = 'ses_3'; DELETE FROM event WHERE id GLOB '*_3_0000*'",
    );

    sandbox.run(&REPAIR).success().says("ses_3  About 3\n    Lost, and replaced by a placeholder: its title");
    vanished.run(&REPAIR).success().says("Back from the event log: 1 message,").says("More may be lost");
}

#[test]
fn a_session_that_comes_back_in_its_old_folder_cannot_undo_the_turns_of_the_new_one() {
    let sandbox = six_sessions(Generation::V1_19);
    let database = sandbox.database();
    let session = database.resume("ses_3", 10);
    for folder in ["/work/app", "/work/new"] {
        let patch = json!({ "type": "patch", "hash": "0", "files": [format!("{folder}/mine.txt")] });
        session.message(json!({ "role": "assistant", "path": { "cwd": folder } }), &[patch], None);
    }
    log_every_row(&database);
    session.set("directory", "/work/new");
    drop(database);
    zero_leaf(&sandbox, "session", "About 3");

    sandbox.run(&REPAIR).success();

    let lists = sandbox.database().rows("SELECT data -> 'files' FROM part WHERE data ->> 'hash' = '0' ORDER BY id");
    assert_eq!(lists, [r#"["/work/app/mine.txt"]"#, "[]"]);
}

#[test]
fn a_table_that_another_page_has_overwritten_is_not_taken_for_empty() {
    let sandbox = six_sessions(Generation::V2);
    sandbox.database().execute(
        r#"INSERT INTO instruction_blob VALUES ('abc', '"Be brief."');
           INSERT INTO instruction_state VALUES ('ses_1', 0, 0, '{"core": "abc"}', '{}')"#,
    );
    let empty = sandbox.database().number("SELECT rootpage - 1 FROM sqlite_schema WHERE name = 'account'") as usize;
    sandbox.damage("instruction_blob", 0, &image(&sandbox)[empty * PAGE..][..PAGE]);

    sandbox.run(&REPAIR).success().says("in these tables: instruction_blob.").says("Lost: 1 row of instruction_state");
}

#[test]
fn an_empty_index_that_a_tables_page_has_overwritten_is_damage() {
    let sound = six_sessions(Generation::V2);
    let empty = sound.database().number("SELECT rootpage - 1 FROM sqlite_schema WHERE name = 'account'") as usize;
    for index in ["sqlite_autoindex_credential_1", "session_v2_time_suspended_idx"] {
        let sandbox = sound.cloned();
        sandbox.damage(index, 0, &image(&sound)[empty * PAGE..][..PAGE]);

        sandbox.run(&REPAIR).success().says("No conversation has lost anything.");
    }
}

#[test]
fn a_pointer_of_the_schema_that_leads_to_an_empty_table_costs_no_table() {
    let sandbox = six_sessions(Generation::V2);
    let tables = sandbox.database().tables();
    let empty = sandbox.database().number("SELECT rootpage FROM sqlite_schema WHERE name = 'account'") as u32;
    system::write_at(&sandbox.path(DB), &empty.to_be_bytes(), 108);

    sandbox.run(&REPAIR).success();

    assert_eq!(sandbox.database().tables(), tables);
}

#[test]
fn a_session_of_which_only_parts_are_left_gets_a_model_and_a_folder_that_are_in_use() {
    let sandbox = six_sessions(Generation::V1_15);
    sandbox.database().execute(
        r#"UPDATE part SET data = '{"type":"tool"}' WHERE id = 'prt_3_0001_0';
           UPDATE message SET data = '' WHERE session_id = 'ses_3'"#,
    );
    zero_leaf(&sandbox, "session", "About 3");

    sandbox.run(&REPAIR).success().says("found nothing wrong");

    let sql = "SELECT data ->> 'role', coalesce(data ->> 'modelID', data ->> '$.model.modelID'), directory
               FROM message JOIN session ON session.id = session_id WHERE session_id = 'ses_3' ORDER BY message.id";
    assert_eq!(sandbox.database().rows(sql), ["user|mock|/work/app", "assistant|mock|/work/app"]);
}

#[test]
fn what_only_the_wal_has_is_kept_and_saved() {
    let source = six_sessions(Generation::V1_15);
    let open = source.database();
    open.session("ses_late", "Only in the WAL", 0.0).turn("late");
    let (tables, sandbox) = (open.tables(), Sandbox::new());
    open.connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    let index = open.number("SELECT rootpage - 1 FROM sqlite_schema WHERE name = 'todo_session_idx'") as usize;
    drop(open);
    let (mut file, wal) = (image(&source), fs::read(source.path(format!("{DB}-wal"))).unwrap());
    file[index * PAGE..][..PAGE].fill(0);
    sandbox.write(DB, file);
    sandbox.write(format!("{DB}-wal"), &wal);

    sandbox.run(&REPAIR).success().says("Repaired");

    assert_eq!(sandbox.database().tables(), tables);
    assert!(fs::read(&sandbox.ending_in(OWN, ".replaced-wal")[0]).unwrap() == wal);
}

#[test]
fn unknown_tables_and_the_block_on_events_survive() {
    let sandbox = six_sessions(Generation::V1_19);
    sandbox.run(&["clean", "--events", "block"]).success();
    sandbox.database().execute(
        r#"CREATE TABLE "odd ""name" (key text PRIMARY KEY, value) WITHOUT ROWID;
           INSERT INTO "odd ""name" VALUES ('a', x'00ff'), ('b', 1.5);
           CREATE TABLE counter (id integer PRIMARY KEY AUTOINCREMENT, note); INSERT INTO counter VALUES (7, 'x');
           CREATE VIEW titles AS SELECT title FROM session; PRAGMA user_version = 12"#,
    );
    let schema = || sandbox.database().rows("SELECT sql FROM sqlite_schema UNION SELECT * FROM pragma_user_version");
    let before = (sandbox.database().tables(), schema());
    sandbox.damage("message_session_time_created_id_idx", 0, &[0; PAGE]);

    sandbox.run(&REPAIR).success();

    assert_eq!((sandbox.database().tables(), schema()), before);
    assert_eq!(sandbox.json(&["scan"])["databases"][0]["events_blocked"], true);
}

#[test]
fn pruning_makes_the_repaired_database_smaller_after_the_log_has_served() {
    let kept = six_sessions(Generation::V1_19);
    log_every_row(&kept.database());
    zero_leaf(&kept, "part", "needle 3");
    let pruned = kept.cloned();

    kept.run(&REPAIR).success();
    pruned.run(&["doctor", "--repair", "--events", "prune"]).success();

    assert_eq!(pruned.database().tables()["part"], kept.database().tables()["part"]);
    assert_eq!([&kept, &pruned].map(|it| it.database().number("SELECT count(*) FROM event")), [30, 6]);
    assert!(image(&pruned).len() + 4 * PAGE < image(&kept).len());
}

#[test]
fn beside_a_running_opencode_it_diagnoses_and_waits_with_the_repair() {
    let sandbox = six_sessions(Generation::V1_15);
    zero_leaf(&sandbox, "part", "needle 3");
    let (before, agent) = (image(&sandbox), sandbox.database());

    sandbox.run(&["doctor"]).exits_with(1).says("ses_3  About 3");
    sandbox.run(&REPAIR).exits_with(75).says("OpenCode is running; stop it first");

    drop(agent);
    assert!(image(&sandbox) == before && sandbox.ending_in(OWN, ".replaced").is_empty());
}

#[test]
fn nothing_is_replaced_that_is_sound_or_cannot_be_saved_or_has_nothing_to_read() {
    let sandbox = six_sessions(Generation::V1_15);
    let stays = |arguments: &[&str], status, words| {
        let before = image(&sandbox);
        sandbox.run(arguments).exits_with(status).says(words);
        assert!(image(&sandbox) == before && sandbox.ending_in(OWN, ".replaced").is_empty());
    };
    stays(&REPAIR, 0, "Found nothing wrong.");

    zero_leaf(&sandbox, "part", "needle 3");
    let no_folder = sandbox.write("a file", "").join("saved");
    stays(&["doctor", "--repair", "--backup-dir", no_folder.to_str().unwrap()], 1, "is left as it is");
    stays(&["doctor", "--repair", "--dry-run"], 2, "has no dry run");

    sandbox.write(DB, "no database at all. ".repeat(1000));
    stays(&REPAIR, 1, "nothing in it can be read as OpenCode's tables");
}

#[test]
fn a_table_that_nothing_can_define_is_named_as_left_out() {
    let sandbox = six_sessions(Generation::V1_19);
    sandbox.database().execute("CREATE TABLE plugin (note); INSERT INTO plugin VALUES ('mine')");
    let definition = memchr::memmem::find(&image(&sandbox), b"plugin (note)").unwrap();
    system::write_at(&sandbox.path(DB), b"plugin )", definition as u64);

    sandbox.run(&REPAIR).says("the table plugin is damaged, so only the saved file has its rows");
}
