//! What is said about the budget of a whole home. `ui/wording/budget.rs` has the sentences.

use std::path::PathBuf;

use super::Part;
use crate::model::units::Size;

#[derive(Debug)]
pub enum BudgetFact {
    Exceeded {
        total: Size,
        budget: Size,
        largest: Vec<(Part, Size)>,
    },
    /// No rule takes this much. `largest` has the paths that make up most of it.
    NotOurs {
        size: Size,
        largest: Vec<(String, Size)>,
    },
    /// The archive is over its limit, because no pass removes what it has archived itself.
    ArchiveWillShrink {
        archive: Size,
        limit: Size,
    },
    /// The archive has been given the folder `archive`, and its earlier volumes are still in `folder`.
    EarlierArchive {
        folder: PathBuf,
        size: Size,
        archive: PathBuf,
    },
    /// What no limit bounds takes all of the budget, or nearly all.
    OutOfReach {
        fixed: Size,
        budget: Size,
    },
}
