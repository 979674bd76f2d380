//! HTML in which text cannot become markup: whatever fills a template is escaped, unless it is `Markup` itself.

use std::fmt::Display;

/// Only `html!` makes one.
#[derive(Default)]
pub struct Markup(pub(super) String);

pub trait Content {
    fn as_html(&self) -> String;
}

impl Content for Markup {
    fn as_html(&self) -> String {
        self.0.clone()
    }
}

impl<T: Display> Content for T {
    /// Safe between tags, and in an attribute in double quotes.
    fn as_html(&self) -> String {
        let text = self.to_string();
        crate::model::text::one_line(&text)
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;")
            .replace('"', "&quot;")
    }
}

impl FromIterator<Self> for Markup {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

/// Like `format!`. Through `concat!` a template cannot capture a variable, which would skip the escaping.
macro_rules! html {
    ($template:literal $(, $name:ident = $content:expr)* $(,)?) => {
        $crate::ui::report::html::markup::Markup(format!(
            concat!($template)
            $(, $name = $crate::ui::report::html::markup::Content::as_html(&$content))*
        ))
    };
}

pub(super) use html;

/// For a width or a height in CSS.
pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.2}%", (part as f64 * 100.0 / whole.max(1) as f64).min(100.0))
}

/// The page's script adds a button that copies it.
pub fn command(line: impl Content) -> Markup {
    html!("<div class=\"command\"><code>{line}</code></div>", line = line)
}

/// A titled part of the page, left out if it has no body.
pub fn section(id: &str, title: &str, lead: impl Content, body: Markup) -> Markup {
    if body.0.is_empty() {
        return body;
    }
    html!(
        "<section id=\"{id}\"><h2>{title}</h2><p class=\"lead\">{lead}</p>\n{body}</section>\n",
        id = id,
        title = title,
        lead = lead,
        body = body
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_is_escaped_once_and_markup_not_at_all() {
        let inner = html!("<i title=\"{text}\">{text}</i>", text = "\"><b>&amp;");
        assert_eq!(
            html!("<p>{inner}</p>", inner = inner).0,
            "<p><i title=\"&quot;&gt;&lt;b&gt;&amp;amp;\">&quot;&gt;&lt;b&gt;&amp;amp;</i></p>"
        );
    }
}
