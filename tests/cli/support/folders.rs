//! Filling an agent's folders, and seeing what is left in them.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::support::Sandbox;

/// Letters that no compressor can take more than a quarter off, like an image in base64.
pub fn noise(seed: u64, length: usize) -> String {
    let mut hasher = DefaultHasher::new();
    let word = |number: usize| {
        (seed, number).hash(&mut hasher);
        hasher
            .finish()
            .to_le_bytes()
            .map(|byte| b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[usize::from(byte % 64)])
    };
    String::from_utf8((0..length / 8).flat_map(word).collect()).unwrap()
}

pub fn bytes_below(sandbox: &Sandbox, folder: &str) -> u64 {
    let files = walkdir::WalkDir::new(sandbox.path(folder)).into_iter().map(|entry| entry.unwrap().metadata().unwrap());
    files.filter(|file| file.is_file()).map(|file| file.len()).sum()
}

/// Those of `names` that are there.
pub fn left<'a>(sandbox: &Sandbox, folder: &str, names: &[&'a str]) -> Vec<&'a str> {
    names.iter().copied().filter(|name| sandbox.has(format!("{folder}/{name}"))).collect()
}
