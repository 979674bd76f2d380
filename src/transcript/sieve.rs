//! A quick look at JSON that has not been parsed, for whether a search could find anything in it.

use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};

/// It may let through JSON without a match, and never holds back JSON with one.
pub struct Sieve {
    /// `None` lets everything through.
    needles: Option<Regex>,
    /// Any character can hide behind such an escape.
    escape: Finder<'static>,
}

impl Sieve {
    pub fn open() -> Self {
        Self { needles: None, escape: Finder::new(br"\u") }
    }

    /// For text that contains any of `literals`.
    pub fn for_literals(literals: &[String], is_case_sensitive: bool) -> Self {
        let needles: Option<Vec<_>> =
            literals.iter().map(|literal| longest_plain_run(literal).map(regex::escape)).collect();
        let compile = |needles: Vec<String>| {
            RegexBuilder::new(&needles.join("|")).case_insensitive(!is_case_sensitive).build().ok()
        };
        Self { needles: needles.and_then(compile), ..Self::open() }
    }

    pub fn admits(&self, json: &[u8]) -> bool {
        self.needles.as_ref().is_none_or(|needles| needles.is_match(json) || self.escape.find(json).is_some())
    }
}

/// The longest stretch that JSON has to spell as it is, and that no reader puts into a text by itself.
fn longest_plain_run(literal: &str) -> Option<&str> {
    let may_differ = |c: char| c.is_control() || matches!(c, '"' | '\\' | '/' | ':' | char::REPLACEMENT_CHARACTER);
    literal.split(may_differ).map(str::trim).filter(|run| !run.is_empty()).max_by_key(|run| run.len())
}
