//! Reads a transcript once, to find its title, its token usage and the lines that a trim may remove.
//!
//! Each message names its parent. To resume a session, Claude Code follows the parents from the last message back to
//! the last `compact_boundary` line, and adds the earlier messages which that boundary preserves. A trim removes the
//! other messages before the boundary, and the log of the requests that were made with them. Every other record stays:
//! titles, file snapshots, and all that this release does not know.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::Result;

use super::facts::ClaudeFact;
use super::usage::{Key, Usage, key};
use crate::agents::facts::LineFlaw;
use crate::agents::jsonl::{Line, LineRanges, Reader, Splitter, Trim, text_of, title_from};
use crate::model::{Item, Remark};
use crate::transcript::json::Json;

/// Few messages are shorter than this, so it gives an upper estimate of how many a transcript has.
const SHORT_MESSAGE_BYTES: u64 = 300;

/// What one pass over a transcript has found.
#[derive(Default)]
pub struct Outline {
    /// The number of lines from the user and from the model.
    pub messages: u64,
    pub working_folder: Option<String>,
    /// The session that the messages name. In a subagent's transcript, that is its parent.
    pub session_id: Option<String>,
    pub flaw: Option<LineFlaw>,
    pub usage: Usage,
    titles: Titles,
    has_reply: bool,
    candidates: Vec<Candidate>,
    last_boundary: Option<Boundary>,
    transcript_length: u64,
}

/// The texts that can serve as the session's title, from the best to the worst.
#[derive(Default)]
struct Titles {
    from_user: Option<String>,
    from_model: Option<String>,
    /// Older releases wrote a summary line instead of a title.
    summary: Option<String>,
    first_prompt: Option<String>,
    /// The first slash command that prompts the model.
    first_prompting_command: Option<String>,
    /// The first slash command that Claude Code handles by itself, such as `/clear`.
    first_local_command: Option<String>,
}

/// A line that a trim removes if it is before the last boundary and nothing refers to it any more.
struct Candidate {
    id: Key,
    line: Range<u64>,
}

/// A `compact_boundary` line, and what has been read since.
#[derive(Default)]
struct Boundary {
    line: Range<u64>,
    /// A boundary of the known shape has no parent, so resume stops there.
    has_parent: bool,
    /// The messages that the boundary preserves. All of them have to be in the transcript.
    preserved: Vec<Key>,
    /// The preserved messages, where the boundary gives them as a range and not as a list.
    segment: Option<Segment>,
    /// All lines that stay if they exist: the preserved messages, others that the boundary lists but that need not have
    /// been written, and the records that later requests cite.
    referenced: HashSet<Key>,
    /// The parents of the messages since the boundary, except where the parent is simply the previous message.
    distant_parents: Vec<Key>,
    last_message: Option<Key>,
    /// The message that the latest `last-prompt` record names as the end of the conversation.
    leaf: Option<Key>,
    /// Whether the compaction's summary has followed.
    has_summary: bool,
}

/// The first and the last of the preserved messages. An id is `None` if the boundary fails to name it.
struct Segment {
    first: Option<Key>,
    last: Option<Key>,
}

impl Outline {
    pub fn read(transcript: &Item) -> Result<Self> {
        let mut outline = Self::default();
        let mut reader = Reader::open(&transcript.place)?;
        // Room is reserved at once, because growing the list would copy it. If that fails, it still grows as needed.
        let _ = outline.candidates.try_reserve((transcript.stat.len / SHORT_MESSAGE_BYTES) as usize);
        outline.flaw = reader.lines(Splitter::abridging(), |line| outline.add_line(line))?;
        outline.transcript_length = reader.position();
        Ok(outline)
    }

    pub fn title(&self) -> String {
        self.titles.best().cloned().unwrap_or_default()
    }

    /// Whether the model was never prompted and never replied. A local command such as `/clear` is stored as a message
    /// from the user, but is no prompt.
    pub fn is_empty(&self) -> bool {
        let has_prompt = self.titles.first_prompt.is_some() || self.titles.first_prompting_command.is_some();
        !has_prompt && !self.has_reply
    }

    pub fn into_trim(self) -> Trim {
        let Some(boundary) = self.last_boundary else { return Trim::Nothing };
        match boundary.removable_lines(&self.candidates) {
            Ok(lines) => Trim::of(lines, boundary.line.end, self.transcript_length, self.usage.before_boundary()),
            Err(obstacle) => Trim::Unsafe(obstacle),
        }
    }

    fn add_line(&mut self, Line { range, json }: Line) {
        let kind = json.get("type").text().unwrap_or_default();
        // Only messages have a uuid.
        if let Some(id) = key(json.get("uuid")) {
            self.candidates.push(Candidate { id, line: range.clone() });
            self.add_message(&kind, json, range);
            return;
        }
        match &*kind {
            "custom-title" => self.titles.from_user = json.get("customTitle").string(),
            "ai-title" => self.titles.from_model = json.get("aiTitle").string(),
            "summary" => self.titles.summary = json.get("summary").string(),
            "last-prompt" => {
                if let Some(boundary) = &mut self.last_boundary {
                    boundary.leaf = key(json.get("leafUuid"));
                }
            }
            "api-request-shape" => self.add_request_part(json.get("shapeHash"), range),
            "api-request-blob" => self.add_request_part(json.get("hash"), range),
            "api-request" => self.add_request(json, range),
            _ => {}
        }
    }

    /// Takes a record that logged requests cite by its hash.
    fn add_request_part(&mut self, hash: Json, line: Range<u64>) {
        if let Some(id) = key(hash) {
            self.candidates.push(Candidate { id, line });
        }
    }

    /// Takes the log record of a request. If it comes after a boundary, the records that it cites have to stay.
    fn add_request(&mut self, request: Json, line: Range<u64>) {
        let id = key(request.get("id")).unwrap_or_default();
        self.candidates.push(Candidate { id, line });
        if let Some(boundary) = &mut self.last_boundary {
            boundary.referenced.extend(request.get("tail").items().filter_map(key));
            if let Some(shape) = key(request.get("shapeHash")) {
                boundary.referenced.insert(shape);
            }
        }
    }

    fn add_message(&mut self, kind: &str, message: Json, range: Range<u64>) {
        if self.working_folder.is_none() {
            self.working_folder = message.get("cwd").string();
            self.session_id = message.get("sessionId").string();
        }
        // Old releases wrote a subagent's messages into its parent's transcript. A boundary among those is not this
        // session's.
        let is_from_subagent = message.get("isSidechain").is_true() && !message.get("agentId").exists();
        if message.get("subtype").is("compact_boundary") && !is_from_subagent {
            let boundary = Boundary::parse(message, range);
            self.usage.cross_boundary(&boundary.referenced);
            self.last_boundary = Some(boundary);
            return;
        }

        let is_summary = message.get("isCompactSummary").is_true();
        if let Some(boundary) = &mut self.last_boundary {
            boundary.add_later_message(message);
            if is_summary {
                boundary.has_summary = true;
            }
        }
        if kind == "assistant" {
            self.messages += 1;
            self.has_reply = true;
            self.usage.add_reply(message);
        } else if kind == "user" {
            self.messages += 1;
            if self.titles.first_prompt.is_none() && !is_summary && !message.get("isMeta").is_true() {
                self.titles.add_user_text(&text_of(message.get("message").get("content")));
            }
        }
    }
}

impl Titles {
    fn best(&self) -> Option<&String> {
        let ranked = [
            &self.from_user,
            &self.from_model,
            &self.summary,
            &self.first_prompt,
            &self.first_prompting_command,
            &self.first_local_command,
        ];
        ranked.into_iter().find_map(Option::as_ref)
    }

    /// Takes the text of a user's message, which may be a prompt or a slash command.
    fn add_user_text(&mut self, text: &str) {
        let first_command = if text.starts_with("<command-message>") {
            &mut self.first_prompting_command
        } else {
            &mut self.first_local_command
        };
        if first_command.is_none() {
            *first_command = slash_command(text);
        }

        // A text that starts with a tag was written by Claude Code, not typed by the user.
        let title = title_from(text);
        if !title.is_empty() && !title.starts_with('<') {
            self.first_prompt = Some(title);
        }
    }
}

/// Rebuilds a command such as `/review 12` from the tags in which Claude Code stores it.
fn slash_command(text: &str) -> Option<String> {
    let name = tag_content(text, "<command-name>")?;
    let arguments = tag_content(text, "<command-args>").unwrap_or_default();
    Some(title_from(&format!("{name} {arguments}")))
}

fn tag_content<'a>(text: &'a str, opening_tag: &str) -> Option<&'a str> {
    let (_, after_tag) = text.split_once(opening_tag)?;
    let content = after_tag.split("</command-").next()?;
    Some(content.trim())
}

impl Boundary {
    fn parse(boundary: Json, line: Range<u64>) -> Self {
        let metadata = boundary.get("compactMetadata");
        let lists = metadata.get("preservedMessages");
        let range = metadata.get("preservedSegment");

        let preserved: Vec<Key> = lists.get("uuids").items().filter_map(key).collect();
        let mut referenced: HashSet<Key> = preserved.iter().copied().collect();
        referenced.extend(lists.get("allUuids").items().filter_map(key));

        let preserves_messages = range.exists() || lists.exists();
        let segment = if preserves_messages && !lists.get("uuids").is_array() {
            Some(Segment { first: key(range.get("headUuid")), last: key(range.get("tailUuid")) })
        } else {
            None
        };
        let has_parent = boundary.get("parentUuid").exists();
        Self { line, has_parent, preserved, segment, referenced, ..Self::default() }
    }

    fn add_later_message(&mut self, message: Json) {
        if let Some(parent) = key(message.get("parentUuid"))
            && Some(parent) != self.last_message
        {
            self.distant_parents.push(parent);
        }
        self.last_message = key(message.get("uuid"));
    }

    /// The lines that a trim removes, or the reason why it must not remove any.
    fn removable_lines(&self, candidates: &[Candidate]) -> Result<LineRanges, Remark> {
        if self.has_parent || !self.has_summary {
            return Err(&ClaudeFact::CompactionUnfinishedOrUnknown);
        }
        let Some(segment) = self.segment_bytes(candidates) else {
            return Err(&ClaudeFact::PreservedMessageMissing);
        };
        let stays = |candidate: &Candidate| {
            let is_after_boundary = candidate.line.start >= self.line.start;
            is_after_boundary || self.referenced.contains(&candidate.id) || segment.contains(&candidate.line.start)
        };

        // Cross off the messages that stay from those that resume needs.
        let mut missing_preserved: HashSet<&Key> = self.preserved.iter().collect();
        let mut missing_ancestors: HashSet<&Key> = self.distant_parents.iter().chain(&self.leaf).collect();
        for candidate in candidates {
            if stays(candidate) {
                missing_preserved.remove(&candidate.id);
                missing_ancestors.remove(&candidate.id);
            }
        }
        if !missing_preserved.is_empty() {
            return Err(&ClaudeFact::PreservedMessageMissing);
        }

        let mut removable = LineRanges::default();
        for candidate in candidates {
            if stays(candidate) {
                continue;
            }
            if missing_ancestors.contains(&candidate.id) {
                return Err(&ClaudeFact::ContinuesBeforeCompaction);
            }
            removable.push(candidate.line.clone());
        }
        Ok(removable)
    }

    /// The bytes from the first to the last message of the preserved segment. The range is empty if the boundary has no
    /// segment. Returns `None` if either message is missing, or if they are in the wrong order.
    fn segment_bytes(&self, candidates: &[Candidate]) -> Option<Range<u64>> {
        let Some(segment) = &self.segment else { return Some(0..0) };
        let first = line_of(candidates, segment.first?)?;
        let last = line_of(candidates, segment.last?)?;
        if first.start <= last.start { Some(first.start..last.end) } else { None }
    }
}

fn line_of(candidates: &[Candidate], id: Key) -> Option<&Range<u64>> {
    let candidate = candidates.iter().find(|candidate| candidate.id == id)?;
    Some(&candidate.line)
}
