//! A pass changes only the databases that an agent is shown to use, and never a user's copy of one.

use std::fs;
use std::path::PathBuf;

use crate::support::{DATA, DB, Database, Generation, Sandbox, actions};

fn with_a_session() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.create_database(Generation::V1_19).session("ses_main", "Main", 1.0).turns(20);
    sandbox
}

fn copy_as(sandbox: &Sandbox, name: &str) -> PathBuf {
    let copy = sandbox.path(DATA).join(name);
    fs::copy(sandbox.path(DB), &copy).unwrap();
    copy
}

/// A database of its own, whose session a build of this version has made.
fn written_by(sandbox: &Sandbox, name: &str, version: &str) -> PathBuf {
    let path = sandbox.path(DATA).join(name);
    let id = format!("ses_{}", name.replace(['-', '.'], ""));
    Database::create(&path, Generation::V1_19).session(&id, "Other", 1.0).set("version", version).turn("a walrus");
    path
}

fn cleaned(sandbox: &Sandbox) -> Vec<String> {
    let prefix = format!("prune-events {DATA}/");
    let all = actions(&sandbox.json(&["clean"]));
    all.iter().filter_map(|action| action.strip_prefix(&prefix)).map(Into::into).collect()
}

#[test]
fn a_copy_under_any_name_is_named_and_left_as_it_is_until_db_names_it() {
    for name in ["opencode-backup.db", "opencode-2026-01-05.db", "opencode-stable.db", "opencode-dev.db", "old.db"] {
        let sandbox = with_a_session();
        let copy = copy_as(&sandbox, name);
        let before = fs::read(&copy).unwrap();

        sandbox.run(&["clean"]).success().says(&format!("{name} is an OpenCode database of")).says("add --db");
        sandbox.run(&["clean", "--older-than", "1h", "--keep-last", "0"]).success();
        sandbox.run(&["doctor", "--repair"]).success();

        assert!(fs::read(&copy).unwrap() == before, "{name}");
        sandbox.output_of(sandbox.command(&["clean", "--db"]).arg(&copy)).success();
        assert_eq!(Database::open(&copy).number("SELECT count(*) FROM event"), 1);
    }
}

#[test]
fn a_channel_is_shown_by_the_version_of_its_sessions() {
    let sandbox = with_a_session();
    written_by(&sandbox, "opencode-stable.db", "1.19.5");
    written_by(&sandbox, "opencode-fix-tabs.db", "0.0.0-fix/tabs-202601051200");
    written_by(&sandbox, "opencode-fix.db", "0.0.0-fix/tabs-202601051200");
    written_by(&sandbox, "opencode-laptop.db", "1.19.5");

    assert_eq!(cleaned(&sandbox), ["opencode.db", "opencode-fix-tabs.db"]);
}

#[test]
fn a_database_that_was_set_aside_under_a_channels_name_is_left_alone() {
    for name in ["opencode-stable.db", "opencode-dev.db", "opencode-local.db"] {
        for sandbox in [Sandbox::new(), with_a_session()] {
            let aside = written_by(&sandbox, name, "1.19.5");
            let before = fs::read(&aside).unwrap();

            sandbox.run(&["clean"]).success().says(&format!("{name} is an OpenCode database of")).says("add --db");

            assert!(fs::read(&aside).unwrap() == before, "{name}");
        }
    }
}

#[test]
fn a_copy_becomes_a_channels_database_with_the_first_session_that_the_channel_makes_in_it() {
    let version = "0.0.0-dev-202601051200";
    let sandbox = with_a_session();
    sandbox.database().session("ses_in_both", "Both", 1.0).set("version", version).turns(1);
    let copy = copy_as(&sandbox, "opencode-dev.db");
    assert_eq!(cleaned(&sandbox), ["opencode.db"]);

    Database::open(&copy).session("ses_own", "Own", 1.0).set("version", version).turns(1);

    assert_eq!(cleaned(&sandbox), ["opencode-dev.db"]);
}

#[test]
fn a_copy_of_a_channels_database_is_left_alone() {
    let sandbox = with_a_session();
    let original = written_by(&sandbox, "opencode-dev.db", "0.0.0-dev-202601051200");
    for name in ["opencode-dev-old.db", "opencode-local.db"] {
        fs::copy(&original, sandbox.path(DATA).join(name)).unwrap();
    }

    assert_eq!(cleaned(&sandbox), ["opencode.db", "opencode-dev.db"]);
}

#[test]
fn a_copy_is_known_after_all_its_sessions_have_left_the_original() {
    let sandbox = with_a_session();
    sandbox.database().execute("INSERT INTO migration VALUES ('first', 1767225600000)");
    copy_as(&sandbox, "opencode-stable.db");
    sandbox.database().execute("PRAGMA foreign_keys = ON; DELETE FROM session; DELETE FROM event_sequence");
    sandbox.database().session("ses_later", "Later", 0.0).turns(1);

    assert_eq!(cleaned(&sandbox), ["opencode.db"]);
}

#[test]
fn nothing_that_may_be_the_backup_of_an_unreadable_database_is_changed() {
    let sandbox = with_a_session();
    let copy = copy_as(&sandbox, "opencode-stable.db");
    let before = fs::read(&copy).unwrap();
    sandbox.write(DB, "garbage ".repeat(1000));

    sandbox.run(&["clean"]).exits_with(1);

    assert!(fs::read(&copy).unwrap() == before);
}

#[test]
fn one_that_is_too_damaged_to_show_its_channel_is_named_by_the_doctor() {
    let sandbox = with_a_session();
    let path = written_by(&sandbox, "opencode-tabs.db", "0.0.0-tabs-202601051200");
    crate::support::system::write_at(&path, &[0; 100], 0);

    sandbox.run(&["doctor"]).says("opencode-tabs.db is damaged").says("add --db");
    sandbox.output_of(sandbox.command(&["doctor", "--repair", "--db"]).arg(&path)).success();

    assert_eq!(cleaned(&sandbox), ["opencode.db", "opencode-tabs.db"]);
}

#[test]
fn its_sessions_can_be_read_and_hold_their_store() {
    let sandbox = with_a_session();
    let copy = written_by(&sandbox, "opencode-backup.db", "1.19.5");
    Database::open(&copy).resume("ses_opencodebackupdb", 2).set("project_id", "copied");
    for project in ["copied", "gone"] {
        sandbox.write(format!("{DATA}/snapshot/{project}/HEAD"), "ref");
    }
    sandbox.age(format!("{DATA}/snapshot"), 40.0);

    sandbox.run(&["clean"]).success();

    assert_eq!(sandbox.names(format!("{DATA}/snapshot")), ["copied"]);
    sandbox.run(&["sessions"]).success().says("Other");
    sandbox.run(&["search", "walrus"]).success().says("ses_opencodebackupdb");
    sandbox.run(&["export", "ses_opencodebackupdb"]).success().says("a walrus");
}

#[test]
fn an_agent_that_runs_on_it_is_noticed() {
    let sandbox = with_a_session();
    let opencode = Database::open(&written_by(&sandbox, "opencode-unheard-of.db", "1.19.5"));
    assert_eq!(opencode.session_ids().len(), 1);
    sandbox.write(format!("{DATA}/snapshot/gone/HEAD"), "ref");
    sandbox.age(format!("{DATA}/snapshot"), 40.0);

    sandbox.run(&["clean"]).exits_with(75).says("OpenCode is running");

    assert_eq!(sandbox.names(format!("{DATA}/snapshot")), ["gone"]);
}
