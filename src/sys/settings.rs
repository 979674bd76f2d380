//! The small text files that hold what a user has chosen, for an agent or for us.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::model::Place;
use crate::model::units::Size;

const LARGEST: Size = Size(64_000_000);

/// `None` only if the file is certainly not there. Links are followed, as the agent follows them.
pub fn read_settings<T>(file: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
    let read = || {
        let Some(real) = crate::model::if_found(file.canonicalize())? else {
            let broken = file.ancestors().find(|link| link.is_symlink() && !link.exists());
            return broken
                .map_or(Ok(None), |link| anyhow::bail!("{} is a link to something that is not here", link.display()));
        };
        let (file, mut text) = (Place::of_file(&real).open()?, String::new());
        ensure!(file.metadata()?.len() <= LARGEST.0, "it is larger than {LARGEST}");
        encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file).read_to_string(&mut text)?;
        parse(&text).map(Some)
    };
    read().with_context(|| format!("cannot read {}", file.display()))
}
