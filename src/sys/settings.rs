//! Reading the small text files that hold a user's settings, for an agent or for the janitor.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::model::units::Size;
use crate::model::{Failure, Place, if_found};

const MAX_SIZE: Size = Size(64_000_000);

/// Reads a settings file and parses it. Links are followed, because the agent follows them too.
///
/// Returns `None` only if the file certainly does not exist. A dead link is an error, because the settings may be on
/// a volume that is not mounted.
pub fn read_settings<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
    let cannot_read = || Failure::to_read(path.display());
    let Some(text) = read_text(path).with_context(cannot_read)? else { return Ok(None) };
    let settings = parse(&text).with_context(cannot_read)?;
    Ok(Some(settings))
}

fn read_text(path: &Path) -> Result<Option<String>> {
    let Some(real_path) = if_found(path.canonicalize())? else {
        if let Some(link) = path.ancestors().find(|ancestor| ancestor.is_symlink() && !ancestor.exists()) {
            bail!(Failure::DeadLink(link.display().to_string()));
        }
        return Ok(None);
    };
    let file = Place::of_file(&real_path).open()?;
    ensure!(file.metadata()?.len() <= MAX_SIZE.0, Failure::TooLarge(MAX_SIZE.to_string()));
    // Editors on Windows may write a byte order mark, and UTF-16.
    let mut decoder = DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
    let mut text = String::new();
    decoder.read_to_string(&mut text)?;
    Ok(Some(text))
}
