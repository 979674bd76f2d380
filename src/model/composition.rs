//! What stored conversations consist of, and when it was written.

use std::collections::BTreeMap;

/// A kind of content in a conversation.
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

/// The bytes of each material, by the month in which they were written (`2026-03`, in UTC).
#[derive(Debug, Default)]
pub struct Composition(pub BTreeMap<String, Materials>);

/// The bytes of each material.
pub type Materials = BTreeMap<Material, u64>;

impl Composition {
    pub fn add(&mut self, month: &str, material: Material, bytes: u64) {
        if bytes > 0 {
            let materials = self.0.entry(month.into()).or_default();
            *materials.entry(material).or_default() += bytes;
        }
    }

    /// Each month and material, with its bytes.
    pub fn parts(&self) -> impl Iterator<Item = (&str, Material, u64)> {
        self.0.iter().flat_map(|(month, materials)| {
            materials.iter().map(move |(&material, &bytes)| (month.as_str(), material, bytes))
        })
    }

    /// The bytes of each material over all months.
    pub fn totals(&self) -> Materials {
        let mut totals = Materials::new();
        for (_month, material, bytes) in self.parts() {
            *totals.entry(material).or_default() += bytes;
        }
        totals
    }
}
