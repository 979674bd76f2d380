//! Lists the skills in a home, and finds those that are copies of each other or share a name. It changes nothing.
//!
//! A skill is a folder of instructions for an agent, which has a manifest named `SKILL.md`.

mod content;
pub mod facts;
mod walk;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use self::content::Content;
use self::facts::SkillFact;
use super::Janitor;
use crate::model::{Notice, Problem};
use crate::sys::Home;

/// The folder of skills that several agents read.
const SHARED_FOLDER: &str = ".agents/skills";
/// The name that stands in place of an agent's for the skills in that folder.
const SHARED_AGENT: &str = "shared";

/// One skill, and all paths that lead to it.
#[derive(Debug, Serialize)]
pub struct Skill {
    #[serde(flatten)]
    pub content: Content,
    #[serde(flatten)]
    pub location: Location,
    /// Other paths to the very same files. Unlike copies, they take no space and cannot drift apart.
    pub links: Vec<Location>,
}

/// Where a skill was found, and which agent reads it there.
#[derive(Debug, Serialize)]
pub struct Location {
    pub agent: &'static str,
    pub path: String,
}

/// Skills that are copies of each other.
#[derive(Debug, Serialize)]
pub struct Duplicate {
    pub name: String,
    pub paths: Vec<String>,
    /// This is false if the copies differ in line endings or byte order marks.
    pub identical: bool,
    /// The size of all copies except the largest.
    pub spare_bytes: u64,
}

/// Skills that have the same name and different content.
#[derive(Debug, Serialize)]
pub struct Conflict {
    pub name: String,
    /// For each distinct content, the paths of the skills that have it.
    pub versions: Vec<Vec<String>>,
}

/// All that is known about the skills of one home.
#[derive(Debug, Serialize)]
pub struct Inventory {
    /// The skills, sorted by name and then by path.
    pub skills: Vec<Skill>,
    pub duplicates: Vec<Duplicate>,
    pub conflicts: Vec<Conflict>,
    pub notices: Vec<Notice>,
}

/// A folder that an agent reads.
struct AgentFolder {
    agent: &'static str,
    path: PathBuf,
}

impl Inventory {
    /// Reads the skills of all agents. Whatever cannot be read becomes a notice.
    pub fn take(janitor: &Janitor) -> Self {
        let mut notices = Vec::new();
        let mut folders = find_skills(janitor, &mut notices);
        // A skill is listed under the first path that leads to it, and that should be a path without a link.
        folders.sort_by_cached_key(|folder| is_reached_by_link(&folder.path, &janitor.home));
        let mut skills = read_skills(folders, &janitor.home, &mut notices);
        skills.sort_by(|a, b| a.content.name.cmp(&b.content.name).then(a.location.path.cmp(&b.location.path)));
        Self { duplicates: duplicates(&skills), conflicts: conflicts(&skills), skills, notices }
    }
}

/// The folders in which agents look for skills.
fn search_folders(janitor: &Janitor) -> Vec<AgentFolder> {
    let mut folders = Vec::new();
    if let Some(path) = janitor.home.below(SHARED_FOLDER) {
        folders.push(AgentFolder { agent: SHARED_AGENT, path });
    }
    for agent in janitor.every_agent() {
        for path in agent.skill_folders() {
            folders.push(AgentFolder { agent: agent.id().name, path });
        }
    }
    folders
}

/// The folder of each skill. A skill to which several paths lead is in the list once for each.
fn find_skills(janitor: &Janitor, notices: &mut Vec<Notice>) -> Vec<AgentFolder> {
    let mut skills = Vec::new();
    for folder in search_folders(janitor) {
        for path in walk::skills_in(&folder.path, notices) {
            skills.push(AgentFolder { agent: folder.agent, path });
        }
    }
    skills
}

/// Reads each folder. One that has the very same files as an earlier skill is recorded as a link to that skill.
fn read_skills(folders: Vec<AgentFolder>, home: &Home, notices: &mut Vec<Notice>) -> Vec<Skill> {
    let mut skills: Vec<Skill> = Vec::new();
    for folder in folders {
        let content = match Content::read(&folder.path) {
            Ok(content) => content,
            Err(error) => {
                let error = error.context(Problem::of(SkillFact::LeftOut { folder: folder.path }));
                notices.push(Notice::error(&error));
                continue;
            }
        };
        let location = Location { agent: folder.agent, path: home.shown(&folder.path) };
        match skills.iter_mut().find(|skill| skill.content.is_same_files_as(&content)) {
            Some(skill) => skill.links.push(location),
            None => skills.push(Skill { content, location, links: Vec::new() }),
        }
    }
    skills
}

/// Whether the path from the home to the skill's manifest has a symbolic link. Links above the home do not count,
/// because they are the same for every skill.
fn is_reached_by_link(skill: &Path, home: &Home) -> bool {
    let manifest = skill.join(walk::MANIFEST);
    let mut below_home = manifest.ancestors().take_while(|path| Some(*path) != home.dir.as_deref());
    below_home.any(Path::is_symlink)
}

/// Groups the skills that have the same key. The groups are in the order of their first members.
fn group_by<'a>(skills: impl IntoIterator<Item = &'a Skill>, key: fn(&Content) -> &str) -> Vec<Vec<&'a Skill>> {
    let mut groups: Vec<Vec<&Skill>> = Vec::new();
    let mut position_by_key = BTreeMap::new();
    for skill in skills {
        let position = *position_by_key.entry(key(&skill.content)).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(skill);
    }
    groups
}

fn paths(skills: &[&Skill]) -> Vec<String> {
    skills.iter().map(|skill| skill.location.path.clone()).collect()
}

fn duplicates(skills: &[Skill]) -> Vec<Duplicate> {
    let mut duplicates = Vec::new();
    for copies in group_by(skills, |content| &content.digest) {
        if copies.len() == 1 {
            continue;
        }
        let first = &copies[0].content;
        let total_bytes: u64 = copies.iter().map(|copy| copy.content.bytes).sum();
        let largest_bytes = copies.iter().map(|copy| copy.content.bytes).max().unwrap_or(0);
        duplicates.push(Duplicate {
            name: first.name.clone(),
            paths: paths(&copies),
            identical: copies.iter().all(|copy| copy.content.has_same_bytes_as(first)),
            spare_bytes: total_bytes - largest_bytes,
        });
    }
    duplicates
}

fn conflicts(skills: &[Skill]) -> Vec<Conflict> {
    let mut conflicts = Vec::new();
    for same_name in group_by(skills, |content| &content.name) {
        let name = same_name[0].content.name.clone();
        let versions = group_by(same_name, |content| &content.digest);
        if versions.len() > 1 {
            conflicts.push(Conflict { name, versions: versions.iter().map(|copies| paths(copies)).collect() });
        }
    }
    conflicts
}
