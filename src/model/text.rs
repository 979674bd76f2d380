//! Users' text, made safe and short enough for a terminal.

use std::borrow::Cow;
use std::path::MAIN_SEPARATOR;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Spells out every character that a terminal would act on, line breaks included.
pub fn one_line(text: &str) -> Cow<'_, str> {
    spelled_out(text, acts_on_terminal, |c| c.escape_default().to_string())
}

/// Like [`one_line`], but keeps line breaks and tabs.
pub fn lines(text: &str) -> String {
    let acts = |c: char| acts_on_terminal(c) && !matches!(c, '\n' | '\t');
    spelled_out(&text.replace("\r\n", "\n"), acts, |c| c.escape_default().to_string()).into_owned()
}

/// The same JSON, with an escape for each character that JSON may hold raw and a terminal would act on.
pub fn inert_json(json: &str) -> Cow<'_, str> {
    let acts = |c: char| acts_on_terminal(c) && !c.is_ascii_whitespace();
    spelled_out(json, acts, |c| format!("\\u{:04x}", u32::from(c)))
}

fn acts_on_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn spelled_out(text: &str, acts: impl Fn(char) -> bool, spell: impl Fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(&acts) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if acts(c) {
            safe += &spell(c);
        } else {
            safe.push(c);
        }
    }
    safe.into()
}

/// The text as one word of a command that the user may paste into a shell.
pub fn shell_word(text: &str) -> String {
    let (is_windows, text) = (MAIN_SEPARATOR == '\\', one_line(text));
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:".contains(c) || c == MAIN_SEPARATOR;
    if !text.is_empty() && text.chars().all(is_plain) {
        text.into()
    } else if !is_windows {
        format!("'{}'", text.replace('\'', r"'\''"))
    } else if text.contains(['"', '$', '`', '%', '“', '”', '„']) || text.ends_with('\\') {
        // Only PowerShell can quote these. It takes curly quotes for straight ones.
        format!("'{}'", spelled_out(&text, |c| "'‘’‚‛".contains(c), |c| format!("{c}{c}")))
    } else {
        format!("\"{text}\"")
    }
}

/// A relative path as it is stored, which every system reads the same.
pub fn portable(relative: &str) -> String {
    relative.replace(MAIN_SEPARATOR, "/")
}

/// One safe line of at most `columns` cells.
pub fn clipped(text: &str, columns: usize) -> String {
    let text = one_line(text);
    if text.width() <= columns {
        return text.into_owned();
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= columns
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// The last part of a path, which may be one of Windows.
pub fn last_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|name| !name.is_empty()).unwrap_or(path)
}

/// "1 file", "2,048 files".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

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
