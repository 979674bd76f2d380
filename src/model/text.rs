//! Users' text, made safe and short enough for a terminal.

use std::borrow::Cow;
use std::path::MAIN_SEPARATOR;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Spells out every character that a terminal would act on, line breaks included.
pub fn one_line(text: &str) -> Cow<'_, str> {
    replace_chars(text, acts_on_terminal, rust_escape)
}

/// Spells out every character that a terminal would act on, except line breaks and tabs.
pub fn lines(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let needs_escape = |character: char| acts_on_terminal(character) && !matches!(character, '\n' | '\t');
    replace_chars(&text, needs_escape, rust_escape).into_owned()
}

/// The same JSON, with an escape for each character that JSON may hold raw and a terminal would act on.
pub fn inert_json(json: &str) -> Cow<'_, str> {
    let needs_escape = |character: char| acts_on_terminal(character) && !character.is_ascii_whitespace();
    replace_chars(json, needs_escape, json_escape)
}

/// Whether the character is a control code, or changes the direction in which the text after it is shown.
fn acts_on_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn rust_escape(character: char) -> String {
    character.escape_default().to_string()
}

fn json_escape(character: char) -> String {
    format!("\\u{:04x}", u32::from(character))
}

/// Replaces each character that `needs_escape`. The text is not copied if it has none.
fn replace_chars(text: &str, needs_escape: impl Fn(char) -> bool, escape: impl Fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) {
            escaped += &escape(character);
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

/// The text as one word of a command that the user may paste into a shell.
pub fn shell_word(text: &str) -> String {
    let text = one_line(text);
    let is_windows = MAIN_SEPARATOR == '\\';
    if !text.is_empty() && text.chars().all(needs_no_quotes) {
        text.into()
    } else if is_windows {
        quoted_for_windows(&text)
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

fn needs_no_quotes(character: char) -> bool {
    character.is_alphanumeric() || "-_./:".contains(character) || character == MAIN_SEPARATOR
}

/// Uses double quotes where they are safe, because both `cmd` and PowerShell understand them.
fn quoted_for_windows(text: &str) -> String {
    let breaks_double_quotes = text.contains(['"', '$', '`', '%', '“', '”', '„']) || text.ends_with('\\');
    if !breaks_double_quotes {
        return format!("\"{text}\"");
    }
    // Only PowerShell can quote such text. It takes curly quotes for straight ones, so those are doubled too.
    let is_single_quote = |character: char| "'‘’‚‛".contains(character);
    let escaped = replace_chars(text, is_single_quote, |quote| format!("{quote}{quote}"));
    format!("'{escaped}'")
}

/// A relative path with `/` as its separator. It is stored like that, so that every system reads it the same.
pub fn portable(relative: &str) -> String {
    relative.replace(MAIN_SEPARATOR, "/")
}

/// The text as one safe line that takes at most `columns` cells of a terminal. It ends in `…` if it was cut.
pub fn clipped(text: &str, columns: usize) -> String {
    let text = one_line(text);
    if text.width() <= columns {
        return text.into_owned();
    }
    let mut clipped = String::new();
    // The ellipsis takes one cell.
    let mut used_columns = 1;
    for character in text.chars() {
        used_columns += character.width().unwrap_or(0);
        if used_columns > columns {
            break;
        }
        clipped.push(character);
    }
    clipped.push('…');
    clipped
}

/// The last part of a path, which may have the separators of Windows.
pub fn last_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|name| !name.is_empty()).unwrap_or(path)
}

/// The count with its noun, such as "1 file" or "2,048 files".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    let ending = if count == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", number(count))
}

/// The number with commas between its thousands.
pub fn number(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_controls_are_spelled_out() {
        assert_eq!(one_line("a\x1b[2J\nb\u{202e}日"), r"a\u{1b}[2J\nb\u{202e}日");
    }

    #[test]
    fn clipping_counts_cells() {
        assert_eq!(clipped("日本語のテスト", 8), "日本語…");
        assert_eq!(clipped("short", 5), "short");
    }
}
