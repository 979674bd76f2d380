//! The copies of files, the patches and the diagnostics that a tool call stores for the screen, in `state.metadata`.
//!
//! The model is sent none of them. What is left has a shape that each of OpenCode's interfaces shows: the names of the
//! files and the counts of changed lines stay, and so does every member that is not listed here.

use std::cmp::Reverse;

use super::rewrite::{self, Rewrite};
use super::splice::Splices;
use crate::transcript::json::{Index, Json};

/// The tables in which a row is a tool call, or a message with tool calls in its `content`.
pub const TABLES: [&str; 3] = ["part", "session_message", "session_part"];

/// Takes the largest copies from each tool call of a row, until the rest are within the limit together.
pub const STRIP: Rewrite = Rewrite {
    name: "without_file_copies",
    splice: |row, context, splices| {
        let limit = rewrite::limit(context)?;
        for call in calls_in(row) {
            strip_call(call.get("state"), limit, splices);
        }
        Ok(())
    },
};

/// Something that can be taken out of an object in the metadata.
#[derive(Clone, Copy)]
struct Piece<'a> {
    owner: Json<'a>,
    /// The members that go together.
    keys: &'static [&'static str],
    /// The value that takes the member's place, where an interface would show less of the call without the member.
    stand_in: Option<&'static str>,
}

/// With only one of the two, the web interface would show that the whole file was added or deleted.
const BOTH_VERSIONS: &[&str] = &["before", "after"];

impl<'a> Piece<'a> {
    fn removed(owner: Json<'a>, keys: &'static [&'static str]) -> Self {
        Self { owner, keys, stand_in: None }
    }

    fn emptied(owner: Json<'a>, keys: &'static [&'static str], stand_in: &'static str) -> Self {
        Self { owner, keys, stand_in: Some(stand_in) }
    }

    fn values(self) -> impl Iterator<Item = Json<'a>> {
        self.keys.iter().map(move |key| self.owner.get(key))
    }

    /// The size of its values without their quotes or brackets. A value of an unexpected type counts as nothing.
    fn bytes(self) -> usize {
        let is_expected = |value: &Json| match self.stand_in {
            Some(stand_in) => value.raw().first() == stand_in.as_bytes().first(),
            None => value.is_object() || value.raw().starts_with(b"\""),
        };
        self.values().filter(is_expected).map(|value| value.raw().len() - 2).sum()
    }
}

/// The size of the metadata of all tool calls in a row.
pub fn bytes_in(row: &[u8]) -> usize {
    let bytes_of = |call: Json| call.get("state").get("metadata").raw().len();
    Index::default().parse(row).map_or(0, |row| calls_in(row).map(bytes_of).sum())
}

fn calls_in(row: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    let candidates = std::iter::once(row).chain(row.get("content").items());
    candidates.filter(|candidate| candidate.get("type").is("tool"))
}

fn strip_call(state: Json, limit: usize, splices: &mut Splices) {
    let metadata = state.get("metadata");
    if metadata.raw().len() <= limit {
        return;
    }
    let mut pieces = Vec::new();
    if state.get("status").is("completed") {
        // Of a call that was interrupted, this is the output that the model is sent.
        pieces.push(Piece::removed(metadata, &["output"]));
    } else if !state.get("status").is("error") {
        return;
    }
    add_pieces(metadata, &mut pieces);
    // `multiedit` lists the metadata of each of its edits.
    for edit in metadata.get("results").items() {
        add_pieces(edit, &mut pieces);
    }

    pieces.sort_by_cached_key(|piece| Reverse(piece.bytes()));
    let mut remaining_bytes: usize = pieces.iter().map(|piece| piece.bytes()).sum();
    let mut going = Vec::new();
    for piece in pieces {
        if remaining_bytes <= limit {
            break;
        }
        remaining_bytes -= piece.bytes();
        going.push(piece);
    }
    take(going, splices);
}

fn add_pieces<'a>(metadata: Json<'a>, pieces: &mut Vec<Piece<'a>>) {
    pieces.extend([
        Piece::removed(metadata, &["diff"]),
        Piece::removed(metadata, &["preview"]),
        Piece::removed(metadata, &["display"]),
        // The terminal shows a written file only if there are diagnostics, however few.
        Piece::emptied(metadata, &["diagnostics"], "{}"),
        Piece::removed(metadata.get("filediff"), BOTH_VERSIONS),
        Piece::removed(metadata.get("filediff"), &["patch"]),
    ]);
    for file in metadata.get("files").items().filter(|file| file.is_object()) {
        pieces.extend([
            Piece::removed(file, BOTH_VERSIONS),
            // The terminal lists a file only if it has a patch. 1.3 calls that `diff`.
            Piece::emptied(file, &["patch"], r#""""#),
            Piece::emptied(file, &["diff"], r#""""#),
        ]);
    }
}

fn take(mut pieces: Vec<Piece>, splices: &mut Splices) {
    pieces.sort_by_key(|piece| piece.owner.start());
    for of_one_object in pieces.chunk_by(|a, b| a.owner.start() == b.owner.start()) {
        let mut removed_keys = Vec::new();
        for piece in of_one_object {
            match piece.stand_in {
                Some(stand_in) => piece.values().for_each(|value| splices.replace(value, stand_in)),
                None => removed_keys.extend(piece.keys),
            }
        }
        splices.remove_members(of_one_object[0].owner, &removed_keys);
    }
}
