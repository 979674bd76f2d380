//! A link into a volume that is not mounted is named as that, and nothing is written in its place.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{BINARY, DATA, DB, Generation, Sandbox};

const NAMED: &str = "volume/files, which is not there";

/// The mount point is there and empty, so the link's target could be created.
fn link_into_the_volume(sandbox: &Sandbox, link: &str) {
    fs::create_dir(sandbox.outside("volume")).unwrap();
    let link = sandbox.path(link);
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink(sandbox.outside("volume/files"), link).unwrap();
}

fn everything_in(sandbox: &Sandbox) -> Vec<std::path::PathBuf> {
    let all = walkdir::WalkDir::new(sandbox.outside("")).sort_by_file_name();
    all.into_iter().map(|entry| entry.unwrap().into_path()).collect()
}

#[test]
fn every_command_names_a_dead_link_on_the_way_to_the_data_and_creates_nothing() {
    for link in [DATA, ".local/share", ".local"] {
        let sandbox = Sandbox::empty();
        link_into_the_volume(&sandbox, link);
        let before = everything_in(&sandbox);

        for command in [&["clean"][..], &["clean", "--agent=all"], &["scan"], &["doctor"], &["doctor", "--repair"]] {
            sandbox.run(command).exits_with(1).says(&format!("{link} is a link to")).says(NAMED);
        }
        for command in
            [&["sessions"][..], &["search", "word"], &["show", "ses_1"], &["backup", "backups"], &["delete", "ses_1"]]
        {
            sandbox.run(command).says(NAMED);
        }
        sandbox.run(&["run", "--", BINARY, "--version"]).success().says(NAMED);

        assert_eq!(everything_in(&sandbox), before, "{link}");
    }
}

#[test]
fn a_dead_link_to_the_config_is_named_and_the_database_is_still_cleaned() {
    for link in [".config/opencode", ".config"] {
        let sandbox = Sandbox::empty();
        sandbox.create_database(Generation::V1_19).session("ses_1", "One", 1.0).turns(3);
        link_into_the_volume(&sandbox, link);

        sandbox.run(&["clean"]).success().says(&format!("{link} is a link to")).says(NAMED);

        assert_eq!(sandbox.database().number("SELECT count(*) FROM event"), 1);
        assert_eq!(sandbox.names(sandbox.outside("volume")), [""; 0]);
    }
}

#[test]
fn a_database_behind_a_dead_link_is_named_and_no_restore_creates_it() {
    let source = Sandbox::new();
    source.create_database(Generation::V1_19).session("ses_1", "One", 1.0).turns(1);
    let backup = source.path(DB).display().to_string();
    for (link, database) in [(DB, DB), ("mine.db", "mine.db"), ("disk", "disk/mine.db")] {
        let sandbox = Sandbox::new();
        link_into_the_volume(&sandbox, link);
        let flag = format!("--db={}", sandbox.path(database).display());
        let flags = if database == DB { vec![] } else { vec![flag.as_str()] };

        for command in [&["clean"][..], &["doctor"], &["restore", "--backup", &backup]] {
            sandbox.run(&[command, &flags].concat()).exits_with(1).says(NAMED);
        }

        assert!(sandbox.path(link).is_symlink());
        assert_eq!(sandbox.names(sandbox.outside("volume")), [""; 0]);
    }
}

#[test]
fn so_is_a_home_or_another_agents_folder() {
    let sandbox = Sandbox::new();
    link_into_the_volume(&sandbox, ".codex");
    sandbox.run(&["clean", "--agent=all"]).exits_with(1).says(NAMED);

    let mut command = sandbox.bare_command(BINARY);
    sandbox.output_of(command.args(["clean", "--home"]).arg(sandbox.path(".codex"))).exits_with(1).says(NAMED);
}
