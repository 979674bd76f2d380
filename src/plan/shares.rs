//! Divides the budget for a whole home among the limits of its parts.

use crate::model::Rules;
use crate::model::units::Size;

/// Small budgets set up to this much more aside, because the journal and the WAL do not shrink with the budget.
const BOOKKEEPING: u64 = 10_000_000;

/// What has to fit into a budget.
#[derive(Clone, Copy, Debug)]
pub struct Demands {
    /// The bytes that no limit bounds.
    pub fixed_bytes: u64,
    pub takes_snapshots: bool,
    /// Whether the archive is in the home, and so needs a share.
    pub holds_archive: bool,
}

/// How large each part of the home may get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shares {
    pub database: Size,
    pub snapshots: Size,
    pub logs: Size,
    pub output: Size,
    pub archive: Option<Size>,
}

impl Demands {
    /// Whether the fixed bytes leave enough of the budget to work in.
    pub fn fit(&self, budget: Size) -> bool {
        self.fixed_bytes < budget.0 / 10 * 9
    }
}

impl Shares {
    /// The shares leave a reserve for what the caps spare: the files of the last day, and what a pass has just archived.
    pub fn of(budget: Size, demands: Demands) -> Self {
        // If no deletion can meet the budget, sessions are not given up for files that are not ours to remove.
        let room = if demands.fit(budget) { budget.0 - demands.fixed_bytes } else { budget.0 };
        let percent = |count: u64| Size(room / 100 * count).rounded_down();

        let reserve = room / 10 + (room / 10).min(BOOKKEEPING);
        let snapshots = percent(if demands.takes_snapshots { 15 } else { 3 });
        let logs = percent(3).min(Rules::DEFAULT.log_max_size);
        let output = percent(4).min(Rules::DEFAULT.output_max_size);
        let archive = demands.holds_archive.then(|| percent(25));
        let given_away = reserve + snapshots.0 + logs.0 + output.0 + archive.map_or(0, |share| share.0);
        let database = Size(room.saturating_sub(given_away)).rounded_down();
        Self { database, snapshots, logs, output, archive }
    }
}

impl Size {
    /// The size with only its first two digits, which is easier to read in a policy. It is at least one byte.
    pub fn rounded_down(self) -> Self {
        let bytes = self.0.max(1);
        let unit = 10_u64.pow(bytes.ilog10().saturating_sub(1));
        Self(bytes / unit * unit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MB: u64 = 1_000_000;
    const USUAL: Demands = Demands { fixed_bytes: 0, takes_snapshots: false, holds_archive: true };

    fn sum(shares: Shares) -> u64 {
        let parts = [shares.database, shares.snapshots, shares.logs, shares.output];
        parts.iter().chain(&shares.archive).map(|share| share.0).sum()
    }

    #[test]
    fn the_shares_and_the_fixed_bytes_leave_a_tenth_of_the_room() {
        for budget in [MB, 60 * MB, 2_000 * MB, 1 << 40, u64::MAX] {
            for fixed_bytes in [0, budget / 3, budget / 10 * 8] {
                for (takes_snapshots, holds_archive) in [(false, false), (false, true), (true, true)] {
                    let shares = Shares::of(Size(budget), Demands { fixed_bytes, takes_snapshots, holds_archive });
                    let room = budget - fixed_bytes;
                    assert!(sum(shares) <= room - room / 10, "{budget} {fixed_bytes} {shares:?}");
                    assert!(shares.database.0 >= room / 4, "{budget} {fixed_bytes} {shares:?}");
                }
            }
        }
    }

    #[test]
    fn an_archive_elsewhere_leaves_its_share_to_the_database() {
        let budget = Size(2_000 * MB);
        assert_eq!(Shares::of(budget, USUAL).database, Size(1_100 * MB));
        assert_eq!(Shares::of(budget, Demands { holds_archive: false, ..USUAL }).database, Size(1_600 * MB));
    }

    #[test]
    fn a_budget_that_other_files_exceed_costs_no_more_sessions() {
        let budget = Size(100 * MB);
        assert_eq!(Shares::of(budget, Demands { fixed_bytes: 500 * MB, ..USUAL }), Shares::of(budget, USUAL));
    }
}
