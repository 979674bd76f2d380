//! The skills in a home, and which of them are copies of each other. Only reads.

mod content;
mod walk;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::Serialize;

use self::content::Content;
use super::Janitor;
use crate::model::Notice;
use crate::sys::Home;

/// The folder that several agents read, and what stands for its agent.
const SHARED: (&str, &str) = (".agents/skills", "shared");

#[derive(Debug, Serialize)]
pub struct Skill {
    #[serde(flatten)]
    pub content: Content,
    #[serde(flatten)]
    pub location: Location,
    /// Other ways to the very same files. They take no space, and cannot drift apart.
    pub links: Vec<Location>,
}

#[derive(Debug, Serialize)]
pub struct Location {
    pub agent: &'static str,
    pub path: String,
}

/// Skills with the same files.
#[derive(Debug, Serialize)]
pub struct Duplicate {
    pub name: String,
    pub paths: Vec<String>,
    /// False where they differ in line endings or byte order marks.
    pub identical: bool,
    /// What all but the largest take.
    pub spare_bytes: u64,
}

/// Different skills of one name, with the paths of each.
#[derive(Debug, Serialize)]
pub struct Conflict {
    pub name: String,
    pub versions: Vec<Vec<String>>,
}

#[derive(Debug, Serialize)]
pub struct Inventory {
    /// By name.
    pub skills: Vec<Skill>,
    pub duplicates: Vec<Duplicate>,
    pub conflicts: Vec<Conflict>,
    pub notices: Vec<Notice>,
}

impl Inventory {
    pub fn take(janitor: &Janitor) -> Self {
        let home = &janitor.home;
        let of_agents = janitor
            .every_agent()
            .flat_map(|agent| agent.skill_folders().into_iter().map(|folder| (folder, agent.id().name)));
        let (mut found, mut notices): (Vec<(PathBuf, _)>, _) = (Vec::new(), Vec::new());
        for (folder, agent) in home.below(SHARED.0).map(|folder| (folder, SHARED.1)).into_iter().chain(of_agents) {
            found.extend(walk::skills_in(&folder, &mut notices).into_iter().map(|skill| (skill, agent)));
        }
        // The first path to a skill stands for it, and that should be the one without a link.
        found.sort_by_cached_key(|(folder, _)| is_linked(folder, home));

        let mut skills: Vec<Skill> = Vec::new();
        for (folder, agent) in found {
            let location = Location { agent, path: home.shown(&folder) };
            match Content::read(&folder).with_context(|| format!("the skill {} is left out", folder.display())) {
                Err(error) => notices.push(Notice::error(&error)),
                Ok(content) => match skills.iter_mut().find(|known| known.content.has_the_inodes_of(&content)) {
                    Some(known) => known.links.push(location),
                    None => skills.push(Skill { content, location, links: Vec::new() }),
                },
            }
        }
        skills.sort_by(|a, b| (&a.content.name, &a.location.path).cmp(&(&b.content.name, &b.location.path)));
        Self { duplicates: duplicates(&skills), conflicts: conflicts(&skills), skills, notices }
    }
}

/// Links above the home say nothing about the skill.
fn is_linked(skill: &Path, home: &Home) -> bool {
    let manifest = skill.join(walk::MANIFEST);
    manifest.ancestors().take_while(|path| Some(*path) != home.dir.as_deref()).any(Path::is_symlink)
}

/// In the order of each group's first member.
fn grouped<'a>(skills: impl IntoIterator<Item = &'a Skill>, key: fn(&Content) -> &str) -> Vec<Vec<&'a Skill>> {
    let (mut groups, mut positions) = (Vec::new(), BTreeMap::new());
    for skill in skills {
        let position = *positions.entry(key(&skill.content)).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[position].push(skill);
    }
    groups
}

fn paths(skills: &[&Skill]) -> Vec<String> {
    skills.iter().map(|skill| skill.location.path.clone()).collect()
}

fn duplicates(skills: &[Skill]) -> Vec<Duplicate> {
    let describe = |copies: Vec<&Skill>| {
        let (first, sizes) = (&copies[0].content, || copies.iter().map(|copy| copy.content.bytes));
        Duplicate {
            name: first.name.clone(),
            paths: paths(&copies),
            identical: copies.iter().all(|copy| copy.content.has_the_bytes_of(first)),
            spare_bytes: sizes().sum::<u64>() - sizes().max().unwrap_or(0),
        }
    };
    grouped(skills, |content| &content.digest).into_iter().filter(|copies| copies.len() > 1).map(describe).collect()
}

fn conflicts(skills: &[Skill]) -> Vec<Conflict> {
    let describe = |namesakes: Vec<&Skill>| Conflict {
        name: namesakes[0].content.name.clone(),
        versions: grouped(namesakes, |content| &content.digest).iter().map(|copies| paths(copies)).collect(),
    };
    let by_name = grouped(skills, |content| &content.name).into_iter().map(describe);
    by_name.filter(|conflict| conflict.versions.len() > 1).collect()
}
