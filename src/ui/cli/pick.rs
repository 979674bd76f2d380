//! `pick`: choose what goes, on a screen.

use std::io::{IsTerminal, stdin, stdout};

use anyhow::{Result, anyhow};
use clap::Args;
use clap::builder::BoolishValueParser;

use super::{DryRun, Exit, Options};
use crate::model::text::counted;
use crate::model::{Level, Mode, Outcome, Problem, Refusal};
use crate::ui::pick::{self, Finished};
use crate::ui::report;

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
            return Err(crate::model::usage(
                "`pick` has no dry run, and writes nothing until you confirm; unset --dry-run or JANITOR_DRY_RUN",
            ));
        }
        if !stdin().is_terminal()
            || !stdout().is_terminal()
            || std::env::var_os("TERM").is_some_and(|term| term == "dumb")
        {
            let problem = Problem::new("there is none here")
                .hint("add -it to `docker run`; or list with `sessions`, and remove with `delete SESSION`");
            return Err(anyhow!(problem).context(Refusal::Usage("`pick` needs a terminal".into())));
        }
        let visit =
            pick::run(&options.janitor()?, self.rules.policy(Mode { live: self.live, ..Mode::default() }, options)?)?;
        // The screen is gone by now, and the way back should outlast it.
        let exits: Vec<Exit> = visit.results.iter().map(recount).collect::<Result<_>>()?;
        if visit.was_writing {
            report::say("Stopped midway. Nothing is lost: `history` shows how far it came.");
        } else if exits.is_empty() {
            report::say("Nothing was changed.");
        }
        if let Some(signal) = visit.signal {
            std::process::exit(128 + signal);
        }
        Ok(if exits.contains(&Exit::Failed) { Exit::Failed } else { exits.last().copied().unwrap_or(Exit::Done) })
    }
}

fn recount(finished: &Finished) -> Result<Exit> {
    let (outcomes, notices): (Vec<&Outcome>, _) = match finished {
        Finished::Cleaned(pass) => {
            report::print(&format!("{}\n", report::pass::summary(pass)))?;
            if let Some(run) = pass.run.as_ref().filter(|_| pass.is_restorable()) {
                report::print(&format!("To bring it back: opencode-janitor restore --run {run}\n"))?;
            }
            (pass.outcomes().collect(), &pass.notices)
        }
        Finished::Restored(restoration) => {
            let outcomes: Vec<_> = restoration.sessions.iter().map(|(_, outcome)| outcome).collect();
            let restored = outcomes.iter().filter(|outcome| ***outcome == Outcome::Done).count();
            report::print(&format!("Restored {}.\n", counted(restored, "session")))?;
            (outcomes, &restoration.notices)
        }
        Finished::Failed(problem) => {
            report::say_problem(Level::Error, problem);
            return Ok(Exit::Failed);
        }
    };
    report::pass::say_problems(outcomes.iter().copied(), notices);
    Ok(Exit::of(outcomes, notices))
}
