//! `init`, and the passes under the policy that it writes.

use std::fs;

use serde_json::Value;

use crate::support::{ARCHIVE, BINARY, DB, Generation, Output, Sandbox, system};

const POLICY: &str = ".config/opencode-janitor/policy.toml";
const MB: u64 = 1_000_000;

/// A session of about 200 kB for each of the last `days` days. Its text is random, so it compresses only to a half.
fn home_with_days(generation: Generation, days: u64) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(generation);
    for day in 0..days {
        let words = (0..12_000_u64).map(|word| xxhash_rust::xxh3::xxh3_64_with_seed(&word.to_le_bytes(), day));
        let text: String = words.map(|word| format!("{word:016x}")).collect();
        database.session(&format!("ses_{day:02}"), &format!("Day {day}"), day as f64).turn(&text);
    }
    sandbox
}

/// Runs as the user whose home it is. On Windows the sandbox otherwise counts as another user's profile, whose policy
/// may name no folder outside it.
fn as_owner(sandbox: &Sandbox, arguments: &[&str]) -> Output {
    let mut command = sandbox.bare_command(BINARY);
    command.env(system::HOME, sandbox.home()).args(arguments);
    sandbox.output_of(&mut command)
}

fn size_of(sandbox: &Sandbox) -> u64 {
    sandbox.files().values().map(|content| content.len() as u64).sum()
}

fn has_session(sandbox: &Sandbox, id: &str) -> bool {
    sandbox.database().session_ids().iter().any(|found| found == id)
}

fn limit(document: &Value, part: &str) -> Option<u64> {
    let found = document["parts"].as_array().unwrap().iter().find(|it| it["name"] == part)?;
    found["limit_bytes"].as_u64()
}

#[test]
fn an_empty_home_gets_a_short_policy_and_one_next_step() {
    let sandbox = Sandbox::empty();
    let output = as_owner(&sandbox, &["init", "--budget", "2GB", "--yes"]).success();

    assert!(output.stdout.ends_with("\n  opencode-janitor schedule install\n"), "{output}");
    assert_eq!(output.stderr, "");
    insta::assert_snapshot!("policy", sandbox.read(POLICY));
    sandbox.run(&["clean"]).success();
}

#[test]
fn later_passes_keep_the_home_within_the_budget_on_every_generation() {
    for generation in [Generation::V1_3, Generation::V1_19, Generation::V2] {
        let sandbox = home_with_days(generation, 60);
        let before = sandbox.database().tables();
        let proposal = sandbox.json(&["init", "--budget", "5MB", "--yes"]);
        assert!(sandbox.database().tables() == before, "init has changed the database");
        assert!(proposal["archive_overflow_bytes"].as_u64() > Some(MB));
        assert_eq!(proposal["freed_bytes"], sandbox.json(&["clean", "--dry-run"])["freed_bytes"]);

        // What a pass has archived can be restored after it, whatever the budget.
        sandbox.run(&["clean"]).success().says("more than the budget of 5 MB").says("gone for good");
        sandbox.run(&["restore", "ses_59", "--dry-run"]).success();
        let second = sandbox.run(&["clean"]).success();

        assert!(size_of(&sandbox) <= 5 * MB && !second.stderr.contains("budget"), "{second}");
        assert!(has_session(&sandbox, "ses_05") && !has_session(&sandbox, "ses_59"));
    }
}

#[test]
fn a_home_within_its_budget_keeps_the_volumes_of_the_last_day() {
    let sandbox = home_with_days(Generation::V2, 10);
    sandbox.run(&["delete", "ses_09", "--yes"]).success();
    sandbox.run(&["clean", "--budget", "1GB", "--archive-max-size", "1kB"]).success();
    sandbox.run(&["restore", "ses_09"]).success();
}

#[test]
fn a_restore_does_not_cost_the_volumes_of_the_last_day() {
    let sandbox = home_with_days(Generation::V2, 20);
    let ids: Vec<String> = (10..20).map(|day| format!("ses_{day}")).collect();
    let ids: Vec<&str> = ids.iter().map(String::as_str).collect();
    sandbox.run(&[&["delete", "--yes"], &ids[..]].concat()).success();
    let budget = format!("--budget={}B", size_of(&sandbox) + MB / 10);
    sandbox.run(&[&["restore"], &ids[1..]].concat()).success();

    let pass = sandbox.run(&["clean", &budget, "--archive-max-size=1kB"]);
    pass.success().says("more than the budget");
    sandbox.run(&["restore", ids[0]]).success();
}

#[test]
fn under_a_budget_the_catalogues_count_against_the_archives_limit() {
    let sandbox = home_with_days(Generation::V2, 10);
    sandbox.run(&["delete", "ses_09", "--yes"]).success();
    // JSON may end in any amount of white space.
    let catalogue = &sandbox.ending_in(ARCHIVE, ".json")[0];
    fs::write(catalogue, fs::read_to_string(catalogue).unwrap() + &" ".repeat(MB as usize)).unwrap();
    sandbox.age(ARCHIVE, 2.0);

    for (budget, volumes) in [(&[][..], 1), (&["--budget=1GB"], 0)] {
        sandbox.run(&[&["clean", "--archive-max-size=1MB"], budget].concat()).success();
        assert_eq!(sandbox.ending_in(ARCHIVE, ".zst").len(), volumes);
    }
}

#[test]
fn a_proposed_budget_deletes_no_session() {
    let sandbox = home_with_days(Generation::V1_19, 5);
    let proposal = sandbox.json(&["init", "--yes"]);
    assert!(proposal["budget_bytes"].as_u64() >= Some(100 * MB));
    sandbox.run(&["clean"]).success();
    assert_eq!(sandbox.database().session_ids().len(), 5);
    assert!(sandbox.read(POLICY).contains("events = \"block\""));
}

#[test]
fn each_pass_names_the_protected_sessions_that_exceed_the_budget() {
    let sandbox = home_with_days(Generation::V2, 20);
    sandbox.run(&["init", "--budget", "1MB", "--keep-title", "Day 1?", "--yes"]).success().says("have to stay");
    for _ in 0..2 {
        let pass = sandbox.run(&["clean", "--quiet"]).success().says("more than the budget of 1 MB");
        pass.says("13 sessions have to stay").says("\"Day 10\" (ses_10, ");
    }
    assert!(has_session(&sandbox, "ses_19") && !has_session(&sandbox, "ses_09"));
}

#[test]
fn each_pass_names_the_files_that_are_not_ours_and_no_session_goes_for_them() {
    let sandbox = home_with_days(Generation::V2, 10);
    let work = sandbox.write(".local/share/opencode/worktree/app/build.bin", vec![1; 8 * MB as usize]);
    sandbox.run(&["init", "--budget", "6MB", "--yes"]).success().says("no pass can keep to a budget of 6 MB");
    for command in [&["clean", "--dry-run"][..], &["clean"], &["clean", "--live"], &["clean", "--best-effort"]] {
        sandbox.run(command).success().says("more than the budget of 6 MB").says("opencode/worktree (8");
    }
    assert!(work.exists() && has_session(&sandbox, "ses_09"));
}

#[test]
fn an_archive_elsewhere_has_no_limit_and_does_not_count() {
    let sandbox = home_with_days(Generation::V2, 60);
    let vault = sandbox.outside("vault");
    let proposal =
        as_owner(&sandbox, &["init", "--budget", "4MB", "--archive-dir", vault.to_str().unwrap(), "--yes", "--json"])
            .success()
            .json();
    assert_eq!(limit(&proposal, "archive"), None);
    for _ in 0..2 {
        assert!(!as_owner(&sandbox, &["clean"]).success().stderr.contains("budget"));
    }
    assert!(size_of(&sandbox) <= 4 * MB && !has_session(&sandbox, "ses_59"));
    as_owner(&sandbox, &["restore", "ses_59"]).success();
}

#[test]
fn an_earlier_archive_costs_no_session_and_can_be_moved() {
    let sandbox = home_with_days(Generation::V2, 30);
    let folder = sandbox.outside("archive");
    let init = ["init", "--budget=8MB", "--dry-run", "--json", "--archive-dir", folder.to_str().unwrap()];
    let limit_before = limit(&as_owner(&sandbox, &init).success().json(), "database").unwrap();
    as_owner(&sandbox, &["clean", "--older-than=10d"]).success();

    as_owner(&sandbox, &init).success().says("the earlier archive in");
    // The journal of that pass takes a little.
    assert!(limit(&as_owner(&sandbox, &init).success().json(), "database") > Some(limit_before - MB / 4));

    fs::create_dir(&folder).unwrap();
    for name in sandbox.names(ARCHIVE) {
        fs::rename(sandbox.path(ARCHIVE).join(&name), folder.join(&name)).unwrap();
    }
    assert!(!as_owner(&sandbox, &init).success().stderr.contains("earlier archive"));
    as_owner(&sandbox, &["restore", "ses_29", "--archive-dir", folder.to_str().unwrap()]).success();
}

#[test]
fn nothing_is_written_while_a_database_is_locked() {
    let sandbox = home_with_days(Generation::V2, 20);
    let locker = sandbox.database();
    locker.execute("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");

    sandbox.run(&["init", "--budget=2MB", "--yes"]).exits_with(1).says("locked database");

    assert!(!sandbox.has(POLICY));
}

#[test]
fn rules_that_are_held_back_are_shown_with_all_that_they_will_take() {
    let sandbox = home_with_days(Generation::V2, 20);
    let init = ["init", "--budget=2MB", "--dry-run"];
    let deleted = sandbox.json(&init)["deleted_sessions"].clone();
    assert!(deleted.as_u64() > Some(10));
    sandbox.write(".local/state/opencode/session.json", "{ not JSON");

    sandbox.run(&init).success().says("no longer held").says("session.json").says("gone for good");

    assert_eq!(sandbox.json(&init)["deleted_sessions"], deleted);
}

#[test]
fn the_actions_of_a_pass_account_for_a_large_wal() {
    let sandbox = home_with_days(Generation::V2, 10);
    let database = sandbox.database();
    database.execute("PRAGMA wal_autocheckpoint = 0; VACUUM");
    let wal = fs::read(sandbox.path(format!("{DB}-wal"))).unwrap();
    drop(database);
    sandbox.write(format!("{DB}-wal"), &wal);

    let pass = sandbox.json(&["clean", "--older-than=5d"]);

    let of_actions: u64 = pass["actions"].as_array().unwrap().iter().filter_map(|it| it["bytes"].as_u64()).sum();
    assert!(pass["freed_bytes"].as_u64() > Some(wal.len() as u64));
    assert!(Some(of_actions) >= pass["freed_bytes"].as_u64(), "{pass}");
}

#[test]
fn a_path_that_only_passes_through_the_home_is_outside_it() {
    let sandbox = home_with_days(Generation::V2, 1);
    let proposal =
        as_owner(&sandbox, &["init", "--archive-dir", sandbox.path("../vault").to_str().unwrap(), "--yes", "--json"])
            .success()
            .json();

    assert_eq!(limit(&proposal, "archive"), None);
    let policy = sandbox.read(POLICY);
    assert!(policy.contains("vault") && !policy.contains(".."), "{policy}");
}

#[test]
fn nothing_is_written_unasked() {
    let sandbox = home_with_days(Generation::V2, 1);
    sandbox.run(&["init"]).exits_with(2).says("add --yes");
    sandbox.run(&["init", "--dry-run", "--yes"]).success().says("max-size = ");
    sandbox.run(&["init", "--budget", "0", "--yes"]).exits_with(2);
    assert!(!sandbox.has(POLICY));

    for existing in ["keep = 'ses_00'\n", "kep = 'ses_00'\n", "not toml"] {
        sandbox.write(POLICY, existing);
        sandbox.run(&["init", "--yes"]).exits_with(1);
        assert_eq!(sandbox.read(POLICY), existing);
    }
}

#[test]
fn the_same_command_twice_is_no_error() {
    let sandbox = home_with_days(Generation::V2, 1);
    assert_eq!(sandbox.json(&["init", "--budget", "2GiB", "--yes"])["written"], true);
    assert_eq!(sandbox.json(&["init", "--budget", "2GiB", "--yes"])["written"], false);
}

#[test]
fn a_named_file_is_created_and_the_next_step_names_it() {
    let sandbox = home_with_days(Generation::V2, 1);
    let file = sandbox.outside("etc/janitor.toml");
    let named = ["--policy", file.to_str().unwrap()];
    let title = "a \"quoted\" \\ title\u{7f} # *";
    let output = sandbox.run(&[&["init", "--yes", "--keep-title", title], &named[..]].concat()).success();

    assert!(output.stdout.contains("--policy") && !sandbox.has(POLICY), "{output}");
    assert!(fs::read_to_string(&file).unwrap().contains(r#"["a \"quoted\" \\ title\u007F # *"]"#));
    sandbox.run(&[&["clean"], &named[..]].concat()).success();
}

#[cfg(unix)]
mod in_a_terminal {
    use super::*;
    use crate::support::terminal::Terminal;

    fn answering(sandbox: &Sandbox, arguments: &[&str], answers: &str) -> String {
        Terminal::start(sandbox.command(&[&["init"], arguments].concat())).press(answers).ends_with(0)
    }

    #[test]
    fn enter_and_the_end_of_the_input_are_a_no() {
        let sandbox = home_with_days(Generation::V2, 1);
        for answer in ["\n", "\x04", "perhaps\nn\n"] {
            assert!(answering(&sandbox, &[], answer).contains("Nothing was written."));
        }
        assert!(!sandbox.has(POLICY));
    }

    #[test]
    fn another_budget_and_a_folder_can_be_tried_before_the_yes() {
        let sandbox = home_with_days(Generation::V2, 1);
        let vault = sandbox.outside("vault");
        let screen = answering(&sandbox, &["--budget", "1GB"], &format!("5 gb\n{}\ny\n", vault.display()));

        let policy = sandbox.read(POLICY);
        assert!(policy.contains("budget = \"5GB\"") && !policy.contains("archive-max-size"), "{policy}");
        assert!(policy.contains(&format!("archive-dir = \"{}\"", vault.display())), "{policy}");
        assert!(screen.contains("services:") && screen.contains("JANITOR_HOME"), "{screen}");
    }

    #[test]
    fn an_existing_policy_keeps_its_protections_choices_and_comments() {
        let sandbox = home_with_days(Generation::V1_19, 1);
        let existing = "\u{feff}# Mine\r\nkeep = ['ses_00'] # taxes\r\nkeep-last = 9\r\nevents = 'keep'\r\n\
            trim-compacted = false\r\nsnapshots = 'enable'\r\nmax-size = '9GB' # was enough\r\nevery = '1h'";
        sandbox.write(POLICY, existing);
        answering(&sandbox, &["--budget", "1GB", "--keep-last", "2"], "y\n");

        let policy = sandbox.read(POLICY);
        assert_eq!(policy.matches('\n').count(), policy.matches("\r\n").count());
        insta::assert_snapshot!("amended", policy);
        sandbox.run(&["clean"]).success();
    }
}
