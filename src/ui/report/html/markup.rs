//! String templates for HTML, which only `savings.rs` uses. Every other section is written with `maud`.
//!
//! Whatever fills a template is escaped, unless it is `Markup` itself.

use std::fmt::Display;

use maud::PreEscaped;

use super::parts;
pub use super::parts::percent;

/// HTML that is already escaped.
#[derive(Default)]
pub struct Markup(pub(super) String);

impl maud::Render for Markup {
    fn render_to(&self, buffer: &mut String) {
        buffer.push_str(&self.0);
    }
}

/// Anything that can fill a template.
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

/// See [`parts::command`].
pub fn command(line: Markup) -> Markup {
    Markup(parts::command(line).into_string())
}

/// See [`parts::section`].
pub fn section(id: &str, title: &str, introduction: Markup, body: Markup) -> Markup {
    Markup(parts::section(id, title, introduction, PreEscaped(body.0)).into_string())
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
