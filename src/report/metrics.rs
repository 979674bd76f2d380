//! Prometheus text, for node_exporter's textfile collector.

use std::fmt::Display;

use crate::footprint::Footprint;
use crate::sidecar::Pulse;

pub fn text(pulse: &Pulse, footprint: &Footprint) -> String {
    let seconds = |millis: i64| millis as f64 / 1000.0;
    let mut text = header("size_bytes", "gauge", "Disk space of the agents' files after the last pass, by category.");
    // Categories are our own fixed names, so no label needs escaping.
    for (category, usage) in &footprint.categories {
        text += &format!("opencode_janitor_size_bytes{{category=\"{category}\"}} {}\n", usage.bytes);
    }
    let metrics: [(&str, &str, &str, &dyn Display); 7] = [
        ("freed_bytes_total", "counter", "Bytes freed by all passes of watch and clean.", &pulse.freed_bytes_total),
        ("passes_total", "counter", "Passes of watch and clean.", &pulse.passes_total),
        ("last_pass_freed_bytes", "gauge", "Bytes freed by the last pass.", &pulse.freed_bytes),
        ("last_pass_success", "gauge", "1 if nothing failed in the last pass.", &u8::from(pulse.failure.is_none())),
        ("last_pass_duration_seconds", "gauge", "How long the last pass took.", &seconds(pulse.duration)),
        ("last_pass_timestamp_seconds", "gauge", "When the last pass ended.", &seconds(pulse.finished)),
        (
            "last_success_timestamp_seconds",
            "gauge",
            "When the last successful pass ended; 0 if none has.",
            &seconds(pulse.last_success.unwrap_or(0)),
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
