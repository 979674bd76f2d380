//! What the text of the erased sessions is recognised by. The user never has to type the secret.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use aho_corasick::AhoCorasick;
use anyhow::Result;

use crate::model::SessionInfo;
use crate::transcript::{Message, Part, Role};

/// A longer text is looked for in pieces of this length.
pub const LONGEST_MARK: usize = 256;
const SHORTEST_MARK: usize = 8;
/// A shorter line is likely to be in other sessions by chance.
const SHORTEST_TELLING_LINE: usize = 16;
const SHORTEST_KEY: usize = 10;
/// The most text that is kept for each kind of mark, so that memory stays bounded.
const BYTES_PER_KIND: usize = 250_000;
/// A longer input of a tool is the content of a file, and no agent logs that.
const LONGEST_COMMAND: usize = 4000;
/// The ids of OpenCode's rows look like keys, and other rows depend on them.
const ID_PREFIXES: [&str; 4] = ["ses_", "msg_", "prt_", "evt_"];
const BLANK: u8 = b'*';

/// What a mark is, from the most telling to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A long word with letters and digits from a prompt or a title, as keys and tokens are.
    Key,
    Title,
    /// A line of a prompt.
    Line,
    /// A command, or a short line. Other sessions may well have the same.
    Common,
    SessionId,
}

impl Kind {
    /// The marks that show the session's text wherever they are found.
    pub const TELLING: &[Self] = &[Self::Key, Self::Title, Self::Line];
    pub const ALL_TEXT: &[Self] = &[Self::Key, Self::Title, Self::Line, Self::Common];
}

/// Gathers the marks of some sessions.
#[derive(Default)]
pub struct Collector {
    kinds: BTreeMap<String, Kind>,
    bytes: BTreeMap<Kind, usize>,
    typed: HashSet<u64>,
    /// Whether a prompt had more text than can be looked for.
    pub has_overflowed: bool,
}

impl Collector {
    pub fn add_session(&mut self, session: &SessionInfo) {
        self.add(&session.id, Kind::SessionId);
        self.add_text(&session.title, Kind::Title);
    }

    pub fn add_message(&mut self, message: &Message) {
        for part in &message.parts {
            match part {
                Part::Text(text) if message.role == Role::User => {
                    self.typed.insert(hash_of(text));
                    self.add_text(text, Kind::Line);
                }
                Part::Tool(call) if call.input.len() <= LONGEST_COMMAND => self.add_tool_input(&call.input),
                _ => {}
            }
        }
    }

    fn add_text(&mut self, text: &str, kind: Kind) {
        for key in keys_in(text) {
            self.add(key, Kind::Key);
        }
        for line in unescaped_runs(text).filter(|line| line.len() >= SHORTEST_MARK) {
            self.add(line, if line.len() >= SHORTEST_TELLING_LINE { kind } else { Kind::Common });
        }
    }

    /// `input` has a line `name: value` for each argument.
    fn add_tool_input(&mut self, input: &str) {
        for line in input.lines() {
            let value = line.split_once(": ").map_or(line, |(_name, value)| value);
            // The user may have typed the command, in the agent's shell mode.
            self.typed.insert(hash_of(value));
            // OpenCode logs each command of a pipeline by itself. A single word is a path or a name.
            let commands = unescaped_runs(value).flat_map(|run| run.split([';', '|', '&'])).map(str::trim);
            let commands = commands.filter(|command| command.len() >= SHORTEST_MARK && command.contains(' '));
            let keys = value.contains(' ').then(|| keys_in(value)).into_iter().flatten();
            for mark in commands.chain(keys) {
                self.add(mark, Kind::Common);
            }
        }
    }

    fn add(&mut self, text: &str, kind: Kind) {
        for piece in pieces(text) {
            if self.kinds.get(piece).is_some_and(|known| *known <= kind) {
                continue;
            }
            let bytes = self.bytes.entry(kind).or_default();
            if *bytes + piece.len() > BYTES_PER_KIND {
                self.has_overflowed |= kind != Kind::Common;
                continue;
            }
            *bytes += piece.len();
            self.kinds.insert(piece.into(), kind);
        }
    }

    pub fn finish(self) -> Result<Marks> {
        let searcher = AhoCorasick::new(self.kinds.keys())?;
        Ok(Marks { searcher, kinds: self.kinds.into_values().map(Some).collect(), typed: self.typed })
    }
}

/// Splits a text at each character that JSON or a log would escape, so that the runs are found in any such file.
fn unescaped_runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| character.is_control() || matches!(character, '"' | '\\')).map(str::trim)
}

fn keys_in(text: &str) -> impl Iterator<Item = &str> {
    let ends_word = |character: char| !character.is_ascii_graphic() || "\"'`=:,;/\\()<>[]{}".contains(character);
    text.split(ends_word).map(|word| word.trim_matches(['.', '?', '!'])).filter(|word| {
        word.len() >= SHORTEST_KEY
            && word.contains(|character: char| character.is_ascii_digit())
            && word.contains(|character: char| character.is_ascii_alphabetic())
            && !ID_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
    })
}

/// Covers a text with pieces of at most [`LONGEST_MARK`] bytes. The last overlaps the one before, so that it is not
/// too short to tell anything.
fn pieces(text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut start = 0;
    while text.len() - start > LONGEST_MARK {
        let end = text.floor_char_boundary(start + LONGEST_MARK);
        pieces.push(&text[start..end]);
        start = end;
    }
    pieces.push(&text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST_MARK))..]);
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

fn hash_of(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.trim().as_bytes())
}

/// The number of a mark.
pub type MarkId = usize;

/// Finds the marks of the erased sessions in any bytes.
#[derive(Clone)]
pub struct Marks {
    searcher: AhoCorasick,
    /// The kind of each of the searcher's patterns, or `None` for one that is not looked for.
    kinds: Vec<Option<Kind>>,
    /// The hashes of whole prompts and commands, however short.
    typed: HashSet<u64>,
}

impl Marks {
    fn find(&self, bytes: &[u8], kinds: &[Kind]) -> impl Iterator<Item = Range<usize>> {
        let is_wanted = |id: MarkId| self.kinds[id].is_some_and(|kind| kinds.contains(&kind));
        let found = self.searcher.find_overlapping_iter(bytes);
        found.filter(move |found| is_wanted(found.pattern().as_usize())).map(|found| found.range())
    }

    pub fn ids_in(&self, text: &str) -> impl Iterator<Item = MarkId> {
        self.searcher.find_overlapping_iter(text).map(|found| found.pattern().as_usize())
    }

    /// A copy that does not look for some marks. The ids of the sessions stay in any case.
    pub fn without_text(&self, is_left_out: impl Fn(MarkId) -> bool) -> Self {
        let mut rest = self.clone();
        for (id, kind) in rest.kinds.iter_mut().enumerate() {
            if *kind != Some(Kind::SessionId) && is_left_out(id) {
                *kind = None;
            }
        }
        rest
    }

    pub fn are_in(&self, bytes: &[u8], kinds: &[Kind]) -> bool {
        self.find(bytes, kinds).next().is_some()
    }

    /// Whether the text is one whole prompt or command of the sessions.
    pub fn was_typed(&self, text: &str) -> bool {
        !text.trim().is_empty() && self.typed.contains(&hash_of(text))
    }

    /// Overwrites in `copy` each mark that `bytes` has. The length stays, and so does the validity of JSON.
    pub fn blank(&self, bytes: &[u8], copy: &mut [u8], kinds: &[Kind]) {
        for range in self.find(bytes, kinds) {
            copy[range].fill(BLANK);
        }
    }

    pub fn blanked(&self, text: &str, kinds: &[Kind]) -> String {
        let mut copy = text.as_bytes().to_vec();
        self.blank(text.as_bytes(), &mut copy, kinds);
        String::from_utf8_lossy(&copy).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn marks_of(prompt: &str) -> Marks {
        let mut collector = Collector::default();
        collector.add_message(&Message {
            role: Role::User,
            parts: vec![Part::Text(prompt.into())],
            ..Message::default()
        });
        collector.finish().unwrap()
    }

    #[test]
    fn a_key_is_found_without_the_words_around_it_and_an_id_or_a_plain_word_is_not() {
        let marks = marks_of("Compare ses_4f2a9c0b11 and the implementation, with TOKEN=\"p@ssw0rd-2026\".");
        let text = "ses_4f2a9c0b11 implementation --password p@ssw0rd-2026";
        assert_eq!(marks.blanked(text, Kind::TELLING), "ses_4f2a9c0b11 implementation --password *************");
    }

    proptest! {
        #[test]
        fn a_long_line_is_blanked_whole_in_json(line in "[a-zé日]{16,700}") {
            let json = serde_json::json!({ "text": format!("\n{line}\n") }).to_string();
            let blanked = marks_of(&line).blanked(&json, Kind::TELLING);
            prop_assert_eq!(blanked, json.replace(&line, &"*".repeat(line.len())));
        }
    }
}
