//! A user unit and its timer.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{HOUR, Job, MARK, Timer, call};
use crate::model::Problem;

const TIMER: &str = "opencode-janitor.timer";

pub fn timer(home: &Path, job: &Job, user: &str) -> Result<Timer> {
    let (program, arguments) = (&job.command[0], &job.command[1..]);
    let odd = Problem::new(format!("systemd runs no program with a quote or a backslash in its path: {program}"));
    ensure!(!program.contains(['"', '\'', '\\']), odd.hint("move the binary"));
    // Only an argument has its variables expanded.
    let arguments: String = arguments.iter().map(|word| format!(" {}", quoted(&word.replace('$', "$$")))).collect();
    let variables =
        job.variables.iter().map(|(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}"))));
    let (program, variables) = (quoted(program), variables.collect::<String>());
    let service = format!(
        "# {MARK}
[Unit]
Description=Clean the OpenCode home

[Service]
Type=oneshot
{variables}ExecStart={program}{arguments}
# Some work has to wait until the agent has stopped.
SuccessExitStatus=75
NoNewPrivileges=yes
"
    );
    let timer = format!(
        "# {MARK}
[Unit]
Description=Clean the OpenCode home daily

[Timer]
OnCalendar=*-*-* {HOUR}:00
Persistent=true

[Install]
WantedBy=timers.target
"
    );
    let folder = home.join(".config/systemd/user");
    let systemctl = |words: &[&str]| call(&[&["systemctl", "--user"], words].concat());
    Ok(Timer {
        scheduler: "systemd",
        files: vec![(folder.join("opencode-janitor.service"), service), (folder.join(TIMER), timer)],
        note: Some(
            Problem::new("the timer runs only while you are logged in")
                .hint("`loginctl enable-linger` keeps it running, as a server needs"),
        ),
        start: vec![systemctl(&["daemon-reload"]), systemctl(&["enable", "--now", TIMER])],
        stop: systemctl(&["disable", "--now", TIMER]),
        ask: systemctl(&["is-active", TIMER]),
        unless: Some(call(&["loginctl", "show-user", user, "--property=Linger", "--value"])),
        encode: |text| text.into(),
    })
}

fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./,=".contains(c));
    let escaped = word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%");
    if is_plain { escaped } else { format!("\"{escaped}\"") }
}
