//! Antigravity: old logs, crash files and media.
//!
//! Its conversations have no published format, `scratch` is a working folder and `cache` holds what resume starts
//! from, so all of those are only measured.

use std::path::PathBuf;

use anyhow::Result;

use super::{Agent, AgentId};
use crate::fs::{self, Item, Place};
use crate::home::Home;
use crate::plan::Area;
use crate::survey::{Depth, Expiry, Leftover, Pile, Request, Survey, WaitsFor};

/// The app, the command line and the IDE each have a folder of the same shape.
const EDITIONS: [&str; 3] = [".gemini/antigravity", ".gemini/antigravity-cli", ".gemini/antigravity-ide"];
const LOG_FOLDERS: [(&str, &str); 2] = [("log", "log"), ("crashes", "crash file")];
const RECORDINGS: &str = "browser_recordings";
const IMAGE_FOLDERS: [&str; 2] = ["tempmediaStorage", ".tempmediaStorage"];
const IMAGE_TYPES: [&str; 5] = ["png", "jpg", "jpeg", "webp", "gif"];

const REST: &str = "antigravity";
const CONVERSATIONS: &str = "antigravity-conversations";
const LOGS: &str = "antigravity-logs";
const MEDIA: &str = "antigravity-media";

pub struct Antigravity {
    home: Home,
}

impl Antigravity {
    pub fn new(home: &Home) -> Self {
        Self { home: home.clone() }
    }

    fn editions(&self) -> impl Iterator<Item = Place> {
        EDITIONS.iter().filter_map(|edition| self.home.below(edition)).map(Place::root)
    }
}

impl Agent for Antigravity {
    fn id(&self) -> AgentId {
        AgentId::Antigravity
    }

    fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        let mut roots = Vec::new();
        for edition in self.editions().map(|edition| edition.path()) {
            roots.push((edition.clone(), REST));
            roots.extend(LOG_FOLDERS.map(|(folder, _)| (edition.join(folder), LOGS)));
            roots.extend(["conversations", "brain"].map(|folder| (edition.join(folder), CONVERSATIONS)));
            roots.push((edition.join(RECORDINGS), MEDIA));
        }
        roots.extend(self.home.below(".gemini/antigravity-backup").map(|backup| (backup, REST)));
        roots
    }

    fn survey(&self, request: Request) -> Survey {
        let mut survey = Survey::new(self.id());
        let logs = |what, leftovers| Pile {
            area: Area::Logs,
            category: LOGS,
            what,
            expiry: Expiry::LikeLogs,
            waits_for: WaitsFor::Writers,
            leftovers,
        };
        let media = |category, what, leftovers| Pile {
            area: Area::Media,
            category,
            what,
            expiry: Expiry::OF_MEDIA,
            waits_for: WaitsFor::Writers,
            leftovers,
        };
        for edition in self.editions() {
            if request.policy.covers(Area::Logs) {
                for (folder, what) in LOG_FOLDERS {
                    let found = survey.or_report(closed_entries(&edition.join(folder)));
                    survey.piles.push(logs(what, found));
                }
            }
            if request.wants(request.policy.covers(Area::Media), Depth::Everything) {
                let recordings = survey.or_report(recordings(&edition.join(RECORDINGS)));
                let images = survey.or_report(temporary_images(&edition.join("brain")));
                survey.piles.push(media(MEDIA, "browser recording", recordings));
                survey.piles.push(media(CONVERSATIONS, "temporary image", images));
            }
        }
        survey
    }

    fn skill_folders(&self) -> Vec<PathBuf> {
        let holders = EDITIONS.iter().chain(&[".gemini", ".antigravity"]);
        holders.filter_map(|holder| Some(self.home.below(holder)?.join("skills"))).collect()
    }
}

/// Files that nothing is writing, and folders. A folder is as old as the newest thing in it.
fn closed_entries(folder: &Place) -> Result<Vec<Leftover>> {
    let is_closed = |item: &Item| item.is_file() && !fs::may_be_written(item);
    Ok(folder.list()?.into_iter().filter(|item| item.is_folder() || is_closed(item)).map(Leftover::from).collect())
}

/// A recording is a video, or a folder of frames.
fn recordings(folder: &Place) -> Result<Vec<Leftover>> {
    let mut entries = closed_entries(folder)?;
    entries.retain(|entry| !entry.place.files_below().is_ok_and(|files| files.is_empty()));
    Ok(entries)
}

/// The folder for them is in `brain` itself or in a conversation's part of it.
fn temporary_images(brain: &Place) -> Result<Vec<Leftover>> {
    let is_image =
        |name: &str| name.rsplit_once('.').is_some_and(|(_, end)| IMAGE_TYPES.contains(&&*end.to_lowercase()));
    let mut images = Vec::new();
    for holder in brain.folders()?.into_iter().map(|conversation| conversation.place).chain([brain.clone()]) {
        for folder in IMAGE_FOLDERS {
            images.extend(holder.join(folder).files(is_image)?.into_iter().map(Leftover::from));
        }
    }
    Ok(images)
}
