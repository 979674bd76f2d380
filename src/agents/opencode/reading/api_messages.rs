//! Turns the messages that 1.19 stores for its `/api` routes into ordinary messages of 1.x.
//!
//! Those routes write to `session_message`, in an early form of what 2.x has there. Neither OpenCode's own export nor
//! its upgrade to 2.x takes them along. As ordinary messages they can be read, exported and converted like all others.
//! Their snapshots are left out, so that Undo in an exported or converted copy leaves the files alone.

use crate::agents::opencode::schema::decode::{text, time};
use crate::agents::opencode::schema::raw::{Raw, list, object, string, verbatim};
use crate::agents::opencode::schema::rows::{Cell, MessageRow, Origin, PartRow, SessionRows, Stored};
use crate::model::units::Millis;
use crate::transcript::json::{Index, Json};

/// Converts the messages of one session, in their order. A field of the type [`Raw`] holds a JSON string.
pub struct ApiMessages {
    session_id: Raw,
    folder: Raw,
    /// The agent, the provider and the model are those that are selected at this point of the conversation.
    agent: Raw,
    provider: Raw,
    model: Raw,
    /// The id of the latest prompt, which the replies answer.
    prompt: String,
    /// When the latest message was made. One without a time of its own gets this.
    created: Millis,
}

/// A message of 1.x, as the members of its own JSON and the JSON of its parts.
struct Draft {
    id: String,
    info: Vec<(&'static str, Raw)>,
    parts: Vec<Raw>,
}

impl ApiMessages {
    pub fn of(session: &SessionRows) -> Self {
        let mut messages = Self {
            session_id: session.plain("id"),
            folder: session.plain("directory"),
            agent: string("build"),
            provider: string("unknown"),
            model: string("unknown"),
            prompt: String::new(),
            created: 0,
        };
        let selected = object([("agent", session.plain("agent")), ("model", session.json("model"))]);
        messages.note_selection(Index::default().parse(&selected).unwrap_or_default());
        messages
    }

    /// Returns the messages that stand for this one. A compaction takes two, and a change of agent or model none.
    pub fn convert(&mut self, stored: Stored) -> Vec<Stored> {
        let Stored { id, row, .. } = stored;
        let mut index = Index::default();
        let Ok(json) = index.parse(row.data.bytes()) else {
            // It is passed on as it is, so that the reader counts it among the rows that cannot be read.
            return vec![self.stored(id, row.data.bytes().into(), Vec::new(), row.origin)];
        };
        self.created = time(json.get("time").get("created")).unwrap_or(self.created);
        self.note_selection(json);

        let drafts = match row.kind.as_str() {
            "user" => vec![self.prompt(id, parts_of_prompt(json))],
            "assistant" => {
                let parts = self.parts_of_reply(&id, json);
                vec![self.reply(id, json, parts)]
            }
            "shell" => vec![self.reply(id, json, vec![self.shell_call(json)])],
            "compaction" => self.compaction(id, json),
            _ if json.get("text").exists() => {
                let part = [("type", string("text")), ("text", verbatim(json.get("text"))), ("synthetic", yes())];
                vec![self.prompt(id, vec![object(part)])]
            }
            _ => Vec::new(),
        };
        drafts.into_iter().map(|draft| self.stored(draft.id, object(draft.info), draft.parts, row.origin)).collect()
    }

    fn note_selection(&mut self, json: Json) {
        let model = json.get("model");
        let selection = [
            (&mut self.agent, json.get("agent")),
            (&mut self.provider, model.get("providerID")),
            (&mut self.model, model.get("id")),
        ];
        for (selected, value) in selection {
            if value.exists() {
                *selected = verbatim(value);
            }
        }
    }

    fn stored(&self, id: String, info: Raw, parts: Vec<Raw>, origin: Origin) -> Stored {
        // The id of a part is made from that of its message, and orders the parts.
        let stem = id.trim_start_matches("msg_");
        let part_row = |(number, part): (usize, Raw)| PartRow {
            key: Cell::Text(format!("prt_{stem}{number:04}").into()),
            data: Cell::Text(part),
        };
        let parts = parts.into_iter().enumerate().map(part_row).collect();
        let position = Cell::Number(self.created as f64);
        Stored { id, row: MessageRow { position, kind: String::new(), data: Cell::Text(info), origin }, parts }
    }

    fn prompt(&mut self, id: String, parts: Vec<Raw>) -> Draft {
        self.prompt = id.clone();
        let info = vec![
            ("role", string("user")),
            ("time", object([("created", self.now())])),
            ("agent", self.agent.clone()),
            ("model", object([("providerID", self.provider.clone()), ("modelID", self.model.clone())])),
        ];
        Draft { id, info, parts }
    }

    fn reply(&self, id: String, json: Json, parts: Vec<Raw>) -> Draft {
        let no_tokens = r#"{"input":0,"output":0,"reasoning":0,"cache":{"read":0,"write":0}}"#;
        let completed = or(json.get("time").get("completed"), self.now());
        let info = vec![
            ("role", string("assistant")),
            ("parentID", string(&self.prompt)),
            ("time", object([("created", self.now()), ("completed", completed)])),
            ("agent", self.agent.clone()),
            ("mode", self.agent.clone()),
            ("providerID", self.provider.clone()),
            ("modelID", self.model.clone()),
            ("path", object([("cwd", self.folder.clone()), ("root", self.folder.clone())])),
            ("cost", or(json.get("cost"), "0".into())),
            ("tokens", or(json.get("tokens"), no_tokens.into())),
            ("finish", or(json.get("finish"), string("stop"))),
            ("error", error_of_reply(json.get("error"))),
        ];
        Draft { id, info, parts }
    }

    /// These routes store a compaction only once it has its summary.
    fn compaction(&mut self, id: String, json: Json) -> Vec<Draft> {
        let is_automatic = json.get("reason").is("auto");
        let marker = object([("type", string("compaction")), ("auto", is_automatic.to_string().into())]);
        let texts = [json.get("summary"), json.get("recent")];
        let parts = texts.into_iter().filter(|value| !text(*value).is_empty()).map(text_part).collect();

        let summary_id = format!("{id}s");
        let request = self.prompt(id, vec![marker]);
        let mut summary = self.reply(summary_id, json, parts);
        summary.info.push(("summary", yes()));
        vec![request, summary]
    }

    fn parts_of_reply(&self, id: &str, json: Json) -> Vec<Raw> {
        let convert = |item: Json| match &*item.get("type").text().unwrap_or_default() {
            "text" => text_part(item.get("text")),
            "reasoning" => {
                let time = self.time_span(item.get("time"));
                object([("type", string("reasoning")), ("text", verbatim(item.get("text"))), ("time", time)])
            }
            "tool" => tool_part(item.get("id"), verbatim(item.get("name")), self.call_state(id, item)),
            _ => verbatim(item),
        };
        json.get("content").items().map(convert).collect()
    }

    /// A call that was still pending or running becomes one that has failed.
    fn call_state(&self, message_id: &str, call: Json) -> Raw {
        let state = call.get("state");
        let input = if state.get("input").is_object() { verbatim(state.get("input")) } else { "{}".into() };
        let texts: Vec<_> = state.get("content").items().filter_map(|item| item.get("text").text()).collect();
        let output = string(&texts.join("\n"));
        let time = self.time_span(call.get("time"));
        if state.get("status").is("completed") {
            return completed_state(input, output, time, self.files_of_call(message_id, state));
        }
        object([
            ("status", string("error")),
            ("input", input),
            ("error", or(state.get("error").get("message"), string("The call never finished."))),
            ("metadata", object([("output", output)])),
            ("time", time),
        ])
    }

    /// 1.x has each file of a tool's result as a whole part, with ids, inside the call.
    fn files_of_call(&self, message_id: &str, state: Json) -> Raw {
        let in_content = state.get("content").items().filter(|item| item.get("type").is("file"));
        let mut files = Vec::new();
        for (number, file) in in_content.chain(state.get("attachments").items()).enumerate() {
            let mut members = file_members(file);
            members.push(("id", string(&format!("prt_{}f{number:03}", message_id.trim_start_matches("msg_")))));
            members.push(("sessionID", self.session_id.clone()));
            members.push(("messageID", string(message_id)));
            files.push(object(members));
        }
        if files.is_empty() { Raw::new() } else { list(files) }
    }

    /// Presents a command that the user ran as a call of a tool.
    fn shell_call(&self, json: Json) -> Raw {
        let input = object([("command", or(json.get("command"), string("")))]);
        let output = or(json.get("output"), string(""));
        let state = completed_state(input, output, self.time_span(json.get("time")), Raw::new());
        tool_part(json.get("callID"), string("bash"), state)
    }

    fn time_span(&self, time: Json) -> Raw {
        object([("start", or(time.get("created"), self.now())), ("end", or(time.get("completed"), self.now()))])
    }

    fn now(&self) -> Raw {
        self.created.to_string().into()
    }
}

fn parts_of_prompt(json: Json) -> Vec<Raw> {
    let mut parts = vec![text_part(json.get("text"))];
    parts.extend(json.get("files").items().map(|file| object(file_members(file))));
    parts
}

fn text_part(text: Json) -> Raw {
    object([("type", string("text")), ("text", or(text, string("")))])
}

fn file_members(file: Json) -> Vec<(&'static str, Raw)> {
    vec![
        ("type", string("file")),
        ("mime", verbatim(file.get("mime"))),
        ("filename", verbatim(file.get("name"))),
        ("url", verbatim(file.get("uri"))),
    ]
}

fn tool_part(call_id: Json, tool: Raw, state: Raw) -> Raw {
    object([("type", string("tool")), ("callID", verbatim(call_id)), ("tool", tool), ("state", state)])
}

fn completed_state(input: Raw, output: Raw, time: Raw, files: Raw) -> Raw {
    object([
        ("status", string("completed")),
        ("input", input),
        ("output", output),
        ("title", string("")),
        ("metadata", "{}".into()),
        ("attachments", files),
        ("time", time),
    ])
}

fn error_of_reply(error: Json) -> Raw {
    if !error.exists() {
        return Raw::new();
    }
    object([("name", string("UnknownError")), ("data", object([("message", or(error.get("message"), string("")))]))])
}

/// Copies a value, or returns `default` if it is missing.
fn or(value: Json, default: Raw) -> Raw {
    if value.exists() { verbatim(value) } else { default }
}

fn yes() -> Raw {
    "true".into()
}
