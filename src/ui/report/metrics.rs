//! Prometheus text, for node_exporter's textfile collector.

use std::fmt::Display;

use crate::engine::footprint::Footprint;
use crate::engine::watch::LastPass;

pub fn text(last_pass: &LastPass, footprint: &Footprint) -> String {
    let seconds = |millis: i64| millis as f64 / 1000.0;
    let mut text = header("size_bytes", "gauge", "Disk space of the agents' files after the last pass, by category.");
    // Categories are our own fixed names, so no label needs escaping.
    for (category, usage) in &footprint.categories {
        text += &format!("opencode_janitor_size_bytes{{category=\"{category}\"}} {}\n", usage.bytes);
    }
    let metrics: [(&str, &str, &str, &dyn Display); 7] = [
        ("freed_bytes_total", "counter", "Bytes freed by all passes of watch and clean.", &last_pass.freed_bytes_total),
        ("passes_total", "counter", "Passes of watch and clean.", &last_pass.passes_total),
        ("last_pass_freed_bytes", "gauge", "Bytes freed by the last pass.", &last_pass.freed_bytes),
        ("last_pass_success", "gauge", "1 if nothing failed in the last pass.", &u8::from(last_pass.failure.is_none())),
        ("last_pass_duration_seconds", "gauge", "How long the last pass took.", &seconds(last_pass.duration)),
        ("last_pass_timestamp_seconds", "gauge", "When the last pass ended.", &seconds(last_pass.finished)),
        (
            "last_success_timestamp_seconds",
            "gauge",
            "When the last successful pass ended; 0 if none has.",
            &seconds(last_pass.last_success.unwrap_or(0)),
        ),
    ];
    for (name, kind, help, value) in metrics {
        text += &format!("{}opencode_janitor_{name} {value}\n", header(name, kind, help));
    }
    text
}

fn header(name: &str, kind: &str, help: &str) -> String {
    format!("# HELP opencode_janitor_{name} {help}\n# TYPE opencode_janitor_{name} {kind}\n")
}
