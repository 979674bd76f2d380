//! `relocate`: sessions follow a project folder that has moved.

use anyhow::{Result, bail, ensure};
use clap::Args;

use super::{DryRun, Exit, Options, confirmation};
use crate::engine::{Pass, relocate};
use crate::model::text::counted;
use crate::model::{Problem, Relocation, usage};
use crate::ui::report::{self, paragraph, session_line};

#[derive(Args)]
pub struct Relocate {
    /// The folder as OpenCode has it on record; everything below it moves too
    #[arg(value_parser = folder)]
    old: String,
    /// The folder as OpenCode sees it now, which need not exist here
    #[arg(value_parser = folder)]
    new: String,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    preview: DryRun,
}

/// The path may be another machine's, so it is only text here.
fn folder(typed: &str) -> Result<String, &'static str> {
    let folder = typed.trim_end_matches(['/', '\\']);
    let is_absolute = folder.starts_with(['/', '\\']) || matches!(folder.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    match is_absolute && !folder.split(['/', '\\']).any(|step| step == "." || step == "..") {
        true => Ok(folder.into()),
        false => Err("give the whole path of a folder below the root, without . or .."),
    }
}

impl Relocate {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        ensure!(self.old != self.new, usage("the old and the new folder are the same"));
        let (janitor, relocation) = (options.janitor()?, Relocation { old: self.old, new: self.new });
        options.require_usable_file()?;
        report::say_notices(&janitor.overlooked_databases());
        let mut pass = relocate::preview(&janitor, &relocation)?;
        if pass.actions.is_empty() {
            let what = format!("no session or project is in {}", relocation.old);
            bail!(
                Problem::new(what).hint("`doctor` names the folders that have moved, and `sessions --json` them all")
            );
        }
        if !self.preview.dry_run {
            let is_asked = !self.yes;
            if is_asked {
                report::say_notices(&pass.notices);
                if !confirmation::is_given(&list(&pass, &relocation), &format!("Move {}?", tally(&pass)), "moved")? {
                    return Ok(Exit::Done);
                }
            }
            let shown = pass;
            pass = relocate::carry_out(&janitor, &relocation, &shown.actions)?;
            pass.notices.retain(|notice| options.json || !is_asked || !shown.notices.contains(notice));
        }
        if options.json {
            report::print_json(report::pass::document(&pass, &janitor.home))?;
        } else {
            let end = match &pass.run {
                None => format!("Would move {}; nothing was changed.\n", tally(&pass)),
                Some(_) if !pass.is_restorable() => "Nothing was moved.\n".into(),
                Some(run) => format!(
                    "Moved {}.\nTo undo it: opencode-janitor restore --run {run}{}\n",
                    tally(&pass),
                    options.locations()
                ),
            };
            report::print(&format!("{}\n{end}", list(&pass, &relocation)))?;
        }
        report::pass::say_problems(pass.outcomes(), &pass.notices);
        Ok(Exit::of(pass.outcomes(), &pass.notices))
    }
}

fn list(pass: &Pass, Relocation { old, new }: &Relocation) -> String {
    let mut text = paragraph("", &format!("From {old} to {new}:"));
    for (action, moved) in pass.actions.iter().filter_map(|action| Some((action, &action.content()?.session))) {
        text += &session_line(&moved.id, &moved.title);
        text.extend(action.outcome.detail().map(|why| paragraph("    ", &format!("Not moved: {why}"))));
    }
    text
}

fn tally(pass: &Pass) -> String {
    let moved = pass.actions.iter().filter(|action| action.counts()).filter_map(|action| action.content());
    let (projects, sessions): (Vec<_>, Vec<_>) = moved.partition(|it| it.session.id == it.session.project_id);
    format!("{} and {}", counted(sessions.len(), "session"), counted(projects.len(), "project"))
}
