//! Where nothing tells whether a file is open, as on macOS.

use std::fs::File;
use std::io::Write;

use crate::support::transcripts::Rollout;
use crate::support::{DATA, Database, Generation, Sandbox};

#[test]
fn a_file_counts_as_open_until_a_day_after_its_last_write() {
    let sandbox = Sandbox::new();
    let [today, earlier] = [("tool_1", 0.5), ("tool_2", 1.5)]
        .map(|(name, days)| sandbox.write_aged(format!("{DATA}/tool-output/{name}"), "output", days));

    sandbox.run(&["clean", "--output-max-age", "2h"]).exits_with(75);

    assert!(today.exists() && !earlier.exists());
}

#[test]
fn the_newest_logs_are_cut_in_place_however_old_so_that_a_writer_goes_on() {
    let sandbox = Sandbox::new();
    let log =
        |day: u8| sandbox.write_aged(format!("{DATA}/log/2026-01-0{day}T000000.log"), "old\n", f64::from(99 - day));
    let [oldest, _, newest] = [1, 2, 3].map(log);
    let mut writer = File::options().append(true).open(&newest).unwrap();

    sandbox.run(&["clean"]).success();

    writer.write_all(b"new\n").unwrap();
    assert_eq!((oldest.exists(), sandbox.read(newest)), (false, "new\n".into()));
}

#[test]
fn no_rollout_changes_while_a_codex_runs() {
    let (sandbox, rollout) = (Sandbox::empty(), Rollout::new(1).compacted());
    rollout.write(&sandbox, 9.0);
    sandbox.write(".codex/thread-writer-locks/.coordination.lock", "");
    let codex = Database::create(&sandbox.path(".codex/logs_2.sqlite"), Generation::V2);
    let clean = ["clean", "--agent", "codex", "--only", "database"];

    sandbox.run(&clean).exits_with(75).says("has to wait");

    assert_eq!(sandbox.read(rollout.name()), rollout.text);
    drop(codex);
    sandbox.run(&clean).success().says("Compress old sessions");
}
