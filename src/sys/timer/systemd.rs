//! The timer on Linux: a systemd user service, and a timer unit that starts it.

use std::path::Path;

use anyhow::{Result, bail};

use super::facts::{Scheduler, TimerFact};
use super::{Encoding, HOUR, Job, MARK, Timer, command_line};
use crate::model::Problem;

const SERVICE: &str = "opencode-janitor.service";
const TIMER: &str = "opencode-janitor.timer";

pub fn timer(home: &Path, job: &Job, user: &str) -> Result<Timer> {
    let folder = home.join(".config/systemd/user");
    Ok(Timer {
        scheduler: Scheduler::Systemd,
        files: vec![(folder.join(SERVICE), service_unit(job)?), (folder.join(TIMER), timer_unit())],
        encoding: Encoding::Utf8,
        start: vec![
            command_line(&["systemctl", "--user", "daemon-reload"]),
            command_line(&["systemctl", "--user", "enable", "--now", TIMER]),
        ],
        stop: command_line(&["systemctl", "--user", "disable", "--now", TIMER]),
        is_active: command_line(&["systemctl", "--user", "is-active", TIMER]),
        note: Some(Problem::of(TimerFact::RunsOnlyWhileLoggedIn)),
        // With lingering switched on, the user's timers keep running after a logout.
        is_exempt_from_note: Some(command_line(&["loginctl", "show-user", user, "--property=Linger", "--value"])),
    })
}

fn service_unit(job: &Job) -> Result<String> {
    let program = &job.command[0];
    if program.contains(['"', '\'', '\\']) {
        bail!(Problem::of(TimerFact::UnusableProgramPath { program: program.clone() }));
    }
    let mut command = quoted(program);
    for argument in &job.command[1..] {
        // systemd expands `$NAME` in an argument, though not in the program's path or in the value of a variable.
        let literal = argument.replace('$', "$$");
        command += &format!(" {}", quoted(&literal));
    }
    let mut variables = String::new();
    for (name, value) in &job.variables {
        let assignment = format!("{name}={value}");
        variables += &format!("Environment={}\n", quoted(&assignment));
    }
    Ok(format!(
        "# {MARK}
[Unit]
Description=Clean the OpenCode home

[Service]
Type=oneshot
{variables}ExecStart={command}
# Some work has to wait until the agent has stopped.
SuccessExitStatus=75
NoNewPrivileges=yes
"
    ))
}

fn timer_unit() -> String {
    format!(
        "# {MARK}
[Unit]
Description=Clean the OpenCode home daily

[Timer]
OnCalendar=*-*-* {HOUR}:00
Persistent=true

[Install]
WantedBy=timers.target
"
    )
}

/// Quotes and escapes a word for a unit file, unless it has only characters that mean nothing special there.
fn quoted(word: &str) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "-_./,=".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    let escaped = word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%");
    format!("\"{escaped}\"")
}
