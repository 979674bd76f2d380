//! Antigravity: old logs, crash files and media. The rest is only measured.

use std::path::PathBuf;

use anyhow::Result;

use super::{Agent, closed_entries};
use crate::model::{AgentId, Area, Expiry, FileRule, Item, Log, LogKind, Place, Request, Survey};
use crate::sys::{self, Home};

pub const ID: AgentId = AgentId { name: "antigravity", title: "Antigravity" };

/// The app, the command line and the IDE each have a folder of the same shape.
const EDITIONS: [&str; 3] = [".gemini/antigravity", ".gemini/antigravity-cli", ".gemini/antigravity-ide"];
const LOG_FOLDERS: [&str; 2] = ["log", "crashes"];
const RECORDINGS: &str = "browser_recordings";
const IMAGE_FOLDERS: [&str; 2] = ["tempmediaStorage", ".tempmediaStorage"];
const IMAGE_TYPES: [&str; 5] = ["png", "jpg", "jpeg", "webp", "gif"];

const LEFT_ALONE: [(&str, crate::model::Remark); 4] = [
    ("conversations", &"has no published format"),
    ("brain", &"holds plans and transcripts"),
    ("scratch", &"is the working folder where no workspace is set"),
    ("cache", &"holds what resume starts from"),
];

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
        ID
    }

    fn roots(&self) -> Vec<(PathBuf, &'static str)> {
        let mut roots = Vec::new();
        for edition in self.editions().map(|edition| edition.path()) {
            roots.push((edition.clone(), REST));
            roots.extend(LOG_FOLDERS.map(|folder| (edition.join(folder), LOGS)));
            roots.extend(["conversations", "brain"].map(|folder| (edition.join(folder), CONVERSATIONS)));
            roots.push((edition.join(RECORDINGS), MEDIA));
        }
        roots.extend(self.home.below(".gemini/antigravity-backup").map(|backup| (backup, REST)));
        roots
    }

    fn survey(&self, request: Request) -> Survey {
        let mut survey = Survey { categories: &[LOGS], ..Survey::new(self.id()) };
        let media = |category, what| FileRule::new(Area::Media, category, what, Expiry::OF_MEDIA);
        for edition in self.editions() {
            for folder in LOG_FOLDERS.into_iter().filter(|_| request.covers(Area::Logs)) {
                let logs = survey.or_report(closed_logs(&edition.join(folder)));
                survey.logs.extend(logs);
            }
            if request.wants_area(Area::Media) {
                survey.add(media(MEDIA, &"browser recording"), recordings(&edition.join(RECORDINGS)));
                survey.add(media(CONVERSATIONS, &"temporary image"), temporary_images(&edition.join("brain")));
            }
        }
        survey
    }

    fn left_alone(&self) -> Vec<(PathBuf, crate::model::Remark)> {
        self.editions().flat_map(|edition| LEFT_ALONE.map(|(name, why)| (edition.join(name).path(), why))).collect()
    }

    fn skill_folders(&self) -> Vec<PathBuf> {
        let holders = EDITIONS.iter().chain(&[".gemini", ".antigravity"]);
        holders.filter_map(|holder| Some(self.home.below(holder)?.join("skills"))).collect()
    }
}

/// It is not known how Antigravity writes them, so none is cut or compressed.
fn closed_logs(folder: &Place) -> Result<Vec<Log>> {
    let closed = folder.files_below()?.into_iter().filter(|file| !sys::may_be_written(file));
    Ok(closed.map(|item| Log { item, kind: LogKind::Whole }).collect())
}

/// A recording is a video, or a folder of frames.
fn recordings(folder: &Place) -> Result<Vec<Item>> {
    let mut entries = closed_entries(folder)?;
    entries.retain(|entry| !entry.place.files_below().is_ok_and(|files| files.is_empty()));
    Ok(entries)
}

/// The folder for them is in `brain` itself or in a conversation's part of it.
fn temporary_images(brain: &Place) -> Result<Vec<Item>> {
    let is_image =
        |name: &str| name.rsplit_once('.').is_some_and(|(_, end)| IMAGE_TYPES.contains(&&*end.to_lowercase()));
    let mut images = Vec::new();
    for holder in brain.folders()?.into_iter().map(|conversation| conversation.place).chain([brain.clone()]) {
        for folder in IMAGE_FOLDERS {
            images.extend(holder.join(folder).files(is_image)?);
        }
    }
    Ok(images)
}
