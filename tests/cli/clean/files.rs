//! Logs, tool output, snapshot stores and caches.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
#[cfg(unix)]
use std::os::unix::ffi::OsStrExt;
#[cfg(unix)]
use std::os::unix::fs::symlink;

use crate::support::{DATA, Generation, Sandbox, actions, set_age, system};

fn in_data(path: &str) -> String {
    format!("{DATA}/{path}")
}

fn lines(count: usize) -> String {
    (0..count).map(|line| format!("level=INFO line={line:08}\n")).collect()
}

fn unpacked(sandbox: &Sandbox, log: &str) -> String {
    let file = File::open(sandbox.path(in_data("log")).join(log)).unwrap();
    String::from_utf8(zstd::decode_all(file).unwrap()).unwrap()
}

fn with_a_session() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.create_database(Generation::V1_3).session("ses_a", "Refactor", 1.0).turns(1);
    sandbox
}

#[test]
#[cfg(any(linux, windows))]
fn timestamped_logs_rotate_by_age_and_count_and_are_compressed() {
    let sandbox = Sandbox::new();
    for (day, age) in [(1, 20.0), (2, 4.0), (3, 3.0), (4, 2.0), (5, 1.0)] {
        sandbox.write_aged(in_data(&format!("log/2026-01-0{day}T000000.log")), lines(1000), age);
    }
    sandbox.write_aged(in_data("log/notes.log"), "not OpenCode's", 99.0);

    sandbox.list_each();
    insta::assert_snapshot!(sandbox.run(&["clean", "--log-keep", "3"]).shown());

    let left = ["2026-01-03T000000.log.zst", "2026-01-04T000000.log.zst", "2026-01-05T000000.log", "notes.log"];
    assert_eq!(sandbox.names(in_data("log")), left);
    assert_eq!(unpacked(&sandbox, left[0]), lines(1000));
    sandbox.run(&["clean", "--log-keep", "3"]).success().says("Nothing to clean.");
    let expired = sandbox.json(&["clean", "--log-max-age", "60h"]);
    assert_eq!(actions(&expired), [format!("remove {DATA}/log/{}", left[0])], "compressing keeps a log's age");
}

#[test]
#[cfg(any(linux, windows))]
fn logs_fit_their_total_size() {
    let sandbox = Sandbox::new();
    for day in 1..=5 {
        let noise: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(40_000).collect();
        sandbox.write_aged(in_data(&format!("log/2026-01-0{day}T000000.log")), noise, f64::from(6 - day));
    }

    sandbox.run(&["clean", "--log-max-size", "100kB"]).success();

    assert_eq!(sandbox.names(in_data("log")), ["2026-01-04T000000.log.zst", "2026-01-05T000000.log"]);
}

#[test]
fn an_open_log_is_copied_and_truncated_and_its_writer_goes_on() {
    for name in ["opencode.log", "2026-01-01T000000.log"] {
        let sandbox = Sandbox::new();
        let log = sandbox.write(in_data(&format!("log/{name}")), lines(10_000));
        let mut writer = File::options().append(true).open(&log).unwrap();

        sandbox.run(&["clean", "--log-max-size", "100kB"]).success();

        writer.write_all(b"later\n").unwrap();
        assert_eq!(fs::read_to_string(&log).unwrap(), "later\n");
        let rotated = sandbox.names(in_data("log")).into_iter().find(|name| name.ends_with(".zst")).unwrap();
        let kept = unpacked(&sandbox, &rotated);
        assert!(kept.starts_with("level=") && lines(10_000).ends_with(&kept) && kept.len() > 49_000);
    }
}

#[test]
fn a_70_gb_log_is_capped_by_its_end_and_only_real_bytes_count() {
    let sandbox = Sandbox::new();
    let log = sandbox.write(in_data("log/opencode.log"), "");
    system::write_at(&log, lines(80_000).as_bytes(), 70_000_000_000);

    let pass = sandbox.json(&["clean", "--log-max-size", "1MB"]);

    assert!((1_000_000..3_000_000).contains(&pass["freed_bytes"].as_u64().unwrap()));
    assert_eq!(fs::metadata(log).unwrap().len(), 0);
    assert!(unpacked(&sandbox, &sandbox.names(in_data("log"))[0]).ends_with("line=00079999\n"));
}

#[test]
fn the_single_log_rotates_once_its_first_line_is_old() {
    let sandbox = Sandbox::new();
    let text = "timestamp=2020-01-01T00:00:00.000Z level=INFO\n";
    sandbox.write(in_data("log/opencode.log"), text);

    sandbox.list_each().run(&["clean"]).success().says("began more than 14d ago");

    assert_eq!(unpacked(&sandbox, &sandbox.names(in_data("log"))[0]), text);
}

#[test]
#[cfg(any(linux, windows))]
fn output_goes_by_age_and_then_oldest_first_by_size() {
    let sandbox = Sandbox::new();
    let files = [
        ("tool-output/tool_expired", 1, 8.0),
        ("shell/app/sh_expired.out", 1, 8.0),
        ("tool-output/tool_third", 40_000, 3.0),
        ("shell/app/sh_second.out", 40_000, 2.0),
        ("tool-output/tool_first", 40_000, 1.0),
        ("tool-output/tool_giant", 200_000, 1.5),
        ("tool-output/mine.txt", 1, 99.0),
    ];
    for (path, size, days) in files {
        sandbox.write_aged(in_data(path), "x".repeat(size), days);
    }

    sandbox.run(&["clean", "--output-max-size", "100kB"]).success();

    assert_eq!(sandbox.names(in_data("tool-output")), ["mine.txt", "tool_first"]);
    assert_eq!(sandbox.names(in_data("shell/app")), ["sh_second.out"]);
}

#[test]
fn many_files_make_one_action() {
    let sandbox = Sandbox::new();
    (0..150).for_each(|number| drop(sandbox.write_aged(in_data(&format!("tool-output/tool_{number}")), "x", 9.0)));

    assert_eq!(actions(&sandbox.json(&["clean"])), [format!("remove {DATA}/tool-output")]);
    assert!(sandbox.names(in_data("tool-output")).is_empty());
}

#[test]
fn a_store_or_a_diff_goes_only_if_no_session_anywhere_needs_it() {
    let sandbox = with_a_session();
    for (file, project) in [("opencode-dev.db", "channel"), ("mine.db", "unnamed")] {
        let database = crate::support::Database::create(&sandbox.path(in_data(file)), Generation::V2);
        database
            .session(&format!("ses_{project}"), "", 1.0)
            .set("version", "0.0.0-dev-202601051200")
            .set("project_id", project);
    }
    sandbox.write(in_data("storage/session/legacy/ses_legacy.json"), "{}");
    for name in ["app", "channel", "unnamed", "legacy", "gone"] {
        sandbox.write(in_data(&format!("snapshot/{name}/HEAD")), "ref");
        sandbox.write(in_data(&format!("storage/session_diff/ses_{}.json", name.replace("app", "a"))), "[]");
    }
    sandbox.age(DATA, 40.0);
    let nested = format!("snapshot/app/{}/objects/pack", "a".repeat(40));
    for (name, days) in [("tmp_pack_old", 1.0), ("tmp_pack_new", 0.0), ("pack-1.pack", 99.0)] {
        sandbox.write_aged(in_data(&format!("{nested}/{name}")), "x", days);
    }

    // With snapshots off, a store that is in use would go too, at this age.
    sandbox.write(crate::support::CONFIG, r#"{"snapshot": true}"#);

    let removed = actions(&sandbox.json(&["clean"]));

    let expected = [
        format!("remove {DATA}/{nested}/tmp_pack_old"),
        format!("remove {DATA}/storage/session_diff/ses_gone.json"),
        format!("remove-store {DATA}/snapshot/gone"),
    ];
    assert_eq!(removed, expected);
    assert_eq!(sandbox.names(in_data("snapshot")), ["app", "channel", "legacy", "unnamed"]);
}

#[test]
fn nothing_is_an_orphan_while_a_database_is_unreadable_or_there_is_none() {
    for has_broken_database in [true, false] {
        let sandbox = if has_broken_database { with_a_session() } else { Sandbox::new() };
        if has_broken_database {
            sandbox.write(in_data("opencode-dev.db"), "garbage ".repeat(1000));
        }
        sandbox.write(in_data("snapshot/other/HEAD"), "ref");
        sandbox.write(in_data("storage/session_diff/ses_other.json"), "[]");
        sandbox.age(DATA, 40.0);
        let files = sandbox.files();

        sandbox.run(&["clean", "--snapshots", "purge"]).exits_with(has_broken_database.into());

        let after = sandbox.files();
        assert!(files.iter().all(|(path, contents)| after.get(path) == Some(contents)));
    }
}

#[test]
#[cfg(any(linux, windows))]
fn caches_go_only_when_asked_and_hard_links_free_nothing() {
    let sandbox = Sandbox::new();
    let needed = [
        ".cache/opencode/version",
        ".cache/opencode/packages/p/index.js",
        ".config/opencode/node_modules/m.js",
        ".bun/bin/bun",
    ];
    needed.iter().for_each(|path| drop(sandbox.write(path, "x".repeat(500_000))));
    sandbox.write(".npm/_cacache/content/a", "x".repeat(100_000));
    fs::create_dir_all(sandbox.path(".bun/install/cache")).unwrap();
    fs::hard_link(sandbox.path(needed[2]), sandbox.path(".bun/install/cache/m.js")).unwrap();
    for name in [".fcf5f4fcf7eebd73-00000000.so", ".bun-0-89812e6e6a68aaeb.so", "mine.so"] {
        fs::write(sandbox.outside("tmp").join(name), "x").unwrap();
    }
    sandbox.run(&["clean", "--tmp-dir", "tmp"]).success().says("Nothing to clean.");

    let predicted = sandbox.json(&["clean", "--caches", "--tmp-dir", "tmp", "--dry-run"])["freed_bytes"].clone();
    let freed = sandbox.json(&["clean", "--caches", "--tmp-dir", "tmp"])["freed_bytes"].clone();

    assert_eq!(freed, predicted);
    assert!((100_000..200_000).contains(&freed.as_u64().unwrap()));
    assert!(needed.iter().all(|path| sandbox.has(path)) && !sandbox.has(".npm/_cacache"));
    assert_eq!(sandbox.names("../tmp"), [".bun-0-89812e6e6a68aaeb.so", "mine.so"]);
}

#[test]
#[cfg(unix)]
fn links_fifos_and_odd_names_lead_nowhere_and_hang_nothing() {
    let sandbox = with_a_session();
    let outside = sandbox.write_aged("../elsewhere/tool_precious", "mine", 99.0);
    sandbox.write_aged("../elsewhere/opencode.log", "mine", 99.0);
    sandbox.write_aged("../elsewhere/sh_1.out", "mine", 99.0);
    sandbox.write(in_data("snapshot/gone/HEAD"), "ref");
    // APFS takes only UTF-8.
    let name: &[u8] = if cfg!(target_os = "macos") { b"tool_\x1b[2J\n" } else { b"tool_\xff\x1b[2J\n" };
    let odd = sandbox.path(in_data("tool-output")).join(OsStr::from_bytes(name));
    sandbox.write_aged(&odd, "x", 9.0);
    fs::create_dir(sandbox.path(in_data("shell"))).unwrap();
    for link in ["log", "shell/app", "snapshot/linked", "snapshot/gone/objects"] {
        symlink(outside.parent().unwrap(), sandbox.path(in_data(link))).unwrap();
    }
    symlink(&outside, sandbox.path(in_data("tool-output/tool_link"))).unwrap();
    for fifo in ["tool-output/tool_fifo", "snapshot/gone/fifo", "opencode-pipe.db"] {
        system::make_fifo(&sandbox.path(in_data(fifo)));
    }

    sandbox.age(in_data("snapshot"), 40.0);
    sandbox.run(&["scan"]).exits_with(1).says("opencode-pipe.db is left as it is: not a regular file");
    fs::remove_file(sandbox.path(in_data("opencode-pipe.db"))).unwrap();
    let output = sandbox.list_each().run(&["clean"]).success().says(r"\u{1b}[2J\n");

    assert!(!output.stdout.contains('\x1b') && !odd.exists() && !sandbox.has(in_data("snapshot/gone")));
    assert_eq!(sandbox.names("../elsewhere"), ["opencode.log", "sh_1.out", "tool_precious"]);
    assert!(fs::read_dir(outside.parent().unwrap()).unwrap().all(|file| file.unwrap().metadata().unwrap().len() == 4));
}

#[test]
#[cfg(any(linux, windows))]
fn only_and_skip_choose_the_areas() {
    let sandbox = Sandbox::new();
    let log = sandbox.write(in_data("log/2026-01-01T000000.log"), "x");
    set_age(&log, 99.0);
    sandbox.write_aged(in_data("tool-output/tool_1"), "x", 99.0);
    let planned = |flags: &[&str]| actions(&sandbox.json(&[&["clean", "--dry-run"], flags].concat()));

    assert_eq!(planned(&["--only", "output,config"]), [format!("remove {DATA}/tool-output/tool_1")]);
    assert_eq!(planned(&["--skip", "output"]), [format!("remove {DATA}/log/2026-01-01T000000.log")]);
}
