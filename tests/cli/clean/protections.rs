//! `--keep` and the agents' own pins. That the real agents keep their pins in these places is tested in `e2e/`.

#[cfg(unix)]
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use rusqlite::Connection;
use serde_json::json;

use crate::support::old_sessions::{OLDER, and, with_old};
use crate::support::transcripts::{Rollout, Transcript, uuid};
use crate::support::{Generation, PINS, Sandbox};

const SECTION: &str = "01984de2-8f74-7c91-a3b2-5c5e937cf318";

#[test]
fn a_title_may_have_commas_also_within_a_list() {
    for keep in ["Fix login, logout and signup,ses_b", "ses_b, Fix login,logout and signup"] {
        let sandbox = with_old(Generation::V1_19, &["ses_b", "ses_c"]);
        sandbox.database().session("ses_a", "Fix login, logout and signup", 200.0);

        sandbox.run(&and(&OLDER, &["--keep", keep])).success();

        assert_eq!(sandbox.database().session_ids(), ["ses_a", "ses_b", "ses_new"]);
    }
}

#[test]
fn what_a_flag_and_its_variable_protect_adds_up() {
    let pairs = [
        (["--keep", "ses_a"], ("JANITOR_KEEP", "About ses_b")),
        (["--keep-title", "*_a"], ("JANITOR_KEEP_TITLE", "nothing\n*_b")),
        (["--keep-last", "1"], ("JANITOR_KEEP_LAST", "3")),
    ];
    for (flag, (name, value)) in pairs {
        let sandbox = with_old(Generation::V2, &["ses_c", "ses_a", "ses_b"]);
        sandbox.database().session("ses_oldest", "", 300.0);
        sandbox.database().execute("UPDATE session_v2 SET time_updated = time_updated - 9000 WHERE id = 'ses_c'");

        sandbox.output_of(sandbox.command(&and(&OLDER, &flag)).env(name, value)).success();

        assert_eq!(sandbox.database().session_ids(), ["ses_a", "ses_b", "ses_new"], "{name}");
    }
}

#[test]
fn each_pattern_that_matches_no_title_gets_a_warning() {
    let sandbox = with_old(Generation::V2, &["ses_a", "ses_b"]);
    let patterns = ["--keep-title", "about *_A", "--keep-title", "ses_b"];
    assert!(!sandbox.run(&and(&["clean"], &patterns)).success().stderr.contains("--keep-title"));

    let preview = and(&and(&OLDER, &patterns), &["--dry-run", "--lang", "es"]);
    sandbox.run(&preview).success().says("--keep-title \"ses_b\" no coincide con ninguna sesión");
    let pass =
        sandbox.run(&and(&OLDER, &patterns)).success().says("warning: --keep-title \"ses_b\" matches no session");

    assert_eq!(pass.stderr.matches("matches no session").count(), 1, "{pass}");
    assert_eq!(sandbox.database().session_ids(), ["ses_a", "ses_new"]);
}

#[test]
fn a_title_that_matches_nothing_holds_every_agents_content_back_and_nothing_else() {
    let sandbox = with_old(Generation::V1_19, &["ses_old"]);
    let thread = Rollout::new(1).turn("In Codex").write(&sandbox, 5.0);
    Rollout::new(2).write(&sandbox, 0.0);
    let all = ["clean", "--older-than=2d", "--agent=opencode,codex", "--keep"];

    sandbox.list_each();
    insta::assert_snapshot!(sandbox.run(&and(&all, &["Abuot ses_old"])).shown());
    assert!(sandbox.database().session_ids().len() == 2 && thread.exists());

    sandbox.run(&and(&all, &["ses_p"])).exits_with(1).says("held back");
    sandbox.run(&and(&all, &["In Codex,ses_gone"])).success().says("warning: --keep ses_gone names no session");
    assert!(sandbox.database().session_ids() == ["ses_new"] && thread.exists());
}

#[test]
fn a_pin_in_opencode_holds_against_every_rule_but_not_against_delete() {
    for pins in [r#"{"pinned":["ses_a"]}"#, "\u{feff}{\r\n \"later\": 1,\r\n \"pinned\": [\"ses_a\"]\r\n}\r\n"] {
        let sandbox = with_old(Generation::V2, &["ses_b"]);
        sandbox.database().session("ses_a", "", 200.0).turns(1);
        let database = sandbox.database();
        database.session("ses_sub", "", 200.0).set("parent_id", "ses_a").turns(1);
        database.resume("ses_sub", 50).compact(None);
        let messages = database.message_ids("ses_sub");
        drop(database);
        sandbox.write(PINS, pins);

        sandbox.run(&and(&OLDER, &["--trim-compacted", "--max-size=1kB"])).success();

        assert_eq!(sandbox.database().session_ids(), ["ses_a", "ses_new", "ses_sub"]);
        assert_eq!(sandbox.database().message_ids("ses_sub"), messages);
        sandbox.run(&["delete", "--yes", "ses_a"]).success();
        assert_eq!(sandbox.database().session_ids(), ["ses_new"]);
    }
}

#[test]
fn pins_that_cannot_be_read_hold_the_content_rules_back() {
    let spoilers: [fn(&Sandbox); _] = [
        |sandbox| drop(sandbox.write(PINS, "")),
        |sandbox| drop(sandbox.write(PINS, r#"{"pinned":["ses_o"#)),
        |sandbox| drop(sandbox.write(PINS, r#"{"pins":{"ses_old":true}}"#)),
        |sandbox| drop(sandbox.write(format!("{PINS}/a folder"), "")),
        #[cfg(unix)]
        |sandbox| symlink("/only/in/the/other/container", sandbox.path(".local/state")).unwrap(),
    ];
    for spoil in spoilers {
        let sandbox = with_old(Generation::V1_19, &["ses_old"]);
        spoil(&sandbox);

        sandbox.run(&OLDER).exits_with(1).says("it is not known which sessions are pinned").says("Redundant event log");

        assert_eq!(sandbox.database().session_ids().len(), 2);
        sandbox.run(&["sessions"]).success();
    }
}

#[test]
fn keep_last_is_not_spent_on_a_session_in_which_nothing_was_said() {
    for generation in Generation::ALL {
        let sandbox = Sandbox::new();
        let database = sandbox.create_database(generation);
        database.session("ses_just_opened", "", 0.0);
        database.session("ses_empty", "", 100.0);
        database.session("ses_real", "", 200.0).turns(1);
        database.session("ses_older", "", 300.0).turns(1);
        if generation == Generation::V2 {
            database.resume("ses_just_opened", 0).message(json!({}), &[], Some(("agent-switched", json!({}))));
        }
        drop(database);

        sandbox.run(&["clean", "--older-than=1s", "--max-size=1kB"]).success();

        assert_eq!(sandbox.database().session_ids(), ["ses_just_opened", "ses_real"], "{generation:?}");
    }
}

#[test]
fn nor_is_it_spent_on_an_empty_thread_or_on_a_transcript_with_only_a_local_command() {
    let sandbox = Sandbox::new();
    let clear =
        json!({ "type": "user", "message": { "role": "user", "content": "<command-name>/clear</command-name>" } });
    let files = [
        Rollout::new(1).write(&sandbox, 100.0),
        Rollout::new(2).turn("real").write(&sandbox, 200.0),
        Rollout::new(3).turn("older").write(&sandbox, 300.0),
        Transcript::new(4).message("clear", clear).write(&sandbox, 100.0),
        Transcript::new(5).turn("real").write(&sandbox, 200.0),
        Transcript::new(6).turn("older").write(&sandbox, 300.0),
    ];

    sandbox.run(&and(&OLDER, &["--agent=codex,claude"])).success();

    let is_left = |file: &PathBuf| file.exists() || file.with_extension("jsonl.zst").exists();
    assert_eq!(files.each_ref().map(is_left), [true, true, false, true, true, false]);
}

#[test]
fn delete_says_first_that_a_shared_session_loses_its_key() {
    const WARNING: &str = "warning: a shared session stays public";
    let sandbox = with_old(Generation::V1_19, &["ses_a", "ses_b", "ses_c", "ses_private"]);
    let database = sandbox.database();
    database.resume("ses_a", 0).set("share_url", "https://example.invalid/a");
    database.resume("ses_b", 0).set("share_url", "https://example.invalid/b");
    database.session("ses_sub", "", 200.0).set("parent_id", "ses_c").set("share_url", "https://example.invalid/sub");
    drop(database);

    let asked = sandbox.run(&["delete", "ses_a"]).exits_with(2);
    assert!(asked.stderr.starts_with(WARNING), "{asked}");
    sandbox.run(&["delete", "--dry-run", "ses_c"]).success().says(WARNING).says("1 session: ses_sub");
    let unasked = sandbox.run(&["delete", "--yes", "ses_a"]).success().says("only `restore` brings the key back");
    assert_eq!(unasked.stderr.matches(WARNING).count(), 1);
    let document = sandbox.json(&["delete", "--yes", "--no-archive", "ses_b"]);
    assert!(document["notices"][0]["hint"].as_str().unwrap().contains("nothing brings the key back"), "{document}");
    assert_eq!(sandbox.json(&["delete", "--yes", "ses_private"])["notices"], json!([]));
}

/// Threads 1 and 2 are old, and 3 is new.
fn with_threads() -> (Sandbox, impl Fn(&Sandbox) -> [bool; 2]) {
    let sandbox = Sandbox::empty();
    for (number, days) in [(1, 200.0), (2, 200.0), (3, 0.0)] {
        Rollout::new(number).write(&sandbox, days);
    }
    (sandbox, |sandbox: &Sandbox| [1, 2].map(|number| sandbox.has(Rollout::new(number).name())))
}

fn write_state(sandbox: &Sandbox, folder: &str) {
    let state = Connection::open(sandbox.write(format!("{folder}/state_5.sqlite"), "")).unwrap();
    let rows = format!("('{}', 0, '{SECTION}'), ('{}', 0, 'another section')", uuid(1), uuid(2));
    state
        .execute_batch(&format!(
            "CREATE TABLE threads (id, is_pinned, thread_section_id); INSERT INTO threads VALUES {rows}"
        ))
        .unwrap();
}

#[test]
fn a_pin_in_codex_is_found_however_the_config_spells_its_place() {
    let configs = [
        ("", ".codex"),
        ("sqlite_home = \"~/my state\"\r\n", "my state"),
        ("\u{feff}notes = '''\n[not a table]\n'''\n\"sqlite_home\" = \"d\\u0062\" # it's here\n", ".codex/db"),
        ("[profile]\nsqlite_home = '/not/top/level'\n", ".codex"),
    ];
    for (config, folder) in configs {
        let (sandbox, left) = with_threads();
        sandbox.write(".codex/config.toml", config);
        write_state(&sandbox, folder);

        sandbox.run(&and(&OLDER, &["--agent=codex"])).success();

        assert_eq!(left(&sandbox), [true, false], "{config}");
    }
    let (sandbox, left) = with_threads();
    sandbox.write(".codex/.codex-global-state.json", format!(r#"{{"pinned-thread-ids":["{}"]}}"#, uuid(2)));
    sandbox.run(&and(&OLDER, &["--agent=codex"])).success();
    assert_eq!(left(&sandbox), [false, true]);
}

#[test]
fn no_rule_deletes_a_thread_while_codexs_pins_are_out_of_sight() {
    let spoiled = [
        ("config.toml", "sqlite_home = '/only/in/the/other/container'"),
        ("config.toml", "sqlite_home = /unquoted"),
        ("installation_id", "1"),
        ("state_5.sqlite", ""),
        ("state_5.sqlite-wal", "left behind"),
        (".codex-global-state.json", "{"),
    ];
    for (file, text) in spoiled {
        let (sandbox, left) = with_threads();
        sandbox.write(format!(".codex/{file}"), text);

        sandbox.run(&and(&OLDER, &["--agent=codex"])).exits_with(1).says("it is not known which threads are pinned");

        assert_eq!(left(&sandbox), [true, true], "{file}");
    }
}

#[test]
fn no_pins_holds_for_codex_too_and_keeps_the_pins_that_can_be_read() {
    let (sandbox, left) = with_threads();
    write_state(&sandbox, ".codex");
    sandbox.write(".codex/.codex-global-state.json", "{");

    sandbox.run(&and(&OLDER, &["--agent=codex", "--no-pins"])).success();

    assert_eq!(left(&sandbox), [true, false]);
}
