//! Asking before a change that the user has named.

use std::io::{IsTerminal, Write};

use anyhow::{Result, ensure};

use crate::model::usage;
use crate::ui::report;

/// Shows `what` and asks. `done` says what has not happened, as in "deleted".
pub fn is_given(what: &impl std::fmt::Display, question: &str, done: &str) -> Result<bool> {
    writeln!(std::io::stderr(), "{what}")?;
    ensure!(
        std::io::stdin().is_terminal(),
        usage(format!("nothing was {done}: there is no terminal to ask on, so add --yes"))
    );
    write!(std::io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    let is_given = ["y", "yes"].contains(&answer.trim().to_lowercase().as_str());
    if !is_given {
        report::say("Nothing was changed.");
    }
    Ok(is_given)
}
