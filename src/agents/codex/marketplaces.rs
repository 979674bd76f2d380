//! The clones that installing and upgrading plugin marketplaces leaves behind.
//!
//! An upgrade clones the marketplace into a staging folder, moves the installed one to a backup, and then moves the new
//! clone into place. If it is killed between the two moves, the backup is the only copy. So backups are only removed
//! while everything that they may be a copy of is installed.

use std::collections::BTreeMap;
use std::io;

use anyhow::{Result, anyhow, bail};
use serde::Deserialize;

use super::facts::CodexFact;
use super::{CACHES, locks};
use crate::agents::abandoned::{add_unneeded, clone_rule};
use crate::model::{FileRule, Item, Place, Problem, Survey};
use crate::sys::read_settings;

const MARKETPLACES: &str = ".tmp/marketplaces";
const BACKUP_PREFIX: &str = "marketplace-backup-";
/// The marketplace that Codex comes with.
const CURATED_PLUGINS: &str = ".tmp/plugins";

/// A place where Codex leaves clones.
struct CloneLocation {
    /// The path from Codex's folder.
    folder: &'static str,
    /// The names of the clones start with this.
    prefix: &'static str,
    kind: CloneKind,
}

#[derive(Clone, Copy)]
enum CloneKind {
    Staging,
    BackupOfMarketplace,
    BackupOfCuratedPlugins,
}

const LOCATIONS: [CloneLocation; 7] = [
    CloneLocation { folder: ".tmp/.staging", prefix: "marketplace-", kind: CloneKind::Staging },
    CloneLocation { folder: ".tmp/marketplaces/.staging", prefix: "marketplace-", kind: CloneKind::Staging },
    CloneLocation { folder: MARKETPLACES, prefix: BACKUP_PREFIX, kind: CloneKind::BackupOfMarketplace },
    CloneLocation { folder: ".tmp", prefix: "plugins-clone-", kind: CloneKind::Staging },
    CloneLocation { folder: ".tmp", prefix: "plugins-backup-", kind: CloneKind::BackupOfCuratedPlugins },
    CloneLocation {
        folder: "plugins/.marketplace-plugin-source-staging",
        prefix: "marketplace-plugin-source-",
        kind: CloneKind::Staging,
    },
    CloneLocation {
        folder: "plugins/.remote-plugin-install-staging",
        prefix: "remote-plugin-bundle-",
        kind: CloneKind::Staging,
    },
];

/// The part of `config.toml` that lists the marketplaces.
#[derive(Default, Deserialize)]
struct Config {
    #[serde(default)]
    marketplaces: BTreeMap<String, Marketplace>,
    /// The whole file, or `None` if it does not exist.
    #[serde(skip)]
    text: Option<String>,
}

#[derive(Deserialize)]
struct Marketplace {
    source_type: Option<String>,
}

impl CloneLocation {
    fn list(&self, codex: &Place) -> io::Result<Vec<Item>> {
        codex.join(self.folder).folders_named(|name| name.starts_with(self.prefix))
    }
}

impl CloneKind {
    fn rule(self) -> FileRule {
        match self {
            Self::Staging => clone_rule(CACHES, &CodexFact::StagingClone),
            Self::BackupOfMarketplace | Self::BackupOfCuratedPlugins => {
                clone_rule(CACHES, &CodexFact::MarketplaceBackup)
            }
        }
    }
}

/// All clones, whether or not they are still needed. Errors are ignored, because this only serves to measure them.
pub fn all_clones(codex: &Place) -> Vec<Item> {
    LOCATIONS.iter().flat_map(|location| location.list(codex).unwrap_or_default()).collect()
}

/// Adds the clones that nothing needs to the survey. `codex` is Codex's main folder.
pub fn survey(codex: &Place, survey: &mut Survey) {
    // The clones are listed before the config is read, so that the config shows whatever is installed in between.
    let listings: Vec<_> = LOCATIONS.iter().map(|location| location.list(codex)).collect();
    let config = read_config(codex).map_err(|error| Problem::from(&error));

    for (location, clones) in LOCATIONS.iter().zip(listings) {
        let checked_config = match &config {
            Ok(config) => match require_originals(codex, location.kind, config) {
                Ok(()) => Ok(config),
                Err(error) => Err(Problem::from(&error)),
            },
            Err(problem) => Err(problem.clone()),
        };
        // A problem is only reported if there is a clone that it keeps.
        add_unneeded(survey, location.kind.rule(), clones, |clone| match &checked_config {
            Ok(config) => Ok(is_in_use(clone, config)),
            Err(problem) => Err(problem.clone().into()),
        });
    }
}

/// Whether the config names the clone, or a process may hold its lock.
fn is_in_use(clone: &Item, config: &Config) -> bool {
    let is_in_config = config.text.as_ref().is_some_and(|text| text.contains(&*clone.place.name()));
    is_in_config || locks::may_be_locked(&clone.place.join(".lock"))
}

fn read_config(codex: &Place) -> Result<Config> {
    let config = read_settings(&codex.join("config.toml").path(), parse_config)?;
    Ok(config.unwrap_or_default())
}

fn parse_config(text: &str) -> Result<Config> {
    let config = toml::from_str(text).map_err(|error| anyhow!("{}", error.message()))?;
    Ok(Config { text: Some(text.into()), ..config })
}

/// Fails if a clone of this kind may be the only copy of a marketplace.
fn require_originals(codex: &Place, kind: CloneKind, config: &Config) -> Result<()> {
    let originals = match kind {
        CloneKind::Staging => Vec::new(),
        CloneKind::BackupOfMarketplace => expected_marketplaces(codex, config)?,
        CloneKind::BackupOfCuratedPlugins => vec![codex.join(CURATED_PLUGINS)],
    };
    for folder in originals {
        let has_content = folder.path().read_dir().is_ok_and(|mut entries| entries.next().is_some());
        if !has_content {
            bail!(Problem::of(CodexFact::MarketplaceIsMissing { folder }));
        }
    }
    Ok(())
}

/// The folders in which Codex should have cloned marketplaces. Fails if that cannot be told.
fn expected_marketplaces(codex: &Place, config: &Config) -> Result<Vec<Place>> {
    let Some(text) = &config.text else { return marketplaces_on_disk(codex) };
    // A full disk can leave the config empty, and it then says nothing about what was installed.
    if text.trim().is_empty() {
        bail!(Problem::of(CodexFact::ConfigIsEmpty));
    }
    let mut folders = Vec::new();
    for (name, marketplace) in &config.marketplaces {
        if marketplace.source_type.as_deref() != Some("local") {
            folders.push(codex.join(MARKETPLACES).join(name));
        }
    }
    Ok(folders)
}

/// Without a config, the marketplaces on the disk stand in for its list. Fails if there are none.
fn marketplaces_on_disk(codex: &Place) -> Result<Vec<Place>> {
    let is_installed = |name: &str| !name.starts_with('.') && !name.starts_with(BACKUP_PREFIX);
    let installed = codex.join(MARKETPLACES).folders_named(is_installed)?;
    if installed.is_empty() {
        bail!(Problem::of(CodexFact::ConfigIsMissing));
    }
    Ok(installed.into_iter().map(|folder| folder.place).collect())
}
