//! The text and JSON of what `init` proposes.

use std::path::Path;

use serde_json::{Value, json};

use super::{Table, paragraph};
use crate::engine::Janitor;
use crate::engine::budget::{Part, Proposal, Sacrifice, Study};
use crate::model::units::{Size, day};
use crate::model::{Events, Fact, Notice, Problem, Rules, Snapshots};
use crate::ui::wording::{text, tr};

const PARTS: [Part; 7] =
    [Part::Database, Part::Archive, Part::Snapshots, Part::Logs, Part::Output, Part::Caches, Part::Other];

/// A proposal, with the home that it is for.
pub struct Offer<'a> {
    pub janitor: &'a Janitor,
    pub study: &'a Study,
    pub proposal: Proposal,
    /// Whether the user has chosen the budget.
    pub is_budget_given: bool,
}

/// A key of the policy file, with its values as the file spells them.
pub struct ChangedKey {
    pub key: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

/// What is about to change in an existing policy.
pub fn changes(file: &Path, changes: &[ChangedKey]) -> String {
    let mut table =
        Table::new([&tr!("init-heading-key"), &tr!("init-heading-now"), &tr!("init-heading-new")].map(String::as_str));
    for ChangedKey { key, old, new } in changes {
        let [old, new] = [old, new].map(|value| value.clone().unwrap_or_else(|| "-".into()));
        table.row([key.clone(), old, new]);
    }
    format!("{}\n{table}", paragraph("", &tr!("init-changes", file)))
}

impl Offer<'_> {
    /// What each rule frees and costs, how the budget is divided, and what can be had back.
    pub fn text(&self) -> String {
        let budget = self.proposal.budget;
        let purpose =
            if self.is_budget_given { tr!("init-budget-given", budget) } else { tr!("init-budget-proposed", budget) };
        let mut sections = vec![
            paragraph("", &self.present_size()) + &paragraph("", &purpose),
            self.rules_table().to_string(),
            self.parts_table().to_string(),
            paragraph("", &self.first_pass().join(" ")),
            paragraph("", &self.way_back()),
        ];
        sections.retain(|section| !section.trim().is_empty());
        sections.join("\n")
    }

    fn present_size(&self) -> String {
        let folders = &self.janitor.home;
        let home = folders.shared_folders().next().unwrap_or(&folders.own);
        if self.janitor.is_used() {
            tr!("init-present-size", size = Size(self.study.weights.total()), home)
        } else {
            tr!("init-empty-home", home)
        }
    }

    fn rules_table(&self) -> Table {
        let frees = format!(">{}", tr!("init-heading-frees"));
        let mut table = Table::new([frees.as_str(), &tr!("init-heading-what"), &tr!("init-heading-cost")]);
        for (&sacrifice, &bytes) in &self.proposal.gains {
            let (what, cost) = name_and_cost(sacrifice, &self.proposal.rules);
            table.row([self.measured(bytes), what, cost]);
        }
        table
    }

    fn parts_table(&self) -> Table {
        let [now, after, limit] = [tr!("init-heading-now"), tr!("init-heading-after"), tr!("init-heading-limit")]
            .map(|heading| format!(">{heading}"));
        let mut table = Table::new([now.as_str(), &after, &limit, &tr!("init-heading-part")]);
        for part in self.parts() {
            table.row([
                self.measured(self.study.weights.bytes(part)),
                self.measured(self.proposal.after.bytes(part)),
                size_or_dash(self.limit(part).map_or(0, |limit| limit.0)),
                part.text().message.local().to_owned(),
            ]);
        }
        let [now, after] = [&self.study.weights, &self.proposal.after].map(|weights| self.measured(weights.total()));
        table.row([now, after, self.proposal.budget.to_string(), tr!("init-in-all")]);
        table
    }

    /// The cell for a measured size. In an unused home it is empty, so that its column is left out.
    fn measured(&self, bytes: u64) -> String {
        if self.janitor.is_used() { size_or_dash(bytes) } else { String::new() }
    }

    /// The parts that have a share of the budget, or take some of it.
    fn parts(&self) -> impl Iterator<Item = Part> {
        PARTS.into_iter().filter(|&part| self.limit(part).is_some() || self.study.weights.bytes(part) > 0)
    }

    fn limit(&self, part: Part) -> Option<Size> {
        let rules = &self.proposal.rules;
        match part {
            Part::Database => rules.max_size,
            Part::Archive => rules.recovery.archive_max_size.filter(|_| self.study.holds_archive),
            Part::Snapshots => rules.snapshot_max_size,
            Part::Logs => Some(rules.log_max_size),
            Part::Output => Some(rules.output_max_size),
            Part::Caches | Part::Other => None,
        }
    }

    /// The sentences on what the first pass does to sessions, and on what it leaves over its limit.
    fn first_pass(&self) -> Vec<String> {
        let Proposal { sessions, deleted_sessions, deletes_until, .. } = self.proposal;
        let mut sentences = Vec::new();
        if self.study.is_held_back {
            sentences.push(tr!("init-held-back"));
        }
        if let Some(time) = deletes_until {
            sentences.push(tr!("init-deletes-some", count = deleted_sessions, total = sessions, date = day(time)));
        } else if sessions > 0 {
            sentences.push(tr!("init-deletes-none"));
        }
        if sessions > 0 && self.proposal.rules.max_attachment_size.is_none() {
            sentences.push(tr!("init-resume-unchanged"));
        }
        if self.proposal.rules.events == Events::Block {
            sentences.push(tr!("init-events-are-blocked"));
        }
        let is_over = |part: Part| self.limit(part).is_some_and(|limit| self.proposal.after.bytes(part) > limit.0);
        if [Part::Snapshots, Part::Logs, Part::Output].into_iter().any(is_over) {
            sentences.push(tr!("init-last-day-stays"));
        }
        let size = Size(self.proposal.after.total());
        if size > self.proposal.budget {
            sentences.push(tr!("init-still-over", size));
        }
        sentences
    }

    fn way_back(&self) -> String {
        let recovery = &self.proposal.rules.recovery;
        let folder = self.janitor.archive.folder();
        if recovery.no_archive {
            tr!("init-archive-off")
        } else if self.study.holds_archive {
            tr!("init-archive-inside")
        } else if let Some(limit) = recovery.archive_max_size {
            tr!("init-archive-outside-limited", folder, limit)
        } else {
            tr!("init-archive-outside", folder)
        }
    }

    /// What the user should weigh before agreeing.
    pub fn warnings(&self) -> Vec<Notice> {
        let mut warnings = self.proposal.notices.clone();
        let size = Size(self.proposal.archive_overflow());
        if size.0 > 0 {
            warnings.push(Notice::warning(Problem::from(text!("init-archive-overflows", size))));
        }
        let folder = self.janitor.archive.folder();
        let is_unlimited = self.proposal.rules.recovery.archive_max_size.is_none();
        if is_unlimited && self.janitor.home.shares_disk_with(folder) {
            warnings.push(Notice::warning(Problem::from(text!("init-archive-on-same-disk", folder))));
        }
        warnings
    }

    /// The keys of `init --json` that describe the proposal.
    pub fn document(&self) -> Value {
        let proposal = &self.proposal;
        let rules: Vec<Value> =
            proposal.gains.iter().map(|(takes, bytes)| json!({ "takes": takes, "bytes": bytes })).collect();
        let describe_part = |part: Part| {
            json!({
                "name": part,
                "bytes": self.study.weights.bytes(part),
                "bytes_after": proposal.after.bytes(part),
                "limit_bytes": self.limit(part).map(|limit| limit.0),
            })
        };
        json!({
            "budget_bytes": proposal.budget.0,
            "total_bytes": self.study.weights.total(),
            "freed_bytes": proposal.gains.values().sum::<u64>(),
            "rules": rules,
            "parts": self.parts().map(describe_part).collect::<Vec<_>>(),
            "deleted_sessions": proposal.deleted_sessions,
            "archive_overflow_bytes": proposal.archive_overflow(),
        })
    }
}

fn name_and_cost(sacrifice: Sacrifice, rules: &Rules) -> (String, String) {
    match sacrifice {
        Sacrifice::FreePages => (tr!("init-free-pages"), tr!("init-free-pages-cost")),
        Sacrifice::Events => (tr!("init-events"), tr!("init-events-cost")),
        Sacrifice::Caches => (tr!("init-caches"), tr!("init-caches-cost")),
        Sacrifice::LogsAndOutput => (tr!("init-logs"), tr!("init-logs-cost")),
        Sacrifice::Snapshots => {
            let stay_on = matches!(rules.snapshots, Snapshots::Enable | Snapshots::Keep);
            (tr!("init-snapshots"), tr!("init-snapshots-cost", stay_on))
        }
        Sacrifice::OldCopies => (tr!("init-old-copies"), tr!("init-old-copies-cost")),
        Sacrifice::Metadata => (tr!("init-metadata"), tr!("init-metadata-cost")),
        Sacrifice::CompactedHistory => (tr!("init-history"), tr!("init-history-cost")),
        Sacrifice::OtherContent => (tr!("init-other-content"), tr!("init-other-content-cost")),
        Sacrifice::Sessions => (tr!("init-sessions"), tr!("init-sessions-cost")),
    }
}

fn size_or_dash(bytes: u64) -> String {
    if bytes == 0 { "-".into() } else { Size(bytes).to_string() }
}
