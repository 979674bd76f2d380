//! Choosing agents, Antigravity, `--media` and the editors.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::Value;

use crate::support::{CONFIG, DATA, OWN, Sandbox, actions, in_applications, set_age, system};

const OLD_LOG: &str = ".gemini/antigravity-cli/log/cli-1.log";
const OLD_CRASH: &str = ".gemini/antigravity/crashes/crash_1.log";
const IMAGE: &str = ".gemini/antigravity/brain/c1/.tempmediaStorage/media_1.PNG";
const RECORDING: &str = ".gemini/antigravity-ide/browser_recordings/c1";
const CURSOR_CACHE: &str = in_applications!("Cursor/Cache/Cache_Data/f_000001");

const STRONGEST: &str = "clean --agent all --caches --media --snapshots purge --trim-compacted --drop-imported \
    --older-than 1s --subagents-older-than 1s --max-size 1B --max-diff-size 1B --log-max-age 1s --log-keep 0 \
    --log-max-size 1B --output-max-age 1s --output-max-size 1B --no-archive";

/// Work, credentials, settings and skills. Some are named like what a rule removes elsewhere.
const PRECIOUS: [&str; 31] = [
    ".agents/skills/pdf/SKILL.md",
    ".gemini/oauth_creds.json",
    ".gemini/settings.json",
    ".gemini/GEMINI.md",
    ".gemini/antigravity/scratch/app/log/notes.log",
    ".gemini/antigravity/scratch/app/tempmediaStorage/logo.png",
    ".gemini/antigravity/brain/c1/task.md",
    ".gemini/antigravity/brain/c1/mockup.png",
    ".gemini/antigravity/brain/c1/.tempmediaStorage/dom.txt",
    ".gemini/antigravity/brain/c1/.system_generated/logs/transcript.jsonl",
    ".gemini/antigravity/conversations/c1.pb",
    ".gemini/antigravity/knowledge/k1/overview.md",
    ".gemini/antigravity/skills/pdf/SKILL.md",
    ".gemini/antigravity-cli/cache/last_conversations.json",
    ".gemini/antigravity-cli/conversations/c2.db",
    ".gemini/antigravity-backup/log/old.log",
    in_applications!("Cursor/User/globalStorage/state.vscdb"),
    in_applications!("Cursor/User/settings.json"),
    in_applications!("Cursor/Backups/1/untitled/draft"),
    in_applications!("Code/User/workspaceStorage/w1/chatSessions/s1.json"),
    in_applications!("Kiro/User/globalStorage/kiro.kiroagent/sessions/s1.json"),
    in_applications!("ZCode/session/Cookies"),
    ".cursor/skills/pdf/SKILL.md",
    ".cursor/plugins/cache/org/plugin/1/plugin.json",
    ".copilot/config.json",
    ".codeium/windsurf/memories/global_rules.md",
    ".trae/skills/pdf/SKILL.md",
    ".zcode/cli/db/db.sqlite",
    ".zcode/cli/plugins/cache/market/plugin/1/plugin.json",
    ".commandcode/auth.json",
    ".commandcode/projects/p/s1.jsonl",
];

const CACHES: [&str; 8] = [
    CURSOR_CACHE,
    in_applications!("Cursor/logs/20250101T000000/main.log"),
    in_applications!("Code/CachedData/abc/chrome/js/index"),
    in_applications!("Windsurf/Code Cache/js/index"),
    in_applications!("Kiro/GPUCache/data_0"),
    in_applications!("Trae/blob_storage/b1/0"),
    in_applications!("ZCode/session/DawnWebGPUCache/data_0"),
    ".zcode/v2/logs/main.log",
];

fn noise(length: usize) -> Vec<u8> {
    std::iter::repeat_with(|| fastrand::u8(..)).take(length).collect()
}

fn with_antigravity() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in [OLD_LOG, OLD_CRASH, IMAGE] {
        sandbox.write_aged(file, noise(20_000), 30.0);
    }
    sandbox.write_aged(format!("{RECORDING}/1.jpg"), noise(1_500_000), 30.0);
    sandbox.write_aged(format!("{RECORDING}/more/2.jpg"), noise(20_000), 30.0);
    set_age(&sandbox.path(RECORDING).join("more"), 30.0);
    set_age(&sandbox.path(RECORDING), 30.0);
    sandbox
}

fn agents_files(sandbox: &Sandbox) -> std::collections::BTreeMap<std::path::PathBuf, Vec<u8>> {
    sandbox.files().into_iter().filter(|(path, _)| !path.starts_with(OWN)).collect()
}

fn field(list: &Value, key: &str, wanted: &str, field: &str) -> u64 {
    let found = list.as_array().unwrap().iter().find(|item| item[key] == wanted);
    found.unwrap_or_else(|| panic!("no {wanted} in {list}"))[field].as_u64().unwrap()
}

#[test]
fn the_strongest_policy_takes_only_what_a_rule_names() {
    let sandbox = with_antigravity();
    for file in PRECIOUS.iter().chain(&CACHES) {
        sandbox.write_aged(file, file, 400.0);
    }
    let mut expected = agents_files(&sandbox);
    expected.retain(|path, _| path == Path::new(CONFIG) || PRECIOUS.iter().any(|kept| path == Path::new(kept)));

    sandbox.run(&STRONGEST.split_whitespace().collect::<Vec<_>>()).success();

    assert_eq!(agents_files(&sandbox), expected);
}

#[test]
fn an_agent_that_is_not_named_is_not_changed() {
    let sandbox = with_antigravity();
    sandbox.write_aged(CURSOR_CACHE, "cached", 30.0);
    let before = sandbox.files();
    for agents in ["opencode", "kiro,trae"] {
        sandbox.run(&["clean", "--caches", "--media", "--agent", agents]).success();
        assert!(sandbox.files() == before, "--agent {agents}");
    }
}

#[test]
fn scan_measures_every_agent_and_offers_what_clean_then_frees() {
    let sandbox = with_antigravity();
    sandbox.write(CURSOR_CACHE, noise(50_000));
    // Frames that do not compress would take the same room in the archive, and free nothing.
    sandbox.write_aged(format!("{RECORDING}/1.jpg"), vec![0; 1_500_000], 30.0);
    let scan = sandbox.json(&["scan"]);
    assert_eq!(scan["reclaimable_bytes"], 0);
    assert!(field(&scan["categories"], "name", "antigravity-media", "bytes") >= 1_520_000);
    assert_eq!(field(&scan["categories"], "name", "antigravity-logs", "files"), 2);
    assert_eq!(field(&scan["categories"], "name", "cursor-caches", "files"), 1);

    for flags in ["--agent antigravity", "--agent antigravity --media", "--agent cursor --caches"] {
        let with_flags = |command: &str| sandbox.json(&format!("{command} {flags}").split(' ').collect::<Vec<_>>());
        let offered = field(&scan["options"], "flags", flags, "bytes");
        assert_eq!(with_flags("clean --dry-run")["freed_bytes"], offered, "{flags}");
        assert_eq!(with_flags("scan")["reclaimable_bytes"], offered, "{flags}");
    }
    let named = sandbox.json(&["scan", "--agent", "antigravity"]);
    assert!(field(&named["options"], "flags", "--media", "bytes") >= 1_000_000);
    insta::assert_snapshot!(sandbox.run(&["scan"]).shown().split_once("`clean` has").unwrap().1);
}

#[test]
#[cfg(unix)]
fn a_fault_in_an_agents_files_fails_the_scan_only_if_it_is_named() {
    let sandbox = Sandbox::new();
    // A link that loops cannot be read, not even by root.
    sandbox.write(".gemini/antigravity/log/a.log", "");
    symlink("antigravity-cli", sandbox.path(".gemini/antigravity-cli")).unwrap();
    sandbox.run(&["scan"]).success().says("warning: cannot read");
    sandbox.run(&["scan", "--agent", "antigravity"]).exits_with(1).says("error: cannot read");
}

#[test]
fn an_absent_agent_gets_a_note_only_if_it_is_named() {
    let sandbox = Sandbox::empty();
    sandbox.write(CURSOR_CACHE, "cached");
    assert_eq!(sandbox.run(&["clean", "--agent", "all"]).success().stderr, "");
    assert!(sandbox.has(CURSOR_CACHE) && !sandbox.has(".config/opencode"));
    insta::assert_snapshot!(sandbox.run(&["clean", "--agent", "Antigravity, kiro"]).shown());
    sandbox.run(&["clean", "--agent", "cursor,vim"]).exits_with(2).says("\"vim\" is not one of opencode, ");
}

#[test]
fn a_note_about_one_agent_is_not_repeated_for_the_others() {
    let sandbox = with_antigravity();
    sandbox.write(CONFIG, "{}");
    let pass = sandbox.run(&["clean", "--agent", "all"]).success();
    assert_eq!(pass.stderr.matches("snapshots are now off").count(), 1);
}

#[test]
fn all_in_a_wrongly_mounted_home_still_gives_the_hint() {
    let sandbox = Sandbox::empty();
    sandbox.write(format!("node/{DATA}/auth.json"), "{}");
    sandbox.run(&["clean", "--agent", "all"]).exits_with(1).says("the home is one level down");
}

#[test]
#[cfg(any(linux, windows))]
fn antigravitys_logs_go_by_the_log_age_unless_they_are_being_written() {
    let sandbox = with_antigravity();
    let recent = ".gemini/antigravity-cli/log/cli-2.log";
    sandbox.write_aged(recent, "recent", 3.0);
    let open = sandbox.write_aged(".gemini/antigravity-cli/log/cli-0.log", "quiet, and open", 30.0);
    let _writer = fs::File::options().append(true).open(open).unwrap();

    let pass = sandbox.json(&["clean", "--agent", "antigravity"]);
    assert_eq!(actions(&pass), [format!("remove {OLD_CRASH}"), format!("remove {OLD_LOG}")]);
    let pass = sandbox.json(&["clean", "--agent", "antigravity", "--log-max-age", "2d"]);
    assert_eq!(actions(&pass), [format!("remove {recent}")]);
}

#[test]
fn media_comes_back_byte_for_byte_without_its_agent_being_named() {
    let sandbox = with_antigravity();
    system::set_mode(&sandbox.path(IMAGE), 0o640);
    let before = agents_files(&sandbox);
    let clean = ["clean", "--agent", "antigravity", "--media", "--only", "media"];

    sandbox.list_each();
    insta::assert_snapshot!("media_pass", sandbox.run(&clean).success().shown());
    assert!(!sandbox.has(IMAGE) && !sandbox.has(RECORDING));
    sandbox.run(&["sessions", "--archived"]).success().says("No sessions.");

    let history = sandbox.json(&["history"]);
    let run = history["runs"][0]["run"].as_str().unwrap();
    sandbox.list_each();
    insta::assert_snapshot!("media_restore", sandbox.run(&["restore", "--run", run]).success().shown());
    assert!(agents_files(&sandbox) == before);
    let image = sandbox.path(IMAGE).metadata().unwrap();
    assert!(system::has_mode(&sandbox.path(IMAGE), 0o640));
    assert_eq!(image.modified().unwrap().elapsed().unwrap().as_secs() / 86_400, 30);
    sandbox.run(&clean).success().says("Nothing to clean");
}

#[test]
fn a_recording_with_a_recent_frame_and_a_recent_image_stay() {
    let sandbox = with_antigravity();
    sandbox.write_aged(format!("{RECORDING}/1.jpg"), "frame", 6.0);
    sandbox.write_aged(IMAGE, "image", 6.0);
    let old = ".gemini/antigravity/brain/tempmediaStorage/media_2.webp";
    sandbox.write_aged(old, "image", 8.0);
    let mut command = sandbox.command(&["--json", "clean", "--skip", "logs"]);
    let pass = sandbox.output_of(command.env("JANITOR_MEDIA", "true").env("JANITOR_AGENT", "all")).success();
    assert_eq!(actions(&pass.json()), [format!("remove-media {old}")]);
}

#[test]
fn media_that_cannot_be_archived_stays() {
    let sandbox = with_antigravity();
    let archive = sandbox.write("not-a-folder", "");
    let before = agents_files(&sandbox);
    let mut command = sandbox.command(&["clean", "--agent", "antigravity", "--media", "--only", "media"]);
    sandbox.output_of(command.arg("--archive-dir").arg(archive)).exits_with(1).says("could not be archived");
    assert!(agents_files(&sandbox) == before);
}

#[test]
fn a_pass_killed_between_two_removals_is_settled_by_one_that_names_no_agent() {
    let sandbox = with_antigravity();
    let before = agents_files(&sandbox);
    let pass = sandbox.json(&["clean", "--agent", "antigravity", "--media", "--only", "media"]);
    let run = pass["run"].as_str().unwrap();
    let catalogue = sandbox.ending_in(format!("{OWN}/archive"), ".json").remove(0);
    fs::remove_file(sandbox.path(&catalogue)).unwrap();
    sandbox.write(IMAGE, &before[Path::new(IMAGE)]);

    sandbox.run(&["clean"]).success();

    assert!(sandbox.has(&catalogue));
    assert_eq!(actions(&sandbox.json(&["restore", "--run", run])), [format!("restore-media {RECORDING}")]);
    assert!(agents_files(&sandbox) == before);
}

#[test]
#[cfg(unix)]
fn no_link_is_followed_out_of_a_cache_a_log_folder_or_a_recording() {
    let sandbox = Sandbox::new();
    let work = sandbox.write_aged("work/photo.png", "mine", 400.0);
    let links = [
        in_applications!("Cursor/Cache"),
        in_applications!("Cursor/GPUCache/inner"),
        ".gemini/antigravity/log",
        ".gemini/antigravity/crashes/linked",
        ".gemini/antigravity/browser_recordings/linked",
        ".gemini/antigravity/brain/c1/.tempmediaStorage",
    ];
    for link in links.map(|link| sandbox.path(link)) {
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(work.parent().unwrap(), link).unwrap();
    }
    let pass = sandbox.json(&STRONGEST.split_whitespace().collect::<Vec<_>>());
    assert_eq!(actions(&pass), ["remove .config/Cursor/GPUCache"]);
    assert_eq!(sandbox.read("work/photo.png"), "mine");
}

#[test]
#[cfg(any(linux, windows))]
fn an_editors_caches_need_the_flag_and_wait_while_it_runs() {
    let sandbox = Sandbox::new();
    sandbox.write(CURSOR_CACHE, "cached");
    let lock = sandbox.write(in_applications!("Cursor/Local Storage/leveldb/LOCK"), "");
    let state = sandbox.write(in_applications!("Cursor/User/globalStorage/state.vscdb"), "");
    let clean = ["clean", "--agent", "cursor", "--caches"];
    sandbox.run(&clean[..3]).success().says("Nothing to clean");

    let locked = fs::File::open(lock).unwrap();
    system::lock_byte(&locked, 0, true);
    sandbox.run(&clean).exits_with(75).says("Cursor is running");
    drop(locked);
    let open = fs::File::options().append(true).open(state).unwrap();
    sandbox.run(&clean).exits_with(75).says("Cursor is running");
    drop(open);

    assert!(sandbox.has(CURSOR_CACHE));
    assert_eq!(actions(&sandbox.json(&clean)), [format!("remove {}", in_applications!("Cursor/Cache"))]);
}
