//! Changing values in stored JSON, while every other byte stays as it is.
//!
//! SQLite's own functions write the whole text anew. They drop its white space, and encode again each string that
//! they have read, which turns half of a surrogate pair into bytes that are not UTF-8.

use std::ops::Range;

use super::raw::{Raw, string};
use crate::transcript::json::Json;

/// Changes to one JSON text. All values have to come from that text, and no two changes may overlap.
#[derive(Default)]
pub struct Splices(Vec<(Range<usize>, Raw)>);

impl Splices {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn replace(&mut self, value: Json, new: impl Into<Raw>) {
        self.0.push((value.start()..value.end(), new.into()));
    }

    /// Gives an object's member this value. If there is no such member, it becomes the last one.
    pub fn set(&mut self, object: Json, key: &str, new: Raw) {
        let present = object.get(key);
        if !present.raw().is_empty() {
            self.replace(present, new);
        } else if object.is_object() {
            let (offset, comma): (usize, &[u8]) = match object.members().last() {
                Some((_, last_value)) => (last_value.end(), b","),
                None => (object.start() + 1, b""),
            };
            self.0.push((offset..offset, [comma, &string(key), b":", &new].concat()));
        }
    }

    /// Adds `lines` to the string in an object's member, from a new line on.
    pub fn add_lines(&mut self, object: Json, key: &str, lines: &str) {
        let present = object.get(key);
        if !matches!(present.raw(), [b'"', _, .., b'"']) {
            self.set(object, key, string(lines));
            return;
        }
        // The addition takes the place of the closing quote, and so comes without its own opening one.
        let addition = string(&format!("\n{lines}"));
        self.0.push((present.end() - 1..present.end(), addition[1..].to_vec()));
    }

    /// Removes the members with these keys. One call has to name all that go from this object.
    pub fn remove_members(&mut self, object: Json, keys: &[&str]) {
        let members = object.members().map(|(key, value)| {
            let goes = keys.iter().any(|name| key.is(name));
            (key.start()..value.end(), goes)
        });
        self.remove_from_list(members);
    }

    /// Removes the items for which `goes` is true.
    pub fn remove_items(&mut self, array: Json, goes: impl Fn(Json) -> bool) {
        self.remove_from_list(array.items().map(|item| (item.start()..item.end(), goes(item))));
    }

    /// An element goes with the comma before it. Those at the start of the list go with the comma after them.
    fn remove_from_list(&mut self, elements: impl Iterator<Item = (Range<usize>, bool)>) {
        let mut elements = elements.peekable();
        let mut has_kept_one = false;
        let mut previous_end = 0;
        while let Some((range, goes)) = elements.next() {
            if !goes {
                has_kept_one = true;
            } else if has_kept_one {
                self.0.push((previous_end..range.end, Raw::new()));
            } else {
                let end = elements.peek().map_or(range.end, |(next, _)| next.start);
                self.0.push((range.start..end, Raw::new()));
            }
            previous_end = range.end;
        }
    }

    /// Returns `text` with all the changes made.
    pub fn apply(mut self, text: &[u8]) -> Raw {
        self.0.sort_by_key(|(range, _)| (range.start, range.end));
        let mut pieces = Vec::new();
        let mut copied_up_to = 0;
        for (range, replacement) in &self.0 {
            pieces.push(&text[copied_up_to..range.start]);
            pieces.push(replacement);
            copied_up_to = range.end;
        }
        pieces.push(&text[copied_up_to..]);
        pieces.concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transcript::json::Index;

    fn spliced(text: &str, change: impl Fn(&mut Splices, Json)) -> String {
        let mut splices = Splices::default();
        change(&mut splices, Index::default().parse(text.as_bytes()).unwrap());
        String::from_utf8(splices.apply(text.as_bytes())).unwrap()
    }

    #[test]
    fn each_choice_of_members_goes_with_its_commas() {
        let text = r#"{ "a": 1.50 , "b": "\ud83d", "c": [ ] }"#;
        let cases: [(&[&str], &str); 8] = [
            (&[], text),
            (&["a"], r#"{ "b": "\ud83d", "c": [ ] }"#),
            (&["b"], r#"{ "a": 1.50, "c": [ ] }"#),
            (&["c"], r#"{ "a": 1.50 , "b": "\ud83d" }"#),
            (&["a", "b"], r#"{ "c": [ ] }"#),
            (&["a", "c"], r#"{ "b": "\ud83d" }"#),
            (&["b", "c"], r#"{ "a": 1.50 }"#),
            (&["a", "b", "c"], "{  }"),
        ];
        for (keys, expected) in cases {
            assert_eq!(spliced(text, |splices, json| splices.remove_members(json, keys)), expected);
        }
    }

    #[test]
    fn lines_follow_the_text_as_it_was_written() {
        let cases = [
            (r#"{"t": "\u00e9\/\ud83d"}"#, r#"{"t": "\u00e9\/\ud83d\n\"x\""}"#),
            (r#"{"t": ""}"#, r#"{"t": "\"x\""}"#),
            (r#"{"t": null}"#, r#"{"t": "\"x\""}"#),
            (r#"{"a": 1 }"#, r#"{"a": 1,"t":"\"x\"" }"#),
            ("{}", r#"{"t":"\"x\""}"#),
        ];
        for (text, expected) in cases {
            assert_eq!(spliced(text, |splices, json| splices.add_lines(json, "t", "\"x\"")), expected);
        }
    }
}
