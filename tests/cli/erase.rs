//! `erase` takes a session out of every volume and leftover, and is honest about where else it may be.

use std::fs;
use std::path::{Path, PathBuf};

use insta::assert_snapshot;
use serde_json::json;

use crate::support::damage::{PAGE, REPAIR, each, has, image, kinds, six_sessions};
use crate::support::{ARCHIVE, DATA, Database, Generation, OWN, Sandbox, Session};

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
    // Sessions with the same words would name each other.
    sandbox.database().execute("UPDATE part SET data = replace(data, 'hay', 'hay' || substr(session_id, 5))");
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
    assert_eq!(erased["may_still_be_in"], json!([sandbox.outside("before"), aside]));

    // The end of a long row stays behind in a free page, without any id.
    let database = with_free_pages.database();
    database.execute("VACUUM; PRAGMA auto_vacuum = 0; CREATE TABLE scrap AS SELECT zeroblob(9000); DROP TABLE scrap");
    drop(database);
    assert!(!has(&image(&with_free_pages), "ses_1"));
    let backup =
        with_free_pages.write(format!("{OWN}/opencode.db.20200101-000000-000.backup"), image(&with_free_pages));
    let places = &with_free_pages.json(&["erase", "--yes", "ses_1"])["places"];
    assert!(places.as_array().unwrap().contains(&json!({ "path": backup, "kind": "free-pages" })), "{places}");
    assert_eq!(with_free_pages.database().number("PRAGMA freelist_count"), 0);
}

#[test]
fn a_volume_that_cannot_be_read_is_not_taken_for_free_of_it() {
    let sandbox = six_sessions(Generation::V1_15);
    sandbox.run(&["delete", "--yes", "ses_1"]).success();
    let unreadable = sandbox.write(format!("{OWN}/archive/20200101-000000-000.1.jsonl.zst"), "not zstd");

    sandbox.run(&["erase", "--yes", "ses_1"]).exits_with(1).says("a volume may still hold it");

    assert!(unreadable.exists());
}

const SECRET: &str = "sk-9f8e7d6c5b4a";
const STATE: &str = ".local/state/opencode";
const NOWHERE: [&Path; 0] = [];

/// The files below `folder` that have the text, packed or not.
fn holders(folder: &Path, text: &str) -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file());
    let has_text = |file: &PathBuf| {
        let bytes = fs::read(file).unwrap();
        let is_packed = file.extension().is_some_and(|extension| extension == "zst");
        has(&if is_packed { zstd::decode_all(&bytes[..]).unwrap() } else { bytes }, text)
    };
    files.map(walkdir::DirEntry::into_path).filter(has_text).collect()
}

/// Six sessions and `ses_leak`, with the secret wherever OpenCode would have left it.
fn with_secret(generation: Generation) -> Sandbox {
    let sandbox = six_sessions(generation);
    let output = sandbox.write(format!("{DATA}/tool-output/tool_long"), "password hunter2\n");
    sandbox.write(format!("{DATA}/tool-output/tool_twin"), "password hunter2\n");
    sandbox.write(format!("{DATA}/shell/app/sh_other.out"), format!("Of another session: {SECRET}\n"));
    let database = sandbox.database();
    let session = database.session("ses_leak", &format!("Deploy with {SECRET}"), 2.0);
    session.turn("hunter2");
    let prompt = session.turn(&format!("use {SECRET} to deploy\n{}", "and go on. ".repeat(900)));
    let (input, text) = (json!({ "command": "login hunter2" }), format!("Full output saved to: {}", output.display()));
    let v1 = json!({ "status": "completed", "input": input, "output": text });
    let v2 = json!({ "status": "completed", "input": input, "content": [{ "type": "text", "text": text }] });
    let parts = [json!({ "type": "tool", "tool": "bash", "state": v1 })];
    session.reply(&prompt, &parts, json!([{ "type": "tool", "name": "shell", "state": v2 }]));

    let log = format!("started\npattern=\"login hunter2\"\nheader={SECRET}\n");
    sandbox.write(format!("{DATA}/log/opencode.log"), &log);
    let rotated = zstd::encode_all(log.as_bytes(), 0).unwrap();
    sandbox.write(format!("{DATA}/log/opencode.20260101-000000-000.log.zst"), rotated);
    let history =
        ["other work", "hunter2", &format!("try {SECRET}")].map(|input| json!({ "input": input }).to_string());
    sandbox.write(format!("{STATE}/prompt-history.jsonl"), history.join("\n") + "\n");
    sandbox.write(format!("{STATE}/latest/tui/tabs.json"), format!(r#"{{"title":"Deploy with {SECRET}"}}"#));
    drop(database);
    sandbox
}

#[test]
fn a_pasted_secret_is_gone_from_the_whole_home_and_other_sessions_stay() {
    for generation in [Generation::V1_19, Generation::V2] {
        let sandbox = with_secret(generation);
        sandbox.run(&["delete", "--yes", "ses_leak"]).success();
        let tables = sandbox.database().tables();

        let erased = sandbox.run(&["erase", "--yes", "ses_leak"]).success();

        for text in [SECRET, "hunter2", "and go on."] {
            assert_eq!(holders(&sandbox.path(""), text), NOWHERE, "{text}");
        }
        assert_eq!(sandbox.database().tables(), tables);
        let read = |file: String| fs::read_to_string(sandbox.path(file)).unwrap();
        assert_eq!(read(format!("{STATE}/prompt-history.jsonl")), "{\"input\":\"other work\"}\n");
        assert_eq!(read(format!("{DATA}/shell/app/sh_other.out")), "Of another session: ***************\n");
        assert!(read(format!("{DATA}/log/opencode.log")).starts_with("started\npattern=\"*************\"\n"));
        assert_snapshot!("secret", erased.shown());
    }
}

#[test]
fn saved_databases_lose_the_secret_and_keep_their_other_sessions() {
    let sandbox = with_secret(Generation::V1_19);
    let backup = sandbox.json(&["backup", sandbox.outside("backups").to_str().unwrap()])["backups"][0]["file"].clone();
    sandbox.run(&["restore", "--backup", backup.as_str().unwrap()]).success();
    sandbox.damage("todo_session_idx", 0, &[0; PAGE]);
    sandbox.run(&REPAIR).success();
    sandbox.run(&["delete", "--yes", "ses_leak"]).success();
    let saved = sandbox.ending_in(OWN, ".replaced");

    let erased = sandbox.json(&["erase", "--yes", "ses_leak"]);

    assert_eq!(holders(&sandbox.path(""), SECRET), NOWHERE);
    assert_eq!(Database::open(&saved[0]).session_ids(), sandbox.database().session_ids());
    assert!(has(&fs::read(&saved[1]).unwrap(), "needle 3"));
    let mut places = each(&erased["places"], "path");
    places.retain(|place| *place != backup);
    assert_eq!((places, erased["places"].as_array().unwrap().len()), (vec![saved[1].to_str().unwrap()], 2));
}

#[test]
fn what_it_may_not_change_is_named() {
    let sandbox = with_secret(Generation::V1_19);
    sandbox.database().session("ses_fork", "Fork", 1.0).turn(SECRET);
    sandbox.write(format!("{DATA}/plans/deploy.md"), SECRET);
    sandbox.write(format!("{DATA}/snapshot/app/store/HEAD"), "");
    sandbox.run(&["delete", "--yes", "ses_leak"]).success();

    assert_snapshot!(sandbox.run(&["erase", "--yes", "ses_leak"]).success().shown());

    assert_eq!(holders(&sandbox.path(""), SECRET).len(), 4);
}

fn run_command(session: &Session, output_file: &Path) {
    let text = format!("{}Full output saved to: {}", "Compiling\n".repeat(60), output_file.display());
    let state = json!({ "status": "completed", "input": {}, "output": text });
    session.reply("msg_none", &[json!({ "type": "tool", "tool": "bash", "state": state })], json!([]));
}

#[test]
fn what_other_sessions_share_with_it_stays_as_it_is() {
    let sandbox = six_sessions(Generation::V1_19);
    let output = |name: &str| {
        let text = format!("{}{name} in oauth2_client.rs\n", "Compiling\n".repeat(60));
        sandbox.write_aged(format!("{DATA}/tool-output/tool_{name}"), text, 2.0)
    };
    let (own, alike, of_fork) = (output("own"), output("alike"), output("fork"));
    {
        let database = sandbox.database();
        let erased = database.session("ses_leak", "Deploy", 2.0);
        erased.turn(&format!("fix oauth2_client.rs with {SECRET}"));
        run_command(&erased, &own);
        run_command(&erased, &of_fork);
        let kept = database.session("ses_kept", "Test", 2.0);
        kept.turn("test oauth2_client.rs");
        run_command(&kept, &alike);
        run_command(&kept, &of_fork);
    }
    let theirs = [
        alike,
        of_fork,
        sandbox.write(format!("{DATA}/storage/session_diff/ses_kept.json"), r#"[{"file":"oauth2_client.rs"}]"#),
        sandbox.write(format!("{STATE}/prompt-history.jsonl"), "{\"input\":\"test oauth2_client.rs\"}\n"),
        sandbox.write(format!("{STATE}/prompt-stash.jsonl"), "{\"input\":\"rewrite oauth2_client.rs\"}\n"),
    ];
    let contents = || theirs.each_ref().map(|file| fs::read_to_string(file).unwrap());
    let before = contents();
    sandbox.run(&["delete", "--yes", "ses_leak"]).success();

    sandbox.run(&["erase", "--yes", "ses_leak"]).success();

    assert_eq!(contents(), before);
    assert!(!own.exists());
    assert_eq!(holders(&sandbox.path(""), SECRET), NOWHERE);
}

#[test]
fn the_second_file_of_an_output_goes_although_the_named_one_lacks_its_start() {
    let sandbox = six_sessions(Generation::V1_19);
    let end = "more output\n".repeat(100);
    let named = sandbox.write_aged(format!("{DATA}/tool-output/tool_named"), &end, 2.0);
    sandbox.write_aged(format!("{DATA}/tool-output/tool_second"), format!("password hunter2\n{end}"), 2.0);
    run_command(&sandbox.database().session("ses_leak", "Deploy", 2.0), &named);
    sandbox.run(&["delete", "--yes", "ses_leak"]).success();

    sandbox.run(&["erase", "--yes", "ses_leak"]).success();

    assert_eq!(holders(&sandbox.path(""), "hunter2"), NOWHERE);
}

#[test]
fn a_turn_that_only_a_restored_entry_has_is_looked_for_too() {
    let sandbox = six_sessions(Generation::V1_3);
    let undone = sandbox.database().resume("ses_1", 100).turn(&format!("use {SECRET}"));
    sandbox.write(format!("{DATA}/log/opencode.log"), SECRET);
    sandbox.run(&["delete", "--yes", "ses_1"]).success();
    sandbox.run(&["restore", "ses_1"]).success();
    sandbox.database().execute(&format!("DELETE FROM message WHERE session_id = 'ses_1' AND id >= '{undone}'"));
    sandbox.run(&["delete", "--yes", "ses_1"]).success();

    sandbox.run(&["erase", "--yes", "ses_1"]).success();

    assert_eq!(holders(&sandbox.path(""), SECRET), NOWHERE);
}

#[test]
fn it_does_not_vouch_for_a_part_that_was_trimmed_without_a_copy() {
    let sandbox = Sandbox::new();
    {
        let database = sandbox.create_database(Generation::V1_19);
        let session = database.session("ses_leak", "Deploy", 40.0);
        session.turn(&format!("use {SECRET}"));
        session.compact(None);
    }
    sandbox.run(&["clean", "--trim-compacted", "--no-archive"]).success();
    sandbox.run(&["delete", "--yes", "ses_leak"]).success();

    let erased = sandbox.run(&["erase", "--yes", "ses_leak"]).success().says("no longer has all of ses_leak");

    assert!(!erased.shown().contains("No trace"));
}

#[test]
fn beside_a_running_opencode_the_archive_waits_for_the_next_try() {
    let sandbox = with_secret(Generation::V1_19);
    sandbox.run(&["delete", "--yes", "ses_leak"]).success();
    let agent = sandbox.database();

    sandbox.run(&["erase", "--yes", "ses_leak"]).exits_with(75).says("OpenCode is running; stop it first");
    drop(agent);
    sandbox.run(&["erase", "--yes", "ses_leak"]).success().says("No trace");

    assert_eq!(holders(&sandbox.path(""), SECRET), NOWHERE);
}

#[test]
fn it_claims_no_more_than_it_knows() {
    let restored = with_secret(Generation::V1_19);
    let unarchived = restored.cloned();
    restored.run(&["delete", "--yes", "ses_leak"]).success();
    restored.run(&["restore", "ses_leak"]).success();
    unarchived.run(&["delete", "--yes", "--no-archive", "ses_leak"]).success();

    restored.run(&["erase", "--yes", "ses_leak"]).success().says("still has the session");
    let erased = unarchived.run(&["erase", "--yes", "ses_leak"]).success().says("only its id and title");

    assert!(restored.path(format!("{DATA}/tool-output/tool_long")).exists());
    assert!(!erased.shown().contains("No trace"));
}

#[test]
fn claude_codes_history_and_leftovers_lose_the_session() {
    let sandbox = Sandbox::new();
    let id = "0b1e4f52-7c3a-4d19-9e60-5a8f2c7d1b34";
    let message = json!({ "role": "user", "content": format!("use {SECRET}") });
    let prompt = json!({ "type": "user", "uuid": "1", "parentUuid": null, "sessionId": id, "message": message });
    sandbox.write_aged(format!(".claude/projects/-work-app/{id}.jsonl"), format!("{prompt}\n"), 5.0);
    let (other, own) = (json!({ "display": "Stays" }), json!({ "display": "hunter2", "sessionId": id }));
    sandbox.write(".claude/history.jsonl", format!("{other}\n{own}\n"));
    sandbox.write(".claude/paste-cache/5d41402a.txt", SECRET);
    sandbox.write(format!(".claude/debug/{id}.txt"), "hunter2");
    sandbox.run(&["delete", "--yes", "--agent", "claude", id]).success();

    sandbox.run(&["erase", "--yes", id]).success().says("No trace");

    assert_eq!([SECRET, "hunter2"].map(|text| holders(&sandbox.home(), text).len()), [0, 0]);
    assert_eq!(sandbox.read(".claude/history.jsonl"), format!("{other}\n"));
}

#[test]
fn claude_codes_history_and_pastes_of_other_sessions_stay() {
    let sandbox = Sandbox::new();
    let id = "0b1e4f52-7c3a-4d19-9e60-5a8f2c7d1b34";
    let message = json!({ "role": "user", "content": "fix oauth2_client.py\nimport os, sys" });
    let prompt = json!({ "type": "user", "uuid": "1", "parentUuid": null, "sessionId": id, "message": message });
    sandbox.write_aged(format!(".claude/projects/-work-app/{id}.jsonl"), format!("{prompt}\n"), 5.0);
    let history = format!("{}\n", json!({ "display": "test oauth2_client.py", "sessionId": "one that has expired" }));
    sandbox.write(".claude/history.jsonl", &history);
    sandbox.write(".claude/paste-cache/5d41402a.txt", "import os, sys");
    sandbox.run(&["delete", "--yes", "--agent", "claude", id]).success();

    sandbox.run(&["erase", "--yes", id]).success().says("history.jsonl");

    assert_eq!(sandbox.read(".claude/history.jsonl"), history);
    assert_eq!(sandbox.read(".claude/paste-cache/5d41402a.txt"), "import os, sys");
}
