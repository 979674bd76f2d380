//! The rows that could not be read, and what became of each.

use std::collections::HashMap;

use crate::sqlite::salvage::Traces;

/// The columns by which a lost row is recognised, starting with the one that tells the most.
pub const KEYS: [&str; 5] = ["id", "key", "message_id", "session_id", "aggregate_id"];

/// What became of a row that could not be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Lost,
    /// It came back from a copy, such as the one in the event log.
    Recovered,
    /// It came from another version of its page, and may lack its last change.
    Earlier,
    /// It could be read, but may be a row that was deleted.
    Doubtful,
    /// A made-up row took its place, so that the rows which refer to it stay in use.
    StandIn,
    /// It was worked out from other rows, so the user has lost nothing.
    Derived,
}

/// A row that could not be read.
pub struct Casualty {
    pub table: String,
    /// The values of the row that are still known, by column.
    pub traces: Traces,
    pub fate: Fate,
}

impl Casualty {
    /// The row's value in that column, if it is still known.
    pub fn trace(&self, column: &str) -> Option<&str> {
        self.traces.get(column).map(String::as_str)
    }

    /// Whether nothing that is known of this row contradicts `traces`.
    fn agrees_with(&self, traces: &Traces) -> bool {
        traces.iter().all(|(column, value)| self.trace(column).is_none_or(|known| known == value))
    }
}

#[derive(Default)]
pub struct Casualties {
    all: Vec<Casualty>,
    /// The positions in `all` of the rows that are still lost, by table and by their first lookup key. Half of a file
    /// may be lost, so a search through `all` for each row would be too slow.
    lost: HashMap<(String, String), Vec<usize>>,
}

/// The keys under which a row with these traces may be listed as lost, starting with the one that tells the most. The
/// last is empty, and stands for a row of which none of [`KEYS`] is known.
fn lookup_keys(traces: &Traces) -> impl Iterator<Item = String> {
    let known = KEYS.iter().filter_map(|column| Some(lookup_key(column, traces.get(*column)?)));
    known.chain([String::new()])
}

fn lookup_key(column: &str, value: &str) -> String {
    format!("{column} {value}")
}

impl Casualties {
    pub fn iter(&self) -> impl Iterator<Item = &Casualty> {
        self.all.iter()
    }

    /// Records that a row is lost.
    pub fn lose(&mut self, table: &str, traces: Traces) {
        let key = lookup_keys(&traces).next().unwrap_or_default();
        self.lost.entry((table.into(), key)).or_default().push(self.all.len());
        self.all.push(Casualty { table: table.into(), traces, fate: Fate::Lost });
    }

    /// The lost row with this id, unless another has taken its place already.
    pub fn still_lost(&self, table: &str, id: &str) -> Option<&Casualty> {
        let positions = self.lost.get(&(table.into(), lookup_key("id", id)))?;
        let position = *positions.first()?;
        Some(&self.all[position])
    }

    /// Records that a row has taken the place of the lost one that it matches. If it matches none, it stands for a row
    /// that was lost without a trace.
    pub fn replace(&mut self, table: &str, traces: Traces, fate: Fate) {
        let matching = self.take_lost(table, &traces);
        let replacement = Casualty { table: table.into(), traces, fate };
        match matching {
            Some(position) => self.all[position] = replacement,
            None => self.all.push(replacement),
        }
    }

    /// Records a row that only another state of the database has. Unless it is known as lost, it may be a deleted one.
    pub fn find_elsewhere(&mut self, table: &str, traces: Traces) {
        match self.take_lost(table, &traces) {
            Some(position) => self.all[position] = Casualty { table: table.into(), traces, fate: Fate::Earlier },
            None => self.doubt(table, traces),
        }
    }

    /// Records that a row of the copy may be a deleted one.
    pub fn doubt(&mut self, table: &str, traces: Traces) {
        self.all.push(Casualty { table: table.into(), traces, fate: Fate::Doubtful });
    }

    /// Takes the row that best matches `traces` off the list of lost rows, and returns its position in `all`.
    fn take_lost(&mut self, table: &str, traces: &Traces) -> Option<usize> {
        for key in lookup_keys(traces) {
            let Some(positions) = self.lost.get_mut(&(table.into(), key)) else { continue };
            if let Some(index) = positions.iter().rposition(|position| self.all[*position].agrees_with(traces)) {
                return Some(positions.swap_remove(index));
            }
        }
        None
    }
}
