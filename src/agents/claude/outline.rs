//! One reading of a transcript, and the rule for trimming it.
//!
//! Resume follows the parents from the last message back to the last `compact_boundary`, and adds the earlier
//! messages that the boundary preserves. The other messages before it go, and so does the log of the requests that
//! were made with them. Every other record stays: titles, file snapshots, and all that this release does not know.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use crate::agents::jsonl::{Line, Reader, Spending, Splitter, Trim, count, text_of, time_of, title_from};
use crate::archive::Spend;
use crate::fs::Place;
use crate::transcript::Tokens;
use crate::transcript::json::Json;
use crate::units::Millis;

/// Stands for a uuid or a content hash. A collision would only keep a line.
type Key = u64;

fn key(id: Json) -> Option<Key> {
    id.text().map(|id| xxh3_64(id.as_bytes()))
}

#[derive(Default)]
pub struct Outline {
    pub messages: u64,
    pub folder: Option<String>,
    pub session: Option<String>,
    pub flaw: Option<String>,
    /// From the best to the worst: the user's, the model's, an old summary, the first prompt.
    titles: [Option<String>; 4],
    /// The lines that go unless something still refers to them.
    candidates: Vec<(Key, Range<u64>)>,
    boundary: Option<Boundary>,
    replies: Vec<Reply>,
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
    parents: Vec<Key>,
    leaf: Option<Key>,
    has_summary: bool,
}

/// One answer of the model, which takes a line for each of its blocks.
struct Reply {
    id: Option<Key>,
    start: u64,
    model: Rc<str>,
    time: Millis,
    tokens: Tokens,
}

impl Outline {
    pub fn read(transcript: &Place) -> Result<Self> {
        let (mut outline, mut reader) = (Self::default(), Reader::open(transcript)?);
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
            self.boundary = Some(Boundary::of(line, range));
            return;
        }
        let is_summary = line.get("isCompactSummary").is_true();
        if let Some(boundary) = &mut self.boundary {
            boundary.parents.extend(key(line.get("parentUuid")));
            boundary.has_summary |= is_summary;
        }
        self.messages += u64::from(matches!(kind, "user" | "assistant"));
        if kind == "assistant" {
            self.see_reply(line, range.start);
        } else if kind == "user" && self.titles[3].is_none() && !is_summary && !line.get("isMeta").is_true() {
            let prompt = title_from(&text_of(line.get("message").get("content")));
            self.titles[3] = Some(prompt).filter(|prompt| !prompt.is_empty() && !prompt.starts_with('<'));
        }
    }

    fn see_reply(&mut self, line: Json, start: u64) {
        let message = line.get("message");
        let (id, name) = (key(message.get("id")), message.get("model").text().unwrap_or_default());
        let same_model = self.replies.last().map(|last| last.model.clone()).filter(|model| **model == *name);
        self.replies.pop_if(|last| id.is_some() && last.id == id);
        let (model, time) = (same_model.unwrap_or_else(|| name.into()), time_of(line).unwrap_or_default());
        self.replies.push(Reply { id, start, model, time, tokens: tokens_of(message) });
    }

    /// What the replies cost whose lines start at a wanted offset.
    pub fn spent(&self, is_wanted: impl Fn(u64) -> bool) -> Vec<Spend> {
        let mut spending = Spending::default();
        for reply in self.replies.iter().filter(|reply| is_wanted(reply.start)) {
            spending.add(&reply.model, reply.time, reply.tokens);
        }
        spending.into_records()
    }

    pub fn into_trim(mut self) -> Trim {
        let Some(boundary) = self.boundary.take() else { return Trim::Nothing };
        match boundary.dropped(std::mem::take(&mut self.candidates)) {
            Err(why) => Trim::Unsafe(why),
            Ok(dropped) => {
                let spent = self.spent(|start| dropped.binary_search_by_key(&start, |line| line.start).is_ok());
                Trim::of(dropped, boundary.line.end, self.length, spent)
            }
        }
    }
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
    fn dropped(&self, mut candidates: Vec<(Key, Range<u64>)>) -> Result<Vec<Range<u64>>, &'static str> {
        const LACKS_PRESERVED: &str = "a message that its last compaction preserves is missing";
        if self.has_parent || !self.has_summary {
            return Err("its last compaction has not finished, or has a shape that this release does not know");
        }
        let line_of = |id| candidates.iter().find(|(known, _)| Some(*known) == id).map(|(_, line)| line);
        let segment = match self.segment.map(|(head, tail)| line_of(head).zip(line_of(tail))) {
            None => 0..0,
            Some(Some((head, tail))) if head.start <= tail.start => head.start..tail.end,
            Some(_) => return Err(LACKS_PRESERVED),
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
        candidates.retain(|candidate| !stays(candidate));
        if !missing.is_empty() {
            Err(LACKS_PRESERVED)
        } else if candidates.iter().any(|(id, _)| loose.contains(id)) {
            Err("it goes on from a message before its last compaction")
        } else {
            Ok(candidates.into_iter().map(|(_, line)| line).collect())
        }
    }
}

pub fn tokens_of(message: Json) -> Tokens {
    let of = |kind| count(message.get("usage").get(kind));
    Tokens {
        input: of("input_tokens"),
        output: of("output_tokens"),
        reasoning: 0,
        cache_read: of("cache_read_input_tokens"),
        cache_write: of("cache_creation_input_tokens"),
    }
}
