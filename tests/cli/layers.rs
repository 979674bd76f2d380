//! The shape of `src/`, as docs/development.md draws it.

use std::path::Path;

use regex::Regex;

/// From the top down. A folder may import only from later rows.
const LAYERS: [&[&str]; 7] =
    [&["ui"], &["engine"], &["agents"], &["archive", "transcript", "plan"], &["sqlite"], &["sys"], &["model"]];

const OPENCODE: &str = "agents/opencode/";

/// The parts of `agents/opencode/` that may add methods to `OpenCode`.
const OPENCODE_TOP_ROW: [&str; 3] = ["mod.rs", "survey", "doctor"];

/// Its other folders, from the top down. Each may import only from later ones.
const OPENCODE_FOLDERS: [&str; 11] = [
    "restore",
    "removal",
    "reading",
    "salvage",
    "undo",
    "config",
    "projects",
    "snapshots",
    "events",
    "install",
    "schema",
];

/// Each file's path below `src/`, and its code without comments and unit tests.
pub fn sources() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |file: std::path::PathBuf| {
        let text = std::fs::read_to_string(&file).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code: Vec<_> = code.filter(|line| !line.trim_start().starts_with("//")).collect();
        (file.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/"), code.join("\n"))
    };
    files.filter(|file| file.extension().is_some_and(|end| end == "rs")).map(read).collect()
}

/// The files that match `pattern`. One that matches nowhere guards nothing.
fn files_with(pattern: &str) -> Vec<String> {
    let regex = Regex::new(pattern).unwrap();
    let found: Vec<_> = sources().into_iter().filter(|(_, code)| regex.is_match(code)).map(|(file, _)| file).collect();
    assert!(!found.is_empty(), "nothing matches {pattern}");
    found
}

fn only_in(places: &[&str], pattern: &str) {
    let mut strays = files_with(pattern);
    strays.retain(|file| !places.iter().any(|place| file.starts_with(place)));
    assert!(strays.is_empty(), "{pattern} belongs in {places:?}, and is in {strays:?}");
}

#[test]
fn imports_point_only_down() {
    let (named, grouped) = (Regex::new(r"\bcrate::(\w+)").unwrap(), Regex::new(r"\bcrate::\{([^;]*)\};").unwrap());
    let row = |folder: &str| LAYERS.iter().position(|row| row.contains(&folder));
    for (file, code) in sources().into_iter().filter(|(file, _)| !["lib.rs", "main.rs"].contains(&file.as_str())) {
        let own = file.split_once('/').map(|(folder, _)| folder).filter(|folder| row(folder).is_some());
        let own = own.unwrap_or_else(|| panic!("{file} is in no layer"));
        assert!(!code.contains("super::super::"), "{file} hides where it imports from");
        let lists = named.captures_iter(&code).chain(grouped.captures_iter(&code)).map(|found| found[1].to_owned());
        for list in lists {
            for other in list.split(',').map(str::trim).filter(|other| *other != own) {
                assert!(row(other) > row(own) && (own != "plan" || other == "model"), "{file} imports {other}");
            }
        }
    }
}

/// The first name of each path that starts with `prefix`. For `prefix::{a::b, c}` these are `a` and `c`.
fn names_after(prefix: &str, code: &str) -> Vec<String> {
    let paths = Regex::new(&format!(r"\b{prefix}::(\{{[^;]*\}}|\w+|\*)")).unwrap();
    let rest_of_path = Regex::new(r"::(\{[^{}]*\}|\w+)").unwrap();
    let mut names = Vec::new();
    for path in paths.captures_iter(code) {
        let list = rest_of_path.replace_all(&path[1], "");
        for name in list.split([',', '{', '}']).map(str::trim) {
            if !name.is_empty() {
                names.push(name.to_owned());
            }
        }
    }
    names
}

#[test]
fn imports_between_opencodes_folders_point_only_down() {
    let position = |folder: &str| OPENCODE_FOLDERS.iter().position(|known| *known == folder);
    let mut checked = 0;
    for (file, code) in sources() {
        let Some(path) = file.strip_prefix(OPENCODE) else { continue };
        if path == "mod.rs" {
            continue;
        }
        let own = path.split('/').next().unwrap();
        let is_in_top_row = OPENCODE_TOP_ROW.contains(&own);
        assert!(is_in_top_row || position(own).is_some(), "{file} is in no known folder");

        // `imports_point_only_down` forbids `super::super`, so only a folder's mod.rs can leave it by `super`.
        let mut imports = names_after("opencode", &code);
        if path == format!("{own}/mod.rs") {
            imports.extend(names_after("super", &code));
        }
        for other in imports {
            let is_below = position(&other) > position(own);
            let is_allowed = other == own || is_below || (is_in_top_row && other == "OpenCode");
            assert!(is_allowed, "{file} imports {other}");
            checked += 1;
        }
    }
    assert!(checked > 0, "no import was found in {OPENCODE}");
}

#[test]
fn only_the_top_row_adds_methods_to_opencode() {
    let top_row = OPENCODE_TOP_ROW.map(|part| format!("{OPENCODE}{part}"));
    only_in(&top_row.each_ref().map(String::as_str), r"\bimpl\b[^{;]*\bOpenCode \{");
}

#[test]
fn the_plan_and_the_model_touch_no_disk() {
    let found =
        files_with(r"\.(list|item|open|names|files|folders|remove|exists|metadata|is_dir)\(\)|Stat::of|std::fs");
    assert_eq!(found.iter().find(|file| file.starts_with("plan/") || file.starts_with("model/")), None);
}

#[test]
fn only_sys_knows_the_operating_system() {
    // The allocator is chosen in main.rs.
    let pattern =
        r#"\b(libc|rustix|signal_hook|windows_sys)::|std::os::|"/proc/|cfg!?\((unix|linux|windows|target_os)"#;
    only_in(&["sys/", "main.rs"], pattern);
}

#[test]
fn only_ui_prints_or_parses_flags() {
    only_in(&["ui/"], r"\bclap\b|\be?print(ln)?!|\bstd(out|err)\(\)|env_logger|ProgressBar|ratatui");
}

#[test]
fn only_the_driver_archives_and_hands_out_receipts() {
    only_in(&["engine/apply/"], r"VolumeWriter::start");
    only_in(&["engine/apply/removal.rs"], r"\.seal\(\)|\.receipt\(|\.remove_(rows|files)\(");
}

#[test]
fn only_a_run_locks_the_home_writes_the_journal_and_lets_an_agent_write() {
    for pattern in [r"HomeLock::acquire\(", r"Journal::new\(", r"\bRunContext \{"] {
        only_in(&["engine/run.rs"], pattern);
    }
    only_in(&["engine/"], r"Run::start\(");
}

#[test]
fn only_the_opener_hands_out_a_database_that_may_be_written() {
    // The other two open the file themselves to finish what a killed run, or the replacement, has left in its log.
    only_in(&["sqlite/open.rs", "sqlite/journal.rs", "sqlite/replace.rs"], r"\bWriter::open\(");
    only_in(&["sqlite/open.rs"], r"Replacing::begin\(");
    // Outside `sqlite/`, these two open temporary files of their own.
    only_in(&["sqlite/", "archive/backup.rs", "agents/opencode/salvage/"], r"Connection::open(_with_flags)?\(");
}

#[test]
fn only_ui_words_a_message() {
    only_in(&["ui/wording/", "model/fact.rs"], r"impl Fact for");
    only_in(&["ui/"], r"\b(Problem|Text)::new\(|\.hint\(");
}

#[test]
fn nothing_is_decided_by_searching_a_message() {
    // SQLite has no code for a file of an unsupported format.
    only_in(&["sqlite/errors.rs"], r"(message|hint|to_string\(\))\s*\.(contains|starts_with|ends_with)\(");
}
