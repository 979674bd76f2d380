//! Splits a stream of bytes into lines of JSON. It can abridge long lines, and then needs only bounded memory.

use std::ops::Range;

use super::facts::LineFlaw;
use crate::transcript::json::{Index, Json};

/// A longer line, such as one with images, is abridged.
const LONGEST_WHOLE_LINE: usize = 2_000_000;
/// An abridged line keeps this much of the start of each string.
const STRING_START: usize = 1024;
/// A line that is longer than this even when abridged is not collected any further.
const LONGEST_ABRIDGED_LINE: usize = 8_000_000;
/// The key under which Codex has an image as a data URL. No search looks at that.
const IMAGE_KEY: &[u8] = b"\"image_url\":";
/// A longer value of that key is an image, and no address.
const LONGEST_ADDRESS: usize = 16 * 1024;

/// What is left out of a long line.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Omission {
    #[default]
    Nothing,
    Images,
    EndsOfStrings,
}

/// A line that holds a JSON object.
pub struct Line<'a> {
    /// The position of the line in the stream, including its line break.
    pub range: Range<u64>,
    pub json: Json<'a>,
}

/// Takes a stream in chunks, and passes each complete line on. By default it keeps every line whole.
#[derive(Default)]
pub struct Splitter {
    omission: Omission,
    /// The bytes of the current line that have been kept so far.
    pending: Vec<u8>,
    /// This is set once the current line has proved to be long.
    abridger: Option<Abridger>,
    /// How much of the current line was left when its images were last cut.
    bytes_without_images: usize,
    /// The JSON parser's buffers, which are reused for every line.
    index: Index,
    /// The position of the current line in the stream.
    range: Range<u64>,
    finished_lines: u64,
    first_flaw: Option<LineFlaw>,
}

impl Splitter {
    /// A splitter that shortens the strings in long lines. It suits callers that need the structure of each line, but
    /// not all of its text.
    pub fn abridging() -> Self {
        Self { omission: Omission::EndsOfStrings, ..Self::default() }
    }

    /// A splitter that keeps every text whole, and only the start of each image in a long line. A compaction repeats
    /// all images of its session in one line.
    pub fn without_images() -> Self {
        Self { omission: Omission::Images, ..Self::default() }
    }

    /// Takes the next chunk of the stream, and passes each line that it completes to `visit`.
    pub fn push(&mut self, bytes: &[u8], visit: &mut impl FnMut(Line)) {
        let mut start = 0;
        for line_break in memchr::memchr_iter(b'\n', bytes) {
            self.extend_line(&bytes[start..=line_break]);
            let flaw = self.parse_line(visit);
            if self.first_flaw.is_none() {
                self.first_flaw = flaw;
            }
            self.start_next_line();
            start = line_break + 1;
        }
        self.extend_line(&bytes[start..]);
    }

    /// Handles a last line without a line break, and returns what is wrong with the first bad line of the stream.
    pub fn finish(mut self, visit: &mut impl FnMut(Line)) -> Option<LineFlaw> {
        // A last line that is cut off does not count as a flaw, because the agents expect that.
        self.parse_line(visit);
        self.first_flaw
    }

    fn extend_line(&mut self, bytes: &[u8]) {
        self.range.end += bytes.len() as u64;
        if let Some(abridger) = &mut self.abridger {
            if self.pending.len() <= LONGEST_ABRIDGED_LINE {
                abridger.append(bytes, &mut self.pending);
            }
            return;
        }
        self.pending.extend_from_slice(bytes);
        if self.pending.len() <= LONGEST_WHOLE_LINE {
            return;
        }
        match self.omission {
            Omission::EndsOfStrings => {
                let mut abridger = Abridger::default();
                self.pending.retain(|byte| abridger.keeps(*byte));
                self.abridger = Some(abridger);
            }
            // A line that is long for another reason must not be gone through again for each chunk.
            Omission::Images if self.pending.len() > 2 * self.bytes_without_images => {
                self.pending = cut_images(&self.pending);
                self.bytes_without_images = self.pending.len();
            }
            Omission::Images | Omission::Nothing => {}
        }
    }

    /// Passes the current line to `visit` if it is a JSON object. Returns its flaw if it is neither that nor blank.
    fn parse_line(&mut self, visit: &mut impl FnMut(Line)) -> Option<LineFlaw> {
        let text = self.pending.trim_ascii();
        if text.is_empty() {
            return None;
        }
        if let Ok(json) = self.index.parse(text)
            && json.is_object()
            && json.end() == text.len()
        {
            visit(Line { range: self.range.clone(), json });
            return None;
        }
        let line = self.finished_lines + 1;
        if self.omission == Omission::EndsOfStrings && text.len() > LONGEST_ABRIDGED_LINE {
            Some(LineFlaw::TooLong { line, limit: LONGEST_ABRIDGED_LINE as u64 })
        } else {
            Some(LineFlaw::NotAnObject { line })
        }
    }

    fn start_next_line(&mut self) {
        self.pending.clear();
        self.abridger = None;
        self.bytes_without_images = 0;
        self.range.start = self.range.end;
        self.finished_lines += 1;
    }
}

/// The start of a line of JSON, with only the start of each image. It may end in the middle of one.
fn cut_images(json: &[u8]) -> Vec<u8> {
    let mut kept = Vec::new();
    let mut rest = json;
    while let Some(key) = memchr::memmem::find(rest, IMAGE_KEY) {
        let (head, value) = rest.split_at(key + IMAGE_KEY.len());
        kept.extend_from_slice(head);
        rest = value;
        let Some(text) = value.trim_ascii_start().strip_prefix(b"\"") else { continue };
        // What has neither a quote nor a backslash can go without changing the structure.
        let length = memchr::memchr2(b'"', b'\\', text).unwrap_or(text.len());
        if length > LONGEST_ADDRESS {
            kept.push(b'"');
            kept.extend_from_slice(&text[..STRING_START]);
            rest = &text[length..];
        }
    }
    kept.extend_from_slice(rest);
    kept
}

/// Shortens the strings in JSON, and leaves its structure as it is.
#[derive(Default)]
struct Abridger {
    /// How much of the current string has been kept. It is `None` between strings.
    kept_of_string: Option<usize>,
    /// This is set right after a backslash, and says whether that was kept. The byte after it shares its fate.
    is_escape_kept: Option<bool>,
}

impl Abridger {
    /// Appends the bytes that are kept to `line`.
    fn append(&mut self, bytes: &[u8], line: &mut Vec<u8>) {
        for &byte in bytes {
            if self.keeps(byte) {
                line.push(byte);
            }
        }
    }

    /// Takes the next byte of the line, and decides whether it is kept.
    fn keeps(&mut self, byte: u8) -> bool {
        if let Some(is_kept) = self.is_escape_kept.take() {
            return is_kept;
        }
        let Some(kept) = self.kept_of_string else {
            if byte == b'"' {
                self.kept_of_string = Some(0);
            }
            return true;
        };
        if byte == b'"' {
            self.kept_of_string = None;
            return true;
        }
        let has_room = kept < STRING_START;
        if has_room {
            self.kept_of_string = Some(kept + 1);
        }
        if byte == b'\\' {
            self.is_escape_kept = Some(has_room);
        }
        has_room
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    /// Returns the range and the type of each good line, and the flaw of the first bad one.
    fn split(text: &str, chunk: usize) -> (Vec<(Range<u64>, String)>, Option<LineFlaw>) {
        let mut splitter = Splitter::abridging();
        let mut lines = Vec::new();
        let mut visit = |line: Line| lines.push((line.range, line.json.get("type").string().unwrap()));
        for bytes in text.as_bytes().chunks(chunk) {
            splitter.push(bytes, &mut visit);
        }
        let flaw = splitter.finish(&mut visit);
        (lines, flaw)
    }

    #[test]
    fn blank_lines_crlf_and_a_torn_end_are_no_flaw() {
        let (lines, flaw) = split("{\"type\":\"a\"}\r\n\n{\"type\":\"b\"}\n{\"type\":\"c", 5);
        assert_eq!(lines, vec![(0..14, "a".into()), (15..28, "b".into())]);
        assert_eq!(flaw, None);
    }

    #[test]
    fn the_first_bad_line_is_named_and_the_rest_is_read() {
        let (lines, flaw) = split("{\"type\":\"a\"}\n{\"type\":\"b\"}{}\n[]\n{\"type\":\"c\"}", 7);
        assert_eq!(lines.len(), 2);
        assert_eq!(flaw, Some(LineFlaw::NotAnObject { line: 2 }));
    }

    #[test]
    fn a_field_behind_a_huge_text_is_found() {
        let line = format!("{{\"image\":\"{}\",\"type\":\"a\"}}\n", "x\\\"".repeat(LONGEST_ABRIDGED_LINE / 2));
        assert_eq!(split(&line, 1 << 16), (vec![(0..line.len() as u64, "a".into())], None));
    }

    #[test]
    fn a_line_without_its_images_is_short_and_has_every_text() {
        let (image, text) = ("A".repeat(3 * LONGEST_WHOLE_LINE), "word ".repeat(LONGEST_ADDRESS));
        let blocks = json!([{ "image_url": image }, { "image_url": { "text": text } }, { "image_url": image }]);
        let line = json!({ "blocks": blocks, "text": text }).to_string();
        let mut splitter = Splitter::without_images();
        let mut texts = Vec::new();
        let mut visit = |line: Line| {
            assert!(line.json.raw().len() < LONGEST_WHOLE_LINE + 100_000);
            texts.extend(
                line.json.get("blocks").items().filter_map(|block| block.get("image_url").get("text").string()),
            );
            texts.extend(line.json.get("text").string());
        };

        for bytes in line.as_bytes().chunks(100_000) {
            splitter.push(bytes, &mut visit);
        }

        assert_eq!(splitter.finish(&mut visit), None);
        assert!(texts == [text.clone(), text]);
    }

    proptest! {
        #[test]
        fn abridged_json_is_json_with_the_start_of_each_text(text in r#"[a"\\\n]{900,1100}"#) {
            let mut bytes = json!([text, "end"]).to_string().into_bytes();
            let mut abridger = Abridger::default();
            bytes.retain(|byte| abridger.keeps(*byte));
            let texts: Vec<String> = serde_json::from_slice(&bytes).unwrap();
            prop_assert_eq!(texts, [&text[..text.len().min(STRING_START)], "end"]);
        }
    }
}
