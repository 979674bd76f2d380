//! One message and its parts.

use serde::Serialize;

use crate::model::units::Millis;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub id: String,
    pub role: Role,
    pub time: Option<Millis>,
    /// `provider/model`, of a message that a model wrote.
    pub model: Option<String>,
    pub variant: Option<String>,
    /// The role that the agent played, such as `build`.
    pub persona: Option<String>,
    /// Why the model stopped. `stop` means that it had answered.
    pub finish: Option<String>,
    pub error: Option<String>,
    pub cost: f64,
    pub tokens: Tokens,
    pub parts: Vec<Part>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
    /// Whatever the agent itself put into the conversation.
    #[default]
    System,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    Reasoning(String),
    /// What a compaction wrote.
    Summary(String),
    Tool(Box<ToolCall>),
    File(Attachment),
    /// The place of a compaction.
    Compaction,
    /// The end of one request to the model.
    Step {
        cost: f64,
    },
    /// The agent's bookkeeping, by its type.
    Other(&'static str),
    Unknown(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ToolCall {
    pub name: String,
    /// `pending`, `running`, `completed` or `error`.
    pub status: String,
    pub title: String,
    /// As [`super::json::Json::outline`] writes it.
    pub input: String,
    pub output: String,
    pub error: String,
    /// The agent sends its model a fixed text in place of the output.
    #[serde(rename = "cleared")]
    pub is_cleared: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Attachment {
    pub filename: String,
    pub mime: String,
    /// Roughly its size, if its content is in the message.
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub reasoning: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

pub(super) const PROGRAM: &str = env!("CARGO_PKG_NAME");

/// A kind of text that can be searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Field {
    Text,
    Reasoning,
    ToolTitle,
    ToolInput,
    ToolOutput,
    ToolError,
    File,
    Summary,
}

impl Message {
    /// What was said, without reasoning and tools.
    pub fn text(&self) -> String {
        let said = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) | Part::Summary(text) if !text.is_empty() => Some(text.as_str()),
            _ => None,
        });
        said.collect::<Vec<_>>().join("\n\n")
    }

    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.parts.iter().filter_map(|part| if let Part::Tool(call) = part { Some(&**call) } else { None })
    }

    /// Whether it marks a compaction or holds its summary.
    pub fn is_of_compaction(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Compaction | Part::Summary(_)))
    }
}

impl ToolCall {
    /// Whether it is a shell command in which the janitor is given this word.
    pub fn runs_janitor_with(&self, word: &str) -> bool {
        let gives_it = |command: &str| {
            let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
            let mut words = words.skip_while(|word| ["command:", "npx"].contains(word) || word.contains('='));
            let program = crate::model::text::last_name(words.next().unwrap_or_default());
            program.trim_end_matches(".exe") == PROGRAM && words.any(|it| it.rsplit('=').next() == Some(word))
        };
        self.input.contains(PROGRAM) && self.input.split(['\n', ';', '|', '&', '(', ')', '<', '>', '`']).any(gives_it)
    }
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::System => "system",
        }
    }
}

impl Part {
    /// Its searchable texts, in order.
    pub fn fields(&self) -> Vec<(Field, &str)> {
        match self {
            Self::Text(text) => vec![(Field::Text, text)],
            Self::Reasoning(text) => vec![(Field::Reasoning, text)],
            Self::Summary(text) => vec![(Field::Summary, text)],
            Self::File(file) => vec![(Field::File, &file.filename)],
            Self::Tool(call) => vec![
                (Field::ToolTitle, &call.title),
                (Field::ToolInput, &call.input),
                (Field::ToolOutput, &call.output),
                (Field::ToolError, &call.error),
            ],
            Self::Compaction | Self::Step { .. } | Self::Other(_) | Self::Unknown(_) => Vec::new(),
        }
    }

    pub fn kind(&self) -> &str {
        match self {
            Self::Text(_) => "text",
            Self::Reasoning(_) => "reasoning",
            Self::Summary(_) => "summary",
            Self::Tool(_) => "tool",
            Self::File(_) => "file",
            Self::Compaction => "compaction",
            Self::Step { .. } => "step-finish",
            Self::Other(kind) => kind,
            Self::Unknown(kind) => kind,
        }
    }
}

impl Field {
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Reasoning => "reasoning",
            Self::ToolTitle => "tool-title",
            Self::ToolInput => "tool-input",
            Self::ToolOutput => "tool-output",
            Self::ToolError => "tool-error",
            Self::File => "file",
            Self::Summary => "summary",
        }
    }
}

impl Tokens {
    pub fn total(&self) -> u64 {
        [self.input, self.output, self.reasoning, self.cache_read, self.cache_write]
            .into_iter()
            .fold(0, u64::saturating_add)
    }
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.reasoning = self.reasoning.saturating_add(other.reasoning);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
    }
}
