//! `scan`: what it shows, and that a pass frees what it promises.

use crate::support::events::with_events;
use crate::support::{DATA, Generation, Sandbox, system};

/// Sessions whose text packs to about half, the oldest from 100 days ago.
fn with_noise() -> Sandbox {
    let (sandbox, mut dice) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let database = sandbox.create_database(Generation::V1_19);
    for number in 0..10 {
        let session = database.session(&format!("ses_{number}"), "", f64::from(number) * 11.0);
        let mut turn = || session.turn(&String::from_iter((0..30_000).map(|_| dice.digit(16))));
        let prompts = Vec::from_iter((0..20).map(|_| turn()));
        session.compact(Some(&prompts[10]));
    }
    sandbox
}

fn on_disk(sandbox: &Sandbox) -> u64 {
    sandbox.files().keys().map(|file| system::bytes_on_disk(&sandbox.path(file))).sum()
}

#[track_caller]
fn assert_about(found: u64, promised: u64) {
    assert!(found.abs_diff(promised) < promised / 10 + 100_000, "{found} instead of {promised}");
}

#[test]
fn scan_shows_where_the_space_is_and_what_would_free_it() {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_19);
    database.session("ses_old", "Old", 100.0).turns(20);
    let session = database.session("ses_new", "New", 1.0);
    session.turns(40);
    session.compact(None);
    drop(database);
    sandbox.write_aged(format!("{DATA}/tool-output/tool_1"), "x".repeat(300_000), 9.0);
    sandbox.write(".npm/_cacache/a", "x".repeat(100_000));

    insta::assert_snapshot!(sandbox.run(&["scan"]).shown());

    let scan = sandbox.json(&["scan"]);
    let sum = |key: &str| {
        scan["categories"].as_array().unwrap().iter().map(|category| category[key].as_u64().unwrap()).sum::<u64>()
    };
    assert_eq!(
        (scan["version"].as_u64(), scan["total_bytes"].as_u64(), sum("files")),
        (Some(1), Some(sum("bytes")), 4)
    );
    let freed = sandbox.json(&["clean"])["freed_bytes"].as_u64().unwrap();
    assert!(scan["reclaimable_bytes"].as_u64().unwrap().abs_diff(freed) < freed / 10);
}

#[test]
fn freed_is_what_the_disk_gained_and_each_option_of_scan_delivers_it() {
    let template = with_noise();
    let scan = template.json(&["scan"]);
    let options = scan["options"].as_array().unwrap();
    assert!(options.len() >= 3);
    for option in options {
        let (sandbox, flags) = (template.cloned(), option["flags"].as_str().unwrap());
        let plain = sandbox.json(&["clean"])["freed_bytes"].as_u64().unwrap();
        let before = on_disk(&sandbox);

        let pass = sandbox.json(&Vec::from_iter(["clean"].into_iter().chain(flags.split(' '))));

        let gained = before - on_disk(&sandbox);
        assert_about(plain, scan["reclaimable_bytes"].as_u64().unwrap());
        assert_about(gained, option["bytes"].as_u64().unwrap());
        assert!(gained.abs_diff(pass["freed_bytes"].as_u64().unwrap()) < 20_000, "{gained}: {pass}");
    }
    assert_eq!(template.json(&["clean", "--backup-dir=~/backups"])["freed_bytes"], 0);
}

#[test]
fn beside_a_running_opencode_scan_promises_only_what_a_live_pass_frees() {
    for is_rebuilt in [false, true] {
        let sandbox = with_events(1);
        is_rebuilt.then(|| sandbox.database().execute("PRAGMA auto_vacuum = INCREMENTAL; VACUUM"));
        let opencode = sandbox.database();
        opencode.session("ses_big", "", 1.0).turns(500);
        opencode.execute("PRAGMA wal_checkpoint(TRUNCATE)");
        let promised = sandbox.json(&["scan"])["reclaimable_live_bytes"].as_u64().unwrap();
        let advises_live = sandbox.run(&["scan"]).stdout.contains("or use `clean --live`");

        let pass = sandbox.run(&["clean", "--live", "--json"]);

        assert_about(pass.json()["freed_bytes"].as_u64().unwrap(), promised);
        assert_eq!(pass.status, if advises_live { 0 } else { 75 });
    }
}
