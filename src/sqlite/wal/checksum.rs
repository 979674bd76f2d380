//! The running checksum of a WAL, and what a wrong one tells about the damage.

use super::{BIG_ENDIAN_MAGIC, FRAME_CHECKSUM, FRAME_HEADER_BYTES, FRAME_SALT, word};

const WORD_BYTES: usize = 4;
const PAIR_BYTES: usize = 2 * WORD_BYTES;

/// Each frame stores the checksum of everything up to its own end. So a frame can be checked with only the checksum
/// of the frame before it, also where earlier frames are damaged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Checksum {
    pub sums: [u32; 2],
    is_big_endian: bool,
}

/// The right value of one word of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Correction {
    /// Where the word is, from the start of the frame.
    pub offset: usize,
    pub bytes: [u8; WORD_BYTES],
}

impl Correction {
    pub fn apply(&self, frame: &mut [u8]) {
        frame[self.offset..self.offset + WORD_BYTES].copy_from_slice(&self.bytes);
    }
}

impl Checksum {
    /// Starts the checksum of a WAL that begins with this magic number.
    pub fn for_magic(magic: u32) -> Self {
        Self { sums: [0; 2], is_big_endian: magic == BIG_ENDIAN_MAGIC }
    }

    pub fn add(&mut self, bytes: &[u8]) {
        let (words, _) = bytes.as_chunks::<WORD_BYTES>();
        let (pairs, _) = words.as_chunks::<2>();
        for [first, second] in pairs {
            self.sums[0] = self.sums[0].wrapping_add(self.decode(*first)).wrapping_add(self.sums[1]);
            self.sums[1] = self.sums[1].wrapping_add(self.decode(*second)).wrapping_add(self.sums[0]);
        }
    }

    /// The checksum after this frame. It covers neither the frame's salt nor its stored checksum.
    pub fn after(mut self, frame: &[u8]) -> Self {
        self.add(&frame[..FRAME_SALT.start]);
        self.add(&frame[FRAME_HEADER_BYTES..]);
        self
    }

    /// The checksum of the same WAL that is stored at `offset` of `bytes`.
    pub fn stored(self, bytes: &[u8], offset: usize) -> Self {
        Self { sums: [word(bytes, offset), word(bytes, offset + WORD_BYTES)], ..self }
    }

    /// Whether `frame` is an undamaged successor of the frame that has this checksum.
    pub fn leads_to(self, frame: &[u8]) -> bool {
        self.after(frame) == self.stored(frame, FRAME_CHECKSUM)
    }

    /// Lists each way in which a change of one word would make `frame` a successor of the frame with this checksum.
    ///
    /// The checksum is linear, and each of its steps can be undone. An error of `e` in the first word of a pair makes
    /// the sums wrong by `(e, e)`, and one in the second by `(0, e)`. So the final error is followed back through the
    /// pairs. That leaves one place, unless only the highest bits of a word are wrong.
    pub fn corrections(self, frame: &[u8]) -> Vec<Correction> {
        let computed = self.after(frame).sums;
        let stored = self.stored(frame, FRAME_CHECKSUM).sums;
        let mut error = [computed[0].wrapping_sub(stored[0]), computed[1].wrapping_sub(stored[1])];

        let mut corrections = Vec::new();
        if let Some(right_sum) = error.iter().position(|error| *error == 0) {
            let wrong_sum = 1 - right_sum;
            let offset = FRAME_CHECKSUM + wrong_sum * WORD_BYTES;
            corrections.push(Correction { offset, bytes: computed[wrong_sum].to_be_bytes() });
        }
        let pairs_of_page = (FRAME_HEADER_BYTES..frame.len()).step_by(PAIR_BYTES);
        for pair in pairs_of_page.rev().chain([0]) {
            if error[0] == error[1] {
                corrections.push(self.subtracting(error[1], frame, pair));
            } else if error[0] == 0 {
                corrections.push(self.subtracting(error[1], frame, pair + WORD_BYTES));
            }
            error[1] = error[1].wrapping_sub(error[0]);
            error[0] = error[0].wrapping_sub(error[1]);
        }
        corrections
    }

    /// The correction that takes `error` off the word at `offset`.
    fn subtracting(self, error: u32, frame: &[u8], offset: usize) -> Correction {
        let right = self.decode(word(frame, offset).to_be_bytes()).wrapping_sub(error);
        let bytes = if self.is_big_endian { right.to_be_bytes() } else { right.to_le_bytes() };
        Correction { offset, bytes }
    }

    fn decode(self, bytes: [u8; WORD_BYTES]) -> u32 {
        if self.is_big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::sqlite::wal::LITTLE_ENDIAN_MAGIC;

    proptest! {
        #[test]
        fn a_wrong_byte_is_among_the_corrections_and_each_of_them_fits(
            mut frame in prop::collection::vec(any::<u8>(), FRAME_HEADER_BYTES + 512),
            magic in prop::sample::select(vec![LITTLE_ENDIAN_MAGIC, BIG_ENDIAN_MAGIC]),
            position: prop::sample::Index,
            flipped_bits in 1..=u8::MAX,
        ) {
            let before = Checksum { sums: [7, 11], ..Checksum::for_magic(magic) };
            let sums = before.after(&frame).sums.map(u32::to_be_bytes);
            frame[FRAME_CHECKSUM..FRAME_HEADER_BYTES].copy_from_slice(sums.as_flattened());
            let position = position.index(frame.len());
            prop_assume!(!FRAME_SALT.contains(&position));
            let mut damaged = frame.clone();
            damaged[position] ^= flipped_bits;

            let mut candidates = Vec::new();
            for correction in before.corrections(&damaged) {
                let mut candidate = damaged.clone();
                correction.apply(&mut candidate);
                prop_assert!(before.leads_to(&candidate));
                candidates.push(candidate);
            }
            prop_assert!(candidates.contains(&frame));
        }
    }
}
