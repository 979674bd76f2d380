//! Logs, abandoned clones, installed releases and pasted images, none of which a thread needs.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;

use super::{Codex, LOGS, locks};
use crate::agents::abandoned::{add_unneeded, clone_rule};
use crate::agents::logs::{Form, LogFolder};
use crate::agents::releases;
use crate::model::{Area, Expiry, FileRule, FileSet, Item, Place, Problem, Request, Survey};
use crate::sys::read_settings;

const CACHES: &str = "codex-caches";
const RELEASES: &str = "codex-releases";
const MEDIA: &str = "codex-media";
const MARKETPLACES: &str = ".tmp/marketplaces";
const BACKUP: &str = "marketplace-backup-";
const CURATED_PLUGINS: &str = ".tmp/plugins";

/// A folder, how the clones in it begin, and what they are.
const CLONES: [(&str, &str, Role); 7] = [
    (".tmp/.staging", "marketplace-", Role::Staging),
    (".tmp/marketplaces/.staging", "marketplace-", Role::Staging),
    (MARKETPLACES, BACKUP, Role::BackupOfMarketplace),
    (".tmp", "plugins-clone-", Role::Staging),
    (".tmp", "plugins-backup-", Role::BackupOfCuratedPlugins),
    ("plugins/.marketplace-plugin-source-staging", "marketplace-plugin-source-", Role::Staging),
    ("plugins/.remote-plugin-install-staging", "remote-plugin-bundle-", Role::Staging),
];

/// An upgrade moves what is installed to a backup, and then its clone into place. Killed between the two, it leaves
/// the backup as the only copy.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Staging,
    BackupOfMarketplace,
    BackupOfCuratedPlugins,
}

#[derive(Default, Deserialize)]
struct Config {
    #[serde(default)]
    marketplaces: BTreeMap<String, Marketplace>,
    #[serde(skip)]
    text: Option<String>,
}

#[derive(Deserialize)]
struct Marketplace {
    source_type: Option<String>,
}

impl Codex {
    pub(super) fn leftover_roots(&self) -> Vec<(PathBuf, &'static str)> {
        let mut roots = vec![(self.folder.join("log").path(), LOGS), (self.folder.join("packages").path(), RELEASES)];
        let clones = self.clones().into_iter().flat_map(|(_, clones)| clones.unwrap_or_default());
        roots.extend(clones.map(|clone| (clone.place.path(), CACHES)).chain(self.desktop_app.roots()));
        if self.folder.path().is_dir() {
            roots.extend(self.clipboard_images().iter().flatten().map(|image| (image.place.path(), MEDIA)));
        }
        roots
    }

    pub(super) fn log_folder(&self) -> LogFolder {
        let form_of = |name: &str| match name {
            "codex-tui.log" => Some(Form::Shared),
            _ => name.ends_with(".log").then_some(Form::HeldOpen),
        };
        LogFolder { place: self.folder.join("log"), form_of }
    }

    pub(super) fn survey_leftovers(&self, request: Request, survey: &mut Survey) {
        if request.covers(Area::Output) {
            let releases = survey.or_report(self.old_releases());
            survey.file_sets.extend(releases);
        }
        if request.wants_area(Area::Caches) {
            self.survey_clones(survey);
            self.desktop_app.survey(survey);
        }
        if request.wants_area(Area::Media) {
            survey
                .add(FileRule::new(Area::Media, MEDIA, &"clipboard image", Expiry::OF_MEDIA), self.clipboard_images());
        }
    }

    fn clones(&self) -> [(Role, io::Result<Vec<Item>>); CLONES.len()] {
        CLONES.map(|(folder, start, role)| (role, self.folder.join(folder).folders_named(|it| it.starts_with(start))))
    }

    fn survey_clones(&self, survey: &mut Survey) {
        // Listed first, so that what is installed meanwhile is seen in the config.
        let found = self.clones();
        let config = self.config().map_err(|error| Problem::from(&error));
        for (role, clones) in found {
            let what = if role == Role::Staging {
                &"staging clone" as crate::model::Remark
            } else {
                &"backup of a marketplace" as crate::model::Remark
            };
            let checked = config.as_ref().map_err(Problem::clone).and_then(|config| {
                self.require_originals(role, config).map(|()| config).map_err(|error| Problem::from(&error))
            });
            add_unneeded(survey, clone_rule(CACHES, what), clones, |clone| {
                let config = checked.as_ref().map_err(Problem::clone)?;
                let is_named = config.text.as_ref().is_some_and(|text| text.contains(&*clone.place.name()));
                Ok(is_named || locks::is_held(&clone.place.join(".lock")))
            });
        }
    }

    fn config(&self) -> Result<Config> {
        let parse = |text: &str| {
            let config = toml::from_str(text).map_err(|error| anyhow!("{}", error.message()))?;
            Ok(Config { text: Some(text.into()), ..config })
        };
        Ok(read_settings(&self.folder.join("config.toml").path(), parse)?.unwrap_or_default())
    }

    fn require_originals(&self, role: Role, config: &Config) -> Result<()> {
        let cloned = config.marketplaces.iter().filter(|(_, one)| one.source_type.as_deref() != Some("local"));
        let originals = match role {
            Role::Staging => Vec::new(),
            Role::BackupOfMarketplace => match &config.text {
                Some(text) => {
                    // A full disk leaves it so.
                    ensure!(!text.trim().is_empty(), "config.toml is empty, and one of them may be an only copy");
                    cloned.map(|(name, _)| self.folder.join(MARKETPLACES).join(name)).collect()
                }
                None => self.marketplaces_on_disk()?,
            },
            Role::BackupOfCuratedPlugins => vec![self.folder.join(CURATED_PLUGINS)],
        };
        for original in originals {
            let missing = Problem::new(format!("{original} is missing or empty, and one of them may be its only copy"));
            let is_filled = original.path().read_dir().is_ok_and(|mut entries| entries.next().is_some());
            ensure!(is_filled, missing.hint("let Codex fetch it again, or remove that marketplace"));
        }
        Ok(())
    }

    fn marketplaces_on_disk(&self) -> Result<Vec<Place>> {
        let is_installed = |name: &str| !name.starts_with('.') && !name.starts_with(BACKUP);
        let installed = self.folder.join(MARKETPLACES).folders_named(is_installed)?;
        ensure!(!installed.is_empty(), "config.toml is missing, and one of them may be an only copy");
        Ok(installed.into_iter().map(|folder| folder.place).collect())
    }

    fn old_releases(&self) -> Result<Vec<FileSet>> {
        let superseded = |package: Item| {
            releases::superseded(&package.place.join("releases"), &package.place.join("current").path(), RELEASES)
        };
        self.folder.join("packages").folders()?.into_iter().map(superseded).collect()
    }

    fn clipboard_images(&self) -> Result<Vec<Item>> {
        let is_pasted = |name: &str| name.starts_with("codex-clipboard-");
        Ok(self.tmp.as_ref().map(|tmp| Place::root(tmp).files(is_pasted)).transpose()?.unwrap_or_default())
    }
}
