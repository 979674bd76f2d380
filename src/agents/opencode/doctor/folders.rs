//! Findings about folders: projects that have moved, worktrees that no session uses, files of another owner.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::agents::opencode::install::Install;
use crate::agents::opencode::schema::database::Db;
use crate::model::text::{counted, shell_word};
use crate::model::{Ailment, Finding, Item, Place, Remedy, Stat, path_below};
use crate::sqlite::{collect, lossy, strings};
use crate::sys;

/// Deep enough for the files of a snapshot store, without its objects.
const OWNER_DEPTH: usize = 4;

/// A session's folder has moved if a folder beside it is now its project's, or if the project no longer lists it.
/// That it cannot be seen from here says nothing.
pub fn moved(db: &Db) -> Result<Vec<Finding>> {
    if !db.schema.has_columns("project", &["id", "worktree", "sandboxes"])? {
        return Ok(Vec::new());
    }
    let table = db.current().sessions;
    let sql = format!(
        "SELECT project_id, worktree, directory, {}, own.id, title FROM {table} own JOIN project ON project.id = project_id
         WHERE worktree <> '/' AND {} IS NULL ORDER BY length(directory)",
        db.schema.column_or_null(table, "path")?,
        db.schema.column_or_null(table, "workspace_id")?,
    );
    let text = |row: &rusqlite::Row| Ok([0, 1, 2, 3, 4, 5].map(|at| lossy(row, at).ok().flatten().unwrap_or_default()));
    let mut verdicts: BTreeMap<(String, String), Option<(String, String)>> = BTreeMap::new();
    let mut moves: BTreeMap<(String, String), Vec<(String, String)>> = BTreeMap::new();
    for [project, worktree, directory, path, id, title] in collect::<_, Vec<_>>(db.connection, &sql, [], text)? {
        let key = (project.clone(), directory.clone());
        if !verdicts.contains_key(&key) {
            let root = directory.strip_suffix(&format!("/{path}")).unwrap_or(&directory);
            let known = verdicts.iter().filter(|((its, _), _)| *its == project).filter_map(|(_, moved)| moved.as_ref());
            let verdict = match known.into_iter().find(|(old, _)| path_below(root, old).is_some()) {
                _ if Stat::of(directory.as_ref()).is_ok() => None,
                Some(moved) => Some(moved.clone()),
                None => destination(db, &project, &worktree, root)?,
            };
            verdicts.insert(key.clone(), verdict);
        }
        if let Some(moved) = &verdicts[&key] {
            moves.entry(moved.clone()).or_default().push((id, title));
        }
    }
    let finding = |((old, new), sessions): ((String, String), Vec<_>)| {
        let message =
            format!("The folder of {} is {old}, but the project is in {new}.", counted(sessions.len(), "session"));
        let remedy = Remedy::Janitor(format!("relocate {} {}", shell_word(&old), shell_word(&new)));
        Finding::new(Ailment::MovedFolder, old, message, remedy).of(sessions)
    };
    Ok(moves.into_iter().map(finding).collect())
}

/// The old and the new folder.
fn destination(db: &Db, project: &str, worktree: &str, root: &str) -> Result<Option<(String, String)>> {
    let root = if path_below(root, worktree).is_some() { worktree } else { root };
    if Stat::of(root.as_ref()).is_ok() || root.replace('\\', "/").contains(&format!("/worktree/{project}/")) {
        return Ok(None);
    }
    let sql = "SELECT value FROM project, json_each(iif(json_valid(sandboxes), sandboxes, NULL)) WHERE project.id = ?1";
    let mut listed: Vec<String> = strings(db.connection, sql, [project])?;
    if db.schema.has_columns("project_directory", &["project_id", "directory"])? {
        let sql = "SELECT directory FROM project_directory WHERE project_id = ?1";
        listed.extend(strings::<Vec<_>>(db.connection, sql, [project])?);
    }
    if db.schema.has_columns("worktree", &["project_id", "directory", "strategy", "time_created"])? {
        // 2.x gives a project a later folder only once it has found the earlier one gone, and still lists that.
        let sql = "SELECT directory FROM worktree WHERE project_id = ?1 AND (strategy IS NOT NULL OR time_created >=
                       coalesce((SELECT time_created FROM worktree WHERE project_id = ?1 AND directory = ?2), 0))";
        listed.extend(strings::<Vec<_>>(db.connection, sql, [project, worktree])?);
    }
    let is_listed = root == worktree || listed.iter().any(|folder| path_below(root, folder).is_some());
    // A git worktree that was removed had the project's own folder beside it all along.
    let renamed =
        renamed(root.as_ref(), project).filter(|new| root == worktree || !is_listed || new != Path::new(worktree));
    let new = renamed.map(|new| new.to_string_lossy().into_owned()).or((!is_listed).then(|| worktree.into()));
    Ok(new.map(|new| (root.into(), new)))
}

/// The one folder beside `old` in whose `.git` 1.x has noted this project.
fn renamed(old: &Path, project: &str) -> Option<PathBuf> {
    let is_its = |folder: &Item| {
        let mut noted = String::new();
        let read = folder.place.join(".git/opencode").open().and_then(|file| file.take(200).read_to_string(&mut noted));
        read.is_ok() && noted.trim() == project
    };
    let beside = Place::root(old.parent()?).folders().ok()?;
    let [only] = &Vec::from_iter(beside.into_iter().filter(is_its))[..] else { return None };
    Some(only.place.path())
}

/// `folders` are those of every session, as OpenCode saw them: only their ends are the same from here.
pub fn unused_worktrees(install: &Install, folders: &[String]) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for project in install.data.join("worktree").folders()? {
        for worktree in project.place.folders()? {
            let end = format!("/{}/", worktree.place.relative().display()).replace('\\', "/");
            if !folders.iter().any(|folder| format!("{folder}/").replace('\\', "/").contains(&end)) {
                let path = worktree.place.path();
                let message =
                    format!("No session uses the worktree {}. It may hold work of yours.", install.home.shown(&path));
                // git refuses if anything in it is not committed.
                let remedy = format!("git -C {0} worktree remove {0}", shell_word(&path.to_string_lossy()));
                findings.push(Finding::new(Ailment::WorktreeWithoutSession, path, message, Remedy::Shell(remedy)));
            }
        }
    }
    Ok(findings)
}

/// The home's owner is taken to be the agent's user, or else the data folder's. Root can use any file.
pub fn wrong_owners(install: &Install) -> Vec<Finding> {
    let data = install.data.path();
    let owners = install.home.dir.iter().filter(|_| !install.home.is_data_apart()).chain([&data]);
    let Some((user, group)) = owners.filter_map(|path| Some(Stat::of(path).ok()?.owner)).find(|owner| owner.0 != 0)
    else {
        return Vec::new();
    };
    // OpenCode's own image runs as root, in a folder of the host's user.
    let is_roots = |path: &PathBuf| Stat::of(path).is_ok_and(|stat| stat.owner.0 == 0);
    let is_that_user = install.home.dir.as_deref().is_some_and(sys::belongs_to_this_user);
    if !is_that_user && is_roots(&data) && install.databases().first().is_some_and(is_roots) {
        return Vec::new();
    }
    let roots = [data].into_iter().chain(install.home.config.clone()).chain(install.state_folder());
    let title = install.title();
    let finding = |root: PathBuf| {
        let own = Stat::of(&root).ok().filter(|stat| stat.owner.0 != user).map(|stat| (root.clone(), stat.owner.0));
        let (mut foreign, mut pending) = (Vec::from_iter(own), vec![(Place::root(&root), OWNER_DEPTH)]);
        while let Some((folder, depth)) = pending.pop() {
            for item in folder.list().unwrap_or_default().into_iter().filter(|item| !item.stat.is_mount) {
                foreign.extend((item.stat.owner.0 != user).then(|| (item.place.path(), item.stat.owner.0)));
                let is_users = ["worktree", "repos"].iter().any(|name| item.place.relative() == Path::new(name));
                pending.extend((item.is_folder() && depth > 1 && !is_users).then_some((item.place, depth - 1)));
            }
        }
        let (example, other) = foreign.first()?;
        let message = format!(
            "{title} may be unable to write {} in {}, which user {user} does not own. For one, {} belongs to user \
                 {other}.",
            counted(foreign.len(), "file"),
            install.home.shown(&root),
            install.home.shown(example),
        );
        let remedy = Remedy::Shell(format!("chown -Rh {user}:{group} {}", shell_word(&root.to_string_lossy())));
        Some(Finding::new(Ailment::WrongOwner, root, message, remedy))
    };
    roots.filter_map(finding).collect()
}
