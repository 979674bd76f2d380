//! The copies of `.claude.json` that Claude Code makes when it writes that file, or finds it damaged.

use std::collections::HashMap;
use std::io::BufReader;

use anyhow::{Context, Result, ensure};
use serde::de::IgnoredAny;

use super::Claude;
use super::leftovers::CACHES;
use crate::agents::abandoned::add_unneeded;
use crate::model::units::{Age, DAY};
use crate::model::{Area, Expiry, FileRule, Item, Place, Survey};

const CONFIG: &str = ".claude.json";
const COPIES: FileRule = FileRule::new(Area::Caches, CACHES, "copy of .claude.json", Expiry::After(Age(DAY)));

impl Claude {
    /// Older releases keep them beside the file.
    pub(super) fn config_copies(&self) -> Result<Vec<Item>> {
        let mut copies = self.folder.join("backups").files(is_copy)?;
        copies.extend(self.config_folder().files(is_copy)?);
        Ok(copies)
    }

    pub(super) fn survey_config_copies(&self, survey: &mut Survey) {
        let mut copies = survey.or_report(self.config_copies());
        // Claude Code offers a backup when the file is damaged, so that kind comes first.
        copies.sort_by_cached_key(|copy| {
            let name = copy.place.name().into_owned();
            std::cmp::Reverse((name.contains(".backup"), copy.stat.modified, name))
        });
        let (last, mut has_sound_one) = (copies.last().cloned(), false);
        add_unneeded(survey, COPIES, Ok(copies), |copy| {
            if has_sound_one {
                return Ok(false);
            }
            has_sound_one = is_sound(&copy.place)?;
            if !has_sound_one && Some(copy) == last.as_ref() {
                let config = self.config_folder().join(CONFIG).path().canonicalize();
                let is_spare = config.is_ok_and(|config| is_sound(&Place::of_file(&config)).unwrap_or(false));
                ensure!(is_spare, "neither that file nor a copy is sound, so they may be all that is left of it");
            }
            Ok(has_sound_one)
        });
    }

    fn config_folder(&self) -> Place {
        let home = self.home.dir.as_ref().filter(|_| self.home.variable(super::FOLDER_VARIABLE).is_none());
        home.map_or(self.folder.clone(), Place::root)
    }
}

/// Not `.claude.json.bak` and the like, which are the user's.
fn is_copy(name: &str) -> bool {
    let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    match name.strip_prefix(CONFIG).map(|rest| rest.split('.').collect::<Vec<_>>()).as_deref() {
        Some(["", "backup"]) => true,
        Some(["", "backup" | "corrupted", milliseconds]) => is_number(milliseconds) && milliseconds.len() == 13,
        Some(["", "tmp", process, _]) => is_number(process),
        _ => false,
    }
}

/// It is streamed, since such a file can have 100 MB.
fn is_sound(file: &Place) -> Result<bool> {
    let read = || match serde_json::from_reader::<_, HashMap<String, IgnoredAny>>(BufReader::new(file.open()?)) {
        Err(error) if error.is_io() => Err(std::io::Error::from(error)),
        parsed => Ok(parsed.is_ok()),
    };
    read().with_context(|| format!("cannot read {file}"))
}
