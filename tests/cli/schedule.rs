//! `schedule`, with a stand-in for `systemctl`. scripts/test-platforms.sh has systemd itself read the units.

use std::fs;

use super::support::*;

const SERVICE: &str = ".config/systemd/user/opencode-janitor.service";
const TIMER: &str = ".config/systemd/user/opencode-janitor.timer";
const SYSTEMCTL: &str = r#"#!/bin/sh
case $2 in
enable) : >"$HOME/active" ;;
disable) /bin/rm "$HOME/active" ;;
is-active) [ -e "$HOME/active" ] || { echo inactive; exit 3; } ;;
esac
"#;

fn with_systemd() -> Sandbox {
    let sandbox = Sandbox::new();
    system::set_mode(&sandbox.write("bin/systemctl", SYSTEMCTL), 0o755);
    sandbox
}

fn schedule_with(sandbox: &Sandbox, variables: &[(&str, &str)], arguments: &[&str]) -> Output {
    let mut command = sandbox.bare_command(BINARY);
    command.env("HOME", sandbox.home()).env("PATH", sandbox.path("bin")).envs(variables.iter().copied());
    let mut output = sandbox.output_of(command.arg("schedule").args(arguments));
    output.stdout = output.stdout.replace(BINARY, "[BINARY]");
    output
}

fn schedule(sandbox: &Sandbox, arguments: &[&str]) -> Output {
    schedule_with(sandbox, &[], arguments)
}

#[test]
fn a_timer_is_previewed_installed_shown_and_removed() {
    let sandbox = with_systemd();
    let before = sandbox.files();
    let mut seen = vec![schedule(&sandbox, &["status"]), schedule(&sandbox, &["install", "--dry-run"])];
    assert_eq!(sandbox.files(), before);
    seen.extend([schedule(&sandbox, &["install"]), schedule(&sandbox, &["status"])]);
    sandbox.run(&["clean", "--live"]).success();
    seen.extend([schedule(&sandbox, &["status"]), schedule(&sandbox, &["remove", "--dry-run"])]);
    assert!(sandbox.has(SERVICE) && sandbox.has(TIMER) && sandbox.has("active"));
    seen.extend([schedule(&sandbox, &["remove"]), schedule(&sandbox, &["remove"])]);
    assert!(!sandbox.has(SERVICE) && !sandbox.has(TIMER) && !sandbox.has("active"));
    insta::assert_snapshot!(seen.iter().map(Output::shown).collect::<Vec<_>>().join("\n"));
}

#[test]
fn status_fails_on_a_failed_pass_a_stopped_timer_and_a_timer_that_never_fires() {
    let sandbox = with_systemd();
    schedule(&sandbox, &["install"]).success();
    sandbox.age(".config/systemd", 3.0);
    schedule(&sandbox, &["status"]).exits_with(1).says("has finished a pass here yet");

    schedule(&sandbox, &["install"]).success();
    sandbox.write(DB, "no database, but long enough to have a header".repeat(20));
    sandbox.run(&["clean", "--live"]).exits_with(1);
    let status = schedule(&sandbox, &["status", "--json"]).exits_with(1).says("the last pass failed").json();
    assert_eq!((&status["ok"], &status["active"]), (&false.into(), &true.into()));

    fs::remove_file(sandbox.path(DB)).unwrap();
    sandbox.run(&["clean", "--live"]).success();
    fs::remove_file(sandbox.path("active")).unwrap();
    schedule(&sandbox, &["status"]).exits_with(1).says("installed, but not running");
}

#[test]
fn the_pass_is_given_the_places_of_this_shell_and_reads_the_rest_from_the_file() {
    let sandbox = with_systemd();
    sandbox.write(".config/opencode-janitor/policy.toml", "older-than = \"90d\"\narchive-dir = \"~/attic\"\n");
    let variables = [("JANITOR_AGENT", "all"), ("CODEX_HOME", "/a \"b\" 5%"), ("OPENCODE_CONFIG_CONTENT", "{}")];
    schedule_with(&sandbox, &variables, &["install", "--db", "my $files/a.db", "--tmp-dir", "~/tmp"]).success();
    let service = sandbox.read(SERVICE).replace(BINARY, "[BINARY]");
    let lines: Vec<_> = service.lines().filter(|line| line.starts_with('E')).collect();
    let db = sandbox.outside("my $$files/a.db");
    let start = format!("ExecStart=[BINARY] clean --live --db \"{}\" --tmp-dir \"~/tmp\" --agent all", db.display());
    assert_eq!(lines, [r#"Environment="CODEX_HOME=/a \"b\" 5%%""#, &start]);
    schedule(&sandbox, &["status"]).success().says("with other flags or variables");
}

#[test]
fn every_variable_that_names_an_agents_files_reaches_the_timer() {
    let pattern = regex::Regex::new(r#""((?:XDG|OPENCODE|KILO|CODEX|CLAUDE)_[A-Z_]+)""#).unwrap();
    let mut names = std::collections::BTreeSet::new();
    for (_, code) in super::layers::sources() {
        names.extend(pattern.captures_iter(&code).map(|found| found[1].to_owned()));
    }
    // Each edition of OpenCode puts its own name before these. `CONFIG_CONTENT` is a config, which may hold a key.
    let of_editions = regex::Regex::new(r#"variable\("(DB|CONFIG|CONFIG_(?:[^C"][A-Z_]*))""#).unwrap();
    for (_, code) in super::layers::sources() {
        let endings = of_editions.captures_iter(&code).map(|found| found[1].to_owned());
        names.extend(endings.flat_map(|ending| ["OPENCODE", "KILO"].map(|name| format!("{name}_{ending}"))));
    }
    // These name no file.
    for name in ["KILO_PID", "OPENCODE_JANITOR_CHILD", "OPENCODE_PID", "OPENCODE_SESSION_ID"] {
        assert!(names.remove(name));
    }
    let variables: Vec<_> = names.iter().map(|name| (name.as_str(), "/nowhere")).collect();
    let plan = schedule_with(&with_systemd(), &variables, &["install", "--dry-run"]).success();
    names.retain(|name| !plan.stdout.contains(&format!("Environment={name}=/nowhere\n")));
    assert!(names.is_empty(), "{names:?}");
}

#[test]
fn nothing_is_installed_that_would_clean_by_other_rules_than_the_users() {
    let sandbox = with_systemd();
    schedule_with(&sandbox, &[("JANITOR_KEEP_TITLE", "*plan*")], &["install"])
        .exits_with(2)
        .says("put `keep-title` into");
    schedule(&sandbox, &["install", "--db", "a\nExecStartPost=b"]).exits_with(1).says("control character");
    schedule(&sandbox, &["install", "--home", "missing"]).exits_with(1).says("is not a folder");
    sandbox.write(".config/opencode-janitor/policy.toml", "older-than = 90d\n");
    schedule(&sandbox, &["install"]).exits_with(1).says("policy.toml, line 1");
    assert!(!sandbox.has(".config/systemd"));
}

#[test]
fn a_unit_that_the_user_wrote_stays() {
    let sandbox = with_systemd();
    sandbox.write(TIMER, "[Timer]\nOnCalendar=weekly\n");
    sandbox.write("active", "");
    let before = sandbox.files();
    for action in ["install", "remove"] {
        schedule(&sandbox, &[action]).exits_with(1).says("was not written by `schedule install`");
    }
    assert_eq!(sandbox.files(), before);
}

#[test]
fn without_systemd_it_says_so_and_can_be_undone() {
    let sandbox = Sandbox::new();
    schedule(&sandbox, &["install"]).exits_with(1).says("cannot run systemctl").says("use `watch`");
    schedule(&sandbox, &["remove"]).success();
    assert!(sandbox.names(".config/systemd/user").is_empty());
}

#[test]
fn a_timer_never_assumes_that_the_agent_has_stopped() {
    let sandbox = with_systemd();
    schedule(&sandbox, &["install", "--assume-stopped"]).exits_with(2).says("leave out --assume-stopped");
    assert!(!sandbox.has(SERVICE));

    schedule_with(&sandbox, &[("JANITOR_ASSUME_STOPPED", "false")], &["install"]).success();
    assert!(!sandbox.read(SERVICE).contains("assume-stopped"));
}
