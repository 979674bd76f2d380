//! The start of a member: the child process of `--homes` that works on one of the homes.
//!
//! If it starts as root, it becomes the home's owner before it reads anything that the owner can write.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::child::{self, Assignment, Message, Role};
use super::health::Health;
use super::homes::HomesFlag;
use super::settings::{Invocation, NamedPolicy};
use super::{Cli, Command, Exit, Options, homes};
use crate::model::{Problem, Rules};
use crate::sys::HomeOwner;
use crate::ui::report;
use crate::ui::wording::phrase;

/// Returns the command to go on with. It returns an exit status instead if the home must not be touched, or if the
/// parent only asked for the home's health.
pub fn start(invocation: &Invocation, given: Cli, assignment: &Assignment, home: &Path) -> ControlFlow<Exit, Cli> {
    report::logging::name_home(&homes::name_of(home));
    let entered = enter_as_owner(invocation, given, home);
    assignment.end_with_parent();
    let cli = match entered {
        Ok(cli) => cli,
        Err(error) => {
            child::tell_parent(&Message::Refused(Problem::from(&error)));
            return ControlFlow::Break(Exit::Failed);
        }
    };
    if let Role::Health = assignment.role {
        let health = match cli.command {
            Command::Health(health) => health,
            // `schedule status` asks too.
            _ => Health::by_schedule(HomesFlag { homes: None }),
        };
        child::tell_parent(&Message::Health(health.of_member(&cli.options)));
        return ControlFlow::Break(Exit::Done);
    }
    ControlFlow::Continue(cli)
}

/// Takes on the rights of the home's owner, and only then reads the home's own policy file.
fn enter_as_owner(invocation: &Invocation, given: Cli, home: &Path) -> Result<Cli> {
    // The file that `--policy` names may be readable only by root.
    let named_policy = NamedPolicy::read(invocation, &given);
    let with_named_policy = named_policy.without_own_file(invocation, home);
    let trusted = with_named_policy.as_ref().unwrap_or(&given);

    let Some(owner) = HomeOwner::find(home, || agent_paths(&trusted.options))? else {
        return Ok(named_policy.with_own_file(invocation, given));
    };
    let shared_folders = match &with_named_policy {
        Some(cli) => folders_outside(home, cli),
        None => Vec::new(),
    };
    let will_write = writes(&trusted.command) && trusted.options.locate().is_ok_and(|janitor| janitor.is_used());
    let mut readiness = Ok(());
    if will_write {
        readiness = provide_folders(&owner, home, &trusted.options, &shared_folders);
    }

    owner.assume()?;
    let user = owner.user();
    crate::model::explain_permissions_with(move || phrase!("homes-permission-hint", user));
    owner.require_way_to(home)?;
    if will_write && readiness.is_ok() {
        readiness = require_way_to_each(&owner, &shared_folders);
    }

    let mut cli = named_policy.with_own_file(invocation, given);
    if let Err(error) = readiness {
        // Like a policy file that cannot be used, this stops the pass and goes on record for `health`.
        cli.options.file_problems.failure = Some(Problem::from(&error));
    }
    Ok(cli)
}

fn agent_paths(options: &Options) -> Vec<PathBuf> {
    let Ok(janitor) = options.locate() else { return Vec::new() };
    janitor.every_agent().flat_map(|agent| agent.roots()).map(|(path, _)| path).collect()
}

fn writes(command: &Command) -> bool {
    match command {
        Command::Clean(clean) => !clean.preview.dry_run,
        Command::Watch(watch) => !watch.preview.dry_run,
        _ => false,
    }
}

/// The home's folders for its archive, its backups and its working copies, as far as they lie outside the home.
fn folders_outside(home: &Path, cli: &Cli) -> Vec<PathBuf> {
    let rules = match &cli.command {
        Command::Clean(clean) => Rules::from(clean.rules.clone()),
        Command::Watch(watch) => Rules::from(watch.rules.clone()),
        _ => Rules::DEFAULT,
    };
    let folders = [cli.options.archive_dir.clone(), rules.recovery.backup_dir, rules.scratch_dir];
    folders.into_iter().flatten().filter(|folder| !folder.starts_with(home)).collect()
}

/// Makes the folders that the owner has no right to make.
fn provide_folders(owner: &HomeOwner, home: &Path, options: &Options, shared_folders: &[PathBuf]) -> Result<()> {
    owner.provide_inside(home, &options.locate()?.home.own)?;
    for folder in shared_folders {
        owner.provide_outside(folder)?;
    }
    Ok(())
}

fn require_way_to_each(owner: &HomeOwner, folders: &[PathBuf]) -> Result<()> {
    for folder in folders {
        owner.require_way_to(folder)?;
    }
    Ok(())
}
