//! What `scan` and a dry run say would be freed is within a tenth of what is then freed.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::damage::finish_import;
use crate::support::{DATA, Generation, Sandbox};

/// Hexadecimal digits, which compress to about half.
fn noise(seed: usize, bytes: usize) -> String {
    let mut state = seed as u64 + 1;
    let mut text = String::new();
    while text.len() < bytes {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        write!(text, "{:08x}", state >> 32).unwrap();
    }
    text
}

/// Each rule takes another kind of content here: a trim many small rows, a strip copies that compress to nearly
/// nothing, and a deletion also the results of tools, which hardly compress.
fn mixed_home(generation: Generation) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(generation);
    database.execute("BEGIN");
    for number in 0..20 {
        let session = database.session(&format!("ses_{number:02}"), "", 195.0 - 10.0 * number as f64);
        let edit = |output: String| {
            let copy = "fn main() {}\n".repeat(2000);
            let metadata = json!({ "filediff": { "before": copy, "after": copy } });
            let call =
                json!({ "type": "tool", "state": { "status": "completed", "output": output, "metadata": metadata } });
            session.reply("", std::slice::from_ref(&call), json!([call]));
        };
        edit("Done".into());
        for _ in 0..60 {
            session.turn("Go on");
        }
        session.compact(None);
        edit(noise(number, 60_000));
    }
    database.execute("COMMIT");
    if generation == Generation::Upgraded {
        finish_import(&database);
    }
    sandbox
}

fn bytes(figure: &Value) -> u64 {
    figure.as_u64().unwrap()
}

/// Cleans with these flags, and compares the result with the dry run, and with `scan`'s offer of the last flag.
#[track_caller]
fn assert_true_estimates(sandbox: &Sandbox, flags: &str) {
    let words: Vec<&str> = flags.split_whitespace().collect();
    let mut estimates = vec![bytes(&sandbox.json(&[&["clean", "--dry-run"], &words[..]].concat())["freed_bytes"])];
    if let Some(last) = words.iter().rposition(|word| word.starts_with("--")) {
        let scan = sandbox.json(&[&["scan"], &words[..last]].concat());
        let offer = scan["options"].as_array().unwrap().iter().find(|offer| offer["flags"] == words[last..].join(" "));
        estimates.push(bytes(&scan["reclaimable_bytes"]) + bytes(&offer.unwrap()["bytes"]));
    } else {
        estimates.push(bytes(&sandbox.json(&["scan"])["reclaimable_bytes"]));
    }

    let freed = bytes(&sandbox.json(&[&["clean"], &words[..]].concat())["freed_bytes"]);

    assert!(freed > 400_000, "{flags} frees only {freed}");
    let are_close = estimates.iter().all(|estimate| estimate.abs_diff(freed) <= freed / 10);
    assert!(are_close, "{flags} frees {freed}, not {estimates:?}");
}

#[test]
fn for_each_rule_and_for_rules_together() {
    let rules = [
        "--trim-compacted",
        "--max-diff-size 10kB",
        "--older-than 90d",
        "--max-diff-size 10kB --trim-compacted",
        "--older-than 150d --trim-compacted --max-diff-size 10kB",
    ];
    let (old, new) = rules.split_at(3);
    for (generation, rules) in [(Generation::V1_3, old), (Generation::V2, new)] {
        let home = mixed_home(generation);
        for flags in rules {
            assert_true_estimates(&home.cloned(), flags);
        }
    }
}

#[test]
fn for_a_deletion_with_the_events_and_the_files_that_go_too() {
    let sandbox = mixed_home(Generation::V1_19);
    sandbox.write(format!("{DATA}/storage/session_diff/ses_00.json"), "patch ".repeat(500_000));

    assert_true_estimates(&sandbox, "--older-than 90d");
}

#[test]
fn for_old_copies_of_which_a_trim_takes_a_part_anyway() {
    assert_true_estimates(&mixed_home(Generation::Upgraded), "--trim-compacted --drop-imported");
}

#[test]
fn for_less_than_a_tenth_of_a_file_that_was_never_rebuilt() {
    let sandbox = mixed_home(Generation::V2);
    sandbox.database().session("ses_large", "", 0.0).turn(&"x".repeat(25_000_000));

    assert_true_estimates(&sandbox, "--max-diff-size 10kB");
}

#[test]
fn for_the_room_that_rows_have_left_in_their_pages() {
    let sandbox = mixed_home(Generation::V1_3);
    let database = sandbox.database();
    database.session("ses_loose", "", 0.0).turns(500);
    database.execute("UPDATE part SET data = '{}' WHERE session_id = 'ses_loose' AND rowid % 4 < 2");
    drop(database);

    assert_true_estimates(&sandbox, "--trim-compacted");
}

#[test]
fn for_a_wal_that_was_left_behind_with_or_without_other_work() {
    let sandbox = mixed_home(Generation::V1_3);
    let database = sandbox.database();
    database.execute("PRAGMA wal_autocheckpoint = 0");
    // Each new session makes the file grow, and each update only repeats a page.
    database.session("ses_late", "", 0.0).turn(&noise(0, 1_000_000));
    for number in 0..600 {
        database.execute(&format!("UPDATE session SET title = '{number}' WHERE id = 'ses_late'"));
    }

    for flags in ["", "--trim-compacted"] {
        assert_true_estimates(&sandbox.cloned(), flags);
    }
}

#[test]
fn for_logs_that_are_compressed() {
    let sandbox = Sandbox::new();
    for day in 1..=4 {
        let lines: String = (0..20_000).map(|line| format!("INFO request {} done\n", noise(line, 8))).collect();
        sandbox.write_aged(format!("{DATA}/log/2026-01-0{day}T100000.log"), lines, f64::from(6 - day));
    }

    assert_true_estimates(&sandbox, "");
}

#[test]
fn for_small_file_copies_without_which_more_rows_share_a_page() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_3);
    database.execute("BEGIN");
    for number in 0..10 {
        let state = json!({ "status": "completed", "output": "Done", "metadata": { "diff": "+".repeat(2100) } });
        let calls = vec![json!({ "type": "tool", "state": state }); 100];
        database.session(&format!("ses_{number}"), "", 5.0).reply("", &calls, json!([]));
    }
    database.execute("COMMIT");
    drop(database);

    let estimate = bytes(&sandbox.json(&["clean", "--max-diff-size=1kB", "--dry-run"])["freed_bytes"]);
    let freed = bytes(&sandbox.json(&["clean", "--max-diff-size=1kB"])["freed_bytes"]);

    assert!(freed > 3_000_000 && estimate.abs_diff(freed) <= freed / 10, "it frees {freed}, not {estimate}");
}
