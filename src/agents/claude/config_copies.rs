//! The copies of `.claude.json` that Claude Code makes when it writes that file, or finds it damaged.

use std::collections::HashMap;
use std::io::BufReader;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::IgnoredAny;

use super::Claude;
use super::leftovers::CACHES;
use crate::agents::abandoned::add_unneeded;
use crate::model::units::{Age, DAY};
use crate::model::{Area, Expiry, FileRule, Item, Place, Problem, Survey, if_found};

const CONFIG: &str = ".claude.json";
const COPIES: FileRule = FileRule::new(Area::Caches, CACHES, &"copy of .claude.json", Expiry::After(Age(DAY)));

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
        let kept = self.copies_to_keep(&copies).map_err(|error| Problem::from(&error));
        add_unneeded(survey, COPIES, Ok(copies), |copy| Ok(kept.as_ref().map_err(Problem::clone)?.contains(copy)));
    }

    /// The newest sound one and, if that is empty, the newest that is not.
    fn copies_to_keep(&self, newest_first: &[Item]) -> Result<Vec<Item>> {
        let mut kept = Vec::new();
        if newest_first.is_empty() {
            return Ok(kept);
        }
        // A container often has the folder without the file.
        let config = if_found(self.config_folder().join(CONFIG).path().canonicalize())?;
        let is_damaged = config.as_ref().map(|file| keys_in(&Place::of_file(file))).transpose()? == Some(None);
        ensure!(!is_damaged, "that file is damaged, and they may be all that is left of it");
        for copy in newest_first {
            match keys_in(&copy.place)? {
                Some(0) if kept.is_empty() => kept.push(copy.clone()),
                Some(1..) => return Ok([kept, vec![copy.clone()]].concat()),
                _ => {}
            }
        }
        ensure!(config.is_some() || !kept.is_empty(), "none is sound, and they may be all that is left of it");
        Ok(kept)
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

/// None if it is damaged. It is streamed, since such a file can have 100 MB.
fn keys_in(file: &Place) -> Result<Option<usize>> {
    let text = |file| BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(file));
    let read = || match serde_json::from_reader::<_, HashMap<String, IgnoredAny>>(text(file.open()?)) {
        Err(error) if error.is_io() => Err(std::io::Error::from(error)),
        parsed => Ok(parsed.ok().map(|object| object.len())),
    };
    read().with_context(|| format!("cannot read {file}"))
}
