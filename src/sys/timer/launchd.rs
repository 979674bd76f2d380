//! The timer on macOS: a launch agent. If the Mac was asleep at the set time, launchd runs the job when it wakes.

use std::path::Path;

use super::facts::Scheduler;
use super::{Encoding, HOUR, Job, MARK, Timer, command_line, escape_xml};

const LABEL: &str = "opencode-janitor";

/// `user` is the user's numeric id, by which launchd names the user's domain.
pub fn timer(home: &Path, job: &Job, user: &str) -> Timer {
    let file = home.join(format!("Library/LaunchAgents/{LABEL}.plist"));
    let domain = format!("gui/{user}");
    let service = format!("{domain}/{LABEL}");
    Timer {
        scheduler: Scheduler::Launchd,
        start: vec![command_line(&["launchctl", "bootstrap", &domain, &file.to_string_lossy()])],
        stop: command_line(&["launchctl", "bootout", &service]),
        is_active: command_line(&["launchctl", "print", &service]),
        files: vec![(file, property_list(job))],
        encoding: Encoding::Utf8,
        note: None,
        is_exempt_from_note: None,
    }
}

fn property_list(job: &Job) -> String {
    let mut command = String::new();
    for word in &job.command {
        command += &format!("    <string>{}</string>\n", escape_xml(word));
    }
    let mut variables = String::new();
    for (name, value) in &job.variables {
        variables += &format!("    <key>{name}</key><string>{}</string>\n", escape_xml(value));
    }
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- {MARK} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key>
  <array>
{command}  </array>
  <key>EnvironmentVariables</key>
  <dict>
{variables}  </dict>
  <key>StartCalendarInterval</key>
  <dict>
    <key>Hour</key><integer>{HOUR}</integer>
    <key>Minute</key><integer>0</integer>
  </dict>
  <!-- A throttled pass would keep its turn at the database for longer. -->
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
"#
    )
}
