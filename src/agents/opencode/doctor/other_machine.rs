//! Findings about a home that has come from another machine, so that the folders of its sessions are not here.
//!
//! From a container, or from the host of one, the folders of a healthy home cannot be seen either. So there has to be a
//! sign that OpenCode would see what the janitor sees.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::facts::DoctorFact;
use super::{Titles, command_to_relocate};
use crate::agents::opencode::install::Install;
use crate::agents::opencode::projects::folders;
use crate::agents::opencode::schema::database::Db;
use crate::model::{Ailment, Finding, Remedy, Stat};
use crate::sqlite::{collect, lossy};
use crate::sys::{self, SYSTEM, System};

/// One finding for each former home folder, and one for all other paths of another system.
pub fn find(install: &Install, db: &Db) -> Result<Vec<Finding>> {
    let Some(home) = &install.home.dir else { return Ok(Vec::new()) };
    let is_mount = |path: &Path| Stat::of(path).is_ok_and(|folder| folder.is_mount);
    let data = install.data.path();
    if is_mount(home) || install.home.is_data_apart() || sys::may_be_shared(&data) {
        return Ok(Vec::new());
    }
    let sessions = sessions_by_folder(db)?;
    let has_worked_here = sessions.keys().any(|folder| Path::new(folder).starts_with(home));
    let is_where_opencode_sees_it = has_worked_here || sys::own_home().as_ref() == Some(home);

    let mut by_former_home: BTreeMap<Option<&str>, Vec<&str>> = BTreeMap::new();
    for folder in sessions.keys() {
        by_former_home.entry(home_folder_in(folder)).or_default().push(folder);
    }
    let mut findings = Vec::new();
    for (former_home, mut its_folders) in by_former_home {
        let is_foreign = |folder: &&str| is_of_other_system(folder, is_where_opencode_sees_it);
        let has_come_over = match former_home {
            Some(former) => {
                let is_here_too = |folder: &&str| {
                    folders::relative(folder, former).is_some_and(|rest| !rest.is_empty() && home.join(rest).is_dir())
                };
                let is_known =
                    is_foreign(&former) || (is_where_opencode_sees_it && its_folders.iter().any(is_here_too));
                is_known && !Path::new(former).exists()
            }
            None => {
                its_folders.retain(is_foreign);
                !its_folders.is_empty()
            }
        };
        if has_come_over {
            let titles = its_folders.iter().flat_map(|folder| sessions[*folder].clone()).collect();
            findings.push(finding(former_home, its_folders[0], home, titles));
        }
    }
    Ok(findings)
}

fn finding(former_home: Option<&str>, example: &str, home: &Path, titles: Titles) -> Finding {
    let sessions = titles.len();
    let Some(former_home) = former_home else {
        let fact = DoctorFact::PathsOfOtherSystem { sessions, example: example.to_owned() };
        return Finding::new(Ailment::FromAnotherMachine, example, fact, Remedy::None).of(titles);
    };
    let home = home.to_string_lossy().into_owned();
    let remedy = command_to_relocate(former_home, &home);
    let fact = DoctorFact::HomeOfOtherMachine { sessions, old: former_home.to_owned(), new: home };
    Finding::new(Ailment::FromAnotherMachine, former_home, fact, remedy).of(titles)
}

/// The sessions that ran on the machine itself, and not in a remote workspace. The folders have slashes.
fn sessions_by_folder(db: &Db) -> Result<BTreeMap<String, Titles>> {
    let table = db.current().sessions;
    let workspace = db.schema.column_or_null(table, "workspace_id")?;
    let sql = format!("SELECT directory, id, title FROM {table} WHERE parent_id IS NULL AND {workspace} IS NULL");
    let read =
        |row: &rusqlite::Row| Ok([lossy(row, 0)?, lossy(row, 1)?, lossy(row, 2)?].map(Option::unwrap_or_default));
    let rows: Vec<_> = collect(db.connection, &sql, [], read)?;
    let mut sessions: BTreeMap<String, Titles> = BTreeMap::new();
    for [folder, id, title] in rows {
        sessions.entry(folders::with_slashes(&folder)).or_default().insert(id, title);
    }
    Ok(sessions)
}

/// The user's home folder that the path begins with, where it looks like one.
fn home_folder_in(folder: &str) -> Option<&str> {
    folders::upwards(folder).find(|candidate| {
        let steps: Vec<&str> = folders::from_root(candidate).split('/').collect();
        matches!(steps[..], ["home" | "Users", _] | ["root"])
    })
}

/// Whether the path is one that this system would not have.
fn is_of_other_system(folder: &str, is_where_opencode_sees_it: bool) -> bool {
    let is_of_windows = folders::has_drive(folder);
    match SYSTEM {
        System::Linux => is_of_windows || folder.starts_with("/Users/"),
        System::MacOs => is_of_windows,
        // A home that is not the user's own may be that of a Linux container.
        System::Windows => is_where_opencode_sees_it && folder.starts_with("/Users/"),
    }
}
