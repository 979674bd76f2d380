//! Flags, and one file a command. Knows no storage.

mod backup;
mod child;
mod clean;
mod confirmation;
mod delete;
mod doctor;
mod erase;
mod export;
mod health;
mod history;
mod homes;
mod member;
mod mistakes;
mod monitoring;
mod options;
mod paths;
mod pick;
mod policy_file;
mod precedence;
mod project;
mod reading;
mod relocate;
mod restore;
mod rules;
mod run;
mod scan;
mod schedule;
mod search;
mod search_sources;
mod sessions;
mod show;
mod skills;
mod values;
mod variables;
mod watch;

use std::ops::ControlFlow;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use self::child::{Assignment, Role};
use self::options::{DryRun, Options};
use self::rules::RuleFlags;
use super::report;
use crate::model::{Level, Notice, Outcome, Refusal};

const AFTER_HELP: &str = "\
Examples:
  opencode-janitor scan                         see where the space is
  opencode-janitor clean                        free it; no conversation is removed
  opencode-janitor clean --older-than 90d       also archive old sessions
  opencode-janitor run -- opencode serve        clean, then start OpenCode

Exit status: 0 done, 1 something failed, 2 usage, 75 work was left because the agent is running.";

/// Keeps an OpenCode home small: prunes opencode.db, rotates logs and turns snapshots off, with a way back.
#[derive(Parser)]
#[command(name = "opencode-janitor", version, after_help = AFTER_HELP, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
enum Command {
    /// Show where the space is and what cleaning would free; changes nothing
    Scan(scan::Scan),
    /// Make one cleaning pass
    Clean(clean::Clean),
    /// Make one pass, then become CMD, whatever went wrong in the pass
    Run(run::Run),
    /// Clean on a schedule, also beside a running OpenCode
    Watch(watch::Watch),
    /// Succeed if the last pass of `watch` or `clean` is recent and went well
    Health(health::Health),
    /// Have the system's own timer make a live pass every day
    Schedule(schedule::Schedule),
    /// List sessions by name and size
    Sessions(sessions::Sessions),
    /// See sessions and other data on a screen, and choose what goes
    Pick(pick::Pick),
    /// Archive and delete sessions by id or title
    Delete(delete::Delete),
    /// Show what past passes did
    History(history::History),
    /// Bring back sessions, a whole pass, or a backup
    Restore(restore::Restore),
    /// Make a verified copy of each database now, also beside a running OpenCode
    Backup(backup::Backup),
    /// Take sessions out of the archive for good
    Erase(erase::Erase),
    /// Say what is wrong with this home, and how to mend it; changes nothing without --repair
    Doctor(doctor::Doctor),
    /// Make sessions follow a project folder that has moved
    Relocate(relocate::Relocate),
    /// Find text in conversations, also in what compaction or cleaning removed
    Search(search::Search),
    /// Read one conversation: its figures, its summaries or its messages
    Show(show::Show),
    /// Write sessions as files for OpenCode's import, or as Markdown
    Export(export::Export),
    /// List every agent's skills, and find the copies among them; changes nothing
    Skills,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

impl Command {
    fn homes(&self) -> Option<&homes::HomesFlag> {
        match self {
            Self::Scan(scan::Scan { homes, .. })
            | Self::Clean(clean::Clean { homes, .. })
            | Self::Watch(watch::Watch { homes, .. })
            | Self::Health(health::Health { homes, .. })
            | Self::Schedule(schedule::Schedule { homes, .. }) => Some(homes),
            _ => None,
        }
    }

    fn precedes_start(&self) -> bool {
        matches!(self, Self::Run(_) | Self::Clean(clean::Clean { best_effort: true, .. }))
    }

    /// The others say in their own reports what is wrong with the policy file.
    fn has_no_rules(&self) -> bool {
        !matches!(
            self,
            Self::Scan(_) | Self::Clean(_) | Self::Run(_) | Self::Watch(_) | Self::Pick(_) | Self::Delete(_)
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    AgentIsRunning = 75,
}

impl Exit {
    fn of<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>, notices: &[Notice]) -> Self {
        let mut exit =
            if notices.iter().any(|notice| notice.level == Level::Error) { Self::Failed } else { Self::Done };
        for outcome in outcomes {
            match outcome {
                Outcome::Failed(_) => exit = Self::Failed,
                Outcome::Deferred(_) if exit == Self::Done => exit = Self::AgentIsRunning,
                _ => {}
            }
        }
        exit
    }

    /// Says what went wrong, if anything did. With --json that is the document, unless there was one already.
    fn reporting(result: Result<Self>, options: &Options) -> Self {
        result.unwrap_or_else(|error| {
            let notices = [Notice::error(&error)];
            if options.json && !report::has_printed() {
                let _ = report::print_json(serde_json::json!({ "ok": false, "notices": notices }));
            }
            report::say_notices(&notices);
            match Refusal::behind(&error) {
                Some(Refusal::Usage(_)) => Self::Usage,
                Some(Refusal::Busy(_)) => Self::AgentIsRunning,
                _ => Self::Failed,
            }
        })
    }
}

/// Runs the command line.
pub fn main() -> ExitCode {
    crate::sys::set_own_sqlite_locks_apart();
    let assignment = Assignment::take();
    let member = assignment.as_ref().and_then(|assignment| assignment.home.as_deref()).map(Path::new);
    let given = match precedence::given(member) {
        Ok(given) => given,
        Err(error) => return mistakes::despite(&error, assignment),
    };
    let Cli { command, options } = match assignment.as_ref().zip(member) {
        Some((assignment, home)) => match member::start(given, assignment, home) {
            ControlFlow::Continue(cli) => cli,
            ControlFlow::Break(exit) => return ExitCode::from(exit as u8),
        },
        // Reading from the home may hang, so whoever guards a start leaves that to the child.
        None if given.command.precedes_start() && assignment.is_none() => given,
        None if matches!(given.command, Command::Completions { .. }) => given,
        None => precedence::with_file(given),
    };
    let precedes_start = command.precedes_start();
    if precedes_start {
        report::never_wait_for_a_reader();
    }
    report::logging::start(
        options.log_level(),
        precedes_start || options.verbose || matches!(command, Command::Watch(_)),
    );
    if assignment.is_none() {
        report::say_notices(&variables::misspelled(Cli::command));
    }
    if command.has_no_rules() {
        let failure = options
            .from_file
            .failure
            .iter()
            .filter(|_| !matches!(command, Command::Restore(_) | Command::Relocate(_) | Command::Erase(_)));
        report::say_all(failure.chain(&options.from_file.doubts).map(|problem| (Level::Warning, problem)));
    }
    if !matches!(command, Command::Watch(_) | Command::Pick(_)) && assignment.is_none() {
        // Without a handler the signals keep their default, which is right everywhere but in PID 1.
        let _ = crate::sys::signals::exit_on_stop(|signal| 128 + signal, true);
    }
    let result = match command {
        Command::Run(run) => return run.execute(&options, assignment),
        // A scan that was cut short leaves nothing to put on record.
        Command::Scan(_) if matches!(assignment, Some(Assignment { role: Role::Aftermath(_), .. })) => Ok(Exit::Done),
        Command::Scan(scan) => scan.execute(&options),
        Command::Clean(clean) => Ok(clean.execute(&options, assignment)),
        Command::Watch(watch) => watch.execute(&options, assignment),
        Command::Health(health) => health.execute(&options),
        Command::Schedule(schedule) => schedule.execute(&options),
        Command::Sessions(sessions) => sessions.execute(&options),
        Command::Pick(pick) => pick.execute(&options),
        Command::Delete(delete) => delete.execute(&options),
        Command::History(history) => history.execute(&options),
        Command::Restore(restore) => restore.execute(&options),
        Command::Doctor(doctor) => doctor.execute(&options),
        Command::Relocate(relocate) => relocate.execute(&options),
        Command::Backup(backup) => backup.execute(&options),
        Command::Erase(erase) => erase.execute(&options),
        Command::Search(search) => search.execute(&options),
        Command::Show(show) => show.execute(&options),
        Command::Export(export) => export.execute(&options),
        Command::Skills => skills::execute(&options),
        Command::Completions { shell } => completions(shell),
    };
    ExitCode::from(Exit::reporting(result, &options) as u8)
}

/// Without the policy file.
fn definition() -> clap::Command {
    precedence::definition(&paths::Tilde::given(), &Default::default())
}

fn is_stdout(file: &Path) -> bool {
    file.as_os_str() == "-"
}

fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definition(), "opencode-janitor", &mut script);
    report::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Done)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_definition_is_consistent() {
        super::definition().debug_assert();
    }

    /// `INSTA_UPDATE=always` writes it anew.
    #[test]
    fn the_man_page_is_that_of_the_definition() {
        let (definition, mut page) =
            (<super::Cli as clap::CommandFactory>::command().disable_help_subcommand(true), Vec::new());
        let whole = clap_mangen::Man::new(definition.clone());
        whole.render_title(&mut page).unwrap();
        whole.render_name_section(&mut page).unwrap();
        whole.render_synopsis_section(&mut page).unwrap();
        whole.render_options_section(&mut page).unwrap();
        for command in definition.get_subcommands() {
            let (one, mut text) = (clap_mangen::Man::new(command.clone().disable_help_flag(true)), Vec::new());
            one.render_description_section(&mut text).unwrap();
            one.render_options_section(&mut text).unwrap();
            let text = String::from_utf8(text).unwrap().replace(".SH DESCRIPTION\n", "").replace(".SH ", ".SS ");
            page.extend(format!(".SH \"COMMAND {}\"\n{text}", command.get_name()).bytes());
        }
        whole.render_extra_section(&mut page).unwrap();
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/opencode-janitor.1");
        if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
            std::fs::write(file, &page).unwrap();
        }
        assert!(std::fs::read(file).unwrap() == page, "{file} is out of date");
    }
}
