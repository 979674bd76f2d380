//! Where OpenCode's pins are looked for, and what happens while they are out of sight.

use std::fs;

use crate::support::old_sessions::{OLDER, and, with_old};
use crate::support::{BINARY, DATA, Database, Generation, Output, PINS, Sandbox};

const PIN: &str = r#"{"pinned":["ses_pinned"]}"#;
const UNSEEN: &str = "the content rules are held back: the pins cannot be seen";
const ALL: [&str; 3] = ["ses_new", "ses_old", "ses_pinned"];
const WITHOUT_OLD: [&str; 2] = ["ses_new", "ses_pinned"];

/// An empty home, and OpenCode's data in the folder `data` beside it.
fn with_data_in(data: &str) -> Sandbox {
    let sandbox = with_old(Generation::V1_19, &["ses_old", "ses_pinned"]);
    fs::create_dir_all(sandbox.outside(data).parent().unwrap()).unwrap();
    fs::rename(sandbox.path(DATA), sandbox.outside(data)).unwrap();
    sandbox
}

fn sessions_in(sandbox: &Sandbox, data: &str) -> Vec<String> {
    Database::open(&sandbox.outside(data).join("opencode.db")).session_ids()
}

fn clean(sandbox: &Sandbox, flags: &[&str]) -> Output {
    sandbox.run(&and(&OLDER, flags))
}

#[test]
fn unseen_pins_hold_every_content_rule_back_and_nothing_else() {
    for place in ["--data-dir=volume", "--db=volume/opencode.db"] {
        let sandbox = with_data_in("volume");

        clean(&sandbox, &[place]).exits_with(1).says(UNSEEN).says("--state-dir").says("Redundant event log");
        sandbox.run(&["clean", place, "--trim-compacted"]).exits_with(1).says(UNSEEN).says("--no-pins");
        sandbox.run(&["run", place, "--older-than=90d", "--", BINARY, "--version"]).success().says(UNSEEN);
        sandbox.run(&["scan", place]).success().says("no content rule is offered for OpenCode");

        assert_eq!(sessions_in(&sandbox, "volume"), ALL);
        sandbox.run(&["clean", place]).success();
        sandbox.run(&["delete", place, "--yes", "ses_old"]).success();
        assert_eq!(sessions_in(&sandbox, "volume"), WITHOUT_OLD);
    }
}

#[test]
fn no_pins_lets_the_rules_act_as_a_flag_a_variable_and_a_key() {
    let ways: [fn(&Sandbox) -> Output; 3] = [
        |sandbox| clean(sandbox, &["--data-dir=volume", "--no-pins"]),
        |sandbox| sandbox.output_of(sandbox.command(&and(&OLDER, &["--data-dir=volume"])).env("JANITOR_NO_PINS", "1")),
        |sandbox| {
            sandbox.write(".config/opencode-janitor/policy.toml", "no-pins = true");
            clean(sandbox, &["--data-dir=volume"])
        },
    ];
    for way in ways {
        let sandbox = with_data_in("volume");

        way(&sandbox).success();

        assert_eq!(sessions_in(&sandbox, "volume"), ["ses_new"]);
    }
}

#[test]
fn a_pin_that_is_seen_protects_in_spite_of_no_pins() {
    let sandbox = with_data_in("volume");
    sandbox.write(PINS, PIN);

    clean(&sandbox, &["--data-dir=volume", "--state-dir=missing", "--no-pins"]).success();

    assert_eq!(sessions_in(&sandbox, "volume"), WITHOUT_OLD);
}

#[test]
fn state_dir_names_the_folder_as_a_flag_a_variable_and_a_key() {
    let ways: [fn(&Sandbox) -> Output; 4] = [
        |sandbox| clean(sandbox, &["--data-dir=volume", "--state-dir=home/mine/opencode"]),
        |sandbox| clean(sandbox, &["--data-dir=volume", "--state-dir=~/mine"]),
        |sandbox| {
            let mut command = sandbox.command(&and(&OLDER, &["--data-dir=volume"]));
            sandbox.output_of(command.env("JANITOR_STATE_DIR", "~/mine/opencode"))
        },
        |sandbox| {
            sandbox.write(".config/opencode-janitor/policy.toml", "state-dir = '~/mine/opencode'");
            clean(sandbox, &["--data-dir=volume"])
        },
    ];
    for way in ways {
        let sandbox = with_data_in("volume");
        sandbox.write("mine/opencode/session.json", PIN);

        let pass = way(&sandbox).success();

        assert_eq!(sessions_in(&sandbox, "volume"), WITHOUT_OLD);
        let follow_up = pass.stdout.lines().find(|line| line.contains("restore --run")).unwrap();
        assert!(follow_up.contains("--state-dir"), "{pass}");
    }
}

#[test]
fn a_state_dir_that_is_missing_holds_the_rules_back_also_in_a_whole_home() {
    let sandbox = with_old(Generation::V2, &["ses_old"]);

    clean(&sandbox, &["--state-dir=mistyped"]).exits_with(1).says("mistyped is not a folder");

    assert_eq!(sandbox.database().session_ids(), ["ses_new", "ses_old"]);
    clean(&sandbox, &[]).success();
    assert_eq!(sandbox.database().session_ids(), ["ses_new"], "a whole home needs no state folder");
}

#[test]
fn a_state_dir_counts_only_if_it_is_empty_or_has_opencodes_state() {
    for (file, is_state) in [
        ("state/opencode/session.json", false),
        ("notes.txt", false),
        ("opencode/opencode.json", false),
        ("model.json", true),
        ("opencode/kv.json", true),
        ("lost+found/12", true),
    ] {
        let sandbox = with_data_in("volume");
        sandbox.write(format!("mine/{file}"), PIN);

        let pass = clean(&sandbox, &["--data-dir=volume", "--state-dir=~/mine"]);

        if is_state {
            pass.success();
            assert_eq!(sessions_in(&sandbox, "volume"), ["ses_new"], "{file}");
        } else {
            pass.exits_with(1).says(UNSEEN).says("has none of OpenCode's state");
            assert_eq!(sessions_in(&sandbox, "volume"), ALL, "{file}");
        }
    }
}

#[test]
fn with_homes_each_has_a_state_dir_of_its_own() {
    let sandbox = with_old(Generation::V2, &["ses_old", "ses_pinned"]);
    sandbox.write("mine/session.json", PIN);
    fs::create_dir(sandbox.outside("homes")).unwrap();
    fs::rename(sandbox.home(), sandbox.outside("homes/ana")).unwrap();
    let clean_all = |state| sandbox.output_of(sandbox.bare_command(BINARY).args(OLDER).args(["--homes=homes", state]));

    clean_all("--state-dir=mine").exits_with(2).says("--state-dir has to be in each home");
    clean_all("--state-dir=~/mine").success();

    assert_eq!(sessions_in(&sandbox, &format!("homes/ana/{DATA}")), WITHOUT_OLD);
}

#[test]
fn the_state_is_found_beside_the_data() {
    let layouts = [
        ("volume/data/opencode", "volume/state/opencode"),
        ("volume/data", "volume/state"),
        ("volume/opencode-data", "volume/opencode-state"),
        ("volume/.local/share/opencode", "volume/.local/state/opencode"),
        ("volume/opencode", "volume/state/opencode"),
    ];
    for (data, state) in layouts {
        let sandbox = with_data_in(data);
        sandbox.write(format!("../{state}/session.json"), PIN);

        clean(&sandbox, &["--data-dir", data]).success();

        assert_eq!(sessions_in(&sandbox, data), WITHOUT_OLD, "{data}");
    }
}

#[test]
#[cfg(unix)]
fn the_state_is_found_beside_the_target_of_a_link() {
    let data = "volume/data/opencode";
    let sandbox = with_data_in(data);
    std::os::unix::fs::symlink(sandbox.outside(data), sandbox.path(DATA)).unwrap();
    clean(&sandbox, &[]).exits_with(1).says(UNSEEN);

    sandbox.write("../volume/state/opencode/session.json", PIN);
    clean(&sandbox, &[]).success();

    assert_eq!(sessions_in(&sandbox, data), WITHOUT_OLD);
}

#[test]
fn an_empty_state_folder_beside_the_data_shows_that_nothing_is_pinned() {
    let sandbox = with_data_in("volume/data/opencode");
    fs::create_dir_all(sandbox.outside("volume/state/opencode")).unwrap();

    clean(&sandbox, &["--data-dir=volume/data/opencode"]).success();

    assert_eq!(sessions_in(&sandbox, "volume/data/opencode"), ["ses_new"]);
}

#[test]
fn the_callers_own_state_says_nothing_about_data_from_elsewhere() {
    let sandbox = with_data_in("volume");
    sandbox.write(PINS, r#"{"pinned":[]}"#);
    let mut command = sandbox.bare_command(BINARY);
    command.args(OLDER).arg("--data-dir=volume").env("HOME", sandbox.home()).env("USERPROFILE", sandbox.home());

    sandbox.output_of(&mut command).exits_with(1).says(UNSEEN);

    assert_eq!(sessions_in(&sandbox, "volume"), ALL);
}
