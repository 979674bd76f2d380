//! Regular expressions that match a word with any accents or none, whether they are composed or combining.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use unicode_normalization::char::decompose_canonical;

/// The combining accents of Latin, Greek and Cyrillic. The marks of other scripts tell different words apart.
const ACCENTS: RangeInclusive<char> = '\u{300}'..='\u{36f}';
/// Every letter that is composed with such an accent lies in this range.
const ACCENTED_LETTERS: RangeInclusive<char> = '\u{c0}'..='\u{1fff}';
/// Unicode does not take these apart, but people type them without the stroke.
const STROKED_LETTERS: [(char, char); 6] = [('Ł', 'L'), ('ł', 'l'), ('Ø', 'O'), ('ø', 'o'), ('Đ', 'D'), ('đ', 'd')];

/// For each plain letter, its accented forms.
static FORMS: LazyLock<BTreeMap<char, String>> = LazyLock::new(|| {
    let mut forms: BTreeMap<char, String> = BTreeMap::new();
    for letter in ACCENTED_LETTERS {
        let plain = without_accents(letter);
        if plain != letter {
            forms.entry(plain).or_default().push(letter);
        }
    }
    // The lower case of this Turkish letter is the plain `i`, which the case folding of a pattern does not know.
    forms.entry('i').or_default().push('İ');
    forms
});

/// A regular expression for exactly this word, apart from its accents.
pub fn pattern_ignoring_accents(word: &str) -> String {
    let mut pattern = String::new();
    for (position, character) in word.chars().enumerate() {
        // An accent with no letter before it stays, so that the pattern is never empty.
        if ACCENTS.contains(&character) && position > 0 {
            continue;
        }
        let plain = without_accents(character);
        match FORMS.get(&plain) {
            Some(forms) if plain.is_alphabetic() => pattern += &format!("[{plain}{forms}]"),
            _ => pattern += &regex::escape(&character.to_string()),
        }
        if plain.is_alphabetic() {
            pattern += &format!("[{}-{}]*", ACCENTS.start(), ACCENTS.end());
        }
    }
    pattern
}

/// The word as a text without accents has it.
pub fn plain_spelling(word: &str) -> String {
    word.chars().filter(|character| !ACCENTS.contains(character)).map(without_accents).collect()
}

fn without_accents(letter: char) -> char {
    if let Some(&(_, plain)) = STROKED_LETTERS.iter().find(|(stroked, _)| *stroked == letter) {
        return plain;
    }
    let mut pieces = Vec::new();
    decompose_canonical(letter, |piece| pieces.push(piece));
    match pieces.as_slice() {
        [plain, marks @ ..] if marks.iter().all(|mark| ACCENTS.contains(mark)) => *plain,
        _ => letter,
    }
}

#[cfg(test)]
mod tests {
    use regex::RegexBuilder;

    fn matches_whole(word: &str, text: &str) -> bool {
        let pattern = format!("^{}$", super::pattern_ignoring_accents(word));
        RegexBuilder::new(&pattern).case_insensitive(true).build().unwrap().is_match(text)
    }

    #[test]
    fn each_spelling_of_a_word_matches_every_other() {
        for spellings in [
            ["sesión", "SESION", "sesio\u{301}n"],
            ["Việt", "viet", "vie\u{323}\u{302}t"],
            ["οδός", "ΟΔΟΣ", "οδος"],
            ["Łódź", "lodz", "LODZ"],
            ["İzmir", "izmir", "IZMIR"],
        ] {
            for word in spellings {
                for text in spellings {
                    assert!(matches_whole(word, text), "{word} in {text}");
                }
            }
        }
    }

    #[test]
    fn other_marks_and_signs_count() {
        for (word, text) in [("が", "か"), ("한", "하"), ("a.b", "axb"), ("≠", "="), ("\u{301}", "")] {
            assert!(matches_whole(word, word) && !matches_whole(word, text), "{word} in {text}");
        }
    }
}
