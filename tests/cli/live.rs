//! Working as a guest: `clean --live`, `watch` and `health`.

use std::fs;

use crate::commands::{another_janitor, wait_until_it_waits};
use crate::database::{redundant_events, with_events, without_events};
use crate::support::sidecar::Sidecar;
use crate::support::{CONFIG, DATA, DB, Generation, OWN, Sandbox, actions, eventually, spawn, system};

fn size(sandbox: &Sandbox) -> u64 {
    fs::metadata(sandbox.path(DB)).unwrap().len()
}

#[test]
#[cfg(unix)]
fn live_the_events_go_and_the_log_says_that_the_length_stays() {
    let sandbox = with_events(60);
    let opencode = sandbox.database();
    let (tables, before) = (opencode.tables(), size(&sandbox));

    sandbox.list_each();
    insta::assert_snapshot!(sandbox.run(&["clean", "--live"]).shown());

    assert_eq!((redundant_events(&opencode), size(&sandbox)), (0, before));
    assert_eq!(without_events(opencode.tables()), without_events(tables));
}

#[test]
#[cfg(windows)]
fn live_the_events_go_and_their_space_waits_for_a_rebuild() {
    let sandbox = with_events(60);
    let opencode = sandbox.database();
    let tables = opencode.tables();

    sandbox.run(&["clean", "--live"]).exits_with(75).says("the file cannot shrink while OpenCode runs");

    assert_eq!(redundant_events(&opencode), 0);
    assert_eq!(without_events(opencode.tables()), without_events(tables));
}

#[test]
fn after_one_rebuild_the_file_shrinks_live_and_a_writer_loses_nothing() {
    let sandbox = with_events(30);
    sandbox.run(&["clean"]).success();
    let opencode = sandbox.database();
    opencode.session("ses_big", "", 2.0).turns(600);
    opencode.execute("PRAGMA wal_checkpoint(TRUNCATE); CREATE TABLE typed (line)");
    let before = size(&sandbox);

    let (mut janitor, mut typed) = (spawn(&mut sandbox.command(&["clean", "--live"])), 0);
    while janitor.try_wait().unwrap().is_none() {
        opencode.execute("INSERT INTO typed VALUES (1)");
        typed += 1;
        std::thread::sleep(std::time::Duration::from_millis(5));
    }

    sandbox.finish(janitor).success();
    opencode.execute("PRAGMA wal_checkpoint(TRUNCATE)");
    assert_eq!(opencode.tables()["typed"].len(), typed);
    assert!(size(&sandbox) < before / 2);
}

#[test]
fn live_only_sessions_that_have_been_quiet_for_a_day_change_and_no_store_is_purged() {
    let sandbox = Sandbox::new();
    let opencode = sandbox.create_database(Generation::V1_19);
    for (id, days) in [("ses_newest", 0.0), ("ses_today", 0.5), ("ses_quiet", 2.0)] {
        opencode.session(id, "", days).turns(1);
    }
    sandbox.write(format!("{DATA}/snapshot/app/HEAD"), "ref");

    sandbox
        .run(&["clean", "--live", "--older-than", "1h", "--snapshots", "purge"])
        .exits_with(75)
        .says("active in the last day");

    assert_eq!(opencode.session_ids(), ["ses_newest", "ses_today"]);
    assert!(sandbox.has(format!("{DATA}/snapshot/app")));
    sandbox.run(&["restore", "ses_quiet"]).exits_with(75).says("add --live");
    sandbox.run(&["restore", "ses_quiet", "--live"]).success();
    assert_eq!(opencode.session_ids().len(), 3);
}

#[test]
fn a_session_that_changes_between_its_archiving_and_its_deletion_stays() {
    let changes = [
        ("UPDATE session SET time_updated = time_updated + 1 WHERE id = 'ses_old'", "has been used since"),
        ("UPDATE part SET data = '{}' WHERE session_id = 'ses_old'", "changed while it was being archived"),
        ("UPDATE session SET share_url = 'x' WHERE id = 'ses_old'", "it is shared"),
        ("UPDATE session SET parent_id = 'ses_old' WHERE id = 'ses_new'", "a new subagent"),
    ];
    for (change, why) in changes {
        let sandbox = Sandbox::new();
        let opencode = sandbox.create_database(Generation::V1_3);
        opencode.session("ses_old", "", 50.0).turns(1);
        opencode.session("ses_new", "", 0.0).turns(1);
        opencode.execute(&format!("BEGIN IMMEDIATE; {change}"));
        let janitor = spawn(&mut sandbox.command(&["clean", "--live", "--older-than", "30d"]));
        eventually("the archive is written", || {
            sandbox.names(format!("{OWN}/archive")).iter().any(|name| name.ends_with(".zst"))
        });

        opencode.execute("COMMIT");

        sandbox.finish(janitor).success().says(why);
        assert_eq!(opencode.message_ids("ses_old").len(), 2);
        assert!(sandbox.names(format!("{OWN}/archive")).is_empty());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn watch_rebuilds_when_alone_passes_on_sighup_and_holds_nothing_in_between() {
    let sandbox = with_events(60);
    let (tables, before) = (sandbox.database().tables(), size(&sandbox));
    sandbox.run(&["health"]).exits_with(1).says("has finished a pass here yet");
    let mut sidecar = Sidecar::start(&sandbox, &["--every", "6h", "--metrics-file", "metrics.prom"]);

    let first = sidecar.next_pass();

    assert_eq!(actions(&first), [format!("prune-events {DB}")]);
    assert!(size(&sandbox) < before / 2);
    assert_eq!(without_events(sandbox.database().tables()), without_events(tables));
    let open_files =
        fs::read_dir(format!("/proc/{}/fd", sidecar.child.id())).unwrap().flat_map(|fd| fs::read_link(fd?.path()));
    assert_eq!(open_files.filter(|file| file.starts_with(sandbox.home())).count(), 0);
    sandbox.run(&["health"]).success();

    assert!(actions(&sidecar.pass_now()).is_empty());
    let metrics = fs::read_to_string(sandbox.outside("metrics.prom")).unwrap();
    assert!(metrics.contains(&format!("\nopencode_janitor_freed_bytes_total {}\n", first["freed_bytes"])));
    insta::assert_snapshot!(regex::Regex::new(r"(?m) [\d.]+$").unwrap().replace_all(&metrics, " N"));
}

#[test]
fn a_failed_pass_makes_it_unhealthy_and_the_next_one_still_runs() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "{ broken");
    let mut sidecar = Sidecar::start(&sandbox, &["--cron", "* * * * * *"]);

    assert_eq!(sidecar.next_pass()["ok"], false);
    sandbox.run(&["health"]).exits_with(1).says("the last pass failed");

    sandbox.write(CONFIG, r#"{"snapshot": true}"#);
    let recovered = std::iter::repeat_with(|| sidecar.next_pass()).find(|pass| pass["ok"] == true).unwrap();
    sandbox.run(&["health"]).success();
    assert_eq!(
        [&recovered, &sidecar.next_pass()].map(|pass| pass["notices"].as_array().unwrap().len()),
        [1, 0],
        "a note is said once"
    );
}

#[test]
fn a_sidecar_that_has_stopped_passing_is_unhealthy() {
    let sandbox = Sandbox::new();
    let hour_ago = crate::support::now() - 3_600_000;
    let pulse = |interval: i64| format!(r#"{{"version":1,"finished":{hour_ago},"next_due":{}}}"#, hour_ago + interval);

    sandbox.write(format!("{OWN}/watch.json"), pulse(6 * 3_600_000));
    sandbox.run(&["health"]).success();
    sandbox.run(&["health", "--max-age", "30min"]).exits_with(1);
    sandbox.write(format!("{OWN}/watch.json"), pulse(60_000));
    sandbox.run(&["health"]).exits_with(1).says("overdue");
}

#[test]
#[cfg(unix)]
fn a_stop_signal_ends_watch_with_0_when_idle_and_in_a_pass() {
    for stop in [system::Signal::TERM, system::Signal::INT] {
        let sandbox = Sandbox::new();
        let mut idle = Sidecar::start(&sandbox, &[]);
        idle.next_pass();
        let _lock = another_janitor(&sandbox);
        let mut busy = Sidecar::start(&sandbox, &[]);
        wait_until_it_waits(&mut busy.child);

        for sidecar in [&mut idle, &mut busy] {
            system::signal(&sidecar.child, stop);
            assert_eq!(sidecar.child.wait().unwrap().code(), Some(0));
            assert!(sidecar.lines.next().is_none(), "the pass ends with it");
        }
    }
}

#[test]
fn a_schedule_that_cannot_work_is_a_usage_error() {
    let sandbox = Sandbox::new();
    for flags in [["--cron", "often"], ["--cron", "0 0 30 2 *"], ["--every", "5m"]] {
        sandbox.run(&[&["watch"], &flags[..]].concat()).exits_with(2);
    }
}

#[test]
fn live_a_large_event_goes_on_its_own_and_a_giant_one_waits() {
    let sandbox = with_events(5);
    let opencode = sandbox.database();
    for (seq, bytes) in [(900, 3_000_000), (901, 129_000_000), (902, 3_000_000)] {
        opencode.execute(&format!(
            "INSERT INTO event VALUES ('evt_{seq}', 'ses_a', {seq}, 'message.updated.1', zeroblob({bytes}))"
        ));
    }

    sandbox.run(&["clean", "--live"]).exits_with(75).says("all but 1 event too large");

    assert_eq!(opencode.rows("SELECT id FROM event WHERE type LIKE '%updated%'"), ["evt_901"]);
}
