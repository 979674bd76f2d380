//! The desktop apps of OpenCode and Codex.

use crate::support::folders::left;
use crate::support::{Sandbox, in_applications, system};

const APPS: [(&str, &str); 2] =
    [("opencode", in_applications!("ai.opencode.desktop")), ("codex", in_applications!("Codex"))];
const LOCK: &str = "Local Storage/leveldb/LOCK";
const FILES: [&str; 7] = [
    "Crashpad/pending/a.dmp",
    "Crashpad/completed/b.dmp",
    "Cache/Cache_Data/data_0",
    "Crashpad/settings.dat",
    "drafts.sqlite",
    "Cookies",
    LOCK,
];

fn with_app(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    FILES.iter().for_each(|name| drop(sandbox.write(format!("{folder}/{name}"), "x".repeat(5000))));
    sandbox.age(folder, 2.0);
    sandbox
}

#[test]
fn each_is_measured_by_name_and_loses_its_dumps_and_caches_with_its_agent() {
    for (agent, folder) in APPS {
        let sandbox = with_app(folder);
        let scan = sandbox.json(&["scan"]);
        let files = |name: String| {
            scan["categories"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()["files"].clone()
        };
        assert_eq!([files(format!("{agent}-desktop")), files(format!("{agent}-desktop-caches"))], [4, 3]);

        sandbox.run(&["clean", "--agent", agent]).success();
        sandbox.run(&["clean", "--caches", "--agent=claude"]).success();
        assert_eq!(left(&sandbox, folder, &FILES), FILES);
        sandbox.run(&["clean", "--caches", "--agent", agent]).success();

        assert_eq!(left(&sandbox, folder, &FILES), FILES[3..]);
    }
}

#[test]
fn an_app_is_cleaned_without_its_agents_folders() {
    let sandbox = Sandbox::empty();
    let dumps = APPS.map(|(_, folder)| sandbox.write_aged(format!("{folder}/{}", FILES[0]), "x", 2.0));

    sandbox.run(&["clean", "--caches", "--agent=all"]).success();

    assert_eq!(dumps.map(|dump| dump.exists()), [false; 2]);
}

#[test]
fn beside_a_running_app_the_dumps_go_and_the_caches_wait() {
    let (sandbox, folder) = (with_app(APPS[1].1), APPS[1].1);
    let lock = std::fs::File::options().read(true).write(true).open(sandbox.path(folder).join(LOCK)).unwrap();
    system::lock_byte(&lock, 0, false);

    sandbox.run(&["clean", "--caches", "--agent=codex"]).exits_with(75).says("Codex's desktop app is running");

    assert_eq!(left(&sandbox, folder, &FILES), FILES[2..]);
}
