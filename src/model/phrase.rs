//! Words that may go both to a person and into a record.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use serde::{Deserialize, Serialize};

/// Some words in English and, if the user reads another language, in that language too.
///
/// It is displayed, compared and stored in English, so a translation never gets into JSON, a log or the journal by
/// accident. A report asks for the translation with [`Self::local`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Phrase {
    english: String,
    #[serde(skip)]
    translation: Option<Box<str>>,
}

impl Phrase {
    pub fn translated(english: String, translation: String) -> Self {
        let translation = (translation != english).then(|| translation.into());
        Self { english, translation }
    }

    /// The words in the user's language.
    pub fn local(&self) -> &str {
        self.translation.as_deref().unwrap_or(&self.english)
    }

    /// Applies the same change to the words in each language.
    pub fn map(&self, change: impl Fn(&str) -> String) -> Self {
        Self::translated(change(&self.english), change(self.local()))
    }

    /// The phrases one after another. The separator must be punctuation, because it is not translated.
    pub fn join(phrases: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let phrases: Vec<Self> = phrases.into_iter().collect();
        let english: Vec<&str> = phrases.iter().map(Deref::deref).collect();
        let local: Vec<&str> = phrases.iter().map(Self::local).collect();
        Self::translated(english.join(separator), local.join(separator))
    }
}

/// `{}` is English, and `{:#}` is the user's language. The flag is the only way to ask a link of an `anyhow` chain for
/// its translation, because the chain hides the link's type.
impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if f.alternate() { self.local() } else { &self.english })
    }
}

impl Deref for Phrase {
    type Target = str;

    fn deref(&self) -> &str {
        &self.english
    }
}

/// Words that are the same in every language.
impl From<String> for Phrase {
    fn from(english: String) -> Self {
        Self { english, translation: None }
    }
}

impl From<&str> for Phrase {
    fn from(english: &str) -> Self {
        english.to_owned().into()
    }
}

impl From<&String> for Phrase {
    fn from(english: &String) -> Self {
        english.clone().into()
    }
}

impl From<&Phrase> for Phrase {
    fn from(phrase: &Phrase) -> Self {
        phrase.clone()
    }
}

impl From<Phrase> for String {
    fn from(phrase: Phrase) -> Self {
        phrase.english
    }
}

impl PartialEq for Phrase {
    fn eq(&self, other: &Self) -> bool {
        self.english == other.english
    }
}

impl Eq for Phrase {}

impl Hash for Phrase {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.english.hash(state);
    }
}

impl PartialOrd for Phrase {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Phrase {
    fn cmp(&self, other: &Self) -> Ordering {
        self.english.cmp(&other.english)
    }
}
