//! Asks the user before a command changes what they have named.

use std::io::{IsTerminal, Write};

use anyhow::{Result, ensure};

use crate::model::Phrase;
use crate::ui::report;
use crate::ui::wording::{phrase, tr, usage};

/// Shows `affected`, asks `question`, and returns whether the user agreed.
///
/// Without a terminal it fails. The error starts with `nothing_done`, a clause such as "nothing was deleted".
pub fn is_given(affected: &impl std::fmt::Display, question: &str, nothing_done: Phrase) -> Result<bool> {
    writeln!(std::io::stderr(), "{affected}")?;
    ensure!(std::io::stdin().is_terminal(), usage(phrase!("confirmation-no-terminal", nothing_done)));
    write!(std::io::stderr(), "{question} {} ", tr!("confirmation-choices"))?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    let answer = answer.trim().to_lowercase();
    let agrees = tr!("confirmation-yes").split(' ').any(|yes| yes == answer);
    if !agrees {
        report::say(phrase!("confirmation-declined"));
    }
    Ok(agrees)
}
