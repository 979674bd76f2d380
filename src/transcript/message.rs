//! A message of a conversation and its parts, in the same form for every agent.

use serde::Serialize;

use crate::model::text::last_name;
use crate::model::units::Millis;

/// The name of this program, as it appears in a shell command.
pub(super) const PROGRAM: &str = env!("CARGO_PKG_NAME");

/// The characters at which one shell command ends and another may start.
const COMMAND_SEPARATORS: [char; 9] = ['\n', ';', '|', '&', '(', ')', '<', '>', '`'];

/// One message of a conversation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    pub id: String,
    pub role: Role,
    pub time: Option<Millis>,
    /// The model that wrote the message, as `provider/model`.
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

/// Who a message comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
    /// Whatever the agent itself put into the conversation.
    #[default]
    System,
}

/// One piece of a message's content.
#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    Reasoning(String),
    /// The summary that a compaction wrote.
    Summary(String),
    Tool(Box<ToolCall>),
    File(Attachment),
    /// Marks where a compaction took place.
    Compaction,
    /// The end of one request to the model.
    Step {
        cost: f64,
    },
    /// A part that only serves the agent's bookkeeping, with the name of its type.
    Other(&'static str),
    /// A part of a type that this program does not know, with the name of that type.
    Unknown(String),
}

/// One use of a tool by the model, with its result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ToolCall {
    pub name: String,
    /// The status as the agent recorded it, usually `pending`, `running`, `completed` or `error`.
    pub status: String,
    pub title: String,
    /// The arguments as `key: value` lines, written by [`super::json::Json::outline`].
    pub input: String,
    pub output: String,
    pub error: String,
    /// Whether the agent now sends its model a fixed text in place of the output.
    #[serde(rename = "cleared")]
    pub is_cleared: bool,
}

/// A file that is attached to a message.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Attachment {
    pub filename: String,
    pub mime: String,
    /// The approximate size of the file, if its content is stored in the message.
    pub bytes: Option<u64>,
}

/// How many tokens of each kind a model used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub reasoning: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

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
    /// The texts and summaries of the message as paragraphs, without reasoning and tool calls.
    pub fn text(&self) -> String {
        let mut paragraphs = Vec::new();
        for part in &self.parts {
            if let Part::Text(text) | Part::Summary(text) = part
                && !text.is_empty()
            {
                paragraphs.push(text.as_str());
            }
        }
        paragraphs.join("\n\n")
    }

    pub fn tool_calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.parts.iter().filter_map(|part| match part {
            Part::Tool(call) => Some(call.as_ref()),
            _ => None,
        })
    }

    /// Whether the message marks a compaction or holds its summary.
    pub fn is_of_compaction(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Compaction | Part::Summary(_)))
    }
}

impl ToolCall {
    /// Whether the call runs this program in a shell, with `argument` as an argument or as the value of a flag.
    pub fn runs_janitor_with(&self, argument: &str) -> bool {
        if !self.input.contains(PROGRAM) {
            return false;
        }
        self.input.split(COMMAND_SEPARATORS).any(|command| is_janitor_command_with(command, argument))
    }
}

fn is_janitor_command_with(command: &str, argument: &str) -> bool {
    let unquoted = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    let mut words = unquoted.skip_while(|word| precedes_program(word));
    let program = last_name(words.next().unwrap_or_default());
    if program.trim_end_matches(".exe") != PROGRAM {
        return false;
    }
    // Of `--flag=value`, only the value is compared.
    words.any(|word| word.rsplit('=').next() == Some(argument))
}

/// Whether a word can stand before the program's name: the key in the tool's input, `npx`, or `NAME=value`.
fn precedes_program(word: &str) -> bool {
    word == "command:" || word == "npx" || word.contains('=')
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
    /// The texts of the part that a search looks at, in order.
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

    /// The name of the part's type, under which an overview counts it.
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
        self.input
            .saturating_add(self.output)
            .saturating_add(self.reasoning)
            .saturating_add(self.cache_read)
            .saturating_add(self.cache_write)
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
