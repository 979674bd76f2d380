//! Where a conversation's context starts. Trimming and reading both go by this one rule, which is OpenCode's own.

use std::collections::HashSet;

/// What a message means for the start of the context.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Mark {
    #[default]
    None,
    /// 1.x: the request for a compaction. It counts only once a later message completes it.
    Request { tail: Option<String> },
    /// 1.x: the finished summary for that request.
    Completes { request: String },
    /// 2.x: a finished compaction that every model can read.
    Compaction { tail: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    /// No compaction counts.
    Whole,
    /// Resume reads nothing before this index.
    At(usize),
    /// The last compaction keeps messages from this id on, and none before it has that id.
    TailMissing(String),
}

/// A session's message ids, in order.
#[derive(Debug, Default)]
pub struct Outline(pub Vec<(String, Mark)>);

impl Outline {
    pub fn start(&self) -> Start {
        self.starts().next().map_or(Start::Whole, |(_, start)| start)
    }

    /// The index of each compaction that counts, newest first, and where the context starts after it.
    pub fn starts(&self) -> impl Iterator<Item = (usize, Start)> {
        let mut completed = HashSet::new();
        self.0.iter().enumerate().rev().filter_map(move |(index, (id, mark))| match mark {
            Mark::Request { tail } if completed.contains(id) => Some((index, self.start_of(index, tail.as_deref()))),
            Mark::Compaction { tail } => Some((index, self.start_of(index, tail.as_deref()))),
            Mark::Completes { request } => {
                completed.insert(request);
                None
            }
            Mark::Request { .. } | Mark::None => None,
        })
    }

    /// Where the context starts once the compaction at `index` counts.
    fn start_of(&self, index: usize, tail: Option<&str>) -> Start {
        let Some(tail) = tail else { return Start::At(index) };
        self.0[..=index]
            .iter()
            .rposition(|(id, _)| id == tail)
            .map_or_else(|| Start::TailMissing(tail.into()), Start::At)
    }

    /// The ids of the messages that resume no longer reads.
    pub fn unread(&self) -> impl Iterator<Item = &str> {
        let cut = if let Start::At(index) = self.start() { index } else { 0 };
        self.0[..cut].iter().map(|(id, _)| id.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(marks: &[Mark]) -> Start {
        Outline(marks.iter().enumerate().map(|(index, mark)| (format!("m{index}"), mark.clone())).collect()).start()
    }

    fn request(tail: Option<&str>) -> Mark {
        Mark::Request { tail: tail.map(str::to_owned) }
    }

    fn completes(request: &str) -> Mark {
        Mark::Completes { request: request.into() }
    }

    #[test]
    fn the_last_completed_request_decides() {
        use Mark::None as Plain;
        assert_eq!(start(&[Plain, Plain, request(Some("m1")), completes("m2")]), Start::At(1));
        assert_eq!(start(&[Plain, request(None), completes("m1"), Plain, request(Some("m3")), Plain]), Start::At(1));
        assert_eq!(start(&[Plain, request(None), Plain]), Start::Whole);
        assert_eq!(start(&[Plain, completes("m2"), request(None)]), Start::Whole);
    }

    #[test]
    fn a_tail_that_is_missing_or_later_is_never_guessed() {
        for tail in ["gone", "m3"] {
            let marks =
                [Mark::Compaction { tail: None }, Mark::None, Mark::Compaction { tail: Some(tail.into()) }, Mark::None];
            assert_eq!(start(&marks), Start::TailMissing(tail.into()));
        }
    }
}
