//! Codex's logs, abandoned clones, installed releases and pasted images. No thread needs any of them.

use std::path::PathBuf;

use anyhow::Result;

use super::facts::CodexFact;
use super::{CACHES, Codex, LOGS, marketplaces};
use crate::agents::logs::{Form, LogFolder};
use crate::agents::releases;
use crate::model::{Area, Expiry, FileRule, FileSet, Item, Place, Request, Survey};

// The categories of `scan`.
const RELEASES: &str = "codex-releases";
const MEDIA: &str = "codex-media";

const CLIPBOARD_IMAGES: FileRule = FileRule::new(Area::Media, MEDIA, &CodexFact::ClipboardImage, Expiry::OF_MEDIA);

impl Codex {
    /// The paths of the leftovers, each with the category that `scan` counts it under.
    pub(super) fn leftover_roots(&self) -> Vec<(PathBuf, &'static str)> {
        let mut roots = vec![(self.folder.join("log").path(), LOGS), (self.folder.join("packages").path(), RELEASES)];
        for clone in marketplaces::all_clones(&self.folder) {
            roots.push((clone.place.path(), CACHES));
        }
        roots.extend(self.desktop_app.roots());
        if self.folder.path().is_dir() {
            for image in self.clipboard_images().unwrap_or_default() {
                roots.push((image.place.path(), MEDIA));
            }
        }
        roots
    }

    pub(super) fn log_folder(&self) -> LogFolder {
        LogFolder { place: self.folder.join("log"), form_of: log_form }
    }

    pub(super) fn survey_leftovers(&self, request: Request, survey: &mut Survey) {
        if request.covers(Area::Output) {
            let releases = survey.or_report(self.superseded_releases());
            survey.file_sets.extend(releases);
        }
        if request.wants_area(Area::Caches) {
            marketplaces::survey(&self.folder, survey);
            self.desktop_app.survey(survey);
        }
        if request.wants_area(Area::Media) {
            survey.add(CLIPBOARD_IMAGES, self.clipboard_images());
        }
    }

    /// The superseded releases of each package that Codex has installed.
    fn superseded_releases(&self) -> Result<Vec<FileSet>> {
        let mut superseded = Vec::new();
        for package in self.folder.join("packages").folders()? {
            let folder = package.place.join("releases");
            let link_to_current = package.place.join("current").path();
            superseded.push(releases::superseded(&folder, &link_to_current, RELEASES)?);
        }
        Ok(superseded)
    }

    /// The images that the user has pasted, which Codex saves in the temp folder.
    fn clipboard_images(&self) -> Result<Vec<Item>> {
        let Some(tmp) = &self.tmp else { return Ok(Vec::new()) };
        Ok(Place::root(tmp).files(|name| name.starts_with("codex-clipboard-"))?)
    }
}

fn log_form(name: &str) -> Option<Form> {
    if name == "codex-tui.log" {
        Some(Form::Shared)
    } else if name.ends_with(".log") {
        Some(Form::HeldOpen)
    } else {
        None
    }
}
