//! A fork of OpenCode is an agent of its own, beside OpenCode in the same home.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;

use crate::support::{Database, Generation, Output, Sandbox};

const DB: &str = ".local/share/kilo/kilo.db";
const CONFIG: &str = ".config/kilo";
const MARK: &str = ".bash-permission-migrated";

fn with_both() -> Sandbox {
    let sandbox = Sandbox::empty();
    for (path, id) in [(crate::support::DB, "ses_opencode"), (DB, "ses_kilo")] {
        let database = Database::create(&sandbox.path(path), Generation::V1_19);
        database.session(id, id, 100.0).turns(20);
        database.session(&format!("{id}_newest"), "Newest", 0.0).turns(1);
    }
    sandbox
}

fn kilo(sandbox: &Sandbox, arguments: &[&str]) -> Output {
    sandbox.run(&[&["--agent=kilo"], arguments].concat())
}

fn files_of(sandbox: &Sandbox, agent: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    sandbox.files().into_iter().filter(|(path, _)| path.iter().any(|name| name == agent)).collect()
}

fn sessions(sandbox: &Sandbox) -> Vec<String> {
    Database::open(&sandbox.path(DB)).session_ids()
}

#[test]
fn a_pass_over_one_leaves_the_other_alone() {
    for (agent, other) in [("kilo", "opencode"), ("opencode", "kilo")] {
        let sandbox = with_both();
        let before = files_of(&sandbox, other);

        let pass = sandbox.json(&["clean", "--older-than=90d", "--caches", "--agent", agent]);

        assert!(pass["actions"].as_array().unwrap().iter().all(|action| action["agent"] == agent));
        assert_eq!(files_of(&sandbox, other), before);
        assert!(sandbox.read(format!(".config/{agent}/{agent}.json")).contains("\"snapshot\": false"));
    }
}

#[test]
fn scan_counts_it_under_its_name_and_offers_the_pass() {
    let sandbox = with_both();
    sandbox.run(&["scan"]).success().says("kilo-database").says("--agent kilo");

    let scan = kilo(&sandbox, &["scan", "--json"]).success().json();
    let freeing = scan["categories"].as_array().unwrap().iter().filter(|it| it["reclaimable_bytes"] != 0);
    assert_eq!(Vec::from_iter(freeing.map(|it| &it["name"])), ["kilo-database"]);
}

#[test]
fn its_archived_sessions_are_its_own_and_come_back_to_it() {
    let sandbox = with_both();
    let before = Database::open(&sandbox.path(DB)).message_ids("ses_kilo");
    sandbox.run(&["clean", "--older-than=90d", "--agent=all"]).success();
    assert_eq!(sessions(&sandbox), ["ses_kilo_newest"]);

    kilo(&sandbox, &["search", "ses_kilo step 3"]).success().says("ses_kilo step 3");
    assert_eq!(sandbox.run(&["search", "--json", "ses_kilo step 3"]).json()["hits"], serde_json::json!([]));
    sandbox.run(&["restore", "ses_kilo"]).success();

    assert_eq!(Database::open(&sandbox.path(DB)).message_ids("ses_kilo"), before);
    assert_eq!(sandbox.database().session_ids(), ["ses_opencode_newest"]);
}

#[test]
fn its_backup_goes_back_into_its_database_also_when_that_is_gone() {
    let sandbox = with_both();
    kilo(&sandbox, &["backup", "~/copies"]).success();
    let ([backup], before) = (&sandbox.ending_in("copies", ".backup")[..], files_of(&sandbox, "opencode")) else {
        panic!("{:?}", sandbox.names("copies"));
    };
    std::fs::remove_file(sandbox.path(DB)).unwrap();

    sandbox.run(&["restore", "--backup", backup.to_str().unwrap()]).success();

    assert_eq!(sessions(&sandbox), ["ses_kilo", "ses_kilo_newest"]);
    assert_eq!(files_of(&sandbox, "opencode"), before);
}

#[test]
fn its_pins_and_its_locks_hold() {
    for state in [".local/state/kilo", ".local/share/kilo/state"] {
        let sandbox = with_both();
        sandbox.write(format!("{state}/session.json"), r#"{"pinned": ["ses_kilo"]}"#);
        let running = Database::open(&sandbox.path(DB));
        running.session_ids();
        kilo(&sandbox, &["clean"]).exits_with(75).says("Kilo is running");
        drop(running);

        kilo(&sandbox, &["clean", "--older-than=90d"]).success();

        assert_eq!(sessions(&sandbox), ["ses_kilo", "ses_kilo_newest"]);
    }
}

#[test]
fn the_config_that_wins_is_edited_and_ours_does_not_pass_for_an_old_users() {
    for (files, winner, is_marked) in [
        (&[][..], "kilo.json", true),
        (&[("kilo.jsonc", r#"{"$schema": "x"}"#), ("config.json", "{}")], "kilo.jsonc", true),
        (&[("kilo.jsonc", r#"{"model": "m"}"#), ("opencode.json", "{}")], "opencode.json", false),
    ] {
        let sandbox = with_both();
        files.iter().for_each(|(name, text)| drop(sandbox.write(format!("{CONFIG}/{name}"), text)));

        kilo(&sandbox, &["clean", "--only=config"]).success();

        let is_edited = |name: &String| sandbox.read(format!("{CONFIG}/{name}")).contains("\"snapshot\": false");
        assert_eq!(Vec::from_iter(sandbox.names(CONFIG).into_iter().filter(is_edited)), [winner]);
        assert_eq!(sandbox.has(format!("{CONFIG}/{MARK}")), is_marked);
    }
}

#[test]
fn a_database_that_the_flags_give_to_opencode_is_not_served_twice() {
    let sandbox = with_both();
    let listed = sandbox.json(&["sessions", "--agent=all", "--db", sandbox.path(DB).to_str().unwrap()]);
    assert_eq!(listed["sessions"].as_array().unwrap().len(), 4);

    sandbox.write(".local/state/kilo/session.json", r#"{"pinned": ["ses_kilo"]}"#);
    sandbox.run(&["clean", "--older-than=90d", &format!("--db=~/{DB}")]).success();
    assert_eq!(sessions(&sandbox), ["ses_kilo", "ses_kilo_newest"]);
    kilo(&sandbox, &["clean", &format!("--db=~/{DB}")]).success().says("--db are for OpenCode");
}

#[test]
fn the_caches_that_it_shares_with_opencode_wait_for_it() {
    let sandbox = with_both();
    let cache = sandbox.write_aged(".bun/install/cache/package", "x", 30.0);
    let running = Database::open(&sandbox.path(DB));
    running.session_ids();

    sandbox.run(&["clean", "--caches"]).exits_with(75).says("Kilo is running").says("once that has stopped");

    assert!(cache.exists());
}

#[test]
fn snapshots_stay_on_while_its_redo_needs_them() {
    let sandbox = with_both();
    let revert = json!({ "messageID": "msg_1", "workspace": "restored", "snapshot": "a".repeat(40) });
    Database::open(&sandbox.path(DB)).execute(&format!("UPDATE session SET revert = '{revert}'"));
    kilo(&sandbox, &["clean"]).success().says("has a pending revert, whose Redo needs them");
    assert!(!sandbox.has(CONFIG));

    Database::open(&sandbox.path(DB)).execute("UPDATE session SET revert = NULL");
    let off = kilo(&sandbox, &["clean"]).success().says("leaves the files as they are, in earlier turns too");
    off.says("`clean --agent kilo --snapshots enable`");
}

#[test]
fn a_command_about_databases_says_that_it_has_left_it_out() {
    for command in [&["doctor"][..], &["backup", "~/copies"], &["relocate", "/work/app", "/srv/app", "--dry-run"]] {
        with_both().run(command).says("Kilo is in this home too, and was left out");
    }
}

#[test]
fn the_daily_check_of_one_does_not_stand_for_the_other() {
    let sandbox = with_both();
    sandbox.damage("todo", 0, &[0xff; 64]);
    kilo(&sandbox, &["clean", "--live"]).success();

    sandbox.run(&["clean", "--live", "--events=keep"]).exits_with(1).says("`doctor`");
}

#[test]
fn a_store_that_it_loses_does_not_count_as_opencodes() {
    let sandbox = with_both();
    sandbox.write(crate::support::CONFIG, r#"{"snapshot": true}"#);
    for agent in ["opencode", "kilo"] {
        sandbox.write(format!(".local/share/{agent}/snapshot/app/HEAD"), "ref");
    }
    let (database, patch) = (sandbox.database(), json!({ "type": "patch", "hash": "abc", "files": ["/work/app/a"] }));
    database.session("ses_armed", "Armed", 50.0).reply("msg_0", &[patch], json!([]));
    drop(database);
    sandbox.run(&["delete", "--yes", "ses_armed"]).success();
    kilo(&sandbox, &["clean", "--snapshots=purge"]).success();
    assert!(!sandbox.has(".local/share/kilo/snapshot/app"));

    sandbox.run(&["restore", "ses_armed"]).success();

    assert_eq!(sandbox.database().number("SELECT count(*) FROM part WHERE data LIKE '%/work/app/a%'"), 1);
}

#[test]
fn the_doctors_command_names_it() {
    let sandbox = with_both();
    let page = Database::open(&sandbox.path(DB)).number("SELECT rootpage - 1 FROM sqlite_schema WHERE name = 'event'");
    crate::support::system::write_at(&sandbox.path(DB), &[0xff; 64], page as u64 * 4096);

    let found = kilo(&sandbox, &["doctor", "--json"]).exits_with(1).json();

    assert!(found["findings"][0]["command"].as_str().unwrap().ends_with("--agent kilo"));
    kilo(&sandbox, &["doctor", "--repair"]).success();
    assert_eq!(sessions(&sandbox), ["ses_kilo", "ses_kilo_newest"]);
}
