//! What only Windows has: files that their holder does not share, junctions, long paths, and names without case.

use std::fs::{self, File};
use std::io::Write;
use std::os::windows::fs::OpenOptionsExt;
use std::process::Stdio;

use windows_sys::Win32::Storage::FileSystem::FILE_SHARE_READ;

use crate::support::events::{redundant_events, with_events};
use crate::support::{BINARY, CONFIG, DATA, DB, Database, Generation, Sandbox, actions, spawn, system};

#[test]
fn a_file_that_its_holder_does_not_share_is_in_use_and_goes_later() {
    for sharing in [0, FILE_SHARE_READ] {
        let sandbox = with_events(0);
        let files = ["log/2026-01-01T000000.log", "tool-output/tool_1"].map(|name| format!("{DATA}/{name}"));
        sandbox.write(format!("{DATA}/log/2026-06-01T000000.log"), "the newest");
        let hold = |file| File::options().read(true).share_mode(sharing).open(sandbox.write_aged(file, "old", 99.0));
        let held = files.each_ref().map(|file| hold(file).unwrap());

        let pass = sandbox.run(&["clean", "--json"]).exits_with(75).json();

        assert!(pass["actions"].as_array().unwrap().iter().all(|action| action["outcome"] != "failed"), "{pass}");
        drop(held);
        assert!(files.iter().all(|file| sandbox.read(file) == "old"));
        sandbox.run(&["clean"]).success();
        assert!(!files.iter().any(|file| sandbox.has(file)));
    }
}

#[test]
fn a_database_or_a_config_that_a_backup_program_holds_is_in_use() {
    for file in [DB, CONFIG] {
        let sandbox = with_events(10);
        sandbox.write(CONFIG, "{}");
        let before = fs::read(sandbox.path(file)).unwrap();
        let held = File::options().read(true).share_mode(FILE_SHARE_READ).open(sandbox.path(file)).unwrap();

        sandbox.run(&["clean"]).exits_with(75);

        drop(held);
        assert!(fs::read(sandbox.path(file)).unwrap() == before);
        sandbox.run(&["clean"]).success();
        assert_eq!(redundant_events(&sandbox.database()), 0);
    }
}

#[test]
fn a_home_beyond_260_characters_is_cleaned_and_restored() {
    clean_and_restore_in_a_home_of(300);
}

#[test]
fn a_home_whose_files_reach_beyond_260_characters_is_cleaned_and_restored() {
    clean_and_restore_in_a_home_of(205);
}

fn clean_and_restore_in_a_home_of(length: usize) {
    let sandbox = Sandbox::empty();
    let home = sandbox.path("x".repeat(length - sandbox.home().as_os_str().len() - 1));
    fs::create_dir_all(home.join(DATA)).unwrap();
    let path = home.join(DATA).canonicalize().unwrap().join("opencode.db");
    Database::create(&path, Generation::V1_19).session("ses_a", "Far down", 1.0).turns(40);
    let run =
        |arguments: &[&str]| sandbox.output_of(sandbox.bare_command(BINARY).arg("--home").arg(&home).args(arguments));

    run(&["clean"]).success().says("Redundant event log");
    let tables = Database::open(&path).tables();
    run(&["delete", "--yes", "ses_a"]).success();
    assert!(Database::open(&path).session_ids().is_empty());
    run(&["restore", "ses_a"]).success();

    assert_eq!(Database::open(&path).tables(), tables);
}

#[test]
fn a_name_in_another_case_is_the_same_file() {
    let sandbox = with_events(10);
    let shouted = sandbox.path(DB).to_string_lossy().to_uppercase();
    let before = sandbox.files();

    for file in [shouted.clone(), format!("{shouted}-WAL")] {
        sandbox.run(&["scan", "--html", &file]).exits_with(2).says("is not overwritten");
    }

    assert_eq!(sandbox.files(), before);
    assert_eq!(actions(&sandbox.json(&["clean", "--db", &shouted])).len(), 1);
}

#[test]
fn run_finds_a_cmd_file_as_npm_installs_it_and_passes_on_its_input_and_status() {
    let sandbox = with_events(10);
    sandbox.write("npm/opencode.cmd", "@set /p line=\r\n@echo [%~1] [%line%]\r\n@exit /b 300\r\n");
    let mut command = sandbox.command(&["run", "--", "opencode", "a b"]);
    let mut child = spawn(command.env("PATH", sandbox.path("npm")).env("PATHEXT", ".EXE;.CMD").stdin(Stdio::piped()));
    child.stdin.take().unwrap().write_all(b"typed\r\n").unwrap();

    assert_eq!(sandbox.finish(child).exits_with(300).stdout, "[a b] [typed]\n");
    assert_eq!(redundant_events(&sandbox.database()), 0);
}

#[test]
fn a_snapshot_store_goes_with_its_long_paths_and_the_files_that_git_made_read_only() {
    let sandbox = with_events(0);
    let object = sandbox.write(format!("{DATA}/snapshot/project/{}/object", ["a deep folder"; 22].join("/")), "x");
    system::set_mode(&object, 0o444);
    sandbox.age(format!("{DATA}/snapshot"), 99.0);

    sandbox.run(&["clean", "--snapshots", "purge"]).success();

    assert!(!object.exists());
}

#[test]
fn no_junction_is_followed() {
    let sandbox = with_events(0);
    let work = sandbox.write_aged("work/tool_1", "the user's", 99.0);
    let mut mklink = sandbox.bare_command("cmd");
    mklink.args(["/c", "mklink", "/j"]).arg(sandbox.path(format!("{DATA}/snapshot"))).arg(sandbox.path("work"));
    sandbox.output_of(&mut mklink).success();
    assert!(sandbox.path(format!("{DATA}/snapshot")).is_symlink());

    sandbox.run(&["clean", "--snapshots", "purge"]);

    assert!(work.exists());
}

#[test]
fn a_database_that_is_open_without_locks_is_that_of_a_container_and_is_left_alone() {
    let sandbox = with_events(10);
    let before = fs::read(sandbox.path(DB)).unwrap();
    sandbox.write(format!("{DB}-shm"), "");
    let served = File::options().read(true).write(true).open(sandbox.path(DB)).unwrap();

    for pass in [&["clean"][..], &["clean", "--live"]] {
        sandbox.run(pass).exits_with(75);
    }

    drop(served);
    assert!(fs::read(sandbox.path(DB)).unwrap() == before);
    sandbox.run(&["clean"]).success().says("Redundant event log");
}

#[test]
fn a_restore_does_not_take_the_place_of_a_name_in_another_case() {
    let sandbox = Sandbox::empty();
    let recording = sandbox.write_aged(".gemini/antigravity/browser_recordings/a.webm", "archived", 99.0);
    let run = sandbox.json(&["clean", "--agent", "antigravity", "--media"])["run"].as_str().unwrap().to_owned();
    assert!(!recording.exists());
    let namesake = sandbox.write(".gemini/antigravity/browser_recordings/A.WEBM", "another");

    sandbox.run(&["restore", "--run", &run]).exits_with(1);

    assert_eq!(sandbox.read(namesake), "another");
}
