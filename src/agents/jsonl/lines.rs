//! Splitting a stream into lines of JSON, in bounded memory however long a line is.

use std::ops::Range;

use crate::model::units::Size;
use crate::transcript::json::{Index, Json};

/// In a longer line, such as one with images, only the start of each string is looked at.
const WHOLE_LINE: usize = 2_000_000;
const STRING_START: usize = 1024;
const LONGEST_ABRIDGED_LINE: usize = 8_000_000;

pub struct Line<'a> {
    /// Its bytes in the stream, with the line break.
    pub range: Range<u64>,
    pub json: Json<'a>,
}

#[derive(Default)]
pub struct Splitter {
    is_abridging: bool,
    pending: Vec<u8>,
    /// Set once the pending line has proved long.
    abridger: Option<Abridger>,
    index: Index,
    range: Range<u64>,
    count: u64,
    flaw: Option<String>,
}

impl Splitter {
    /// For looking at the shape of lines, and not at all their text.
    pub fn abridging() -> Self {
        Self { is_abridging: true, ..Self::default() }
    }

    pub fn push(&mut self, bytes: &[u8], visit: &mut impl FnMut(Line)) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            self.extend(&bytes[start..=end]);
            if let Err(fault) = self.end_line(visit) {
                self.flaw.get_or_insert_with(|| format!("line {} {fault}", self.count));
            }
            start = end + 1;
        }
        self.extend(&bytes[start..]);
    }

    /// Returns what is wrong with the first bad line. A last line that is cut off is none: the agents expect that.
    pub fn finish(mut self, visit: &mut impl FnMut(Line)) -> Option<String> {
        let _ = self.end_line(visit);
        self.flaw
    }

    fn extend(&mut self, bytes: &[u8]) {
        self.range.end += bytes.len() as u64;
        match &mut self.abridger {
            Some(_) if self.pending.len() > LONGEST_ABRIDGED_LINE => {}
            Some(abridger) => self.pending.extend(bytes.iter().filter(|byte| abridger.keeps(**byte))),
            None => {
                self.pending.extend_from_slice(bytes);
                if self.is_abridging && self.pending.len() > WHOLE_LINE {
                    let abridger = self.abridger.insert(Abridger::default());
                    self.pending.retain(|byte| abridger.keeps(*byte));
                }
            }
        }
    }

    fn end_line(&mut self, visit: &mut impl FnMut(Line)) -> Result<(), String> {
        let (range, text) = (self.range.clone(), self.pending.trim_ascii());
        let outcome = match self.index.parse(text) {
            _ if text.is_empty() => Ok(()),
            Ok(json) if json.is_object() && json.end() == text.len() => {
                visit(Line { range, json });
                Ok(())
            }
            _ if self.is_abridging && text.len() > LONGEST_ABRIDGED_LINE => {
                Err(format!("is over {} even without its long texts", Size(LONGEST_ABRIDGED_LINE as u64)))
            }
            _ => Err("is not a JSON object".into()),
        };
        self.pending.clear();
        (self.abridger, self.range.start, self.count) = (None, self.range.end, self.count + 1);
        outcome
    }
}

/// Shortens the strings in JSON, and leaves its shape as it is.
#[derive(Default)]
struct Abridger {
    /// How much of the present string has been kept; `None` between strings.
    kept: Option<usize>,
    /// After a backslash, whether that was kept.
    escape: Option<bool>,
}

impl Abridger {
    fn keeps(&mut self, byte: u8) -> bool {
        if let Some(was_kept) = self.escape.take() {
            return was_kept;
        }
        match (self.kept, byte) {
            (None, b'"') => self.kept = Some(0),
            (Some(_), b'"') => self.kept = None,
            (None, _) => {}
            (Some(kept), _) => {
                let has_room = kept < STRING_START;
                self.kept = Some(kept + usize::from(has_room));
                self.escape = (byte == b'\\').then_some(has_room);
                return has_room;
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn split(text: &str, chunk: usize) -> (Vec<(Range<u64>, String)>, Option<String>) {
        let (mut splitter, mut lines) = (Splitter::abridging(), Vec::new());
        let mut visit = |line: Line| lines.push((line.range, line.json.get("type").string().unwrap()));
        text.as_bytes().chunks(chunk).for_each(|bytes| splitter.push(bytes, &mut visit));
        let flaw = splitter.finish(&mut visit);
        (lines, flaw)
    }

    #[test]
    fn blank_lines_crlf_and_a_torn_end_are_no_flaw() {
        let (lines, flaw) = split("{\"type\":\"a\"}\r\n\n{\"type\":\"b\"}\n{\"type\":\"c", 5);
        assert_eq!((lines, flaw), (vec![(0..14, "a".into()), (15..28, "b".into())], None));
    }

    #[test]
    fn the_first_bad_line_is_named_and_the_rest_is_read() {
        let (lines, flaw) = split("{\"type\":\"a\"}\n{\"type\":\"b\"}{}\n[]\n{\"type\":\"c\"}", 7);
        assert_eq!((lines.len(), flaw.as_deref()), (2, Some("line 2 is not a JSON object")));
    }

    #[test]
    fn a_field_behind_a_huge_text_is_found() {
        let line = format!("{{\"image\":\"{}\",\"type\":\"a\"}}\n", "x\\\"".repeat(LONGEST_ABRIDGED_LINE / 2));
        assert_eq!(split(&line, 1 << 16), (vec![(0..line.len() as u64, "a".into())], None));
    }

    proptest! {
        #[test]
        fn abridged_json_is_json_with_the_start_of_each_text(text in r#"[a"\\\n]{900,1100}"#) {
            let (mut bytes, mut abridger) = (json!([text, "end"]).to_string().into_bytes(), Abridger::default());
            bytes.retain(|byte| abridger.keeps(*byte));
            let texts: Vec<String> = serde_json::from_slice(&bytes).unwrap();
            prop_assert_eq!(texts, [&text[..text.len().min(STRING_START)], "end"]);
        }
    }
}
