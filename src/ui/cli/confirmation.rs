//! Asks the user before a command changes what they have named.

use std::io::{IsTerminal, Write};

use anyhow::{Result, ensure};

use crate::ui::report;
use crate::ui::wording::usage;

/// Shows `affected`, asks `question`, and returns whether the user agreed.
///
/// Without a terminal it fails, and says that "nothing was" `participle`, which is a word such as "deleted".
pub fn is_given(affected: &impl std::fmt::Display, question: &str, participle: &str) -> Result<bool> {
    writeln!(std::io::stderr(), "{affected}")?;
    ensure!(
        std::io::stdin().is_terminal(),
        usage(format!("nothing was {participle}: there is no terminal to ask on, so add --yes"))
    );
    write!(std::io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    let agrees = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    if !agrees {
        report::say("Nothing was changed.");
    }
    Ok(agrees)
}
