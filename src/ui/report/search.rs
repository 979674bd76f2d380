//! What a search found.

use serde::Serialize;

use super::Table;
use super::messages::{self, BEFORE_TAIL, CLEARED, indented, mark, spaced, time};
use crate::model::text::{counted, number, one_line, shell_word};
use crate::model::{AgentId, Notice};
use crate::transcript::excerpt::Shown;
use crate::transcript::search::{Findings, Hit, Origin, Tally};

/// The messages around a hit, if they were asked for.
pub type Surroundings<'a> = dyn Fn(&Origin, &Hit) -> Option<Vec<Shown<'a>>> + 'a;

pub fn document<'a>(
    findings: &'a Findings,
    around: &Surroundings<'a>,
    notices: &'a [Notice],
) -> impl Serialize + use<'a> {
    #[derive(Serialize)]
    struct Document<'a> {
        total: usize,
        next_offset: Option<usize>,
        hits: Vec<Listed<'a>>,
        queries: &'a [Tally],
        sessions: Vec<&'a Origin>,
        notices: &'a [Notice],
    }
    #[derive(Serialize)]
    struct Listed<'a> {
        #[serde(flatten)]
        hit: &'a Hit,
        #[serde(skip_serializing_if = "Option::is_none")]
        context: Option<Vec<Shown<'a>>>,
    }
    Document {
        total: findings.tallies.iter().map(|tally| tally.total).sum(),
        next_offset: findings.next_offset(),
        hits: findings.all_hits().map(|(origin, hit)| Listed { hit, context: around(origin, hit) }).collect(),
        queries: &findings.tallies,
        sessions: findings.origins(),
        notices,
    }
}

pub fn counts(findings: &Findings) -> String {
    let mut table = Table::new(["QUERY…", ">HITS", ">OUT OF CONTEXT", "FIELDS…"]);
    for tally in &findings.tallies {
        let fields: Vec<_> = tally.fields.iter().map(|(field, count)| format!("{} {count}", field.name())).collect();
        table.row([
            tally.query.clone(),
            number(tally.total as u64),
            number(tally.before_tail as u64),
            fields.join(", "),
        ]);
    }
    table.to_string()
}

/// `export` is the name of the export that was searched, if it was one. `locations` are the flags that lead to the home.
pub fn text(findings: &Findings, around: &Surroundings, export: Option<&str>, locations: &str) -> String {
    let mut paragraphs = Vec::new();
    for (query, tally) in findings.tallies.iter().enumerate() {
        let hits: Vec<_> = findings.hits(query).collect();
        for group in hits.chunk_by(|(a, _), (b, _)| std::ptr::eq(*a, *b)) {
            let origin = group[0].0;
            let heading = spaced([&origin.id, &origin.title, mark(origin.archived, "[archived]")]);
            let lines = group.iter().map(|(_, hit)| hit_text(hit, around(origin, hit)));
            paragraphs.push(format!("{heading}\n{}", lines.collect::<String>()));
        }
        paragraphs.push(verdict(tally, hits.len()));
    }
    let mut text = paragraphs.join("\n");
    if let Some((origin, hit)) = findings.all_hits().next() {
        let source = shell_word(export.unwrap_or(&origin.id));
        let agent = format!(" --agent {}", origin.agent);
        let agent = mark(origin.agent != AgentId::OPENCODE.name, &agent);
        let locations = mark(export.is_none(), locations);
        text += &format!("Read on with: opencode-janitor show {source}{agent} --around {}{locations}\n", hit.index);
    }
    if let Some(offset) = findings.next_offset() {
        text += &format!("For the next page add: --offset {offset}\n");
    }
    text
}

fn hit_text(hit: &Hit, context: Option<Vec<Shown>>) -> String {
    let heading = spaced([
        &format!("#{}", hit.index),
        hit.role.name(),
        hit.field.name(),
        &time(hit.time),
        &hit.id,
        mark(hit.before_tail, BEFORE_TAIL),
        mark(hit.cleared, CLEARED),
    ]);
    let context = context.map(|shown| indented("    | ", &messages::text(&shown))).unwrap_or_default();
    format!("  {heading}\n    {}\n{context}", one_line(&hit.snippet))
}

fn verdict(tally: &Tally, shown: usize) -> String {
    let query = one_line(&tally.query);
    if tally.total == 0 {
        return format!("No hits for \"{query}\".\n");
    }
    let mut line = format!("{} for \"{query}\" in {}", counted(tally.total, "hit"), counted(tally.sessions, "session"));
    if shown < tally.total {
        line += &format!(", {shown} shown");
    }
    if tally.before_tail > 0 {
        line += &format!("; {} out of the agent's context", number(tally.before_tail as u64));
    }
    line + ".\n"
}
