//! `relocate` moves exactly what is in a folder, and its run undoes that.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::damage::{each, kinds, six_sessions};
use crate::support::{DATA, Generation, Sandbox};

const MOVE: [&str; 4] = ["relocate", "/work/app", "/srv/it's 100%_new", "--yes"];
const ARMED: &str = "SELECT count(*) FROM part WHERE json_array_length(data, '$.files') > 0";

/// `ses_1` is in a folder below the project's, and `ses_2` in one whose name only starts like it.
fn project(generation: Generation) -> Sandbox {
    let sandbox = six_sessions(generation);
    let database = sandbox.database();
    database.resume("ses_1", 0).set("directory", "/work/app/web");
    database.resume("ses_2", 0).set("project_id", "apple").set("directory", "/work/apple");
    let patch = json!({ "type": "patch", "hash": "a".repeat(40), "files": ["/work/app/mine.txt"] });
    database.resume("ses_0", 10).reply("msg_0_0000", &[patch], json!([]));
    drop(database);
    sandbox.write(format!("{DATA}/snapshot/app/HEAD"), "ref: refs/heads/main\n");
    sandbox
}

#[test]
fn sessions_and_their_project_move_and_the_run_moves_them_back() {
    for generation in Generation::ALL {
        let sandbox = project(generation);
        let without_undo = || {
            let mut tables = sandbox.database().tables();
            tables.entry("part".into()).or_default().retain(|row| !row.contains("patch"));
            tables
        };
        let before = without_undo();

        let run = sandbox.json(&MOVE)["run"].as_str().unwrap().to_owned();

        let table = if matches!(generation, Generation::V2 | Generation::Upgraded) { "session_v2" } else { "session" };
        let folders = sandbox.database().rows(&format!("SELECT directory FROM {table} ORDER BY id LIMIT 3"));
        assert_eq!(folders, ["/srv/it's 100%_new", "/srv/it's 100%_new/web", "/work/apple"]);
        let projects = sandbox.database().rows("SELECT worktree FROM project ORDER BY id");
        assert_eq!(projects, ["/srv/it's 100%_new", "/work/apple"]);
        assert!(generation == Generation::V2 || sandbox.database().number(ARMED) == 0);
        assert_eq!(sandbox.json(&["sessions", "--archived"])["sessions"], json!([]));
        sandbox.run(&["restore", "ses_1"]).exits_with(1);

        sandbox.run(&["restore", "--run", &run]).success();
        assert_eq!(without_undo(), before, "{generation:?}");
    }
}

fn folder_of(sandbox: &Sandbox, table: &str, id: &str) -> String {
    sandbox.database().rows(&format!("SELECT directory FROM {table} WHERE id = '{id}'")).concat()
}

#[test]
fn a_session_that_was_archived_follows_each_move_when_it_is_restored() {
    for (generation, table) in [(Generation::V1_19, "session"), (Generation::V2, "session_v2")] {
        let sandbox = project(generation);
        sandbox.run(&["delete", "--yes", "ses_1", "ses_2"]).success();
        sandbox.run(&["relocate", "/work/app", "/srv/app", "--yes"]).success();
        sandbox.run(&["relocate", "/srv", "/data", "--yes"]).success();
        // The old folder is in use again, for other work.
        sandbox.database().session("ses_later", "Later", 0.0).set("directory", "/work/app");

        sandbox.run(&["restore", "ses_1", "ses_2"]).success().says("1 restored session has followed its folder");

        let folders = ["ses_1", "ses_2", "ses_later"].map(|id| folder_of(&sandbox, table, id));
        assert_eq!(folders, ["/data/app/web", "/work/apple", "/work/app"], "{generation:?}");
    }
}

#[test]
fn a_restored_session_follows_no_move_that_was_undone_and_none_beside_opencode() {
    let sandbox = project(Generation::V2);
    sandbox.run(&["delete", "--yes", "ses_1", "ses_3"]).success();
    let undone = sandbox.json(&["relocate", "/work/app", "/srv/app", "--yes"]);
    sandbox.run(&["restore", "--run", undone["run"].as_str().unwrap()]).success();
    sandbox.run(&["restore", "ses_1"]).success();
    assert_eq!(folder_of(&sandbox, "session_v2", "ses_1"), "/work/app/web");
    let listed = sandbox.run(&["sessions", "--json"]).success().stdout;
    assert_eq!(listed.matches("restored in the last").count(), 1, "undoing the move protects nothing: {listed}");

    sandbox.run(&["relocate", "/work/app", "/data/app", "--yes"]).success();
    sandbox.run(&["relocate", "/data", "/disk", "--yes"]).success();
    let _opencode = sandbox.database();
    sandbox.run(&["restore", "--live", "ses_3"]).success().says("`relocate /work/app /disk/app` lists");
    assert_eq!(folder_of(&sandbox, "session_v2", "ses_3"), "/work/app");
}

#[test]
fn a_restored_session_follows_no_move_that_a_backup_has_taken_back() {
    let sandbox = project(Generation::V1_19);
    sandbox.run(&["delete", "--yes", "ses_3"]).success();
    let folder = sandbox.outside("backups");
    sandbox.run(&["backup", folder.to_str().unwrap()]).success();
    sandbox.run(&MOVE).success();
    let backup = folder.read_dir().unwrap().next().unwrap().unwrap().path();
    sandbox.run(&["restore", "--backup", backup.to_str().unwrap()]).success();

    sandbox.run(&["restore", "ses_3"]).success();

    assert_eq!(["ses_0", "ses_3"].map(|id| folder_of(&sandbox, "session", id)), ["/work/app"; 2]);
}

#[test]
fn a_move_to_the_folder_above_succeeds_although_a_session_lands_in_the_old_folder() {
    let sandbox = project(Generation::V1_19);
    sandbox.database().resume("ses_1", 0).set("directory", "/work/app/app");
    sandbox.run(&["delete", "--yes", "ses_3"]).success();

    sandbox.run(&["relocate", "/work/app", "/work", "--yes"]).success();
    sandbox.run(&["restore", "ses_3"]).success();

    let folders = ["ses_0", "ses_1", "ses_3"].map(|id| folder_of(&sandbox, "session", id));
    assert_eq!(folders, ["/work", "/work/app", "/work"]);
}

#[test]
fn a_restored_session_follows_moves_that_end_inside_the_old_folder() {
    let sandbox = project(Generation::V1_19);
    sandbox.run(&["delete", "--yes", "ses_3"]).success();
    sandbox.run(&["relocate", "/work/app", "/work/tmp", "--yes"]).success();
    sandbox.run(&["relocate", "/work/tmp", "/work/app/v1", "--yes"]).success();

    sandbox.run(&["restore", "ses_3"]).success();

    assert_eq!(["ses_0", "ses_3"].map(|id| folder_of(&sandbox, "session", id)), ["/work/app/v1"; 2]);
}

#[test]
fn it_shows_what_changes_and_changes_nothing_unasked() {
    let sandbox = project(Generation::V1_19);
    let before = sandbox.files();

    assert_snapshot!("unasked", sandbox.run(&MOVE[..3]).exits_with(2).shown());
    sandbox
        .run(&["relocate", "/work/app", "/srv/app", "--dry-run"])
        .success()
        .says("Would move 5 sessions and 1 project");
    sandbox.run(&["relocate", "/work/ap", "/srv", "--yes"]).exits_with(1).says("no session or project is in /work/ap");
    for (old, new) in [("app", "/srv"), ("/", "/srv"), ("/work/app", "/srv/../x"), ("/work/app/", "/work/app")] {
        sandbox.run(&["relocate", old, new, "--yes"]).exits_with(2);
    }
    assert!(sandbox.files() == before);

    let agent = sandbox.database();
    sandbox.run(&MOVE).exits_with(75).says("OpenCode is running, so nothing was moved");
    drop(agent);
    assert_snapshot!("moved", sandbox.run(&MOVE).success().shown());
}

#[test]
fn a_move_into_itself_can_be_repeated() {
    let sandbox = project(Generation::V1_19);
    let deeper = ["relocate", "/work/app", "/work/app/main", "--yes"];
    sandbox.run(&deeper).success();
    let moved = sandbox.database().tables();

    sandbox.run(&deeper).exits_with(1).says("no session or project");

    assert_eq!(sandbox.database().tables(), moved);
}

#[test]
fn turns_that_were_in_the_archive_during_the_move_come_back_with_undo_harmless() {
    let sandbox = project(Generation::V1_19);
    sandbox.database().resume("ses_0", 20).compact(None);
    sandbox.run(&["clean", "--trim-compacted"]).success();
    sandbox.run(&MOVE).success();

    assert!(!sandbox.run(&["export", "ses_0"]).success().stdout.contains("mine.txt"));
    sandbox.run(&["restore", "ses_0"]).success();

    assert_eq!(sandbox.database().message_ids("ses_0").len(), 5);
    assert_eq!(sandbox.database().number(ARMED), 0);
    assert_eq!(sandbox.database().rows("SELECT directory FROM session WHERE id = 'ses_0'"), ["/srv/it's 100%_new"]);
}

#[test]
fn a_session_that_was_deleted_during_the_move_follows_with_undo_harmless() {
    let sandbox = project(Generation::V1_19);
    sandbox.run(&["delete", "--yes", "ses_0"]).success();
    sandbox.run(&MOVE).success();
    sandbox.run(&["restore", "ses_0"]).success();

    sandbox.run(&["doctor"]).success().says("Found nothing wrong");
    assert_eq!(folder_of(&sandbox, "session", "ses_0"), MOVE[2]);
    assert_eq!(sandbox.database().number(ARMED), 0);
}

#[test]
fn in_2x_an_earlier_folder_of_the_project_has_moved_and_a_later_one_is_a_clone() {
    let sandbox = six_sessions(Generation::V2);
    sandbox.database().resume("ses_1", 0).set("directory", "/work/earlier");
    sandbox.database().resume("ses_2", 0).set("directory", "/work/later");
    sandbox.database().execute(
        "INSERT INTO worktree VALUES
         ('app', '/work/earlier', NULL, 1), ('app', '/work/app', NULL, 2), ('app', '/work/later', NULL, 3)",
    );

    assert_eq!(each(&sandbox.json(&["doctor"])["findings"], "path"), ["/work/earlier"]);
}

#[test]
fn a_renamed_folder_is_found_by_the_note_that_1x_keeps_in_it() {
    let sandbox = six_sessions(Generation::V1_19);
    let [old, new] = ["old", "new"].map(|name| sandbox.path("code").join(name).to_string_lossy().into_owned());
    sandbox.run(&["relocate", "/work/app", &old, "--yes"]).success();
    sandbox.write("code/other/.git/opencode", "another project");
    assert_eq!(kinds(&sandbox), [""; 0]);

    sandbox.write("code/new/.git/opencode", "app");

    let findings = &sandbox.json(&["doctor"])["findings"];
    assert_eq!(each(findings, "kind"), ["moved-folder"]);
    let [message, end] = [each(findings, "message")[0], &format!("is {old}, but the project is in {new}.")]
        .map(|it| it.replace('\\', "/"));
    assert!(message.ends_with(&end), "{message}");
}

#[test]
fn a_path_of_windows_is_found_in_either_spelling_and_keeps_that_of_its_row() {
    for (new, expected) in [(r"D:\new", ["D:/new/web", r"D:\new\web"]), ("/workspace", ["/workspace/web"; 2])] {
        let sandbox = six_sessions(Generation::V1_19);
        for (id, folder) in [("ses_0", "C:/old/web"), ("ses_1", r"C:\old\web")] {
            sandbox.database().resume(id, 0).set("directory", folder);
        }

        sandbox.run(&["relocate", r"C:\old", new, "--yes"]).success();

        assert_eq!(sandbox.database().rows("SELECT directory FROM session ORDER BY id LIMIT 2"), expected);
    }
}
