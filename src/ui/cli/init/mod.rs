//! `init`: proposes a policy that keeps a home within a budget, asks, and writes it. It removes nothing.

mod destination;
mod given;
mod next_step;
mod policy_text;
mod question;

use std::collections::BTreeSet;
use std::io::{IsTerminal, Write};

use anyhow::{Result, bail, ensure};
use clap::{Arg, Args};
use serde_json::json;

use self::destination::Destination;
use self::next_step::NextStep;
use self::policy_text::Setting;
use self::question::Answer;
use super::settings::{Invocation, key_of};
use super::{DryRun, Exit, Options, RuleFlags};
use crate::engine::Janitor;
use crate::engine::budget::Study;
use crate::model::text::{lines, one_line};
use crate::model::{Level, Notice, Problem, Rules};
use crate::sys::Saved;
use crate::ui::report::init::Offer;
use crate::ui::report::{self, paragraph};
use crate::ui::wording::{Language, phrase, text, tr, usage};

const AFTER_HELP: &str =
    "Any rule of `clean`, such as --snapshots enable or --keep-title, goes into the policy as it is given.";

#[derive(Args)]
#[command(mut_args = keep_help_short, after_help = AFTER_HELP)]
pub struct Init {
    /// Write the policy without asking, unless there is one already
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    preview: DryRun,
    #[command(flatten)]
    rules: RuleFlags,
}

/// Of the rules, the help shows only the budget.
fn keep_help_short(arg: Arg) -> Arg {
    if key_of(&arg) == "budget" {
        let help = "The size for the agent's files and the archive together [default: one that leaves room to grow]";
        return arg.help(help).help_heading(None);
    }
    let is_rule = arg.get_help_heading().is_some();
    arg.hide(is_rule)
}

/// A proposal, with the text of its policy file.
struct Draft<'a> {
    offer: Offer<'a>,
    policy: String,
}

/// What stays the same while the user tries out budgets and folders.
struct Interview<'a> {
    init: &'a Init,
    options: &'a Options,
    destination: Destination,
    users_rules: Rules,
    /// The rules that were given as flags or variables.
    given: Vec<Setting>,
    /// The keys that the file or those flags have settled.
    settled: BTreeSet<String>,
}

impl Init {
    pub fn execute(self, options: &Options, invocation: &Invocation) -> Result<Exit> {
        if options.json {
            // The document quotes the policy file with its comments, and JSON is always in English.
            Language::English.speak();
        }
        options.require_usable_file()?;
        // An unknown key may be a mistyped protection, and would hold the new rules back.
        ensure!(options.file_problems.doubts.is_empty(), Problem::from(text!("init-mend-first")));
        let janitor = options.janitor()?;
        let destination = Destination::find(options, &janitor)?;
        let users_rules = Rules::from(self.rules.clone());
        let given = given::settings(invocation, &users_rules, &janitor.home);
        let mut settled = policy_text::settled_keys(&destination.existing)?;
        settled.extend(given.iter().map(|setting| setting.key.clone()));

        let names_archive = invocation.given_flags().any(|given| key_of(given.arg) == "archive-dir");
        Interview { init: &self, options, destination, users_rules, given, settled }.hold(janitor, names_archive)
    }
}

impl Interview<'_> {
    /// Makes proposals until the user takes or declines one. `names_archive` says whether they name the archive's folder.
    fn hold(&self, mut janitor: Janitor, mut names_archive: bool) -> Result<Exit> {
        let mut budget = self.users_rules.budget;
        if names_archive {
            self.require_usable_archive(&janitor)?;
        }
        let mut study = self.study(&janitor)?;
        loop {
            let proposal = study.propose(budget.unwrap_or_else(|| study.fitting_budget()));
            let offer = Offer { janitor: &janitor, study: &study, proposal, is_budget_given: budget.is_some() };
            let draft = self.draft(offer, names_archive)?;
            self.show(&draft)?;
            if self.init.preview.dry_run {
                return self.conclude(&draft, None);
            }
            if draft.policy == self.destination.existing && !self.asks() {
                return self.accept(&draft);
            }
            match self.answer(&janitor)? {
                Answer::Yes => return self.accept(&draft),
                Answer::No => {
                    report::say(phrase!("init-declined"));
                    return self.conclude(&draft, None);
                }
                Answer::Budget(other) => budget = Some(other),
                Answer::ArchiveDir(folder) => {
                    let moved = Janitor::new(janitor.home.clone(), Some(folder), janitor.selection.clone());
                    if let Err(error) = self.require_usable_archive(&moved) {
                        report::say_notices(&[Notice::error(&error)]);
                        continue;
                    }
                    janitor = moved;
                    names_archive = true;
                    study = self.study(&janitor)?;
                }
            }
        }
    }

    /// Finds now what would make a pass fail to archive later, when nobody is looking.
    fn require_usable_archive(&self, janitor: &Janitor) -> Result<()> {
        let folder = janitor.archive.folder();
        janitor.require_no_foreign_links()?;
        janitor.require_lasting(Saved::Archive, folder)?;
        self.destination.require_may_name(folder, janitor)?;
        let nearest = folder.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(folder);
        ensure!(nearest.is_dir(), Problem::from(text!("init-no-folder", path = nearest)));
        Ok(())
    }

    fn study(&self, janitor: &Janitor) -> Result<Study> {
        let study = Study::take(janitor, self.users_rules.clone(), self.settled.clone());
        let mut notices = study.notices();
        notices.retain(|notice| notice.level != Level::Note);
        report::say_notices(&notices);
        if notices.iter().any(|notice| notice.level == Level::Error) {
            bail!(Problem::from(text!("init-survey-failed")));
        }
        ensure!(!study.has_unread_database(), Problem::from(text!("init-database-is-unread")));
        Ok(study)
    }

    fn draft<'a>(&self, offer: Offer<'a>, names_archive: bool) -> Result<Draft<'a>> {
        let mut settings = policy_text::settings_for(&offer.proposal.rules);
        settings.retain(|setting| !self.settled.contains(&setting.key));
        settings.extend(self.given.iter().cloned());
        if names_archive {
            settings.push(given::archive_dir(offer.janitor.archive.folder(), &offer.janitor.home));
        }
        let policy = policy_text::compose(&self.destination.existing, &settings)?;
        Ok(Draft { offer, policy })
    }

    fn show(&self, draft: &Draft) -> Result<()> {
        let file = &self.destination.path;
        let mut text = draft.offer.text();
        if !self.destination.has_policy() {
            if self.init.preview.dry_run {
                text += &format!("\n{}\n{}", paragraph("", &tr!("init-would-write", file)), lines(&draft.policy));
            }
        } else if draft.policy != self.destination.existing {
            let changes = policy_text::changes(&self.destination.existing, &draft.policy)?;
            text += &format!("\n{}", report::init::changes(file, &changes));
        }
        if !self.options.json {
            report::print(&text)?;
        } else if self.asks() {
            write!(std::io::stderr(), "{text}")?;
        }
        report::say_notices(&draft.offer.warnings());
        Ok(())
    }

    fn asks(&self) -> bool {
        !self.init.yes && !self.init.preview.dry_run && std::io::stdin().is_terminal()
    }

    fn answer(&self, janitor: &Janitor) -> Result<Answer> {
        if self.asks() {
            return question::ask(self.destination.has_policy(), janitor.home.dir.as_deref());
        }
        ensure!(!self.destination.has_policy(), Problem::from(text!("init-has-policy", file = self.destination.path)));
        ensure!(self.init.yes, usage(phrase!("init-no-terminal")));
        Ok(Answer::Yes)
    }

    fn accept(&self, draft: &Draft) -> Result<Exit> {
        let file = &self.destination.path;
        let outcome = if draft.policy == self.destination.existing {
            tr!("init-unchanged", file)
        } else {
            self.destination.write(&draft.policy)?;
            tr!("init-written", file)
        };
        let next_step = NextStep::find(self.options, draft.offer.janitor);
        if !self.options.json {
            // The question has ended with an empty line.
            let gap = if self.asks() { "" } else { "\n" };
            let sentence = paragraph("", &next_step.sentence);
            report::print(&format!("{gap}{}\n{sentence}\n{}", one_line(&outcome), lines(&next_step.lines)))?;
        }
        self.conclude(draft, Some(next_step))
    }

    /// Prints the document of `--json`. There is a next step only if the policy is in effect.
    fn conclude(&self, draft: &Draft, next_step: Option<NextStep>) -> Result<Exit> {
        if self.options.json {
            let mut document = draft.offer.document();
            document["ok"] = json!(true);
            document["dry_run"] = json!(self.init.preview.dry_run);
            document["file"] = json!(self.destination.path.to_string_lossy());
            document["policy"] = json!(draft.policy);
            document["written"] = json!(next_step.is_some() && draft.policy != self.destination.existing);
            document["next"] = json!(next_step.as_ref().map(|step| step.lines.trim()));
            document["notices"] = json!(draft.offer.warnings());
            report::print_json(document)?;
        }
        Ok(Exit::Done)
    }
}
