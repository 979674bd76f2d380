//! What `--caches` takes of Codex and Claude Code, and what it must not.

use serde_json::json;

use crate::support::folders::left;
use crate::support::transcripts::{Transcript, uuid};
use crate::support::{Output, Sandbox};

const TMP: &str = ".codex/.tmp";
const CACHE: &str = ".claude/plugins/cache";
const STAGING: &str = "marketplaces/.staging/marketplace-upgrade-Aa1";
const BACKUP: &str = "marketplaces/marketplace-backup-Cc3";
const TEAM: &str = "[marketplaces.team]\nsource_type = \"git\"\n";

fn caches(sandbox: &Sandbox, agent: &str) -> Output {
    sandbox.run(&["clean", "--caches", "--agent", agent, "--tmp-dir", sandbox.outside("tmp").to_str().unwrap()])
}

/// Returns the folders in the cache: a clone, an orphan, and those that have to stay.
fn with_plugins(sandbox: &Sandbox) -> [&'static str; 6] {
    let names = ["temp_git_1767000000000_abc123", "m/p/1.0", "m/p/1.1", "m/p/1.2", "m/p/1.3", "temp_market/p/1.0"];
    for version in &names[1..4] {
        sandbox.write(format!("{CACHE}/{version}/.orphaned_at"), "1767000000000");
    }
    // It was installed again, in another container.
    let listed = json!({ "plugins": { "p@m": [{ "installPath": "C:\\else\\.claude\\plugins\\cache\\m\\p\\1.1" }] } });
    sandbox.write(".claude/plugins/installed_plugins.json", format!("\u{feff}{listed:#}"));
    let user = sandbox.write(format!("{CACHE}/m/p/1.2/.in_use/7"), r#"{"pid": 7}"#);
    fill(sandbox, CACHE, &names, 3.0);
    crate::support::set_age(&user, 2.0);
    names
}

/// Makes each a folder with a file in it, and all of `folder` that old.
fn fill(sandbox: &Sandbox, folder: &str, names: &[&str], days: f64) {
    names.iter().for_each(|name| drop(sandbox.write(format!("{folder}/{name}/file"), "x")));
    sandbox.age(folder, days);
}

#[test]
fn codexs_abandoned_clones_go_only_with_caches() {
    let sandbox = Sandbox::empty();
    let installed = ["marketplaces/team", "plugins", "marketplaces/marketplace-backup-mine", "marketplaces/.staging/x"];
    let clones = [STAGING, BACKUP, ".staging/marketplace-linux-Bb2", "plugins-clone-Dd4", "plugins-backup-Ee5"];
    let all = [&installed[..], &clones].concat();
    fill(&sandbox, TMP, &all, 2.0);
    sandbox.write(".codex/config.toml", format!("{TEAM}[marketplaces.marketplace-backup-mine]\n"));

    sandbox.run(&["clean", "--agent=codex"]).success();
    assert_eq!(left(&sandbox, TMP, &all), all);
    insta::assert_snapshot!(caches(sandbox.list_each(), "codex").success().shown());

    assert_eq!(left(&sandbox, TMP, &all), installed);
}

#[test]
fn a_clone_that_is_fresh_or_locked_stays() {
    let sandbox = Sandbox::empty();
    let names = [".staging/marketplace-linux-old", ".staging/marketplace-linux-locked", STAGING];
    let lock = std::fs::File::open(sandbox.write(format!("{TMP}/{}/.lock", names[1]), "")).unwrap();
    lock.lock().unwrap();
    fill(&sandbox, TMP, &names, 2.0);
    sandbox.write(format!("{TMP}/{STAGING}/.git/objects/pack/tmp_pack"), "x");

    caches(&sandbox, "codex").success();

    assert_eq!(left(&sandbox, TMP, &names), names[1..]);
}

#[test]
fn a_backup_that_may_be_the_only_copy_stays() {
    let names = [BACKUP, "plugins-backup-Ee5"];
    for (config, why) in [(TEAM, "may be its only copy"), ("[marketplaces", "config.toml")] {
        let sandbox = Sandbox::empty();
        fill(&sandbox, TMP, &names, 2.0);
        sandbox.write(".codex/config.toml", config);
        std::fs::create_dir(sandbox.path(TMP).join("marketplaces/team")).unwrap();

        caches(&sandbox, "codex").says("every backup of a marketplace stays").says(why);

        assert_eq!(left(&sandbox, TMP, &names), names);
    }
}

#[test]
fn without_a_config_to_go_by_a_backup_goes_only_beside_an_installed_marketplace() {
    let names = [STAGING, BACKUP, "marketplaces/team"];
    for (config, present, why) in [
        (Some(""), &names[..], Some("config.toml is empty")),
        (Some("\u{feff}\r\n"), &names[..], Some("config.toml is empty")),
        (None, &names[..2], Some("config.toml is missing")),
        (None, &names[..], None),
    ] {
        let sandbox = Sandbox::empty();
        fill(&sandbox, TMP, present, 2.0);
        if let Some(config) = config {
            sandbox.write(".codex/config.toml", config);
        }

        let pass = caches(&sandbox, "codex");

        if let Some(why) = why {
            pass.says("every backup of a marketplace stays").says(why);
        }
        assert_eq!(left(&sandbox, TMP, &names), present[if why.is_some() { 1 } else { 2 }..]);
    }
}

#[test]
fn claudes_clones_and_orphaned_versions_go_but_none_that_is_listed_or_loaded() {
    let sandbox = Sandbox::empty();
    let names = with_plugins(&sandbox);

    insta::assert_snapshot!(caches(sandbox.list_each(), "claude").success().shown());

    assert_eq!(left(&sandbox, CACHE, &names), names[2..]);
}

#[test]
fn they_stay_if_the_list_is_unreadable_and_versions_wait_for_claude() {
    let sandbox = Sandbox::empty();
    let names = with_plugins(&sandbox);
    sandbox.write(".claude/plugins/known_marketplaces.json", "{");
    caches(&sandbox, "claude").success().says("every orphaned plugin version stays").says("known_marketplaces.json");
    assert_eq!(left(&sandbox, CACHE, &names), names);

    sandbox.write(".claude/plugins/known_marketplaces.json", "{}");
    sandbox.write(".claude/sessions/1.json", r#"{"pid": 1}"#);
    caches(&sandbox, "claude").exits_with(75);
    assert_eq!(left(&sandbox, CACHE, &names), names[1..]);
}

#[test]
fn without_a_list_a_plugins_last_version_stays() {
    let (sandbox, names) = (Sandbox::empty(), ["m/only/1.0", "m/p/1.0", "m/p/1.1"]);
    names[..2].iter().for_each(|version| drop(sandbox.write(format!("{CACHE}/{version}/.orphaned_at"), "1")));
    fill(&sandbox, CACHE, &names, 3.0);

    caches(&sandbox, "claude").success();

    assert_eq!(left(&sandbox, CACHE, &names), [names[0], names[2]]);
}

#[test]
fn of_the_copies_of_its_config_the_newest_sound_one_stays() {
    let copies = [
        (".claude/backups/.claude.json.backup.1767000000004", "{\"torn"),
        (".claude/backups/.claude.json.backup.1767000000003", "{}"),
        (".claude.json.backup.1767000000002", r#"{"userID": "a"}"#),
        (".claude.json.backup", r#"{"userID": "a"}"#),
        (".claude.json.corrupted.1767000000001", "{"),
        (".claude.json.tmp.41.1767000000000", "{}"),
        (".claude.json.bak", "{}"),
    ];
    let (sandbox, names) = (Sandbox::empty(), copies.map(|(name, _)| name));
    for (age, (name, text)) in (2..).zip(copies) {
        sandbox.write_aged(name, text, age.into());
    }
    sandbox.write(".claude.json", "{\"torn");
    caches(&sandbox, "claude").success().says("they may be all that is left");
    assert_eq!(left(&sandbox, ".", &names), names);

    sandbox.write(".claude.json", "\u{feff}{}\r\n");
    caches(&sandbox, "claude").success();
    assert_eq!(left(&sandbox, ".", &names), [names[1], names[2], names[6]]);
}

#[test]
fn task_output_goes_once_its_session_has_ended() {
    let sandbox = Sandbox::empty();
    for (number, days) in [(1, 3.0), (2, 3.0), (3, 0.1)] {
        Transcript::new(number).turn("one").write(&sandbox, days);
    }
    sandbox.write(".claude/sessions/1.json", json!({ "pid": 1, "sessionId": uuid(2) }).to_string());
    let folder = cfg_select! {
        windows => "claude".to_owned(),
        _ => format!("claude-{}", std::os::unix::fs::MetadataExt::uid(&sandbox.home().metadata().unwrap())),
    };
    let write = |session, name: &str, days| {
        sandbox.write_aged(sandbox.outside(&format!("tmp/{folder}/-work/{}/{name}", uuid(session))), "x", days)
    };
    let (output, other_user) = ("tasks/b1.output", sandbox.outside(&format!("tmp/claude-7777/-work/{}", uuid(1))));
    let going = [write(1, output, 3.0), write(4, output, 8.0)];
    let staying = [
        write(1, "scratchpad/plan.md", 30.0),
        write(2, output, 3.0),
        write(3, output, 3.0),
        // Another home's session may be open.
        write(5, output, 3.0),
        sandbox.write_aged(other_user.join(output), "x", 30.0),
    ];

    sandbox.run(&["clean", "--caches", "--agent=claude"]).success();
    assert!(going.iter().all(|file| file.exists()));
    caches(&sandbox, "claude").success();

    assert_eq!((going.map(|file| file.exists()), staying.map(|file| file.exists())), ([false; 2], [true; 5]));
}

#[test]
fn scan_says_that_it_has_not_looked_at_the_temp_folder() {
    let (sandbox, note) = (Sandbox::new(), "the temp folder was not looked at");
    assert!(!sandbox.run(&["scan"]).success().stderr.contains(note));
    Transcript::new(1).turn("one").write(&sandbox, 1.0);

    sandbox.run(&["scan"]).success().says(note).says("--tmp-dir");
    assert!(!sandbox.run(&["scan", "--tmp-dir", sandbox.outside("tmp").to_str().unwrap()]).stderr.contains(note));
}
