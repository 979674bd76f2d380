//! What stored conversations consist of, and when it was written.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Material {
    Tools,
    Text,
    Reasoning,
    Attachments,
    Patches,
    /// Conversations as an older release stored them.
    OldCopies,
    /// Whole sessions of an agent that does not say what is in them.
    Unsorted,
}

/// Bytes by month (`2026-03`, in UTC) and material.
#[derive(Debug, Default)]
pub struct Composition(pub BTreeMap<String, Materials>);

pub type Materials = BTreeMap<Material, u64>;

impl Composition {
    pub fn add(&mut self, month: &str, material: Material, bytes: u64) {
        if bytes > 0 {
            *self.0.entry(month.into()).or_default().entry(material).or_default() += bytes;
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = (&str, Material, u64)> {
        self.0.iter().flat_map(|(month, all)| all.iter().map(move |(material, bytes)| (&**month, *material, *bytes)))
    }

    pub fn totals(&self) -> Materials {
        let mut totals = Materials::new();
        self.parts().for_each(|(_, material, bytes)| *totals.entry(material).or_default() += bytes);
        totals
    }
}
