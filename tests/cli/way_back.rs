//! `sessions`, `delete`, the archive, `restore`, backups and `history`.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::database::without_events;
use crate::support::{DATA, DB, Generation, OWN, Sandbox, set_age, system};

fn family(generation: Generation) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(generation);
    let parent = database.session("ses_parent", "Größe 日本語 \"quoted\"; DROP TABLE session", 40.0);
    parent.turns(3);
    parent.compact(None);
    database.session("ses_child", "Look around", 41.0).set("parent_id", "ses_parent").turns(1);
    database.session("ses_twin1", "Twin", 50.0).turns(2);
    database.session("ses_twin2", "Twin", 1.0).set("project_id", "site").turns(1);
    sandbox.write(format!("{DATA}/storage/session_diff/ses_parent.json"), b"[\xff]");
    sandbox
}

fn volumes(sandbox: &Sandbox) -> Vec<PathBuf> {
    let names = sandbox.names(format!("{OWN}/archive")).into_iter().filter(|name| name.ends_with(".zst"));
    names.map(|name| sandbox.path(format!("{OWN}/archive/{name}"))).collect()
}

fn listed(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    let document = sandbox.json(&[&["sessions"], flags].concat());
    document["sessions"].as_array().unwrap().iter().map(|session| session["id"].as_str().unwrap().into()).collect()
}

#[test]
fn sessions_are_listed_under_their_parents_and_can_be_sorted_and_filtered() {
    let sandbox = family(Generation::V1_19);

    insta::assert_snapshot!(sandbox.run(&["sessions"]).shown());

    assert_eq!(listed(&sandbox, &["--sort", "size"]), ["ses_parent", "ses_child", "ses_twin1", "ses_twin2"]);
    assert_eq!(listed(&sandbox, &["--sort", "oldest", "--limit", "1"]), ["ses_twin1"]);
    assert_eq!(listed(&sandbox, &["GRÖßE"]), ["ses_parent"]);
    assert_eq!(listed(&sandbox, &["--project", "site"]), ["ses_twin2"]);
    assert_eq!(listed(&sandbox, &["--older-than", "45d"]), ["ses_twin1"]);
    let child = &sandbox.json(&["sessions", "look"])["sessions"][0];
    assert_eq!(
        [&child["parent"], &child["messages"], &child["archived"], &child["project"]],
        [&json!("ses_parent"), &json!(2), &json!(false), &json!("/work/app")]
    );
}

#[test]
fn sessions_that_are_pinned_or_archived_in_opencode_or_in_another_database_are_marked() {
    let sandbox = family(Generation::V1_19);
    sandbox.database().resume("ses_twin1", 0).set("time_archived", "5");
    let nightly = sandbox.path(crate::support::DATA).join("opencode-dev.db");
    crate::support::Database::create(&nightly, Generation::V2)
        .session("ses_dev", "Nightly", 3.0)
        .set("time_archived", "5");
    sandbox.write(crate::support::PINS, r#"{"pinned": ["ses_twin2"]}"#);

    insta::assert_snapshot!("marks", sandbox.run(&["sessions"]).shown());

    assert_eq!(listed(&sandbox, &["--archived-in-agent"]), ["ses_dev", "ses_twin1"]);
    assert_eq!(listed(&sandbox, &["--pinned"]), ["ses_twin2"]);
    sandbox.write(crate::support::PINS, "{\"pinned");
    sandbox.run(&["sessions", "--pinned"]).exits_with(1);
}

#[test]
fn delete_shows_what_goes_and_needs_an_answer_and_one_meaning() {
    let sandbox = family(Generation::V2);
    let files = sandbox.files();

    insta::assert_snapshot!("unconfirmed", sandbox.run(&["delete", "ses_par"]).shown());
    insta::assert_snapshot!("ambiguous", sandbox.run(&["delete", "--yes", "ses_child", "Twin"]).shown());
    sandbox.run(&["delete", "--yes", ""]).exits_with(1).says("no session has the id or title");
    sandbox.run(&["delete", "--dry-run", "Look around"]).success().says("Delete sessions");

    assert!(sandbox.files() == files);
}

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
fn the_archive_is_private_and_is_plain_json_lines_in_zstd() {
    let sandbox = family(Generation::V1_15);
    let parts = sandbox.database().rows("SELECT data FROM part WHERE session_id = 'ses_twin1'");
    sandbox.run(&["delete", "--yes", "ses_twin1"]).success();

    let text = String::from_utf8(zstd::decode_all(fs::File::open(&volumes(&sandbox)[0]).unwrap()).unwrap()).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();

    assert_eq!((&lines[0]["format"], &lines[0]["version"]), (&json!("opencode-janitor-archive"), &json!(2)));
    assert_eq!(
        lines
            .iter()
            .filter(|line| line["table"] == "part")
            .map(|line| line["row"]["data"].as_str().unwrap())
            .collect::<Vec<_>>(),
        parts
    );
    for path in sandbox.files().keys().filter(|path| path.starts_with(OWN)) {
        assert!(system::has_mode(&sandbox.path(path), 0o600), "{path:?}");
    }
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
fn an_archive_file_alone_is_enough_and_one_whose_removal_never_happened_is_tidied_away() {
    let sandbox = family(Generation::V1_15);
    let (tables, database) = (sandbox.database().tables(), fs::read(sandbox.path(DB)).unwrap());
    let forget =
        || fs::remove_file(volumes(&sandbox).pop().unwrap().to_string_lossy().replace(".jsonl.zst", ".json")).unwrap();
    sandbox.run(&["delete", "--yes", "ses_twin1"]).success();
    forget();
    sandbox.run(&["restore", "ses_twin1"]).success();
    assert_eq!(sandbox.database().tables(), tables);

    sandbox.run(&["delete", "--yes", "ses_twin2"]).success();
    forget();
    fs::write(sandbox.path(DB), database).unwrap();
    sandbox.run(&["clean"]).success();
    assert_eq!((volumes(&sandbox).len(), listed(&sandbox, &["--archived"]).len()), (1, 0));
}

#[test]
fn content_stays_if_it_cannot_be_archived() {
    let sandbox = family(Generation::V2);
    let tables = sandbox.database().tables();
    sandbox.write("../in-the-way", "");

    sandbox
        .run(&["delete", "--yes", "ses_twin1", "--archive-dir", "in-the-way"])
        .exits_with(1)
        .says("could not be archived");

    assert_eq!(sandbox.database().tables(), tables);
}

#[test]
fn cost_and_tokens_stay_on_record_without_an_archive_and_after_it_expires() {
    let sandbox = family(Generation::Upgraded);
    sandbox.run(&["delete", "--yes", "ses_twin1", "--no-archive"]).success();
    assert!(volumes(&sandbox).is_empty());
    sandbox.run(&["delete", "--yes", "ses_twin2", "--archive-max-size", "1B"]).success();
    set_age(&volumes(&sandbox)[0], 10.0);
    sandbox.run(&["clean", "--archive-max-age", "11d"]).success().says("Nothing to clean.");
    sandbox.run(&["clean", "--archive-max-age", "9d"]).success().says("Old archives");

    let archived = sandbox.json(&["sessions", "--archived"]);

    let summary = |session: &Value| {
        json!([session["cost"], session["tokens"], session["usage"][0]["model"], session["restorable"]])
    };
    let summaries: Vec<_> = archived["sessions"].as_array().unwrap().iter().map(summary).collect();
    assert_eq!(summaries, [json!([0.25, 125, "local/mock", false]), json!([0.5, 250, "local/mock", false])]);
    sandbox.run(&["restore", "ses_twin1"]).exits_with(1).says("not in the archive");
}

#[test]
fn backups_come_before_a_change_rotate_and_really_restore() {
    let sandbox = family(Generation::V1_19);
    let backed_up = |arguments: &[&str]| {
        sandbox.run(&[arguments, &["--backup-dir", "backups", "--backup-keep", "2"]].concat()).success()
    };
    sandbox.write("../backups/mine.backup", "not ours");
    backed_up(&["clean"]);
    backed_up(&["clean"]).says("Nothing to clean.");
    let tables = sandbox.database().tables();
    backed_up(&["delete", "--yes", "ses_twin1"]);
    backed_up(&["delete", "--yes", "ses_twin2"]);
    let names = sandbox.names("../backups");
    assert_eq!(names.len(), 3);
    let backup = format!("backups/{}", names[1]);
    assert!(system::has_mode(&sandbox.outside(&backup), 0o600));

    let opencode = sandbox.database();
    sandbox.run(&["restore", "--backup", &backup]).exits_with(75);
    drop(opencode);
    sandbox.run(&["restore", "--backup", "backups/mine.backup"]).exits_with(1).says("cannot use");

    let inode = system::file_number(&sandbox.path(DB));
    let replaced = sandbox.json(&["restore", "--backup", &backup])["replaced_copy"].as_str().unwrap().to_owned();
    assert_eq!((sandbox.database().tables(), system::file_number(&sandbox.path(DB))), (tables.clone(), inode));
    assert_eq!(crate::support::Database::open(replaced.as_ref()).session_ids(), ["ses_child", "ses_parent"]);

    for is_missing in [false, true] {
        let broken = sandbox.write(DB, "garbage ".repeat(1000));
        is_missing.then(|| fs::remove_file(broken).unwrap());
        sandbox.run(&["restore", "--backup", &backup]).success();
        assert_eq!(
            (sandbox.database().tables(), sandbox.database().rows("PRAGMA journal_mode")),
            (tables.clone(), vec!["wal".into()])
        );
    }
}

#[test]
fn nothing_changes_if_the_backup_fails() {
    let sandbox = family(Generation::V1_19);
    let tables = sandbox.database().tables();
    sandbox.write("../in-the-way", "");

    sandbox.run(&["clean", "--backup-dir", "in-the-way"]).exits_with(1).says("cannot back up");

    assert_eq!(sandbox.database().tables(), tables);
}

#[test]
fn history_has_every_pass_that_changed_something_even_a_killed_one() {
    let sandbox = family(Generation::V1_19);
    let freed = sandbox.json(&["clean"])["freed_bytes"].clone();
    sandbox.run(&["clean"]).success();
    assert_eq!(sandbox.json(&["history"])["runs"][0]["freed_bytes"], freed);
    let run = sandbox.json(&["delete", "--yes", "ses_twin1"])["run"].as_str().unwrap().to_owned();
    let journal = sandbox.read(format!("{OWN}/journal.jsonl"));
    let outcomes_start =
        journal.rfind(r#""outcome":"started""#).map(|at| at + journal[at..].find('\n').unwrap()).unwrap();
    sandbox.write(format!("{OWN}/journal.jsonl"), &journal[..outcomes_start + 20]);
    sandbox.run(&["restore", "ses_twin1"]).success();

    insta::assert_snapshot!("overview", sandbox.run(&["history"]).shown());
    sandbox.list_each();
    insta::assert_snapshot!("details", sandbox.run(&["history", &run]).shown());
}

#[test]
fn the_journal_is_bounded() {
    let sandbox = family(Generation::V1_19);
    for name in ["journal.jsonl", "journal.1.jsonl"] {
        sandbox.write(format!("{OWN}/{name}"), "\n".repeat(4_000_000));
    }

    sandbox.run(&["clean"]).success();

    assert!(sandbox.read(format!("{OWN}/journal.jsonl")).len() < 10_000);
    assert_eq!(sandbox.names(OWN), ["journal.1.jsonl", "journal.jsonl", "watch.json"]);
}

#[test]
fn what_format_1_stored_still_opens_whole() {
    restores_whole("format-1", |_| {});
}

#[test]
fn what_format_2_stored_still_opens_whole() {
    restores_whole("format-2", |sandbox| {
        // Only the memory file says that this run's deletion has been undone.
        sandbox.run(&["restore", "--run", "20261226-212040-696"]).exits_with(1).says("holds nothing to restore");
        sandbox.run(&["history", "20261226-212040-696"]).success().says("Delete sessions");
    });
}

/// The fixture has the backup and the janitor's folder that a format wrote for a trim and a deletion in a [`family`].
fn restores_whole(format: &str, before_restoring: impl FnOnce(&Sandbox)) {
    let fixture = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(format);
    let sandbox = Sandbox::new();
    let backup = fs::read_dir(&fixture)
        .unwrap()
        .map(|file| file.unwrap().path())
        .find(|file| file.to_string_lossy().ends_with(".backup.zst"))
        .unwrap();
    let unpacked = sandbox.write(
        format!("../{}", backup.file_stem().unwrap().display()),
        zstd::decode_all(fs::File::open(backup).unwrap()).unwrap(),
    );
    for folder in ["", "archive"] {
        for file in fs::read_dir(fixture.join("own").join(folder))
            .unwrap()
            .map(Result::unwrap)
            .filter(|file| file.path().is_file())
        {
            sandbox.write(PathBuf::from(OWN).join(folder).join(file.file_name()), fs::read(file.path()).unwrap());
        }
    }
    sandbox.run(&["history"]).success().says("Delete sessions").says("Trim sessions");
    fs::copy(&unpacked, sandbox.path(DB)).unwrap();
    let original = without_events(sandbox.database().tables());
    sandbox.database().execute("DELETE FROM session; DELETE FROM event_sequence");
    before_restoring(&sandbox);

    sandbox.run(&["restore", "ses_parent", "ses_twin1", "ses_twin2"]).success();

    assert_eq!(without_events(sandbox.database().tables()), original);
    assert_eq!(fs::read(sandbox.path(format!("{DATA}/storage/session_diff/ses_parent.json"))).unwrap(), b"[\xff]");
    sandbox.run(&["restore", "--backup", &unpacked.to_string_lossy()]).success();
    assert_eq!(without_events(sandbox.database().tables()), original);
}

#[test]
fn content_that_was_not_archived_does_not_hold_up_what_was() {
    let sandbox = family(Generation::V1_3);
    let messages = sandbox.database().message_ids("ses_parent");
    sandbox.run(&["clean", "--trim-compacted"]).success();
    sandbox.run(&["clean", "--max-diff-size", "2B", "--no-archive"]).success().says("Oversized patches");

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
fn each_database_has_its_own_backups_and_gets_its_own_back() {
    let sandbox = family(Generation::V1_3);
    for (path, id) in
        [(sandbox.outside("other/opencode.db"), "ses_other"), (sandbox.path(DATA).join("opencode-dev.db"), "ses_dev")]
    {
        crate::support::Database::create(&path, Generation::V1_3).session(id, "", 1.0).turns(1);
    }
    let all = |arguments: &[&str]| sandbox.json(&[arguments, &["--db", "other/opencode.db"]].concat());
    all(&["delete", "--yes", "ses_twin1", "ses_other", "ses_dev", "--backup-dir", "backups"]);
    let backups = sandbox.names("../backups");
    assert_eq!(backups.len(), 3);

    let restored = sandbox.json(&["restore", "--backup", &format!("backups/{}", backups[0])]);

    assert_eq!(listed(&sandbox, &["--archived"]).len(), 2, "what a backup brings back is no longer archived");
    let again = sandbox.json(&["restore", "--backup", restored["replaced_copy"].as_str().unwrap()]);
    assert_eq!([&restored["database"], &again["database"]], [&json!(format!("{DATA}/opencode-dev.db")); 2]);
    fs::rename(sandbox.outside("backups").join(&backups[1]), sandbox.outside("renamed.db")).unwrap();
    sandbox.run(&["restore", "--backup", "renamed.db"]).exits_with(1).says("name that one with --db");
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
    dry.exits_with(2).says("restore has no dry run");
    assert_ne!(sandbox.database().session_ids(), before);
    sandbox.output_of(restore().args(command.split_whitespace())).success();

    assert_eq!(sandbox.database().session_ids(), before);
    sandbox.run(&["delete", "--yes", "ses_twin1", "--no-archive"]).success().says("this cannot be undone");
}

#[test]
fn keep_takes_a_title_as_other_commands_do() {
    let sandbox = family(Generation::V2);
    sandbox.run(&["clean", "--older-than", "1s", "--keep", "Twin"]).success();
    assert!(sandbox.database().session_ids().contains(&"ses_twin1".into()));
    sandbox.run(&["clean", "--older-than", "1s"]).success();
    assert!(!sandbox.database().session_ids().contains(&"ses_twin1".into()));
}

#[test]
fn a_name_that_is_not_found_beside_an_unreadable_volume_gives_both_causes() {
    let sandbox = family(Generation::V2);
    sandbox.write(format!("{OWN}/archive/20260301-093000-125.0001.json"), "garbage");
    sandbox.run(&["restore", "nope"]).exits_with(1).says("no session has the id or title \"nope\", but cannot read");
}
