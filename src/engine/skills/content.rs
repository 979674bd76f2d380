//! Reads a skill's files, and keeps only what is needed to compare it with other skills.

use std::fs::File;
use std::hash::Hash;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use super::walk::{self, MANIFEST, SkillFile};
use crate::model::units::Size;
use crate::transcript::stream::decoded;

const MAX_SKILL_SIZE: Size = Size(100_000_000);
/// The line before and after the front matter, the block of YAML with which a manifest starts.
const FRONT_MATTER_FENCE: &str = "---";

/// The name, size and hashes of one skill.
#[derive(Debug, Serialize)]
pub struct Content {
    /// The name in the manifest's front matter, or else the name of the folder.
    pub name: String,
    pub bytes: u64,
    pub files: usize,
    /// A hash of the files' names and contents that ignores line endings and byte order marks.
    pub digest: String,
    /// A hash of the files' names and exact bytes.
    #[serde(skip)]
    exact_digest: u128,
    /// The device and inode of each file.
    #[serde(skip)]
    inodes: Vec<(u64, u64)>,
}

impl Content {
    pub fn read(folder: &Path) -> Result<Self> {
        let files = walk::files_of(folder)?;
        let total_bytes = files.iter().map(|file| file.stat.len).fold(0, u64::saturating_add);
        ensure!(total_bytes <= MAX_SKILL_SIZE.0, "it is larger than {MAX_SKILL_SIZE}");

        let mut name = None;
        let mut exact_hasher = Xxh3::new();
        let mut normalized_hasher = Xxh3::new();
        for file in &files {
            let bytes = read_file(file).with_context(|| format!("cannot read {}", file.path.display()))?;
            let relative_path = file.path.strip_prefix(folder)?;
            let text = normalized_text(&bytes);
            let normalized_bytes = match &text {
                Some(text) => text.as_bytes(),
                None => &bytes,
            };
            relative_path.hash(&mut exact_hasher);
            bytes.hash(&mut exact_hasher);
            relative_path.hash(&mut normalized_hasher);
            normalized_bytes.hash(&mut normalized_hasher);
            if relative_path == Path::new(MANIFEST) {
                name = declared_name(&String::from_utf8_lossy(normalized_bytes));
            }
        }

        let folder_name = folder.file_name().unwrap_or_default();
        Ok(Self {
            name: name.unwrap_or_else(|| folder_name.to_string_lossy().into_owned()),
            bytes: total_bytes,
            files: files.len(),
            digest: format!("{:032x}", normalized_hasher.digest128()),
            exact_digest: exact_hasher.digest128(),
            inodes: files.iter().map(|file| file.stat.id).collect(),
        })
    }

    /// Whether both skills have files with the same names and exactly the same bytes.
    pub fn has_same_bytes_as(&self, other: &Self) -> bool {
        self.exact_digest == other.exact_digest
    }

    /// Whether both skills are the very same files on disk, reached through symbolic or hard links.
    pub fn is_same_files_as(&self, other: &Self) -> bool {
        self.has_same_bytes_as(other) && self.inodes == other.inodes
    }
}

/// Reads no more than the size that was checked against the limit, even if the file has grown since.
fn read_file(file: &SkillFile) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(&file.path)?.take(file.stat.len).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The file as UTF-8, without the byte order mark and the carriage returns that an editor or a checkout on Windows
/// adds. Returns `None` if the file is not text.
fn normalized_text(bytes: &[u8]) -> Option<String> {
    let mut text = String::new();
    decoded(bytes).read_to_string(&mut text).ok()?;
    if text.contains('\0') {
        return None;
    }
    Some(text.replace("\r\n", "\n"))
}

/// The value of `name:` in the manifest's front matter, if it stands on that same line.
fn declared_name(manifest: &str) -> Option<String> {
    let mut lines = manifest.lines().map(str::trim_end);
    if lines.next()? != FRONT_MATTER_FENCE {
        return None;
    }
    let mut front_matter = lines.take_while(|line| *line != FRONT_MATTER_FENCE);
    let value = front_matter.find_map(|line| line.strip_prefix("name:"))?.trim();
    let name = match value.chars().next()? {
        quote @ ('"' | '\'') => value[1..].split(quote).next()?,
        // In YAML these start a comment, or a value that follows on the next lines.
        '#' | '>' | '|' => return None,
        // A comment may follow an unquoted value.
        _ => value.split(" #").next()?.trim_end(),
    };
    if name.is_empty() { None } else { Some(name.to_owned()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_comes_only_from_the_front_matter() {
        for line in ["name: pdf", "name: \"pdf\" # tools", "name:   'pdf'", "name: pdf # tools"] {
            assert_eq!(declared_name(&format!("---\ndescription: d\n{line}\n---\n")).as_deref(), Some("pdf"), "{line}");
        }
        for text in ["name: pdf\n", "---\n---\nname: pdf\n", "---\nauthor:\n  name: pdf\n---\n", "---\nname:\n---\n"] {
            assert_eq!(declared_name(text), None, "{text}");
        }
    }
}
