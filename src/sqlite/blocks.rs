//! Turns SQLite's reads and writes of one page each into a few large ones, which cost the kernel far less.

use std::ffi::c_int;
use std::ops::Range;

const BLOCK: u64 = 64 * 1024;
/// The most that SQLite's own file layer writes in one call.
const LONGEST_WRITE: usize = 0x1_ffff;
/// SQLite writes a page to the WAL first, and then the header in front of it. Written as one, a frame that a kill
/// tears is caught by its checksum, as after a power cut.
const FRAME_HEADER: u64 = 24;
/// A walk through a table alternates between a few places.
const BLOCKS_KEPT: usize = 4;
/// Reading a block costs as much as reading about this many of its pages singly.
const READS_BEFORE_A_BLOCK: u32 = 3;

/// The error is one of SQLite's result codes.
pub type Outcome = Result<(), c_int>;

pub trait Disk {
    fn read(&mut self, bytes: &mut [u8], offset: u64) -> Outcome;
    fn write(&mut self, bytes: &[u8], offset: u64) -> Outcome;
}

#[derive(Default)]
struct Block {
    start: u64,
    reads: u32,
    is_loaded: bool,
    bytes: Vec<u8>,
}

/// A file that nobody else changes between two calls of [`Self::forget`].
pub struct Blocks<D> {
    pub disk: D,
    /// Written, and not yet handed to the disk. It stays if that fails, because its writer was told of success.
    pending: Vec<u8>,
    pending_start: u64,
    /// The part of `pending` that has been skipped so far.
    gap: Range<usize>,
    /// The latest first.
    recent: [Block; BLOCKS_KEPT],
    /// Whether most of the block that was last dropped had been asked for. The next is then read whole at once.
    is_dense: bool,
}

impl<D: Disk> Blocks<D> {
    pub fn new(disk: D) -> Self {
        Self { disk, pending: Vec::new(), pending_start: 0, gap: 0..0, recent: Default::default(), is_dense: false }
    }

    pub fn read(&mut self, bytes: &mut [u8], offset: u64) -> Outcome {
        // What is pending may lie past the end of the file, and so decide whether this read is short.
        if offset < self.pending_end() {
            self.flush()?;
        }
        let mut done = 0;
        while done < bytes.len() {
            let Some(ahead) = self.read_ahead(offset + done as u64) else { return self.disk.read(bytes, offset) };
            let length = ahead.len().min(bytes.len() - done);
            bytes[done..][..length].copy_from_slice(&ahead[..length]);
            done += length;
        }
        Ok(())
    }

    /// The rest of the block from `offset` on, if that block is in demand and can be read whole.
    fn read_ahead(&mut self, offset: u64) -> Option<&[u8]> {
        let start = offset - offset % BLOCK;
        let known = self.recent.iter().position(|block| block.start == start);
        self.recent[..=known.unwrap_or(BLOCKS_KEPT - 1)].rotate_right(1);
        let block = &mut self.recent[0];
        if known.is_none() {
            self.is_dense = u64::from(block.reads) > BLOCK / 4096 / 2;
            (block.start, block.reads, block.is_loaded) = (start, 0, false);
        }
        block.reads = block.reads.saturating_add(1);
        if !block.is_loaded && block.reads == if self.is_dense { 1 } else { READS_BEFORE_A_BLOCK + 1 } {
            block.bytes.resize(BLOCK as usize, 0);
            block.is_loaded = self.disk.read(&mut block.bytes, start).is_ok();
        }
        block.is_loaded.then(|| &block.bytes[(offset - start) as usize..])
    }

    pub fn write(&mut self, bytes: &[u8], offset: u64) -> Outcome {
        let at = offset.wrapping_sub(self.pending_start) as usize;
        if !self.gap.is_empty() && self.gap == (at..at.wrapping_add(bytes.len())) {
            self.pending[std::mem::take(&mut self.gap)].copy_from_slice(bytes);
            return Ok(());
        }
        let skipped = offset.checked_sub(self.pending_end()).filter(|skipped| [0, FRAME_HEADER].contains(skipped));
        let length = self.pending.len() + skipped.unwrap_or(0) as usize + bytes.len();
        if skipped.is_none() || !self.gap.is_empty() || length > LONGEST_WRITE {
            self.flush()?;
        }
        self.pending_start = if skipped.is_some() { self.pending_start } else { offset };
        self.gap = self.pending.len()..(offset - self.pending_start) as usize;
        self.pending.resize(self.gap.end, 0);
        self.pending.extend_from_slice(bytes);
        Ok(())
    }

    pub fn write_through(&mut self, bytes: &[u8], offset: u64) -> Outcome {
        self.flush()?;
        self.outdate(offset..offset + bytes.len() as u64);
        self.disk.write(bytes, offset)
    }

    pub fn flush(&mut self) -> Outcome {
        if self.pending.is_empty() {
            return Ok(());
        }
        self.outdate(self.pending_start..self.pending_end());
        let gap = if self.gap.is_empty() { 0..0 } else { self.gap.clone() };
        for piece in [0..gap.start, gap.end..self.pending.len()].into_iter().filter(|piece| !piece.is_empty()) {
            self.disk.write(&self.pending[piece.clone()], self.pending_start + piece.start as u64)?;
        }
        self.pending_start = self.pending_end();
        self.pending.clear();
        self.gap = 0..0;
        Ok(())
    }

    /// Before the file is cut to `length`. What would be cut off is never written, so this works on a full disk.
    pub fn cut(&mut self, length: u64) -> Outcome {
        self.pending.truncate(length.saturating_sub(self.pending_start) as usize);
        self.gap.end = self.gap.end.min(self.pending.len());
        self.forget()
    }

    /// Before anyone else may read or change the file.
    pub fn forget(&mut self) -> Outcome {
        self.outdate(0..u64::MAX);
        self.flush()
    }

    fn outdate(&mut self, changed: Range<u64>) {
        for block in &mut self.recent {
            block.is_loaded &= block.start >= changed.end || block.start + BLOCK <= changed.start;
        }
    }

    fn pending_end(&self) -> u64 {
        self.pending_start + self.pending.len() as u64
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SHORT: c_int = 1;
    const FULL: c_int = 2;

    /// Reads as SQLite's files do: past the end it gives zeros, and says so.
    #[derive(Default)]
    struct Memory {
        bytes: Vec<u8>,
        is_full: bool,
        calls: usize,
    }

    impl Disk for Memory {
        fn read(&mut self, bytes: &mut [u8], offset: u64) -> Outcome {
            self.calls += 1;
            let there = self.bytes.get(offset as usize..).unwrap_or_default();
            let length = there.len().min(bytes.len());
            bytes[..length].copy_from_slice(&there[..length]);
            bytes[length..].fill(0);
            if length == bytes.len() { Ok(()) } else { Err(SHORT) }
        }

        fn write(&mut self, bytes: &[u8], offset: u64) -> Outcome {
            assert!(bytes.len() <= LONGEST_WRITE);
            self.calls += 1;
            if self.is_full {
                return Err(FULL);
            }
            let range = offset as usize..offset as usize + bytes.len();
            self.bytes.resize(self.bytes.len().max(range.end), 0);
            self.bytes[range].copy_from_slice(bytes);
            Ok(())
        }
    }

    #[derive(Clone, Copy, Debug)]
    enum Call {
        Read,
        Write,
        WriteThrough,
        /// The page, and then perhaps its header.
        WriteFrame(bool),
        Cut,
    }

    /// Runs of calls at rising offsets, in the sizes of WAL headers and pages.
    fn runs() -> impl Strategy<Value = Vec<(Call, u64, usize, usize)>> {
        let call = prop_oneof![4 => Just(Call::Read), 4 => Just(Call::Write),
 4 => prop::bool::weighted(0.8).prop_map(Call::WriteFrame), 1 => Just(Call::WriteThrough), 1 => Just(Call::Cut)];
        let offset = prop_oneof![0..6 * BLOCK, (0..6 * 16u64).prop_map(|page| page * 4096)];
        prop::collection::vec((call, offset, prop::sample::select(vec![32, 4096, 4120, 65536]), 1..20usize), 1..30)
    }

    proptest! {
        #[test]
        fn it_reads_and_ends_as_the_plain_file_does(runs in runs(), seed: u64) {
            let (mut blocks, mut plain) = (Blocks::new(Memory::default()), Memory::default());
            let mut random = fastrand::Rng::with_seed(seed);
            for (call, start, length, times) in runs {
                for offset in (start..).step_by(length).take(times) {
                    let (mut ours, mut theirs) = (vec![random.u8(..); length], vec![0; length]);
                    let outcomes = match call {
                        Call::Read => (blocks.read(&mut ours, offset), plain.read(&mut theirs, offset)),
                        Call::Write => (blocks.write(&ours, offset), plain.write(&ours, offset)),
                        Call::WriteThrough => (blocks.write_through(&ours, offset), plain.write(&ours, offset)),
                        Call::WriteFrame(has_header) => {
                            let (header, page) = ours.split_at(FRAME_HEADER as usize);
                            let mut pieces = [(page, offset + FRAME_HEADER), (header, offset)].into_iter().take(1 + usize::from(has_header));
                            (pieces.clone().try_for_each(|(bytes, at)| blocks.write(bytes, at)), pieces.try_for_each(|(bytes, at)| plain.write(bytes, at)))
                        }
                        Call::Cut => {
                            let outcome = blocks.cut(offset);
                            blocks.disk.bytes.resize(offset as usize, 0);
                            plain.bytes.resize(offset as usize, 0);
                            (outcome, Ok(()))
                        }
                    };
                    prop_assert_eq!(outcomes.0, outcomes.1);
                    prop_assert!(!matches!(call, Call::Read) || ours == theirs);
                }
            }
            prop_assert_eq!(blocks.flush(), Ok(()));
            prop_assert!(blocks.disk.bytes == plain.bytes);
        }
    }

    #[test]
    fn pages_in_a_row_reach_the_disk_as_blocks() {
        let (mut blocks, mut page) = (Blocks::new(Memory::default()), [7; 4096]);
        let offsets = (0..10 * BLOCK).step_by(page.len());
        offsets.clone().try_for_each(|offset| blocks.write(&page, offset)).and_then(|()| blocks.flush()).unwrap();
        assert_eq!(std::mem::take(&mut blocks.disk.calls), 6);
        offsets.clone().try_for_each(|offset| blocks.read(&mut page, offset)).unwrap();
        assert_eq!(blocks.disk.calls, 10 + BLOCKS_KEPT * READS_BEFORE_A_BLOCK as usize);
    }

    #[test]
    fn so_do_the_frames_of_a_wal() {
        let mut blocks = Blocks::new(Memory::default());
        for frame in (0..62).map(|number| number * (FRAME_HEADER + 4096)) {
            blocks.write(&[7; 4096], frame + FRAME_HEADER).and_then(|()| blocks.write(&[1; 24], frame)).unwrap();
        }
        assert_eq!((blocks.flush(), blocks.disk.calls), (Ok(()), 2));
    }

    #[test]
    fn a_write_that_was_accepted_is_never_dropped_silently() {
        let mut blocks = Blocks::new(Memory { is_full: true, ..Memory::default() });
        assert_eq!(blocks.write(b"kept", 0), Ok(()));
        assert_eq!(
            [blocks.flush(), blocks.read(&mut [0; 4], 0), blocks.write(b"far", 99), blocks.forget()],
            [Err(FULL); 4]
        );
        blocks.disk.is_full = false;
        assert_eq!((blocks.flush(), &blocks.disk.bytes[..]), (Ok(()), &b"kept"[..]));
    }

    #[test]
    fn a_full_disk_can_still_be_cut() {
        let mut blocks = Blocks::new(Memory { is_full: true, ..Memory::default() });
        assert_eq!([blocks.write(b"abandoned", 4096), blocks.cut(0), blocks.flush()], [Ok(()); 3]);
    }
}
