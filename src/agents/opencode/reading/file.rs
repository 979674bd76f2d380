//! Reads the file that `opencode export` (1.x) or `opencode session export` (2.x) writes.

use std::io::Read;

use anyhow::{Result, bail, ensure};

use super::facts::ReadingFact;
use crate::agents::opencode::schema::decode::{self, Decoder};
use crate::agents::opencode::schema::generations::GENERATIONS;
use crate::model::{AgentId, Problem, Reason, SessionInfo};
use crate::transcript::json::{Fault, Json};
use crate::transcript::stream::Stream;
use crate::transcript::{Conversation, Message, Sieve};

/// Calls `receive` with each message as it is read, and returns the conversation without its messages.
pub fn read_export(source: impl Read, sieve: &Sieve, mut receive: impl FnMut(Message)) -> Result<Conversation> {
    let mut stream = Stream::after_banner(source)?;
    let mut conversation = Conversation { agent: AgentId::OPENCODE.name, ..Conversation::default() };
    let mut decoder = Decoder::new(sieve).lenient();
    let mut has_session_id = false;
    let mut message_count = 0;
    let outcome = stream.members(|stream, key| match key {
        "info" => stream.value(|info| {
            has_session_id |= info.get("id").exists();
            conversation.session = session_info(info);
            conversation.reported = decode::reported(info);
        }),
        "messages" => stream.items(|stream| {
            let Some(message) = stream.value(|json| decode_message(&mut decoder, json))? else {
                bail!(Problem::of(ReadingFact::ExportHasUnknownMessage { index: message_count }));
            };
            receive(message);
            message_count += 1;
            Ok(())
        }),
        _ => stream.value(|_skipped| ()),
    });

    let is_export = has_session_id || message_count > 0;
    match outcome {
        Ok(()) => {
            ensure!(is_export, Problem::of(ReadingFact::ExportHasNoSession));
            if stream.has_sequel() {
                conversation.warnings.push(Reason::from(ReadingFact::JsonFollowsExport).to_string());
            }
        }
        Err(error) if error.downcast_ref() == Some(&Fault::CutOff) => {
            ensure!(is_export, Problem::of(ReadingFact::ExportIsCutOffAtStart));
            let warning = ReadingFact::ExportIsCutOff { complete_messages: message_count };
            conversation.warnings.push(Reason::from(warning).to_string());
        }
        Err(error) => return Err(error),
    }
    conversation.session.messages = message_count;
    decoder.finish(&mut conversation);
    Ok(conversation)
}

/// Decodes the `info` of an export. Its messages are counted later.
fn session_info(info: Json) -> SessionInfo {
    let directory = info.get("directory").or(info.get("location").get("directory"));
    SessionInfo {
        id: info.get("id").string().unwrap_or_default(),
        title: info.get("title").string().unwrap_or_default(),
        project: directory.string().unwrap_or_default(),
        project_id: info.get("projectID").string().unwrap_or_default(),
        parent: info.get("parentID").string(),
        messages: 0,
        last_active: decode::time(info.get("time").get("updated")).unwrap_or(0),
    }
}

/// Decodes a message by the first generation that recognises its shape.
fn decode_message(decoder: &mut Decoder, json: Json) -> Option<Message> {
    for generation in GENERATIONS {
        if let Some(message) = (generation.decode_exported)(decoder, json) {
            return Some(message);
        }
    }
    None
}
