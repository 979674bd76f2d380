//! No silent miss.

use crate::support::transcripts::{Rollout, uuid};
use crate::support::{DATA, Sandbox};

const NOTE: &str = "beyond every rule";

fn put(sandbox: &Sandbox, name: &str, megabytes: usize, days: f64) {
    sandbox.write_aged(name, vec![b'x'; megabytes * 1_000_000], days);
}

#[test]
fn scan_and_a_pass_that_frees_little_name_the_largest_parts_and_say_why_they_stay() {
    let sandbox = Sandbox::new();
    Rollout::new(1).turn("one").write(&sandbox, 1.0);
    for (name, size) in [("worktrees/a/file", 30), ("novelty/file", 20), (".tmp/marketplaces/team/pack", 5), ("x", 1)] {
        put(&sandbox, &format!(".codex/{name}"), size, 90.0);
    }
    put(&sandbox, ".codex/.tmp/marketplaces/marketplace-backup-Aa1/pack", 8, 90.0);

    insta::assert_snapshot!(sandbox.run(&["clean", "--agent=codex"]).success().shown());

    for command in [&["scan"][..], &["clean", "--agent=all", "--dry-run"], &["clean", "--agent=codex", "--json"]] {
        sandbox.run(command).success().says(NOTE).says(".codex/worktrees (30.0 MB), which may hold uncommitted work");
    }
    assert!(!sandbox.run(&["clean"]).success().stderr.contains(NOTE), "the pass was not over Codex");
}

#[test]
fn a_pass_that_frees_more_says_nothing_and_the_next_names_what_is_no_log() {
    let sandbox = Sandbox::new();
    put(&sandbox, &format!("{DATA}/log/core.bin"), 51, 90.0);
    put(&sandbox, &format!("{DATA}/log/heap-1.heapsnapshot"), 52, 90.0);

    assert!(!sandbox.run(&["clean"]).success().stderr.contains(NOTE));

    sandbox.run(&["clean"]).success().says("log/core.bin (51.0 MB), which is not a log that this release knows");
}

#[test]
fn a_pass_points_to_caches_and_to_what_a_swept_session_has_left() {
    let sandbox = Sandbox::empty();
    put(&sandbox, ".codex/.tmp/marketplaces/.staging/marketplace-upgrade-a/pack", 51, 90.0);
    put(&sandbox, &format!(".claude/file-history/{}/a@v1", uuid(1)), 51, 90.0);
    sandbox.age(".", 90.0);

    let pass = sandbox.run(&["clean", "--agent=all"]).success().says("Codex has 51.0 MB of caches").says("--caches");
    pass.says("which belongs to a session whose transcript is not here");

    assert!(!sandbox.run(&["clean", "--agent=codex", "--caches", "--dry-run"]).success().stderr.contains("of caches"));
}

#[test]
fn a_small_part_and_the_users_own_projects_are_not_named() {
    let sandbox = Sandbox::new();
    put(&sandbox, &format!("{DATA}/worktree/a/file"), 5, 1.0);
    put(&sandbox, "projects/file", 51, 1.0);

    assert!(!sandbox.run(&["scan"]).success().stderr.contains(NOTE));
}
