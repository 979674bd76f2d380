//! Matches the list of `--keep` and the patterns of `--keep-title` against sessions.
//!
//! Commas separate the items of the list, but a title may have commas of its own. So the list and each title are both
//! split at their commas, and a title is named if its pieces stand in the list one after another.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use wildmatch::WildMatch;

use super::facts::PlanNotice;
use crate::model::{Notice, Problem, SessionInfo};

const OPENCODE_ID_LENGTH: usize = 30;
/// How many hexadecimal digits stand between the dashes of a UUID.
const UUID_GROUP_LENGTHS: [usize; 5] = [8, 4, 4, 4, 12];

/// The titles, ids and starts of ids that `--keep` names.
pub struct KeepList<'a> {
    /// What stands between the commas, in order.
    pieces: Vec<&'a str>,
    /// For each distinct piece, the indexes at which it stands in `pieces`.
    positions: HashMap<&'a str, Vec<usize>>,
}

impl<'a> KeepList<'a> {
    pub fn of(values: &'a [String]) -> Self {
        let pieces: Vec<&str> = values.iter().flat_map(|value| split_into_pieces(value)).collect();
        let mut positions: HashMap<&str, Vec<usize>> = HashMap::new();
        for (position, &piece) in pieces.iter().enumerate() {
            positions.entry(piece).or_default().push(position);
        }
        Self { pieces, positions }
    }

    /// Whether the list has the session's title, its id or a start of its id.
    pub fn names(&self, session: &SessionInfo) -> bool {
        !self.ranges_naming(session).is_empty()
    }

    /// The ranges of `pieces` that are the session's title, its id or a start of its id.
    fn ranges_naming(&self, session: &SessionInfo) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        if self.pieces.is_empty() {
            return ranges;
        }
        let title: Vec<&str> = split_into_pieces(&session.title).collect();
        if let Some(first_piece) = title.first() {
            for &start in self.positions_of(first_piece) {
                if self.pieces[start..].starts_with(&title) {
                    ranges.push(start..start + title.len());
                }
            }
        }
        for length in 1..=session.id.len() {
            let Some(start_of_id) = session.id.get(..length) else { continue };
            for &position in self.positions_of(start_of_id) {
                ranges.push(position..position + 1);
            }
        }
        ranges
    }

    fn positions_of(&self, piece: &str) -> &[usize] {
        match self.positions.get(piece) {
            Some(positions) => positions,
            None => &[],
        }
    }

    /// Reports the items that name none of `sessions`, as warnings and as doubts.
    ///
    /// A whole id belongs to a session that is gone, and only gets a warning. Anything else may be a mistyped title or
    /// start of an id of a session that is here. That is a doubt, which holds the content rules back.
    pub fn unmatched<'s>(&self, sessions: impl Iterator<Item = &'s SessionInfo>) -> (Vec<Notice>, Vec<Problem>) {
        let mut is_matched = vec![false; self.pieces.len()];
        let mut whole_id_length = OPENCODE_ID_LENGTH;
        for session in sessions {
            whole_id_length = whole_id_length.min(session.id.len());
            for range in self.ranges_naming(session) {
                is_matched[range].fill(true);
            }
        }

        let mut warnings = Vec::new();
        let mut names = Vec::new();
        for (position, &piece) in self.pieces.iter().enumerate() {
            if is_matched[position] {
                continue;
            }
            if looks_like_id(piece) && piece.len() >= whole_id_length {
                warnings.push(Notice::warning(Problem::of(PlanNotice::KeptIdUnknown { id: piece.to_owned() })));
            } else {
                names.push(piece.to_owned());
            }
        }
        let mut doubts = Vec::new();
        if !names.is_empty() {
            doubts.push(Problem::of(PlanNotice::KeptNamesUnknown { names }));
        }
        (warnings, doubts)
    }
}

/// One pattern of `--keep-title`.
pub struct KeptTitle<'a> {
    pattern: &'a str,
    glob: WildMatch,
}

impl<'a> KeptTitle<'a> {
    /// Each of the patterns, once.
    pub fn all(patterns: &'a [String]) -> Vec<Self> {
        let distinct: BTreeSet<&str> = patterns.iter().map(|pattern| pattern.trim()).collect();
        distinct.into_iter().map(|pattern| Self { pattern, glob: WildMatch::new_case_insensitive(pattern) }).collect()
    }

    pub fn matches(&self, session: &SessionInfo) -> bool {
        self.glob.matches(session.title.trim())
    }

    /// A warning if the pattern matches none of `sessions`. That is no doubt, because it may be meant for later ones.
    pub fn unmatched<'s>(&self, mut sessions: impl Iterator<Item = &'s SessionInfo>) -> Option<Notice> {
        if self.pattern.is_empty() || sessions.any(|session| self.matches(session)) {
            return None;
        }
        Some(Notice::warning(Problem::of(PlanNotice::KeptTitleUnknown { pattern: self.pattern.to_owned() })))
    }
}

fn split_into_pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', '\n']).map(str::trim).filter(|piece| !piece.is_empty())
}

/// OpenCode's ids are `ses_` with letters and digits. The other agents use UUIDs.
fn looks_like_id(text: &str) -> bool {
    match text.strip_prefix("ses_") {
        Some(rest) => rest.bytes().all(|byte| byte.is_ascii_alphanumeric()),
        None => is_uuid(text),
    }
}

fn is_uuid(text: &str) -> bool {
    let has_only_hex_digits = text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit());
    has_only_hex_digits && text.split('-').map(str::len).eq(UUID_GROUP_LENGTHS)
}
