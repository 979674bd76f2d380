//! A scratch home, and the binary run in it.

#[cfg(unix)]
pub mod browser;
pub mod clock;
pub mod conversations;
pub mod damage;
mod database;
pub mod events;
pub mod family;
pub mod folders;
pub mod grown;
pub mod janitors;
pub mod old_sessions;
pub mod policy;
pub mod sidecar;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
pub mod system;
#[cfg(unix)]
pub mod terminal;
pub mod transcripts;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

pub use database::{Database, Generation, Session, Tables};
use regex::Regex;
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_opencode-janitor");
pub const DATA: &str = ".local/share/opencode";
pub const DB: &str = ".local/share/opencode/opencode.db";
pub const OWN: &str = ".local/share/opencode-janitor";
pub const CONFIG: &str = ".config/opencode/opencode.json";
pub const ARCHIVE: &str = ".local/share/opencode-janitor/archive";
pub const PINS: &str = ".local/state/opencode/session.json";
pub const DAY: i64 = 86_400_000;

/// A path of the home, from one below the folder of the system's desktop programs.
macro_rules! in_applications {
    ($below:literal) => {
        cfg_select! {
            windows => concat!("AppData/Roaming/", $below),
            target_os = "macos" => concat!("Library/Application Support/", $below),
            _ => concat!(".config/", $below),
        }
    };
}
pub(crate) use in_applications;

/// A child that another test is just starting would inherit a file that we are writing, and look like its writer.
static STARTING_OR_WRITING: Mutex<()> = Mutex::new(());

pub fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as i64
}

pub struct Sandbox {
    root: tempfile::TempDir,
    lists_each: AtomicBool,
}

impl Sandbox {
    /// A home with nothing in it.
    pub fn empty() -> Self {
        let root = tempfile::tempdir_in(std::path::absolute(env!("CARGO_TARGET_TMPDIR")).unwrap()).unwrap();
        let sandbox = Self { root, lists_each: false.into() };
        fs::create_dir(sandbox.home()).unwrap();
        fs::create_dir(sandbox.outside("tmp")).unwrap();
        sandbox
    }

    /// A home in which OpenCode has a data folder and snapshots off, so that a pass has nothing to do.
    pub fn new() -> Self {
        let sandbox = Self::empty();
        fs::create_dir_all(sandbox.path(DATA)).unwrap();
        sandbox.write(CONFIG, r#"{"snapshot": false}"#);
        sandbox
    }

    /// The same where the user keeps snapshots on, so that a pass leaves the Undo of turns as it is.
    pub fn with_snapshots_on() -> Self {
        let sandbox = Self::new();
        sandbox.write(CONFIG, r#"{"snapshot": true}"#);
        sandbox
    }

    /// From now on a pass names each file and session, as with `-v`, but without the log that comes with that.
    pub fn list_each(&self) -> &Self {
        self.lists_each.store(true, Ordering::Relaxed);
        self
    }

    pub fn home(&self) -> PathBuf {
        self.outside("home")
    }

    pub fn path(&self, in_home: impl AsRef<Path>) -> PathBuf {
        in_own_spelling(self.home().join(in_home))
    }

    /// A path beside the home. `tmp` is the temp folder.
    pub fn outside(&self, name: &str) -> PathBuf {
        in_own_spelling(self.root.path().join(name))
    }

    pub fn write(&self, in_home: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let (path, _turn) = (self.path(in_home), STARTING_OR_WRITING.lock());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn write_aged(&self, in_home: impl AsRef<Path>, contents: impl AsRef<[u8]>, days: f64) -> PathBuf {
        let path = self.write(in_home, contents);
        set_age(&path, days);
        path
    }

    /// Makes everything at and below a path of the home that old.
    pub fn age(&self, in_home: impl AsRef<Path>, days: f64) {
        for entry in walkdir::WalkDir::new(self.path(in_home)) {
            set_age(entry.unwrap().path(), days);
        }
    }

    /// Ends the 30 days for which the rules spare a restored session.
    pub fn forget_recent_restores(&self) {
        let file = self.path(format!("{OWN}/memory.json"));
        let Ok(stored) = fs::read(&file) else { return };
        let mut state: Value = serde_json::from_slice(&stored).unwrap();
        state["restored"] = serde_json::json!({});
        fs::write(file, state.to_string()).unwrap();
    }

    /// Another home, made from this one as from a template.
    pub fn cloned(&self) -> Self {
        let clone = Self::empty();
        let _turn = STARTING_OR_WRITING.lock();
        for entry in walkdir::WalkDir::new(self.home()).contents_first(true).into_iter().map(Result::unwrap) {
            let copy = clone.path(entry.path().strip_prefix(self.home()).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            match entry.file_type() {
                kind if kind.is_dir() => fs::create_dir_all(&copy).unwrap(),
                #[cfg(unix)]
                kind if kind.is_symlink() => {
                    std::os::unix::fs::symlink(entry.path().read_link().unwrap(), &copy).unwrap()
                }
                _ => drop(fs::copy(entry.path(), &copy).unwrap()),
            }
            system::set_modified(&copy, entry.metadata().unwrap().modified().unwrap());
        }
        clone
    }

    /// The files with this ending in a folder, sorted.
    pub fn ending_in(&self, folder: impl AsRef<Path>, ending: &str) -> Vec<PathBuf> {
        let names = self.names(&folder).into_iter().filter(|name| name.ends_with(ending));
        names.map(|name| self.path(&folder).join(name)).collect()
    }

    /// Overwrites bytes in the first page of a table or index of `opencode.db`.
    pub fn damage(&self, tree: &str, offset: u64, bytes: &[u8]) {
        let page = self.database().number(&format!("SELECT rootpage - 1 FROM sqlite_schema WHERE name = '{tree}'"));
        system::write_at(&self.path(DB), bytes, page as u64 * 4096 + offset);
    }

    pub fn read(&self, in_home: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(in_home)).unwrap()
    }

    pub fn has(&self, in_home: impl AsRef<Path>) -> bool {
        self.path(in_home).symlink_metadata().is_ok()
    }

    /// The sorted names in a folder of the home; none if it is missing.
    pub fn names(&self, in_home: impl AsRef<Path>) -> Vec<String> {
        let entries = fs::read_dir(self.path(in_home)).into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned()).collect();
        names.sort();
        names
    }

    /// Every regular file in the home with its bytes, but for the state that each pass leaves for `health`. Reading a database drops this process's locks on it.
    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.home()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                if entry.file_type().unwrap().is_dir() {
                    folders.push(entry.path());
                } else if entry.file_type().unwrap().is_file() && entry.file_name() != "watch.json" {
                    files.insert(
                        entry.path().strip_prefix(self.home()).unwrap().into(),
                        fs::read(entry.path()).unwrap(),
                    );
                }
            }
        }
        files
    }

    /// Creates `opencode.db`. While the result lives, its connection looks like a running OpenCode.
    pub fn create_database(&self, generation: Generation) -> Database {
        Database::create(&self.path(DB), generation)
    }

    pub fn database(&self) -> Database {
        Database::open(&self.path(DB))
    }

    /// `program` with nothing in its environment but the scratch temp folder.
    pub fn bare_command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env(system::TEMP, self.outside("tmp")).current_dir(self.root.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The binary, with `--home` and then `arguments`.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.bare_command(BINARY);
        command.args(self.lists_each.load(Ordering::Relaxed).then_some("-v"));
        command.arg("--home").arg(self.home()).args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.output_of(&mut self.command(arguments))
    }

    pub fn output_of(&self, command: &mut Command) -> Output {
        self.finish(spawn(command))
    }

    pub fn finish(&self, child: Child) -> Output {
        let output = child.wait_with_output().unwrap();
        // The commands that `run` starts end their lines in the system's way.
        let text = |bytes: &[u8]| match String::from_utf8_lossy(bytes) {
            text if cfg!(windows) => text.replace("\r\n", "\n"),
            text => text.into_owned(),
        };
        let root = self.root.path().to_string_lossy().into_owned();
        let mut stderr = text(&output.stderr);
        if self.lists_each.load(Ordering::Relaxed) {
            let levels = [
                ("DEBUG.*\n", ""),
                (r"\w+ +hint:", "  hint:"),
                ("INFO ", "note:"),
                ("WARN ", "warning:"),
                ("ERROR", "error:"),
            ];
            for (level, label) in levels {
                stderr = Regex::new(&format!(r"(?m)^\S+Z {level}")).unwrap().replace_all(&stderr, label).into_owned();
            }
        }
        Output { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr, root }
    }

    /// The document of a run with `--json` that has to succeed.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[&["--json"], arguments].concat()).success().json()
    }
}

pub fn spawn(command: &mut Command) -> Child {
    let _turn = STARTING_OR_WRITING.lock();
    command.spawn().unwrap()
}

pub fn set_age(path: &Path, days: f64) {
    system::set_modified(path, SystemTime::now() - Duration::from_secs_f64(days * 86_400.0));
}

fn in_own_spelling(path: PathBuf) -> PathBuf {
    if cfg!(windows) { path.components().collect() } else { path }
}

/// So that one text is right for every system.
fn with_slashes(text: &str) -> String {
    text.replace(std::path::MAIN_SEPARATOR, "/")
}

/// Waits for something that has to happen, however slow the machine is.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !has_happened() {
        assert!(started.elapsed() < Duration::from_secs(60), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[derive(Debug)]
pub struct Output {
    /// -1 if a signal ended it.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    root: String,
}

impl Output {
    #[track_caller]
    pub fn success(self) -> Self {
        self.exits_with(0)
    }

    #[track_caller]
    pub fn exits_with(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let has_it = |said: &String| with_slashes(said).contains(&with_slashes(text));
        assert!(has_it(&self.stdout) || has_it(&self.stderr), "no {text:?} in:\n{self}");
        self
    }

    /// Of /proc's signal masks. glibc takes signal 33 for itself with the first thread, and lets no program set it.
    pub fn without_reserved_signal(&self) -> String {
        self.stdout.replace("SigIgn:\t00000001", "SigIgn:\t00000000")
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{self}"))
    }

    /// A table is a line of headings and the lines below it. Only the scratch folder's path may stand out.
    #[track_caller]
    fn require_narrow_tables(&self) {
        let headings = Regex::new(r"^ *\p{Lu}{2,}[\p{Lu} ]*  [\p{Lu} .º]+$").unwrap();
        let mut is_in_table = false;
        for line in self.stdout.lines() {
            is_in_table = headings.is_match(line) || (is_in_table && !line.is_empty() && !line.ends_with('.'));
            assert!(!is_in_table || line.replace(&self.root, "").chars().count() <= 80, "too wide: {line}");
        }
    }

    /// For a snapshot: what the user sees, without what differs between runs and file systems.
    #[track_caller]
    pub fn shown(&self) -> String {
        self.require_narrow_tables();
        let masks = [
            (r"\d{8}-\d{6}-\d{3}", "[RUN]"),
            (r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\dZ)?)?", "[TIME]"),
            (r"\(\d+\.\d s\)", "([DURATION])"),
            (r"(?m)(^ +)?\b\d+(\.\d)? [kMG]?B\b", "[SIZE]"),
            (r"(?m)^ +(SIZE|ABOUT|TAMAÑO|UNOS|-  )", "$1"),
            (r"(\S) {2,}", "$1  "),
        ];
        let (text, path) = (self.to_string().replace(&self.root, "[ROOT]"), Regex::new(r"\[ROOT\]\S*").unwrap());
        let text = path.replace_all(&text, |found: &regex::Captures| with_slashes(&found[0]));
        let text = text.replace(in_applications!(""), ".config/");
        masks
            .iter()
            .fold(text, |text, (pattern, mask)| Regex::new(pattern).unwrap().replace_all(&text, *mask).into_owned())
    }
}

impl std::fmt::Display for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "exit {}\n--- stdout\n{}--- stderr\n{}", self.status, self.stdout, self.stderr)
    }
}

/// `kind target` of each action in a pass's document.
pub fn actions(pass: &Value) -> Vec<String> {
    let line = |action: &Value| format!("{} {}", action["kind"].as_str().unwrap(), action["target"].as_str().unwrap());
    pass["actions"].as_array().unwrap().iter().map(line).collect()
}
