//! The text of `show`, with one public function for each of its modes.

use std::collections::BTreeMap;

use super::Table;
use super::messages::time;
use crate::engine::reading::ListedExport;
use crate::model::text::{counted, number, one_line};
use crate::model::units::{self, Size};
use crate::transcript::course::{CompactionState, Digest, Event, Quote, Window, commonest};
use crate::transcript::figures::{Repeat, Spent};
use crate::transcript::overview::Overview;
use crate::transcript::summary::{Check, Numbered};
use crate::ui::report::paragraph;

/// How many tools the timeline names for each stretch of the conversation.
const TOOLS_PER_WINDOW: usize = 3;

/// An amount of money. Less than ten cents gets four decimals, so that it is not rounded to nothing.
fn dollars(cost: f64) -> String {
    if cost > 0.0 && cost < 0.1 { format!("${cost:.4}") } else { format!("${cost:.2}") }
}

/// Lists at most `limit` of the commonest names with their counts, such as `read ×3, edit ×1`.
fn name_counts(counts: &BTreeMap<&str, usize>, limit: usize) -> String {
    let entries: Vec<_> = commonest(counts, limit).iter().map(|(name, count)| format!("{name} ×{count}")).collect();
    entries.join(", ")
}

/// A heading with the lines escaped and indented below it.
fn section(heading: &str, lines: impl IntoIterator<Item = String>) -> String {
    let mut text = format!("{heading}\n");
    for line in lines {
        text += &format!("  {}\n", one_line(&line));
    }
    text
}

/// Adds a [`section`] to the paragraphs, unless it would have no lines.
fn add_section(paragraphs: &mut Vec<String>, heading: &str, lines: impl IntoIterator<Item = String>) {
    let lines: Vec<String> = lines.into_iter().collect();
    if !lines.is_empty() {
        paragraphs.push(section(heading, lines));
    }
}

/// The default mode. A brief overview has only the basic facts, the compactions and the warnings.
/// `top` is how many attachments are listed.
pub fn overview(overview: &Overview, is_brief: bool, top: usize) -> String {
    let mut paragraphs = vec![facts(overview)];
    if !is_brief {
        if !overview.models.is_empty() {
            paragraphs.push(models(overview));
        }
        paragraphs.extend(rankings(overview, top));
    }
    if !overview.compactions.is_empty() {
        paragraphs.push(compactions(&overview.compactions));
    }
    add_section(&mut paragraphs, "Warnings", overview.warnings.iter().map(ToString::to_string));
    if !is_brief && !overview.end.is_empty() {
        paragraphs.push(last_messages(overview));
        paragraphs.push("`--around N` prints message N in full, and `--dump --all` every message.\n".into());
    }
    paragraphs.join("\n")
}

fn last_messages(overview: &Overview) -> String {
    let mut text = String::from("How it ends\n");
    for message in overview.end {
        text += &format!("  #{}  {}\n", message.index, message.role.name());
        text += &paragraph("    ", &message.text);
    }
    text
}

/// One line for each basic fact about the session. A fact that is not known is left out.
fn facts(overview: &Overview) -> String {
    let Overview { session, period, totals, .. } = overview;
    let mut agent = vec![session.agent];
    agent.extend(session.version);
    agent.extend(session.persona);
    let context = match overview.context_start {
        0 => "the agent reads all of it".into(),
        start => format!("the agent reads from message {start} on"),
    };

    let mut text = String::new();
    let mut add_line = |label: &str, value: &str| {
        if !value.is_empty() {
            text += &format!("{label:<11}{}\n", one_line(value));
        }
    };
    add_line("Title", session.title);
    add_line("Session", session.id);
    add_line("Parent", session.parent.unwrap_or_default());
    add_line("Project", session.project);
    add_line("Agent", &agent.join(" "));
    add_line("Period", &format!("{} to {} UTC", time(period.start), time(period.end)));
    add_line("Messages", &message_counts(overview));
    add_line("Context", &context);
    add_line("Spent", &format!("{}, {}", dollars(totals.cost), counted(totals.tokens.total(), "token")));
    if overview.sanitized {
        add_line("Sanitized", "yes, its wording is redacted");
    }
    text
}

/// The number of all messages and of each kind that occurs, such as "5, 2 user, 3 assistant".
fn message_counts(overview: &Overview) -> String {
    let messages = &overview.messages;
    let mut text = number(messages.total as u64);
    let mut add_count = |count: usize, kind: &str| {
        if count > 0 {
            text += &format!(", {} {kind}", number(count as u64));
        }
    };
    add_count(messages.user, "user");
    add_count(messages.assistant, "assistant");
    add_count(messages.system, "system");
    add_count(messages.with_error, "with an error");
    add_count(messages.archived, "from the archive");
    text
}

/// A table of what was spent on each model.
fn models(overview: &Overview) -> String {
    let mut table = Table::new(["MODEL…", ">REPLIES", ">COST", ">INPUT", ">OUTPUT", ">REASONING", ">CACHED"]);
    for usage in &overview.models {
        let Spent { messages, cost, tokens } = usage.spent;
        let model = match usage.variant {
            None | Some("default") => usage.model.into(),
            Some(variant) => format!("{} ({variant})", usage.model),
        };
        table.row([
            model,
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

/// The sections on what was most used, largest, most expensive and most often repeated.
fn rankings(overview: &Overview, top: usize) -> Vec<String> {
    let Overview { tools, insights, files, .. } = overview;
    let size = |bytes: usize| Size(bytes as u64);
    let mut sections = Vec::new();

    let heading = format!("Tools: {}, {} of output", counted(tools.calls, "call"), size(tools.output_bytes));
    let mut tool_use = vec![name_counts(&tools.counts, usize::MAX), name_counts(&tools.statuses, usize::MAX)];
    tool_use.retain(|line| !line.is_empty());
    add_section(&mut sections, &heading, tool_use);

    let outputs =
        tools.largest.iter().map(|output| format!("#{}  {}  {}", output.index, output.tool, size(output.bytes)));
    add_section(&mut sections, "Largest outputs", outputs);

    let attachments = files.iter().take(top).map(|file| format!("{}  {}", file.filename, file.mime));
    add_section(&mut sections, &format!("Attachments: {}", files.len()), attachments);

    let costs = insights.top_cost.iter().map(|message| format!("#{}  {}", message.index, dollars(message.cost)));
    add_section(&mut sections, "Costliest messages", costs);

    add_section(&mut sections, "Commonest errors", insights.errors.iter().map(repeat_line));
    add_section(&mut sections, "Repeated calls", insights.repeated.iter().map(repeat_line));
    sections
}

fn repeat_line(repeat: &Repeat) -> String {
    format!("×{}  {}", repeat.count, repeat.text)
}

/// What a compaction did to the agent's context.
fn effect(compaction: &Event) -> String {
    if let Some(start) = compaction.context_start {
        format!("keeps #{start} on")
    } else if compaction.state == CompactionState::TailMissing {
        "start not found".into()
    } else if compaction.error.is_some() {
        "none: failed".into()
    } else {
        "none".into()
    }
}

/// A table with one row for each compaction.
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

/// One paragraph for each window, which is a stretch of the conversation between two compactions.
pub fn timeline(windows: &[Window]) -> String {
    if windows.is_empty() {
        return "No messages.\n".into();
    }
    let paragraphs: Vec<String> = windows.iter().map(window_section).collect();
    paragraphs.join("\n")
}

fn window_section(window: &Window) -> String {
    let range = format!("#{} to #{}", window.from_index, window.to_index);
    let period = format!("{} to {}", time(window.start), time(window.end));
    let heading = format!("{range}  {period}  {}  {}", counted(window.messages, "message"), dollars(window.cost));
    let mut lines = Vec::new();
    if let Some(request) = &window.first_user {
        lines.push(format!("First request: {request}"));
    }
    if !window.tools.is_empty() {
        lines.push(format!("Tools: {}", name_counts(&window.tools, TOOLS_PER_WINDOW)));
    }
    if let Some(event) = &window.compaction {
        lines.push(format!("Ends in compaction {} ({}); effect: {}", event.number, event.reason, effect(event)));
    }
    section(&heading, lines)
}

/// The requests and final answers in the part of the conversation that the agent no longer reads.
pub fn digest(digest: &Digest) -> String {
    let scope = match (digest.compaction, digest.boundary_index) {
        (Some(number), Some(index)) => {
            format!("What came before #{index}, where the context starts since compaction {number}.\n")
        }
        _ => "The whole history: no compaction has taken effect.\n".into(),
    };
    let requests = quote_section("Requests", &digest.requests, digest.requests_total);
    let answers = quote_section("Answers that ended a turn", &digest.turn_end, digest.turn_end_total);
    [scope, requests, answers].join("\n")
}

/// Lists `quotes`, which are the first of `total`.
fn quote_section(name: &str, quotes: &[Quote], total: usize) -> String {
    let mut heading = format!("{name}: {total}");
    if quotes.len() < total {
        heading += &format!(", the first {} shown; --limit shows more", quotes.len());
    }
    section(&heading, quotes.iter().map(|quote| format!("#{}  {}", quote.index, quote.text)))
}

/// Lines of a summary with their line numbers, or the sentence `if_none` if there are none.
pub fn numbered(lines: &[Numbered], if_none: &str) -> String {
    if lines.is_empty() {
        return format!("{if_none}\n");
    }
    lines.iter().map(|Numbered { line, text }| format!("{line:>4}  {}\n", one_line(text))).collect()
}

/// The difference between the summaries with the numbers `old` and `new`, in the form of a unified diff.
pub fn diff(old: usize, new: usize, diff_lines: &[String]) -> String {
    if diff_lines.is_empty() {
        return format!("Summaries {old} and {new} are the same.\n");
    }
    let body = crate::model::text::lines(&diff_lines.join("\n"));
    format!("--- summary {old}\n+++ summary {new}\n{body}\n")
}

/// Where a summary disagrees with the messages that its compaction kept.
pub fn check(check: &Check) -> String {
    let verdict = format!(
        "Summary {} against the messages from #{} on: {} in {} and {}.\n",
        check.compaction,
        check.tail_index,
        counted(check.warnings.len(), "conflict"),
        counted(check.checked.sequences, "list"),
        counted(check.checked.pairs, "flag"),
    );
    let mut conflicts = Vec::new();
    for conflict in &check.warnings {
        conflicts.push(format!(
            "{}: the summary has {}, and #{} has {}",
            conflict.kind, conflict.summary, conflict.index, conflict.tail
        ));
    }
    let mut paragraphs = vec![verdict];
    add_section(&mut paragraphs, "Conflicts", conflicts);
    if !check.absent.is_empty() {
        paragraphs.push(section("Only in the summary", [check.absent.join(", ")]));
    }
    paragraphs.join("\n")
}

/// A table of the exported conversations in a folder.
pub fn exports(exports: &[ListedExport]) -> String {
    if exports.is_empty() {
        return "No .json files.\n".into();
    }
    let mut table = Table::new(["MODIFIED", ">SIZE", "FILE"]);
    for export in exports {
        table.row([units::minute(export.modified), Size(export.size_bytes).to_string(), export.file.clone()]);
    }
    table.to_string()
}
