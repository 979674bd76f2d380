//! Parsing a config file as OpenCode does, and making the smallest edit that turns snapshots off or on.

use anyhow::{Result, anyhow, bail};
use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use super::Switch;
use super::facts::ConfigFact;
use crate::model::text::clipped;
use crate::model::{Failure, Problem};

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
/// The key for snapshots that every release takes.
const OLD_SNAPSHOT_KEY: &str = "snapshot";
const NEW_SNAPSHOT_KEY: &str = "snapshots";
/// How much of a setting a message repeats.
const SETTING_COLUMNS: usize = 60;
/// The byte order mark, with which some editors start a file.
const BOM: &[u8] = b"\xef\xbb\xbf";
/// JSON with comments and trailing commas, and no other extension.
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

/// A top-level property for snapshots. Any value but `false` counts as on.
pub struct Setting {
    pub is_off: bool,
    /// The key and the value as the user wrote them.
    pub text: String,
}

impl Setting {
    pub fn agrees_with(&self, wanted: Switch) -> bool {
        self.is_off == (wanted == Switch::Off)
    }
}

/// A parsed config file.
pub struct Document<'a> {
    bytes: &'a [u8],
    /// What it sets for snapshots. If its two keys disagree, this is the one that keeps snapshots on, because the
    /// releases rank the keys differently.
    pub setting: Option<Setting>,
    /// The offset of each `false` that a key for snapshots has, in ascending order.
    false_offsets: Vec<usize>,
    /// Whether it has more than a `$schema`.
    pub has_settings: bool,
    /// The key under which a setting would be added.
    key_to_add: &'static str,
    /// The offset of the opening brace.
    brace_offset: usize,
    first_property_offset: Option<usize>,
}

impl<'a> Document<'a> {
    /// Parses a file's content. An empty file counts as one without settings.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        if bytes.is_empty() {
            return Ok(Self {
                bytes,
                setting: None,
                false_offsets: Vec::new(),
                has_settings: false,
                key_to_add: OLD_SNAPSHOT_KEY,
                brace_offset: 0,
                first_property_offset: None,
            });
        }
        if bytes.contains(&0) {
            bail!(Problem::of(ConfigFact::NotUtf8));
        }
        let text = masked(bytes);
        let parsed = parse_to_ast(&text, &CollectOptions::default(), &AS_OPENCODE_READS).map_err(|error| {
            anyhow!(Failure::WrongSyntax {
                line: error.line_display().to_string(),
                column: error.column_display().to_string(),
                mistake: error.kind().to_string()
            })
        })?;
        let Some(Value::Object(object)) = parsed.value else { bail!(Failure::NoJsonObject) };

        let mut settings = Vec::new();
        let mut false_offsets = Vec::new();
        for key in [OLD_SNAPSHOT_KEY, NEW_SNAPSHOT_KEY] {
            // If a key is repeated, the last one counts.
            let Some(property) = object.properties.iter().rfind(|property| property.name.as_str() == key) else {
                continue;
            };
            let setting = setting_of(property, bytes);
            if setting.is_off {
                false_offsets.push(property.value.start());
            }
            settings.push(setting);
        }
        false_offsets.sort_unstable();

        Ok(Self {
            bytes,
            setting: settings.into_iter().min_by_key(|setting| setting.is_off),
            false_offsets,
            has_settings: object.properties.iter().any(|property| property.name.as_str() != "$schema"),
            key_to_add: key_to_add(&object),
            brace_offset: object.start(),
            first_property_offset: object.properties.first().map(Ranged::start),
        })
    }

    /// Whether any of its keys for snapshots is `false`.
    pub fn has_false(&self) -> bool {
        !self.false_offsets.is_empty()
    }

    /// Whether [`Self::with_snapshots`] has anything to do. Only turning them on overrules what the user has set.
    pub fn needs_edit(&self, wanted: Switch) -> bool {
        self.setting.is_none() || (wanted == Switch::On && self.has_false())
    }

    /// Returns the content with snapshots turned on or off. Every byte that does not have to change stays.
    pub fn with_snapshots(&self, wanted: Switch) -> Vec<u8> {
        if wanted == Switch::On && self.has_false() {
            return self.with_true_for_false();
        }
        self.with_added_setting(wanted)
    }

    fn with_true_for_false(&self) -> Vec<u8> {
        let mut content = Vec::new();
        let mut copied_up_to = 0;
        for &offset in &self.false_offsets {
            content.extend_from_slice(&self.bytes[copied_up_to..offset]);
            content.extend_from_slice(b"true");
            copied_up_to = offset + "false".len();
        }
        content.extend_from_slice(&self.bytes[copied_up_to..]);
        content
    }

    /// Adds the setting as the first property. It gets a line of its own if the opening brace has one, with the file's
    /// own indentation and line ending.
    fn with_added_setting(&self, wanted: Switch) -> Vec<u8> {
        let comma = if self.first_property_offset.is_some() { "," } else { "" };
        let property = format!("\"{}\": {}{comma}", self.key_to_add, wanted.json());
        let Some(line_end) = self.end_of_brace_line() else {
            let (before, after) = self.bytes.split_at(self.brace_offset + 1);
            return [before, property.as_bytes(), after].concat();
        };
        let (before, after) = self.bytes.split_at(line_end);
        let line_ending = if after.starts_with(b"\r\n") { &after[..2] } else { &after[..1] };
        [before, line_ending, self.indentation(), property.as_bytes(), after].concat()
    }

    /// Returns the offset at which the line of the opening brace ends, if at most a `//` comment follows the brace.
    fn end_of_brace_line(&self) -> Option<usize> {
        let after_brace = self.brace_offset + 1;
        let line_end = after_brace + self.bytes[after_brace..].iter().position(is_line_end)?;
        let rest_of_line = self.bytes[after_brace..line_end].trim_ascii();
        if rest_of_line.is_empty() || rest_of_line.starts_with(b"//") { Some(line_end) } else { None }
    }

    /// Returns the white space that starts the line of the first property, or two spaces if there is no property.
    fn indentation(&self) -> &[u8] {
        let Some(offset) = self.first_property_offset else { return b"  " };
        let line = self.bytes[..offset].rsplit(is_line_end).next().unwrap_or_default();
        let width = line.len() - line.trim_ascii_start().len();
        &line[..width]
    }
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// Reads a property for snapshots. Its text is taken from `bytes`, the file before it was masked.
fn setting_of(property: &ObjectProp, bytes: &[u8]) -> Setting {
    let is_off = matches!(&property.value, Value::BooleanLit(literal) if !literal.value);
    let as_written = String::from_utf8_lossy(&bytes[property.start()..property.end()]);
    Setting { is_off, text: clipped(&as_written, SETTING_COLUMNS) }
}

/// Chooses the key that every release takes, unless it would change how a file that has only new-style keys is read.
fn key_to_add(object: &Object) -> &'static str {
    let has_any = |keys: &[&str]| object.properties.iter().any(|property| keys.contains(&property.name.as_str()));
    if has_any(&NEW_KEYS) && !has_any(&OLD_KEYS) { NEW_SNAPSHOT_KEY } else { OLD_SNAPSHOT_KEY }
}

/// Returns ASCII text that a JSONC parser accepts wherever OpenCode accepts the original. It has the same length, so
/// that the parser's offsets apply to the original.
///
/// OpenCode replaces `{env:…}` and `{file:…}` before it parses, so they may stand unquoted. Here they become digits.
fn masked(bytes: &[u8]) -> String {
    let mut text: Vec<u8> = bytes.iter().map(|&byte| if byte.is_ascii() { byte } else { b'?' }).collect();
    if bytes.starts_with(BOM) {
        text[..BOM.len()].fill(b' ');
    }
    for start in 0..text.len() {
        if let Some(length) = placeholder_length(&text[start..]) {
            text[start..start + length].fill(b'1');
        }
    }
    text.into_iter().map(char::from).collect()
}

/// If `text` starts with a whole `{env:…}` or `{file:…}`, returns the length of that.
fn placeholder_length(text: &[u8]) -> Option<usize> {
    if !text.starts_with(b"{env:") && !text.starts_with(b"{file:") {
        return None;
    }
    let end = 1 + text[1..].iter().position(|byte| b"{}\"\r\n".contains(byte))?;
    if text[end] == b'}' { Some(end + 1) } else { None }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn edited(config: &str) -> String {
        String::from_utf8(Document::parse(config.as_bytes()).unwrap().with_snapshots(Switch::Off)).unwrap()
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
                let new = document.with_snapshots(Switch::Off);
                prop_assert!(Document::parse(&new).unwrap().setting.unwrap().is_off);
                let common = config.bytes().zip(&new).take_while(|(old, new)| old == *new).count();
                prop_assert!(new.ends_with(&config.as_bytes()[common..]));
            }
        }
    }
}
