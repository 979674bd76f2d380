//! Findings about sessions that OpenCode does not list, because it now takes their folder for another project.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::facts::DoctorFact;
use super::{Titles, command_to_relocate};
use crate::agents::opencode::install::Install;
use crate::agents::opencode::projects::filing::Filing;
use crate::agents::opencode::projects::{Projects, folders};
use crate::agents::opencode::schema::database::Db;
use crate::model::{Ailment, Finding, Remedy};
use crate::sqlite::lossy;

/// One finding for each folder that has such sessions.
pub fn find(install: &Install, db: &Db) -> Result<Vec<Finding>> {
    let projects = Projects::read(install, db)?;
    let table = db.current().sessions;
    let path = db.schema.column_or_null(table, "path")?;
    let workspace = db.schema.column_or_null(table, "workspace_id")?;
    // Subagents are in no list. They go with their parent, which is in the same folder.
    let sql = format!(
        "SELECT id, title, project_id, directory, {path} FROM {table} WHERE parent_id IS NULL AND {workspace} IS NULL"
    );
    let mut statement = db.connection.prepare(&sql)?;
    let mut rows = statement.query([])?;

    // Sessions that are filed alike get the same answer.
    let mut answers = HashMap::new();
    let mut hidden: BTreeMap<String, Titles> = BTreeMap::new();
    while let Some(row) = rows.next()? {
        let id = lossy(row, 0)?.unwrap_or_default();
        let filed_as = (lossy(row, 2)?, lossy(row, 3)?, lossy(row, 4)?);
        if !answers.contains_key(&filed_as) {
            answers.insert(filed_as.clone(), folder_that_hides(&projects, db, &id)?);
        }
        if let Some(folder) = &answers[&filed_as] {
            hidden.entry(folder.clone()).or_default().insert(id, lossy(row, 1)?.unwrap_or_default());
        }
    }

    let mut findings = Vec::new();
    for (folder, sessions) in by_outermost_folder(hidden) {
        let fact =
            DoctorFact::ProjectHasChanged { agent: install.title(), sessions: sessions.len(), folder: folder.clone() };
        // `relocate` does not take the root folder.
        let remedy = if folder == "/" { Remedy::None } else { command_to_relocate(&folder, &folder) };
        findings.push(Finding::new(Ailment::ChangedProject, folder, fact, remedy).of(sessions));
    }
    Ok(findings)
}

/// The command for a folder also mends those inside it, so they share one finding.
fn by_outermost_folder(hidden: BTreeMap<String, Titles>) -> BTreeMap<String, Titles> {
    let mut merged: BTreeMap<String, Titles> = BTreeMap::new();
    // A folder sorts before those inside it.
    for (folder, sessions) in hidden {
        let outermost = folders::upwards(&folder).find(|above| merged.contains_key(*above)).unwrap_or(&folder);
        merged.entry(outermost.to_owned()).or_default().extend(sessions);
    }
    merged
}

/// The folder of the project that OpenCode has in the place of the session's, if it has another.
fn folder_that_hides(projects: &Projects, db: &Db, id: &str) -> Result<Option<String>> {
    let Some(session) = Filing::of(db, id)? else { return Ok(None) };
    let Filing { project, directory, .. } = projects.proper_filing(&session);
    // Only later releases of 2.x give a folder outside git a project of its own, and those have a row for it.
    let is_certain = project.top.is_some() || projects.has(&project.id);
    let is_hidden = is_certain && project.id != session.project.id;
    Ok(is_hidden.then(|| project.top.unwrap_or(directory)))
}
