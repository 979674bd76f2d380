//! Every path that the user names.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;

use crate::support::events::with_events;
use crate::support::old_sessions::{OLDER, and, with_old};
use crate::support::{ARCHIVE, CONFIG, DATA, DB, Database, Generation, PINS, system};

#[test]
fn nothing_that_it_writes_takes_the_place_of_an_agents_file_or_of_the_way_back() {
    let sandbox = with_old(Generation::V1_19, &["ses_old"]);
    sandbox.run(&and(&OLDER, &["--backup-dir=backups"])).success();
    #[cfg(unix)]
    symlink(sandbox.path(DB), sandbox.outside("link")).unwrap();
    fs::hard_link(sandbox.path(CONFIG), sandbox.outside("second name")).unwrap();
    #[cfg(unix)]
    symlink(sandbox.write("dotfiles/opencode.jsonc", "{}"), sandbox.path(".config/opencode/opencode.jsonc")).unwrap();
    let taken = [
        sandbox.path(DB),
        sandbox.path(format!("{DB}-wal")),
        sandbox.path(format!("{DATA}/../opencode/auth.json")),
        #[cfg(unix)]
        sandbox.path("dotfiles/opencode.jsonc"),
        sandbox.write(PINS, r#"{"pinned":[]}"#),
        sandbox.write(".claude.json", "{}"),
        sandbox.write(".codex/history.jsonl", "{}"),
        #[cfg(unix)]
        sandbox.outside("link"),
        sandbox.outside("second name"),
        sandbox.ending_in(ARCHIVE, ".zst").remove(0),
        sandbox.ending_in("../backups", ".backup").remove(0),
    ];
    let files = sandbox.files();

    for path in taken.iter().map(|path| path.to_str().unwrap()) {
        for command in [&["scan", "--html"][..], &["export", "ses_new", "-o"], &["watch", "--metrics-file"]] {
            sandbox.run(&and(command, &[path])).exits_with(2);
        }
    }

    assert!(sandbox.files() == files);
    for _ in 0..2 {
        sandbox.run(&["scan", "--html", &format!("home/{DATA}/report.html")]).success();
    }
}

#[test]
fn no_rule_removes_a_folder_that_holds_an_archive_or_a_backup() {
    let store = format!("{DATA}/snapshot/mine");
    for (flag, folder) in
        [("archive", ".npm/_cacache/deep/er"), ("backup", ".claude/paste-cache/copies"), ("archive", &store)]
    {
        let sandbox = with_old(Generation::V1_19, &["ses_old"]);
        sandbox.run(&and(&OLDER, &[&format!("--{flag}-dir=~/{folder}")])).success();
        let kept = sandbox.names(folder);
        sandbox.age(".", 100.0);

        sandbox.run(&["clean", "--caches", "--agent=all"]).success().says("it holds an archive or a backup");

        assert!(!kept.is_empty() && sandbox.names(folder) == kept);
    }
}

#[test]
fn nor_the_files_of_one_that_lie_among_logs() {
    let sandbox = with_old(Generation::V1_19, &["ses_old"]);
    sandbox.run(&and(&OLDER, &["--archive-dir=~/.claude/debug", "--backup-dir=~/.claude/debug"])).success();
    sandbox.age(".claude", 100.0);

    sandbox.run(&["clean", "--agent=claude"]).success().says("it is part of an archive, or a backup");

    assert_eq!(sandbox.names(".claude/debug").len(), 3);
}

#[test]
fn a_clones_backup_does_not_replace_the_sessions_of_its_sibling() {
    let home = with_old(Generation::V1_19, &["ses_old"]);
    let sibling = home.cloned();
    sibling.database().session("ses_own", "", 0.0).turns(1);
    sibling.run(&["clean"]).success();
    home.run(&["clean", "--backup-dir=backups"]).success();

    let backup = format!("--backup={}", home.ending_in("../backups", ".backup")[0].display());
    sibling.run(&["restore", &backup]).exits_with(1).says("lacks 1 session");

    assert_eq!(sibling.database().session_ids().len(), 3);
}

#[test]
fn a_backup_goes_back_only_to_its_own_database() {
    let sandbox = with_old(Generation::V1_19, &["ses_old"]);
    let extra = sandbox.outside("other/work.db");
    Database::create(&extra, Generation::V1_19).session("ses_extra", "", 1.0).turns(1);
    let with_extra = |arguments: &[&str]| sandbox.output_of(sandbox.command(arguments).env("JANITOR_DB", &extra));
    with_extra(&and(&OLDER, &["--backup-dir=backups"])).success();
    let backup = sandbox.ending_in("../backups", ".backup").remove(0);
    fs::copy(&backup, sandbox.outside("renamed")).unwrap();

    with_extra(&["restore", "--backup=renamed"]).exits_with(1).says("seems to be of another database");
    with_extra(&["restore", "--backup", backup.to_str().unwrap()]).success();

    assert_eq!(Database::open(&extra).session_ids(), ["ses_extra"]);
    assert_eq!(sandbox.database().session_ids(), ["ses_new", "ses_old"]);
}

#[test]
fn a_leading_tilde_is_the_home_in_every_path() {
    let sandbox = with_old(Generation::V1_19, &["ses_old"]);
    let variables = ["ARCHIVE", "BACKUP", "SCRATCH"].map(|name| (format!("JANITOR_{name}_DIR"), format!("~/{name}")));

    sandbox.output_of(sandbox.command(&OLDER).envs(variables).env(system::HOME, sandbox.outside("tmp"))).success();
    sandbox.run(&["export", "ses_old", "--archive-dir=~/ARCHIVE", "--output=~/old.json"]).success();

    assert!(["ARCHIVE", "BACKUP", "old.json"].iter().all(|name| sandbox.has(name)) && !sandbox.outside("~").exists());
    sandbox.run(&["clean", "--archive-dir=~someone/archive"]).exits_with(2).says("another user's home");
    let mut bare = sandbox.bare_command(crate::support::BINARY);
    sandbox.output_of(bare.args(["sessions", "--home=~/home"]).env(system::HOME, sandbox.outside(""))).says("ses_new");
}

#[test]
fn an_output_file_never_replaces_the_database() {
    let sandbox = with_events(1);
    let (files, database) = (sandbox.files(), format!("home/{DB}"));

    sandbox.run(&["export", "ses_a", "-o", &database]).exits_with(2).says("is not overwritten");
    sandbox.run(&["scan", "--html", &database]).exits_with(2).says("is not overwritten");

    assert!(sandbox.files() == files);
}
