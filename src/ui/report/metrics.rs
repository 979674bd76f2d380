//! Metrics in the text format of Prometheus, for node_exporter's textfile collector.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::engine::watch::LastPass;

/// The figures of one home after a pass.
#[derive(Serialize, Deserialize)]
pub struct Reading {
    pub last_pass: LastPass,
    /// The size of the agents' files in bytes, by category.
    pub sizes: BTreeMap<String, u64>,
}

/// A metric that has one value for each home.
struct Metric {
    name: &'static str,
    /// The Prometheus type: `counter` or `gauge`.
    kind: &'static str,
    help: &'static str,
    value: fn(&LastPass) -> f64,
}

const METRICS: [Metric; 7] = [
    Metric {
        name: "freed_bytes_total",
        kind: "counter",
        help: "Bytes freed by all passes of watch and clean.",
        value: |pass| pass.freed_bytes_total as f64,
    },
    Metric {
        name: "passes_total",
        kind: "counter",
        help: "Passes of watch and clean.",
        value: |pass| pass.passes_total as f64,
    },
    Metric {
        name: "last_pass_freed_bytes",
        kind: "gauge",
        help: "Bytes freed by the last pass.",
        value: |pass| pass.freed_bytes as f64,
    },
    Metric {
        name: "last_pass_success",
        kind: "gauge",
        help: "1 if nothing failed in the last pass.",
        value: |pass| if pass.failure.is_none() { 1.0 } else { 0.0 },
    },
    Metric {
        name: "last_pass_duration_seconds",
        kind: "gauge",
        help: "How long the last pass took.",
        value: |pass| seconds(pass.duration),
    },
    Metric {
        name: "last_pass_timestamp_seconds",
        kind: "gauge",
        help: "When the last pass ended.",
        value: |pass| seconds(pass.finished),
    },
    Metric {
        name: "last_success_timestamp_seconds",
        kind: "gauge",
        help: "When the last successful pass ended; 0 if none has.",
        value: |pass| seconds(pass.last_success.unwrap_or(0)),
    },
];

/// The whole metrics file. Each reading comes with the name of its home if there are many homes, for the `home` label.
pub fn text(homes: &[(Option<&str>, &Reading)]) -> String {
    let mut text = header("size_bytes", "gauge", "Disk space of the agents' files after the last pass, by category.");
    for &(home, reading) in homes {
        for (category, bytes) in &reading.sizes {
            text += &sample("size_bytes", Some(category), home, *bytes as f64);
        }
    }
    for metric in METRICS {
        text += &header(metric.name, metric.kind, metric.help);
        for &(home, reading) in homes {
            let value = (metric.value)(&reading.last_pass);
            text += &sample(metric.name, None, home, value);
        }
    }
    text
}

fn seconds(millis: i64) -> f64 {
    millis as f64 / 1000.0
}

fn header(name: &str, kind: &str, help: &str) -> String {
    format!("# HELP opencode_janitor_{name} {help}\n# TYPE opencode_janitor_{name} {kind}\n")
}

/// The line for one value, with a label for its category and its home if it has them.
fn sample(name: &str, category: Option<&str>, home: Option<&str>, value: f64) -> String {
    let mut labels = Vec::new();
    if let Some(category) = category {
        labels.push(label("category", category));
    }
    if let Some(home) = home {
        labels.push(label("home", home));
    }
    if labels.is_empty() {
        format!("opencode_janitor_{name} {value}\n")
    } else {
        format!("opencode_janitor_{name}{{{}}} {value}\n", labels.join(","))
    }
}

fn label(name: &str, value: &str) -> String {
    let escaped = value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    format!("{name}=\"{escaped}\"")
}
