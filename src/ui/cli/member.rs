//! The start of the process that works on one of many homes. As root, it becomes the home's owner first.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::child::{self, Assignment, Role, Word};
use super::health::Health;
use super::homes::HomesFlag;
use super::precedence::{self, NamedPolicy};
use super::{Cli, Command, Exit, Options, homes};
use crate::model::Problem;
use crate::sys::HomeOwner;
use crate::ui::report;

/// Goes on with the command line and the policy files, unless all is done or the home must not be touched.
pub fn start(given: Cli, assignment: &Assignment, home: &Path) -> ControlFlow<Exit, Cli> {
    report::logging::name_home(&homes::name_of(home));
    let entered = enter(given, home);
    assignment.end_with_parent();
    match (entered, &assignment.role) {
        (Ok(cli), Role::Health) => {
            let health = match cli.command {
                Command::Health(health) => health,
                _ => Health::by_schedule(HomesFlag { homes: None }),
            };
            child::tell_parent(&Word::Health(health.of_member(&cli.options)));
            ControlFlow::Break(Exit::Done)
        }
        (Ok(cli), _) => ControlFlow::Continue(cli),
        (Err(error), _) => {
            child::tell_parent(&Word::Refused(Problem::from(&error)));
            ControlFlow::Break(Exit::Failed)
        }
    }
}

fn enter(given: Cli, home: &Path) -> Result<Cli> {
    // The file that `--policy` names may be for root's eyes only.
    let named = NamedPolicy::read(&given);
    let settings = named.without_home_file(home);
    let (trusted, shared_folders) = match &settings {
        Some((cli, folders)) => (cli, folders.as_slice()),
        None => (&given, [].as_slice()),
    };
    let Some(owner) = HomeOwner::find(home, || agent_paths(&trusted.options))? else {
        return Ok(precedence::with_files(given, named));
    };
    let is_writing = writes(&trusted.command) && trusted.options.locate().is_ok_and(|janitor| janitor.is_used());
    let mut readiness = Ok(());
    if is_writing {
        readiness = provide_folders(&owner, home, &trusted.options, shared_folders);
    }

    owner.assume()?;
    let user = owner.user();
    crate::model::explain_permissions_with(move || {
        format!("--homes works as the home's owner, user {user}; `chown` the file, or name this home with --home")
    });
    owner.require_way_to(home)?;
    if is_writing && readiness.is_ok() {
        readiness = shared_folders.iter().try_for_each(|folder| owner.require_way_to(folder));
    }

    let mut cli = precedence::with_files(given, named);
    // Like a policy that cannot be used, this stops the pass and goes on record for `health`.
    if let Err(error) = readiness {
        cli.options.from_file.failure = Some(Problem::from(&error));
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

/// Makes the folders that the owner could not make.
fn provide_folders(owner: &HomeOwner, home: &Path, options: &Options, shared_folders: &[PathBuf]) -> Result<()> {
    owner.provide_inside(home, &options.locate()?.home.own)?;
    shared_folders.iter().try_for_each(|folder| owner.provide_outside(folder))
}
