//! `relocate`: makes sessions follow a project folder that has moved.

use anyhow::{Result, bail, ensure};
use clap::Args;

use super::{DryRun, Exit, Options, confirmation};
use crate::agents::opencode::projects::folders;
use crate::engine::{Pass, relocate};
use crate::model::{Problem, Relocation};
use crate::sys::Home;
use crate::ui::report::{self, paragraph, session_line};
use crate::ui::wording::{phrase, text, tr, usage};

#[derive(Args)]
pub struct Relocate {
    /// The folder as OpenCode has it on record; everything below it moves too
    #[arg(value_parser = parse_folder)]
    old: String,
    /// The folder as OpenCode sees it now, which need not exist here; OLD again gives its sessions the project that it has now
    #[arg(value_parser = parse_folder)]
    new: String,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    preview: DryRun,
}

/// The path may be one of another machine, even of another system, so it is treated only as text.
fn parse_folder(typed: &str) -> Result<String, &'static str> {
    const SEPARATORS: [char; 2] = ['/', '\\'];
    let folder = typed.trim_end_matches(SEPARATORS);
    let has_dots = folder.split(SEPARATORS).any(|step| step == "." || step == "..");
    if !folders::is_absolute(folder) || has_dots {
        return Err("give the whole path of a folder below the root, without . or ..");
    }
    Ok(folder.into())
}

impl Relocate {
    pub fn execute(self, options: &Options) -> Result<Exit> {
        let janitor = options.janitor()?;
        options.require_usable_file()?;
        report::say_notices(&janitor.overlooked_databases());

        let relocation = Relocation { old: self.old, new: self.new };
        let preview = relocate::preview(&janitor, &relocation)?;
        if preview.actions.is_empty() {
            // Naming one folder twice makes sense only where its project has changed.
            ensure!(relocation.old != relocation.new, usage(phrase!("relocate-same-folder")));
            let problem = text!("relocate-nothing-there", folder = relocation.old);
            bail!(Problem::from(problem));
        }
        if self.preview.dry_run {
            return present(&preview, &relocation, &janitor.home, options);
        }

        if !self.yes {
            report::say_notices(&preview.notices);
            let Moves { sessions, projects } = count_moves(&preview);
            let question = tr!("relocate-question", sessions, projects);
            if !confirmation::is_given(&list_moves(&preview, &relocation), &question, phrase!("relocate-nothing-done"))?
            {
                return Ok(Exit::Done);
            }
        }
        let mut pass = relocate::carry_out(&janitor, &relocation, &preview.actions)?;
        // What came with the question is not said again. It stays in the document, because a script reads only that.
        if !self.yes && !options.json {
            pass.notices.retain(|notice| !preview.notices.contains(notice));
        }
        present(&pass, &relocation, &janitor.home, options)
    }
}

/// Prints the report, and returns the exit status.
fn present(pass: &Pass, relocation: &Relocation, home: &Home, options: &Options) -> Result<Exit> {
    if options.json {
        report::print_json(report::pass::document(pass, home))?;
    } else {
        report::print(&format!("{}\n{}", list_moves(pass, relocation), summary(pass, options)))?;
    }
    report::pass::say_problems(pass.outcomes(), &pass.notices);
    Ok(Exit::of(pass.outcomes(), &pass.notices))
}

fn summary(pass: &Pass, options: &Options) -> String {
    let Moves { sessions, projects } = count_moves(pass);
    let Some(run) = &pass.run else { return tr!("relocate-would-move", sessions, projects) + "\n" };
    if !pass.is_restorable() {
        return tr!("relocate-nothing-moved") + "\n";
    }
    let moved = tr!("relocate-moved", sessions, projects);
    let way_back = tr!("relocate-way-back", run, locations = options.locations());
    format!("{}{moved}\n{way_back}\n", by_agent(pass))
}

/// A line for each agent, unless everything has moved.
fn by_agent(pass: &Pass) -> String {
    let mut text = String::new();
    if pass.actions.iter().all(|action| action.counts()) {
        return text;
    }
    for actions in pass.actions.chunk_by(|a, b| a.agent == b.agent) {
        let agent = actions[0].agent;
        let left = actions.iter().filter(|action| !action.counts()).count();
        text += &match left {
            0 => tr!("relocate-none-left", agent),
            _ => tr!("relocate-left", agent, left, total = actions.len()),
        };
        text.push('\n');
    }
    text
}

fn list_moves(pass: &Pass, relocation: &Relocation) -> String {
    let mut text = paragraph("", &tr!("relocate-from-to", old = relocation.old, new = relocation.new));
    for action in &pass.actions {
        let Some(content) = action.content() else { continue };
        text += &session_line(&content.session.id, &content.session.title);
        if let Some(reason) = action.outcome.obstacle() {
            text += &paragraph("    ", &tr!("relocate-not-moved", reason));
        }
    }
    text
}

/// How much moves.
#[derive(Default)]
struct Moves {
    sessions: usize,
    projects: usize,
}

fn count_moves(pass: &Pass) -> Moves {
    let mut moves = Moves::default();
    for content in pass.actions.iter().filter(|action| action.counts()).filter_map(|action| action.content()) {
        // The action for a project describes it as a session whose id is that of the project.
        if content.session.id == content.session.project_id {
            moves.projects += 1;
        } else {
            moves.sessions += 1;
        }
    }
    moves
}
