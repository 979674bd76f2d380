//! Findings with their remedies, and what a repair cost.

use serde_json::{Value, json};

use super::{paragraph, session_line};
use crate::engine::doctor::{Diagnosis, Repair};
use crate::model::text::{counted, one_line};
use crate::model::{Finding, Notice, Remedy};
use crate::sys::Home;

const SESSIONS_SHOWN: usize = 20;

pub struct Page<'a> {
    pub diagnosis: &'a Diagnosis,
    pub repairs: &'a [Repair],
    pub home: &'a Home,
    /// The flags that lead to the same home.
    pub locations: &'a str,
}

impl Page<'_> {
    fn command(&self, finding: &Finding) -> String {
        match &finding.remedy {
            Remedy::Repair => format!("opencode-janitor doctor --repair{}", self.locations),
            Remedy::Janitor(words) => format!("opencode-janitor {words}{}", self.locations),
            Remedy::Shell(command) => command.clone(),
        }
    }

    pub fn document(&self) -> Value {
        let Diagnosis { findings, notices } = self.diagnosis;
        let finding = |finding: &Finding| {
            let sessions: Vec<_> =
                finding.sessions.iter().map(|(id, title)| json!({ "id": id, "title": title })).collect();
            json!({
                "kind": finding.kind, "damage": finding.is_damage(), "path": self.home.shown(&finding.path),
                "message": finding.message, "sessions": sessions, "command": self.command(finding),
            })
        };
        let repair = |Repair { database, saved, losses }: &Repair| {
            json!({
                "database": self.home.shown(database), "saved": saved.to_string_lossy(),
                "sessions": losses.sessions, "uncounted": losses.uncounted,
            })
        };
        json!({
            "ok": !findings.iter().any(Finding::is_damage) && Notice::errors(notices).next().is_none(),
            "findings": Vec::from_iter(findings.iter().map(finding)),
            "repairs": Vec::from_iter(self.repairs.iter().map(repair)),
            "notices": notices,
        })
    }

    pub fn text(&self) -> String {
        let Diagnosis { findings, notices } = self.diagnosis;
        let mut text: String = self.repairs.iter().map(|repair| self.repair(repair)).collect();
        for finding in findings {
            text += &paragraph("", &finding.message);
            text.extend(finding.sessions.iter().take(SESSIONS_SHOWN).map(|(id, title)| session_line(id, title)));
            if let Some(more @ 1..) = finding.sessions.len().checked_sub(SESSIONS_SHOWN) {
                text += &format!("  and {more} more, which --json lists\n");
            }
            text += &format!("  To mend it: {}\n\n", self.command(finding));
        }
        let damage = findings.iter().filter(|finding| finding.is_damage()).count();
        let is_partial = Notice::errors(notices).next().is_some();
        text + &match (findings.len(), damage) {
            (0, _) if is_partial => "Not everything could be checked.\n".into(),
            (0, _) if self.repairs.is_empty() => "Found nothing wrong.\n".into(),
            (0, _) => "Checked again, and found nothing wrong.\n".into(),
            (all, 0) if is_partial => format!("{}; not everything could be checked.\n", counted(all, "finding")),
            (all, 0) => format!("{}, and no damage.\n", counted(all, "finding")),
            (all, _) => format!("{}, {damage} of damage.\n", counted(all, "finding")),
        }
    }

    fn repair(&self, Repair { database, saved, losses }: &Repair) -> String {
        let (database, saved) = (self.home.shown(database), saved.to_string_lossy());
        let mut text =
            format!("Repaired {}. The file as it was is saved as\n{}\n", one_line(&database), one_line(&saved));
        for session in &losses.sessions {
            text += &match session.id.as_str() {
                "" => "  Of no session that can be named\n".into(),
                id => session_line(id, &session.title),
            };
            let fates = [
                ("Lost", &session.lost),
                ("Lost, and replaced by a placeholder", &session.placeholders),
                ("Back from the event log", &session.recovered),
            ];
            for (fate, by_table) in fates.into_iter().filter(|(_, by_table)| !by_table.is_empty()) {
                let counts = Vec::from_iter(by_table.iter().map(|(table, count)| rows(table, *count)));
                text += &paragraph("    ", &format!("{fate}: {}", counts.join(", ")));
            }
        }
        if !losses.uncounted.is_empty() {
            let tables = losses.uncounted.join(", ");
            text += &paragraph("", &format!("More may be lost than can be counted, in these tables: {tables}."));
        } else if losses.sessions.iter().all(|session| session.lost.is_empty() && session.placeholders.is_empty()) {
            text += "No conversation has lost anything.\n";
        }
        text + "\n"
    }
}

/// What so many rows of a table, or values of a `table.column`, are to the user.
fn rows(table: &str, count: u64) -> String {
    match table {
        "message" | "session_message" => counted(count, "message"),
        "part" | "session_part" => counted(count, "message part"),
        "session" | "session_v2" if count == 1 => "its title and settings".into(),
        _ => format!("{} of {table}", counted(count, if table.contains('.') { "value" } else { "row" })),
    }
}
