//! The modes of `show`, as text.

use std::collections::BTreeMap;

use super::Table;
use super::messages::{mark, time};
use crate::engine::reading::ListedExport;
use crate::model::text::{counted, number, one_line};
use crate::model::units::{self, Size};
use crate::transcript::course::{Digest, Event, Quote, Window, commonest};
use crate::transcript::figures::{Repeat, Said, Spent};
use crate::transcript::overview::Overview;
use crate::transcript::summary::{Check, Numbered};
use crate::ui::report::paragraph;

const TOOLS_A_WINDOW: usize = 3;

fn dollars(cost: f64) -> String {
    if cost > 0.0 && cost < 0.1 { format!("${cost:.4}") } else { format!("${cost:.2}") }
}

/// `read ×3, edit ×1`.
fn tally(counts: &BTreeMap<&str, usize>, limit: usize) -> String {
    commonest(counts, limit).iter().map(|(name, count)| format!("{name} ×{count}")).collect::<Vec<_>>().join(", ")
}

/// A heading with its lines below it; nothing without lines.
fn section(heading: &str, lines: impl IntoIterator<Item = String>) -> Option<String> {
    let lines: String = lines.into_iter().map(|line| format!("  {}\n", one_line(&line))).collect();
    (!lines.is_empty()).then(|| format!("{heading}\n{lines}"))
}

pub fn overview(overview: &Overview, is_brief: bool, top: usize) -> String {
    let mut paragraphs = vec![facts(overview)];
    if !is_brief {
        paragraphs.extend((!overview.models.is_empty()).then(|| models(overview)));
        paragraphs.extend(rankings(overview, top));
    }
    paragraphs.extend((!overview.compactions.is_empty()).then(|| compactions(&overview.compactions)));
    paragraphs.extend(section("Warnings", overview.warnings.iter().cloned()));
    if !is_brief && !overview.end.is_empty() {
        let said = |said: &Said| format!("  #{}  {}\n{}", said.index, said.role.name(), paragraph("    ", &said.text));
        paragraphs.push(format!("How it ends\n{}", String::from_iter(overview.end.iter().map(said))));
        paragraphs.push("`--around N` prints message N in full, and `--dump --all` every message.\n".into());
    }
    paragraphs.join("\n")
}

fn facts(overview: &Overview) -> String {
    let Overview { session, messages, period, totals, .. } = overview;
    let roles = [("user", messages.user), ("assistant", messages.assistant), ("system", messages.system)];
    let others = [("with an error", messages.with_error), ("from the archive", messages.archived)];
    let kinds = roles.into_iter().chain(others).filter(|(_, count)| *count > 0);
    let kinds: String = kinds.map(|(kind, count)| format!(", {} {kind}", number(count as u64))).collect();
    let context = match overview.context_start {
        0 => "the agent reads all of it".into(),
        start => format!("the agent reads from message {start} on"),
    };
    let agent = [Some(session.agent), session.version, session.persona].into_iter().flatten().collect::<Vec<_>>();
    let lines = [
        ("Title", session.title.into()),
        ("Session", session.id.into()),
        ("Parent", session.parent.unwrap_or_default().into()),
        ("Project", session.project.into()),
        ("Agent", agent.join(" ")),
        ("Period", format!("{} to {} UTC", time(period.start), time(period.end))),
        ("Messages", format!("{}{kinds}", number(messages.total as u64))),
        ("Context", context),
        ("Spent", format!("{}, {}", dollars(totals.cost), counted(totals.tokens.total(), "token"))),
        ("Sanitized", mark(overview.sanitized, "yes, its wording is redacted").into()),
    ];
    let given = lines.iter().filter(|(_, value)| !value.is_empty());
    given.map(|(label, value): &(_, String)| format!("{label:<11}{}\n", one_line(value))).collect()
}

fn models(overview: &Overview) -> String {
    let mut table = Table::new(["MODEL…", ">REPLIES", ">COST", ">INPUT", ">OUTPUT", ">REASONING", ">CACHED"]);
    for used in &overview.models {
        let Spent { messages, cost, tokens } = used.spent;
        let variant = used.variant.filter(|variant| *variant != "default");
        table.row([
            variant.map_or_else(|| used.model.into(), |variant| format!("{} ({variant})", used.model)),
            number(messages as u64),
            dollars(cost),
            number(tokens.input),
            number(tokens.output),
            number(tokens.reasoning),
            number(tokens.cache_read.saturating_add(tokens.cache_write)),
        ]);
    }
    table.to_string()
}

fn rankings(overview: &Overview, top: usize) -> impl Iterator<Item = String> {
    let Overview { tools, insights, files, .. } = overview;
    let size = |bytes: usize| Size(bytes as u64);
    let repeat = |repeat: &Repeat| format!("×{}  {}", repeat.count, repeat.text);
    let use_of_tools = [tally(&tools.counts, usize::MAX), tally(&tools.statuses, usize::MAX)];
    let sections = [
        section(
            &format!("Tools: {}, {} of output", counted(tools.calls, "call"), size(tools.output_bytes)),
            use_of_tools.into_iter().filter(|line| !line.is_empty()),
        ),
        section(
            "Largest outputs",
            tools.largest.iter().map(|output| format!("#{}  {}  {}", output.index, output.tool, size(output.bytes))),
        ),
        section(
            &format!("Attachments: {}", files.len()),
            files.iter().take(top).map(|file| format!("{}  {}", file.filename, file.mime)),
        ),
        section(
            "Costliest messages",
            insights.top_cost.iter().map(|costly| format!("#{}  {}", costly.index, dollars(costly.cost))),
        ),
        section("Commonest errors", insights.errors.iter().map(repeat)),
        section("Repeated calls", insights.repeated.iter().map(repeat)),
    ];
    sections.into_iter().flatten()
}

fn effect(event: &Event) -> String {
    match (event.context_start, event.state, event.error) {
        (Some(start), ..) => format!("keeps #{start} on"),
        (_, "tail-missing", _) => "start not found".into(),
        (.., Some(_)) => "none: failed".into(),
        _ => "none".into(),
    }
}

pub fn compactions(events: &[Event]) -> String {
    if events.is_empty() {
        return "No compactions.\n".into();
    }
    let mut table = Table::new([">COMPACTION", "AT", "TIME", "REASON", "EFFECT", "SUMMARY…"]);
    for event in events {
        table.row([
            event.number.to_string(),
            format!("#{}", event.index),
            time(event.time),
            event.reason.into(),
            effect(event),
            event.summary_head.clone(),
        ]);
    }
    table.to_string()
}

pub fn timeline(windows: &[Window]) -> String {
    let window = |window: &Window| {
        let Window { from_index, to_index, start, end, messages, cost, .. } = *window;
        let (count, cost) = (counted(messages, "message"), dollars(cost));
        let heading = format!("#{from_index} to #{to_index}  {} to {}  {count}  {cost}", time(start), time(end));
        let ending = |event: &Event| {
            format!("Ends in compaction {} ({}); effect: {}", event.number, event.reason, effect(event))
        };
        let lines = [
            window.first_user.as_ref().map(|request| format!("First request: {request}")),
            (!window.tools.is_empty()).then(|| format!("Tools: {}", tally(&window.tools, TOOLS_A_WINDOW))),
            window.compaction.as_ref().map(ending),
        ];
        section(&heading, lines.into_iter().flatten()).unwrap_or(heading + "\n")
    };
    if windows.is_empty() { "No messages.\n".into() } else { windows.iter().map(window).collect::<Vec<_>>().join("\n") }
}

pub fn digest(digest: &Digest) -> String {
    let scope = match digest.compaction.zip(digest.boundary_index) {
        Some((number, index)) => {
            format!("What came before #{index}, where the context starts since compaction {number}.\n")
        }
        None => "The whole history: no compaction has taken effect.\n".into(),
    };
    let list = |name: &str, lines: &[Quote], total: usize| {
        let shown = format!(", the first {} shown; --limit shows more", lines.len());
        let heading = format!("{name}: {total}{}", mark(lines.len() < total, &shown));
        section(&heading, lines.iter().map(|line| format!("#{}  {}", line.index, line.text))).unwrap_or(heading + "\n")
    };
    let requests = list("Requests", &digest.requests, digest.requests_total);
    [scope, requests, list("Answers that ended a turn", &digest.turn_end, digest.turn_end_total)].join("\n")
}

pub fn numbered(lines: &[Numbered], if_none: &str) -> String {
    let text: String = lines.iter().map(|Numbered { line, text }| format!("{line:>4}  {}\n", one_line(text))).collect();
    if text.is_empty() { format!("{if_none}\n") } else { text }
}

pub fn diff(a: usize, b: usize, diff: &[String]) -> String {
    if diff.is_empty() {
        return format!("Summaries {a} and {b} are the same.\n");
    }
    format!("--- summary {a}\n+++ summary {b}\n{}\n", crate::model::text::lines(&diff.join("\n")))
}

pub fn check(check: &Check) -> String {
    let verdict = format!(
        "Summary {} against the messages from #{} on: {} in {} and {}.\n",
        check.compaction,
        check.tail_index,
        counted(check.warnings.len(), "conflict"),
        counted(check.checked.sequences, "list"),
        counted(check.checked.pairs, "flag"),
    );
    let conflicts = check.warnings.iter().map(|conflict| {
        format!(
            "{}: the summary has {}, and #{} has {}",
            conflict.kind, conflict.summary, conflict.index, conflict.tail
        )
    });
    let absent = (!check.absent.is_empty()).then(|| check.absent.join(", "));
    let paragraphs = [Some(verdict), section("Conflicts", conflicts), section("Only in the summary", absent)];
    paragraphs.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

pub fn exports(exports: &[ListedExport]) -> String {
    let mut table = Table::new(["MODIFIED", ">SIZE", "FILE"]);
    for export in exports {
        table.row([units::minute(export.modified), Size(export.size_bytes).to_string(), export.file.clone()]);
    }
    if exports.is_empty() { "No .json files.\n".into() } else { table.to_string() }
}
