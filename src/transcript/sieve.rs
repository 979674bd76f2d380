//! A quick test of unparsed JSON, so that a search need not parse JSON in which it cannot find anything.

use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};

use super::accents::{pattern_ignoring_accents, plain_spelling};

/// A prefilter for a search. It may admit JSON without a match, but it never rejects JSON with one.
pub struct Sieve {
    /// Matches a piece of each query. If it is `None`, everything is admitted.
    needles: Option<Regex>,
    /// Stands in for `needles` where the JSON is ASCII. Allowing for accents makes a search several times slower.
    ascii_needles: Option<Regex>,
    /// Finds `\u`. Any character can be written as such an escape, so JSON that has one is always admitted.
    unicode_escape: Finder<'static>,
}

impl Sieve {
    /// A sieve that admits everything.
    pub fn open() -> Self {
        Self { needles: None, ascii_needles: None, unicode_escape: Finder::new(br"\u") }
    }

    /// A sieve that admits JSON whose text may contain any of `literals`.
    pub fn for_literals(literals: &[String], is_case_sensitive: bool) -> Self {
        Self::with_needles(literals, regex::escape, is_case_sensitive)
    }

    /// The same for words, whose accents do not count.
    pub fn for_words(words: &[String], is_case_sensitive: bool) -> Self {
        let plain_words: Vec<String> = words.iter().map(|word| plain_spelling(word)).collect();
        let ascii_needles = Self::for_literals(&plain_words, is_case_sensitive).needles;
        Self { ascii_needles, ..Self::with_needles(words, pattern_ignoring_accents, is_case_sensitive) }
    }

    fn with_needles(literals: &[String], pattern_of: fn(&str) -> String, is_case_sensitive: bool) -> Self {
        let mut needles = Vec::new();
        for literal in literals {
            let Some(needle) = longest_verbatim_run(literal) else {
                // No piece of this literal is sure to appear in the JSON, so nothing can be rejected.
                return Self::open();
            };
            needles.push(pattern_of(needle));
        }
        let regex = RegexBuilder::new(&needles.join("|")).case_insensitive(!is_case_sensitive).build();
        Self { needles: regex.ok(), ..Self::open() }
    }

    /// Whether this JSON may contain a match, and so has to be parsed.
    pub fn admits(&self, json: &[u8]) -> bool {
        let quick_needles = self.ascii_needles.as_ref().filter(|_| json.is_ascii());
        match quick_needles.or(self.needles.as_ref()) {
            Some(needles) => needles.is_match(json) || self.unicode_escape.find(json).is_some(),
            None => true,
        }
    }
}

/// The longest piece of `literal` that must appear unchanged in the JSON of any text that contains `literal`.
fn longest_verbatim_run(literal: &str) -> Option<&str> {
    let runs = literal.split(may_differ_in_json).map(str::trim);
    runs.filter(|run| !run.is_empty()).max_by_key(|run| run.len())
}

/// Whether JSON may escape this character, or decoding may add it to a text. Decoding adds the colon in the
/// `key: value` lines of a tool's input, and the replacement character for invalid bytes.
fn may_differ_in_json(character: char) -> bool {
    character.is_control() || matches!(character, '"' | '\\' | '/' | ':' | char::REPLACEMENT_CHARACTER)
}
