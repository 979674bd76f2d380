//! Prometheus text, for node_exporter's textfile collector.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::engine::watch::LastPass;

/// One home after a pass.
#[derive(Serialize, Deserialize)]
pub struct Reading {
    pub last_pass: LastPass,
    /// Bytes by category.
    pub sizes: BTreeMap<String, u64>,
}

type Metric = (&'static str, &'static str, &'static str, fn(&LastPass) -> f64);

const METRICS: [Metric; 7] = [
    ("freed_bytes_total", "counter", "Bytes freed by all passes of watch and clean.", |it| it.freed_bytes_total as f64),
    ("passes_total", "counter", "Passes of watch and clean.", |it| it.passes_total as f64),
    ("last_pass_freed_bytes", "gauge", "Bytes freed by the last pass.", |it| it.freed_bytes as f64),
    ("last_pass_success", "gauge", "1 if nothing failed in the last pass.", |it| it.failure.is_none().into()),
    ("last_pass_duration_seconds", "gauge", "How long the last pass took.", |it| seconds(it.duration)),
    ("last_pass_timestamp_seconds", "gauge", "When the last pass ended.", |it| seconds(it.finished)),
    ("last_success_timestamp_seconds", "gauge", "When the last successful pass ended; 0 if none has.", |it| {
        seconds(it.last_success.unwrap_or(0))
    }),
];

/// A home has a name, and so a label, if it is one of many.
pub fn text(homes: &[(Option<&str>, &Reading)]) -> String {
    let mut text = header("size_bytes", "gauge", "Disk space of the agents' files after the last pass, by category.");
    for (home, reading) in homes {
        for (category, bytes) in &reading.sizes {
            text += &sample("size_bytes", &[("category", Some(category)), ("home", *home)], *bytes as f64);
        }
    }
    for (name, kind, help, value) in METRICS {
        text += &header(name, kind, help);
        text.extend(homes.iter().map(|(home, reading)| sample(name, &[("home", *home)], value(&reading.last_pass))));
    }
    text
}

fn seconds(millis: i64) -> f64 {
    millis as f64 / 1000.0
}

fn header(name: &str, kind: &str, help: &str) -> String {
    format!("# HELP opencode_janitor_{name} {help}\n# TYPE opencode_janitor_{name} {kind}\n")
}

fn sample(name: &str, labels: &[(&str, Option<&str>)], value: f64) -> String {
    let escaped = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let labels: Vec<_> =
        labels.iter().filter_map(|(key, text)| Some(format!("{key}=\"{}\"", escaped((*text)?)))).collect();
    let labels = if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
    format!("opencode_janitor_{name}{labels} {value}\n")
}
