//! `watch` and `health`.

use std::fs;

use crate::support::events::{size, with_events, without_events};
use crate::support::janitors::{another_janitor, wait_until_it_waits};
use crate::support::sidecar::Sidecar;
use crate::support::{CONFIG, DB, OWN, Sandbox, actions, system};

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
