//! The command line: its flags, and one file for each command. Nothing here knows how an agent stores its data.

mod backup;
mod child;
mod clean;
mod confirmation;
mod delete;
mod doctor;
mod erase;
mod exit;
mod export;
mod health;
mod history;
mod homes;
mod init;
mod member;
mod mistakes;
mod monitoring;
mod options;
mod paths;
mod pick;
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
mod settings;
mod show;
mod skills;
mod supervisor;
mod values;
mod watch;

use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use self::child::{Assignment, Role};
use self::exit::Exit;
use self::options::{DryRun, Options};
use self::rules::RuleFlags;
use self::settings::{Invocation, variables};
use super::report;
use super::wording::Language;
use crate::model::Level;
use crate::sys::{IgnoredSignals, signals};

const AFTER_HELP: &str = "\
Examples:
  opencode-janitor scan                    see where the space is
  opencode-janitor init --budget 2GB       write rules that keep to this size
  opencode-janitor clean                   apply them, or the harmless defaults
  opencode-janitor delete \"Fix login\"      archive and delete one session
  opencode-janitor restore \"Fix login\"     bring it back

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
    /// Write a policy that keeps this home within a budget; removes nothing
    Init(init::Init),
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
    /// The flag `--homes`, if the command has it.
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

    /// Whether the start of an agent waits for this command.
    fn precedes_start(&self) -> bool {
        matches!(self, Self::Run(_) | Self::Clean(clean::Clean { best_effort: true, .. }))
    }

    /// Whether the command usually runs unattended, so that what it says goes into a log.
    fn is_service(&self) -> bool {
        self.precedes_start() || matches!(self, Self::Watch(_))
    }

    /// Whether the command's output has no translation. Its notices then stay in English too.
    fn is_only_in_english(&self) -> bool {
        matches!(
            self,
            Self::Search(_) | Self::Show(_) | Self::Export(_) | Self::Skills | Self::Schedule(_) | Self::Health(_)
        )
    }

    /// Whether the command makes or plans a pass, whose report says what is wrong with the policy file.
    fn reports_file_problems(&self) -> bool {
        matches!(self, Self::Scan(_) | Self::Clean(_) | Self::Run(_) | Self::Watch(_) | Self::Pick(_) | Self::Delete(_))
    }

    /// Whether a command that makes no pass fails on a policy file that cannot be used. The others only warn.
    fn needs_usable_file(&self) -> bool {
        matches!(self, Self::Init(_) | Self::Restore(_) | Self::Relocate(_) | Self::Erase(_))
    }

    fn handles_stop_signals(&self) -> bool {
        matches!(self, Self::Watch(_) | Self::Pick(_))
    }
}

/// Runs the command line.
pub fn main() -> ExitCode {
    crate::sys::set_own_sqlite_locks_apart();
    let assignment = Assignment::take();
    let member_home = assignment.as_ref().and_then(|assignment| assignment.home.as_deref()).map(Path::new);
    let invocation = match Invocation::parse(member_home) {
        Ok(invocation) => invocation,
        Err(error) => return mistakes::handle(&error, assignment),
    };
    let given = match invocation.without_files() {
        Ok(given) => given,
        Err(error) => return mistakes::handle(&error, assignment),
    };
    // The policy file can name the language too, but what is wrong with that file is worded while it is read.
    choose_language(&given);
    let cli = match add_policy_files(&invocation, given, assignment.as_ref()) {
        ControlFlow::Continue(cli) => cli,
        ControlFlow::Break(exit) => return exit.into(),
    };

    choose_language(&cli);
    start_logging(&cli);
    let is_child = assignment.is_some();
    if !is_child {
        report::say_notices(&variables::misspelled(&invocation));
    }
    if !cli.command.reports_file_problems() {
        warn_of_file_problems(&cli);
    }
    if !is_child && !cli.command.handles_stop_signals() {
        // If this fails, the signals keep their default action, which is right everywhere but in PID 1.
        let _ = signals::exit_on_stop(status_after_signal, IgnoredSignals::KeepIgnoring);
    }
    execute(cli, &invocation, assignment)
}

/// Adds what the policy files say to the flags and variables in `given`, if this process is one that reads them.
fn add_policy_files(invocation: &Invocation, given: Cli, assignment: Option<&Assignment>) -> ControlFlow<Exit, Cli> {
    if let Some(assignment) = assignment
        && let Some(home) = &assignment.home
    {
        return member::start(invocation, given, assignment, Path::new(home));
    }
    // Reading from the home may hang, so the process that an agent's start waits for leaves that to its child.
    let guards_start = given.command.precedes_start() && assignment.is_none();
    if guards_start || matches!(given.command, Command::Completions { .. }) {
        return ControlFlow::Continue(given);
    }
    ControlFlow::Continue(settings::with_files(invocation, given))
}

fn choose_language(cli: &Cli) {
    let writes_a_log = cli.command.is_service() && !std::io::stderr().is_terminal();
    let chosen = cli.options.lang.unwrap_or_else(Language::of_environment);
    let language = if writes_a_log || cli.command.is_only_in_english() { Language::English } else { chosen };
    language.speak();
}

fn start_logging(cli: &Cli) {
    if cli.command.precedes_start() {
        report::never_wait_for_a_reader();
    }
    let is_service = cli.command.is_service() || cli.options.verbose;
    report::logging::start(cli.options.log_level(), is_service);
}

fn warn_of_file_problems(cli: &Cli) {
    let mut problems = Vec::new();
    if !cli.command.needs_usable_file() {
        problems.extend(&cli.options.file_problems.failure);
    }
    problems.extend(&cli.options.file_problems.doubts);
    report::say_all(problems.into_iter().map(|problem| (Level::Warning, problem)));
}

fn execute(cli: Cli, invocation: &Invocation, assignment: Option<Assignment>) -> ExitCode {
    let Cli { command, options } = cli;
    let result = match command {
        Command::Run(run) => return run.execute(&options, assignment),
        // A scan that was cut short leaves nothing to put on record.
        Command::Scan(_) if matches!(assignment, Some(Assignment { role: Role::RecordFailure(_), .. })) => {
            Ok(Exit::Done)
        }
        Command::Init(init) => init.execute(&options, invocation),
        Command::Scan(scan) => scan.execute(&options, invocation),
        Command::Clean(clean) => Ok(clean.execute(&options, assignment)),
        Command::Watch(watch) => watch.execute(&options, invocation, assignment),
        Command::Health(health) => health.execute(&options),
        Command::Schedule(schedule) => schedule.execute(&options, invocation),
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
        Command::Completions { shell } => print_completions(shell),
    };
    Exit::reporting(result, &options).into()
}

/// The exit status that a shell gives a process that this signal has ended.
fn status_after_signal(signal: i32) -> i32 {
    128 + signal
}

fn is_stdout(file: &Path) -> bool {
    file.as_os_str() == "-"
}

fn print_completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut settings::definition(), "opencode-janitor", &mut script);
    report::print(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Done)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;
    use clap_mangen::Man;

    use super::{Cli, settings};

    #[test]
    fn the_definition_is_consistent() {
        settings::definition().debug_assert();
    }

    /// With `INSTA_UPDATE=always`, this test writes the page anew.
    #[test]
    fn the_man_page_is_that_of_the_definition() {
        let page = man_page();
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/opencode-janitor.1");
        if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
            std::fs::write(file, &page).unwrap();
        }
        assert!(std::fs::read(file).unwrap() == page, "{file} is out of date");
    }

    /// One page for the whole program, with a section for each subcommand.
    fn man_page() -> Vec<u8> {
        let definition = Cli::command().disable_help_subcommand(true);
        let man = Man::new(definition.clone());
        let mut page = Vec::new();
        man.render_title(&mut page).unwrap();
        man.render_name_section(&mut page).unwrap();
        man.render_synopsis_section(&mut page).unwrap();
        man.render_options_section(&mut page).unwrap();
        for subcommand in definition.get_subcommands() {
            page.extend(man_section(subcommand).bytes());
        }
        man.render_extra_section(&mut page).unwrap();
        page
    }

    fn man_section(subcommand: &clap::Command) -> String {
        let man = Man::new(subcommand.clone().disable_help_flag(true));
        let mut text = Vec::new();
        man.render_description_section(&mut text).unwrap();
        man.render_options_section(&mut text).unwrap();
        // The subcommand's own sections become subsections.
        let text = String::from_utf8(text).unwrap().replace(".SH DESCRIPTION\n", "").replace(".SH ", ".SS ");
        format!(".SH \"COMMAND {}\"\n{text}", subcommand.get_name())
    }
}
