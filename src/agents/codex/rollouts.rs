//! Where the rollouts are, and what their names and first lines say.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use crate::agents::jsonl::{Line, PACKED, Reader, Splitter, count, time_of};
use crate::agents::releases::Version;
use crate::model::units::{Age, DAY, Millis};
use crate::model::{Item, Kind, Place};
use crate::transcript::json::Json;

pub const FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];
/// Year, month and day.
const DEEPEST: usize = 3;
/// An older Codex that began a thread this shortly before the newest one may still share the home.
const STILL_IN_USE: Age = Age(30 * DAY);

/// `rollout-2026-03-01T09-30-00-THREAD.jsonl`, or `…-THREAD_ROLLOUT.jsonl` after a revert.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    pub thread: String,
    is_continuation: bool,
    /// What forks and the index know it by.
    pub rollout: String,
    pub is_packed: bool,
}

impl Name {
    pub fn of(place: &Place) -> Option<Self> {
        let name = place.name();
        let plain = name.strip_suffix(PACKED).unwrap_or(&name);
        let ids = plain.strip_prefix("rollout-")?.strip_suffix(".jsonl")?.get("2026-03-01T09-30-00-".len()..)?;
        let (thread, rollout) = ids.split_once('_').unwrap_or((ids, ids));
        let is_packed = plain != name;
        (!thread.is_empty()).then(|| Self {
            thread: thread.into(),
            is_continuation: thread != rollout,
            rollout: rollout.into(),
            is_packed,
        })
    }
}

pub fn packed(plain: &Place) -> Place {
    plain.with_name(format!("{}{PACKED}", plain.name()))
}

/// A rollout's first line.
#[derive(Debug, Default)]
pub struct Head {
    pub began: Option<Millis>,
    pub version: Option<Version>,
    pub folder: String,
    pub parent: Option<String>,
    /// Its lines have ordinals, and an index holds their offsets.
    pub is_paginated: bool,
    pub base: Option<Base>,
    /// A subagent whose first lines, up to a stated ordinal, were copied from its parent.
    pub inherits_context: bool,
    pub flaw: Option<&'static str>,
}

/// The start of another rollout, which a fork or a revert reads as its own history.
#[derive(Debug)]
pub struct Base {
    pub rollout: String,
    pub end_ordinal: u64,
    end_byte: u64,
}

impl Base {
    pub fn of(meta: Json) -> Option<Self> {
        let base = meta.get("history_base");
        Some(Self {
            rollout: base.get("thread_id").string()?,
            end_ordinal: count(base.get("end_ordinal_exclusive")),
            end_byte: count(base.get("end_byte_offset")),
        })
    }
}

impl Head {
    pub fn read(rollout: Reader) -> Result<Self> {
        let head =
            rollout.next_line(|Line { json, .. }| json.get("type").is("session_meta").then(|| Self::of(json)))?;
        Ok(head.unwrap_or(Self { flaw: Some("its first line is not a session_meta"), ..Self::default() }))
    }

    fn of(line: Json) -> Self {
        let meta = line.get("payload");
        let (mode, spawn) = (meta.get("history_mode"), meta.get("source").get("subagent").get("thread_spawn"));
        let is_known = !mode.exists() || mode.is("legacy") || mode.is("paginated");
        Self {
            began: time_of(meta).or(time_of(line)),
            version: meta.get("cli_version").text().and_then(|version| Version::parse(&version)),
            folder: meta.get("cwd").string().unwrap_or_default(),
            parent: meta.get("parent_thread_id").or(spawn.get("parent_thread_id")).string(),
            is_paginated: mode.is("paginated"),
            base: Base::of(meta),
            inherits_context: meta.get("subagent_history_start_ordinal").exists(),
            flaw: (!is_known).then_some("its history_mode is not one that this release knows"),
        }
    }
}

const NOT_A_FILE: &str = "it is not a regular file";
const NOT_UNPACKED: &str = "it cannot be unpacked";

pub struct Rollouts {
    home: Place,
    /// First lines do not change, and all of them are consulted before each change.
    heads: RefCell<HashMap<String, Rc<Head>>>,
}

impl Rollouts {
    pub fn new(home: &Place) -> Self {
        Self { home: home.clone(), heads: RefCell::default() }
    }

    pub fn folders(&self) -> Result<Vec<Place>> {
        let (mut all, mut level) = (Vec::new(), FOLDERS.map(|name| self.home.join(name)).to_vec());
        // A fork could be hiding behind a link.
        let refuse_link = |item: &Item| {
            ensure!(
                item.stat.kind != Kind::Other,
                "{} is a link, which is not followed, so no rollout is touched",
                item.place
            );
            Ok(())
        };
        for top in &level {
            top.item()?.iter().try_for_each(refuse_link)?;
        }
        for _ in 0..DEEPEST {
            let mut below = Vec::new();
            for folder in &level {
                let dated = folder.list_named(|name| name.bytes().all(|byte| byte.is_ascii_digit()))?;
                dated.iter().try_for_each(refuse_link)?;
                below.extend(dated.into_iter().filter(|item| item.stat.kind == Kind::Folder).map(|item| item.place));
            }
            all.append(&mut std::mem::replace(&mut level, below));
        }
        all.append(&mut level);
        Ok(all)
    }

    /// By thread, oldest first, and a plain file before its compressed twin.
    pub fn all(&self) -> Result<Vec<(Name, Place)>> {
        self.named(|_| true)
    }

    /// The folders are listed anew for each change, so a name that is not wanted has to cost next to nothing.
    fn named(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(Name, Place)>> {
        let mut all = Vec::new();
        for folder in self.folders()? {
            let places = folder.names()?.into_iter().filter(|name| is_wanted(name)).map(|name| folder.join(name));
            all.extend(places.filter_map(|place| Some((Name::of(&place)?, place))));
        }
        all.sort_unstable();
        Ok(all)
    }

    pub fn find(&self, rollout: &str) -> Result<Option<Item>> {
        let id = memchr::memmem::Finder::new(rollout);
        let alike = self.named(|name| id.find(name.as_bytes()).is_some())?;
        let found = alike.into_iter().find(|(name, _)| name.rollout == rollout);
        Ok(found.map(|(_, place)| place.item()).transpose()?.flatten())
    }

    pub fn head(&self, rollout: &Place) -> Result<Rc<Head>> {
        if let Some(head) = self.heads.borrow().get(&*rollout.name()) {
            return Ok(head.clone());
        }
        let flawed = |flaw| Head { flaw: Some(flaw), ..Head::default() };
        let head = Rc::new(match rollout.item()?.filter(Item::is_file) {
            Some(_) => Head::read(Reader::open(rollout)?).unwrap_or_else(|_| flawed(NOT_UNPACKED)),
            None => flawed(NOT_A_FILE),
        });
        // A new rollout is empty for an instant.
        if head.flaw.is_none() {
            self.heads.borrow_mut().insert(rollout.name().into(), head.clone());
        }
        Ok(head)
    }

    /// Fails if one cannot be opened, since that may be a fork.
    pub fn heads(&self) -> Result<Vec<(Name, Rc<Head>)>> {
        self.heads_of(|_| true)
    }

    /// Like [`Self::heads`], without those that are known to start in no other rollout.
    pub fn heads_of_possible_forks(&self) -> Result<Vec<(Name, Rc<Head>)>> {
        self.heads_of(|name| self.heads.borrow().get(name).is_none_or(|head| head.base.is_some()))
    }

    fn heads_of(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<(Name, Rc<Head>)>> {
        let read = |(name, place): (Name, Place)| {
            let head = self.head(&place)?;
            if let Some(flaw) = head.flaw.filter(|flaw| [NOT_A_FILE, NOT_UNPACKED].contains(flaw)) {
                anyhow::bail!("{place}: {flaw}");
            }
            Ok((name, head))
        };
        let heads: Result<_> = self.named(is_wanted)?.into_iter().map(read).collect();
        heads.context("cannot tell which threads have forks")
    }

    /// Those of the last month of use, which show the releases that work in this home.
    pub fn recent_heads(&self) -> Result<Vec<Rc<Head>>> {
        let mut places: Vec<Place> = self.all()?.into_iter().map(|(_, place)| place).collect();
        // A name starts with the time.
        places.sort_by_cached_key(|place| place.name().into_owned());
        let (mut recent, mut newest) = (Vec::new(), None);
        for place in places.iter().rev() {
            let head = self.head(place)?;
            let Some(began) = head.began else { continue };
            if STILL_IN_USE.has_passed(began, *newest.get_or_insert(began)) {
                break;
            }
            recent.push(head);
        }
        Ok(recent)
    }

    /// Whether the base's rollout is there, and its offset still lies between the lines that it means.
    pub fn has(&self, base: &Base) -> Result<bool> {
        let Some(rollout) = self.find(&base.rollout)? else { return Ok(false) };
        let mut end = 0;
        Reader::open(&rollout.place)?.lines(Splitter::abridging(), |line| {
            if count(line.json.get("ordinal")) < base.end_ordinal {
                end = line.range.end;
            }
        })?;
        Ok(end == base.end_byte)
    }
}
