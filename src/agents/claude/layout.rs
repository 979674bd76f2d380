//! Works out which of Claude Code's files make up each session.
//!
//! ```text
//! projects/PROJECT/SESSION.jsonl                         the transcript
//! projects/PROJECT/SESSION/                              long tool output and the like
//! projects/PROJECT/SESSION/subagents/agent-ID.jsonl      a subagent's transcript, beside its agent-ID.meta.json
//! projects/PROJECT/agent-ID.jsonl                        a subagent's transcript in older releases
//! file-history/SESSION/                                  earlier versions of the files that the session edited
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use anyhow::Result;

use crate::agents::jsonl::{SessionFiles, title_from};
use crate::model::{Item, Place};
use crate::transcript::json::Index;

pub const PROJECTS: &str = "projects";
pub const FILE_HISTORY: &str = "file-history";
/// The most that is read of a subagent's `.meta.json`.
const META_BYTES: u64 = 64 * 1024;
/// The number of digits in each group of a UUID.
const UUID_GROUPS: [usize; 5] = [8, 4, 4, 4, 12];

/// The folders of all projects. `claude` is Claude Code's main folder.
pub fn projects(claude: &Place) -> Result<Vec<Place>> {
    let folders = claude.join(PROJECTS).folders()?;
    Ok(folders.into_iter().map(|project| project.place).collect())
}

/// The files of every session and subagent, sorted by id.
pub fn sessions(claude: &Place) -> Result<Vec<SessionFiles>> {
    let mut collector = Collector::default();
    let mut orphaned_folders = Vec::new();
    for project in projects(claude)? {
        let entries = project.list()?;
        collector.add_project(&entries)?;
        orphaned_folders.extend(entries.iter().filter(|entry| is_orphaned(entry, &entries)).cloned());
    }
    for folder in orphaned_folders {
        collector.add_orphaned_folder(&folder.place)?;
    }
    for history in claude.join(FILE_HISTORY).folders()? {
        collector.add_file_history(history.place)?;
    }
    Ok(collector.sessions.into_values().collect())
}

/// Lists what is named after a session, but belongs to none of which a transcript is left.
pub fn folders_without_session(claude: &Place) -> Result<Vec<Item>> {
    let owned: BTreeSet<Place> = sessions(claude)?.into_iter().flat_map(|session| session.folders).collect();
    let mut parents = projects(claude)?;
    parents.push(claude.join(FILE_HISTORY));

    let mut unowned = Vec::new();
    for parent in parents {
        let folders = parent.list_named(is_uuid)?;
        unowned.extend(folders.into_iter().filter(|folder| !owned.contains(&folder.place)));
    }
    Ok(unowned)
}

/// Assigns files to sessions while the folders are listed.
#[derive(Default)]
struct Collector {
    sessions: BTreeMap<String, SessionFiles>,
    /// The names, without `.jsonl`, of everything in any project that Claude Code may take for a transcript. This
    /// includes links, which we do not count as sessions.
    transcript_names: BTreeSet<String>,
    /// For a session whose transcript is gone, the id of the subagent that its remaining files are assigned to.
    new_owners: BTreeMap<String, String>,
}

/// The files of a session's folder, after those of the subagents have been taken out.
struct FolderContents {
    subagent_ids: Vec<String>,
    other_files: Vec<Item>,
}

impl Collector {
    /// Adds the sessions among the entries of a project's folder, which are sorted by name.
    fn add_project(&mut self, entries: &[Item]) -> Result<()> {
        for entry in entries {
            if let Some(name) = entry.place.name().strip_suffix(".jsonl") {
                self.transcript_names.insert(name.to_owned());
            }
            let Some(id) = session_id_of(entry) else { continue };
            // The ids of subagents are short and repeat between projects. A second transcript with such an id is
            // another subagent, so it must not be merged with the first.
            if is_subagent(&id) && self.sessions.contains_key(&id) {
                continue;
            }

            let folder = find_entry(entries, &id).filter(|folder| folder.is_folder());
            let mut companions = Vec::new();
            if let Some(folder) = folder {
                companions = self.add_subagents(&folder.place)?.other_files;
            }
            let session = self.add_transcript(id, entry.clone());
            session.companions.extend(companions);
            if let Some(folder) = folder {
                session.folders.push(folder.place.clone());
            }
        }
        Ok(())
    }

    /// Adds the subagents in a session's folder that has no transcript beside it.
    ///
    /// Claude Code's own cleanup may delete a transcript and leave the rest. The session's remaining files are then
    /// assigned to its newest subagent, so that they are deleted with it.
    fn add_orphaned_folder(&mut self, folder: &Place) -> Result<()> {
        let parent_id = folder.name();
        let FolderContents { subagent_ids, other_files } = self.add_subagents(folder)?;

        let has_transcript_elsewhere = self.transcript_names.contains(&*parent_id);
        let newest_id = subagent_ids.iter().max_by_key(|id| self.sessions.get(*id).map(SessionFiles::last_active));
        if !has_transcript_elsewhere
            && let Some(newest_id) = newest_id
            && let Some(newest) = self.sessions.get_mut(newest_id)
        {
            newest.companions.extend(other_files);
            self.new_owners.insert(parent_id.into_owned(), newest.id.clone());
        }
        for id in &subagent_ids {
            if let Some(subagent) = self.sessions.get_mut(id) {
                subagent.folders.push(folder.clone());
            }
        }
        Ok(())
    }

    /// Assigns a folder in `file-history` to the session that it is named after, if that is known.
    fn add_file_history(&mut self, history: Place) -> Result<()> {
        let id = history.name().into_owned();
        let owner = self.new_owners.get(&id).unwrap_or(&id);
        if let Some(session) = self.sessions.get_mut(owner) {
            session.companions.extend(history.files_below()?);
            session.folders.push(history);
        }
        Ok(())
    }

    /// Adds a transcript to the session with this id, which is created if need be. A session that was copied with its
    /// project has a transcript in each project.
    fn add_transcript(&mut self, id: String, transcript: Item) -> &mut SessionFiles {
        let session = self.sessions.entry(id.clone()).or_insert(SessionFiles { id, ..SessionFiles::default() });
        session.transcripts.push(transcript);
        session.transcripts.sort_by_key(|transcript| transcript.stat.modified);
        session
    }

    /// Adds each subagent in a session's folder as a session of its own, together with its `.meta.json`.
    fn add_subagents(&mut self, folder: &Place) -> Result<FolderContents> {
        let mut ids_by_meta_file = BTreeMap::new();
        let mut remaining_files = Vec::new();
        for file in folder.files_below()? {
            match session_id_of(&file) {
                // A subagent whose id is already taken stays an ordinary file of its parent.
                Some(id) if is_subagent(&id) && !self.sessions.contains_key(&id) => {
                    ids_by_meta_file.insert(file.place.with_name(meta_file_name(&id)), id.clone());
                    self.add_transcript(id, file);
                }
                _ => remaining_files.push(file),
            }
        }

        let mut other_files = Vec::new();
        for file in remaining_files {
            match ids_by_meta_file.get(&file.place).and_then(|id| self.sessions.get_mut(id)) {
                Some(subagent) => subagent.companions.push(file),
                None => other_files.push(file),
            }
        }
        Ok(FolderContents { subagent_ids: ids_by_meta_file.into_values().collect(), other_files })
    }
}

fn find_entry<'a>(sorted_entries: &'a [Item], name: &str) -> Option<&'a Item> {
    let index = sorted_entries.binary_search_by(|entry| (*entry.place.name()).cmp(name)).ok()?;
    Some(&sorted_entries[index])
}

/// Whether the entry is a session's folder without that session's transcript beside it.
fn is_orphaned(entry: &Item, sorted_entries: &[Item]) -> bool {
    let name = entry.place.name();
    entry.is_folder() && is_uuid(&name) && find_entry(sorted_entries, &format!("{name}.jsonl")).is_none()
}

/// The id of the session whose transcript this is. Returns `None` for anything else, such as other `.jsonl` files.
fn session_id_of(file: &Item) -> Option<String> {
    if !file.is_file() {
        return None;
    }
    let name = file.place.name();
    let id = name.strip_suffix(".jsonl")?;
    if is_uuid(id) || is_subagent(id) { Some(id.to_owned()) } else { None }
}

fn meta_file_name(subagent_id: &str) -> String {
    format!("{subagent_id}.meta.json")
}

pub fn is_uuid(text: &str) -> bool {
    let has_only_digits_and_dashes = text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    has_only_digits_and_dashes && text.split('-').map(str::len).eq(UUID_GROUPS)
}

pub fn is_subagent(id: &str) -> bool {
    id.starts_with("agent-")
}

/// The name of a folder on the way to the transcript. Depth 0 is `projects`.
fn folder_name_at(transcript: &Place, depth: usize) -> Option<String> {
    let folders = transcript.relative().parent()?;
    let name = folders.iter().nth(depth)?;
    Some(name.to_string_lossy().into())
}

/// The name of the project folder that the transcript is in.
pub fn project_of(transcript: &Place) -> String {
    folder_name_at(transcript, 1).unwrap_or_default()
}

/// The id of the session in whose folder a subagent's transcript is.
pub fn enclosing_session(transcript: &Place) -> Option<String> {
    folder_name_at(transcript, 2)
}

/// The description that a subagent's parent gave to its task, shortened to a title.
pub fn subagent_description(session: &SessionFiles) -> Option<String> {
    let meta_file = session.companions.first()?;
    if meta_file.place.name() != meta_file_name(&session.id) {
        return None;
    }
    let mut text = Vec::new();
    meta_file.place.open().ok()?.take(META_BYTES).read_to_end(&mut text).ok()?;
    let mut index = Index::default();
    let meta = index.parse(&text).ok()?;
    let description = meta.get("description").text()?;
    Some(title_from(&description))
}
