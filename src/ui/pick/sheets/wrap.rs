//! Wraps text to the width of a sheet.

use textwrap::WordSeparator;
use textwrap::core::Word;
use textwrap::wrap_algorithms::wrap_first_fit;
use unicode_width::UnicodeWidthStr;

use crate::model::text::one_line;

/// Breaks text into lines of at most `width` cells, between words where possible. Control characters are escaped.
/// There is always at least one line.
pub fn wrapped(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.lines() {
        let paragraph = paragraph.replace('\t', "  ");
        let paragraph = one_line(&paragraph);
        let pieces = unbreakable_pieces(&paragraph, width);
        for line in wrap_first_fit(&pieces, &[width as f64]) {
            lines.push(line.iter().flat_map(|piece| [piece.word, piece.whitespace]).collect());
        }
    }
    if lines.is_empty() {
        lines.push(String::new());
    }
    lines
}

/// The words of a paragraph. A word that is too long for any line is split into its characters, so that it starts
/// right after the word before it. Chinese and Japanese sentences are such words.
fn unbreakable_pieces(paragraph: &str, width: usize) -> Vec<Word<'_>> {
    let mut pieces = Vec::new();
    for word in WordSeparator::AsciiSpace.find_words(paragraph) {
        if word.word.width() <= width {
            pieces.push(word);
        } else {
            pieces.extend(word.break_apart(1));
        }
    }
    // `textwrap` adds up single characters, and so takes an emoji such as ⚠️ for one cell. It is drawn in two, and
    // the end of its line would be cut off.
    for piece in &mut pieces {
        piece.width = piece.word.width();
    }
    pieces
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

    #[test]
    fn an_overlong_word_fills_the_line_before_it() {
        assert_eq!(wrapped("see 日本語のテスト", 8), ["see 日本", "語のテス", "ト"]);
    }

    #[test]
    fn an_emoji_counts_as_the_two_cells_that_it_is_drawn_in() {
        assert_eq!(wrapped("⚠\u{fe0f} slow", 6), ["⚠\u{fe0f} ", "slow"]);
    }
}
