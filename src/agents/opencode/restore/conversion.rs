//! A 1.x conversation as the messages of 2.x, which converts only once, at its first start.
//!
//! What the model is sent follows that import. Snapshots are left out, so that Undo leaves the files alone.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::agents::opencode::schema::decode::text;
use crate::agents::opencode::schema::raw::{Raw, list, object, string, verbatim};
use crate::agents::opencode::schema::rows::{Origin, Stored};
use crate::model::units::Millis;
use crate::transcript::json::{Index, Json};

const OTHER_TOOLS: &str = "This conversation began in OpenCode 1.x, whose tools had other names and arguments. \
                           Call only the tools that you have now, in the way that they describe.";

/// A row of `session_message`.
pub struct Converted {
    pub id: String,
    pub kind: &'static str,
    pub time: Millis,
    pub data: Raw,
    pub origin: Origin,
}

#[derive(Default)]
pub struct Conversion {
    pub messages: Vec<Converted>,
    /// The rows whose JSON cannot be read.
    pub unreadable: usize,
    /// Those of the last prompt, for a session that names none itself.
    pub agent: Option<String>,
    pub model: Raw,
}

struct Old<'a> {
    id: &'a str,
    info: Json<'a>,
    parts: Vec<Json<'a>>,
    origin: Origin,
}

impl<'a> Old<'a> {
    fn parts(&self, kind: &'a str) -> impl Iterator<Item = Json<'a>> {
        self.parts.iter().copied().filter(move |part| part.get("type").is(kind))
    }

    fn texts(&self) -> impl Iterator<Item = Json<'a>> {
        self.parts("text").filter(|part| !part.get("ignored").is_true())
    }

    fn is_prompt(&self) -> bool {
        self.info.get("role").is("user")
    }

    fn time(&self) -> Millis {
        self.info.get("time").get("created").number().unwrap_or(0.0) as Millis
    }

    fn becomes(&self, kind: &'static str, members: Vec<(&str, Raw)>) -> Converted {
        let completed = verbatim(self.info.get("time").get("completed"));
        let time = object([("created", self.time().to_string().into()), ("completed", completed)]);
        let data = object(members.into_iter().chain([("time", time)]));
        Converted { id: self.id.into(), kind, time: self.time(), data, origin: self.origin }
    }

    /// A second row, whose id is as long as any and sorts beside the first's.
    fn adds(&self, kind: &'static str, text: &str) -> Converted {
        let start: String = self.id.chars().take(14).collect();
        let id = format!("{start}{:016x}", xxhash_rust::xxh3::xxh3_64(format!("{kind} {}", self.id).as_bytes()));
        let time = object([("created", self.time().to_string().into())]);
        Converted { id, data: object([("text", string(text)), ("time", time)]), ..self.becomes(kind, Vec::new()) }
    }
}

/// With `is_whole`, the model is told at the end that its tools have changed.
pub fn convert(ordered: &[Stored], is_whole: bool) -> Conversion {
    let mut conversion = Conversion::default();
    let mut indexes: Vec<Index> = Vec::new();
    indexes.resize_with(ordered.iter().map(|message| 1 + message.parts.len()).sum(), Index::default);
    let mut indexes = indexes.iter_mut();
    let mut parse = |json| {
        let parsed = indexes.next()?.parse(json).ok().filter(|json| json.is_object());
        conversion.unreadable += usize::from(parsed.is_none());
        parsed
    };
    let mut all = Vec::new();
    for Stored { id, row, parts } in ordered {
        let parts = parts.iter().filter_map(|part| parse(part.data.bytes())).collect();
        all.extend(parse(row.data.bytes()).map(|info| Old { id, info, parts, origin: row.origin }));
    }
    let mut summaries = Vec::new();
    for (position, old) in all.iter().enumerate() {
        if let Some(request) = old.parts("compaction").next().filter(|_| old.is_prompt()) {
            let answers = |reply: &&Old| reply.info.get("summary").is_true() && reply.info.get("parentID").is(old.id);
            let Some(summary) = all[position..].iter().find(answers) else { continue };
            summaries.push(summary.id);
            conversion.messages.extend(compaction(old, request, summary, &all[..position]));
        } else if old.is_prompt() {
            let model = old.info.get("model");
            conversion.agent = old.info.get("agent").string();
            conversion.model = model_of(model, model.get("variant"));
            conversion.messages.extend(prompt(old));
        } else if !summaries.contains(&old.id) && !only_runs_a_command(old, &all[..position]) {
            conversion.messages.push(reply(old));
        }
    }
    let mut since_compaction = all.iter().rev().take_while(|old| old.parts("compaction").next().is_none());
    if is_whole && since_compaction.any(|old| old.parts("tool").next().is_some()) {
        conversion.messages.extend(all.last().map(|last| last.adds("system", OTHER_TOOLS)));
    }
    conversion
}

fn paragraphs(texts: impl Iterator<Item = String>) -> String {
    Vec::from_iter(texts).join("\n\n")
}

fn text_of(part: Json) -> String {
    text(part.get("text"))
}

/// The value, or else `default`, where 2.x insists on one.
fn or(value: Json, default: &str) -> Raw {
    if value.exists() { verbatim(value) } else { default.into() }
}

fn if_any(items: Vec<Raw>) -> Raw {
    if items.is_empty() { Raw::new() } else { list(items) }
}

fn model_of(model: Json, variant: Json) -> Raw {
    let name = |key| or(model.get(key), "\"unknown\"");
    object([("id", name("modelID")), ("providerID", name("providerID")), ("variant", or(variant, "\"default\""))])
}

/// 2.x reads nothing before it, so the tail that 1.x kept goes along as text.
fn compaction(old: &Old, request: Json, summary: &Old, before: &[Old]) -> Option<Converted> {
    if summary.info.get("error").exists() || !summary.info.get("time").get("completed").exists() {
        return None;
    }
    let mut recent = Vec::new();
    for kept in before.iter().skip_while(|earlier| !request.get("tail_start_id").is(earlier.id)) {
        if kept.is_prompt() {
            recent.push(format!("[User]: {}", paragraphs(kept.texts().map(text_of))));
            continue;
        }
        recent.extend(kept.parts.iter().filter_map(|part| match (&*part.get("type").text()?, text_of(*part)) {
            ("text", said) => Some(format!("[Assistant]: {said}")),
            ("reasoning", thought) if !thought.is_empty() => Some(format!("[Assistant reasoning]: {thought}")),
            _ => None,
        }));
    }
    let recent = if recent.is_empty() { Raw::new() } else { string(&paragraphs(recent.into_iter())) };
    let members = vec![
        ("status", string("completed")),
        ("reason", string(if request.get("auto").is_true() { "auto" } else { "manual" })),
        ("summary", string(&paragraphs(summary.parts("text").map(text_of).filter(|text| !text.is_empty())))),
        ("metadata", object([("recent", recent)])),
    ];
    Some(old.becomes("compaction", members))
}

/// What OpenCode has added to the user's words is a row of its own.
fn prompt(old: &Old) -> Vec<Converted> {
    let (mut said, mut added, mut files, mut agents) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for &part in old.parts.iter().filter(|part| !part.get("ignored").is_true()) {
        match &*part.get("type").text().unwrap_or_default() {
            "text" if part.get("synthetic").is_true() => added.push(text_of(part)),
            "text" => said.push(text_of(part)),
            "file" => match inline_file(part) {
                Some(file) => files.push(file),
                None => said.push(format!("[Attached: {}]", text(part.get("filename").or(part.get("url"))))),
            },
            "agent" => agents.push(object([("name", or(part.get("name"), "\"\""))])),
            _ => {}
        }
    }
    let has_own = !said.is_empty() || !files.is_empty() || !agents.is_empty();
    let (has_added, added) = (!added.is_empty(), paragraphs(added.into_iter()));
    if !has_own && has_added {
        return vec![old.becomes("synthetic", vec![("text", string(&added))])];
    }
    if !has_own && old.parts("subtask").next().is_some() {
        return Vec::new();
    }
    let own =
        vec![("text", string(&paragraphs(said.into_iter()))), ("files", if_any(files)), ("agents", if_any(agents))];
    [old.becomes("user", own)].into_iter().chain(has_added.then(|| old.adds("synthetic", &added))).collect()
}

fn inline_file(part: Json) -> Option<Raw> {
    let url = part.get("url").text()?;
    let (head, body) = url.strip_prefix("data:")?.split_once(',')?;
    let data = if head.ends_with(";base64") { string(body) } else { string(&BASE64_STANDARD.encode(unescaped(body))) };
    let (mime, source) = (or(part.get("mime"), "\"application/octet-stream\""), object([("type", string("inline"))]));
    Some(object([("data", data), ("mime", mime), ("source", source), ("name", verbatim(part.get("filename")))]))
}

fn unescaped(url: &str) -> Vec<u8> {
    let mut pieces = url.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece.bytes().skip(2))),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    bytes
}

/// A command that starts a subagent has no prompt that its call could answer.
fn only_runs_a_command(old: &Old, before: &[Old]) -> bool {
    let parent = || before.iter().rfind(|earlier| old.info.get("parentID").is(earlier.id));
    old.parts("tool").any(|call| call.get("tool").is("task"))
        && parent().is_some_and(|parent| parent.parts("subtask").next().is_some())
}

fn reply(old: &Old) -> Converted {
    let piece = |part: &Json| {
        let kind = part.get("type").text()?;
        let mut members = vec![("type", string(&kind)), ("native", verbatim(part.get("metadata")))];
        match &*kind {
            "text" => members.push(("text", or(part.get("text"), "\"\""))),
            "reasoning" => members.extend([("text", or(part.get("text"), "\"\"")), ("time", span(*part, old))]),
            "tool" => members.extend([
                ("id", or(part.get("callID"), "\"\"")),
                ("name", or(part.get("tool"), "\"\"")),
                ("state", outcome(part.get("state"))),
                ("time", span(part.get("state"), old)),
            ]),
            _ => return None,
        }
        Some(object(members))
    };
    let (info, used) = (old.info, old.info.get("tokens"));
    let cache = object(["read", "write"].map(|kind| (kind, or(used.get("cache").get(kind), "0"))));
    let tokens = ["input", "output", "reasoning"].map(|kind| (kind, or(used.get(kind), "0")));
    let known = |finish| ["stop", "length", "tool-calls", "content-filter", "error"].contains(&finish);
    let finish = info.get("finish").text();
    let finish = finish.as_deref().map(|finish| string(if known(finish) { finish } else { "unknown" }));
    let members = vec![
        ("agent", or(info.get("agent").or(info.get("mode")), "\"build\"")),
        ("model", model_of(info, info.get("variant"))),
        ("content", list(old.parts.iter().filter_map(piece).collect())),
        ("finish", finish.unwrap_or_default()),
        ("cost", or(info.get("cost"), "0")),
        ("tokens", object(tokens.into_iter().chain([("cache", cache)]))),
        ("error", if info.get("error").exists() { failure(info.get("error")) } else { Raw::new() }),
    ];
    old.becomes("assistant", members)
}

fn span(timed: Json, old: &Old) -> Raw {
    let time = timed.get("time");
    object([("created", or(time.get("start"), &old.time().to_string())), ("completed", verbatim(time.get("end")))])
}

fn outcome(state: Json) -> Raw {
    let words = |text: Raw| object([("type", string("text")), ("text", text)]);
    let error = |kind, message| ("error", object([("type", string(kind)), ("message", message)]));
    let is_completed = state.get("status").is("completed");
    let mut members = vec![
        ("status", string(if is_completed { "completed" } else { "error" })),
        ("input", or(state.get("input"), "{}")),
        ("metadata", verbatim(state.get("metadata"))),
    ];
    if is_completed && state.get("time").get("compacted").exists() {
        members.push(("content", list(vec![words(string("[This old output has been cleared.]"))])));
    } else if is_completed {
        let file = |file: Json| {
            let members = [("uri", "url"), ("mime", "mime"), ("name", "filename")];
            let members = members.map(|(new, old)| (new, verbatim(file.get(old))));
            object([("type", string("file"))].into_iter().chain(members))
        };
        let output = words(or(state.get("output"), "\"\""));
        members
            .push(("content", list([output].into_iter().chain(state.get("attachments").items().map(file)).collect())));
    } else if state.get("status").is("error") {
        let partial = state.get("metadata").get("output").text().map(|output| words(string(&output)));
        members.push(error("tool.execution", or(state.get("error"), "\"\"")));
        members.push(("content", if_any(Vec::from_iter(partial))));
    } else {
        members.push(error("tool.interrupted", string("The call never finished.")));
    }
    object(members)
}

fn failure(error: Json) -> Raw {
    let kind = match &*error.get("name").text().unwrap_or_default() {
        "MessageAbortedError" => "aborted",
        "APIError" => "provider.error",
        "ProviderAuthError" => "provider.auth",
        "ContentFilterError" => "provider.content-filter",
        "ContextOverflowError" => "provider.invalid-request",
        "StructuredOutputError" | "MessageOutputLengthError" => "provider.invalid-output",
        _ => "unknown",
    };
    object([("type", string(kind)), ("message", or(error.get("data").get("message").or(error.get("name")), "\"\""))])
}
