//! What the sessions are about.

use crate::dice::Dice;

pub struct Project {
    pub id: &'static str,
    pub directory: &'static str,
    subjects: &'static [&'static str],
}

pub const PROJECTS: [Project; 4] = [
    Project {
        id: "4be1c07a9d2f5e83b6a01c47f9e2d8355a7c10be",
        directory: "/home/dev/storefront",
        subjects: &["checkout", "cart totals", "product search", "image upload", "login form", "coupon codes"],
    },
    Project {
        id: "91d3f6b20c8e47a5d1f09b3e6c2a8874e05fd2c1",
        directory: "/home/dev/billing-api",
        subjects: &["invoice export", "webhook retries", "tax rounding", "rate limiter", "refund flow", "audit log"],
    },
    Project {
        id: "c72a58e0f41b9d36a8e57c02d94b1f6e3380a9d7",
        directory: "/home/dev/infra",
        subjects: &["deploy pipeline", "nightly backup", "certificate renewal", "alert rules", "build cache"],
    },
    Project {
        id: "e5f08b1d73a6c924f0d8e3b57a1c46092bd7e8f3",
        directory: "/home/dev/field-notes",
        subjects: &["offline sync", "Markdown editor", "tag sidebar", "PDF import"],
    },
];

const TASKS: [&str; 16] = [
    "Fix flaky test in {}",
    "Refactor {}",
    "Add tests for {}",
    "Debug timeout in {}",
    "Review changes to {}",
    "Speed up {}",
    "Explain how {} works",
    "Handle empty input in {}",
    "Add metrics to {}",
    "Plan a rewrite of {}",
    "Track down memory leak in {}",
    "Document {}",
    "Remove dead code from {}",
    "Fix race condition in {}",
    "Migrate {} to the new client",
    "Improve error messages in {}",
];
const OCCASIONS: [&str; 8] = [
    "before the release",
    "on staging",
    "for large accounts",
    "after the upgrade",
    "in CI",
    "under load",
    "on Windows",
    "behind a flag",
];
const ERRANDS: [&str; 4] = ["Find callers of {}", "Map the files of {}", "List tests that cover {}", "Summarise {}"];

impl Project {
    pub fn subject(&self, dice: &mut Dice) -> &'static str {
        dice.common::<&str>(self.subjects)
    }
}

pub fn title(subject: &str, dice: &mut Dice) -> String {
    let task = TASKS[dice.rng.usize(..TASKS.len())].replace("{}", subject);
    if dice.percent(60) { format!("{task} {}", dice.common(&OCCASIONS)) } else { task }
}

pub fn errand(subject: &str, dice: &mut Dice) -> String {
    format!("{} (@explore subagent)", dice.common(&ERRANDS).replace("{}", subject))
}
