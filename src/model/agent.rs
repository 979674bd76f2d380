//! How an agent is named in options, reports and the archive.

/// The names of one agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AgentId {
    /// Its name in `--agent`, in JSON and in the archive.
    pub name: &'static str,
    /// Its name in sentences.
    pub title: &'static str,
}

impl AgentId {
    /// The agent that is meant where none is named.
    pub const OPENCODE: Self = Self { name: "opencode", title: "OpenCode" };

    /// What to append to a command so that it is about this agent, including the space before it.
    pub fn flag(self) -> String {
        if self == Self::OPENCODE { String::new() } else { format!(" --agent {}", self.name) }
    }

    /// The category of `scan` under which this agent's files of one kind count.
    ///
    /// OpenCode uses the kind as it is, such as `logs`. Another agent uses `kilo-logs` if that is among its `categories`,
    /// and otherwise its bare name, `kilo`. A kind that starts with the agent's name is a category already.
    pub fn category(self, categories: &[&'static str], kind: &'static str) -> &'static str {
        if self == Self::OPENCODE || kind.starts_with(self.name) {
            return kind;
        }
        for &category in categories {
            let kind_of_category = category.strip_prefix(self.name).and_then(|rest| rest.strip_prefix('-'));
            if kind_of_category == Some(kind) {
                return category;
            }
        }
        self.name
    }
}

impl Default for AgentId {
    fn default() -> Self {
        Self::OPENCODE
    }
}
