//! The small parts that several sections of the page are built from.

use maud::{Markup, Render, html};

/// `part` as a percentage of `whole`, for a width or a height in CSS.
pub fn percent(part: u64, whole: u64) -> String {
    let percent = part as f64 * 100.0 / whole.max(1) as f64;
    format!("{:.2}%", percent.min(100.0))
}

/// A bar that is filled to `part` of `whole`. `hue` is one of the colour classes of `page.css`.
pub fn bar(part: u64, whole: u64, hue: Option<&str>) -> Markup {
    html! {
        span class={ "bar" @if let Some(hue) = hue { " " (hue) } } {
            i style={ "width:" (percent(part, whole)) } {}
        }
    }
}

/// A square in one of the colours of `page.css`, for a legend.
pub fn swatch(hue: &str) -> Markup {
    html! { i class={ "swatch " (hue) } {} }
}

/// A command line. The page's script adds a button that copies it.
pub fn command(line: impl Render) -> Markup {
    html! { div class="command" { code { (line) } } }
}

/// A part of the page with a title and an introduction. It is left out if its body is empty.
pub fn section(id: &str, title: &str, introduction: impl Render, body: Markup) -> Markup {
    if body.0.is_empty() {
        return Markup::default();
    }
    html! {
        section id=(id) tabindex="-1" {
            h2 { (title) }
            p class="lead" { (introduction) } "\n"
            (body)
        } "\n"
    }
}
