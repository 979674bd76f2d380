//! `scan --html`: a report on one page that loads no other file. It has session titles, but no conversation text.
//!
//! `maud` escapes all text for HTML. Users' text also goes through `one_line`, which makes its line breaks visible.

mod contents;
mod first_steps;
mod parts;
mod passes;
mod savings;
mod sessions;
mod treemap;

use maud::{Markup, PreEscaped, html};

use self::contents::Contents;
use super::commands::Commands;
use crate::archive::journal::PastRun;
use crate::engine::scan::{Details, Scan};
use crate::model::text::{self, counted, number, one_line};
use crate::model::units::{self, Size};
use crate::model::{Level, Notice, Policy};
use crate::sys::Home;

/// Allows the page's own style and script, and forbids loading anything.
const CONTENT_SECURITY_POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// The whole page.
pub fn page(home: &Home, scan: &Scan, details: Details, policy: &Policy, commands: &Commands) -> String {
    let contents = Contents::of(scan, &details);
    // If nothing was found, the wrong folder was probably mounted. Then even a note belongs at the top.
    let has_found_nothing = scan.surveys.iter().all(|survey| survey.databases.is_empty() && survey.sessions.is_empty());
    let (urgent_notices, other_notices): (Vec<_>, Vec<_>) =
        details.notices.into_iter().partition(|notice| notice.level == Level::Error || has_found_nothing);
    let sessions = sessions::section(scan, policy, commands);
    let passes = passes::section(&details.runs, &details.restorable, commands);
    let is_empty = has_found_nothing && scan.reclaimable_bytes() == 0 && scan.savings.is_empty();
    let sections = html! {
        (parts::section("problems", "First of all", "The figures below may be incomplete.", notices(&urgent_notices)))
        @if is_empty {
            (first_steps::section(commands))
        } @else {
            nav id="jump" aria-label="Sections" {
                @if !sessions.0.is_empty() { a href="#sessions" { "Sessions" } " " }
                a href="#savings" { "What you can free" }
                @if !passes.0.is_empty() { " " a href="#passes" { "Past passes" } }
            } "\n"
        }
        (key_figures(scan, &details.runs))
        (treemap::section(scan, &details.insides))
        @if !is_empty { (savings::section(scan, policy, commands)) }
        (contents.database_sections(home))
        (contents.growth_section())
        (sessions)
        (passes)
        (parts::section("notices", "Notices", "What the scan came across.", notices(&other_notices)))
    };
    let folder = match home.dir.as_ref().or(home.data.as_ref()) {
        Some(folder) => folder.display().to_string(),
        None => String::new(),
    };
    document(&one_line(&folder), sections)
}

/// Puts the sections into a complete HTML document about the home in `folder`.
fn document(folder: &str, sections: Markup) -> String {
    let document = html! {
        (PreEscaped("<!doctype html>")) "\n"
        html lang="en" { "\n"
            head { "\n"
                meta charset="utf-8"; "\n"
                meta name="viewport" content="width=device-width, initial-scale=1"; "\n"
                meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY); "\n"
                link rel="icon" href="data:,"; "\n"
                title { "Where the space is: " (folder) } "\n"
                style { "\n" (PreEscaped(include_str!("page.css"))) } "\n"
            } "\n"
            body { "\n"
                main { "\n"
                    header {
                        h1 { "Where the space is" }
                        p class="lead" { code { (folder) } " on " (units::minute(units::now())) " UTC" }
                    } "\n"
                    (sections)
                    footer {
                        "Written by opencode-janitor " (env!("CARGO_PKG_VERSION")) ". "
                        "The scan changed nothing, and this page holds titles but no other conversation text."
                    } "\n"
                } "\n"
                script { "\n" (PreEscaped(include_str!("page.js"))) } "\n"
            } "\n"
        } "\n"
    };
    // `maud` lets control characters through. They could act on the terminal under `--html -`, or reorder a command
    // that the user copies, so they are spelled out here wherever they came from.
    text::lines(&document.into_string())
}

/// The four figures at the top of the page.
fn key_figures(scan: &Scan, runs: &[PastRun]) -> Markup {
    let total = scan.footprint.total();
    let reclaimable = scan.reclaimable_bytes();
    let all_sessions = scan.surveys.iter().flat_map(|survey| &survey.sessions);
    let subagents = all_sessions.clone().filter(|session| session.info.parent.is_some()).count();
    let sessions = all_sessions.count() - subagents;
    let freed = runs.iter().map(|run| run.freed_bytes).fold(0, u64::saturating_add);
    html! {
        dl class="figures" { "\n"
            div {
                dt { "On disk" }
                dd { (Size(total.bytes)) }
                dd { "in " (counted(total.files, "file")) }
            } "\n"
            div class=(if reclaimable > 0 { "good" } else { "" }) {
                dt { code { "clean" } " would free" }
                dd { (Size(reclaimable)) }
                dd { (parts::bar(reclaimable, total.bytes, None)) }
            } "\n"
            div {
                dt { "Sessions" }
                dd { (number(sessions as u64)) }
                dd { "and " (counted(subagents, "subagent")) }
            } "\n"
            div {
                dt { "Freed so far" }
                dd { (Size(freed)) }
                dd { "in " (counted(runs.len(), "run")) " on record" }
            } "\n"
        } "\n"
    }
}

fn notices(notices: &[Notice]) -> Markup {
    html! {
        @for Notice { level, problem } in notices {
            p class={ "notice " (level_name(*level)) } {
                b { (level_name(*level)) } " "
                (one_line(&problem.message)) " "
                small { (one_line(problem.hint.as_deref().unwrap_or_default())) }
            } "\n"
        }
    }
}

/// The label of a notice, which is also its class in `page.css`.
fn level_name(level: Level) -> &'static str {
    match level {
        Level::Note => "note",
        Level::Warning => "warning",
        Level::Error => "error",
    }
}

#[cfg(test)]
mod tests {
    use maud::html;

    #[test]
    fn control_characters_are_spelled_out_wherever_they_are() {
        let title = "a\x1b[2J\u{202e}<b>";

        let page = super::document("home", html! { i title=(title) { (title) } });

        assert!(page.contains(r#"<i title="a\u{1b}[2J\u{202e}&lt;b&gt;">a\u{1b}[2J\u{202e}&lt;b&gt;</i>"#));
    }
}
