//! Skills and their copies, as text.

use super::Table;
use crate::engine::skills::Inventory;
use crate::model::text::{clipped, counted, one_line};
use crate::model::units::Size;

const NAME_COLUMNS: usize = 40;

pub fn text(inventory: &Inventory) -> String {
    if inventory.skills.is_empty() {
        return "No skills.\n".into();
    }
    let mut table = Table::new(["SKILL", ">SIZE", "AGENT", "PATH"]);
    for skill in &inventory.skills {
        let (name, size) = (clipped(&skill.content.name, NAME_COLUMNS), Size(skill.content.bytes).to_string());
        table.row([name, size, skill.location.agent.into(), skill.location.path.clone()]);
        for link in &skill.links {
            table.row([String::new(), "link".into(), link.agent.into(), link.path.clone()]);
        }
    }
    let mut sections = vec![table.to_string()];

    for duplicate in &inventory.duplicates {
        let how = if duplicate.identical { "byte for byte" } else { "but for line endings or byte order marks" };
        let mut section = format!("{}: {} copies, the same {how}\n", one_line(&duplicate.name), duplicate.paths.len());
        section.extend(duplicate.paths.iter().map(|path| format!("  {}\n", one_line(path))));
        sections.push(section);
    }
    for conflict in &inventory.conflicts {
        let mut section =
            format!("{}: {} different skills have this name\n", one_line(&conflict.name), conflict.versions.len());
        for (number, paths) in (1..).zip(&conflict.versions) {
            section.extend(paths.iter().map(|path| format!("  {number}  {}\n", one_line(path))));
        }
        sections.push(section);
    }
    sections.push(summary(inventory));
    sections.join("\n")
}

fn summary(inventory: &Inventory) -> String {
    let skills = counted(inventory.skills.len(), "skill");
    let spare: usize = inventory.duplicates.iter().map(|duplicate| duplicate.paths.len() - 1).sum();
    let bytes = Size(inventory.duplicates.iter().map(|duplicate| duplicate.spare_bytes).sum());
    match spare {
        0 => format!("{skills}, and no copies.\n"),
        _ => format!(
            "{skills}. Links in place of {} would save {bytes}; nothing was changed.\n",
            counted(spare, "duplicate")
        ),
    }
}
