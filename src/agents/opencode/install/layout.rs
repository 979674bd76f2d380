//! Where OpenCode's files are, and what to say when they are not.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Install;
use super::channels::{self, Candidate};
use crate::agents::logs;
use crate::agents::opencode::schema::database::Db;
use crate::archive::Archived;
use crate::model::text::shell_word;
use crate::model::units::Size;
use crate::model::{Item, Kind, Level, Notice, Place, Problem, Stat, names};
use crate::sqlite::{self, with_suffix};
use crate::sys::{self, variable};

/// Paths that give away which folder was mounted in place of the home.
const MISTAKES: [(&str, &str); 4] = [
    ("opencode.db", "this is OpenCode's data folder: name it with --data-dir, or mount the home above .local"),
    ("opencode/opencode.db", "this is .local/share: mount the home two levels above it"),
    ("share/opencode", "this is .local: mount the home above it"),
    ("opencode.jsonc", "this is OpenCode's config folder or a project: mount the home"),
];

/// In the data folder.
const LEFT_ALONE: [(&str, crate::model::Remark); 3] = [
    ("worktree", &"may hold uncommitted work"),
    ("repos", &"holds repositories that sessions refer to"),
    ("bin", &"holds tools that cannot be fetched again offline"),
];

impl Install {
    /// Every database that OpenCode is shown to use or that the user has named, once each, by its real path. No
    /// other is ever changed.
    pub fn databases(&self) -> Vec<PathBuf> {
        let usual = self.data.path().join(self.edition.file("db"));
        let channels = self.channels.borrow_mut().get_or_insert_with(|| self.channels_in_use(&usual)).clone();
        let named = self.home.variable(&self.edition.variable("DB"));
        let from_variable = named.filter(|name| name != ":memory:").map(|name| self.data.path().join(name));
        let all = [usual].into_iter().chain(channels).chain(from_variable).chain(self.home.databases.iter().cloned());
        self.distinct(all)
    }

    /// Those, and the files that only have the name of a channel's database. They are read and watched, too.
    pub fn readable_databases(&self) -> Vec<PathBuf> {
        let candidates = self.named_like_channels().into_iter().map(|candidate| candidate.path);
        self.distinct(self.databases().into_iter().chain(candidates))
    }

    /// The files that only have the name of a channel's database.
    pub fn lookalikes(&self) -> Vec<PathBuf> {
        let own = self.databases();
        self.readable_databases().into_iter().filter(|path| !own.contains(path)).collect()
    }

    fn channels_in_use(&self, usual: &Path) -> Vec<PathBuf> {
        let mut candidates = self.named_like_channels();
        // A link by which a channel shares another's database is no copy of it.
        let mut seen = Vec::from_iter(Stat::of(usual).ok().map(|file| file.id));
        candidates.retain(|candidate| {
            let Ok(file) = Stat::of(&candidate.path) else { return true };
            let is_new = !seen.contains(&file.id);
            seen.push(file.id);
            is_new
        });
        channels::in_use(&candidates, usual)
    }

    fn named_like_channels(&self) -> Vec<Candidate> {
        let mut names = self.data.names().unwrap_or_default();
        names.sort();
        let mut candidates = Vec::new();
        // Something else leaves `opencode-wal-*.db` files there.
        for name in names.iter().filter(|name| !name.contains("-wal-")) {
            // A fork goes on with a channel's file of the old name.
            let rest = name.strip_prefix(self.edition.id.name).or(name.strip_prefix("opencode"));
            if let Some(channel) = rest.and_then(|rest| rest.strip_prefix('-')?.strip_suffix(".db")) {
                candidates.push(Candidate { path: self.data.path().join(name), channel: channel.into() });
            }
        }
        candidates
    }

    /// Other SQLite files in the data folder, and what `OPENCODE_DB` names even where `--home` overrules it. We
    /// leave them alone, but OpenCode may be using one, whose sessions then need their files.
    pub fn possible_databases(&self, known: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let is_sqlite = |file: &Item| {
            let mut magic = [0; 16];
            let read = file.place.open().and_then(|mut file| file.read_exact(&mut magic));
            read.is_ok() && &magic == b"SQLite format 3\0"
        };
        let mut found = known.to_vec();
        for item in self.data.list()?.into_iter().chain(self.data.join("storage").list()?) {
            let (name, path) = (item.place.name(), item.place.path());
            if name.starts_with("opencode-wal-") || name.starts_with('.') || known.contains(&path) {
                continue;
            }
            if let Some(database) = name.strip_suffix("-wal").filter(|_| item.stat.len > 0) {
                let is_here = item.place.with_name(database).item()?.is_some();
                anyhow::ensure!(is_here, "{} is the WAL of a database that is not here", item.place);
            } else if item.stat.kind != Kind::Folder && (name.ends_with(".db") || is_sqlite(&item)) {
                found.push(path);
            }
        }
        let named = [&self.edition.variable("DB"), "JANITOR_DB"].map(variable);
        found.extend(named.into_iter().flatten().map(|name| self.data.path().join(name)));
        let mut all = self.distinct(found.into_iter());
        all.retain(|path| !known.contains(path));
        Ok(all)
    }

    /// A link stands for its target, whose name the WAL has. A link to nowhere stays, to be reported.
    fn distinct(&self, paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
        let (mut found, mut ids) = (Vec::new(), Vec::new());
        for path in paths.filter(|path| path.symlink_metadata().is_ok()) {
            let id = Stat::of(&path).ok().map(|file| file.id);
            if id.is_none() || !ids.contains(&id) {
                ids.push(id);
                found.push(if path.is_symlink() { sys::real_path(&path).unwrap_or(path) } else { path });
            }
        }
        found
    }

    /// The database that the entry came from, wherever it is mounted now, or the one in its place in this home.
    pub fn database_of(&self, entry: &Archived) -> Option<PathBuf> {
        let databases = self.readable_databases();
        let same = databases
            .iter()
            .find(|path| entry.source_identity.is_some() && sys::identity(path) == entry.source_identity);
        same.or_else(|| databases.iter().find(|path| self.home.shown(path) == entry.source)).cloned()
    }

    /// Where a restore puts the entry: into its own database or, if that is nowhere here, into one of the same name.
    pub fn database_for(&self, entry: &Archived) -> Result<PathBuf> {
        let source = Path::new(&entry.source);
        let is_unnamed = source.is_absolute() && source.exists() && entry.stranger.is_none();
        let name = crate::model::text::last_name(&entry.source);
        let by_name = || self.databases().into_iter().find(|path| !is_unnamed && path.ends_with(name));
        let missing = Problem::new(format!("there is no database {}", entry.source))
            .hint(format!("start {} once to create it, or name it with --db", self.title()));
        Ok(self.database_of(entry).or_else(by_name).ok_or(missing)?)
    }

    pub fn categories(&self) -> Vec<(PathBuf, &'static str)> {
        let in_data = [
            ("log", "logs"),
            ("snapshot", "snapshots"),
            ("tool-output", "output"),
            ("shell", "output"),
            ("storage", "storage"),
        ];
        let mut roots = vec![(self.data.path(), "other")];
        roots.extend(in_data.map(|(name, category)| (self.data.path().join(name), category)));
        roots.extend(
            self.readable_databases()
                .iter()
                .flat_map(|path| ["", "-wal", "-shm"].map(|suffix| (with_suffix(path, suffix), "database"))),
        );
        roots.extend(self.state_folder().map(|state| (state, "other")));
        roots.extend(self.home.config.clone().map(|config| (config, "config")));
        roots.extend(self.packages().map(|packages| (packages, "packages")));
        roots.extend(self.download_caches().iter().map(|cache| (cache.path(), "caches")));
        roots.extend(self.desktop_app().iter().flat_map(|app| app.roots()));
        let own = |(path, kind)| (path, self.edition.id.category(self.edition.categories, kind));
        roots.into_iter().map(own).collect()
    }

    pub fn state_folder(&self) -> Option<PathBuf> {
        self.home.state.clone().or_else(|| Some(self.home.below(".local/state")?.join(self.edition.id.name)))
    }

    fn packages(&self) -> Option<PathBuf> {
        Some(self.home.xdg("XDG_CACHE_HOME", ".cache")?.join(self.edition.id.name))
    }

    pub fn beyond_rules(&self) -> Vec<(PathBuf, crate::model::Remark)> {
        let mut parts = Vec::from(LEFT_ALONE.map(|(name, why)| (self.data.join(name).path(), why)));
        parts.extend(
            self.home.config.clone().zip(Some(&"holds your settings and their plugins" as crate::model::Remark)),
        );
        parts.extend(
            self.packages().zip(Some(&"holds packages that cannot be fetched again offline" as crate::model::Remark)),
        );
        parts.extend(logs::strangers(&super::logs::folders(&self.data)));
        parts.extend(self.desktop_app().iter().flat_map(|app| app.left_alone()));
        parts
    }

    /// The links on the way to OpenCode's files that lead nowhere, as when a volume is not mounted.
    pub fn dead_links(&self) -> Vec<Notice> {
        let databases = self.databases();
        let needed = self.home.data.iter().chain(&databases).chain(&self.home.databases);
        let mut notices = Vec::new();
        for problem in needed.filter_map(|path| sys::dead_link(path)) {
            if !notices.iter().any(|said: &Notice| said.problem == problem) {
                notices.push(Notice { level: Level::Error, problem });
            }
        }
        // The databases and logs can be cleaned without the config.
        notices.extend(self.home.config.as_deref().and_then(sys::dead_link).map(Notice::warning));
        notices
    }

    /// Whether the data or the config is behind such a link, so that nothing is known of what it holds.
    pub fn lacks_a_volume(&self) -> bool {
        self.home.data.iter().chain(&self.home.config).any(|folder| sys::dead_link(folder).is_some())
    }

    /// What to tell the user if OpenCode has no data here, and whether this still looks like its home.
    pub fn absence(&self, precedes_start: bool) -> Option<(Notice, bool)> {
        if self.data.path().is_dir() || self.home.databases.iter().any(|path| path.exists()) {
            return None;
        }
        let looked_in = self.home.data.as_ref().or(self.home.databases.first())?;
        if sys::dead_link(looked_in).is_some() {
            return None;
        }
        if let Err(error) =
            crate::model::if_found(looked_in.metadata()).context(format!("cannot read {}", looked_in.display()))
            && error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::PermissionDenied)
        {
            return Some((Notice::error(&error), false));
        }
        let problem = Problem::new(format!("found no OpenCode data in {}", looked_in.display()));
        let entries =
            self.home.dir.as_ref().map(|home| Place::root(home).list().unwrap_or_default()).unwrap_or_default();
        let nested = entries
            .iter()
            .find(|entry| entry.stat.kind == Kind::Folder && entry.place.path().join(".local/share/opencode").is_dir());
        let mistake = MISTAKES.iter().find(|(sign, _)| self.home.below(sign).is_some_and(|path| path.exists()));
        if let Some(hint) = mistake
            .map(|(_, hint)| (*hint).to_owned())
            .or(nested.map(|home| format!("the home is one level down: use --home {}", home.place)))
        {
            return Some((Notice { level: Level::Error, problem: problem.hint(hint) }, precedes_start));
        }
        let is_unused =
            entries.iter().all(|entry| entry.place.name().starts_with('.') || entry.place.name() == "lost+found");
        let hint =
            "that is right before OpenCode's first start; otherwise mount the folder that holds .local/share/opencode";
        let level = if is_unused { Level::Note } else { Level::Warning };
        Some((Notice { level, problem: problem.hint(hint) }, is_unused || precedes_start))
    }

    /// Each may be a copy that the user keeps, so it is named and not cleaned.
    pub fn unnamed_databases(&self, known: &[PathBuf]) -> impl Iterator<Item = Notice> {
        let others = self.possible_databases(known).unwrap_or_default().into_iter();
        let others = others.filter(|path| !names::is_volume_or_backup(&Place::of_file(path).name()));
        others.filter(|path| sqlite::read(path, |connection| Db::recognise(connection).map(drop)).is_ok()).map(|path| {
            let (name, size) = (self.home.shown(&path), Size(sqlite::files_on_disk(&path)));
            let path = shell_word(&path.to_string_lossy());
            let hint = match self.edition.is_fork() {
                true => format!("to clean it too, set {}={path} and leave out --home", self.edition.variable("DB")),
                false => format!("to clean it too, add --db {path}"),
            };
            Notice::note(
                Problem::new(format!("{name} is an OpenCode database of {size}, and is left alone")).hint(hint),
            )
        })
    }
}
