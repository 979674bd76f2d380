//! `-h` and `--help`.

use crate::support::Sandbox;

const TWO_SCREENS: usize = 48;

fn help(sandbox: &Sandbox, words: &[&str]) -> String {
    sandbox.output_of(sandbox.command(words).env("COLUMNS", "80")).success().stdout
}

#[test]
fn the_short_help_of_every_command_fits_two_screens() {
    let sandbox = Sandbox::empty();
    let overview = help(&sandbox, &["-h"]);
    let rows = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<&str> = rows.filter_map(|row| row.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(commands.contains(&"clean") && overview.lines().count() <= TWO_SCREENS, "{overview}");

    for command in commands.into_iter().filter(|command| !["", "help"].contains(command)) {
        let text = help(&sandbox, &[command, "-h"]);
        assert!(text.lines().count() <= TWO_SCREENS && text.contains("--help lists every flag"), "{text}");
    }
}

#[test]
fn the_long_help_has_what_the_short_one_leaves_out() {
    let sandbox = Sandbox::empty();
    let short = help(&sandbox, &["clean", "-h"]);
    let long = help(&sandbox, &["clean", "--help"]);

    for everyday in ["--dry-run", "--older-than", "--max-size", "--home"] {
        assert!(short.contains(everyday) && long.contains(everyday), "{everyday}");
    }
    for seldom in ["--scratch-dir", "JANITOR_OLDER_THAN"] {
        assert!(!short.contains(seldom) && long.contains(seldom), "{seldom}");
    }
}
