//! Computes the checksums that the archive stores, which are XXH3-64 in hex.

use std::io::{self, Write};

use xxhash_rust::xxh3::Xxh3;

/// A writer that passes bytes on to `inner`, and hashes them on the way.
pub struct Digest<W> {
    pub inner: W,
    hash: Xxh3,
}

impl<W: Write> Digest<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, hash: Xxh3::new() }
    }

    /// Returns the checksum of all that has been written so far.
    pub fn hex(&self) -> String {
        hex(self.hash.digest())
    }
}

impl<W: Write> Write for Digest<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hash.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

pub(super) fn hex(hash: u64) -> String {
    format!("{hash:016x}")
}
