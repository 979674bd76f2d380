//! `--homes`.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::Value;

#[cfg(unix)]
use crate::support::DATA;
use crate::support::events::with_events;
use crate::support::policy::{POLICY, add_sessions};
use crate::support::sidecar::Sidecar;
use crate::support::{CONFIG, DB, Database, Sandbox, system};

fn with_homes(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::empty();
    fs::create_dir_all(sandbox.outside("homes/lost+found")).unwrap();
    fs::write(sandbox.outside("homes/README"), "").unwrap();
    names.iter().for_each(|name| add_sessions(&path(&sandbox, name, DB)));
    sandbox
}

fn path(sandbox: &Sandbox, home: &str, below: &str) -> PathBuf {
    sandbox.outside("homes").join(home).join(below)
}

fn write(sandbox: &Sandbox, home: &str, below: &str, text: &str) {
    sandbox.write(path(sandbox, home, below), text);
}

fn sessions(sandbox: &Sandbox, home: &str) -> usize {
    Database::open(&path(sandbox, home, DB)).session_ids().len()
}

fn each(document: &Value, key: &str) -> Vec<String> {
    document["homes"].as_array().unwrap().iter().map(|home| format!("{} {}", home["name"], home[key])).collect()
}

#[test]
#[cfg(unix)]
fn one_broken_home_stops_no_other() {
    let sandbox = with_homes(&["ann", "bob", "cy", "dee"]);
    write(&sandbox, "ann", DB, &"not a database".repeat(999));
    write(&sandbox, "bob", POLICY, "keep = ");
    write(&sandbox, "cy", POLICY, "keep = 'Tides'\njson = true\nmetrics-file = '~/mine.prom'");
    symlink("gone", sandbox.outside("homes/dangling")).unwrap();

    let pass = sandbox.run(&["clean", "--homes=homes", "--older-than=90d", "--skip=config"]);

    insta::assert_snapshot!(pass.shown());
    assert_eq!(["bob", "cy", "dee"].map(|home| sessions(&sandbox, home)), [4, 2, 1]);
    assert!(sandbox.names("").is_empty() && !path(&sandbox, "cy", "mine.prom").exists());
    let oks = ["\"ann\" false", "\"bob\" false", "\"cy\" true", "\"dangling\" false", "\"dee\" true"];
    for (command, key) in [("clean", "ok"), ("scan", "ok"), ("health", "healthy")] {
        let document = sandbox.run(&[command, "--homes=homes", "--json"]).exits_with(1).json();
        assert_eq!((each(&document, key), &document[key]), (oks.map(String::from).into(), &Value::from(false)));
    }
}

#[test]
#[cfg(unix)]
fn before_a_start_a_home_that_hangs_is_given_up_alone() {
    let sandbox = with_homes(&["ann", "bob"]);
    system::make_fifo(&path(&sandbox, "ann", &format!("{DB}-journal")));

    let pass = sandbox.run(&["clean", "--homes=homes", "--best-effort", "--wait", "--older-than=90d"]);

    pass.success().says("ann: the pass was stopped after 20s without progress");
    assert_eq!(sessions(&sandbox, "bob"), 1);
}

#[test]
#[cfg(unix)]
fn a_sidecar_outlives_a_server_without_homes_and_a_mistake_in_its_policy() {
    let sandbox = with_homes(&[]);
    fs::write(sandbox.outside("team.toml"), "older-than = 90").unwrap();
    let mut sidecar = Sidecar::start(&sandbox, &["--homes=homes", "--policy=team.toml"]);
    assert_eq!(sidecar.next_pass()["ok"], false);
    fs::write(sandbox.outside("team.toml"), "older-than = '90d'").unwrap();
    assert_eq!(sidecar.pass_now()["ok"], false);

    add_sessions(&path(&sandbox, "ann", DB));

    assert_eq!((sidecar.pass_now()["ok"] == true, sessions(&sandbox, "ann")), (true, 1));
}

#[test]
fn a_running_agent_defers_only_its_own_home() {
    let sandbox = with_homes(&["ann", "bob"]);
    let _opencode = Database::open(&path(&sandbox, "ann", DB));
    sandbox.run(&["clean", "--homes=homes", "--older-than=90d"]).exits_with(75).says("note: ann: ");
    assert_eq!(["ann", "bob"].map(|home| sessions(&sandbox, home)), [4, 1]);
}

#[test]
fn each_home_has_its_own_archive_and_backups_wherever_they_are() {
    let sandbox = with_homes(&["ann", "bob"]);
    let text = "homes = 'homes'\nolder-than = '90d'\narchive-dir = 'vault'\nbackup-dir = '~/backups'";
    fs::write(sandbox.outside("team.toml"), text).unwrap();

    sandbox.output_of(sandbox.bare_command(crate::support::BINARY).args(["clean", "--policy=team.toml"])).success();

    assert_eq!(sandbox.names("../vault"), ["ann", "bob"]);
    assert_eq!(sandbox.ending_in("../homes/bob/backups", "").len(), 1);
    let restore = ["restore", "ses_a", "--home=homes/bob", "--policy=team.toml"];
    sandbox.output_of(sandbox.bare_command(crate::support::BINARY).args(restore)).success();
    assert_eq!(["ann", "bob"].map(|home| sessions(&sandbox, home)), [1, 2]);
}

#[test]
#[cfg(unix)]
fn one_sidecar_labels_the_metrics_and_takes_in_a_new_home() {
    let odd = "o\"dd\\\nname";
    let sandbox = with_homes(&["ann", odd]);
    sandbox.run(&["health", "--homes=homes"]).exits_with(1);
    let mut sidecar = Sidecar::start(&sandbox, &["--homes=homes", "--metrics-file=all.prom"]);
    assert_eq!(sidecar.next_pass()["ok"], true);

    std::thread::sleep(std::time::Duration::from_millis(50));
    fs::create_dir_all(path(&sandbox, "new", DATA)).unwrap();
    let health = sandbox.run(&["health", "--homes=homes"]);
    assert!(
        health.stdout.contains("new: healthy: it is newer than the last pass"),
        "the home does not count as new; this needs a file system that records when a folder was created:\n{}",
        health.shown()
    );
    health.success();
    assert_eq!(each(&sidecar.pass_now(), "ok").len(), 3);

    sandbox.run(&["health", "--homes=homes"]).success().says("3 of 3");
    let metrics = fs::read_to_string(sandbox.outside("all.prom")).unwrap();
    let passes: Vec<_> = metrics.lines().filter(|line| line.starts_with("opencode_janitor_passes_total")).collect();
    let labelled = [r#"{home="ann"} 2"#, r#"{home="new"} 1"#, r#"{home="o\"dd\\\nname"} 2"#];
    assert_eq!(passes, labelled.map(|sample| format!("opencode_janitor_passes_total{sample}")));
    assert_eq!(metrics.matches("# TYPE opencode_janitor_passes_total").count(), 1);
    assert!(metrics.contains(r#"opencode_janitor_size_bytes{category="database",home="ann"} "#), "{metrics}");
}

#[test]
fn what_belongs_to_one_home_is_refused() {
    let sandbox = with_homes(&["ann"]);
    let refused = ["--data-dir=homes/ann", "--db=x.db", "--tmp-dir=tmp", "--wait", "--metrics-file=homes/ann/m.prom"];
    for flag in refused.into_iter().chain(["--metrics-file=~/m.prom"]) {
        sandbox.run(&["clean", "--homes=homes", "--older-than=90d", flag]).exits_with(2);
    }
    sandbox.run(&["scan", "--homes=homes", "--html=page.html"]).exits_with(2);
    sandbox.run(&["scan", "--homes=tmp"]).exits_with(1).says("there is no home in");
    sandbox.run(&["scan", "--homes=homes", "--tmp-dir=~/.local"]).success();
    assert_eq!(sessions(&sandbox, "ann"), 4);
}

#[test]
fn the_metrics_overwrite_no_database() {
    let sandbox = with_homes(&["ann"]);
    add_sessions(&sandbox.outside("other.db"));
    sandbox.run(&["clean", "--homes=homes", "--metrics-file=other.db"]).exits_with(2).says("is not overwritten");
    assert_eq!(Database::open(&sandbox.outside("other.db")).session_ids().len(), 4);
}

#[test]
#[cfg(unix)]
fn nothing_is_written_into_a_folder_that_opencode_has_not_used() {
    let sandbox = with_homes(&["ann"]);
    write(&sandbox, "photos", "cat.jpg", "");
    write(&sandbox, "bob", ".claude/settings.json", "{}");

    sandbox.run(&["clean", "--homes=homes"]).success();
    assert_eq!(Sidecar::start(&sandbox, &["--homes=homes"]).next_pass()["ok"], true);

    assert_eq!(sandbox.names("../homes/photos"), ["cat.jpg"]);
    assert!(path(&sandbox, "ann", CONFIG).exists() && !path(&sandbox, "bob", ".config").exists());
    sandbox.run(&["health", "--homes=homes"]).success().says("photos: healthy: no agent has used it");
}

#[test]
fn a_scan_is_one_table_with_the_largest_home_first() {
    let sandbox = with_homes(&["ann", "bob", "cy"]);
    Database::open(&path(&sandbox, "bob", DB)).session("ses_long", "Long", 1.0).turns(50);
    write(&sandbox, "cy", POLICY, "keep = ");

    let output = sandbox.run(&["scan", "--homes=homes"]).exits_with(1).says("cy: ");

    let rows: Vec<Vec<&str>> = output.stdout.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(rows[0].join(" "), "SIZE CLEAN FREES DATABASE SESSIONS HOME STATE");
    assert!(rows[1].ends_with(&["5", "bob"]) && rows[2].ends_with(&["4", "ann"]), "{output}");
    assert_eq!(rows[3], ["?", "?", "?", "?", "cy", "error"]);
    assert!(rows.len() == 7 && rows[6].last().unwrap().contains("bob"), "{output}");
    sandbox.run(&["scan", "--homes=homes", "-v"]).says("==> ann <==");
}

#[test]
fn a_home_keeps_its_snapshots_under_a_named_policy() {
    let sandbox = with_homes(&["ann", "bob"]);
    fs::write(sandbox.outside("all.toml"), "snapshots = \"purge\"\n").unwrap();
    write(&sandbox, "ann", POLICY, "snapshots = \"keep\"\n");
    for home in ["ann", "bob"] {
        write(&sandbox, home, CONFIG, "{}");
    }

    sandbox.run(&["clean", "--homes=homes", "--policy=all.toml"]).success();

    let is_off = |home| fs::read_to_string(path(&sandbox, home, CONFIG)).unwrap().contains("false");
    assert_eq!([is_off("ann"), is_off("bob")], [false, true]);
}

#[test]
fn under_a_named_policy_a_home_whose_file_has_a_mistake_keeps_its_events_and_snapshots() {
    for (text, mistake) in [("events = 'keep'\nolder-than = '6m'\n", "6m"), ("event = 'keep'\n", "event")] {
        let sandbox = with_events(10);
        sandbox.write(POLICY, text);
        let named = sandbox.outside("policy.toml");
        fs::write(&named, "log-keep = 5\n").unwrap();
        let before = sandbox.database().tables();

        sandbox.run(&["clean", "--policy", named.to_str().unwrap()]).success().says(mistake);

        assert!(sandbox.database().tables() == before, "{text}");
    }
}
