//! The sections on what is in the databases: by kind of content, by table and by month.

use std::cmp::Reverse;
use std::path::Path;

use jiff::ToSpan;
use jiff::civil::Date;
use maud::{Markup, html};

use super::parts::{self, percent};
use crate::engine::scan::{Details, Scan};
use crate::model::text::{number, one_line};
use crate::model::units::{self, Size};
use crate::model::{Composition, Database, Material, Materials, Survey};
use crate::sys::Home;

const TABLES_SHOWN: usize = 6;
const MONTHS_SHOWN: i32 = 24;

/// The sizes of each kind of content, summed up for the two sections.
pub struct Contents<'a> {
    databases: Vec<DatabaseContents<'a>>,
    /// The content of all agents, by the month in which it was written.
    by_month: Composition,
}

struct DatabaseContents<'a> {
    database: &'a Database,
    materials: Materials,
}

/// One column of the growth chart.
struct Month {
    name: String,
    materials: Materials,
}

impl Month {
    fn bytes(&self) -> u64 {
        self.materials.values().sum()
    }
}

/// One row of a bar chart.
struct Bar {
    label: Markup,
    hue: &'static str,
    bytes: u64,
}

impl Bar {
    fn new(label: &str, hue: &'static str, bytes: u64) -> Self {
        Self { label: html! { (label) }, hue, bytes }
    }
}

impl<'a> Contents<'a> {
    pub fn of(scan: &'a Scan, details: &Details) -> Self {
        let mut contents = Self { databases: Vec::new(), by_month: Composition::default() };
        for survey in &scan.surveys {
            contents.add_survey(survey, details);
        }
        contents
    }

    fn add_survey(&mut self, survey: &'a Survey, details: &Details) {
        let mut analysed_databases: Vec<&Path> = Vec::new();
        for database in &survey.databases {
            let Some(composition) = details.compositions.get(&database.path) else { continue };
            for (month, material, bytes) in composition.parts() {
                self.by_month.add(month, material, bytes);
            }
            if !composition.0.is_empty() {
                analysed_databases.push(&database.path);
            }
            self.databases.push(DatabaseContents { database, materials: composition.totals() });
        }
        // Where the content was not analysed, a whole session counts for the month in which it was last active.
        for session in &survey.sessions {
            let source: &Path = &session.source;
            if !analysed_databases.contains(&source) {
                self.by_month.add(&month_of(session.info.last_active), Material::Unsorted, session.size.bytes);
            }
        }
    }

    /// One section for each database.
    pub fn database_sections(&self, home: &Home) -> Markup {
        html! {
            @for (index, database) in self.databases.iter().enumerate() {
                (database.section(&format!("database-{}", index + 1), home))
            }
        }
    }

    /// A column chart of how much of the stored content was written in each month.
    pub fn growth_section(&self) -> Markup {
        let months = self.months();
        let Some(largest_bytes) = months.iter().map(Month::bytes).max() else { return Markup::default() };
        let body = html! {
            div class="scroller" {
                ol class="months" { "\n"
                    @for month in &months { (month_column(month, largest_bytes)) "\n" }
                }
            }
            ul class="legend" {
                @for material in self.by_month.totals().into_keys() {
                    li { (parts::swatch(material_hue(material))) (material_name(material)) }
                }
            }
        };
        let introduction = "The conversations that are still stored, by when they were written.";
        parts::section("growth", "Growth by month", introduction, body)
    }

    /// The columns of the growth chart: one for all that is older, and then one for each recent month.
    /// The empty columns at the start are left out. Content that is dated in the future counts for this month.
    fn months(&self) -> Vec<Month> {
        let Ok(today) = units::day(units::now()).parse::<Date>() else { return Vec::new() };
        let mut months = vec![Month { name: "earlier".into(), materials: Materials::new() }];
        let mut month_keys = Vec::new();
        for months_ago in (0..MONTHS_SHOWN).rev() {
            let date = today.saturating_sub(months_ago.months());
            months.push(Month { name: date.strftime("%b %Y").to_string(), materials: Materials::new() });
            month_keys.push(date.strftime("%Y-%m").to_string());
        }
        for (month, material, bytes) in self.by_month.parts() {
            // The number of keys up to this month is the index of its column, because "earlier" comes first.
            let column = month_keys.partition_point(|key| key.as_str() <= month);
            *months[column].materials.entry(material).or_default() += bytes;
        }
        months.into_iter().skip_while(|month| month.materials.is_empty()).collect()
    }
}

impl DatabaseContents<'_> {
    fn section(&self, id: &str, home: &Home) -> Markup {
        let database = self.database;
        let total_bytes = database.pages.total_bytes();
        let introduction = html! {
            code { (one_line(&home.shown(&database.path))) } ", " (Size(total_bytes)) ", " (database.generation)
        };
        let body = html! {
            div class="pair" {
                div {
                    h3 { "By kind of content" }
                    (bar_chart(&self.bars_by_kind(), total_bytes))
                }
                div {
                    h3 { "By table, with its indexes" }
                    (bar_chart(&self.bars_by_table(), total_bytes))
                }
            }
        };
        parts::section(id, "Inside the database", introduction, body)
    }

    /// The kinds of content with the largest first, and then a bar for the rest of the file.
    fn bars_by_kind(&self) -> Vec<Bar> {
        let database = self.database;
        let mut bars = Vec::new();
        for (&material, &bytes) in &self.materials {
            bars.push(Bar::new(material_name(material), material_hue(material), bytes));
        }
        bars.push(Bar::new("Redundant event log", "green", database.redundant_events.bytes));
        bars.push(Bar::new("Free pages", "green", database.pages.free_bytes()));
        bars.sort_by_key(|bar| Reverse(bar.bytes));

        let known_bytes = bars.iter().map(|bar| bar.bytes).sum();
        bars.push(Bar::new("Everything else", "grey", database.pages.total_bytes().saturating_sub(known_bytes)));
        bars.retain(|bar| bar.bytes > 0);
        bars
    }

    /// The largest tables, and then one bar for all others.
    fn bars_by_table(&self) -> Vec<Bar> {
        let tables = &self.database.tables;
        let (shown, rest) = tables.split_at(TABLES_SHOWN.min(tables.len()));
        let mut bars = Vec::new();
        for table in shown {
            let label = html! { code { (one_line(&table.name)) } " " small { (number(table.rows)) " rows" } };
            bars.push(Bar { label, hue: "blue", bytes: table.bytes });
        }
        if !rest.is_empty() {
            let bytes = rest.iter().map(|table| table.bytes).sum();
            bars.push(Bar::new(&format!("{} more", rest.len()), "grey", bytes));
        }
        bars
    }
}

/// A full bar stands for `total_bytes`.
fn bar_chart(bars: &[Bar], total_bytes: u64) -> Markup {
    html! {
        ul class="bars" { "\n"
            @for bar in bars {
                li {
                    span { (bar.label) }
                    (parts::bar(bar.bytes, total_bytes, Some(bar.hue)))
                    b { (Size(bar.bytes)) }
                } "\n"
            }
        }
    }
}

/// A column with one layer for each kind of content. A column of full height stands for `largest_bytes`.
fn month_column(month: &Month, largest_bytes: u64) -> Markup {
    let month_bytes = month.bytes();
    html! {
        li {
            div {
                b { (Size(month_bytes)) }
                span style={ "height:" (percent(month_bytes, largest_bytes)) } {
                    @for (&material, &bytes) in &month.materials {
                        i class=(material_hue(material))
                            style={ "height:" (percent(bytes, month_bytes)) }
                            title={ (material_name(material)) ": " (Size(bytes)) } {}
                    }
                }
            }
            small { (month.name) }
        }
    }
}

/// The month of a time, in the form "2026-03".
fn month_of(time: units::Millis) -> String {
    units::day(time).chars().take("2026-03".len()).collect()
}

fn material_name(material: Material) -> &'static str {
    match material {
        Material::Tools => "Tool calls and output",
        Material::Text => "Prompts and answers",
        Material::Reasoning => "Reasoning",
        Material::Attachments => "Images and files",
        Material::Patches => "Stored patches",
        Material::OldCopies => "Copies in the 1.x tables",
        Material::Unsorted => "Whole sessions, by last activity",
    }
}

/// The class in `page.css` that colours this kind of content.
fn material_hue(material: Material) -> &'static str {
    match material {
        Material::Tools => "blue",
        Material::Text => "teal",
        Material::Reasoning => "violet",
        Material::Attachments => "pink",
        Material::Patches => "yellow",
        Material::OldCopies => "orange",
        Material::Unsorted => "grey",
    }
}
