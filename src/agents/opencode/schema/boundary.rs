//! Where the context of a conversation starts, which is the part that OpenCode still sends to the model.
//!
//! A compaction replaces the earlier messages with a summary. It may keep a tail of recent messages, which it names by
//! the id of the first one. Trimming and reading both use the rule in this file, which is OpenCode's own.

use std::collections::HashSet;

use anyhow::Result;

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
    /// Resume reads no message before this index.
    At(usize),
    /// The compaction keeps the messages from this id on, but no message up to the compaction has that id.
    TailMissing(String),
}

/// The id and the mark of each message of a session, in order.
#[derive(Debug, Default)]
pub struct Outline(pub Vec<(String, Mark)>);

impl Outline {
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

    /// Returns the ids of the messages that resume has not read since the newest compaction whose id `is_old`.
    ///
    /// A later compaction may keep a tail from before that one, and then those messages are read again.
    pub fn unread_since(&self, is_old: impl Fn(&str) -> Result<bool>) -> Result<Vec<&str>> {
        let mut first_read = self.0.len();
        for (compaction, start) in self.starts() {
            let Start::At(index) = start else { break };
            first_read = first_read.min(index);
            if is_old(&self.0[compaction].0)? {
                return Ok(self.0[..first_read].iter().map(|(id, _)| id.as_str()).collect());
            }
        }
        Ok(Vec::new())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(marks: &[Mark]) -> Outline {
        Outline(marks.iter().enumerate().map(|(index, mark)| (format!("m{index}"), mark.clone())).collect())
    }

    fn start(marks: &[Mark]) -> Option<Start> {
        outline(marks).starts().next().map(|(_, start)| start)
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
        assert_eq!(start(&[Plain, Plain, request(Some("m1")), completes("m2")]), Some(Start::At(1)));
        assert_eq!(
            start(&[Plain, request(None), completes("m1"), Plain, request(Some("m3")), Plain]),
            Some(Start::At(1))
        );
        assert_eq!(start(&[Plain, request(None), Plain]), None);
        assert_eq!(start(&[Plain, completes("m2"), request(None)]), None);
    }

    #[test]
    fn a_tail_that_is_missing_or_later_is_never_guessed() {
        for tail in ["gone", "m3"] {
            let marks =
                [Mark::Compaction { tail: None }, Mark::None, Mark::Compaction { tail: Some(tail.into()) }, Mark::None];
            assert_eq!(start(&marks), Some(Start::TailMissing(tail.into())));
        }
    }

    #[test]
    fn an_old_compaction_never_cuts_what_a_newer_one_reads() {
        let compaction = |tail: &str| Mark::Compaction { tail: Some(tail.into()) };
        for (newer_tail, unread) in [("m4", &["m0", "m1"][..]), ("m1", &["m0"]), ("gone", &[])] {
            let outline =
                outline(&[Mark::None, Mark::None, Mark::None, compaction("m2"), Mark::None, compaction(newer_tail)]);
            assert_eq!(outline.unread_since(|id| Ok(id == "m3")).unwrap(), unread);
            assert_eq!(outline.unread_since(|_| Ok(false)).unwrap(), [""; 0]);
        }
    }
}
