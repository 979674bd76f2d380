//! What a pass, `history` and `health` say is what happened, and advice works when it is followed.

use std::fs;

use crate::database::with_events;
use crate::support::{ARCHIVE, BINARY, CONFIG, DATA, DB, Generation, OWN, Sandbox, actions, system};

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

#[test]
fn a_failure_of_the_survey_shows_in_the_summary_history_health_and_metrics() {
    let sandbox = Sandbox::new();
    sandbox.write(DB, "garbage ".repeat(1000));
    sandbox.write_aged(format!("{DATA}/tool-output/tool_1"), "old", 30.0);
    let clean = || sandbox.run(&["clean", "--metrics-file=metrics.prom"]);

    for _ in 0..2 {
        clean().exits_with(1).says("the pass failed with 1 error.");
        assert_eq!(sandbox.json(&["history"])["runs"][0]["outcome"], "failed");
    }

    sandbox.run(&["history", "2"]).success().says("is corrupt");
    sandbox.run(&["health"]).exits_with(1).says("is corrupt");
    assert!(sandbox.read("../metrics.prom").contains("\nopencode_janitor_last_pass_success 0\n"));
    fs::remove_file(sandbox.path(DB)).unwrap();
    clean().success();
    sandbox.run(&["health", "--max-age=1h"]).success();
    assert!(sandbox.read("../metrics.prom").contains("\nopencode_janitor_passes_total 3\n"));
}

#[test]
fn history_knows_a_pass_with_work_left_and_one_too_large_for_the_journal() {
    let sandbox = with_events(1);
    sandbox.write_aged(format!("{DATA}/tool-output/tool_1"), "old", 30.0);
    let opencode = sandbox.database();
    sandbox.run(&["clean"]).exits_with(75).says("hint: stop OpenCode and run it again, or add --live");
    assert_eq!(sandbox.json(&["history"])["runs"][0]["outcome"], "partly done");
    for number in 0..60 {
        opencode.session(&format!("ses_{number}"), &"long title ".repeat(10_000), 200.0);
    }
    drop(opencode);

    let run = sandbox.json(&["clean", "--older-than=90d"])["run"].as_str().unwrap().to_owned();

    sandbox.run(&["history"]).says(&format!("{run}  clean    done")).says("Delete sessions ×60");
    sandbox.run(&["history", &run]).says("The journal no longer has its first");
}

#[test]
fn only_and_a_dry_run_bound_everything() {
    let sandbox = with_events(1);
    sandbox.run(&["delete", "--yes", "ses_a", "--backup-dir=backups"]).success();
    sandbox.write(format!("{DATA}/.janitor-draft-0"), "left by a kill");
    fs::remove_file(&sandbox.ending_in(ARCHIVE, ".json")[0]).unwrap();
    sandbox.age(ARCHIVE, 2.0);
    let files = sandbox.files();

    sandbox.run(&["clean", "--only=logs", "--archive-max-size=1B"]).success();
    fs::remove_file(sandbox.path(OWN).join("watch.json")).unwrap();
    sandbox.run(&["clean", "--dry-run", "--best-effort", "--metrics-file=~/metrics"]).success();
    sandbox.run(&["clean", "--dry-run", "--best-effort", "--older-than=6m"]).success();

    assert!(sandbox.files() == files && !sandbox.has(format!("{OWN}/watch.json")));
}

#[test]
fn snapshots_are_called_off_only_in_a_file_that_this_opencode_reads() {
    for (generation, edited) in [(Generation::V1_19, CONFIG), (Generation::V2, "elsewhere/opencode.json")] {
        let sandbox = Sandbox::empty();
        sandbox.create_database(generation);
        let mut command = sandbox.bare_command(BINARY);
        command.args(["clean", "--only=config"]).env(system::HOME, sandbox.home());

        sandbox.output_of(command.env("OPENCODE_CONFIG_DIR", sandbox.path("elsewhere"))).success().says("are now off");

        assert_eq!(
            sandbox.files().into_keys().filter(|file| file.ends_with("opencode.json")).collect::<Vec<_>>(),
            [std::path::Path::new(edited)]
        );
    }
    let overridden = Sandbox::empty();
    overridden.write(".opencode/opencode.json", r#"{"snapshot": true}"#);
    let output = overridden.run(&["clean"]).success().says("overrides the global config");
    assert!(!output.stderr.contains("now off"));

    let apart = Sandbox::empty();
    crate::support::Database::create(&apart.outside("volume/opencode.db"), Generation::V2);
    let pass = apart.run(&["clean", "--data-dir=volume", "--json"]).success().says("its config folder is not shared");
    assert!(actions(&pass.json()).is_empty() && !apart.has(CONFIG));
}

#[test]
fn an_archive_that_an_earlier_pass_put_elsewhere_is_found_or_named() {
    let sandbox = with_events(1);
    sandbox.database().session("ses_old", "", 9.0).turn("the walrus plan");
    sandbox.run(&["delete", "--yes", "ses_old", "--archive-dir=vault"]).success().says("can be undone");

    sandbox.run(&["search", "walrus"]).success().says("ses_old");
    fs::rename(sandbox.outside("vault"), sandbox.outside("unmounted")).unwrap();
    for command in
        [&["search", "walrus"][..], &["sessions", "--archived"], &["show", "ses_old"], &["restore", "ses_old"]]
    {
        sandbox.run(command).says("/vault, which cannot be read here");
    }

    sandbox.run(&["restore", "ses_old", "--archive-dir=unmounted"]).success();
}

#[test]
fn a_damaged_catalogue_or_memory_is_rebuilt() {
    let sandbox = with_events(1);
    sandbox.database().session("ses_old", "", 200.0).turns(1);
    sandbox.database().session("ses_back", "", 200.0).turns(1);
    sandbox.run(&["clean", "--older-than=90d"]).success();
    sandbox.run(&["restore", "ses_back"]).success();
    let files = [sandbox.ending_in(ARCHIVE, ".json").remove(0), sandbox.path(OWN).join("memory.json")];
    files.iter().for_each(|file| fs::write(file, "{").unwrap());

    sandbox.run(&["clean", "--older-than=90d"]).success().says("rebuilt from the journal");

    assert!(files.iter().all(|file| serde_json::from_slice::<serde_json::Value>(&fs::read(file).unwrap()).is_ok()));
    sandbox.run(&["restore", "ses_old"]).success();
    assert_eq!(sandbox.database().session_ids(), ["ses_a", "ses_back", "ses_old"]);
}
