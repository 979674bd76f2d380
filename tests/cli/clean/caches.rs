//! What `--caches` takes of OpenCode's own packages and of the temp folder.

use crate::support::{DAY, Generation, Sandbox, now};

const NPM: &str = ".cache/opencode/npm";
const INDEX: &str = "../tmp/opencode-jdtls-dataAb12Cd";

/// Installs a package as 2.x did so many days ago, and returns the folder.
fn install(sandbox: &Sandbox, package: &str, days: i64, is_finished: bool) -> String {
    let time = now() - days * DAY;
    let name = if is_finished { time.to_string() } else { format!(".staging-{time}-ab12") };
    let folder = format!("{NPM}/{package}/{name}");
    sandbox.write(format!("{folder}/node_modules/kit/index.js"), "x".repeat(100_000));
    sandbox.age(&folder, days as f64);
    folder
}

#[test]
fn the_packages_go_that_opencode_itself_would_drop() {
    let sandbox = Sandbox::new();
    let (mut going, mut staying) = (Vec::new(), Vec::new());
    for package in ["kit@latest", "@scope/kit@^1.0.0"] {
        going.extend([install(&sandbox, package, 60, true), install(&sandbox, package, 1, false)]);
        staying.extend([40, 20].map(|days| install(&sandbox, package, days, true)));
        staying.push(install(&sandbox, package, 0, false));
    }
    staying.extend([6, 5, 4].map(|days| install(&sandbox, "often-updated@latest", days, true)));
    staying.push(install(&sandbox, "never-updated@1.0.0", 300, true));
    sandbox.write_aged(format!("{NPM}/kit@latest/notes/mine.txt"), "mine", 90.0);
    staying.push(format!("{NPM}/kit@latest/notes"));
    let has_all = |folders: &[String]| folders.iter().all(|folder| sandbox.has(folder));

    sandbox.run(&["clean"]).success();
    let opencode = sandbox.create_database(Generation::V2);
    sandbox.run(&["clean", "--caches"]).exits_with(75);
    assert!(has_all(&going));
    drop(opencode);
    let scan = sandbox.json(&["scan"]);
    let caches = scan["categories"].as_array().unwrap().iter().find(|category| category["name"] == "caches").unwrap();
    assert_eq!(caches["files"], 4);

    sandbox.run(&["clean", "--caches"]).success();

    assert!(has_all(&staying));
    assert_eq!(going.iter().find(|folder| sandbox.has(folder)), None);
}

fn clean_temp_folder(sandbox: &Sandbox) -> Vec<String> {
    sandbox.run(&["clean", "--caches", "--tmp-dir", sandbox.outside("tmp").to_str().unwrap()]).success();
    sandbox.names("../tmp")
}

#[test]
fn leaked_libraries_go_under_every_ending() {
    let sandbox = Sandbox::new();
    for ending in ["so", "dylib", "dll", "node", "txt"] {
        sandbox.write_aged(format!("../tmp/.5bffe7fe7e91d4d9-00000000.{ending}"), "x", 2.0);
    }
    sandbox.write_aged("../tmp/.bun-0-71b650bef1b3e52c.node", "reused at each start", 2.0);

    assert_eq!(clean_temp_folder(&sandbox), [".5bffe7fe7e91d4d9-00000000.txt", ".bun-0-71b650bef1b3e52c.node"]);
}

#[test]
fn the_folder_of_a_java_language_server_goes_once_that_has_ended() {
    let sandbox = Sandbox::new();
    let lock = sandbox.write(format!("{INDEX}/.metadata/.lock"), "");
    sandbox.write("../tmp/opencode-jdtls-data-of-mine/notes.txt", "mine");
    sandbox.age("../tmp", 30.0);
    sandbox.write("../tmp/opencode-jdtls-dataJustUp/.metadata/.log", "starting");
    let staying = ["opencode-jdtls-data-of-mine", "opencode-jdtls-dataJustUp"];

    // The server may belong to the OpenCode of another home, or have outlived its own.
    let server = std::fs::File::options().write(true).open(lock).unwrap();
    #[cfg(unix)]
    crate::support::system::lock_byte(&server, 0, false);
    clean_temp_folder(&sandbox);
    assert!(sandbox.has(INDEX));
    drop(server);

    assert_eq!(clean_temp_folder(&sandbox), staying);
}

#[test]
fn the_tasks_of_kilos_extension_count_as_kilos_in_every_editor_and_stay() {
    use crate::support::in_applications;
    let sandbox = Sandbox::new();
    let editors = [in_applications!("Code"), in_applications!("Cursor"), ".vscode-server/data"];
    let tasks = editors.map(|editor| format!("{editor}/User/globalStorage/kilocode.kilo-code/tasks/1/messages.json"));
    for task in &tasks {
        sandbox.write_aged(task, "[]", 90.0);
    }

    let scan = sandbox.json(&["scan"]);
    sandbox.run(&["clean", "--agent", "all", "--caches", "--older-than", "1d"]).success();

    let files_in = |name: &str| {
        let category = scan["categories"].as_array().unwrap().iter().find(|category| category["name"] == name);
        category.map_or(0, |category| category["files"].as_u64().unwrap())
    };
    assert_eq!(["kilo-tasks", "copilot", "cursor"].map(files_in), [3, 0, 0]);
    assert!(tasks.iter().all(|task| sandbox.has(task)));
}
