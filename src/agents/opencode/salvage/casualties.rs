//! The rows that could not be read, and what became of each.

use std::collections::HashMap;

use crate::sqlite::salvage::Traces;

/// The columns by which a row is known again, the most telling first.
pub const KEYS: [&str; 5] = ["id", "key", "message_id", "session_id", "aggregate_id"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Lost,
    Recovered,
    StandIn,
    /// Worked out from other rows, at no cost.
    Derived,
}

pub struct Casualty {
    pub table: String,
    pub traces: Traces,
    pub fate: Fate,
}

impl Casualty {
    pub fn trace(&self, column: &str) -> Option<&str> {
        self.traces.get(column).map(String::as_str)
    }
}

#[derive(Default)]
pub struct Casualties {
    all: Vec<Casualty>,
    /// Those that are still lost, by table and by the most telling value that is known of them. Half a file may be.
    lost: HashMap<(String, String), Vec<usize>>,
}

fn keys_of(traces: &Traces) -> impl Iterator<Item = String> {
    KEYS.iter().filter_map(|key| Some(format!("{key} {}", traces.get(*key)?))).chain([String::new()])
}

impl Casualties {
    pub fn iter(&self) -> impl Iterator<Item = &Casualty> {
        self.all.iter()
    }

    pub fn lose(&mut self, table: &str, traces: Traces) {
        let key = keys_of(&traces).next().unwrap_or_default();
        self.lost.entry((table.into(), key)).or_default().push(self.all.len());
        self.all.push(Casualty { table: table.into(), traces, fate: Fate::Lost });
    }

    pub fn still_lost(&self, table: &str, id: &str) -> Option<&Casualty> {
        Some(&self.all[*self.lost.get(&(table.into(), format!("id {id}")))?.first()?])
    }

    /// Puts on record a row in the place of the lost one that it matches, or of one that nothing had a trace of.
    pub fn replace(&mut self, table: &str, traces: Traces, fate: Fate) {
        let agrees =
            |at: &usize| traces.iter().all(|(key, value)| self.all[*at].trace(key).is_none_or(|it| it == value));
        let matching = keys_of(&traces).find_map(|key| {
            let lost = self.lost.get_mut(&(table.into(), key))?;
            lost.iter().rposition(agrees).map(|position| lost.swap_remove(position))
        });
        let replacement = Casualty { table: table.into(), traces, fate };
        match matching {
            Some(at) => self.all[at] = replacement,
            None => self.all.push(replacement),
        }
    }
}
