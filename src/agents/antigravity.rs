//! Antigravity. We remove its old logs, crash files and media, and only measure the rest.

use std::path::PathBuf;

use anyhow::Result;

use super::facts::AntigravityFact;
use super::{Agent, closed_entries};
use crate::model::{AgentId, Area, Expiry, FileRule, Item, Log, LogKind, Place, Remark, Request, Survey};
use crate::sys::{self, Home};

pub const ID: AgentId = AgentId { name: "antigravity", title: "Antigravity" };

/// The app, the command line and the IDE each have a folder of the same shape.
const EDITIONS: [&str; 3] = [".gemini/antigravity", ".gemini/antigravity-cli", ".gemini/antigravity-ide"];
const LOG_FOLDERS: [&str; 2] = ["log", "crashes"];
const RECORDINGS: &str = "browser_recordings";
const IMAGE_FOLDERS: [&str; 2] = ["tempmediaStorage", ".tempmediaStorage"];
const IMAGE_TYPES: [&str; 5] = ["png", "jpg", "jpeg", "webp", "gif"];

const LEFT_ALONE: [(&str, Remark); 4] = [
    ("conversations", &AntigravityFact::FormatNotPublished),
    ("brain", &AntigravityFact::HoldsPlansAndTranscripts),
    ("scratch", &AntigravityFact::IsDefaultWorkingFolder),
    ("cache", &AntigravityFact::HoldsResumeState),
];

// The categories of `scan`.
const REST: &str = "antigravity";
const CONVERSATIONS: &str = "antigravity-conversations";
const LOGS: &str = "antigravity-logs";
const MEDIA: &str = "antigravity-media";

const BROWSER_RECORDINGS: FileRule =
    FileRule::new(Area::Media, MEDIA, &AntigravityFact::BrowserRecording, Expiry::OF_MEDIA);
/// These images lie inside `brain`, so they count under the conversations.
const TEMPORARY_IMAGES: FileRule =
    FileRule::new(Area::Media, CONVERSATIONS, &AntigravityFact::TemporaryImage, Expiry::OF_MEDIA);

/// Antigravity's files in one home.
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
            for folder in LOG_FOLDERS {
                roots.push((edition.join(folder), LOGS));
            }
            roots.push((edition.join("conversations"), CONVERSATIONS));
            roots.push((edition.join("brain"), CONVERSATIONS));
            roots.push((edition.join(RECORDINGS), MEDIA));
        }
        if let Some(backup) = self.home.below(".gemini/antigravity-backup") {
            roots.push((backup, REST));
        }
        roots
    }

    fn survey(&self, request: Request) -> Survey {
        let mut survey = Survey { categories: &[LOGS], ..Survey::new(self.id()) };
        for edition in self.editions() {
            if request.covers(Area::Logs) {
                for folder in LOG_FOLDERS {
                    let logs = survey.or_report(closed_logs(&edition.join(folder)));
                    survey.logs.extend(logs);
                }
            }
            if request.wants_area(Area::Media) {
                survey.add(BROWSER_RECORDINGS, recordings(&edition.join(RECORDINGS)));
                survey.add(TEMPORARY_IMAGES, temporary_images(&edition.join("brain")));
            }
        }
        survey
    }

    fn left_alone(&self) -> Vec<(PathBuf, Remark)> {
        let mut left_alone = Vec::new();
        for edition in self.editions() {
            for (name, reason) in LEFT_ALONE {
                left_alone.push((edition.join(name).path(), reason));
            }
        }
        left_alone
    }

    fn skill_folders(&self) -> Vec<PathBuf> {
        let parents = EDITIONS.iter().chain(&[".gemini", ".antigravity"]);
        parents.filter_map(|parent| self.home.below(parent)).map(|parent| parent.join("skills")).collect()
    }
}

/// Lists the logs that no process may be writing. It is not known how Antigravity writes its logs, so they are only
/// ever removed whole, and never cut or compressed.
fn closed_logs(folder: &Place) -> Result<Vec<Log>> {
    let closed = folder.files_below()?.into_iter().filter(|file| !sys::may_be_written(file));
    Ok(closed.map(|item| Log { item, kind: LogKind::Whole }).collect())
}

/// Lists the recordings. Each is a video or a folder of frames, so a folder without files is none.
fn recordings(folder: &Place) -> Result<Vec<Item>> {
    let mut entries = closed_entries(folder)?;
    entries.retain(|entry| !has_no_files(entry));
    Ok(entries)
}

fn has_no_files(entry: &Item) -> bool {
    entry.place.files_below().is_ok_and(|files| files.is_empty())
}

/// Lists the temporary images. Their folders are in each conversation's subfolder of `brain`, and in `brain` itself.
fn temporary_images(brain: &Place) -> Result<Vec<Item>> {
    let mut parents: Vec<Place> = brain.folders()?.into_iter().map(|conversation| conversation.place).collect();
    parents.push(brain.clone());

    let mut images = Vec::new();
    for parent in parents {
        for folder in IMAGE_FOLDERS {
            images.extend(parent.join(folder).files(is_image)?);
        }
    }
    Ok(images)
}

fn is_image(name: &str) -> bool {
    let Some((_, extension)) = name.rsplit_once('.') else { return false };
    IMAGE_TYPES.contains(&extension.to_lowercase().as_str())
}
