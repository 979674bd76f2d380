//! One log policy for every agent.

use crate::support::folders::{bytes_below, left, noise};
use crate::support::transcripts::uuid;
use crate::support::{DATA, Sandbox};

const MCP: &str = cfg_select! {
    windows => "AppData/Local/claude-cli-nodejs/Cache/-work/mcp-logs-files",
    target_os = "macos" => "Library/Caches/claude-cli-nodejs/-work/mcp-logs-files",
    _ => ".cache/claude-cli-nodejs/-work/mcp-logs-files",
};

/// Each agent, one of its folders of logs, and how the names in that end.
const FOLDERS: [(&str, &str, &str); 5] = [
    ("claude", ".claude/debug", "txt"),
    ("claude", MCP, "jsonl"),
    ("codex", ".codex/log", "log"),
    ("antigravity", ".gemini/antigravity/log", "log"),
    ("opencode", ".local/share/opencode/log", "heapsnapshot"),
];

#[test]
fn age_count_and_bytes_hold_for_every_agent() {
    for (agent, folder, ending) in FOLDERS {
        for (limit, most_files) in [("--log-max-age=5d", 4), ("--log-keep=3", 5), ("--log-max-size=250kB", 5)] {
            let sandbox = Sandbox::new();
            for day in 1..9 {
                sandbox.write_aged(format!("{folder}/{day}.{ending}"), noise(day, 100_000), day as f64 + 0.5);
            }

            sandbox.run(&["clean", "--agent", agent, limit]).success();

            let (names, most_bytes) = (sandbox.names(folder), if limit.contains("size") { 250_000 } else { 500_000 });
            assert!(names.len() <= most_files && names[0].starts_with('1'), "{folder} {limit}: {names:?}");
            assert!(bytes_below(&sandbox, folder) <= most_bytes, "{folder} {limit}");
        }
    }
}

#[test]
fn a_log_that_may_be_open_is_cut_in_place_and_its_end_is_kept() {
    let lines: String = (0..20_000).map(|number| format!("line {number}\n")).collect();
    let (debug, channel) = (format!(".claude/debug/{}.txt", uuid(1)), format!("{DATA}/log/opencode-beta.log"));
    for (agent, name) in [("codex", ".codex/log/codex-tui.log"), ("claude", &debug), ("opencode", &channel)] {
        let sandbox = Sandbox::new();
        sandbox.write(".claude/sessions/1.json", r#"{"pid": 1}"#);
        let log = sandbox.write(name, &lines);
        let mut writer = std::fs::File::options().append(true).open(&log).unwrap();

        sandbox.run(&["clean", "--agent", agent, "--log-max-size=20kB"]).success();
        std::io::Write::write_all(&mut writer, b"goes on\n").unwrap();

        assert_eq!(sandbox.read(name), "goes on\n");
        let [kept] = &sandbox.ending_in(log.parent().unwrap(), ".zst")[..] else { panic!("no copy of {name}") };
        let kept = String::from_utf8(zstd::decode_all(&std::fs::read(kept).unwrap()[..]).unwrap()).unwrap();
        assert!(kept.starts_with("line ") && kept.len() > 9000 && lines.ends_with(&kept));
    }
}

#[test]
fn a_dump_does_not_push_out_the_logs_and_unknown_files_stay() {
    let (sandbox, folder) = (Sandbox::new(), format!("{DATA}/log"));
    let names = ["heap-1-20260105T100000000Z.heapsnapshot", "2026-03-01T093000.log", "notes.txt"];
    for (name, bytes, days) in [(names[0], 49_000, 2.0), (names[1], 2000, 3.0), (names[2], 100_000, 90.0)] {
        sandbox.write_aged(format!("{folder}/{name}"), "x".repeat(bytes), days);
    }

    sandbox.run(&["clean", "--log-max-size=50kB"]).success();

    assert_eq!(left(&sandbox, &folder, &names), names[1..]);
}

#[test]
#[cfg(any(linux, windows))]
fn a_session_that_begins_its_log_again_does_not_overwrite_the_compressed_one() {
    let sandbox = Sandbox::empty();
    sandbox.write_aged(".claude/debug/newest.txt", "x", 2.0);
    for (seed, days) in [(1, 5.0), (2, 4.0)] {
        sandbox.write_aged(".claude/debug/session.txt", noise(seed, 10_000), days);
        sandbox.run(&["clean", "--agent=claude"]).success();
    }
    assert_eq!(sandbox.ending_in(".claude/debug", ".zst").len(), 2);
}
