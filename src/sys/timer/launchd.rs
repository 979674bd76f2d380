//! A launch agent. launchd makes up for a time at which the Mac was asleep.

use std::path::Path;

use super::{HOUR, Job, MARK, Timer, call, xml};

const LABEL: &str = "opencode-janitor";

pub fn timer(home: &Path, job: &Job, user: &str) -> Timer {
    let command: String = job.command.iter().map(|word| format!("    <string>{}</string>\n", xml(word))).collect();
    let variable = |(name, value): &(String, String)| format!("    <key>{name}</key><string>{}</string>\n", xml(value));
    let variables: String = job.variables.iter().map(variable).collect();
    let text = format!(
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
    );
    let file = home.join(format!("Library/LaunchAgents/{LABEL}.plist"));
    let (domain, service) = (format!("gui/{user}"), format!("gui/{user}/{LABEL}"));
    Timer {
        scheduler: "launchd",
        note: None,
        start: vec![call(&["launchctl", "bootstrap", &domain, &file.to_string_lossy()])],
        stop: call(&["launchctl", "bootout", &service]),
        ask: call(&["launchctl", "print", &service]),
        unless: None,
        files: vec![(file, text)],
        encode: |text| text.into(),
    }
}
