//! Wraps text to the width of a sheet.

use unicode_width::UnicodeWidthStr;

use crate::model::text::one_line;

/// Safe lines of at most `width` cells, broken between words where there are any.
pub fn wrapped(text: &str, width: usize) -> Vec<String> {
    let mut lines = vec![String::new()];
    for paragraph in text.lines() {
        let mut line = String::new();
        for word in one_line(&paragraph.replace('\t', "  ")).split_inclusive(' ') {
            let needs = word.trim_end().width();
            if needs <= width && line.width() + needs > width {
                lines.push(std::mem::take(&mut line));
            }
            for letter in word.chars() {
                line.push(letter);
                if needs > width && letter != ' ' && line.width() > width {
                    line.pop();
                    lines.push(std::mem::replace(&mut line, letter.into()));
                }
            }
        }
        lines.push(line);
    }
    lines.split_off(usize::from(lines.len() > 1))
}

#[cfg(test)]
mod tests {
    use super::wrapped;

    #[test]
    fn text_wraps_between_words_and_by_cells() {
        assert_eq!(wrapped("one two three\n\nfour", 7), ["one two ", "three", "", "four"]);
        assert_eq!(wrapped("日本語のテスト", 7), ["日本語", "のテス", "ト"]);
        assert_eq!(wrapped("a\x1b[2J", 20), [r"a\u{1b}[2J"]);
        assert_eq!(wrapped("", 5), [""]);
    }
}
