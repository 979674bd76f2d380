//! `scan --html`: what the page holds, and how it behaves in a browser.

use regex::Regex;
use serde_json::json;

#[cfg(unix)]
use crate::support::browser::Browser;
use crate::support::{CONFIG, DATA, Generation, Sandbox, eventually};

const MARKUP: &str = r#"</td></script><img src=x onerror="document.title='owned'"> &amp; <b>it's</b>"#;

fn home(generation: Generation) -> Sandbox {
    let sandbox = Sandbox::new();
    let database = sandbox.create_database(generation);
    database.session("ses_a", "Add search", 200.0).turns(30);
    database.session("ses_b", MARKUP, 100.0).set("project_id", "<i>\"app").turns(10);
    let session = database.session("ses_c", "Zip the logs", 1.0);
    let prompt = session.turn("a private thought");
    let tool = json!({ "type": "tool", "state": { "status": "completed", "output": "x".repeat(50_000) } });
    let thought = json!({ "type": "reasoning", "text": "y".repeat(9_000) });
    session.reply(&prompt, &[tool.clone(), thought.clone()], json!([tool, thought]));
    sandbox.write(if cfg!(windows) { "&lt;notes/a.txt" } else { "<u>notes/a.txt" }, "n".repeat(90_000));
    sandbox
}

fn page(sandbox: &Sandbox, flags: &[&str]) -> String {
    sandbox.run(&[&["scan", "--html", "report.html"], flags].concat()).success().says("Wrote report.html");
    std::fs::read_to_string(sandbox.outside("report.html")).unwrap()
}

/// The text of one section, with one space for each run of tags.
fn section(page: &str, id: &str) -> String {
    let (_, rest) =
        page.split_once(&format!("<section id=\"{id}\" tabindex=\"-1\">")).unwrap_or_else(|| panic!("no section {id}"));
    Regex::new(r"(\s*<[^>]*>\s*)+").unwrap().replace_all(rest.split_once("</section>").unwrap().0, " ").into_owned()
}

#[test]
fn it_holds_titles_as_text_and_no_conversation_and_changes_nothing() {
    let sandbox = home(Generation::V1_19);
    let before = sandbox.files();

    let page = page(&sandbox, &[]);

    assert!(page.contains("Add search") && page.contains("&lt;/script&gt;&lt;img src=x onerror=&quot;"));
    for absent in ["<img", "<u>", "<i>\"", "private thought", "cache warm", "http:", "https:"] {
        assert!(!page.contains(absent), "{absent}");
    }
    assert!(sandbox.files() == before);
}

#[test]
fn a_dash_puts_the_page_alone_on_stdout() {
    let sandbox = home(Generation::V1_19);

    let printed = sandbox.run(&["scan", "--html", "-"]).success().stdout;

    assert!(printed.starts_with("<!doctype html>") && printed.trim_end().ends_with("</html>"));
    assert!(printed.contains("Add search") && !sandbox.outside("-").exists());
    sandbox.run(&["scan", "--html", "-", "--json"]).exits_with(2).says("both need stdout");
}

#[test]
fn content_is_sorted_into_the_same_kinds_in_every_generation() {
    let text = Regex::new(r"Prompts and answers (8[89]|9\d)\.\d kB").unwrap();
    let months = Regex::new(r"(\S+) k?B [A-Z][a-z]{2} 2\d{3}").unwrap();
    for generation in Generation::ALL {
        let sandbox = home(generation);
        let table = if generation == Generation::V2 { "session_message" } else { "part" };
        sandbox.database().execute(&format!("UPDATE {table} SET data = '{{broken' WHERE rowid = 2"));

        let page = page(&sandbox, &[]);

        let kinds = section(&page, "database-1");
        assert!(kinds.contains("Tool calls and output 50.1 kB") && kinds.contains("Reasoning 9.0 kB"), "{kinds}");
        assert!(text.is_match(&kinds), "{kinds}");
        assert_eq!(kinds.contains("Copies in the 1.x tables"), generation == Generation::Upgraded);
        assert_eq!(kinds.contains("Redundant event log"), generation == Generation::V1_19);
        let growth = section(&page, "growth");
        let sizes: Vec<_> = months.captures_iter(&growth).map(|month| month[1].to_owned()).collect();
        assert!((7..=8).contains(&sizes.len()), "{growth}");
        assert_eq!(sizes.iter().filter(|size| *size != "0").count(), 3, "{growth}");
    }
}

#[test]
#[cfg(unix)]
fn a_command_on_the_page_runs_as_it_stands_and_keeps_the_flags_of_the_scan() {
    let sandbox = home(Generation::V1_19);
    sandbox.database().session("ses_d", "Don't touch", 300.0).turns(3);
    let mut scan = sandbox.bare_command(crate::support::BINARY);
    scan.args(["scan", "--home", "home", "--archive-dir", "attic", "--html", "report.html", "--keep-last", "1"]);
    sandbox.output_of(scan.env("JANITOR_KEEP_TITLE", "don't *")).success();
    let savings = section(&std::fs::read_to_string(sandbox.outside("report.html")).unwrap(), "savings");
    let found = Regex::new(r"90 days removes conversation data; archived first, so it can be undone opencode-janitor (clean .*? --older-than 90d)").unwrap().captures(&savings);

    let run_elsewhere = |command: &str| {
        let (mut shell, script) = (sandbox.bare_command("/bin/sh"), format!("cd tmp && \"$0\" {command}"));
        sandbox.output_of(shell.args(["-c", &script, crate::support::BINARY])).success();
    };
    run_elsewhere(&found.unwrap_or_else(|| panic!("{savings}"))[1]);

    assert_eq!(sandbox.database().session_ids(), ["ses_b", "ses_c", "ses_d"]);
    let page = page(&sandbox, &["--archive-dir", "attic"]);
    let command = |id, pattern| Regex::new(pattern).unwrap().captures(&section(&page, id)).unwrap()[1].to_owned();
    assert!(section(&page, "passes").contains("clean , done Delete sessions, Free space in the database"));
    run_elsewhere(&command("passes", r"opencode-janitor (restore --run .*?attic'?)"));
    assert_eq!(sandbox.database().session_ids(), ["ses_a", "ses_b", "ses_c", "ses_d"]);
    run_elsewhere(&(command("sessions", r"opencode-janitor (delete .*?ses_\w+)") + " --yes"));
    assert_eq!(sandbox.database().session_ids(), ["ses_a", "ses_b", "ses_d"]);
}

#[test]
fn an_empty_home_gets_a_page_and_a_file_that_cannot_be_written_an_error() {
    let sandbox = Sandbox::empty();
    let page = page(&sandbox, &[]);
    assert!(section(&page, "problems").contains("found no OpenCode data"));
    assert!(section(&page, "first-steps").contains("--home FOLDER") && !page.contains("id=\"savings\""));
    sandbox.run(&["scan", "--html", "missing/report.html"]).exits_with(1).says("cannot write missing/report.html");
}

#[test]
#[ignore = "needs Chromium: run scripts/test-browser.sh"]
#[cfg(unix)]
fn in_a_browser_it_sorts_filters_and_zooms_and_markup_stays_text() {
    let sandbox = home(Generation::V1_19);
    sandbox.write_aged(format!("{DATA}/log/2020-01-01T000000.log"), "old\n".repeat(50_000), 99.0);
    page(&sandbox, &[]);
    let mut browser = Browser::open(&sandbox, &sandbox.outside("report.html"));

    assert_eq!(browser.texts(".title"), ["Add search", "Zip the logs", MARKUP]);
    browser.click("#sessions th", "Size");
    assert_eq!(browser.texts(".title"), [MARKUP, "Zip the logs", "Add search"]);
    browser.click("#sessions th", "Messages");
    assert_eq!(browser.texts(".title"), ["Add search", MARKUP, "Zip the logs"]);
    browser.click("#sessions th", "Session");
    assert_eq!(browser.texts(".title"), [MARKUP, "Add search", "Zip the logs"]);

    let tiles = browser.texts(".tile span");
    assert!(["event", "log", "<u>notes"].iter().all(|name| tiles.iter().any(|tile| tile == name)), "{tiles:?}");
    browser.click(".tile", "opencode.db");
    assert_eq!(browser.texts("#trail button").last().unwrap(), "opencode.db");
    assert!(!browser.texts(".tile span").contains(&"log".into()));

    browser.set_width(360);
    eventually("the page fits a phone", || {
        browser.evaluate("document.documentElement.scrollWidth <= innerWidth") == true
    });
    browser.click("#filter", "");
    browser.call("Input.insertText", json!({ "text": "<IMG" }));
    assert_eq!(browser.texts(".title"), [MARKUP]);

    let backgrounds = ["light", "dark"].map(|scheme| {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        browser.call("Emulation.setEmulatedMedia", json!({ "features": features }));
        browser.evaluate("getComputedStyle(document.body).backgroundColor")
    });
    assert_ne!(backgrounds[0], backgrounds[1]);

    assert_eq!(browser.evaluate("document.images.length + document.title.split(':')[0]"), "0Where the space is");
    assert_eq!(browser.events("Network.requestWillBeSent").len(), 1, "only the page itself is loaded");
    for complaints in ["Runtime.exceptionThrown", "Log.entryAdded"].map(|kind| browser.events(kind)) {
        assert!(complaints.is_empty(), "{complaints:?}");
    }
}

#[test]
#[ignore = "needs Chromium: run scripts/test-browser.sh"]
#[cfg(unix)]
fn in_a_browser_it_opens_folders_keeps_the_focus_finds_small_sessions_and_gives_commands() {
    let sandbox = home(Generation::V1_19);
    let database = sandbox.database();
    database.execute("BEGIN");
    (0..210).for_each(|number| drop(database.session(&format!("ses_n{number}"), "Filler", 5.0).turn("one")));
    database.session("ses_tiny", "The smallest", 5.0);
    database.execute("COMMIT; UPDATE project SET worktree = '/work/shop' WHERE id = 'app'");
    drop(database);
    for (file, bytes) in [
        ("snapshot/app/pack", 900_000),
        ("snapshot/gone/pack", 300_000),
        ("log/opencode.log", 600_000),
        ("tool-output/tool_1", 600_000),
    ] {
        sandbox.write(format!("{DATA}/{file}"), "x".repeat(bytes));
    }
    sandbox.run(&["delete", "--yes", "ses_a"]).success();
    page(&sandbox, &[]);
    let mut browser = Browser::open(&sandbox, &sandbox.outside("report.html"));
    let press_escape = |browser: &mut Browser| {
        browser.call("Input.dispatchKeyEvent", json!({ "type": "keyDown", "key": "Escape" }));
    };

    for (tile, inside) in [("snapshot", "shop"), ("log", "opencode.log"), ("tool-output", "tool_1")] {
        browser.click(".tile", tile);
        assert_eq!(browser.texts(".tile span")[0], inside);
        assert_eq!(browser.evaluate("document.activeElement.id"), "treemap");
        press_escape(&mut browser);
        assert!(browser.texts(".tile span").contains(&tile.into()));
    }
    let without_legend = "[...document.querySelectorAll('#tree li')].filter(li => document.querySelectorAll(`#home .swatch.${li.dataset.hue}`).length != 1).length";
    assert_eq!(browser.evaluate(without_legend), 0);

    assert_eq!(browser.texts(".cost").len(), browser.texts(".savings li").len());
    assert!(browser.texts("#sessions .lead")[0].contains("What a trim frees differs"));
    assert!(
        browser.texts("#passes td")[1].contains("Delete sessions")
            && browser.texts("#passes .command")[0].contains("restore --run")
    );

    browser.set_width(360);
    assert_eq!(browser.texts(".title").len(), 200);
    browser.click("#filter", "");
    browser.call("Input.insertText", json!({ "text": "smallest" }));
    assert_eq!([browser.texts(".id"), browser.texts("#matches")], [["ses_tiny"], ["Found 1 of 213."]]);
    browser.click("#sessions tr:not([hidden]) td button", "ses_tiny");
    assert!(browser.texts("#delete .command code")[0].ends_with(" ses_tiny"));
    let too_small = "[...document.querySelectorAll('button:not(.tile)')].filter(b => b.checkVisibility() && b.offsetHeight < 44).length";
    assert_eq!(browser.evaluate(too_small), 0);

    // As over plain http.
    browser.evaluate("Object.defineProperty(navigator, 'clipboard', { value: undefined }); 0");
    browser.click("#delete .command button", "Copy");
    assert_ne!(browser.texts("#delete .command button"), ["Copy"]);
    assert!(browser.evaluate("getSelection().toString()").as_str().unwrap().ends_with("ses_tiny"));

    let wrong = Sandbox::empty();
    wrong.write("opencode/opencode.db", "");
    wrong.run(&["scan", "--html", "report.html"]).exits_with(1);
    let mut browser = Browser::open(&wrong, &wrong.outside("report.html"));
    assert_eq!(browser.evaluate("document.querySelector('header').nextElementSibling.id"), "problems");
    assert!(browser.texts(".good").is_empty());
}

#[test]
#[ignore = "needs Chromium: run scripts/test-browser.sh"]
#[cfg(unix)]
fn in_a_browser_the_delete_command_follows_the_filter_and_all_sessions_can_be_shown() {
    let sandbox = home(Generation::V2);
    let database = sandbox.database();
    database.execute("BEGIN");
    for number in 0..210 {
        database.session(&format!("ses_n{number}"), "Filler", 5.0).turn("one");
    }
    database.execute("COMMIT");
    drop(database);
    page(&sandbox, &[]);
    let mut browser = Browser::open(&sandbox, &sandbox.outside("report.html"));

    assert_eq!(browser.texts(".title").len(), 200);
    browser.click("#show-all", "Show all 213");
    assert_eq!(browser.texts(".title").len(), 213);

    browser.call("Input.insertText", json!({ "text": "onerror" }));
    assert_eq!([browser.texts("#delete bdi"), browser.texts("#delete mark")], [[MARKUP], ["ses_b"]]);
    browser.call("Input.insertText", json!({ "text": " nowhere" }));
    assert!(browser.texts("#delete").is_empty());
}

#[test]
#[ignore = "needs Chromium: run scripts/test-browser.sh"]
#[cfg(unix)]
fn in_a_browser_it_says_what_a_pass_costs_and_suits_a_phone_and_a_keyboard() {
    let sandbox = home(Generation::V1_19);
    sandbox.write(CONFIG, "{}");
    let open = |sandbox: &Sandbox| {
        page(sandbox, &[]);
        Browser::open(sandbox, &sandbox.outside("report.html"))
    };
    assert!(open(&sandbox).texts(".savings li")[0].contains("ends Undo of files"));

    sandbox.run(&["clean"]).success();
    sandbox.run(&["delete", "--yes", "ses_a"]).success();
    let mut browser = open(&sandbox);
    assert_eq!(browser.texts("#passes .label")[0], "To bring back 1 session (Add search):");
    assert!(browser.texts("#passes tbody tr")[1].contains("This ended Undo of files"));

    for key in ["Tab", "Enter", "Tab"] {
        browser.press(key);
    }
    assert_eq!(browser.evaluate("document.activeElement.id"), "filter");
    let shows_focus = "getComputedStyle(document.activeElement).outlineStyle != 'none'";
    browser.evaluate("document.querySelector('button.tile').focus()");
    browser.press("Enter");
    assert_eq!(browser.evaluate("document.activeElement.id"), "treemap");
    for _ in 0..20 {
        assert_eq!(browser.evaluate(&format!("document.activeElement == document.body || {shows_focus}")), true);
        browser.press("Tab");
    }

    browser.set_width(360);
    let narrowest = "Math.min(...[...document.querySelectorAll('.command code')].map(code => code.offsetWidth))";
    eventually("each command has most of a phone's width", || browser.evaluate(narrowest).as_i64().unwrap() > 260);

    let empty = Sandbox::empty();
    assert!(open(&empty).texts("#first-steps .command code")[1].starts_with("opencode-janitor init"));
}

#[test]
#[cfg(unix)]
fn a_new_page_is_for_its_owner_alone_and_a_shared_one_stays_shared() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = home(Generation::V1_19);
    let file = sandbox.outside("report.html");
    let mode = || file.metadata().unwrap().permissions().mode() & 0o777;

    page(&sandbox, &[]);
    assert_eq!(mode(), 0o600);

    std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o640)).unwrap();
    page(&sandbox, &[]);
    assert_eq!(mode(), 0o640);
}
