//! What the file says, and what happens when it cannot be understood.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;

use crate::support::janitors::another_janitor;
use crate::support::policy::{POLICY, add_sessions};
use crate::support::sidecar::Sidecar;
use crate::support::system::{self, ECHO};
use crate::support::{ARCHIVE, BINARY, CONFIG, DATA, DB, Sandbox};

const ALL: [&str; 4] = ["ses_a", "ses_b", "ses_c", "ses_new"];

fn with_policy(text: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    add_sessions(&sandbox.path(DB));
    sandbox.write(POLICY, text);
    sandbox
}

fn left(sandbox: &Sandbox) -> Vec<String> {
    sandbox.database().session_ids()
}

#[test]
fn every_command_that_makes_a_pass_follows_it_and_restore_finds_its_archive() {
    for command in [&["clean"][..], &["clean", "--best-effort"], &["run", ECHO]] {
        let sandbox = with_policy("older-than = \"90d\"\nkeep = [\"Taxes, 2025\"]\narchive-dir = \"~/vault\"\n");

        sandbox.run(command).success();

        assert_eq!(left(&sandbox), ["ses_a", "ses_new"]);
        assert!(!sandbox.has(ARCHIVE) && sandbox.ending_in("vault", ".zst").len() == 1);
        sandbox.run(&["restore", "ses_b", "ses_c"]).success();
        assert_eq!(left(&sandbox), ALL);
    }
}

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let cases: [(&[&str], &str, usize); 4] =
        [(&[], "", 1), (&[], "150d", 2), (&["--older-than=300d"], "150d", 3), (&["--older-than=300d"], "", 3)];
    for (flags, variable, count) in cases {
        let sandbox = with_policy("older-than = '90d'");
        sandbox.output_of(sandbox.command(&["clean"]).args(flags).env("JANITOR_OLDER_THAN", variable)).success();
        assert_eq!(left(&sandbox).len(), count, "{flags:?} {variable}");
    }
    let sandbox = with_policy("older-than = '90d'\ndry-run = true");
    sandbox.run(&["clean"]).success();
    assert_eq!(left(&sandbox), ALL);
    sandbox.output_of(sandbox.command(&["clean"]).env("JANITOR_DRY_RUN", "false")).success();
    assert_eq!(left(&sandbox), ["ses_new"]);
}

#[test]
fn protections_add_up_also_with_those_of_the_homes_own_file() {
    for own in ["keep = 'ses_c'", "keep-title = ['Caf*']", "keep-last = 2"] {
        let sandbox = with_policy(format!("{own}\ndry-run = true"));
        fs::write(sandbox.outside("team.toml"), "older-than = '90d'\nkeep-title = 'Ti*'\nkeep-last = 1").unwrap();
        let flags = ["clean", "--policy=team.toml", "--keep=ses_new", "--keep-title=Today", "--keep-last=1"];

        sandbox.run(&flags).success();

        assert_eq!(left(&sandbox), ["ses_b", "ses_c", "ses_new"], "{own}");
    }
}

#[test]
fn it_may_be_saved_by_any_editor() {
    let text = "# Mine\r\nolder-than = \"90d\"  # a quarter\r\nkeep = [\r\n  \"Café\",\r\n]\r\nonly = []";
    let utf16 = [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for saved in [text.into(), format!("\u{feff}{text}").into_bytes(), utf16] {
        let sandbox = with_policy(saved);
        sandbox.run(&["clean"]).success();
        assert_eq!(left(&sandbox), ["ses_c", "ses_new"]);
    }
}

#[test]
fn a_named_file_may_name_the_home_and_its_relative_paths_start_beside_it() {
    let sandbox = with_policy("");
    fs::create_dir(sandbox.outside("etc")).unwrap();
    let text = "home = '../home'\nolder-than = '90d'\narchive-dir = '~/vault'\nmetrics-file = 'janitor.prom'";
    fs::write(sandbox.outside("etc/janitor.toml"), text).unwrap();

    sandbox.output_of(sandbox.bare_command(BINARY).arg("clean").env("JANITOR_POLICY", "etc/janitor.toml")).success();

    assert!(sandbox.has("vault") && sandbox.outside("etc/janitor.prom").exists());
    sandbox.run(&["clean", "--policy=etc/other.toml"]).exits_with(1).says("there is no policy file");
}

#[test]
fn an_unknown_key_holds_the_content_rules_back_and_the_rest_goes_on() {
    let sandbox = with_policy("older-than = '90d'\n\nkeep_title = 'Taxes*'\n[clean]\nkeep = 'Tides'\n");
    sandbox.write(CONFIG, "{}");

    sandbox.list_each();
    insta::assert_snapshot!(sandbox.run(&["clean"]).shown());

    assert_eq!(left(&sandbox), ALL);
    sandbox.run(&["health"]).exits_with(1).says("line 3");
    sandbox.run(&["sessions"]).success().says("line 3");
    sandbox.write(POLICY, "older-then = '90d'");
    sandbox.run(&["clean"]).success().says("line 1").says("did you mean older-than?");
    sandbox.run(&["clean", "--older-than=90d"]).exits_with(1);
    assert_eq!(left(&sandbox), ALL);
}

#[test]
fn no_archive_expires_by_a_file_that_is_understood_in_part() {
    let sandbox = with_policy("");
    sandbox.run(&["delete", "--yes", "ses_a"]).success();
    sandbox.write(POLICY, "archive-max-size = '1B'\nbackup-dri = '~/backups'");
    for command in [&["clean"][..], &["delete", "--yes", "ses_b"]] {
        sandbox.run(command).exits_with(1).says("line 2");
    }
    sandbox.run(&["restore", "ses_a"]).success();
}

#[test]
fn a_file_that_cannot_be_used_changes_nothing_and_never_keeps_the_agent_down() {
    let mistakes = [
        "older-than = 90d",
        "older-than = 90",
        "older-than = ['90d', '30d']",
        "events = 'blok'",
        "caches = 'perhaps'",
        "max-size = 1.5",
        "only = ['logs', 'lags']",
        "snapshots = 'purge'",
        "every = '1h'\ncron = '0 3 * * *'",
        "archive-dir = '~bob/vault'",
        "archive-dir = '$HOME/vault'",
        "backup-dir = false",
        "home = '/'",
    ];
    let mut said = String::new();
    for mistake in mistakes {
        let sandbox = with_policy(format!("snapshots = 'keep'\n{mistake}\n"));
        sandbox.write(CONFIG, "{}");

        said += sandbox.run(&["clean"]).exits_with(1).shown().split("--- stderr\n").last().unwrap();

        sandbox.run(&["health"]).exits_with(1);
        sandbox.run(&["scan"]).exits_with(1);
        sandbox.run(&["delete", "--yes", "ses_a"]).exits_with(1);
        sandbox.run(&["clean", "--best-effort"]).success().says("policy.toml, line");
        sandbox.run(&["run", ECHO, "started"]).success().says("started\n").says("policy.toml, line");
        sandbox.run(&["sessions"]).success().says("Tides").says("policy.toml, line");
        assert_eq!((sandbox.read(CONFIG).as_str(), left(&sandbox).len()), ("{}", 4));
    }
    insta::assert_snapshot!(said);
}

#[test]
#[cfg(unix)]
fn a_config_folder_that_is_out_of_sight_holds_back_only_the_content_rules() {
    let sandbox = with_policy("");
    fs::remove_dir_all(sandbox.path(".config/opencode-janitor")).unwrap();
    symlink("/not/mounted", sandbox.path(".config/opencode-janitor")).unwrap();

    sandbox.run(&["clean"]).success();
    sandbox.run(&["clean", "--older-than=90d"]).exits_with(1).says("whether the home has a policy file");
    fs::write(sandbox.outside("team.toml"), "older-than = '90d'").unwrap();
    sandbox.run(&["clean", "--policy=team.toml"]).exits_with(1).says("whether the home has a policy file");

    assert_eq!(left(&sandbox), ALL);
}

#[test]
fn one_that_is_saved_a_little_aside_still_protects() {
    let sandbox = Sandbox::new();
    add_sessions(&sandbox.path(DB));
    let misnamed = sandbox.write(format!("{POLICY}.txt"), "keep-title = '*'");
    sandbox.run(&["clean", "--older-than=90d"]).exits_with(1).says("rename it to policy.toml");
    fs::remove_file(misnamed).unwrap();

    sandbox.write("dotfiles/opencode-janitor/policy.toml", "keep-title = 'T*'\nolder-than = '90d'");
    let variables = [(system::HOME, sandbox.home()), ("XDG_CONFIG_HOME", sandbox.path("dotfiles"))];
    sandbox.output_of(sandbox.bare_command(BINARY).arg("clean").envs(variables)).success();

    assert_eq!(left(&sandbox), ["ses_a", "ses_b", "ses_new"]);
}

#[test]
fn no_store_goes_by_a_file_that_is_understood_in_part() {
    for rule in ["snapshots = 'purge'", "snapshot-max-age = '1d'", "snapshot-max-size = '1B'"] {
        let sandbox = with_policy(format!("dry_run = true\n{rule}"));
        sandbox.database().session("ses_quiet", "", 400.0).set("project_id", "old");
        let index = sandbox.write(format!("{DATA}/snapshot/old/index"), "tree");
        sandbox.age(format!("{DATA}/snapshot"), 400.0);

        sandbox.run(&["clean"]).exits_with(1).says("did you mean dry-run?");

        assert!(index.exists(), "{rule}");
        sandbox.write(POLICY, rule);
        sandbox.run(&["clean"]).success();
        assert!(!index.exists(), "{rule}");
    }
}

#[test]
fn nothing_in_it_gets_in_the_way_of_a_start() {
    let sandbox = with_policy("older-than = 90d\nbest-effort = true # for compose\n");
    sandbox.run(&["clean"]).success().says("line 1");
    sandbox.write(POLICY, "json = true");
    assert_eq!(sandbox.run(&["run", ECHO, "started"]).success().stdout, "started\n");
}

#[test]
fn its_timeout_bounds_a_start() {
    let sandbox = with_policy("timeout = '1s'");
    let _lock = another_janitor(&sandbox);
    sandbox.run(&["run", ECHO]).success().says("was stopped after 1s; the command starts");
}

#[test]
#[cfg(unix)]
fn watch_reads_it_at_each_pass_with_its_schedule_and_outlives_a_mistake() {
    let sandbox = with_policy("older-than = '300d'");
    let mut sidecar = Sidecar::start(&sandbox, &[]);
    sidecar.next_pass();
    assert_eq!(left(&sandbox).len(), 3);

    sandbox.write(POLICY, "older-than = ");
    assert_eq!(sidecar.pass_now()["ok"], false);

    sandbox.write(POLICY, "older-than = '90d'\ncron = '* * * * * *'");
    assert_eq!([sidecar.pass_now(), sidecar.next_pass()].map(|pass| pass["ok"] == true), [true; 2]);
    drop(sidecar);
    assert_eq!(left(&sandbox), ["ses_new"]);
}
