//! What fills people's disks beside OpenCode's database. That the real agents go on afterwards is tested in `e2e/`.

mod abandoned;
mod desktop;
mod forks;
mod left_alone;
mod logs;
mod rollouts;
mod subagents;

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::support::Sandbox;

/// Letters that no compressor can take more than a quarter off, like an image in base64.
fn noise(seed: u64, length: usize) -> String {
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

fn bytes_below(sandbox: &Sandbox, folder: &str) -> u64 {
    let files = walkdir::WalkDir::new(sandbox.path(folder)).into_iter().map(|entry| entry.unwrap().metadata().unwrap());
    files.filter(|file| file.is_file()).map(|file| file.len()).sum()
}

/// Those of `names` that are there.
fn left<'a>(sandbox: &Sandbox, folder: &str, names: &[&'a str]) -> Vec<&'a str> {
    names.iter().copied().filter(|name| sandbox.has(format!("{folder}/{name}"))).collect()
}

/// Makes each a folder with a file in it, and all of `folder` that old.
fn fill(sandbox: &Sandbox, folder: &str, names: &[&str], days: f64) {
    names.iter().for_each(|name| drop(sandbox.write(format!("{folder}/{name}/file"), "x")));
    sandbox.age(folder, days);
}
