//! Tells how two states of one message or part are related, when both homes have it and have written it at other times.
//!
//! No record says what the row was when the homes parted. But OpenCode only adds to a row as a turn runs, so a state
//! follows from another if it still has all that the other says.

use std::borrow::Cow;

use crate::agents::opencode::restore::rows::count_attachment_notes;
use crate::agents::opencode::schema::undo_rows::UndoRows;
use crate::model::units::Millis;
use crate::transcript::json::{Index, Json};

/// The members that OpenCode or the janitor replaces in the ordinary course of things. Nobody has said what is in them.
const BOOKKEEPING: [&str; 8] = ["time", "tokens", "cost", "finish", "rawFinish", "retry", "metadata", "diffs"];
/// A tool call or a compaction with such a status is replaced whole when it ends.
const UNFINISHED: [&str; 3] = ["pending", "streaming", "running"];
/// Values that lie deeper are compared as text, so that no row can overflow the stack.
const DEEPEST_LEVEL: usize = 32;

/// One side's state of the row.
pub struct State<'a> {
    pub data: &'a [u8],
    pub created: Option<Millis>,
    pub updated: Millis,
}

impl State<'_> {
    /// Such a row is what every other state of it has started from.
    pub fn is_as_created(&self) -> bool {
        self.created == Some(self.updated)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Succession {
    /// Theirs is a later state of ours.
    TheirsFollows,
    /// Theirs is an earlier state of ours, or one from which a pass has taken something.
    OursStays,
    /// Each says something that the other does not.
    Diverged,
}

pub fn between(table: &str, ours: &State, theirs: &State) -> Succession {
    let our_data = disarmed(table, ours.data);
    let their_data = disarmed(table, theirs.data);
    let their_data = with_output_from(&their_data, &our_data);
    let theirs_has_all = is_text_kept_in(&our_data, &their_data);
    let ours_has_all = is_text_kept_in(&their_data, &our_data);
    let is_theirs_later = theirs.updated > ours.updated;

    // A pass has put notes in the place of attachments, which is nobody's edit.
    let (our_notes, their_notes) = (count_attachment_notes(&our_data), count_attachment_notes(&their_data));
    let is_theirs_reduced = their_notes > our_notes || (ours_has_all && their_data.len() < our_data.len());
    let is_ours_finished = !Index::default().parse(&our_data).is_ok_and(has_unfinished_work);
    if is_theirs_reduced && (is_ours_finished || !theirs_has_all) {
        return Succession::OursStays;
    }
    if is_theirs_later && (theirs_has_all || ours.is_as_created()) {
        return Succession::TheirsFollows;
    }
    let is_theirs_the_origin = !is_theirs_later && theirs.is_as_created();
    if ours_has_all || theirs_has_all || is_theirs_the_origin || our_notes > their_notes {
        return Succession::OursStays;
    }
    Succession::Diverged
}

/// The `row` with the output of `donor`, if it is a tool call that OpenCode has pruned and a trim has then emptied.
pub fn with_output_from<'a>(row: &'a [u8], donor: &[u8]) -> Cow<'a, [u8]> {
    let (mut index, mut donor_index) = (Index::default(), Index::default());
    let (Ok(call), Ok(donor_call)) = (index.parse(row), donor_index.parse(donor)) else {
        return row.into();
    };
    let state = call.get("state");
    let (output, donated) = (state.get("output"), donor_call.get("state").get("output"));
    if !state.get("time").get("compacted").exists() || !output.is("") || !donated.exists() {
        return row.into();
    }
    [&row[..output.start()], donated.raw(), &row[output.end()..]].concat().into()
}

pub fn disarmed<'a>(table: &str, data: &'a [u8]) -> Cow<'a, [u8]> {
    match UndoRows::of_table(table).and_then(|rows| rows.disarm(data)) {
        Some((disarmed, _)) => disarmed.into(),
        None => data.into(),
    }
}

fn is_unfinished(value: Json) -> bool {
    UNFINISHED.iter().any(|status| value.get("status").is(status))
}

fn has_unfinished_work(row: Json) -> bool {
    is_unfinished(row) || row.get("content").items().chain([row]).any(|call| is_unfinished(call.get("state")))
}

/// Whether the JSON `later` has all that `earlier` says.
pub fn is_text_kept_in(earlier: &[u8], later: &[u8]) -> bool {
    match (Index::default().parse(earlier), Index::default().parse(later)) {
        (Ok(earlier), Ok(later)) => is_kept_in(earlier, later, 0),
        _ => later.starts_with(earlier),
    }
}

/// Whether `later` has all that `earlier` says.
fn is_kept_in(earlier: Json, later: Json, level: usize) -> bool {
    if !earlier.exists() || earlier.raw() == later.raw() {
        return true;
    }
    if level == DEEPEST_LEVEL {
        return false;
    }
    if earlier.is_object() {
        let is_member_kept = |(key, value): (Json, Json)| {
            let key = key.text().unwrap_or_default();
            // A flag such as `executed` is raised as the turn goes on.
            BOOKKEEPING.contains(&&*key) || value.raw() == b"false" || is_kept_in(value, later.get(&key), level + 1)
        };
        return (is_unfinished(earlier) && later.is_object()) || earlier.members().all(is_member_kept);
    }
    if earlier.is_array() {
        let mut later_items = later.items();
        return earlier.items().all(|item| is_kept_in(item, later_items.next().unwrap_or_default(), level + 1));
    }
    // A text grows at its end, and loses its last blanks when it is finished.
    earlier.text().zip(later.text()).is_some_and(|(earlier, later)| later.starts_with(earlier.trim_end()))
}
