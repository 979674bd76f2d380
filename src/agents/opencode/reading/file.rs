//! The file that `opencode export` (1.x) or `opencode session export` (2.x) writes.

use std::io::Read;

use anyhow::{Result, bail, ensure};

use crate::agents::opencode::schema::decode::{self, Decoder};
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::model::text::counted;
use crate::model::{AgentId, Problem, SessionInfo};
use crate::transcript::json::{Fault, Json};
use crate::transcript::stream::Stream;
use crate::transcript::{Conversation, Message, Sieve};

/// Hands over each message as it is read, and returns the rest of the conversation.
pub fn read_export(source: impl Read, sieve: &Sieve, mut receive: impl FnMut(Message)) -> Result<Conversation> {
    let mut stream = Stream::after_banner(source)?;
    let mut conversation = Conversation { agent: AgentId::OPENCODE.name, ..Conversation::default() };
    let (mut decoder, mut count, mut is_export) = (Decoder::new(sieve).lenient(), 0, false);
    let outcome = stream.members(|stream, key| match key {
        "info" => stream.value(|info| {
            is_export |= info.get("id").exists();
            (conversation.session, conversation.reported) = (session(info), decode::reported(info));
        }),
        "messages" => stream.items(|stream| {
            let Some(message) = stream.value(|json| message(&mut decoder, json))? else {
                bail!(not_an_export(&format!("message {count} has neither `info` nor a `type`")));
            };
            receive(message);
            (count, is_export) = (count + 1, true);
            Ok(())
        }),
        _ => stream.value(|_| ()),
    });
    match outcome {
        Err(error) if error.downcast_ref() == Some(&Fault::CutOff) => {
            ensure!(is_export, "it is cut off before its first message");
            conversation.warnings.push(format!(
                "the export is cut off after {}; write it with `> FILE`, since a pipe can lose its end",
                counted(count, "complete message")
            ));
        }
        Err(error) => return Err(error),
        Ok(()) if !is_export => bail!(not_an_export("it has no session and no messages")),
        Ok(()) if stream.has_sequel() => {
            conversation.warnings.push("more JSON follows the end of the export, and is not read".into());
        }
        Ok(()) => {}
    }
    conversation.session.messages = count;
    decoder.finish(&mut conversation);
    Ok(conversation)
}

fn not_an_export(why: &str) -> Problem {
    Problem::new(format!("it is not an OpenCode export: {why}"))
        .hint("`opencode export` writes one in 1.x, and `opencode session export` in 2.x")
}

fn session(info: Json) -> SessionInfo {
    let text = |value: Json| value.string().unwrap_or_default();
    SessionInfo {
        id: text(info.get("id")),
        title: text(info.get("title")),
        project: text(info.get("directory").or(info.get("location").get("directory"))),
        project_id: text(info.get("projectID")),
        parent: info.get("parentID").string(),
        messages: 0,
        last_active: decode::time(info.get("time").get("updated")).unwrap_or(0),
    }
}

/// Each message tells its own generation.
fn message(decoder: &mut Decoder, json: Json) -> Option<Message> {
    GENERATIONS.iter().find_map(|generation| (generation.decode_exported)(decoder, json))
}
