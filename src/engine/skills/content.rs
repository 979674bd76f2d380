//! What a skill is made of, reduced to what a comparison needs.

use std::hash::Hash;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use super::walk::{self, MANIFEST};
use crate::model::units::Size;

const LARGEST_SKILL: Size = Size(100_000_000);

#[derive(Debug, Serialize)]
pub struct Content {
    /// From the manifest's front matter, else the folder's.
    pub name: String,
    pub bytes: u64,
    pub files: usize,
    /// Of the files' names and contents, whatever their line endings and byte order marks.
    pub digest: String,
    #[serde(skip)]
    exact_digest: u128,
    #[serde(skip)]
    inodes: Vec<(u64, u64)>,
}

impl Content {
    pub fn read(folder: &Path) -> Result<Self> {
        let files = walk::files_of(folder)?;
        let bytes = files.iter().map(|(_, stat)| stat.len).fold(0, u64::saturating_add);
        ensure!(bytes <= LARGEST_SKILL.0, "it is larger than {LARGEST_SKILL}");
        let (mut name, mut plain, mut exact) = (None, Xxh3::new(), Xxh3::new());
        for (path, stat) in &files {
            let mut raw = Vec::new();
            std::fs::File::open(path)
                .and_then(|file| file.take(stat.len).read_to_end(&mut raw))
                .with_context(|| format!("cannot read {}", path.display()))?;
            let (relative, text) = (path.strip_prefix(folder)?, plain_text(&raw));
            (relative, &raw).hash(&mut exact);
            (relative, text.as_ref().map_or(&raw[..], String::as_bytes)).hash(&mut plain);
            if relative == Path::new(MANIFEST) {
                name = declared_name(&text.unwrap_or_else(|| String::from_utf8_lossy(&raw).into_owned()));
            }
        }
        Ok(Self {
            name: name.unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into_owned()),
            bytes,
            files: files.len(),
            digest: format!("{:032x}", plain.digest128()),
            exact_digest: exact.digest128(),
            inodes: files.iter().map(|(_, stat)| stat.id).collect(),
        })
    }

    pub fn has_the_bytes_of(&self, other: &Self) -> bool {
        self.exact_digest == other.exact_digest
    }

    /// Whether both are the same files, by whatever kind of link.
    pub fn has_the_inodes_of(&self, other: &Self) -> bool {
        self.has_the_bytes_of(other) && self.inodes == other.inodes
    }
}

/// The file without what an editor or a checkout on Windows adds; `None` if it is not text.
fn plain_text(raw: &[u8]) -> Option<String> {
    let mut text = String::new();
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(raw).read_to_string(&mut text).ok()?;
    (!text.contains('\0')).then(|| text.replace("\r\n", "\n"))
}

fn declared_name(manifest: &str) -> Option<String> {
    let mut lines = manifest.lines().map(str::trim_end);
    lines.next().filter(|first| *first == "---")?;
    let value = lines.take_while(|line| *line != "---").find_map(|line| line.strip_prefix("name:"))?.trim();
    let name = match value.chars().next()? {
        quote @ ('"' | '\'') => value[1..].split(quote).next()?,
        '#' | '>' | '|' => return None,
        _ => value.split(" #").next()?.trim_end(),
    };
    (!name.is_empty()).then(|| name.to_owned())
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
