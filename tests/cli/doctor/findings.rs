//! What `doctor` names besides damage to a database, and that each remedy works.

use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::damage::{REPAIR, each, kinds, log_every_row, six_sessions};
use crate::support::{ARCHIVE, DATA, DB, Database, Generation, Sandbox, system};

#[test]
fn a_sound_home_of_any_generation_has_no_finding_and_is_not_written_to() {
    for generation in Generation::ALL {
        // Their folder, /work/app, is out of sight.
        let sandbox = six_sessions(generation);
        sandbox.run(&["delete", "--yes", "ses_2"]).success();
        let before = sandbox.files();

        assert_eq!(sandbox.run(&["doctor"]).success().stdout, "Found nothing wrong.\n");

        assert!(sandbox.files() == before);
    }
}

#[test]
fn a_database_that_cannot_be_checked_is_not_called_sound() {
    let sandbox = Sandbox::new();
    Database::open(&sandbox.path(DB)).execute("CREATE TABLE session_v9 (id)");

    sandbox.run(&["doctor"]).exits_with(1).says("Not everything could be checked.");
}

#[test]
fn a_row_that_cannot_be_parsed_is_damage_and_the_repair_takes_only_that() {
    let sandbox = six_sessions(Generation::V1_15);
    let mut expected = sandbox.database().tables();
    sandbox.database().execute(
        "UPDATE part SET data = substr(data, 1, 50) WHERE id = 'prt_1_0000_0';
         UPDATE session SET revert = '{\"messageID' WHERE id = 'ses_4'",
    );

    assert_snapshot!("unparsable", sandbox.run(&["doctor"]).exits_with(1).shown());
    sandbox.run(&REPAIR).success().says("Lost: 1 message part").says("Lost: 1 value of session.revert");

    expected.get_mut("part").unwrap().retain(|row| !row.starts_with("prt_1_0000_0"));
    assert_eq!(sandbox.database().tables(), expected);
}

#[test]
fn text_that_zeros_have_overrun_is_damage_although_its_page_is_sound() {
    let sandbox = six_sessions(Generation::V2);
    sandbox.database().execute(
        "UPDATE session_v2 SET directory = '/work' || char(0, 0), version = char(0) WHERE id = 'ses_1';
         UPDATE session_v2 SET idle_outcome = char(0, 0, 0) WHERE id = 'ses_2';
         UPDATE session_v2 SET title = 'mine' || char(0) WHERE id = 'ses_3'",
    );

    let findings = &sandbox.run(&["doctor", "--json"]).exits_with(1).json()["findings"];
    assert_eq!(each(&findings[0]["sessions"], "id"), ["ses_1", "ses_2"]);
    sandbox.run(&REPAIR).success();

    let sql = "SELECT title, directory, idle_outcome FROM session_v2 WHERE id BETWEEN 'ses_1' AND 'ses_3' ORDER BY id";
    let rows = ["Recovered session|/work/app|Null", "About 2|/work/app|Null", "mine\0|/work/app|Null"];
    assert_eq!(sandbox.database().rows(sql), rows);
}

#[test]
fn a_session_that_only_the_event_log_has_comes_back() {
    let sandbox = six_sessions(Generation::V1_19);
    log_every_row(&sandbox.database());
    let parts = sandbox.database().tables()["part"].clone();
    sandbox.database().execute("PRAGMA foreign_keys = ON; DELETE FROM session WHERE id = 'ses_2'");

    assert_snapshot!(sandbox.run(&["doctor"]).success().shown());
    sandbox.run(&REPAIR).success().says("Back from the event log: 2 messages, 2 message parts, its title");

    assert_eq!(sandbox.database().tables()["part"], parts);
}

#[test]
fn a_giant_row_gets_the_rule_that_fits_its_cause() {
    let sandbox = six_sessions(Generation::V1_15);
    sandbox.database().execute(
        "UPDATE part SET data = json_object('type', 'file', 'url', 'data:application/pdf;base64,' || hex(zeroblob(13e6)))
         WHERE id = 'prt_1_0000_0';
         UPDATE part SET data = json_object('type', 'text', 'text', hex(zeroblob(13e6))) WHERE id = 'prt_2_0000_0'",
    );

    assert_snapshot!(sandbox.run(&["doctor"]).success().shown());
}

#[test]
fn a_giant_row_of_1x_is_named_for_as_long_as_the_import_has_to_load_it() {
    let sandbox = six_sessions(Generation::Upgraded);
    sandbox.database().execute("UPDATE part SET data = json_object('text', hex(zeroblob(13e6))) WHERE rowid = 1");
    assert_eq!(kinds(&sandbox), [""; 0]);

    sandbox.database().execute("DELETE FROM kv");

    assert_eq!(kinds(&sandbox), ["giant-rows"]);
}

#[test]
fn a_worktree_without_a_session_is_named_and_never_removed() {
    let sandbox = six_sessions(Generation::V1_19);
    // As a container sees it.
    sandbox.database().resume("ses_1", 0).set("directory", "/root/.local/share/opencode/worktree/app/used");
    let work = ["used", "failed"].map(|name| sandbox.write(format!("{DATA}/worktree/app/{name}/work.txt"), "mine"));

    let findings = &sandbox.json(&REPAIR)["findings"];

    assert_eq!(each(findings, "kind"), ["worktree-without-session"]);
    assert_eq!(each(findings, "path"), [format!("{DATA}/worktree/app/failed")]);
    assert!(work.iter().all(|file| file.exists()));
}

#[test]
fn a_damaged_volume_names_its_session_and_giving_that_up_spares_the_others() {
    let sandbox = six_sessions(Generation::V1_15);
    sandbox.run(&["delete", "--yes", "ses_1", "ses_2"]).success();
    let catalogue: Value = serde_json::from_slice(&fs::read(&sandbox.ending_in(ARCHIVE, ".json")[0]).unwrap()).unwrap();
    let entry = catalogue["entries"].as_array().unwrap().iter().find(|it| it["session"]["id"] == "ses_1").unwrap();
    let volume = &sandbox.ending_in(ARCHIVE, ".zst")[0];
    system::write_at(volume, &[0; 16], entry["frame"]["offset"].as_u64().unwrap() + 30);

    let findings = &sandbox.run(&["doctor", "--json"]).exits_with(1).json()["findings"];

    assert_eq!(each(findings, "kind"), ["damaged-volume"]);
    assert_eq!(findings[0]["sessions"], json!([{ "id": "ses_1", "title": "About 1" }]));
    assert!(each(findings, "command")[0].starts_with("opencode-janitor erase --damaged ses_1 "));
    sandbox.run(&["erase", "--damaged", "--yes", "ses_2"]).exits_with(1);
    sandbox.run(&["erase", "--damaged", "--yes", "ses_1"]).success();
    assert_eq!(kinds(&sandbox), [""; 0]);
    sandbox.run(&["restore", "ses_2"]).success();
}

#[test]
fn titles_and_folders_reach_neither_the_terminal_nor_the_shell_raw() {
    let sandbox = six_sessions(Generation::V1_15);
    sandbox.database().resume("ses_1", 0).set("title", "\x1b[2Jgone\nline").set("directory", "/old/$(rm x)\x1b");

    let said = sandbox.run(&["doctor"]).success().says(r"\u{1b}[2Jgone\nline").says(r"relocate '/old/$(rm x)");

    assert!(!said.stdout.contains('\x1b'));
}

#[test]
fn a_database_that_was_cut_to_nothing_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write(DB, "");
    sandbox.run(&["doctor"]).exits_with(1).says("the file is empty").says("restore --backup");
}
