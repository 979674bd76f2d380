//! One reading of a transcript, and the rule for trimming it.
//!
//! Resume follows the parents from the last message back to the last `compact_boundary`, and adds the earlier
//! messages that the boundary preserves. The other messages before it go, and so does the log of the requests that
//! were made with them. Every other record stays: titles, file snapshots, and all that this release does not know.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::ledger::Ledger;
use crate::agents::jsonl::{Line, Reader, Runs, Splitter, Trim, text_of, title_from};
use crate::model::Item;
use crate::transcript::json::Json;

/// Few messages are shorter. Room for that many is reserved at once, because growing would copy them all.
const SHORT_MESSAGE: u64 = 300;

/// Stands for a uuid or a content hash. A collision would only keep a line.
pub type Key = u64;

pub fn key(id: Json) -> Option<Key> {
    id.text().map(|id| xxh3_64(id.as_bytes()))
}

#[derive(Default)]
pub struct Outline {
    pub messages: u64,
    pub folder: Option<String>,
    pub session: Option<String>,
    pub flaw: Option<String>,
    pub ledger: Ledger,
    /// From the best to the worst: the user's, the model's, an old summary, the first prompt, the first slash
    /// command that prompts the model, and the first of the others, such as `/clear`.
    titles: [Option<String>; 6],
    has_reply: bool,
    /// The lines that go unless something still refers to them.
    candidates: Vec<(Key, Range<u64>)>,
    boundary: Option<Boundary>,
    length: u64,
}

/// The last boundary so far, and what has come after it.
#[derive(Default)]
struct Boundary {
    line: Range<u64>,
    has_parent: bool,
    /// These have to be found. `wanted` also has those that need not have been written.
    preserved: Vec<Key>,
    /// The first and last preserved message, where the boundary has no list.
    segment: Option<(Option<Key>, Option<Key>)>,
    wanted: HashSet<Key>,
    /// Those that are not simply the message before.
    parents: Vec<Key>,
    last_message: Option<Key>,
    leaf: Option<Key>,
    has_summary: bool,
}

impl Outline {
    pub fn read(transcript: &Item) -> Result<Self> {
        let (mut outline, mut reader) = (Self::default(), Reader::open(&transcript.place)?);
        let _ = outline.candidates.try_reserve((transcript.stat.len / SHORT_MESSAGE) as usize);
        let flaw = reader.lines(Splitter::abridging(), |line| outline.see(line))?;
        Ok(Self { flaw, length: reader.position(), ..outline })
    }

    pub fn title(&self) -> String {
        self.titles.iter().flatten().next().cloned().unwrap_or_default()
    }

    fn see(&mut self, Line { range, json }: Line) {
        let kind = json.get("type").text().unwrap_or_default();
        if let Some(id) = key(json.get("uuid")) {
            self.candidates.push((id, range.clone()));
            return self.see_message(&kind, json, range);
        }
        let boundary = self.boundary.as_mut();
        match &*kind {
            "custom-title" => self.titles[0] = json.get("customTitle").string(),
            "ai-title" => self.titles[1] = json.get("aiTitle").string(),
            "summary" => self.titles[2] = json.get("summary").string(),
            "last-prompt" => boundary.into_iter().for_each(|boundary| boundary.leaf = key(json.get("leafUuid"))),
            "api-request-shape" => self.candidates.extend(key(json.get("shapeHash")).zip(Some(range))),
            "api-request-blob" => self.candidates.extend(key(json.get("hash")).zip(Some(range))),
            "api-request" => {
                self.candidates.push((key(json.get("id")).unwrap_or_default(), range));
                let cited = json.get("tail").items().chain([json.get("shapeHash")]).filter_map(key);
                boundary.map(|boundary| boundary.wanted.extend(cited)).unwrap_or_default();
            }
            _ => {}
        }
    }

    fn see_message(&mut self, kind: &str, line: Json, range: Range<u64>) {
        if self.folder.is_none() {
            (self.folder, self.session) = (line.get("cwd").string(), line.get("sessionId").string());
        }
        // Old releases wrote a subagent's messages into its parent's transcript.
        let is_own = !line.get("isSidechain").is_true() || line.get("agentId").exists();
        if line.get("subtype").is("compact_boundary") && is_own {
            let boundary = self.boundary.insert(Boundary::of(line, range));
            self.ledger.cross_boundary(&boundary.wanted);
            return;
        }
        let is_summary = line.get("isCompactSummary").is_true();
        if let Some(boundary) = &mut self.boundary {
            let previous = std::mem::replace(&mut boundary.last_message, key(line.get("uuid")));
            boundary.parents.extend(key(line.get("parentUuid")).filter(|parent| Some(*parent) != previous));
            boundary.has_summary |= is_summary;
        }
        self.messages += u64::from(matches!(kind, "user" | "assistant"));
        if kind == "assistant" {
            self.has_reply = true;
            self.ledger.see_reply(line);
        } else if kind == "user" && self.titles[3].is_none() && !is_summary && !line.get("isMeta").is_true() {
            let text = text_of(line.get("message").get("content"));
            let (prompt, rank) = (title_from(&text), if text.starts_with("<command-message>") { 4 } else { 5 });
            self.titles[rank] = self.titles[rank].take().or_else(|| slash_command(&text));
            self.titles[3] = Some(prompt).filter(|prompt| !prompt.is_empty() && !prompt.starts_with('<'));
        }
    }

    /// A local command such as `/clear` is stored as a message of the user's, but is no prompt.
    pub fn is_empty(&self) -> bool {
        let has_prompt = self.titles[3].is_some() || self.titles[4].is_some();
        !has_prompt && !self.has_reply
    }

    pub fn into_trim(self) -> Trim {
        let Some(boundary) = self.boundary else { return Trim::Nothing };
        match boundary.dropped(&self.candidates) {
            Ok(dropped) => Trim::of(dropped, boundary.line.end, self.length, self.ledger.before_boundary()),
            Err(why) => Trim::Unsafe(why),
        }
    }
}

/// `/review 12`, from the tags in which Claude Code stores it.
fn slash_command(text: &str) -> Option<String> {
    let tagged = |tag| Some(text.split_once(&format!("<command-{tag}>"))?.1.split("</command-").next()?.trim());
    Some(title_from(&format!("{} {}", tagged("name")?, tagged("args").unwrap_or_default())))
}

impl Boundary {
    fn of(line: Json, range: Range<u64>) -> Self {
        let metadata = line.get("compactMetadata");
        let (list, segment) = (metadata.get("preservedMessages"), metadata.get("preservedSegment"));
        let keys = |name| list.get(name).items().filter_map(key);
        Self {
            line: range,
            has_parent: line.get("parentUuid").exists(),
            preserved: keys("uuids").collect(),
            segment: ((segment.exists() || list.exists()) && !list.get("uuids").is_array())
                .then(|| (key(segment.get("headUuid")), key(segment.get("tailUuid")))),
            wanted: keys("uuids").chain(keys("allUuids")).collect(),
            ..Self::default()
        }
    }

    /// The lines that go, or why none may.
    fn dropped(&self, candidates: &[(Key, Range<u64>)]) -> Result<Runs, crate::model::Remark> {
        const LACKS_PRESERVED: &str = "a message that its last compaction preserves is missing";
        if self.has_parent || !self.has_summary {
            return Err(&"its last compaction has not finished, or has a shape that this release does not know");
        }
        let line_of = |id| candidates.iter().find(|(known, _)| Some(*known) == id).map(|(_, line)| line);
        let segment = match self.segment.map(|(head, tail)| line_of(head).zip(line_of(tail))) {
            None => 0..0,
            Some(Some((head, tail))) if head.start <= tail.start => head.start..tail.end,
            Some(_) => return Err(&LACKS_PRESERVED),
        };
        let stays = |(id, line): &(Key, Range<u64>)| {
            line.start >= self.line.start || self.wanted.contains(id) || segment.contains(&line.start)
        };
        let (mut missing, mut loose): (HashSet<_>, HashSet<_>) =
            (self.preserved.iter().collect(), self.parents.iter().chain(&self.leaf).collect());
        for (id, _) in candidates.iter().filter(|candidate| stays(candidate)) {
            missing.remove(id);
            loose.remove(id);
        }
        let going = || candidates.iter().filter(|candidate| !stays(candidate));
        if !missing.is_empty() {
            Err(&LACKS_PRESERVED)
        } else if going().any(|(id, _)| loose.contains(id)) {
            Err(&"it goes on from a message before its last compaction")
        } else {
            let mut dropped = Runs::default();
            going().for_each(|(_, line)| dropped.push(line.clone()));
            Ok(dropped)
        }
    }
}
