//! The timer on Windows: a task of the Task Scheduler.
//!
//! The task is defined in an XML file, because the flags of `schtasks` cannot make it catch up on a missed time or run
//! on battery.

use std::path::Path;

use anyhow::{Result, bail};

use super::facts::{Scheduler, TimerFact};
use super::{Encoding, HOUR, Job, MARK, Timer, command_line, escape_xml};
use crate::model::Problem;

pub fn timer(home: &Path, job: &Job, user: &str) -> Result<Timer> {
    let definition = task_definition(job)?;
    // The tasks of all users are in one list, so the name has to include the user.
    let name = format!("opencode-janitor-{user}");
    let file = home.join(Path::new(".config").join("opencode-janitor").join("task.xml"));
    let note = if job.variables.is_empty() {
        None
    } else {
        let names = job.variables.iter().map(|(name, _)| name.clone()).collect();
        Some(Problem::of(TimerFact::VariablesNotPassed { names }))
    };
    Ok(Timer {
        scheduler: Scheduler::WindowsTasks,
        start: vec![command_line(&["schtasks", "/create", "/xml", &file.to_string_lossy(), "/tn", &name, "/f"])],
        stop: command_line(&["schtasks", "/delete", "/tn", &name, "/f"]),
        is_active: command_line(&["schtasks", "/query", "/tn", &name]),
        files: vec![(file, definition)],
        encoding: Encoding::Utf16,
        note,
        is_exempt_from_note: None,
    })
}

fn task_definition(job: &Job) -> Result<String> {
    let words: Vec<_> = job.command.iter().map(|word| quoted(word)).collect();
    let program = escape_xml(&words[0]);
    let arguments = escape_xml(&words[1..].join(" "));
    refuse_expansion(&program)?;
    refuse_expansion(&arguments)?;
    // The priority is raised, because the default is so low that a pass would hold the database's lock for longer.
    Ok(format!(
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
    ))
}

/// Fails if the Task Scheduler could take a part of the text for a variable, as in `%TEMP%`.
fn refuse_expansion(text: &str) -> Result<()> {
    if text.matches('%').count() > 1 {
        bail!(Problem::of(TimerFact::PercentSigns { text: text.to_owned() }));
    }
    Ok(())
}

/// Quotes a word for a Windows command line if it has a space. No path on Windows has a quote, so none is escaped.
fn quoted(word: &str) -> String {
    if !word.contains(' ') {
        return word.to_owned();
    }
    // Backslashes at the end are doubled, or they would escape the closing quote.
    let trailing_backslashes = &word[word.trim_end_matches('\\').len()..];
    format!("\"{word}{trailing_backslashes}\"")
}
