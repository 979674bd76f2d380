//! The copies of `.claude.json` that Claude Code makes when it writes that file, or finds it damaged.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::{self, BufReader};

use anyhow::{Context, Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::IgnoredAny;

use super::facts::ClaudeFact;
use super::leftovers::CACHES;
use super::{Claude, FOLDER_VARIABLE};
use crate::agents::abandoned::add_unneeded;
use crate::model::units::{Age, DAY};
use crate::model::{Area, Expiry, Failure, FileRule, Item, Place, Problem, Survey, if_found};

const CONFIG: &str = ".claude.json";
const COPIES: FileRule = FileRule::new(Area::Caches, CACHES, &ClaudeFact::ConfigCopy, Expiry::After(Age(DAY)));
/// The number of digits in a Unix time in milliseconds.
const TIMESTAMP_DIGITS: usize = 13;

/// The state of the config file, or of a copy.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Condition {
    /// The file is not a JSON object.
    Damaged,
    /// The file is a JSON object without keys.
    Empty,
    HasSettings,
}

impl Claude {
    /// Lists the copies. They are in `backups`, or beside the config file if an older release made them.
    pub(super) fn config_copies(&self) -> Result<Vec<Item>> {
        let mut copies = self.folder.join("backups").files(is_copy)?;
        copies.extend(self.config_folder().files(is_copy)?);
        Ok(copies)
    }

    pub(super) fn survey_config_copies(&self, survey: &mut Survey) {
        let mut copies = survey.or_report(self.config_copies());
        // Backups come before the other copies, because Claude Code offers one when the config file is damaged. Within
        // each group, the newest comes first.
        copies.sort_by_cached_key(|copy| {
            let name = copy.place.name().into_owned();
            let is_backup = name.contains(".backup");
            Reverse((is_backup, copy.stat.modified, name))
        });
        let to_keep = self.copies_to_keep(&copies).map_err(|error| Problem::from(&error));
        add_unneeded(survey, COPIES, Ok(copies), |copy| match &to_keep {
            Ok(to_keep) => Ok(to_keep.contains(copy)),
            Err(problem) => Err(problem.clone().into()),
        });
    }

    /// Chooses the first copy that is not damaged and, if that one is empty, also the first that has settings. Fails if
    /// all copies have to stay, because they may be all that is left of the config.
    fn copies_to_keep(&self, best_first: &[Item]) -> Result<Vec<Item>> {
        let mut to_keep = Vec::new();
        if best_first.is_empty() {
            return Ok(to_keep);
        }
        // A container often has Claude Code's folder without the config file.
        let config = if_found(self.config_folder().join(CONFIG).path().canonicalize())?;
        if let Some(config) = &config
            && condition_of(&Place::of_file(config))? == Condition::Damaged
        {
            bail!(Problem::of(ClaudeFact::ConfigIsDamaged));
        }

        for copy in best_first {
            match condition_of(&copy.place)? {
                Condition::HasSettings => {
                    to_keep.push(copy.clone());
                    break;
                }
                Condition::Empty if to_keep.is_empty() => to_keep.push(copy.clone()),
                Condition::Empty | Condition::Damaged => {}
            }
        }
        if config.is_none() && to_keep.is_empty() {
            bail!(Problem::of(ClaudeFact::NoSoundConfigCopy));
        }
        Ok(to_keep)
    }

    /// The folder that holds `.claude.json`. That is the home, unless the environment moves Claude Code's folder.
    fn config_folder(&self) -> Place {
        match &self.home.dir {
            Some(home) if self.home.variable(FOLDER_VARIABLE).is_none() => Place::root(home),
            _ => self.folder.clone(),
        }
    }
}

/// Whether Claude Code gives this name to a copy. Names such as `.claude.json.bak` are the user's own.
fn is_copy(name: &str) -> bool {
    let Some(suffix) = name.strip_prefix(CONFIG) else { return false };
    let Some(suffix) = suffix.strip_prefix('.') else { return false };
    let words: Vec<&str> = suffix.split('.').collect();
    match words[..] {
        ["backup"] => true,
        ["backup" | "corrupted", timestamp] => is_number(timestamp) && timestamp.len() == TIMESTAMP_DIGITS,
        ["tmp", pid, _] => is_number(pid),
        _ => false,
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn condition_of(file: &Place) -> Result<Condition> {
    read_condition(file).with_context(|| Failure::to_read(file))
}

/// The file is streamed and its values are skipped, because it can be 100 MB long.
fn read_condition(file: &Place) -> io::Result<Condition> {
    let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(file.open()?);
    match serde_json::from_reader::<_, HashMap<String, IgnoredAny>>(BufReader::new(text)) {
        Ok(keys) if keys.is_empty() => Ok(Condition::Empty),
        Ok(_) => Ok(Condition::HasSettings),
        Err(error) if error.is_io() => Err(error.into()),
        Err(_) => Ok(Condition::Damaged),
    }
}
