//! Conversations for `search` and `show`: transcripts with their archived lines back in place.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result};

use super::restore::{interleave, is_transcript};
use super::{Dialect, JsonlAgent, PACKED, Reader, Splitter, is_deletion};
use crate::archive::{Archived, Beginning, Record};
use crate::model::units::Millis;
use crate::model::{Item, Notice, Place, Problem, SessionInfo};
use crate::transcript::json::Json;
use crate::transcript::{Conversation, Message, Part, Reading, ToolCall, Which};

/// Turns an agent's lines into messages.
pub trait TranscriptParser {
    fn parse_line(&mut self, line: Json);
    fn finish(self) -> Conversation;
}

/// A conversation in the making, in which a tool's result arrives some lines after its call.
#[derive(Default)]
pub struct Narrative {
    pub conversation: Conversation,
    /// The message and the part of each call.
    calls: HashMap<String, (usize, usize)>,
}

impl Narrative {
    /// Adds a message, and returns its index.
    pub fn push(&mut self, message: Message) -> usize {
        if message.model.is_some() {
            self.conversation.reported.last_model.clone_from(&message.model);
        }
        self.conversation.messages.push(message);
        self.conversation.messages.len() - 1
    }

    /// Adds a call to the last message.
    pub fn call(&mut self, id: Json, name: String, input: String) {
        let messages = &mut self.conversation.messages;
        let Some((index, message)) = messages.iter_mut().enumerate().next_back() else { return };
        self.calls.extend(id.string().map(|id| (id, (index, message.parts.len()))));
        message.parts.push(Part::Tool(Box::new(ToolCall {
            name,
            input,
            status: "pending".into(),
            ..ToolCall::default()
        })));
    }

    /// Completes a call. A result whose call is unknown gets a message of its own.
    pub fn answer(&mut self, id: Json, result: String, is_error: bool) {
        let place = id.text().and_then(|id| self.calls.remove(&*id));
        let complete = |call: &mut ToolCall| {
            call.status = if is_error { "error" } else { "completed" }.into();
            *(if is_error { &mut call.error } else { &mut call.output }) = result;
        };
        match place.and_then(|(message, part)| self.conversation.messages.get_mut(message)?.parts.get_mut(part)) {
            Some(Part::Tool(call)) => complete(call),
            _ => {
                let mut call = ToolCall::default();
                complete(&mut call);
                self.push(Message { parts: vec![Part::Tool(Box::new(call))], ..Message::default() });
            }
        }
    }

    /// Forgets what the user has taken back.
    pub fn take_back(&mut self, from: usize) {
        self.conversation.messages.truncate(from);
        self.conversation.compactions.retain(|compaction| compaction.index < from);
        self.calls.retain(|_, (message, _)| *message < from);
    }
}

/// A string, or the texts in a list of blocks.
pub fn text_of(content: Json) -> String {
    let blocks = || content.items().filter_map(|block| block.get("text").text()).collect::<Vec<_>>().join("\n");
    content.string().unwrap_or_else(blocks)
}

pub fn time_of(line: Json) -> Option<Millis> {
    Some(line.get("timestamp").text()?.parse::<jiff::Timestamp>().ok()?.as_millisecond())
}

pub fn count(number: Json) -> u64 {
    number.number().unwrap_or(0.0) as u64
}

/// One transcript of a session.
enum Transcript {
    Live(Place),
    InMemory { file: String, bytes: Vec<u8> },
}

impl Transcript {
    /// Its name, which stays when it is moved or compressed.
    fn name(&self) -> String {
        match self {
            Self::Live(place) => plain_name(place.relative()),
            Self::InMemory { file, .. } => plain_name(Path::new(file)),
        }
    }

    fn into_reader(self) -> Result<Reader> {
        match self {
            Self::Live(place) => Reader::open(&place),
            Self::InMemory { bytes, .. } => Ok(Reader::in_memory(bytes)),
        }
    }

    fn reader(&self) -> Result<Reader> {
        match self {
            Self::Live(place) => Reader::open(place),
            Self::InMemory { bytes, .. } => Ok(Reader::in_memory(bytes.clone())),
        }
    }
}

fn plain_name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().trim_end_matches(PACKED).into()
}

impl<S: Dialect> JsonlAgent<S> {
    /// By session, newest first.
    fn entries(&self, report: impl FnMut(anyhow::Error)) -> BTreeMap<String, Vec<Archived>> {
        let (standing, errors) = self.archive.standing().unwrap_or_else(|error| (Vec::new(), vec![error]));
        errors.into_iter().for_each(report);
        let mut entries = BTreeMap::<_, Vec<_>>::new();
        for entry in standing.into_iter().rev().filter(|entry| entry.agent == S::ID.name) {
            entries.entry(entry.session.id.clone()).or_default().push(entry);
        }
        entries
    }

    fn offer_conversations(&self, which: Which, offer: &mut dyn FnMut(Result<Conversation>)) -> Result<()> {
        let is_wanted = |id: &str| !matches!(which, Which::One(wanted) if wanted != id);
        let (mut listed, mut entries) = (self.dialect.list()?, self.entries(|error| offer(Err(error))));
        listed.retain(|files| is_wanted(&files.id));
        // What holds back a rule is no reason not to read.
        for session in self.dialect.examine(listed, &mut Vec::new())? {
            offer(session.and_then(|session| {
                let mut entries = entries.remove(&session.info.id).unwrap_or_default();
                // A clone's session of the same id has gone its own way.
                entries.retain(|entry| entry.stranger.is_none());
                whole::<S>(session.info, &session.files.transcripts, &entries)
            }));
        }
        for (id, entries) in entries {
            if is_wanted(&id) && (matches!(which, Which::One(_)) || entries[0].content.is_some()) {
                offer(whole::<S>(entries[0].session.clone(), &[], &entries));
            }
        }
        Ok(())
    }
}

impl<S: Dialect> crate::agents::Conversations for JsonlAgent<S> {
    fn list(&self, notices: &mut Vec<Notice>) -> Vec<SessionInfo> {
        let mut doubts = Vec::new();
        let examined = self.dialect.list().and_then(|listed| self.dialect.examine(listed, &mut doubts));
        notices.extend(doubts.into_iter().map(Notice::warning));
        let mut report = |error| notices.push(Notice::error(&error));
        let examined = examined.unwrap_or_else(|error| vec![Err(error)]).into_iter();
        let mut sessions: Vec<_> = examined.filter_map(|one| Some(one.map_err(&mut report).ok()?.info)).collect();
        sessions.extend(self.entries(report).values().map(|entries| entries[0].session.clone()));
        sessions
    }

    fn offer<'a>(&self, which: Which<'a>, offer: &mut dyn FnMut(Result<Reading<'a>>)) {
        let offered = self.offer_conversations(which, &mut |whole| offer(whole.map(Reading::from)));
        offered.unwrap_or_else(|error| offer(Err(error)));
    }

    fn export(&self, _session: &str, _out: crate::agents::Pieces) -> Result<Vec<String>> {
        let problem = Problem::new(format!("{} has no import to write a file for", S::ID.title));
        Err(problem.hint("add --format markdown").into())
    }
}

fn whole<S: Dialect>(session: SessionInfo, transcripts: &[Item], entries: &[Archived]) -> Result<Conversation> {
    let read = || -> Result<Conversation> {
        let live = || transcripts.iter().map(|transcript| Transcript::Live(transcript.place.clone()));
        let still_there = narrate::<S>(live().collect())?;
        if entries.is_empty() {
            return Ok(still_there);
        }
        let (mut parts, mut warnings) = (live().collect(), Vec::new());
        for entry in entries {
            match join(entry, &mut parts) {
                Err(error) if parts.is_empty() => return Err(error),
                Err(error) => warnings.push(format!("some of it is missing: {}", Problem::from(&error))),
                Ok(()) => {}
            }
        }
        let mut whole = narrate::<S>(parts)?;
        whole.warnings.extend(warnings);
        whole.archived_messages = whole.messages.len().saturating_sub(still_there.messages.len());
        Ok(whole)
    };
    let conversation = read().with_context(|| format!("cannot read {}", session.id))?;
    Ok(Conversation { agent: S::ID.name, session, ..conversation })
}

fn narrate<S: Dialect>(parts: Vec<Transcript>) -> Result<Conversation> {
    let (mut narrator, mut flaws) = (S::narrator(), Vec::new());
    for part in parts {
        let name = part.name();
        let flaw = part.into_reader()?.lines(Splitter::default(), |line| narrator.parse_line(line.json))?;
        flaws.extend(flaw.map(|flaw| format!("in {name}, {flaw}")));
    }
    let mut conversation = narrator.finish();
    conversation.warnings.extend(flaws);
    Ok(conversation)
}

/// Undoes the entry in memory.
fn join(entry: &Archived, parts: &mut Vec<Transcript>) -> Result<()> {
    if is_deletion(entry.change) {
        let mut deleted = deleted_transcripts(entry)?;
        deleted.retain(|old| parts.iter().all(|part| part.name() != old.name()));
        parts.extend(deleted);
        return Ok(());
    }
    let (head, mut bytes) = (entry.first_file()?, Vec::new());
    let fits = |part: &Transcript| {
        let begins_as = |rest: &Beginning| Some(part.reader().ok()?.beginning(rest.size).ok()? == *rest);
        part.name() == plain_name(Path::new(&head.file)) && head.rest.as_ref().and_then(begins_as) == Some(true)
    };
    match parts.iter_mut().find(|part| fits(part)) {
        Some(part) => {
            interleave(part.reader()?, entry, &mut bytes)?;
            *part = Transcript::InMemory { file: head.file, bytes };
        }
        // What stayed is gone or rewritten, so the archived lines are read by themselves.
        None => parts.splice(..0, deleted_transcripts(entry)?).for_each(drop),
    }
    Ok(())
}

/// A session's folder may hold other files of lines. Only its transcripts have its id in their names.
fn deleted_transcripts(entry: &Archived) -> Result<Vec<Transcript>> {
    let (mut parts, mut is_wanted) = (Vec::new(), false);
    entry.read(|record| {
        match (record, parts.last_mut()) {
            (Record::File(head), _) => {
                is_wanted = is_transcript(&head) && plain_name(Path::new(&head.file)).contains(&entry.session.id);
                parts.extend(is_wanted.then_some(Transcript::InMemory { file: head.file, bytes: Vec::new() }));
            }
            (Record::Bytes { bytes: more, .. }, Some(Transcript::InMemory { bytes, .. })) if is_wanted => {
                bytes.extend(more)
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(parts)
}
