//! Which files make up a session.
//!
//! ```text
//! projects/PROJECT/SESSION.jsonl
//! projects/PROJECT/SESSION/                              spilled output and the like
//! projects/PROJECT/SESSION/subagents/agent-ID.jsonl      with agent-ID.meta.json; once also beside SESSION.jsonl
//! file-history/SESSION/
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use anyhow::Result;

use crate::agents::jsonl::{Files, title_from};
use crate::model::{Item, Place};
use crate::transcript::json::Index;

pub const PROJECTS: &str = "projects";
pub const FILE_HISTORY: &str = "file-history";
const META_BYTES: u64 = 64 * 1024;

pub fn projects(claude: &Place) -> Result<Vec<Place>> {
    Ok(claude.join(PROJECTS).folders()?.into_iter().map(|project| project.place).collect())
}

/// By id.
pub fn sessions(claude: &Place) -> Result<Vec<Files>> {
    let (mut all, mut orphaned, mut parents) = (Sessions::default(), Vec::new(), BTreeSet::new());
    for project in projects(claude)? {
        let entries = project.list()?;
        let entry =
            |name: &str| entries.binary_search_by(|entry| (*entry.place.name()).cmp(name)).ok().map(|at| &entries[at]);
        for (id, transcript) in entries.iter().filter_map(|entry| Some((id_of(entry)?, entry))) {
            // Subagents' ids are short and repeat between projects. A second one is not ours to merge.
            if is_subagent(&id) && all.0.contains_key(&id) {
                continue;
            }
            let folder = entry(&id).filter(|folder| folder.is_folder());
            let inside = folder.map(|folder| folder.place.files_below()).transpose()?.unwrap_or_default();
            let (_, companions) = all.take_subagents(inside);
            let session = all.add(id, transcript.clone());
            session.companions.extend(companions);
            session.folders.extend(folder.map(|folder| folder.place.clone()));
        }
        // A link to a transcript is no session to us, but it is to Claude Code.
        parents.extend(entries.iter().filter_map(|one| Some(one.place.name().strip_suffix(".jsonl")?.to_owned())));
        let lacks_transcript = |id: &str| is_uuid(id) && entry(&format!("{id}.jsonl")).is_none();
        orphaned.extend(entries.iter().filter(|one| one.is_folder() && lacks_transcript(&one.place.name())).cloned());
    }
    // Claude Code's own sweep may take a transcript and leave the rest. That goes with the newest subagent.
    let mut heirs = BTreeMap::new();
    for folder in orphaned {
        let (parent, (subagents, rest)) = (folder.place.name(), all.take_subagents(folder.place.files_below()?));
        let is_swept = !parents.contains(&*parent);
        let heir = subagents.iter().max_by_key(|id| all.0.get(*id).map(Files::last_active)).filter(|_| is_swept);
        if let Some(heir) = heir.and_then(|id| all.0.get_mut(id)) {
            heir.companions.extend(rest);
            heirs.insert(parent.into_owned(), heir.id.clone());
        }
        for id in &subagents {
            all.0.entry(id.clone()).and_modify(|subagent| subagent.folders.push(folder.place.clone()));
        }
    }
    for history in claude.join(FILE_HISTORY).folders()? {
        let id = history.place.name().into_owned();
        if let Some(session) = all.0.get_mut(heirs.get(&id).unwrap_or(&id)) {
            session.companions.extend(history.place.files_below()?);
            session.folders.push(history.place);
        }
    }
    Ok(all.0.into_values().collect())
}

/// The folders of sessions of which no transcript is left.
pub fn ownerless(claude: &Place) -> Result<Vec<Item>> {
    let owned: BTreeSet<Place> = sessions(claude)?.into_iter().flat_map(|session| session.folders).collect();
    let mut folders = Vec::new();
    for holder in projects(claude)?.into_iter().chain([claude.join(FILE_HISTORY)]) {
        folders.extend(holder.list_named(is_uuid)?.into_iter().filter(|folder| !owned.contains(&folder.place)));
    }
    Ok(folders)
}

#[derive(Default)]
struct Sessions(BTreeMap<String, Files>);

impl Sessions {
    /// A session that was copied with its project has a transcript in each.
    fn add(&mut self, id: String, transcript: Item) -> &mut Files {
        let session = self.0.entry(id.clone()).or_insert(Files { id, ..Files::default() });
        session.transcripts.push(transcript);
        session.transcripts.sort_by_key(|transcript| transcript.stat.modified);
        session
    }

    /// Makes sessions of the subagents among a session's files, and returns their ids and the other files.
    fn take_subagents(&mut self, mut files: Vec<Item>) -> (Vec<String>, Vec<Item>) {
        let mut metas = BTreeMap::new();
        files.retain(|file| {
            // One whose id is taken stays a plain file of its parent.
            let Some(id) = id_of(file).filter(|id| is_subagent(id) && !self.0.contains_key(id)) else { return true };
            metas.insert(file.place.with_name(format!("{id}.meta.json")), id.clone());
            self.add(id, file.clone());
            false
        });
        files.retain(|file| {
            let subagent = metas.get(&file.place).and_then(|id| self.0.get_mut(id));
            subagent.map(|subagent| subagent.companions.push(file.clone())).is_none()
        });
        (metas.into_values().collect(), files)
    }
}

/// Other files of lines in a project's folder are not sessions.
fn id_of(file: &Item) -> Option<String> {
    let name = file.place.name();
    let id = name.strip_suffix(".jsonl").filter(|_| file.is_file())?;
    (is_uuid(id) || is_subagent(id)).then(|| id.into())
}

pub fn is_uuid(text: &str) -> bool {
    let length = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(digits.len());
    text.split('-').map(length).eq([8, 4, 4, 4, 12].map(Some))
}

pub fn is_subagent(id: &str) -> bool {
    id.starts_with("agent-")
}

fn folder_at(transcript: &Place, depth: usize) -> Option<String> {
    Some(transcript.relative().parent()?.iter().nth(depth)?.to_string_lossy().into())
}

pub fn project_of(transcript: &Place) -> String {
    folder_at(transcript, 1).unwrap_or_default()
}

/// The session in whose folder the transcript is.
pub fn session_above(transcript: &Place) -> Option<String> {
    folder_at(transcript, 2)
}

/// What a subagent's parent called its task.
pub fn description(session: &Files) -> Option<String> {
    let (name, mut text) = (format!("{}.meta.json", session.id), Vec::new());
    let meta = session.companions.first().filter(|first| first.place.name() == name)?;
    meta.place.open().ok()?.take(META_BYTES).read_to_end(&mut text).ok()?;
    Some(title_from(&Index::default().parse(&text).ok()?.get("description").text()?))
}
