//! Findings with their remedies, and what a repair cost.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Table;
use crate::engine::doctor::{Diagnosis, Repair};
use crate::model::text::{clipped, counted, number, one_line};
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
            text += &format!("{}\n", one_line(&finding.message));
            for (id, title) in finding.sessions.iter().take(SESSIONS_SHOWN) {
                text += &format!("{}\n", format!("  {}  {}", one_line(id), clipped(title, 60)).trim_end());
            }
            if let Some(more @ 1..) = finding.sessions.len().checked_sub(SESSIONS_SHOWN) {
                text += &format!("  and {more} more, which --json lists\n");
            }
            text += &format!("  To mend it: {}\n\n", self.command(finding));
        }
        let damage = findings.iter().filter(|finding| finding.is_damage()).count();
        let is_partial = Notice::errors(notices).next().is_some();
        text + &match (findings.len(), damage) {
            (0, _) if is_partial => "Not everything could be checked.\n".into(),
            (0, _) => "Found nothing wrong.\n".into(),
            (all, 0) => format!("{}, and no damage.\n", counted(all, "finding")),
            (all, _) => format!("{}, {damage} of damage.\n", counted(all, "finding")),
        }
    }

    fn repair(&self, Repair { database, saved, losses }: &Repair) -> String {
        let (database, saved) = (self.home.shown(database), saved.to_string_lossy());
        let mut text = format!("Repaired {}. What it replaced is in {}.\n", one_line(&database), one_line(&saved));
        let mut table = Table::new(["SESSION", "LOST", "BACK FROM EVENTS", "STAND-INS", "TITLE"]);
        for session in &losses.sessions {
            let id = if session.id.is_empty() { "(none)".into() } else { session.id.clone() };
            table.row([
                id,
                rows(&session.lost),
                rows(&session.recovered),
                rows(&session.stand_ins),
                clipped(&session.title, 48),
            ]);
        }
        if !losses.sessions.is_empty() {
            text += &format!("\n{table}");
        }
        if !losses.uncounted.is_empty() {
            let tables = losses.uncounted.join(", ");
            text += &format!("No index is left to count what these tables have lost: {}.\n", one_line(&tables));
        } else if losses.sessions.iter().all(|session| session.lost.is_empty() && session.stand_ins.is_empty()) {
            text += "No conversation has lost anything.\n";
        }
        text + "\n"
    }
}

/// As in `2 message, 5 part`.
fn rows(by_table: &BTreeMap<String, u64>) -> String {
    let counts: Vec<_> = by_table.iter().map(|(table, count)| format!("{} {table}", number(*count))).collect();
    if counts.is_empty() { "-".into() } else { counts.join(", ") }
}
