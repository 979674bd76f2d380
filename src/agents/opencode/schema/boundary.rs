//! Where the context of a conversation starts, which is the part that OpenCode still sends to the model.
//!
//! A compaction replaces the earlier messages with a summary. It may keep a tail of recent messages, which it names by
//! the id of the first one. Trimming and reading both use the rule in this file, which is OpenCode's own.

use std::collections::HashSet;

/// What a message means for the start of the context.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Mark {
    #[default]
    None,
    /// In 1.x, the request for a compaction. It counts only once a later message completes it.
    Request { tail: Option<String> },
    /// In 1.x, the finished summary for the request with this id.
    Completes { request: String },
    /// In 2.x, a finished compaction that every model can read.
    Compaction { tail: Option<String> },
}

/// Where the context starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    /// No compaction counts, so the context is the whole conversation.
    Whole,
    /// Resume reads no message before this index.
    At(usize),
    /// The compaction keeps the messages from this id on, but no message up to the compaction has that id.
    TailMissing(String),
}

/// The id and the mark of each message of a session, in order.
#[derive(Debug, Default)]
pub struct Outline(pub Vec<(String, Mark)>);

impl Outline {
    /// Returns where the context starts now, which the last compaction that counts decides.
    pub fn start(&self) -> Start {
        match self.starts().next() {
            Some((_, start)) => start,
            None => Start::Whole,
        }
    }

    /// Yields the index of each compaction that counts, newest first, with where the context starts after it.
    pub fn starts(&self) -> impl Iterator<Item = (usize, Start)> {
        // Going backwards, a summary is met before the request that it completes.
        let mut completed_requests = HashSet::new();
        let newest_first = self.0.iter().enumerate().rev();
        newest_first.filter_map(move |(index, (id, mark))| {
            let tail = match mark {
                Mark::Compaction { tail } => tail,
                Mark::Request { tail } if completed_requests.contains(id) => tail,
                Mark::Completes { request } => {
                    completed_requests.insert(request);
                    return None;
                }
                Mark::Request { .. } | Mark::None => return None,
            };
            Some((index, self.start_of(index, tail.as_deref())))
        })
    }

    /// Returns where the context starts once the compaction at `index` counts.
    fn start_of(&self, index: usize, tail: Option<&str>) -> Start {
        let Some(tail) = tail else { return Start::At(index) };
        match self.0[..=index].iter().rposition(|(id, _)| id == tail) {
            Some(tail_index) => Start::At(tail_index),
            None => Start::TailMissing(tail.into()),
        }
    }

    /// Yields the ids of the messages that resume no longer reads.
    pub fn unread(&self) -> impl Iterator<Item = &str> {
        let first_read = match self.start() {
            Start::At(index) => index,
            Start::Whole | Start::TailMissing(_) => 0,
        };
        self.0[..first_read].iter().map(|(id, _)| id.as_str())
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
