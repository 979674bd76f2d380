//! A config file as OpenCode reads it, and the smallest edit that turns snapshots off or on.

use anyhow::{Result, anyhow, bail};
use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

/// 1.19 reads a file with any of these keys as an old-style one, and then drops the new-style keys in it.
const OLD_KEYS: [&str; 16] = [
    "logLevel",
    "server",
    "command",
    "reference",
    "plugin",
    "autoshare",
    "disabled_providers",
    "enabled_providers",
    "small_model",
    "mode",
    "agent",
    "provider",
    "permission",
    "tools",
    "attachment",
    "layout",
];
/// 1.15 and earlier refuse a file with any of these, as they refuse `snapshots`.
const NEW_KEYS: [&str; 5] = ["providers", "agents", "commands", "permissions", "plugins"];
const BOM: &[u8] = b"\xef\xbb\xbf";
const AS_OPENCODE_READS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Setting {
    pub is_off: bool,
    /// Key and value as the user wrote them.
    pub text: String,
}

pub struct Document<'a> {
    bytes: &'a [u8],
    /// A setting that keeps snapshots on counts before one that turns them off, as releases rank the two keys differently.
    pub setting: Option<Setting>,
    /// Where the keys for snapshots have `false`, in order.
    pub falses: Vec<usize>,
    /// Whether it has more than a `$schema`.
    pub has_settings: bool,
    /// `snapshot`, which every release takes, unless it would change how the rest of the file is read.
    key: &'static str,
    brace: usize,
    first_property: Option<usize>,
}

impl<'a> Document<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        if bytes.is_empty() {
            return Ok(Self {
                bytes,
                setting: None,
                falses: Vec::new(),
                has_settings: false,
                key: "snapshot",
                brace: 0,
                first_property: None,
            });
        }
        if bytes.contains(&0) {
            bail!("it is saved as UTF-16 or is not text; OpenCode needs UTF-8");
        }
        let text = masked(bytes);
        let parsed = parse_to_ast(&text, &CollectOptions::default(), &AS_OPENCODE_READS);
        let parsed = parsed.map_err(|error| {
            anyhow!("line {}, column {}: {}", error.line_display(), error.column_display(), error.kind())
        })?;
        let Some(Value::Object(object)) = parsed.value else { bail!("line 1: it holds no JSON object") };
        let has_any = |keys: &[&str]| object.properties.iter().any(|property| keys.contains(&property.name.as_str()));
        let last_of = |key| object.properties.iter().rfind(|property| property.name.as_str() == key);
        let is_false = |value: &Value| matches!(value, Value::BooleanLit(flag) if !flag.value);
        let properties = || ["snapshot", "snapshots"].into_iter().filter_map(last_of);
        let mut falses: Vec<_> = properties().filter(|one| is_false(&one.value)).map(|one| one.value.start()).collect();
        falses.sort_unstable();
        let settings = properties().map(|property| Setting {
            is_off: is_false(&property.value),
            text: crate::model::text::clipped(&String::from_utf8_lossy(&bytes[property.start()..property.end()]), 60),
        });
        Ok(Self {
            bytes,
            setting: settings.min_by_key(|setting| setting.is_off),
            falses,
            has_settings: object.properties.iter().any(|property| property.name.as_str() != "$schema"),
            key: if has_any(&NEW_KEYS) && !has_any(&OLD_KEYS) { "snapshots" } else { "snapshot" },
            brace: object.start(),
            first_property: object.properties.first().map(Ranged::start),
        })
    }

    /// Whether [`Self::with_snapshots`] has anything to do. Only `on` overrules what the user has set.
    pub fn needs_edit(&self, on: bool) -> bool {
        self.setting.is_none() || (on && !self.falses.is_empty())
    }

    /// The file with `true` for `false`, or with our property first, in its own indentation and line ends. Every
    /// other byte stays.
    pub fn with_snapshots(&self, on: bool) -> Vec<u8> {
        if on && !self.falses.is_empty() {
            let mut bytes = self.bytes.to_vec();
            self.falses.iter().rev().for_each(|&at| drop(bytes.splice(at..at + "false".len(), *b"true")));
            return bytes;
        }
        let is_line_end = |byte: &u8| matches!(byte, b'\r' | b'\n');
        let property = format!("\"{}\": {on}{}", self.key, if self.first_property.is_some() { "," } else { "" });
        let after_brace = self.brace + 1;
        let line_end = self.bytes[after_brace..].iter().position(is_line_end).map(|offset| after_brace + offset);
        let ends_its_line = |end: &usize| {
            let rest = self.bytes[after_brace..*end].trim_ascii();
            rest.is_empty() || rest.starts_with(b"//")
        };
        let (at, insertion) = match line_end.filter(ends_its_line) {
            Some(end) => {
                let eol = &self.bytes[end..end + if self.bytes[end..].starts_with(b"\r\n") { 2 } else { 1 }];
                let line = self.first_property.and_then(|start| self.bytes[..start].rsplit(is_line_end).next());
                let indent = line.map_or(&b"  "[..], |line| &line[..line.len() - line.trim_ascii_start().len()]);
                (end, [eol, indent, property.as_bytes()].concat())
            }
            None => (after_brace, property.into_bytes()),
        };
        [&self.bytes[..at], &insertion, &self.bytes[at..]].concat()
    }
}

/// ASCII of the same length, which a JSONC parser accepts wherever OpenCode accepts the original.
///
/// OpenCode replaces `{env:…}` and `{file:…}` before it parses, so they may stand unquoted. Here they become digits.
fn masked(bytes: &[u8]) -> String {
    let mut text: Vec<u8> = bytes.iter().map(|&byte| if byte.is_ascii() { byte } else { b'?' }).collect();
    if bytes.starts_with(BOM) {
        text[..BOM.len()].fill(b' ');
    }
    for start in 0..text.len() {
        let rest = &text[start..];
        if rest.starts_with(b"{env:") || rest.starts_with(b"{file:") {
            let end = rest[1..].iter().position(|byte| b"{}\"\r\n".contains(byte)).map(|offset| offset + 1);
            if let Some(end) = end.filter(|&end| rest[end] == b'}') {
                text[start..=start + end].fill(b'1');
            }
        }
    }
    text.into_iter().map(char::from).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn edited(config: &str) -> String {
        String::from_utf8(Document::parse(config.as_bytes()).unwrap().with_snapshots(false)).unwrap()
    }

    #[test]
    fn the_insertion_follows_the_style_of_the_file() {
        assert_eq!(edited("{}"), r#"{"snapshot": false}"#);
        assert_eq!(edited(r#"{"a":1}"#), r#"{"snapshot": false,"a":1}"#);
        assert_eq!(
            edited("{ // mine\r\n\t\"a\": {env:A},\r\n}"),
            "{ // mine\r\n\t\"snapshot\": false,\r\n\t\"a\": {env:A},\r\n}"
        );
        assert_eq!(edited("\u{feff}/* { */ {\n}\n"), "\u{feff}/* { */ {\n  \"snapshot\": false\n}\n");
    }

    #[test]
    fn a_file_purely_in_new_keys_gets_the_new_key() {
        assert_eq!(edited(r#"{"agents":{}}"#), r#"{"snapshots": false,"agents":{}}"#);
        assert_eq!(edited(r#"{"agents":{},"provider":{}}"#), r#"{"snapshot": false,"agents":{},"provider":{}}"#);
    }

    #[test]
    fn only_a_top_level_key_is_a_setting() {
        let is_off = |config: &str| Document::parse(config.as_bytes()).unwrap().setting.map(|setting| setting.is_off);
        assert_eq!(is_off(r#"{"a": {"snapshot": true}} // "snapshot": true"#), None);
        assert_eq!(is_off(r#"{"snapshot": true, "snapshot": false}"#), Some(true));
        assert_eq!(is_off(r#"{"snapshot": false, "snapshots": true}"#), Some(false));
        assert_eq!(is_off(r#"{"snapshot": {env:SNAP}}"#), Some(false));
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert!(Document::parse(format!("{{\"a\":{}", "[".repeat(100_000)).as_bytes()).is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(4000))]

        #[test]
        fn any_text_is_refused_or_edited_by_one_insertion(
            config in r#"(\u{feff})?(/\*\{\*/|//x\n| )?\{( |\n|\r\n|\r|\t|// \{ä\n|/\* \n \*/|"a": ?(1|\{env:X\}|"\{file:\}"|\{\}|\[1,\]),|[{}",:/*]){0,6}\}\n?"#
        ) {
            if let Ok(document) = Document::parse(config.as_bytes()) {
                let new = document.with_snapshots(false);
                prop_assert!(Document::parse(&new).unwrap().setting.unwrap().is_off);
                let common = config.bytes().zip(&new).take_while(|(old, new)| old == *new).count();
                prop_assert!(new.ends_with(&config.as_bytes()[common..]));
            }
        }
    }
}
