//! The text of `skills`: the installed skills, their copies, and the names that different skills share.

use super::Table;
use crate::engine::skills::{Conflict, Duplicate, Inventory};
use crate::model::text::{clipped, counted, one_line};
use crate::model::units::Size;

const MAX_NAME_WIDTH: usize = 40;

pub fn text(inventory: &Inventory) -> String {
    if inventory.skills.is_empty() {
        return "No skills.\n".into();
    }
    let mut sections = vec![skill_table(inventory).to_string()];
    sections.extend(inventory.duplicates.iter().map(duplicate_section));
    sections.extend(inventory.conflicts.iter().map(conflict_section));
    sections.push(summary(inventory));
    sections.join("\n")
}

/// A row for each skill, followed by a row for each link to it.
fn skill_table(inventory: &Inventory) -> Table {
    let mut table = Table::new(["SKILL", ">SIZE", "AGENT", "PATH"]);
    for skill in &inventory.skills {
        let name = clipped(&skill.content.name, MAX_NAME_WIDTH);
        let size = Size(skill.content.bytes).to_string();
        table.row([name, size, skill.location.agent.into(), skill.location.path.clone()]);
        for link in &skill.links {
            table.row([String::new(), "link".into(), link.agent.into(), link.path.clone()]);
        }
    }
    table
}

/// Lists the copies of one skill.
fn duplicate_section(duplicate: &Duplicate) -> String {
    let name = one_line(&duplicate.name);
    let likeness = if duplicate.identical { "byte for byte" } else { "but for line endings or byte order marks" };
    let mut section = format!("{name}: {} copies, the same {likeness}\n", duplicate.paths.len());
    for path in &duplicate.paths {
        section += &format!("  {}\n", one_line(path));
    }
    section
}

/// Lists the different skills that have one name. Copies of the same skill get the same number.
fn conflict_section(conflict: &Conflict) -> String {
    let name = one_line(&conflict.name);
    let mut section = format!("{name}: {} different skills have this name\n", conflict.versions.len());
    for (number, paths) in (1..).zip(&conflict.versions) {
        for path in paths {
            section += &format!("  {number}  {}\n", one_line(path));
        }
    }
    section
}

fn summary(inventory: &Inventory) -> String {
    let skills = counted(inventory.skills.len(), "skill");
    // One copy of each skill is needed, and the others could be links to it.
    let spare_copies: usize = inventory.duplicates.iter().map(|duplicate| duplicate.paths.len() - 1).sum();
    if spare_copies == 0 {
        return format!("{skills}, and no copies.\n");
    }
    let duplicates = counted(spare_copies, "duplicate");
    let size = Size(inventory.duplicates.iter().map(|duplicate| duplicate.spare_bytes).sum());
    format!("{skills}. Links in place of {duplicates} would save {size}; nothing was changed.\n")
}
