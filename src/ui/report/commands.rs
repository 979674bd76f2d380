//! Builds command lines for the user to copy.
//!
//! They repeat the flags of this process, so that they act on the same files from any working directory.

use crate::model::text::shell_word;

/// A flag that this process was given.
pub struct Flag {
    /// The name with its dashes, such as `--home`.
    pub name: String,
    pub value: Option<String>,
    /// Whether the flag says where the files are, as opposed to what to clean.
    pub is_place: bool,
}

/// The flags of this process, from which command lines are built.
pub struct Commands(pub Vec<Flag>);

impl Commands {
    /// A `clean` command with all flags except those in `added`, which the caller appends with their new values.
    pub fn clean(&self, added: &str) -> String {
        let is_replaced = |flag: &Flag| added.split(' ').any(|word| word == flag.name);
        command_line("clean", self.0.iter().filter(|flag| !is_replaced(flag)))
    }

    /// A `scan` of one of many homes, with the rules of this one. Other places are left out, because each of many homes
    /// has its own.
    pub fn scan_of(&self, home: &str) -> String {
        let rules = self.0.iter().filter(|flag| !flag.is_place || flag.name == "--policy");
        command_line(&format!("scan --home {}", shell_word(home)), rules)
    }

    /// Any command but `clean`. It takes no rules, so it gets only the flags that lead to this one home.
    pub fn other(&self, arguments: &str) -> String {
        command_line(arguments, self.0.iter().filter(|flag| flag.is_place && flag.name != "--homes"))
    }
}

fn command_line<'a>(arguments: &str, flags: impl Iterator<Item = &'a Flag>) -> String {
    let mut line = format!("opencode-janitor {arguments}");
    for flag in flags {
        line.push(' ');
        line += &flag.name;
        if let Some(value) = &flag.value {
            // As a word of its own, a value that starts with a dash would be taken for a flag.
            line.push(if value.starts_with('-') { '=' } else { ' ' });
            line += &shell_word(value);
        }
    }
    line
}
