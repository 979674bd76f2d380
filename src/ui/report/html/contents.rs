//! What is in the databases: by kind of content, by table and by month.

use std::cmp::Reverse;

use jiff::ToSpan;
use jiff::civil::Date;

use super::markup::{Markup, html, percent, section};
use crate::engine::scan::{Details, Scan};
use crate::model::text::number;
use crate::model::units::{self, Size};
use crate::model::{Composition, Database, Material, Materials};
use crate::sys::Home;

const TABLES_SHOWN: usize = 6;
const MONTHS_SHOWN: i32 = 24;

pub struct Contents<'a> {
    databases: Vec<(&'a Database, Materials)>,
    /// Over all agents.
    by_month: Composition,
}

fn label(material: Material) -> (&'static str, &'static str) {
    match material {
        Material::Tools => ("Tool calls and output", "blue"),
        Material::Text => ("Prompts and answers", "teal"),
        Material::Reasoning => ("Reasoning", "violet"),
        Material::Attachments => ("Images and files", "pink"),
        Material::Patches => ("Stored patches", "yellow"),
        Material::OldCopies => ("Copies in the 1.x tables", "orange"),
        Material::Unsorted => ("Whole sessions, by last activity", "grey"),
    }
}

impl<'a> Contents<'a> {
    pub fn of(scan: &'a Scan, details: &Details) -> Self {
        let mut contents = Self { databases: Vec::new(), by_month: Composition::default() };
        for survey in &scan.surveys {
            let mut sorted = Vec::new();
            for database in &survey.databases {
                let Some(composition) = details.compositions.get(&database.path) else { continue };
                composition.parts().for_each(|(month, material, bytes)| contents.by_month.add(month, material, bytes));
                sorted.extend((!composition.0.is_empty()).then_some(&*database.path));
                contents.databases.push((database, composition.totals()));
            }
            for session in survey.sessions.iter().filter(|session| !sorted.contains(&&*session.source)) {
                contents.by_month.add(&month_of(session.info.last_active), Material::Unsorted, session.size.bytes);
            }
        }
        contents
    }

    pub fn databases(&self, home: &Home) -> Markup {
        let one = |(at, (database, materials)): (usize, &(&Database, Materials))| {
            let lead = html!(
                "<code>{path}</code>, {size}, {generation}",
                path = home.shown(&database.path),
                size = Size(database.pages.total_bytes()),
                generation = database.generation
            );
            let body = html!(
                "<div class=\"pair\"><div><h3>By kind of content</h3>{kinds}</div><div><h3>By table, with its indexes</h3>{tables}</div></div>",
                kinds = by_kind(database, materials),
                tables = by_table(database)
            );
            section(&format!("database-{}", at + 1), "Inside the database", lead, body)
        };
        self.databases.iter().enumerate().map(one).collect()
    }

    pub fn growth(&self) -> Markup {
        let months = self.months();
        let total = |materials: &Materials| materials.values().sum::<u64>();
        let Some(most) = months.iter().map(|(_, materials)| total(materials)).max() else { return Markup::default() };
        let column = |(month, materials): &(String, Materials)| {
            let layers = materials.iter().map(|(&material, &bytes)| {
                let (name, hue) = label(material);
                let share = percent(bytes, total(materials));
                html!(
                    r#"<i class="{hue}" style="height:{share}" title="{name}: {size}"></i>"#,
                    hue = hue,
                    share = share,
                    name = name,
                    size = Size(bytes)
                )
            });
            html!(
                "<li><div><b>{size}</b><span style=\"height:{height}\">{layers}</span></div><small>{month}</small></li>\n",
                size = Size(total(materials)),
                height = percent(total(materials), most),
                layers = Markup::from_iter(layers),
                month = month
            )
        };
        let legend = self.by_month.totals().into_keys().map(label);
        let body = html!(
            "<div class=\"scroller\"><ol class=\"months\">\n{columns}</ol></div><ul class=\"legend\">{legend}</ul>",
            columns = Markup::from_iter(months.iter().map(column)),
            legend = Markup::from_iter(legend.map(|(name, hue)| html!(
                "<li><i class=\"swatch {hue}\"></i>{name}</li>",
                hue = hue,
                name = name
            )))
        );
        section(
            "growth",
            "Growth by month",
            "The conversations that are still stored, by when they were written.",
            body,
        )
    }

    /// The last months without a gap, after one column for all before them. What is dated ahead counts as now.
    fn months(&self) -> Vec<(String, Materials)> {
        let Ok(today) = units::day(units::now()).parse::<Date>() else { return Vec::new() };
        let dates: Vec<Date> = (0..MONTHS_SHOWN).rev().map(|back| today.saturating_sub(back.months())).collect();
        let keys: Vec<String> = dates.iter().map(|date| date.strftime("%Y-%m").to_string()).collect();
        let names = ["earlier".into()].into_iter().chain(dates.iter().map(|date| date.strftime("%b %Y").to_string()));
        let mut months: Vec<_> = names.map(|name| (name, Materials::new())).collect();
        for (month, material, bytes) in self.by_month.parts() {
            *months[keys.partition_point(|key| key.as_str() <= month)].1.entry(material).or_default() += bytes;
        }
        months.into_iter().skip_while(|(_, materials)| materials.is_empty()).collect()
    }
}

fn month_of(time: units::Millis) -> String {
    units::day(time).chars().take("2026-03".len()).collect()
}

fn by_kind(database: &Database, materials: &Materials) -> Markup {
    let mut kinds: Vec<_> = materials.iter().map(|(&material, &bytes)| (label(material), bytes)).collect();
    kinds.push((("Redundant event log", "green"), database.redundant_events.bytes));
    kinds.push((("Free pages", "green"), database.pages.free_bytes()));
    let rest = database.pages.total_bytes().saturating_sub(kinds.iter().map(|(_, bytes)| bytes).sum());
    kinds.sort_by_key(|(_, bytes)| Reverse(*bytes));
    kinds.push((("Everything else", "grey"), rest));
    let rows = kinds.into_iter().filter(|(_, bytes)| *bytes > 0);
    bars(rows.map(|((name, hue), bytes)| (html!("{name}", name = name), hue, bytes)), database)
}

fn by_table(database: &Database) -> Markup {
    let (shown, rest) = database.tables.split_at(TABLES_SHOWN.min(database.tables.len()));
    let rows = shown.iter().map(|table| {
        let name =
            html!("<code>{name}</code> <small>{rows} rows</small>", name = table.name, rows = number(table.rows));
        (name, "blue", table.bytes)
    });
    let others = (html!("{count} more", count = rest.len()), "grey", rest.iter().map(|table| table.bytes).sum());
    bars(rows.chain((!rest.is_empty()).then_some(others)), database)
}

fn bars(rows: impl Iterator<Item = (Markup, &'static str, u64)>, database: &Database) -> Markup {
    let row = |(name, hue, bytes): (Markup, &str, u64)| {
        html!(
            "<li><span>{name}</span><span class=\"bar {hue}\"><i style=\"width:{share}\"></i></span><b>{size}</b></li>\n",
            name = name,
            hue = hue,
            share = percent(bytes, database.pages.total_bytes()),
            size = Size(bytes)
        )
    };
    html!("<ul class=\"bars\">\n{rows}</ul>", rows = Markup::from_iter(rows.map(row)))
}
