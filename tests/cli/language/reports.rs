//! What comes in Spanish, and what stays in English.

use insta::assert_snapshot;

use crate::support::grown::grown;
use crate::support::{DB, Generation, Output, Sandbox};

fn in_spanish(sandbox: &Sandbox, command: &str) -> Output {
    let arguments: Vec<&str> = command.split(' ').collect();
    sandbox.output_of(sandbox.command(&arguments).env("LANG", "es_ES.UTF-8"))
}

/// `shown` also checks that every table fits 80 columns.
#[test]
fn from_a_scan_to_a_restore() {
    let sandbox = grown();
    let commands = [
        "scan",
        "sessions",
        "delete Tides",
        "delete Tide --dry-run",
        "clean --older-than 90d --dry-run",
        "clean --older-than 90d",
        "history",
        "sessions --archived",
        "erase ses_0000100",
        "erase ses_0000200 --dry-run",
        "restore --run 2",
    ];
    let shown = commands.map(|command| format!("$ {command}\n{}", in_spanish(&sandbox, command).shown()));
    assert_snapshot!(shown.join("\n"));
}

#[test]
fn the_first_locale_variable_with_a_value_decides_unless_a_setting_does() {
    let sandbox = Sandbox::new();
    sandbox.create_database(Generation::V1_19);
    let (english, spanish) = ("No sessions.\n", "No hay sesiones.\n");
    let cases = [
        ("LANG=es_MX.UTF-8", spanish),
        ("LANG=es", spanish),
        ("LANG=es_ES@euro", spanish),
        ("LANG=es-419", spanish),
        ("LC_ALL= LC_MESSAGES= LANG=es_AR.utf8", spanish),
        ("LC_MESSAGES=es_CL LANG=en_US.UTF-8", spanish),
        ("LC_ALL=C.UTF-8 LC_MESSAGES=es LANG=es", english),
        ("LANG=de_DE.UTF-8", english),
        ("LANG=est_EE", english),
        ("LANG=", english),
        ("JANITOR_LANG=es LC_ALL=C", spanish),
        ("JANITOR_LANG=en LC_ALL=es", english),
    ];
    for (variables, expected) in cases {
        let mut command = sandbox.command(&["sessions"]);
        command.envs(variables.split(' ').map(|variable| variable.split_once('=').unwrap()));
        assert_eq!(sandbox.output_of(&mut command).success().stdout, expected, "{variables}");
    }

    assert_eq!(in_spanish(&sandbox, "sessions --lang en").stdout, english);
    assert_eq!(sandbox.run(&["sessions", "--lang", "es"]).stdout, spanish);
    sandbox.run(&["sessions", "--lang", "fr"]).exits_with(2).says("en, es");
    sandbox.write(".config/opencode-janitor/policy.toml", "lang = \"es\"");
    assert_eq!(sandbox.run(&["sessions"]).stdout, spanish);
}

#[test]
fn json_is_the_same_in_both_languages() {
    let sandbox = grown();
    sandbox.write(".config/opencode/opencode.json", "{ broken");
    let commands = [
        "scan",
        "sessions",
        "clean --older-than 90d --keep nobody --dry-run",
        "delete nobody",
        "doctor",
        "init --dry-run",
    ];
    for command in commands {
        let document = |language: &str| {
            let mut document = in_spanish(&sandbox, &format!("{command} --json --lang {language}")).json();
            document.as_object_mut().unwrap().remove("duration_seconds");
            document
        };
        assert_eq!(document("es"), document("en"), "{command}");
    }
}

#[test]
fn the_journal_the_log_and_the_metrics_of_a_spanish_pass_are_in_english() {
    let sandbox = grown();
    let metrics = sandbox.outside("janitor.prom");
    let mut command = sandbox.command(&["clean", "-v", "--lang", "es", "--older-than", "90d", "--metrics-file"]);
    let pass = sandbox.output_of(command.arg(&metrics)).success();

    assert!(pass.stdout.contains("lleva 200 días sin actividad, más de 90d"), "{pass}");
    assert!(pass.stderr.contains("quiet for 200 days, over 90d") && !pass.stderr.contains("días"), "{pass}");
    let history = sandbox.json(&["history", "--lang", "es"]).to_string();
    assert!(history.contains("quiet for 200 days, over 90d") && history.is_ascii(), "{history}");
    assert!(std::fs::read_to_string(metrics).unwrap().contains(r#"category="database""#));
}

#[test]
fn a_pass_before_a_start_writes_its_log_in_english() {
    in_spanish(&grown(), "clean --best-effort").success().says("Freed ").says("Redundant event log");
}

#[test]
fn an_error_is_spanish_with_its_causes_and_its_hint() {
    let sandbox = grown();
    sandbox.write(DB, "This is no database. ".repeat(500));
    assert_snapshot!(in_spanish(&sandbox, "clean --only database").exits_with(1).shown());
}

#[test]
fn a_users_text_is_neither_read_as_a_message_nor_wrapped_in_marks() {
    let output = in_spanish(&grown(), "delete {$count}שלום").exits_with(1);
    assert!(output.stderr.starts_with("error: ninguna sesión tiene el id o el título «{$count}שלום»\n"), "{output}");
}

#[test]
fn thousands_are_set_apart_as_each_language_does() {
    let sandbox = Sandbox::new();
    sandbox.create_database(Generation::V1_19).session("ses_long", "Long", 9.0).turns(100);
    sandbox.run(&["delete", "Long", "--yes"]).success();

    sandbox.run(&["sessions", "--archived"]).says("12,500");
    in_spanish(&sandbox, "sessions --archived").says("12\u{a0}500");
}
