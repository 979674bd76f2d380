//! The command line and the variables that this process was started with.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, CommandFactory, FromArgMatches};

use super::merge::{Sources, merge, strongest};
use super::{Settings, conversion, is_setting, key_of, short_help, variables};
use crate::sys;
use crate::ui::cli::paths::{self, Tilde};
use crate::ui::cli::run::Run;
use crate::ui::cli::{Cli, Options};

/// The parsed command line and variables. Neither changes while the process runs, unlike the policy files.
pub struct Invocation {
    /// The global flags and at least the subcommand that runs, as they are declared.
    definition: Command,
    /// The same with every subcommand, once that has been needed.
    whole_definition: OnceLock<Command>,
    command_line: ArgMatches,
    /// The settings and the paths on the command line.
    flags: Settings,
    variables: Settings,
    /// The home that this process works on, if it is a child of `--homes`.
    member_home: Option<PathBuf>,
}

/// A flag that was typed or is set by its variable, with the values as the user wrote them.
pub struct GivenFlag<'a> {
    pub arg: &'a Arg,
    pub values: &'a [OsString],
}

impl Invocation {
    /// Parses the command line and reads the variables. A request for help is an error too, as always with clap.
    pub fn parse(member_home: Option<&Path>) -> Result<Self, clap::Error> {
        let mut invocation = match Self::parse_flags(std::env::args_os().collect()) {
            Ok(invocation) => invocation,
            Err(error) => {
                // The home is not known. Any will do, as long as a `~` is not blamed for the mistake.
                let any_home = Tilde::Home(Some(PathBuf::from("~")));
                let definition = map_args(definition(), |arg| paths::resolving(arg, &any_home));
                return Err(reword(error, definition));
            }
        };
        invocation.variables = variables::read(invocation.args());
        invocation.member_home = member_home.map(Path::to_owned);
        Ok(invocation)
    }

    /// Parses `words` in the place of the command line, and reads only the variables that name a path.
    pub fn parse_places(words: Vec<OsString>) -> Result<Self, clap::Error> {
        let mut invocation = Self::parse_flags(words)?;
        invocation.variables = variables::read(invocation.args().filter(|arg| paths::takes_a_path(arg)));
        Ok(invocation)
    }

    fn parse_flags(words: Vec<OsString>) -> Result<Self, clap::Error> {
        let definition = definition_for(&words);
        let parser = flag_parser(&definition, &words);
        let mut invocation = Self {
            definition,
            whole_definition: OnceLock::new(),
            command_line: parser.try_get_matches_from(words)?,
            flags: Settings::default(),
            variables: Settings::default(),
            member_home: None,
        };
        invocation.flags = invocation.typed_flags();
        Ok(invocation)
    }

    fn typed_flags(&self) -> Settings {
        let mut flags = Settings::default();
        let Some((_, matches)) = self.command_line.subcommand() else { return flags };
        for arg in self.args().filter(|arg| is_setting(arg) || paths::takes_a_path(arg)) {
            let id = arg.get_id().as_str();
            if matches.value_source(id) == Some(ValueSource::CommandLine)
                && let Some(values) = matches.get_raw(id)
            {
                flags.set(key_of(arg), values.map(OsString::from).collect());
            }
        }
        flags
    }

    /// All commands and flags, as they are declared.
    pub fn definition(&self) -> &Command {
        self.whole_definition.get_or_init(Cli::command)
    }

    fn subcommand_name(&self) -> &str {
        self.command_line.subcommand_name().unwrap_or_default()
    }

    fn subcommand_args(&self) -> impl Iterator<Item = &Arg> {
        self.definition.find_subcommand(self.subcommand_name()).into_iter().flat_map(Command::get_arguments)
    }

    /// The arguments of the subcommand that runs, and then the global flags.
    fn args(&self) -> impl Iterator<Item = &Arg> {
        self.subcommand_args().chain(self.definition.get_arguments())
    }

    /// The values of a flag if it was typed, or else those of its variable.
    fn given_values(&self, key: &str) -> &[OsString] {
        strongest(key, &[&self.flags, &self.variables])
    }

    /// The settings that another command needs as flags to act like this one. It reads the policy file for itself.
    pub fn given_flags(&self) -> impl Iterator<Item = GivenFlag<'_>> {
        let settings = self.args().filter(|arg| is_setting(arg));
        let flags = settings.map(|arg| GivenFlag { arg, values: self.given_values(key_of(arg)) });
        flags.filter(|flag| !flag.values.is_empty())
    }

    /// What `~` stands for, as far as the flags and the variables say.
    pub(super) fn tilde(&self) -> Tilde {
        if let Some(home) = &self.member_home {
            return Tilde::Member(home.clone());
        }
        if let [homes] = self.given_values("homes")
            && let Ok(homes) = paths::expand_tilde(homes.into(), sys::own_home())
        {
            return Tilde::EachOf(homes);
        }
        Tilde::Home(self.single_home())
    }

    /// The home that `--home` or its variable names, or else that of this user.
    fn single_home(&self) -> Option<PathBuf> {
        match self.given_values("home") {
            [home] => paths::expand_tilde(home.into(), sys::own_home()).ok(),
            _ => sys::own_home(),
        }
    }

    /// The command and its options by the flags and the variables alone.
    pub fn without_files(&self) -> Result<Cli, clap::Error> {
        let tilde = self.tilde();
        self.with_settings_of(None, None, &tilde).map_err(|error| self.reword_invalid_value(error, &tilde))
    }

    /// The command and its options by all four sources.
    pub(super) fn with_settings_of(
        &self,
        named_file: Option<&Settings>,
        own_file: Option<&Settings>,
        tilde: &Tilde,
    ) -> Result<Cli, clap::Error> {
        let sources = Sources { flags: &self.flags, variables: &self.variables, named_file, own_file };
        let merged = merge(self.args(), &sources);
        if merged.has("every") && merged.has("cron") {
            // Only the variables can get here. The command line and the files are refused when they are read.
            return Err(clap::Error::new(ErrorKind::ArgumentConflict));
        }

        let mut cli = Cli::from_arg_matches(&self.command_line)?;
        self.store(&merged, tilde, &mut cli)?;
        if let Tilde::Member(home) = tilde {
            cli.options.home = Some(home.clone());
            cli.options.is_member = true;
        }
        Ok(cli)
    }

    /// Stores the merged settings in the fields of `cli`, which so far holds the command line.
    fn store(&self, merged: &Settings, tilde: &Tilde, cli: &mut Cli) -> Result<(), clap::Error> {
        let mut assignments = Vec::new();
        for arg in self.args() {
            let key = key_of(arg);
            let Some(values) = merged.get(key) else { continue };
            let is_stored_already = self.flags.get(key) == Some(values) && !paths::takes_a_path(arg);
            if !is_stored_already {
                assignments.extend(values.iter().map(|value| conversion::assignment(key, value)));
            }
        }
        if assignments.is_empty() {
            return Ok(());
        }

        let name = self.subcommand_name().to_owned();
        let value_flag = |arg: &Arg| self.resolving_paths(conversion::value_flag(arg), tilde);
        let converter = Command::new("")
            .no_binary_name(true)
            .args(self.definition.get_arguments().map(|arg| value_flag(arg).global(true)))
            .subcommand(Command::new(&name).args(self.subcommand_args().map(value_flag)));
        assignments.insert(0, name.into());
        cli.update_from_arg_matches(&converter.try_get_matches_from(assignments)?)
    }

    fn resolving_paths(&self, arg: Arg, tilde: &Tilde) -> Arg {
        if key_of(&arg) == "policy" {
            // One file serves all of many homes, and it is found before it can name a home itself.
            return paths::resolving(arg, &Tilde::Home(self.single_home()));
        }
        paths::resolving(arg, tilde)
    }

    fn reword_invalid_value(&self, error: clap::Error, tilde: &Tilde) -> clap::Error {
        let definition = map_args(definition(), |arg| {
            let arg = self.resolving_paths(arg, tilde);
            // A variable that gives way to another flag, as `JANITOR_CRON` does to `--every`, is not the mistake.
            if self.given_values(key_of(&arg)).is_empty() { arg.env(None) } else { arg }
        });
        reword(error, definition)
    }
}

/// Declaring every subcommand would be a tenth of an idle start, so `run` is declared by itself.
fn definition_for(words: &[OsString]) -> Command {
    if words.get(1).is_none_or(|word| word != "run") {
        return Cli::command();
    }
    let run = Run::augment_args(Command::new("run"));
    Options::augment_args(Command::new(env!("CARGO_PKG_NAME"))).subcommand(run)
}

/// The part of `definition` that is needed to parse `words`. Its errors and its help have to go through [`reword`].
fn flag_parser(definition: &Command, words: &[OsString]) -> Command {
    // Preparing a subcommand takes time at every start of an agent, and only one that is named can match.
    let is_named = |subcommand: &&Command| words.iter().any(|word| word == subcommand.get_name());
    let parser = Command::new(definition.get_name().to_owned())
        .args(definition.get_arguments())
        .subcommands(definition.get_subcommands().filter(is_named))
        .subcommand_required(true)
        .disable_help_subcommand(true);
    // The variables are a source of their own, so clap must not mix them in.
    map_args(parser, |arg| arg.env(None))
}

/// The definition as the help shows it: with the names of the variables, and without their values.
pub fn definition() -> Command {
    map_args(Cli::command(), |arg| {
        let is_set = arg.get_env().is_some_and(|name| std::env::var_os(name).is_some());
        let is_blank = is_set && variables::value_of(&arg).is_none();
        if is_blank { arg.env(None) } else { arg.hide_env_values(true) }
    })
}

/// Has clap word a mistake, or the help, from the whole definition. Only that has the variables and the usage line.
fn reword(error: clap::Error, definition: Command) -> clap::Error {
    let definition = if short_help::is_asked_for() { short_help::shortened(definition) } else { definition };
    definition.try_get_matches().err().unwrap_or(error)
}

/// Changes the global flags and the arguments of every subcommand.
pub fn map_args(definition: Command, change: impl Fn(Arg) -> Arg) -> Command {
    definition.mut_args(&change).mut_subcommands(|subcommand| subcommand.mut_args(&change))
}
