//! The one question that `init` asks.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::units::Size;
use crate::ui::cli::{paths, rules};
use crate::ui::report::paragraph;
use crate::ui::wording::tr;

#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    Budget(Size),
    ArchiveDir(PathBuf),
}

/// Asks on the terminal until the answer is understood. The end of the input is a no.
pub fn ask(exists: bool, home: Option<&Path>) -> Result<Answer> {
    let mut terminal = std::io::stderr();
    write!(terminal, "\n{}", paragraph("", &tr!("init-choices")))?;
    loop {
        write!(terminal, "{} {} ", tr!("init-question", exists), tr!("init-prompt"))?;
        let mut line = String::new();
        std::io::stdin().read_line(&mut line)?;
        match understand(line.trim(), home) {
            Some(answer) => {
                writeln!(terminal)?;
                return Ok(answer);
            }
            None => writeln!(terminal, "{}", tr!("init-not-understood"))?,
        }
    }
}

fn understand(typed: &str, home: Option<&Path>) -> Option<Answer> {
    let word = typed.to_lowercase();
    if tr!("confirmation-yes").split(' ').any(|yes| yes == word) {
        return Some(Answer::Yes);
    }
    if matches!(word.as_str(), "" | "n" | "no" | "q") {
        return Some(Answer::No);
    }
    if let Ok(budget) = rules::parse_budget(typed) {
        return Some(Answer::Budget(budget));
    }
    // A file manager puts quotes around a folder that is dragged into the terminal.
    let path = paths::expand_tilde(typed.trim_matches(['"', '\'']).into(), home.map(Path::to_owned)).ok()?;
    // Any mistyped word would pass for a relative path.
    path.is_absolute().then_some(Answer::ArchiveDir(path))
}
