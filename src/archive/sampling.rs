//! Estimates how much room content will take in the archive, by compressing a few samples of it.

use std::io::{self, Write};

use super::compressor::LEVEL;
use crate::model::Item;
use crate::sys::FileExt;

const SAMPLES: usize = 16;
/// The largest size of one sample.
pub const SAMPLE_BYTES: usize = 128 * 1024;

/// Returns the compressed size of the samples, as a share of their plain size.
pub fn packed_share(samples: impl IntoIterator<Item = Vec<u8>>) -> f64 {
    let mut plain_bytes = 0;
    let mut packed_bytes = 0;
    for sample in samples {
        plain_bytes += sample.len();
        packed_bytes += match zstd::bulk::compress(&sample, LEVEL) {
            Ok(packed) => packed.len(),
            Err(_) => sample.len(),
        };
    }
    packed_bytes as f64 / plain_bytes.max(1) as f64
}

/// Picks a few evenly spread items to take samples from.
pub fn spread<T>(all: &[T]) -> impl Iterator<Item = &T> {
    let distance = all.len().div_ceil(SAMPLES).max(1);
    all.iter().step_by(distance)
}

/// Reads a sample from the middle of the file, because files of one kind start alike.
pub fn sample_of(item: &Item) -> Option<Vec<u8>> {
    let length = item.stat.len.min(SAMPLE_BYTES as u64);
    let offset = (item.stat.len - length) / 2;
    let mut sample = vec![0; length as usize];
    let file = item.place.open().ok()?;
    file.read_exact_at(&mut sample, offset).ok()?;
    Some(sample)
}

/// Compresses what is written to it as one entry of the archive would be, and only counts the result.
pub struct Gauge {
    encoder: zstd::Encoder<'static, Vec<u8>>,
}

impl Gauge {
    pub fn new() -> io::Result<Self> {
        Ok(Self { encoder: zstd::Encoder::new(Vec::new(), LEVEL)? })
    }

    /// Returns the compressed size of what has been written since the last call.
    pub fn take_packed_bytes(&mut self) -> io::Result<u64> {
        self.encoder.flush()?;
        Ok(std::mem::take(self.encoder.get_mut()).len() as u64)
    }
}

impl Write for Gauge {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.encoder.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
