//! Commands for the user to copy. They work from any folder, on the files that this one was given.

use crate::model::text::shell_word;

pub struct Flag {
    pub name: String,
    pub value: Option<String>,
    /// It says where the files are, and is no rule.
    pub is_place: bool,
}

/// With the flags that this process was given.
pub struct Commands(pub Vec<Flag>);

impl Commands {
    /// `clean` with all of them, but for those that `added` gives anew.
    pub fn clean(&self, added: &str) -> String {
        self.line("clean", |flag| !added.split(' ').any(|word| word == flag.name))
    }

    /// Any other command, which takes no rules.
    pub fn other(&self, words: &str) -> String {
        self.line(words, |flag| flag.is_place && flag.name != "--homes")
    }

    fn line(&self, words: &str, is_kept: impl Fn(&Flag) -> bool) -> String {
        let kept = self.0.iter().filter(|flag| is_kept(flag));
        kept.fold(format!("opencode-janitor {words}"), |line, Flag { name, value, .. }| match value {
            Some(value) if value.starts_with('-') => format!("{line} {name}={}", shell_word(value)),
            Some(value) => format!("{line} {name} {}", shell_word(value)),
            None => format!("{line} {name}"),
        })
    }
}
