//! `pick`, on a real pseudo-terminal.

use regex::Regex;
use rustix::process::Signal;

use crate::support::terminal::Terminal;
use crate::support::transcripts::{Rollout, Transcript};
use crate::support::{DATA, DB, Generation, Sandbox};

const ESC: &str = "\x1b";
const DOWN: &str = "\x1b[B";
const RIGHT: &str = "\x1b[C";
const OLD_LOG: &str = ".local/share/opencode/log/2020-01-01T000000.log";
const ALL: [&str; 7] = ["ses_cjk", "ses_docs", "ses_hostile", "ses_login", "ses_new", "ses_pay", "ses_sub"];

fn home() -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(Generation::V1_19);
    let payments = database.session("ses_pay", "Rework the payment flow", 120.5);
    payments.turn("Why do refunds fail?");
    payments.compact(payments.turns(40).last().map(String::as_str));
    database.session("ses_sub", "Explore the gateway", 121.5).set("parent_id", "ses_pay").turns(6);
    database.session("ses_login", "Fix the login redirect", 45.5).turns(20);
    database.session("ses_cjk", "日本語の検索を直す 🎉 そして長いタイトルは途中で切れます", 10.5).turns(12);
    database.session("ses_hostile", "\x1b[2J\x1b]0;owned\x07 two\nlines", 5.5).turns(4);
    database.session("ses_new", "Today's work", 0.15).turns(8);
    database.session("ses_docs", "Write the manual ❤️👨‍👩‍👧👍🏽", 800.0).set("project_id", "docs").turns(2);
    drop(database);
    sandbox
}

fn pick(sandbox: &Sandbox, flags: &[&str]) -> Terminal {
    let terminal = Terminal::start(sandbox.command(&[&["pick"], flags].concat()));
    terminal.shows("? help");
    terminal
}

/// Without what depends on the clock, and as wide as before.
fn steady(screen: &str) -> String {
    let times = Regex::new(r"\d{4}-\d\d-\d\d( \d\d:\d\d)?|\d{8}-\d{6}-\d{3}").unwrap();
    times.replace_all(screen, |time: &regex::Captures| time[0].replace(|c: char| c.is_ascii_digit(), "0")).into_owned()
}

/// Filters by `words`, and marks the first match for deletion.
fn mark(terminal: &mut Terminal, words: &str) {
    terminal.press(&format!("/\x15{words}\rd"));
}

fn confirm(terminal: &mut Terminal) -> String {
    terminal.press("c").shows("yes, do it");
    terminal.press("y").shows("esc back")
}

#[test]
fn filter_mark_confirm_and_that_session_is_gone_and_restorable() {
    let sandbox = home();
    let messages = sandbox.database().message_ids("ses_pay");
    let mut terminal = pick(&sandbox, &[]);

    mark(&mut terminal, "PAYM rework");
    insta::assert_snapshot!("filtered", steady(&terminal.shows("1 to delete")));
    insta::assert_snapshot!("confirmation", steady(&terminal.press("c").shows("yes, do it")));
    terminal.press("y").shows("Delete “Rework the payment flow”");
    let archive = steady(&terminal.press("q3").shows("deleted"));
    insta::assert_snapshot!("archive", archive.split_once(" opencode.db").unwrap().0);
    let left = terminal.press("q").ends_with(0);

    assert_eq!(sandbox.database().session_ids(), ALL[..5]);
    let (_, run) = left.split_once("restore --run ").unwrap();
    sandbox.run(&["restore", "--run", run.trim()]).success();
    assert_eq!(sandbox.database().session_ids(), ALL);
    assert_eq!(sandbox.database().message_ids("ses_pay"), messages);
}

#[test]
fn every_screen_fits_80_columns_in_spanish() {
    let sandbox = home();
    sandbox.write_aged(OLD_LOG, "old", 99.0);
    let mut terminal = Terminal::start(sandbox.command(&["pick", "--lang", "es"]));
    terminal.shows("? ayuda");

    let mut screens = vec![terminal.press("?").shows("Teclas"), terminal.press("q2").shows("LIBERA")];
    terminal.press("1");
    mark(&mut terminal, "PAYM rework");
    screens.push(terminal.shows("eliminar 1"));
    screens.push(terminal.press("c").shows("sí, hazlo"));
    terminal.press("y").shows("Eliminar “Rework the payment flow”");
    let archive = terminal.press("q3").shows("QUITADO");
    screens.push(archive.split_once(" opencode.db").unwrap().0.to_owned());
    screens.push(terminal.press(" r").shows("sí, hazlo"));

    insta::assert_snapshot!("spanish", steady(&screens.join("\n")));
}

#[test]
fn a_spanish_question_takes_a_spanish_yes() {
    let sandbox = home();
    for (answer, sessions_left) in [("no\r", &ALL[..]), ("Sí\r", &ALL[1..])] {
        let mut terminal = Terminal::start(sandbox.command(&["delete", "ses_cjk", "--lang", "es"]));
        let screen = terminal.press(answer).ends_with(0);
        assert!(screen.contains("¿Eliminar 1 sesión tras archivarla"), "{screen}");
        assert_eq!(sandbox.database().session_ids(), sessions_left);
    }
}

#[test]
fn a_trim_is_undone_from_the_archive_tab() {
    let sandbox = home();
    let messages = sandbox.database().message_ids("ses_pay");
    let mut terminal = pick(&sandbox, &[]);

    terminal.press("T").shows("Marked 1 session.");
    confirm(&mut terminal);
    assert_eq!(sandbox.database().message_ids("ses_pay"), messages[messages.len() - 4..]);
    insta::assert_snapshot!("restore", steady(&terminal.press("q3r").shows("yes, do it")));
    terminal.press("y").shows("Restored 1 session");

    assert!(terminal.press("qq").ends_with(0).contains("Restored 1 session."));
    assert_eq!(sandbox.database().message_ids("ses_pay"), messages);
}

#[test]
fn leaving_without_a_yes_changes_nothing_and_restores_the_terminal() {
    let sandbox = home();
    sandbox.write_aged(OLD_LOG, "old", 99.0);
    let before = sandbox.files();
    type Way = fn(&mut Terminal);
    let ways: [(Way, i32); 5] = [
        (|terminal| _ = terminal.press("\rnqq"), 0),
        (|terminal| _ = terminal.press("\x1b[200~y\x1b[201~nqq"), 0),
        (|terminal| _ = terminal.press("\x03"), 130),
        (|terminal| terminal.signal(Signal::TERM), 143),
        (|terminal| terminal.signal(Signal::HUP), 129),
    ];
    for (leave, status) in ways {
        let mut terminal = pick(&sandbox, &["--trim-compacted"]);
        mark(&mut terminal, "login");
        terminal.press("c").shows("yes, do it");

        leave(&mut terminal);

        assert_eq!(terminal.ends_with(status), "Nothing was changed.");
        assert!(sandbox.files() == before);
    }
}

#[test]
fn the_screens() {
    let sandbox = home();
    let mut terminal = pick(&sandbox, &["--older-than", "100d", "--warn-size", "200kB", "--keep-title", "*login*"]);
    insta::assert_snapshot!("sessions", steady(&terminal.press(&[RIGHT, DOWN, DOWN].concat()).shows("Protected")));
    insta::assert_snapshot!("by_age", steady(&terminal.press("s").shows("↑ACTIVE")));
    insta::assert_snapshot!("projects", steady(&terminal.press("z").shows("▸ app")));
    insta::assert_snapshot!("other_data", steady(&terminal.press("\t").shows("space tick")));
    insta::assert_snapshot!("help", terminal.press("?").shows("Keys"));
    insta::assert_snapshot!("no_match", terminal.press("q1/zebra").shows("/ zebra"));
    terminal.press(ESC).shows("▾ app");
}

#[test]
fn columns_line_up_whatever_the_title_and_the_size_of_the_terminal() {
    let sandbox = home();
    let mut terminal = pick(&sandbox, &[]);
    for (columns, rows) in [(50, 20), (131, 40), (81, 24)] {
        terminal.resize(30, 3).shows("too small");
        terminal.resize(columns, rows).shows("q quit");
        let frame = terminal.frame();
        let end_of_size = |row| (1..columns).find(|&at| frame.contents_between(row, at - 1, row, at + 1) == "kB");
        let ends: Vec<_> = (3..11).map(end_of_size).collect();
        assert!(ends[0].is_some() && ends.iter().all(|end| *end == ends[0]), "{ends:?}\n{}", frame.contents());
    }
    terminal.press("q").ends_with(0);
}

#[test]
fn no_color_leaves_the_cursor_row_visible() {
    let sandbox = home();
    for (value, has_colour) in [("", true), ("1", false)] {
        let mut command = sandbox.command(&["pick"]);
        command.env("NO_COLOR", value);
        let terminal = Terminal::start(command);
        terminal.shows("? help");
        let frame = terminal.frame();
        let mut cells = (0..24).flat_map(|row| (0..80).map(move |at| (row, at))).map(|(row, at)| frame.cell(row, at));
        assert_eq!(cells.any(|cell| cell.unwrap().fgcolor() != vt100::Color::Default), has_colour);
        assert!(frame.cell(4, 10).unwrap().inverse() && !frame.cell(5, 10).unwrap().inverse());
    }
}

#[test]
fn marking_many_spares_the_protected_and_one_marked_by_itself_is_pointed_out() {
    let sandbox = home();
    let mut terminal = pick(&sandbox, &["--keep", "ses_login"]);

    terminal.press("D").shows("Marked 3 sessions; 3 protected left alone.");
    mark(&mut terminal, "manual");
    terminal.press("c").shows("although protected: among the newest of its project");
    terminal.press("y").shows("esc back");

    assert_eq!(sandbox.database().session_ids(), ["ses_login", "ses_new"]);
}

#[test]
fn flags_only_preselect_and_what_is_unticked_stays() {
    let sandbox = home();
    sandbox.write_aged(OLD_LOG, "old", 99.0);
    sandbox.write(".npm/_cacache/blob", "cached");
    let events = sandbox.database().number("SELECT count(*) FROM event WHERE aggregate_id = 'ses_pay'");
    let mut terminal = pick(&sandbox, &["--older-than", "30d"]);

    terminal.shows("2 to delete");
    terminal.press("d").shows("1 to delete");
    terminal.press("2 j j ").shows("[x] Caches");
    confirm(&mut terminal);

    assert_eq!(sandbox.database().session_ids(), ALL.into_iter().filter(|id| *id != "ses_login").collect::<Vec<_>>());
    assert_eq!(sandbox.database().number("SELECT count(*) FROM event WHERE aggregate_id = 'ses_pay'"), events);
    assert!(sandbox.has(OLD_LOG) && !sandbox.has(".npm/_cacache/blob"));
}

#[test]
#[cfg(linux)]
fn what_changed_after_the_list_was_made_is_left_alone() {
    let sandbox = home();
    sandbox.write_aged(OLD_LOG, "old", 99.0);
    let mut terminal = pick(&sandbox, &["--older-than", "7d"]);
    terminal.press("c").shows("Delete 3 sessions, with 1 subagent");

    let unlisted = sandbox.write_aged(format!("{DATA}/log/2020-01-02T000000.log"), "old", 98.0);
    let database = sandbox.database();
    database.resume("ses_login", 500).turn("one more thing");
    database.session("ses_late", "A late subagent", 130.0).set("parent_id", "ses_pay");
    database.session("ses_old", "Imported meanwhile", 130.0);
    drop(database);
    terminal.press("y").shows("it has been used since the list was made");

    let kept = ["ses_docs", "ses_hostile", "ses_late", "ses_login", "ses_new", "ses_old", "ses_pay", "ses_sub"];
    assert_eq!(sandbox.database().session_ids(), kept);
    assert!(unlisted.exists() && !sandbox.has(OLD_LOG));
}

#[test]
fn beside_a_running_agent_an_active_session_waits() {
    let sandbox = home();
    let agent = sandbox.database();
    let mut terminal = pick(&sandbox, &[]);

    mark(&mut terminal, "login");
    mark(&mut terminal, "today");
    terminal.shows("Today's work (waits)");
    insta::assert_snapshot!("live", steady(&terminal.press("c").shows("yes, do it")));
    terminal.press("y").shows("Not all of it was done");
    terminal.press("qq").ends_with(75);

    assert_eq!(agent.session_ids(), ALL.into_iter().filter(|id| *id != "ses_login").collect::<Vec<_>>());
}

#[test]
fn it_says_when_it_waits_for_another_janitor_and_can_be_stopped_there() {
    let sandbox = home();
    let _lock = crate::support::janitors::another_janitor(&sandbox);
    let mut terminal = pick(&sandbox, &["--older-than", "7d"]);

    terminal.press("c").shows("yes, do it");
    insta::assert_snapshot!("progress", terminal.press("y").shows("waiting for another"));

    assert!(terminal.press("\x03").ends_with(130).starts_with("Stopped midway"));
    assert_eq!(sandbox.database().session_ids(), ALL);
}

#[test]
fn a_database_that_cannot_be_read_is_a_notice_and_no_key_minds_an_empty_list() {
    let sandbox = Sandbox::new();
    sandbox.write(DB, "not a database, though long enough to be taken for one".repeat(99));
    let mut terminal = pick(&sandbox, &[]);

    terminal.shows("No sessions were found.");
    terminal.press("jkGghlzsdtDTup\r 2jG \r3jGz r\rc").shows("Nothing is marked or ticked.");
    terminal.press("!").shows("corrupt");
}

#[test]
fn without_a_terminal_it_points_to_the_commands() {
    insta::assert_snapshot!(home().run(&["pick"]).shown());
}

#[test]
fn the_preview_has_the_last_summary_and_the_talk_and_follows_the_cursor_where_there_is_room() {
    let sandbox = home();
    let mut terminal = pick(&sandbox, &[]);

    insta::assert_snapshot!("preview", terminal.press("p").shows("Last summary"));
    terminal.press("G").shows("Done: ses_pay step 39");
    terminal.press("q").shows("? help");
    terminal.resize(130, 24).shows("Why do refunds fail?");
    insta::assert_snapshot!("wide", steady(&terminal.press("j").shows("ses_login step 0")));
}

#[test]
fn other_agents_are_served_alike_and_compression_is_a_tick_of_its_own() {
    let sandbox = home();
    let (cold, old) = (Rollout::new(1).compacted(), Transcript::new(2).turn("one"));
    let (cold, old) = (cold.write(&sandbox, 8.0), old.write(&sandbox, 20.0));
    let mut terminal = pick(&sandbox, &["--agent", "all"]);

    mark(&mut terminal, &old.file_stem().unwrap().to_string_lossy());
    terminal.shows("Claude Code · ");
    terminal.press("2j ").shows("[ ] Compress old sessions");
    confirm(&mut terminal);
    assert!(cold.exists() && !old.exists());

    terminal.press("q ").shows("[x] Compress old sessions");
    assert!(confirm(&mut terminal).contains("Compress .codex/sessions"));
    terminal.press("q3r").shows("Restore 1 session?");
    terminal.press("y").shows("Restored 1 session");
    assert!(!cold.exists() && old.exists());
    assert_eq!(sandbox.database().session_ids(), ALL);
}

#[test]
fn a_protected_session_outlasts_every_rule_until_that_is_taken_back() {
    let sandbox = home();
    let press_protect = |answer| pick(&sandbox, &[]).press("/payment\rP").shows(answer);
    let rules = ["clean", "--older-than", "90d", "--subagents-older-than", "1d", "--trim-compacted"];
    let messages = sandbox.database().message_ids("ses_pay");

    press_protect("No rule will touch it");
    sandbox.run(&rules).success();
    let mut sidecar = sandbox.bare_command(crate::support::BINARY);
    sandbox.output_of(sidecar.args(rules).args(["--no-pins", "--data-dir"]).arg(sandbox.path(DATA))).success();
    assert_eq!(sandbox.database().message_ids("ses_pay"), messages);
    assert!(sandbox.database().session_ids().contains(&"ses_sub".into()));

    press_protect("Rules may take it again");
    sandbox.run(&rules).success();
    assert!(!sandbox.database().session_ids().contains(&"ses_pay".into()));
}

#[test]
fn a_table_has_colour_on_a_terminal_unless_that_is_refused() {
    let sandbox = home();
    let has_colour = |no_color| {
        let mut command = sandbox.command(&["clean", "--dry-run"]);
        command.env("TERM", "xterm").env("NO_COLOR", no_color);
        Terminal::has_colour(command)
    };
    assert_eq!(["", "1"].map(has_colour), [true, false]);
}

#[test]
fn protecting_a_subagent_takes_the_mark_off_its_parent() {
    let sandbox = home();
    let mut terminal = pick(&sandbox, &["--older-than", "30d"]);

    terminal.press("/gateway\rGP").shows("No rule will touch it");
    confirm(&mut terminal);

    let left = sandbox.database().session_ids();
    assert_eq!(["ses_pay", "ses_sub", "ses_login"].map(|id| left.contains(&id.into())), [true, true, false]);
}

#[test]
fn the_confirmation_says_that_a_shared_subagent_loses_its_key() {
    let sandbox = home();
    sandbox.database().resume("ses_sub", 0).set("share_url", "https://example.invalid/s");
    let mut terminal = pick(&sandbox, &[]);

    mark(&mut terminal, "rework");

    terminal.press("c").shows("1 shared session will stay public, and lose the key for unsharing.");
}
