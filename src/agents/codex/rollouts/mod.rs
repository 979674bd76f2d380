//! Finds Codex's rollouts, parses their names, and caches their first lines.
//!
//! ```text
//! sessions/YEAR/MONTH/DAY/rollout-TIME-THREAD.jsonl            a thread's first rollout
//! sessions/YEAR/MONTH/DAY/rollout-TIME-THREAD_ROLLOUT.jsonl    a further rollout, after a revert
//! archived_sessions/rollout-TIME-THREAD.jsonl                  a thread that the user has archived in Codex
//! ```

mod lookup;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, bail};

use self::lookup::RecentIds;
use super::facts::{CodexFact, HeadFlaw};
use super::head::{Base, Head};
use crate::agents::jsonl::{COMPRESSED_SUFFIX, Reader, Splitter, count};
use crate::model::units::{Age, DAY};
use crate::model::{Item, Kind, Place, Problem, Reason};

pub const FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];
/// There is a level of folders for the year, the month and the day.
const DATE_LEVELS: usize = 3;
const TIME_IN_NAME: usize = "2026-03-01T09-30-00-".len();
/// A release that began a thread within this time before the newest thread may still be used in this home.
const STILL_IN_USE: Age = Age(30 * DAY);

/// What a rollout's file name says. The order of the fields is the order in which rollouts are sorted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RolloutName {
    pub thread_id: String,
    /// Whether the rollout continues its thread after a revert.
    is_continuation: bool,
    /// The id by which forks and the index refer to the rollout. For a thread's first rollout, it is the thread's id.
    pub rollout_id: String,
    pub is_compressed: bool,
}

impl RolloutName {
    /// Returns `None` if the file is not named like a rollout.
    pub fn parse(place: &Place) -> Option<Self> {
        let name = place.name();
        let plain_name = name.strip_suffix(COMPRESSED_SUFFIX).unwrap_or(&name);
        let time_and_ids = plain_name.strip_prefix("rollout-")?.strip_suffix(".jsonl")?;
        let ids = time_and_ids.get(TIME_IN_NAME..)?;
        let (thread_id, rollout_id) = ids.split_once('_').unwrap_or((ids, ids));
        if thread_id.is_empty() {
            return None;
        }
        Some(Self {
            thread_id: thread_id.into(),
            is_continuation: thread_id != rollout_id,
            rollout_id: rollout_id.into(),
            is_compressed: plain_name != name,
        })
    }
}

/// Where the compressed form of a plain rollout is.
pub fn compressed_place(plain: &Place) -> Place {
    plain.with_name(format!("{}{COMPRESSED_SUFFIX}", plain.name()))
}

/// The rollouts in Codex's folder.
pub struct Rollouts {
    codex: Place,
    /// The first lines that have been read, by file name. They never change, and all of them are consulted before each
    /// change to a rollout.
    cached_heads: RefCell<HashMap<String, Rc<Head>>>,
    recent_rollouts: RecentIds,
    /// The rollouts in which the history of some thread starts.
    recent_bases: RecentIds,
}

impl Rollouts {
    pub fn new(codex: &Place) -> Self {
        Self {
            codex: codex.clone(),
            cached_heads: RefCell::default(),
            recent_rollouts: RecentIds::default(),
            recent_bases: RecentIds::default(),
        }
    }

    /// All folders that may hold rollouts. Fails if one of them is a link.
    pub fn folders(&self) -> Result<Vec<Place>> {
        let mut level: Vec<Place> = FOLDERS.iter().map(|name| self.codex.join(name)).collect();
        for top_folder in &level {
            if let Some(item) = top_folder.item()? {
                require_no_link(&item)?;
            }
        }

        let mut all = Vec::new();
        for _ in 0..DATE_LEVELS {
            let mut next_level = Vec::new();
            for folder in &level {
                next_level.extend(date_folders_in(folder)?);
            }
            all.extend(level);
            level = next_level;
        }
        all.extend(level);
        Ok(all)
    }

    /// All rollouts, sorted by thread. Within a thread the oldest comes first, and a plain file comes before its
    /// compressed twin.
    pub fn all(&self) -> Result<Vec<(RolloutName, Place)>> {
        self.list(|_| true)
    }

    /// The rollouts whose file names are wanted, sorted as by [`Self::all`]. Beside a running Codex the folders are
    /// listed again for each change, so a name is tested before anything else is spent on it.
    fn list(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(RolloutName, Place)>> {
        let mut rollouts = Vec::new();
        for folder in self.folders()? {
            for file_name in folder.names()? {
                if !is_wanted(&file_name) {
                    continue;
                }
                let place = folder.join(file_name);
                if let Some(name) = RolloutName::parse(&place) {
                    rollouts.push((name, place));
                }
            }
        }
        rollouts.sort_unstable();
        Ok(rollouts)
    }

    /// Finds the rollout with this id, in whichever folder it is.
    pub fn find(&self, rollout_id: &str) -> Result<Option<Item>> {
        let id_finder = memchr::memmem::Finder::new(rollout_id);
        for (name, place) in self.list(|file_name| id_finder.find(file_name.as_bytes()).is_some())? {
            if name.rollout_id == rollout_id {
                return Ok(place.item()?);
            }
        }
        Ok(None)
    }

    /// The rollout's first line.
    pub fn head(&self, rollout: &Place) -> Result<Rc<Head>> {
        if let Some(head) = self.cached_heads.borrow().get(&*rollout.name()) {
            return Ok(head.clone());
        }
        let head = Rc::new(read_head(rollout)?);
        // A flaw may pass, because a new rollout is empty for an instant. So a flawed head is not cached.
        if head.flaw.is_none() {
            self.cached_heads.borrow_mut().insert(rollout.name().into(), head.clone());
        }
        Ok(head)
    }

    /// The first lines of all rollouts. Fails if one cannot be read, because that rollout may be a fork.
    pub fn heads(&self) -> Result<Vec<(RolloutName, Rc<Head>)>> {
        let rollouts = self.all()?;
        self.read_heads(rollouts).with_context(|| Reason::from(CodexFact::ForksUnknown))
    }

    /// Like [`Self::heads`], but leaves out the rollouts that are already known to have no base.
    pub fn heads_of_possible_forks(&self) -> Result<Vec<(RolloutName, Rc<Head>)>> {
        let rollouts = self.list(|file_name| self.may_have_base(file_name))?;
        self.read_heads(rollouts).with_context(|| Reason::from(CodexFact::ForksUnknown))
    }

    fn may_have_base(&self, file_name: &str) -> bool {
        match self.cached_heads.borrow().get(file_name) {
            Some(head) => head.base.is_some(),
            None => true,
        }
    }

    fn read_heads(&self, rollouts: Vec<(RolloutName, Place)>) -> Result<Vec<(RolloutName, Rc<Head>)>> {
        let mut heads = Vec::new();
        for (name, place) in rollouts {
            let head = self.head(&place)?;
            if let Some(flaw @ (HeadFlaw::NotARegularFile | HeadFlaw::CannotBeDecompressed)) = head.flaw {
                bail!(Problem::of(CodexFact::UnreadableRollout { rollout: place, flaw }));
            }
            heads.push((name, head));
        }
        Ok(heads)
    }

    /// The first lines of the rollouts from the last month in which Codex was used. They show which releases work in
    /// this home.
    pub fn recent_heads(&self) -> Result<Vec<Rc<Head>>> {
        let mut places: Vec<Place> = self.all()?.into_iter().map(|(_, place)| place).collect();
        // The names start with the time, so this sorts the oldest first.
        places.sort_by_cached_key(|place| place.name().into_owned());

        let mut recent = Vec::new();
        let mut newest_began = None;
        for place in places.iter().rev() {
            let head = self.head(place)?;
            let Some(began) = head.began else { continue };
            let last_use = *newest_began.get_or_insert(began);
            if STILL_IN_USE.has_passed(began, last_use) {
                break;
            }
            recent.push(head);
        }
        Ok(recent)
    }

    /// Whether the base's rollout exists, and the shared history still ends at the byte offset that the base names.
    pub fn is_intact(&self, base: &Base) -> Result<bool> {
        let Some(rollout) = self.find(&base.rollout_id)? else { return Ok(false) };
        let mut end_of_history = 0;
        Reader::open(&rollout.place)?.lines(Splitter::abridging(), |line| {
            if count(line.json.get("ordinal")) < base.end_ordinal {
                end_of_history = line.range.end;
            }
        })?;
        Ok(end_of_history == base.end_byte)
    }
}

/// The subfolders whose names are numbers. Fails if such a name is a link.
fn date_folders_in(folder: &Place) -> Result<Vec<Place>> {
    let mut date_folders = Vec::new();
    for item in folder.list_named(|name| name.bytes().all(|byte| byte.is_ascii_digit()))? {
        require_no_link(&item)?;
        if item.is_folder() {
            date_folders.push(item.place);
        }
    }
    Ok(date_folders)
}

/// Links are not followed, so a fork behind one would go unnoticed, and its base might be changed.
fn require_no_link(item: &Item) -> Result<()> {
    if item.stat.kind == Kind::Other {
        bail!(Problem::of(CodexFact::FolderIsLink { folder: item.place.clone() }));
    }
    Ok(())
}

fn read_head(rollout: &Place) -> Result<Head> {
    let is_file = rollout.item()?.is_some_and(|item| item.is_file());
    if !is_file {
        return Ok(Head::flawed(HeadFlaw::NotARegularFile));
    }
    let reader = Reader::open(rollout)?;
    Ok(Head::read(reader).unwrap_or(Head::flawed(HeadFlaw::CannotBeDecompressed)))
}
