//! No cap takes what is from the last day. `tests/faults/test_full_disk.py` has the exception.

use std::fs;

use crate::support::old_sessions::{OLDER, with_old};
use crate::support::{ARCHIVE, DATA, Generation, Sandbox};

const HOUR: f64 = 1.0 / 24.0;

/// Each agent, one of its folders of logs, and how the names in that end.
const LOGS: [(&str, &str, &str); 5] = [
    ("opencode", ".local/share/opencode/log", "heapsnapshot"),
    ("opencode", ".local/share/opencode/log/direct", "jsonl"),
    ("claude", ".claude/debug", "txt"),
    ("codex", ".codex/log", "log"),
    ("antigravity", ".gemini/antigravity/crashes", "log"),
];

#[test]
#[cfg(any(linux, windows))]
fn logs_and_dumps_outlast_their_caps_for_a_day() {
    for (agent, folder, ending) in LOGS {
        for (flag, value) in [("--log-keep", "2"), ("--log-max-size", "7kB")] {
            let sandbox = Sandbox::new();
            for hours in [1, 2, 3, 23, 25] {
                sandbox.write_aged(format!("{folder}/{hours}.{ending}"), "x".repeat(3000), f64::from(hours) * HOUR);
            }

            let pass = sandbox.run(&["clean", "--agent", agent, flag, value]).success();

            assert_eq!(sandbox.names(folder), [1, 2, 23, 3].map(|hours| format!("{hours}.{ending}")), "{flag}");
            pass.says(&format!("note: {flag} ")).says("logs: keeping 2 files (6 kB) from the last day");
        }
    }
}

#[test]
#[cfg(any(linux, windows))]
fn a_heap_dump_over_the_whole_cap_stays_whole_and_pushes_out_nothing() {
    let sandbox = Sandbox::new();
    let dump = sandbox.write(format!("{DATA}/log/heap-2.heapsnapshot"), "x".repeat(90_000));
    let earlier = sandbox.write_aged(format!("{DATA}/log/heap-1.heapsnapshot"), "x", 3.0);

    sandbox.run(&["clean", "--log-max-size=50kB"]).success().says("keeping 1 file (90 kB) from the last day");

    assert_eq!(fs::metadata(&dump).unwrap().len(), 90_000);
    assert!(earlier.exists());
    sandbox.age(format!("{DATA}/log"), 2.0);
    sandbox.run(&["clean", "--log-max-size=50kB"]).success();
    assert!(!dump.exists());
}

#[test]
fn the_huge_log_of_a_crash_keeps_its_end_behind_newer_logs_that_take_all_the_room() {
    let sandbox = Sandbox::new();
    let lines: String = (0..20_000).map(|number| format!("line {number}\n")).collect();
    let crash = sandbox.write_aged(format!("{DATA}/log/2026-01-01T000000.log"), &lines, 2.0 * HOUR);
    let restart = sandbox.write_aged(format!("{DATA}/log/2026-01-01T010000.log"), "x".repeat(20_000), HOUR);

    for _ in 0..2 {
        sandbox.run(&["clean", "--log-max-size=20kB", "--log-keep=1"]).success();
    }

    let copies = sandbox.ending_in(format!("{DATA}/log"), ".zst");
    let copy = copies.iter().find(|copy| copy.to_string_lossy().contains("T000000")).unwrap();
    let end = String::from_utf8(zstd::decode_all(fs::File::open(copy).unwrap()).unwrap()).unwrap();
    assert!(end.len() > 9000 && lines.ends_with(&end));
    assert_eq!(fs::metadata(crash).unwrap().len(), 0);
    assert!(restart.exists() || copies.len() == 2, "the newer log is there, plain or compressed");
}

#[test]
#[cfg(any(linux, windows))]
fn output_outlasts_its_cap_for_a_day_but_not_a_shorter_age() {
    let folders = [("opencode", ".local/share/opencode/tool-output"), ("claude", ".claude/paste-cache")];
    for (agent, folder) in folders {
        let sandbox = Sandbox::new();
        for hours in [1, 3, 25] {
            sandbox.write_aged(format!("{folder}/tool_{hours}"), "x".repeat(40_000), f64::from(hours) * HOUR);
        }

        let pass = sandbox.run(&["clean", "--agent", agent, "--output-max-size=50kB"]).success();

        pass.says("note: --output-max-size").says("keeping 1 file");
        assert_eq!(sandbox.names(folder), ["tool_1", "tool_3"]);
        sandbox.run(&["clean", "--agent", agent, "--output-max-age=2h"]).success();
        assert_eq!(sandbox.names(folder), ["tool_1"]);
    }
}

#[test]
fn the_archive_of_the_pass_before_outlasts_its_cap_for_a_day() {
    let sandbox = with_old(Generation::V1_19, &["ses_old"]);
    sandbox.run(&OLDER).success();

    sandbox.run(&["clean", "--archive-max-size=1B"]).success().says("is exceeded by the archive: keeping 1 file");

    assert_eq!(sandbox.ending_in(ARCHIVE, ".zst").len(), 1);
    sandbox.age(ARCHIVE, 25.0 * HOUR);
    sandbox.run(&["clean", "--archive-max-size=1B"]).success().says("Old archives");
    assert!(sandbox.ending_in(ARCHIVE, ".zst").is_empty());
}

#[test]
fn a_budget_leaves_each_family_that_was_used_in_the_last_day() {
    for generation in [Generation::V1_19, Generation::V2] {
        let sandbox = with_old(generation, &["ses_old", "ses_parent"]);
        let database = sandbox.database();
        database.session("ses_child", "", 2.0 * HOUR).set("parent_id", "ses_parent").turns(1);
        database.session("ses_today", "", 23.0 * HOUR).turns(1);
        database.session("ses_yesterday", "", 25.0 * HOUR).turns(1);
        drop(database);

        sandbox.run(&["clean", "--max-size=1kB"]).success().says("keeping 2 sessions used in the last day");

        assert_eq!(sandbox.database().session_ids(), ["ses_child", "ses_new", "ses_parent", "ses_today"]);
    }
}
