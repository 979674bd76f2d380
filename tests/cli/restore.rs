//! `restore` from the archive.

mod elsewhere;
mod sequences;
mod verified;

use std::fs;

use serde_json::json;

use crate::support::family::{family, listed, volumes};
use crate::support::{DATA, DB, Generation, OWN, Sandbox, system};

#[test]
fn deleting_everything_and_restoring_it_leaves_every_table_identical() {
    for generation in Generation::ALL {
        let sandbox = family(generation);
        let before = sandbox.database().tables();

        let pass = sandbox.json(&["delete", "--yes", "ses_parent", "ses_twin1", "ses_twin2"]);

        let emptied = sandbox.database().tables();
        assert!(
            emptied.iter().all(|(table, rows)| rows.is_empty() || ["project", "kv"].contains(&table.as_str())),
            "{emptied:?}"
        );
        assert!(sandbox.names(format!("{DATA}/storage/session_diff")).is_empty());
        sandbox.database().execute("DELETE FROM project");

        sandbox.run(&["restore", "--run", pass["run"].as_str().unwrap()]).success().says("Restored 4 sessions.");

        assert_eq!(sandbox.database().tables(), before, "{generation:?}");
        assert_eq!(fs::read(sandbox.path(format!("{DATA}/storage/session_diff/ses_parent.json"))).unwrap(), b"[\xff]");
        assert!(listed(&sandbox, &["--archived"]).is_empty());
    }
}

#[test]
fn a_restore_reaches_through_repeated_trims_and_overwrites_nothing_newer() {
    for generation in [Generation::V1_15, Generation::V2, Generation::Upgraded] {
        let (trimmed, untouched) = (family(generation), family(generation));
        trimmed.run(&["clean", "--trim-compacted"]).success();
        for sandbox in [&trimmed, &untouched] {
            let database = sandbox.database();
            let session = database.resume("ses_parent", 100);
            session.compact(Some(&session.turns(2)[1]));
        }
        trimmed.run(&["clean", "--trim-compacted"]).success().says("Trim sessions");
        for sandbox in [&trimmed, &untouched] {
            sandbox.database().resume("ses_parent", 200).set("title", "Renamed").turns(1);
        }

        trimmed.run(&["restore", "ses_parent"]).success();

        assert_eq!(trimmed.database().message_ids("ses_parent"), untouched.database().message_ids("ses_parent"));
        assert_eq!(listed(&trimmed, &["Renamed"]), ["ses_parent"]);
        trimmed.run(&["clean", "--trim-compacted"]).success().says("Nothing to clean.");
    }
}

#[test]
fn a_row_that_opencode_has_rewritten_since_stays_as_it_is() {
    let sandbox = Sandbox::new();
    let diffs = json!({ "role": "user", "summary": { "diffs": ["x".repeat(5000)] } });
    sandbox.create_database(Generation::V1_3).session("ses_a", "", 1.0).message(diffs, &[], None);
    sandbox.run(&["clean", "--max-diff-size", "1kB"]).success();
    sandbox.database().execute(r#"UPDATE message SET data = '{"newer":true}'"#);

    sandbox.run(&["restore", "ses_a"]).success();

    assert_eq!(sandbox.database().rows("SELECT data FROM message"), [r#"{"newer":true}"#]);
}

#[test]
fn a_restored_subagent_brings_its_parent_and_the_next_pass_leaves_both() {
    let sandbox = family(Generation::V1_19);
    sandbox.database().session("ses_newest", "", 0.0).turns(1);
    sandbox.run(&["clean", "--older-than", "30d"]).success();
    insta::assert_snapshot!(sandbox.run(&["sessions", "--archived"]).shown());

    sandbox.run(&["restore", "Look around"]).success();
    sandbox.run(&["clean", "--older-than", "30d", "--max-size", "1kB"]).success();

    assert_eq!(sandbox.database().session_ids(), ["ses_child", "ses_newest", "ses_parent", "ses_twin2"]);
}

#[test]
fn a_restore_adapts_to_the_columns_of_a_newer_release() {
    let sandbox = family(Generation::V1_3);
    let messages = sandbox.database().message_ids("ses_twin1");
    sandbox.run(&["delete", "--yes", "ses_twin1"]).success();
    fs::remove_file(sandbox.path(DB)).unwrap();
    sandbox
        .create_database(Generation::V1_19)
        .execute("ALTER TABLE session DROP COLUMN slug; ALTER TABLE message ADD COLUMN seq INTEGER NOT NULL");

    sandbox.run(&["restore", "ses_twin1"]).success();

    assert_eq!(sandbox.database().message_ids("ses_twin1"), messages);
    assert_eq!(sandbox.database().rows("SELECT title, tokens_input FROM session"), ["Twin|0"]);
}

#[test]
fn a_damaged_archive_restores_nothing_rather_than_half() {
    let sandbox = family(Generation::V1_15);
    sandbox.run(&["delete", "--yes", "ses_twin1"]).success();
    let tables = sandbox.database().tables();
    system::write_at(&volumes(&sandbox)[0], b"rot", 400);

    sandbox.run(&["restore", "ses_twin1"]).exits_with(1).says("is damaged");

    assert_eq!(sandbox.database().tables(), tables);
    assert_eq!(listed(&sandbox, &["--archived"]), ["ses_twin1"]);
}

#[test]
fn content_that_was_not_archived_does_not_hold_up_what_was() {
    let sandbox = family(Generation::V1_3);
    let messages = sandbox.database().message_ids("ses_parent");
    sandbox.run(&["clean", "--trim-compacted"]).success();
    sandbox.run(&["clean", "--max-diff-size", "2B", "--no-archive"]).success().says("Large diffs and file copies");

    sandbox.run(&["restore", "ses_parent"]).success().says("is not undone: its content is not in the archive");

    assert_eq!(sandbox.database().message_ids("ses_parent"), messages);
}

#[test]
fn undoing_a_trim_brings_back_a_family_that_was_deleted_later() {
    let sandbox = family(Generation::V2);
    let tables = sandbox.database().tables();
    let trim = sandbox.json(&["clean", "--trim-compacted"]);
    sandbox.run(&["delete", "--yes", "ses_parent"]).success();

    sandbox.run(&["restore", "--run", trim["run"].as_str().unwrap()]).success();

    assert_eq!(sandbox.database().tables(), tables);
}

#[test]
fn what_a_backup_takes_away_again_can_be_restored_again() {
    for removal in [&["delete", "--yes", "ses_parent"][..], &["clean", "--trim-compacted"]] {
        let sandbox = family(Generation::V1_19);
        sandbox.run(&["clean"]).success();
        let whole = sandbox.run(&["export", "ses_parent"]).success().stdout;
        sandbox.run(removal).success();
        sandbox.run(&["delete", "--yes", "ses_twin1", "--backup-dir", "backups"]).success();
        sandbox.run(&["restore", "ses_parent"]).success();

        sandbox.run(&["restore", "--backup", "missing.backup"]).exits_with(1);
        assert_eq!(listed(&sandbox, &["--archived"]).len(), 1, "a failure changes nothing");
        let backup = format!("backups/{}", sandbox.names("../backups")[0]);
        sandbox.run(&["restore", "--backup", &backup]).success().says("the archive still has rows or files");

        assert_eq!(sandbox.run(&["export", "ses_parent"]).success().stdout, whole);
        sandbox.run(&["restore", "ses_parent"]).success();
        assert_eq!(listed(&sandbox, &["--archived"]), [""; 0]);
        assert_eq!(sandbox.run(&["export", "ses_parent"]).success().stdout, whole);
    }
}

#[test]
fn the_printed_way_back_works_as_it_stands() {
    let sandbox = family(Generation::V2);
    let before = sandbox.database().session_ids();
    let printed = sandbox.run(&["delete", "--yes", "ses_twin1", "--archive-dir", "elsewhere"]).success().stdout;
    let (_, command) = printed.split_once("To bring it back: opencode-janitor ").unwrap();
    let restore = || sandbox.bare_command(crate::support::BINARY);

    let dry = sandbox.output_of(restore().args(command.split_whitespace()).env("JANITOR_DRY_RUN", "true"));
    dry.success().says("Would restore 1 session. Nothing was changed.");
    assert_ne!(sandbox.database().session_ids(), before);
    sandbox.output_of(restore().args(command.split_whitespace())).success();

    assert_eq!(sandbox.database().session_ids(), before);
    sandbox.run(&["delete", "--yes", "ses_twin1", "--no-archive"]).success().says("this cannot be undone");
}

#[test]
fn a_name_that_is_not_found_beside_an_unreadable_volume_gives_both_causes() {
    let sandbox = family(Generation::V2);
    sandbox.write(format!("{OWN}/archive/20260301-093000-125.0001.json"), "garbage");
    sandbox.run(&["restore", "nope"]).exits_with(1).says("no session has the id or title \"nope\", but cannot read");
}

#[test]
fn a_dry_run_changes_no_file_and_lists_what_the_restore_then_does() {
    for generation in Generation::ALL {
        let sandbox = family(generation);
        let pass = sandbox.json(&["delete", "--yes", "ses_parent", "ses_twin1"]);
        let restore = ["restore", "--run", pass["run"].as_str().unwrap()];
        let before = sandbox.files();

        let preview = sandbox.json(&[&restore[..], &["--dry-run"]].concat());

        assert!(sandbox.files() == before, "{generation:?}");
        assert_eq!(preview["dry_run"], true);
        let mut planned = preview["actions"].as_array().unwrap().clone();
        assert_eq!(planned.len(), 3);
        for action in &mut planned {
            assert_eq!(action["outcome"], "planned");
            action["outcome"] = json!("done");
        }
        assert_eq!(sandbox.json(&restore)["actions"], json!(planned));
    }
}

#[test]
fn a_dry_run_refuses_a_name_that_a_restore_would_refuse() {
    let sandbox = family(Generation::V2);
    sandbox.run(&["delete", "--yes", "ses_twin1"]).success();
    sandbox.run(&["restore", "--dry-run", "nope"]).exits_with(1).says("no session has the id or title");
    insta::assert_snapshot!(sandbox.run(&["restore", "--dry-run", "ses_twin1"]).success().shown());
}
