//! The text and JSON of `search`.

use serde::Serialize;

use super::Table;
use super::messages::{self, BEFORE_TAIL, CLEARED, indented, join_fields, time};
use crate::model::text::{counted, number, one_line, shell_word};
use crate::model::{AgentId, Notice};
use crate::transcript::excerpt::Shown;
use crate::transcript::search::{Findings, Hit, Origin, Tally};

/// Looks up the messages around a hit. It gives `None` if the user did not ask for them.
pub type Surroundings<'a> = dyn Fn(&Origin, &Hit) -> Option<Vec<Shown<'a>>> + 'a;

/// The output of `search --json`.
pub fn document<'a>(
    findings: &'a Findings,
    around: &Surroundings<'a>,
    notices: &'a [Notice],
) -> impl Serialize + use<'a> {
    #[derive(Serialize)]
    struct Document<'a> {
        total: usize,
        next_offset: Option<usize>,
        hits: Vec<ListedHit<'a>>,
        queries: &'a [Tally],
        sessions: Vec<&'a Origin>,
        notices: &'a [Notice],
    }
    #[derive(Serialize)]
    struct ListedHit<'a> {
        #[serde(flatten)]
        hit: &'a Hit,
        #[serde(skip_serializing_if = "Option::is_none")]
        context: Option<Vec<Shown<'a>>>,
    }
    Document {
        total: findings.tallies.iter().map(|tally| tally.total).sum(),
        next_offset: findings.next_offset(),
        hits: findings.all_hits().map(|(origin, hit)| ListedHit { hit, context: around(origin, hit) }).collect(),
        queries: &findings.tallies,
        sessions: findings.origins(),
        notices,
    }
}

/// A table with the number of hits for each query. A hit is out of context (`before_tail`) if a compaction has taken
/// its message out of what the model sees.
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

/// The hits of each query, grouped by session, followed by how to see more.
///
/// `export` is the name of the exported file that was searched, or `None` if the home was searched. `locations` holds
/// the flags that lead to the home, each quoted for the shell and after a space, so they can be appended to a command.
pub fn text(findings: &Findings, around: &Surroundings, export: Option<&str>, locations: &str) -> String {
    let mut paragraphs = Vec::new();
    for (query, tally) in findings.tallies.iter().enumerate() {
        let hits: Vec<_> = findings.hits(query).collect();
        // The hits of one session are next to each other, and refer to the very same `Origin`.
        for session_hits in hits.chunk_by(|(left, _), (right, _)| std::ptr::eq(*left, *right)) {
            let (origin, _) = session_hits[0];
            let mut paragraph = session_heading(origin);
            for (_, hit) in session_hits {
                paragraph += &hit_text(hit, around(origin, hit));
            }
            paragraphs.push(paragraph);
        }
        paragraphs.push(query_summary(tally, hits.len()));
    }
    let mut text = paragraphs.join("\n");
    if let Some((origin, hit)) = findings.all_hits().next() {
        text += &format!("Read on with: {}\n", show_command(origin, hit, export, locations));
    }
    if let Some(offset) = findings.next_offset() {
        text += &format!("For the next page add: --offset {offset}\n");
    }
    text
}

fn session_heading(origin: &Origin) -> String {
    let tag = if origin.archived { "[archived]" } else { "" };
    join_fields([&origin.id, &origin.title, tag]) + "\n"
}

/// The command that prints the messages around a hit.
fn show_command(origin: &Origin, hit: &Hit, export: Option<&str>, locations: &str) -> String {
    let mut command = format!("opencode-janitor show {}", shell_word(export.unwrap_or(&origin.id)));
    if origin.agent != AgentId::OPENCODE.name {
        command += &format!(" --agent {}", origin.agent);
    }
    command += &format!(" --around {}", hit.index);
    if export.is_none() {
        command += locations;
    }
    command
}

fn hit_text(hit: &Hit, context: Option<Vec<Shown>>) -> String {
    let heading = join_fields([
        &format!("#{}", hit.index),
        hit.role.name(),
        hit.field.name(),
        &time(hit.time),
        &hit.id,
        if hit.before_tail { BEFORE_TAIL } else { "" },
        if hit.cleared { CLEARED } else { "" },
    ]);
    let mut text = format!("  {heading}\n    {}\n", one_line(&hit.snippet));
    if let Some(context) = context {
        text += &indented("    | ", &messages::text(&context));
    }
    text
}

/// Says how many hits a query has, of which `shown` are on this page.
fn query_summary(tally: &Tally, shown: usize) -> String {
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
