//! `pick`: lets the user choose on a screen what goes.

use std::io::{IsTerminal, stdin, stdout};

use anyhow::{Result, anyhow};
use clap::Args;
use clap::builder::BoolishValueParser;

use super::{DryRun, Exit, Options, status_after_signal};
use crate::model::{Level, Mode, Outcome, Problem};
use crate::ui::pick::{self, Finished};
use crate::ui::report;
use crate::ui::wording::{phrase, text, tr, usage, usage_refusal};

#[derive(Args)]
pub struct Pick {
    /// Follow the rules for a running agent even if none is seen
    #[arg(long, env = "JANITOR_LIVE", value_parser = BoolishValueParser::new())]
    live: bool,
    #[command(flatten)]
    preview: DryRun,
    #[command(flatten)]
    rules: super::RuleFlags,
}

impl Pick {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        if self.preview.dry_run {
            return Err(usage(phrase!("pick-command-no-dry-run")));
        }
        if !has_terminal() {
            let problem = Problem::from(text!("pick-command-no-terminal"));
            return Err(anyhow!(problem).context(usage_refusal(phrase!("pick-command-needs-terminal"))));
        }
        let janitor = options.janitor()?;
        let policy = self.rules.policy(Mode { live: self.live, ..Mode::default() }, options)?;
        let visit = pick::run(&janitor, policy)?;

        // The screen is gone by now. What was done, and how to undo it, should still be there to read.
        let mut exits = Vec::new();
        for finished in &visit.results {
            exits.push(print_result(finished)?);
        }
        // A signal closes the screen at once, even in the middle of a job, which then has no result to print.
        if visit.was_writing {
            report::say(phrase!("pick-command-stopped"));
        } else if exits.is_empty() {
            report::say(phrase!("pick-command-nothing-changed"));
        }
        if let Some(signal) = visit.signal {
            // The screen has caught the signal, but a script should still see the status of a process that it ended.
            std::process::exit(status_after_signal(signal));
        }
        if exits.contains(&Exit::Failed) {
            return Ok(Exit::Failed);
        }
        // Work that had to wait may have been done at a later try, so the last status counts.
        Ok(exits.last().copied().unwrap_or(Exit::Done))
    }
}

fn has_terminal() -> bool {
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    stdin().is_terminal() && stdout().is_terminal() && !is_dumb
}

/// Prints what one piece of work did, and returns the exit status that it would have had as a command.
fn print_result(finished: &Finished) -> Result<Exit> {
    match finished {
        Finished::Cleaned(pass) => {
            report::print(&format!("{}\n", report::pass::summary(pass).local()))?;
            if let Some(run) = &pass.run
                && pass.is_restorable()
            {
                report::print(&(tr!("pick-command-bring-back", run) + "\n"))?;
            }
            report::pass::say_problems(pass.outcomes(), &pass.notices);
            Ok(Exit::of(pass.outcomes(), &pass.notices))
        }
        Finished::Restored(restoration) => {
            let outcomes = restoration.sessions.iter().map(|(_, outcome)| outcome);
            let restored = outcomes.clone().filter(|outcome| **outcome == Outcome::Done).count();
            report::print(&(tr!("pick-command-restored", restored) + "\n"))?;
            report::pass::say_problems(outcomes.clone(), &restoration.notices);
            Ok(Exit::of(outcomes, &restoration.notices))
        }
        Finished::Failed(problem) => {
            report::say_problem(Level::Error, problem);
            Ok(Exit::Failed)
        }
    }
}
