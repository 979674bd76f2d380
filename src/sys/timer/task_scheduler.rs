//! A task of Windows. It is given as XML, since only that can make up for a missed time and run on battery.

use std::path::Path;

use anyhow::{Result, bail};

use super::{HOUR, Job, MARK, Timer, call, xml};
use crate::model::Problem;

pub fn timer(home: &Path, job: &Job, user: &str) -> Result<Timer> {
    let words: Vec<_> = job.command.iter().map(|word| quoted(word)).collect();
    let (program, arguments) = (xml(&words[0]), xml(&words[1..].join(" ")));
    if let Some(line) = [&program, &arguments].into_iter().find(|line| line.matches('%').count() > 1) {
        bail!("the Task Scheduler would take what is between two % signs for a variable: {line}");
    }
    // The usual priority is so low that a pass would keep its turn at the database for longer.
    let text = format!(
        r#"<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>Cleans the OpenCode home. {MARK}</Description>
  </RegistrationInfo>
  <Triggers>
    <CalendarTrigger>
      <StartBoundary>2026-01-01T{HOUR}:00:00</StartBoundary>
      <ScheduleByDay><DaysInterval>1</DaysInterval></ScheduleByDay>
    </CalendarTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author"><LogonType>InteractiveToken</LogonType></Principal>
  </Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>{program}</Command>
      <Arguments>{arguments}</Arguments>
    </Exec>
  </Actions>
</Task>
"#
    );
    // All users' tasks are in one list.
    let name = format!("opencode-janitor-{user}");
    let file = home.join(Path::new(".config").join("opencode-janitor").join("task.xml"));
    let names: Vec<_> = job.variables.iter().map(|(name, _)| name.as_str()).collect();
    let note = Problem::new(format!(
        "a task has only the variables of your account, and this shell sets {}",
        names.join(", ")
    ));
    Ok(Timer {
        scheduler: "the Task Scheduler",
        note: (!names.is_empty()).then(|| note.hint("`setx NAME VALUE` sets one for the account")),
        start: vec![call(&["schtasks", "/create", "/xml", &file.to_string_lossy(), "/tn", &name, "/f"])],
        stop: call(&["schtasks", "/delete", "/tn", &name, "/f"]),
        ask: call(&["schtasks", "/query", "/tn", &name]),
        unless: None,
        files: vec![(file, text)],
        encode: |text| [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect(),
    })
}

/// No path has a quote, and backslashes count double before the closing one.
fn quoted(word: &str) -> String {
    let trailing = &word[word.trim_end_matches('\\').len()..];
    if word.contains(' ') { format!("\"{word}{trailing}\"") } else { word.into() }
}
