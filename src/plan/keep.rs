//! What `--keep` names. Commas separate its items, and a title may have commas of its own.

use std::collections::HashMap;
use std::ops::Range;

use crate::model::{Notice, Problem, SessionInfo};

const OPENCODE_ID_LENGTH: usize = 30;

pub struct KeepList<'a> {
    /// What stands between the commas, in order.
    pieces: Vec<&'a str>,
    positions: HashMap<&'a str, Vec<usize>>,
}

fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', '\n']).map(str::trim).filter(|piece| !piece.is_empty())
}

impl<'a> KeepList<'a> {
    pub fn of(values: &'a [String]) -> Self {
        let pieces: Vec<&str> = values.iter().flat_map(|value| pieces(value)).collect();
        let mut positions: HashMap<_, Vec<_>> = HashMap::new();
        for (at, piece) in pieces.iter().enumerate() {
            positions.entry(*piece).or_default().push(at);
        }
        Self { pieces, positions }
    }

    pub fn names(&self, session: &SessionInfo) -> bool {
        !self.naming(session).is_empty()
    }

    /// The stretches of the list that are the session's title, its id or a start of that.
    fn naming(&self, session: &SessionInfo) -> Vec<Range<usize>> {
        if self.pieces.is_empty() {
            return Vec::new();
        }
        let places = |piece: Option<&str>| piece.and_then(|piece| self.positions.get(piece)).into_iter().flatten();
        let title: Vec<&str> = pieces(&session.title).collect();
        let by_title = places(title.first().copied()).filter(|&&at| self.pieces[at..].starts_with(&title));
        let by_id = (1..=session.id.len()).flat_map(|end| places(session.id.get(..end)));
        by_title.map(|&at| at..at + title.len()).chain(by_id.map(|&at| at..at + 1)).collect()
    }

    /// The items that name none of `sessions`. A whole id is of a session that is gone, and gets a warning. Anything
    /// else may be a mistyped title or start of an id of one that is here, and is a doubt.
    pub fn unmatched<'s>(&self, sessions: impl Iterator<Item = &'s SessionInfo>) -> (Vec<Notice>, Vec<Problem>) {
        let mut unmatched: Vec<Option<&str>> = self.pieces.iter().copied().map(Some).collect();
        let mut shortest_id = usize::MAX;
        for session in sessions {
            shortest_id = shortest_id.min(session.id.len());
            self.naming(session).into_iter().for_each(|stretch| unmatched[stretch].fill(None));
        }
        let is_whole_id = |piece: &str| is_id(piece) && piece.len() >= shortest_id.min(OPENCODE_ID_LENGTH);
        let (ids, others): (Vec<_>, Vec<_>) = unmatched.into_iter().flatten().partition(|piece| is_whole_id(piece));
        let problem = |what: &str, hint| Problem::new(format!("--keep {what} names no session")).hint(hint);
        let hint = "correct it or take it out; `sessions` lists the ids and titles";
        (
            ids.into_iter().map(|id| Notice::warning(problem(id, "`sessions` lists the ids"))).collect(),
            (!others.is_empty()).then(|| problem(&format!("\"{}\"", others.join(", ")), hint)).into_iter().collect(),
        )
    }
}

/// OpenCode's `ses_` with letters and digits, or the UUID that other agents use.
fn is_id(text: &str) -> bool {
    let hex_length = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(digits.len());
    text.strip_prefix("ses_").is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        || text.split('-').map(hex_length).eq([8, 4, 4, 4, 12].map(Some))
}
