//! The text and JSON of `doctor`: its findings with their remedies, and what each repair lost.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{paragraph, session_line};
use crate::engine::doctor::{Diagnosis, Repair};
use crate::model::text::one_line;
use crate::model::{Finding, Notice, Remedy, SessionLoss};
use crate::sys::Home;
use crate::ui::wording::tr;

/// How many of a finding's sessions the text names. The JSON has them all.
const SESSIONS_SHOWN: usize = 20;

/// Everything that `doctor` reports.
pub struct Page<'a> {
    pub diagnosis: &'a Diagnosis,
    pub repairs: &'a [Repair],
    pub home: &'a Home,
    /// The flags that lead to the same home, to be appended to a suggested command.
    pub locations: &'a str,
}

impl Page<'_> {
    /// The command that mends a finding, if there is one.
    fn command(&self, finding: &Finding) -> Option<String> {
        match &finding.remedy {
            Remedy::Repair => Some(format!("opencode-janitor doctor --repair{}", self.locations)),
            Remedy::Janitor(words) => Some(format!("opencode-janitor {words}{}", self.locations)),
            Remedy::Shell(command) => Some(command.clone()),
            Remedy::None => None,
        }
    }

    /// Whether an error kept a part of the home from being checked.
    fn is_incomplete(&self) -> bool {
        Notice::errors(&self.diagnosis.notices).next().is_some()
    }

    /// The output of `doctor --json`.
    pub fn document(&self) -> Value {
        let Diagnosis { findings, notices } = self.diagnosis;
        let has_damage = findings.iter().any(Finding::is_damage);
        let findings: Vec<Value> = findings.iter().map(|finding| self.finding_json(finding)).collect();
        let repairs: Vec<Value> = self.repairs.iter().map(|repair| self.repair_json(repair)).collect();
        json!({
            "ok": !has_damage && !self.is_incomplete(),
            "findings": findings,
            "repairs": repairs,
            "notices": notices,
        })
    }

    fn finding_json(&self, finding: &Finding) -> Value {
        let sessions: Vec<_> = finding.sessions.iter().map(|(id, title)| json!({ "id": id, "title": title })).collect();
        json!({
            "kind": finding.kind,
            "damage": finding.is_damage(),
            "path": self.home.shown(&finding.path),
            "message": finding.message,
            "sessions": sessions,
            "command": self.command(finding),
        })
    }

    fn repair_json(&self, repair: &Repair) -> Value {
        json!({
            "database": self.home.shown(&repair.database),
            "saved": repair.saved.to_string_lossy(),
            "sessions": repair.losses.sessions,
            "uncounted": repair.losses.uncounted,
            "may_lack_recent_changes": repair.losses.may_lack_recent_changes,
        })
    }

    /// The repairs that were made, then the findings that remain, and then a summary.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for repair in self.repairs {
            text += &self.repair_text(repair);
        }
        for finding in &self.diagnosis.findings {
            text += &self.finding_text(finding);
        }
        text + &self.summary()
    }

    fn finding_text(&self, finding: &Finding) -> String {
        let mut text = paragraph("", finding.message.text().message.local());
        for (id, title) in finding.sessions.iter().take(SESSIONS_SHOWN) {
            text += &session_line(id, title);
        }
        let more = finding.sessions.len().saturating_sub(SESSIONS_SHOWN);
        if more > 0 {
            text += &format!("  {}\n", tr!("doctor-more-sessions", more));
        }
        let Some(command) = self.command(finding) else {
            return format!("{text}  {}\n\n", tr!("opencode-doctor-no-command"));
        };
        text + &format!("  {}\n\n", tr!("doctor-remedy", command))
    }

    fn summary(&self) -> String {
        let findings = &self.diagnosis.findings;
        if findings.is_empty() {
            return self.summary_without_findings();
        }
        let count = findings.len();
        let damage = findings.iter().filter(|finding| finding.is_damage()).count();
        if damage > 0 {
            tr!("doctor-damage", count, damage) + "\n"
        } else if self.is_incomplete() {
            tr!("doctor-incomplete", count) + "\n"
        } else {
            tr!("doctor-no-damage", count) + "\n"
        }
    }

    fn summary_without_findings(&self) -> String {
        if self.is_incomplete() {
            tr!("doctor-not-all-checked") + "\n"
        } else if self.repairs.is_empty() {
            tr!("doctor-nothing-wrong") + "\n"
        } else {
            tr!("doctor-nothing-wrong-now") + "\n"
        }
    }

    fn repair_text(&self, repair: &Repair) -> String {
        let database = self.home.shown(&repair.database);
        let saved = repair.saved.to_string_lossy();
        let losses = &repair.losses;
        let mut text = format!("{}\n{}\n", tr!("doctor-repaired", database = one_line(&database)), one_line(&saved));
        text += &paragraph("", &tr!("restore-saved-may-expire"));
        for session in &losses.sessions {
            text += &session_losses(session);
        }
        if !losses.uncounted.is_empty() {
            let tables = losses.uncounted.join(", ");
            text += &paragraph("", &tr!("doctor-uncounted", tables));
        }
        if losses.may_lack_recent_changes {
            text += &(tr!("doctor-recent-changes-missing") + "\n");
        } else if losses.uncounted.is_empty() && losses.sessions.iter().all(SessionLoss::is_unharmed) {
            text += &(tr!("doctor-nothing-lost") + "\n");
        }
        text + "\n"
    }
}

/// Names a session, and says which of its rows the repair lost, replaced and recovered.
fn session_losses(session: &SessionLoss) -> String {
    let mut text = if session.id.is_empty() {
        format!("  {}\n", tr!("doctor-no-session"))
    } else {
        session_line(&session.id, &session.title)
    };
    text += &row_counts(tr!("doctor-lost"), &session.lost);
    text += &row_counts(tr!("doctor-replaced"), &session.placeholders);
    text += &row_counts(tr!("doctor-recovered"), &session.recovered);
    text += &row_counts(tr!("doctor-earlier"), &session.earlier);
    text += &row_counts(tr!("doctor-doubtful"), &session.doubtful);
    text
}

/// A paragraph such as "Lost: 2 messages, 5 message parts", or nothing if there are no such rows.
fn row_counts(label: String, counts_by_table: &BTreeMap<String, u64>) -> String {
    if counts_by_table.is_empty() {
        return String::new();
    }
    let counts: Vec<String> = counts_by_table.iter().map(|(table, count)| describe_rows(table, *count)).collect();
    paragraph("    ", &format!("{label}: {}", counts.join(", ")))
}

/// Puts a number of rows into the user's terms. If `table` has the form `table.column`, single values are counted.
fn describe_rows(table: &str, count: u64) -> String {
    match table {
        "message" | "session_message" => tr!("doctor-messages", count),
        "part" | "session_part" => tr!("doctor-parts", count),
        "session" | "session_v2" if count == 1 => tr!("doctor-session-row"),
        _ if table.contains('.') => tr!("doctor-values", count, table),
        _ => tr!("sqlite-rows-of-table", rows = count, table),
    }
}
